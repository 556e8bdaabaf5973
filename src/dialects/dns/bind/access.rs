//! Address match lists, and the ACLs that they name.

use std::net::IpAddr;
use std::sync::Arc;

use ipnetwork::IpNetwork;
use rustc_hash::FxHashMap;

use crate::finding::{Defect, Repair};
use crate::formats::blocks::{self, Statement, Word};
use crate::formats::named::{is, refused};
use crate::site::dns::reach::{Access, AddressList, ListEntry, Pattern};
use crate::source::{Sources, limits, placeholder};

/// Lists that name one another can grow exponentially; a larger one is taken as unknown.
const MOST_ENTRIES: usize = 100_000;

pub(super) struct Lists<'s, 'a> {
    sources: &'a Sources,
    declared: FxHashMap<String, &'s Statement<'a>>,
    /// Each with the number of entries that it expands to; None while it is being read.
    resolved: FxHashMap<String, Option<(AddressList, usize)>>,
    /// Every ACL is in the files that we have.
    is_complete: bool,
    pub defect: Option<Defect>,
}

impl<'s, 'a> Lists<'s, 'a> {
    pub fn new(statements: &[&'s Statement<'a>], sources: &'a Sources, is_complete: bool) -> Self {
        let mut lists =
            Self { sources, declared: FxHashMap::default(), resolved: FxHashMap::default(), is_complete, defect: None };
        for &acl in statements.iter().filter(|each| is(each.keyword(), "acl")) {
            let name = acl.word(1).unwrap_or_default().to_ascii_lowercase();
            lists.is_complete &= !placeholder::is_marked(&name);
            if built_in(&name).is_some() || lists.declared.contains_key(&name) {
                let message = format!("the ACL `{name}` is already defined");
                let advice = "Give it another name.";
                lists.report(refused("named/duplicate-acl", message, acl.head(), "defined again here", advice));
            }
            // Only the addresses of an ACL that nothing uses are checked.
            let words = acl.body().iter().filter_map(|entry| entry.words.last());
            words.filter(|word| !word.quoted).for_each(|word| drop(lists.network(word)));
            lists.declared.insert(name, acl);
        }
        lists
    }

    pub fn access(&mut self, setting: &'static str, statement: &Statement<'a>) -> Access {
        let Some(block) = statement.blocks.first() else {
            if !statement.arguments().iter().any(|word| placeholder::is_unknown(word.text)) {
                let message = format!("`{setting}` lacks the braces around its list");
                let advice = format!("Write `{setting} {{ ...; }};`.");
                self.report(refused("named/list-without-braces", message, statement.span, "here", &advice));
            }
            let list = Arc::new([ListEntry { denies: false, pattern: Pattern::Unknown }]);
            return Access { setting, written: "".into(), span: statement.span, list };
        };
        let written = self.sources.text(block.span).split_ascii_whitespace().collect::<Vec<_>>().join(" ").into();
        Access { setting, written, span: statement.span, list: self.list(&block.statements, 0).0 }
    }

    fn report(&mut self, defect: Defect) {
        let file = self.sources.file(defect.span().file);
        self.defect.get_or_insert(defect.naming_lookalikes(file));
    }

    fn list(&mut self, statements: &[Statement<'a>], depth: usize) -> (AddressList, usize) {
        let mut size = 0;
        let entries = statements.iter().map(|statement| {
            let denies = statement.keyword() == "!";
            let (pattern, entries) = self.pattern(statement, &statement.words[usize::from(denies)..], depth);
            let fits = size + entries <= MOST_ENTRIES;
            size += if fits { entries } else { 1 };
            ListEntry { denies, pattern: if fits { pattern } else { Pattern::Unknown } }
        });
        (entries.collect(), size + 1)
    }

    fn pattern(&mut self, statement: &Statement<'a>, words: &[Word<'a>], depth: usize) -> (Pattern, usize) {
        let pattern = match words {
            _ if depth > limits::NESTING => Pattern::Unknown,
            _ if words.iter().any(|word| placeholder::is_unknown(word.text)) => Pattern::Unknown,
            [] => {
                let (list, size) = self.list(statement.body(), depth + 1);
                return (Pattern::List(list), size);
            }
            [first, _] if is(first.text, "key") => Pattern::Signed,
            [first, ..] if is(first.text, "geoip") => Pattern::Unknown,
            [word] => match built_in(word.text).or_else(|| self.network(word)) {
                Some(pattern) => pattern,
                None => return self.named(word, depth).map_or((Pattern::Unknown, 1), |(l, n)| (Pattern::List(l), n)),
            },
            [first, ..] => {
                let file = self.sources.file(first.span.file);
                self.report(blocks::unended(file, "named", first.span));
                Pattern::Unknown
            }
        };
        (pattern, 1)
    }

    fn named(&mut self, word: &Word<'a>, depth: usize) -> Option<(AddressList, usize)> {
        let name = word.text.to_ascii_lowercase();
        let (code, message, advice) = match (self.resolved.get(&name), self.declared.get(&name).copied()) {
            (Some(Some(known)), _) => return Some(known.clone()),
            (Some(None), _) => ("named/acl-loop", format!("the ACL `{name}` contains itself"), "Remove this entry."),
            (None, Some(acl)) => {
                self.resolved.insert(name.clone(), None);
                let list = self.list(acl.body(), depth + 1);
                self.resolved.insert(name, Some(list.clone()));
                return Some(list);
            }
            (None, None) if !self.is_complete => return None,
            (None, None) => {
                let message = format!("`{}` is neither an address nor an ACL", word.text);
                ("named/undefined-acl", message, "Correct it, or define it with `acl`.")
            }
        };
        self.report(refused(code, message, word.span, "used here", advice));
        None
    }

    /// An address or a prefix, which may be short as in `10/8`.
    fn network(&mut self, word: &Word<'a>) -> Option<Pattern> {
        let network = match word.text.split_once('/') {
            None => IpNetwork::from(word.text.parse::<IpAddr>().ok()?),
            Some((address, prefix)) => {
                let missing =
                    if address.contains(':') { 0 } else { 4_usize.checked_sub(address.split('.').count())? };
                IpNetwork::new((address.to_owned() + &".0".repeat(missing)).parse().ok()?, prefix.parse().ok()?).ok()?
            }
        };
        if network.ip() != network.network() {
            let text = format!("{}/{}", network.network(), network.prefix());
            let message = format!("{} has bits set beyond its prefix length", word.text);
            let advice = format!("Write {text}.");
            let defect = refused("named/host-bits-set", message, word.span, "address/prefix length mismatch", &advice);
            self.report(defect.repair(Repair::Replace { span: word.span, text }));
        }
        Some(Pattern::Network(network))
    }
}

fn built_in(name: &str) -> Option<Pattern> {
    [("any", Pattern::Any), ("localhost", Pattern::Itself), ("localnets", Pattern::Attached)]
        .into_iter()
        .find_map(|(known, pattern)| is(name, known).then_some(pattern))
        .or_else(|| is(name, "none").then(|| Pattern::List(Arc::new([]))))
}
