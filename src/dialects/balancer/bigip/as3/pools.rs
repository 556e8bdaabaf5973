//! The classes `Pool` and `Monitor`.

use rustc_hash::FxHashMap;

use super::declaration::{Declaration, Object, Path, Pointee, full_name, is_false, place, text};
use crate::dialects::balancer::bigip::address;
use crate::dialects::balancer::bigip::device::DefinedPool;
use crate::dialects::balancer::bigip::monitor::{self, Definition};
use crate::finding::Defect;
use crate::formats::yaml::Node;
use crate::site::balancer::{Member, MemberState, Monitor, Pool};
use crate::site::{Gap, Host, Name};
use crate::source::placeholder;

pub(super) struct Pools<'d, 'a> {
    declaration: &'d Declaration<'a>,
    /// By the index of the object, since many pools may share one.
    monitors: FxHashMap<usize, Monitor>,
}

impl<'d, 'a> Pools<'d, 'a> {
    pub fn new(declaration: &'d Declaration<'a>) -> Self {
        Self { declaration, monitors: FxHashMap::default() }
    }

    pub fn read(&mut self, path: Path<'a>, object: &Object<'a>) -> DefinedPool {
        let node = &object.entry.value;
        let pool = Pool::new(format!("pool {}", full_name(path)), object.entry.key.span);
        let keeps_source = is_false(node, "allowSNATEnabled");
        let mut defined = DefinedPool { pool, route_domain: 0, keeps_source, defect: None };
        let shared = self.monitor_of(node, path, &mut defined).unwrap_or(Monitor::Never);
        let mut unknown = node.get("members").filter(|members| members.is_unknown() || members.scalar().is_some());
        for group in node.list_at("members") {
            let monitor = self.monitor_of(group, path, &mut defined).unwrap_or_else(|| shared.clone());
            let port = group.get("servicePort").map_or(group.head().holding(""), text).map(address::member_port);
            let is_drained = group.text_at("adminState").is_some_and(|own| matches!(own.value, "disable" | "offline"));
            let off = is_false(group, "enable").or(place(group, "adminState").filter(|_| is_drained));
            let state = if off.is_some() { MemberState::Disabled } else { MemberState::Active };
            let mut hosts = Vec::new();
            let plain = group.list_at("serverAddresses").iter().map(|own| (own, None));
            let named =
                group.list_at("servers").iter().map(|own| (own.get("address").unwrap_or(own), own.text_at("name")));
            for (written, label) in plain.chain(named).map(|(own, label)| (text(own), label)) {
                defined.route_domain = address::route_domain(written.value);
                defined.defect = defined.defect.take().or_else(|| address::mistyped(written));
                hosts.push((written.map(address::host), label.map(|label| label.value.to_owned())));
            }
            let by_name = group.word_at("hostname").map(|name| name.map(|name| Some(Host::Name(Name::new(name)))));
            hosts.extend(by_name.map(|host| (host, None)));
            // The members may be discovered, or be nodes that the device has already.
            unknown = unknown.or(Some(group).filter(|_| hosts.is_empty()));
            defined.pool.members.extend(hosts.into_iter().map(|(host, label)| Member {
                label,
                monitor: monitor.clone(),
                may_be_unresolved: true,
                ..Member::new(off.unwrap_or(host.span), host, port, state)
            }));
        }
        let reason = || format!("not all members of {} are in the declaration", path[2]);
        defined.pool.gaps.extend(unknown.map(|node| Gap { span: node.head(), reason: reason() }));
        defined
    }

    /// None if there is none.
    fn monitor_of(&mut self, owner: &'a Node, user: Path<'a>, pool: &mut DefinedPool) -> Option<Monitor> {
        let listed = owner.get("monitors")?;
        if listed.is_unknown() {
            return Some(Monitor::Unknown);
        }
        let read = |pointer: &'a Node| match self.declaration.follow(pointer, user) {
            _ if pointer.scalar().is_some() => Definition::built_in(text(pointer)).monitor(),
            Pointee::Object(index) => {
                let read = || definition(&self.declaration.objects[index].entry.value).monitor();
                self.monitors.entry(index).or_insert_with(read).clone()
            }
            Pointee::Outside(name) => {
                Definition::built_in(pointer.span.holding(name.trim_start_matches("/Common/"))).monitor()
            }
            Pointee::Missing(name) => {
                let defect = Defect::of(
                    "bigip/undefined-monitor",
                    format!("there is no monitor `{name}`"),
                    pointer.span,
                    "not found",
                );
                pool.defect =
                    Some(defect.help("AS3 would refuse the declaration. Correct the name, or add the monitor."));
                Monitor::Unknown
            }
            Pointee::Unknown => Monitor::Unknown,
        };
        let monitors: Vec<Monitor> = listed.items().iter().map(read).collect();
        let least = owner.get("minimumMonitors");
        let needs_all = least.is_some_and(|own| own.raw() == Some("all") || own.parsed().value == Some(monitors.len()));
        (!monitors.is_empty()).then(|| monitor::deciding(monitors, needs_all))
    }
}

fn definition(node: &Node) -> Definition<'_> {
    let kind = node.get("monitorType").map_or(node.head().holding(""), text);
    let is_http = matches!(kind.value, "http" | "https");
    let written = |key, default: &'static str| {
        let own = node.get(key).map(|own| own.span.holding(own.raw().unwrap_or_default()));
        own.or(is_http.then_some(kind.span.holding(default))).filter(|own| !matches!(own.value, "" | "none"))
    };
    let receive = written("receive", "HTTP/1.");
    let elsewhere = node.get("targetAddress").is_some_and(|own| own.raw() != Some(""));
    Definition {
        kind,
        send: written("send", "HEAD / HTTP/1.0"),
        receive,
        port: node.get("targetPort").map(text),
        interval: node.get("interval").and_then(|own| own.parsed().into_known()).filter(|own| own.value > 0),
        timeout: node.get("timeout").and_then(|own| own.parsed().value),
        is_indirect: elsewhere
            || node.get("reverse").and_then(Node::flag) == Some(true)
            || receive.is_some_and(|own| placeholder::is_marked(own.value)),
    }
}
