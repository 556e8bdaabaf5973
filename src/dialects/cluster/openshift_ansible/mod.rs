//! What an openshift-ansible inventory declares, in the terms that every other rule understands.

mod ansible_version;
mod certificates;
mod cluster;
mod machines;
mod names;
mod pin;
#[cfg(test)]
mod tests;

use crate::dialects::{Dialect, Document, Inputs};
use crate::site::inventory::Value;
use crate::site::openshift_ansible::Deployment;
use crate::site::proxy::{ProxyScope, ProxySettings, Purpose, Variable};

pub const DIALECTS: &[Dialect] = &[ansible_version::DIALECT];

/// Adds the cluster, the machines and the settings that a document's inventory declares.
pub fn declare(document: &mut Document, inputs: &Inputs<'_>) {
    let root = inputs.sources.file(document.root());
    let facts = &mut document.facts;
    let Some(deployment) = facts.inventories.first().and_then(Deployment::of) else { return };
    facts.clusters.push(cluster::cluster(deployment));
    let hint = cluster::release_hint(deployment, inputs.sources);
    let pin = hint.as_ref().and_then(|hint| pin::of_installer(hint.named?, root, inputs));
    facts.release_hints.extend(hint.into_iter().chain(pin));
    facts.machines.extend(machines::machines(deployment));
    facts.proxies.extend(proxy(deployment));
    facts.certificate_references.extend(certificates::references(deployment, root, inputs));
}

fn proxy(deployment: Deployment<'_>) -> Option<ProxySettings> {
    let names = [
        ("openshift_http_proxy", Purpose::Http),
        ("openshift_https_proxy", Purpose::Https),
        ("openshift_no_proxy", Purpose::Exceptions),
    ];
    let variable = |(name, purpose): (&str, Purpose)| {
        let data = deployment.setting(name)?.value;
        let text = match &data.value {
            Value::List(items) => {
                items.iter().map(|item| item.text().value).collect::<Option<Vec<_>>>().map(|items| items.join(","))
            }
            _ => data.text().value,
        };
        Some(Variable { name: name.to_owned(), purpose, value: data.span.holding(text) })
    };
    let variables: Vec<Variable> = names.into_iter().filter_map(variable).collect();
    let scope = ProxyScope::Service { machine: None, name: "openshift-ansible".to_owned() };
    (!variables.is_empty()).then_some(ProxySettings { scope, variables })
}
