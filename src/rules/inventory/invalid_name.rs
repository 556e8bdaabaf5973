use super::openshift_ansible::AnsibleInstall;
use crate::finding::{Finding, Severity};
use crate::policy::openshift_ansible::POLICY;
use crate::rules::grouped::grouped;
use crate::rules::{Check, Checked, Rule};
use crate::site::Host;
use crate::site::inventory::Variable;
use crate::source::{placeholder, spelling};

pub const RULE: Rule = Rule {
    id: "inventory/invalid-name",
    severity: Severity::Error,
    summary: "A host's name, the masters' name or the routes' subdomain is not one that the cluster accepts.",
    explanation: "The master refuses a subdomain with capitals, a `*.` or anything else that is not a DNS name, and \
        the playbook refuses host name variables of more than 63 characters. An inventory name that has capitals or is \
        too long is only a warning, since the cluster uses the host's own name. If that has capitals too, the names of \
        a master's static pods are invalid.",
    follows_from: &[],
    check: Check::Site(|install, findings| AnsibleInstall::check(install, findings, check)),
};

const LONGEST: usize = 63;

fn check(ansible: &AnsibleInstall<'_, '_>, findings: &mut Vec<Finding>) -> Checked {
    let known = |set: Variable<'_>| {
        set.value.text().into_known().filter(|name| !name.value.is_empty() && !placeholder::is_unknown(&name.value))
    };
    if let Some(name) = ansible.setting("openshift_master_default_subdomain").and_then(known)
        && let Some(why) = fault(&name.value).or(has_capitals(&name.value).then_some("it must be in lower case"))
    {
        findings.push(
            Finding::error(format!("openshift_master_default_subdomain cannot be `{}`", name.value), name.span, why)
                .help("The master would not start, and log `routingConfig.subdomain: Invalid value`."),
        );
    }
    for variable in ["openshift_master_cluster_hostname", "openshift_master_cluster_public_hostname"] {
        let name = ansible.setting(variable).and_then(known);
        if let Some(name) =
            name.filter(|name| name.value.contains(['/', ':', ' ', '*']) && Host::new(&name.value).address().is_none())
        {
            findings.push(
                Finding::error(format!("{variable} is not a bare host name"), name.span, "only the name belongs here")
                    .help("The playbook adds `https://` and openshift_master_api_port itself, and would make URLs that nothing can parse."),
            );
        }
    }
    for variable in ["openshift_public_hostname", "openshift_hostname", "openshift_kubelet_name_override"] {
        let long = ansible.settings(variable).into_iter().filter_map(known).find(|name| name.value.len() > LONGEST);
        findings.extend(long.zip(ansible.severity_for(POLICY.releases.sanity_checks, Severity::Error)).map(
            |(name, severity)| {
                Finding::new(
                    severity,
                    format!("{variable} is longer than 63 characters"),
                    name.span,
                    format!("it has {}", name.value.len()),
                )
                .help("The playbook would stop with `must be 63 characters or less`.")
            },
        ));
    }

    // Beside an SSH address, a short name is only an alias.
    let is_own = |name: &str| name.contains('.') && !placeholder::is_unknown(name) && Host::new(name).name().is_some();
    let names = ansible.hosts_in(&["masters", "nodes", "etcd", "new_masters", "new_nodes"]).map(|host| &host.name);
    let doubtful = names.filter(|name| is_own(&name.value)).filter_map(|name| match &name.value {
        text if text.len() > LONGEST => Some((("more than 63 characters", "The playbook would silently use the host's address as its name. Shorten it."), name)),
        text if has_capitals(text) => Some((("capital letters", "Nodes register in lower case, so the playbook would not find their pods or certificate requests. Use lower case here and on the hosts."), name)),
        _ => None,
    });
    for ((what, help), names) in grouped(doubtful) {
        let message = format!("there are {what} in {}", spelling::and_list(names.iter().map(|name| &name.value)));
        findings.push(
            Finding::warning(message, names[0].span, "this name")
                .labels(names.iter().map(|name| (name.span, "and this")))
                .help(help),
        );
    }
    Ok(())
}

fn has_capitals(name: &str) -> bool {
    name.bytes().any(|byte| byte.is_ascii_uppercase())
}

fn fault(name: &str) -> Option<&'static str> {
    let is_label = |label: &str| {
        !label.is_empty()
            && label.trim_matches('-') == label
            && label.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'-')
    };
    match name {
        _ if name.starts_with("*.") => Some("leave the `*.` out"),
        _ if name.contains('#') => Some("in a :vars section, a comment becomes part of the value"),
        _ => {
            (!name.split('.').all(is_label)).then_some("only letters, digits, and `-` or `.` between them are allowed")
        }
    }
}

#[cfg(test)]
mod tests {
    use super::RULE;
    use crate::rules::inventory::openshift_ansible::labs::lab;

    #[test]
    fn the_subdomain_is_a_lower_case_name() {
        let named = |name| lab().replace("inventory", "=apps.", name);
        named("=Apps.").errs(RULE.id, &["lower case"]);
        named("=*.apps.").finds_only(&[RULE.id]);
        named("=${ENV}.").is_quiet(RULE.id);
        lab()
            .replace("inventory", "apps.okd.example.test", "apps.okd.example.test # ours")
            .errs(RULE.id, &["a comment"]);
    }

    #[test]
    fn host_names_are_bare_short_and_in_lower_case() {
        lab().replace("inventory", "=console.", "=https://console.").errs(RULE.id, &["bare host name"]);
        lab().replace("inventory", "infra1", "Infra1").warns(RULE.id, &["capital", "Infra1"]);
        lab().replace("inventory", "infra1", &"a".repeat(47)).warns(RULE.id, &["more than 63"]);
        lab().replace("inventory", "infra1", &"a".repeat(46)).is_quiet(RULE.id);
        let long = format!("node-config-infra openshift_public_hostname={}.example.test", "a".repeat(51));
        lab().replace("inventory", "node-config-infra", &long).errs(RULE.id, &["it has 64"]);
    }
}
