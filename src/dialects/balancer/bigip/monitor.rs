//! What a monitor sends and accepts, and what several add up to.

use std::sync::Arc;
use std::time::Duration;

use super::address;
use crate::site::balancer::{HealthCheck, HttpProbe, Monitor, NamePattern, Period, Probe};
use crate::source::{File, SortOn, Span, Spanned, placeholder};

const INTERVAL: u32 = 5;
const TIMEOUT: u32 = 16;

/// What a `recv` is tried on: the answers of healthy members to a request that they take, and to one that they refuse.
const SUCCESSES: [&str; 2] = ["http/1.0 200 ok\r\n\r\nok", "http/1.1 200 ok\r\n\r\nok"];
const REFUSALS: [&str; 6] = [
    "http/1.0 400 bad request\r\n\r\nclient sent an http request to an https server.",
    "http/1.1 400 bad request",
    "http/1.0 403 forbidden\r\ncontent-type: application/json\r\n\r\n{\"kind\":\"status\",\"apiversion\":\"v1\"}",
    "http/1.1 403 forbidden",
    "http/1.0 404 not found http/1.1 404 not found",
    "http/1.0 503 service unavailable http/1.1 503 service unavailable",
];

/// A monitor with all that it inherits. What is None is as in the built-in monitor of its type.
#[derive(Clone, Copy)]
pub(super) struct Definition<'a> {
    pub kind: Spanned<&'a str>,
    pub send: Option<Spanned<&'a str>>,
    pub receive: Option<Spanned<&'a str>>,
    /// The port that it asks in place of the member's.
    pub port: Option<Spanned<&'a str>>,
    pub interval: Option<Spanned<u32>>,
    pub timeout: Option<u32>,
    /// It asks another machine, or a match means that the member is down.
    pub is_indirect: bool,
}

impl<'a> Definition<'a> {
    /// `name` is the reference to it. Any other name gives a monitor of which nothing is known.
    pub fn built_in(name: Spanned<&'a str>) -> Self {
        let port = (name.value == "https_443").then_some(name.span.holding("443"));
        let kind = if port.is_some() { name.span.holding("https") } else { name };
        Self { kind, send: None, receive: None, port, interval: None, timeout: None, is_indirect: false }
    }

    pub fn monitor(&self) -> Monitor {
        let kind = self.kind.value.replace('_', "-");
        let probe = match (kind.as_str(), self.send) {
            _ if self.is_indirect => None,
            // A machine answers a ping long before it serves the port.
            ("icmp" | "gateway-icmp", _) => return Monitor::Never,
            ("inband", _) => return Monitor::Passive,
            ("tcp-half-open", _) | ("tcp", None) => Some(Probe::Connect).filter(|_| self.receive.is_none()),
            ("tcp" | "http" | "https", _) => self.request(kind == "https"),
            _ => None,
        };
        let port = self.port.map(|port| port.span.holding(address::ports(port.value)));
        let (Some(probe), None | Some(Spanned { value: Some(_), .. })) = (probe, &port) else {
            return Monitor::Unknown;
        };
        let port = port.and_then(Spanned::into_known).filter(|ports| ports.value != address::EVERY_PORT);
        let Spanned { value: seconds, span } = self.interval.unwrap_or(self.kind.span.holding(INTERVAL));
        Monitor::Check(HealthCheck {
            probe,
            port: port.map(|port| port.map(|ports| *ports.start())),
            tls: (kind == "https").then_some(self.kind.span),
            interval: Period { span, length: Duration::from_secs(seconds.into()), is_bare_milliseconds: false },
            failures: (self.timeout.unwrap_or(TIMEOUT) / seconds.max(1)).max(1),
        })
    }

    fn request(&self, is_tls: bool) -> Option<Probe> {
        let send = self.send.unwrap_or(self.kind.span.holding("GET /"));
        let (method, rest) = send.value.split_once(' ')?;
        let path = rest.split([' ', '\\', '\r', '\n']).next().filter(|path| path.starts_with('/'))?;
        if placeholder::is_marked(path) {
            return None;
        }
        let (mut accepts_errors, mut refuses_ok) = (true, None);
        if let Some(receive) = self.receive {
            // Most are plain text, and a device may have thousands.
            let pattern = match receive.value.chars().all(|c| c.is_ascii_alphanumeric() || " /".contains(c)) {
                true => NamePattern::Part(receive.value.to_ascii_lowercase()),
                false => NamePattern::regex(&receive.value.replace("\\\\", "\\"), true)?,
            };
            accepts_errors = REFUSALS.iter().any(|answer| pattern.matches(answer));
            // Other text may be in a header or a body that is not known here.
            let numbers = || receive.value.split(|c: char| !c.is_ascii_digit()).filter(|number| number.len() == 3);
            let wants_other = numbers().next().is_some() && numbers().all(|status| status != "200");
            refuses_ok = Some(receive.span).filter(|_| wants_other && !SUCCESSES.iter().any(|ok| pattern.matches(ok)));
        }
        // Without TLS, the type may be at fault as well as the request.
        let span = if is_tls { send.span } else { self.kind.span.to(send.span) };
        let (method, path) = (method.to_owned(), path.to_owned());
        Some(Probe::Http(Arc::new(HttpProbe { span, method, path, refuses_ok, accepts_errors })))
    }
}

/// The one that decides, of monitors that must all pass or of which some may fail.
pub(super) fn deciding(mut monitors: Vec<Monitor>, needs_all: bool) -> Monitor {
    let strictness = |monitor: &Monitor| match monitor {
        Monitor::Never | Monitor::Passive => 0,
        Monitor::Unknown => 1,
        Monitor::Check(HealthCheck { probe: Probe::Http(probe), tls, .. }) => {
            3 + u8::from(!probe.accepts_errors) * (1 + u8::from(tls.is_none()))
        }
        Monitor::Check(_) => 2,
    };
    monitors.sort_on(strictness);
    match monitors.first() {
        None => Monitor::Never,
        Some(_) if needs_all || monitors.len() == 1 => monitors.swap_remove(monitors.len() - 1),
        Some(Monitor::Check(HealthCheck { probe: Probe::Connect, port: None, .. })) => monitors.swap_remove(0),
        Some(_) => Monitor::Unknown,
    }
}

/// A request may carry a login in its headers.
pub(super) fn hide_login(file: &File, send: Span) {
    let text = file.slice(send).to_ascii_lowercase();
    let found =
        ["authorization:", "token:", "key:", "cookie:"].iter().filter_map(|name| Some(text.find(name)? + name.len()));
    found.for_each(|start| file.mark_secret(send.part(start..text.len())));
}
