//! The settings that concern DHCP, and the server that they come to.

use std::collections::hash_map::Entry;
use std::net::IpAddr;

use ipnetwork::IpNetwork;
use rustc_hash::FxHashMap;

use super::dns::Dns;
use super::offers::{Client, Offered, Offers, Topic};
use super::reservation::{HostLine, is_lease_time};
use super::table;
use crate::dialects::dns::records::placeholder_gap;
use crate::finding::Defect;
use crate::formats::dnsmasq::{Setting, Word, address, bad_value};
use crate::site::dhcp::{DhcpServer, Offer, Options, Range, Reservation, Subnet};
use crate::site::dns::Provenance;
use crate::site::{AddressMap, Flaw, FlawKind, Gap, Host, Name};
use crate::source::{Span, Spanned, placeholder, words};

const MODES: [&str; 9] =
    ["static", "proxy", "ra-only", "ra-names", "ra-stateless", "ra-advrouter", "slaac", "off-link", "deprecated"];

#[derive(Default)]
pub struct Dhcp<'a> {
    pub ranges: Vec<RangeLine<'a>>,
    pub hosts: Vec<HostLine<'a>>,
    pub gaps: Vec<Gap>,
    /// What is read from here on is in files of values, where a repeated address is only logged.
    pub forgives_repeats: bool,
    offers: Offers<'a>,
    /// Tags that depend on what a client sends.
    matched_tags: Vec<&'a str>,
    reserved: FxHashMap<IpAddr, Span>,
    repeats: Vec<Defect>,
    boot_servers: Vec<Spanned<IpAddr>>,
    pub boot_files: Vec<Spanned<String>>,
    /// It leaves addresses to another server.
    is_proxy: bool,
}

pub struct RangeLine<'a> {
    pub span: Span,
    /// None for a placeholder, or a prefix that is taken from an interface.
    pub first: Option<IpAddr>,
    /// None if it serves reservations only.
    pub last: Option<IpAddr>,
    pub prefix: Option<u8>,
    pub tag: Option<&'a str>,
}

/// A range, with the network that it states or most likely has.
struct ServedRange<'r> {
    line: &'r RangeLine<'r>,
    network: Option<IpNetwork>,
}

impl<'a> Dhcp<'a> {
    pub fn apply(&mut self, setting: Setting<'a>, fields: &[Word<'a>]) -> Result<(), Defect> {
        let span = setting.span;
        match setting.name.value {
            "dhcp-range" => self.range(setting, fields)?,
            "dhcp-host" if fields.len() == 1 && placeholder::is_unknown(fields[0].value) => {
                self.gaps.push(placeholder_gap(span))
            }
            "dhcp-host" => self.reserve(HostLine::read(span, fields)?),
            "dhcp-option" | "dhcp-option-force" => {
                let is_known = self.offers.read(span, fields)?;
                self.gaps.extend((!is_known).then(|| placeholder_gap(span)));
            }
            "dhcp-boot" => {
                let mut own = fields.iter().filter(|it| !it.value.starts_with("tag:") && !it.value.starts_with("net:"));
                self.boot_files.extend(own.next().map(|field| field.span.holding(field.value.to_owned())));
                let third = own.nth(1);
                self.boot_servers.extend(third.and_then(|field| Some(field.span.holding(field.value.parse().ok()?))));
            }
            "read-ethers" => self.gaps.push(Gap { span, reason: "/etc/ethers is not read".to_owned() }),
            _ => self.matched_tags.extend(fields.iter().filter_map(|field| field.value.strip_prefix("set:"))),
        }
        Ok(())
    }

    pub fn names_other_resolvers(&self) -> bool {
        self.offers.has(Topic::NameServers) || self.is_proxy
    }

    pub fn reserve(&mut self, mut line: HostLine<'a>) {
        if let Some(address) = line.ipv4.and_then(|address| address.into_known()) {
            match self.reserved.entry(address.value) {
                Entry::Vacant(free) => drop(free.insert(address.span)),
                Entry::Occupied(_) if self.forgives_repeats => {
                    let reason = format!("{} is already reserved, so dnsmasq passes over this line", address.value);
                    line.flaw =
                        Some(Flaw::new(FlawKind::RepeatedAddress, reason, "Give each machine its own address."));
                }
                Entry::Occupied(first) => {
                    let message = format!("{} is reserved twice", address.value);
                    let help =
                        "dnsmasq would stop with `duplicate dhcp-host IP address`. Give each machine its own address.";
                    let defect = Defect::of("dnsmasq/duplicate-reservation", message, address.span, "again here");
                    self.repeats.push(defect.label(*first.get(), "first here").help(help));
                }
            }
        }
        self.hosts.push(line);
    }

    pub fn repeated_addresses(&mut self) -> Vec<Defect> {
        std::mem::take(&mut self.repeats)
    }

    fn range(&mut self, setting: Setting<'a>, fields: &[Word<'a>]) -> Result<(), Defect> {
        let is_tag = |field: &&Word<'_>| {
            let is_numeral = field.value.bytes().all(|byte| byte.is_ascii_hexdigit() || b".: ".contains(&byte));
            // dnsmasq takes this for a label too, and then misses an address.
            let is_mistyped_address =
                field.value.starts_with(|c: char| c.is_ascii_digit()) && field.value.matches(['.', ':']).count() > 1;
            field.value.starts_with("tag:")
                || field.value.starts_with("set:")
                || (!is_numeral && !is_mistyped_address && !placeholder::is_unknown(field.value))
        };
        let (tags, rest) = fields.split_at(fields.iter().take_while(is_tag).count());
        let tag =
            tags.iter().map(|tag| tag.value).rfind(|tag| !tag.starts_with("tag:") && !tag.starts_with("interface:"));
        let tag = tag.map(|tag| tag.trim_start_matches("set:").trim_start_matches("net:"));
        let mut line = RangeLine { span: setting.span, first: None, last: None, prefix: None, tag };
        if rest.iter().take(2).any(|field| placeholder::is_unknown(field.value)) {
            self.ranges.push(line);
            return Ok(());
        }
        let Some((&first, rest)) = rest.split_first() else {
            return Err(bad_value("dhcp-range", setting.value, "a first and a last address"));
        };
        let Some(first) = address("dhcp-range", first)?.value else { return Ok(()) };
        if first.is_ipv4() && rest.is_empty() {
            return Err(bad_value("dhcp-range", setting.value, "a first and a last address"));
        }
        line.first = Some(first);
        for (index, &field) in rest.iter().enumerate() {
            match (field.value, field.value.parse::<IpAddr>()) {
                ("proxy", _) => {
                    self.is_proxy = true;
                    return Ok(());
                }
                (_, Ok(last)) if index == 0 && last.is_ipv4() == first.is_ipv4() => line.last = Some(last),
                (_, Ok(IpAddr::V4(mask))) if index == 1 => line.prefix = ipnetwork::ipv4_mask_to_prefix(mask).ok(),
                (_, Ok(IpAddr::V4(_))) if index == 2 => {}
                (text, _) if MODES.contains(&text) || placeholder::is_unknown(text) => {}
                (text, _) if first.is_ipv6() && text.starts_with("constructor:") => line.first = None,
                (text, _) if first.is_ipv6() && text.parse::<u8>().is_ok_and(|bits| bits <= 128) => {
                    line.prefix = text.parse().ok()
                }
                (text, _) if is_lease_time(text) && index + 1 == rest.len() && (index > 0 || first.is_ipv6()) => {}
                _ if index == 0 => return Err(bad_value("dhcp-range", field, "a last address, or `static`")),
                _ => return Err(bad_value("dhcp-range", field, "a netmask, or a lease time at the end")),
            }
        }
        line.first = line.first.filter(|first| !first.is_unspecified());
        if let (Some(network), Some(last)) = (line.stated_network(), line.last)
            && !network.contains(last)
        {
            let message = format!("the range ends at {last}, outside its own network {network}");
            let help = "dnsmasq would stop with `inconsistent DHCP range`. Correct the addresses or the netmask.";
            let label = "the ends lie in two networks";
            return Err(Defect::of("dnsmasq/inconsistent-range", message, setting.value.span, label).help(help));
        }
        self.ranges.push(line);
        Ok(())
    }

    /// Also adds to `dns` the names that leases bring. `interfaces` are those that it is told to serve.
    pub fn into_server(
        mut self,
        span: Span,
        dns: &mut Dns,
        is_whole: bool,
        interfaces: &[&'a str],
    ) -> Option<DhcpServer> {
        if self.ranges.is_empty() && (self.hosts.is_empty() || self.is_proxy) {
            return None;
        }
        if self.ranges.is_empty() && !is_whole {
            self.gaps.push(Gap {
                span,
                reason: "dnsmasq's main file, with its `dhcp-range`, is not among the files".to_owned(),
            });
        }
        // A request is tagged with the name of the interface on which it came in.
        let interface = if let [only] = interfaces { Some(*only) } else { None };
        let host_tags = self.hosts.iter().flat_map(|host| host.tags.iter().copied());
        let range_tags = self.ranges.iter().filter_map(|range| range.tag);
        self.offers.fixed_tags = host_tags.chain(range_tags).chain(interface).chain(["known"]).collect();
        self.matched_tags.iter().for_each(|tag| _ = self.offers.fixed_tags.remove(tag));
        self.offers.settle();

        let mut subnets: Vec<Subnet> = Vec::new();
        let (mut networks, mut places) = (Vec::new(), FxHashMap::default());
        for line in &self.ranges {
            let client = Client { own: interface.as_slice(), of_range: line.tag.as_slice() };
            let network = line.stated_network().or_else(|| self.likeliest_network(line, client));
            let range =
                line.first.zip(line.last).map(|(a, b)| Range { span: line.span, first: a.min(b), last: a.max(b) });
            networks.push(ServedRange { line, network });
            let place = network.map_or(subnets.len(), |network| *places.entry(network).or_insert(subnets.len()));
            match subnets.get_mut(place) {
                Some(subnet) => subnet.ranges.extend(range),
                None => subnets.push(Subnet {
                    span: line.span,
                    network,
                    prefix_assumed: line.stated_network().is_none(),
                    ranges: range.into_iter().collect(),
                    options: self.options(client, line.first, dns),
                }),
            }
        }
        super::reservation::settle_overrides(&mut self.hosts, is_whole, |name| {
            !dns.gaps.is_empty() || dns.table.named(&Name::new(name)).any(|record| record.address().is_some())
        });
        let hosts =
            std::mem::take(&mut self.hosts).into_iter().filter(|host| !host.is_ignored || host.address().is_some());
        let by_address = AddressMap::of_networks(networks.iter().filter_map(|range| Some((range.network?, range))));
        let mut reservations: Vec<_> =
            hosts.map(|host| self.reservation(host, &networks, &by_address, interface, dns)).collect();
        reservations.shrink_to_fit();
        subnets.shrink_to_fit();
        let gaps = self.gaps;
        Some(DhcpServer {
            program: "dnsmasq",
            span,
            subnets,
            reservations,
            boot_servers: self.boot_servers,
            boot_files: self.boot_files,
            guards_reservations: true,
            last_reservation_wins: true,
            silenced_names: None,
            gaps,
            index: Default::default(),
        })
    }

    /// Without a netmask dnsmasq takes that of its interface, which the files do not show.
    fn likeliest_network(&self, line: &RangeLine<'_>, client: Client<'_>) -> Option<IpNetwork> {
        let first = line.first?;
        let told = match self.offers.told(Topic::Netmask, client) {
            Offered::Values([mask]) => {
                mask.value.parse().ok().and_then(|mask| ipnetwork::ipv4_mask_to_prefix(mask).ok())
            }
            _ => None,
        };
        let mut wider = (0..=told.unwrap_or(24)).rev().filter_map(|prefix| network_of(first, prefix));
        wider.find(|network| network.contains(line.last.unwrap_or(first)))
    }

    fn reservation(
        &self,
        mut host: HostLine<'a>,
        networks: &[ServedRange<'_>],
        by_address: &AddressMap<&ServedRange<'_>>,
        interface: Option<&'a str>,
        dns: &mut Dns,
    ) -> Reservation {
        let name = host.name.and_then(|name| name.into_known());
        // A line with a name and no address takes the address that the hosts files give that name.
        let address = host.address().or_else(|| {
            let name = Name::new(name?.value);
            let mut records = dns.table.named(&name).filter(|record| record.provenance == Provenance::Written);
            records.find_map(|record| Some(record.data_span.holding(Some(record.address()?))))
        });
        let known = address.and_then(|address| address.into_known());
        let range = match known {
            Some(address) => {
                let holding = by_address.get(address.value);
                holding.or_else(|| networks.iter().find(|range| range.line.may_serve(address.value)))
            }
            None => networks.first(),
        };
        let flaw = host.flaw.take().or_else(|| {
            let (kind, reason, remedy) = match known {
                _ if host.is_ignored => {
                    (FlawKind::Denied, "`ignore` keeps this machine from any lease".to_owned(), "Remove `ignore`.")
                }
                _ if range.is_some() || !self.gaps.is_empty() => return None,
                Some(address) if !networks.is_empty() => {
                    let reason =
                        format!("no `dhcp-range` covers the subnet of {}, so the line is passed over", address.value);
                    (FlawKind::OutsideSubnet, reason, "Correct the address, or add a `dhcp-range` for its subnet.")
                }
                _ => {
                    let reason = "without a `dhcp-range` dnsmasq offers no lease at all".to_owned();
                    (FlawKind::NoRange, reason, "Add `dhcp-range=NETWORK,static` to serve reservations alone.")
                }
            };
            Some(Flaw::new(kind, reason, remedy))
        });
        if flaw.is_none() && !host.is_conditional {
            match (host.name, name.zip(known)) {
                (_, Some((name, address))) => table::add_lease(dns, name, address),
                (Some(name), _) if name.value.is_none() => dns.gaps.push(placeholder_gap(name.span)),
                _ => {}
            }
        }
        if let (Some(v6), Some(name), Some(_), None) =
            (host.ipv6.and_then(|it| it.into_known()), name, host.ipv4, &flaw)
        {
            table::add_lease(dns, name, v6);
        }
        host.tags.extend(interface.into_iter().chain(["known"]));
        let client = Client { own: &host.tags, of_range: range.map_or(&[], |range| range.line.tag.as_slice()) };
        let first_label = |name: &str| words::cut(name, b'.').map_or(name, |(label, _)| label).to_owned();
        let own_name = host.name.map(|name| name.map(|name| name.map(first_label)));
        Reservation {
            span: host.span,
            label: name.filter(|name| name.value.contains('.')).map(|name| name.map(str::to_owned)),
            macs: host.macs,
            address: address.map(|address| address.map(|address| address.map(Host::Address))),
            hostname: self.offers.told(Topic::HostName, client).text().or(own_name),
            options: self.options(client, known.map(|address| address.value), dns),
            flaw,
        }
    }

    fn options(&self, client: Client<'_>, address: Option<IpAddr>, dns: &Dns) -> Options {
        let told = |topic| self.offers.told(topic, client);
        let is_ipv6 = address.is_some_and(|address| address.is_ipv6());
        let own_domain =
            || dns.domain_of(address).cloned().and_then(|domain| domain.into_known()).into_iter().collect();
        let mut search: Vec<_> = told(Topic::Domain).names().unwrap_or_else(own_domain);
        search.extend(told(Topic::Search).names().unwrap_or_default());
        let resolver = if dns.is_off { Offer::Nothing } else { Offer::Itself };
        Options {
            routers: if is_ipv6 { Offer::Itself } else { told(Topic::Routers).offer(Offer::Itself) },
            name_servers: told(if is_ipv6 { Topic::NameServers6 } else { Topic::NameServers }).offer(resolver),
            time_servers: told(Topic::TimeServers).offer(Offer::Nothing),
            search,
            hostname_from_dns: false,
        }
    }
}

impl RangeLine<'_> {
    fn stated_network(&self) -> Option<IpNetwork> {
        let first = self.first?;
        network_of(first, self.prefix.or(first.is_ipv6().then_some(64))?)
    }

    /// Whether an address may lie in its subnet, given the widest netmask that an interface could have.
    fn may_serve(&self, address: IpAddr) -> bool {
        let widest = |first| match first {
            IpAddr::V4(v4) if v4.octets()[0] == 10 => 8,
            IpAddr::V4(v4) if v4.octets()[0] == 172 => 12,
            _ => 16,
        };
        let network = self.stated_network().or_else(|| network_of(self.first?, widest(self.first?)));
        network.is_none_or(|network| network.contains(address))
    }
}

fn network_of(address: IpAddr, prefix: u8) -> Option<IpNetwork> {
    IpNetwork::new(IpNetwork::new(address, prefix).ok()?.network(), prefix).ok()
}
