//! From `server`, `upstream` and `map` blocks to listeners and pools.

use std::sync::Arc;
use std::time::Duration;

use rustc_hash::FxHashMap;

use super::directives::{self, LISTEN, MEMBER};
use super::read::{Block, Configuration, Context, KIND};
use crate::dialects::balancer::port_range;
use crate::finding::Defect;
use crate::formats::blocks::Statement;
use crate::formats::programs::Version;
use crate::formats::url::{self, Url};
use crate::site::Host;
use crate::site::balancer::{
    Advice, Balancer, Bound, Condition, Frontend, Gate, HttpMode, Listener, Member, MemberPort, MemberState, Monitor,
    NamePattern, Period, Pool, Switch, Target,
};
use crate::source::{File, SortOn, Span, Spanned, placeholder, words};

const ADVICE: Advice = Advice {
    listen: "Add a `server` with a `listen` for it to the `stream` block.",
    choose_pool: "Name an `upstream` with `proxy_pass`.",
    pass_through: "Move the `server` and its `upstream` from `http` to a `stream` block, which passes TCP.",
    leave_tls: "Remove the setting",
    check_members: "Give each `server` a `max_fails` above 0.",
    check_over_tls: "",
    check_path: "Only NGINX Plus can ask for {path}, with `health_check`.",
    spread_evenly: "Remove the `hash`.",
    bound_twice: "nginx would not start, and log `Address already in use` or a duplicate address and port.",
    unresolved: "host not found in upstream",
};

struct Router<'c, 'a> {
    configuration: &'c mut Configuration<'a>,
    balancer: Balancer,
    /// By name, and by whether they belong to `stream`.
    upstreams: FxHashMap<(&'a str, bool), usize>,
}

pub(super) fn balancer(configuration: &mut Configuration<'_>, span: Span) -> Balancer {
    let (blocks, inherited) = (std::mem::take(&mut configuration.blocks), std::mem::take(&mut configuration.inherited));
    let of = |keyword| blocks.iter().filter(move |block| block.head.keyword() == keyword);
    let maps = of("map").filter_map(|map| Some((map.head.word(2)?, map))).collect();
    let mut router =
        Router { configuration, balancer: Balancer::new(KIND, &ADVICE, span), upstreams: FxHashMap::default() };
    of("upstream").for_each(|block| router.upstream(block));
    of("server").for_each(|block| router.server(block, &inherited, &maps));
    router.balancer.gaps = std::mem::take(&mut router.configuration.gaps);
    router.balancer
}

impl<'a> Router<'_, 'a> {
    fn upstream(&mut self, block: &Block<'a>) {
        let (name, head) = (block.head.word(1).unwrap_or_default(), block.head.head());
        let is_stream = block.context == Context::Stream;
        if self.upstreams.insert((name, is_stream), self.balancer.pools.len()).is_some()
            && !placeholder::is_marked(name)
        {
            let message = format!("two upstreams are named `{name}`");
            self.configuration.refuse("nginx/duplicate-upstream", message, head, "Rename one.");
        }
        let mut pool = Pool { tries_next_member: true, ..Pool::new(format!("upstream {name}"), head) };
        let mut method = None;
        let gaps = self.configuration.gaps.len();
        for statement in &block.body {
            match statement.keyword() {
                keyword @ ("hash" | "ip_hash" | "random") => {
                    method = Some(keyword);
                    pool.sticky = (keyword != "random").then_some(statement.span);
                }
                "server" => pool.members.extend(self.member(statement, method, is_stream, block.gap.is_none())),
                _ => {}
            }
        }
        if block.gap.is_none() && pool.members.iter().all(|member| member.state == MemberState::Backup) {
            let message = format!("`{}` has no server that is not a backup", pool.title);
            self.configuration.refuse("nginx/no-primary-server", message, head, "Add one.");
        }
        pool.gaps = block.gap.iter().chain(self.configuration.gaps.get(gaps)).cloned().collect();
        pool.members.extend(block.comments.iter().filter_map(|&(file, span)| commented_out(file, span)));
        self.balancer.pools.push(pool);
    }

    fn member(
        &mut self,
        line: &Statement<'_>,
        method: Option<&str>,
        is_stream: bool,
        is_sound: bool,
    ) -> Option<Member> {
        let (address, parameters) = line.arguments().split_first()?;
        let mut member = member_at(line.span, address.span.holding(address.text));
        let has = |name: &str| parameters.iter().any(|parameter| parameter.text == name);
        member.may_be_unresolved = has("resolve");
        if has("down") {
            member.state = MemberState::Disabled;
        } else if has("backup") {
            member.state = MemberState::Backup;
        }
        if !is_sound {
            return Some(member);
        }
        let is_known = |text: &str| MEMBER.has(text.split('=').next().unwrap_or(text));
        let is_invalid = |text: &str| match text.split_once('=') {
            _ if placeholder::is_unknown(text) => false,
            Some(("weight", value)) => !value.parse::<u32>().is_ok_and(|weight| weight > 0),
            Some(("max_fails" | "max_conns", value)) => value.parse::<u32>().is_err(),
            Some(("fail_timeout", value)) => !directives::is_time(value),
            _ => matches!(text, "weight" | "max_fails" | "max_conns" | "fail_timeout"),
        };
        if let Some(word) = parameters.iter().find(|word| !is_known(word.text) && !placeholder::is_unknown(word.text)) {
            let message = format!("an upstream `server` has no parameter `{}`", word.text);
            let remedy = "Remove it; `max_fails` and `fail_timeout` watch a server.";
            self.configuration.refuse("nginx/unknown-parameter", message, word.span, remedy);
        } else if let Some(word) = parameters.iter().find(|word| is_invalid(word.text)) {
            let message = format!("`{}` has no valid value", word.text);
            let remedy = "Write `weight=1`, `max_fails=3` or `fail_timeout=10s`; `down` takes a server out.";
            self.configuration.refuse("nginx/invalid-value", message, word.span, remedy);
        } else if let Some(method) = method.filter(|_| has("backup")) {
            let message = format!("`backup` does not go with `{method}`");
            self.configuration.refuse("nginx/backup-not-allowed", message, line.span, "Remove one.");
        } else if is_stream && member.host.value.is_some() && !address.text.contains(':') && !has("resolve") {
            let message = format!("the upstream server {} has no port", address.text);
            self.configuration.refuse("nginx/server-without-port", message, address.span, "Add `:PORT`.");
        } else if member.host.value.as_ref().and_then(Host::name).is_some_and(|name| is_malformed(name)) {
            let message = format!("`{}` is not an address and a port", address.text);
            self.configuration.refuse("nginx/invalid-address", message, address.span, "Correct it.");
        }
        Some(member)
    }

    fn server(&mut self, block: &Block<'a>, inherited: &[Statement<'a>], maps: &FxHashMap<&str, &Block<'a>>) {
        let own = |keyword: &str| block.body.iter().find(|statement| statement.keyword() == keyword);
        let is_stream = block.context == Context::Stream;
        let setting = |keyword: &str| {
            own(keyword).or_else(|| inherited.iter().find(|statement| is_stream && statement.keyword() == keyword))
        };
        let switched_on = |keyword| setting(keyword).filter(|it| it.word(1) == Some("on")).map(|it| it.span);
        let head = block.head.head();
        let listens = || block.body.iter().filter(|statement| statement.keyword() == "listen");
        let mut frontend = Frontend {
            title: (listens().next().and_then(|listen| listen.word(1)))
                .map_or_else(|| "server without listen".to_owned(), |address| format!("server on {address}")),
            span: head,
            http_mode: if let Context::Http(span) = block.context {
                Some(HttpMode { span, is_inherited: false })
            } else {
                None
            },
            gates: vec![if is_stream && block.gap.is_none() { gates(&block.body, inherited) } else { Vec::new() }],
            switches: Vec::new(),
            default: None,
            idle_timeout: setting("proxy_timeout").and_then(period),
        };
        self.configuration.gaps.extend(block.gap.clone().filter(|_| is_stream));
        let in_locations = block.body.iter().flat_map(Statement::body).find(|it| it.keyword() == "proxy_pass");
        match own("proxy_pass").or(in_locations) {
            Some(pass) => match pass.word(1).filter(|_| is_stream).and_then(|variable| maps.get(variable)) {
                Some(map) => self.map(map, switched_on("ssl_preread").is_some(), &mut frontend),
                None => frontend.default = Some(pass.span.holding(self.target(pass, 1, is_stream))),
            },
            None if block.gap.is_some() || own("pass").is_some() || block.body.iter().any(is_handler_of_module) => {
                frontend.default = Some(head.holding(Target::Unknown))
            }
            None if is_stream && own("return").is_none() => {
                let message = format!("the {} has no `proxy_pass`", frontend.title);
                let help = "Before 1.27.1 nginx would not start, and later ones close each connection. Add one.";
                let defect = Defect::of("nginx/no-proxy-pass", message, head, "it leads nowhere").help(help);
                let defect = self.configuration.judge.refused_before(Version(1, 27), defect);
                defect.into_iter().for_each(|defect| self.configuration.complain(defect));
            }
            None => frontend.default = Some(head.holding(Target::Itself)),
        }
        if is_stream && block.gap.is_none() && listens().next().is_none() && self.configuration.is_surely_stream() {
            self.configuration.refuse("nginx/no-listen", "a `server` of `stream` has no `listen`", head, "Add one.");
        }
        if let Some(check) = own("health_check") {
            let defect = Defect::of("nginx/plus-only", "only NGINX Plus has `health_check`", check.span, "unknown");
            self.configuration.complain(defect.help("The open source nginx would not start. Remove the line."));
        }

        let targets = frontend.switches.iter().map(|switch| switch.target).chain(frontend.default.map(|it| it.value));
        for target in targets {
            let Target::Pool(index) = target else { continue };
            let pool = &mut self.balancer.pools[index];
            pool.connect_timeout = setting("proxy_connect_timeout").and_then(period);
            pool.tries_next_member = setting("proxy_next_upstream").is_none_or(|it| it.word(1) != Some("off"));
            let (wraps, header) = (switched_on("proxy_ssl"), switched_on("proxy_protocol"));
            for member in &mut pool.members {
                member.wraps_in_tls = member.wraps_in_tls.or(wraps);
                member.sends_proxy_header = member.sends_proxy_header.or(header);
            }
        }
        // Servers that share a port are told apart by name, which we follow only in a `map`.
        let is_named = own("server_name").is_some();
        if is_named && is_stream {
            frontend.default = Some(head.holding(Target::Unknown));
        }
        self.balancer.frontends.push(frontend);
        listens().for_each(|listen| self.listen(listen, is_stream, is_named));
        if !is_stream && block.gap.is_none() && listens().next().is_none() {
            let everywhere = Bound::Any { ipv4: true, ipv6: false };
            self.add_listener(Listener::new(head, everywhere, Some(80..=80), &self.balancer.frontends), is_stream);
        }
    }

    fn listen(&mut self, listen: &Statement<'_>, is_stream: bool, is_named: bool) {
        let Some((address, parameters)) = listen.arguments().split_first() else { return };
        let flag = |name: &str| parameters.iter().find(|word| word.text == name).map(|word| word.span);
        let names = parameters.iter().map(|word| word.span.holding(word.text)).filter(|word| !word.value.contains('='));
        let mut unknown = names.filter(|name| !LISTEN.has(name.value) && !placeholder::is_unknown(name.value));
        // Words that run on from the next line have been reported.
        if let Some(name) = unknown
            .next()
            .filter(|_| is_stream && self.configuration.is_surely_stream() && self.configuration.gaps.is_empty())
        {
            let defect = self.configuration.judge.unknown(&LISTEN, name, "`listen` parameter");
            self.configuration.complain(defect);
        }
        if flag("udp").or(flag("quic")).is_some() || address.text.starts_with("unix:") {
            return;
        }
        let (host, port) = address.text.rsplit_once(':').unwrap_or(("*", address.text));
        let ports = port_range(port);
        if ports.is_none() && !placeholder::is_unknown(port) {
            if is_stream {
                let message = format!("`listen {}` has no valid port", address.text);
                let remedy = "Write `PORT` or `ADDRESS:PORT`.";
                self.configuration.refuse("nginx/invalid-port", message, address.span, remedy);
            }
            return;
        }
        let bound = match host {
            "*" | "0.0.0.0" => Bound::Any { ipv4: true, ipv6: false },
            "[::]" => Bound::Any { ipv4: flag("ipv6only=off").is_some(), ipv6: true },
            _ if placeholder::is_unknown(host) => Bound::Unknown,
            _ => Bound::Only(Host::new(host)),
        };
        let listener = Listener {
            terminates_tls: flag("ssl"),
            expects_proxy_header: flag("proxy_protocol"),
            is_confined: is_stream && is_named,
            ..Listener::new(listen.span, bound, ports, &self.balancer.frontends)
        };
        self.add_listener(listener, is_stream);
    }

    fn add_listener(&mut self, listener: Listener, is_stream: bool) {
        // The servers of `http` share one socket.
        let Balancer { listeners, frontends, .. } = &mut self.balancer;
        let shares = |other: &Listener| {
            other.port == listener.port
                && other.address == listener.address
                && frontends[other.frontend].http_mode.is_some()
        };
        if is_stream || !listeners.iter().any(shares) {
            listeners.push(listener);
        }
    }

    /// Where the word at `position` leads: to an upstream, or to one address.
    fn target(&mut self, statement: &Statement<'_>, position: usize, is_stream: bool) -> Target {
        let Some(word) = statement.words.get(position).filter(|word| !word.text.is_empty()) else {
            return Target::Unknown;
        };
        let after_scheme = url::has_scheme(word.text).then(|| Url::standard(word.text).authority);
        if is_stream && after_scheme.is_some() {
            let message = "`proxy_pass` in `stream` takes no URL";
            self.configuration.refuse("nginx/url-in-stream", message, word.span, "Remove the scheme.");
            return Target::Unknown;
        }
        let name = after_scheme.unwrap_or(word.text);
        if let Some(&index) = self.upstreams.get(&(name, is_stream)) {
            return Target::Pool(index);
        }
        if !is_stream || placeholder::is_unknown(name) || name.starts_with("unix:") {
            return Target::Unknown;
        }
        if !name.contains(':') {
            if self.configuration.gaps.is_empty() && statement.keyword() == "proxy_pass" {
                let remedy = "It would log `no port in upstream`. Correct the name, or add the upstream.";
                let message = format!("there is no upstream named `{name}`");
                self.configuration.refuse("nginx/undefined-upstream", message, word.span, remedy);
            }
            return Target::Unknown;
        }
        let members = vec![member_at(statement.span, word.span.holding(name))];
        self.balancer.pools.push(Pool { members, ..Pool::new(format!("proxy_pass {name}"), statement.span) });
        Target::Pool(self.balancer.pools.len() - 1)
    }

    fn map(&mut self, map: &Block<'a>, prereads: bool, frontend: &mut Frontend) {
        let source = map.head.word(1).unwrap_or_default();
        let has_hostnames = map.body.iter().any(|entry| entry.keyword() == "hostnames");
        let mut ranked = Vec::new();
        for entry in map.body.iter().filter(|entry| entry.words.len() == 2) {
            let (key, target) = (entry.keyword(), self.target(entry, 1, true));
            if key == "default" {
                frontend.default = Some(entry.span.holding(target));
                continue;
            }
            let (rank, condition) = match source {
                _ if placeholder::is_marked(key) => ((0, 0), Condition::Unknown),
                "$ssl_preread_server_name" => name_condition(key, has_hostnames, entry.span),
                "$server_port" => ((0, 0), port_range(key).map_or(Condition::Unknown, Condition::Port)),
                "$server_addr" => ((0, 0), key.parse().map_or(Condition::Unknown, Condition::Address)),
                _ => ((0, 0), Condition::Unknown),
            };
            let condition = if source == "$ssl_preread_server_name" && !prereads {
                let remedy = "Add `ssl_preread on;` to the server.";
                Condition::flawed(condition, entry.span, "nginx does not read the name", remedy)
            } else {
                condition
            };
            ranked.push((rank, Switch { span: entry.span, condition, target }));
        }
        ranked.sort_on(|(rank, _)| *rank);
        let hidden =
            map.gap.iter().map(|gap| Switch { span: gap.span, condition: Condition::Unknown, target: Target::Unknown });
        frontend.switches = hidden.chain(ranked.into_iter().map(|(_, switch)| switch)).collect();
    }
}

/// A server's own `allow` and `deny` lines take the place of all that it inherits.
fn gates(own: &[Statement<'_>], inherited: &[Statement<'_>]) -> Vec<Gate> {
    let is_gate = |statement: &&Statement<'_>| matches!(statement.keyword(), "allow" | "deny");
    let gate = |statement: &Statement<'_>| {
        let condition = match statement.word(1).unwrap_or_default() {
            "all" => Condition::All(Arc::new([])),
            clients => clients.parse().map_or(Condition::Unknown, Condition::Client),
        };
        Gate { span: statement.span, condition, admits: statement.keyword() == "allow" }
    };
    let body = if own.iter().any(|statement| is_gate(&statement)) { own } else { inherited };
    body.iter().filter(is_gate).map(gate).collect()
}

/// The rank puts exact names first, then the longest masks, then expressions as they come.
fn name_condition(key: &str, has_hostnames: bool, span: Span) -> ((u8, isize), Condition) {
    let (lower, length) = (key.to_ascii_lowercase(), -key.len().cast_signed());
    let name = Condition::ServerName;
    if let Some(expression) = key.strip_prefix('~') {
        let pattern = NamePattern::regex(expression.trim_start_matches('*'), expression.starts_with('*'));
        return ((3, 0), pattern.map_or(Condition::Unknown, name));
    }
    let (rank, mask) = match (lower.strip_prefix('*'), lower.strip_suffix('*'), lower.strip_prefix('.')) {
        (Some(ending), ..) => (1, name(NamePattern::Suffix(ending.to_owned()))),
        (_, Some(opening), _) => (2, name(NamePattern::Prefix(opening.to_owned()))),
        (.., Some(domain)) => {
            let both = [NamePattern::Exact(domain.to_owned()), NamePattern::Suffix(lower.clone())];
            (1, Condition::Any(Arc::new(both.map(name))))
        }
        _ => return ((0, 0), name(NamePattern::Exact(lower))),
    };
    let flawed =
        |mask| Condition::flawed(mask, span, "this is no wildcard here", "Put `hostnames;` first in the `map`.");
    ((rank, length), if has_hostnames { mask } else { flawed(mask) })
}

fn member_at(span: Span, address: Spanned<&str>) -> Member {
    let text = address.value;
    let split = text.rsplit_once(':').and_then(|(host, port)| Some((host, port.parse::<u16>().ok()?)));
    let host = split.map_or(text, |(host, _)| host);
    let port = split.map_or(MemberPort::Unknown, |(_, port)| MemberPort::Fixed(port));
    let is_unknown = placeholder::is_unknown(host) || text.starts_with("unix:");
    let host_span = address.span.part(0..host.len());
    let port = address.span.part(host.len() + 1..text.len()).holding(port);
    let member =
        Member::new(span, host_span.holding((!is_unknown).then(|| Host::new(host))), port, MemberState::Active);
    Member { monitor: Monitor::Passive, ..member }
}

fn commented_out(file: &File, comment: Span) -> Option<Member> {
    // A remark may stand before the line.
    let words: Vec<&str> = words::split(file.slice(comment)).collect();
    words.windows(2).filter(|pair| pair[0].rsplit('#').next() == Some("server")).find_map(|pair| {
        let address = pair[1].trim_end_matches(';');
        let member = member_at(comment, file.span_of(address).holding(address));
        (member.port.value != MemberPort::Unknown).then_some(Member { state: MemberState::CommentedOut, ..member })
    })
}

fn is_handler_of_module(statement: &Statement<'_>) -> bool {
    statement.keyword().starts_with("content_by_lua")
}

fn is_malformed(name: &str) -> bool {
    name.contains(':') || name.bytes().all(|byte| byte.is_ascii_digit() || byte == b'.')
}

/// A time with one unit, or in seconds.
fn period(setting: &Statement<'_>) -> Option<Period> {
    let text = setting.word(1)?;
    let (number, unit) = text.split_at(text.bytes().take_while(u8::is_ascii_digit).count());
    let scales = [("ms", 1), ("", 1000), ("s", 1000), ("m", 60_000), ("h", 3_600_000)];
    let (_, scale) = scales.into_iter().find(|(known, _)| *known == unit)?;
    let length = Duration::from_millis(number.parse::<u64>().ok()?.checked_mul(scale)?);
    Some(Period { span: setting.head(), length, is_bare_milliseconds: false })
}
