//! Load balancers: where they listen, and where each connection then goes.

use std::net::IpAddr;

use super::{Gap, Host};
use crate::source::{Maybe, Span};

#[derive(Debug)]
pub struct Balancer {
    /// For messages: "HAProxy", "nginx".
    pub program: &'static str,
    pub span: Span,
    pub listeners: Vec<Listener>,
    pub pools: Vec<Pool>,
    /// Gaps that could hide a listener or a pool.
    pub gaps: Vec<Gap>,
}

/// One address and port on which connections are accepted.
#[derive(Debug)]
pub struct Listener {
    pub span: Span,
    pub address: Bound,
    /// None if it is unknown.
    pub port: Option<u16>,
    /// An index into the balancer's pools.
    pub default_pool: Option<usize>,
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

#[derive(Debug)]
pub struct Pool {
    /// As the user would look for it: "listen api", "upstream mcs".
    pub title: String,
    pub span: Span,
    pub members: Vec<Member>,
    /// Gaps that could hide a member.
    pub gaps: Vec<Gap>,
}

#[derive(Debug)]
pub struct Member {
    pub span: Span,
    /// Free text.
    pub label: Option<String>,
    pub host: Maybe<Host>,
    pub state: MemberState,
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

/// An address that moves between load balancers.
#[derive(Debug)]
pub struct FloatingAddress {
    pub address: Maybe<IpAddr>,
}

impl MemberState {
    pub fn takes_traffic(self) -> bool {
        matches!(self, Self::Active | Self::Backup)
    }
}
