//! Joins what the files say about machines: by address and MAC, and by name only where one file's
//! address is in no other. A repeated address or MAC never makes two machines one.

mod memberships;
mod plan;
mod records;

use std::net::IpAddr;

use rustc_hash::{FxHashMap, FxHashSet};

use super::candidates::{Candidate, Candidates};
use crate::infer::Install;
use crate::infer::partition::Reserved;
use crate::site::dhcp::{DhcpServer, Reservation};
use crate::site::machine::{Machine, Witness};
use crate::site::{Host, Mac, Name, role_words};
use crate::source::{SortOn, Span, Spanned};

pub(super) fn gather<'a>(install: &Install<'a>, reservations: &[Reserved<'a>]) -> Vec<Candidate<'a>> {
    let mut joiner = Joiner { install, found: Candidates::new() };
    let mut machines = install.site.machines.clone();
    // The installer ignores the hosts of install-config when agent-config lists any.
    let is_from = |machine: &Machine, span: Span| machine.span.file == span.file;
    if install.site.agent_configs.iter().any(|agent| machines.iter().any(|machine| is_from(machine, agent.span))) {
        machines.retain(|machine| !is_from(machine, install.span));
    }
    // A VM without an address can only find its place among the others.
    let comes_last = |machine: &Machine| machine.witness == Witness::Hypervisor && machine.addresses().next().is_none();
    machines.sort_on(|machine| (machine.witness, comes_last(machine)));
    let (described, virtual_machines) = machines.split_at(machines.partition_point(|machine| !comes_last(machine)));

    // Without reservations, a boot entry that has only such a VM's MAC must wait for the VM.
    let macs: FxHashSet<Mac> = virtual_machines.iter().flat_map(|machine| &machine.macs).map(|mac| mac.value).collect();
    let (waiting, described): (Vec<&Machine>, Vec<&Machine>) = described.iter().partition(|machine| {
        reservations.is_empty()
            && machine.witness == Witness::BootEntry
            && machine.addresses().next().is_none()
            && machine.macs.iter().any(|mac| macs.contains(&mac.value))
    });

    described.iter().for_each(|machine| joiner.add_machine(machine, None));
    reservations.iter().for_each(|reserved| joiner.add_reservation(reserved.server, reserved.reservation));
    joiner.add_plan();
    joiner.add_records();
    joiner.add_memberships();
    joiner.adopt_stray_records();
    for (machine, ending) in virtual_machines.iter().zip(telling_endings(virtual_machines)) {
        joiner.add_machine(machine, ending);
    }
    waiting.iter().for_each(|machine| joiner.add_machine(machine, None));
    joiner.found.all.iter_mut().for_each(|candidate| settle_address(candidate, install));
    joiner.found.all
}

struct Joiner<'i, 'a> {
    install: &'i Install<'a>,
    found: Candidates<'a>,
}

impl<'a> Joiner<'_, 'a> {
    /// Whether one of the cluster's names leads there, as to a load balancer.
    fn is_front(&self, address: IpAddr) -> bool {
        self.install.names.iter().flat_map(|name| name.answer.addresses()).any(|front| front.value == address)
    }

    /// `ending` is a name to try last, for a node whose MAC no other file gives.
    fn add_machine(&mut self, machine: &'a Machine, ending: Option<Name>) {
        let label = machine.label.as_ref().map(|label| Name::new(&label.value));
        let hostname = machine.hostname.as_ref().and_then(|name| name.value.as_deref()).map(Name::new);
        let reached_as = machine.reached_as.as_ref().map(|host| &host.value);
        let statics: Vec<Spanned<IpAddr>> =
            machine.addresses().map(|address| address.map(|network| network.ip())).collect();
        let addresses = statics.iter().map(|address| address.value).chain(reached_as.and_then(Host::address));
        // A menu label names a role at best, but a folder or a VM is named after its machine.
        let own_label = label.as_ref().filter(|_| machine.witness != Witness::BootEntry);

        // On a hypervisor for several clusters, a VM is often called `<cluster>-<node>`.
        let cluster = self.install.domain.as_ref().filter(|_| machine.witness == Witness::Hypervisor);
        let unprefixed = own_label.zip(cluster).and_then(|(label, domain)| {
            label.strip_prefix(domain.value.first_label())?.strip_prefix(['-', '_', '.']).map(Name::new)
        });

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
            .chain(hostname.iter().chain(own_label).chain(&unprefixed).flat_map(|name| found.named(name)))
            .chain(ending.iter().flat_map(|name| found.named(name)).filter(|&it| found.all[it].node.macs.is_empty()))
            .find(|&index| {
                found.all[index]
                    .node
                    .machine(machine.witness)
                    .is_none_or(|twin| is_same_machine(twin, machine) || self.is_same_entry(twin, machine))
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
        // Without a MAC, the name that is handed out says more than an address that may be mistaken.
        let by_hostname = names.first().filter(|_| macs.is_empty() && reservation.hostname.is_some());
        let by_hostname = by_hostname.into_iter().flat_map(|name| found.named(name));
        let index = (macs.iter().flat_map(|mac| found.with_mac(mac.value)))
            .chain(by_hostname.filter(|&index| !found.all[index].node.machines.is_empty()))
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

    /// Two menus, as for BIOS and UEFI, that give one address under one title mean one machine, whatever they call it.
    fn is_same_entry(&self, a: &Machine, b: &Machine) -> bool {
        let address = |machine: &Machine| machine.addresses().next().map(|own| own.value.ip());
        let title =
            |machine: &Machine| self.install.sources.text(machine.span).trim_matches(['\'', '"']).to_lowercase();
        let is_one_of_several = |machine: &Machine| {
            self.install.site.machines.iter().filter(|other| other.span.file == machine.span.file).nth(1).is_some()
        };
        a.witness == Witness::BootEntry
            && a.span.file != b.span.file
            && address(a).is_some()
            && address(a) == address(b)
            && title(a) == title(b)
            && is_one_of_several(a)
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
}

/// Of each VM's name, the shortest ending that tells a role, as `master0` of `dev-okd-master0`, unless another has it too.
fn telling_endings(machines: &[&Machine]) -> Vec<Option<Name>> {
    let ending = |machine: &&Machine| {
        let label = &machine.label.as_ref()?.value;
        let mut endings = label.rmatch_indices(['-', '_']).map(|(at, _)| Name::new(&label[at + 1..]));
        endings.find(|ending| role_words::role_of(ending).is_some())
    };
    let endings: Vec<Option<Name>> = machines.iter().map(ending).collect();
    let mut counts = FxHashMap::<&Name, usize>::default();
    endings.iter().flatten().for_each(|ending| *counts.entry(ending).or_default() += 1);
    endings.iter().map(|ending| ending.clone().filter(|ending| counts[ending] == 1)).collect()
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
