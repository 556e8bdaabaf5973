//! One `defaults`, `frontend`, `backend` or `listen` section, line by line.

use super::arguments;
use super::bind::{self, Bind};
use super::check::Checking;
use super::complaints::Complaints;
use super::server::{self, Options, Server};
use crate::finding::Defect;
use crate::formats::haproxy::{Line, Word, keywords};
use crate::formats::programs::Version;
use crate::site::Gap;
use crate::site::balancer::{ClosedPort, HttpMode, Period};
use crate::source::{Span, Spanned};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Kind {
    Defaults,
    Frontend,
    Backend,
    Listen,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Mode {
    Tcp,
    Http,
    Unknown,
}

/// What a section inherits from `defaults`.
#[derive(Clone, Default)]
pub(super) struct Settings<'a> {
    pub mode: Option<Spanned<Mode>>,
    pub default_backend: Option<&'a Line<'a>>,
    pub disabled: Option<Span>,
    pub sticky: Option<Span>,
    pub redispatches: bool,
    pub serves_statistics: Option<Span>,
    pub client_timeout: Option<Period>,
    pub connect_timeout: Option<Period>,
    pub server_timeout: Option<Period>,
    pub tunnel_timeout: Option<Period>,
    pub server_defaults: Options<'a>,
    pub checking: Checking,
    pub has_inspect_delay: bool,
    pub content_rules: Vec<&'a Line<'a>>,
    /// A rule that we do not follow may admit a client, or give it another address.
    pub hides_clients: bool,
    pub acls: Vec<&'a Line<'a>>,
    pub gap: Option<Gap>,
}

pub(super) struct Proxy<'a> {
    pub kind: Kind,
    pub name: &'a str,
    pub span: Span,
    pub settings: Settings<'a>,
    pub binds: Vec<Bind>,
    pub closed_ports: Vec<ClosedPort>,
    pub servers: Vec<Server<'a>>,
    /// Its own `acl` and `use_backend` lines, those that accept or reject a client, and other rules with a condition, in order.
    pub switching: Vec<&'a Line<'a>>,
    /// A rule by which HAProxy answers some requests itself.
    pub answers: Option<Span>,
    /// A rule that picks a server or a destination, which we do not follow.
    pub picks_server: Option<Span>,
    /// The names in its `use-server` lines.
    pub picked: Vec<&'a Word<'a>>,
    pub has_table: bool,
    pub stick_rules: Vec<&'a Line<'a>>,
}

impl Kind {
    pub fn accepts_clients(self) -> bool {
        matches!(self, Self::Frontend | Self::Listen)
    }

    pub fn has_servers(self) -> bool {
        matches!(self, Self::Backend | Self::Listen)
    }

    fn keyword(self) -> &'static str {
        match self {
            Self::Defaults => "defaults",
            Self::Frontend => "frontend",
            Self::Backend => "backend",
            Self::Listen => "listen",
        }
    }
}

impl<'a> Proxy<'a> {
    pub fn open(kind: Kind, head: &'a Line<'a>, settings: Settings<'a>, complaints: &mut Complaints<'_>) -> Self {
        let settings =
            Settings { default_backend: settings.default_backend.filter(|_| kind != Kind::Backend), ..settings };
        let mut proxy = Self {
            kind,
            name: head.text(1),
            span: head.words[0].span.to(head.words.get(1).unwrap_or(&head.words[0]).span),
            settings,
            binds: Vec::new(),
            closed_ports: Vec::new(),
            servers: Vec::new(),
            switching: Vec::new(),
            answers: None,
            picks_server: None,
            picked: Vec::new(),
            has_table: false,
            stick_rules: Vec::new(),
        };
        if kind != Kind::Defaults
            && let Some(name) = complaints.value(&head.words)
        {
            server::check_name(name, complaints);
        }
        match head.after(1) {
            [address, ..] if kind.accepts_clients() && address.text != "from" => {
                proxy.binds = bind::read(head.span(), &head.after(1)[..1], complaints);
                if !address.is_marked() || address.text.contains(':') {
                    let message = "an address follows a section's name, which HAProxy refuses from 1.6 on";
                    let help = "A newer HAProxy would not start. Move the address to a `bind` line of its own.";
                    complaints.add_from(
                        Version(1, 6),
                        Defect::of("haproxy/address-after-name", message, address.span, "only 1.5 binds this")
                            .help(help),
                    );
                }
            }
            _ => {}
        }
        proxy
    }

    /// Whether lines with this keyword change what we make of a section.
    pub fn is_shaped_by(keyword: &str) -> bool {
        const KEYWORDS: [&str; 17] = [
            "acl",
            "bind",
            "default-server",
            "default_backend",
            "disabled",
            "enabled",
            "http-check",
            "mode",
            "no",
            "option",
            "server",
            "server-template",
            "stick-table",
            "tcp-check",
            "tcp-request",
            "use-server",
            "use_backend",
        ];
        KEYWORDS.contains(&keyword)
    }

    pub fn title(&self) -> String {
        [self.kind.keyword(), " ", self.name].concat()
    }

    pub fn mode(&self) -> Mode {
        match self.settings.mode {
            Some(mode) if self.settings.gap.is_none() || self.holds(mode.span) => mode.value,
            None if self.settings.gap.is_none() => Mode::Tcp,
            _ => Mode::Unknown,
        }
    }

    pub fn http_mode(&self) -> Option<HttpMode> {
        let mode = self.settings.mode.filter(|_| self.mode() == Mode::Http)?;
        Some(HttpMode { span: mode.span, is_inherited: !self.holds(mode.span) })
    }

    /// Whether one of its settings is written in the section itself.
    fn holds(&self, setting: Span) -> bool {
        setting.file == self.span.file && setting > self.span
    }

    pub fn add_gap(&mut self, span: Span, reason: &str) {
        self.settings.gap.get_or_insert_with(|| Gap { span, reason: reason.to_owned() });
    }

    pub fn read_comment(&mut self, line: &'a Line<'a>) {
        if line.keyword() == "server" {
            self.servers.extend(server::commented_out(line));
        } else {
            self.closed_ports.extend(bind::closed(line, "this line is commented out"));
        }
    }

    pub fn read(&mut self, line: &'a Line<'a>, complaints: &mut Complaints<'_>) {
        let keyword = line.keyword();
        if matches!(keyword, "no" | "default") {
            return self.negation(line, complaints);
        }
        complaints.look_up(&keywords::PROXY, &line.words[0], "keyword");
        if !self.admits(line, complaints) {
            return;
        }
        arguments::check(line, &keywords::PROXY_STATS, complaints);
        match keyword {
            "tcp-request" => self.note_gate(line),
            "stick" => self.stick_rules.push(line),
            "stick-table" => self.has_table = true,
            "use-server" => self.picked.extend(line.words.get(1)),
            _ => {}
        }
        if matches!(keyword, "http-request" | "http-response" | "redirect" | "use-server") && line.condition().len() > 1
        {
            self.switching.push(line);
        }
        let (span, settings) = (line.span(), &mut self.settings);
        match keyword {
            "mode" => {
                let word = complaints.value(&line.words);
                let is_known = word.and_then(|word| complaints.look_up(&keywords::MODES, word, "mode")).is_some();
                complaints.no_more(keyword, line.after(1));
                let mode = if line.text(1) == "http" { Mode::Http } else { Mode::Tcp };
                settings.mode = Some(span.holding(if is_known { mode } else { Mode::Unknown }));
            }
            "balance" => {
                line.words.get(1).map(|word| complaints.look_up(&keywords::ALGORITHMS, word, "balancing algorithm"));
                settings.sticky = (line.text(1) == "source" || line.text(2) == "src").then_some(span);
            }
            "stick" if matches!(line.text(1), "on" | "match") => settings.sticky = Some(span),
            "bind" if complaints.value(&line.words).is_some() => {
                let binds = bind::read(span, line.after(0), complaints);
                if self.kind == Kind::Backend {
                    self.closed_ports.extend(bind::closed(line, "a `bind` in a backend serves nobody"));
                } else {
                    self.binds.extend(binds);
                }
            }
            "default_backend" if complaints.value(&line.words).is_some() => {
                complaints.no_more(keyword, line.after(1));
                settings.default_backend = Some(line);
            }
            "acl" if self.kind == Kind::Defaults => settings.acls.push(line),
            "acl" | "use_backend" if complaints.value(&line.words).is_some() => self.switching.push(line),
            "server" | "server-template" => {
                server::read(line, &settings.server_defaults, &mut self.servers, complaints)
            }
            "default-server" => settings.server_defaults.read(line.after(0), complaints),
            "disabled" => settings.disabled = Some(span),
            "enabled" => settings.disabled = None,
            "option" => {
                complaints.value(&line.words).map(|word| complaints.look_up(&keywords::OPTIONS, word, "option"));
                settings.redispatches |= line.text(1) == "redispatch";
                settings.checking.option(line);
            }
            "http-check" | "tcp-check" => settings.checking.rule(line),
            "timeout" => {
                let word = complaints.value(&line.words);
                if word.and_then(|word| complaints.look_up(&keywords::TIMEOUTS, word, "timeout")).is_some() {
                    settings.timeout(span, line.after(0), complaints);
                }
            }
            "clitimeout" | "contimeout" | "srvtimeout" => settings.timeout(span, &line.words, complaints),
            "tcp-request" if line.text(1) == "inspect-delay" => settings.has_inspect_delay = true,
            "tcp-request" if line.text(2).starts_with("set-dst") => self.picks_server = Some(span),
            "tcp-request" if line.text(1) == "content" => settings.content_rules.push(line),
            "stats" => settings.serves_statistics = Some(span),
            "redirect" | "monitor-uri" => self.answers = Some(span),
            "http-request" if matches!(line.text(1), "redirect" | "return" | "use-service" | "deny") => {
                self.answers = Some(span);
            }
            "use-server" | "dispatch" => self.picks_server = Some(span),
            _ => {}
        }
    }

    fn note_gate(&mut self, line: &'a Line<'a>) {
        let is_plain = matches!(line.text(3), "" | "if" | "unless");
        match line.text(2) {
            "accept" | "reject" | "silent-drop" if is_plain && self.kind.accepts_clients() => self.switching.push(line),
            action => {
                let is_opaque = ["accept", "set-src", "expect-", "lua."].iter().any(|start| action.starts_with(start));
                self.settings.hides_clients |= is_opaque || line.words.iter().take(3).any(Word::is_marked);
            }
        }
    }

    fn negation(&mut self, line: &Line<'_>, complaints: &mut Complaints<'_>) {
        match (line.text(1), line.words.get(2)) {
            ("option", Some(option)) => {
                complaints.look_up(&keywords::OPTIONS, option, "option");
                self.settings.redispatches &= option.text != "redispatch";
                if matches!(&*option.text, "httpchk" | "ssl-hello-chk" | "tcp-check" | "httplog" | "tcplog") {
                    let message = format!("`option {}` cannot be negated", option.text);
                    let remedy = "Move the option from `defaults` to the sections that want it.";
                    complaints.refuse("haproxy/cannot-be-negated", message, line.span(), "not supported", remedy);
                }
            }
            ("log", _) => {}
            (keyword, _) => {
                let message = format!("`{keyword}` cannot be negated");
                let label = "only options and `log` can";
                complaints.refuse("haproxy/cannot-be-negated", message, line.span(), label, "Remove the line.");
            }
        }
    }

    /// Whether the line may stand in this kind of section.
    fn admits(&self, line: &Line<'_>, complaints: &mut Complaints<'_>) -> bool {
        let remedy = match (self.kind, line.keyword()) {
            (Kind::Frontend | Kind::Defaults, "server" | "server-template") | (Kind::Frontend, "default-server") => {
                "Move it to a `backend`, or make this a `listen` section."
            }
            (Kind::Defaults, "bind" | "use_backend") => "Move it to a `frontend` or `listen` section.",
            (Kind::Defaults, "acl" | "tcp-request" | "http-request" | "http-response") if self.name.is_empty() => {
                "Move it to a `frontend` or `listen` section."
            }
            _ => return true,
        };
        let message = format!("`{}` is not allowed in `{}`", line.keyword(), self.title().trim_end());
        complaints.refuse("haproxy/wrong-section", message, line.words[0].span, "misplaced", remedy);
        false
    }
}

impl Settings<'_> {
    /// `words` are the timeout's name and its value.
    fn timeout(&mut self, line: Span, words: &[Word<'_>], complaints: &mut Complaints<'_>) {
        let Some(value) = complaints.value(words) else { return };
        complaints.no_more("timeout", &words[2..]);
        let period = complaints.period(line, value);
        match &*words[0].text {
            "client" | "clitimeout" => self.client_timeout = period.filter(|period| !period.length.is_zero()),
            "connect" | "contimeout" => self.connect_timeout = period.filter(|period| !period.length.is_zero()),
            "server" | "srvtimeout" => self.server_timeout = period.filter(|period| !period.length.is_zero()),
            "tunnel" => self.tunnel_timeout = period.filter(|period| !period.length.is_zero()),
            _ => {}
        }
    }
}
