//! Whether a client's question gets to a server's sources at all.

use std::net::IpAddr;

use super::answer::Refusal;
use crate::site::Name;
use crate::site::dns::reach::{ListEntry, Listener, Pattern, Reach};
use crate::site::observed::DNS_PORT;

pub(super) fn refusal(reach: &Reach, server_address: Option<IpAddr>, client: IpAddr, name: &Name) -> Option<Refusal> {
    not_listening(reach, server_address, client).or_else(|| denied(reach, client, name))
}

fn denied(reach: &Reach, client: IpAddr, name: &Name) -> Option<Refusal> {
    for rule in reach.clients.iter().filter(|rule| name.is_within(&rule.domain)) {
        match (rule.clients.matches(Some(client), client.is_loopback()), &rule.denial) {
            (Some(false), _) | (None, Some(_)) => {}
            (_, None) => return None,
            (Some(true), Some(denial)) => {
                let (reason, remedy) = (format!("{} {client}", denial.reason), (denial.remedy)(client));
                return Some(Refusal {
                    span: denial.span,
                    reason,
                    remedy,
                    is_sure: denial.is_sure,
                    is_forwarded: false,
                });
            }
        }
    }
    None
}

fn not_listening(reach: &Reach, server_address: Option<IpAddr>, client: IpAddr) -> Option<Refusal> {
    let is_ipv6 = server_address.unwrap_or(client).is_ipv6();
    let listeners = || reach.listeners.iter().filter(|listener| listener.is_ipv6.is_none_or(|own| own == is_ipv6));
    let is_on_dns_port = |listener: &Listener| listener.port.is_none_or(|port| port == DNS_PORT);
    let may_serve = |listener: &&Listener| match server_address {
        Some(address) => listener.addresses.admits_own(address) != Some(false),
        None => reaches_beyond_loopback(&listener.addresses.list),
    };
    if listeners().filter(may_serve).any(is_on_dns_port) {
        return None;
    }
    let Listener { port, addresses, remedy, .. } = listeners().find(may_serve).or(listeners().next())?;
    let reason = match (*port, server_address) {
        (Some(port), _) if port != DNS_PORT => {
            format!("this makes it listen on port {port}, and clients ask on {DNS_PORT}")
        }
        _ if addresses.setting.is_empty() => "no address is named, so it listens only on loopback".to_owned(),
        (_, Some(address)) => format!("{addresses} leaves out {address}"),
        (_, None) => format!("{addresses} opens no address but loopback"),
    };
    Some(Refusal { span: addresses.span, reason, remedy: remedy.clone(), is_sure: true, is_forwarded: false })
}

fn reaches_beyond_loopback(list: &[ListEntry]) -> bool {
    list.iter().filter(|entry| !entry.denies).any(|entry| match &entry.pattern {
        Pattern::Network(network) => !network.ip().is_loopback(),
        Pattern::List(inner) => reaches_beyond_loopback(inner),
        Pattern::Signed => false,
        Pattern::Any | Pattern::Itself | Pattern::Attached | Pattern::Unknown => true,
    })
}
