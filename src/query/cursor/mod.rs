//! What stands at a place in a file, and where it leads.

mod leads;
mod subject;
mod variables;

use indexmap::{IndexMap, IndexSet};
use rustc_hash::FxHashSet;

use crate::check::Workspace;
use crate::infer::{self, Install};
use crate::source::secrets::Hidden;
use crate::source::{File, FileId, Span};
use leads::Leads;

/// How many fillings of one place in a template are followed.
const MOST_FILLINGS: usize = 32;
/// How many of them are described.
const MOST_DESCRIBED: usize = 6;

pub struct Cursor<'w, 'a> {
    workspace: &'w Workspace<'a>,
    file: &'a File,
    offset: usize,
    /// The offset, and where it ends up in the texts that are generated from the file.
    offsets: IndexMap<FileId, Vec<usize>>,
    /// Where the values that fill it are written.
    variables: Vec<Span>,
}

impl<'w, 'a> Cursor<'w, 'a> {
    /// `file` is one on disk.
    pub fn at(workspace: &'w Workspace<'a>, file: &'a File, offset: usize) -> Self {
        let sources = workspace.sources;
        let (mut offsets, mut variables) = (IndexMap::from([(file.id, vec![offset])]), IndexSet::<Span>::new());
        // A text comes after those that it is made from.
        for (derived, origin) in sources.iter().filter_map(|own| Some((own.id, own.origin.as_ref()?))) {
            let mut found = Vec::new();
            for segment in &origin.segments {
                let within = offsets.get(&segment.from.file).into_iter().flatten();
                for at in within.filter(|&&at| segment.from.range().contains(&at)) {
                    found.push(segment.range.start + if segment.verbatim { at - segment.from.start() } else { 0 });
                    variables.extend(segment.variables.iter().map(|&span| sources.written_at(span)));
                }
            }
            found.truncate(MOST_FILLINGS);
            offsets.extend((!found.is_empty()).then_some((derived, found)));
        }
        Self { workspace, file, offset, offsets, variables: variables.into_iter().collect() }
    }

    /// Sentences about the name or address that stands here, with secrets masked.
    pub fn describe(&self) -> Option<String> {
        let paragraphs: IndexSet<String> = self.leads().iter().map(|leads| leads.sentences.join("\n")).collect();
        let mut shown: Vec<String> = paragraphs.iter().take(MOST_DESCRIBED).cloned().collect();
        shown
            .extend((paragraphs.len() > MOST_DESCRIBED).then(|| "The template fills this place with more.".to_owned()));
        (!shown.is_empty()).then(|| Hidden::of(self.file).scrub(&shown.join("\n\n")))
    }

    /// The variables that fill this place, or else where what stands here is defined. The places are on disk.
    pub fn definitions(&self) -> Vec<Span> {
        let sources = self.workspace.sources;
        let mut places = variables::definitions(sources, self.file, self.offset, &self.variables);
        if places.is_empty() {
            // From a definition, the way leads on to the next kind: from a record to its reservation.
            let line = self.file.line_at(self.offset).span;
            let on_disk = |spans: &Vec<Span>| spans.iter().map(|&span| sources.written_at(span)).collect::<Vec<_>>();
            let is_elsewhere = |spans: &Vec<Span>| !spans.is_empty() && !spans.iter().any(|span| span.overlaps(line));
            let next = |leads: &Leads| leads.definitions.iter().map(on_disk).find(is_elsewhere);
            places.extend(self.leads().iter().filter_map(next).flatten());
        }
        let mut lines = FxHashSet::default();
        places.retain(|span| lines.insert(sources.file(span.file).line_at(span.start()).span));
        places.truncate(MOST_FILLINGS);
        places
    }

    /// For each text that this place ends up in, the answer of the site that knows most about it.
    fn leads(&self) -> Vec<Leads> {
        let sources = self.workspace.sources;
        let grouping = self.workspace.grouping();
        let installs = self.workspace.installs(&grouping);
        let mut all = Vec::new();
        for (&id, offsets) in &self.offsets {
            let holds = |install: &&Install<'_>| {
                install.placements.iter().flat_map(|placed| &placed.document.files).any(|&(own, _)| own == id)
            };
            all.extend(ask(installs.iter().filter(holds).collect(), sources.file(id), offsets));
        }
        // A file of variables may belong to no site.
        if all.is_empty() && self.variables.is_empty() {
            let nearest = installs.get(infer::nearest_site(&installs, self.file.first_line()));
            all = ask(nearest.into_iter().chain(&installs).collect(), self.file, &[self.offset]);
        }
        all
    }
}

/// Of two sites that know as much, the first answers. Nothing is said of a secret.
fn ask(installs: Vec<&Install<'_>>, file: &File, offsets: &[usize]) -> Vec<Leads> {
    if installs.is_empty() {
        return Vec::new();
    }
    let hidden = Hidden::of(file);
    let best = |word: Span| {
        let answers = installs.iter().filter_map(|install| Leads::of(install, &subject::at(install, word)?));
        answers.min_by_key(|leads| std::cmp::Reverse((leads.is_own, leads.sentences.len())))
    };
    let words = offsets.iter().map(|&offset| subject::word_at(file, offset));
    let plain = words.filter(|&word| !word.range().is_empty() && hidden.show(word, &mut []) == file.slice(word));
    plain.filter_map(best).collect()
}
