//! What a document gives away about the site that it belongs to.

use std::cmp::Reverse;
use std::net::IpAddr;
use std::sync::OnceLock;

use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashSet};

use crate::dialects::{self, Document};
use crate::site::cluster::{Cluster, Method};
use crate::site::dns::{Part, Record};
use crate::site::{Facts, Host, Mac, Name};
use crate::source::folders::ancestors;
use crate::source::{File, FileId, SortOn, Sources, Span, Spanned, Variant, parallel};

pub(super) struct Clues<'a> {
    /// Its place in the order of the paths; several documents may share a root file.
    pub id: usize,
    pub document: &'a Document,
    pub file: &'a File,
    /// The domains of the clusters whose records it holds.
    pub served: IndexMap<Name, Span, FxBuildHasher>,
    addresses: OnceLock<Vec<IpAddr>>,
    words: OnceLock<Vec<&'a str>>,
}

impl<'a> Clues<'a> {
    pub fn of_each(sources: &'a Sources, documents: &[&'a Document]) -> Vec<Self> {
        parallel::up_to(documents.len(), |id| {
            let (document, (addresses, words)) = (documents[id], Default::default());
            let (file, served) = (sources.file(document.root()), served_domains(&document.facts));
            let clues = Self { id, document, file, served, addresses, words };
            // Placing is done on one thread, and asks for these.
            if clues.is_server() {
                clues.addresses();
            } else if clues.cluster().is_some() {
                clues.words();
            }
            clues
        })
    }

    pub fn variant(&self) -> Option<&'a Variant> {
        self.file.variant()
    }

    pub fn served_domains(&self) -> impl Iterator<Item = Spanned<Name>> {
        self.served.iter().map(|(domain, span)| span.holding(domain.clone()))
    }

    /// The files that it names without including them.
    pub fn references(&self) -> impl Iterator<Item = FileId> {
        self.facts().certificate_references.iter().flat_map(|named| named.key_file.into_iter().chain([named.file]))
    }

    pub fn facts(&self) -> &'a Facts {
        &self.document.facts
    }

    pub fn cluster(&self) -> Option<&'a Cluster> {
        self.facts().clusters.first()
    }

    pub fn is_hosted(&self) -> bool {
        self.cluster().and_then(|cluster| cluster.method).is_some_and(|method| method.value == Method::Hosted)
    }

    /// Whether one such document may well serve several clusters.
    pub fn is_server(&self) -> bool {
        let facts = self.facts();
        !(facts.name_servers.is_empty()
            && facts.dhcp_servers.is_empty()
            && facts.balancers.is_empty()
            && facts.floating_addresses.is_empty()
            && facts.plan_rows.is_empty())
    }

    /// Whether it does a job that another document of its site may do too.
    pub fn may_have_rivals(&self) -> bool {
        self.is_server() || !self.facts().agent_configs.is_empty()
    }

    pub fn records(&self) -> impl Iterator<Item = &'a Record> {
        let private = self.facts().private_hosts.iter().flat_map(|hosts| &hosts.records);
        self.facts().name_servers.iter().flat_map(|server| server.records()).chain(private)
    }

    /// The host names that it mentions outside its records.
    pub fn host_names(&self) -> impl Iterator<Item = Name> {
        let facts = self.facts();
        let reservations = facts.dhcp_servers.iter().flat_map(|server| &server.reservations);
        let search =
            reservations.clone().flat_map(|reservation| &reservation.options.search).map(|domain| domain.value.clone());
        let hostnames = reservations.filter_map(|reservation| reservation.hostname.as_ref());
        let hostnames = hostnames.chain(facts.machines.iter().filter_map(|machine| machine.hostname.as_ref()));
        let labels =
            facts.machines.iter().filter_map(|machine| machine.label.as_ref()).map(|label| label.value.as_str());
        let bundles = facts.bundles.iter().chain(&facts.signing_requests);
        let subjects = bundles.filter_map(|bundle| bundle.certificates.first()?.common_name.as_deref());
        let written = hostnames.filter_map(|name| name.value.as_deref()).chain(labels).chain(subjects).map(Name::new);
        let members = self.member_hosts().filter_map(Host::name).cloned();
        let planned = facts.plan_rows.iter().filter_map(|row| Some(row.name.as_ref()?.value.clone()));
        members.chain(search).chain(written).chain(planned)
    }

    /// The addresses of the machines that it mentions, in order and each once.
    pub fn addresses(&self) -> &[IpAddr] {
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
            let planned = facts.plan_rows.iter().flat_map(|row| &row.addresses).map(|address| address.value);
            let mut seen = FxHashSet::with_capacity_and_hasher(16, FxBuildHasher);
            let mut all: Vec<_> = all.chain(planned).filter(|&it| !it.is_loopback() && seen.insert(it)).collect();
            all.sort_unstable();
            all
        })
    }

    pub fn shared_addresses<'c>(&'c self, other: &'c Clues<'_>) -> impl Iterator<Item = &'c IpAddr> {
        let mut both = [self.addresses(), other.addresses()];
        both.sort_on(|addresses| addresses.len());
        both[0].iter().filter(move |address| both[1].binary_search(address).is_ok())
    }

    pub fn macs(&self) -> impl Iterator<Item = Mac> {
        let reservations = self.facts().dhcp_servers.iter().flat_map(|server| &server.reservations);
        let reserved = reservations.flat_map(|reservation| &reservation.macs).filter_map(|mac| mac.value);
        let own = self.facts().machines.iter().flat_map(|machine| &machine.macs).map(|mac| mac.value);
        own.chain(reserved).filter(|mac| !mac.is_blank())
    }

    /// A balancer that names only one of a cluster's machines has a line that was copied from there.
    pub fn has_stray_member_of(&self, domain: &Name) -> bool {
        let mut theirs = self.member_hosts().filter_map(Host::name).filter(|name| name.is_within(domain));
        theirs.next().is_some_and(|first| theirs.all(|other| other == first))
    }

    /// Whether it lies in the other's folder, or below it.
    pub fn lies_under(&self, other: &Self) -> bool {
        ancestors(self.file.folder()).any(|folder| folder == other.file.folder())
    }

    /// How near two files lie: first by folders, then by the words that their names share.
    pub fn nearness(&self, other: &Self) -> impl Ord + use<> {
        let folders = self.file.folder().split('/').filter(|folder| !folder.is_empty());
        let shared = folders.zip(other.file.folder().split('/')).take_while(|(a, b)| a == b).count();
        let common = self.shared_words(other);
        (shared, self.file.folder() == other.file.folder(), common, Reverse(self.words().len() + other.words().len()))
    }

    pub fn shared_words(&self, other: &Self) -> usize {
        self.words().iter().filter(|word| other.words().contains(word)).count()
    }

    /// The words of its name that tell it from others of its kind: `ipv6` in `agent-config-ipv6.yaml`.
    pub fn words(&self) -> &[&'a str] {
        const USUAL: [&str; 7] = ["", "cfg", "conf", "config", "txt", "yaml", "yml"];
        let is_usual =
            |word: &&str| USUAL.contains(word) || dialects::all().any(|dialect| dialect.name_words.contains(word));
        self.words.get_or_init(|| self.file.name().split(['-', '_', '.']).filter(|word| !is_usual(word)).collect())
    }

    fn member_hosts(&self) -> impl Iterator<Item = &'a Host> {
        let pools = self.facts().balancers.iter().flat_map(|balancer| &balancer.pools);
        pools.flat_map(|pool| &pool.members).filter_map(|member| member.host.value.as_ref())
    }
}

/// `api.x` alone could be anybody's API; `api-int.x`, or `api.x` beside `*.apps.x`, is a cluster's.
fn served_domains(facts: &Facts) -> IndexMap<Name, Span, FxBuildHasher> {
    let records = || {
        facts
            .name_servers
            .iter()
            .flat_map(|server| server.records())
            .filter(|record| record.name.starts_with("ap") && record.typo_in(Part::Owner).is_none())
    };
    let apps: FxHashSet<&str> = records()
        .filter(|record| record.name.first_label() == "apps")
        .filter_map(|record| record.name.parent())
        .collect();
    let mut served = IndexMap::default();
    let domain = |record: &'_ Record| {
        let domain = record.name.parent()?;
        let label = record.name.first_label();
        (label == "api-int" || (label == "api" && apps.contains(domain))).then(|| (Name::new(domain), record.span))
    };
    for (domain, span) in records().filter_map(domain) {
        served.entry(domain).or_insert(span);
    }
    served
}
