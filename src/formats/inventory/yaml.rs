//! YAML inventories and variable files.

use super::{Assignment, DISCARDED, Data, Parsed, Section, Value};
use crate::finding::{Defect, Effect};
use crate::formats::yaml::{self, Entry, Node};
use crate::source::words::{self, is_pasted_space};
use crate::source::{Encoding, File, Span, placeholder};

/// What a file such as `group_vars/all.yml` holds.
#[derive(Debug)]
pub enum VariableFile {
    Read(Vec<Assignment>),
    /// Wholly vaulted, so it may hold any variable.
    Encrypted,
    Refused(Defect),
}

pub fn variable_file(file: &File) -> VariableFile {
    if file.text.starts_with("$ANSIBLE_VAULT;") {
        return VariableFile::Encrypted;
    }
    match mapping(file) {
        Ok(root) => {
            let variables = root.as_ref().map(assignments).unwrap_or_default();
            let mut parent = "";
            for (name, value) in &variables {
                // What is indented with pasted spaces was meant to belong to the variable above.
                if !name.value.starts_with(is_pasted_space) {
                    parent = &name.value;
                }
                [parent, &name.value].iter().for_each(|name| value.mark_secrets(name, file));
            }
            root.as_ref().and_then(first_pasted).map_or(VariableFile::Read(variables), VariableFile::Refused)
        }
        Err(defect) => VariableFile::Refused(defect),
    }
}

/// The first name or value that holds a pasted character where YAML's own space or quote was meant.
fn first_pasted(node: &Node) -> Option<Defect> {
    let pasted = |text: &str, span, part: &str| {
        let message = format!("YAML takes {} for part of this {part}", words::lookalike(text)?);
        let help = "Retype such spaces and quotes throughout the file; they come from web pages and word processors.";
        let defect = Defect::of("ansible/pasted-character", message, span, "it begins with one").help(help);
        Some(Defect { lookalike: words::lookalike(text), ..defect })
    };
    match &node.value {
        yaml::Value::Scalar(scalar) if scalar.plain => {
            let text = scalar.text.as_str();
            let quoted =
                text.strip_prefix(['“', '‘', '”', '’', '„']).and_then(|text| text.strip_suffix(['”', '’', '“']));
            // A sentence may well be a quotation.
            let is_data = |text: &str| !text.contains(' ') || text.starts_with('{') || text.starts_with("ssh-");
            (text.starts_with(is_pasted_space) || quoted.is_some_and(is_data))
                .then(|| pasted(text, node.span, "value"))?
        }
        yaml::Value::List(items) => items.iter().find_map(first_pasted),
        yaml::Value::Map(entries) => entries.iter().find_map(|Entry { key, value, .. }| {
            if key.value.starts_with(is_pasted_space) {
                pasted(&key.value, key.span, "name")
            } else {
                first_pasted(value)
            }
        }),
        _ => None,
    }
}

/// The one mapping that Ansible expects; None for an empty file.
fn mapping(file: &File) -> Result<Option<Node>, Defect> {
    if file.encoding == Encoding::Utf16 {
        Defect::of_encoding(file, "Ansible", Effect::Refused).map_or(Ok(()), Err)?;
    }
    let parsed = yaml::parse(file);
    if let Some(defect) = parsed.defect {
        let line = file.line_at(defect.span().start());
        let opens_with_braces = line.text.split_once(": ").is_some_and(|(_, value)| value.trim().starts_with("{{"));
        return Err(if opens_with_braces { unquoted(line.span) } else { defect });
    }
    let mut documents = parsed.documents.into_iter();
    let root = documents.next().filter(|root| !root.is_null());
    if let Some(second) = documents.next() {
        let defect = Defect::of(
            "ansible/several-documents",
            "Ansible reads one YAML document from a file",
            second.span,
            "a second begins here",
        );
        return Err(
            defect.help("It stops with `expected a single document in the stream`. Remove the `---` before it.")
        );
    }
    let Some(root) = root else { return Ok(None) };
    if let Some(span) = first_unquoted(&root) {
        return Err(unquoted(span));
    }
    if !matches!(root.value, yaml::Value::Map(_)) {
        let place = file.line_at(root.span.start()).span;
        let defect = Defect::of(
            "ansible/not-a-mapping",
            "this file is not a YAML mapping",
            place,
            "Ansible expects `name: value` here",
        );
        return Err(defect.help("Ansible stops when it loads the file. Write each variable as `name: value`."));
    }
    Ok(Some(root))
}

fn unquoted(span: Span) -> Defect {
    Defect::of(
        "ansible/unquoted-jinja",
        "a YAML value that begins with `{{` is not quoted",
        span,
        "YAML reads this as a mapping",
    )
    .help("Ansible stops with `Syntax Error while loading YAML`. Put the whole value in quotes.")
}

fn first_unquoted(node: &Node) -> Option<Span> {
    if matches!(node.value, yaml::Value::Unknown) {
        return Some(node.span);
    }
    node.items().iter().chain(node.entries().iter().map(|entry| &entry.value)).find_map(first_unquoted)
}

fn assignments(node: &Node) -> Vec<Assignment> {
    if let Value::Map(entries) = Data::of_yaml(node).value { entries } else { Vec::new() }
}

pub(super) fn parse(file: &File) -> Parsed {
    let mut parsed = Parsed::default();
    match mapping(file) {
        Ok(root) => root.iter().flat_map(last_of_each).for_each(|entry| group(entry, &mut parsed)),
        // A line that a template left unknown need not be valid YAML.
        Err(defect) if file.origin.is_some() && placeholder::is_unrendered(&file.text) => {
            parsed.unknown_lines.push(defect.span());
        }
        Err(defect) => parsed.defects.push(defect),
    }
    parsed
}

/// A repeated key loses all that its earlier entry held.
fn last_of_each(node: &Node) -> Vec<&Entry> {
    let by_key: indexmap::IndexMap<_, _> = node.entries().iter().map(|entry| (&entry.key.value, entry)).collect();
    by_key.into_values().collect()
}

fn group(entry: &Entry, parsed: &mut Parsed) {
    let index = parsed.sections.len();
    parsed.sections.push(Section::new(entry.key.clone(), true));
    for Entry { key, value, .. } in last_of_each(&entry.value) {
        let named_alone: Vec<Entry>;
        let members = match &value.value {
            _ if !matches!(key.value.as_str(), "hosts" | "children" | "vars") => {
                let message = format!("Ansible skips `{}` in the group {}", key.value, entry.key.value);
                let defect = Defect::of(
                    "ansible/unknown-group-key",
                    message,
                    key.span,
                    "a group takes `hosts`, `children` and `vars`",
                );
                parsed
                    .defects
                    .push(defect.help("Ansible warns `Skipping unexpected key`. Move it under one of the three."));
                continue;
            }
            _ if value.is_null() => continue,
            yaml::Value::Map(_) => last_of_each(value),
            yaml::Value::Scalar(scalar) => {
                let nothing = Node { value: yaml::Value::Map(Vec::new()), span: value.span, tag: None };
                named_alone =
                    vec![Entry { key: value.span.holding(scalar.text.clone()), value: nothing, merged: false }];
                named_alone.iter().collect()
            }
            yaml::Value::List(_) | yaml::Value::Unknown => {
                let message = format!("`{}` of the group {} is a list", key.value, entry.key.value);
                let defect = Defect::of("ansible/list-in-group", message, key.span, "Ansible expects a mapping");
                parsed.defects.push(defect.help(format!("{DISCARDED} Write `name:` in place of each `- name`.")));
                continue;
            }
        };
        match key.value.as_str() {
            "vars" => parsed.sections[index].variables.extend(assignments(value)),
            "hosts" => members.into_iter().for_each(|member| host(member, index, parsed)),
            _ => members.into_iter().for_each(|member| {
                parsed.sections[index].children.push(member.key.clone());
                group(member, parsed);
            }),
        }
    }
}

fn host(Entry { key, value, .. }: &Entry, section: usize, parsed: &mut Parsed) {
    if !value.items().is_empty() || (!value.is_null() && value.raw().is_some_and(|text| !text.is_empty())) {
        let message = format!("the variables of {} are not a mapping", key.value);
        let defect =
            Defect::of("ansible/not-a-mapping", message, value.span, "Ansible expects `name: value` lines here");
        parsed.defects.push(defect.help(format!("{DISCARDED} Indent each variable under its host.")));
    }
    match parsed.host_line(key.span.holding(&key.value), assignments(value)) {
        Ok(line) => parsed.sections[section].hosts.push(line),
        Err(defect) => parsed.defects.push(defect),
    }
}
