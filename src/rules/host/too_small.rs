//! A node with less than its role needs.

use super::hardware::{equipped, of_nodes};
use crate::finding::{Finding, Severity};
use crate::infer::Install;
use crate::policy::boot::hardware::{HARDWARE, Minimum};
use crate::rules::grouped::grouped;
use crate::rules::{Check, Checked, Rule};
use crate::site::cluster::Method;
use crate::site::hardware::Hardware;
use crate::source::Span;
use crate::source::spelling::{and_list, count};

pub const RULE: Rule = Rule {
    id: "host/too-small",
    severity: Severity::Error,
    summary: "A node has less memory, CPU or disk than its role needs.",
    explanation: "The agent installer refuses such a host, with `Require at least ... for role` or `No eligible \
                  disks were found`, so there it is an error. Other methods run slowly and time out, which is a \
                  warning. The figures are in `policies/hardware.toml`.",
    follows_from: &[],
    check: Check::Site(check),
};

fn check(install: &Install<'_>, findings: &mut Vec<Finding>) -> Checked {
    let is_agent = install.method.is_agent() || !install.site.agent_configs.is_empty();
    let is_single = install.method == Method::SingleNode
        || install
            .cluster
            .is_some_and(|cluster| is_agent && cluster.control_plane.is_some_and(|replicas| replicas.value == 1));
    let architecture =
        install.cluster.and_then(|cluster| cluster.architecture.as_ref()).map(|name| name.value.as_str());
    let short = equipped(install).filter_map(|(node, hardware)| {
        let minimum = HARDWARE.minimum(node.role(), is_single, architecture, &install.releases)?;
        let lacks = shortfalls(hardware, minimum, is_agent);
        let span = lacks.first()?.span;
        let severity = Severity::error_if(is_agent && lacks.iter().any(|lack| lack.is_enforced));
        let (has, needs) =
            (and_list(lacks.iter().map(|lack| &lack.has)), and_list(lacks.iter().map(|lack| &lack.needs)));
        Some(((severity, format!("{has}; the {} role needs {needs}", node.role())), (node, span)))
    });
    for ((severity, fault), nodes) in grouped(short) {
        let outcome = if severity == Severity::Error {
            "The agent installer refuses the host."
        } else {
            "The install runs slowly, and is likely to time out."
        };
        findings.extend(
            of_nodes(severity, &nodes, &fault, "this is too little")
                .map(|finding| finding.help(format!("{outcome} Give the machine at least that much."))),
        );
    }
    Ok(())
}

const GB: u64 = 1_000_000_000;
const GIB: u64 = 1 << 30;
/// What the agent installer lets firmware keep for itself.
const MEMORY_SLACK: u64 = 100 << 20;

struct Shortfall {
    span: Span,
    has: String,
    needs: String,
    is_enforced: bool,
}

fn shortfalls(hardware: &Hardware, minimum: &Minimum, is_agent: bool) -> Vec<Shortfall> {
    let least_memory = if is_agent { minimum.memory_gb * GIB - MEMORY_SLACK } else { minimum.memory_gb * GB };
    let memory = hardware.memory_bytes.filter(|memory| memory.value < least_memory).map(|memory| Shortfall {
        span: memory.span,
        has: format!("{} MiB of memory", memory.value >> 20),
        needs: format!("{} GiB", minimum.memory_gb),
        is_enforced: true,
    });
    let cpus = hardware.cpus.filter(|cpus| cpus.value < minimum.cpus).map(|cpus| Shortfall {
        span: cpus.span,
        has: count(cpus.value as usize, "vCPU"),
        needs: count(minimum.cpus as usize, "vCPU"),
        is_enforced: true,
    });
    let disk = hardware.disk_bytes.filter(|disk| disk.value < minimum.disk_gb * GB).map(|disk| Shortfall {
        span: disk.span,
        has: format!("a disk of {} GiB", disk.value / GIB),
        needs: format!("{} GB of disk", minimum.disk_gb),
        is_enforced: disk.value < minimum.enforced_disk_gb.unwrap_or(minimum.disk_gb) * GB,
    });
    [memory, cpus, disk].into_iter().flatten().collect()
}

#[cfg(test)]
mod tests {
    use super::RULE;
    use crate::rules::host::hardware::fixtures::*;

    #[test]
    fn every_shortfall_of_a_node_is_in_one_finding() {
        let lab = proxmox().replace(VM, "16384", "8192").replace(VM, "cores: 4", "cores: 2").replace(VM, "120G", "40G");
        lab.warns(
            RULE.id,
            &["master0 has 8192 MiB of memory, 2 vCPUs and a disk of 40 GiB", "16 GiB, 4 vCPUs and 100 GB"],
        );
        lab.finds_only(&[RULE.id]);
    }

    #[test]
    fn a_worker_needs_less_and_16000_mib_will_do() {
        proxmox().replace(VM, "16384", "16000").replace(VM, "cores: 4", "cores: 2\nsockets: 2").is_quiet(RULE.id);
        proxmox()
            .replace(VM, "master0", "worker0")
            .replace(VM, "00:10", "00:20")
            .replace(VM, "16384", "8192")
            .is_quiet(RULE.id);
    }

    #[test]
    fn the_agent_installer_enforces_it() {
        let agent = "apiVersion: v1beta1\nkind: AgentConfig\nmetadata:\n  name: lab\nrendezvousIP: 10.10.0.10\n";
        proxmox().write("agent-config.yaml", agent).replace(VM, "16384", "16000").errs(RULE.id, &["refuses the host"]);
    }
}
