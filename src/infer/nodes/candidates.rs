//! Machines that may be nodes, and the indexes by which a further sighting finds its machine.

use std::net::IpAddr;

use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashMap};
use smallvec::SmallVec;

use crate::infer::Node;
use crate::policy::needs::Front;
use crate::site::balancer::MemberState;
use crate::site::cluster::Role;
use crate::site::machine::Witness;
use crate::site::{Mac, Name, role_words};
use crate::source::Span;

#[derive(Debug)]
pub(super) struct Candidate<'a> {
    pub node: Node<'a>,
    /// Everything that it is called, the most telling first.
    pub names: IndexSet<Name, FxBuildHasher>,
    /// What the first telling name suggests. Names are added and forgotten through methods that keep it so.
    pub named_role: Option<Role>,
    pub memberships: Vec<MembershipOf>,
    /// Where a numbered record, such as `etcd-0`, names it.
    pub numbered_record: Option<Span>,
}

/// Where a candidate sits among the install's services.
#[derive(Clone, Copy, Debug)]
pub(super) struct MembershipOf {
    pub service: usize,
    pub member: usize,
    pub front: Front,
    pub port: u16,
    pub span: Span,
    pub state: MemberState,
}

impl Candidate<'_> {
    /// Whether only load balancers speak of it.
    pub fn is_only_a_member(&self) -> bool {
        !self.node.is_corroborated()
    }

    pub fn forget_names(&mut self) {
        self.names.clear();
        self.named_role = None;
    }

    /// Whether it has no address, no reservation, and no other kind of witness.
    pub fn is_only_seen_by(&self, witness: Witness) -> bool {
        let node = &self.node;
        node.address.is_none()
            && node.reservation.is_none()
            && node.plan.is_empty()
            && node.machines.iter().all(|machine| machine.witness == witness)
    }

    pub fn live_memberships(&self, front: Front) -> impl Iterator<Item = &MembershipOf> {
        self.memberships
            .iter()
            .filter(move |membership| membership.front == front && membership.state != MemberState::CommentedOut)
    }

    pub fn display_name(&self) -> String {
        let address = || self.node.address.map(|address| address.value.to_string());
        let mac = || self.node.macs.first().map(|mac| mac.value.to_string());
        let label = self.full_name().map(|name| name.first_label().to_owned());
        label.or_else(address).or_else(mac).unwrap_or_else(|| "an unnamed node".to_owned())
    }

    pub fn full_name(&self) -> Option<Name> {
        let host = self.node.machine(Witness::Installer);
        let listed = host.and_then(|host| host.hostname.as_ref()?.value.as_deref());
        let listed = listed.or_else(|| Some(&host?.label.as_ref()?.value));
        if let Some(name) = listed.filter(|name| name.parse::<IpAddr>().is_err()) {
            return Some(Name::new(name));
        }
        let telling = || self.names.iter().find(|name| role_words::role_of(name) == Some(self.node.role()));
        let in_dns = self.node.records.first().map(|record| &record.name);
        in_dns.filter(|_| self.node.records.len() == 1).or_else(telling).or(self.names.first()).cloned()
    }
}

type Indexes = SmallVec<[usize; 2]>;

#[derive(Debug, Default)]
pub(super) struct Candidates<'a> {
    pub all: Vec<Candidate<'a>>,
    by_address: FxHashMap<IpAddr, Indexes>,
    by_mac: FxHashMap<Mac, Indexes>,
    /// By first label, since one file's `master0` is another's `master0.example.com`.
    by_name: FxHashMap<String, Indexes>,
}

impl<'a> Candidates<'a> {
    /// With room for those of a usual cluster.
    pub fn new() -> Self {
        const USUAL: usize = 12;
        let mut new = Self::default();
        new.all.reserve(USUAL);
        new.by_address.reserve(USUAL);
        new.by_mac.reserve(USUAL);
        new.by_name.reserve(USUAL);
        new
    }

    pub fn add(&mut self, span: Span) -> usize {
        self.all.push(Candidate {
            node: Node::at(span),
            names: IndexSet::default(),
            named_role: None,
            memberships: Vec::new(),
            numbered_record: None,
        });
        self.all.len() - 1
    }

    pub fn at_address(&self, address: IpAddr) -> impl Iterator<Item = usize> {
        self.by_address.get(&address).into_iter().flatten().copied()
    }

    pub fn with_mac(&self, mac: Mac) -> impl Iterator<Item = usize> {
        self.by_mac.get(&mac).into_iter().flatten().copied()
    }

    /// Those with this very name come first.
    pub fn named(&self, name: &Name) -> impl Iterator<Item = usize> {
        let alike = || self.by_name.get(name.first_label()).into_iter().flatten().copied();
        alike().filter(|&index| self.all[index].names.contains(name)).chain(alike())
    }

    /// Whether one of its names begins as this one does.
    pub fn is_called(&self, index: usize, name: &Name) -> bool {
        self.by_name.get(name.first_label()).is_some_and(|indexes| indexes.contains(&index))
    }

    pub fn note_address(&mut self, index: usize, address: IpAddr) {
        note(self.by_address.entry(address).or_default(), index);
    }

    pub fn note_mac(&mut self, index: usize, mac: Mac) {
        note(self.by_mac.entry(mac).or_default(), index);
    }

    pub fn note_name(&mut self, index: usize, name: Name) {
        if !name.is_empty() && !self.all[index].names.contains(&name) && name.parse::<IpAddr>().is_err() {
            note(self.by_name.entry(name.first_label().to_owned()).or_default(), index);
            let candidate = &mut self.all[index];
            candidate.named_role = candidate.named_role.or_else(|| role_words::role_of(&name));
            candidate.names.insert(name);
        }
    }
}

/// A key that very many machines of one site share tells nothing, and searching them all would be quadratic.
fn note(indexes: &mut Indexes, index: usize) {
    const MOST_SHARING: usize = 16;
    if indexes.len() < MOST_SHARING && !indexes.contains(&index) {
        indexes.push(index);
    }
}
