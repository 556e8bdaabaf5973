use super::system::each_snapshot;
use crate::finding::{Finding, Severity};
use crate::infer::Install;
use crate::policy::boot::hardware::HARDWARE;
use crate::policy::system::POLICY;
use crate::rules::{Check, Checked, Rule};
use crate::site::hardware::CpuModel;
use crate::site::system::State;
use crate::site::system::snapshot::Purpose;
use crate::source::spelling::and_list;

pub const RULE: Rule = Rule {
    id: "host/cpu-level",
    severity: Severity::Error,
    summary: "A hypervisor's CPU is below the x86-64 level that the release needs.",
    explanation: "A virtual machine cannot have CPU features that its host lacks, so the nodes panic after `Fatal \
        glibc error: CPU does not support x86-64-v2`, or v3. It is a warning if only some of the releases that fit \
        need the level.",
    follows_from: &[],
    check: Check::Site(check),
};

fn check(install: &Install<'_>, findings: &mut Vec<Finding>) -> Checked {
    each_snapshot(install, &[Purpose::Hypervisor], "its CPU", |host, state| {
        state.cpu.as_ref()?;
        findings.extend(shortfall(install, state, &host.system.name));
        Some(())
    })
}

fn shortfall(install: &Install<'_>, state: &State, host: &str) -> Option<Finding> {
    let cpu = state.cpu.as_ref()?;
    let is_lacking = |flag: &&String| cpu.value.has(flag) == Some(false);
    let first = POLICY.cpu_levels.iter().find(|level| level.flags.iter().any(|flag| is_lacking(&flag)))?;
    let name = cpu.span.holding(first.short_like.clone());
    let level =
        HARDWARE.level_above(&CpuModel { name, is_default: false, added_features: Vec::new(), passthrough: "" })?;
    let config = install.site.install_configs.first().copied();
    let severity = level.is_needed(&install.releases, config).severity_for(Severity::Error)?;
    let needs = if severity == Severity::Error { "needs" } else { "may need" };
    let message = format!("the CPU of {host} is below {}, which the release {needs}", level.name);
    Some(
        Finding::new(severity, message, cpu.span, format!("it lacks {}", and_list(first.flags.iter().filter(is_lacking))))
            .help("The nodes would panic after `Fatal glibc error`. Use a newer machine; if this one is a guest, pass its host's CPU through."),
    )
}

#[cfg(test)]
mod tests {
    use super::RULE;
    use crate::rules::host::fixtures::*;

    #[test]
    fn the_release_decides_which_level_is_needed() {
        let without = |flag| snapshot("hypervisor", json!({})).replace("snapshot.json", flag, "");
        without(" sse4_2").errs(RULE.id, &["x86-64-v2", "sse4_2"]);
        without(" sse4_2").release("4.12").is_quiet(RULE.id);
        without(" avx2").is_quiet(RULE.id);
        without(" avx2").release("okd-4.22").errs(RULE.id, &["x86-64-v3"]);
    }
}
