//! `bind` lines.

use std::net::IpAddr;
use std::ops::RangeInclusive;

use super::complaints::Complaints;
use crate::dialects::balancer::port_range;
use crate::finding::Defect;
use crate::formats::haproxy::values::{self, Endpoint, Family};
use crate::formats::haproxy::{Line, Word, keywords};
use crate::formats::programs::Version;
use crate::site::balancer::{Bound, ClosedPort, Frontend, Listener};
use crate::site::{Host, Name};
use crate::source::{Span, placeholder};

pub(super) struct Bind {
    span: Span,
    address: Bound,
    ports: Option<RangeInclusive<u16>>,
    options: Options,
}

#[derive(Clone, Copy, Default)]
struct Options {
    ssl: Option<Span>,
    has_certificate: bool,
    accept_proxy: Option<Span>,
    v4v6: bool,
    v6only: bool,
    is_confined: bool,
}

impl Bind {
    pub fn terminates_tls(&self) -> bool {
        self.options.ssl.is_some()
    }

    pub fn into_listener(self, frontends: &[Frontend]) -> Listener {
        let Self { span, address, ports, options } = self;
        Listener {
            terminates_tls: options.ssl,
            expects_proxy_header: options.accept_proxy,
            is_confined: options.is_confined,
            ..Listener::new(span, address, ports, frontends)
        }
    }

    pub fn into_closed(self, reason: &'static str) -> Option<ClosedPort> {
        Some(ClosedPort { span: self.span, ports: self.ports?, reason })
    }
}

/// `words` are the list of addresses, then the options.
pub(super) fn read(line: Span, words: &[Word<'_>], complaints: &mut Complaints<'_>) -> Vec<Bind> {
    let list = &words[0];
    let options = match words.get(1) {
        Some(next) if next.text.contains(':') && !next.is_marked() => {
            let remedy = "Join the addresses with commas and no spaces, or give each a `bind` line.";
            let message = "a space splits the list of addresses";
            complaints.refuse("haproxy/space-in-address-list", message, next.span, "read as an option", remedy);
            Options::default()
        }
        _ => options(&words[1..], complaints),
    };
    let span = line.part(0..list.span.end() - line.start());
    let mut binds = Vec::new();
    for text in list.text.split(',').filter(|text| !text.is_empty()) {
        let endpoint = Endpoint::split(text);
        let ports = match (endpoint.family, endpoint.port) {
            (Family::NotTcp, _) => continue,
            (Family::Inherited, _) => None,
            (_, port) if placeholder::is_unknown(port.unwrap_or(text)) => None,
            (_, port) => port.and_then(port_range).or_else(|| {
                let remedy = "Write `:PORT` or `ADDRESS:PORT`, with a port from 1 to 65535.";
                let message = format!("`bind {text}` has no valid port");
                complaints.refuse("haproxy/invalid-port", message, list.span, "no port", remedy);
                None
            }),
        };
        let address = if ports.is_some() { bound(&endpoint, options, list.span, complaints) } else { Bound::Unknown };
        binds.push(Bind { span, address, ports, options });
    }
    binds
}

/// The ports of a line that has no effect.
pub(super) fn closed(line: &Line<'_>, reason: &'static str) -> impl Iterator<Item = ClosedPort> {
    let listed = line.text(1).split(',').filter_map(|text| port_range(Endpoint::split(text).port?));
    listed.map(move |ports| ClosedPort { span: line.span(), ports, reason })
}

fn bound(endpoint: &Endpoint<'_>, options: Options, span: Span, complaints: &mut Complaints<'_>) -> Bound {
    let any_ipv6 = Bound::Any { ipv4: options.v4v6 || !options.v6only, ipv6: true };
    match (endpoint.host, values::address(endpoint.host)) {
        ("" | "*", _) if endpoint.family == Family::Ipv6 => any_ipv6,
        (_, Some(IpAddr::V6(address))) if address.is_unspecified() => any_ipv6,
        ("" | "*", _) => Bound::Any { ipv4: true, ipv6: false },
        (_, Some(address)) if address.is_unspecified() => Bound::Any { ipv4: true, ipv6: false },
        (_, Some(address)) => Bound::Only(Host::Address(address)),
        (host, None) if placeholder::is_unknown(host) => Bound::Unknown,
        (host, None) if could_be_name(host) => Bound::Only(Host::Name(Name::new(host))),
        (host, None) => {
            let message = format!("`{host}` is not an address");
            complaints.refuse("haproxy/invalid-address", message, span, "invalid", "Correct it.");
            Bound::Unknown
        }
    }
}

pub(super) fn could_be_name(host: &str) -> bool {
    host.bytes().all(|byte| byte.is_ascii_alphanumeric() || matches!(byte, b'-' | b'.' | b'_'))
        && !host.bytes().all(|byte| byte.is_ascii_digit() || byte == b'.')
}

fn options(mut words: &[Word<'_>], complaints: &mut Complaints<'_>) -> Options {
    let mut options = Options::default();
    while let [word, ..] = words {
        let Some(keyword) = complaints.look_up(&keywords::BIND, word, "`bind` option") else { return options };
        if keyword.takes_value() && complaints.value(words).is_none() {
            return options;
        }
        match &*word.text {
            "ssl" => options.ssl = Some(word.span),
            "crt" | "crt-list" | "default-crt" | "generate-certificates" => options.has_certificate = true,
            "accept-proxy" => options.accept_proxy = Some(word.span),
            "v4v6" => options.v4v6 = true,
            "v6only" => options.v6only = true,
            "interface" | "namespace" => options.is_confined = true,
            _ => {}
        }
        words = &words[1 + usize::from(keyword.takes_value())..];
    }
    if let Some(ssl) = options.ssl.filter(|_| !options.has_certificate) {
        let message = "`bind` has `ssl` and no certificate, which HAProxy refuses before 3.2";
        let help = "To pass TLS through, remove `ssl`. To end TLS here, add `crt` and a file.";
        let defect = Defect::of("haproxy/ssl-without-certificate", message, ssl, "no `crt` follows");
        complaints.add_before(Version(3, 2), defect.help(help));
    }
    options
}
