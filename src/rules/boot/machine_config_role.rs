//! A MachineConfig that no pool takes.

use crate::finding::{Finding, Severity};
use crate::infer::Install;
use crate::rules::{Check, Checked, Rule};
use crate::source::spelling;

pub const RULE: Rule = Rule {
    id: "boot/machine-config-role",
    severity: Severity::Warning,
    summary: "A MachineConfig has no role, or one that no pool selects.",
    explanation: "A pool takes the MachineConfigs whose label `machineconfiguration.openshift.io/role` names it. A \
        MachineConfig with any other role is accepted, but is applied to no node. An unknown role outside the \
        installer's `openshift/` and `manifests/` folders may belong to a pool that is made later, and is a note.",
    follows_from: &[],
    check: Check::Site(check),
};

fn check(install: &Install<'_>, findings: &mut Vec<Finding>) -> Checked {
    const LABEL: &str = "machineconfiguration.openshift.io/role";
    const POOLS: [&str; 3] = ["master", "worker", "arbiter"];
    for config in &install.site.machine_configs {
        let name = config.name.as_deref().unwrap_or("this MachineConfig");
        let Some(role) = &config.role else {
            // Butane refuses such a config outright.
            if !config.is_butane() {
                let finding = Finding::warning(
                    format!("{name} has no role label"),
                    config.span,
                    "no pool selects this MachineConfig",
                );
                findings.push(finding.help(format!(
                    "It is applied to no node. Add `{LABEL}: master` or `worker` under `metadata.labels`."
                )));
            }
            continue;
        };
        let Some(text) = config.known_role().filter(|role| !POOLS.contains(role) && !config.has_own_pool) else {
            continue;
        };
        let meant = match text {
            "control-plane" | "controlplane" => Some("master"),
            "compute" => Some("worker"),
            _ => spelling::nearest(text, POOLS),
        };
        let is_likely = meant.is_some() || (config.is_day_one && !config.is_butane());
        let help = meant.map_or("Use `master` or `worker`, or add a MachineConfigPool for it.".to_owned(), |pool| {
            format!("Write `{pool}`.")
        });
        let severity = if is_likely { Severity::Warning } else { Severity::Note };
        let finding = Finding::new(
            severity,
            format!("no pool selects the role `{text}` of {name}"),
            role.span,
            "no pool has this role",
        );
        findings.push(finding.help(format!("It is applied to no node. {help}")));
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::RULE;
    use crate::rules::boot::fixtures::*;

    #[test]
    fn the_role_must_be_that_of_a_pool() {
        disconnected().drop_lines(MASTER_TIME, "/role").warns(RULE.id, &["no role label"]);
        disconnected().replace(MASTER_TIME, "role: master", "role: control-plane").warns(RULE.id, &["Write `master`"]);
        let infra = disconnected().replace(MASTER_TIME, "role: master", "role: infra");
        infra.warns(RULE.id, &["`infra`"]);
        let pool = "apiVersion: machineconfiguration.openshift.io/v1\nkind: MachineConfigPool\nspec:\n  machineConfigSelector:\n    matchExpressions: [{values: [worker, infra]}]\n";
        infra.write("openshift/pool.yaml", pool).is_quiet(RULE.id);
    }

    #[test]
    fn kustomize_may_add_the_label() {
        let labels = "commonLabels:\n  machineconfiguration.openshift.io/role: master\n";
        disconnected().drop_lines(MASTER_TIME, "/role").write("openshift/kustomization.yaml", labels).is_quiet(RULE.id);
    }
}
