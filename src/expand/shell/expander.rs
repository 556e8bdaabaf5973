//! Chooses the scripts to evaluate, and sorts what they write into sites.

use std::cell::LazyCell;

use rustc_hash::{FxHashMap, FxHashSet};

use super::machine::{Machine, Record, Setup};
use super::outputs::Product;
use super::repository::{Repository, is_makefile, is_script};
use super::settings::Settings;
use super::text::{self, base_name};
use crate::expand::budget::Budget;
use crate::expand::draft::Draft;
use crate::expand::expander::{Expander, Expansion, Inputs, Output};
use crate::expand::traced::Traced;
use crate::expand::variables::Given;
use crate::source::{File, FileId, SortOn, Variant, placeholder};

const KIND: &str = "shell-script";
/// A script that is past a limit is an error only if it has one of these, or has written something that is checked.
const INSTALL_WORDS: [&str; 7] =
    ["openshift-install", "install-config", "agent-config", "baseDomain", "22623", "api-int", "haproxy.cfg"];

pub struct Shell;

/// One script with one choice of settings.
struct Evaluation<'a> {
    script: &'a File,
    settings: Option<&'a File>,
    record: Record<'a>,
    products: Vec<Product<'a>>,
}

fn is_about_install(file: &File) -> bool {
    file.mentions(&INSTALL_WORDS)
}

impl Expander for Shell {
    fn expand<'a>(&self, inputs: &Inputs<'_, 'a>) -> Expansion<'a> {
        let scripts = candidates(inputs);
        let repository = Repository::new(inputs.sources, inputs.files);
        let (settings, mut budget) = (Settings::new(&repository), Budget::of(scripts.len()));
        let (mut evaluations, mut expansion) = (Vec::<Evaluation<'a>>::new(), Expansion::default());
        let mut ran = FxHashSet::<FileId>::default();
        for script in scripts {
            if let Some(defect) = budget.defect("shell", script.first_line()) {
                expansion.defects.extend(Some(defect).filter(|_| is_about_install(script)));
                break;
            }
            if !ran.contains(&script.id) {
                let own = evaluate_all(inputs, &repository, &settings, script, &mut budget);
                let parts = own.iter().filter(|own| own.record.over_limit.is_none() || is_about_install(script));
                ran.extend(parts.flat_map(|own| own.record.ran.keys()).filter(|id| **id != script.id));
                evaluations.extend(own);
            }
        }
        // A script that another one sources or runs is a part of that one.
        evaluations.retain(|own| !ran.contains(&own.script.id));
        let variants = variants(inputs, &evaluations);
        let added_to =
            evaluations.iter().flat_map(|own| own.products.iter().map(move |product| (own.script.id, product)));
        let added_to: Vec<_> = added_to
            .filter(|(_, product)| product.is_fragment)
            .map(|(script, product)| (script, product.path.clone()))
            .collect();
        for (mut evaluation, variant) in evaluations.into_iter().zip(variants) {
            for product in &mut evaluation.products {
                product.is_edited |=
                    added_to.iter().any(|(script, path)| *script != evaluation.script.id && *path == product.path);
            }
            deliver(inputs, evaluation, variant, &mut expansion);
        }
        let defects = expansion.defects.iter().chain(expansion.outputs.iter().flat_map(|output| &output.defects));
        expansion.kinds = defects.map(|defect| (defect.span().file, KIND)).collect();
        expansion
    }
}

/// The scripts that may write a file of an install or run one that does, those that name an install first.
fn candidates<'a>(inputs: &Inputs<'_, 'a>) -> Vec<&'a File> {
    let is_program = |file: &File| is_script(file) || is_makefile(file);
    let all = inputs.files.iter().copied().filter(|file| inputs.fresh.contains(&file.id) && is_program(file));
    let has_templates =
        LazyCell::new(|| inputs.files.iter().any(|file| !is_program(file) && (inputs.readers.may_want)(file)));
    let writes = |file: &&File| {
        (file.mentions(&[">", "<<", "tee ", "coreos"]) && (inputs.readers.may_want)(file))
            || (file.mentions(&["envsubst", "sed ", "eval ", "cat ", "yq "]) && *has_templates)
    };
    let (mut chosen, mut others): (Vec<&File>, Vec<&File>) = all.partition(writes);
    let mut known = 0;
    while known < chosen.len() {
        let names: FxHashSet<&str> = chosen[known..].iter().map(|file| file.name()).collect();
        let names_one = |file: &mut &File| {
            file.text.split(|c: char| !c.is_alphanumeric() && !"._-".contains(c)).any(|word| names.contains(word))
        };
        known = chosen.len();
        chosen.extend(others.extract_if(.., names_one));
    }
    chosen.sort_on(|file| (!is_about_install(file), file.id));
    chosen
}

/// A script as it stands, or else with each file of settings that it may be run with.
fn evaluate_all<'r, 'a>(
    inputs: &Inputs<'_, 'a>,
    repository: &'r Repository<'r, 'a>,
    settings: &Settings<'r, 'a>,
    script: &'a File,
    budget: &mut Budget,
) -> Vec<Evaluation<'a>> {
    let mut evaluate = |(setup, chosen): (Setup<'a>, Option<&'a File>)| {
        let mut machine = (!budget.is_spent()).then(|| Machine::new(repository, script, setup))?;
        machine.take_given(inputs);
        machine.run_whole();
        budget.spend(machine.steps);
        let products = machine.products(inputs.readers);
        let settings = chosen.or_else(|| settings.first_of(&machine.record, script));
        Some(Evaluation { script, settings, record: machine.record, products })
    };
    let Some(plain) = evaluate((Setup::default(), None)) else { return Vec::new() };
    let is_chosen = inputs.variables.given.iter().any(|given| matches!(given, Given::Settings(_)));
    let is_idle = plain.products.is_empty() && plain.record.read.is_empty() && !is_about_install(script);
    if is_chosen || is_idle || plain.record.over_limit.is_some() {
        return vec![plain];
    }
    let (supplying, rivals) = (settings.supplying(script, &plain.record), settings.rivals(script, &plain.record));
    let reads_values =
        supplying.is_empty() && plain.products.iter().any(|product| !product.is_fragment && product.text.is_unknown());
    let supplying = if reads_values { settings.answering(&plain.record) } else { supplying };
    let is_enough = supplying.is_empty() || !rivals.is_empty();
    let setups = if is_enough { rivals } else { supplying };
    let others = setups.into_iter().filter_map(|(setup, file)| evaluate((setup, Some(file))));
    is_enough.then_some(plain).into_iter().chain(others).collect()
}

impl<'a> Machine<'_, 'a> {
    /// The variables of `-e`.
    fn take_given(&mut self, inputs: &Inputs<'_, 'a>) {
        for given in &inputs.variables.given {
            match *given {
                Given::Pair(at) => {
                    let (name, value) = &inputs.variables.assignments[at];
                    let text = value.text();
                    self.set_text(&name.value, Traced::written(value.as_str().unwrap_or_default(), text.span));
                    self.change(&name.value).is_exported = true;
                }
                Given::Settings(id) if !inputs.sources.file(id).path.contains(".tfvars") => {
                    self.import(inputs.sources.file(id))
                }
                Given::Settings(_) | Given::Values(_) => {}
            }
        }
        self.pinned = self.state.variables.keys().cloned().collect();
    }

    fn run_whole(&mut self) {
        if !self.setup.fills_gap {
            self.read_settings();
        }
        if is_makefile(self.script) {
            return self.run_makefile(self.script);
        }
        self.run_file(self.script);
        // Where the user names the function to run, each that writes something may be the one.
        if self.dispatches || self.called.is_empty() {
            let names: Vec<&str> = self
                .functions
                .iter()
                .filter(|(_, (file, _))| file.id == self.script.id)
                .map(|(name, _)| *name)
                .collect();
            for name in names {
                if !self.called.contains(name) {
                    let before = self.state.clone();
                    self.is_installed = false;
                    self.call_function(name, None);
                    let after = std::mem::replace(&mut self.state, before);
                    self.state.adopt_files(&after);
                }
            }
        }
    }
}

/// Scripts that share their settings serve one cluster. Where two write files of one name, each is a site of its own.
fn variants(inputs: &Inputs<'_, '_>, evaluations: &[Evaluation<'_>]) -> Vec<Option<Variant>> {
    fn names<'e>(evaluation: &'e Evaluation<'_>) -> FxHashSet<&'e str> {
        let whole = evaluation.products.iter().filter(|product| product.is_taken && !product.is_fragment);
        whole.map(|product| base_name(&product.path)).collect()
    }
    let mut writers = FxHashMap::<&str, Vec<&Evaluation<'_>>>::default();
    for evaluation in evaluations {
        names(evaluation).into_iter().for_each(|name| writers.entry(name).or_default().push(evaluation));
    }
    let templates: FxHashSet<_> = evaluations
        .iter()
        .flat_map(|own| &own.products)
        .flat_map(|product| &product.templates)
        .map(|file| file.id)
        .collect();
    let plain = inputs.files.iter().filter(|file| writers.contains_key(file.name()) && !templates.contains(&file.id));
    let plain: FxHashSet<&str> = plain.map(|file| file.name()).collect();
    let family = |own: &Evaluation<'_>| own.settings.unwrap_or(own.script).id;
    let (mut contested, mut members) = (FxHashSet::default(), FxHashMap::<_, usize>::default());
    for (name, writers) in &writers {
        for writer in writers {
            contested.extend((writers.len() > 1 || plain.contains(name)).then(|| family(writer)));
            *members.entry((name, family(writer))).or_default() += 1;
        }
    }
    let variant = |own: &Evaluation<'_>| {
        let has_rival_in_family = names(own).iter().any(|name| members[&(name, family(own))] > 1);
        let path = match own.settings {
            Some(settings)
                if has_rival_in_family
                    && evaluations.iter().filter(|other| other.script.id == own.script.id).count() > 1 =>
            {
                format!("{} with {}", own.script.path, settings.path)
            }
            Some(settings) if !has_rival_in_family => settings.path.clone(),
            _ => own.script.path.clone(),
        };
        // A script that another engine wrote belongs to the site that it was written for.
        let is_made = own.script.origin.is_some();
        if is_made { own.script.variant().cloned() } else { contested.contains(&family(own)).then(|| path.into()) }
    };
    evaluations.iter().map(variant).collect()
}

fn deliver<'a>(
    inputs: &Inputs<'_, 'a>,
    evaluation: Evaluation<'a>,
    variant: Option<Variant>,
    expansion: &mut Expansion<'a>,
) {
    let Evaluation { script, record, products, .. } = evaluation;
    let is_checked = products.iter().any(|product| product.is_taken);
    expansion.consumed.extend(
        products.iter().filter(|product| product.is_taken).flat_map(|product| &product.templates).map(|file| file.id),
    );
    if let Some(defect) = record.over_limit {
        return expansion.defects.extend((is_checked || is_about_install(script)).then_some(defect));
    }
    let filled: FxHashSet<_> =
        products.iter().filter(|product| product.is_taken).map(|product| product.source.id).collect();
    expansion.defects.extend(
        record
            .defects
            .into_iter()
            .filter(|defect| defect.labels.iter().skip(1).all(|label| filled.contains(&label.span.file))),
    );
    for Product { source, path, mut text, is_fragment, is_edited, rival_at, .. } in products {
        let holes = placeholder::holes(text.as_str()).filter_map(placeholder::hole);
        let missing = holes.filter(|name| record.lacked.contains(*name)).map(str::to_owned).collect();
        // Without its settings, nothing says which cluster it is for, or which part of the work it does.
        let is_adrift = record.lacks_source && text.is_unknown();
        if is_fragment && !path.ends_with("ml") {
            text = Traced::join(
                [&text::unlines([&Traced::hole("earlier_lines", text.place().unwrap_or(source.first_line()))]), &text],
                &Traced::default(),
            );
        }
        let variant = rival_at.map(|span| inputs.sources.place(span).into()).or(variant.clone());
        let mut draft = Draft::of(source, text, path, variant);
        if is_fragment || is_edited || is_adrift {
            draft.edited_anywhere();
        }
        expansion.outputs.push(Output {
            source,
            file: Some(draft.finish(inputs.sources)),
            defects: Vec::new(),
            missing,
        });
    }
}
