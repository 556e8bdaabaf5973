//! Gives each member of a pool to its machine, or makes a machine of it.

use std::mem::discriminant;

use rustc_hash::FxHashMap;

use super::Joiner;
use crate::infer::PoolMembership;
use crate::infer::nodes::candidates::{Candidate, MembershipOf};
use crate::policy::needs::Front;
use crate::site::{Host, Name};

impl Joiner<'_, '_> {
    pub(super) fn add_memberships(&mut self) {
        let mut left_over = Vec::new();
        for (service_index, service) in self.install.services.iter().enumerate() {
            for (member_index, membership) in service.memberships.iter().enumerate() {
                let (member, front) = (membership.member, service.need.front);
                let place = MembershipOf {
                    service: service_index,
                    member: member_index,
                    front,
                    port: service.port,
                    span: member.host.span,
                    state: member.state,
                };
                match self.holder_of(membership) {
                    Some(index) => self.attach_membership(index, membership, place),
                    None => left_over.push((membership, place)),
                }
            }
        }
        // Placeholders in the pools of one front stand for the same machines, in order.
        let (mut blanks, mut blanks_in_pool) = (FxHashMap::default(), FxHashMap::<_, usize>::default());
        for (membership, place) in left_over {
            if membership.addresses.is_empty() && member_names(membership).next().is_none() {
                let count = blanks_in_pool
                    .entry((place.service, std::ptr::from_ref(membership.pool), discriminant(&place.state)))
                    .or_default();
                *count += 1;
                let index =
                    *blanks.entry((discriminant(&place.front), *count)).or_insert_with(|| self.found.add(place.span));
                self.attach_membership(index, membership, place);
                continue;
            }
            let index =
                self.holder_of(membership).or_else(|| self.namesake_of(membership, place)).unwrap_or_else(|| {
                    let index = self.found.add(place.span);
                    self.found.all[index].node.address =
                        membership.addresses.first().map(|&address| place.span.holding(address));
                    membership.addresses.iter().for_each(|&address| self.found.note_address(index, address));
                    index
                });
            self.attach_membership(index, membership, place);
        }
    }

    fn holder_of(&self, membership: &PoolMembership<'_>) -> Option<usize> {
        let holders = || membership.addresses.iter().flat_map(|&address| self.found.at_address(address));
        let label = membership.member.label.as_deref().map(Name::new);
        let is_namesake =
            |&index: &usize| label.as_ref().is_some_and(|label| self.found.named(label).any(|named| named == index));
        let host = membership.member.host.value.as_ref().and_then(Host::name);
        let by_host =
            || host.and_then(|host| self.found.named(host).find(|&index| self.found.all[index].names.contains(host)));
        // A balancer is not its own member, so here the label says which machine was meant.
        let is_loop = membership.addresses.iter().any(|&address| self.is_front(address));
        let mut meant = label.iter().filter(|_| is_loop).flat_map(|label| self.found.named(label));
        if let Some(meant) = meant.find(|&index| !self.found.all[index].is_only_a_member()) {
            return Some(meant);
        }
        holders().nth(1).and_then(|_| holders().find(is_namesake)).or_else(|| holders().next()).or_else(by_host)
    }

    /// The machine that a member with an unknown address was meant to be.
    fn namesake_of(&self, membership: &PoolMembership<'_>, place: MembershipOf) -> Option<usize> {
        let fits = |candidate: &Candidate<'_>| {
            let memberships = &self.install.services[place.service].memberships;
            let in_same_pool = |own: &MembershipOf| {
                own.service == place.service
                    && std::ptr::eq(memberships[own.member].pool, membership.pool)
                    && own.state == place.state
            };
            let in_same_front = |front: Front| candidate.memberships.iter().any(|own| own.front == front);
            // Labels such as `s1` are reused for other machines on the other front.
            let is_comparable =
                !candidate.is_only_a_member() || in_same_front(place.front) || membership.addresses.is_empty();
            is_comparable && !candidate.memberships.iter().any(in_same_pool)
        };
        member_names(membership).find_map(|name| self.found.named(&name).find(|&index| fits(&self.found.all[index])))
    }

    fn attach_membership(&mut self, index: usize, membership: &PoolMembership<'_>, place: MembershipOf) {
        // A label is free text, so it may not rename a machine that other files know.
        let candidate = &self.found.all[index];
        if candidate.is_only_a_member() || candidate.memberships.is_empty() {
            member_names(membership).for_each(|name| self.found.note_name(index, name));
        }
        self.found.all[index].memberships.push(place);
    }
}

fn member_names(membership: &PoolMembership<'_>) -> impl Iterator<Item = Name> {
    let host = membership.member.host.value.as_ref().and_then(Host::name).cloned();
    host.into_iter().chain(membership.member.label.as_deref().map(Name::new))
}
