//! What speaks against a document's being part of a cluster.

use super::clues::Clues;
use crate::site::Name;
use crate::site::cluster::Method;

/// Whether the document is for another way of installing than the declaration is.
pub(super) fn is_for_another_method(document: &Clues<'_>, declaration: &Clues<'_>) -> bool {
    let (facts, declared) = (document.facts(), declaration.facts());
    let is_openshift_3 =
        declaration.cluster().and_then(|it| it.method).is_some_and(|it| it.value == Method::OpenshiftAnsible);
    let is_agent = !facts.agent_configs.is_empty();
    // What boots or balances a control plane is the hub's, and not that of a cluster which it hosts.
    let is_hubs = || {
        let mut listeners = facts.balancers.iter().flat_map(|balancer| &balancer.listeners);
        listeners.any(|listener| listener.port == Some(22623))
            || !facts.boot_entries.is_empty()
            || !facts.ignition_configs.is_empty()
            || !facts.nodes_configs.is_empty()
            || (!document.served.is_empty() && !serves_hosted_cluster(document, declaration))
    };
    // A hub's resources list their own hosts.
    (is_agent && !declared.fleet_clusters.is_empty())
        || (declaration.is_hosted() && is_hubs())
        || (is_openshift_3 && (is_agent || !facts.machine_configs.is_empty() || !facts.ignition_configs.is_empty()))
}

/// Whether it has a record under the cluster's domain, or for a name that the cluster publishes.
pub(super) fn serves_hosted_cluster(document: &Clues<'_>, declaration: &Clues<'_>) -> bool {
    let Some(cluster) = declaration.cluster() else { return false };
    let domain = cluster.domain();
    let is_published = |name: &Name| cluster.names.iter().any(|(_, own)| own.value == *name);
    document
        .records()
        .any(|it| is_published(&it.name) || domain.as_ref().is_some_and(|own| it.name.is_within(&own.value)))
}

/// Whether one run of a tool writes both. However much they differ, that is then a mistake.
pub(super) fn are_written_together(document: &Clues<'_>, declaration: &Clues<'_>) -> bool {
    let run = |clues: &Clues<'_>| clues.file.origin.as_ref()?.run;
    run(document).is_some() && run(document) == run(declaration)
}

/// Whether its records are only those of other clusters. One mistake changes the cluster's name or its
/// base domain, and leaves the other half and the addresses as they were.
pub(super) fn serves_another_cluster(document: &Clues<'_>, declaration: &Clues<'_>) -> bool {
    let Some(cluster) = declaration.cluster() else { return false };
    let Some(own) = cluster.domain().map(|domain| domain.value) else { return false };
    let is_inside = |&address| cluster.stated_machine_networks().any(|network| network.value.contains(address));
    !document.served.is_empty()
        && !are_written_together(document, declaration)
        && document
            .served
            .keys()
            .all(|other| other.first_label() != own.first_label() && other.parent() != own.parent())
        && !document.addresses().iter().any(is_inside)
}

/// Whether it is a balancer for a cluster that holds its own VIPs, or DHCP for machines with static addresses.
pub(super) fn is_needless<'c, 'a: 'c>(document: &Clues<'_>, mut site: impl Iterator<Item = &'c Clues<'a>>) -> bool {
    let facts = document.facts();
    let does_without = |member: &Clues<'_>| {
        let has_vips = member.cluster().is_some_and(|it| !it.api_vips.is_empty() && it.user_managed_balancer.is_none());
        let is_static = member.facts().machines.iter().any(|machine| machine.addresses().next().is_some());
        (has_vips && !facts.balancers.is_empty()) || (is_static && !facts.dhcp_servers.is_empty())
    };
    document.records().next().is_none() && site.any(does_without)
}
