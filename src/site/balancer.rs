//! Load balancers: where they listen, and where each connection then goes.

use std::collections::BTreeSet;
use std::net::IpAddr;
use std::ops::RangeInclusive;
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use ipnetwork::IpNetwork;
use rustc_hash::FxHashMap;

use super::{Flaw, Gap, Host};
use crate::finding::Defect;
use crate::source::{Maybe, Span, Spanned};

#[derive(Debug)]
pub struct Balancer {
    /// For messages: "HAProxy", "nginx".
    pub program: &'static str,
    pub advice: &'static Advice,
    pub span: Span,
    pub listeners: Vec<Listener>,
    pub closed_ports: Vec<ClosedPort>,
    pub frontends: Vec<Frontend>,
    pub pools: Vec<Pool>,
    /// Gaps that could hide a listener or a pool.
    pub gaps: Vec<Gap>,
    /// It is one application of a device that serves many, and counts only for a site that it is shown to serve.
    pub is_shared: bool,
    /// If it is shared, those of each frontend, which matter only to a site that uses the frontend.
    pub defects: Vec<Vec<Defect>>,
    /// Made at the first question, when the balancer is complete.
    index: OnceLock<Index>,
}

/// Places among a balancer's listeners, since each of a thousand sites may ask for its own.
#[derive(Debug, Default)]
struct Index {
    by_address: FxHashMap<IpAddr, Vec<usize>>,
    /// Those on a wildcard, a name or a placeholder.
    others: Vec<usize>,
    /// Those that have an address and a port in common with another, in order.
    crowded: Vec<usize>,
}

/// Sentences for help, in the program's own terms.
#[derive(Debug)]
pub struct Advice {
    pub listen: &'static str,
    pub choose_pool: &'static str,
    pub pass_through: &'static str,
    /// Without its full stop.
    pub leave_tls: &'static str,
    pub check_members: &'static str,
    pub check_over_tls: &'static str,
    /// `{path}` stands for what to ask for.
    pub check_path: &'static str,
    pub spread_evenly: &'static str,
    /// What happens when one address and port is bound twice.
    pub bound_twice: &'static str,
    /// What the program logs about a member whose name does not resolve.
    pub unresolved: &'static str,
}

/// One address, and the ports on which connections to it are accepted.
#[derive(Debug)]
pub struct Listener {
    pub span: Span,
    pub address: Bound,
    /// Where the address is written, which may be apart from the port.
    pub address_span: Span,
    /// The first of its ports. None if it is unknown.
    pub port: Option<u16>,
    /// How many more ports follow it, in a range.
    pub further_ports: u16,
    /// An index into the balancer's pools: where its frontend sends what no switch takes.
    pub default_pool: Option<usize>,
    /// An index into the balancer's frontends.
    pub frontend: usize,
    pub terminates_tls: Option<Span>,
    /// Clients must open with a PROXY protocol header.
    pub expects_proxy_header: Option<Span>,
    /// It takes only the connections of one interface or namespace, so its port may be bound again.
    pub is_confined: bool,
}

/// A line that names a port and serves nothing on it.
#[derive(Debug)]
pub struct ClosedPort {
    pub span: Span,
    pub ports: RangeInclusive<u16>,
    /// A clause for a label: "this line is commented out".
    pub reason: &'static str,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Bound {
    /// Every address of the machine, in these families.
    Any {
        ipv4: bool,
        ipv6: bool,
    },
    Only(Host),
    Unknown,
}

/// What decides where the connections of some listeners go.
#[derive(Debug)]
pub struct Frontend {
    /// As the user would look for it: "frontend api".
    pub title: String,
    pub span: Span,
    pub http_mode: Option<HttpMode>,
    /// Lists that a client must all pass. In each, the first gate whose condition holds decides.
    pub gates: Vec<Vec<Gate>>,
    /// The first whose condition holds decides.
    pub switches: Vec<Switch>,
    /// Where the rest goes. None if it is dropped.
    pub default: Option<Spanned<Target>>,
    /// How long a client may be silent.
    pub idle_timeout: Option<Period>,
}

/// A rule that lets a client in, or turns it away.
#[derive(Debug)]
pub struct Gate {
    pub span: Span,
    pub condition: Condition,
    pub admits: bool,
}

/// The setting that makes the balancer read connections as HTTP.
#[derive(Clone, Copy, Debug)]
pub struct HttpMode {
    pub span: Span,
    pub is_inherited: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Target {
    /// An index into the balancer's pools.
    Pool(usize),
    /// The balancer answers by itself, with a redirect or a page.
    Itself,
    Unknown,
}

#[derive(Debug)]
pub struct Switch {
    pub span: Span,
    pub condition: Condition,
    pub target: Target,
}

#[derive(Clone, Debug)]
pub enum Condition {
    /// Holds if it is empty.
    All(Arc<[Condition]>),
    Any(Arc<[Condition]>),
    Not(Arc<Condition>),
    /// The name in the client's TLS hello.
    ServerName(NamePattern),
    /// The name in the client's HTTP request.
    HostHeader(NamePattern),
    SpeaksTls,
    Port(RangeInclusive<u16>),
    Address(IpNetwork),
    /// The address that the client comes from.
    Client(IpNetwork),
    /// A condition that is written apart from where it is used.
    Defined(Arc<Spanned<Condition>>),
    /// Never holds, though it was meant to hold where the inner one does.
    Flawed(Arc<(Condition, Spanned<Flaw>)>),
    Unknown,
}

/// Clients send names in lower case, so a pattern that ignores case is kept in lower case.
#[derive(Clone, Debug)]
pub enum NamePattern {
    Exact(String),
    Prefix(String),
    Suffix(String),
    Part(String),
    /// Whole labels, anywhere in the name.
    Labels(String),
    Regex(regex::Regex),
}

/// A length of time, and where it is set.
#[derive(Clone, Copy, Debug)]
pub struct Period {
    pub span: Span,
    pub length: Duration,
    /// A number without a unit, which the program takes as milliseconds.
    pub is_bare_milliseconds: bool,
}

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

/// An address that moves between load balancers.
#[derive(Debug)]
pub struct FloatingAddress {
    pub address: Maybe<IpAddr>,
}

impl Balancer {
    pub fn new(program: &'static str, advice: &'static Advice, span: Span) -> Self {
        Self {
            program,
            advice,
            span,
            listeners: Vec::new(),
            closed_ports: Vec::new(),
            frontends: Vec::new(),
            pools: Vec::new(),
            gaps: Vec::new(),
            is_shared: false,
            defects: Vec::new(),
            index: OnceLock::new(),
        }
    }

    /// Every listener but those that are written with another address, in file order.
    pub fn listeners_for(&self, addresses: impl IntoIterator<Item = IpAddr>) -> impl Iterator<Item = &Listener> {
        let Index { by_address, others, .. } = self.index();
        let bound = addresses.into_iter().filter_map(|address| by_address.get(&address)).flatten();
        let places: BTreeSet<usize> = bound.chain(others).copied().collect();
        places.into_iter().map(|place| &self.listeners[place])
    }

    /// The listeners that have an address and a port in common with another, in file order.
    pub fn crowded_listeners(&self) -> impl Iterator<Item = &Listener> {
        self.index().crowded.iter().map(|&place| &self.listeners[place])
    }

    fn index(&self) -> &Index {
        self.index.get_or_init(|| Index::of(&self.listeners))
    }
}

impl Index {
    fn of(listeners: &[Listener]) -> Self {
        let (mut index, mut by_port) = (Self::default(), Vec::new());
        for (place, listener) in listeners.iter().enumerate() {
            match listener.address.socket().0.and_then(Host::address) {
                Some(address) => index.by_address.entry(address).or_default().push(place),
                None => index.others.push(place),
            }
            by_port.extend(listener.port.map(|port| (port, place)));
        }
        by_port.sort_unstable();
        // For each address, the last port that is taken so far, and by which listener.
        let (mut reach, mut crowded) = (FxHashMap::<_, (u16, usize)>::default(), BTreeSet::new());
        for (first, place) in by_port {
            let own = (first.saturating_add(listeners[place].further_ports), place);
            let furthest = reach.entry(listeners[place].address.socket()).or_insert(own);
            if furthest.1 != place && first <= furthest.0 {
                crowded.extend([furthest.1, place]);
            }
            *furthest = own.max(*furthest);
        }
        Self { crowded: crowded.into_iter().collect(), ..index }
    }
}

impl Bound {
    /// The same for listeners that ask for the same address.
    pub fn socket(&self) -> (Option<&Host>, Option<bool>) {
        match self {
            Self::Only(host) => (Some(host), None),
            Self::Any { ipv6, .. } => (None, Some(*ipv6)),
            Self::Unknown => (None, None),
        }
    }
}

impl Listener {
    /// `frontends` ends with the one that it belongs to.
    pub fn new(span: Span, address: Bound, ports: Option<RangeInclusive<u16>>, frontends: &[Frontend]) -> Self {
        let default = frontends.last().and_then(|frontend| frontend.default).map(|target| target.value);
        Self {
            span,
            address,
            address_span: span,
            port: ports.as_ref().map(|ports| *ports.start()),
            further_ports: ports.map_or(0, |ports| ports.end().saturating_sub(*ports.start())),
            default_pool: if let Some(Target::Pool(index)) = default { Some(index) } else { None },
            frontend: frontends.len().saturating_sub(1),
            terminates_tls: None,
            expects_proxy_header: None,
            is_confined: false,
        }
    }

    pub fn takes(&self, port: u16) -> bool {
        self.port.and_then(|first| port.checked_sub(first)).is_some_and(|offset| offset <= self.further_ports)
    }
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

impl Condition {
    pub fn flawed(meant: Self, span: Span, reason: impl Into<String>, remedy: impl Into<String>) -> Self {
        let flaw = Flaw::new(super::flaw::FlawKind::NeverMatches, reason, remedy);
        Self::Flawed(Arc::new((meant, span.holding(flaw))))
    }
}

impl NamePattern {
    /// None if the expression is beyond our engine.
    pub fn regex(expression: &str, ignore_case: bool) -> Option<Self> {
        let mut builder = regex::RegexBuilder::new(expression);
        builder.case_insensitive(ignore_case).size_limit(1 << 18).build().ok().map(Self::Regex)
    }

    pub fn matches(&self, name: &str) -> bool {
        match self {
            Self::Exact(text) => name == text,
            Self::Prefix(text) => name.starts_with(text),
            Self::Suffix(text) => name.ends_with(text),
            Self::Part(text) => name.contains(text),
            Self::Labels(text) => format!(".{name}.").contains(&format!(".{}.", text.trim_matches('.'))),
            Self::Regex(regex) => regex.is_match(name),
        }
    }
}
