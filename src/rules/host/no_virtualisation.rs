use super::system::each_snapshot;
use crate::finding::{Finding, Severity};
use crate::infer::Install;
use crate::rules::{Check, Checked, Rule};
use crate::site::system::snapshot::Purpose;

pub const RULE: Rule = Rule {
    id: "host/no-virtualisation",
    severity: Severity::Error,
    summary: "A hypervisor cannot run its guests on the real CPU.",
    explanation: "Without VT-x or AMD-V the nodes are emulated, start containers too slowly, and fail with `Missing \
        CNI default network`. If the hypervisor is itself a guest, its own host must allow nested virtualisation. It \
        is only a note if nested virtualisation is off on this machine, since only nodes that run virtual machines of \
        their own need it.",
    follows_from: &[],
    check: Check::Site(check),
};

fn check(install: &Install<'_>, findings: &mut Vec<Finding>) -> Checked {
    each_snapshot(install, &[Purpose::Hypervisor], "its CPU and kernel modules", |host, state| {
        let cpu = state.cpu.as_ref()?;
        if cpu.value.has("vmx") == Some(false) && cpu.value.has("svm") == Some(false) {
            let (why, remedy) = match cpu.value.has("hypervisor") {
                Some(true) => (
                    "is a guest without nested virtualisation",
                    "Turn nesting on in its host, and pass the CPU through.",
                ),
                _ => ("has no hardware virtualisation", "Turn VT-x or AMD-V on in the firmware."),
            };
            let finding = Finding::error(format!("{host} {why}"), cpu.span, "its flags have neither vmx nor svm");
            findings.push(finding.help(format!("Emulated nodes are too slow to finish the install. {remedy}")));
            return Some(());
        }
        let kvm = state.kvm?;
        if !kvm.value.loaded {
            let finding = Finding::warning(format!("KVM is not loaded on {host}"), kvm.span, "no kvm module");
            findings.push(
                finding
                    .help("Guests would be emulated. Load kvm_intel or kvm_amd; if that fails, look in the firmware."),
            );
        } else if kvm.value.nested == Some(false) {
            let finding = Finding::note(format!("nested virtualisation is off on {host}"), kvm.span, "nested is off");
            findings.push(
                finding.help(
                    "The nodes could not run guests of their own. If they will, load the module with `nested=1`.",
                ),
            );
        }
        Some(())
    })
}

#[cfg(test)]
mod tests {
    use super::RULE;
    use crate::rules::host::fixtures::*;

    #[test]
    fn the_cause_is_told_apart() {
        let with_flags = |flags| snapshot("hypervisor", json!({ "cpu": { "count": 8, "flags": flags } }));
        with_flags(Some("fpu")).errs(RULE.id, &["firmware"]);
        with_flags(Some("fpu hypervisor")).errs(RULE.id, &["nested"]);
        with_flags(Some("svm hypervisor")).is_quiet(RULE.id);
        with_flags(None).is_quiet(RULE.id);
        snapshot("hypervisor", json!({ "kvm": { "loaded": false } })).warns(RULE.id, &["not loaded"]);
    }

    #[test]
    fn nesting_that_is_off_is_a_note() {
        let nested = |nested| snapshot("hypervisor", json!({ "kvm": { "loaded": true, "nested": nested } }));
        nested(false).notes(RULE.id, &["nested is off", "nested=1"]);
        nested(true).is_quiet(RULE.id);
    }
}
