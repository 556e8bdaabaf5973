//! Gives each address record to its machine, or makes a machine of it.

use std::cell::LazyCell;
use std::net::IpAddr;

use rustc_hash::{FxBuildHasher, FxHashSet};

use super::Joiner;
use crate::infer::nodes::candidates::Candidate;
use crate::site::dns::{Part, Provenance, Record};
use crate::site::{Name, role_words};
use crate::source::SortOn;

impl<'a> Joiner<'_, 'a> {
    pub(super) fn add_records(&mut self) {
        let mut records = self.relevant_records();
        let mut seen = FxHashSet::with_capacity_and_hasher(records.len(), FxBuildHasher);
        let mut written = FxHashSet::with_capacity_and_hasher(records.len(), FxBuildHasher);
        records.sort_on(|record| {
            (record.provenance == Provenance::Leased, record.name.parent().is_none(), !self.is_in_domain(&record.name))
        });
        records.retain(|record| match record.provenance {
            Provenance::Leased => {
                !written.contains(record.name.first_label())
                    && seen.insert((record.name.first_label(), record.address()))
            }
            _ => {
                written.insert(record.name.first_label());
                // A short name beside its long form says nothing new.
                seen.insert((record.name.first_label(), record.address()))
            }
        });
        let (numbered, named): (Vec<&Record>, Vec<&Record>) =
            records.into_iter().partition(|record| role_words::is_numbered(&record.name));

        // Only once every address has found its machine is it clear which names are left over.
        let recorded: FxHashSet<IpAddr> =
            named.iter().filter_map(|record| record.address()).filter(|&address| !self.is_front(address)).collect();
        let left_over: Vec<&Record> = named
            .into_iter()
            .filter(|record| !self.add_record_of_unrecorded(record, &recorded) && !self.add_record_by_address(record))
            .collect();
        for record in left_over {
            if !self.add_record_by_address(record) {
                self.add_record_by_name(record);
            }
        }
        for record in numbered
            .into_iter()
            .filter(|record| self.install.domain.as_ref().is_none_or(|domain| record.name.is_within(&domain.value)))
        {
            let Some(address) = record.address() else { continue };
            let known = self.found.at_address(address).next();
            // Some sites give their control plane no other names.
            let index = known.unwrap_or_else(|| self.found.add(record.data_span));
            self.found.note_address(index, address);
            self.found.all[index].node.address.get_or_insert(record.data_span.holding(address));
            self.found.all[index].numbered_record = Some(record.span);
        }
    }

    /// A record that nothing else confirms belongs to the pool member of its name, if that has an address and no record.
    pub(super) fn adopt_stray_records(&mut self) {
        for stray in 0..self.found.all.len() {
            let own = &self.found.all[stray];
            let ([record], true) = (&own.node.records[..], own.memberships.is_empty()) else { continue };
            let is_alone = own.node.machines.is_empty()
                && own.node.reservation.is_none()
                && own.node.plan.is_empty()
                && own.numbered_record.is_none();
            let lacks_one = |&index: &usize| {
                let other = &self.found.all[index];
                other.node.records.is_empty() && !other.node.assigned.is_empty() && !other.memberships.is_empty()
            };
            let (record, namesake) = (*record, self.found.named(&record.name).find(lacks_one));
            if let Some(index) = namesake.filter(|_| is_alone && self.is_in_domain(&record.name)) {
                self.found.all[stray].node.records.clear();
                self.found.all[stray].forget_names();
                self.attach_record(index, record);
            }
        }
    }

    /// The records of machines that something else mentions, or whose names suggest a role.
    /// A zone may hold a whole company's others.
    fn relevant_records(&self) -> Vec<&'a Record> {
        let memberships = || self.install.services.iter().flat_map(|service| &service.memberships);
        let fronts = self.install.names.iter().flat_map(|name| name.answer.addresses()).map(|address| address.value);
        let addresses: FxHashSet<IpAddr> =
            memberships().flat_map(|membership| membership.addresses.iter().copied()).chain(fronts).collect();
        let labels: FxHashSet<&str> =
            memberships().filter_map(|membership| membership.member.label.as_deref()).collect();
        let is_mentioned = |record: &Record, address: IpAddr| {
            addresses.contains(&address)
                || self.found.at_address(address).next().is_some()
                || self.found.named(&record.name).next().is_some()
                || labels.contains(record.name.first_label())
                || role_words::is_numbered(&record.name)
                || role_words::role_of(&record.name).is_some()
        };
        let records = || self.install.site.records().filter_map(|record| Some((record, record.address()?)));
        let all: Vec<_> = records().map(|(record, address)| (record, address, is_mentioned(record, address))).collect();
        // Only what is not mentioned itself needs these.
        let of_mentioned = LazyCell::new(|| -> (FxHashSet<&Name>, FxHashSet<IpAddr>) {
            let mentioned = all.iter().filter(|(.., is_mentioned)| *is_mentioned);
            mentioned.map(|(record, address, _)| (&record.name, *address)).unzip()
        });
        let related = all.iter().filter(|(record, address, is_mentioned)| {
            *is_mentioned || of_mentioned.0.contains(&record.name) || of_mentioned.1.contains(address)
        });
        related.map(|&(record, ..)| record).filter(|record| self.names_a_machine(record)).collect()
    }

    fn names_a_machine(&self, record: &Record) -> bool {
        let covers_cluster = self.install.domain.as_ref().is_some_and(|domain| domain.value.is_within(&record.name));
        record.address().is_some_and(|address| !address.is_loopback() && !address.is_unspecified())
            && !self.install.is_service_name(&record.name)
            && !covers_cluster
            && record.typo_in(Part::Owner).is_none()
            // Some servers' domain-wide rules answer for the name itself, and are used for single hosts.
            && (!record.wildcard || self.install.dns.addresses(&record.name).is_found())
    }

    fn is_in_domain(&self, name: &Name) -> bool {
        self.install.domain.as_ref().is_some_and(|domain| name.is_within(&domain.value))
    }

    /// A record that gives a machine's name another machine's address is still the first one's.
    fn add_record_of_unrecorded(&mut self, record: &'a Record, recorded: &FxHashSet<IpAddr>) -> bool {
        let is_unrecorded = |&index: &usize| {
            let assigned = &self.found.all[index].node.assigned;
            !assigned.is_empty() && assigned.iter().all(|address| !recorded.contains(&address.value))
        };
        let namesake = self.found.named(&record.name).find(is_unrecorded).filter(|_| self.is_in_domain(&record.name));
        // On a shared server the unrecorded namesake may be another cluster's.
        let is_own =
            |index| self.found.is_called(index, &record.name) && !self.found.all[index].node.assigned.is_empty();
        let is_matched = record.address().is_some_and(|address| self.found.at_address(address).any(is_own));
        namesake.filter(|_| !is_matched).map(|index| self.attach_record(index, record)).is_some()
    }

    fn add_record_by_address(&mut self, record: &'a Record) -> bool {
        let holders: Vec<usize> =
            record.address().into_iter().flat_map(|address| self.found.at_address(address)).collect();
        // Of two machines that claim one address, the name tells whose record this is.
        let namesake = holders.iter().find(|&&index| self.found.is_called(index, &record.name));
        namesake.or(holders.first()).map(|&index| self.attach_record(index, record)).is_some()
    }

    fn add_record_by_name(&mut self, record: &'a Record) {
        let is_ours = |candidate: &Candidate<'_>| {
            // A short name may stand for one directly under the base domain, and not for a neighbour's.
            let is_above = |parent| self.install.domain.as_ref().is_none_or(|domain| domain.value.is_within(parent));
            let is_short = candidate.names.iter().all(|name| name.parent().is_none());
            self.is_in_domain(&record.name)
                || candidate.names.contains(&record.name)
                || (is_short && record.name.parent().is_none_or(is_above))
        };
        let fits = |candidate: &Candidate<'_>| match candidate.node.records.as_slice() {
            [] => is_ours(candidate),
            records => records.iter().any(|own| own.name == record.name),
        };
        let namesake = self.found.named(&record.name).find(|&index| fits(&self.found.all[index]));
        let index = namesake.unwrap_or_else(|| self.found.add(record.data_span));
        self.attach_record(index, record);
    }

    fn attach_record(&mut self, index: usize, record: &'a Record) {
        record.address().into_iter().for_each(|address| self.found.note_address(index, address));
        self.found.note_name(index, record.name.clone());
        let node = &mut self.found.all[index].node;
        if node.records.is_empty() && node.machines.is_empty() && record.provenance == Provenance::Written {
            node.span = record.data_span;
        }
        node.records.push(record);
    }
}
