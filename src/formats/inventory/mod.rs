//! Ansible's inventories (INI and YAML) and variable files, as the statements that they make.

mod data;
mod ini;
mod literal;
mod pattern;
mod statements;
#[cfg(test)]
mod tests;
mod yaml;

pub use data::{Data, TextKind, Value, has_jinja, is_secret_name, spells_true};
pub use ini::shell_words;
pub use literal::literal;
pub use statements::{Assignment, DISCARDED, HostLine, Parsed, Section};
pub use yaml::{VariableFile, variable_file};

use crate::source::{File, limits, words};

/// Content decides the format, as in Ansible, whatever the file is called.
pub fn parse(file: &File) -> Parsed {
    let significant = |line: &&str| !line.is_empty() && !line.starts_with(['#', ';']);
    let first = file.text.lines().map(str::trim).find(significant).unwrap_or_default();
    let has_header = || file.text.lines().any(|line| line.starts_with('['));
    let opens_mapping = words::before_comment(first).trim_end().ends_with(':')
        || first.split_once(": {").is_some_and(|(key, _)| !key.contains([' ', '=']));
    let is_json = first == "{" || first.starts_with("{\"");
    let is_yaml = is_json || ((first.starts_with("---") || opens_mapping) && !has_header());
    let mut parsed = if is_yaml { yaml::parse(file) } else { ini::parse(file) };
    parsed.defects.truncate(limits::DEFECTS_PER_FILE);
    for section in &parsed.sections {
        let assignments = section.variables.iter().chain(section.hosts.iter().flat_map(|line| &line.variables));
        assignments.for_each(|(name, value)| value.mark_secrets(&name.value, file));
    }
    parsed
}
