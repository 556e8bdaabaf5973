//! A virtual machine that its reservation or its boot entry does not know.

use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashSet};

use crate::finding::{Finding, Severity};
use crate::infer::{Install, Node};
use crate::rules::grouped::grouped;
use crate::rules::{Check, Checked, Rule};
use crate::site::machine::{Machine, Witness};
use crate::site::{Mac, Name};
use crate::source::Spanned;

pub const RULE: Rule = Rule {
    id: "host/unknown-mac",
    severity: Severity::Error,
    summary: "A node's virtual machine has a different MAC from the one in its DHCP reservation, host entry or boot \
        entry.",
    explanation: "The reservation, or the host's entry for the installer, never matches. The machine gets no lease, or \
        an address that DNS and the load balancer do not know. A machine that was cloned or made again has a new MAC. \
        It is a warning where part of the DHCP configuration could not be read, where only a PXE file named `01-<mac>` \
        disagrees, or where the virtual machine was matched to the node by its name alone.",
    follows_from: &["address/duplicate-mac"],
    check: Check::Site(check),
};

const RESERVATION: &str = "its DHCP reservation";

/// The MACs by which another file knows a node.
struct Claim {
    /// Never empty.
    macs: Vec<Spanned<Mac>>,
    holder: &'static str,
    is_binding: bool,
}

/// The virtual machines that have each MAC.
type Owners<'a> = IndexMap<Mac, Vec<&'a Machine>, FxBuildHasher>;

fn check(install: &Install<'_>, findings: &mut Vec<Finding>) -> Checked {
    let machines = || install.site.machines.iter().copied().filter(|machine| machine.witness == Witness::Hypervisor);
    let owners = grouped(machines().flat_map(|machine| machine.macs.iter().map(move |mac| (mac.value, machine))));
    let joined = install.nodes.iter().filter_map(|node| Some((node, node.machine(Witness::Hypervisor)?)));
    let mut found: Vec<_> = joined.filter_map(|(node, machine)| unmatched(install, node, machine)).collect();
    found.extend(machines().filter_map(|machine| borrowed(install, machine, &owners)));
    found.extend(unserved(install));
    // Each begins at the machine's first MAC, and one is enough.
    let mut seen = FxHashSet::default();
    findings.extend(found.into_iter().filter(|finding| seen.insert(finding.labels[0].span)));
    Ok(())
}

fn claims(node: &Node<'_>) -> impl Iterator<Item = Claim> {
    let claim = |macs: Vec<_>, holder, is_binding| (!macs.is_empty()).then_some(Claim { macs, holder, is_binding });
    let declared =
        node.machine(Witness::Installer).and_then(|host| claim(host.macs.clone(), "its entry for the installer", true));
    let reserved = node.reservation.filter(|_| !node.is_static()).and_then(|(server, reservation)| {
        let macs = reservation.macs.iter().map(|mac| mac.into_known()).collect::<Option<_>>()?;
        claim(macs, RESERVATION, server.gaps.is_empty())
    });
    // The machine may also be started from a common menu, or from a disc.
    let booted = claim(boot_macs(node).collect(), "its boot entry", false);
    declared.or(reserved).into_iter().chain(booted)
}

fn boot_macs(node: &Node<'_>) -> impl Iterator<Item = Spanned<Mac>> {
    let entries = node.machines.iter().filter(|machine| machine.witness == Witness::BootEntry);
    entries.flat_map(|machine| machine.macs.iter().copied())
}

impl Claim {
    fn fits(&self, machine: &Machine) -> bool {
        self.macs.iter().any(|mac| machine.macs.iter().any(|own| own.value == mac.value))
    }

    fn broken_by(&self, node: &Node<'_>, own: Spanned<Mac>, is_proven: bool) -> Finding {
        let (holder, first) = (self.holder, self.macs[0]);
        let message = format!("the virtual machine {node} has the MAC {}, and {holder} has {}", own.value, first.value);
        Finding::new(Severity::error_if(is_proven && self.is_binding), message, own.span, "the machine's MAC")
            .label(first.span, "this never matches")
            .help(format!("{node} would not get the settings that the other files expect. Make the two MACs the same."))
    }
}

fn unmatched(install: &Install<'_>, node: &Node<'_>, machine: &Machine) -> Option<Finding> {
    let own = *machine.macs.first()?;
    let claim = claims(node).find(|claim| !claim.fits(machine))?;
    // A node may have a reservation for each of its cards.
    let mut reserved = install.site.reservations().flat_map(|other| &other.macs).filter_map(|mac| mac.value);
    let is_reserved =
        claim.holder == RESERVATION && reserved.any(|mac| machine.macs.iter().any(|own| own.value == mac));
    (!is_reserved).then(|| claim.broken_by(node, own, true))
}

/// A machine that is named after one node and has the MAC of another, as a clone does.
fn borrowed(install: &Install<'_>, machine: &Machine, owners: &Owners<'_>) -> Option<Finding> {
    let (own, name) = (*machine.macs.first()?, Name::new(&machine.label.as_ref()?.value));
    let node = install.nodes.iter().find(|node| node.name.eq_ignore_ascii_case(name.first_label()))?;
    // Names are free text: all is well if any machine has the node's MAC.
    let claim = claims(node).next().filter(|claim| claim.macs.iter().all(|mac| !owners.contains_key(&mac.value)))?;
    let mut others = install.nodes.iter().filter(|other| !std::ptr::eq(*other, node));
    let (other, theirs) = others.find_map(|other| Some((other, claims(other).find(|claim| claim.fits(machine))?)))?;
    let is_shared = theirs.macs.iter().any(|mac| owners.get(&mac.value).is_some_and(|machines| machines.len() > 1));
    Some(claim.broken_by(node, own, is_shared).label(theirs.macs[0].span, format!("it would be taken for {other}")))
}

/// The one virtual machine of a role for which there is no boot entry, where its siblings each have their own.
fn unserved(install: &Install<'_>) -> Vec<Finding> {
    let has_common_menu = install.site.boot_entries.iter().any(|entry| entry.machine.is_none());
    let virtual_nodes = install.nodes.iter().filter(|node| node.machine(Witness::Hypervisor).is_some());
    let by_role =
        grouped(virtual_nodes.filter(|_| !has_common_menu && !install.is_running()).map(|node| (node.role(), node)));
    let odd_one = |nodes: Vec<&Node<'_>>| {
        let (served, others): (Vec<&Node<'_>>, Vec<_>) =
            nodes.iter().partition(|node| boot_macs(node).next().is_some());
        let (&[sibling, _, ..], &[node]) = (&served[..], &others[..]) else { return None };
        let own =
            node.machine(Witness::Hypervisor)?.macs.first().filter(|_| node.machine(Witness::BootEntry).is_none())?;
        let message = format!("no boot entry is for {}, the MAC of the virtual machine {node}", own.value);
        Some(
            Finding::warning(message, own.span, "the machine's MAC")
                .label(boot_macs(sibling).next()?.span, format!("{sibling} has its own"))
                .help(format!(
                    "{node} would find nothing to boot. Add an entry for this MAC, or correct the name of its file."
                )),
        )
    };
    by_role.into_values().filter_map(odd_one).collect()
}

#[cfg(test)]
mod tests {
    use super::RULE;
    use crate::rules::host::hardware::fixtures::*;
    use crate::testing::Lab;

    #[test]
    fn the_machine_needs_one_reserved_mac() {
        let lab = proxmox().replace(VM, "0A:00:10", "0A:00:01");
        lab.errs(RULE.id, &["master0", "52:54:00:0a:00:01", "52:54:00:0a:00:10"]);
        lab.append(VM, "net1: e1000=52:54:00:0A:00:10,bridge=vmbr1\n").is_quiet(RULE.id);
    }

    fn with_vm(lab: Lab, id: u32, name: &str, mac: &str) -> Lab {
        let text = proxmox().read(VM).replace("master0", name).replace("0A:00:10", mac);
        lab.write(&format!("qemu-server/{id}.conf"), text)
    }

    #[test]
    fn a_machine_has_the_mac_of_another_node() {
        let lab = proxmox().replace(VM, "0A:00:10", "0A:00:11");
        lab.warns(RULE.id, &["machine master0", "taken for master1"]);
        let cloned = with_vm(lab.clone(), 111, "master1", "0A:00:11");
        cloned.errs(RULE.id, &["machine master0", "taken for master1"]);
        cloned.finds_only(&[RULE.id]);
        with_vm(lab.clone(), 109, "master1", "0A:00:11").finds_only(&["address/duplicate-mac"]);
        with_vm(lab, 111, "master1", "0A:00:10").is_clean();
    }

    #[test]
    fn a_pxe_file_is_named_after_the_machines_mac() {
        let cp1 = |mac| with_vm(Lab::example("upi-static"), 111, "cp1", mac);
        cp1("28:00:77").warns(RULE.id, &["its boot entry has 52:54:00:28:00:11"]);
        cp1("28:00:11").is_clean();
    }

    #[test]
    fn one_machine_lacks_the_pxe_file_that_its_siblings_have() {
        let menu = "label a\nkernel k\nappend coreos.inst.install_dev=vda coreos.inst.ignition_url=http://10.10.0.3/master.ign\n";
        let lab = (1..3).fold(proxmox(), |lab, n| {
            with_vm(lab, 110 + n, &format!("master{n}"), &format!("0A:00:1{n}"))
                .write(&format!("pxelinux.cfg/01-52-54-00-0a-00-1{n}"), menu)
        });
        lab.warns(RULE.id, &["no boot entry is for 52:54:00:0a:00:10"]);
        lab.clone().write("pxelinux.cfg/default", menu).is_quiet(RULE.id);
        lab.write("pxelinux.cfg/01-52-54-00-0a-00-10", menu).is_quiet(RULE.id);
    }

    #[test]
    fn a_listed_host_is_held_to_its_entry() {
        let lab = |mac| with_vm(Lab::example("agent-none"), 110, "cp1", mac);
        lab("46:00:99").errs(RULE.id, &["its entry for the installer"]);
        lab("46:00:11").is_quiet(RULE.id);
    }
}
