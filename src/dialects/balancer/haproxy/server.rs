//! `server`, `server-template` and `default-server` lines.

use std::borrow::Cow;
use std::ops::RangeInclusive;

use super::bind::could_be_name;
use super::complaints::Complaints;
use crate::finding::Defect;
use crate::formats::haproxy::values::{self, Endpoint, Family};
use crate::formats::haproxy::{Line, Word, keywords};
use crate::site::balancer::{MemberPort, Period};
use crate::site::{Host, Name};
use crate::source::{Maybe, Span, Spanned, placeholder};

#[derive(Clone)]
pub(super) struct Server<'a> {
    pub span: Span,
    pub name: Spanned<Cow<'a, str>>,
    pub host: Maybe<Host>,
    pub port: Spanned<MemberPort>,
    pub options: Options<'a>,
    pub is_commented_out: bool,
}

#[derive(Clone, Copy, Default)]
pub(super) struct Options<'a> {
    pub backup: bool,
    pub disabled: bool,
    pub weightless: bool,
    pub has_id: bool,
    pub ssl: Option<Span>,
    /// None if the line leaves it to the `global` section.
    pub verifies: Option<bool>,
    pub has_authority: bool,
    pub send_proxy: Option<Span>,
    pub check: Option<Span>,
    pub check_ssl: Option<Span>,
    pub no_check_ssl: bool,
    pub check_port: Option<Spanned<u16>>,
    /// Its health is decided by another address, server or agent.
    pub is_watched_elsewhere: bool,
    pub interval: Option<Period>,
    pub failures: Option<u32>,
    pub resolvers: Option<&'a Word<'a>>,
    /// Whether `init-addr` lets HAProxy start without an address.
    pub starts_unresolved: Option<bool>,
    /// Some of the options could not be read.
    pub is_partial: bool,
}

impl<'a> Options<'a> {
    pub fn may_be_unresolved(&self) -> bool {
        self.is_partial || self.starts_unresolved.unwrap_or(self.resolvers.is_some())
    }

    pub fn read(&mut self, mut words: &'a [Word<'a>], complaints: &mut Complaints<'_>) {
        while let [word, ..] = words {
            let keyword = complaints.look_up(&keywords::SERVER, word, "`server` option");
            // `set-proxy-v2-tlv-fmt(ID)` sends an empty value if none follows.
            let ends_line = words.len() == 1 && word.text.ends_with(')');
            match keyword.map(|keyword| (keyword.takes_value() && !ends_line).then(|| complaints.value(words))) {
                None | Some(Some(None)) => return self.is_partial = true,
                Some(None) => {
                    self.flag(word);
                    words = &words[1..];
                }
                Some(Some(Some(value))) => {
                    self.setting(word, value, complaints);
                    words = &words[2..];
                }
            }
        }
    }

    fn flag(&mut self, word: &Word<'_>) {
        let (name, is_on) = word.text.strip_prefix("no-").map_or((&*word.text, true), |name| (name, false));
        let span = is_on.then_some(word.span);
        match name {
            "backup" => self.backup = is_on,
            "disabled" | "enabled" => self.disabled = name == "disabled",
            "ssl" => self.ssl = span,
            "check" => self.check = span,
            "check-ssl" => (self.check_ssl, self.no_check_ssl) = (span, !is_on),
            "agent-check" => self.is_watched_elsewhere = is_on,
            _ if name.starts_with("send-proxy") => self.send_proxy = span,
            _ => {}
        }
    }

    fn setting(&mut self, word: &Word<'_>, value: &'a Word<'a>, complaints: &mut Complaints<'_>) {
        let name = &*word.text;
        match name {
            "id" => self.has_id = true,
            "weight" => self.weightless = complaints.number(name, value, 0..=256) == Some(0),
            "fall" => self.failures = complaints.number(name, value, 1..=i32::MAX as u32),
            "rise" => drop(complaints.number(name, value, 1..=i32::MAX as u32)),
            "port" => match value.text.parse() {
                Ok(port) => self.check_port = (port != 0).then(|| word.span.to(value.span).holding(port)),
                Err(_) => self.is_partial = true,
            },
            "inter" | "fastinter" | "downinter" => {
                let period = complaints.period(word.span, value);
                if period.is_some_and(|period| period.length.is_zero()) {
                    let message = format!("`{name}` cannot be 0");
                    complaints.refuse("haproxy/out-of-range", message, value.span, "zero", "Write a time such as 5s.");
                } else if name == "inter" {
                    self.interval = period;
                }
            }
            "verify" => {
                self.verifies = Some(value.text == "required");
                if !matches!(&*value.text, "none" | "required") && !placeholder::is_unknown(&value.text) {
                    let message = format!("`verify {}` is neither `none` nor `required`", value.text);
                    complaints.refuse("haproxy/unknown-value", message, value.span, "unknown", "Write one of the two.");
                }
            }
            "ca-file" => self.has_authority = true,
            "addr" | "track" => self.is_watched_elsewhere = true,
            "resolvers" => self.resolvers = Some(value),
            "init-addr" => {
                let always_works = |method: &str| !matches!(method, "last" | "libc");
                self.starts_unresolved = Some(value.text.split(',').any(always_works));
            }
            _ => {}
        }
    }
}

pub(super) fn read<'a>(
    line: &'a Line<'a>,
    defaults: &Options<'a>,
    servers: &mut Vec<Server<'a>>,
    complaints: &mut Complaints<'_>,
) {
    let (name, numbers, address, rest) = match (line.keyword(), line.after(0)) {
        ("server", [name, address, rest @ ..]) => (name, None, address, rest),
        ("server-template", [name, numbers, address, rest @ ..]) => (name, Some(numbers), address, rest),
        (_, [.., last]) if last.is_marked() => return servers.push(unknown(line)),
        (keyword, _) => {
            let message = format!("`{keyword}` needs a name and then an address");
            let remedy = "Write `server NAME ADDRESS:PORT`.";
            return complaints.refuse("haproxy/incomplete-server", message, line.span(), "too short", remedy);
        }
    };
    if keywords::SERVER.get(&address.text).is_some() && name.text.contains([':', '.']) {
        let message = format!("the server at {} has no name", name.text);
        let remedy = "Write `server NAME ADDRESS:PORT`.";
        return complaints.refuse("haproxy/incomplete-server", message, name.span, "read as the name", remedy);
    }
    check_name(name, complaints);
    let mut options = *defaults;
    let refusals = complaints.refusals;
    let endpoint = Endpoint::split(&address.text);
    let port = port(&endpoint, address, complaints);
    // An address that a typo has cut apart would also make nonsense of the options.
    let host = host(&endpoint, address, complaints);
    if complaints.refusals == refusals {
        options.read(rest, complaints);
    } else {
        options.is_partial = true;
    }
    let span = line.words[0].span.to(address.span);
    let named = |text: Cow<'a, str>| Server {
        span,
        name: name.span.holding(text),
        host: host.clone(),
        port,
        options,
        is_commented_out: false,
    };
    match numbers.map(|numbers| (numbers, template_range(numbers, complaints))) {
        None => servers.push(named(Cow::Borrowed(&name.text))),
        Some((_, None)) => servers.push(unknown(line)),
        Some((word, Some(numbers))) => {
            if complaints.may_generate(numbers.clone().count(), word.span) {
                servers.extend(numbers.map(|number| named(format!("{}{number}", name.text).into())));
            } else {
                servers.push(unknown(line));
            }
        }
    }
}

pub(super) fn commented_out<'a>(line: &'a Line<'a>) -> Option<Server<'a>> {
    let [name, address, ..] = line.after(0) else { return None };
    let Endpoint { host, port, .. } = Endpoint::split(&address.text);
    let port = port.and_then(|port| port.parse().ok()).map(MemberPort::Fixed);
    let host = match values::address(host) {
        Some(ip) if host.contains(['.', ':']) => Some(Host::Address(ip)),
        // Without a port this is prose that begins with "server".
        _ if port.is_none() => return None,
        _ => (!placeholder::is_unknown(host)).then(|| Host::Name(Name::new(host))),
    };
    Some(Server {
        span: line.words[0].span.to(address.span),
        name: name.span.holding(Cow::Borrowed(&name.text)),
        host: address.span.holding(host),
        port: address.span.holding(port.unwrap_or(MemberPort::Offset(0))),
        options: Options::default(),
        is_commented_out: true,
    })
}

pub(super) fn check_name(name: &Word<'_>, complaints: &mut Complaints<'_>) {
    let is_allowed = |character: &char| character.is_ascii_alphanumeric() || "-_.:".contains(*character);
    if let Some(character) = name.text.chars().find(|character| !is_allowed(character))
        && !name.is_marked()
    {
        let message = format!("the name `{}` holds `{character}`", name.text);
        let remedy = "Use letters, digits, `-`, `_`, `.` and `:`.";
        complaints.refuse("haproxy/invalid-name", message, name.span, "not allowed", remedy);
    }
}

/// Stands for servers of which nothing is known.
fn unknown<'a>(line: &Line<'_>) -> Server<'a> {
    let span = line.span();
    Server {
        span,
        name: span.holding(Cow::Borrowed("")),
        host: span.holding(None),
        port: span.holding(MemberPort::Unknown),
        options: Options { is_partial: true, ..Options::default() },
        is_commented_out: false,
    }
}

fn template_range(word: &Word<'_>, complaints: &mut Complaints<'_>) -> Option<RangeInclusive<u32>> {
    let (first, last) = word.text.split_once('-').unwrap_or(("1", &word.text));
    let range = first.parse().ok().zip(last.parse().ok()).map(|(first, last)| first..=last);
    let range = range.filter(|range| !range.is_empty());
    if range.is_none() && !placeholder::is_unknown(&word.text) {
        let message = format!("`{}` is not a count or a range of servers", word.text);
        let remedy = "Write a count such as `3`, or a range such as `1-3`.";
        complaints.refuse("haproxy/invalid-template-range", message, word.span, "invalid", remedy);
    }
    range
}

/// The place of a part of a word; the whole word if quotes or escapes have moved the part.
fn span_within(word: &Word<'_>, part: &str, complaints: &Complaints<'_>) -> Span {
    if matches!(word.text, Cow::Borrowed(_)) { complaints.file(word.span).span_of(part) } else { word.span }
}

fn host(endpoint: &Endpoint<'_>, word: &Word<'_>, complaints: &mut Complaints<'_>) -> Maybe<Host> {
    let (text, span) = (endpoint.host, span_within(word, endpoint.host, complaints));
    let host = match values::address(text) {
        _ if matches!(endpoint.family, Family::NotTcp | Family::Inherited) => None,
        Some(address) if address.is_unspecified() => None,
        Some(address) => {
            if address.is_ipv4() && text.parse::<std::net::Ipv4Addr>().is_err() && !is_padded(text, address) {
                let message = format!("HAProxy reads `{text}` as {address}");
                let defect = Defect::of("haproxy/misread-address", message, span, "not four plain numbers");
                complaints.add(defect.help("A leading zero makes a number octal. Write all four, without zeros."));
            }
            Some(Host::Address(address))
        }
        // A name that begins with `_` is that of an SRV record.
        None if matches!(text, "" | "*") || text.starts_with('_') || placeholder::is_unknown(text) => None,
        None if could_be_name(text) => Some(Host::Name(Name::new(text))),
        None => {
            let message = format!("`{text}` is neither an address nor a name");
            complaints.refuse("haproxy/invalid-address", message, span, "invalid", "Correct it.");
            None
        }
    };
    span.holding(host)
}

/// Whether leading zeros, as in `10.0.0.01`, are all that sets the text apart from the address.
fn is_padded(text: &str, address: std::net::IpAddr) -> bool {
    let number = |part: &str| part.parse::<u32>().ok();
    text.split('.').map(number).eq(address.to_string().split('.').map(number))
}

fn port(endpoint: &Endpoint<'_>, word: &Word<'_>, complaints: &mut Complaints<'_>) -> Spanned<MemberPort> {
    let span = endpoint.port.map_or(word.span, |text| span_within(word, text, complaints));
    span.holding(match (endpoint.port, endpoint.port.and_then(|text| text.parse::<i32>().ok())) {
        _ if matches!(endpoint.family, Family::NotTcp | Family::Inherited) => MemberPort::Unknown,
        (None, _) if endpoint.host.starts_with('_') || placeholder::is_unknown(endpoint.host) => MemberPort::Unknown,
        (None | Some(""), _) | (_, Some(0)) => MemberPort::Offset(0),
        (Some(text), Some(offset @ -65535..=65535)) if text.starts_with(['+', '-']) => MemberPort::Offset(offset),
        (_, Some(port @ 1..=65535)) => MemberPort::Fixed(port as u16),
        (Some(text), _) => {
            if !placeholder::is_unknown(text) {
                let message = format!("`{text}` is not a port");
                complaints.refuse("haproxy/invalid-port", message, span, "invalid", "Write one from 1 to 65535.");
            }
            MemberPort::Unknown
        }
    })
}
