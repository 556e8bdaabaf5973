//! named.conf to a name server: its views, who may ask, and the zones that it declares.

use std::net::IpAddr;

use rustc_hash::FxHashMap;

use super::access::Lists;
use super::includes::Expanded;
use super::server::{NAMED, ZONE, name_server};
use super::zone::{self, ZoneOptions};
use super::{references, typos};
use crate::dialects::includes::Includes;
use crate::dialects::{Document, Inputs};
use crate::finding::{Defect, Effect, Merge};
use crate::formats::blocks::{self, Statement};
use crate::formats::named::{self, Block, is, refused};
use crate::formats::programs::Judge;
use crate::site::dns::reach::{Access, ClientRule, Denial, Listener, Pattern, Reach};
use crate::site::dns::zones::{Served, View, Views, Zone};
use crate::site::dns::{NameServer, Record};
use crate::site::{Gap, Name};
use crate::source::{File, FileId, SortOn, Span, Spanned, limits, placeholder};

/// The zone files that distributions ship, for localhost and the like.
const STOCK_ZONES: &str =
    "named.localhost named.loopback named.empty db.local db.127 db.0 db.255 db.empty localhost.zone 127.0.0.zone";

type Body<'s, 'a> = &'s [Statement<'a>];

struct Config<'s, 'a> {
    inputs: &'s Inputs<'a>,
    lists: Lists<'s, 'a>,
    judge: Judge,
    options: Body<'s, 'a>,
    document: Document,
    views: Views,
    reach: Reach,
    loaded: FxHashMap<(FileId, Name), usize>,
    zone_files: Includes,
    /// How many records `$GENERATE` has made from each zone file.
    generated: FxHashMap<FileId, usize>,
    /// The first mistake that keeps named from starting; later ones often follow from it.
    fatal: Option<Defect>,
    /// Why there may be statements that we do not see.
    gap: Option<Gap>,
}

/// `parts` is a main file followed by the fragments that join it, or a fragment alone.
pub(super) fn read<'a>(parts: &[&Expanded<'a>], inputs: &Inputs<'a>) -> Document {
    let root = parts[0].file;
    let statements: Vec<&Statement<'a>> = parts.iter().flat_map(|part| &part.statements).collect();
    let gap = parts.iter().find_map(|part| part.gap.clone());
    let mut config = Config {
        inputs,
        lists: Lists::new(&statements, inputs.sources, gap.is_none() && parts[0].is_main()),
        judge: Judge::new(&named::PROGRAM, &named::CODES, inputs.versions),
        options: statements.iter().find(|each| is(each.keyword(), "options")).map_or(&[], |options| options.body()),
        document: Document::new(root, NAMED),
        views: Views::default(),
        reach: Reach::default(),
        loaded: FxHashMap::default(),
        zone_files: Includes::default(),
        generated: FxHashMap::default(),
        fatal: parts.iter().find_map(|part| part.defect.clone()),
        gap,
    };
    for file in parts.iter().flat_map(|part| std::iter::once(&part.file).chain(&part.included)) {
        config.document.include(file, NAMED);
    }
    config.check_top_level(&statements, parts[0]);
    config.read_views(&statements);
    config.read_listeners();
    config.reach.clients = config.access("blackhole", &[config.options]).map(blackhole).into_iter().collect();
    // Debian's named.conf includes named.conf.options beside other files.
    let is_complete = parts.len() == 1 && parts[0].is_main() && !root.name().contains("options");
    if config.gap.is_none() && config.fatal.is_none() && config.lists.defect.is_none() {
        config.fatal = parts.iter().find_map(|part| references::check(part, is_complete, inputs.sources).err());
    }
    config.finish(statements.first().map_or_else(|| root.first_line(), |first| first.head()))
}

fn find<'s, 'a>(body: Body<'s, 'a>, keyword: &str) -> Option<&'s Statement<'a>> {
    body.iter().find(|each| is(each.keyword(), keyword))
}

impl<'s, 'a> Config<'s, 'a> {
    fn file_of(&self, statement: &Statement<'a>) -> &'a File {
        self.inputs.sources.file(statement.span.file)
    }

    fn report(&mut self, defect: Defect) {
        if defect.effect == Effect::Refused {
            blocks::keep_first(&mut self.fatal, defect);
        } else if self.document.facts.defects.len() < limits::DEFECTS_PER_FILE {
            self.document.facts.defects.push(Defect { merge: Merge::Cause(defect.code), ..defect });
        }
    }

    fn repeated(&mut self, what: &str, again: Span, first: Span) {
        let message = format!("{what} is declared twice");
        let defect = refused("named/declared-twice", message, again, "again here", "Keep one of them.");
        self.report(defect.label(first, "first here"));
    }

    fn check_top_level(&mut self, statements: &[&Statement<'a>], main: &Expanded<'a>) {
        let mut seen = FxHashMap::default();
        for statement in statements {
            if self.fatal.as_ref().is_none_or(|fatal| fatal.effect != Effect::OverLimit)
                && let Some(defect) = named::check(self.file_of(statement), statement, Block::File, &mut self.judge)
            {
                self.report(defect);
            }
            let head = self.inputs.sources.text(statement.head());
            let is_single = ["options", "view", "logging"].iter().any(|keyword| is(statement.keyword(), keyword));
            if is_single
                && !placeholder::is_marked(head)
                && let Some(first) = seen.insert(head, statement.head())
            {
                self.repeated(&format!("`{head}`"), statement.head(), first);
            }
        }
        if let (Some(zone), Some(view)) = (find(&main.statements, "zone"), find(&main.statements, "view")) {
            let message = format!("zone {} lies outside the views", zone.word(1).unwrap_or_default());
            let advice = "Once there is a view, all zones must be in views: move it into one.";
            self.report(
                refused("named/zone-outside-view", message, zone.head(), "in no view", advice)
                    .label(view.head(), "a view"),
            );
        }
        self.check_options(self.options, Block::Options);
    }

    fn check_options(&mut self, body: Body<'s, 'a>, block: Block) {
        let mut seen = FxHashMap::default();
        for statement in body {
            if let Some(defect) = named::check(self.file_of(statement), statement, block, &mut self.judge) {
                self.report(defect);
            }
            let Some(entry) = block.words().get_in_any_case(statement.keyword()) else { continue };
            if entry.takes() == "clients" {
                self.lists.access(entry.word, statement);
            }
            // Template lines that we could not render may choose between the two.
            if let Some(first) =
                seen.insert(entry.word, statement.head()).filter(|_| !entry.may_repeat() && self.gap.is_none())
            {
                self.repeated(&format!("`{}`", entry.word), statement.head(), first);
            }
        }
    }

    /// The setting of the innermost scope that has it.
    fn access(&mut self, setting: &'static str, scopes: &[Body<'s, 'a>]) -> Option<Access> {
        scopes.iter().find_map(|body| find(body, setting)).map(|statement| self.lists.access(setting, statement))
    }

    fn read_views(&mut self, statements: &[&'s Statement<'a>]) {
        let of_kind = |keyword: &'static str| statements.iter().copied().filter(move |s| is(s.keyword(), keyword));
        let mut bodies: Vec<Body<'s, 'a>> = of_kind("view").filter(|v| is_internet(v)).map(Statement::body).collect();
        if bodies.is_empty() {
            bodies.push(&[]);
        }
        for body in bodies {
            self.check_options(body, Block::View);
            let scopes = [body, self.options];
            let recursion = scopes.iter().find_map(|body| find(body, "recursion"));
            let is_off = |setting: &&Statement| matches!(setting.word(1), Some("no" | "false" | "0"));
            let queries = self.access("allow-query", &scopes);
            let mut view = View {
                clients: self.access("match-clients", &[body]),
                has_other_conditions: find(body, "match-destinations")
                    .is_some_and(|list| list.body().first().is_none_or(|first| first.keyword() != "any")),
                recursion: (self.access("allow-recursion", &scopes))
                    .or_else(|| self.access("allow-query-cache", &scopes))
                    .or_else(|| queries.clone()),
                no_recursion: recursion.filter(is_off).map(|setting| setting.span),
                gap: self.gap.clone(),
                ..View::default()
            };
            let mut declared = FxHashMap::default();
            let zones = body.iter().filter(|each| is(each.keyword(), "zone")).chain(of_kind("zone"));
            for zone in zones.filter(|zone| is_internet(zone)) {
                self.check_options(zone.body(), Block::Zone);
                let Some(name) = zone.words.get(1) else { continue };
                if placeholder::is_unknown(name.text) {
                    let reason = format!("the name of zone {} is a placeholder", name.text);
                    view.gap.get_or_insert(Gap { span: name.span, reason });
                } else if let Some(first) = declared.insert((Name::new(name.text), table_of(zone)), zone.head()) {
                    self.repeated(&format!("zone {}", name.text), zone.head(), first);
                    continue;
                }
                if let Some(index) = self.read_zone(zone, name.span.holding(name.text), body, &mut view) {
                    let queries = self.access("allow-query", &[zone.body()]).or_else(|| queries.clone());
                    view.zones.insert(Name::new(name.text), Served { zone: index, queries });
                }
            }
            self.views.views.push(view);
        }
    }

    /// The index of the zone, if the view answers from it.
    fn read_zone(
        &mut self,
        zone: &'s Statement<'a>,
        name: Spanned<&str>,
        view_body: Body<'s, 'a>,
        view: &mut View,
    ) -> Option<usize> {
        let (origin, head) = (Name::new(name.value), zone.head());
        let value = |keyword: &str| find(zone.body(), keyword).and_then(|setting| setting.word(1));
        if let Some(other) = value("in-view") {
            let shared = self.views.views.iter().rev().find_map(|view| view.zones.get(&origin));
            let shared = shared.map(|served| served.zone);
            return shared.or_else(|| self.unseen(origin, head, format!("view {other} is not among the files")));
        }
        let zone_type = value("type").unwrap_or_default().to_ascii_lowercase();
        let lack = match (zone_type.as_str(), value("file")) {
            ("master" | "primary", Some(path)) => return self.read_primary(zone, name, path, view_body),
            ("hint" | "redirect" | "delegation-only" | "mirror", _) => return None,
            ("forward" | "stub" | "static-stub", _) => {
                view.forwarded.insert(origin, head);
                return None;
            }
            ("slave" | "secondary", _) => {
                let reason = format!("zone {origin} is copied from another server");
                return self.unseen(origin, head, reason);
            }
            ("master" | "primary", None) if value("database").or(value("dlz")).is_some() => None,
            ("master" | "primary", None) => Some("`file`"),
            (other, _) => Some("valid `type`").filter(|_| !placeholder::is_marked(other)),
        };
        if let Some(lack) = lack.filter(|_| self.fatal.is_none() && self.gap.is_none() && value("template").is_none()) {
            let advice = "A zone of your own needs `type primary;` and `file \"...\";`.";
            let message = format!("zone {origin} has no {lack}");
            self.report(refused("named/incomplete-zone", message, head, "declared here", advice));
        }
        let reason = format!("the data of zone {origin} is not among the files");
        self.unseen(origin, head, reason)
    }

    fn read_primary(
        &mut self,
        zone: &'s Statement<'a>,
        name: Spanned<&str>,
        path: &str,
        view_body: Body<'s, 'a>,
    ) -> Option<usize> {
        let origin = Name::new(name.value);
        let directory = find(self.options, "directory").and_then(|setting| setting.word(1)).unwrap_or_default();
        let from = self.file_of(zone);
        // The tool that wrote this file may also copy the zone, and give it the zone's bare name on the way.
        let renamed = || {
            let is_bare = from.origin.is_some() && path.rsplit('/').next() == Some(name.value);
            let names = [format!("db.{}", name.value), format!("{}.zone", name.value), format!("{}.db", name.value)];
            names.iter().filter(|_| is_bare).find_map(|name| self.inputs.find(name, from))
        };
        let Some(file) = zone::find(self.inputs, directory, path, from).or_else(renamed) else {
            if STOCK_ZONES.split(' ').any(|stock| path.rsplit('/').next() == Some(stock)) {
                return None;
            }
            return self.unseen(origin, zone.head(), format!("the zone file {path} is not among the files"));
        };
        if let Some(&index) = self.loaded.get(&(file.id, origin.clone())) {
            return Some(index);
        }
        if let Err(defect) = self.zone_files.read(file, zone.head()) {
            self.fatal.get_or_insert(defect);
            return self.unseen(origin, zone.head(), format!("{path} serves too many zones"));
        }
        let is_for_primaries = |setting: &&Statement| {
            is(setting.keyword(), "check-names") && !matches!(setting.word(1), Some("slave" | "secondary" | "response"))
        };
        let policy = [zone.body(), view_body, self.options].into_iter().flatten().find(is_for_primaries);
        let checks_names = policy.and_then(|setting| setting.words.last()).is_none_or(|word| is(word.text, "fail"));
        let generated = self.generated.entry(file.id).or_default();
        let options = ZoneOptions { directory, checks_names, generated: *generated, ..ZoneOptions::new(self.inputs) };
        let mut read = zone::read(file, name.value, &options);
        *generated = read.generated;
        typos::note_unreversed_name(&mut read.zone, name.span);
        for file in read.files {
            self.document.include(file, ZONE);
        }
        // One file may serve several zones, and its mistakes are then the same.
        let defects = &mut self.document.facts.defects;
        read.defects.retain(|new| defects.iter().all(|old| old.span() != new.span()));
        defects.extend(read.defects);
        self.loaded.insert((file.id, origin), self.views.zones.len());
        self.add(read.zone)
    }

    fn unseen(&mut self, origin: Name, span: Span, reason: String) -> Option<usize> {
        let mut zone = Zone::new(origin, span);
        zone.gap = Some(Gap { span, reason });
        self.add(zone)
    }

    fn add(&mut self, zone: Zone) -> Option<usize> {
        self.views.zones.push(zone);
        Some(self.views.zones.len() - 1)
    }

    fn read_listeners(&mut self) {
        let default_port = find(self.options, "port").and_then(|setting| setting.word(1));
        for (setting, is_ipv6) in [("listen-on", false), ("listen-on-v6", true)] {
            for statement in self.options.iter().filter(|each| is(each.keyword(), setting)) {
                let port = statement.words.iter().skip_while(|word| !is(word.text, "port")).nth(1);
                let port = port.map(|word| word.text).or(default_port).and_then(|port| port.parse().ok());
                let addresses = self.lists.access(setting, statement);
                let remedy = format!("Add the server's address or `any` to `{setting}`, on port 53.");
                self.reach.listeners.push(Listener { is_ipv6: Some(is_ipv6), port, addresses, remedy });
            }
        }
    }

    fn addresses_in(&self, keywords: &[&str]) -> Vec<Spanned<IpAddr>> {
        let settings = self.options.iter().filter(|each| keywords.iter().any(|keyword| is(each.keyword(), keyword)));
        let words = settings.flat_map(Statement::body).filter_map(|entry| entry.words.first());
        words.filter_map(|word| Some(word.span.holding(word.text.parse().ok()?))).collect()
    }

    fn check_forwarders(&mut self) {
        let entries = find(self.options, "forwarders").map_or(&[][..], Statement::body);
        for entry in entries.iter().filter(|entry| !placeholder::is_unknown(entry.keyword())) {
            let has_more = entry.word(1).is_some_and(|next| !["port", "dscp", "tls"].contains(&next));
            if has_more || entry.keyword().split('%').next().is_none_or(|text| text.parse::<IpAddr>().is_err()) {
                let message = format!("`{}` is not one IP address", self.inputs.sources.text(entry.head()));
                let advice = "List forwarders by address, with a `;` after each.";
                self.report(refused("named/invalid-forwarder", message, entry.head(), "a forwarder", advice));
            }
        }
    }

    fn finish(mut self, span: Span) -> Document {
        self.check_forwarders();
        let mut addresses = self.addresses_in(&["listen-on", "listen-on-v6"]);
        addresses.retain(|address| !address.value.is_loopback() && !address.value.is_unspecified());
        let forwarders = self.addresses_in(&["forwarders"]);
        self.views.usual_client = usual_client(&self.views);
        self.lists.defect.into_iter().for_each(|defect| blocks::keep_first(&mut self.fatal, defect));
        let fatal = self.fatal;
        let gap_of = |defect: &Defect| Gap { span: defect.span(), reason: "named refuses its configuration".into() };
        let gaps = fatal.iter().map(gap_of).collect();
        let server =
            NameServer { reach: self.reach, addresses, forwarders, gaps, ..name_server("BIND", span, self.views) };
        self.document.facts.defects.extend(fatal.into_iter().chain(self.judge.into_defects()));
        self.document.facts.name_servers.push(server);
        self.document
    }
}

fn blackhole(list: Access) -> ClientRule {
    let remedy = |client: IpAddr| format!("Take the network of {client} out of `blackhole`.");
    let denial = Denial { span: list.span, reason: format!("{list} drops every question from"), remedy, is_sure: true };
    ClientRule { domain: Name::default(), clients: Pattern::List(list.list), denial: Some(denial) }
}

/// Hints and redirections are kept apart from the zones that are served, so each may share a name with one.
fn table_of(zone: &Statement<'_>) -> Option<&'static str> {
    named::zone_type(find(zone.body(), "type")?.word(1)?).filter(|kind| matches!(*kind, "hint" | "redirect"))
}

fn is_internet(declaration: &Statement<'_>) -> bool {
    declaration.word(2).is_none_or(|class| !["ch", "chaos", "hs", "hesiod"].iter().any(|other| is(class, other)))
}

/// A machine that is listed in the view that serves it: first of a view that names its clients.
fn usual_client(views: &Views) -> Option<IpAddr> {
    let own_machine = |view: &View| {
        let mut served: Vec<usize> = view.zones.values().map(|served| served.zone).collect();
        served.sort_with(Ord::cmp);
        let mut addresses = served.into_iter().flat_map(|zone| &views.zones[zone].records).filter_map(Record::address);
        addresses.find(|&address| {
            !address.is_loopback() && views.views_for(Some(address)).next().is_some_and(|own| std::ptr::eq(own, view))
        })
    };
    let is_open = |view: &&View| {
        view.clients.as_ref().is_none_or(|clients| clients.list.iter().any(|e| matches!(e.pattern, Pattern::Any)))
    };
    let (open, selective): (Vec<&View>, Vec<&View>) = views.views.iter().partition(is_open);
    if selective.is_empty() && open.len() == 1 { None } else { selective.into_iter().chain(open).find_map(own_machine) }
}
