//! Single values of agent-config.

use super::agent::{config, host_lists, refusal};
use crate::finding::{Finding, Severity};
use crate::infer::Install;
use crate::policy::agent::AGENT;
use crate::rules::{Check, Checked, Rule};
use crate::site::install_config::{Remark, Violation};
use crate::source::spelling;

pub const RULE: Rule = Rule {
    id: "config/agent-invalid-value",
    severity: Severity::Error,
    summary: "A value in agent-config is missing, of the wrong type or malformed.",
    explanation: "`rendezvousIP` must be a plain address. A role must be `master`, `worker` or `arbiter`, and never \
        `control-plane`. Each host must list its `interfaces`, each with a `macAddress`. A time source must be an \
        address or a lower-case name, and `bootArtifactsBaseURL` must begin with a scheme such as `http://`.",
    follows_from: &[],
    check: Check::Site(check),
};

fn check(install: &Install<'_>, findings: &mut Vec<Finding>) -> Checked {
    if let Some(config) = config(install).filter(|_| !install.is_release(AGENT.releases).ever()) {
        let message = format!("there is no agent-based installer in {}", install.releases);
        let finding = Finding::warning(message, config.span, format!("this file needs {}", AGENT.releases));
        findings.push(
            finding.help("openshift-install of that release never reads the file. Check the release that was given."),
        );
    }
    for config in host_lists(install) {
        findings
            .extend(config.decoded.remarks.iter().filter_map(|remark| Some(word(remark, refusal(config))?.merging())));
    }
    Ok(())
}

fn word(remark: &Remark, refusal: &str) -> Option<Finding> {
    let key = remark.path.rsplit('.').next().filter(|key| !key.is_empty()).unwrap_or("agent-config");
    let (message, label, advice) = match &remark.fault {
        Violation::Missing { key: missing, misspelt: None } if *missing != "apiVersion" => (
            format!("an entry of `{key}` has no `{missing}`"),
            format!("`{missing}` is required"),
            "A host is recognised by the MAC of one of its `interfaces`, so list at least one.".to_owned(),
        ),
        Violation::WrongType { expected, found } => (
            format!("`{key}` must be {expected}"),
            format!("this is {found}"),
            "Check the value and its indentation.".to_owned(),
        ),
        Violation::NotListed { value, allowed, .. } if key != "apiVersion" => (
            format!("`{value}` is not a {key} of agent-config"),
            "unsupported value".to_owned(),
            format!("Write {}.", spelling::or_list(allowed)),
        ),
        Violation::Malformed { value, .. } => (
            format!("the {key} `{value}` is not an IP address"),
            "a plain address is expected".to_owned(),
            "Write the address of one control plane host, without a prefix length.".to_owned(),
        ),
        _ => return None,
    };
    Some(Finding::error(message, remark.span, label).help(format!("{refusal} {advice}")))
}

#[cfg(test)]
mod tests {
    use super::RULE;
    use crate::rules::config::agent::{changed, lab};

    #[test]
    fn each_bad_value_is_one_finding() {
        for (old, new, words) in [
            ("IP: 10.44.0.11", "IP: 10.44.0.11/24", "not an IP address"),
            ("role: master", "role: control-plane", "master, worker or arbiter"),
            ("- 10.44.0.2\nhosts", "- Clock.acme.test\nhosts", "upper-case"),
            ("hosts:", "minimalISO: 'true'\nhosts:", "true or false"),
            ("hosts:", "bootArtifactsBaseURL: 10.44.0.2:8080/pxe\nhosts:", "no scheme"),
            ("    macAddress: 52:54:00:44:01:11\n", "", "no `macAddress`"),
        ] {
            let lab = changed(old, new).remove("dnsmasq.conf");
            lab.finds_only(&[RULE.id]);
            lab.errs(RULE.id, &[words]);
        }
    }

    #[test]
    fn a_final_dot_and_any_scheme_pass() {
        changed("- 10.44.0.2\nhosts:", "- clock.acme.test.\nbootArtifactsBaseURL: tftp://10.44.0.2\nhosts:")
            .is_quiet(RULE.id);
    }

    #[test]
    fn an_older_release_never_reads_the_file() {
        lab().release("4.11").warns(RULE.id, &["4.12 and later"]);
    }
}
