//! HAProxy.

mod acl;
mod arguments;
mod assemble;
mod bind;
mod check;
mod complaints;
mod proxy;
mod repair;
mod sections;
mod server;
mod tables;
#[cfg(test)]
mod tests;
pub mod write;

use rustc_hash::FxHashMap;

use super::other_products;
use crate::dialects::{Dialect, Document, Inputs, Stage};
use crate::finding::{Defect, Effect};
use crate::formats::haproxy::{self, keywords};
use crate::formats::head::{FileHead, Recognition, plain_name};
use crate::formats::programs::{Version, Versions};
use crate::source::folders::ancestors;
use crate::source::{File, parallel, placeholder};
use complaints::Complaints;

const KIND: &str = "haproxy";

pub const DIALECTS: &[Dialect] = &[Dialect {
    kind: KIND,
    stage: Stage::Servers,
    recognise,
    load,
    repair: repair::plan,
    needs_line_feeds: &[KIND],
    template_signs: &["6443", "22623", "backend ", "server "],
    name_words: &["haproxy"],
}];

fn recognise(head: &FileHead<'_>) -> Recognition {
    let opens_proxy = |line: &str| {
        let rest = ["frontend", "backend", "listen"].iter().find_map(|keyword| line.strip_prefix(keyword));
        rest.is_some_and(|rest| rest.starts_with([' ', '\t', '\u{A0}']) && !rest.contains([';', '=', '"']))
    };
    let may_open = ["frontend", "backend", "listen", "global", "defaults"].iter().any(|word| head.contains(word));
    if !may_open || !head.lines.iter().any(|line| opens_proxy(line) || matches!(*line, "global" | "defaults")) {
        return if head.name == "haproxy.cfg" { Recognition::ByName } else { Recognition::No };
    }
    let fits = |line: &str| {
        let word = line.split_ascii_whitespace().next().unwrap_or_default();
        [&keywords::PROXY, &keywords::SECTIONS, &keywords::GLOBAL].iter().any(|words| words.get(word).is_some())
            || matches!(word, "no" | "nameserver" | "hold" | "peer")
            || word.starts_with('.')
            || placeholder::is_marked(word)
    };
    let is_named = head.name_holds("haproxy") && (head.name.ends_with(".cfg") || head.name.ends_with(".conf"));
    let has_settings = || head.lines.iter().any(|line| line.starts_with("bind") || line.starts_with("server"));
    let is_prose = [".md", ".adoc", ".rst", ".sh", ".yaml", ".yml"].iter().any(|ending| head.name.ends_with(ending));
    if is_named || (!is_prose && fits(head.first_line()) && has_settings() && head.mostly(75, fits)) {
        Recognition::Certain
    } else {
        Recognition::No
    }
}

/// The files of a folder such as `conf.d` continue the `haproxy.cfg` beside that folder.
fn load<'a>(files: &[&'a File], inputs: &Inputs<'a>) -> Vec<Document> {
    let is_part = |file: &File| file.folder().ends_with(".d") && file.name().ends_with(".cfg");
    let (parts, whole): (Vec<&File>, Vec<&File>) = files.iter().partition(|file| is_part(file));
    let by_name: FxHashMap<_, _> =
        parts.iter().map(|part| ((part.folder(), plain_name(part.name())), part.id)).collect();
    let original = |file: &File| by_name.get(&(file.folder(), plain_name(file.name()))).copied();
    let (copies, whole): (Vec<&File>, Vec<&File>) = whole.into_iter().partition(|file| original(file).is_some());
    let copies = copies.into_iter().filter_map(|copy| Some((original(copy)?, copy)));
    let mut copies_of = FxHashMap::<_, Vec<_>>::default();
    copies.for_each(|(original, copy)| copies_of.entry(original).or_default().push(copy));
    let mut configurations: Vec<Vec<&File>> = whole.iter().map(|&file| vec![file]).collect();
    let mains = whole.iter().enumerate().filter(|(_, file)| file.name() == "haproxy.cfg");
    let mut by_folder: FxHashMap<&str, usize> = mains.map(|(index, file)| (file.folder(), index)).collect();
    for part in parts {
        let parent = ancestors(part.folder()).nth(1).unwrap_or_default();
        let index = *by_folder.entry(parent).or_insert_with(|| {
            configurations.push(Vec::new());
            configurations.len() - 1
        });
        configurations[index].push(part);
    }
    let mut documents: Vec<_> = parallel::map(&configurations, |files| read(files, inputs.versions).shrunk());
    other_products::set_apart(&mut documents, inputs);
    for (document, files) in documents.iter_mut().zip(&configurations) {
        files.iter().filter_map(|file| copies_of.get(&file.id)).flatten().for_each(|copy| pass_over(document, copy));
    }
    documents
}

fn pass_over(document: &mut Document, copy: &File) {
    document.include(copy, KIND);
    let defect = Defect::of(
        "haproxy/file-not-read",
        format!("HAProxy does not read {}", copy.name()),
        copy.first_line(),
        "this is a copy",
    );
    document.facts.defects.push(defect.help("From a folder it reads only the files whose names end in `.cfg`."));
}

pub fn read(files: &[&File], versions: &Versions) -> Document {
    let mut document = Document::new(files[0], KIND);
    let mut complaints = Complaints::new(files, versions);
    let mut lines = Vec::new();
    for file in files {
        document.include(file, KIND);
        let mut defects = Vec::from_iter(Defect::of_encoding(file, assemble::PROGRAM, Effect::Refused));
        lines.extend(haproxy::parse(file, &mut defects));
        defects.into_iter().for_each(|defect| complaints.add(defect));
        if !file.text.is_empty() && !file.text.ends_with('\n') {
            let last_line = file.line_at(file.text.len()).span;
            let message = "the last line has no newline, which HAProxy refuses from 2.3 on";
            let help = "HAProxy would not start, and log `Missing LF on last line`. End the file with a newline.";
            let defect = Defect::of("haproxy/no-final-newline", message, last_line, "the file ends here");
            complaints.add_from(Version(2, 3), defect.help(help));
        }
    }
    let configuration = sections::read(&lines, &mut complaints);
    let balancer = assemble::balancer(configuration, files[0].first_line(), &mut complaints);
    document.facts.balancers.push(balancer);
    document.facts.defects = complaints.into_defects();
    document
}
