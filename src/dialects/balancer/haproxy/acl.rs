//! ACLs and the conditions of `use_backend`.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::complaints::Complaints;
use super::proxy::{Mode, Proxy};
use crate::formats::haproxy::{Line, Word};
use crate::site::balancer::{Condition, NamePattern};
use crate::source::{Span, placeholder};

const SERVER_NAME: [&str; 2] = ["req.ssl_sni", "req_ssl_sni"];
const HELLO_TYPE: [&str; 2] = ["req.ssl_hello_type", "req_ssl_hello_type"];

/// The ACLs that one section has defined so far, and what its conditions can see.
pub(super) struct Acls<'a> {
    defined: FxHashMap<&'a str, Vec<Condition>>,
    /// An ACL may be defined in a line that we could not read.
    is_partial: bool,
    mode: Mode,
    terminates_tls: bool,
    /// Whether a rule holds the connection until the client's hello has come; None if it may.
    awaits_hello: Option<bool>,
}

impl<'a> Acls<'a> {
    pub fn of(proxy: &Proxy<'a>, complaints: &mut Complaints<'_>) -> Self {
        let settings = &proxy.settings;
        let mut acls = Self {
            defined: FxHashMap::default(),
            is_partial: settings.gap.is_some(),
            mode: proxy.mode(),
            terminates_tls: proxy.binds.iter().any(|bind| bind.terminates_tls()),
            awaits_hello: awaits_hello(proxy),
        };
        settings.acls.iter().for_each(|line| acls.define(line, complaints));
        acls
    }

    pub fn define(&mut self, line: &'a Line<'a>, complaints: &mut Complaints<'_>) {
        self.is_partial |= placeholder::is_marked(line.text(1));
        if line.words.len() > 1 {
            complaints.value(line.after(0));
        }
        let condition = self.expression(line.after(1), line.span());
        self.defined
            .entry(line.text(1))
            .or_default()
            .push(Condition::Defined(Arc::new(line.span().holding(condition))));
    }

    /// `words` begin with `if` or `unless`, or are empty.
    pub fn condition(&self, words: &[Word<'_>], complaints: &mut Complaints<'_>) -> Condition {
        let Some((first, mut rest)) = words.split_first() else { return Condition::All(Arc::new([])) };
        if !matches!(&*first.text, "if" | "unless") {
            if !first.is_marked() {
                let message = format!("`{}` stands where `if` or `unless` must be", first.text);
                let remedy = "Write `use_backend NAME if CONDITION`.";
                complaints.refuse("haproxy/invalid-condition", message, first.span, "unexpected", remedy);
            }
            return Condition::Unknown;
        }
        if rest.is_empty() {
            return Condition::Unknown;
        }
        let (mut alternatives, mut terms, mut is_negated) = (Vec::new(), Vec::new(), false);
        while let Some((word, after)) = rest.split_first() {
            rest = after;
            let name = word.text.trim_start_matches('!');
            is_negated ^= (word.text.len() - name.len()) % 2 == 1;
            let term = match name {
                "" => continue,
                "||" | "or" | "OR" => {
                    alternatives.push(Condition::All(std::mem::take(&mut terms).into()));
                    continue;
                }
                "{" => {
                    let Some(end) = rest.iter().position(|word| word.text == "}") else {
                        let remedy = "End it with `}`, with a space on each side.";
                        let message = "a `{` in a condition is never closed";
                        complaints.refuse("haproxy/invalid-condition", message, word.span, "it opens here", remedy);
                        return Condition::Unknown;
                    };
                    let inner = self.expression(&rest[..end], word.span.to(rest[end].span));
                    rest = &rest[end + 1..];
                    inner
                }
                _ => match self.named(name, word, complaints) {
                    Some(condition) => condition,
                    None => return Condition::Unknown,
                },
            };
            terms.push(if std::mem::take(&mut is_negated) { Condition::Not(Arc::new(term)) } else { term });
        }
        alternatives.push(Condition::All(terms.into()));
        let condition = Condition::Any(alternatives.into());
        if first.text == "unless" { Condition::Not(Arc::new(condition)) } else { condition }
    }

    fn named(&self, name: &str, word: &Word<'_>, complaints: &mut Complaints<'_>) -> Option<Condition> {
        let is_predefined = ["HTTP", "METH_", "LOCALHOST", "RDP_COOKIE", "REQ_CONTENT", "WAIT_END"];
        match (self.defined.get(name), name) {
            (Some(lines), _) => Some(Condition::Any(lines.as_slice().into())),
            (None, "TRUE") => Some(Condition::All(Arc::new([]))),
            (None, "FALSE") => Some(Condition::Any(Arc::new([]))),
            _ if is_predefined.iter().any(|prefix| name.starts_with(prefix)) => Some(Condition::Unknown),
            _ if self.is_partial || word.is_marked() => Some(Condition::Unknown),
            _ => {
                let message = format!("the ACL `{name}` is not defined above this line");
                let remedy = "Define it first, in the same section. Braces need a space on each side.";
                complaints.refuse("haproxy/undefined-acl", message, word.span, "no such ACL", remedy);
                None
            }
        }
    }

    /// `FETCH [FLAGS] PATTERN...`
    fn expression(&self, words: &[Word<'_>], span: Span) -> Condition {
        let Some((fetch, mut patterns)) = words.split_first() else { return Condition::Unknown };
        let (mut ignores_case, mut method) = (false, None);
        loop {
            patterns = match patterns {
                [flag, rest @ ..] if flag.text == "-i" => {
                    ignores_case = true;
                    rest
                }
                [flag, value, rest @ ..] if flag.text == "-m" => {
                    method = Some(&*value.text);
                    rest
                }
                [flag, ..] if flag.text.starts_with('-') => return Condition::Unknown,
                _ => break,
            };
        }
        if patterns.iter().any(|pattern| placeholder::is_unknown(&pattern.text)) {
            return Condition::Unknown;
        }
        let any = |read: &dyn Fn(&str) -> Option<Condition>| {
            let each = patterns.iter().map(|pattern| read(&pattern.text).unwrap_or(Condition::Unknown));
            Condition::Any(each.collect())
        };
        let names = |method: &str, test: fn(NamePattern) -> Condition| match method {
            "found" => test(NamePattern::Prefix(String::new())),
            _ => any(&|text| name_condition(text, method, ignores_case, test, span)),
        };
        let fetch = fetch.text.strip_suffix(",lower").unwrap_or(&fetch.text).to_ascii_lowercase();
        match fetch.as_str() {
            "always_true" => Condition::All(Arc::new([])),
            "always_false" => Condition::Any(Arc::new([])),
            "dst_port" if patterns.iter().all(|pattern| ports(&pattern.text).is_some()) => any(&ports),
            "dst" => any(&|text| text.parse().ok().map(Condition::Address)),
            "src" if method.is_none_or(|method| method == "ip") => {
                any(&|text| text.parse().ok().map(Condition::Client))
            }
            "ssl_fc" if self.terminates_tls => Condition::SpeaksTls,
            "ssl_fc" => Condition::Any(Arc::new([])),
            fetch if SERVER_NAME.contains(&fetch) => {
                self.of_hello(names(method.unwrap_or("str"), Condition::ServerName), span)
            }
            fetch if HELLO_TYPE.contains(&fetch) && matches!(patterns, [only] if only.text == "1") => {
                self.of_hello(Condition::SpeaksTls, span)
            }
            fetch => {
                let method_of =
                    |suffix: &'_ str| method.unwrap_or(suffix.strip_prefix('_').unwrap_or("str")).to_owned();
                let header = fetch.strip_prefix("req.").unwrap_or(fetch).strip_prefix("hdr");
                if let Some(suffix) = fetch.strip_prefix("ssl_fc_sni") {
                    let meant = names(&method_of(suffix), Condition::ServerName);
                    let reason = "`ssl_fc_sni` is empty where TLS is passed through";
                    if self.terminates_tls { meant } else { Condition::flawed(meant, span, reason, USE_SERVER_NAME) }
                } else if let Some(suffix) = header.and_then(|rest| rest.strip_suffix("(host)")) {
                    self.of_header(names(&method_of(suffix), Condition::HostHeader), span)
                } else {
                    Condition::Unknown
                }
            }
        }
    }

    fn of_hello(&self, meant: Condition, span: Span) -> Condition {
        match self.awaits_hello {
            _ if self.terminates_tls || self.mode != Mode::Tcp => Condition::Unknown,
            None => Condition::Unknown,
            Some(true) => meant,
            // It is a race, which a hello that comes very quickly may win.
            Some(false) => Condition::Any(Arc::new([
                Condition::All(Arc::new([meant.clone(), Condition::Unknown])),
                Condition::flawed(
                    meant,
                    span,
                    "HAProxy does not wait for the client's hello, with its SNI",
                    "Add `tcp-request inspect-delay 5s` and `tcp-request content accept if { req.ssl_hello_type 1 }`.",
                ),
            ])),
        }
    }

    fn of_header(&self, meant: Condition, span: Span) -> Condition {
        if self.mode == Mode::Http {
            return meant;
        }
        // In TCP mode HAProxy may still read plain HTTP, depending on timing and version.
        let plain = Condition::All(Arc::new([
            Condition::Not(Arc::new(Condition::SpeaksTls)),
            meant.clone(),
            Condition::Unknown,
        ]));
        if self.terminates_tls || self.mode == Mode::Unknown {
            return Condition::All(Arc::new([meant, Condition::Unknown]));
        }
        let encrypted = Condition::All(Arc::new([Condition::SpeaksTls, meant]));
        let reason = "the `Host` header is encrypted where TLS is passed through";
        Condition::Any(Arc::new([plain, Condition::flawed(encrypted, span, reason, USE_SERVER_NAME)]))
    }
}

const USE_SERVER_NAME: &str = "Match `req.ssl_sni` instead.";

fn awaits_hello(proxy: &Proxy<'_>) -> Option<bool> {
    let settings = &proxy.settings;
    if settings.gap.is_some() {
        return None;
    }
    if !settings.has_inspect_delay || settings.content_rules.is_empty() {
        return Some(false);
    }
    let reads_hello = |word: &Word<'_>| {
        let text = word.text.trim_start_matches('!');
        text.starts_with("req.ssl_") || text.starts_with("req_ssl_") || matches!(text, "WAIT_END" | "REQ_CONTENT")
    };
    let acls = settings.acls.iter().chain(&proxy.switching).filter(|line| line.keyword() == "acl");
    let waiting: rustc_hash::FxHashSet<&str> =
        acls.filter(|line| line.words.iter().any(reads_hello)).map(|line| line.text(1)).collect();
    let waits = |word: &Word<'_>| reads_hello(word) || waiting.contains(word.text.trim_start_matches('!'));
    settings.content_rules.iter().any(|rule| rule.words.iter().any(waits)).then_some(true)
}

fn ports(text: &str) -> Option<Condition> {
    let (first, last) = text.split_once([':', '-']).unwrap_or((text, text));
    let bound = |text: &str, open: u16| if text.is_empty() { Some(open) } else { text.parse().ok() };
    Some(Condition::Port(bound(first, 0)?..=bound(last, u16::MAX)?))
}

fn name_condition(
    text: &str,
    method: &str,
    ignores_case: bool,
    test: fn(NamePattern) -> Condition,
    span: Span,
) -> Option<Condition> {
    // Clients add the port to `Host` only where it is unusual, which we cannot see from here.
    if text.contains(':') {
        return None;
    }
    let lower = text.to_ascii_lowercase();
    let pattern = match (method, lower.strip_prefix('*')) {
        ("reg", _) => return NamePattern::regex(text, ignores_case).map(test),
        (_, Some(ending)) => {
            let remedy = format!("Write `-m end {ending}`.");
            let meant = test(NamePattern::Suffix(ending.to_owned()));
            return Some(Condition::flawed(meant, span, "`*` is no wildcard in an ACL", remedy));
        }
        ("str", _) => NamePattern::Exact,
        ("beg", _) => NamePattern::Prefix,
        ("end", _) => NamePattern::Suffix,
        ("sub", _) => NamePattern::Part,
        ("dom", _) => NamePattern::Labels,
        _ => return None,
    };
    let can_match = ignores_case || lower == text;
    let meant = test(pattern(lower));
    let reason = "clients send names in lower case";
    Some(if can_match { meant } else { Condition::flawed(meant, span, reason, "Add `-i` before the name.") })
}
