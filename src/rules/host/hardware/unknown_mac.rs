//! A virtual machine that its reservation does not know.

use crate::finding::{Finding, Severity};
use crate::infer::Install;
use crate::infer::Node;
use crate::rules::{Check, Checked, Rule};
use crate::site::Mac;
use crate::site::machine::{Machine, Witness};
use crate::source::Spanned;

pub const RULE: Rule = Rule {
    id: "host/unknown-mac",
    severity: Severity::Error,
    summary: "A node's virtual machine has another MAC than the one that its address is tied to.",
    explanation: "The reservation, or the host's entry for the installer, never matches. The machine gets no lease, \
                  or an address that DNS and the load balancer do not know. A machine that was cloned or made again \
                  has a new MAC. It is a warning where part of the DHCP configuration could not be read.",
    follows_from: &[],
    check: Check::Site(check),
};

fn check(install: &Install<'_>, findings: &mut Vec<Finding>) -> Checked {
    let machines = install.nodes.iter().filter_map(|node| Some((node, node.machine(Witness::Hypervisor)?)));
    findings.extend(machines.filter_map(|(node, machine)| unmatched(install, node, machine)));
    Ok(())
}

fn unmatched(install: &Install<'_>, node: &Node<'_>, machine: &Machine) -> Option<Finding> {
    let own = machine.macs.first()?;
    let is_own = |mac: Mac| machine.macs.iter().any(|own| own.value == mac);
    let declared = node.machine(Witness::Installer).filter(|host| !host.macs.is_empty());
    let (expected, holder, is_proven): (Vec<Spanned<Mac>>, _, _) = match (declared, node.reservation) {
        (Some(host), _) => (host.macs.clone(), "its entry for the installer", true),
        (None, Some((server, reservation))) if !node.is_static() => {
            let mut reserved = install.site.reservations().flat_map(|other| &other.macs).filter_map(|mac| mac.value);
            let macs = reservation.macs.iter().map(|mac| mac.into_known()).collect::<Option<_>>();
            (macs.filter(|_| !reserved.any(is_own))?, "its DHCP reservation", server.gaps.is_empty())
        }
        _ => return None,
    };
    let first = expected.first().filter(|_| !expected.iter().any(|mac| is_own(mac.value)))?;
    let message = format!("the virtual machine {node} has the MAC {}, and {holder} has {}", own.value, first.value);
    Some(
        Finding::new(Severity::error_if(is_proven), message, own.span, "the machine's MAC")
            .label(first.span, "this never matches")
            .help(format!("{node} would not get the address that the other files expect. Make the two MACs the same.")),
    )
}

#[cfg(test)]
mod tests {
    use super::RULE;
    use crate::rules::host::hardware::fixtures::*;

    #[test]
    fn the_machine_needs_one_reserved_mac() {
        let lab = proxmox().replace(VM, "0A:00:10", "0A:00:01");
        lab.errs(RULE.id, &["master0", "52:54:00:0a:00:01", "52:54:00:0a:00:10"]);
        lab.append(VM, "net1: e1000=52:54:00:0A:00:10,bridge=vmbr1\n").is_quiet(RULE.id);
    }
}
