//! Recognising inventories, and reading each with the variable files around it.

mod build;
mod resolve;
#[cfg(test)]
mod tests;

use rustc_hash::FxHashSet;

pub use build::Built;
pub(super) use build::build;

use super::tree::is_playbook;
use crate::expand::Variables;
use crate::expand::tree::Tree;
use crate::finding::{Defect, Effect};
use crate::formats::head::{FileHead, Recognition};
use crate::formats::inventory::{self as syntax, Parsed};
use crate::formats::yaml;
use crate::site::Gap;
use crate::site::inventory::{Inventory, Layer, VariableScope};
use crate::source::folders::ancestors;
use crate::source::{File, parallel, placeholder, words};

pub fn recognise(head: &FileHead<'_>) -> Recognition {
    let lines = head.lines.strip_prefix(&["---"]).unwrap_or(&head.lines);
    if is_ansibles_settings(head) {
        return Recognition::No;
    }
    let is_named = || {
        let folders = head.file.folder().rsplit('/').take(2);
        head.name_holds("hosts") || folders.chain([head.name.as_str()]).any(|name| name.contains("inventor"))
    };
    let has_ansible_variables = || {
        ["ansible_host", "ansible_ssh_", "ansible_user", "ansible_connection"].iter().any(|name| head.contains(name))
    };
    let key = |index: usize| Some(words::before_comment(lines.get(index)?).trim_end());
    let holds_variables = || head.file.path.split('/').any(|part| part.ends_with("vars") || part == "defaults");
    if matches!(key(1), Some("hosts:" | "children:" | "vars:")) && key(0).is_some_and(|key| key.ends_with(':')) {
        let is_inventory = matches!(key(0), Some("all:" | "OSEv3:")) || is_named() || has_ansible_variables();
        return if is_inventory && !holds_variables() { Recognition::Likely } else { Recognition::No };
    }
    let opens_mapping = key(0)
        .is_some_and(|line| line.starts_with('{') || line.split(' ').next().is_some_and(|key| key.ends_with(':')));
    let is_data =
        [".yml", ".yaml", ".json"].iter().any(|ending| head.name.ends_with(ending)) || !head.name.contains('.');
    let may_have_groups = is_data && opens_mapping && (head.contains("hosts") || head.contains("children"));
    if may_have_groups && (is_named() || has_ansible_variables()) && !holds_variables() && has_groups(head.file) {
        return Recognition::Likely;
    }
    let is_header =
        |line: &str| line.starts_with('[') && line[1..].starts_with(|c: char| c.is_alphabetic() || c == ' ');
    let Some(first_header) = lines.iter().position(|line| is_header(line)) else {
        let is_host_line =
            |line: &str| line.split_once(' ').is_some_and(|(_, rest)| rest.trim_start().starts_with("ansible_"));
        return if head.contains("ansible_") && head.mostly(60, is_host_line) && is_named() {
            Recognition::Likely
        } else {
            Recognition::No
        };
    };
    // A script, a playbook or a note may quote a whole inventory.
    let is_host_line = |line: &str| {
        let mut words = line.split_ascii_whitespace();
        words.next().is_some_and(|host| !host.ends_with(':') && !host.contains(['=', '(']))
            && words.next().is_none_or(|word| word.contains('=') || word.starts_with('#'))
    };
    if head.file.text.starts_with("#!")
        || !lines[..first_header].iter().all(|line| is_host_line(line) || placeholder::opens_with_hole(line))
    {
        return Recognition::No;
    }
    let has_suffix =
        lines.iter().any(|line| is_header(line) && (line.contains(":vars]") || line.contains(":children]")));
    let lists_hosts = || {
        let is_host = |line: &str| is_host_line(line) && !line.contains(" = ");
        // The settings of a program may be all headers and comments, but for a line or two.
        let mut entries = lines.iter().filter(|line| !is_header(line)).peekable();
        head.mostly(70, |line| is_header(line) || is_host(line))
            && (entries.peek().is_none() || entries.any(|line| is_host(line)))
    };
    if has_suffix && head.mostly(60, |line| line.contains('=') || is_host_line(line) || is_header(line)) {
        Recognition::Certain
    } else if (is_named() || has_ansible_variables() || head.contains("openshift_node_")) && lists_hosts() {
        Recognition::Likely
    } else {
        Recognition::No
    }
}

fn is_ansibles_settings(head: &FileHead<'_>) -> bool {
    let is_own_section = matches!(head.first_line(), "[defaults]" | "[ssh_connection]" | "[privilege_escalation]");
    head.name.ends_with("ansible.cfg") || (is_own_section && !head.contains(":vars]") && !head.contains(":children]"))
}

/// Whether at least half of the top-level keys are groups, in whatever style they are written.
fn has_groups(file: &File) -> bool {
    let is_group = |group: &&yaml::Entry| {
        let has_members = |key| group.value.get(key).is_some_and(|members| !members.entries().is_empty());
        let is_known = |entry: &yaml::Entry| matches!(&*entry.key.value, "hosts" | "children" | "vars");
        (has_members("hosts") || has_members("children")) && group.value.entries().iter().all(is_known)
    };
    yaml::parse(file).documents.first().is_some_and(|root| {
        let filled = || root.entries().iter().filter(|entry| !entry.value.is_null());
        let groups = filled().filter(is_group).count();
        groups > 0 && groups * 2 >= filled().count() && filled().all(|entry| entry.value.scalar().is_none())
    })
}

/// With its `{{ }}` filled in. What `-e` gives beats every other definition.
pub fn resolved(mut inventory: Inventory, extra: &Variables, defects: &mut Vec<Defect>) -> Inventory {
    if extra.is_partly_hidden {
        inventory
            .variable_gaps
            .push(Gap { span: inventory.span, reason: "a file given with -e is encrypted".to_owned() });
    }
    if !extra.assignments.is_empty() {
        let layer = inventory.layers.len();
        inventory.layers.push(Layer::new(VariableScope::Group("all".to_owned()), extra.assignments.clone()));
        inventory.hosts.values_mut().for_each(|host| host.layers.push(layer));
    }
    resolve::resolve(inventory, defects)
}

/// One inventory as `ansible-inventory` reads it, or why that refuses it.
pub fn read_alone<'a>(file: &'a File, variable_files: &[&'a File]) -> Result<Inventory, Defect> {
    let built = build(vec![(file, syntax::parse(file))], &[file.folder()], Tree { files: variable_files });
    let refusal = built.defects.into_iter().find(|defect| matches!(defect.effect, Effect::Refused | Effect::OverLimit));
    refusal.map_or(Ok(built.inventory), Err)
}

/// Reads an inventory with the variable files beside it, and those beside its playbooks.
pub fn read<'a>(parts: Vec<(&'a File, Parsed)>, files: &[&'a File]) -> Built<'a> {
    let tree = Tree { files };
    let folder = parts[0].0.folder();
    let is_set_apart = folder.rsplit('/').take(2).any(|name| name.contains("inventor") || name == "hosts");
    let mut above = ancestors(folder).skip(1).take(if is_set_apart { 2 } else { 0 });
    let playbooks = above.find(|folder| tree.directly_in(folder).any(is_playbook));
    build(parts, &std::iter::once(folder).chain(playbooks).collect::<Vec<_>>(), tree)
}

/// Parses the files, and puts together those that are the parts of one inventory folder.
pub fn sources<'a>(files: &[&'a File]) -> Vec<Vec<(&'a File, Parsed)>> {
    let parsed: Vec<_> = parallel::map(files, |&file| (file, syntax::parse(file)));
    let mut by_folder = indexmap::IndexMap::<&str, Vec<_>>::new();
    parsed.into_iter().for_each(|part| by_folder.entry(part.0.folder()).or_default().push(part));
    let split =
        |parts: Vec<_>| if are_one(&parts) { vec![parts] } else { parts.into_iter().map(|part| vec![part]).collect() };
    by_folder.into_values().flat_map(split).collect()
}

/// Variants fill the same groups and stand alone; parts fill different ones and lean on each other.
fn are_one(parts: &[(&File, Parsed)]) -> bool {
    let mut filled = FxHashSet::default();
    let fills_its_own = |(_, parsed): &'_ (&File, Parsed)| {
        let with_hosts = parsed.sections.iter().filter(|section| !section.hosts.is_empty());
        let own: FxHashSet<String> = with_hosts.map(|section| section.group.value.clone()).collect();
        own.into_iter().all(|group| filled.insert(group))
    };
    let leans = |(_, parsed): &(&File, Parsed)| {
        let declared: FxHashSet<&str> =
            parsed.sections.iter().filter(|section| section.declares).map(|section| &*section.group.value).collect();
        let mut named = parsed.sections.iter().flat_map(|section| section.children.iter().chain([&section.group]));
        parsed.sections.iter().all(|section| section.hosts.is_empty())
            || named.any(|group| group.value != "all" && !declared.contains(&*group.value))
    };
    // A part may override a variable or two of another, and a variant sets most of them again.
    let mut set = FxHashSet::default();
    let sets_its_own = |(_, parsed): &'_ (&File, Parsed)| {
        let names = |section: &syntax::Section| {
            section
                .variables
                .iter()
                .map(|(name, _)| (section.group.value.clone(), name.value.clone()))
                .collect::<Vec<_>>()
        };
        let own: FxHashSet<_> = parsed.sections.iter().flat_map(names).collect();
        let (all, again) = (own.len(), own.into_iter().filter(|name| !set.insert(name.clone())).count());
        again < 2 || 2 * again <= all
    };
    parts.len() > 1 && parts.iter().all(sets_its_own) && parts.iter().all(fills_its_own) && parts.iter().any(leans)
}
