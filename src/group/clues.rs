//! What a document gives away about the site that it belongs to.

use std::cell::OnceCell;
use std::net::IpAddr;

use rustc_hash::FxHashSet;

use crate::dialects::{self, Document};
use crate::site::cluster::Cluster;
use crate::site::dns::{Part, Record};
use crate::site::{Facts, Host, Name};
use crate::source::{File, Sources, Spanned};

pub(super) struct Clues<'a> {
    pub document: &'a Document,
    pub file: &'a File,
    /// The domains of the clusters whose records it holds.
    pub served: Vec<Spanned<Name>>,
    addresses: OnceCell<FxHashSet<IpAddr>>,
}

impl<'a> Clues<'a> {
    pub fn of(sources: &'a Sources, document: &'a Document) -> Self {
        Self {
            document,
            file: sources.file(document.root()),
            served: served_domains(&document.facts),
            addresses: OnceCell::new(),
        }
    }

    /// Identifies the document; several may share a root file.
    pub fn key(&self) -> *const Document {
        self.document
    }

    pub fn facts(&self) -> &'a Facts {
        &self.document.facts
    }

    pub fn cluster(&self) -> Option<&'a Cluster> {
        self.facts().clusters.first()
    }

    /// Whether one such document may well serve several clusters.
    pub fn is_server(&self) -> bool {
        let facts = self.facts();
        !(facts.name_servers.is_empty()
            && facts.dhcp_servers.is_empty()
            && facts.balancers.is_empty()
            && facts.floating_addresses.is_empty())
    }

    pub fn records(&self) -> impl Iterator<Item = &'a Record> {
        records(self.facts())
    }

    /// Every host name that it mentions.
    pub fn names(&self) -> impl Iterator<Item = Name> {
        let facts = self.facts();
        let reservations = facts.dhcp_servers.iter().flat_map(|server| &server.reservations);
        let search =
            reservations.clone().flat_map(|reservation| &reservation.options.search).map(|domain| domain.value.clone());
        let hostnames = reservations.filter_map(|reservation| reservation.hostname.as_ref());
        let hostnames = hostnames.chain(facts.machines.iter().filter_map(|machine| machine.hostname.as_ref()));
        let labels =
            facts.machines.iter().filter_map(|machine| machine.label.as_ref()).map(|label| label.value.as_str());
        let subjects = facts.bundles.iter().filter_map(|bundle| bundle.certificates.first()?.common_name.as_deref());
        let written = hostnames.filter_map(|name| name.value.as_deref()).chain(labels).chain(subjects).map(Name::new);
        let members = self.member_hosts().filter_map(Host::name).cloned();
        self.records().map(|record| record.name.clone()).chain(members).chain(search).chain(written)
    }

    /// The addresses of the machines that it mentions.
    pub fn addresses(&self) -> &FxHashSet<IpAddr> {
        self.addresses.get_or_init(|| {
            let facts = self.facts();
            let reservations = facts.dhcp_servers.iter().flat_map(|server| &server.reservations);
            let reserved = reservations.filter_map(|reservation| reservation.address.as_ref()?.value.as_ref());
            let reached = facts.machines.iter().filter_map(|machine| Some(&machine.reached_as.as_ref()?.value));
            let statics =
                facts.machines.iter().flat_map(|machine| machine.addresses()).map(|address| address.value.ip());
            let floating = facts.floating_addresses.iter().filter_map(|floating| floating.address.value);
            let vips = facts.clusters.iter().flat_map(Cluster::vips).map(|vip| vip.value);
            let hosts = self.member_hosts().chain(reserved).chain(reached).filter_map(Host::address);
            let all =
                hosts.chain(self.records().filter_map(Record::address)).chain(statics).chain(floating).chain(vips);
            all.filter(|address| !address.is_loopback()).collect()
        })
    }

    /// How near two files lie: first by folders, then by the words that their names share.
    pub fn nearness(&self, other: &File) -> (usize, isize) {
        let folders = |file: &'a File| file.folder().split('/').filter(|folder| !folder.is_empty());
        let shared = folders(self.file).zip(other.folder().split('/')).take_while(|(a, b)| a == b).count();
        let (ours, theirs) = (variant_words(self.file), variant_words(other));
        let common = ours.iter().filter(|word| theirs.contains(word)).count();
        let same_folder = usize::from(self.file.folder() == other.folder());
        (2 * shared + same_folder, 4 * common as isize - (ours.len() + theirs.len()) as isize)
    }

    fn member_hosts(&self) -> impl Iterator<Item = &'a Host> {
        let pools = self.facts().balancers.iter().flat_map(|balancer| &balancer.pools);
        pools.flat_map(|pool| &pool.members).filter_map(|member| member.host.value.as_ref())
    }
}

fn records(facts: &Facts) -> impl Iterator<Item = &Record> {
    let private = facts.private_hosts.iter().flat_map(|hosts| &hosts.records);
    facts.name_servers.iter().flat_map(|server| server.records()).chain(private)
}

/// `api.x` alone could be anybody's API; `api-int.x`, or `api.x` beside `*.apps.x`, is a cluster's.
fn served_domains(facts: &Facts) -> Vec<Spanned<Name>> {
    let records = || {
        facts
            .name_servers
            .iter()
            .flat_map(|server| server.records())
            .filter(|record| record.typo_in(Part::Owner).is_none())
    };
    let apps: FxHashSet<&str> = records()
        .filter(|record| record.name.first_label() == "apps")
        .filter_map(|record| record.name.parent())
        .collect();
    let mut seen = FxHashSet::default();
    let domain = |record: &'_ Record| {
        let domain = record.name.parent()?;
        let label = record.name.first_label();
        (label == "api-int" || (label == "api" && apps.contains(domain)))
            .then(|| record.span.holding(Name::new(domain)))
    };
    records().filter_map(domain).filter(|domain| seen.insert(domain.value.clone())).collect()
}

/// The words of a file's name that tell it from others of its kind: `ipv6` in `agent-config-ipv6.yaml`.
fn variant_words(file: &File) -> Vec<&str> {
    const USUAL: [&str; 7] = ["", "cfg", "conf", "config", "txt", "yaml", "yml"];
    let is_usual =
        |word: &&str| USUAL.contains(word) || dialects::all().any(|dialect| dialect.name_words.contains(word));
    file.name().split(['-', '_', '.']).filter(|word| !is_usual(word)).collect()
}
