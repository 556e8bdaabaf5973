//! agent-config.yaml: what openshift-install refuses, and what stalls the hosts once they boot.

mod api_version;
mod card_mac;
mod card_name;
mod host_count;
mod ignored_hosts;
mod interfaces;
mod rendezvous_missing;
mod rendezvous_unheld;
mod rendezvous_worker;
mod root_device;
mod unknown_key;
mod value;

use crate::finding::Finding;
use crate::infer::Install;
use crate::rules::Rule;
use crate::site::agent::{AgentConfig, Wiring};
use crate::site::machine::{Machine, Witness};

pub const RULES: &[Rule] = &[
    api_version::RULE,
    unknown_key::RULE,
    value::RULE,
    interfaces::RULE,
    root_device::RULE,
    host_count::RULE,
    ignored_hosts::RULE,
    rendezvous_missing::RULE,
    rendezvous_worker::RULE,
    rendezvous_unheld::RULE,
    card_name::RULE,
    card_mac::RULE,
];

const REFUSAL: &str = "`openshift-install agent create image` refuses the file.";

fn config<'a>(install: &Install<'a>) -> Option<&'a AgentConfig> {
    install.site.agent_configs.first().copied()
}

/// The hosts that the installer uses: those of agent-config, or else those of install-config.
fn hosts<'a>(install: &Install<'a>, config: &AgentConfig) -> Vec<&'a Machine> {
    let has_own = config.at("hosts").is_set();
    let is_used = |machine: &&Machine| {
        machine.witness == Witness::Installer && (machine.span.file == config.span.file) == has_own
    };
    install.site.machines.iter().copied().filter(is_used).collect()
}

fn wirings<'a>(install: &Install<'a>) -> impl Iterator<Item = &'a Wiring> {
    let in_fleet =
        install.site.fleet_clusters.iter().flat_map(|cluster| &cluster.hosts).filter_map(|host| host.wiring.as_ref());
    config(install).into_iter().flat_map(|config| &config.wirings).chain(in_fleet)
}

/// Adds a finding, or only its place if the same was just said of another host.
pub(in crate::rules) fn add(findings: &mut Vec<Finding>, finding: Finding) {
    const LOOKED_AT: usize = 16;
    match findings.iter_mut().rev().take(LOOKED_AT).find(|earlier| earlier.message == finding.message) {
        Some(earlier) if earlier.labels[0].span == finding.labels[0].span => {}
        Some(earlier) => {
            earlier.labels.extend(finding.labels.into_iter().take(1));
            earlier.repairs.extend(finding.repairs);
        }
        None => findings.push(finding),
    }
}

#[cfg(test)]
fn lab() -> crate::testing::Lab {
    crate::testing::Lab::example("agent-vip").release("4.18")
}

#[cfg(test)]
fn changed(old: &str, new: &str) -> crate::testing::Lab {
    lab().replace("agent-config.yaml", old, new)
}
