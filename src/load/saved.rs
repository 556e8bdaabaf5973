//! Faults in how a whole file was saved, which its reader cannot see in the decoded text.

use crate::dialects;
use crate::dialects::Document;
use crate::finding::{Defect, Effect};
use crate::formats::head::{FileHead, Recognition};
use crate::source::obstacle::Obstacle;
use crate::source::{Encoding, File, Sources, Span};

pub(super) const NOT_CHECKED: &str = "nothing in this file was checked";

pub(super) fn add_defects(sources: &Sources, document: &mut Document) {
    let root = sources.file(document.root());
    let defects = &mut document.facts.defects;
    if is_only_a_name(root) {
        without_text(root, defects);
    }
    for file in document.files.iter().map(|&(id, _)| sources.file(id)) {
        // A reader of variables has met it first, and blamed the syntax.
        if let Some(Obstacle::MergeConflict(span)) = Obstacle::of(file) {
            defects.retain(|defect| defect.span().file != file.id);
            defects.push(merge_conflict(file, span));
        }
    }
    let affected = document
        .files
        .iter()
        .filter(|(_, kind)| dialects::all().any(|dialect| dialect.needs_line_feeds.contains(kind)));
    defects.extend(affected.filter_map(|&(id, _)| bare_returns(sources.file(id))));
}

/// Whether a file has a usual name and no text, and is not of a binary format.
fn is_only_a_name(file: &File) -> bool {
    file.text.trim_start().is_empty()
        && file.origin.is_none()
        && !is_opaque(file)
        && dialects::all().any(|dialect| (dialect.recognise)(&FileHead::at(file)) == Recognition::ByName)
}

/// A reader that minds the lack of text has said so, but takes a binary file for an empty one.
fn without_text(file: &File, defects: &mut Vec<Defect>) {
    let effect = defects.first().map_or(Effect::Suspect, |defect| defect.effect);
    if file.encoding == Encoding::Binary {
        *defects = vec![nul_bytes(file).with_effect(effect)];
    } else if defects.is_empty() {
        let defect = Defect::of("file/empty", format!("{} is empty", file.name()), file.first_line(), NOT_CHECKED);
        defects.push(defect.help("Fill it, remove it, or exclude it in preshift.toml."));
    }
}

/// Whether a file is named like configuration, and holds NUL bytes.
pub(super) fn is_spoilt(file: &File) -> bool {
    let is_named = [".conf", ".cfg", ".zone", ".yaml", ".yml"].iter().any(|ending| file.name().ends_with(ending));
    file.encoding == Encoding::Binary && (is_named || file.name() == "hosts") && !is_opaque(file)
}

/// Whether it is of a binary format.
fn is_opaque(file: &File) -> bool {
    file.encoding == Encoding::Binary && !file.bytes.iter().take(4).all(u8::is_ascii)
}

pub(super) fn merge_conflict(file: &File, span: Span) -> Defect {
    Defect::of("file/merge-conflict", format!("{} holds a merge conflict", file.name()), span, "it begins here").help(
        "Nothing else in the file was checked. Keep one side, and remove the `<<<<<<<`, `=======` and `>>>>>>>` lines.",
    )
}

pub(super) fn nul_bytes(file: &File) -> Defect {
    Defect::of("file/nul-bytes", format!("{} holds NUL bytes", file.name()), file.first_line(), NOT_CHECKED).help(
        "A crash or a broken copy leaves them, and so does saving as UTF-16. Restore the file, or save it as UTF-8.",
    )
}

fn bare_returns(file: &File) -> Option<Defect> {
    file.has_bare_returns.then(|| {
        let message = "the file's lines end in a carriage return (CR) alone, so it is read as one line";
        Defect::of("file/carriage-returns", message, file.first_line(), "this line never ends")
            .help("Save the file with LF line ends.")
    })
}

#[cfg(test)]
mod tests {
    use crate::testing::Lab;

    #[test]
    fn a_file_with_a_usual_name_and_no_text_is_mentioned() {
        Lab::dnsmasq().write("haproxy.cfg", "\n").warns("syntax/suspect", &["haproxy.cfg is empty"]);
        Lab::dnsmasq().append("haproxy.cfg", "\0\0").warns("syntax/suspect", &["NUL"]);
        Lab::dnsmasq().append("dnsmasq.conf", "\0").warns("syntax/suspect", &["NUL"]);
        Lab::dnsmasq().append("install-config.yaml", "\0").errs("syntax/refused", &["NUL"]);
        Lab::dnsmasq().write("notes.cfg", "").write(".haproxy.cfg.swp", "b0VIM\0defaults\n").is_clean();
        Lab::dnsmasq().write("haproxy.cfg", "\0GITCRYPT\0").finds_only(&["syntax/unread"]);
    }

    #[test]
    fn bare_returns_end_lines_only_for_some_programs() {
        Lab::dnsmasq()
            .replace_all("install-config.yaml", "\n", "\r")
            .install(|install| assert_eq!(install.site.clusters.len(), 1));
        Lab::dnsmasq().replace_all("install-config.yaml", "\n", "\r").is_clean();
        Lab::dnsmasq().replace_all("dnsmasq.conf", "\n", "\r").errs("syntax/misread", &["carriage return"]);
        Lab::dnsmasq().replace_all("dnsmasq.conf", "\n", "\r\n").is_clean();
    }
}
