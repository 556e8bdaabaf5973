use super::openshift_ansible::AnsibleInstall;
use crate::finding::{Finding, Severity};
use crate::policy::openshift_ansible::POLICY;
use crate::rules::{Check, Checked, Rule};
use crate::source::spelling;

pub const RULE: Rule = Rule {
    id: "inventory/several-network-plugins",
    severity: Severity::Error,
    summary: "More than one network plugin is turned on.",
    explanation: "`openshift_use_openshift_sdn` is true unless it is set to false, so turning another plugin on is not \
        enough.",
    follows_from: &[],
    check: Check::Site(|install, findings| AnsibleInstall::check(install, findings, check)),
};

const SDN: &str = "openshift_use_openshift_sdn";

fn check(ansible: &AnsibleInstall<'_, '_>, findings: &mut Vec<Finding>) -> Checked {
    let is_on = |name: &str| ansible.flag(name, name == SDN) == Some(true);
    let others = POLICY.network_plugins.iter().filter(|(name, _)| is_on(name));
    let others: Vec<_> = others
        .filter_map(|(name, &releases)| {
            Some((ansible.setting(name)?, ansible.severity_for(releases, Severity::Error)?))
        })
        .collect();
    let has_sdn = is_on(SDN);
    let Some(&(first, severity)) = others.first().filter(|_| has_sdn || others.len() > 1) else { return Ok(()) };
    let names = spelling::and_list(others.iter().map(|(set, _)| set.name.value).chain(has_sdn.then_some(SDN)));
    let advice = if has_sdn { format!("Set {SDN}=false; it is true by default.") } else { "Keep one.".to_owned() };
    findings.push(
        Finding::new(severity, format!("{names} are on together"), first.name.span, "this turns one network plugin on")
            .labels(
                others
                    .iter()
                    .map(|(set, _)| *set)
                    .chain(ansible.setting(SDN).filter(|_| has_sdn))
                    .map(|set| (set.name.span, "another")),
            )
            .help(format!("The playbook would stop with `Only one of must be true`. {advice}")),
    );
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::RULE;
    use crate::rules::inventory::openshift_ansible::labs::with;

    #[test]
    fn the_sdn_is_on_until_it_is_turned_off() {
        with("openshift_use_flannel=yes")
            .errs(RULE.id, &["openshift_use_flannel", "openshift_use_openshift_sdn=false"]);
        with("openshift_use_flannel=yes\nopenshift_use_openshift_sdn=false").is_clean();
    }
}
