//! The entries of `no_proxy`, which no two clients read alike.

use std::net::IpAddr;

use ipnetwork::IpNetwork;
use serde::Deserialize;

use crate::formats::url;
use crate::site::Host;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Client {
    /// The installer, `oc`, CRI-O and every operator.
    Go,
    Curl,
    /// urllib, and so Ansible.
    Python,
}

/// What an entry tries to be.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Form {
    /// A name, a domain or an address.
    Plain,
    /// `*.domain`, or `*` among other entries.
    Starred,
    Network,
    WithPort,
    /// `[fd00::1]`.
    Bracketed,
    /// Several entries with only spaces between them.
    Spaced,
    /// No client reads it; with a clause that says why.
    Void(&'static str),
}

pub const PART_OF_ADDRESS: &str = "part of an address matches nothing";

/// The items between commas, trimmed, without the empty ones.
pub fn entries(list: &str) -> impl Iterator<Item = &str> {
    list.split(',').map(str::trim_ascii).filter(|entry| !entry.is_empty())
}

pub fn form(entry: &str) -> Form {
    let is_numeric = entry.bytes().all(|byte| byte.is_ascii_digit() || byte == b'.');
    match entry {
        _ if url::has_scheme(entry) => Form::Void("an entry is a host, not a URL"),
        _ if entry.contains([';', '|']) => Form::Void("only commas separate entries"),
        _ if !entry.is_ascii() || entry.contains(['"', '\'']) => Form::Void("it holds a character that no name has"),
        _ if entry.contains([' ', '\t', '\n']) => Form::Spaced,
        _ if network(entry).is_some() => Form::Network,
        _ if entry.contains('/') => Form::Void("a network is written as in 10.0.0.0/24"),
        _ if entry.strip_prefix("*.").unwrap_or(entry).contains('*') && entry != "*" => {
            Form::Void("a star is no wildcard there")
        }
        _ if entry.starts_with('*') => Form::Starred,
        _ if is_numeric && entry.parse::<IpAddr>().is_err() => Form::Void(PART_OF_ADDRESS),
        _ if Host::with_port(entry).1.is_some() => Form::WithPort,
        _ if entry.starts_with('[') => Form::Bracketed,
        _ => Form::Plain,
    }
}

fn network(entry: &str) -> Option<IpNetwork> {
    let (address, prefix) = entry.split_once('/')?;
    IpNetwork::new(address.parse().ok()?, prefix.parse().ok()?).ok()
}

/// The entry that sends a client straight to `host`. A port other than 443 is spelt out in the URL.
pub fn exempting<'l>(client: Client, list: &'l str, host: &Host, port: u16) -> Option<&'l str> {
    if list == "*" {
        return Some(list);
    }
    match client {
        Client::Go => entries(list).find(|entry| go(entry, host, port)),
        // From 8.9 curl stops at a space that no comma follows.
        Client::Curl => {
            let read = entries(list).position(|entry| entry.contains([' ', '\t'])).map_or(usize::MAX, |last| last + 1);
            let mut words = entries(list).take(read).filter_map(|entry| entry.split_ascii_whitespace().next());
            words.find(|entry| curl(entry, host))
        }
        Client::Python => {
            let bare = match host {
                Host::Address(IpAddr::V6(address)) => format!("[{address}]"),
                _ => host.to_string(),
            };
            let spelt = if port == 443 { bare.clone() } else { format!("{bare}:{port}") };
            entries(list)
                .find(|entry| [&bare, &spelt].iter().any(|host| is_within(host, entry.trim_start_matches('.'))))
        }
    }
}

fn go(entry: &str, host: &Host, port: u16) -> bool {
    let with_port = entry.rsplit_once(':').filter(|(before, _)| !before.contains(':') || before.ends_with(']'));
    let named = match with_port {
        Some((_, only)) if only.parse() != Ok(port) => return false,
        Some((before, _)) => before.trim_matches(['[', ']']),
        None => entry,
    };
    match host {
        _ if entry == "*" => true,
        Host::Address(address) => {
            named.parse() == Ok(*address) || network(entry).is_some_and(|network| network.contains(*address))
        }
        Host::Name(name) => match named.strip_prefix("*.").or(named.strip_prefix('.')) {
            Some(domain) => name.len() > domain.len() && is_within(name, domain),
            None => is_within(name, named),
        },
    }
}

fn curl(entry: &str, host: &Host) -> bool {
    match host {
        Host::Address(address) => {
            entry.parse() == Ok(*address)
                || (address.is_ipv4() && network(entry).is_some_and(|network| network.contains(*address)))
        }
        Host::Name(name) => is_within(name, entry.trim_matches('.')),
    }
}

fn is_within(name: &str, domain: &str) -> bool {
    let split = name.len().checked_sub(domain.len()).and_then(|at| name.split_at_checked(at));
    split.is_some_and(|(rest, end)| end.eq_ignore_ascii_case(domain) && (rest.is_empty() || rest.ends_with('.')))
}
