//! BIND: named.conf with its zones, zone files that come without one, and saved `dig` output.

mod access;
pub(super) mod borrowed;
mod config;
mod dig;
mod includes;
mod origin;
mod other_servers;
mod rdata;
mod references;
mod repair;
pub(super) mod server;
mod stray;
#[cfg(test)]
mod tests;
pub(super) mod typos;
pub mod write;
mod zone;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::dialects::{Dialect, Document, Inputs, Stage};
use crate::formats::head::{FileHead, Recognition};
use crate::formats::{named, zone as zone_file};
use crate::source::folders::ancestors;
use crate::source::{File, parallel, placeholder};
use includes::Expanded;
use server::{DIG, NAMED, ZONE};
pub(super) use stray::by_tree;
pub(super) use zone::record;

pub const DIALECTS: &[Dialect] = &[
    Dialect {
        kind: NAMED,
        stage: Stage::Servers,
        recognise: recognise_named,
        load: load_named,
        template_signs: &["zone "],
        name_words: &["named"],
        ..Dialect::DEFAULT
    },
    Dialect { kind: DIG, recognise: dig::recognise, load: dig::load, ..Dialect::DEFAULT },
    Dialect {
        kind: ZONE,
        recognise: recognise_zone,
        load: stray::load,
        repair: repair::plan,
        template_signs: &["SOA", "PTR", "\tA\t", " A "],
        name_words: &["db"],
        ..Dialect::DEFAULT
    },
];

fn recognise_named(head: &FileHead<'_>) -> Recognition {
    let has_name = matches!(head.name.as_str(), "named.conf" | "named.conf.local" | "named.conf.options");
    let first = if head.first_line().starts_with("/*") {
        let after_comment = head.lines.iter().skip_while(|line| !line.ends_with("*/")).nth(1);
        after_comment.copied().unwrap_or_default()
    } else {
        head.first_line()
    };
    let opens_like_it = || first.split([' ', '\t', '{', '"']).next().is_some_and(named::is_top_level);
    let has_its_words = || {
        let options = ["directory", "listen-on", "allow-query", "recursion", "forwarders"];
        (head.contains("zone") && ["type ", "type\t"].iter().any(|word| head.contains(word)))
            || (head.contains("options") && options.iter().any(|word| head.contains(word)))
    };
    let is_statement = |line: &str| {
        line.contains([';', '{', '}']) || line.starts_with(['*', '/', '-']) || placeholder::opens_with_hole(line)
    };
    // The word list is asked last, so that other files do not load it.
    let could_open =
        first.starts_with(char::is_alphabetic) && (first.contains([';', '{', '"']) || first.split(' ').count() < 4);
    match (could_open && has_its_words() && opens_like_it() && head.mostly(60, is_statement), has_name) {
        (true, _) => Recognition::Certain,
        (false, true) if opens_like_it() => Recognition::Likely,
        (false, true) => Recognition::ByName,
        (false, false) => Recognition::No,
    }
}

fn recognise_zone(head: &FileHead<'_>) -> Recognition {
    let record_type = |line: &str| {
        let entry = zone_file::entries(line).next()?;
        let fields = entry.fields().or_else(|_| zone_file::Fields::of(&entry.words, false)).ok()?;
        let is_plain = fields.class.is_some() || fields.type_word == fields.record_type;
        (is_plain && !fields.data.is_empty()).then_some(fields.record_type)
    };
    let is_directive = |line: &str| line.split_ascii_whitespace().next().is_some_and(zone_file::is_directive);
    let first = head.lines.iter().find(|line| !placeholder::opens_with_hole(line)).copied().unwrap_or_default();
    let opens_like_it = is_directive(first) || (!first.ends_with([':', '{', ',']) && record_type(first).is_some());
    let is_named_like_it = head.name.starts_with("db.") || [".zone", ".db"].iter().any(|e| head.name.ends_with(e));
    if !opens_like_it && !is_named_like_it {
        Recognition::No
    } else if head.lines.iter().take(8).any(|line| record_type(line) == Some("SOA")) {
        Recognition::Certain
    } else if head.lines.len() > 1 && head.mostly(90, |line| is_directive(line) || record_type(line).is_some()) {
        Recognition::Likely
    } else {
        Recognition::No
    }
}

/// A file that declares zones and that nothing includes joins the nearest main file, if any is near.
fn load_named<'a>(files: &[&'a File], inputs: &Inputs<'a>) -> Vec<Document> {
    let expanded: Vec<Expanded<'a>> = parallel::map(files, |file| Expanded::read(file, inputs));
    let outermost = expanded.iter().filter(|each| !each.is_circular);
    let included: FxHashSet<_> = outermost.flat_map(|each| each.included.iter().map(|file| file.id)).collect();
    let roots = expanded.iter().filter(|each| !included.contains(&each.file.id));
    let (mains, fragments): (Vec<_>, Vec<_>) = roots.partition(|each| each.is_main());

    let mut by_folder = FxHashMap::<&str, Vec<usize>>::default();
    for (index, main) in mains.iter().enumerate() {
        by_folder.entry(main.file.folder()).or_default().push(index);
    }
    let mut servers: Vec<Vec<&Expanded<'a>>> = mains.into_iter().map(|main| vec![main]).collect();
    for fragment in fragments {
        let near = ancestors(fragment.file.folder()).take(2).find_map(|folder| by_folder.get(folder));
        let is_new_to = |&index: &usize| !servers[index].iter().any(|part| part.shares_a_zone_with(fragment));
        let joined: Vec<usize> = near.into_iter().flatten().copied().filter(is_new_to).collect();
        joined.iter().for_each(|&index| servers[index].push(fragment));
        if joined.is_empty() {
            servers.push(vec![fragment]);
        }
    }
    parallel::map(&servers, |parts| config::read(parts, inputs))
}
