//! Runs the rows of `policies/constraints/` on the variables of openshift-ansible.

use rustc_hash::FxHashSet;

use super::openshift_ansible::{AnsibleInstall, DEPLOYMENT_TYPES};
use crate::finding::Finding;
use crate::formats::yaml::{self, Entry, Node, Scalar};
use crate::infer::Install;
use crate::policy::constraints::{self, Breach, Constraint, Document};
use crate::rules::{Check, Checked, Rule};
use crate::site::install_config::Field;
use crate::site::inventory::{Data, Value, Variable};
use crate::source::{SortOn, Span, Spanned, placeholder};

/// Runs a rule's rows, and then its own check.
pub fn check(rule: &Rule, install: &Install<'_>, findings: &mut Vec<Finding>) -> Checked {
    if !install.site.inventories.is_empty() {
        findings.extend(broken_rows(install, &constraints::rows(rule.id, |_| true)));
    }
    if let Check::Site(check) = rule.check { check(install, findings) } else { Ok(()) }
}

pub fn broken_rows(install: &Install<'_>, rows: &[&Constraint]) -> Vec<Finding> {
    let Some(ansible) = (!rows.is_empty()).then(|| AnsibleInstall::of(install)).flatten() else { return Vec::new() };
    let names: FxHashSet<_> = ansible.definitions().iter().map(|set| set.name.value).collect();
    let mut settings: Vec<_> = names.into_iter().filter_map(|name| ansible.setting(name)).collect();
    settings.sort_on(|set| set.name.span);
    let mut seen = FxHashSet::default();
    let of_hosts = ansible.hosts().flat_map(|host| ansible.inventory.variables(host)).chain(settings.iter().copied());
    let mut of_hosts: Vec<_> = of_hosts.filter(|set| seen.insert(set.name.span)).collect();
    of_hosts.sort_on(|set| set.name.span);
    // Rows ask for the deployment type by its present name.
    let by_old_name = ansible.deployment_type().filter(|set| set.name.value != DEPLOYMENT_TYPES[0]);
    settings.extend(by_old_name.map(|set| Variable { name: set.name.span.holding(DEPLOYMENT_TYPES[0]), ..set }));

    let span = ansible.span();
    let trees = [settings, of_hosts].map(|sets| map(sets.iter().map(|set| (set.name, set.value)), span));
    let [root, of_hosts] = trees.each_ref().map(|tree| Field::of(tree, span, ansible.unseen().is_some()));
    let document = Document {
        root,
        host_variables: Some(of_hosts),
        install_config: None,
        outcome: None,
        releases: ansible.releases,
        method: install.method,
        is_agent: false,
        sources: install.sources,
    };
    let weigh = |Breach { finding, holds, missing, .. }| {
        let finding = Finding { severity: holds.severity_for(finding.severity)?, ..finding };
        Some(missing.iter().fold(finding, |finding, name| ansible.with_near_miss(finding, name)))
    };
    constraints::breaches(&document, rows).into_iter().filter_map(weigh).collect()
}

fn map<'a>(entries: impl Iterator<Item = (Spanned<&'a str>, &'a Data)>, span: Span) -> Node {
    let entries = entries.map(|(key, data)| Entry { key: key.map(str::to_owned), value: node(data), merged: false });
    Node { value: yaml::Value::Map(entries.collect()), span, tag: None }
}

fn node(data: &Data) -> Node {
    let value = match (&data.value, data.text().value) {
        (Value::Map(entries), _) => {
            return map(entries.iter().map(|(key, value)| (key.as_ref().map(String::as_str), value)), data.span);
        }
        (Value::List(items), _) => yaml::Value::List(items.iter().map(node).collect()),
        (_, Some(text)) if !placeholder::is_unknown(&text) => yaml::Value::Scalar(Scalar { text, plain: true }),
        _ => yaml::Value::Unknown,
    };
    Node { value, span: data.span, tag: None }
}
