//! How the hub publishes the control plane, and the names that follow from it.

use std::net::IpAddr;
use std::ops::RangeInclusive;

use rustc_hash::FxHashMap;

use super::super::draft::Draft;
use super::super::resource::is_plain_list;
use super::super::validate::refused;
use super::names::{is_slip, is_valid_name};
use crate::finding::Defect;
use crate::formats::yaml::Node;
use crate::site::cluster::Purpose;
use crate::site::fleet::Published;
use crate::site::{Host, Name};
use crate::source::{Span, Spanned, spelling};

const API: &str = "APIServer";
/// Those that every cluster needs, each with what policies call its name.
const SERVICES: [(&str, &str); 4] =
    [(API, "api-server"), ("OAuthServer", "oauth"), ("Konnectivity", "konnectivity"), ("Ignition", "ignition")];
const NODE_PORTS: RangeInclusive<i64> = 30000..=32767;

pub(super) fn read(draft: &mut Draft<'_>, spec: &Node) {
    let platform = draft.cluster.platform_name().unwrap_or_default().to_owned();
    // In a cloud, the operator and ExternalDNS make the records.
    let has_own_dns = matches!(&*platform, "agent" | "none" | "kubevirt");
    let entries = spec.list_at("services");
    let (mut missing, mut hostnames) = (Vec::new(), FxHashMap::default());
    for (service, placeholder) in SERVICES {
        let Some(entry) = entries.iter().find(|entry| entry.word_at("service").is_some_and(|it| it.value == service))
        else {
            missing.push(service);
            continue;
        };
        let Some(strategy) = entry.get("servicePublishingStrategy") else { continue };
        let Some(published) = publish(draft, spec, service, strategy, &mut hostnames) else { continue };
        if let Some(Spanned { value: Host::Name(name), span }) = published.host.clone().filter(|_| has_own_dns) {
            draft.cluster.names.push((placeholder, span.holding(name)));
        }
        draft.fleet.published.push(published);
    }
    check_spelling(draft);
    draft.cluster.names.extend(routes(draft, spec).filter(|_| has_own_dns).map(|domain| ("routes", domain)));

    // A service that is misnamed has its own finding, and KubeVirt's get defaults.
    let is_known = |entry: &Node| {
        let is_listed = |name: &str| matches!(name, "OIDC" | "OVNSbDb") || SERVICES.iter().any(|(own, _)| *own == name);
        entry.word_at("service").is_some_and(|name| is_listed(name.value))
    };
    let is_whole = draft.keys_fit && spec.get("services").is_none_or(is_plain_list) && entries.iter().all(is_known);
    if is_whole && !missing.is_empty() && !matches!(&*platform, "" | "kubevirt" | "ibmcloud") {
        let span = spec.entry("services").map_or(draft.fleet.span, |entry| entry.key.span);
        let message = format!("the HostedCluster does not publish {}", spelling::and_list(missing));
        let advice = "List APIServer, OAuthServer, Konnectivity and Ignition under `services`.";
        draft.refuse("hypershift/not-published", message, span, "every cluster needs four services", advice);
    }
}

/// Any name will do, so this is only a suspicion, for when the files hold no DNS.
fn check_spelling(draft: &mut Draft<'_>) {
    let (Some(domain), Some(base)) = (draft.cluster.domain(), &draft.cluster.base_domain) else { return };
    let is_near = |name: &&Spanned<Name>| {
        let Some((own, rest)) = name.value.parent().and_then(|parent| parent.split_once('.')) else { return false };
        let label = domain.value.first_label();
        (own == label && is_slip(rest, &base.value)) || (rest == &*base.value && is_slip(own, label))
    };
    if let Some(name) = draft.cluster.names.iter().map(|(_, name)| name).find(is_near) {
        let message = format!("{} lies nearly, but not quite, in the cluster's domain {}", name.value, domain.value);
        let defect = Defect::of("hypershift/near-domain", message, name.span, "a service is published here")
            .label(domain.span, "the cluster's name")
            .label(base.span, "its base domain");
        draft.facts.defects.push(defect.help("One of them is probably mistyped, and would not resolve."));
    }
}

fn publish<'n>(
    draft: &mut Draft<'_>,
    spec: &Node,
    service: &'static str,
    strategy: &'n Node,
    hostnames: &mut FxHashMap<&'n str, Span>,
) -> Option<Published> {
    let kind = strategy.word_at("type")?;
    let api_port = || spec.at("networking.apiServer.port").map_or(Some(6443), Node::number);
    let (key, is_required, port) = match kind.value {
        "NodePort" => ("nodePort.address", true, strategy.at("nodePort.port").and_then(Node::number)),
        "Route" => ("route.hostname", service == API, Some(443)),
        "LoadBalancer" => ("loadBalancer.hostname", false, api_port().filter(|_| service == API)),
        "None" | "S3" => {
            let message = format!("{service} cannot be published as {}", kind.value);
            let advice = "Write Route, NodePort or LoadBalancer.";
            draft.refuse("hypershift/not-published", message, kind.span, "nothing could reach it", advice);
            return None;
        }
        _ => return None,
    };
    let is_hidden = strategy.entries().iter().any(|entry| entry.value.is_unknown());
    if is_required && draft.keys_fit && !is_hidden && strategy.at(key).is_none_or(|host| host.raw() == Some("")) {
        let message = format!("{service} is published by {} and has no `{key}`", kind.value);
        draft.refuse(
            "hypershift/not-published",
            message,
            kind.span,
            "this needs it",
            "Add the name that leads to the hub.",
        );
    }
    let written = strategy.word_at(key);
    if let Some(name) = written.filter(|_| kind.value != "NodePort")
        && let Some(first) = hostnames.insert(name.value, name.span)
    {
        let message = format!("two services are published as {}", name.value);
        let defect =
            refused("hypershift/hostname-twice", message, name.span, "this one", "Give each a name of its own.");
        draft.facts.defects.push(defect.label(first, "and this one"));
    }
    let host = written.filter(|host| host.value.parse::<IpAddr>().is_ok() || is_valid_name(draft, key, *host));
    let host = host.map(|host| host.map(Host::new));
    let ports = match (port.filter(|&port| port != 0), kind.value) {
        (Some(port), _) => port.to_string(),
        (None, "NodePort") => format!("{}-{}", NODE_PORTS.start(), NODE_PORTS.end()),
        (None, _) => String::new(),
    };
    if (service, kind.value) == (API, "NodePort") {
        check_node_port(draft, spec, host.as_ref(), strategy.at("nodePort.port"));
    }
    Some(Published { service, host, ports })
}

fn check_node_port(draft: &mut Draft<'_>, spec: &Node, host: Option<&Spanned<Host>>, port: Option<&Node>) {
    let address = host.and_then(|host| Some(host.span.holding(host.value.address()?)));
    let covering = |address: Spanned<IpAddr>| {
        Some((address, draft.cluster.subnets_for(Purpose::Services).find(|own| own.network.contains(address.value))?))
    };
    if let Some((address, subnet)) = address.and_then(covering) {
        let message = format!("{subnet} covers {}, where the API is published", address.value);
        let advice = "Move the service network, or correct the address.";
        let defect = refused("hypershift/address-in-network", message, address.span, "the hub's address", advice);
        draft.facts.defects.push(defect.label(subnet.span, subnet.caption()));
    }
    let is_outside = |port: &&Node| port.number().is_some_and(|port| port != 0 && !NODE_PORTS.contains(&port));
    if let Some(port) = port.filter(is_outside).filter(|_| spec.at("configuration.network").is_none()) {
        let message = format!("{} is outside the usual range of node ports", port.raw().unwrap_or_default());
        let help =
            "Unless the hub has another range, the API is never published. Use 30000 to 32767, or leave the port out.";
        draft.facts.defects.push(Defect::of("hypershift/node-port", message, port.span, "the API's port").help(help));
    }
}

/// The domain of the cluster's routes, unless it has no router or the hub's router serves them.
fn routes(draft: &Draft<'_>, spec: &Node) -> Option<Spanned<Name>> {
    let is_passed_on = spec.at("platform.kubevirt.baseDomainPassthrough").is_some_and(|it| it.flag() != Some(false));
    if is_passed_on || spec.list_at("capabilities.disabled").iter().any(|name| name.raw() == Some("Ingress")) {
        return None;
    }
    match spec.at("configuration.ingress.domain").or_else(|| spec.at("configuration.ingress.appsDomain")) {
        Some(domain) if domain.raw() != Some("") => domain.word().map(|domain| domain.map(Name::new)),
        _ => draft.cluster.domain().map(|domain| domain.map(|domain| domain.child("apps"))),
    }
}
