//! The documents of a site, and why each is there.

use std::fmt::{self, Display};
use std::net::IpAddr;

use ipnetwork::IpNetwork;

use crate::dialects::Document;
use crate::site::{Mac, Name, Site};
use crate::source::{Spanned, Variant};

/// The documents of one site.
#[derive(Debug)]
pub struct Group<'a> {
    /// The anchor comes first.
    pub documents: Vec<&'a Document>,
    /// One for each document, in the same order.
    pub placements: Vec<Placement<'a>>,
    /// The cluster's domain: as declared, or else as DNS shows it.
    pub domain: Option<Spanned<Name>>,
    /// The folder that names the site if it has no domain.
    folder: &'a str,
}

#[derive(Clone, Debug)]
pub struct Placement<'a> {
    pub document: &'a Document,
    pub reason: Reason<'a>,
}

#[derive(Clone, Debug)]
pub struct Reason<'a> {
    pub evidence: Evidence<'a>,
    /// Set where the evidence left a tie.
    pub guess: Option<Guess<'a>>,
}

/// What makes a document an anchor, then what joins one to an anchor, from the strongest to the weakest.
#[derive(Clone, Debug)]
pub enum Evidence<'a> {
    Listed,
    Declaration,
    Unclaimed,
    Variant(&'a Variant),
    /// By the file at this path.
    Reference(&'a str),
    Records(Name),
    Names(Name),
    Address(IpAddr),
    Mac(Mac),
    Network(IpNetwork),
    /// The address at which the cluster's hosts expect their name server.
    AskedAt(IpAddr),
    OwnFolder,
    Nearest,
}

#[derive(Clone, Copy, Debug)]
pub enum Guess<'a> {
    /// Other sites fit as well.
    Site,
    /// The file at this path does the same job.
    Over(&'a str),
}

impl<'a> Group<'a> {
    pub(super) fn new(placements: Vec<Placement<'a>>, domain: Option<Spanned<Name>>, folder: &'a str) -> Self {
        Self { documents: placements.iter().map(|placed| placed.document).collect(), placements, domain, folder }
    }

    /// The cluster's domain, else its name, else the folder of its files.
    pub fn name(&self) -> String {
        let declared = || self.documents[0].facts.clusters.first()?.name.as_ref().map(|name| name.value.clone());
        let folder = || if self.folder.is_empty() { "." } else { self.folder }.to_owned();
        self.domain.as_ref().map(|domain| domain.value.to_string()).or_else(declared).unwrap_or_else(folder)
    }

    pub fn site(&self) -> Site<'a> {
        let mut site = Site::default();
        self.documents.iter().for_each(|document| site.add(&document.facts));
        site
    }
}

impl<'a> From<Evidence<'a>> for Reason<'a> {
    fn from(evidence: Evidence<'a>) -> Self {
        Self { evidence, guess: None }
    }
}

impl Display for Reason<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.evidence {
            Evidence::Listed => write!(f, "the settings list it"),
            Evidence::Declaration => write!(f, "it declares the cluster"),
            Evidence::Unclaimed => write!(f, "no cluster claims it, so it begins a site of its own"),
            Evidence::Variant(variant) => write!(f, "it is made for {variant}, as the site is"),
            Evidence::Reference(path) => write!(f, "{path} refers to it"),
            Evidence::Records(domain) => write!(f, "it holds records of {domain}"),
            Evidence::Names(domain) => write!(f, "it has names under {domain}"),
            Evidence::Address(address) => write!(f, "it shares the address {address} with the site"),
            Evidence::Mac(mac) => write!(f, "it shares the MAC {mac} with the site"),
            Evidence::Network(network) => write!(f, "it has addresses in the machine network, {network}"),
            Evidence::AskedAt(address) => write!(f, "the hosts ask {address}, as do others whose records it holds"),
            Evidence::OwnFolder => write!(f, "it lies in the site's folder"),
            Evidence::Nearest => write!(f, "the site is the nearest, and nothing contradicts it"),
        }?;
        match self.guess {
            Some(Guess::Site) => write!(f, " (a guess among several sites, by the files' paths)"),
            Some(Guess::Over(path)) => write!(f, " (a guess, as {path} does the same job)"),
            None => Ok(()),
        }
    }
}
