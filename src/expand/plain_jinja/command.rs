//! Commands such as jinja2-cli fill a template from one file of data, and trim no blocks unless they are told to.

use indexmap::IndexMap;
use rustc_hash::FxHashSet;

use super::data::{Parameters, Project, may_hold_data, read};
use crate::expand::jinja::Style;
use crate::expand::tree::Tree;
use crate::source::File;
use crate::source::folders::ancestors;

/// The templates that a command names, or all of them if nothing in the repository is Ansible's.
pub fn projects<'a>(templates: &[&'a File], tree: Tree<'_, 'a>) -> Vec<Project<'a>> {
    let is_script = |file: &&&File| {
        file.text.starts_with("#!")
            || file.name() == "Makefile"
            || [".sh", ".py", ".mk"].iter().any(|it| file.path.ends_with(it))
    };
    let scripts: Vec<&File> = tree.files.iter().filter(is_script).copied().collect();
    let runs_jinja =
        |line: &&str| line.split([' ', '\t', '|', '(', '@']).any(|word| matches!(word, "jinja2" | "j2" | "jinja"));
    let commands: Vec<&str> = scripts.iter().flat_map(|script| script.text.lines()).filter(runs_jinja).collect();
    let has_ansible = tree.files.iter().any(|file| is_ansibles(file));
    let mut by_folder = IndexMap::<&str, Vec<&File>>::new();
    for &template in templates.iter().filter(|file| !has_ansible || commands.iter().any(|it| it.contains(file.name())))
    {
        by_folder.entry(project_folder(template)).or_default().push(template);
    }
    let is_told = |option: &str| {
        let in_python = format!("{}=True", option.replace('-', "_"));
        commands.iter().any(|it| it.contains(option))
            || scripts.iter().any(|it| it.path.ends_with(".py") && it.text.contains(&in_python))
    };
    let style = Style {
        trim_blocks: is_told("trim-blocks"),
        lstrip_blocks: is_told("lstrip-blocks"),
        is_lenient: true,
        keeps_last_line_feed: true,
        ..Style::default()
    };
    let project = |(folder, templates): (&str, Vec<&'a File>)| {
        let read_names: FxHashSet<&str> = templates.iter().flat_map(|template| names_in(&template.text)).collect();
        let site = |file: &'a File| {
            let own: Parameters = Some(file).filter(|file| may_hold_data(file, folder)).and_then(read)?;
            Some((own.keys().filter(|name| read_names.contains(name.as_str())).count(), file, own))
        };
        let near: Vec<_> = tree.under(folder).iter().copied().filter_map(site).collect();
        // A file is data for these templates if it has at least half as many of their names as the best one has.
        let best = near.iter().map(|(known, ..)| *known).max().unwrap_or(0).max(2.min(read_names.len()));
        let sites = near.into_iter().filter(|(known, ..)| 2 * known > best).map(|(_, file, own)| (file, own)).collect();
        Project { templates, style, supplied: &[], defaults: Parameters::default(), sites }
    };
    by_folder.into_iter().map(project).collect()
}

/// The folder above one such as `templates`, or else its own.
fn project_folder(template: &File) -> &str {
    let holder =
        ancestors(template.folder()).filter(|it| it.rsplit('/').next().is_some_and(|name| name.contains("template")));
    holder.last().and_then(|folder| ancestors(folder).nth(1)).unwrap_or(template.folder())
}

fn is_ansibles(file: &File) -> bool {
    let is_own_folder = |name: &str| matches!(name, "group_vars" | "host_vars" | "tasks" | "roles" | "defaults");
    let has_plays = || file.opening().lines().any(|line| line.starts_with("- hosts:") || line.starts_with("  tasks:"));
    file.name() == "ansible.cfg"
        || file.folder().split('/').any(is_own_folder)
        || file.path.contains("inventor")
        || ["ansible_", "ansible.builtin", ":vars]", "\n  roles:"].iter().any(|sign| file.opening_holds(sign))
        || has_plays()
}

/// The first name in each `{{ }}`, and what each loop goes over.
fn names_in(template: &str) -> impl Iterator<Item = &str> {
    let starts = template.split("{{").skip(1).chain(template.split(" in ").skip(1));
    starts.filter_map(|rest| {
        rest.trim_start_matches(['-', ' ', '(']).split(|c: char| !c.is_alphanumeric() && c != '_').next()
    })
}
