//! The hosts that a policy's destinations stand for in one site.

use crate::infer::{Hostname, Install, NeededName, Node};
use crate::network::registries::Registry;
use crate::policy::proxy::{Destination, POLICY};
use crate::rules::cert::{full_name, mirrors};
use crate::site::cluster::Role;
use crate::site::{Host, Name};
use crate::source::Span;

const HTTPS: u16 = 443;

pub(super) struct Target {
    pub host: Host,
    pub port: u16,
    /// The domain of which `host` is only a sample.
    pub under: Option<Name>,
    /// Where it comes from, and what it is.
    pub place: Option<(Span, &'static str)>,
    /// The lines that give it its name or address.
    pub grounds: Vec<Span>,
    /// The files leave room for doubt that the name or address is meant.
    pub is_doubtful: bool,
}

impl Target {
    fn new(host: Host, span: Span, what: &'static str) -> Self {
        Self { host, port: HTTPS, under: None, place: Some((span, what)), grounds: vec![span], is_doubtful: false }
    }

    pub fn shown(&self) -> String {
        self.under.as_ref().map_or_else(|| self.host.to_string(), |domain| format!("*.{domain}"))
    }

    /// The entry that exempts it in every client.
    pub fn entry(&self, install: &Install<'_>) -> String {
        let domain = install.domain.as_ref().map(|domain| &domain.value);
        let own =
            domain.filter(|&domain| self.host.name().is_some_and(|name| name != domain && name.is_within(domain)));
        own.or(self.under.as_ref()).map_or_else(|| self.host.to_string(), |domain| format!(".{domain}"))
    }
}

pub(super) fn targets(install: &Install<'_>, destination: &Destination) -> Vec<Target> {
    let needed = |internal: bool| {
        let names = install.names.iter().filter(|name| name.need.internal == internal && name.need.leads_to.is_some());
        let target = |name: &NeededName<'_>| {
            let service = install.services.iter().find(|service| Some(service.need.front) == name.need.leads_to);
            Target {
                port: service.map_or(HTTPS, |service| service.port),
                under: name.wildcard.then(|| name.name.clone()),
                ..Target::new(Host::Name(name.sample.clone()), name.span, "the cluster's names follow from this")
            }
        };
        names.map(target).collect()
    };
    let named = |node: &Node<'_>| {
        let name = full_name(node)?;
        let own = if let Hostname::Known { name, .. } = &node.hostname { Some(name.span) } else { None };
        let is_doubtful = !node.records.is_empty() && node.records.iter().all(|record| record.name != name);
        let grounds = node.records.iter().map(|record| record.span).chain(own).collect();
        Some(Target { grounds, is_doubtful, ..Target::new(Host::Name(name), node.span, "a node") })
    };
    let addressed = |node: &Node<'_>| {
        // The machine networks are exempt, so either they or the address are wrong.
        node.address
            .map(|own| Target { is_doubtful: true, ..Target::new(Host::Address(own.value), own.span, "a node") })
    };
    let unplaced = |name: Name, under| {
        vec![Target {
            host: Host::Name(name),
            port: HTTPS,
            under,
            place: None,
            grounds: Vec::new(),
            is_doubtful: false,
        }]
    };
    match destination {
        Destination::ClusterNames => needed(false),
        Destination::InternalNames => needed(true),
        Destination::NodeNames => {
            install.nodes.iter().filter(|node| !node.is(Role::Bootstrap)).filter_map(named).collect()
        }
        Destination::MasterNames => install.nodes_in(Role::ControlPlane).filter_map(named).collect(),
        // The machine networks are exempt, and one that is unknown may hold any node.
        Destination::NodeAddresses if install.cluster.is_none_or(|cluster| cluster.machine_networks.is_empty()) => {
            Vec::new()
        }
        Destination::NodeAddresses => install.nodes.iter().filter_map(addressed).collect(),
        Destination::Mirrors => {
            let private = mirrors(install).into_iter().filter(|mirror| !POLICY.is_public_registry(&mirror.host));
            let target = |mirror: Registry<'_>| Target {
                port: mirror.port.unwrap_or(HTTPS),
                ..Target::new(mirror.host, mirror.span, "the mirror registry")
            };
            private.map(target).collect()
        }
        Destination::Endpoints => {
            let endpoints =
                install.cluster.iter().flat_map(|cluster| &cluster.endpoints).filter(|endpoint| endpoint.tls);
            let targets = endpoints.filter_map(|endpoint| {
                let target =
                    Target::new(endpoint.host.value.clone(), endpoint.host.span, "the cluster connects to this");
                Some(Target { port: endpoint.port?, ..target })
            });
            targets.collect()
        }
        Destination::Name(name) => unplaced(Name::new(name), None),
        Destination::Domain(domain) => unplaced(Name::new(domain).child("any"), Some(Name::new(domain))),
    }
}
