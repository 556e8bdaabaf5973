//! Where Unbound listens, and whom it answers.

use std::cmp::Reverse;
use std::net::IpAddr;

use ipnetwork::IpNetwork;
use rustc_hash::FxHashSet;

use super::refusals::invalid;
use crate::finding::Defect;
use crate::formats::programs::Entry;
use crate::formats::unbound::Word;
use crate::site::dns::reach::{ClientRule, Denial, Listener, Pattern, Reach};
use crate::site::observed::DNS_PORT;
use crate::site::{Flaw, FlawKind, Name, subnet};
use crate::source::{Maybe, SortOn, Span, Spanned, placeholder};

#[derive(Default)]
pub struct Clients {
    pub interfaces: Vec<Spanned<String>>,
    pub port: Option<Maybe<u16>>,
    /// It listens on every address.
    pub is_automatic: bool,
    /// Clients may be admitted by something that we cannot work out.
    pub is_vague: bool,
    /// Each network, and whether it is admitted.
    pub controls: Vec<(Spanned<IpNetwork>, bool)>,
    /// The entries that admit a network to the local data alone.
    local_only: FxHashSet<Span>,
    /// How to let a client in, if not by `access-control`.
    pub remedy: Option<fn(IpAddr) -> String>,
}

impl Clients {
    pub(super) fn control(&mut self, network: Word<'_>, action: Option<Entry>, span: Span) -> Result<(), Defect> {
        match (network.value.parse(), action) {
            (Ok(network), Some(action)) => {
                self.controls.push((span.holding(network), !action.takes_value()));
                self.local_only.extend(action.word.ends_with("_non_local").then_some(span));
            }
            // Unbound reads a prefix length as far as it has digits.
            (Err(_), _) if network.value.split('/').next().is_some_and(is_malformed) => {
                return Err(invalid(network, "a network"));
            }
            _ => self.is_vague = true,
        }
        Ok(())
    }

    /// Set if every other machine that is admitted gets the local data alone.
    pub(super) fn dead_end(&self) -> Option<Spanned<Flaw>> {
        let admitted = self.controls.iter().filter(|(network, admits)| *admits && !network.value.ip().is_loopback());
        let admitted: Vec<Span> = admitted.map(|(network, _)| network.span).collect();
        let is_local_only = |span: &Span| self.local_only.contains(span);
        let span = admitted.first().filter(|_| !self.is_vague && admitted.iter().all(is_local_only))?;
        let reason = "`refuse_non_local` and `deny_non_local` answer only from local data";
        Some(span.holding(Flaw::new(FlawKind::Denied, reason, "Write `allow` for the nodes' network.")))
    }

    pub(super) fn addresses(&self) -> Vec<Spanned<IpAddr>> {
        let known = self.interfaces.iter().filter_map(|it| Some(it.span.holding(endpoint(&it.value).0?)));
        known.filter(|address| !address.value.is_loopback() && !address.value.is_unspecified()).collect()
    }

    /// `head` is that of a whole configuration. Without one, the rest of it may open more.
    pub(super) fn into_reach(mut self, head: Option<Span>, is_relayed: &dyn Fn(u16) -> bool) -> Reach {
        let default_port = self.port.and_then(|port| port.value);
        let ports = || self.interfaces.iter().map(|it| endpoint(&it.value).1.or(default_port)).chain([default_port]);
        if ports().flatten().find(|&port| port != DNS_PORT && port != TLS_PORT).is_some_and(is_relayed) {
            return Reach::default();
        }
        let listeners = head.map(|head| self.listeners(head)).unwrap_or_default();
        if self.is_vague {
            return Reach { listeners, clients: Vec::new() };
        }
        let remedy = self.remedy.unwrap_or(|client| {
            let network = subnet(client, if client.is_ipv4() { 24 } else { 64 }).unwrap_or(client.into());
            format!("Admit the nodes' network, as in `access-control: {network} allow`; the longest prefix decides.")
        });
        let rule = |clients, denial| ClientRule { domain: Name::default(), clients, denial };
        let denial = |span, reason: &str, is_sure| Denial { span, reason: reason.to_owned(), remedy, is_sure };
        let is_own = |network: &Spanned<IpNetwork>| network.value.ip().is_loopback();
        let meant = self.controls.iter().find(|(network, admits)| *admits && !is_own(network)).map(|it| it.0.span);
        let unlisted = |span| denial(meant.unwrap_or(span), "the access list has no entry that admits", head.is_some());
        let fallback = head.or(meant).map(|span| rule(Pattern::Any, Some(unlisted(span))));
        // The longest prefix decides, and versions differ on two entries for one network.
        self.controls.sort_on(|&(network, admits)| Reverse((network.value.prefix(), admits)));
        let rules = self.controls.iter().map(|&(Spanned { value: network, span }, admits)| {
            let denial = match network.prefix() {
                0 => unlisted(span),
                _ => denial(span, "this entry of the access list shuts out", true),
            };
            rule(Pattern::Network(network), (!admits).then_some(denial))
        });
        let own = rule(Pattern::Itself, None);
        Reach { listeners, clients: std::iter::once(own).chain(rules).chain(fallback).collect() }
    }

    fn listeners(&self, head: Span) -> Vec<Listener> {
        let remedy = "Add an `interface:` with the server's address on the nodes' network, on port 53.";
        let anywhere = IpAddr::from([0; 4]);
        let listener = |span, address: Option<IpAddr>, own_port: Option<u16>| {
            let general = self.port.filter(|port| own_port.is_none() && port.value.is_some_and(|it| it != DNS_PORT));
            let (setting, span) = general.map_or(("interface", span), |port| ("port", port.span));
            let port = own_port.or(general.and_then(|port| port.value));
            Listener { port, ..Listener::on(setting, span, address, remedy) }
        };
        if self.is_automatic {
            return vec![listener(head, Some(anywhere), None)];
        } else if self.interfaces.is_empty() {
            return vec![Listener::on("", head, None, remedy)];
        }
        let of_interface = |interface: &Spanned<String>| {
            let (address, port) = endpoint(&interface.value);
            let is_loopback = matches!(interface.value.split('@').next(), Some("lo" | "lo0"));
            listener(interface.span, address.or((!is_loopback).then_some(anywhere)), port)
        };
        self.interfaces.iter().map(of_interface).collect()
    }
}

const TLS_PORT: u16 = 853;

fn is_malformed(address: &str) -> bool {
    address.split('%').next().is_some_and(|it| it.parse::<IpAddr>().is_err()) && !placeholder::is_unknown(address)
}

/// `ADDRESS@PORT`, in which the address may be the name of an interface.
pub(super) fn endpoint(text: &str) -> (Option<IpAddr>, Option<u16>) {
    let mut parts = text.split('#').next().unwrap_or_default().split('@');
    (parts.next().and_then(|address| address.parse().ok()), parts.next().and_then(|port| port.parse().ok()))
}
