use super::hardware::of_nodes;
use super::system::{each_snapshot, variable};
use crate::finding::{Finding, Severity};
use crate::infer::{Install, Node};
use crate::policy::system::{Minimum, POLICY};
use crate::rules::grouped::grouped;
use crate::rules::{Check, Checked, Rule};
use crate::site::cluster::{Method, Role};
use crate::site::machine::Witness;
use crate::site::system::snapshot::Purpose;

pub const RULE: Rule = Rule {
    id: "host/short-of-resources",
    severity: Severity::Error,
    summary: "A running machine, or a virtual machine for OpenShift 3, has less memory, CPU or free disk than its role needs.",
    explanation: "openshift-ansible stops with `Available memory ... is too far below recommended value` or `Available \
        disk space in /var`, so for a host of the inventory it is an error, unless the inventory turns the check off \
        or changes its figure. Even then, a master with under a quarter of its memory is a warning. A hypervisor gets \
        a warning if it is too small for even the smallest cluster.",
    follows_from: &[],
    check: Check::Site(check),
};

const GB: u64 = 1_000_000_000;
const GIB: u64 = 1 << 30;
/// A health check of the playbook, and the variable that changes its figure.
const MEMORY_CHECK: [&str; 2] = ["memory_availability", "openshift_check_min_host_memory_gb"];
const DISK_CHECK: [&str; 2] = ["disk_availability", "openshift_check_min_host_disk_gb"];

fn check(install: &Install<'_>, findings: &mut Vec<Finding>) -> Checked {
    if install.method == Method::OpenshiftAnsible {
        virtual_machines(install, findings);
    }
    each_snapshot(install, &[Purpose::Hypervisor, Purpose::Node], "its memory and disk", |host, state| {
        let fits = |minimum: &&Minimum| {
            minimum.purpose == state.purpose.value && minimum.role.is_none_or(|role| host.is(role))
        };
        let minimum = POLICY.minimums.iter().find(fits)?;
        let mut report = |severity, span, has: String, needs: String| {
            let symptom = match severity {
                Severity::Error => "The playbook's health check would stop the install.",
                _ => "The install would be slow, or fail.",
            };
            let finding =
                Finding::new(severity, format!("{host} has {has}, and needs {needs}"), span, "this is too little");
            findings.push(finding.help(format!("{symptom} Give the machine at least that much.")));
        };
        if let Some(cpu) = state.cpu.as_ref().filter(|cpu| cpu.value.count < minimum.cpus) {
            report(
                Severity::Warning,
                cpu.span,
                format!("a CPU count of {}", cpu.value.count),
                minimum.cpus.to_string(),
            );
        }
        if let Some(memory) =
            state.memory_bytes.filter(|memory| memory.value.saturating_add(GIB) < minimum.memory_gib * GIB)
        {
            let severity = severity(install, host.node, MEMORY_CHECK);
            report(
                severity,
                memory.span,
                format!("{} MiB of memory", memory.value >> 20),
                format!("{} GiB", minimum.memory_gib),
            );
        }
        // The install itself fills the disk.
        if let Some(free) = state.free_bytes.filter(|free| !install.is_running() && free.value < minimum.free_gb * GB) {
            let severity = severity(install, host.node, DISK_CHECK);
            report(
                severity,
                free.span,
                format!("{} GB free under /var", free.value / GB),
                format!("{} GB", minimum.free_gb),
            );
        }
        state.memory_bytes.and(state.free_bytes).map(drop)
    })
}

fn virtual_machines(install: &Install<'_>, findings: &mut Vec<Finding>) {
    let short = install.nodes.iter().filter_map(|node| {
        let hardware = node.machines.iter().find_map(|machine| machine.hardware.as_ref())?;
        let fits =
            |minimum: &&Minimum| minimum.purpose == Purpose::Node && minimum.role.is_none_or(|role| node.is(role));
        let minimum = POLICY.minimums.iter().find(fits)?;
        let least = minimum.memory_gib * GIB;
        let memory = hardware.memory_bytes.filter(|memory| memory.value.saturating_add(GIB) < least).map(|memory| {
            let starves = node.is(Role::ControlPlane) && memory.value < least / 4;
            let floor = if starves { Severity::Warning } else { Severity::Note };
            let fault = format!("{} MiB of memory, where {} GiB are needed", memory.value >> 20, minimum.memory_gib);
            ((severity(install, Some(node), MEMORY_CHECK).max(floor), fault), (node, memory.span))
        });
        // Another disk may hold /var.
        let disk = hardware.disk_bytes.filter(|disk| disk.value < minimum.free_gb * GB).map(|disk| {
            let fault = format!("a disk of {} GB, where {} GB must be free", disk.value / GB, minimum.free_gb);
            ((severity(install, Some(node), DISK_CHECK).min(Severity::Warning), fault), (node, disk.span))
        });
        Some(memory.into_iter().chain(disk))
    });
    for ((severity, fault), nodes) in grouped(short.flatten()) {
        let help = "The playbook's health check stops the install, and without it the node may not come up. \
            Give it at least that much.";
        findings.extend(of_nodes(severity, &nodes, &fault, "this is too little").map(|finding| finding.help(help)));
    }
}

fn severity<'a>(install: &Install<'a>, node: Option<&Node<'a>>, [check, figure]: [&str; 2]) -> Severity {
    let set = |name| variable(install, node?, name);
    let disabled = set("openshift_disable_check");
    let is_disabled = disabled.is_some_and(|set| set.value.as_str().is_none_or(|list| list.contains(check)));
    match is_disabled || set(figure).is_some() {
        true => Severity::Note,
        false => Severity::error_if(node.is_some_and(|node| node.machine(Witness::Inventory).is_some())),
    }
}

#[cfg(test)]
mod tests {
    use super::RULE;
    use crate::rules::host::fixtures::*;

    #[test]
    fn the_playbook_enforces_it_unless_told_not_to() {
        let small = snapshot("node", json!({ "memory_bytes": 4_u64 << 30 }));
        small.errs(RULE.id, &["4096 MiB", "8 GiB"]);
        small.replace("inventory", "ansible_become=true", "openshift_disable_check=memory_availability").is_clean();
        snapshot("node", json!({ "memory_bytes": 7_u64 << 30 })).is_clean();
        snapshot("hypervisor", json!({ "free_bytes": 5_000_000_000_u64 })).warns(RULE.id, &["5 GB free"]);
    }

    #[test]
    fn a_virtual_machine_is_held_to_the_same_figures() {
        let lab = |memory: u32| {
            let machine =
                format!("name: master1.okd.example.test\ncores: 4\nmemory: {memory}\nnet0: virtio=52:54:00:1e:00:01\n");
            okd().write("qemu-server/100.conf", machine)
        };
        let unchecked = |memory| {
            lab(memory).replace("inventory", "ansible_become=true", "openshift_disable_check=memory_availability")
        };
        lab(8192).errs(RULE.id, &["8192 MiB", "16 GiB"]);
        lab(16000).is_quiet(RULE.id);
        unchecked(8192).notes(RULE.id, &["8192 MiB"]);
        unchecked(2048).warns(RULE.id, &["2048 MiB"]);
    }

    #[test]
    fn too_few_cpus_are_a_warning() {
        snapshot("hypervisor", json!({ "cpu": { "count": 1 } })).warns(RULE.id, &["a CPU count of 1"]);
    }
}
