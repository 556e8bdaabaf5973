use super::openshift_ansible::AnsibleInstall;
use crate::finding::{Finding, Severity};
use crate::policy::openshift_ansible::POLICY;
use crate::rules::{Check, Checked, Rule};

pub const RULE: Rule = Rule {
    id: "inventory/ansible-version",
    severity: Severity::Error,
    summary: "The playbooks of this release do not run on this version of Ansible.",
    explanation: "3.9 and 3.10 need Ansible 2.4.3 to 2.7, and 3.11 needs 2.5.7 or later. Whether 3.11 runs on Ansible \
        2.7 or 2.8 depends on the date of the checkout, and it was never tested with 2.10, so those versions are \
        warnings. The version comes from `requirements.txt`, saved facts, or the output of `ansible --version`. A \
        range of versions is reported only if none of them would work.",
    follows_from: &[],
    check: Check::Site(|install, findings| AnsibleInstall::check(install, findings, check)),
};

fn check(ansible: &AnsibleInstall<'_, '_>, findings: &mut Vec<Finding>) -> Checked {
    let versions = &ansible.install.site.ansible_versions;
    if versions.is_empty() {
        return Err("no file gives the version of Ansible".into());
    }
    for version in versions {
        let unfit = POLICY
            .ansible
            .iter()
            .filter(|unfit| unfit.from <= version.first && unfit.below.is_none_or(|below| version.end <= below));
        let mut judged = unfit.filter_map(|unfit| Some((ansible.severity_for(unfit.releases, unfit.severity)?, unfit)));
        if let Some((severity, unfit)) = judged.next() {
            let verb = if severity == Severity::Error { "does" } else { "may" };
            let message =
                format!("openshift-ansible {} {verb} not run on Ansible {}", ansible.install.releases, version.written);
            let release = ansible.setting("openshift_release").map(|set| set.value.span);
            findings.push(
                Finding::new(severity, message, version.span, "this version")
                    .label(release, "the release")
                    .help(&unfit.help),
            );
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::RULE;
    use crate::rules::inventory::openshift_ansible::labs::lab;

    #[test]
    fn each_release_has_its_own_bounds() {
        let pinned = |version: &str| lab().write("requirements.txt", format!("ansible{version}\n"));
        pinned("==2.5.6").errs(RULE.id, &["2.5.6", "2.5.7"]);
        pinned("==2.7.1").warns(RULE.id, &["2.7.1"]);
        pinned("==2.8.0").warns(RULE.id, &["June 2019"]);
        pinned("==2.8.0").release("3.10").errs(RULE.id, &["below 2.8"]);
        for fit in ["==2.5.7", "==2.9.13", ">=2.4", "<2.8"] {
            pinned(fit).is_clean();
        }
        lab().remove("requirements.txt").skips(RULE.id, "version of Ansible");
    }
}
