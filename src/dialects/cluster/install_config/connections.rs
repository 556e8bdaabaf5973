//! What the cluster connects to, and how: proxy, registries, trust, vCenters and BMCs.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde::de::IgnoredAny;

use crate::dialects::cluster::certificates;
use crate::formats::url::Url;
use crate::site::cluster::{Cluster, Endpoint, EndpointKind, Mirror};
use crate::site::install_config::{Field, InstallConfig};
use crate::site::proxy::{ProxyScope, ProxySettings, Purpose, Variable};
use crate::site::release::{Distribution, ReleaseHint, ReleaseRange};
use crate::site::{Facts, Host};
use crate::source::File;

const HTTPS: u16 = 443;
const PRISM: u16 = 9440;

pub(super) fn read(file: &File, config: &InstallConfig, cluster: &mut Cluster, facts: &mut Facts) {
    facts.proxies.extend(proxy(file, config.at("proxy")));

    let secret = config.at("pullSecret");
    let logins = secret.text().and_then(registries);
    if logins.as_deref().is_some_and(|logins| logins == ["fake"]) {
        facts.release_hints.push(ReleaseHint {
            span: secret.key,
            range: ReleaseRange { distribution: Some(Distribution::Okd), ..ReleaseRange::ALL },
            named: None,
            evidence: "the fake pull secret".to_owned(),
        });
    }
    cluster.registry_logins = Some(secret.key.holding(logins));

    let bundle = config.at("additionalTrustBundle");
    if !bundle.is_missing() {
        let certificates = bundle.text().map(|pem| certificates::embedded(file, bundle.span(), pem));
        cluster.trust_bundle = Some(bundle.key.holding(certificates));
    }
    let mirror = |entry: Field<'_>| Mirror {
        source: entry.at("source").owned(),
        mirrors: entry.at("mirrors").items().map(Field::owned).collect(),
    };
    cluster.mirrors = config.mirrors().map(mirror).collect();
    cluster.endpoints = endpoints(config);
    let time_sources = config.at("platform.baremetal.additionalNTPServers").items();
    cluster.time_sources = time_sources.map(|server| server.span().holding(server.text().map(Host::new))).collect();
}

fn proxy(file: &File, proxy: Field<'_>) -> Option<ProxySettings> {
    let variable = |field: Field<'_>| {
        let purpose = match field.name {
            "httpProxy" => Purpose::Http,
            "httpsProxy" => Purpose::Https,
            _ => Purpose::Exceptions,
        };
        if let Some(password) = Url::new(file.slice(field.span())).password() {
            file.mark_secret(file.span_of(password));
        }
        Variable { name: field.name.to_owned(), purpose, value: field.owned() }
    };
    let variables: Vec<_> = proxy.fields().filter(|field| field.is_set()).map(variable).collect();
    (!variables.is_empty()).then_some(ProxySettings { scope: ProxyScope::Cluster, variables })
}

fn registries(secret: &str) -> Option<Vec<String>> {
    #[derive(Deserialize)]
    struct PullSecret {
        auths: BTreeMap<String, IgnoredAny>,
    }
    serde_json::from_str::<PullSecret>(secret).ok().map(|secret| secret.auths.into_keys().collect())
}

fn endpoints(config: &InstallConfig) -> Vec<Endpoint> {
    let service = |kind, host: Field<'_>, port: Field<'_>, default: u16| {
        let port = port.integer().and_then(|port| u16::try_from(port).ok()).filter(|&port| port != 0);
        let (host, port) = (host.spanned()?.map(Host::new), Some(port.unwrap_or(default)));
        Some(Endpoint { kind, host, port, tls: true, verifies_certificate: true })
    };
    let vcenter = |block: Field<'_>, key| service(EndpointKind::VCenter, block.at(key), block.at("port"), HTTPS);
    let vsphere = config.at("platform.vsphere");
    let mut found: Vec<_> = vsphere.at("vcenters").items().filter_map(|entry| vcenter(entry, "server")).collect();
    if found.is_empty() {
        found.extend(vcenter(vsphere, "vCenter"));
    }
    let prism = config.at("platform.nutanix.prismCentral.endpoint");
    found.extend(service(EndpointKind::PrismCentral, prism.at("address"), prism.at("port"), PRISM));
    let bmc = |address: Field<'_>, verifies| Some(Endpoint::of_bmc(address.spanned()?, verifies));
    for host in config.at("platform.baremetal.hosts").items() {
        found.extend(bmc(host.at("bmc.address"), !host.at("bmc.disableCertificateVerification").is_true()));
    }
    for node in config.at("controlPlane.fencing.credentials").items() {
        found.extend(bmc(node.at("address"), !node.at("certificateVerification").is("Disabled")));
    }
    found
}
