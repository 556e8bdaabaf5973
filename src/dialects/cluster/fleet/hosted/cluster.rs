//! A HostedCluster's name, release and networks.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};

use super::super::draft::Draft;
use super::super::resource::Resource;
use super::names::is_valid_name;
use super::services;
use crate::finding::Defect;
use crate::formats::yaml::Node;
use crate::site::Name;
use crate::site::cluster::{Mirror, PodNetwork, Purpose, Setting};
use crate::site::install_config::syntax;
use crate::site::manifest::{MovedSubnet, NetworkManifest};

const POD_NETWORK: &str = "10.132.0.0/14";
const SERVICE_NETWORK: &str = "172.31.0.0/16";
/// Where each node answers for the API, by the family of the first pod network.
const ADVERTISED: (Ipv4Addr, Ipv6Addr) = (Ipv4Addr::new(172, 20, 0, 1), Ipv6Addr::new(0xfd00, 0, 0, 0, 0, 0, 0, 1));

pub(super) fn read<'a>(draft: &mut Draft<'a>, resource: &Resource<'a>) {
    draft.admit(resource);
    let spec = resource.spec();
    draft.cluster.platform = spec.word_at("platform.type").map(|kind| kind.map(str::to_ascii_lowercase));
    draft.read_image(spec.word_at("release.image"), "the HostedCluster's release image".to_owned());
    read_domain(draft, resource);
    read_networks(draft, spec);
    check_advertised_address(draft, spec);
    services::read(draft, spec);
    spec.get("configuration").inspect(|configuration| draft.check_proxy_urls(configuration));

    let text = |node: &Node| node.text().map(|text| text.map(str::to_owned));
    let mirror = |entry: &Node| {
        Some(Mirror {
            source: text(entry.get("source")?),
            mirrors: entry.list_at("mirrors").iter().map(text).collect(),
        })
    };
    draft.cluster.mirrors = spec.list_at("imageContentSources").iter().filter_map(mirror).collect();
    draft.cluster.trust_bundle = spec.get("additionalTrustBundle").map(|bundle| bundle.head().holding(None));

    let lacks_agents = draft.keys_fit && spec.at("platform.agent").is_none();
    if let Some(kind) = spec.word_at("platform.type").filter(|kind| kind.value == "Agent" && lacks_agents) {
        let message = "the Agent platform has no `agent.agentNamespace`".to_owned();
        draft.refuse("hub/missing-key", message, kind.span, "this needs it", "Name the namespace of the InfraEnv.");
    }
}

/// The prefix of the domain is the cluster's name, unless another or none is given.
fn read_domain(draft: &mut Draft<'_>, resource: &Resource<'_>) {
    let base = resource.word("spec.dns.baseDomain").filter(|base| is_valid_name(draft, "baseDomain", *base));
    let name = resource.name().filter(|name| is_valid_name(draft, "cluster name", *name));
    let (name, base) = match (resource.spec().at("dns.baseDomainPrefix"), base) {
        (None, _) => (name, base),
        (Some(prefix), Some(base)) if prefix.raw() == Some("") => {
            base.value.split_once('.').map(|(own, rest)| (base.span.holding(own), base.span.holding(rest))).unzip()
        }
        (Some(prefix), _) => (prefix.word(), base),
    };
    draft.cluster.name = name.map(|name| name.map(str::to_owned));
    draft.cluster.base_domain = base.map(|base| base.map(Name::new));
    draft.cluster.span = name.map_or(draft.cluster.span, |name| name.span);
}

fn read_networks(draft: &mut Draft<'_>, spec: &Node) {
    let networking = spec.get("networking");
    if let Some(networking) = networking {
        draft.read_networks(networking);
    }
    // v1alpha1 had one subnet for each purpose.
    let mut fallback = |list: &str, single: &str, default: Option<&str>| {
        let written = |key| networking.and_then(|networking| networking.get(key));
        if written(list).is_some_and(|list| list.is_unknown() || list.scalar().is_some() || !list.items().is_empty()) {
            return Vec::new();
        }
        if let Some(single) = written(single).filter(|single| single.raw() != Some("")) {
            return draft.networks(std::slice::from_ref(single));
        }
        let is_absent = draft.keys_fit && !networking.is_some_and(Node::is_unknown);
        let span = spec.entry("networking").map_or(draft.fleet.span, |entry| entry.key.span);
        let value = default.filter(|_| is_absent).and_then(syntax::cidr);
        value.map(|value| Setting { value, span, is_default: true }).into_iter().collect()
    };
    let machines = fallback("machineNetwork", "machineCIDR", None);
    let services = fallback("serviceNetwork", "serviceCIDR", Some(SERVICE_NETWORK));
    let pods = fallback("clusterNetwork", "podCIDR", Some(POD_NETWORK));
    draft.cluster.machine_networks.extend(machines);
    draft.cluster.service_networks.extend(services);
    draft.cluster.pod_networks.extend(pods.into_iter().map(|network| PodNetwork { network, host_prefix: None }));
    check_host_prefixes(draft, networking.map_or(&[], |networking| networking.list_at("clusterNetwork")));

    // On KubeVirt the join subnet makes way for that of the hub.
    let is_moved = draft.cluster.platform_name() == Some("kubevirt")
        || spec.at("operatorConfiguration.clusterNetworkOperator.ovnKubernetesConfig").is_some();
    if is_moved {
        let moved = |name| [true, false].map(|is_ipv4| MovedSubnet { name, is_ipv4, to: spec.head().holding(None) });
        let moved_subnets = ["join", "transit"].into_iter().flat_map(moved).collect();
        draft.facts.network_manifests.push(NetworkManifest { overlay_mtu: None, ipsec: false, moved_subnets });
    }
}

fn check_host_prefixes(draft: &mut Draft<'_>, entries: &[Node]) {
    let mut pods = std::mem::take(&mut draft.cluster.pod_networks);
    let is_built_in = draft.cluster.network_type.as_ref().is_none_or(|kind| kind.value.starts_with("OVN"));
    for (index, pods) in pods.iter_mut().enumerate() {
        let network = pods.network.value;
        if entries.get(index).and_then(|entry| entry.get("hostPrefix")).is_none_or(|own| own.number() == Some(0)) {
            pods.host_prefix = Some(pods.network.span.holding(if network.is_ipv4() { 23 } else { 64 }));
        }
        if let Some(prefix) = pods.host_prefix.filter(|prefix| is_built_in && prefix.value < network.prefix()) {
            let message = format!("a `hostPrefix` of {} gives each node more than all of {network}", prefix.value);
            let help = "The cluster's network never comes up. Use a longer `hostPrefix` or a larger network.";
            let defect = Defect::of("hypershift/host-prefix", message, prefix.span, "this sets each node's share");
            draft.facts.defects.push(defect.label(pods.network.span, "the whole network").help(help));
        }
    }
    draft.cluster.pod_networks = pods;
}

fn check_advertised_address(draft: &mut Draft<'_>, spec: &Node) {
    let address = match (spec.at("networking.apiServer.advertiseAddress"), draft.cluster.pod_networks.first()) {
        (Some(written), _) => written.parsed::<IpAddr>().value,
        (None, Some(pods)) if pods.network.value.is_ipv4() => Some(ADVERTISED.0.into()),
        (None, Some(_)) => Some(ADVERTISED.1.into()),
        (None, None) => None,
    };
    let Some(address) = address.filter(|_| draft.cluster.platform_name() != Some("ibmcloud")) else { return };
    let purposes = [Purpose::Machines, Purpose::Services, Purpose::Pods];
    let firsts = purposes.map(|purpose| draft.cluster.subnets_for(purpose).next());
    if let Some(subnet) = firsts.into_iter().flatten().find(|subnet| subnet.network.contains(address)) {
        let message = format!("{subnet} covers {address}, at which each node answers for the API");
        let advice = "Move the network, or set `networking.apiServer.advertiseAddress` to an address outside it.";
        draft.refuse("hypershift/address-in-network", message, subnet.span, &subnet.caption(), advice);
    }
}
