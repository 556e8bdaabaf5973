//! Manifests that are added to an install: MachineConfigs and their Butane sources, the Network and
//! the Scheduler.

mod butane;
mod chrony;
mod machine_config;
#[cfg(test)]
mod tests;

use rustc_hash::FxHashSet;

use super::ignition_config::Decoder;
use super::kubernetes;
use crate::dialects::{Dialect, Document, Inputs};
use crate::formats::head::{FileHead, Recognition};
use crate::formats::yaml::Node;
use crate::site::cluster::Scheduler;
use crate::site::manifest::{MovedSubnet, NetworkManifest};
use crate::source::{File, parallel};

pub const DIALECTS: &[Dialect] = &[
    Dialect { kind: "manifest", recognise, load, ..Dialect::DEFAULT },
    Dialect {
        kind: butane::KIND,
        recognise: butane::recognise,
        load: |files, _| Document::of_each(files, butane::read),
        ..Dialect::DEFAULT
    },
    Dialect {
        kind: chrony::KIND,
        recognise: chrony::recognise,
        load: |files, _| Document::of_each(files, |file| Some(chrony::read(file))),
        ..Dialect::DEFAULT
    },
];

const KINDS: [kubernetes::Known; 5] = [
    ("MachineConfig", "machineconfiguration.openshift.io"),
    ("MachineConfigPool", "machineconfiguration.openshift.io"),
    ("Network", "operator.openshift.io"),
    ("Network", "config.openshift.io"),
    ("Scheduler", "config.openshift.io"),
];

fn recognise(head: &FileHead<'_>) -> Recognition {
    let is_ours = kubernetes::may_hold(head, [".openshift.io/"]) && kubernetes::declares(head.file, &KINDS);
    if is_ours { Recognition::InPart } else { Recognition::No }
}

fn load<'a>(files: &[&'a File], inputs: &Inputs<'a>) -> Vec<Document> {
    let (mut documents, selected): (Vec<_>, Vec<_>) =
        parallel::map(files, |file| read(file, inputs)).into_iter().unzip();
    let selected: FxHashSet<String> = selected.into_iter().flatten().collect();
    for config in documents.iter_mut().flat_map(|document| &mut document.facts.machine_configs) {
        config.has_own_pool = config.known_role().is_some_and(|role| selected.contains(role));
    }
    documents.retain(|document| {
        let facts = &document.facts;
        facts.defects.len() + facts.machine_configs.len() + facts.network_manifests.len() + facts.schedulers.len() > 0
    });
    documents
}

/// A file's facts, and the roles that its pools select.
fn read<'a>(file: &'a File, inputs: &Inputs<'a>) -> (Document, Vec<String>) {
    let mut document = Document::new(file, "manifest");
    let mut selected = Vec::new();
    let (facts, mut decoder) = (&mut document.facts, Decoder::new());
    for resource in kubernetes::parse(file, &KINDS, &mut facts.defects) {
        match kubernetes::kind(&resource) {
            "MachineConfig" => facts.machine_configs.push(machine_config::read(
                file,
                &resource,
                inputs,
                &mut decoder,
                &mut facts.defects,
            )),
            "MachineConfigPool" => selected.extend(selected_roles(&resource).map(str::to_owned)),
            "Network" => facts.network_manifests.extend(network(&resource)),
            "Scheduler" => facts.schedulers.extend(scheduler(&resource)),
            _ => {}
        }
    }
    (document, selected)
}

fn selected_roles(pool: &Node) -> impl Iterator<Item = &str> {
    let labels = pool.at("spec.machineConfigSelector.matchLabels").map_or(&[][..], Node::entries);
    let expressions = pool.list_at("spec.machineConfigSelector.matchExpressions");
    let listed = expressions.iter().flat_map(|expression| expression.list_at("values"));
    labels.iter().map(|label| &label.value).chain(listed).filter_map(Node::raw)
}

fn network(resource: &Node) -> Option<NetworkManifest> {
    const SUBNETS: [(&str, bool, &str); 8] = [
        ("join", true, "ipv4.internalJoinSubnet"),
        ("join", false, "ipv6.internalJoinSubnet"),
        ("join", true, "v4InternalSubnet"),
        ("join", false, "v6InternalSubnet"),
        ("transit", true, "ipv4.internalTransitSwitchSubnet"),
        ("transit", false, "ipv6.internalTransitSwitchSubnet"),
        ("masquerade", true, "gatewayConfig.ipv4.internalMasqueradeSubnet"),
        ("masquerade", false, "gatewayConfig.ipv6.internalMasqueradeSubnet"),
    ];
    let ovn = resource.at("spec.defaultNetwork.ovnKubernetesConfig")?;
    let ipsec = ovn.get("ipsecConfig");
    let moved = |(name, is_ipv4, path)| {
        Some(MovedSubnet { name, is_ipv4, to: ovn.at(path).filter(|value| !value.is_null())?.parsed() })
    };
    Some(NetworkManifest {
        overlay_mtu: ovn.get("mtu").map(Node::parsed),
        moved_subnets: SUBNETS.into_iter().filter_map(moved).collect(),
        ipsec: ipsec.is_some_and(|ipsec| ipsec.get("mode").is_none_or(|mode| mode.raw() == Some("Full"))),
    })
}

fn scheduler(resource: &Node) -> Option<Scheduler> {
    let setting = resource.at("spec.mastersSchedulable")?;
    Some(Scheduler { masters_schedulable: setting.span.holding(setting.scalar()?.as_bool()?) })
}
