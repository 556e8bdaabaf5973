//! Virtual servers, with their profiles and iRules.

use std::time::Duration;

use rustc_hash::{FxHashMap, FxHashSet};

use super::objects::{Object, Objects, built_in};
use crate::dialects::balancer::bigip::address;
use crate::dialects::balancer::bigip::device::{Choice, Virtual, steers};
use crate::finding::Defect;
use crate::formats::tmsh::{Setting, Settings, Verb};
use crate::site::balancer::Period;
use crate::source::{Spanned, placeholder};

/// Such a virtual server hands nothing to a pool.
const NOT_BALANCING: [&str; 4] = ["ip-forward", "l2-forward", "internal", "dhcp-relay"];

pub(super) struct Virtuals<'o, 'a> {
    objects: &'o Objects<'a>,
    /// The index of each pool, by the id of its object.
    pools: FxHashMap<usize, usize>,
    /// The ids of the iRules that only look on.
    harmless: FxHashSet<usize>,
    /// It is a saved configuration, which has all the objects of its partitions.
    is_saved: bool,
}

impl<'o, 'a> Virtuals<'o, 'a> {
    pub fn new(objects: &'o Objects<'a>, is_saved: bool) -> Self {
        let pools = objects.of_kind("pool").map(|pool| pool.id).zip(0..).collect();
        let shown = objects.of_kind("rule").filter(|rule| rule.statement.verb == Verb::Show);
        let harmless = shown.filter(|rule| !steers(rule.statement.script)).map(|rule| rule.id).collect();
        Self { objects, pools, harmless, is_saved }
    }

    pub fn read(&self, object: &Object<'a>) -> Option<Virtual<'a>> {
        let (statement, settings) = (object.statement, &object.settings);
        if statement.verb == Verb::Modify || settings.any(&NOT_BALANCING).is_some() {
            return None;
        }
        let disabled = settings.any(&["enabled", "disabled"]).filter(|flag| flag.key() == "disabled");
        let disabled = disabled.or(settings.any(&["reject"])).map(Setting::span);
        let protocol = settings.get("ip-protocol").filter(|own| matches!(own.value, "udp" | "sctp"));
        let source = settings.get("source").and_then(|source| source.map(address::network).into_known());
        let mut server = Virtual {
            name: statement.name.to_owned(),
            span: Some(statement.span),
            source,
            is_confined: source.is_some_and(|source| source.value.prefix() > 0) || !settings.list("vlans").is_empty(),
            off: (disabled.map(|span| span.holding("this virtual server is disabled")))
                .or(protocol.map(|own| own.span.holding("this virtual server does not take TCP"))),
            choice: settings.get("pool").map(|name| name.map(|name| self.choice(name, object))),
            script: settings.list("policies").first().map(|(name, _)| name.span),
            sticky: settings.list("persist").first().map(|(name, _)| name.span),
            keeps_address: settings.says("translate-address", "disabled"),
            keeps_port: settings.says("translate-port", "disabled"),
            ..Virtual::default()
        };
        let translation = settings.within("source-address-translation");
        // Before version 11.3 it was `snat automap` or `snatpool NAME`.
        if translation.get("type").or(settings.get("snat")).or(settings.get("snatpool")).is_none() {
            server.keeps_source = Some(translation.says("type", "none").unwrap_or(statement.span));
        }
        for (name, _) in settings.list("rules") {
            if built_in(name.value) == "_sys_https_redirect" {
                server.choice = Some(name.span.holding(Choice::Redirect));
            } else if self.objects.find("rule", name.value, object).is_none_or(|rule| !self.harmless.contains(&rule.id))
            {
                server.script = Some(name.span);
            }
        }
        self.destination(object, &mut server);
        self.profiles(object, &mut server);
        Some(server)
    }

    fn choice(&self, name: &'a str, user: &Object<'a>) -> Choice<'a> {
        let partition = |name: &'a str| name.strip_prefix('/')?.split('/').next();
        let is_at_home = partition(name).is_none() || partition(name) == partition(user.statement.name);
        match self.objects.find("pool", name, user) {
            Some(pool) => Choice::Pool(self.pools[&pool.id]),
            None if self.pools.is_empty() || !is_at_home || placeholder::is_marked(name) => Choice::Unknown,
            None => Choice::Missing { name, is_proven: self.is_saved },
        }
    }

    fn destination(&self, object: &Object<'a>, server: &mut Virtual<'a>) {
        let unknown = object.statement.span.holding("");
        let mut ports = vec![unknown];
        server.addresses = vec![unknown];
        if let Some(name) = object.settings.get("traffic-matching-criteria") {
            server.is_confined = true;
            if let Some(criteria) = self.objects.find("traffic-matching-criteria", name.value, object) {
                server.addresses = self.matched(criteria, "address", "addresses");
                ports = self.matched(criteria, "port", "ports");
            }
        } else if let Some((name, port)) = object.settings.get("destination").map(address::split_port) {
            let held = self.objects.find("virtual-address", name.value, object).map(|held| &held.settings);
            let stopped = held.and_then(|held| held.says("enabled", "no"));
            server.off = server.off.or(stopped.map(|span| span.holding("this virtual address is disabled")));
            let own = name.map(address::leaf);
            let named = held.and_then(|held| held.get("address")).filter(|_| address::network(own.value).is_none());
            let mask = object.settings.get("mask").map_or("", |mask| mask.value);
            let is_network = mask.ends_with(".0") || mask.ends_with("::");
            server.addresses = vec![if is_network { name.span.holding("") } else { named.unwrap_or(own) }];
            ports = vec![port];
        }
        // Any other name of a port is none of a cluster's.
        let is_other =
            |port: &str| port.starts_with(|c: char| c.is_ascii_lowercase()) && !placeholder::is_unknown(port);
        ports.retain(|port| address::ports(port.value).is_some() || !is_other(port.value));
        server.ports = ports.into_iter().map(|port| port.map(address::ports)).collect();
    }

    /// The addresses or ports of some criteria. An empty one stands for those that are not known.
    fn matched(&self, criteria: &Object<'a>, what: &str, entries: &str) -> Vec<Spanned<&'a str>> {
        let Some(name) = criteria.settings.get(&format!("destination-{what}-list")) else {
            let inline = criteria.settings.get(&format!("destination-{what}-inline"));
            return vec![inline.unwrap_or(criteria.statement.span.holding("any"))];
        };
        let kind = if what == "port" { "port-list" } else { "address-list" };
        let list = self.objects.find(kind, name.value, criteria).map(|list| &list.settings);
        let is_whole = list.is_some_and(|list| list.list(&format!("{kind}s")).is_empty());
        let known = list.into_iter().flat_map(|list| list.list(entries)).map(|(entry, _)| entry);
        known.chain((!is_whole).then(|| name.span.holding(""))).collect()
    }

    fn profiles(&self, object: &Object<'a>, server: &mut Virtual<'a>) {
        let (mut doubtful, mut has_client_protocol) = (None, false);
        for (name, own) in object.settings.list("profiles") {
            let defined = self.objects.find("profile", name.value, object);
            let side = own.get("context").map_or("all", |context| context.value);
            match defined.map_or_else(|| type_by_name(name.value, &own), |profile| profile.statement.subtype) {
                "client-ssl" => server.ends_tls = Some(name.span),
                "server-ssl" => server.adds_tls = Some(name.span),
                "http" | "fasthttp" => server.reads_http = Some(name.span),
                "tcp" | "fastl4" if side != "serverside" => {
                    has_client_protocol = true;
                    let timeout =
                        defined.and_then(|profile| self.objects.inherited("profile", profile, "idle-timeout"));
                    server.idle_timeout = timeout.and_then(|Spanned { value, span }| {
                        let length = Duration::from_secs(value.parse().ok().filter(|&seconds| seconds > 0)?);
                        Some(Period { span, length, is_bare_milliseconds: false })
                    });
                }
                "" if side == "clientside" => doubtful = Some(name),
                _ => {}
            }
        }
        if let Some(name) = doubtful.filter(|_| has_client_protocol && server.ends_tls.is_none()) {
            let message = format!("the profile `{}` is not in the file, and probably ends TLS", name.value);
            let help = "The cluster's TLS must pass untouched. Add the output of `tmsh list ltm profile` to be sure.";
            server
                .defects
                .push(Defect::of("bigip/unknown-profile", message, name.span, "it faces the clients").help(help));
            server.reads_http = None;
        }
    }
}

/// The type of a profile that is built in, or is named after one that is. Empty if its name does not tell.
fn type_by_name(name: &str, own: &Settings<'_>) -> &'static str {
    let letters = address::leaf(name).to_ascii_lowercase().replace(['-', '_'], "");
    match built_in(name) {
        "http" | "http-transparent" | "http-explicit" | "fasthttp" => "http",
        "fastL4" => "fastl4",
        name if name.starts_with("clientssl") => "client-ssl",
        name if name.starts_with("serverssl") => "server-ssl",
        _ if letters.contains("clientssl") && own.says("context", "clientside").is_some() => "client-ssl",
        _ if letters.contains("serverssl") && own.says("context", "serverside").is_some() => "server-ssl",
        _ if letters.contains("tcp") => "tcp",
        _ => "",
    }
}
