//! A name server that holds whole zones, perhaps different ones for different clients.

use std::net::IpAddr;

use rustc_hash::FxHashMap;

use super::reach::Access;
use super::{Record, RecordType};
use crate::site::{Gap, Name};
use crate::source::{Span, Spanned};

#[derive(Debug, Default)]
pub struct Views {
    pub basis: Basis,
    /// In the order in which they are tried. A server without views has one, for everybody.
    pub views: Vec<View>,
    /// Each once, however many views serve it.
    pub zones: Vec<Zone>,
    pub saved: SavedAnswers,
    /// Stands for the nodes when a question names no client.
    pub usual_client: Option<IpAddr>,
}

/// What shows that a server has its zones.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Basis {
    #[default]
    Configuration,
    /// Only the zone files are here.
    ZoneFiles,
    SavedAnswers,
}

#[derive(Debug, Default)]
pub struct View {
    /// None admits everybody, here and in the other lists.
    pub clients: Option<Access>,
    /// It is also chosen by something that we cannot know, such as the address that was asked.
    pub has_other_conditions: bool,
    /// Who may ask about names outside its zones.
    pub recursion: Option<Access>,
    /// The setting that keeps it from following an alias out of a zone.
    pub no_recursion: Option<Span>,
    pub zones: FxHashMap<Name, Served>,
    /// Domains that are passed to servers of their own.
    pub forwarded: FxHashMap<Name, Span>,
    /// Why it may have zones that we do not know.
    pub gap: Option<Gap>,
}

#[derive(Clone, Debug)]
pub struct Served {
    /// An index into [`Views::zones`].
    pub zone: usize,
    pub queries: Option<Access>,
}

#[derive(Debug)]
pub struct Zone {
    pub origin: Name,
    /// Its SOA record, or else its declaration.
    pub span: Span,
    /// Its name in the server's configuration.
    pub declared: Option<Span>,
    /// Those that the server drops included.
    pub records: Vec<Record>,
    /// Why it may hold records that we do not know, or is not served at all.
    pub gap: Option<Gap>,
    /// A name that it lacks is left to the server's next source.
    pub is_open: bool,
    /// Every name that exists, also those that only have names below them.
    nodes: FxHashMap<Name, Node>,
}

#[derive(Debug, Default)]
pub struct Node {
    records: Vec<usize>,
    /// The record that hands this name, and all below it, to another server.
    pub delegation: Option<Span>,
}

/// What a server once answered to single questions, which proves nothing about any other.
#[derive(Debug, Default)]
pub struct SavedAnswers {
    pub records: Vec<Record>,
    /// Indexes into `records`.
    pub by_name: FxHashMap<Name, Vec<usize>>,
    /// The types that a name was said not to have; None if it was said not to exist.
    pub denials: FxHashMap<Name, Vec<Spanned<Option<RecordType>>>>,
}

impl Views {
    pub fn records(&self) -> impl Iterator<Item = &Record> {
        self.zones.iter().flat_map(|zone| &zone.records).chain(&self.saved.records)
    }

    /// The views that may serve a client, up to the first that surely does.
    pub fn views_for(&self, client: Option<IpAddr>) -> impl Iterator<Item = &View> {
        let mut is_settled = false;
        self.views.iter().filter(move |view| {
            let admits = view.clients.as_ref().map_or(Some(true), |clients| clients.admits_client(client));
            let is_candidate = !is_settled && admits != Some(false);
            is_settled |= admits == Some(true) && !view.has_other_conditions;
            is_candidate
        })
    }
}

impl View {
    /// The most specific zone that holds a name; no other is asked.
    pub fn zone_for(&self, name: &Name) -> Option<&Served> {
        name.ancestry().chain([""]).find_map(|domain| self.zones.get(domain))
    }
}

impl Zone {
    pub fn new(origin: Name, span: Span) -> Self {
        let nodes = FxHashMap::from_iter([(origin.clone(), Node::default())]);
        Self { origin, span, declared: None, records: Vec::new(), gap: None, is_open: false, nodes }
    }

    /// Adds a record under its owner, which lies in the zone and keeps the `*` of a wildcard.
    pub fn insert(&mut self, owner: &Name, record: Record) {
        if !self.nodes.contains_key(owner) {
            for domain in owner.ancestry().skip(1) {
                if self.nodes.contains_key(domain) {
                    break;
                }
                self.nodes.insert(Name::new(domain), Node::default());
            }
        }
        self.nodes.entry(owner.clone()).or_default().records.push(self.records.len());
        self.records.push(record);
    }

    pub fn delegate(&mut self, owner: &Name, span: Span) {
        self.nodes.entry(owner.clone()).or_default().delegation.get_or_insert(span);
    }

    pub fn node(&self, name: &str) -> Option<&Node> {
        self.nodes.get(name)
    }

    pub fn records_of<'z>(&'z self, node: &'z Node) -> impl Iterator<Item = &'z Record> + Clone {
        node.records.iter().map(|&index| &self.records[index])
    }

    /// The delegation that hides a name.
    pub fn delegation_of(&self, name: &Name) -> Option<Span> {
        let inside = name.ancestry().take_while(|domain| domain.len() > self.origin.len());
        inside.filter_map(|domain| self.node(domain)?.delegation).last()
    }

    /// The name's own node, or else the wildcard right below the nearest name that exists (RFC 4592).
    pub fn answering(&self, name: &Name) -> Option<&Node> {
        self.node(name).or_else(|| {
            let encloser = name.ancestry().find(|domain| self.nodes.contains_key(*domain));
            self.node(&encloser.map_or_else(|| "*".to_owned(), |domain| ["*.", domain].concat()))
        })
    }
}
