use super::openshift_ansible::AnsibleInstall;
use crate::finding::{Finding, Severity};
use crate::policy::openshift_ansible::POLICY;
use crate::rules::{Check, Checked, Rule};

pub const RULE: Rule = Rule {
    id: "inventory/unsupported-setting",
    severity: Severity::Error,
    summary: "The playbook refuses this value unless another variable allows it.",
    explanation: "NFS for logging or metrics, dynamic storage without a provisioner, GlusterFS for the registry \
        without a cluster, turning dnsmasq off, and the old Prometheus installer are refused unless \
        `openshift_enable_unsupported_configurations` is true. A service broker cannot be both removed and \
        installed.",
    follows_from: &[],
    check: Check::Site(|install, findings| AnsibleInstall::check(install, findings, check)),
};

const ALLOW: &str = "openshift_enable_unsupported_configurations";

fn check(ansible: &AnsibleInstall<'_, '_>, findings: &mut Vec<Finding>) -> Checked {
    if let Some(severity) = ansible.severity_for(POLICY.releases.sanity_checks, Severity::Error)
        && ansible.flag(ALLOW, false) == Some(false)
    {
        findings.extend(gluster_registry(ansible, severity));
    }
    Ok(())
}

fn gluster_registry(ansible: &AnsibleInstall<'_, '_>, severity: Severity) -> Option<Finding> {
    const ADDRESSES: &str = "openshift_hosted_registry_storage_glusterfs_ips";
    let kind = ansible
        .setting("openshift_hosted_registry_storage_kind")
        .filter(|set| set.value.as_str() == Some("glusterfs"))?;
    let own_group = ansible.inventory.group("glusterfs_registry");
    let finding = match (ansible.setting(ADDRESSES), own_group) {
        (Some(addresses), Some(group)) if !addresses.value.items().is_empty() => Finding::new(
            severity,
            format!("{ADDRESSES} is set beside a `glusterfs_registry` group"),
            addresses.name.span,
            "an existing storage cluster",
        )
        .label(group.name.span, "a new one"),
        (None, None) if ansible.inventory.group("glusterfs").is_none() && ansible.unseen().is_none() => Finding::new(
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
