use super::system::each_snapshot;
use crate::finding::{Finding, Severity};
use crate::infer::Install;
use crate::policy::system::POLICY;
use crate::rules::{Check, Checked, Rule};
use crate::site::system::snapshot::Purpose;

pub const RULE: Rule = Rule {
    id: "host/fips-mode",
    severity: Severity::Error,
    summary: "The cluster is to use FIPS, and the machine that runs the installer does not.",
    explanation: "With `fips: true` the installer must run on a host in FIPS mode, and refuses otherwise. Enable it \
        with `fips-mode-setup --enable` and reboot, and use the FIPS-capable installer binary. Releases \
        whose installer does not test for it get a warning.",
    follows_from: &[],
    check: Check::Site(check),
};

fn check(install: &Install<'_>, findings: &mut Vec<Finding>) -> Checked {
    let Some(wanted) = install.cluster.and_then(|cluster| cluster.fips) else { return Ok(()) };
    each_snapshot(install, &[Purpose::Bastion], "its FIPS mode", |host, state| {
        let mode = state.is_in_fips_mode?;
        let severity = Severity::error_if(install.is_release(POLICY.fips_host_enforced).always());
        findings.extend((!mode.value).then(|| {
            Finding::new(severity, format!("{host} is not in FIPS mode"), mode.span, "FIPS mode is off")
                .label(wanted, "the cluster asks for it")
                .help("The installer would refuse to run. Run `fips-mode-setup --enable`, and reboot.")
        }));
        Some(())
    })
}

#[cfg(test)]
mod tests {
    use super::RULE;
    use crate::rules::host::fixtures::*;

    #[test]
    fn only_a_fips_cluster_needs_it() {
        let asking = |fips| snapshot("bastion", json!({ "fips": fips })).append("install-config.yaml", "fips: true\n");
        asking(false).errs(RULE.id, &["FIPS mode"]);
        asking(true).is_quiet(RULE.id);
    }
}
