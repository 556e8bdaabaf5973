//! A machine's `network/` folder in an installer's log bundle: what `hostname`, `ip addr` and `ip route` printed, and
//! its resolv.conf.

use std::collections::BTreeMap;
use std::net::IpAddr;

use ipnetwork::IpNetwork;

use crate::dialects::{Dialect, Document, Inputs};
use crate::formats::head::{FileHead, Recognition};
use crate::formats::resolv_conf;
use crate::site::cluster::Role;
use crate::site::machine::{Gateway, Interface, InterfaceKind, Machine, Networking, Resolver, Witness};
use crate::site::{Mac, Name};
use crate::source::{File, Spanned};

const KIND: &str = "gathered-network";
const FILES: [&str; 4] = ["hostname.txt", "ip-addr.txt", "ip-route.txt", "resolv.conf"];

pub(super) const DIALECT: Dialect = Dialect { kind: KIND, recognise, load, ..Dialect::DEFAULT };

/// The name and role of the machine whose file this is.
fn owner(file: &File) -> Option<(&str, Option<Role>)> {
    let mut folders = file.folder().strip_suffix("/network").filter(|_| FILES.contains(&file.name()))?.rsplit('/');
    match (folders.next()?, folders.next()) {
        (name, Some("control-plane")) => Some((name, Some(Role::ControlPlane))),
        (name, Some("compute")) => Some((name, Some(Role::Worker))),
        (name, Some("agent-host")) => Some((name, None)),
        (name @ "bootstrap", _) => Some((name, Some(Role::Bootstrap))),
        _ => None,
    }
}

fn recognise(head: &FileHead<'_>) -> Recognition {
    if owner(head.file).is_some() { Recognition::Certain } else { Recognition::No }
}

fn load<'a>(files: &[&'a File], _: &Inputs<'a>) -> Vec<Document> {
    let mut folders = BTreeMap::<&str, Vec<&File>>::new();
    files.iter().for_each(|&file| folders.entry(file.folder()).or_default().push(file));
    folders.values().filter_map(|files| read(files)).collect()
}

fn read(files: &[&File]) -> Option<Document> {
    let ((name, role), span) = (owner(files[0])?, files[0].first_line());
    let [hostname, addresses, routes, resolver] = FILES.map(|name| files.iter().find(|file| file.name() == name));
    let mut machine = Machine::new(Witness::OwnFiles, span);
    machine.label = Some(span.holding(name.to_owned()));
    machine.roles.extend(role.map(|role| span.holding(role)));
    // The bootstrap machine never registers, so its name does not matter.
    let hostname = hostname.filter(|_| role != Some(Role::Bootstrap));
    machine.hostname = hostname.and_then(|file| {
        let name = Some(file.text.trim()).filter(|name| !name.is_empty() && !name.contains(char::is_whitespace))?;
        Some(file.span_of(name).holding(Some(name.to_owned())))
    });
    machine.networking = addresses.map(|file| networking(file, routes.copied()));
    let macs = addresses.iter().flat_map(|file| machine.interfaces().iter().filter_map(|own| mac(file, own)));
    machine.macs = macs.collect();
    machine.resolver = resolver.and_then(|file| {
        let mut read = resolv_conf::read(file);
        // What a cache or the cluster's own name server on the machine would answer cannot be told.
        let is_own = |server: IpAddr| server.is_loopback() || machine.addresses().any(|own| own.value.ip() == server);
        let is_unknown = read.servers.first().is_some_and(|server| server.value.is_none_or(is_own));
        let search = read.search.drain(..).map(|domain| domain.map(Name::new)).collect();
        (!is_unknown).then_some(Resolver { servers: read.servers, search })
    });
    let mut document = Document::new(files[0], KIND);
    document.files.extend(files[1..].iter().map(|file| (file.id, KIND)));
    document.facts.machines.push(machine);
    Some(document)
}

fn networking(addresses: &File, routes: Option<&File>) -> Networking {
    let defaults = routes.iter().flat_map(|file| file.lines().map(move |line| (file, line)));
    let gateways = defaults.filter(|(_, line)| line.text.starts_with("default ")).map(|(file, line)| {
        let after = |word| line.text.split_whitespace().skip_while(|own| *own != word).nth(1);
        Gateway {
            address: line.span.holding(after("via").and_then(|address| address.parse().ok())),
            interface: after("dev").map(|name| file.span_of(name).holding(name.to_owned())),
        }
    });
    let gateways: Vec<Gateway> = gateways.collect();
    let mut interfaces = interfaces(addresses);
    // The others are the bridges of pods and containers, or lead to other networks.
    let has_route = |interface: &Interface| {
        gateways.iter().any(|gateway| gateway.interface.as_ref().map(|name| &name.value) == interface.name.as_ref())
    };
    match interfaces.iter().any(has_route) {
        true => interfaces.retain(has_route),
        false => interfaces.truncate(1),
    }
    // `ip route` shows only IPv4, so a missing gateway proves nothing.
    Networking { span: addresses.first_line(), interfaces, gateways, void_route: None, complete: false }
}

/// It stands in the interface's heading, or on the line after.
fn mac(file: &File, interface: &Interface) -> Option<Spanned<Mac>> {
    let lines = file.lines().skip_while(|line| line.span != interface.span).take(2);
    let word = lines.flat_map(|line| line.text.split_whitespace()).skip_while(|word| *word != "link/ether").nth(1)?;
    Some(file.span_of(word).holding(word.parse().ok()?))
}

/// Those that have an address of their own.
fn interfaces(file: &File) -> Vec<Interface> {
    let mut interfaces: Vec<Interface> = Vec::new();
    for line in file.lines() {
        let words: Vec<&str> = line.text.split_whitespace().collect();
        match (&words[..], interfaces.last_mut()) {
            (["inet" | "inet6", address, rest @ ..], Some(interface)) if rest.contains(&"global") => {
                // Floating addresses, and those of the overlay, come after the first of their family.
                let is_floating = |network: &IpNetwork| {
                    rest.contains(&"secondary")
                        || (interface.addresses.iter().flat_map(|own| own.value))
                            .any(|own| own.is_ipv4() == network.is_ipv4())
                };
                let own = address.parse().ok().filter(|network| !is_floating(network));
                interface.addresses.extend(own.map(|own| file.span_of(address).holding(Some(own))));
            }
            ([number, name, ..], _) if number.ends_with(':') && !line.text.starts_with(char::is_whitespace) => {
                let name = name.split([':', '@']).next().map(str::to_owned);
                interfaces.push(Interface::new(line.span, name, InterfaceKind::Other));
            }
            _ => {}
        }
    }
    interfaces.retain(|interface| !interface.addresses.is_empty());
    interfaces
}

#[cfg(test)]
mod tests {
    use crate::testing::Lab;

    fn gathered(name: &str, address: &str) -> Lab {
        let addresses = format!(
            "1: lo: <LOOPBACK,UP> mtu 65536\n    inet 127.0.0.1/8 scope host lo\n\
             2: ovn-k8s-mp0: <UP> mtu 1400\n    inet 10.128.0.2/23 scope global ovn-k8s-mp0\n\
             3: br-ex: <UP> mtu 1500\n    inet {address}/24 brd 10.10.0.255 scope global dynamic br-ex\n\
             \x20   inet 169.254.0.2/17 scope global br-ex\n"
        );
        let path = |file| format!("control-plane/{address}/network/{file}");
        Lab::dnsmasq()
            .write(&path("hostname.txt"), format!("{name}\n"))
            .write(&path("ip-addr.txt"), addresses)
            .write(&path("ip-route.txt"), "default via 10.10.0.1 dev br-ex proto dhcp metric 48\n")
    }

    #[test]
    fn a_gathered_machine_is_the_node_at_its_address() {
        gathered("master0.lab.example.test", "10.10.0.10").is_clean();
        gathered("localhost", "10.10.0.10").errs("dns/invalid-hostname", &["`localhost`"]);
    }
}
