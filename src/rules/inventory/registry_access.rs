use super::openshift_ansible::AnsibleInstall;
use crate::finding::{Finding, Severity};
use crate::policy::openshift_ansible::POLICY;
use crate::rules::{Check, Checked, Rule};
use crate::site::Host;
use crate::site::inventory::{Data, Value};

pub const RULE: Rule = Rule {
    id: "inventory/registry-access",
    severity: Severity::Error,
    summary: "A registry has no credentials, or is not on the image policy's list.",
    explanation: "3.11 pulls enterprise images from `registry.redhat.io`, which needs `oreg_auth_user` and \
        `oreg_auth_password`. If an image policy lists the allowed registries, the image prefixes and the \
        insecure registries must be on it.",
    follows_from: &[],
    check: Check::Site(|install, findings| AnsibleInstall::check(install, findings, check)),
};

fn check(ansible: &AnsibleInstall<'_, '_>, findings: &mut Vec<Finding>) -> Checked {
    let Some(severity) = ansible.severity_for(POLICY.releases.registry_checks, Severity::Error) else { return Ok(()) };
    if let Some((list, patterns)) = allowed(ansible) {
        for set in POLICY.allow_listed.iter().filter_map(|name| ansible.setting(name)) {
            let mut registries =
                set.value.items().iter().chain([set.value]).filter_map(|item| item.text().into_known());
            let unlisted = registries.find(|registry| {
                let host = Host::of_url(&registry.value).0.to_string();
                !host.is_empty()
                    && !patterns
                        .iter()
                        .any(|pattern| matches(pattern.rsplit_once(':').map_or(pattern, |(name, _)| name), &host))
            });
            findings.extend(unlisted.map(|registry| {
                Finding::new(
                    severity,
                    format!("the registry in {} is not allowed by the image policy", set.name.value),
                    registry.span,
                    "this registry",
                )
                .label(list.span, "is not listed here")
                .help("The playbook would stop with `are not whitelisted by image policy configuration`.")
            }));
        }
    }
    let cause = match ansible.setting("oreg_url") {
        Some(url) => url.value.as_str().is_some_and(|text| text.contains("registry.redhat.io")).then_some(url),
        None => ansible.deployment_type().filter(|set| set.value.as_str() == Some("openshift-enterprise")),
    };
    let Some(cause) = cause.filter(|_| ansible.setting("oreg_auth_password").is_none()) else { return Ok(()) };
    ansible.require_variables()?;
    let finding = Finding::new(severity, "oreg_auth_password is not set", cause.value.span, "this pulls from registry.redhat.io")
        .help("3.11 stops with `oreg_auth_user and oreg_auth_password must be provided`. Set both, in a vaulted file, or point oreg_url at a mirror.");
    findings.push(ansible.with_near_miss(finding, "oreg_auth_password"));
    Ok(())
}

/// The list and its patterns, if there is one and all of it is known.
fn allowed<'a>(ansible: &AnsibleInstall<'_, 'a>) -> Option<(&'a Data, Vec<String>)> {
    let plain = ansible.setting("openshift_master_image_policy_allowed_registries_for_import").map(|set| set.value);
    let list = plain
        .or_else(|| ansible.setting("openshift_master_image_policy_config")?.value.get("allowedRegistriesForImport"))?;
    let Value::List(items) = &list.value else { return None };
    let patterns = items.iter().map(|item| item.get("domainName").unwrap_or(item).text().value);
    Some((list, patterns.collect::<Option<_>>()?))
}

/// `*` stands for any text. Other wildcards are rare enough to be taken as matching.
fn matches(pattern: &str, host: &str) -> bool {
    let Some((head, tail)) = pattern.split_once('*') else { return pattern == host || pattern.contains(['?', '[']) };
    let (middle, end) = tail.rsplit_once('*').unwrap_or(("", tail));
    let between = host.strip_prefix(head).and_then(|rest| rest.strip_suffix(end));
    between.is_some_and(|between| middle.split('*').all(|part| between.contains(part)))
}

#[cfg(test)]
mod tests {
    use super::RULE;
    use crate::rules::inventory::openshift_ansible::labs::{lab, with};

    #[test]
    fn enterprise_images_need_a_password_or_a_mirror() {
        let lab = lab().replace("inventory", "type=origin", "type=openshift-enterprise");
        lab.errs(RULE.id, &["oreg_auth_password"]);
        lab.clone().release("3.10").is_quiet(RULE.id);
        lab.append("inventory", "[OSEv3:vars]\noreg_url=mirror.example.test/ose-${component}:${version}\n").is_clean();
    }

    #[test]
    fn prefixes_must_be_on_the_list() {
        let pulling = |registry| {
            with(&format!(
                "openshift_master_image_policy_allowed_registries_for_import=['*.example.test:5000']\nopenshift_metrics_image_prefix={registry}/metrics/"
            ))
        };
        pulling("docker.io").errs(RULE.id, &["openshift_metrics_image_prefix"]);
        pulling("mirror.example.test").is_clean();
    }
}
