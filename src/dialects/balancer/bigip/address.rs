//! Addresses with route domains, and ports with names.

use std::net::IpAddr;
use std::ops::RangeInclusive;

use ipnetwork::IpNetwork;

use crate::dialects::balancer::port_range;
use crate::finding::Defect;
use crate::site::Host;
use crate::site::balancer::{Bound, MemberPort};
use crate::source::Spanned;

pub(super) const EVERY_PORT: RangeInclusive<u16> = 1..=u16::MAX;

/// Those of a cluster, and those that are easily put in their place. 22623 has no name.
const PORT_NAMES: [(&str, u16); 10] = [
    ("http", 80),
    ("https", 443),
    ("snpp", 444),
    ("jetcmeserver", 1936),
    ("pharos", 4443),
    ("sun-sr-https", 6443),
    ("irdmi", 8000),
    ("webcache", 8080),
    ("pcsync-https", 8443),
    ("tungsten-https", 9443),
];

/// `10.0.0.0%12/24` gives the network, and route domain 12.
fn parts(text: &str) -> (Option<IpNetwork>, u16) {
    let (address, length) = text.split_at(text.find('/').unwrap_or(text.len()));
    let (address, domain) = address.split_once('%').unwrap_or((address, "0"));
    let address = match address {
        "any" => "0.0.0.0",
        "any6" => "::",
        _ => address,
    };
    let network = address.parse::<IpAddr>().ok().and_then(|_| [address, length].concat().parse().ok());
    (network, domain.parse().unwrap_or_default())
}

pub(super) fn network(text: &str) -> Option<IpNetwork> {
    parts(text).0
}

pub(super) fn route_domain(text: &str) -> u16 {
    parts(text).1
}

pub(super) fn host(text: &str) -> Option<Host> {
    network(text).map(|network| network.ip()).filter(|address| !address.is_unspecified()).map(Host::Address)
}

pub(super) fn bound(text: &str) -> Bound {
    match network(text) {
        Some(any) if any.ip().is_unspecified() => Bound::Any { ipv4: any.is_ipv4(), ipv6: any.is_ipv6() },
        Some(one) if one == IpNetwork::from(one.ip()) => Bound::Only(Host::Address(one.ip())),
        _ => Bound::Unknown,
    }
}

/// For digits and dots that make no address.
pub(super) fn mistyped(text: Spanned<&str>) -> Option<Defect> {
    let is_meant = text.value.contains('.') && text.value.chars().all(|c| c.is_ascii_digit() || ".%".contains(c));
    (is_meant && network(text.value).is_none()).then(|| {
        Defect::of("bigip/invalid-address", format!("`{}` is not an address", text.value), text.span, "invalid")
            .help("The BIG-IP would refuse it. Correct the address.")
    })
}

pub(super) fn ports(text: &str) -> Option<RangeInclusive<u16>> {
    let named = PORT_NAMES.iter().find(|(name, _)| *name == text).map(|&(_, port)| port..=port);
    if matches!(text, "any" | "0" | "*") { Some(EVERY_PORT) } else { named.or_else(|| port_range(text)) }
}

pub(super) fn member_port(text: &str) -> MemberPort {
    match ports(text) {
        Some(ports) if ports == EVERY_PORT => MemberPort::Offset(0),
        Some(ports) => MemberPort::Fixed(*ports.start()),
        None => MemberPort::Unknown,
    }
}

/// `name:443`, or with IPv6 `fd00::5.443`. The port is empty if there is none.
pub(super) fn split_port(text: Spanned<&str>) -> (Spanned<&str>, Spanned<&str>) {
    let mark = if text.value.matches(':').count() == 1 { ':' } else { '.' };
    let (host, port) = text.value.rsplit_once(mark).unwrap_or((text.value, ""));
    let end = text.value.len();
    (text.span.part(0..host.len()).holding(host), text.span.part(end - port.len()..end).holding(port))
}

/// A name without its partition and folder.
pub(super) fn leaf(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}
