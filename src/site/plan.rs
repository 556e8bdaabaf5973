//! What the machines and the cluster's names are meant to get. A plan serves no name and no lease.

use std::net::IpAddr;

use super::cluster::Role;
use super::{Mac, Name, role_words};
use crate::source::{Span, Spanned};

/// One row of an address plan, which may be about any machine of any cluster.
#[derive(Debug)]
pub struct PlanRow {
    pub span: Span,
    pub name: Option<Spanned<Name>>,
    pub purpose: Purpose,
    /// On the nodes' own network.
    pub addresses: Vec<Spanned<IpAddr>>,
    /// That of the first address.
    pub prefix_length: Option<Spanned<u8>>,
    /// Of every card but the BMC's, the likeliest first.
    pub macs: Vec<Spanned<Mac>>,
    pub gateway: Option<Spanned<IpAddr>>,
    pub name_servers: Vec<Spanned<IpAddr>>,
    /// What a column calls its cluster.
    pub cluster: Option<Name>,
    /// The titles of its sheet and its section, in lower case and perhaps empty, each with a place of its own.
    pub titles: [Spanned<Name>; 2],
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Purpose {
    Node(Spanned<Role>),
    /// Its address is the one that these names should lead to.
    Entrances(Vec<Entrance>),
    /// A machine that is no node, or not yet.
    Other,
    Unstated,
}

/// One of the ways into a cluster.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Entrance {
    /// It stands for the internal API too, unless that has an address of its own.
    Api,
    InternalApi,
    Ingress,
}

impl Entrance {
    /// Adds the addresses of those entrances that have none yet.
    pub fn add_unstated(stated: &mut Vec<(Self, Spanned<IpAddr>)>, others: &[(Self, Spanned<IpAddr>)]) {
        let settled: Vec<Self> = stated.iter().map(|&(entrance, _)| entrance).collect();
        stated.extend(others.iter().filter(|(entrance, _)| !settled.contains(entrance)));
    }
}

impl PlanRow {
    pub fn may_be_a_node(&self) -> bool {
        matches!(self.purpose, Purpose::Node(_) | Purpose::Unstated)
    }

    /// The role that it states, or else the one that its name suggests.
    pub fn likely_role(&self) -> Option<Role> {
        match self.purpose {
            Purpose::Node(role) => Some(role.value),
            Purpose::Unstated => role_words::role_of(&self.name.as_ref()?.value),
            Purpose::Entrances(_) | Purpose::Other => None,
        }
    }

    pub fn entrances(&self) -> &[Entrance] {
        if let Purpose::Entrances(entrances) = &self.purpose { entrances } else { &[] }
    }

    /// The first label of its name.
    pub fn label(&self) -> Option<&str> {
        self.name.as_ref().map(|name| name.value.first_label())
    }
}
