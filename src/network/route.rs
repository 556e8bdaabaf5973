//! Where a load balancer sends a connection.

use std::net::IpAddr;

use rustc_hash::FxHashMap;

use crate::site::balancer::{Balancer, Bound, Condition, Frontend, Gate, Listener, Pool, Target};
use crate::site::{Flaw, Host};
use crate::source::{Span, Spanned};

/// A second listener on one address and port is already a fault, and rules compare routes in pairs.
const MOST_ON_ONE_SOCKET: usize = 32;

/// What a balancer can see of a client's connection.
#[derive(Clone, Copy, Debug)]
pub struct Connection<'c> {
    /// The address that the client connects to, if it is known.
    pub address: Option<IpAddr>,
    pub port: u16,
    pub name: Asked<'c>,
    /// Otherwise the client speaks plain HTTP.
    pub tls: bool,
}

/// The name that a client asks for, in its TLS hello or its HTTP request.
#[derive(Clone, Copy, Debug)]
pub enum Asked<'c> {
    Name(&'c str),
    /// It was given an address.
    Nothing,
    Unknown,
}

#[derive(Clone, Copy, Debug)]
pub struct Route<'a> {
    pub balancer: &'a Balancer,
    pub listener: &'a Listener,
    pub frontend: &'a Frontend,
    /// None if the connection leads nowhere, or if the files cannot tell where.
    pub pool: Option<&'a Pool>,
    /// Where it goes, and the line that decides so. None if it is dropped.
    pub target: Option<Spanned<Target>>,
    /// A condition that was meant to send it elsewhere, and cannot.
    pub missed: Option<&'a Spanned<Flaw>>,
}

impl Connection<'_> {
    /// One route for each listener on the port, whatever its address.
    pub fn routes<'a>(&self, balancer: &'a Balancer) -> Vec<Route<'a>> {
        self.routes_by(balancer, balancer.listeners.iter())
    }

    /// The same without the listeners that are written with none of these addresses.
    pub fn routes_at<'a>(&self, balancer: &'a Balancer, addresses: impl IntoIterator<Item = IpAddr>) -> Vec<Route<'a>> {
        self.routes_by(balancer, balancer.listeners_for(addresses))
    }

    fn routes_by<'a>(&self, balancer: &'a Balancer, listeners: impl Iterator<Item = &'a Listener>) -> Vec<Route<'a>> {
        let listeners = listeners.filter(|listener| listener.takes(self.port));
        let mut sharing = FxHashMap::<_, usize>::default();
        let is_followed = |&listener: &&'a Listener| {
            let count = sharing.entry(listener.address.socket()).or_default();
            *count += 1;
            *count <= MOST_ON_ONE_SOCKET
        };
        listeners.filter(is_followed).map(|listener| self.through(balancer, listener)).collect()
    }

    /// The routes of the listeners that get the connection: as in the kernel, one on the very
    /// address beats a wildcard. `resolve` gives the addresses of a listener's host.
    pub fn accepted<'a>(&self, balancer: &'a Balancer, resolve: impl Fn(&Host) -> Vec<IpAddr>) -> Vec<Route<'a>> {
        let Some(address) = self.address else { return self.routes(balancer) };
        let mut routes = self.routes_at(balancer, [address]);
        let closeness = |route: &Route<'_>| match &route.listener.address {
            Bound::Only(host) => match resolve(host) {
                bound if bound.is_empty() => Some(0),
                bound => bound.contains(&address).then_some(3),
            },
            Bound::Any { ipv4: true, ipv6 } if address.is_ipv4() => Some(if *ipv6 { 1 } else { 2 }),
            Bound::Any { ipv6, .. } => (*ipv6 && address.is_ipv6()).then_some(2),
            Bound::Unknown => Some(0),
        };
        let closest = routes.iter().filter_map(closeness).max();
        routes.retain(|route| closest.is_some() && closeness(route) == closest);
        routes
    }

    pub fn through<'a>(&self, balancer: &'a Balancer, listener: &'a Listener) -> Route<'a> {
        let frontend = &balancer.frontends[listener.frontend];
        let bound = if let Bound::Only(host) = &listener.address { host.address() } else { None };
        let connection = Self { address: bound.or(self.address), ..*self };
        let (target, _) = connection.decide(frontend, Reading::Real);
        let (meant, condition) = connection.decide(frontend, Reading::Meant);
        let leads_to = |target: Option<Spanned<Target>>| target.map(|target| target.value);
        let missed = condition.filter(|_| leads_to(meant) != leads_to(target)).and_then(|it| connection.flaw(it));
        let pool = if let Some(Target::Pool(index)) = leads_to(target) { balancer.pools.get(index) } else { None };
        Route { balancer, listener, frontend, pool, target, missed }
    }

    /// The target, and the condition that chose it.
    fn decide<'a>(&self, frontend: &'a Frontend, reading: Reading) -> (Option<Spanned<Target>>, Option<&'a Condition>) {
        let mut possible: Option<Spanned<Target>> = None;
        let mut decided = (frontend.default, None);
        for switch in &frontend.switches {
            let target = switch.span.holding(switch.target);
            match self.meets(&switch.condition, reading) {
                Some(false) => {}
                Some(true) => {
                    decided = (Some(target), Some(&switch.condition));
                    break;
                }
                None if possible.is_some_and(|earlier| earlier.value != target.value) => return unknown(switch.span),
                None => possible = Some(target),
            }
        }
        match possible {
            Some(other) if decided.0.is_none_or(|target| target.value != other.value) => unknown(other.span),
            _ => decided,
        }
    }

    /// None if the files cannot tell.
    fn meets(&self, condition: &Condition, reading: Reading) -> Option<bool> {
        holds(condition, &|test| match test {
            Condition::ServerName(_) if !self.tls => Some(false),
            Condition::ServerName(pattern) | Condition::HostHeader(pattern) => match self.name {
                Asked::Name(name) => Some(pattern.matches(name)),
                Asked::Nothing => Some(false),
                Asked::Unknown => None,
            },
            Condition::SpeaksTls => Some(self.tls),
            Condition::Port(ports) => Some(ports.contains(&self.port)),
            Condition::Address(network) => self.address.map(|address| network.contains(address)),
            Condition::Flawed(flawed) if reading == Reading::Meant => self.meets(&flawed.0, reading),
            Condition::Flawed(_) => Some(false),
            _ => None,
        })
    }

    /// The flaw that keeps a condition from holding.
    fn flaw<'a>(&self, condition: &'a Condition) -> Option<&'a Spanned<Flaw>> {
        match condition {
            Condition::All(parts) | Condition::Any(parts) => parts.iter().find_map(|part| self.flaw(part)),
            Condition::Defined(inner) => self.flaw(&inner.value),
            Condition::Flawed(flawed) if self.meets(&flawed.0, Reading::Meant) == Some(true) => Some(&flawed.1),
            _ => None,
        }
    }
}

/// The rule that surely turns a client away from a listener.
pub fn turned_away(route: &Route<'_>, client: IpAddr) -> Option<Span> {
    let is_client =
        |test: &Condition| if let Condition::Client(network) = test { Some(network.contains(client)) } else { None };
    let refusal = |gates: &Vec<Gate>| {
        let mut outcomes = gates.iter().map(|gate| (gate, holds(&gate.condition, &is_client)));
        // A refusal that may not hold leaves the matter to the rules below it.
        let (gate, _) = outcomes.find(|(gate, holds)| holds.unwrap_or(gate.admits))?;
        (!gate.admits).then_some(gate.span)
    };
    // A PROXY header names another client than the one that connects.
    route.frontend.gates.iter().filter(|_| route.listener.expects_proxy_header.is_none()).find_map(refusal)
}

/// Combines the outcomes of a condition's single tests. None if they leave it open.
fn holds(condition: &Condition, test: &dyn Fn(&Condition) -> Option<bool>) -> Option<bool> {
    let settled_by = |parts: &[Condition], decisive: bool| {
        let mut outcome = Some(!decisive);
        for part in parts {
            match holds(part, test) {
                Some(met) if met == decisive => return Some(decisive),
                Some(_) => {}
                None => outcome = None,
            }
        }
        outcome
    };
    match condition {
        Condition::All(parts) => settled_by(parts, false),
        Condition::Any(parts) => settled_by(parts, true),
        Condition::Not(inner) => holds(inner, test).map(|met| !met),
        Condition::Defined(inner) => holds(&inner.value, test),
        single => test(single),
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Reading {
    Real,
    /// As if no condition had a flaw.
    Meant,
}

fn unknown<'a>(span: Span) -> (Option<Spanned<Target>>, Option<&'a Condition>) {
    (Some(span.holding(Target::Unknown)), None)
}

/// A pool whose members listen on this port, whether or not anything leads to it.
pub fn pool_for(balancer: &Balancer, port: u16) -> Option<&Pool> {
    balancer.pools.iter().find(|pool| pool.serving().any(|member| member.port_for(0) == Some(port)))
}
