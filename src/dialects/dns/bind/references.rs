//! What one statement of named.conf needs of the others: lists, keys, channels, zones and files.

use rustc_hash::{FxHashMap, FxHashSet};

use super::includes::Expanded;
use crate::finding::Defect;
use crate::formats::blocks::{Statement, Word};
use crate::formats::named::{self, is, refused};
use crate::site::Name;
use crate::source::{Sources, Span, placeholder, spelling};

type Body<'s, 'a> = &'s [Statement<'a>];

const SERVER_LISTS: [&str; 4] = ["masters", "primaries", "parental-agents", "remote-servers"];
const BUILT_IN_CHANNELS: [&str; 5] = ["default_syslog", "default_debug", "default_stderr", "default_logfile", "null"];

struct References<'s, 'a> {
    sources: &'a Sources,
    top: Body<'s, 'a>,
    options: Body<'s, 'a>,
    /// Every statement is in sight, so what is not found does not exist.
    is_complete: bool,
    server_lists: FxHashSet<String>,
    policies: FxHashSet<&'a str>,
    /// The first zone that uses each file, and whether named writes to it.
    files: FxHashMap<&'a str, (Span, bool)>,
}

/// The first mistake of a configuration that has no gap.
pub(super) fn check<'a>(part: &Expanded<'a>, is_complete: bool, sources: &'a Sources) -> Result<(), Defect> {
    let top = part.statements.as_slice();
    let options = find(top, "options").map_or(&[][..], Statement::body);
    let mut declarations = top.iter().chain(all(top, "view").flat_map(Statement::body));
    let is_complete = is_complete && !declarations.any(|each| each.word(1).is_some_and(placeholder::is_marked));
    let lists = top.iter().filter(|each| SERVER_LISTS.iter().any(|list| is(each.keyword(), list)));
    let server_lists = lists.filter_map(|list| Some(list.word(1)?.to_ascii_lowercase())).collect();
    let policies =
        all(top, "dnssec-policy").filter_map(|it| it.word(1)).chain(["default", "insecure", "none"]).collect();
    let mut references =
        References { sources, top, options, is_complete, server_lists, policies, files: FxHashMap::default() };

    references.keys(top)?;
    references.channels()?;
    // With views, named takes a lone `forward` in `options` for their default.
    if (is_complete && find(top, "view").is_none()) || find(options, "forwarders").is_some() {
        references.forwarding(options)?;
    }
    if !part.lacks_key_file {
        references.control_keys()?;
    }
    for view in all(top, "view").map(Statement::body) {
        references.keys(view)?;
        references.forwarding(view)?;
        references.policy_zones(view, view)?;
        references.zones(view, view)?;
    }
    if find(top, "view").is_none() {
        references.policy_zones(options, top)?;
    }
    references.zones(top, &[])
}

fn all<'s, 'a>(body: Body<'s, 'a>, keyword: &'static str) -> impl Iterator<Item = &'s Statement<'a>> {
    body.iter().filter(move |each| is(each.keyword(), keyword))
}

fn find<'s, 'a>(body: Body<'s, 'a>, keyword: &'static str) -> Option<&'s Statement<'a>> {
    all(body, keyword).next()
}

fn type_of(zone: &Statement<'_>) -> Option<&'static str> {
    named::zone_type(find(zone.body(), "type")?.word(1)?)
}

/// Whether a secret is random base64 that has lost a character, and not words that were typed over one.
fn is_cut_short(secret: &str) -> bool {
    let has = |test: fn(&u8) -> bool| secret.as_bytes().iter().any(test);
    let is_base64 = secret.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"+/=".contains(&byte));
    let is_random = has(u8::is_ascii_digit) && has(u8::is_ascii_uppercase) && has(u8::is_ascii_lowercase);
    is_base64 && is_random && secret.len() > 16 && !secret.len().is_multiple_of(4) && !placeholder::is_blanked(secret)
}

fn undefined(what: &str, name: &Word<'_>, advice: &str) -> Result<(), Defect> {
    let message = format!("there is no {what} named `{}`", name.text);
    Err(refused("named/undefined-name", message, name.span, "used here", advice))
}

impl<'s, 'a> References<'s, 'a> {
    /// Whether a statement is written out, with no placeholder and no include.
    fn is_plain(&self, statement: &Statement<'a>) -> bool {
        !placeholder::is_marked(self.sources.text(statement.span)) && find(statement.body(), "include").is_none()
    }

    fn keys(&self, body: Body<'s, 'a>) -> Result<(), Defect> {
        let mut seen = FxHashMap::default();
        for key in all(body, "key").filter(|key| self.is_plain(key)) {
            let name = key.word(1).unwrap_or_default();
            if let Some(lack) = ["algorithm", "secret"].into_iter().find(|part| find(key.body(), part).is_none()) {
                let (message, advice) = (format!("key {name} has no `{lack}`"), "`tsig-keygen` writes a whole key.");
                return Err(refused("named/incomplete-key", message, key.head(), "declared here", advice));
            }
            let word_of = |part| find(key.body(), part).and_then(|statement| statement.words.get(1));
            let is_foreign = |word: &&Word<'_>| !word.text.to_ascii_lowercase().starts_with("hmac-");
            if let Some(algorithm) =
                word_of("algorithm").filter(is_foreign).filter(|it| !placeholder::is_unknown(it.text))
            {
                let message = format!("`{}` is no algorithm for a key", algorithm.text);
                return Err(refused("named/invalid-value", message, algorithm.span, "unknown", "Write `hmac-sha256`."));
            }
            if word_of("secret").is_some_and(|secret| is_cut_short(secret.text)) {
                let (message, advice) = (format!("the secret of key {name} is not whole base64"), "Copy it again.");
                return Err(refused("named/incomplete-key", message, key.head(), "declared here", advice));
            }
            if let Some(first) = seen.insert(Name::new(name), key.head()) {
                let message = format!("key {name} is declared twice");
                let defect = refused("named/declared-twice", message, key.head(), "again here", "Keep one of them.");
                return Err(defect.label(first, "first here"));
            }
        }
        Ok(())
    }

    fn control_keys(&self) -> Result<(), Defect> {
        let keys: FxHashSet<Name> = all(self.top, "key").filter_map(|key| key.word(1)).map(Name::new).collect();
        let controls = all(self.top, "controls").filter(|each| self.is_complete && self.is_plain(each));
        for control in controls.flat_map(Statement::body) {
            let lists = control
                .blocks
                .iter()
                .filter(|it| control.words[..it.after_words].last().is_some_and(|word| is(word.text, "keys")));
            let mut names = lists.flat_map(|list| &list.statements).filter_map(|entry| entry.words.first());
            if let Some(name) = names.find(|name| !keys.contains(&Name::new(name.text))) {
                return undefined("key", name, "Declare it with `key`, or include the file that does.");
            }
        }
        Ok(())
    }

    fn channels(&self) -> Result<(), Defect> {
        let Some(logging) = find(self.top, "logging").filter(|each| self.is_plain(each)) else { return Ok(()) };
        let declared = all(logging.body(), "channel").filter_map(|channel| channel.word(1)).chain(BUILT_IN_CHANNELS);
        let declared: FxHashSet<String> = declared.map(str::to_ascii_lowercase).collect();
        let mut used = all(logging.body(), "category").flat_map(Statement::body).filter_map(|it| it.words.first());
        let missing = used.find(|name| !declared.contains(&name.text.to_ascii_lowercase()));
        missing.map_or(Ok(()), |name| undefined("channel", name, "Declare it with `channel`, or correct the name."))
    }

    fn forwarding(&self, body: Body<'s, 'a>) -> Result<(), Defect> {
        match (find(body, "forward"), find(body, "forwarders")) {
            (Some(forward), None) => {
                let message = "`forward` has no `forwarders` in the same block".to_owned();
                let advice = "Add `forwarders { ADDRESS; };` beside it, or remove it.";
                Err(refused("named/forward-without-forwarders", message, forward.span, "here", advice))
            }
            (_, Some(list)) if list.blocks.is_empty() && self.is_plain(list) => {
                let (message, advice) =
                    ("`forwarders` lacks the braces around its list", "Write `forwarders { ...; };`.");
                Err(refused("named/list-without-braces", message.to_owned(), list.span, "here", advice))
            }
            _ => Ok(()),
        }
    }

    /// `settings` may name policy zones, which must be among `zones`.
    fn policy_zones(&self, settings: Body<'s, 'a>, zones: Body<'s, 'a>) -> Result<(), Defect> {
        let policy = find(settings, "response-policy").filter(|each| self.is_complete && self.is_plain(each));
        // A service outside named holds the zones then.
        let is_external = [settings, self.options].iter().any(|body| find(body, "dnsrps-enable").is_some());
        let Some(policy) = policy.filter(|it| !is_external && it.words.iter().all(|word| word.text != "dnsrps-enable"))
        else {
            return Ok(());
        };
        let served =
            all(zones, "zone").filter(|zone| type_of(zone).is_none_or(|it| matches!(it, "primary" | "secondary")));
        let served: FxHashSet<Name> = served.filter_map(|zone| zone.word(1)).map(Name::new).collect();
        let mut names = policy.body().iter().filter_map(|entry| entry.words.get(1));
        let missing = names.find(|name| !served.contains(&Name::new(name.text)));
        missing.map_or(Ok(()), |name| undefined("primary or secondary zone", name, "Declare the policy zone."))
    }

    fn zones(&mut self, zones: Body<'s, 'a>, view: Body<'s, 'a>) -> Result<(), Defect> {
        let inherit = |keyword| find(view, keyword).or(find(self.options, keyword));
        let inherited: Vec<_> = ["notify", "also-notify", "allow-update"].into_iter().filter_map(inherit).collect();
        all(zones, "zone").try_for_each(|zone| self.zone(zone, &inherited))
    }

    fn zone(&mut self, zone: &'s Statement<'a>, inherited: &[&'s Statement<'a>]) -> Result<(), Defect> {
        let (body, name) = (zone.body(), zone.word(1).unwrap_or_default());
        let Some(kind) = type_of(zone).filter(|_| find(body, "template").is_none()) else { return Ok(()) };
        for option in body {
            if let Some(types) = named::zone_types_of(option.keyword()).filter(|types| !types.contains(&kind)) {
                let message = format!("`{}` is not allowed in a {kind} zone", option.keyword());
                let advice = format!("Remove it; it is for a zone of type {}.", spelling::or_list(types));
                return Err(refused("named/misplaced-option", message, option.words[0].span, "misplaced", &advice));
            }
        }
        self.forwarding(body)?;
        let setting = |keyword| body.iter().chain(inherited.iter().copied()).find(|it| is(it.keyword(), keyword));
        let primaries = find(body, "primaries").or(find(body, "masters"));
        let lack = match kind {
            "mirror" if name == "." => None,
            "secondary" | "stub" | "mirror"
                if primaries.is_none_or(|list| list.body().is_empty() && self.is_plain(list)) =>
            {
                Some(("primaries", "primaries { ADDRESS; };"))
            }
            "hint" if find(body, "file").is_none() => Some(("file", "file \"named.ca\";")),
            _ => None,
        };
        if let Some((lack, example)) = lack {
            let (message, advice) = (format!("zone {name} has no `{lack}`"), format!("Add `{example}`."));
            return Err(refused("named/incomplete-zone", message, zone.head(), "declared here", &advice));
        }
        if let (Some(list), Some(policy)) = (find(body, "allow-update"), find(body, "update-policy")) {
            let message = format!("zone {name} has both `allow-update` and `update-policy`");
            let defect = refused(
                "named/two-update-rules",
                message,
                list.head(),
                "this is one rule for updates",
                "Keep one of them.",
            );
            return Err(defect.label(policy.head(), "the other"));
        }
        let policy = find(body, "dnssec-policy").and_then(|it| it.words.get(1)).filter(|_| self.is_complete);
        if let Some(policy) = policy.filter(|it| !self.policies.contains(it.text) && !placeholder::is_unknown(it.text))
        {
            return undefined("`dnssec-policy`", policy, "Declare it, or write `default`.");
        }
        let is_silent = setting("notify").is_some_and(|notify| matches!(notify.word(1), Some("no" | "false" | "0")));
        let notified = setting("also-notify").filter(|_| !is_silent && matches!(kind, "primary" | "secondary"));
        primaries.into_iter().chain(notified).try_for_each(|list| self.servers(list))?;

        let admits = |entry: &Statement<'_>| {
            is(entry.keyword(), "key") || is(entry.keyword(), "any") || entry.keyword().contains(['.', ':'])
        };
        let is_dynamic = find(body, "update-policy").is_some()
            || setting("allow-update").is_some_and(|list| list.body().iter().any(admits));
        match (kind, find(body, "file").and_then(|file| file.words.get(1))) {
            ("secondary" | "mirror", Some(path)) => self.claim_file(path, true),
            ("primary", Some(path)) => self.claim_file(path, is_dynamic),
            _ => Ok(()),
        }
    }

    /// A list of addresses and of the names of other such lists.
    fn servers(&self, list: &Statement<'a>) -> Result<(), Defect> {
        let entries = list.body().iter().filter_map(|entry| entry.words.first()).filter(|_| self.is_complete);
        let mut names = entries.filter(|word| !word.text.contains(':') && !placeholder::is_unknown(word.text));
        let is_defined = |text: &str| {
            text.parse::<std::net::Ipv4Addr>().is_ok() || self.server_lists.contains(&text.to_ascii_lowercase())
        };
        let advice =
            "Write the server's address, or declare the list with `primaries`. A host name or an ACL does not do.";
        names.find(|word| !is_defined(word.text)).map_or(Ok(()), |name| undefined("list of servers", name, advice))
    }

    fn claim_file(&mut self, path: &Word<'a>, writes: bool) -> Result<(), Defect> {
        if placeholder::is_unknown(path.text) {
            return Ok(());
        }
        let (first, first_writes) = *self.files.entry(path.text).or_insert((path.span, writes));
        if first == path.span || !(writes || first_writes) {
            return Ok(());
        }
        let message = format!("two zones use {}, and named writes to it", path.text);
        let advice =
            "Give each secondary or dynamic zone a file of its own, or share one zone between views with `in-view`.";
        Err(refused("named/shared-file", message, path.span, "again here", advice).label(first, "first here"))
    }
}
