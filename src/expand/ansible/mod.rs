//! Ansible repositories: inventories, variables and the templates that they fill.

mod extra;
pub mod inventory;
mod jinja;
mod output;
mod plays;
mod repository;
#[cfg(test)]
mod tests;
mod tree;

use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

pub use extra::ExtraVariables;
pub use inventory::read_alone as read_inventory;
pub use output::has_lines_inserted;

use crate::dialects::Document;
use crate::finding::{Defect, Effect};
use crate::formats::inventory::has_jinja;
use crate::load::recognise::is_recognised;
use crate::source::{File, FileId, Sources};
use jinja::Budget;
use plays::{Job, Plan, Walk};
use repository::Repository;
use tree::{Tree, is_playbook, join};

pub const VARIABLES_KIND: &str = "ansible-variables";
const TEMPLATE_KIND: &str = "jinja-template";
const TASKS_KIND: &str = "ansible-tasks";

pub struct Rendered<'a> {
    /// The input files in their order, with each template replaced by its output.
    pub files: Vec<&'a File>,
    /// Templates, task files and variable files that have defects of their own.
    pub documents: Vec<Document>,
    pub missing_variables: Vec<String>,
}

pub fn render_templates<'a>(sources: &'a Sources, files: Vec<&'a File>, variables: &ExtraVariables) -> Rendered<'a> {
    let tree = Tree { files: &files };
    let playbooks: Vec<&File> = files.iter().copied().filter(|file| is_playbook(file)).collect();
    let is_loose = |file: &File| is_named_as_template(file) || (role_of(file, tree).is_some() && has_jinja(&file.text));
    let fills_templates = playbooks.iter().any(|file| file.text.contains("template"));
    let is_candidate =
        |file: &&File| (is_loose(file) || (fills_templates && has_jinja(&file.text))) && may_be_checked(file);
    let candidates: FxHashSet<FileId> = files.iter().copied().filter(is_candidate).map(|file| file.id).collect();
    if candidates.is_empty() {
        return Rendered { files, documents: Vec::new(), missing_variables: Vec::new() };
    }

    let (mut repository, mut plan) = (Repository::new(tree, variables), Plan::default());
    let mut defects = Vec::new();
    for file in playbooks {
        let mut budget = Budget::of(0);
        defects.extend(jinja::noting(&mut budget, || Walk::playbook(&mut repository, &mut plan, file)).1.defects);
        defects.extend(budget.defect(file.first_line()));
    }
    for &file in files.iter().filter(|file| candidates.contains(&file.id) && is_loose(file)) {
        if plan.named.insert(file.id) {
            plan.jobs.push(unnamed(file, &mut repository));
        }
    }
    plan.jobs.retain(|job| candidates.contains(&job.template.id));
    let mut budget = Budget::of(candidates.len());
    let fill = |job: Job<'a>| {
        let edit = job.deployed_as().rsplit('/').next().and_then(|name| plan.edited.get(name).copied());
        (job.template, output::fill(sources, &job, edit, &mut budget))
    };
    // In turn, so that the outputs are numbered alike in every run.
    let filled: Vec<_> = one_for_each_destination(plan.jobs).into_iter().map(fill).collect();
    let is_checked: Vec<bool> =
        filled.par_iter().map(|(template, filled)| is_recognised(filled.file.unwrap_or(template))).collect();

    let mut missing_variables = Vec::new();
    defects.extend(repository.defects);
    // A template of a playbook need not be YAML until it is filled.
    defects.extend(plan.defects.into_iter().filter(|defect| !plan.named.contains(&defect.span().file)));
    let mut outputs = FxHashMap::<FileId, Vec<&File>>::default();
    for ((template, filled), is_checked) in filled.into_iter().zip(is_checked) {
        outputs.entry(template.id).or_default().extend(filled.file);
        let counts =
            |defect: &Defect| is_checked || defect.effect == Effect::OverLimit || defect.span().file != template.id;
        defects.extend(filled.notes.defects.into_iter().filter(counts));
        missing_variables.extend(filled.notes.missing.into_iter().filter(|_| is_checked));
    }
    missing_variables.sort_unstable();
    missing_variables.dedup();
    let replaced = |&file: &&'a File| {
        let is_template = plan.named.contains(&file.id) && candidates.contains(&file.id);
        if is_template { outputs.remove(&file.id).unwrap_or_default() } else { vec![file] }
    };
    Rendered {
        files: files.iter().flat_map(replaced).collect(),
        documents: documents(sources, defects, &plan.named, &plan.followed),
        missing_variables,
    }
}

fn without_template_ending(path: &str) -> &str {
    [".j2", ".jinja", ".jinja2"].iter().find_map(|ending| path.strip_suffix(ending)).unwrap_or(path)
}

fn is_named_as_template(file: &File) -> bool {
    without_template_ending(&file.path).len() < file.path.len()
}

/// The role in whose `templates` folder a file lies.
fn role_of<'a>(file: &'a File, tree: Tree<'_, '_>) -> Option<&'a str> {
    let role = file
        .path
        .rsplit_once("/templates/")
        .map(|(role, _)| role)
        .or(file.path.starts_with("templates/").then_some(""))?;
    (!tree.under(&join(role, "tasks")).is_empty()).then_some(role)
}

/// Whether a template could give a file that some reader wants, or that such a file includes.
fn may_be_checked(file: &File) -> bool {
    let mut signs = crate::dialects::all().flat_map(|dialect| dialect.template_signs);
    let is_script = without_template_ending(&file.path).ends_with(".sh");
    file.unread.is_none()
        && !is_script
        && (signs.any(|sign| file.text.contains(sign) || file.name().contains(sign)) || is_recognised(file))
}

/// A template that no task was seen to fill gets the variables of its role and of the nearest inventory.
fn unnamed<'a>(template: &'a File, repository: &mut Repository<'_, 'a>) -> Job<'a> {
    let role = role_of(template, repository.tree);
    let folder = template.folder().split("templates").next().unwrap_or_default();
    let folder = folder.split("roles/").next().unwrap_or_default().trim_end_matches('/');
    let mut scope = repository.scopes(template, folder, "localhost").swap_remove(0);
    plays::add_role_variables(repository, role.unwrap_or(folder), &mut scope);
    // Whatever fills it may pass it more.
    scope.is_open |= role.is_some();
    Job { template, destination: None, scope, style: jinja::Style::default(), is_certain: false }
}

/// Of the jobs that write one file in one project, the first that is sure to run, else the first.
fn one_for_each_destination(mut jobs: Vec<Job<'_>>) -> Vec<Job<'_>> {
    jobs.sort_by_key(|job| !job.is_certain);
    let mut seen = FxHashSet::default();
    jobs.retain(|job| seen.insert((job.template.folder(), job.deployed_as())));
    jobs
}

fn documents(
    sources: &Sources,
    mut defects: Vec<Defect>,
    templates: &FxHashSet<FileId>,
    tasks: &FxHashSet<FileId>,
) -> Vec<Document> {
    defects.sort_by_key(Defect::span);
    defects.dedup_by_key(|defect| defect.span());
    let document = |defects: &[Defect]| {
        let file = sources.file(defects[0].span().file);
        let kind = match file.id {
            id if templates.contains(&id) => TEMPLATE_KIND,
            id if tasks.contains(&id) => TASKS_KIND,
            _ => VARIABLES_KIND,
        };
        let mut document = Document::new(file, kind);
        document.facts.defects = defects.to_vec();
        document
    };
    defects.chunk_by(|a, b| a.span().file == b.span().file).map(document).collect()
}
