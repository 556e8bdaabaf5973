//! The cluster's names, ports, networks and release.

use ipnetwork::IpNetwork;

use super::names;
use crate::policy::openshift_ansible::POLICY;
use crate::site::cluster::{Cluster, Method, PodNetwork, Setting};
use crate::site::openshift_ansible::Deployment;
use crate::site::release::{Distribution, Release, ReleaseHint, ReleaseRange};
use crate::site::{Host, Name};
use crate::source::{Sources, Spanned};

/// A policy's placeholders, and the variables that fill them.
const NAMES: [(&str, &str); 3] = [
    ("master-name", "openshift_master_cluster_hostname"),
    ("public-master-name", "openshift_master_cluster_public_hostname"),
    ("router-subdomain", "openshift_master_default_subdomain"),
];

pub(super) fn cluster(deployment: Deployment<'_>) -> Cluster {
    let span = deployment.span();
    let mut cluster = Cluster::at(span);
    cluster.method = Some(span.holding(Method::OpenshiftAnsible));
    if let Some((name, base)) = domain(deployment) {
        cluster.base_domain = Some(name.span.holding(base));
        cluster.name = Some(name);
    }
    let name = |(placeholder, variable)| Some((placeholder, names::name(deployment.setting(variable)?.value)?));
    cluster.names = NAMES.into_iter().filter_map(name).collect();
    let port = deployment.setting("openshift_master_api_port").and_then(|set| {
        let port = set.value.text().value?.parse::<u16>().ok()?;
        Some(("api", set.value.span.holding(port)))
    });
    cluster.ports.extend(port);
    cluster.service_networks.extend(network(deployment, "openshift_portal_net", POLICY.defaults.service_network));
    let pods = network(deployment, "osm_cluster_network_cidr", POLICY.defaults.pod_network);
    cluster.pod_networks.extend(pods.map(|network| {
        // The variable counts the bits of a node's subnet that are left for pods.
        let host_prefix = deployment.setting("osm_host_subnet_length").and_then(|set| {
            let bits: u8 = set.value.text().value?.parse().ok()?;
            Some(set.value.span.holding(32u8.checked_sub(bits)?))
        });
        PodNetwork { network, host_prefix }
    }));
    cluster
}

/// The first master's domain, as its first label and the rest.
fn domain(deployment: Deployment<'_>) -> Option<(Spanned<String>, Name)> {
    let master = &deployment.masters().next()?.name;
    let Host::Name(name) = names::host(&master.value)? else { return None };
    let (label, base) = name.parent()?.split_once('.')?;
    Some((master.span.holding(label.to_owned()), Name::new(base)))
}

fn network(deployment: Deployment<'_>, variable: &str, default: IpNetwork) -> Option<Setting<IpNetwork>> {
    match deployment.setting(variable) {
        Some(set) => {
            let value = set.value.as_str().filter(|text| text.contains('/'))?.parse().ok()?;
            Some(Setting { value, span: set.value.span, is_default: false })
        }
        None if deployment.unseen().is_some() => None,
        None => Some(Setting { value: default, span: deployment.span(), is_default: true }),
    }
}

pub(super) fn release_hint(deployment: Deployment<'_>, sources: &Sources) -> Option<ReleaseHint> {
    let named = |variable: &str| {
        let data = deployment.setting(variable)?.value;
        // The number 3.10 is 3.1, but its writer meant what is written.
        let written = || sources.text(data.span).trim_matches(['"', '\'']).to_owned();
        let text = data.as_str().map_or_else(written, str::to_owned);
        let text = text.trim_start_matches(['-', 'v']);
        let numbers = text.split(|c: char| !c.is_ascii_digit() && c != '.').next()?;
        let version = numbers.split('.').take(2).collect::<Vec<_>>().join(".").parse().ok()?;
        let kind = deployment.text("openshift_deployment_type").or_else(|| deployment.text("deployment_type"));
        let distribution = if kind.as_deref() == Some("origin") { Distribution::Okd } else { Distribution::OpenShift };
        Some(ReleaseHint {
            span: data.span,
            range: ReleaseRange::only(version),
            named: Some(Release { version, patch: None, distribution }),
            evidence: variable.to_owned(),
        })
    };
    let implied = |(variable, range): (&str, ReleaseRange)| {
        let set = deployment.nodes().find_map(|host| deployment.inventory.variable(host, variable))?;
        Some(ReleaseHint { span: set.name.span, range, named: None, evidence: variable.to_owned() })
    };
    let styles = [
        ("openshift_node_group_name", POLICY.releases.node_groups),
        ("openshift_node_labels", POLICY.releases.node_labels),
    ];
    let naming = ["openshift_release", "openshift_image_tag", "openshift_pkg_version"];
    naming.into_iter().find_map(named).or_else(|| styles.into_iter().find_map(implied))
}
