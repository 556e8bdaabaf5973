use super::system::{Host, each_snapshot};
use crate::finding::{Finding, Severity};
use crate::infer::Install;
use crate::policy::system::{Minimum, POLICY};
use crate::rules::{Check, Checked, Rule};
use crate::site::machine::Witness;
use crate::site::system::snapshot::Purpose;

pub const RULE: Rule = Rule {
    id: "host/short-of-resources",
    severity: Severity::Error,
    summary: "A running machine has less memory, CPU or free disk than its role needs.",
    explanation: "openshift-ansible stops with `Available memory ... is too far below recommended value` or `Available \
        disk space in /var`, so for a host of the inventory it is an error, unless the inventory turns the \
        check off or changes its figure. A hypervisor is held to the smallest cluster, as a warning.",
    follows_from: &[],
    check: Check::Site(check),
};

const GB: u64 = 1_000_000_000;
const GIB: u64 = 1 << 30;

fn check(install: &Install<'_>, findings: &mut Vec<Finding>) -> Checked {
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
            let finding = Finding::new(severity, format!("{host} has {has}, and needs {needs}"), span, "too little");
            findings.push(finding.help(format!("{symptom} Give the machine more.")));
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
            let severity = severity(host, "memory_availability", "openshift_check_min_host_memory_gb");
            report(
                severity,
                memory.span,
                format!("{} MiB of memory", memory.value >> 20),
                format!("{} GiB", minimum.memory_gib),
            );
        }
        // The install itself fills the disk.
        if let Some(free) = state.free_bytes.filter(|free| !install.is_running() && free.value < minimum.free_gb * GB) {
            let severity = severity(host, "disk_availability", "openshift_check_min_host_disk_gb");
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

fn severity(host: Host<'_, '_>, check: &str, figure: &str) -> Severity {
    let disabled = host.variable("openshift_disable_check");
    let is_disabled = disabled.is_some_and(|set| set.value.as_str().is_none_or(|list| list.contains(check)));
    match is_disabled || host.variable(figure).is_some() {
        true => Severity::Note,
        false => Severity::error_if(host.node.is_some_and(|node| node.machine(Witness::Inventory).is_some())),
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
    fn too_few_cpus_are_a_warning() {
        snapshot("hypervisor", json!({ "cpu": { "count": 1 } })).warns(RULE.id, &["a CPU count of 1"]);
    }
}
