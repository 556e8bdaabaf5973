//! What looks like part of an install and was not understood, wholly or in part.

use std::net::Ipv4Addr;
use std::sync::LazyLock;

use rustc_hash::{FxHashMap, FxHashSet};

use super::signs::{Sign, UNREAD};
use crate::dialects::Document;
use crate::finding::{Defect, Effect};
use crate::formats::head::{FileHead, plain_name};
use crate::site::Mac;
use crate::source::obstacle::Obstacle;
use crate::source::{self, File, FileId, Hole, Sources, Span, liveness, parallel, placeholder, spelling};

#[derive(Debug)]
pub struct UnreadFile {
    /// The line that shows it, in a file on disk.
    pub span: Span,
    /// A clause.
    pub reason: String,
    pub weight: Weight,
}

/// Whether it is listed, and whether it gets a warning too.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Weight {
    /// Both, but only if it was named outright.
    IfNamed,
    /// A warning only if it was named outright.
    Listed,
    Plain,
    /// No warning, since it has a finding of its own or was read as far as it can be.
    Accounted,
}

/// In the order of the paths. `given` are the files on disk, and `consumed` those that an engine took for templates.
pub(super) fn find(
    sources: &Sources,
    given: &[&File],
    consumed: impl Fn(FileId) -> bool + Sync,
    documents: &[Document],
) -> Vec<UnreadFile> {
    let on_disk = |file: FileId| sources.written_at(sources.file(file).span(0..0)).file;
    let mut accounted = FxHashMap::default();
    // For each file that was read: whether wholly.
    let mut read = FxHashMap::<FileId, bool>::default();
    let mut used = FxHashSet::default();
    for document in documents {
        for defect in document.facts.defects.iter().filter(|defect| ends_the_reading(defect)) {
            let span = sources.written_at(defect.span());
            accounted.entry(span.file).or_insert((span, defect.message.clone()));
        }
        let is_whole = !document.facts.clusters.is_empty() || !is_partial(document.kind());
        for file in document.files.iter().map(|&(id, _)| sources.file(id)) {
            *read.entry(on_disk(file.id)).or_default() |= is_whole;
            // The patches that went into a deployed resource were read with it.
            if let Some(origin) = file.origin.as_ref().filter(|_| !file.hubs().is_empty()) {
                for run in origin.segments.chunk_by(|a, b| a.from.file == b.from.file) {
                    *read.entry(sources.written_at(run[0].from).file).or_default() |= is_whole;
                }
            }
            let variables =
                file.origin.iter().flat_map(|origin| &origin.segments).flat_map(|segment| &segment.variables);
            used.extend(
                variables.map(|&span| sources.written_at(span)).map(|span| line_of(sources.file(span.file), span)),
            );
            if let Some((span, reason)) = holes(file).or_else(|| unrendered(file)) {
                // Another file, such as a patch, may have made the hole.
                let source = sources.file(on_disk(file.id));
                let span = Some(sources.written_at(span)).filter(|span| span.file == source.id);
                accounted.entry(source.id).or_insert((span.unwrap_or_else(|| source.first_line()), reason));
            }
        }
    }
    let supplying: FxHashSet<FileId> = used.iter().map(|line| line.file).collect();
    // Only a repository with an encrypted file needs these.
    let mentioned = LazyLock::new(|| {
        let referring =
            given.iter().filter(|file| read.contains_key(&file.id) || file.name().starts_with("kustomization."));
        referring
            .flat_map(|file| file.text.split(|c: char| !c.is_ascii_alphanumeric() && !"._-".contains(c)))
            .collect::<FxHashSet<&str>>()
    });
    let mentioned = |name: &str| mentioned.contains(name);
    let judge = |&file: &&File| {
        if let Some((span, reason)) = accounted.get(&file.id) {
            return Some(UnreadFile { span: *span, reason: reason.clone(), weight: Weight::Accounted });
        }
        let is_whole = read.get(&file.id).copied();
        // Nearly every file that was read ends here.
        if is_whole == Some(true) && !file.holds("\nkind:") {
            return None;
        }
        let mut unread =
            closed(file, &mentioned).or_else(|| by_signs(file, is_whole, supplying.contains(&file.id), &used))?;
        if consumed(file.id) || supplying.contains(&file.id) {
            unread.weight = Some(Weight::Accounted).filter(|_| unread.weight != Weight::IfNamed)?;
        }
        Some(unread)
    };
    parallel::map(given, judge).into_iter().flatten().collect()
}

fn is_partial(kind: &str) -> bool {
    UNREAD.partial_kinds.iter().any(|partial| partial == kind)
}

pub fn ends_the_reading(defect: &Defect) -> bool {
    const CODES: [&str; 8] = [
        "file/linked-outside",
        "file/merge-conflict",
        "file/mostly-refused",
        "file/nul-bytes",
        "file/pasted-spaces",
        "jinja/not-rendered",
        "kustomize/not-read",
        "openshift-install/wrapped-in-shell",
    ];
    matches!(defect.effect, Effect::OverLimit | Effect::Unreadable | Effect::Unread) || CODES.contains(&defect.code)
}

fn line_of(file: &File, span: Span) -> Span {
    file.line_at(span.start()).span
}

/// What a template's output lacks.
fn holes(file: &File) -> Option<(Span, String)> {
    let holes = &file.origin.as_ref()?.holes;
    let span = match holes.first()? {
        Hole::Anywhere => {
            return Some((
                file.first_line(),
                "the file that it writes has further lines, which are not known".to_owned(),
            ));
        }
        Hole::Value(range) | Hole::Lines(range) => file.span(range.clone()),
    };
    let names = holes.iter().filter_map(|hole| match hole {
        Hole::Value(range) | Hole::Lines(range) => placeholder::hole(&file.text[range.clone()]),
        Hole::Anywhere => None,
    });
    let names: indexmap::IndexSet<&str> =
        names.map(|name| if name.contains(char::is_alphanumeric) { name } else { "a value" }).collect();
    Some((span, format!("it uses {}, which could not be worked out", spelling::and_list(names))))
}

/// A template of an engine that we lack, which a dialect read as it stands.
fn unrendered(file: &File) -> Option<(Span, String)> {
    let is_template = [".tmpl", ".tpl", ".tftpl", ".template", ".in"].iter().any(|ending| file.path.ends_with(ending));
    let line = file
        .lines()
        .take_while(|_| is_template && file.origin.is_none())
        .find(|line| placeholder::is_marked(line.text))?;
    Some((line.span, "it is a template that was not rendered".to_owned()))
}

fn has_ending(file: &File, endings: &[String]) -> bool {
    plain_name(file.name()).rsplit('.').next().is_some_and(|own| endings.iter().any(|ending| ending == own))
}

/// A file or folder whose text cannot be seen.
fn closed(file: &File, is_mentioned: &impl Fn(&str) -> bool) -> Option<UnreadFile> {
    let is_folder = file.path.ends_with('/');
    let is_variables = file.path.contains("vars") || file.name().contains("vault");
    let (reason, weight) = match (&file.unread, Obstacle::of(file)) {
        (Some(source::Unread::LinkedOutside), _) if is_folder => {
            ("it is a link to a folder outside the given paths".to_owned(), Weight::Listed)
        }
        (Some(source::Unread::Failed(error)), _) => {
            let is_own = is_variables || has_ending(file, &UNREAD.own_endings);
            let weight = if is_own { Weight::Listed } else { Weight::IfNamed };
            (format!("it cannot be read: {}", error.kind()), if is_folder { Weight::Plain } else { weight })
        }
        (Some(source::Unread::Unconverted(_)), _) => {
            ("it is a workbook that is damaged, too large, or in another format".to_owned(), Weight::IfNamed)
        }
        (_, Some(Obstacle::Encrypted(tool))) => {
            let name = file.name().to_ascii_lowercase();
            let is_secret = UNREAD.secret_names.iter().any(|word| name.contains(word)) || file.holds("kind: Secret");
            let weight = match is_variables {
                false if is_secret => Weight::IfNamed,
                false if is_mentioned(file.name()) => Weight::Plain,
                _ => Weight::Listed,
            };
            (format!("it is encrypted with {tool}"), weight)
        }
        _ => return None,
    };
    Some(UnreadFile { span: file.first_line(), reason, weight })
}

/// `is_whole` says how much of the file was read, if any. Of one that `supplies` a template, only idle addresses count.
fn by_signs(file: &File, is_whole: Option<bool>, supplies: bool, used: &FxHashSet<Span>) -> Option<UnreadFile> {
    let text: String = file.opening().lines().map(squeezed).chain(["\n".to_owned()]).collect();
    if UNREAD.own_marks.iter().any(|mark| text.contains(mark)) {
        return None;
    }
    let first_of = |words: &Vec<String>| words.iter().filter_map(|word| text.find(word.as_str())).min();
    let evidence = |sign: &Sign| {
        let at = sign.words.iter().map(first_of).collect::<Option<Vec<_>>>()?[0];
        let mut lines = file.lines().filter(|line| !line.text.trim_start().starts_with('#'));
        match sign.addresses {
            true => lines.find(|line| has_address(line.text) && !used.contains(&line.span)),
            false => file.lines().nth(text[..=at].matches('\n').count() - 1),
        }
    };
    let mut signs = UNREAD
        .signs
        .iter()
        .filter(|sign| sign.even_if_read || (is_whole != Some(true) && (sign.addresses || !supplies)));
    let Some((sign, line)) = signs.find_map(|sign| Some((sign, evidence(sign)?))) else {
        let weight = by_name(file).filter(|_| is_whole.is_none())?;
        return Some(UnreadFile { span: file.first_line(), reason: "no reader recognises it".to_owned(), weight });
    };
    let is_plain = sign.plain
        && first_of(&sign.listed_if).is_none()
        && has_ending(file, &UNREAD.plain_endings)
        && !liveness::is_note(file)
        && plain_name(file.name()).len() == file.name().len();
    Some(UnreadFile {
        span: line.span,
        reason: sign.reason.clone(),
        weight: if is_plain || (is_whole.is_none() && by_name(file) == Some(Weight::Plain)) {
            Weight::Plain
        } else {
            Weight::Listed
        },
    })
}

/// What its name alone makes of a file that was not read.
fn by_name(file: &File) -> Option<Weight> {
    let is_among =
        |names: &[String]| names.iter().any(|name| name == file.name()) && !FileHead::at(file).lines.is_empty();
    // Ansible's tasks are often named after the file that they write.
    if file.folder().split('/').any(|folder| folder == "tasks") && file.name().ends_with(".yaml") {
        None
    } else if is_among(&UNREAD.usual_names) {
        Some(Weight::Plain)
    } else if is_among(&UNREAD.likely_names) {
        Some(Weight::Listed)
    } else {
        (has_ending(file, &UNREAD.own_endings) && file.name() != "ansible.cfg").then_some(Weight::IfNamed)
    }
}

/// A line as signs spell it, after a line feed. A comment says nothing.
fn squeezed(line: &str) -> String {
    let margin = if line.starts_with([' ', '\t']) { "\n " } else { "\n" };
    let code = if line.trim_start().starts_with('#') { "" } else { line };
    let kept = code.chars().filter(|c| c.is_ascii_graphic() && !matches!(c, '_' | '-' | '"' | '\''));
    margin.chars().chain(kept.map(|c| c.to_ascii_lowercase())).collect()
}

fn has_address(line: &str) -> bool {
    let is_host = |word: &str| word.parse::<Ipv4Addr>().is_ok_and(|own| !own.is_loopback() && !own.is_unspecified());
    line.split(|c: char| !c.is_ascii_digit() && c != '.').any(is_host)
        || line
            .split(|c: char| !c.is_ascii_hexdigit() && c != ':')
            .any(|word| word.len() == 17 && word.parse::<Mac>().is_ok())
}
