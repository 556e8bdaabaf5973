//! Picks what is worth checking from all that a script wrote.

use std::rc::Rc;

use rustc_hash::FxHashSet;

use super::disk::PIPES;
use super::machine::Machine;
use super::state::Written;
use super::text::{self, PRINTED, ROOT, base_name};
use super::yaml_holes;
use crate::expand::expander::Readers;
use crate::expand::traced::Traced;
use crate::source::{File, SortOn, Sources, Span, placeholder};

const BOOT_SCRIPT: &str = "boot-commands.sh";

pub struct Product<'a> {
    /// The template that it was filled from, or else the script.
    pub source: &'a File,
    /// The inputs that it is made of.
    pub templates: Vec<&'a File>,
    pub path: String,
    pub text: Traced,
    pub is_fragment: bool,
    pub is_edited: bool,
    /// A reader takes it by itself, and not only as part of another file.
    pub is_taken: bool,
    /// Another branch writes another text to the same path.
    pub rival_at: Option<Span>,
}

fn is_backup(path: &str) -> bool {
    base_name(path)
        .to_ascii_lowercase()
        .split(['.', '-', '_'])
        .skip(1)
        .any(|word| ["bak", "bk", "bkp", "backup", "old", "orig", "save"].contains(&word))
        || path == PRINTED
        || path.split('/').rev().nth(1).is_some_and(|folder| folder.contains("backup"))
}

/// The install-script and proxy dialects read what a script says of these in the script itself.
fn is_for_a_shell(path: &str, text: &Traced) -> bool {
    let has_filled_address = |line: &str| {
        let place = text.part(line).into_segments().1.any(|(segment, _)| !segment.variables.is_empty());
        place && (line.contains("coreos-installer") || line.contains("ip="))
    };
    if path == BOOT_SCRIPT || text.as_str().lines().any(has_filled_address) {
        return false;
    }
    text.as_str().starts_with("#!")
        || [".sh", ".bash", "rc", "profile", ".env", ".log", ".md", ".tf"].iter().any(|end| path.ends_with(end))
}

impl<'a> Machine<'_, 'a> {
    pub fn products(&self, readers: Readers) -> Vec<Product<'a>> {
        let boot = (
            BOOT_SCRIPT.to_owned(),
            Rc::new(Written::new(text::unlines(self.record.boot_commands.values()), self.at, self.steps)),
        );
        let last = self
            .state
            .files
            .iter()
            .chain([(&boot.0, &boot.1)])
            .chain(self.record.handed.iter().map(|(path, written)| (path, written)));
        let is_text = |(path, written): &(&String, &Rc<Written>)| {
            !path.starts_with(PIPES)
                && !written.text.is_empty()
                && !is_for_a_shell(path, &written.text)
                && base_name(path) != "kustomization.yaml"
        };
        let mut all: Vec<_> = last.filter(is_text).collect();
        all.sort_on(|(path, written)| (!is_backup(path), written.changed));
        // A copy, and a text that was filled from another, begin at the same place as that.
        let (mut lineages, mut texts, mut kept) = (FxHashSet::default(), FxHashSet::default(), Vec::new());
        for (path, written) in all.into_iter().rev() {
            let is_first = lineages.insert(written.text.place().map(|place| (place.file, place.start())));
            let was_read = self.record.read_at.get(path).is_some_and(|&at| at >= written.changed);
            if (is_first || !(was_read || is_backup(path))) && texts.insert(written.text.as_str()) {
                kept.push((path, written, None));
            }
        }
        kept.sort_on(|(_, written, _)| written.begun);
        let rivals = self.record.rivals.iter().map(|(path, written)| (path, written)).filter(is_text);
        let rivals = rivals
            .filter(|(_, written)| lineages.insert(written.text.place().map(|place| (place.file, place.start()))));
        kept.extend(rivals.map(|(path, written)| (path, written, Some(written.span))));
        kept.into_iter()
            .filter_map(|(path, written, rival_at)| self.product(path, written, rival_at, readers))
            .collect()
    }

    fn product(&self, path: &str, written: &Written, rival_at: Option<Span>, readers: Readers) -> Option<Product<'a>> {
        let sources = self.repository.sources;
        let input_of = |mut span: Span| loop {
            match &sources.file(span.file).origin {
                Some(origin) if origin.deployed_as.is_none() => span = sources.written_at(span),
                _ => break sources.file(span.file),
            }
        };
        let copied = written.text.clone().into_segments().1.filter(|(segment, _)| segment.verbatim);
        let mut inputs: Vec<&File> = copied.map(|(segment, _)| input_of(segment.from)).collect();
        let is_template = |file: &&File| {
            self.record.read.contains(&file.id)
                && !self.record.ran.contains_key(&file.id)
                && file.text.trim().contains('\n')
                && !file.text.starts_with("-----BEGIN")
        };
        let first = inputs.first().copied().filter(is_template);
        inputs.sort_on(|file| file.id);
        inputs.dedup_by_key(|file| file.id);
        inputs.retain(is_template);
        // A plain copy is checked where it lies, and an excerpt is no file of the install.
        let is_copy = |file: &File| text::literal(file, &file.text).as_str().contains(written.text.as_str().trim_end());
        if first.is_some_and(is_copy) && !written.is_edited {
            return None;
        }
        let mut path = path.strip_prefix(ROOT).map_or(path, |inner| inner.trim_start_matches('/')).to_owned();
        if let Some(template) = first.filter(|_| placeholder::hole(base_name(&path)).is_some()) {
            path = template.name().to_owned();
        }
        let is_yaml = path.contains(".yaml")
            || path.contains(".yml")
            || written.text.as_str().trim_start().starts_with("apiVersion:");
        // Another program wrote its main part.
        let opens_unknown = written.text.as_str().lines().next().is_some_and(|line| placeholder::hole(line).is_some());
        if is_yaml && (opens_unknown || written.is_fragment) && !written.text.as_str().contains("apiVersion:") {
            return None;
        }
        let text = if is_yaml { yaml_holes::fitted(&written.text) } else { written.text.clone() };
        let scratch = Sources::default();
        let trial = scratch.add(path.clone(), text.as_str().into());
        let is_taken = (readers.take)(trial);
        (is_taken || (readers.may_want)(trial)).then(|| Product {
            source: first.unwrap_or(self.script),
            templates: inputs,
            path,
            text,
            is_fragment: written.is_fragment,
            is_edited: written.is_edited,
            is_taken,
            rival_at,
        })
    }
}
