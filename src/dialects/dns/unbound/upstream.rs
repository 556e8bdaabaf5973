//! Forward, stub and authoritative zones, which get what the local zones leave.

use std::net::IpAddr;

use ipnetwork::IpNetwork;

use super::clients::endpoint;
use super::local::Local;
use crate::dialects::dns::bind::borrowed;
use crate::dialects::includes::Includes;
use crate::dialects::{Document, Inputs};
use crate::finding::Defect;
use crate::formats::unbound::Word;
use crate::site::Name;
use crate::site::dns::Data;
use crate::source::{File, Span, Spanned, placeholder};

pub(super) struct Clause<'a> {
    pub kind: &'static str,
    pub options: Vec<(&'static str, Word<'a>)>,
    span: Span,
    file: &'a File,
}

/// The guard against DNS rebinding, which drops private addresses from other servers' answers.
#[derive(Default)]
pub(super) struct Rebinding {
    networks: Vec<Spanned<IpNetwork>>,
    /// None for a placeholder.
    exempt: Vec<Option<Name>>,
}

impl<'a> Clause<'a> {
    pub fn new(kind: &'static str, span: Span, file: &'a File) -> Self {
        Self { kind, options: Vec::new(), span, file }
    }

    fn get(&self, option: &str) -> Option<Word<'a>> {
        self.options.iter().rfind(|(own, _)| *own == option).map(|&(_, value)| value)
    }

    fn name(&self) -> Option<Spanned<Name>> {
        self.get("name").map(|name| name.map(Name::new))
    }

    fn servers(&self) -> impl Iterator<Item = Spanned<IpAddr>> {
        let written = self.options.iter().filter(|(option, _)| option.ends_with("-addr"));
        written.filter_map(|(_, server)| Some(server.span.holding(endpoint(server.value).0?)))
    }
}

impl Rebinding {
    pub fn add(&mut self, option: &str, word: Word<'_>) {
        match option {
            "private-address" => self.networks.extend(word.value.parse().ok().map(|it| word.span.holding(it))),
            _ => self.exempt.push((!placeholder::is_unknown(word.value)).then(|| Name::new(word.value))),
        }
    }
}

pub(super) fn forwarders(clauses: &[Clause<'_>]) -> Vec<Spanned<IpAddr>> {
    let general = clauses.iter().filter(|clause| clause.name().is_some_and(|name| name.value.is_empty()));
    general.flat_map(Clause::servers).filter(|server| !server.value.is_loopback()).collect()
}

/// None if it has none but a copy of the root zone.
pub(super) fn zones<'a>(clauses: &[Clause<'a>], inputs: &Inputs<'a>, document: &mut Document) -> Option<Data> {
    let (mut zones, mut files) = (Vec::new(), Includes::default());
    for clause in clauses.iter().filter(|clause| clause.kind == "auth-zone") {
        let is_off = |option| clause.get(option).is_some_and(|switch| switch.value == "no");
        let Some(name) = clause.name().filter(|name| !name.value.is_empty()) else { continue };
        if is_off("for-downstream") && is_off("for-upstream") {
            continue;
        }
        let file = clause.get("zonefile").and_then(|path| inputs.find(path.value, clause.file));
        zones.push(match file.filter(|file| files.read(file, name.span).is_ok()) {
            Some(file) => borrowed::zone(file, &name.value, "Unbound would not start.", inputs, document),
            None => {
                let reason = format!("the data of zone {} is not among the files", name.value);
                borrowed::unseen_zone(name.value, clause.span, reason)
            }
        });
    }
    (!zones.is_empty()).then(|| borrowed::source(zones))
}

/// Zones that are meant to pass a cluster's names to another server, and whose answers no client would get.
pub(super) fn dead_ends(clauses: &[Clause<'_>], local: &Local, guard: &Rebinding, clusters: &[&Name]) -> Vec<Defect> {
    let dead_end = |clause: &Clause<'_>| {
        let Spanned { value: name, span } = clause.name().filter(|name| !name.value.is_empty())?;
        let cluster = clusters.iter().find(|cluster| cluster.is_within(&name))?;
        if let Some((zone, declared)) = local.barrier(cluster) {
            let message = format!("Unbound answers for {zone} itself, and never uses this `{}`", clause.kind);
            let defect = Defect::of("unbound/hidden-zone", message, span, "no question gets here");
            let defect = declared.into_iter().fold(defect, |all, span| all.label(span, "this zone comes first"));
            return Some(defect.help(format!("Add `local-zone: \"{cluster}.\" transparent` under `server:`.")));
        }
        let is_exempt = guard.exempt.iter().any(|domain| domain.as_ref().is_none_or(|it| cluster.is_within(it)));
        let server = clause.servers().next().filter(|server| !is_exempt && !server.value.is_loopback())?;
        let network = guard.networks.iter().find(|network| network.value.contains(server.value))?;
        let message = format!("Unbound drops addresses in {} from the answers for {name}", network.value);
        let defect = Defect::of("unbound/private-answers-dropped", message, network.span, "this drops them");
        let help = format!("Add `private-domain: \"{name}\"` under `server:`.");
        Some(defect.label(span, "the cluster's names come from another server").help(help))
    };
    clauses.iter().filter_map(dead_end).collect()
}
