//! What the real network answered. Each span is that of the line that made us ask.

use std::fmt::{self, Display};
use std::net::{IpAddr, SocketAddr};

use time::Duration;

use super::certificate::Certificate;
use super::cluster::EndpointKind;
use super::dns::Record;
use super::{Host, Name};
use crate::source::{Span, Spanned};

pub const DNS_PORT: u16 = 53;
/// A name that every cluster's pods may look up, and that lies under no site's domain.
pub const OUTSIDE_NAME: &str = "quay.io";

#[derive(Clone, Debug)]
pub enum Observation {
    Lookup(Lookup),
    Visit(Visit),
    Clock(Clock),
}

/// One name, as one server answers it.
#[derive(Clone, Debug)]
pub struct Lookup {
    pub server: AskedServer,
    pub name: Spanned<Name>,
    pub topic: Topic,
    /// Never empty. Addresses are of both families, and those at the end of any CNAME chain.
    pub reply: Result<Vec<Record>, NoAnswer>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct AskedServer {
    pub address: SocketAddr,
    pub chosen_by: Chooser,
    /// Its clients ask another server first.
    pub is_fallback: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Chooser {
    Flag,
    /// This line hands it to the nodes.
    Files(Span),
    /// This machine uses it, and the nodes may not.
    System,
}

/// Why a name was asked for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Topic {
    /// An index into the install's needed names.
    Needed(usize),
    Node,
    Pointer(IpAddr),
    /// A numbered name, such as `etcd-0`.
    Numbered,
    /// The SRV record that lists the numbered names.
    NumberedList,
    Host(Party),
    /// An outside name with one of the site's domains appended, which only a wildcard answers.
    Outsider(Suffix),
}

/// Why a domain may be appended to the names that pods look up.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Suffix {
    Searched,
    ClusterDomain,
    BaseDomain,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum NoAnswer {
    NoSuchName,
    /// The name exists, without a record of that type.
    NoData,
    /// Another response code, such as `SERVFAIL`.
    Code(String),
    Silent(Failure),
}

/// Why nothing came back.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Failure {
    Refused,
    TimedOut,
    Unreachable,
    Closed,
    NotTls,
    /// A clause.
    Other(String),
}

/// Whom a probe went to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Party {
    /// Where clients reach a service, which is given as an index into the install's.
    Front(usize),
    /// A machine behind that front.
    Member(usize),
    Proxy {
        has_login: bool,
    },
    Mirror,
    Endpoint {
        kind: EndpointKind,
        verifies_certificate: bool,
    },
    TimeSource,
    /// What the user asked to trace.
    Destination,
}

/// One port, on every address of a host.
#[derive(Clone, Debug)]
pub struct Visit {
    pub party: Party,
    pub host: Spanned<Host>,
    pub port: u16,
    /// Empty if no address was found.
    pub contacts: Vec<Contact>,
}

#[derive(Clone, Debug)]
pub struct Contact {
    pub address: IpAddr,
    /// An error if no connection was made.
    pub session: Result<Session, Failure>,
}

/// What a server showed, once it had accepted the connection.
#[derive(Clone, Debug)]
pub struct Session<C = Certificate> {
    /// As it was sent, so the leaf comes first.
    pub chain: Vec<C>,
    /// Each request that was answered, with its HTTP status.
    pub statuses: Vec<(String, u16)>,
    /// What ended the conversation early.
    pub cut_short: Option<Failure>,
}

/// One time source, on each of its addresses.
#[derive(Clone, Debug)]
pub struct Clock {
    pub host: Spanned<Host>,
    pub readings: Vec<(IpAddr, Result<Reading, Failure>)>,
}

#[derive(Clone, Copy, Debug)]
pub enum Reading {
    /// How far it is ahead of this machine.
    Offset(Duration),
    /// It answers, and tells its clients not to use the answer.
    Unsynchronised,
}

impl Lookup {
    /// Why the server said nothing at all.
    pub fn silence(&self) -> Option<&Failure> {
        if let Err(NoAnswer::Silent(failure)) = &self.reply { Some(failure) } else { None }
    }
}

impl NoAnswer {
    /// Whether the server says that there is no such record.
    pub fn is_denial(&self) -> bool {
        matches!(self, Self::NoSuchName | Self::NoData)
    }
}

impl Contact {
    /// Whether a server spoke, where a balancer with nothing behind it only accepts.
    pub fn is_answered(&self) -> bool {
        self.session.as_ref().is_ok_and(|session| !session.chain.is_empty() || !session.statuses.is_empty())
    }

    /// The status of the first request.
    pub fn status(&self) -> Option<u16> {
        Some(self.session.as_ref().ok()?.statuses.first()?.1)
    }

    /// Whether the first request was answered with a server error, such as 503.
    pub fn is_failing(&self) -> bool {
        self.status().is_some_and(|status| status >= 500)
    }

    pub fn leaf(&self) -> Option<&Certificate> {
        self.session.as_ref().ok()?.chain.first()
    }

    pub fn cut_short(&self) -> Option<&Failure> {
        self.session.as_ref().ok()?.cut_short.as_ref()
    }
}

/// What happened, as a clause.
impl Display for Contact {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let session = match &self.session {
            Ok(session) => session,
            Err(failure) => return failure.fmt(f),
        };
        f.write_str("connected")?;
        session.chain.first().map_or(Ok(()), |leaf| write!(f, ", certificate for {}", leaf.name()))?;
        session.statuses.iter().try_for_each(|(request, status)| write!(f, ", {request} gives {status}"))?;
        session.cut_short.as_ref().map_or(Ok(()), |failure| write!(f, ", then {failure}"))
    }
}

impl Display for AskedServer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(if self.chosen_by == Chooser::System { "this machine's name server " } else { "name server " })?;
        if self.address.port() == DNS_PORT { self.address.ip().fmt(f) } else { self.address.fmt(f) }
    }
}

impl Display for NoAnswer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::NoSuchName => f.write_str("NXDOMAIN"),
            Self::NoData => f.write_str("an empty answer"),
            Self::Code(code) => f.write_str(code),
            Self::Silent(failure) => failure.fmt(f),
        }
    }
}

impl Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Refused => "connection refused",
            Self::TimedOut => "timed out",
            Self::Unreachable => "no route to host",
            Self::Closed => "closed without an answer",
            Self::NotTls => "answered with something other than TLS",
            Self::Other(clause) => clause,
        })
    }
}

impl Display for Party {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Front(_) => "service",
            Self::Member(_) => "member",
            Self::Proxy { .. } => "proxy",
            Self::Mirror => "mirror registry",
            Self::Endpoint { kind, .. } => return kind.fmt(f),
            Self::TimeSource => "time source",
            Self::Destination => "destination",
        })
    }
}
