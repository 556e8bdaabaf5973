//! dnsmasq, as a name server and as a DHCP server.

mod config;
mod dhcp;
mod dns;
mod files;
mod offers;
mod reservation;
mod slips;
mod table;
#[cfg(test)]
mod tests;

pub(super) use self::{dhcp::RangeLine, dns::address_data, files::Reader, reservation::HostLine};

use rustc_hash::FxHashSet;

use super::{Dialect, Document, Glance, Inputs, Recognition, Stage};
use crate::formats::dnsmasq::options::{self, Takes};
use crate::source::{File, FileId, placeholder};

const KIND: &str = "dnsmasq";
pub(super) const DIALECTS: &[Dialect] = &[Dialect { kind: KIND, stage: Stage::Servers, recognise, load }];

/// Options whose names other programs use too.
const COMMON_WORDS: [&str; 11] =
    ["address", "alias", "cache-size", "domain", "group", "interface", "local", "port", "server", "test", "user"];

fn recognise(glance: &Glance<'_>) -> Recognition {
    let is_named = glance.name.contains("dnsmasq") || files::is_in_fragment_folder(glance.file);
    let is_option = |line: &str| options::usage(split(line).0).is_some() || placeholder::is_unrendered(split(line).0);
    let is_telling = |line: &&str| match split(line) {
        ("address" | "local" | "server", value) => {
            value.starts_with('/') && value[1..].contains('/') && value.contains('.')
        }
        (name, value) => options::usage(name)
            .is_some_and(|usage| !COMMON_WORDS.contains(&name) && (usage.takes == Takes::Nothing) == value.is_empty()),
    };
    let has_sections = || glance.lines.iter().any(|line| line.starts_with('['));
    if glance.mostly(if is_named { 50 } else { 70 }, is_option)
        && (is_named || glance.lines.iter().any(is_telling))
        && !has_sections()
    {
        Recognition::Likely
    } else if glance.name == "dnsmasq.conf"
        && (glance.file.unread.is_some() || glance.lines.iter().any(|line| is_option(line)))
    {
        Recognition::ByName
    } else {
        Recognition::No
    }
}

fn split(line: &str) -> (&str, &str) {
    let (name, value) = line.split_once('=').unwrap_or_else(|| (line.split(" #").next().unwrap_or(line), ""));
    (name.trim(), value.trim())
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
