//! The hosts of a cluster: a node of a ClusterInstance, or a BareMetalHost with its NMStateConfig.

use super::draft::Draft;
use super::resource::Resource;
use super::validate;
use crate::dialects::cluster::assisted_service::role_named;
use crate::dialects::host::nmstate;
use crate::finding::Defect;
use crate::formats::yaml::Node;
use crate::site::Mac;
use crate::site::agent::{Card, Wiring, parse_mac};
use crate::site::cluster::{Endpoint, Role};
use crate::site::fleet::{FleetHost, Form};
use crate::site::machine::{Machine, Witness};
use crate::source::{File, Maybe, Span, Spanned, placeholder};

const HOSTNAME: &str = "bmac.agent-install.openshift.io/hostname";
const ROLE: &str = "bmac.agent-install.openshift.io/role";

/// A host as both the fleet's rules and the general ones see it.
struct HostViews {
    host: FleetHost,
    machine: Machine,
}

impl HostViews {
    fn new(name: Spanned<String>, hostname: Option<&Node>, role: Option<&Node>) -> Self {
        let role = role.and_then(Node::word).and_then(|name| Some(name.span.holding(role_named(name.value)?)));
        let hostname = hostname.map(|node| node.span.holding(node.word().map(|name| name.value.to_owned())));
        let machine = Machine { hostname, ..Machine::new(Witness::Installer, name.span) };
        let host = FleetHost {
            name: name.value,
            span: name.span,
            role,
            role_is_default: false,
            bmc: None,
            boot_mac: None,
            secure_boot: None,
            wiring: None,
        };
        Self { host, machine }
    }
}

impl Draft<'_> {
    pub fn add_node(&mut self, file: &File, node: &Node) {
        let name = node.word_at("hostName").unwrap_or(node.head().holding("a node")).map(str::to_owned);
        let mut views = HostViews::new(name, node.get("hostName"), node.get("role"));
        if node.get("role").is_none_or(|role| role.raw() == Some("")) && self.keys_fit {
            views.host.role = Some(views.host.span.holding(Role::ControlPlane));
            views.host.role_is_default = true;
        }
        // The standard templates switch the check of the BMC's certificate off.
        self.read_boot(&mut views, node, "bmcAddress", false);
        self.check_ignition(file, node);
        validate::json(node, "installerArgs", &mut self.facts.defects);
        // For an empty one the generator writes no NMStateConfig, and the host uses DHCP.
        let is_written = |network: &&Node| self.fleet.form != Form::SiteConfig || !is_hollow(network);
        if let Some(network) = node.get("nodeNetwork").filter(is_written) {
            self.read_network(&mut views, file, network);
        }
        self.add(views);
    }

    pub fn add_host(&mut self, host: Option<&Resource<'_>>, network: Option<&Resource<'_>>) {
        let Some(named) = host.or(network) else { return };
        let mut views = HostViews::new(named.title(), named.annotation(HOSTNAME), named.annotation(ROLE));
        views.machine.label = named.name().map(|name| name.map(str::to_owned));
        if let Some(host) = host {
            let verifies =
                host.spec().at("bmc.disableCertificateVerification").is_none_or(|off| off.flag() == Some(false));
            self.read_boot(&mut views, host.spec(), "bmc.address", verifies);
        }
        if let Some(network) = network {
            self.read_network(&mut views, network.file, network.spec());
        }
        self.add(views);
    }

    fn add(&mut self, HostViews { host, mut machine }: HostViews) {
        machine.roles.extend(host.role);
        let cards = host.wiring.iter().flat_map(|wiring| &wiring.cards).filter_map(|card| card.mac.into_known());
        machine.macs.extend(
            host.boot_mac
                .into_iter()
                .chain(cards.filter(|mac| host.boot_mac.is_none_or(|boot| boot.value != mac.value))),
        );
        self.facts.machines.push(machine);
        self.fleet.hosts.push(host);
    }

    fn read_boot(&mut self, views: &mut HostViews, spec: &Node, bmc_path: &str, verifies: bool) {
        let bmc = spec.word_at(bmc_path);
        self.cluster.endpoints.extend(bmc.map(|address| Endpoint::of_bmc(address, verifies)));
        views.machine.bmc = bmc.map(|address| Endpoint::of_bmc(address, verifies).host);
        views.host.bmc = bmc.map(|address| address.map(str::to_owned));
        views.host.boot_mac = self.mac(spec.get("bootMACAddress"), views.host.span).into_known();
        views.host.secure_boot =
            spec.word_at("bootMode").filter(|mode| mode.value == "UEFISecureBoot").map(|mode| mode.span);
    }

    fn read_network(&mut self, views: &mut HostViews, file: &File, network: &Node) {
        if self.keys_fit && !placeholder::is_unrendered(&file.text) {
            self.facts.defects.extend(empty_part(&views.host, network));
        }
        let card = |card: &Node| Card {
            name: card.word_at("name").map_or(card.span.holding(None), |name| name.map(|name| Some(name.to_owned()))),
            mac: self.mac(card.get("macAddress"), card.span),
        };
        let cards = network.list_at("interfaces").iter().map(card).collect();
        let Some(config) = network.get("config").or(Some(network).filter(|network| network.is_unknown())) else {
            return;
        };
        let outcome = nmstate::read(file, config, &mut views.machine, &mut self.facts.defects);
        self.unknown_network_keys.extend(outcome.unknown_keys);
        views.host.wiring =
            Some(Wiring { host: views.host.name.clone(), cards, ports: outcome.ports, is_whole: outcome.is_whole });
    }

    fn mac(&mut self, node: Option<&Node>, otherwise: Span) -> Maybe<Mac> {
        let Some(text) = node.and_then(Node::word).filter(|text| !text.value.is_empty()) else {
            return otherwise.holding(None);
        };
        let mac = parse_mac(text.value);
        if mac.is_none() || !text.value.contains(':') {
            let message = format!("`{}` is not a MAC address with colons", text.value);
            let advice = "Write six pairs of hexadecimal digits between colons.";
            self.refuse("hub/invalid-mac", message, text.span, "this does not match the pattern", advice);
        }
        text.span.holding(mac.filter(|mac| !mac.is_blank()))
    }
}

/// assisted-service demands both in `ValidateStaticConfigParamsYAML`.
fn empty_part(host: &FleetHost, network: &Node) -> Option<Defect> {
    let is_empty = |key: &&str| !network.is_unknown() && !network.is_null() && network.get(key).is_none_or(is_hollow);
    let key = ["interfaces", "config"].into_iter().find(is_empty)?;
    let message = format!("the static network of {} has no `{key}`", host.name);
    let help = "The InfraEnv cannot build its image. Give `interfaces` and `config`, or remove the whole for DHCP.";
    Some(Defect::of("hub/empty-network-config", message, network.head(), "absent or empty here").help(help))
}

fn is_hollow(node: &Node) -> bool {
    node.is_null()
        || (node.scalar().is_none()
            && !node.is_unknown()
            && node.items().is_empty()
            && node.entries().iter().all(|entry| is_hollow(&entry.value)))
}

/// The MACs by which a BareMetalHost or an NMStateConfig knows its machine.
pub(super) fn macs<'r>(resource: &'r Resource<'_>) -> impl Iterator<Item = Mac> + 'r {
    let cards = resource.spec().list_at("interfaces").iter().filter_map(|card| card.get("macAddress"));
    cards
        .chain(resource.spec().get("bootMACAddress"))
        .filter_map(|mac| parse_mac(mac.raw()?))
        .filter(|mac| !mac.is_blank())
}
