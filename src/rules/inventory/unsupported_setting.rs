use super::subject::Subject;
use crate::finding::{Finding, Severity};
use crate::policy::openshift_ansible::POLICY;
use crate::rules::grouped::agreeing;
use crate::rules::{Check, Checked, Rule};
use crate::source::spelling;

pub const RULE: Rule = Rule {
    id: "inventory/unsupported-setting",
    severity: Severity::Error,
    summary: "The playbook refuses this value unless another variable allows it.",
    explanation: "NFS for logging or metrics, dynamic storage without a provisioner, GlusterFS for the registry \
        without a cluster, turning dnsmasq off, and the old Prometheus installer are refused unless \
        `openshift_enable_unsupported_configurations` is true. A service broker cannot be both removed and \
        installed.",
    follows_from: &[],
    check: Check::Site(|install, findings| Subject::judge(install, findings, check)),
};

const ALLOW: &str = "openshift_enable_unsupported_configurations";

fn check(subject: &Subject<'_, '_>, findings: &mut Vec<Finding>) -> Checked {
    for refused in &POLICY.refused {
        let (switch, passes) = (&refused.unless.0, refused.unless.1);
        let sets = refused.variables.iter().flat_map(|name| subject.settings(name));
        let sets: Vec<_> = sets.filter(|set| super::openshift_ansible::has_value(set.value, &refused.value)).collect();
        let Some(first) = sets.first().filter(|_| subject.flag(switch, !passes) == Some(!passes)) else { continue };
        let Some(severity) = subject.severity_for(refused.releases, Severity::Error) else { continue };
        let names = spelling::and_list(sets.iter().map(|set| set.name.value));
        let message =
            format!("{names} {} `{}`, which {} refuses", agreeing(&sets, "is", "are"), refused.value, refused.releases);
        findings.push(
            Finding::new(severity, message, first.value.span, "set here")
                .labels(sets.iter().map(|set| (set.value.span, "and here")))
                .help(format!("{} Change it, or set {switch}={passes}.", refused.symptom)),
        );
    }
    if let Some(severity) = subject.severity_for(POLICY.releases.sanity_checks, Severity::Error)
        && subject.flag(ALLOW, false) == Some(false)
    {
        findings.extend(dynamic_storage(subject, severity));
        findings.extend(gluster_registry(subject, severity));
    }
    Ok(())
}

fn dynamic_storage(subject: &Subject<'_, '_>, severity: Severity) -> Option<Finding> {
    let is_kind = |name: &str| name.starts_with("openshift_") && name.ends_with("_storage_kind");
    let set = subject
        .definitions()
        .into_iter()
        .find(|set| is_kind(set.name.value) && set.value.as_str() == Some("dynamic"))?;
    let is_refused = subject.flag("dynamic_volumes_check", true)?
        && !subject.flag("openshift_master_dynamic_provisioning_enabled", false)?
        && subject.setting("openshift_cloudprovider_kind").is_none();
    is_refused.then(|| {
        Finding::new(severity, format!("{} is `dynamic`, and nothing provisions volumes", set.name.value), set.value.span, "set here")
            .help("The playbook would stop with `Using a storage kind of 'dynamic' without`. Set openshift_cloudprovider_kind, or openshift_master_dynamic_provisioning_enabled=true.")
    })
}

fn gluster_registry(subject: &Subject<'_, '_>, severity: Severity) -> Option<Finding> {
    const ADDRESSES: &str = "openshift_hosted_registry_storage_glusterfs_ips";
    let kind = subject
        .setting("openshift_hosted_registry_storage_kind")
        .filter(|set| set.value.as_str() == Some("glusterfs"))?;
    let own_group = subject.inventory.group("glusterfs_registry");
    let finding = match (subject.setting(ADDRESSES), own_group) {
        (Some(addresses), Some(group)) if !addresses.value.items().is_empty() => Finding::new(
            severity,
            format!("{ADDRESSES} is set beside a `glusterfs_registry` group"),
            addresses.name.span,
            "an existing storage cluster",
        )
        .label(group.name.span, "a new one"),
        (None, None) if subject.inventory.group("glusterfs").is_none() && subject.unseen().is_none() => Finding::new(
            severity,
            "the registry is stored on glusterfs, and no such cluster is given",
            kind.value.span,
            "set here",
        ),
        _ => return None,
    };
    Some(finding.help(format!("The playbook would stop with `is not allowed`. Give either a `glusterfs_registry` or `glusterfs` group, or {ADDRESSES}.")))
}

#[cfg(test)]
mod tests {
    use super::RULE;
    use crate::rules::inventory::openshift_ansible::labs::with;

    #[test]
    fn nfs_is_refused_by_release_unless_it_is_allowed() {
        with("openshift_logging_storage_kind=nfs").errs(RULE.id, &["openshift_logging_storage_kind"]);
        with("openshift_logging_storage_kind=nfs\nopenshift_enable_unsupported_configurations=True").is_clean();
        with("openshift_hosted_registry_storage_kind=nfs").is_clean();
        with("openshift_hosted_registry_storage_kind=nfs").release("3.10").errs(RULE.id, &["`nfs`"]);
    }

    #[test]
    fn storage_needs_something_to_provide_it() {
        with("openshift_metrics_storage_kind=dynamic").errs(RULE.id, &["nothing provisions"]);
        with("openshift_metrics_storage_kind=dynamic\nopenshift_cloudprovider_kind=gce").is_clean();
        with("openshift_hosted_registry_storage_kind=glusterfs").errs(RULE.id, &["no such cluster"]);
    }

    #[test]
    fn a_broker_is_installed_unless_that_is_turned_off() {
        with("ansible_service_broker_remove=yes").errs(RULE.id, &["ansible_service_broker_install=false"]);
        with("ansible_service_broker_remove=yes\nansible_service_broker_install=no").is_clean();
    }
}
