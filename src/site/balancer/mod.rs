//! Load balancers: where they listen, and where each connection then goes.

mod condition;
mod pool;
mod settings;

use std::collections::BTreeSet;
use std::net::IpAddr;
use std::ops::RangeInclusive;
use std::sync::OnceLock;

use rustc_hash::FxHashMap;

pub use condition::{Condition, NamePattern};
pub use pool::{HealthCheck, HttpProbe, Member, MemberPort, MemberState, Monitor, Pool, Probe};
pub use settings::{HttpMode, Period};

use super::{Gap, Host};
use crate::finding::Defect;
use crate::source::{Maybe, SortOn, Span, Spanned, sorted};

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
        let places: Vec<usize> = sorted(bound.chain(others).copied());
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
        by_port.sort_with(Ord::cmp);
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
