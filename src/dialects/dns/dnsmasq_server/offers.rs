//! `dhcp-option`, and which of its lines reach a client with given tags.

use std::net::IpAddr;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::finding::Defect;
use crate::formats::dnsmasq::{self as syntax, Word, bad_value, options};
use crate::formats::programs::{Judge, Versions};
use crate::site::dhcp::Offer;
use crate::site::{Host, Name};
use crate::source::{Maybe, Span, Spanned, placeholder, spelling, words};

/// The options that we follow.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Topic {
    Netmask,
    Routers,
    NameServers,
    NameServers6,
    TimeServers,
    HostName,
    Domain,
    Search,
}

struct OptionLine<'a> {
    span: Span,
    /// Its place among all lines; the later wins.
    order: usize,
    conditions: Vec<&'a str>,
    values: Vec<Word<'a>>,
}

/// The tags that a client is known to have.
#[derive(Clone, Copy, Default)]
pub struct Client<'c> {
    pub own: &'c [&'c str],
    pub of_range: &'c [&'c str],
}

#[derive(Default)]
pub struct Offers<'a> {
    /// By topic and by a tag that the line needs, if any.
    lines: FxHashMap<Topic, FxHashMap<&'a str, Vec<OptionLine<'a>>>>,
    count: usize,
    /// Tags that reservations and ranges set. Any other depends on the client or its interface.
    pub fixed_tags: FxHashSet<&'a str>,
}

/// What a client is told on one topic.
pub enum Offered<'t> {
    Default,
    Values(&'t [Word<'t>]),
    Unknown(Span),
}

impl<'a> Offers<'a> {
    /// False if a placeholder hides which option it is.
    pub fn read(&mut self, span: Span, fields: &[Word<'a>]) -> Result<bool, Defect> {
        let mut conditions = Vec::new();
        for (index, &field) in fields.iter().enumerate() {
            let (ipv6, code) = match field.value.split_once(':') {
                Some(("encap" | "vendor" | "vi-encap", _)) => return Ok(true),
                Some(("tag" | "net", tag)) => {
                    conditions.push(tag);
                    continue;
                }
                _ if placeholder::is_unknown(field.value) => return Ok(false),
                Some(("option", name)) => (false, named_code(syntax::part(field, name), false)?),
                Some(("option6", name)) => {
                    (true, name.parse().or_else(|_| named_code(syntax::part(field, name), true))?)
                }
                _ => match field.value.parse() {
                    Ok(code) => (false, code),
                    Err(_) => {
                        conditions.push(field.value);
                        continue;
                    }
                },
            };
            let topic = match (ipv6, code) {
                (false, 1) => Topic::Netmask,
                (false, 3) => Topic::Routers,
                (false, 6) => Topic::NameServers,
                (false, 12) => Topic::HostName,
                (false, 15) => Topic::Domain,
                (false, 42) => Topic::TimeServers,
                (false, 119) | (true, 24) => Topic::Search,
                (true, 23) => Topic::NameServers6,
                _ => return Ok(true),
            };
            let values = fields[index + 1..].to_vec();
            if !matches!(topic, Topic::HostName | Topic::Domain | Topic::Search) {
                let is_bad = |value: &&Word<'_>| {
                    address(value.value).is_none_or(|it| it.is_ipv6() != ipv6) && !placeholder::is_unknown(value.value)
                };
                if let Some(&bad) = values.iter().find(is_bad) {
                    let needed = if ipv6 { "an IPv6 address" } else { "an IPv4 address" };
                    return Err(bad_value("dhcp-option", bad, needed));
                }
            }
            let key = conditions.iter().copied().find(|tag| !tag.starts_with(['!', '#'])).unwrap_or_default();
            self.count += 1;
            let line = OptionLine { span, order: self.count, conditions, values };
            self.lines.entry(topic).or_default().entry(key).or_default().push(line);
            return Ok(true);
        }
        let message = format!("`{}` names no DHCP option", fields[0].value);
        Err(Defect::of("dnsmasq/unknown-dhcp-option", message, fields[0].span, "read as a tag")
            .help("dnsmasq would stop with `bad dhcp-option`. Begin with the option's number, or with `option:NAME`."))
    }

    pub fn has(&self, topic: Topic) -> bool {
        self.lines.contains_key(&topic)
    }

    /// Once every tag is known, gathers the lines that any client may match.
    pub fn settle(&mut self) {
        for by_tag in self.lines.values_mut() {
            let open: Vec<_> =
                by_tag.extract_if(|tag, _| !self.fixed_tags.contains(tag)).flat_map(|(_, lines)| lines).collect();
            by_tag.insert("", open);
        }
    }

    pub fn told(&self, topic: Topic, client: Client<'_>) -> Offered<'_> {
        let Some(by_tag) = self.lines.get(&topic) else { return Offered::Default };
        let holds = |condition: &&str| {
            let tag = condition.trim_start_matches(['!', '#']);
            let is_set = client.own.contains(&tag) || client.of_range.contains(&tag);
            (is_set || self.fixed_tags.contains(tag)).then_some(is_set == (tag == *condition))
        };
        let keys = client.own.iter().chain(client.of_range).chain(&[""]);
        let possible = keys.filter_map(|tag| by_tag.get(*tag)).flatten();
        let possible = possible.filter(|line| line.conditions.iter().all(|condition| holds(condition) != Some(false)));
        // A client's own tags beat those of its range, and any tag beats none.
        let rank = |line: &&OptionLine<'_>| {
            (!line.conditions.is_empty(), !line.conditions.iter().any(|tag| client.of_range.contains(tag)), line.order)
        };
        match possible.max_by_key(rank) {
            None => Offered::Default,
            Some(line) if line.conditions.iter().all(|condition| holds(condition).is_some()) => {
                Offered::Values(&line.values)
            }
            Some(line) => Offered::Unknown(line.span),
        }
    }
}

impl Offered<'_> {
    pub fn offer(self, default: Offer) -> Offer {
        match self {
            Self::Default => default,
            Self::Unknown(span) => Offer::Listed(vec![span.holding(None)]),
            Self::Values([]) => Offer::Nothing,
            Self::Values([only]) => match address(only.value) {
                Some(address) if address.is_unspecified() => Offer::Itself,
                address => Offer::Listed(vec![only.span.holding(address.map(Host::Address))]),
            },
            Self::Values(values) => {
                let host = |text| address(text).filter(|address| !address.is_unspecified()).map(Host::Address);
                Offer::Listed(values.iter().map(|value| value.map(host)).collect())
            }
        }
    }

    /// None where the default applies.
    pub fn names(self) -> Option<Vec<Spanned<Name>>> {
        match self {
            Self::Default => None,
            Self::Unknown(_) => Some(Vec::new()),
            Self::Values(values) => Some(
                values.iter().filter(|it| !placeholder::is_unknown(it.value)).map(|it| it.map(Name::new)).collect(),
            ),
        }
    }

    pub fn text(self) -> Option<Maybe<String>> {
        match self {
            Self::Default | Self::Values([]) => None,
            Self::Unknown(span) => Some(span.holding(None)),
            Self::Values([first, ..]) => {
                Some(first.map(|text| (!placeholder::is_unknown(text)).then(|| text.to_owned())))
            }
        }
    }
}

fn address(text: &str) -> Option<IpAddr> {
    words::parts(text, b'/').next()?.trim_matches(['[', ']']).parse().ok()
}

fn named_code(name: Word<'_>, ipv6: bool) -> Result<u32, Defect> {
    let list = if ipv6 { &options::DHCP6 } else { &options::DHCP4 };
    let known = list.get(name.value).or_else(|| list.get(list.words().find(|it| it.eq_ignore_ascii_case(name.value))?));
    known.and_then(|known| known.takes().parse().ok()).ok_or_else(|| {
        let meant = match name.value {
            "domain-name-servers" | "dns" | "nameserver" => Some("dns-server"),
            "gateway" => Some("router"),
            other => spelling::nearest(other, list.words()),
        };
        let Some(meant) = meant else {
            return Judge::new(&options::PROGRAM, &options::CODES, &Versions::new()).unknown(list, name, "DHCP option");
        };
        let message = format!("dnsmasq knows no DHCP option `{}`", name.value);
        Defect::of(list.code, message, name.span, "not an option's name")
            .help(format!("dnsmasq would stop with `bad dhcp-option`. Did you mean `{meant}`?"))
    })
}
