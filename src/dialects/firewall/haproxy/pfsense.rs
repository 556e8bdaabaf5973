//! pfSense's package, as its haproxy.inc writes it. It keeps its frontends in `ha_backends`.

use std::net::IpAddr;

use indexmap::IndexMap;
use rustc_hash::{FxHashMap, FxHashSet};

use super::text::{OPAQUE, Text, comparison};
use crate::dialects::firewall::backup::Backup;
use crate::dialects::firewall::element::Element;
use crate::dialects::firewall::written::{UNKNOWN, as_word};
use crate::site::balancer::Advice;
use crate::source::{Span, Spanned};

pub(super) const ADVICE: Advice = Advice {
    listen: "Under Services > HAProxy > Frontend, add an active frontend for it, of the type `tcp`.",
    choose_pool: "Choose the frontend's default backend.",
    pass_through: "Set the frontend's type to `tcp`.",
    leave_tls: "Untick SSL offloading in the frontend, and Encrypt(SSL) for each server",
    check_members: "Choose a health check method in the backend.",
    check_over_tls: "Tick the SSL checks (`checkssl`) of each server.",
    check_path: "Choose the health check method HTTP, with GET and the URL {path}.",
    spread_evenly: "Balance the backend by round robin, without a stick table.",
    bound_twice: "HAProxy would split the connections between them. A shared frontend can join the two.",
    unresolved: "could not resolve address",
};

struct Writer<'a, 't> {
    backup: Backup<'a>,
    text: &'t mut Text,
    /// The firewall's aliases, each with its entries.
    aliases: FxHashMap<&'a str, &'a str>,
    defined: FxHashSet<&'a str>,
    /// A pool has the mode of the first frontend that uses it.
    modes: FxHashMap<&'a str, Spanned<&'a str>>,
}

pub(super) fn write<'a>(backup: Backup<'a>, package: Element<'a>, text: &mut Text) {
    text.is_stopped = package.at("enable").is_none();
    let stopped = text.is_stopped.then(|| package.span());
    let aliases = backup.root.all("aliases/alias").map(|alias| (alias.text("name"), alias.text("address"))).collect();
    let defined = package.all("ha_pools/item").map(|pool| pool.text("name")).collect();
    let mut writer = Writer { backup, text, aliases, defined, modes: FxHashMap::default() };
    writer.free_text(package, "advanced");
    // The firewall resolves names itself, and leaves out a server whose name has no address.
    writer.text.out.line("defaults", package.span()).line("default-server init-addr none", package.span());

    let mut sharing = IndexMap::<&str, Vec<Element<'a>>>::new();
    for frontend in package.all("ha_backends/item").filter(|frontend| frontend.text("status") == "active") {
        let primary = if frontend.text("secondary") == "yes" { "primary_frontend" } else { "name" };
        sharing.entry(frontend.text(primary)).or_default().push(frontend);
    }
    for primary in package.all("ha_backends/item").filter(|frontend| frontend.text("secondary") != "yes") {
        match sharing.swap_remove(primary.text("name")).filter(|_| stopped.is_none()) {
            Some(active) => writer.frontend(primary, &active),
            None => writer.idle_frontend(primary, stopped.unwrap_or(primary.place_of("status"))),
        }
    }
    package.all("ha_pools/item").for_each(|pool| writer.pool(pool));
}

impl<'a> Writer<'a, '_> {
    fn idle_frontend(&mut self, frontend: Element<'a>, off: Span) {
        self.text.frontend(frontend, Some(off));
        self.binds(frontend);
        if let Some(pool) = frontend.get("backend_serverpool").filter(|pool| self.defined.contains(pool.value)) {
            self.text.out.line("default_backend", pool.span).word(&as_word(pool.value), pool.span);
        }
    }

    /// `active` are the frontends that share its addresses, itself included.
    fn frontend(&mut self, primary: Element<'a>, active: &[Element<'a>]) {
        let mode = primary.get("type").unwrap_or(primary.span().holding(UNKNOWN));
        self.text.frontend(primary, None);
        self.binds(primary);
        self.text.mode(mode);
        self.text.out.setting("timeout client", primary.get("client_timeout"));
        self.free_text(primary, "advanced");
        for acl in active.iter().flat_map(|frontend| frontend.all("ha_acls/item")) {
            self.acl(acl, mode.value);
        }
        active.iter().for_each(|&frontend| self.actions(frontend, mode));
    }

    fn binds(&mut self, frontend: Element<'a>) {
        for item in frontend.all("a_extaddr/item") {
            let ports = item.get("extaddr_port").unwrap_or(item.span().holding(UNKNOWN));
            let listed = self.aliases.get(ports.value).copied().unwrap_or(ports.value);
            let (ssl, options) = (item.says("extaddr_ssl", "yes"), frontend.get("advanced_bind"));
            let own_options = item.get("extaddr_advanced");
            for address in self.addresses(item) {
                for port in listed.split([',', ' ']).filter(|port| !port.is_empty()) {
                    if self.text.out.is_full() {
                        return;
                    }
                    self.text.out.line("bind", address.span).word(&address.value, address.span);
                    self.text.port(Some(ports.span.holding(&port_number(port))));
                    self.text.out.flag("ssl crt own", ssl).option("", options).option("", own_options);
                }
            }
        }
    }

    /// `lan_ipv4`, a virtual address with or without `_ipv4`, or `custom` with addresses or an alias.
    fn addresses(&self, item: Element<'a>) -> Vec<Spanned<String>> {
        let literal = |text: &str| text.parse().map_or(UNKNOWN.to_owned(), |address: IpAddr| address.to_string());
        let Some(choice) = item.get("extaddr").filter(|choice| choice.value != "custom") else {
            let custom = item.get("extaddr_custom").unwrap_or(item.span().holding(UNKNOWN));
            let listed = self.aliases.get(custom.value).copied().unwrap_or(custom.value);
            return listed.split(' ').map(|text| custom.span.holding(literal(text))).collect();
        };
        let address = match choice.value.rsplit_once("_ipv").unwrap_or((choice.value, "")) {
            ("any", family) => if family == "6" { "::" } else { "0.0.0.0" }.to_owned(),
            ("localhost", family) => if family == "6" { "::1" } else { "127.0.0.1" }.to_owned(),
            (name, family) => {
                self.backup.address_of(name, family == "6").map_or_else(|| literal(name), |own| own.value.to_string())
            }
        };
        vec![choice.span.holding(address)]
    }

    fn acl(&mut self, acl: Element<'a>, mode: &str) {
        let (expression, value) = (acl.text("expression"), acl.text("value"));
        let name_test = |fetch: &str, how: &str| {
            let methods = [("starts_with", "beg"), ("ends_with", "end"), ("regex", "reg"), ("contains", "sub")];
            let method = methods.iter().find(|(own, _)| *own == how).map_or("str", |(_, method)| method);
            format!("{fetch} {} {value}", comparison(method, acl.text("casesensitive") == "yes"))
        };
        let (needed_mode, test, awaited) = match (expression, expression.split_once('_')) {
            ("custom", _) => (mode, value.to_owned(), None),
            ("source_ip", _) => (mode, format!("src {}", self.aliases.get(value).unwrap_or(&value)), None),
            ("traffic_is_ssl", _) => ("tcp", "req.ssl_ver gt 0".to_owned(), Some("req.ssl_ver gt 0")),
            (_, Some(("host", how))) => ("http", name_test("hdr(host)", how), None),
            _ => match expression.strip_prefix("ssl_sni_") {
                Some(how) => ("https", name_test("req.ssl_sni", how), Some("req.ssl_hello_type 1")),
                None => (mode, OPAQUE.to_owned(), None),
            },
        };
        // The package leaves out an ACL that is for another type of frontend.
        if needed_mode == mode {
            let (out, span) = (&mut self.text.out, acl.place_of("value"));
            let test = if test.is_empty() { OPAQUE } else { &test };
            out.line("acl", span).word(&as_word(acl.text("name")), span).word(test, span);
            if let Some(awaited) = awaited {
                out.line("tcp-request inspect-delay 5s", span);
                out.line(&format!("tcp-request content accept if {{ {awaited} }}"), span);
            }
        }
    }

    fn actions(&mut self, frontend: Element<'a>, mode: Spanned<&'a str>) {
        let negated = frontend.all("ha_acls/item").filter(|acl| acl.text("not") == "yes");
        let negated: FxHashSet<&str> = negated.map(|acl| acl.text("name")).collect();
        // Such a frontend takes only the names of its certificates.
        let by_certificate = frontend.text("secondary") == "yes" && frontend.text("ssloffload") == "yes";
        let actions = frontend.all("a_actionitems/item").map(|item| (item.text("action"), Some(item)));
        for (action, item) in actions.chain([("use_backend", None)]) {
            let (acls, span) = (item.and_then(|item| item.get("acl")), item.unwrap_or(frontend).place_of("action"));
            match action {
                "use_backend" => {
                    let pool = item.map_or(frontend.get("backend_serverpool"), |item| item.get("use_backendbackend"));
                    let Some(pool) = pool else { continue };
                    self.modes.entry(pool.value).or_insert(mode);
                    let keyword = if acls.is_some() || by_certificate { "use_backend" } else { "default_backend" };
                    self.text.out.line(keyword, pool.span).word(&as_word(pool.value), pool.span);
                }
                "custom" => match item.and_then(|item| item.get("customcustomaction")) {
                    Some(own) => _ = self.text.out.line(&without_families(own.value), own.span),
                    None => continue,
                },
                "http-request_redirect" | "http-request_deny" => _ = self.text.out.line("http-request deny", span),
                _ if action.starts_with("tcp-request_") && action.ends_with("lua") => self.text.gap(span),
                _ if action.starts_with("tcp-request_") && !action.ends_with("service") => {
                    self.text.out.line(&action.replace('_', " "), span);
                }
                _ => continue,
            }
            self.text.out.flag("if", acls.map(|acls| acls.span).or(by_certificate.then_some(span)));
            if let Some(acls) = acls {
                for name in acls.value.split_ascii_whitespace() {
                    self.text.out.word(if negated.contains(name) { "!" } else { "" }, acls.span).glued(name, acls.span);
                }
            }
            self.text.out.flag(&format!("{{ {OPAQUE} }}"), by_certificate.then_some(span));
        }
    }

    fn pool(&mut self, pool: Element<'a>) {
        self.text.out.line(&format!("backend {}", as_word(pool.text("name"))), pool.place_of("name"));
        let mode = self.modes.get(pool.text("name")).copied();
        let (kind, kind_span) = (pool.text("check_type"), pool.place_of("check_type"));
        let out = &mut self.text.out;
        out.setting("balance", pool.get("balance"));
        out.setting("timeout connect", pool.get("connection_timeout"));
        out.setting("timeout server", pool.get("server_timeout"));
        match kind {
            "none" | "Basic" | "" => {}
            "HTTP" => {
                let path = pool.get("monitor_uri").unwrap_or(kind_span.holding("/"));
                out.line("option httpchk", path.span).option("", pool.get("httpcheck_method")).option("", Some(path));
            }
            "SSL" => _ = out.line("option ssl-hello-chk", kind_span),
            // Each of the others speaks a protocol that no node answers.
            _ => _ = out.line("option redis-check", kind_span),
        }
        if pool.text("persist_sticky_type").starts_with("stick_source") {
            self.text.stick_to_source(pool.place_of("persist_sticky_type"));
        }
        // A pool that no frontend uses is not written, so its free text does no harm.
        let mut shared = None;
        if let Some(mode) = mode {
            self.text.mode(mode);
            self.free_text(pool, "advanced_backend");
            shared = pool.decoded("advanced").map(|text| text.map(|text| text.unwrap_or_else(|| UNKNOWN.to_owned())));
        }
        for action in pool.all("a_actionitems/item").filter(|it| matches!(it.text("action"), "use_server" | "custom")) {
            self.text.out.line("use-server", action.span()).word(UNKNOWN, action.span());
        }
        let interval = pool.get("checkinter").unwrap_or(kind_span.holding("1s"));
        let agent = pool.get("agent_check").map(|agent| agent.span);
        for server in pool.all("ha_servers/item") {
            let state = server.get("status").filter(|status| status.value != "active");
            let is_plain = server.get("forwardto").is_none() && server.get("istemplate").is_none();
            self.text.server(server, server.get("address").filter(|_| is_plain), state);
            self.text.port(server.get("port"));
            let out = &mut self.text.out;
            out.flag("ssl", server.says("ssl", "yes")).flag("check-ssl", server.says("checkssl", "yes"));
            out.option("check inter", Some(interval).filter(|_| kind != "none" && mode.is_some() && is_plain));
            out.option("", state.map(|state| state.map(|state| if state == "backup" { state } else { "disabled" })));
            out.option("weight", server.get("weight")).flag("agent-check", agent);
            out.option("", shared.as_ref().map(|text| text.span.holding(text.value.as_str())));
            out.option("", server.get("advanced").filter(|_| mode.is_some()));
        }
    }

    fn free_text(&mut self, owner: Element<'a>, path: &str) {
        match owner.decoded(path) {
            Some(Spanned { value: Some(text), span }) => {
                self.text.out.lines(owner.file, span.holding(&without_families(&text)));
            }
            Some(Spanned { span, .. }) => self.text.gap(span),
            None => {}
        }
    }
}

/// The package adds an ending to each pool's name, which its forms do not show and free text must use.
fn without_families(text: &str) -> String {
    text.replace("_ipvANY", "")
}

fn port_number(port: &str) -> String {
    match port {
        "http" => "80".to_owned(),
        "https" => "443".to_owned(),
        _ if port.starts_with(|c: char| c.is_ascii_digit()) => port.replace(':', "-"),
        _ => UNKNOWN.to_owned(),
    }
}
