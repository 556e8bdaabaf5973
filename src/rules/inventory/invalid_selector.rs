use super::openshift_ansible::AnsibleInstall;
use crate::finding::{Finding, Severity};
use crate::policy::openshift_ansible::POLICY;
use crate::rules::{Check, Checked, Rule};

pub const RULE: Rule = Rule {
    id: "inventory/invalid-selector",
    severity: Severity::Error,
    summary: "A node selector is not written as `key=value`.",
    explanation: "These variables are strings such as `region=infra,zone=a`. The playbook raises an error on a term \
        without `=`, and the master refuses such a default selector.",
    follows_from: &[],
    check: Check::Site(|install, findings| AnsibleInstall::check(install, findings, check)),
};

fn check(ansible: &AnsibleInstall<'_, '_>, findings: &mut Vec<Finding>) -> Checked {
    for set in POLICY.selectors.iter().filter_map(|name| ansible.setting(name)) {
        let Some(selector) = set.value.as_str().filter(|text| !set.value.is_unknown() && !text.trim().is_empty())
        else {
            continue;
        };
        let Some(term) = selector.split(',').map(str::trim).find(|term| !term.contains('=') && !term.is_empty()) else {
            continue;
        };
        let meant = term
            .split_once(':')
            .map_or_else(|| "key=value".to_owned(), |(key, value)| format!("{}={}", key.trim(), value.trim()));
        findings.push(
            Finding::error(
                format!("{} is not of the form key=value", set.name.value),
                set.value.span,
                format!("`{term}` has no `=`"),
            )
            .help(format!("The playbook, or the master, would refuse it. Write `{meant}`.")),
        );
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::RULE;
    use crate::rules::inventory::openshift_ansible::labs::with;

    #[test]
    fn a_colon_is_no_equals_sign() {
        let lab = with("osm_default_node_selector='tier: web'");
        lab.errs(RULE.id, &["`tier=web`"]);
        lab.finds_only(&[RULE.id]);
        with("osm_default_node_selector=''").is_clean();
    }
}
