//! dnsmasq, as a name server and as a DHCP server.

mod repair;
#[cfg(test)]
mod tests;
pub mod write;

use rustc_hash::FxHashSet;

use super::dnsmasq_server::files::{self, KIND};
use crate::dialects::{Dialect, Document, Inputs, Stage};
use crate::formats::dnsmasq::options::{self, Takes};
use crate::formats::head::{FileHead, Recognition};
use crate::source::{File, FileId, placeholder, words};

pub const DIALECTS: &[Dialect] = &[Dialect {
    kind: KIND,
    stage: Stage::Servers,
    recognise,
    load,
    repair: repair::plan,
    needs_line_feeds: &[KIND],
    template_signs: &["dhcp-", "address=", "host-record"],
    name_words: &["dnsmasq"],
}];

/// Options whose names other programs use too.
const COMMON_WORDS: [&str; 11] =
    ["address", "alias", "cache-size", "domain", "group", "interface", "local", "port", "server", "test", "user"];

fn recognise(head: &FileHead<'_>) -> Recognition {
    let is_named = head.name_holds("dnsmasq") || files::is_in_fragment_folder(head.file);
    let is_option = |line: &str| {
        let (name, _) = split(line);
        options::usage(name).is_some() || placeholder::is_unrendered(name)
    };
    let is_telling = |line: &&str| match split(line) {
        ("address" | "local" | "server", value) => {
            value.starts_with('/') && value[1..].contains('/') && value.contains('.')
        }
        (name, value) => options::usage(name)
            .is_some_and(|usage| !COMMON_WORDS.contains(&name) && (usage.takes == Takes::Nothing) == value.is_empty()),
    };
    let has_sections = || head.lines.iter().any(|line| line.starts_with('['));
    if head.mostly(if is_named { 50 } else { 70 }, is_option)
        && (is_named || head.lines.iter().any(is_telling))
        && !has_sections()
    {
        Recognition::Likely
    } else if head.name == "dnsmasq.conf"
        && (head.file.unread.is_some() || head.lines.iter().any(|line| is_option(line)))
    {
        Recognition::ByName
    } else {
        Recognition::No
    }
}

fn split(line: &str) -> (&str, &str) {
    let (name, value) = words::cut(line, b'=').unwrap_or_else(|| (words::before_comment(line), ""));
    (words::trim(name), words::trim(value))
}

fn load<'a>(files: &[&'a File], inputs: &Inputs<'a>) -> Vec<Document> {
    let (fragments, others): (Vec<&File>, Vec<&File>) =
        files.iter().partition(|file| files::is_in_fragment_folder(file));
    let mut documents = Document::of_each(&others, |file| Some(files::read_server(file, &[], inputs)));

    // What no main file has read forms one server in each folder, copies apart.
    let read: FxHashSet<FileId> = documents.iter().flat_map(Document::included).collect();
    let (copies, fragments): (Vec<&File>, Vec<&File>) =
        fragments.into_iter().filter(|file| !read.contains(&file.id)).partition(|file| files::is_copy(file));
    let folders = fragments.chunk_by(|a, b| a.folder() == b.folder()).chain(copies.chunks(1));
    documents.extend(folders.map(|folder| files::read_server(folder[0], &folder[1..], inputs)));
    documents
}
