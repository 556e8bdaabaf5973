//! agent-config.yaml: what openshift-install refuses, and what stalls the hosts once they boot.

use crate::infer::Install;
use crate::site::agent::{AgentConfig, Wiring};
use crate::site::machine::Machine;

pub const REFUSAL: &str = "`openshift-install agent create image` refuses the file.";

pub fn config<'a>(install: &Install<'a>) -> Option<&'a AgentConfig> {
    install.site.agent_configs.first().copied()
}

/// agent-config and each nodes-config, whose hosts are held to the same checks.
pub fn host_lists<'a>(install: &Install<'a>) -> impl Iterator<Item = &'a AgentConfig> {
    config(install).into_iter().chain(install.site.nodes_configs.iter().copied())
}

pub fn refusal(config: &AgentConfig) -> &'static str {
    if config.adds_nodes { "`oc adm node-image create` refuses the file." } else { REFUSAL }
}

/// An agent-config that is encrypted or damaged shows the installer too.
pub fn is_used(install: &Install<'_>) -> bool {
    config(install).is_some() || install.placements.iter().any(|placed| placed.document.kind() == "agent-config")
}

/// The hosts that the installer uses: those of agent-config, or else those of install-config.
pub fn hosts<'a>(install: &Install<'a>, config: &AgentConfig) -> Vec<&'a Machine> {
    let has_own = config.at("hosts").is_set();
    let is_used =
        |machine: &&Machine| machine.is_listed_for_install() && (machine.span.file == config.span.file) == has_own;
    install.site.machines.iter().copied().filter(is_used).collect()
}

pub fn wirings<'a>(install: &Install<'a>) -> impl Iterator<Item = &'a Wiring> {
    let in_fleet =
        install.site.fleet_clusters.iter().flat_map(|cluster| &cluster.hosts).filter_map(|host| host.wiring.as_ref());
    host_lists(install).flat_map(|config| &config.wirings).chain(in_fleet)
}

#[cfg(test)]
pub fn lab() -> crate::testing::Lab {
    crate::testing::Lab::example("agent-vip").release("4.18")
}

#[cfg(test)]
pub fn changed(old: &str, new: &str) -> crate::testing::Lab {
    lab().replace("agent-config.yaml", old, new)
}
