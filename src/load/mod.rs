//! From paths to facts: finds files, recognises them by content, renders templates, follows
//! includes, converts each dialect into the model, and groups the results into sites.

pub mod discover;
mod pasted;
pub mod recognise;
mod saved;
mod tracked;

use rayon::prelude::*;
use rustc_hash::FxHashSet;

use crate::dialects::{self, Dialect, Document, Inputs, Stage};
use crate::expand::ansible;

use crate::finding::Effect;
use crate::source::{Encoding, File, FileId, Sources};
use recognise::{Recognised, recognise};

#[derive(Debug)]
pub struct Loaded {
    /// In the order of their paths.
    pub documents: Vec<Document>,
    /// Variables that templates lacked, and that `-e` could supply.
    pub missing_variables: Vec<String>,
}

/// Reads every file that some dialect recognises. `files` is in the order of its paths.
pub fn load<'a>(sources: &'a Sources, files: Vec<&'a File>, variables: &ansible::ExtraVariables) -> Loaded {
    let rendered = ansible::render_templates(sources, files, variables);
    let recognised: Vec<Recognised> = rendered.files.par_iter().map(|file| recognise(file)).collect();
    let (mut readable, mut unreadable) = (Vec::new(), Vec::new());
    for (&file, recognised) in rendered.files.iter().zip(recognised) {
        match recognised {
            Recognised::For(dialects) => readable.extend(dialects.into_iter().map(|dialect| (file, dialect))),
            Recognised::Unreadable(documents) => unreadable.extend(documents),
        }
    }

    let kinds = readable.iter().map(|(file, dialect)| (file.id, dialect.kind)).collect();
    let mut inputs = Inputs::new(sources, variables, &rendered.files, kinds);
    let mut documents = Vec::new();
    let mut included = FxHashSet::<FileId>::default();
    for stage in [Stage::Clusters, Stage::Servers, Stage::Rest] {
        let of_stage: Vec<&Dialect> = dialects::all().filter(|dialect| dialect.stage == stage).collect();
        let loaded: Vec<Document> = of_stage
            .into_par_iter()
            .flat_map_iter(|dialect| {
                let own = readable.iter().filter(|(file, of)| of.kind == dialect.kind && !included.contains(&file.id));
                let own: Vec<&File> = own.map(|&(file, _)| file).collect();
                if own.is_empty() { Vec::new() } else { (dialect.load)(&own, &inputs) }
            })
            .collect();
        let loaded = without_included(loaded);
        included.extend(loaded.iter().flat_map(|document| document.included()));
        inputs.learn_domains(&loaded);
        documents.extend(loaded);
    }
    for document in &mut documents {
        saved::add_defects(sources, document);
        pasted::fold(sources, &mut document.facts.defects);
    }
    // A warning about a file that was not read must not turn finding nothing into a pass.
    if documents.is_empty() {
        unreadable.retain(|own| own.facts.defects.iter().any(|defect| defect.effect != Effect::Suspect));
    }
    // The reader of an including file has judged pasted text, but cannot have seen what was not read.
    let is_unread = |file: &File| file.unread.is_some() || file.encoding == Encoding::Binary;
    let is_news = |own: &Document| is_unread(sources.file(own.root())) || !included.contains(&own.root());
    documents.extend(unreadable.into_iter().filter(is_news));
    documents.extend(rendered.documents);
    documents.sort_by(|a, b| sources.file(a.root()).path.cmp(&sources.file(b.root()).path));
    Loaded { documents, missing_variables: rendered.missing_variables }
}

/// A file that another includes is read as part of that one. Of two that include each other,
/// the first stays.
fn without_included(documents: Vec<Document>) -> Vec<Document> {
    let mut by_size: Vec<usize> = (0..documents.len()).collect();
    by_size.sort_by_key(|&index| std::cmp::Reverse(documents[index].files.len()));
    let mut included = FxHashSet::default();
    let mut kept = vec![false; documents.len()];
    for index in by_size {
        kept[index] = !included.contains(&documents[index].root());
        if kept[index] {
            included.extend(documents[index].included());
        }
    }
    documents.into_iter().zip(kept).filter_map(|(document, kept)| kept.then_some(document)).collect()
}
