//! The names and ports that an install needs, with what the files make of each.

use std::fmt::{self, Display};
use std::net::IpAddr;

use crate::network::resolve::Answer;
use crate::network::route::Route;
use crate::policy::needs::{NameNeed, ServiceNeed};
use crate::policy::releases::Holds;
use crate::site::Name;
use crate::site::balancer::{Member, Pool};
use crate::source::{Span, Spanned};

#[derive(Debug)]
pub struct NeededName<'a> {
    pub need: &'a NameNeed,
    pub holds: Holds,
    /// For a wildcard, the domain under which it must answer.
    pub name: Name,
    pub wildcard: bool,
    /// A name that clients really ask for: `name`, or one under the wildcard.
    pub sample: Name,
    /// The setting that the name follows from.
    pub span: Span,
    /// For a wildcard, the answer for a name that no record could spell out.
    pub answer: Answer<'a>,
    /// Where a plan or the user says that it should lead.
    pub stated: Vec<Spanned<IpAddr>>,
}

impl NeededName<'_> {
    /// Where it leads; if the files do not show that, where it should.
    pub fn destinations(&self) -> Vec<Spanned<IpAddr>> {
        if self.answer.doubt().is_some() { self.stated.clone() } else { self.answer.addresses().collect() }
    }

    /// Every name that the install asks for: this one, or those under the wildcard.
    pub fn asked(&self) -> impl Iterator<Item = Name> {
        let further = self.need.also_asked.iter().filter(|_| self.wildcard).map(|label| self.name.child(label));
        std::iter::once(self.sample.clone()).chain(further)
    }
}

impl Display for NeededName<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}{}", if self.wildcard { "*." } else { "" }, self.name)
    }
}

#[derive(Debug)]
pub struct Service<'a> {
    pub need: &'a ServiceNeed,
    pub holds: Holds,
    pub port: u16,
    /// The name that the nodes, or else outside clients, connect to.
    pub name: Option<Name>,
    /// Where that name leads.
    pub addresses: Vec<Spanned<IpAddr>>,
    /// On each balancer, the listeners that take those addresses; failing that, all on the port.
    pub routes: Vec<Route<'a>>,
    /// The members of every pool that a route leads to, commented-out ones included.
    pub memberships: Vec<PoolMembership<'a>>,
    /// `routes` has the pools that were meant in their place, so that the other cluster's nodes stay out.
    pub crossings: Vec<Crossing<'a>>,
}

/// A rule that sends one of the cluster's names to another cluster's pool.
#[derive(Debug)]
pub struct Crossing<'a> {
    pub name: Name,
    pub choice: Span,
    pub taken: &'a Pool,
    pub meant: &'a Pool,
}

/// One member's place in a service.
#[derive(Debug)]
pub struct PoolMembership<'a> {
    pub pool: &'a Pool,
    pub member: &'a Member,
    /// Empty if the files cannot tell.
    pub addresses: Vec<IpAddr>,
    /// An index into the install's nodes. The node may have another address than the member.
    pub node: Option<usize>,
}

impl<'a> Service<'a> {
    /// Each pool once, with the first route to it.
    pub fn pools(&self) -> Vec<(&Route<'a>, &'a Pool)> {
        let mut pools: Vec<(&Route<'a>, &'a Pool)> = Vec::new();
        for route in self.routes.iter().filter(|route| route.missed.is_none()) {
            if let Some(pool) = route.pool.filter(|pool| pools.iter().all(|(_, seen)| !std::ptr::eq(*seen, *pool))) {
                pools.push((route, pool));
            }
        }
        pools
    }
}
