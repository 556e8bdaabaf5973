//! `chrony.conf`, on its own or embedded in a MachineConfig.

use crate::dialects::Document;
use crate::finding::Defect;
use crate::formats::head::{FileHead, Recognition};
use crate::site::Host;
use crate::site::manifest::TimeSettings;
use crate::source::{File, Maybe, Span, placeholder, words};

pub(super) const KIND: &str = "chrony";

pub(super) fn recognise(head: &FileHead<'_>) -> Recognition {
    let starts = |words: &[&str]| head.lines.iter().any(|line| words.iter().any(|word| line.starts_with(word)));
    let is_named = head.name_holds("chrony") && head.name.ends_with(".conf");
    if is_named && starts(&["server", "pool", "peer", "refclock"]) { Recognition::Certain } else { Recognition::No }
}

pub(super) fn is_its_path(path: &str) -> bool {
    path.starts_with("/etc/chrony") && (path.ends_with(".conf") || path.ends_with(".sources"))
}

pub(super) fn read(file: &File) -> Document {
    let mut document = Document::new(file, KIND);
    let sources = sources(&file.text, |part| file.span_of(part), &mut document.facts.defects);
    // A file that admits clients is that of the time server, whose own sources the nodes never ask.
    if !file.text.lines().any(|line| words::split(line).next() == Some("allow")) {
        document.facts.time_settings.push(TimeSettings { span: file.first_line(), sources });
    }
    document
}

/// `locate` gives the place of a slice of `text`.
pub(super) fn sources(text: &str, locate: impl Fn(&str) -> Span, defects: &mut Vec<Defect>) -> Vec<Maybe<Host>> {
    // Each is located by a search, and no real file comes near this.
    const MOST: usize = 256;
    let mut sources = Vec::new();
    for line in text.lines().map(str::trim) {
        let mut words = words::split(line);
        let (Some(directive), operand) = (words.next(), words.next()) else { continue };
        match (&*directive.to_ascii_lowercase(), operand) {
            _ if sources.len() == MOST => break,
            ("server" | "pool" | "peer", Some(host)) => {
                sources.push(locate(host).holding((!placeholder::is_unknown(host)).then(|| Host::new(host))));
                if words.any(|word| word.starts_with('#')) {
                    let message = format!("a comment follows the `{directive}` directive in chrony's configuration");
                    let defect =
                        Defect::of("chrony/trailing-comment", message, locate(line), "chronyd reads it as options");
                    defects.push(defect.help("chronyd does not start. Put the comment on a line of its own."));
                }
            }
            // The stock file names the folder that DHCP's servers are put in, and those are counted apart.
            ("sourcedir", Some("/run/chrony-dhcp")) => {}
            ("refclock" | "include" | "confdir" | "sourcedir", _) => sources.push(locate(line).holding(None)),
            _ if !line.starts_with(['#', '!', ';', '%']) && placeholder::is_marked(directive) => {
                sources.push(locate(line).holding(None))
            }
            _ => {}
        }
    }
    sources
}
