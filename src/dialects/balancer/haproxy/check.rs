//! Health checks: what a section's options and a server's own add up to.

use std::sync::Arc;
use std::time::Duration;

use super::server::Options;
use crate::formats::haproxy::{Line, Word};
use crate::site::balancer::{HealthCheck, HttpProbe, Monitor, Period, Probe};
use crate::source::{Span, Spanned};

const DEFAULT_INTERVAL: Duration = Duration::from_secs(2);
const DEFAULT_FAILURES: u32 = 3;

#[derive(Clone, Default)]
pub(super) struct Checking {
    protocol: Protocol,
    /// From `http-check send`.
    request: Option<Request>,
    refuses_ok: Option<Span>,
    accepts_errors: bool,
    /// From `http-check connect`, which takes the place of the server's own options.
    connection: Option<Connection>,
    /// The rules hold a placeholder or several connections.
    is_intricate: bool,
}

#[derive(Clone, Default)]
enum Protocol {
    #[default]
    Connect,
    TlsHello(Span),
    Http {
        span: Span,
        method: String,
        path: String,
    },
    /// A script, or a protocol that no node speaks to a balancer.
    Other,
}

#[derive(Clone)]
struct Request {
    span: Span,
    method: Option<String>,
    path: Option<String>,
}

#[derive(Clone, Copy)]
struct Connection {
    ssl: Option<Span>,
    port: Option<Spanned<u16>>,
    keeps_server_options: bool,
}

impl Checking {
    pub fn option(&mut self, line: &Line<'_>) {
        let span = line.span();
        self.protocol = match (line.text(1), line.after(1)) {
            ("httpchk", words) if words.iter().take(2).any(Word::is_marked) => Protocol::Other,
            ("httpchk", words) => {
                let (method, path) = match words {
                    [] => ("OPTIONS", "/"),
                    [path] => ("OPTIONS", &*path.text),
                    [method, path, ..] => (&*method.text, &*path.text),
                };
                Protocol::Http { span, method: method.to_owned(), path: path.to_owned() }
            }
            ("ssl-hello-chk", _) => Protocol::TlsHello(span),
            ("tcp-check", _) => Protocol::Connect,
            (option, _) if option.ends_with("-check") || option == "smtpchk" => Protocol::Other,
            _ => return,
        };
    }

    /// An `http-check` or `tcp-check` line.
    pub fn rule(&mut self, line: &Line<'_>) {
        let words = line.after(1);
        let value_of = |name: &str| words.windows(2).find(|pair| pair[0].text == name).map(|pair| &pair[1]);
        let flag = |name: &str| words.iter().find(|word| word.text == name).map(|word| word.span);
        self.is_intricate |= line.keyword() == "tcp-check" || words.iter().any(Word::is_marked);
        match line.text(1) {
            "connect" => {
                self.is_intricate |= self.connection.is_some() || value_of("addr").is_some();
                let port = value_of("port").and_then(|word| Some(word.span.holding(word.text.parse().ok()?)));
                self.connection =
                    Some(Connection { ssl: flag("ssl"), port, keeps_server_options: flag("default").is_some() });
            }
            "send" => {
                let text_of = |name| value_of(name).map(|word| word.text.to_string());
                self.is_intricate |= value_of("uri-lf").is_some();
                self.request = Some(Request { span: line.span(), method: text_of("meth"), path: text_of("uri") });
            }
            "expect" => match statuses(words) {
                Some(ranges) => {
                    let passes_ok = ranges.iter().any(|&(first, last)| first <= 200 && 200 <= last);
                    self.refuses_ok = (!passes_ok).then(|| line.span());
                    self.accepts_errors = ranges.iter().any(|&(_, last)| last >= 400);
                }
                None => self.accepts_errors = true,
            },
            "disable-on-404" => self.accepts_errors = true,
            _ => {}
        }
    }

    /// Whether the rules may name the port to check.
    pub fn has_port(&self) -> bool {
        self.is_intricate || self.connection.is_some_and(|connection| connection.port.is_some())
    }

    /// The setting by which the rules ask for TLS.
    pub fn ssl(&self) -> Option<Span> {
        self.connection.filter(|_| matches!(self.protocol, Protocol::Http { .. }))?.ssl
    }

    /// None if we cannot tell what is sent.
    pub fn probe(&self) -> Option<Probe> {
        match &self.protocol {
            _ if self.is_intricate => None,
            Protocol::Other => None,
            Protocol::Connect => Some(Probe::Connect),
            Protocol::TlsHello(span) => Some(Probe::TlsHello(*span)),
            Protocol::Http { span, method, path } => {
                let sent = self.request.clone().unwrap_or(Request { span: *span, method: None, path: None });
                Some(Probe::Http(Arc::new(HttpProbe {
                    span: sent.span,
                    method: sent.method.unwrap_or_else(|| method.clone()),
                    path: sent.path.unwrap_or_else(|| path.clone()),
                    refuses_ok: self.refuses_ok,
                    accepts_errors: self.accepts_errors,
                })))
            }
        }
    }

    pub fn monitor(&self, probe: Option<&Probe>, options: &Options<'_>) -> Monitor {
        let (span, probe) = match (options.check, probe) {
            _ if options.is_partial || options.is_watched_elsewhere => return Monitor::Unknown,
            (None, _) => return Monitor::Never,
            (_, None) => return Monitor::Unknown,
            (Some(span), Some(probe)) => (span, probe.clone()),
        };
        // A check follows the traffic's `ssl` only while it goes to the traffic's port.
        let inherited = options.ssl.filter(|_| options.check_port.is_none() && !options.no_check_ssl);
        let own_tls = options.check_ssl.or(inherited);
        let (port, tls) = match self.connection.filter(|_| matches!(probe, Probe::Http(_))) {
            Some(Connection { ssl, port, keeps_server_options }) => {
                (port.or(options.check_port), ssl.or(own_tls.filter(|_| keeps_server_options)))
            }
            None => (options.check_port, own_tls),
        };
        let interval = Period { span, length: DEFAULT_INTERVAL, is_bare_milliseconds: false };
        Monitor::Check(HealthCheck {
            probe,
            port,
            tls,
            interval: options.interval.unwrap_or(interval),
            failures: options.failures.unwrap_or(DEFAULT_FAILURES),
        })
    }
}

/// The ranges of `expect status 200,300-310`; None for any other kind of expectation.
fn statuses(words: &[Word<'_>]) -> Option<Vec<(u16, u16)>> {
    let [kind, list] = words else { return None };
    let range = |text: &str| {
        let (first, last) = text.split_once('-').unwrap_or((text, text));
        first.parse().ok().zip(last.parse().ok())
    };
    (kind.text == "status").then(|| list.text.split(',').map(range).collect())?
}
