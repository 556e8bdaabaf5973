//! The XML that libvirt's provider defines a network with, and the leases that it adds for each domain.

use std::net::IpAddr;

use ipnetwork::IpNetwork;

use crate::expand::terraform::evaluator::{Plan, Resource};
use crate::expand::terraform::mapping::{Found, at, first_text};
use crate::expand::traced::Traced;
use crate::expand::value::Value;
use crate::source::Span;

/// Each network, with the head of its block. `is_shared` says that another root makes domains.
pub fn networks(plan: &Plan<'_>, is_shared: bool) -> Vec<(Span, Traced)> {
    let of_kind = |kind: &'static str| plan.resources.iter().filter(move |resource| resource.kind == kind);
    let cards: Vec<_> = of_kind("libvirt_domain")
        .flat_map(|domain| at(&domain.values, "network_interface").into_iter().map(move |card| (domain, card.value)))
        .collect();
    let network = |network: &Resource| {
        let name = first_text(&network.values, "name").unwrap_or_default();
        let is_on_it = |(_, card): &&(&Resource, &Value)| {
            let named = ["network_name", "network_id"].into_iter().filter_map(|key| first_text(card, key));
            matches!(card, Value::Unknown(_))
                || named.flat_map(|text| plan.unwrapped(&text)).any(|text| text.as_str() == name.as_str())
        };
        let mut xml = Xml::default();
        let cards: Vec<_> = cards.iter().filter(is_on_it).copied().collect();
        let others = (is_shared && cards.is_empty()).then(|| Traced::hole("domains of other roots", network.head));
        xml.network(network, &cards, others.as_ref().or(plan.unseen.first()));
        (network.head, xml.0)
    };
    // Each is compared with every card, and no site has more.
    of_kind("libvirt_network").filter(|network| network.doubt.is_none()).take(100).map(network).collect()
}

#[derive(Default)]
struct Xml(Traced);

fn is(value: &Value, path: &str, words: &[&str]) -> bool {
    first_text(value, path).is_some_and(|text| words.contains(&text.as_str()))
}

fn first_of(value: &Value, paths: &[&str]) -> Option<Traced> {
    paths.iter().find_map(|path| first_text(value, path))
}

impl Xml {
    /// The provider's versions 0.8 and 0.9 have different attributes, so most things have two paths.
    fn network(&mut self, network: &Resource, cards: &[(&Resource, &Value)], unseen: Option<&Traced>) {
        let (values, head) = (&network.values, network.head);
        let word = |word: &str| Some(Traced::written(word, head));
        self.0
            .push(&Traced::written("<network xmlns:dnsmasq='http://libvirt.org/schemas/network/dnsmasq/1.0'>\n", head));
        self.leaf("name", first_text(values, "name"));
        if !is(values, "mode", &["none"]) {
            self.tag("forward", [], "/>");
        }
        let is_local = is(values, "dns.local_only", &["true"]) || is(values, "domain.local_only", &["yes"]);
        if let Some(domain) = first_of(values, &["domain", "domain.name"]) {
            self.tag("domain", [("name", Some(domain)), ("localOnly", word("yes").filter(|_| is_local))], "/>");
        }
        self.dns(values, head);
        let stylesheet = first_text(values, "xml.xslt").unwrap_or_default();
        let patterns = stylesheet.as_str().split("match=").skip(1).filter_map(|rest| rest.split('>').next());
        let edits = stylesheet.is_unknown()
            || patterns
                .into_iter()
                .any(|pattern| ["dns", "ip", "dhcp", "domain"].iter().any(|part| pattern.contains(part)));
        unseen.into_iter().chain(edits.then_some(&Traced::hole("xslt", head))).for_each(|hole| self.line(hole));
        for address in at(values, "addresses").into_iter().filter_map(Found::shown) {
            let leases = !is(values, "dhcp.enabled", &["false"]) && !is(values, "mode", &["bridge"]);
            self.subnet(&address, Some(cards).filter(|_| leases && (unseen.is_none() || !cards.is_empty())), head);
        }
        self.each(values, &["ips"], |xml, ip| {
            xml.copy("ip", ip, &["address", "prefix", "netmask"], "><dhcp>");
            xml.each(ip, &["dhcp.ranges"], |xml, range| xml.copy("range", range, &["start", "end"], "/>"));
            xml.each(ip, &["dhcp.hosts"], |xml, host| xml.copy("host", host, &["mac", "name", "ip"], "/>"));
            xml.0.push_str("</dhcp></ip>\n");
        });
        self.tag("dnsmasq:options", [], ">");
        self.each(values, &["dnsmasq_options.options"], |xml, option| {
            let parts: Vec<_> =
                ["option_name", "option_value"].into_iter().filter_map(|key| first_text(option, key)).collect();
            xml.tag("dnsmasq:option", [("value", Some(Traced::join(&parts, &Traced::plain("="))))], "/>");
        });
        // Before the provider had a block for them, a stylesheet added the options.
        for rest in stylesheet.as_str().split(":option value=").skip(1) {
            let value = rest.split(['"', '\'']).nth(1).map(|value| stylesheet.part(value));
            self.tag("dnsmasq:option", [("value", value)], "/>");
        }
        self.0.push_str("</dnsmasq:options>\n</network>\n");
    }

    fn dns(&mut self, values: &Value, head: Span) {
        if is(values, "dns.enabled", &["false"]) || is(values, "dns.enable", &["no"]) {
            return self.tag("dns", [("enable", Some(Traced::written("no", head)))], "/>");
        }
        self.tag("dns", [], ">");
        self.each(values, &["dns.forwarders"], |xml, forwarder| {
            xml.tag(
                "forwarder",
                [("addr", first_of(forwarder, &["address", "addr"])), ("domain", first_text(forwarder, "domain"))],
                "/>",
            );
        });
        self.each(values, &["dns.hosts", "dns.host"], |xml, host| {
            xml.copy("host", host, &["ip"], ">");
            at(host, "hostname")
                .into_iter()
                .chain(at(host, "hostnames.hostname"))
                .for_each(|name| xml.leaf("hostname", name.shown()));
            xml.0.push_str("</host>\n");
        });
        self.each(values, &["dns.srvs", "dns.sr_vs"], |xml, service| {
            xml.copy("srv", service, &["service", "protocol", "domain", "target", "port", "priority", "weight"], "/>");
        });
        self.0.push_str("</dns>\n");
    }

    /// The host takes a network's first address, and leases all the others.
    fn subnet(&mut self, written: &Traced, cards: Option<&[(&Resource, &Value)]>, head: Span) {
        let Ok(network) = written.as_str().parse::<IpNetwork>() else {
            return self.line(&Traced::hole("addresses", head));
        };
        let made = |text: String| Some(Traced::computed(text, head, [written]));
        let nth = |address: IpAddr, step: i32| match address {
            IpAddr::V4(address) => {
                std::net::Ipv4Addr::from_bits(address.to_bits().wrapping_add_signed(step)).to_string()
            }
            IpAddr::V6(address) => {
                std::net::Ipv6Addr::from_bits(address.to_bits().wrapping_add_signed(step.into())).to_string()
            }
        };
        self.tag(
            "ip",
            [("address", made(nth(network.network(), 1))), ("prefix", made(network.prefix().to_string()))],
            ">",
        );
        if let Some(cards) = cards {
            self.tag("dhcp", [], ">");
            self.tag(
                "range",
                [("start", made(nth(network.network(), 2))), ("end", made(nth(network.broadcast(), -1)))],
                "/>",
            );
            for (domain, card) in cards {
                let name = first_text(card, "hostname").or_else(|| first_text(&domain.values, "name"));
                // Without one the provider makes up a MAC.
                let mac = first_text(card, "mac").or_else(|| Some(Traced::written("...", domain.head)));
                let addresses = at(card, "addresses").into_iter().filter_map(Found::shown);
                match &domain.doubt {
                    Some(hole) => self.line(hole),
                    None => {
                        addresses.filter(|own| own.as_str().contains(':') == network.is_ipv6()).for_each(|address| {
                            self.tag(
                                "host",
                                [("mac", mac.clone()), ("name", name.clone()), ("ip", Some(address))],
                                "/>",
                            );
                        })
                    }
                }
            }
            self.0.push_str("</dhcp>\n");
        }
        self.0.push_str("</ip>\n");
    }

    fn each(&mut self, value: &Value, paths: &[&str], write: impl Fn(&mut Self, &Value)) {
        for found in paths.iter().flat_map(|path| at(value, path)) {
            match found.value {
                Value::Unknown(hole) => self.line(hole),
                block => write(self, block),
            }
        }
    }

    fn copy(&mut self, name: &str, block: &Value, keys: &[&str], end: &str) {
        self.tag(name, keys.iter().map(|&key| (key, first_text(block, key))), end);
    }

    fn tag<'k>(&mut self, name: &str, attributes: impl IntoIterator<Item = (&'k str, Option<Traced>)>, end: &str) {
        self.0.push_str(&format!("<{name}"));
        for (key, value) in attributes.into_iter().filter_map(|(key, value)| Some((key, value?))) {
            self.0.push_str(&format!(" {key}='"));
            self.text(&value);
            self.0.push_str("'");
        }
        self.0.push_str(&format!("{end}\n"));
    }

    fn leaf(&mut self, name: &str, text: Option<Traced>) {
        self.0.push_str(&format!("<{name}>"));
        self.text(&text.unwrap_or_default());
        self.0.push_str(&format!("</{name}>\n"));
    }

    /// What would need escaping is no name and no address.
    fn text(&mut self, text: &Traced) {
        if text.as_str().contains(|c: char| c.is_control() || "<>&'".contains(c)) {
            self.0.push_str("...")
        } else {
            self.0.push(text)
        }
    }

    fn line(&mut self, hole: &Traced) {
        self.0.push(hole);
        self.0.push_str("\n");
    }
}
