//! Joins what the files say about machines: by address and MAC, and by name only where one file's
//! address is in no other. A repeated address or MAC never makes two machines one.

use std::net::IpAddr;

use rustc_hash::FxHashSet;

use super::candidates::{Candidate, Candidates, SeatOf};
use super::role_words;
use crate::infer::{Install, Seat};
use crate::policy::needs::Front;
use crate::site::dhcp::{DhcpServer, Reservation};
use crate::site::dns::{Part, Provenance, Record};
use crate::site::machine::{Machine, Witness};
use crate::site::{Host, Mac, Name};
use crate::source::{Span, Spanned};

/// Bounds the search for a machine of which nothing is known.
const MOST_BLANKS: usize = 64;

pub(super) fn gather<'a>(install: &Install<'a>) -> Vec<Candidate<'a>> {
    let mut joiner = Joiner { install, found: Candidates::default() };
    let mut machines = install.site.machines.clone();
    // The installer ignores the hosts of install-config when agent-config lists any.
    let is_from = |machine: &Machine, span: Span| machine.span.file == span.file;
    if install.site.agent_configs.iter().any(|agent| machines.iter().any(|machine| is_from(machine, agent.span))) {
        machines.retain(|machine| !is_from(machine, install.span));
    }
    machines.sort_by_key(|machine| machine.witness);
    // A VM has no address, so it can only find its place among the others.
    let (described, virtual_machines) =
        machines.split_at(machines.partition_point(|machine| machine.witness != Witness::Hypervisor));

    described.iter().for_each(|machine| joiner.add_machine(machine));
    for &server in &install.site.dhcp_servers {
        server.reservations.iter().for_each(|reservation| joiner.add_reservation(server, reservation));
    }
    joiner.add_records();
    joiner.add_seats();
    virtual_machines.iter().for_each(|machine| joiner.add_machine(machine));
    joiner.found.all.iter_mut().for_each(|candidate| settle_address(candidate, install));
    joiner.found.all
}

struct Joiner<'i, 'a> {
    install: &'i Install<'a>,
    found: Candidates<'a>,
}

impl<'a> Joiner<'_, 'a> {
    fn add_machine(&mut self, machine: &'a Machine) {
        let label = machine.label.as_ref().map(|label| Name::new(&label.value));
        let hostname = machine.hostname.as_ref().and_then(|name| name.value.as_deref()).map(Name::new);
        let reached_as = machine.reached_as.as_ref().map(|host| &host.value);
        let statics: Vec<Spanned<IpAddr>> =
            machine.addresses().map(|address| address.map(|network| network.ip())).collect();
        let addresses = statics.iter().map(|address| address.value).chain(reached_as.and_then(Host::address));
        // A menu label names a role at best, but a folder or a VM is named after its machine.
        let own_label = label.as_ref().filter(|_| machine.witness != Witness::BootEntry);

        let found = &self.found;
        let by_label = reached_as
            .and_then(Host::name)
            .into_iter()
            .chain(own_label.filter(|_| machine.witness == Witness::OwnFiles));
        let by_label = by_label.flat_map(|name| {
            found.named(name).chain(name.parse().into_iter().flat_map(|address| found.at_address(address)))
        });
        let index = by_label
            .chain(machine.macs.iter().flat_map(|mac| found.with_mac(mac.value)))
            .chain(addresses.clone().flat_map(|address| found.at_address(address)))
            .chain(hostname.iter().chain(own_label).flat_map(|name| found.named(name)))
            .find(|&index| {
                found.all[index].node.machine(machine.witness).is_none_or(|twin| is_same_machine(twin, machine))
            });
        let index = index.unwrap_or_else(|| self.found.add(machine.span));

        addresses.for_each(|address| self.found.note_address(index, address));
        for name in [reached_as.and_then(Host::name).cloned(), hostname, label].into_iter().flatten() {
            self.found.note_name(index, name);
        }
        for &mac in &machine.macs {
            self.found.note_mac(index, mac.value);
        }
        let node = &mut self.found.all[index].node;
        node.macs.extend(
            machine.macs.iter().filter(|mac| node.macs.iter().all(|own| own.value != mac.value)).collect::<Vec<_>>(),
        );
        if node.assigned.is_empty() {
            node.assigned = statics;
        }
        node.machines.push(machine);
    }

    fn add_reservation(&mut self, server: &'a DhcpServer, reservation: &'a Reservation) {
        let reserved = reservation.address.as_ref().and_then(|address| address.known());
        let address =
            reserved.and_then(|host| Some(host.span.holding(*self.install.dns.addresses_of(host.value).first()?)));
        let macs: Vec<_> =
            reservation.macs.iter().filter_map(|mac| mac.into_known()).filter(|mac| !mac.value.is_blank()).collect();
        let names = [
            reservation.hostname.as_ref().and_then(|name| name.value.as_deref()),
            reserved.and_then(|host| host.value.name()).map(|name| &**name),
            reservation.label.as_ref().map(|label| label.value.as_str()),
        ];
        let names: Vec<Name> = names.into_iter().flatten().map(Name::new).collect();

        if address.is_some_and(|address| self.add_other_family(&macs, address)) {
            return;
        }
        let found = &self.found;
        let by_name = names.iter().flat_map(|name| found.named(name));
        let index = (macs.iter().flat_map(|mac| found.with_mac(mac.value)))
            .chain(address.iter().flat_map(|address| found.at_address(address.value)))
            .chain(by_name.filter(|&index| !found.all[index].node.machines.is_empty()))
            .find(|&index| found.all[index].node.reservation.is_none());
        let index = index.unwrap_or_else(|| self.found.add(reserved.map_or(reservation.span, |host| host.span)));

        names.into_iter().for_each(|name| self.found.note_name(index, name));
        macs.iter().for_each(|mac| self.found.note_mac(index, mac.value));
        let node = &mut self.found.all[index].node;
        node.reservation = Some((server, reservation));
        if node.macs.is_empty() {
            node.macs = macs;
        }
        if let Some(address) = address.filter(|_| !node.is_static()) {
            // A void reservation still shows which machine was meant.
            node.assigned.extend(reservation.flaw.is_none().then_some(address));
            self.found.note_address(index, address.value);
        }
    }

    /// A dual-stack machine may have a reservation for each address family.
    fn add_other_family(&mut self, macs: &[Spanned<Mac>], address: Spanned<IpAddr>) -> bool {
        let has_other_family = |&index: &usize| {
            let reserved = self.found.all[index].node.reservation.and_then(|(_, own)| own.fixed_address());
            reserved.is_some_and(|own| own.value.is_ipv4() != address.value.is_ipv4())
        };
        let Some(index) = macs.iter().flat_map(|mac| self.found.with_mac(mac.value)).find(has_other_family) else {
            return false;
        };
        if !self.found.all[index].node.is_static() {
            self.found.all[index].node.assigned.push(address);
            self.found.note_address(index, address.value);
        }
        true
    }

    fn add_records(&mut self) {
        let mut records = self.relevant_records();
        let (mut seen, mut written) = (FxHashSet::default(), FxHashSet::default());
        records.sort_by_key(|record| {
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
        let recorded: FxHashSet<IpAddr> = named.iter().filter_map(|record| record.address()).collect();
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

    /// The records of machines that something else mentions, or whose names suggest a role.
    /// A zone may hold a whole company's others.
    fn relevant_records(&self) -> Vec<&'a Record> {
        let seats = || self.install.services.iter().flat_map(|service| &service.seats);
        let fronts = self.install.names.iter().flat_map(|name| name.answer.addresses()).map(|address| address.value);
        let addresses: FxHashSet<IpAddr> =
            seats().flat_map(|seat| seat.addresses.iter().copied()).chain(fronts).collect();
        let labels: FxHashSet<&str> = seats().filter_map(|seat| seat.member.label.as_deref()).collect();
        let is_mentioned = |record: &Record, address: IpAddr| {
            addresses.contains(&address)
                || self.found.at_address(address).next().is_some()
                || self.found.named(&record.name).next().is_some()
                || labels.contains(record.name.first_label())
                || role_words::is_numbered(&record.name)
                || role_words::role_of(&record.name).is_some()
        };
        let records = || self.install.site.records().filter_map(|record| Some((record, record.address()?)));
        let mentioned = records().filter(|&(record, address)| is_mentioned(record, address));
        let (names, addresses): (FxHashSet<&Name>, FxHashSet<IpAddr>) =
            mentioned.map(|(record, address)| (&record.name, address)).unzip();
        let related = records().filter(|(record, address)| names.contains(&record.name) || addresses.contains(address));
        related.map(|(record, _)| record).filter(|record| self.names_a_machine(record)).collect()
    }

    fn names_a_machine(&self, record: &Record) -> bool {
        let is_service =
            matches!(record.name.first_label(), "api" | "api-int" | "apps" | "*" | "localhost")
                || self.install.names.iter().any(|needed| {
                    needed.need.leads_to.is_some() && needed.wildcard && record.name.is_within(&needed.name)
                });
        let covers_cluster = self.install.domain.as_ref().is_some_and(|domain| domain.value.is_within(&record.name));
        record.address().is_some_and(|address| !address.is_loopback() && !address.is_unspecified())
            && !is_service
            && !covers_cluster
            && record.slip_in(Part::Owner).is_none()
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
        namesake.map(|index| self.attach_record(index, record)).is_some()
    }

    fn add_record_by_address(&mut self, record: &'a Record) -> bool {
        let holders: Vec<usize> =
            record.address().into_iter().flat_map(|address| self.found.at_address(address)).collect();
        // Of two machines that claim one address, the name tells whose record this is.
        let namesake = holders.iter().find(|&&index| {
            self.found.all[index].names.iter().any(|name| name.first_label() == record.name.first_label())
        });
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

    fn add_seats(&mut self) {
        let mut left_over = Vec::new();
        for (service_index, service) in self.install.services.iter().enumerate() {
            for (seat_index, seat) in service.seats.iter().enumerate() {
                let (member, front) = (seat.member, service.need.front);
                let place = SeatOf {
                    service: service_index,
                    seat: seat_index,
                    front,
                    port: service.port,
                    span: member.host.span,
                    state: member.state,
                };
                match self.holder_of(seat) {
                    Some(index) => self.attach_seat(index, seat, place),
                    None => left_over.push((seat, place)),
                }
            }
        }
        for (seat, place) in left_over {
            let index = self.holder_of(seat).or_else(|| self.namesake_of(seat, place)).unwrap_or_else(|| {
                let index = self.found.add(place.span);
                self.found.all[index].node.address = seat.addresses.first().map(|&address| place.span.holding(address));
                seat.addresses.iter().for_each(|&address| self.found.note_address(index, address));
                index
            });
            self.attach_seat(index, seat, place);
        }
    }

    fn holder_of(&self, seat: &Seat<'_>) -> Option<usize> {
        let holders = || seat.addresses.iter().flat_map(|&address| self.found.at_address(address));
        let label = seat.member.label.as_deref().map(Name::new);
        let is_namesake =
            |&index: &usize| label.as_ref().is_some_and(|label| self.found.named(label).any(|named| named == index));
        let host = seat.member.host.value.as_ref().and_then(Host::name);
        let by_host =
            || host.and_then(|host| self.found.named(host).find(|&index| self.found.all[index].names.contains(host)));
        holders().nth(1).and_then(|_| holders().find(is_namesake)).or_else(|| holders().next()).or_else(by_host)
    }

    /// The machine that a member with an unknown address was meant to be.
    fn namesake_of(&self, seat: &Seat<'_>, place: SeatOf) -> Option<usize> {
        let fits = |candidate: &Candidate<'_>| {
            let seats = &self.install.services[place.service].seats;
            let in_same_pool = |own: &SeatOf| {
                own.service == place.service
                    && std::ptr::eq(seats[own.seat].pool, seat.pool)
                    && own.state == place.state
            };
            let in_same_front = |front: Front| candidate.seats.iter().any(|own| own.front == front);
            // Labels such as `s1` are reused for other machines on the other front.
            let is_comparable =
                !candidate.is_only_a_member() || in_same_front(place.front) || seat.addresses.is_empty();
            is_comparable && !candidate.seats.iter().any(in_same_pool)
        };
        if seat.addresses.is_empty() && seat_names(seat).next().is_none() {
            // Placeholders in the pools of one front stand for the same machines, in order.
            let is_blank = |candidate: &Candidate<'_>| {
                candidate.names.is_empty()
                    && candidate.node.address.is_none()
                    && candidate.seats.iter().any(|own| own.front == place.front)
            };
            return self
                .found
                .all
                .iter()
                .take(MOST_BLANKS)
                .position(|candidate| is_blank(candidate) && fits(candidate));
        }
        seat_names(seat).find_map(|name| self.found.named(&name).find(|&index| fits(&self.found.all[index])))
    }

    fn attach_seat(&mut self, index: usize, seat: &Seat<'_>, place: SeatOf) {
        // A label is free text, so it may not rename a machine that other files know.
        let candidate = &self.found.all[index];
        if candidate.is_only_a_member() || candidate.seats.is_empty() {
            seat_names(seat).for_each(|name| self.found.note_name(index, name));
        }
        self.found.all[index].seats.push(place);
    }
}

fn seat_names(seat: &Seat<'_>) -> impl Iterator<Item = Name> {
    let host = seat.member.host.value.as_ref().and_then(Host::name).cloned();
    host.into_iter().chain(seat.member.label.as_deref().map(Name::new))
}

/// One machine may have several boot entries (BIOS and UEFI), and its files lie in several documents.
fn is_same_machine(a: &Machine, b: &Machine) -> bool {
    let hostname = |machine: &Machine| {
        let name = machine.hostname.as_ref()?;
        Some(name.value.as_deref().map(|name| Name::new(name).first_label().to_owned()))
    };
    let role = |machine: &Machine| machine.roles.first().map(|role| role.value);
    let label = |machine: &Machine| machine.label.as_ref().map(|label| label.value.to_ascii_lowercase());
    match a.witness {
        Witness::BootEntry => {
            let same_macs = a.macs.is_empty() || b.macs.is_empty() || a.macs[0].value == b.macs[0].value;
            same_macs && role(a) == role(b) && hostname(a) == hostname(b)
        }
        Witness::OwnFiles => label(a) == label(b),
        Witness::Installer | Witness::Inventory | Witness::Hypervisor => false,
    }
}

/// Of several addresses, a node goes by the one that DNS or the machine network points at.
fn settle_address(candidate: &mut Candidate<'_>, install: &Install<'_>) {
    let node = &mut candidate.node;
    let networks = install.cluster.map_or(&[][..], |cluster| &cluster.machine_networks);
    let rank = |address: &Spanned<IpAddr>| {
        let in_dns = node.records.iter().any(|record| record.address() == Some(address.value));
        (!in_dns, networks.iter().position(|network| network.value.contains(address.value)).unwrap_or(usize::MAX))
    };
    let recorded = node.records.iter().filter_map(|record| Some(record.data_span.holding(record.address()?)));
    let reached = node
        .machines
        .iter()
        .filter_map(|machine| machine.reached_as.as_ref())
        .find_map(|host| Some(host.span.holding(*install.dns.addresses_of(&host.value).first()?)));
    node.address =
        node.assigned.iter().copied().min_by_key(rank).or(recorded.min_by_key(rank)).or(node.address).or(reached);
}
