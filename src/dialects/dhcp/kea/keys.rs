//! The keys of Kea's maps, and the kind of value that each takes.

use std::sync::LazyLock;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::finding::{Defect, Effect};
use crate::formats::programs::{Codes, Judge, Program, WordList, Words};
use crate::formats::yaml::{Entry, Node, Value};
use crate::source::{Span, built_in, embedded, limits, placeholder};

pub(super) static PROGRAM: LazyLock<Program> = LazyLock::new(|| built_in(embedded!("policies/programs/kea.toml")));

pub(super) const CODES: Codes =
    Codes { removed: "kea/removed-key", recent: "kea/recent-key", unlisted: "kea/unlisted-key" };

static OPTIONS: Words = Words::new(|| PROGRAM.list("options", "kea/unknown-option"));

/// Each key that holds maps, and the list of their keys.
const MAPS: [(&str, &str); 10] = [
    ("", "global"),
    ("subnet4", "subnet"),
    ("subnet6", "subnet"),
    ("shared-networks", "shared-network"),
    ("pools", "pool"),
    ("reservations", "reservation"),
    ("option-data", "option"),
    ("interfaces-config", "interfaces"),
    ("lease-database", "database"),
    ("hosts-database", "database"),
];

pub(super) fn refused(code: &'static str, message: String, span: Span, advice: &str) -> Defect {
    Defect::of(code, message, span, "Kea stops here").help(format!("Kea refuses the file and does not start. {advice}"))
}

pub(super) struct Keys<'n> {
    pub judge: Judge,
    pub defects: Vec<Defect>,
    /// 4 or 6.
    family: u8,
    /// No part of the file is included from elsewhere.
    is_whole: bool,
    own_options: FxHashSet<&'n str>,
}

impl<'n> Keys<'n> {
    pub fn of(global: &'n Node, family: u8, is_whole: bool, judge: Judge) -> Self {
        let scopes = global.list_at("client-classes").iter().chain([global]);
        let definitions = scopes.flat_map(|scope| scope.list_at("option-def"));
        let own_options = definitions.filter_map(|definition| definition.get("name")?.raw()).collect();
        let mut keys = Self { judge, defects: Vec::new(), family, is_whole, own_options };
        keys.check_map(global, "global");
        keys
    }

    fn is_done(&self) -> bool {
        self.defects.len() >= limits::DEFECTS_PER_FILE
            || self.defects.last().is_some_and(|it| it.effect == Effect::Refused)
    }

    fn check_map(&mut self, map: &Node, kind: &'static str) {
        static LISTS: LazyLock<FxHashMap<(&str, u8), WordList>> = LazyLock::new(|| {
            let kinds = MAPS.iter().flat_map(|&(_, kind)| [(kind, 4), (kind, 6)]);
            kinds
                .map(|(kind, family)| ((kind, family), PROGRAM.list(&format!("{kind}{family}"), "kea/unknown-key")))
                .collect()
        });
        let (list, mut seen) = (&LISTS[&(kind, self.family)], FxHashMap::default());
        for entry in map.entries().iter().filter(|entry| !placeholder::is_marked(&entry.key.value)) {
            let key = entry.key.span.holding(entry.key.value.as_str());
            if self.is_done() {
                return;
            }
            let Some(known) = list.get(key.value) else {
                self.defects.push(self.judge.unknown(list, key, &format!("{kind} key")));
                continue;
            };
            self.judge.note(known, key.span);
            let repeated = seen.insert(key.value, key.span).map(|first| {
                let message = format!("`{}` is given twice", key.value);
                refused("kea/repeated-key", message, key.span, "Keep one of them.").label(first, "first here")
            });
            self.defects.extend(repeated.or_else(|| wrong_kind(entry, known.takes())));
            if let Some(&(_, inner)) = MAPS.iter().find(|(holder, _)| *holder == key.value) {
                entry.value.items().iter().chain([&entry.value]).for_each(|map| self.check_map(map, inner));
            }
        }
        if kind == "option" && self.family == 4 && !self.is_done() {
            self.defects.extend(self.check_option(map));
        }
    }

    fn check_option(&self, option: &Node) -> Option<Defect> {
        let is = |key, usual| option.get(key).is_none_or(|value| value.raw() == Some(usual));
        let name = option.get("name")?.text().into_known().filter(|_| is("space", "dhcp4"))?;
        if self.own_options.contains(name.value) {
            return None;
        }
        let Some(known) = OPTIONS.get(name.value) else {
            // With a code and raw data, Kea needs no definition.
            let needs_definition = self.is_whole && option.get("code").is_none();
            return needs_definition.then(|| self.judge.unknown(&OPTIONS, name, "option"));
        };
        let data = option
            .get("data")?
            .text()
            .into_known()
            .filter(|_| known.takes() == "addresses" && is("csv-format", "true"))?;
        let is_sound =
            |item: &str| item.is_empty() || item.parse::<std::net::Ipv4Addr>().is_ok() || placeholder::is_unknown(item);
        let item = data.value.split(',').map(str::trim).find(|item| !is_sound(item))?;
        let message = format!("`{}` takes addresses, and `{item}` is none", name.value);
        Some(refused("kea/invalid-value", message, data.span, "Write IPv4 addresses, with commas between them."))
    }
}

fn wrong_kind(entry: &Entry, kind: &str) -> Option<Defect> {
    let node = &entry.value;
    let bare = node.scalar().filter(|scalar| scalar.plain).map(|scalar| scalar.text.as_str());
    // An `<?include?>` leaves nothing in its place.
    if node.is_unknown() || bare.is_some_and(|text| text.is_empty() || placeholder::is_unknown(text)) {
        return None;
    }
    let (fits, needed) = match kind {
        "text" => (node.scalar().is_some() && bare.is_none(), "text in double quotes"),
        "number" => (bare.is_some_and(|text| text.parse::<i64>().is_ok()), "a whole number, without quotes"),
        "flag" => (matches!(bare, Some("true" | "false")), "true or false, without quotes"),
        "list" => (matches!(node.value, Value::List(_)), "a list in square brackets"),
        "map" => (matches!(node.value, Value::Map(_)), "a map in braces"),
        _ => return None,
    };
    (!fits).then(|| {
        refused("kea/invalid-value", format!("`{}` takes {needed}", entry.key.value), node.head(), "Correct it.")
    })
}
