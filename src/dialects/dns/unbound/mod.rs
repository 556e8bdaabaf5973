//! Unbound, with its local data and its zones.

mod clients;
mod local;
mod reader;
mod refusals;
mod repair;
#[cfg(test)]
mod tests;
mod upstream;
pub mod write;

use rustc_hash::FxHashSet;

use self::reader::KIND;
pub use self::{reader::Reader, repair::lines_for};
use crate::dialects::{Dialect, Document, Inputs, Stage};
use crate::finding::Defect;
use crate::formats::head::{FileHead, Recognition, plain_name};
use crate::formats::unbound::{KEYWORDS, keyword};
use crate::source::{File, FileId, placeholder};

pub const DIALECTS: &[Dialect] = &[Dialect {
    kind: KIND,
    stage: Stage::Servers,
    recognise,
    load,
    repair: repair::plan,
    template_signs: &["local-data", "local-zone", "unbound"],
    name_words: &["unbound"],
    ..Dialect::DEFAULT
}];

/// No other program has these.
const TELLING: [&str; 6] =
    ["local-data", "local-zone:", "access-control:", "forward-zone:", "stub-zone:", "auth-zone:"];

fn recognise(head: &FileHead<'_>) -> Recognition {
    let is_named = head.name.ends_with(".conf") && head.file.deployed_path().contains("unbound");
    let is_telling = |word: &&str| head.contains(word) && head.lines.iter().any(|line| line.starts_with(word));
    let is_option = |line: &str| {
        keyword(line).is_some_and(|name| KEYWORDS.has(name))
            || line.starts_with("{%")
            || placeholder::opens_with_hole(line)
    };
    // YAML looks much the same, and tools that write Unbound's files use its words there.
    let is_other = || [".yml", ".yaml", ".md", ".rst", ".adoc"].iter().any(|ending| head.name.ends_with(ending));
    if !is_other() && (is_named || TELLING.iter().any(is_telling)) && head.mostly(70, is_option) {
        Recognition::Likely
    } else if head.name == "unbound.conf" && (head.file.unread.is_some() || head.lines.contains(&"server:")) {
        Recognition::ByName
    } else {
        Recognition::No
    }
}

/// Whether it is all that Unbound is started with, so that what it leaves out has its default.
fn is_main(file: &File) -> bool {
    let mut keywords = file.text.lines().filter_map(|line| keyword(line.trim_start()));
    let has = |wanted: &str| keywords.clone().any(|name| name == wanted);
    if file.deployed_path().rsplit('/').nth(1).is_some_and(|folder| folder.ends_with(".d")) {
        false
    } else if plain_name(file.name()) == "unbound.conf" {
        // Records alone are an excerpt, whatever the file is called.
        keywords.any(|name| name != "server" && !name.starts_with("local-") && !name.contains("domain"))
    } else {
        has("server") && has("interface") && has("access-control")
    }
}

fn load<'a>(files: &[&'a File], inputs: &Inputs<'a>) -> Vec<Document> {
    let (mains, fragments): (Vec<&File>, Vec<&File>) = files.iter().partition(|file| is_main(file));
    let read = |files: &[&'a File], is_whole: bool| {
        let mut reader = Reader::new(files[0], KIND, inputs);
        reader.is_whole = is_whole;
        files.iter().for_each(|file| reader.read(file, is_whole.then_some("")));
        reader.finish()
    };
    let mut documents = Document::of_each(&mains, |file| Some(read(&[file], true)));

    // What no main file has read forms one server in each folder, copies apart.
    let included: FxHashSet<FileId> = documents.iter().flat_map(Document::included).collect();
    let (copies, fragments): (Vec<&File>, Vec<&File>) = (fragments.into_iter())
        .filter(|file| !included.contains(&file.id))
        .partition(|file| plain_name(file.name()).len() != file.name().trim_end_matches(".j2").len());
    let folders = fragments.chunk_by(|a, b| a.folder() == b.folder());
    for folder in folders {
        let mut document = read(folder, false);
        let is_above = |main: &&&File| main.folder() == folder[0].folder().rsplit_once('/').map_or("", |it| it.0);
        if let Some(main) = mains.iter().filter(|_| folder[0].folder().ends_with(".d")).find(is_above)
            && !document.facts.name_servers.is_empty()
            && !main.text.lines().any(|line| line.trim_start().starts_with("include"))
        {
            let message = format!("Unbound does not read {}", folder[0].name());
            let defect = Defect::of("unbound/file-not-read", message, folder[0].first_line(), "never read");
            let help = "If the file is meant to count, name it in an `include:` line.";
            document.facts.defects.push(defect.label(main.first_line(), "this file includes no other").help(help));
        }
        documents.push(document);
    }
    documents.extend(copies.chunks(1).map(|copy| read(copy, false)));
    documents
}
