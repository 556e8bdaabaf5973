//! Pools, with their nodes and monitors.

use rustc_hash::FxHashMap;

use super::objects::{Object, Objects, built_in};
use crate::dialects::balancer::bigip::address;
use crate::dialects::balancer::bigip::device::DefinedPool;
use crate::dialects::balancer::bigip::monitor::{self, Definition};
use crate::finding::Defect;
use crate::formats::tmsh::{Settings, Verb};
use crate::site::balancer::{Member, MemberState, Monitor, Pool};
use crate::site::{Gap, Host, Name};
use crate::source::{Span, Spanned, placeholder};

pub(super) struct Pools<'o, 'a> {
    objects: &'o Objects<'a>,
    /// By the id of the object, since many pools may share one.
    monitors: FxHashMap<usize, Monitor>,
}

impl<'o, 'a> Pools<'o, 'a> {
    pub fn new(objects: &'o Objects<'a>) -> Self {
        Self { objects, monitors: FxHashMap::default() }
    }

    pub fn read(&mut self, object: &Object<'a>) -> DefinedPool {
        let statement = object.statement;
        let pool = Pool::new(format!("pool {}", statement.name), statement.span);
        let keeps_source = object.settings.says("allow-snat", "no");
        let mut defined = DefinedPool { pool, route_domain: 0, keeps_source, defect: None };
        let shared = self.monitor_of(&object.settings, object).unwrap_or(Monitor::Never);
        let mut is_partial = statement.verb == Verb::Modify;
        for (name, own) in object.settings.list("members") {
            let (node_name, port) = address::split_port(name);
            let label = address::leaf(node_name.value);
            // The device makes one of these for each address of a member that is given by name.
            if label.starts_with("_auto_") {
                continue;
            }
            is_partial |= placeholder::is_marked(name.value) && address::ports(port.value).is_none();
            let node = self.objects.find("node", node_name.value, object).map(|node| &node.settings);
            let sources = || [Some(&own), node].into_iter().flatten();
            let by_name = sources().find_map(|settings| settings.within("fqdn").get("name"));
            let written =
                sources().find_map(|settings| settings.get("address")).unwrap_or(node_name.span.holding(label));
            let host = match by_name {
                Some(name) => name.map(|name| (!placeholder::is_unknown(name)).then(|| Host::Name(Name::new(name)))),
                None => written.map(address::host),
            };
            defined.route_domain = address::route_domain(written.value);
            defined.defect = defined.defect.or_else(|| address::mistyped(written));
            defined.defect = defined.defect.or_else(|| disagreement(written, node?.get("address")?));
            let off = sources().find_map(disabling);
            let state = if off.is_some() { MemberState::Disabled } else { MemberState::Active };
            defined.pool.members.push(Member {
                label: (address::network(label).is_none() && !placeholder::is_marked(label)).then(|| label.to_owned()),
                monitor: self.monitor_of(&own, object).unwrap_or_else(|| shared.clone()),
                may_be_unresolved: true,
                ..Member::new(off.unwrap_or(name.span), host, port.map(address::member_port), state)
            });
        }
        let reason = || format!("not all members of {} are in the file", statement.name);
        defined.pool.gaps.extend(is_partial.then(|| Gap { span: statement.span, reason: reason() }));
        defined
    }

    /// `a and b`, or `min 1 of { a b }`. None if it is left to the pool.
    fn monitor_of(&mut self, settings: &Settings<'a>, user: &Object<'a>) -> Option<Monitor> {
        let setting = settings.any(&["monitor"])?;
        // A command may have the whole rule in quotes.
        let items = setting.values().iter().chain(setting.block());
        let words = items.flat_map(|item| item.word.split_ascii_whitespace().map(|word| item.span.holding(word)));
        let words: Vec<_> = words.filter(|word| !matches!(word.value, "and" | "{" | "}")).collect();
        let (names, needs_all) = match &words[..] {
            [only] if only.value == "default" => return None,
            [only] if only.value == "none" => return Some(Monitor::Never),
            [min, count, _, names @ ..] if min.value == "min" => (names, count.value.parse() == Ok(names.len())),
            names => (names, true),
        };
        Some(monitor::deciding(names.iter().map(|&name| self.monitor(name, user)).collect(), needs_all))
    }

    fn monitor(&mut self, name: Spanned<&'a str>, user: &Object<'a>) -> Monitor {
        let objects = self.objects;
        let Some(object) = objects.find("monitor", name.value, user) else {
            return Definition::built_in(name.map(built_in)).monitor();
        };
        self.monitors.entry(object.id).or_insert_with(|| definition(objects, object).monitor()).clone()
    }
}

fn disagreement(member: Spanned<&str>, node: Spanned<&str>) -> Option<Defect> {
    let (own, other) = (address::host(member.value)?, address::host(node.value)?);
    (own != other).then(|| {
        let message = format!("a node has the address {other}, and its pool member has {own}");
        Defect::of("bigip/two-addresses", message, node.span, "the node's address")
            .label(member.span, "the member's address")
            .help("A member has the address of its node. Correct the one that is wrong.")
    })
}

/// `state down` and `session monitor-enabled` only report what the monitor saw.
fn disabling(settings: &Settings<'_>) -> Option<Span> {
    settings.says("session", "user-disabled").or(settings.says("state", "user-down"))
}

fn definition<'a>(objects: &Objects<'a>, object: &Object<'a>) -> Definition<'a> {
    let get = |key| objects.inherited("monitor", object, key);
    let number = |key| get(key).and_then(|text| text.map(|text| text.parse().ok()).into_known());
    let destination = get("destination").map(address::split_port);
    let eldest = objects.lineage("monitor", object).last().and_then(|own| own.settings.get("defaults-from"));
    // A parent that is neither in the files nor a type's own may set anything.
    let is_type = |name: &str| matches!(built_in(name), "http" | "https" | "tcp" | "tcp_half_open" | "gateway_icmp");
    let lacks_parent = eldest.is_some_and(|parent| !is_type(parent.value)) && get("send").and(get("recv")).is_none();
    Definition {
        kind: object.statement.span.holding(object.statement.subtype),
        send: get("send"),
        receive: get("recv"),
        port: destination.map(|(_, port)| port),
        interval: number("interval"),
        timeout: number("timeout").map(|timeout| timeout.value),
        is_indirect: lacks_parent
            || object.statement.verb == Verb::Modify
            || destination.is_some_and(|(host, _)| host.value != "*")
            || get("reverse").is_some_and(|reverse| reverse.value == "enabled"),
    }
}
