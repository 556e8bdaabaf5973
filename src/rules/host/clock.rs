use super::system::each_snapshot;
use crate::finding::{Finding, Severity};
use crate::infer::Install;
use crate::policy::system::POLICY;
use crate::rules::{Check, Checked, Rule};
use crate::site::system::snapshot::Purpose::{Bastion, Hypervisor, Node};

pub const RULE: Rule = Rule {
    id: "host/clock",
    severity: Severity::Warning,
    summary: "No time daemon runs on a machine.",
    explanation: "A certificate is valid from the moment at which it is made, by the clock of the machine that makes \
        it. Virtual machines start with their hypervisor's time. If these clocks differ, the install fails with \
        `certificate has expired or is not yet valid`. A snapshot shows only whether a time daemon runs, and not \
        whether it reaches a server.",
    follows_from: &[],
    check: Check::Site(check),
};

fn check(install: &Install<'_>, findings: &mut Vec<Finding>) -> Checked {
    each_snapshot(install, &[Bastion, Hypervisor, Node], "its processes", |host, state| {
        if !state.runs(&POLICY.daemons.clock)? {
            findings.push(
                Finding::warning(
                    format!("no time daemon runs on {host}"),
                    state.daemons.as_ref()?.span,
                    "none among these processes is a time daemon",
                )
                .help("Others may see its certificates as `not yet valid`. Run `systemctl enable --now chronyd`."),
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
    fn any_time_daemon_will_do() {
        snapshot("bastion", json!({ "daemons": [] })).warns(RULE.id, &["chronyd"]);
        snapshot("bastion", json!({ "daemons": ["systemd-timesyn"] })).is_quiet(RULE.id);
    }
}
