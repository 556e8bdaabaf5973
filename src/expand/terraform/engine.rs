//! Evaluates each root module for each of its sets of variables, and turns the plans into outputs.

use std::collections::BTreeMap;

use rustc_hash::{FxHashMap, FxHashSet};

use super::drivers;
use super::evaluator::{Evaluator, Plan, Setting};
use super::facts::{self, Facts};
use super::files::{self, TEMPLATE_ENDINGS, Written};
use super::mapping::{MAPPING, mentions};
use super::modules::{Module, Modules, is_configuration};
use super::syntax::{Block, Expr};
use super::values::unknown;
use super::variable_files::{self, Choice, VariableFile, is_variable_file};
use crate::expand::budget::Budget;
use crate::expand::draft::Draft;
use crate::expand::expander::{Expander, Expansion, Inputs, Output};
use crate::expand::traced::Traced;
use crate::expand::tree::Tree;
use crate::finding::Defect;
use crate::source::{File, FileId, placeholder, words};

pub struct Terraform;

const KIND: &str = "terraform";
/// Enough for the deepest expression that the limits allow, in a build without optimisation.
const STACK_BYTES: usize = 64 << 20;

/// What one root gives for one set of variables.
struct Run<'a> {
    /// The file that names it, if it must be told from others.
    variant: &'a File,
    written: Vec<Written<'a>>,
    missing: Vec<String>,
    has_control_plane: bool,
}

impl Expander for Terraform {
    fn expand<'a>(&self, inputs: &Inputs<'_, 'a>) -> Expansion<'a> {
        let fresh =
            || inputs.files.iter().copied().filter(|file| file.origin.is_none() && inputs.fresh.contains(&file.id));
        let mut expansion = Expansion::default();
        for state in fresh().filter(|file| words::holds(file.name(), ".tfstate")) {
            state.mark_secret(state.span(0..state.text.len()));
            expansion.consumed.insert(state.id);
        }
        let configuration: Vec<&File> = fresh().filter(|file| is_configuration(file)).collect();
        let has_work =
            !configuration.is_empty() || fresh().any(|file| file.path.ends_with(".tftpl") || is_variable_file(file));
        if has_work && fresh().any(is_about_an_install) {
            stacker::grow(STACK_BYTES, || expand(inputs, &Modules::read(configuration), &mut expansion));
        }
        for defect in &expansion.defects {
            expansion.kinds.insert(defect.span().file, KIND);
        }
        expansion
    }
}

fn is_about_an_install(file: &File) -> bool {
    mentions(&file.path, &MAPPING.words.install) || mentions(file.opening(), &MAPPING.words.install)
}

fn expand<'a>(inputs: &Inputs<'_, 'a>, modules: &Modules<'a>, expansion: &mut Expansion<'a>) {
    let (sources, tree, mut roots) = (inputs.sources, Tree { files: inputs.files }, modules.roots());
    let set_elsewhere = drivers::names(inputs.files);
    let arguments = variable_files::arguments(sources, inputs.variables);
    let variable_files: Vec<_> =
        inputs.files.iter().filter(|file| is_variable_file(file)).map(|file| VariableFile::read(file)).collect();
    let mut by_root = FxHashMap::<&str, Vec<&VariableFile<'a>>>::default();
    // A variable file may be for a module that is kept elsewhere.
    let mut absent = BTreeMap::<&str, Module<'a>>::new();
    for own in &variable_files {
        let mut folders = own.roots(&roots);
        if folders.is_empty() && !modules.has(own.file.folder()) && is_about_an_install(own.file) {
            absent.entry(own.file.folder()).or_default().declare(own.file, &own.parsed.body);
            folders.push(own.file.folder());
        }
        folders.into_iter().for_each(|root| by_root.entry(root).or_default().push(own));
    }
    roots.extend(absent.values());
    let mut budget = Budget::of(roots.len() + 10 * variable_files.len());
    let (mut runs, mut evaluated) = (Vec::new(), Vec::new());
    let has_install_config = tree.files.iter().any(|file| file.name().contains("install-config"));
    let has_domains = |module: &&Module<'_>| module.resources.keys().any(|name| name.starts_with("libvirt_domain."));
    let with_domains: Vec<&str> = roots
        .iter()
        .filter(|root| modules.reached_from(root).iter().any(has_domains))
        .map(|root| root.folder)
        .collect();
    for root in &roots {
        let reached = modules.reached_from(root);
        for choice in variable_files::choices(root, by_root.remove(root.folder).unwrap_or_default(), &arguments) {
            if budget.is_spent() {
                break;
            }
            let mut evaluator = Evaluator::new(sources, tree, modules, budget);
            // A switch, such as one that removes the bootstrap machine, has its default at the start of an install.
            let is_switch =
                |block: &Block| matches!(block.body.get("default").and_then(Expr::word), Some("true" | "false"));
            let driven = root
                .variables
                .iter()
                .filter(|(name, block)| set_elsewhere.contains(name.as_str()) && !is_switch(block));
            evaluator.settings =
                driven.map(|(name, _)| (name.as_str(), Setting::Elsewhere)).chain(choice.settings.clone()).collect();
            // A failure has left its defect in the plan.
            let _ = evaluator.run(root);
            budget = evaluator.budget;
            let mut plan = evaluator.plan;
            let own =
                || reached.iter().flat_map(|module| &module.files).chain(choice.files.iter().map(|own| &own.file));
            let is_related =
                own().chain(plan.rendered.iter().map(|(file, _)| file)).any(|file| is_about_an_install(file))
                    || (has_install_config && !own().any(|file| mentions(&file.text, &MAPPING.words.other_products)));
            if is_related {
                expansion.defects.append(&mut plan.defects);
                expansion.defects.extend(mistakes(&reached, &choice));
            }
            evaluated.extend(reached.iter().flat_map(|module| &module.files).copied());
            let templates = plan.rendered.iter().map(|&(file, _)| file).filter(|file| !is_configuration(file));
            expansion.consumed.extend(templates.map(|file| file.id));
            if !plan.is_stopped {
                let is_shared = with_domains.iter().any(|&folder| folder != root.folder);
                runs.push(Run::of(root, &choice, plan, is_related, is_shared, inputs));
            }
        }
    }
    add_outputs(runs, inputs, expansion);
    add_idle_templates(&evaluated, Evaluator::new(sources, tree, modules, budget), inputs, expansion);
}

fn mistakes(modules: &[&Module<'_>], choice: &Choice<'_, '_>) -> Vec<Defect> {
    let of_variables = choice.files.iter().filter_map(|file| file.parsed.defect.as_ref());
    modules.iter().flat_map(|module| &module.defects).chain(of_variables).cloned().collect()
}

impl<'a> Run<'a> {
    fn of(
        root: &Module<'a>,
        choice: &Choice<'_, 'a>,
        plan: Plan<'a>,
        is_related: bool,
        is_shared: bool,
        inputs: &Inputs<'_, 'a>,
    ) -> Self {
        let mut written = files::written(inputs.sources, &plan, inputs.readers);
        let mut has_control_plane = false;
        if let Some(facts) = is_related.then(|| Facts::of(&plan)).flatten() {
            has_control_plane = facts.has_control_plane;
            written.push(Written { source: root.main_file(), text: facts.text, path: Facts::NAME.to_owned() });
        }
        for (head, text) in facts::networks(&plan, is_shared).into_iter().filter(|_| is_related) {
            written.push(Written {
                source: inputs.sources.file(head.file),
                text,
                path: "libvirt-network.xml".to_owned(),
            });
        }
        Self { variant: choice.chosen.unwrap_or(root.main_file()), written, missing: plan.missing, has_control_plane }
    }
}

/// Roots may be stages of one install. They are different sites if they fill the same file, or each make a control plane.
fn add_outputs<'a>(runs: Vec<Run<'a>>, inputs: &Inputs<'_, 'a>, expansion: &mut Expansion<'a>) {
    let mut users = FxHashMap::<FileId, FxHashSet<usize>>::default();
    for (index, run) in runs.iter().enumerate() {
        run.written.iter().for_each(|own| users.entry(own.source.id).or_default().extend([index]));
    }
    let control_planes = runs.iter().filter(|run| run.has_control_plane).count();
    for run in runs {
        let is_one_of_several = (run.has_control_plane && control_planes > 1)
            || run.written.iter().any(|own| users[&own.source.id].len() > 1);
        let variant = is_one_of_several.then(|| run.variant.path.as_str().into());
        let unset: FxHashMap<String, &String> =
            run.missing.iter().map(|name| (placeholder::unrendered(name), name)).collect();
        for Written { source, text, path } in run.written {
            let missing =
                placeholder::holes(text.as_str()).filter_map(|hole| unset.get(hole).copied().cloned()).collect();
            let file = Some(Draft::of(source, text, path, variant.clone()).finish(inputs.sources));
            expansion.outputs.push(Output { source, file, defects: Vec::new(), missing });
        }
    }
}

/// A template that no plan filled is not read as it stands. If none names it, it is filled with holes.
fn add_idle_templates<'a>(
    configuration: &[&'a File],
    mut evaluator: Evaluator<'_, 'a>,
    inputs: &Inputs<'_, 'a>,
    expansion: &mut Expansion<'a>,
) {
    let is_in_name = |c: char| c.is_alphanumeric() || "._-".contains(c);
    let configuration: FxHashMap<FileId, &File> = configuration.iter().map(|&file| (file.id, file)).collect();
    let named: FxHashSet<&str> = configuration.values().flat_map(|file| file.text.split(|c| !is_in_name(c))).collect();
    let filled: FxHashSet<&str> = expansion.outputs.iter().map(|output| output.source.name()).collect();
    for &source in inputs.files.iter().filter(|file| file.origin.is_none() && !is_configuration(file)) {
        let has_ending = TEMPLATE_ENDINGS.iter().any(|ending| source.path.ends_with(ending));
        let is_named = has_ending && named.contains(source.name()) && source.text.contains("${");
        if !(is_named || source.path.ends_with(".tftpl")) || !expansion.consumed.insert(source.id) {
            continue;
        }
        let wanted =
            !filled.contains(source.name()) && (inputs.readers.may_want)(source) && !evaluator.budget.is_spent();
        let at = source.first_line();
        let rendered =
            (wanted && !is_named).then(|| evaluator.render_file(source, unknown("variables", at), at).ok()).flatten();
        let draft =
            |text: &Traced| Draft::of(source, text.clone(), files::without_ending(source.name()).to_owned(), None);
        let file =
            rendered.as_ref().and_then(|rendered| rendered.text()).map(|text| draft(text).finish(inputs.sources));
        let defects = std::mem::take(&mut evaluator.plan.defects);
        expansion.outputs.push(Output { source, file, defects, missing: Vec::new() });
    }
}
