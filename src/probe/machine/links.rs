//! Interfaces, addresses, routes and listeners, from the kernel's tables.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};

use ipnetwork::{IpNetwork, Ipv4Network};

use super::root::Root;
use crate::site::system::System;
use crate::site::system::snapshot::{DefaultRoute, Link};
use crate::source::sorted;

/// Interfaces for a machine's own guests and containers, whose addresses repeat on every machine.
const INTERNAL: [&str; 9] = ["lo", "br-", "cni", "docker", "flannel", "ovn-", "podman", "tun", "virbr"];

struct Route<'t> {
    interface: &'t str,
    to: Ipv4Network,
    gateway: Option<Ipv4Addr>,
    metric: u32,
}

fn rows(table: &str) -> impl Iterator<Item = Vec<&str>> {
    table.lines().map(|line| line.split_ascii_whitespace().collect())
}

fn ipv4(hex: &str) -> Option<Ipv4Addr> {
    u32::from_str_radix(hex, 16).ok().map(|bits| bits.to_ne_bytes().into())
}

fn ipv6(hex: &str) -> Option<Ipv6Addr> {
    u128::from_str_radix(hex, 16).ok().map(Ipv6Addr::from_bits)
}

fn route<'t>(row: &[&'t str]) -> Option<Route<'t>> {
    let &[interface, to, gateway, _, _, _, metric, mask, ..] = row else { return None };
    Some(Route {
        interface,
        to: Ipv4Network::with_netmask(ipv4(to)?, ipv4(mask)?).ok()?,
        gateway: ipv4(gateway).filter(|gateway| !gateway.is_unspecified()),
        metric: metric.parse().ok()?,
    })
}

/// Those that have an address or a default route.
pub(super) fn read(root: &Root<'_>, configured: Option<&System>) -> Option<Vec<Link>> {
    let table = root.text("proc/net/route")?;
    let routes: Vec<Route<'_>> = rows(&table).filter_map(|row| route(&row)).collect();
    let addresses = addresses(root, &routes);
    let ipv6_routes = root.text("proc/net/ipv6_route").unwrap_or_default();
    let defaults = routes.iter().filter(|route| route.to.prefix() == 0);
    let mut defaults: Vec<(&str, Option<IpAddr>, u32)> =
        defaults.map(|route| (route.interface, route.gateway.map(IpAddr::V4), route.metric)).collect();
    if defaults.is_empty() {
        defaults.extend(rows(&ipv6_routes).filter_map(|row| match row[..] {
            [_, "00", _, _, gateway, metric, _, _, _, interface] if interface != "lo" => {
                Some((interface, ipv6(gateway).map(IpAddr::V6), u32::from_str_radix(metric, 16).ok()?))
            }
            _ => None,
        }));
    }
    let names = addresses.iter().map(|(name, _)| name.as_str());
    let names = names.filter(|name| !INTERNAL.iter().any(|start| name.starts_with(start)));
    let names = sorted(names.chain(defaults.iter().map(|&(name, ..)| name)));
    let link = |name: &str| {
        let connection = configured.and_then(|system| system.connections.iter().find(|own| own.name == name));
        let default = defaults.iter().filter(|(own, ..)| *own == name).min_by_key(|(.., metric)| *metric);
        Link {
            name: name.to_owned(),
            mac: root.line(&format!("sys/class/net/{name}/address")).filter(|mac| !mac.is_empty()),
            addresses: addresses.iter().filter(|(own, _)| own == name).map(|&(_, address)| address).collect(),
            dhcp: has_lease(root, name).then_some(true).or(connection.map(|own| own.dhcp.is_some())),
            nm_controlled: connection.map(|own| own.unmanaged.is_none()),
            default_route: default.map(|&(_, gateway, metric)| DefaultRoute { gateway, metric }),
        }
    };
    Some(names.into_iter().map(link).collect())
}

/// Each with its interface, which for IPv4 is the one that has a route to the subnet.
fn addresses(root: &Root<'_>, routes: &[Route<'_>]) -> Vec<(String, IpNetwork)> {
    let trie = root.text("proc/net/fib_trie").unwrap_or_default();
    let local = trie.lines().zip(trie.lines().skip(1)).filter(|(_, next)| next.trim() == "/32 host LOCAL");
    let local: Vec<Ipv4Addr> = sorted(local.filter_map(|(line, _)| line.rsplit(' ').next()?.parse().ok()));
    let on_link = local.into_iter().filter(|address| !address.is_loopback()).filter_map(|address| {
        let direct = routes
            .iter()
            .filter(|route| route.gateway.is_none() && route.to.prefix() > 0 && route.to.contains(address));
        // With no subnet of its own, an address belongs to the way out.
        let (route, prefix) = match direct.max_by_key(|route| route.to.prefix()) {
            Some(route) => (route, route.to.prefix()),
            None => (routes.iter().find(|route| route.to.prefix() == 0)?, 32),
        };
        Some((route.interface.to_owned(), IpNetwork::new(address.into(), prefix).ok()?))
    });
    let table = root.text("proc/net/if_inet6").unwrap_or_default();
    let global = rows(&table).filter_map(|row| match row[..] {
        [address, _, prefix, "00", _, name] => {
            Some((name.to_owned(), IpNetwork::new(ipv6(address)?.into(), u8::from_str_radix(prefix, 16).ok()?).ok()?))
        }
        _ => None,
    });
    on_link.chain(global).collect()
}

/// Keyfiles are for root's eyes only, but leases are not.
fn has_lease(root: &Root<'_>, name: &str) -> bool {
    root.line(&format!("sys/class/net/{name}/ifindex")).is_some_and(|index| {
        root.has(&format!("run/systemd/netif/leases/{index}"))
            || root.text(&format!("run/NetworkManager/devices/{index}")).is_some_and(|state| state.contains("[dhcp4]"))
    })
}

pub(super) fn listening_ports(root: &Root<'_>) -> Option<Vec<u16>> {
    const LISTEN: &str = "0A";
    let tables = root.text("proc/net/tcp")? + &root.text("proc/net/tcp6").unwrap_or_default();
    let ports = rows(&tables).filter_map(|row| match row[..] {
        [_, local, _, LISTEN, ..] => u16::from_str_radix(local.rsplit(':').next()?, 16).ok(),
        _ => None,
    });
    Some(sorted(ports))
}
