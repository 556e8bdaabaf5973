//! A virtual machine without hardware virtualisation.

use super::hardware::{equipped, of_nodes};
use crate::finding::{Finding, Severity};
use crate::infer::Install;
use crate::rules::{Check, Checked, Rule};

pub const RULE: Rule = Rule {
    id: "host/emulated-cpu",
    severity: Severity::Warning,
    summary: "A node's virtual machine runs without hardware virtualisation.",
    explanation: "On an emulated CPU containers start so slowly that their probes kill them, and the install stalls \
                  at `Missing CNI default network`. Switch KVM on; if the hypervisor is itself a virtual machine, it \
                  needs nested virtualisation.",
    follows_from: &[],
    check: Check::Site(check),
};

fn check(install: &Install<'_>, findings: &mut Vec<Finding>) -> Checked {
    let nodes: Vec<_> = equipped(install).filter_map(|(node, hardware)| Some((node, hardware.emulated?))).collect();
    let finding =
        of_nodes(Severity::Warning, &nodes, "hardware virtualisation (KVM) switched off", "the CPU is emulated");
    findings.extend(finding.map(|finding| finding.help(
    "Containers start too slowly for their probes, and the install stalls at `Missing CNI default network`. Switch KVM on, with nested virtualisation if the host is itself virtual.",
)));
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::RULE;
    use crate::rules::host::hardware::fixtures::*;

    #[test]
    fn kvm_must_be_on() {
        proxmox().append(VM, "kvm: 0\n").warns(RULE.id, &["master0 has hardware virtualisation"]);
        proxmox().append(VM, "kvm: 1\n[old]\nkvm: 0\n").is_quiet(RULE.id);
    }
}
