//! Finds the templates of a repository, and fills each as its tasks would.

use rustc_hash::FxHashSet;

use super::plan::{Job, Plan};
use super::plays::{self, Walk};
use super::repository::Repository;
use super::tree::{is_named_as_template, is_playbook, role_of, without_template_ending};
use super::{jinja, output};
use crate::expand::budget::Budget;
use crate::expand::expander::{Expander, Expansion, Inputs};
use crate::expand::tree::Tree;
use crate::formats::inventory::has_jinja;
use crate::source::{File, FileId};

pub const VARIABLES_KIND: &str = "ansible-variables";

pub struct Ansible;

impl Expander for Ansible {
    fn expand<'a>(&self, inputs: &Inputs<'_, 'a>) -> Expansion<'a> {
        let (files, tree) = (|| inputs.files.iter().copied(), Tree { files: inputs.files });
        let playbooks: Vec<&File> = files().filter(|file| is_playbook(file)).collect();
        let is_loose =
            |file: &File| is_named_as_template(file) || (role_of(file, tree).is_some() && has_jinja(&file.text));
        let fills_templates = playbooks.iter().any(|file| file.text.contains("template"));
        let is_candidate = |file: &&File| {
            (is_loose(file) || (fills_templates && has_jinja(&file.text)))
                && inputs.fresh.contains(&file.id)
                && file.unread.is_none()
                && !without_template_ending(&file.path).ends_with(".sh")
                && (inputs.readers.may_want)(file)
        };
        let candidates: FxHashSet<FileId> = files().filter(is_candidate).map(|file| file.id).collect();
        if candidates.is_empty() {
            return Expansion::default();
        }

        let (mut repository, mut plan) =
            (Repository::new(tree, inputs.variables), Plan { wanted: candidates.clone(), ..Plan::default() });
        let mut defects = Vec::new();
        for file in playbooks {
            let mut budget = Budget::of(0);
            defects.extend(jinja::noting(&mut budget, || Walk::playbook(&mut repository, &mut plan, file)).1.defects);
            defects.extend(budget.defect("Jinja", file.first_line()));
        }
        for file in files().filter(|file| candidates.contains(&file.id) && is_loose(file)) {
            if plan.named.insert(file.id) {
                plan.jobs.push(unnamed(file, &mut repository));
            }
        }
        plan.settle_jobs(inputs.sources);

        let mut budget = Budget::of(candidates.len());
        // In turn, so that the outputs are numbered alike in every run.
        let fill = |job| output::fill(inputs.sources, job, plan.edit_of(job), &mut budget);
        let outputs: Vec<_> = plan.jobs.iter().map(fill).collect();
        defects.extend(repository.defects);
        // A template of a playbook need not be YAML until it is filled.
        defects.extend(plan.defects.into_iter().filter(|defect| !plan.named.contains(&defect.span().file)));
        let kind = |file: FileId| match file {
            _ if plan.named.contains(&file) => (file, "jinja-template"),
            _ if plan.followed.contains(&file) => (file, "ansible-tasks"),
            _ => (file, VARIABLES_KIND),
        };
        let all_defects = defects.iter().chain(outputs.iter().flat_map(|output| &output.defects));
        let kinds = all_defects.map(|defect| kind(defect.span().file)).collect();
        Expansion { consumed: &plan.named & &candidates, outputs, defects, kinds }
    }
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
    Job {
        template,
        destination: None,
        scope,
        style: jinja::Style::default(),
        is_certain: false,
        playbook: None,
        variant: None,
    }
}
