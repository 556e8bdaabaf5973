//! agent-config has versions of its own.

use super::agent::{REFUSAL, config};
use crate::finding::{Finding, Repair, Severity};
use crate::infer::Install;
use crate::rules::{Check, Checked, Rule};
use crate::site::install_config::Violation;

pub const RULE: Rule = Rule {
    id: "config/agent-api-version",
    severity: Severity::Error,
    summary: "agent-config has no `apiVersion`, or one that the installer does not know.",
    explanation: "Unlike install-config, agent-config does not have the `apiVersion` `v1`. Write `v1beta1`. The \
        installer also accepts the older `v1alpha1`.",
    follows_from: &[],
    check: Check::Site(check),
};

fn check(install: &Install<'_>, findings: &mut Vec<Finding>) -> Checked {
    let Some(config) = config(install) else { return Ok(()) };
    for remark in &config.decoded.remarks {
        let finding = match &remark.fault {
            Violation::Missing { key: "apiVersion", .. } => {
                Finding::error("agent-config has no `apiVersion`", remark.span, "it belongs here")
            }
            Violation::NotListed { value, allowed, .. } if remark.path == "apiVersion" => Finding::error(
                format!("`{value}` is not an apiVersion of agent-config"),
                remark.span,
                "unknown version",
            )
            .repair(allowed.first().map(|current| Repair::Replace { span: remark.span, text: current.clone() })),
            _ => continue,
        };
        let remedy = if finding.repairs.is_empty() { " Add `apiVersion: v1beta1`." } else { "" };
        findings.push(finding.help(format!("{REFUSAL}{remedy}")));
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::RULE;
    use crate::rules::config::agent::changed;

    #[test]
    fn the_version_of_install_config_is_refused() {
        let lab = changed("v1beta1", "v1");
        lab.finds_only(&[RULE.id]);
        lab.repaired().is_clean();
        changed("apiVersion: v1beta1\n", "").errs(RULE.id, &["no `apiVersion`"]);
    }

    #[test]
    fn the_former_version_is_converted() {
        changed("v1beta1", "v1alpha1").is_clean();
    }
}
