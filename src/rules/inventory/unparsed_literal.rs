use super::openshift_ansible::AnsibleInstall;
use crate::finding::{Finding, Severity};
use crate::policy::openshift_ansible::POLICY;
use crate::rules::{Check, Checked, Rule};
use crate::site::inventory::{TextKind, Value};
use crate::source::{placeholder, words};

pub const RULE: Rule = Rule {
    id: "inventory/unparsed-literal",
    severity: Severity::Error,
    summary: "Ansible reads a list or a mapping as plain text, because it is neither a Python literal nor JSON.",
    explanation: "Ansible keeps a value that it cannot parse as text, and says nothing. The usual causes are a missing \
        bracket or quote, a value spread over several lines, quotes around the whole value, and JSON's `true` in a \
        value that uses Python's single quotes. 3.11 refuses these. Earlier releases parse some of them later, so \
        there it is an error only if the brackets or quotes do not pair up.",
    follows_from: &[],
    check: Check::Site(|install, findings| AnsibleInstall::check(install, findings, check)),
};

fn check(ansible: &AnsibleInstall<'_, '_>, findings: &mut Vec<Finding>) -> Checked {
    for set in ansible.definitions() {
        let Value::Text(text, kind) = &set.written.value else { continue };
        let name = set.name.value;
        let is_tested = POLICY.structured.iter().any(|tested| tested == name);
        let is_broken = *kind == TextKind::BrokenLiteral;
        let is_ours = is_tested || is_broken && (name.starts_with("openshift_") || name == "glusterfs_devices");
        // A password hash has dollars, and is no placeholder.
        let is_unknown = if is_broken {
            placeholder::is_unrendered(text) || text.contains(['<', '…']) || text.contains("...")
        } else {
            set.written.is_unknown()
        };
        if !is_ours
            || is_unknown
            || set.written.is_templated()
            || serde_json::from_str::<serde::de::IgnoredAny>(text).is_ok()
        {
            continue;
        }
        let releases = if name == "openshift_master_identity_providers" {
            POLICY.releases.fixed_htpasswd_file
        } else {
            POLICY.releases.json_checked
        };
        let is_refused = is_tested && ansible.holds(releases).always();
        let unpaired = unpaired(text);
        if !is_refused && unpaired.is_none() && words::lookalike(text).is_none() {
            continue;
        }
        let why = match (words::lookalike(text), unpaired) {
            (Some(character), _) => format!("it holds {character}"),
            (None, Some(mark)) => format!("a `{mark}` has no partner"),
            (None, None) if is_broken => "it is neither a Python literal nor JSON".to_owned(),
            (None, None) => "this is text, and not JSON".to_owned(),
        };
        // A misspelt or unused variable does no harm, so only those that are surely read are proof.
        let severity = Severity::error_if(is_tested || name == "openshift_node_groups");
        findings.push(
            Finding::new(severity, format!("{name} stays a string, not a list or a mapping"), set.written.span, why)
                .help("The playbook would stop with `not a list` or `Found invalid json format variables`. Write it on one line, as JSON, or as Python with `True` and `False`."),
        );
    }
    Ok(())
}

/// A bracket or a quote that is not matched.
fn unpaired(text: &str) -> Option<char> {
    let mut open = Vec::new();
    let mut characters = text.chars();
    while let Some(character) = characters.next() {
        match (open.last(), character) {
            (Some('\'' | '"'), '\\') => _ = characters.next(),
            (Some('\''), '\'') | (Some('"'), '"') | (Some('['), ']') | (Some('{'), '}') => _ = open.pop(),
            (Some('\'' | '"'), _) => {}
            (_, '[' | '{' | '\'' | '"') => open.push(character),
            (last, ']' | '}') => return Some(last.copied().unwrap_or(character)),
            _ => {}
        }
    }
    open.pop()
}

#[cfg(test)]
mod tests {
    use super::RULE;
    use crate::rules::inventory::openshift_ansible::labs::{lab, legacy, with};

    #[test]
    fn a_lost_bracket_fails_in_every_release() {
        lab().replace("inventory", "'true'}]", "'true']").errs(RULE.id, &["identity_providers", "`{`"]);
        legacy().replace("inventory", "'true'}]", "'true']").errs(RULE.id, &["identity_providers"]);
    }

    #[test]
    fn json_and_python_are_both_fine_and_a_mixture_is_not() {
        with("openshift_master_audit_config={\"enabled\": true}").is_clean();
        with("openshift_master_audit_config={'enabled': True}").is_clean();
        let mixed = with("openshift_master_audit_config={'enabled': true}");
        mixed.errs(RULE.id, &["openshift_master_audit_config"]);
        mixed.release("3.10").is_quiet(RULE.id);
        with("openshift_master_audit_config=enabled").errs(RULE.id, &["text, and not JSON"]);
    }
}
