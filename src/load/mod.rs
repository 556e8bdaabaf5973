//! From files to facts: discover, expand, recognise, convert.

pub mod discover;
mod gaps;
mod pasted;
mod recognise;
mod refused;
mod saved;
mod signs;
#[cfg(test)]
mod tests;
mod tracked;
pub mod unread;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::dialects::{self, Dialect, Document, Inputs, Stage};
use crate::expand::{self, Faulty, Readers, Variables};

use crate::finding::Severity;
use crate::formats::programs::Versions;
use crate::source::{Encoding, File, FileId, SortOn, Sources, parallel};
use recognise::{Recognised, is_recognised, recognise};
use unread::UnreadFile;

const READERS: Readers = Readers {
    take: is_recognised,
    may_want: |file| {
        let mut signs = dialects::all().flat_map(|dialect| dialect.template_signs);
        signs.any(|sign| file.holds(sign) || file.name().contains(sign)) || is_recognised(file)
    },
};

#[derive(Debug)]
pub struct Loaded {
    /// In the order of their paths.
    pub documents: Vec<Document>,
    /// Variables that templates lacked, and that `-e` could supply.
    pub missing_variables: Vec<String>,
    pub unread: Vec<UnreadFile>,
}

/// Reads every file that some dialect recognises. `files` is in the order of its paths.
pub fn load<'a>(sources: &'a Sources, files: Vec<&'a File>, variables: &Variables, versions: &Versions) -> Loaded {
    let expanded = expand::run(expand::EXPANDERS, sources, files.clone(), variables, READERS);
    let recognised: Vec<Recognised> = parallel::map(&expanded.files, |file| recognise(file));
    let (mut readable, mut kinds) = (FxHashMap::<&str, Vec<&File>>::default(), FxHashMap::default());
    let mut unreadable = Vec::new();
    for (&file, recognised) in expanded.files.iter().zip(recognised) {
        match recognised {
            Recognised::For(dialects) => dialects.into_iter().for_each(|dialect| {
                readable.entry(dialect.kind).or_default().push(file);
                kinds.insert(file.id, dialect.kind);
            }),
            Recognised::Unreadable(documents) => unreadable.extend(documents),
        }
    }

    let mut inputs = Inputs::new(sources, variables, versions, &expanded.files, kinds);
    let mut documents = Vec::new();
    let mut included = FxHashSet::<FileId>::default();
    for stage in [Stage::Clusters, Stage::Servers, Stage::Rest] {
        let of_stage: Vec<&Dialect> = dialects::all().filter(|dialect| dialect.stage == stage).collect();
        let loaded = parallel::map(&of_stage, |dialect| {
            let own = readable.get(dialect.kind).into_iter().flatten().copied();
            let own: Vec<&File> = own.filter(|file| !included.contains(&file.id)).collect();
            if own.is_empty() { Vec::new() } else { (dialect.load)(&own, &inputs) }
        });
        let loaded = without_included(loaded.into_iter().flatten().collect());
        included.extend(loaded.iter().flat_map(|document| document.included()));
        inputs.learn_domains(&loaded);
        documents.extend(loaded);
    }
    let faulty = |Faulty { file, kind, defects }| Document::faulty(file, kind, defects);
    documents.extend(expanded.faulty.into_iter().map(faulty));
    parallel::map_owned(documents.iter_mut().collect(), |document| {
        saved::add_defects(sources, document);
        gaps::add(sources, document);
        let defects = std::mem::take(&mut document.facts.defects);
        document.facts.defects = defects.into_iter().map(|defect| pasted::blame(sources, defect)).collect();
        refused::sum_up(sources, document);
    });
    // A warning about a file that was not read must not turn finding nothing into a pass.
    let is_error = |own: &Document| own.facts.defects.iter().any(|defect| defect.effect.severity() == Severity::Error);
    let is_empty = documents.is_empty() && !unreadable.iter().any(is_error);
    // The reader of an including file has judged pasted text, but cannot have seen what was not read.
    let is_unread = |file: &File| file.unread.is_some() || file.encoding == Encoding::Binary;
    let is_news = |own: &Document| is_unread(sources.file(own.root())) || !included.contains(&own.root());
    documents.extend(unreadable.into_iter().filter(is_news));
    documents.sort_on(|document| &sources.file(document.root()).path);
    let kept: FxHashSet<FileId> = expanded.files.iter().map(|file| file.id).collect();
    let unread = unread::find(sources, &files, |file| !kept.contains(&file), &documents);
    documents.retain(|_| !is_empty);
    Loaded { documents, missing_variables: expanded.missing_variables, unread }
}

/// A file that another includes is read as part of that one. Of two that include each other,
/// the first stays.
fn without_included(mut documents: Vec<Document>) -> Vec<Document> {
    let mut by_size: Vec<usize> = (0..documents.len()).collect();
    by_size.sort_on(|&index| std::cmp::Reverse(documents[index].files.len()));
    let mut included = FxHashSet::default();
    let mut kept = vec![false; documents.len()];
    for index in by_size {
        kept[index] = !included.contains(&documents[index].root());
        if kept[index] {
            included.extend(documents[index].included());
        }
    }
    let mut kept = kept.into_iter();
    documents.retain(|_| kept.next() == Some(true));
    documents
}
