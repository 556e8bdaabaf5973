//! Variables that a script or a playbook sets when it runs Terraform. Their defaults are then only stand-ins.

use rustc_hash::FxHashSet;

use super::modules::is_configuration;
use super::variable_files::is_variable_file;
use crate::source::File;

pub fn names<'a>(files: &[&'a File]) -> FxHashSet<&'a str> {
    let mut names = FxHashSet::default();
    for file in files.iter().filter(|file| !is_configuration(file) && !is_variable_file(file)) {
        let text = file.opening();
        for mark in ["TF_VAR_", "-var ", "-var="] {
            let given = text.split(mark).skip(1).map(|rest| rest.trim_start_matches(['"', '\'', '\\', ' ']));
            names.extend(given.map(leading_name));
        }
        // Ansible's module takes a mapping, and other tools write a variable file.
        let writes_file = |line: &str| line.contains("tfvars") && line.contains("<<");
        let sign = match text.contains("project_path:") {
            true => ':',
            false if file.name().contains("tfvars") && text.contains(['{', '$']) && !file.name().ends_with(".bak") => {
                '='
            }
            false if text.contains("tfvars") && text.lines().any(writes_file) => '=',
            false => continue,
        };
        let keys = text.lines().filter_map(|line| Some(line.split_once(sign)?.0.trim()));
        names.extend(keys.filter(|key| leading_name(key) == *key));
    }
    names
}

fn leading_name(text: &str) -> &str {
    text.split(|c: char| !c.is_ascii_alphanumeric() && !"_-".contains(c)).next().unwrap_or_default()
}
