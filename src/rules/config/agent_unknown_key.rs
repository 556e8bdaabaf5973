//! Keys that agent-config does not have, or not yet.

use super::agent::{REFUSAL, config};
use crate::finding::{Finding, Repair, Severity};
use crate::infer::Install;
use crate::rules::{Check, Checked, Rule};
use crate::site::install_config::{Meant, Violation};

pub const RULE: Rule = Rule {
    id: "config/agent-unknown-key",
    severity: Severity::Error,
    summary: "agent-config holds a key that the release does not know, or holds one twice.",
    explanation: "Unlike install-config, agent-config is read strictly by every release, and the installer stops with \
        `json: unknown field`. Letter case does not matter, except inside `networkConfig`, which nmstate reads.",
    follows_from: &[],
    check: Check::Site(check),
};

fn check(install: &Install<'_>, findings: &mut Vec<Finding>) -> Checked {
    let Some(config) = config(install) else { return Ok(()) };
    for remark in &config.decoded.remarks {
        let unknown = |key: &str, label: String| {
            Finding::error(format!("agent-config has no key `{key}` at this place"), remark.span, label)
        };
        let misspelt = |key: &str, meant: &str| {
            unknown(key, format!("did you mean `{meant}`?"))
                .repair(Repair::Replace { span: remark.span, text: meant.to_owned() })
        };
        let finding = match &remark.fault {
            Violation::UnknownKey { key, meant: Some(Meant::Key(meant)) } => misspelt(key, meant),
            Violation::Missing { key: meant, misspelt: Some(key) } if *meant != "apiVersion" => misspelt(key, meant),
            Violation::UnknownKey { key, meant: Some(Meant::Under(path)) } if path.is_empty() => {
                unknown(key, "it belongs at the top level".into())
            }
            Violation::UnknownKey { key, meant: Some(Meant::Under(path)) } => {
                unknown(key, format!("it belongs under `{path}`"))
            }
            Violation::UnknownKey { key, .. } if matches!(key.as_str(), "routes" | "dns-resolver") => {
                unknown(key, "it belongs under the host's `networkConfig`".into())
            }
            Violation::UnknownKey { key, .. } => unknown(key, "unknown field".into()),
            Violation::DuplicateKey { key, first, differs_in_case: false } => {
                Finding::error(format!("`{key}` is set twice"), remark.span, "key already set in map")
                    .label(*first, "first set here")
            }
            _ => continue,
        };
        findings.push(finding.help(REFUSAL).merging());
    }
    for dated in config.decoded.dated.iter().filter(|dated| !install.is_release(dated.releases).ever()) {
        let what = dated.value.map_or_else(|| dated.key.to_owned(), |value| format!("{}: {value}", dated.key));
        let message = format!("agent-config has no `{what}` in {}", install.releases);
        let finding = Finding::error(message, dated.span, format!("this needs {}", dated.releases));
        findings.push(finding.help(format!("{REFUSAL} Remove it, or install a later release.")).merging());
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::RULE;
    use crate::finding::Severity;
    use crate::rules::config::agent::changed;
    use crate::rules::config::edits::assert_pairs;

    #[test]
    fn a_typo_is_named_once_and_repaired() {
        let lab = changed("rendezvousIP", "rendevousIP").replace_all("agent-config.yaml", "hostname", "hostnmae");
        lab.finds_only(&[RULE.id, RULE.id]);
        lab.errs(RULE.id, &["rendevousIP", "rendezvousIP"]);
        lab.repaired().is_clean();
    }

    #[test]
    fn letter_case_is_free_and_a_repeat_is_not() {
        changed("rendezvousIP", "rendezvousIp").is_clean();
        changed("hosts:", "kind: AgentConfig\nhosts:").errs(RULE.id, &["twice"]);
    }

    #[test]
    fn a_key_needs_its_release() {
        let lab = changed("hosts:", "minimalISO: true\nhosts:");
        lab.is_clean();
        lab.clone().any_release().is_clean();
        lab.release("4.17").errs(RULE.id, &["minimalISO", "4.18 and later"]);
    }

    #[test]
    fn a_key_at_the_wrong_level_is_shown_its_place() {
        assert_pairs(
            RULE.id,
            "agent-config 4.18",
            Severity::Error,
            &[
                ["hosts.0.rendezvousIP=10.30.0.11", "", "at the top level"],
                ["role=master", "hosts.0.role=master", "under `hosts`"],
                ["hosts.0.routes={}", "", "under the host's `networkConfig`"],
            ],
        );
    }
}
