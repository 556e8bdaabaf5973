use super::openshift_ansible::AnsibleInstall;
use crate::finding::{Finding, Severity};
use crate::policy::openshift_ansible::{POLICY, meant_variable};
use crate::rules::grouped::grouped;
use crate::rules::{Check, Checked, Rule};
use crate::source::spelling;

pub const RULE: Rule = Rule {
    id: "inventory/misspelt-variable",
    severity: Severity::Warning,
    summary: "A variable's name looks like a misspelling of one that openshift-ansible reads.",
    explanation: "Ansible accepts any name, so a misspelt variable is silently ignored and the default applies. A name \
        is reported if it is within two letters of one in common use. An unknown name in \
        `openshift_disable_check` is a warning if it is a typo for a real check, and otherwise a note.",
    follows_from: &[
        "inventory/missing-variable",
        "inventory/no-node-group",
        "inventory/removed-variable",
        "inventory/no-cluster-hostname",
        "inventory/registry-access",
    ],
    check: Check::Site(|install, findings| AnsibleInstall::check(install, findings, check)),
};

fn check(ansible: &AnsibleInstall<'_, '_>, findings: &mut Vec<Finding>) -> Checked {
    let definitions = ansible.definitions();
    for (name, places) in grouped(definitions.iter().map(|set| (set.name.value, set.name.span))) {
        let Some(meant) = meant_variable(name) else { continue };
        // A variable of the user's own may feed another.
        let file = ansible.install.sources.file(places[0].file);
        if file.text.split("{{").skip(1).any(|rest| rest.split("}}").next().is_some_and(|inner| inner.contains(name))) {
            continue;
        }
        findings.push(
            Finding::warning(format!("openshift-ansible reads no variable {name}"), places[0], "this is ignored")
                .labels(places.iter().map(|&span| (span, "and this")))
                .help(format!("Did you mean `{meant}`?")),
        );
    }
    if let Some(set) = ansible.setting("openshift_disable_check") {
        let texts =
            set.value.items().iter().chain([set.value]).filter_map(|item| item.text().value).collect::<Vec<_>>();
        let names = texts.iter().flat_map(|text| text.split(',')).map(str::trim);
        for name in names
            .filter(|&name| !name.is_empty() && name != "*" && POLICY.health_checks.iter().all(|check| check != name))
        {
            let message = format!("there is no health check `{name}` to disable");
            let label = "the name is ignored";
            findings.push(match spelling::nearest(name, POLICY.health_checks.iter().map(String::as_str)) {
                Some(meant) if strsim::damerau_levenshtein(name, meant) <= 2 => {
                    Finding::warning(message, set.value.span, label)
                        .help(format!("The check would run. Did you mean `{meant}`?"))
                }
                _ => Finding::note(message, set.value.span, label),
            });
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::RULE;
    use crate::rules::inventory::openshift_ansible::labs::with;

    #[test]
    fn a_typo_is_told_from_a_name_of_ones_own() {
        with("openshift_metrics_instal_metrics=true").warns(RULE.id, &["`openshift_metrics_install_metrics`"]);
        with("openshift_lab_owner=platform").is_clean();
        with("openshift_domain=a\nopenshift_releases=3\nnote={{ openshift_releases }}").is_clean();
    }

    #[test]
    fn a_misspelt_check_still_runs() {
        with("openshift_disable_check=docker_storage, memory_availabilty").warns(RULE.id, &["`memory_availability`"]);
        with("openshift_disable_check=docker_storage,kernel").notes(RULE.id, &["`kernel`"]);
    }
}
