//! Pools, their members, and how a balancer learns that a member is down.

use std::sync::Arc;

use super::settings::{HttpMode, Period};
use crate::site::{Gap, Host};
use crate::source::{Maybe, Span, Spanned};

#[derive(Clone, Debug)]
pub struct Pool {
    /// As the user would look for it: "listen api", "upstream mcs".
    pub title: String,
    pub span: Span,
    pub members: Vec<Member>,
    pub http_mode: Option<HttpMode>,
    /// The setting that ties each client to one member.
    pub sticky: Option<Span>,
    /// A connection that one member refuses is tried on another.
    pub tries_next_member: bool,
    pub connect_timeout: Option<Period>,
    /// How long a member may be silent.
    pub idle_timeout: Option<Period>,
    /// Takes the place of both sides' idle timeouts once a connection is passed through.
    pub tunnel_timeout: Option<Period>,
    /// Gaps that could hide a member or a setting.
    pub gaps: Vec<Gap>,
}

#[derive(Clone, Debug)]
pub struct Member {
    pub span: Span,
    /// Free text.
    pub label: Option<String>,
    pub host: Maybe<Host>,
    pub port: Spanned<MemberPort>,
    pub state: MemberState,
    /// The setting that puts the client's bytes inside a TLS connection of the balancer's own.
    pub wraps_in_tls: Option<Span>,
    pub sends_proxy_header: Option<Span>,
    pub monitor: Monitor,
    /// The program starts even if the host's name does not resolve.
    pub may_be_unresolved: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum MemberPort {
    Fixed(u16),
    /// Added to the port that the client connected to.
    Offset(i32),
    Unknown,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum MemberState {
    Active,
    /// Used only while the others are down.
    Backup,
    /// Declared, and given no traffic.
    Disabled,
    /// Only a comment, which still shows what the machine is.
    CommentedOut,
}

/// How the balancer learns that a member is down.
#[derive(Clone, Debug)]
pub enum Monitor {
    Never,
    /// From clients' connections that fail.
    Passive,
    Check(HealthCheck),
    Unknown,
}

#[derive(Clone, Debug)]
pub struct HealthCheck {
    pub probe: Probe,
    /// None for the member's own port.
    pub port: Option<Spanned<u16>>,
    /// The setting that makes the check speak TLS.
    pub tls: Option<Span>,
    pub interval: Period,
    /// How many checks must fail in a row.
    pub failures: u32,
}

#[derive(Clone, Debug)]
pub enum Probe {
    Connect,
    /// Sends a TLS hello, and wants TLS in return.
    TlsHello(Span),
    Http(Arc<HttpProbe>),
}

#[derive(Clone, Debug)]
pub struct HttpProbe {
    pub span: Span,
    pub method: String,
    pub path: String,
    /// The setting under which an answer of `200 OK` fails.
    pub refuses_ok: Option<Span>,
    /// Some answer other than a success or a redirect may pass.
    pub accepts_errors: bool,
}

impl Pool {
    pub fn new(title: String, span: Span) -> Self {
        Self {
            title,
            span,
            members: Vec::new(),
            http_mode: None,
            sticky: None,
            tries_next_member: false,
            connect_timeout: None,
            idle_timeout: None,
            tunnel_timeout: None,
            gaps: Vec::new(),
        }
    }

    /// The members that get traffic, now or when others fail.
    pub fn serving(&self) -> impl Iterator<Item = &Member> {
        self.members.iter().filter(|member| member.state.takes_traffic())
    }
}

impl Member {
    pub fn new(span: Span, host: Maybe<Host>, port: Spanned<MemberPort>, state: MemberState) -> Self {
        Self {
            span,
            label: None,
            host,
            port,
            state,
            wraps_in_tls: None,
            sends_proxy_header: None,
            monitor: Monitor::Unknown,
            may_be_unresolved: false,
        }
    }

    /// The port at which it gets a connection that came in on `front_port`.
    pub fn port_for(&self, front_port: u16) -> Option<u16> {
        match self.port.value {
            MemberPort::Fixed(port) => Some(port),
            MemberPort::Offset(offset) => u16::try_from(i32::from(front_port) + offset).ok(),
            MemberPort::Unknown => None,
        }
    }
}

impl MemberState {
    pub fn takes_traffic(self) -> bool {
        matches!(self, Self::Active | Self::Backup)
    }
}
