//! Hosts that are listed in both files.

use super::agent::config;
use crate::finding::{Finding, Severity};
use crate::infer::Install;
use crate::rules::{Check, Checked, Rule};

pub const RULE: Rule = Rule {
    id: "config/agent-hosts-in-both-files",
    severity: Severity::Warning,
    summary: "install-config lists baremetal hosts, and agent-config's list overrides them.",
    explanation: "The installer never merges the two lists. It logs a warning and uses that of agent-config, so addresses \
        and BMC details in the other have no effect.",
    follows_from: &[],
    check: Check::Site(check),
};

fn check(install: &Install<'_>, findings: &mut Vec<Finding>) -> Checked {
    let Some(config) = config(install) else { return Ok(()) };
    let own = config.at("hosts");
    let others = install.site.install_configs.iter().map(|config| config.at("platform.baremetal.hosts"));
    for other in others.filter(|other| own.is_set() && other.is_set()) {
        // Older documentation had people repeat names and MACs there, which does no harm.
        let has_settings =
            other.items().any(|host| host.at("networkConfig").is_set() || host.at("bmc.address").is_set());
        let severity = if has_settings { Severity::Warning } else { Severity::Note };
        let finding = Finding::new(
            severity,
            "`platform.baremetal.hosts` is ignored, since agent-config lists hosts",
            other.key,
            "this list has no effect",
        );
        findings.push(finding.label(own.key, "this one is used").help("Keep one of the two lists."));
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::RULE;
    use crate::rules::config::agent::lab;

    #[test]
    fn only_a_list_with_settings_is_warned_of() {
        let with = |host: &str| {
            lab().replace("install-config.yaml", "    apiVIPs:", &format!("    hosts: [{host}]\n    apiVIPs:"))
        };
        with("{name: cp1, bmc: {address: 'ipmi://10.45.0.1'}}").warns(RULE.id, &["ignored"]);
        with("{name: cp1}").notes(RULE.id, &["ignored"]);
        lab().is_quiet(RULE.id);
    }
}
