//! Links the sections to each other, as HAProxy does once it has read them all.

use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use super::acl::Acls;
use super::complaints::Complaints;
use super::proxy::{Mode, Proxy};
use super::sections::Configuration;
use super::server::Server;
use super::tables;
use crate::finding::Defect;
use crate::formats::haproxy::Word;
use crate::formats::programs::Version;
use crate::site::Gap;
use crate::site::balancer::{
    Advice, Balancer, Frontend, Gate, Member, MemberPort, MemberState, Monitor, Pool, Switch, Target,
};
use crate::source::{Span, placeholder, spelling};

pub(super) const PROGRAM: &str = "HAProxy";

const ADVICE: Advice = Advice {
    listen: "Add a `bind` for it, in a `listen` section or a `frontend`.",
    choose_pool: "Name the pool with `default_backend`; a `backend` of the same name is not linked by itself.",
    pass_through: "Write `mode tcp` in the frontend and in its backend.",
    leave_tls: "Remove the setting",
    check_members: "Add `check` to each `server` line.",
    check_over_tls: "Add `check-ssl verify none` to each `server` line.",
    check_path: "Write `option httpchk GET {path}`.",
    spread_evenly: "Write `balance roundrobin`.",
    bound_twice: "HAProxy would start without a word and split the connections between them.",
    unresolved: "could not resolve address",
};

pub(super) fn balancer(configuration: Configuration<'_>, span: Span, complaints: &mut Complaints<'_>) -> Balancer {
    let mut balancer = Balancer::new(PROGRAM, &ADVICE, span);
    let mut linker = Linker { configuration: &configuration, backends: FxHashMap::default(), complaints };
    linker.check_names();
    if linker.sees_all() {
        tables::check_rules(&configuration.proxies, configuration.is_whole, linker.complaints);
    }
    for proxy in configuration.proxies.iter().filter(|proxy| proxy.kind.has_servers()) {
        linker.backends.entry(proxy.name).or_insert((balancer.pools.len(), proxy));
        balancer.pools.push(linker.pool(proxy));
    }
    let mut pools = 0;
    for proxy in &configuration.proxies {
        if proxy.kind.accepts_clients() {
            balancer.frontends.push(linker.frontend(proxy, proxy.kind.has_servers().then_some(pools)));
        } else if !proxy.switching.is_empty() || proxy.settings.default_backend.is_some() {
            // A backend's own choices have no effect, but HAProxy still refuses wrong ones.
            linker.frontend(proxy, None);
        }
        pools += usize::from(proxy.kind.has_servers());
    }

    balancer.gaps = configuration.gaps;
    let mut frontends = 0;
    for proxy in configuration.proxies {
        balancer.closed_ports.extend(proxy.closed_ports);
        balancer.gaps.extend(proxy.settings.gap);
        frontends += usize::from(proxy.kind.accepts_clients());
        let binds = proxy.binds.into_iter();
        if proxy.settings.disabled.is_some() {
            balancer.closed_ports.extend(binds.filter_map(|bind| bind.into_closed("this section is `disabled`")));
        } else {
            balancer.listeners.extend(binds.map(|bind| bind.into_listener(&balancer.frontends[..frontends])));
        }
    }
    balancer
}

struct Linker<'a, 'c, 'f> {
    configuration: &'a Configuration<'a>,
    /// Each with the index of its pool.
    backends: FxHashMap<&'a str, (usize, &'a Proxy<'a>)>,
    complaints: &'c mut Complaints<'f>,
}

impl<'a> Linker<'a, '_, '_> {
    /// Whether every section and line is in sight, so that what is not found does not exist.
    fn sees_all(&self) -> bool {
        self.configuration.gaps.is_empty()
    }

    fn check_names(&mut self) {
        if !self.sees_all() {
            return;
        }
        let mut seen = FxHashMap::<(&str, bool), &Proxy<'_>>::default();
        let mut shared: Option<Defect> = None;
        for proxy in self.configuration.proxies.iter().filter(|proxy| !placeholder::is_marked(proxy.name)) {
            let sides = [(true, proxy.kind.accepts_clients()), (false, proxy.kind.has_servers())];
            let sides = sides.into_iter().filter(|(_, has)| *has);
            if let Some(first) = sides.filter_map(|(side, _)| seen.insert((proxy.name, side), proxy)).last() {
                let message = format!("two sections are named `{}`", proxy.name);
                let defect = Defect::of("haproxy/duplicate-section", message, proxy.span, "again");
                self.complaints
                    .add(defect.label(first.span, "first here").help("HAProxy would not start. Rename one."));
            } else if shared.is_none()
                && let Some(other) = seen.get(&(proxy.name, !proxy.kind.accepts_clients()))
                && other.kind != proxy.kind
            {
                let message = format!(
                    "a frontend and a backend are both named `{}`, which HAProxy refuses from 3.3 on",
                    proxy.name
                );
                let help = "HAProxy 3.1 warns of it, and 3.3 would not start. Give every section a name of its own.";
                let defect = Defect::of("haproxy/shared-name", message, proxy.span, "again");
                shared = Some(defect.label(other.span, "first here").help(help));
            }
        }
        shared.into_iter().for_each(|defect| self.complaints.add_from(Version(3, 3), defect));
    }

    fn pool(&mut self, proxy: &Proxy<'_>) -> Pool {
        let settings = &proxy.settings;
        let probe = settings.checking.probe();
        let mut names = FxHashMap::with_capacity_and_hasher(proxy.servers.len(), FxBuildHasher);
        let mut members = Vec::with_capacity(proxy.servers.len());
        for server in &proxy.servers {
            let options = &server.options;
            let state = match () {
                () if server.is_commented_out => MemberState::CommentedOut,
                () if options.disabled || options.weightless || settings.disabled.is_some() => MemberState::Disabled,
                () if options.backup => MemberState::Backup,
                () => MemberState::Active,
            };
            let label = Some(&*server.name.value).filter(|name| !name.is_empty() && !placeholder::is_marked(name));
            let is_checked = !server.is_commented_out && settings.gap.is_none() && settings.disabled.is_none();
            if is_checked && !options.is_partial {
                self.check_server(server, proxy);
                if let Some(first) = label.and_then(|label| names.insert(label, server)) {
                    self.repeated_name(first, server, proxy);
                }
            }
            members.push(Member {
                label: label.map(str::to_owned),
                wraps_in_tls: options.ssl,
                sends_proxy_header: options.send_proxy,
                monitor: if is_checked { settings.checking.monitor(probe.as_ref(), options) } else { Monitor::Unknown },
                may_be_unresolved: options.may_be_unresolved() || settings.disabled.is_some(),
                ..Member::new(server.span, server.host.clone(), server.port, state)
            });
        }
        self.check_picked(proxy);
        let picked = proxy.picks_server.map(|span| Gap { span, reason: "a rule picks the server".to_owned() });
        Pool {
            members,
            http_mode: proxy.http_mode(),
            sticky: settings.sticky,
            tries_next_member: settings.redispatches && settings.sticky.is_none(),
            connect_timeout: settings.connect_timeout,
            idle_timeout: settings.server_timeout,
            tunnel_timeout: settings.tunnel_timeout,
            gaps: settings.gap.iter().cloned().chain(picked).collect(),
            ..Pool::new(proxy.title(), proxy.span)
        }
    }

    fn check_picked(&mut self, proxy: &Proxy<'_>) {
        let live = || proxy.servers.iter().filter(|server| !server.is_commented_out).map(|server| &*server.name.value);
        if proxy.picked.is_empty()
            || proxy.settings.gap.is_some()
            || proxy.settings.disabled.is_some()
            || live().any(placeholder::is_marked)
        {
            return;
        }
        let names: FxHashSet<&str> = live().collect();
        for name in proxy.picked.iter().filter(|name| !name.text.contains('%') && !name.is_marked()) {
            if !names.contains(&*name.text) {
                let message = format!("`{}` has no server named `{}`", proxy.title(), name.text);
                self.complaints.refuse(
                    "haproxy/undefined-server",
                    message,
                    name.span,
                    "not found",
                    "Correct the name.",
                );
            }
        }
    }

    fn repeated_name(&mut self, first: &Server<'_>, again: &Server<'_>, proxy: &Proxy<'_>) {
        if !first.options.has_id && !again.options.has_id {
            let (title, name) = (proxy.title(), &again.name.value);
            let message = format!("two servers of `{title}` are named `{name}`, which HAProxy refuses from 2.1 on");
            let defect = Defect::of("haproxy/duplicate-server", message, again.name.span, "again");
            let help = "A newer HAProxy would not start. Give each server a name of its own.";
            self.complaints.add_from(Version(2, 1), defect.label(first.name.span, "first here").help(help));
        }
    }

    fn check_server(&mut self, server: &Server<'_>, proxy: &Proxy<'_>) {
        let (options, checking) = (&server.options, &proxy.settings.checking);
        let lacks_port = matches!(server.port.value, MemberPort::Offset(_)) && options.check_port.is_none();
        if options.check.is_some() && lacks_port && !checking.has_port() && !options.is_watched_elsewhere {
            let message = format!("a server of `{}` has `check` and no port to check", proxy.title());
            let remedy = "Add `:PORT` to the address.";
            self.complaints.refuse("haproxy/check-without-port", message, server.span, "no port", remedy);
        }
        if !self.sees_all() {
            return;
        }
        let tls = options.ssl.or(options.check_ssl).or(options.check.and(checking.ssl()));
        let verifies = options.verifies.unwrap_or(self.configuration.is_whole && !self.configuration.trusts_any_server);
        if let Some(span) = tls.filter(|_| verifies && !options.has_authority) {
            let message = "TLS to a server needs `verify none` or a `ca-file`";
            let remedy = "It would log `verify is enabled by default but no CA file specified`. Add `verify none`.";
            let label = "HAProxy has nothing to verify the server with";
            self.complaints.refuse("haproxy/nothing-to-verify-with", message, span, label, remedy);
        }
        if let Some(name) = options.resolvers.filter(|name| self.configuration.is_whole && !name.is_marked())
            // From 2.6 on, `default` is made from resolv.conf.
            && name.text != "default"
            && !self.configuration.resolvers.contains(&&*name.text)
        {
            let message = format!("there is no `resolvers {}` section", name.text);
            let remedy = "Add the section, or correct the name.";
            self.complaints.refuse("haproxy/undefined-resolvers", message, name.span, "not found", remedy);
        }
    }

    fn frontend(&mut self, proxy: &'a Proxy<'a>, own_pool: Option<usize>) -> Frontend {
        let settings = &proxy.settings;
        let mut acls = Acls::of(proxy, self.complaints);
        let mut switches = Vec::new();
        let mut stages = IndexMap::<&str, Vec<Gate>>::new();
        for line in &proxy.switching {
            if line.keyword() == "acl" {
                acls.define(line, self.complaints);
            } else if line.keyword() == "tcp-request" {
                let (condition, admits) = (acls.condition(line.after(2), self.complaints), line.text(2) == "accept");
                stages.entry(line.text(1)).or_default().push(Gate { span: line.span(), condition, admits });
            } else if line.keyword() != "use_backend" {
                // Only the names of its ACLs matter.
                acls.condition(line.condition(), self.complaints);
            } else {
                let condition = acls.condition(line.after(1), self.complaints);
                switches.push(Switch { span: line.span(), condition, target: self.target(&line.words[1], proxy) });
            }
        }
        let answers = proxy.answers.or(settings.serves_statistics).filter(|_| proxy.mode() != Mode::Tcp);
        let has_servers = proxy.servers.iter().any(|server| !server.is_commented_out);
        let default = match (settings.default_backend, own_pool, answers) {
            (Some(line), ..) => Some(line.span().holding(self.target(&line.words[1], proxy))),
            (None, _, Some(span)) if !has_servers => Some(span.holding(Target::Itself)),
            (None, Some(pool), _) => Some(proxy.span.holding(Target::Pool(pool))),
            (None, None, _) => settings.gap.as_ref().map(|gap| gap.span.holding(Target::Unknown)),
        };
        Frontend {
            title: proxy.title(),
            span: proxy.span,
            http_mode: proxy.http_mode(),
            gates: stages.into_values().filter(|_| !settings.hides_clients && settings.gap.is_none()).collect(),
            switches,
            default,
            idle_timeout: settings.client_timeout,
        }
    }

    fn target(&mut self, name: &Word<'_>, from: &Proxy<'_>) -> Target {
        if from.settings.disabled.is_some() {
            return Target::Unknown;
        }
        let Some(&(index, backend)) = self.backends.get(&*name.text) else {
            self.no_backend(name);
            return Target::Unknown;
        };
        if std::ptr::addr_eq(backend, from) {
            let message = format!("`{}` sends connections to itself", from.title());
            self.complaints.refuse("haproxy/backend-loop", message, name.span, "this makes a loop", "Remove the line.");
        }
        // An excerpt's sections may inherit their mode from a part that we lack.
        let is_tcp = backend.mode() == Mode::Tcp && (backend.settings.mode.is_some() || self.configuration.is_whole);
        if let Some(mode) = from.http_mode().filter(|_| is_tcp) {
            let (frontend, backend_title) = (from.title(), backend.title());
            let message = format!("`{frontend}` is in `mode http` and leads to `{backend_title}`, in `mode tcp`");
            let defect = Defect::of("haproxy/mode-mismatch", message, from.span, "this reads HTTP")
                .label(mode.span, "the mode comes from here")
                .label(backend.span, "this passes TCP");
            let help = "HAProxy would not start. Give both the same mode: `mode tcp` to pass TLS through.";
            self.complaints.add(defect.help(help));
        }
        if backend.servers.is_empty() && backend.answers.is_some() { Target::Itself } else { Target::Pool(index) }
    }

    fn no_backend(&mut self, name: &Word<'_>) {
        let is_computed = name.text.contains('%') || name.is_marked();
        let may_be_elsewhere = !self.sees_all() || (!self.configuration.is_whole && self.backends.is_empty());
        if is_computed || may_be_elsewhere || self.complaints.is_full() {
            return;
        }
        let defined = self.configuration.proxies.iter().filter(|proxy| proxy.kind.has_servers());
        let names: Vec<&str> = defined.map(|proxy| proxy.name).collect();
        if names.iter().any(|name| placeholder::is_marked(name)) {
            return;
        }
        let related = || names.iter().copied().find(|other| other.contains(&*name.text) || name.text.contains(other));
        let message = format!("there is no backend named `{}`", name.text);
        let mut defect = Defect::of("haproxy/undefined-backend", message, name.span, "not found");
        if let Some(meant) = spelling::nearest(&name.text, names.iter().copied()).or_else(related) {
            defect = defect.label(self.backends[meant].1.span, format!("did you mean `{meant}`?"));
        }
        self.complaints.add(defect.help("HAProxy would not start. Correct the name, or add the backend."));
    }
}
