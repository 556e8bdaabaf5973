//! OPNsense's plugin, as its template haproxy.conf writes it.

use rustc_hash::FxHashMap;

use super::text::{OPAQUE, Text, comparison};
use crate::dialects::firewall::backup::Backup;
use crate::dialects::firewall::element::Element;
use crate::dialects::firewall::written::{UNKNOWN, as_word};
use crate::finding::Defect;
use crate::site::balancer::Advice;
use crate::source::{Span, Spanned};

pub(super) const ADVICE: Advice = Advice {
    listen: "Under Services > HAProxy, add an enabled public service for it, of the type TCP.",
    choose_pool: "Choose the public service's default backend pool.",
    pass_through: "Set the `mode` of both the public service and its backend pool to `tcp`.",
    leave_tls: "Untick SSL offloading in the public service, and SSL in each real server",
    check_members: "Enable health checking in the backend pool, and choose a health monitor.",
    check_over_tls: "Make the health monitor use SSL: its `ssl` must be `ssl`.",
    check_path: "Give the backend pool an HTTP health monitor, with GET and the URI {path}.",
    spread_evenly: "Balance the backend pool by round robin, without persistence.",
    bound_twice: "HAProxy would start without a word and split the connections between them.",
    unresolved: "could not resolve address",
};

const LISTS: [&str; 5] =
    ["backends/backend", "servers/server", "healthchecks/healthcheck", "acls/acl", "actions/action"];

struct Writer<'a, 't> {
    text: &'t mut Text,
    by_uuid: FxHashMap<&'a str, Element<'a>>,
}

pub(super) fn write<'a>(_: Backup<'a>, package: Element<'a>, text: &mut Text) {
    text.is_stopped = package.text("general/enabled") != "1";
    let stopped = text.is_stopped.then(|| package.place_of("general/enabled"));
    let items = LISTS.into_iter().flat_map(|path| package.all(path));
    let mut writer = Writer { text, by_uuid: items.map(|item| (item.uuid(), item)).collect() };
    writer.free_text(package, "general/tuning/customOptions");
    writer.text.out.line("defaults", package.span());
    if let Some(defaults) = package.at("general/defaults") {
        writer.timeouts(defaults, "");
        let out = &mut writer.text.out;
        out.setting("option", defaults.get("redispatch").map(|setting| setting.span.holding("redispatch")));
        out.setting("default-server init-addr", defaults.get("init_addr"));
        writer.free_text(defaults, "customOptions");
    }
    package.all("frontends/frontend").for_each(|frontend| writer.frontend(frontend, stopped.or(off(frontend))));
    package.all("backends/backend").filter(|&pool| off(pool).is_none()).for_each(|pool| writer.pool(pool));
}

/// The setting that switches an item off. Items of older versions have none.
fn off(item: Element<'_>) -> Option<Span> {
    item.at("enabled").filter(|_| item.text("enabled") != "1").map(Element::span)
}

fn mode(item: Element<'_>) -> Spanned<&str> {
    item.get("mode").unwrap_or(item.place_of("name").holding("http"))
}

impl<'a> Writer<'a, '_> {
    /// The items that a list of uuids names. The template passes over one that is not there.
    fn linked(&self, owner: Element<'a>, path: &str) -> Vec<Element<'a>> {
        let uuids = owner.text(path).split(',').filter(|uuid| !uuid.is_empty());
        uuids.filter_map(|uuid| self.by_uuid.get(uuid.trim()).copied()).collect()
    }

    fn free_text(&mut self, owner: Element<'a>, path: &str) {
        owner.get(path).into_iter().for_each(|text| self.text.out.lines(owner.file, text));
    }

    fn timeouts(&mut self, owner: Element<'a>, prefix: &str) {
        for (keyword, name) in
            [("timeout client", "Client"), ("timeout connect", "Connect"), ("timeout server", "Server")]
        {
            self.text.out.setting(keyword, owner.get(&format!("{prefix}timeout{name}")));
        }
    }

    fn frontend(&mut self, frontend: Element<'a>, off: Option<Span>) {
        self.text.frontend(frontend, off);
        let (ssl, options) = (frontend.says("ssl_enabled", "1"), frontend.get("bindOptions").filter(|_| off.is_none()));
        let span = frontend.place_of("bind");
        for address in frontend.text("bind").split(',').filter(|address| !address.is_empty()) {
            self.text.out.line("bind", span).word(address.trim(), span).flag("ssl crt own", ssl).option("", options);
        }
        if let Some(choice) = frontend.get("defaultBackend") {
            self.choose("default_backend", choice, off.is_none());
        }
        if off.is_none() {
            self.text.mode(mode(frontend));
            self.timeouts(frontend, "tuning_");
            self.linked(frontend, "linkedActions").into_iter().for_each(|action| self.action(action));
            self.free_text(frontend, "customOptions");
        }
    }

    /// Begins a line that names a pool, which HAProxy must have if the line `is_live`.
    fn choose(&mut self, keyword: &str, uuid: Spanned<&str>, is_live: bool) {
        let pool = self.by_uuid.get(uuid.value).copied();
        let (code, name) = ("haproxy/undefined-backend", pool.map_or("", |pool| pool.text("name")));
        let defect = match pool.map(off) {
            Some(None) => None,
            Some(Some(span)) => Some(
                Defect::of(code, format!("the backend pool `{name}` is in use and not enabled"), span, "switched off")
                    .label(uuid.span, "it is chosen here")
                    .help("HAProxy would not start. Enable the backend pool."),
            ),
            None => Some(
                Defect::of(
                    code,
                    "the backend pool that is chosen here does not exist",
                    uuid.span,
                    "no pool has this uuid",
                )
                .help("HAProxy would not start. Choose the backend pool again."),
            ),
        };
        self.text.out.line(keyword, uuid.span).word(&as_word(if defect.is_some() { "" } else { name }), uuid.span);
        self.text.defects.extend(defect.filter(|_| is_live));
    }

    fn action(&mut self, action: Element<'a>) {
        let (kind, span) = (action.text("type"), action.place_of("type"));
        if off(action).is_some() || self.text.out.is_full() {
            return;
        }
        let acls = self.linked(action, "linkedAcls");
        acls.iter().for_each(|&acl| self.acl(acl));
        // Newer versions have one type for all of `tcp-request`, and older ones a type for each of its actions.
        let request = kind.strip_prefix("tcp-request").map(|old| old.strip_prefix('_'));
        let request = request.map(|old| old.unwrap_or(action.text("tcp_request_action")));
        match (kind, request) {
            ("use_backend", _) => match action.get("use_backend") {
                Some(pool) => self.choose("use_backend", pool, true),
                None => return,
            },
            ("custom", _) => match action.get("custom") {
                Some(own) => self.text.out.lines(action.file, own),
                None => return,
            },
            ("use_server", _) => _ = self.text.out.line("use-server", span).word(UNKNOWN, span),
            _ if kind.starts_with("map_") => _ = self.text.out.line("use_backend", span).word(UNKNOWN, span),
            (_, Some("inspect-delay")) => {
                self.text.out.line("tcp-request inspect-delay 5s", span);
                return;
            }
            (_, Some(request)) if request.ends_with("_accept") || request.ends_with("_reject") => {
                self.text.out.line("tcp-request", span).word(&request.replace('_', " "), span);
            }
            (_, Some(_)) => {
                self.text.out.line("tcp-request content lua.unknown", span);
                return;
            }
            _ if kind == "http-request_redirect" || action.text("http_request_action") == "redirect" => {
                self.text.out.line("http-request deny", span);
            }
            _ => return,
        }
        let span = action.place_of("linkedAcls");
        for (index, acl) in acls.iter().enumerate() {
            let joint = match (index, action.text("testType"), action.text("operator")) {
                (0, "unless", _) => "unless ",
                (0, ..) => "if ",
                (.., "or") => "|| ",
                _ => "",
            };
            let not = if acl.text("negate") == "1" { "!" } else { "" };
            self.text.out.word(&format!("{joint}{not}{}", acl_name(*acl)), span);
        }
    }

    fn acl(&mut self, acl: Element<'a>) {
        let expression = acl.text("expression");
        let Spanned { value, span } = acl.get(expression).unwrap_or(acl.place_of("expression").holding(""));
        let name_test = |fetch: &str, ending: &str| {
            let method = ending.strip_prefix('_').unwrap_or("str");
            format!("{fetch} {} {value}", comparison(method, acl.text("caseSensitive") == "1"))
        };
        let test = match (expression, expression.strip_prefix("ssl_sni"), expression.strip_prefix("hdr")) {
            ("traffic_is_ssl", ..) => "req.ssl_ver gt 0".to_owned(),
            _ if value.is_empty() || acl.get("mapfile").is_some() => OPAQUE.to_owned(),
            ("custom_acl", ..) => value.to_owned(),
            ("src", ..) => format!("src {value}"),
            ("ssl_hello_type", ..) => format!("req.ssl_hello_type {}", value.replace('x', "")),
            (_, Some(ending), _) => name_test("req.ssl_sni", ending),
            (.., Some(ending)) => name_test("hdr(host)", ending),
            _ => OPAQUE.to_owned(),
        };
        self.text.out.line("acl", span).word(&acl_name(acl), span).word(&test, span);
    }

    fn pool(&mut self, pool: Element<'a>) {
        // A finding about the pool reaches from its name to its list of servers.
        self.text.out.line("backend", pool.place_of("name"));
        self.text.out.word(&as_word(pool.text("name")), pool.at("linkedServers").map_or(pool.span(), Element::span));
        let is_checked = pool.at("healthCheckEnabled").is_none() || pool.text("healthCheckEnabled") == "1";
        let check = self.linked(pool, "healthCheck").pop().filter(|check| is_checked && check.get("type").is_some());
        check.into_iter().for_each(|check| self.check(check));
        self.text.mode(mode(pool));
        self.text.out.setting("balance", pool.get("algorithm"));
        if pool.text("persistence") == "sticktable" && pool.text("stickiness_pattern").starts_with("source") {
            self.text.stick_to_source(pool.place_of("persistence"));
        }
        self.timeouts(pool, "tuning_");
        self.linked(pool, "linkedActions").into_iter().for_each(|action| self.action(action));
        self.free_text(pool, "customOptions");
        self.text.out.setting("default-server", pool.get("tuning_defaultserver"));
        self.linked(pool, "linkedServers").into_iter().for_each(|server| self.server(server, pool, check));
    }

    fn check(&mut self, check: Element<'a>) {
        let (out, span) = (&mut self.text.out, check.place_of("type"));
        match check.text("type") {
            "tcp" if check.text("tcp_enabled") != "1" => {}
            "http" => {
                let method = check.get("http_method").map_or("OPTIONS".to_owned(), |own| own.value.to_uppercase());
                let path = check.get("http_uri").unwrap_or(span.holding("/"));
                out.line("option httpchk", span).word(&method, span).word(path.value, path.span);
                if let Some(value) = check.get("http_value").filter(|_| check.text("http_expressionEnabled") == "1") {
                    let not = if check.text("http_negate") == "1" { "! " } else { "" };
                    out.setting(&format!("http-check expect {not}{}", check.text("http_expression")), Some(value));
                }
            }
            "ssl" => _ = out.line("option ssl-hello-chk", span),
            // What the others send is not followed.
            _ => _ = out.line("option redis-check", span),
        }
    }

    fn server(&mut self, server: Element<'a>, pool: Element<'a>, check: Option<Element<'a>>) {
        let disabled = off(server).map(|span| span.holding("disabled"));
        let state = disabled.or(server.get("mode").filter(|mode| mode.value != "active"));
        let is_static = matches!(server.text("type"), "static" | "");
        self.text.server(server, server.get("address").filter(|_| is_static), state);
        self.text.port(server.get("port").filter(|_| pool.text("tuning_noport") != "1"));
        let out = &mut self.text.out;
        if let Some(check) = check.filter(|_| is_static && disabled.is_none()) {
            let interval = pool.get("checkInterval").or(server.get("checkInterval")).or(check.get("interval"));
            out.word("check", check.place_of("name")).option("inter", interval);
            out.option("fall", pool.get("healthCheckFall"));
            out.option("port", check.get("checkport").or(server.get("checkport")));
            let forced = check.says("force_ssl", "1").filter(|_| check.at("ssl").is_none());
            out.flag("check-ssl", check.says("ssl", "ssl").or(check.says("ssl", "sslsni")).or(forced));
            out.flag("no-check-ssl", check.says("ssl", "nossl"));
        }
        out.option("weight", server.get("weight")).option("", state).flag("ssl", server.says("ssl", "1"));
        out.flag("init-addr none", pool.get("linkedResolver").map(|resolver| resolver.span));
        out.flag("send-proxy", pool.get("proxyProtocol").map(|version| version.span));
        out.option("", server.get("advanced").filter(|_| disabled.is_none()));
    }
}

fn acl_name(acl: Element<'_>) -> String {
    format!("acl_{}", as_word(acl.get("id").map_or(acl.uuid(), |id| id.value)))
}
