//! A virtual machine whose memory the host may take back.

use super::hardware::{equipped, of_nodes};
use crate::finding::{Finding, Severity};
use crate::infer::Install;
use crate::rules::{Check, Checked, Rule};

pub const RULE: Rule = Rule {
    id: "host/ballooning",
    severity: Severity::Warning,
    summary: "A node's virtual machine uses memory ballooning.",
    explanation: "The kubelet and etcd count on the memory that they saw at boot. When the host takes some back, \
                  pods are killed and the control plane becomes unsteady. Give the machine a fixed amount.",
    follows_from: &[],
    check: Check::Site(check),
};

fn check(install: &Install<'_>, findings: &mut Vec<Finding>) -> Checked {
    let nodes: Vec<_> = equipped(install).filter_map(|(node, hardware)| Some((node, hardware.ballooning?))).collect();
    let finding = of_nodes(
        Severity::Warning,
        &nodes,
        "memory ballooning switched on",
        "the machine may be left with only this much",
    );
    findings.extend(finding.map(|finding| {
        finding.help("OpenShift does not support ballooning. Make this value the same as the machine's memory.")
    }));
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::RULE;
    use crate::rules::host::hardware::fixtures::*;

    #[test]
    fn only_a_lower_bound_below_the_memory_balloons() {
        proxmox().append(VM, "balloon: 4096\n").warns(RULE.id, &["master0"]);
        proxmox().append(VM, "balloon: 0\n").is_quiet(RULE.id);
        proxmox().append(VM, "balloon: 16384\n").is_quiet(RULE.id);
    }
}
