//! What named.conf, lone zone files and saved answers all come to: a server of zones.

use super::typos;
use crate::site::Gap;
use crate::site::dns::zones::{Basis, Served, View, Views, Zone};
use crate::site::dns::{Data, NameServer};
use crate::source::Span;

pub(super) const NAMED: &str = "named";
pub(super) const ZONE: &str = "zone";
pub(super) const DIG: &str = "dig";

/// A server of which only the zones are known. `gap` says why it may have others.
pub fn serving(basis: Basis, zones: Vec<Zone>, gap: Option<Gap>) -> Views {
    let served = zones.iter().enumerate().map(|(zone, each)| (each.origin.clone(), Served { zone, queries: None }));
    Views { basis, views: vec![View { zones: served.collect(), gap, ..View::default() }], zones, ..Views::default() }
}

pub fn name_server(program: &'static str, span: Span, mut views: Views) -> NameServer {
    typos::note_across_zones(&mut views);
    NameServer::new(program, span, Data::Zones(views))
}
