use super::openshift_ansible::AnsibleInstall;
use crate::finding::{Finding, Severity};
use crate::policy::openshift_ansible::POLICY;
use crate::rules::{Check, Checked, Rule};
use crate::site::inventory::{Data, Value};
use crate::source::spelling;

pub const RULE: Rule = Rule {
    id: "inventory/invalid-identity-provider",
    severity: Severity::Error,
    summary: "An identity provider is one that the playbook refuses.",
    explanation: "`openshift_master_identity_providers` is a list, and each entry has a `name` and a known `kind`. \
        From 3.10 an htpasswd provider may not name its file, which is always `/etc/origin/master/htpasswd`. Before \
        3.10 it must name one.",
    follows_from: &[],
    check: Check::Site(|install, findings| AnsibleInstall::check(install, findings, check)),
};

fn check(ansible: &AnsibleInstall<'_, '_>, findings: &mut Vec<Finding>) -> Checked {
    let Some(set) = ansible.setting("openshift_master_identity_providers") else { return Ok(()) };
    if !set.value.entries().is_empty() {
        findings.push(
            Finding::error(
                "openshift_master_identity_providers is a mapping, not a list",
                set.name.span,
                "it has no `[` and `]`",
            )
            .help("The playbook would stop with `not a list`. Even a single provider goes in a list."),
        );
    }
    for provider in set.value.items().iter().filter(|provider| matches!(provider.value, Value::Map(_))) {
        if let Some(key) = ["kind", "name"].into_iter().find(|key| provider.get(key).is_none()) {
            let finding = Finding::error(format!("an identity provider has no `{key}`"), provider.span, "this one");
            findings.push(finding.help("The playbook would stop when it writes the masters' configuration."));
        }
        let Some(kind) = provider.get("kind").and_then(|kind| kind.text().into_known()) else { continue };
        if !POLICY.provider_kinds.contains(&kind.value) {
            let kinds = POLICY.provider_kinds.iter().map(String::as_str);
            let advice = match spelling::nearest(&kind.value, kinds.clone()) {
                Some(meant) => format!("Did you mean `{meant}`?"),
                None => format!("Use {}.", spelling::or_list(kinds)),
            };
            findings.push(
                Finding::error(
                    format!("there is no identity provider of the kind `{}`", kind.value),
                    kind.span,
                    "unknown kind",
                )
                .help(format!("The master would refuse its configuration. {advice}")),
            );
        } else if kind.value == "HTPasswdPasswordIdentityProvider" {
            findings.extend(htpasswd_file(ansible, provider));
        }
    }
    Ok(())
}

fn htpasswd_file(ansible: &AnsibleInstall<'_, '_>, provider: &Data) -> Option<Finding> {
    let is_file = |key: &str| matches!(key, "file" | "fileName" | "file_name" | "filename");
    let fixed = ansible.holds(POLICY.releases.fixed_htpasswd_file);
    match provider.entries().iter().find(|(key, _)| is_file(&key.value)) {
        Some((key, _)) if ansible.flag("openshift_master_manage_htpasswd", false) == Some(false) => Some(
            Finding::new(fixed.severity_for(Severity::Error)?, format!("the htpasswd provider sets `{}`", key.value), key.span, "remove this key")
                .help("From 3.10 the playbook stops with `HTPasswdPasswordIdentityProvider and filename is set`. The file is always /etc/origin/master/htpasswd."),
        ),
        None if !fixed.ever() => Some(
            Finding::warning("the htpasswd provider has no `filename`", provider.span, "before 3.10 it needs one")
                .help("The playbook would stop at the masters. Add `'filename': '/etc/origin/master/htpasswd'`."),
        ),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::RULE;
    use crate::rules::inventory::openshift_ansible::labs::{lab, legacy};

    #[test]
    fn the_htpasswd_file_is_named_only_before_3_10() {
        lab().replace("inventory", "'login'", "'filename': '/etc/x', 'login'").errs(RULE.id, &["`filename`"]);
        legacy().is_quiet(RULE.id);
        lab().release("3.9").warns(RULE.id, &["no `filename`"]);
    }

    #[test]
    fn providers_are_a_list_of_known_kinds() {
        lab().replace("inventory", "HTPasswdP", "HtpasswdP").errs(RULE.id, &["`HTPasswdPasswordIdentityProvider`"]);
        lab().replace("inventory", "=[{", "={").replace("inventory", "}]", "}").errs(RULE.id, &["not a list"]);
        lab().replace("inventory", "'name': 'local', ", "").errs(RULE.id, &["no `name`"]);
    }
}
