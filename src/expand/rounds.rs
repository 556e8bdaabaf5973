//! Runs the engines until none has anything new to expand, since one may write another's input.

use rustc_hash::{FxHashMap, FxHashSet};

use super::Variables;
use super::expander::{Expander, Expansion, Inputs, Readers};
use crate::finding::{Defect, Effect};
use crate::source::{File, FileId, SortOn, Sources, limits, parallel};

const GENERATED: &str = "generated";

#[derive(Default)]
pub struct Expanded<'a> {
    /// The input files in their order, each followed by its outputs, and without those that were consumed.
    pub files: Vec<&'a File>,
    pub faulty: Vec<Faulty<'a>>,
    /// Sorted, each once.
    pub missing_variables: Vec<String>,
}

/// A template or another of an engine's own files, with its defects.
pub struct Faulty<'a> {
    pub file: &'a File,
    pub kind: &'static str,
    pub defects: Vec<Defect>,
}

pub fn run<'a>(
    expanders: &[&dyn Expander],
    sources: &'a Sources,
    files: Vec<&'a File>,
    variables: &Variables,
    readers: Readers,
) -> Expanded<'a> {
    let mut unseen: Vec<FxHashSet<FileId>> = vec![files.iter().map(|file| file.id).collect(); expanders.len()];
    let mut expanded = Expanded { files, ..Expanded::default() };
    for _ in 0..limits::EXPANSION_ROUNDS {
        for (index, expander) in expanders.iter().enumerate() {
            let fresh = std::mem::take(&mut unseen[index]);
            if !fresh.is_empty() {
                let inputs = Inputs { sources, files: &expanded.files, fresh: &fresh, variables, readers };
                let expansion = expander.expand(&inputs);
                for (_, unseen) in unseen.iter_mut().enumerate().filter(|&(other, _)| other != index) {
                    unseen.extend(expansion.outputs.iter().filter_map(|output| Some(output.file?.id)));
                }
                expanded.take_in(sources, expansion, readers);
            }
        }
    }
    if let Some(&file) = expanded.files.iter().find(|file| unseen.iter().any(|unseen| unseen.contains(&file.id))) {
        let defect =
            Defect::over_limit("rounds of files that write files", limits::EXPANSION_ROUNDS, file.first_line());
        expanded.faulty.push(Faulty { file, kind: GENERATED, defects: vec![defect] });
    }
    expanded.missing_variables.sort_unstable();
    expanded.missing_variables.dedup();
    expanded
}

impl<'a> Expanded<'a> {
    fn take_in(&mut self, sources: &'a Sources, expansion: Expansion<'a>, readers: Readers) {
        let Expansion { consumed, outputs, mut defects, kinds } = expansion;
        let is_read: Vec<bool> = parallel::map(&outputs, |output| (readers.take)(output.file.unwrap_or(output.source)));
        let mut by_source = FxHashMap::<FileId, Vec<&File>>::default();
        for (output, is_read) in outputs.into_iter().zip(is_read) {
            by_source.entry(output.source.id).or_default().extend(output.file);
            let counts = |defect: &Defect| {
                is_read || defect.effect == Effect::OverLimit || defect.span().file != output.source.id
            };
            defects.extend(output.defects.into_iter().filter(counts));
            self.missing_variables.extend(output.missing.into_iter().filter(|_| is_read));
        }
        for file in std::mem::take(&mut self.files) {
            self.files.extend((!consumed.contains(&file.id)).then_some(file));
            self.files.extend(by_source.remove(&file.id).unwrap_or_default());
        }
        defects.sort_on(Defect::span);
        defects.dedup_by_key(|defect| defect.span());
        self.faulty.extend(defects.chunk_by(|a, b| a.span().file == b.span().file).map(|defects| {
            let file = sources.file(defects[0].span().file);
            Faulty { file, kind: kinds.get(&file.id).copied().unwrap_or(GENERATED), defects: defects.to_vec() }
        }));
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::expand::draft::Draft;
    use crate::expand::expander::Output;
    use crate::expand::traced::Traced;
    use crate::source::{Hole, placeholder};

    /// Expands a file that begins with its letter, by dropping that.
    struct Peel(char);

    impl Expander for Peel {
        fn expand<'a>(&self, inputs: &Inputs<'_, 'a>) -> Expansion<'a> {
            let mut expansion = Expansion::default();
            for &source in inputs.files.iter().filter(|file| inputs.fresh.contains(&file.id)) {
                let Some(rest) = source.text.strip_prefix(self.0) else { continue };
                let draft = Draft::of(source, Traced::copied(source, source.span_of(rest)), "out".to_owned(), None);
                let file = Some(draft.finish(inputs.sources));
                expansion.consumed.insert(source.id);
                expansion.outputs.push(Output { source, file, defects: Vec::new(), missing: Vec::new() });
            }
            expansion
        }
    }

    fn peeled<'a>(sources: &'a Sources, text: &str) -> Expanded<'a> {
        let (files, readers) =
            (vec![sources.add("in".into(), text.into())], Readers { take: |_| true, may_want: |_| true });
        run(&[&Peel('a'), &Peel('b')], sources, files, &Variables::default(), readers)
    }

    #[test]
    fn one_engine_expands_what_another_wrote_and_not_its_own() {
        let sources = Sources::default();
        let expanded = peeled(&sources, "babbx");
        let [file] = expanded.files[..] else { panic!() };
        assert_eq!((file.text.as_str(), sources.written_at(file.span(1..2)).range()), ("bx", 4..5));
        assert!(expanded.faulty.is_empty());
    }

    #[test]
    fn the_rounds_are_bounded() {
        let sources = Sources::default();
        assert!(peeled(&sources, &"ab".repeat(limits::EXPANSION_ROUNDS - 1)).faulty.is_empty());
        let expanded = peeled(&sources, &"ab".repeat(limits::EXPANSION_ROUNDS + 1));
        assert_eq!(expanded.faulty[0].defects[0].effect, Effect::OverLimit);
    }

    #[test]
    fn a_hole_alone_on_its_line_stands_for_lines() {
        let (sources, hole) = (Sources::default(), placeholder::unrendered("x"));
        let expanded = peeled(&sources, &format!("ak {hole}\n {hole}\n"));
        assert_eq!(expanded.files[0].origin.as_ref().unwrap().holes, [Hole::Value(2..9), Hole::Lines(11..18)]);
    }
}
