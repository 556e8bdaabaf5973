//! Zone files that no named.conf names.

use std::collections::BTreeMap;

use rustc_hash::FxHashSet;

use super::origin::{Certainty, Clues, ZoneOrigin};
use super::other_servers::OtherServers;
use super::server::{ZONE, name_server, serving};
use super::zone::{self, LoadedZone, ZoneOptions};
use crate::dialects::{Document, Inputs};
use crate::formats::head::FileHead;
use crate::formats::zone::is_stand_in;
use crate::site::dns::zones::Basis;
use crate::site::{Gap, Name};
use crate::source::{File, SortOn, parallel, placeholder};

/// Folders that only sort the zones of one server.
const SORTING_FOLDERS: [&str; 10] =
    ["zones", "zone", "forward", "reverse", "fwd", "rev", "master", "primary", "data", "dynamic"];

pub(super) fn load<'a>(files: &[&'a File], inputs: &Inputs<'a>) -> Vec<Document> {
    let others = OtherServers::among(inputs);
    parallel::map(&by_tree(files), |files| load_tree(files, &others, inputs)).into_iter().flatten().collect()
}

/// The files that may belong to one server.
pub fn by_tree<'a>(files: &[&'a File]) -> Vec<Vec<&'a File>> {
    let mut trees = BTreeMap::<Vec<&str>, Vec<&File>>::new();
    for &file in files {
        let mut folders: Vec<&str> = file.folder().split_terminator('/').collect();
        while folders.pop_if(|folder| SORTING_FOLDERS.contains(folder)).is_some() {}
        trees.entry(folders).or_default().push(file);
    }
    trees.into_values().collect()
}

fn load_tree<'a>(files: &[&'a File], others: &OtherServers<'_>, inputs: &Inputs<'a>) -> Vec<Document> {
    let mut files: Vec<(&File, Clues)> = files.iter().map(|&file| (file, Clues::of(file))).collect();
    // Whole zones before the parts that they may include, forward before reverse, the plainest name first.
    files.sort_on(|(file, clues)| (!clues.has_authority, clues.is_reverse(), file.name().len()));
    let pointed_at: Vec<&Name> = files.iter().flat_map(|(_, clues)| &clues.pointers).map(|(_, name)| name).collect();
    let (mut main, mut variants) = (Vec::<LoadedZone<'a>>::new(), Vec::new());
    let (mut taken, mut origins) = (FxHashSet::default(), FxHashSet::default());
    for (file, clues) in &files {
        if taken.contains(&file.id) {
            continue;
        }
        let origin = clues.stated().or_else(|| match clues.is_reverse() {
            true => clues.reverse_origin(file, &main.iter().map(|read| &read.zone).collect::<Vec<_>>()),
            false => clues.forward_origin(file, &pointed_at, &inputs.domains_near(file).collect::<Vec<_>>()),
        });
        // Loose records that belong to no known zone say nothing, and must not cast doubt on the zones.
        if origin.is_none() && !clues.has_authority {
            continue;
        }
        let read = read(file, clues, origin, others, inputs);
        taken.extend(read.files.iter().map(|file| file.id));
        let is_known = !is_stand_in(&read.zone.origin);
        if is_copy(file, inputs) || (is_known && !origins.insert(read.zone.origin.clone())) {
            variants.push(vec![read]);
        } else {
            main.push(read);
        }
    }
    std::iter::once(main).chain(variants).filter_map(|reads| document(reads, others)).collect()
}

/// Whether the file is named like a backup of one beside it.
fn is_copy<'a>(file: &'a File, inputs: &Inputs<'a>) -> bool {
    let plain = FileHead::at(file).name;
    plain.len() < file.name().len() && inputs.beside(file).any(|other| other.name().eq_ignore_ascii_case(&plain))
}

fn read<'a>(
    file: &'a File,
    clues: &Clues,
    origin: Option<ZoneOrigin>,
    others: &OtherServers<'_>,
    inputs: &Inputs<'a>,
) -> LoadedZone<'a> {
    let ZoneOrigin { name, certainty } =
        origin.unwrap_or_else(|| Certainty::Guessed.of(placeholder::unrendered("origin")));
    let other = others.of(file);
    let must_be_whole = clues.has_authority && certainty == Certainty::Stated && other.is_none();
    let options = ZoneOptions { must_be_whole, checks_names: other.is_none(), ..ZoneOptions::new(inputs) };
    let mut read = zone::read(file, &name, &options);
    if let Some(other) = other {
        other.allow_for(&mut read);
    } else if let Some(other) = others.beside(file) {
        other.soften(&mut read);
    }
    let span = read.zone.span;
    if !clues.has_authority {
        // Without an SOA it may as well be a note as a part of a zone.
        read.defects.clear();
        read.zone.gap = Some(Gap { span, reason: format!("{} is only a part of a zone", file.path) });
    } else if certainty == Certainty::Guessed {
        read.zone.gap = Some(Gap { span, reason: format!("nothing shows which zone {} holds", file.path) });
    }
    read
}

fn document(reads: Vec<LoadedZone<'_>>, others: &OtherServers<'_>) -> Option<Document> {
    let first = reads.first()?;
    let program = others.of(first.files[0]).map_or("BIND", |other| other.program);
    let (mut document, span) = (Document::new(first.files[0], ZONE), first.zone.span);
    // A zone whose name is unknown may stand for any other.
    let is_unplaced = |read: &&LoadedZone<'_>| is_stand_in(&read.zone.origin);
    let gap = reads.iter().filter(is_unplaced).find_map(|read| read.zone.gap.clone());
    let mut zones = Vec::new();
    for read in reads {
        for file in read.files {
            document.include(file, ZONE);
        }
        document.facts.defects.extend(read.defects);
        zones.push(read.zone);
    }
    document.facts.name_servers.push(name_server(program, span, serving(Basis::ZoneFiles, zones, gap)));
    Some(document)
}
