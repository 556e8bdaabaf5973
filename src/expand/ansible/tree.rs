//! Where Ansible looks for things, and how its files are named.

use crate::expand::tree::Tree;
use crate::source::paths::join;
use crate::source::{File, words};

impl<'a> Tree<'_, 'a> {
    /// What Ansible reads for `group_vars/all` or `defaults/main`: the first of the path itself, as a
    /// file or a folder, and the path with each of its endings.
    pub(super) fn variable_files(self, stem: &str) -> Vec<&'a File> {
        self.variable_places(stem).next().unwrap_or_default()
    }

    /// The files of each place that fits, though Ansible stops at the first.
    pub(super) fn variable_places(self, stem: &str) -> impl Iterator<Item = Vec<&'a File>> {
        const ENDINGS: [&str; 4] = ["", ".yml", ".yaml", ".json"];
        let is_read = move |file: &&File| {
            let ending = file.name().rfind('.').map_or("", |dot| &file.name()[dot..]);
            ENDINGS.contains(&ending) && !file.path.ends_with('~') && !file.path[stem.len()..].contains("/.")
        };
        let at = move |path: String| match (self.file(&path), self.under(&path)) {
            (Some(file), _) => Some(vec![file]),
            (None, []) => None,
            (None, inside) => Some(inside.iter().copied().filter(is_read).collect()),
        };
        ENDINGS.into_iter().filter_map(move |ending| at(format!("{stem}{ending}")))
    }
}

/// Whether a file is a list of plays, judged without parsing it.
pub(super) fn is_playbook(file: &File) -> bool {
    let names_hosts = |line: &str| {
        let key = line.trim_start_matches(|c: char| c.is_whitespace() || c == '-');
        let key_fits =
            ["hosts:", "import_playbook:", "ansible.builtin.import_playbook:"].iter().any(|it| key.starts_with(it));
        key_fits && line[..line.len() - key.len()].chars().count() <= 4
    };
    let significant = |line: &&str| !line.is_empty() && !line.starts_with('#') && !line.starts_with("---");
    is_yaml(file)
        && file.opening().lines().map(str::trim).find(significant).is_some_and(|line| line.starts_with('-'))
        && file.opening().lines().any(names_hosts)
}

pub(super) fn is_yaml(file: &File) -> bool {
    file.deployed_path().ends_with(".yml") || file.deployed_path().ends_with(".yaml")
}

/// The role in whose `templates` folder a file lies.
pub(super) fn role_of<'a>(file: &'a File, tree: Tree<'_, '_>) -> Option<&'a str> {
    let role = Some(&file.path)
        .filter(|path| words::holds(path, "templates/"))?
        .rsplit_once("/templates/")
        .map(|(role, _)| role)
        .or(file.path.starts_with("templates/").then_some(""))?;
    (!tree.under(&join(role, "tasks")).is_empty()).then_some(role)
}
