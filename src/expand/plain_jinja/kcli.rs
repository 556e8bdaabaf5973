//! kcli fills each file that a plan lists, whatever it is called, from the plan's parameters.

use rustc_hash::FxHashSet;

use super::data::{Parameters, Project, may_hold_data, parameters, read};
use crate::expand::jinja::{Style, is_named_as_template};
use crate::expand::tree::Tree;
use crate::formats::inventory::{Data, has_jinja};
use crate::formats::yaml;
use crate::source::folders::ancestors;
use crate::source::paths::join;
use crate::source::{File, limits};

pub fn is_plan(file: &File) -> bool {
    matches!(file.name(), "kcli_plan.yml" | "kcli_plan.yaml") && file.origin.is_none()
}

/// `wanted` says whether a template is one that some reader may want.
pub fn project<'a>(plan: &'a File, tree: Tree<'_, 'a>, wanted: impl Fn(&File) -> bool) -> Option<Project<'a>> {
    let words = plan.text.split(|c: char| c.is_whitespace() || "\"'[],".contains(c)).filter(|word| word.len() > 2);
    let words: FxHashSet<&str> = words.collect();
    let listed = |folder: &str| {
        let is_listed = |file: &&File| {
            let own = file.path[folder.len()..].trim_start_matches('/');
            ancestors(own).any(|path| words.contains(path)) && !file.name().starts_with("kcli_")
        };
        let is_template = |file: &&File| (has_jinja(&file.text) || is_named_as_template(file)) && wanted(file);
        tree.under(folder).iter().copied().filter(is_listed).filter(is_template).collect::<Vec<_>>()
    };
    // A plan may be run through a link in the folder above.
    let (folder, templates) =
        ancestors(plan.folder()).take(2).map(|it| (it, listed(it))).find(|(_, it)| !it.is_empty())?;
    let defaults = defaults_of(plan, tree, 0);
    let site = |file: &'a File| {
        let own =
            Some(file).filter(|file| may_hold_data(file, folder) && !file.name().contains("default")).and_then(read)?;
        let known = own.keys().filter(|name| defaults.contains_key(*name)).count();
        (file.name() == "kcli_parameters.yml" || (known >= 3 && 2 * known > own.len())).then_some((file, own))
    };
    let sites = tree.under(folder).iter().copied().filter_map(site).collect();
    let style = Style { lstrip_blocks: true, is_lenient: true, ..Style::default() };
    Some(Project { templates, style, supplied: &["config_", "plan", "name"], defaults, sites })
}

/// Those of its base plan, then its files of defaults, then its own `parameters`.
fn defaults_of(plan: &File, tree: Tree<'_, '_>, depth: usize) -> Parameters {
    let (stem, ending) = plan.name().rsplit_once('.').unwrap_or_default();
    let beside = |name: &str| tree.file(&join(plan.folder(), name));
    let files = ["kcli_default.yml".to_owned(), format!("{stem}_default.{ending}")].map(|name| beside(&name));
    let mut own: Parameters = files.into_iter().flatten().filter_map(read).flatten().collect();
    let documents = plan.text.lines().any(|line| line.starts_with("parameters:")).then(|| yaml::outline(plan));
    let section = documents.iter().flatten().find_map(|document| document.get("parameters")).map(Data::of_yaml);
    section.iter().for_each(|section| section.mark_secrets("", plan));
    own.extend(parameters(section.iter().flat_map(Data::entries).cloned()));
    let base = own.get("baseplan").and_then(Data::as_str).and_then(beside).filter(|_| depth < limits::INCLUDE_DEPTH);
    base.map(|base| defaults_of(base, tree, depth + 1)).into_iter().flatten().chain(own).collect()
}
