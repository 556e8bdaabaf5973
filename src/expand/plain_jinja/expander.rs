//! Fills each project's templates once for each of its sites, or once from `-e`.

use std::rc::Rc;

use super::data::{Context, Project, parameters};
use super::{command, kcli};
use crate::expand::budget::Budget;
use crate::expand::draft::Draft;
use crate::expand::expander::{Expander, Expansion, Inputs};
use crate::expand::jinja::{Filled, Names, Style, Work, is_named_as_template, names_yaml, without_template_ending};
use crate::expand::tree::Tree;
use crate::expand::variables::Given;
use crate::source::{File, Variant};

pub struct PlainJinja;

impl Expander for PlainJinja {
    fn expand<'a>(&self, inputs: &Inputs<'_, 'a>) -> Expansion<'a> {
        let (files, tree) = (|| inputs.files.iter().copied(), Tree { files: inputs.files });
        let is_wanted = |file: &File| {
            inputs.fresh.contains(&file.id)
                && file.origin.is_none()
                && file.unread.is_none()
                && (inputs.readers.may_want)(file)
        };
        let mut expansion = Expansion::default();
        for plan in files().filter(|file| kcli::is_plan(file)) {
            let project = kcli::project(plan, tree, |file| !expansion.consumed.contains(&file.id) && is_wanted(file));
            project.into_iter().for_each(|project| fill(project, inputs, &mut expansion));
        }
        let is_left =
            |file: &&File| is_named_as_template(file) && !expansion.consumed.contains(&file.id) && is_wanted(file);
        let templates: Vec<&File> = files().filter(is_left).collect();
        if !templates.is_empty() {
            command::projects(&templates, tree).into_iter().for_each(|project| fill(project, inputs, &mut expansion));
        }
        expansion
    }
}

fn fill<'a>(project: Project<'a>, inputs: &Inputs<'_, 'a>, expansion: &mut Expansion<'a>) {
    let Project { templates, style, supplied, defaults, mut sites } = project;
    if inputs.variables.given.iter().any(|given| matches!(given, Given::Values(_))) {
        sites.clear();
    }
    let has_variants = sites.len() > 1;
    let mut sites: Vec<_> =
        sites.into_iter().map(|(file, own)| (has_variants.then(|| Variant::from(&*file.path)), own)).collect();
    sites.extend(sites.is_empty().then(Default::default));
    let mut work = Work::new(inputs.sources, Tree { files: inputs.files }, Budget::of(templates.len() * sites.len()));
    for (variant, own) in sites {
        let given = parameters(inputs.variables.assignments.clone());
        let parameters = Rc::new(defaults.clone().into_iter().chain(own).chain(given).collect());
        let names = |is_open: bool| -> Rc<dyn Names> {
            let is_open = is_open || inputs.variables.is_partly_hidden;
            Rc::new(Context { parameters: Rc::clone(&parameters), supplied, is_open, values: Default::default() })
        };
        let fill = |&template: &&'a File| {
            Filled::of(template, names, Style { is_yaml: names_yaml(&template.path), ..style }, &mut work).in_doubt()
        };
        let all: Vec<Filled<'a>> = templates.iter().map(fill).collect();
        for filled in all {
            let source = filled.source;
            if !work.notes.parts.contains(&source.id) {
                let draft =
                    |text| Draft::of(source, text, without_template_ending(&source.path).to_owned(), variant.clone());
                expansion.outputs.push(filled.output(inputs.sources, &mut work, draft));
            }
        }
    }
    let used = templates.iter().map(|template| template.id).chain(work.notes.parts);
    expansion.consumed.extend(used);
    expansion.kinds.extend(templates.iter().map(|template| (template.id, "jinja-template")));
}
