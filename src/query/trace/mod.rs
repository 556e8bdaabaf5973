//! The way of one connection through a site, for `preshift trace`.

mod live;

use std::net::{IpAddr, SocketAddr};

use serde::Serialize;

use crate::check::Workspace;
use crate::infer::{Install, Service};
use crate::network::proxy::{Client, Environment, Way};
use crate::network::route::{Asked, Connection, Route};
use crate::rules::reasons;
use crate::site::balancer::{Member, MemberState, Pool, Target};
use crate::site::proxy::{ProxyScope, Purpose};
use crate::site::{Gap, Host};
use crate::source::Span;

#[derive(Debug, Serialize)]
pub struct Trace {
    pub site: String,
    pub host: String,
    pub port: u16,
    /// The best end of any branch, unless an address on the network answers wrongly.
    pub status: Status,
    /// What each set of proxy settings does with it. The hops are those of a direct connection.
    pub proxies: Vec<Hop>,
    pub hops: Vec<Hop>,
    /// What the real network does with it. If there are any, they decide the status.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub live: Vec<Hop>,
    /// The index of the site.
    #[serde(skip)]
    index: usize,
}

#[derive(Debug, Serialize)]
pub struct Hop {
    pub kind: Kind,
    /// A name, an address, a title, or a member's `address:port`.
    pub subject: String,
    pub status: Status,
    /// Clauses that say more.
    pub remarks: Vec<String>,
    #[serde(flatten)]
    pub place: Option<Place>,
    /// Where the connection may go from here.
    pub next: Vec<Hop>,
}

#[derive(Debug, Serialize)]
pub struct Place {
    pub path: String,
    pub line: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    Proxy,
    Record,
    Address,
    Listener,
    Pool,
    Member,
}

/// From the best to the worst.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Status {
    Passes,
    /// Passes once the others are down.
    Standby,
    Unknown,
    Stops,
}

#[derive(Clone, Debug)]
pub struct Destination {
    pub host: Host,
    pub port: u16,
    /// Taken in place of what the name resolves to.
    pub address: Option<IpAddr>,
}

impl Trace {
    /// Follows it in the site whose domain holds the name, or else the one where it gets furthest.
    pub fn of(workspace: &Workspace<'_>, destination: &Destination) -> Option<Self> {
        let installs = workspace.installs(&workspace.grouping());
        let traces = installs.iter().enumerate().map(|(index, install)| {
            let domain = install.domain.as_ref().zip(destination.host.name());
            let closeness = domain.filter(|(domain, name)| name.is_within(&domain.value)).map(|(it, _)| it.value.len());
            let tracer = Tracer { install, destination };
            let (proxies, mut hops, live) = (tracer.proxies(), tracer.hops(), tracer.live_hops());
            tracer.remark_on_members(&mut hops);
            let furthest = best(if live.is_empty() { &hops } else { &live });
            let status = if tracer.is_turned_away() { Status::Stops } else { furthest };
            let (site, host) = (install.name.clone(), destination.host.to_string());
            (
                std::cmp::Reverse(closeness),
                Self { site, host, port: destination.port, status, proxies, hops, live, index },
            )
        });
        traces.min_by_key(|(distance, trace)| (trace.live.is_empty(), *distance, trace.status)).map(|(_, trace)| trace)
    }
}

fn best(hops: &[Hop]) -> Status {
    hops.iter().map(|hop| if hop.next.is_empty() { hop.status } else { best(&hop.next) }).min().unwrap_or(Status::Stops)
}

impl Hop {
    fn remark(mut self, remark: impl Into<Option<String>>) -> Self {
        self.remarks.extend(remark.into());
        self
    }

    fn ends(self, status: Status, why: impl Into<String>) -> Self {
        Self { status, ..self }.remark(why.into())
    }

    fn then(self, next: Vec<Hop>) -> Self {
        Self { next, ..self }
    }
}

struct Tracer<'t, 'a> {
    install: &'t Install<'a>,
    destination: &'t Destination,
}

impl Tracer<'_, '_> {
    fn hop(&self, kind: Kind, subject: impl ToString, span: impl Into<Option<Span>>) -> Hop {
        let sources = self.install.sources;
        let place = span.into().map(|span| sources.written_at(span)).map(|span| {
            let file = sources.file(span.file);
            Place { path: file.path.clone(), line: file.position(span.start()).line }
        });
        Hop { kind, subject: subject.to_string(), status: Status::Passes, remarks: Vec::new(), place, next: Vec::new() }
    }

    fn service(&self) -> Option<&Service<'_>> {
        self.install.services.iter().find(|service| service.port == self.destination.port)
    }

    fn speaks_tls(&self) -> bool {
        self.service().is_none_or(|service| service.need.tls)
    }

    fn proxies(&self) -> Vec<Hop> {
        let Destination { host, port, .. } = self.destination;
        let purpose = if self.speaks_tls() { Purpose::Https } else { Purpose::Http };
        let decide = |environment: &Environment<'_>| {
            let clients = match environment.scope {
                ProxyScope::Cluster => "for the cluster".to_owned(),
                ProxyScope::Shell { machine: Some(machine) } => format!("for shells on {machine}"),
                ProxyScope::Shell { machine: None } => "for shells".to_owned(),
                ProxyScope::Script => "for a script".to_owned(),
                ProxyScope::Service { name, .. } => format!("for {name}"),
            };
            let hop = |span: Option<Span>| self.hop(Kind::Proxy, &clients, span);
            Some(match environment.way(Client::Go, purpose, host, *port) {
                Way::Direct(entry) => {
                    let exceptions = environment.read_by(Client::Go, Purpose::Exceptions);
                    hop(exceptions.map(|set| set.value.span)).remark(format!("direct because of `{}`", entry?))
                }
                Way::Proxied { proxy, .. } => {
                    let caveat = (*environment.scope == ProxyScope::Cluster)
                        .then(|| "unless the installer exempts it".to_owned());
                    hop(Some(proxy.value.span))
                        .ends(Status::Unknown, format!("sent to the proxy in {}", proxy.name))
                        .remark(caveat)
                }
                Way::Unknown(set) => {
                    hop(Some(set.value.span)).ends(Status::Unknown, format!("the value of {} is not known", set.name))
                }
            })
        };
        Environment::all(&self.install.site.proxies).iter().filter_map(decide).collect()
    }

    fn hops(&self) -> Vec<Hop> {
        let name = match (self.destination.address, &self.destination.host) {
            (Some(address), _) | (_, &Host::Address(address)) => return vec![self.address(address, None)],
            (None, Host::Name(name)) => name,
        };
        let answer = self.install.dns.declared().addresses(name);
        let last = answer.aliases.last().map_or_else(|| name.to_string(), |alias| alias.data.to_string());
        let ends = match (answer.absence(), answer.doubt()) {
            (Some(span), _) => vec![self.hop(Kind::Record, last, span).ends(Status::Stops, "there is no such record")],
            (_, Some(doubt)) => {
                vec![self.hop(Kind::Record, last, None).ends(Status::Unknown, doubt).then(self.listeners(None))]
            }
            _ => Vec::from_iter(answer.records().iter().filter_map(|record| {
                let owner = if record.wildcard { format!("*.{}", record.name) } else { record.name.to_string() };
                let address = self.address(record.address()?, Some(record.data_span));
                Some(self.hop(Kind::Record, owner, record.span).then(vec![address]))
            })),
        };
        answer.aliases.iter().rev().fold(ends, |next, alias| {
            vec![
                self.hop(Kind::Record, &alias.name, alias.span)
                    .remark(format!("an alias of {}", alias.data))
                    .then(next),
            ]
        })
    }

    fn address(&self, address: IpAddr, span: Option<Span>) -> Hop {
        let install = self.install;
        let held = |span: Span, remark: String| self.hop(Kind::Address, address, span).remark(remark);
        let mut vips = install.cluster.into_iter().flat_map(|cluster| cluster.vips());
        let mut floating = install.site.floating_addresses.iter().map(|floating| floating.address);
        if let Some(vip) = vips.find(|vip| vip.value == address).filter(|_| !install.needs_balancer()) {
            held(vip.span, "a virtual address that the cluster holds itself".to_owned())
        } else if let Some(node) = install.node_at(address) {
            held(node.span, format!("{node} ({})", node.role()))
        } else if let Some(floating) = floating.find(|floating| floating.value == Some(address)) {
            held(floating.span, "it floats between load balancers".to_owned()).then(self.listeners(Some(address)))
        } else {
            self.hop(Kind::Address, address, span).then(self.listeners(Some(address)))
        }
    }

    fn listeners(&self, address: Option<IpAddr>) -> Vec<Hop> {
        let (balancers, port) = (&self.install.site.balancers, self.destination.port);
        let name = self.destination.host.name().map_or(Asked::Nothing, |name| Asked::Name(name));
        let connection = Connection { address, port, name, tls: self.speaks_tls() };
        let routes = balancers
            .iter()
            .flat_map(|balancer| connection.accepted(balancer, |host| self.install.dns.addresses_of(host)));
        let hops: Vec<Hop> = routes.map(|route| self.listener(&route)).collect();
        if !hops.is_empty() {
            return hops;
        }
        let absent = |span: Option<Span>| self.hop(Kind::Listener, format!("port {port}"), span);
        let listeners = || balancers.iter().flat_map(|balancer| &balancer.listeners);
        let mut closed = balancers.iter().flat_map(|balancer| &balancer.closed_ports);
        vec![if let Some(gap) = balancers.iter().find_map(|balancer| balancer.gaps.first()) {
            absent(Some(gap.span)).ends(Status::Unknown, &gap.reason)
        } else if let Some(listener) = listeners().find(|listener| listener.port.is_none()) {
            absent(Some(listener.span)).ends(Status::Unknown, "this listener's port is not known")
        } else if let Some(listener) = listeners().find(|listener| listener.takes(port)) {
            absent(Some(listener.span)).ends(Status::Stops, "it is bound on another address only")
        } else if let Some(closed) = closed.find(|closed| closed.ports.contains(&port)) {
            absent(Some(closed.span)).ends(Status::Stops, closed.reason)
        } else if let Some(balancer) = balancers.first() {
            absent(Some(balancer.span)).ends(Status::Stops, "nothing listens on it")
        } else {
            absent(None).ends(Status::Unknown, reasons::NO_BALANCER)
        }]
    }

    fn listener(&self, route: &Route<'_>) -> Hop {
        let sources = self.install.sources;
        let hop = self
            .hop(Kind::Listener, &route.frontend.title, route.listener.span)
            .remark(route.listener.terminates_tls.map(|_| "TLS ends here".to_owned()))
            .remark(route.missed.map(|flaw| format!("{}: {}", sources.place(flaw.span), flaw.value.reason)));
        let reads_http = route.frontend.http_mode.or(route.pool.and_then(|pool| pool.http_mode));
        match (route.target, route.pool, reads_http) {
            _ if route.listener.expects_proxy_header.is_some() => {
                hop.ends(Status::Stops, "it expects a PROXY protocol header")
            }
            (.., Some(mode)) if self.speaks_tls() && route.listener.terminates_tls.is_none() => {
                hop.ends(Status::Stops, format!("TLS is read as HTTP, as set at {}", sources.place(mode.span)))
            }
            (Some(target), Some(pool), _) => {
                let choice = (target.span != pool.span).then(|| format!("chosen at {}", sources.place(target.span)));
                hop.then(vec![self.pool(pool).remark(choice)])
            }
            (Some(target), ..) if target.value == Target::Itself => {
                hop.remark(format!("{} answers by itself", route.balancer.program))
            }
            (Some(target), ..) => {
                hop.ends(Status::Unknown, format!("the files cannot tell what {} decides", sources.place(target.span)))
            }
            (None, ..) => hop.ends(Status::Stops, "it leads to no pool"),
        }
    }

    fn pool(&self, pool: &Pool) -> Hop {
        let mut members: Vec<Hop> = pool.members.iter().map(|member| self.member(member)).collect();
        let hidden = |gap: &Gap| self.hop(Kind::Member, "others", gap.span).ends(Status::Unknown, &gap.reason);
        members.extend(pool.gaps.iter().map(hidden));
        let hop = self.hop(Kind::Pool, &pool.title, pool.span);
        if members.is_empty() { hop.ends(Status::Stops, "it has no members") } else { hop.then(members) }
    }

    fn member(&self, member: &Member) -> Hop {
        let install = self.install;
        let (host, port) = (member.host.value.as_ref(), member.port_for(self.destination.port));
        let address = host.and_then(|host| install.dns.addresses_of(host).first().copied());
        let subject = match (address, host, port) {
            (Some(address), _, Some(port)) => SocketAddr::new(address, port).to_string(),
            (_, Some(host), Some(port)) => format!("{host}:{port}"),
            _ => member.label.clone().unwrap_or_else(|| "a member".to_owned()),
        };
        let node = address.and_then(|address| install.node_at(address));
        let hop = self
            .hop(Kind::Member, subject, member.span)
            .remark(node.map(|node| format!("{node} ({})", node.role())))
            .remark(member.wraps_in_tls.map(|_| "wrapped in TLS".to_owned()))
            .remark(member.sends_proxy_header.map(|_| "after a PROXY protocol header".to_owned()));
        let answer = host.and_then(Host::name).filter(|_| address.is_none()).map(|name| install.dns.addresses(name));
        match (member.state, answer) {
            (MemberState::CommentedOut, _) => hop.ends(Status::Stops, "commented out"),
            (MemberState::Disabled, _) => hop.ends(Status::Stops, "given no traffic"),
            (_, Some(answer)) => match answer.doubt() {
                Some(doubt) => hop.ends(Status::Unknown, doubt),
                None => hop.ends(Status::Stops, "the name does not resolve"),
            },
            _ if address.and(port).is_none() => hop.ends(Status::Unknown, "its address or port is not known"),
            (MemberState::Backup, _) => hop.ends(Status::Standby, "a backup"),
            (MemberState::Active, _) => hop,
        }
    }
}
