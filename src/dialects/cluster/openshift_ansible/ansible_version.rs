//! The version of Ansible: from pip's requirements, saved facts, or what `ansible --version` printed.

use crate::dialects::{Dialect, Document, Inputs};
use crate::formats::head::{FileHead, Recognition};
use crate::site::openshift_ansible::{AnsibleVersion, PARENT, VersionNumber};
use crate::source::File;

pub(super) const DIALECT: Dialect = Dialect { kind: "ansible-version", recognise, load, ..Dialect::DEFAULT };

const FACT: &str = "\"ansible_version\"";

fn recognise(head: &FileHead<'_>) -> Recognition {
    let may_be_facts = || head.file.path.contains("fact") && head.contains("\"ansible_");
    let fits = is_requirements(head.file) && head.contains("ansible")
        || head.first_line().starts_with("ansible ") && head.contains("config file =")
        || may_be_facts() && head.file.holds(FACT);
    if fits && head.file.unread.is_none() { Recognition::InPart } else { Recognition::No }
}

fn is_requirements(file: &File) -> bool {
    file.name().ends_with(".txt") && file.name().starts_with("requirements")
}

/// Only OpenShift 3 cares, so without its inventory these files are strangers.
fn load<'a>(files: &[&'a File], inputs: &Inputs<'a>) -> Vec<Document> {
    let is_inventory = |file: &&File| inputs.kind_of(file) == Some("ansible-inventory") && file.holds(PARENT);
    if !inputs.under("").iter().any(is_inventory) {
        return Vec::new();
    }
    Document::of_each(files, |file| {
        let version = if is_requirements(file) { required(file) } else { observed(file) }?;
        let mut document = Document::new(file, DIALECT.kind);
        document.facts.ansible_versions.push(version);
        Some(document)
    })
}

fn required(file: &File) -> Option<AnsibleVersion> {
    file.text.lines().find_map(|line| {
        let line = line.split(['#', ';', '\\']).next()?.trim();
        let terms = line.strip_prefix("ansible")?.trim_start();
        let (mut first, mut end) = (VersionNumber::default(), VersionNumber::LATEST);
        for term in terms.split(',') {
            let (operator, number) = term.split_at(term.find(|c: char| c.is_ascii_digit())?);
            let (version, parts) = leading_version(number)?;
            let (from, to) = match operator.trim() {
                "==" if number.contains('*') => (version, version.after(parts)),
                "==" | "===" => (version, version.after(4)),
                "~=" => (version, version.after(parts - 1)),
                ">=" => (version, end),
                ">" => (version.after(4), end),
                "<" => (first, version),
                "<=" => (first, version.after(4)),
                "!=" => continue,
                _ => return None,
            };
            (first, end) = (first.max(from), end.min(to));
        }
        let written = terms.trim_start_matches(['=', ' ']).to_owned();
        Some(AnsibleVersion { span: file.span_of(line), written, first, end })
    })
}

fn observed(file: &File) -> Option<AnsibleVersion> {
    let rest = match file.text.split_once(FACT) {
        Some((_, fact)) => fact.split_once("\"full\"")?.1,
        None => file.text.split_once("ansible ")?.1,
    };
    let rest = &rest[rest.find(|c: char| c.is_ascii_digit())?..];
    let number = rest.split(|c: char| !c.is_ascii_digit() && c != '.').next()?;
    let (first, _) = leading_version(number)?;
    Some(AnsibleVersion { span: file.span_of(number), written: number.to_owned(), first, end: first.after(4) })
}

/// The numbers with which `2.7.0rc1` or `2.6.*` begins, and how many they are.
fn leading_version(text: &str) -> Option<(VersionNumber, usize)> {
    let numbers = text.split(|c: char| !c.is_ascii_digit() && c != '.').next()?.trim_end_matches('.');
    Some((numbers.parse().ok()?, numbers.split('.').count()))
}
