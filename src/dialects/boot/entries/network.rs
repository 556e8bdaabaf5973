//! `ip=`, `nameserver=`, `bond=` and `vlan=`, as a machine's networking.

use std::net::IpAddr;

use ipnetwork::IpNetwork;

use super::wiring::{self, MOST_INTERFACES};
use crate::finding::Defect;
use crate::formats::kernel_arguments::{self as syntax, Argument, Ip, IpMistake, is_unresolved};
use crate::site::machine::{Gateway, Interface, InterfaceKind, Machine, Networking, Resolver};
use crate::source::spelling::count;
use crate::source::{File, Maybe, Span, words};

const FORM: &str = "Write `ip=<address>::<gateway>:<netmask>:<hostname>:<interface>:none`; the second field, for a \
                    peer, stays empty.";

pub fn read(file: &File, arguments: &[Argument<'_>], complete: bool, machine: &mut Machine, defects: &mut Vec<Defect>) {
    let networking =
        Networking { span: machine.span, interfaces: Vec::new(), gateways: Vec::new(), void_route: None, complete };
    let earlier_defects = defects.len();
    let mut reader = Reader { file, networking, servers: Vec::new(), hostname: None, defects };
    for argument in arguments {
        let span = file.span_of(argument.text);
        if words::lookalike(argument.text).is_some() {
            let message = "a kernel argument is not read as it looks";
            let defect = Defect::of("kernel-arguments/lookalike-character", message, span, "here");
            reader.fail(defect.naming_lookalikes(file));
            continue;
        }
        match argument.key {
            "ip" => reader.ip(argument.value, span),
            "nameserver" => reader.name_server(argument.value),
            "bond" | "team" | "bridge" => reader.aggregate(argument.value, span),
            "vlan" => reader.vlan(argument.value, span),
            // Routes and the firmware's settings may supply what seems to be missing.
            "rd.route" | "rd.iscsi.ibft" | "rd.net.dns" => reader.networking.complete = false,
            _ => {}
        }
    }
    let Reader { networking, servers, hostname, .. } = reader;
    if complete && defects.len() == earlier_defects {
        defects.extend(wiring::defect(arguments, &networking.interfaces));
    }
    let is_static = networking.interfaces.iter().any(|interface| !interface.addresses.is_empty());
    let is_leased = networking.interfaces.iter().any(|interface| interface.dhcp.is_some());
    machine.hostname = hostname;
    if !servers.is_empty() || (is_static && !is_leased && networking.complete) {
        machine.resolver = Some(Resolver { servers, search: Vec::new() });
    }
    if is_static || is_leased {
        machine.networking = Some(Networking { complete: networking.complete && !is_leased, ..networking });
    }
}

struct Reader<'r> {
    file: &'r File,
    networking: Networking,
    servers: Vec<Maybe<IpAddr>>,
    hostname: Option<Maybe<String>>,
    defects: &'r mut Vec<Defect>,
}

impl Reader<'_> {
    fn fail(&mut self, defect: Defect) {
        self.networking.complete = false;
        self.defects.push(defect);
    }

    /// The interface of this name, which several arguments may describe.
    fn interface(&mut self, name: Option<&str>, span: Span) -> &mut Interface {
        let interfaces = &mut self.networking.interfaces;
        let known =
            interfaces.iter().take(MOST_INTERFACES).position(|known| name.is_some() && known.name.as_deref() == name);
        let index = known.unwrap_or(interfaces.len());
        if known.is_none() {
            interfaces.push(Interface::new(span, name.map(str::to_owned), InterfaceKind::Ethernet));
        }
        &mut interfaces[index]
    }

    fn ip(&mut self, value: &str, span: Span) {
        let (file, ip) = (self.file, syntax::ip(value));
        if self.networking.interfaces.iter().all(|interface| interface.addresses.is_empty()) {
            self.networking.span = span;
        }
        if let Some(mistake) = ip.mistake {
            self.networking.complete = false;
            self.defects.extend(defect(mistake, span));
        }
        self.defects.extend(two_lengths(&ip, span));
        match ip.hostname {
            Some(name) => {
                self.hostname = Some(file.span_of(name).holding((!is_unresolved(name)).then(|| name.to_owned())))
            }
            None if ip.mistake.is_some() => drop(self.hostname.get_or_insert(span.holding(None))),
            None => {}
        }
        self.networking.gateways.extend(ip.gateway.map(|gateway| Gateway {
            address: file.span_of(gateway).holding(syntax::address(gateway)),
            interface: ip.interface.map(|name| file.span_of(name).holding(name.to_owned())),
        }));
        ip.name_servers.iter().for_each(|server| self.name_server(server));
        let interface = self.interface(ip.interface, span);
        interface.addresses.extend(ip.address.map(|address| file.span_of(address).holding(network(&ip))));
        interface
            .prefix_lengths
            .extend(ip.netmask.zip(network(&ip)).map(|(mask, own)| file.span_of(mask).holding(own)));
        interface.dhcp = interface.dhcp.or(ip.automatic.then_some(span));
        interface.mtu = ip.mtu.and_then(|mtu| Some(file.span_of(mtu).holding(mtu.parse().ok()?))).or(interface.mtu);
    }

    fn name_server(&mut self, text: &str) {
        let server = self.file.span_of(text).holding(syntax::address(text));
        if server.value.is_none() && !is_unresolved(text) {
            let message = format!("the name server `{text}` is not one address");
            let defect =
                Defect::of("kernel-arguments/invalid-nameserver", message, server.span, "this is passed over at boot");
            return self.defects.push(defect.help("Give each server a `nameserver=<address>` of its own."));
        }
        self.servers.push(server);
    }

    fn aggregate(&mut self, value: &str, span: Span) {
        let (file, aggregate) = (self.file, syntax::aggregate(value));
        let ports = aggregate.ports.iter().map(|port| file.span_of(port).holding((*port).to_owned())).collect();
        let interface = self.interface(Some(aggregate.name), span);
        let mode = aggregate.mode.filter(|mode| !is_unresolved(mode));
        let mode = mode.map(|mode| file.span_of(mode).holding(InterfaceKind::bond_mode(mode)));
        interface.kind = InterfaceKind::Aggregate { ports, mode };
        interface.mtu =
            aggregate.mtu.and_then(|mtu| Some(file.span_of(mtu).holding(mtu.parse().ok()?))).or(interface.mtu);
    }

    fn vlan(&mut self, value: &str, span: Span) {
        match value.split_once(':') {
            Some((name, parent)) => {
                let parent = self.file.span_of(parent).holding(parent.to_owned());
                let id = InterfaceKind::id_in(name).map(|id| self.file.span_of(name).holding(id));
                self.interface(Some(name), span).kind = InterfaceKind::Vlan { parent, id };
            }
            None if is_unresolved(value) => {}
            None => {
                let message = format!("`vlan={value}` names no parent interface");
                let defect = Defect::of("kernel-arguments/vlan-without-parent", message, span, "no VLAN is made");
                self.fail(defect.help("Write `vlan=<interface>.<id>:<interface>`, as in `vlan=eno1.100:eno1`."));
            }
        }
    }
}

fn network(ip: &Ip<'_>) -> Option<IpNetwork> {
    let (address, suffix) =
        ip.address?.split_once('/').map_or((ip.address?, None), |(address, length)| (address, Some(length)));
    IpNetwork::new(syntax::address(address)?, syntax::prefix_length(ip.netmask.or(suffix)?)?).ok()
}

/// NetworkManager takes `<address>/<length>`, but only where the netmask field is empty.
fn two_lengths(ip: &Ip<'_>, span: Span) -> Option<Defect> {
    let suffix: u8 = ip.address?.split_once('/')?.1.trim_end_matches(']').parse().ok()?;
    let length = syntax::prefix_length(ip.netmask?).filter(|&length| length != suffix && ip.mistake.is_none())?;
    let message = format!("`ip=` has /{suffix} after the address, and a netmask of /{length}");
    let defect = Defect::of("kernel-arguments/two-prefix-lengths", message, span, "only the netmask counts");
    Some(defect.help(format!("Remove `/{suffix}`, and put the subnet's netmask in the fourth field.")))
}

fn defect(mistake: IpMistake<'_>, span: Span) -> Option<Defect> {
    let shifted = "every later value lands in the wrong field";
    let (code, message, label) = match mistake {
        IpMistake::Unknown => return None,
        IpMistake::TooFewFields(missing) => {
            ("kernel-arguments/ip-field-count", format!("`ip=` has {} too few", count(missing, "field")), shifted)
        }
        IpMistake::TooManyFields(extra) => {
            ("kernel-arguments/ip-field-count", format!("`ip=` has {} too many", count(extra, "field")), shifted)
        }
        IpMistake::UnbracketedIpv6 => (
            "kernel-arguments/ipv6-without-brackets",
            "`ip=` has an IPv6 address without brackets".to_owned(),
            "its colons are read as the ends of fields; write [fd00::10]",
        ),
        IpMistake::GatewayAsPeer(peer) => (
            "kernel-arguments/gateway-in-peer-field",
            format!("`ip=` has {peer} in the peer field, and no gateway"),
            "the gateway belongs in the third field",
        ),
        IpMistake::Invalid { field, text } => (
            "kernel-arguments/invalid-ip-field",
            format!("`ip=` has `{text}` in the {field} field"),
            "the interface is not set up",
        ),
        IpMistake::UnknownMethod(method) => (
            "kernel-arguments/unknown-ip-method",
            format!("`ip=` ends in `{method}`, which is neither `none` nor `dhcp`"),
            "older images stop here, and newer ones guess",
        ),
    };
    let help = format!("Without its network the machine cannot fetch its Ignition file. {FORM}");
    Some(Defect::of(code, message, span, label).help(help))
}
