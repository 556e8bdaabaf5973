use super::openshift_ansible::AnsibleInstall;
use crate::finding::{Finding, Severity};
use crate::policy::openshift_ansible::POLICY;
use crate::rules::{Check, Checked, Rule};
use crate::site::inventory::{Data, Value};
use crate::source::placeholder;
use ipnetwork::IpNetwork;

pub const RULE: Rule = Rule {
    id: "inventory/invalid-value",
    severity: Severity::Error,
    summary: "A variable has a value that the playbook or the cluster refuses.",
    explanation: "This covers the variables with a fixed set of values, the pod and service networks, the length of a \
        node's subnet, the session secrets, and GlusterFS images without a tag on 3.10.",
    follows_from: &[],
    check: Check::Site(|install, findings| AnsibleInstall::check(install, findings, check)),
};

fn check(ansible: &AnsibleInstall<'_, '_>, findings: &mut Vec<Finding>) -> Checked {
    networks(ansible, findings);
    findings.extend(session_secrets(ansible));
    Ok(())
}

fn networks(ansible: &AnsibleInstall<'_, '_>, findings: &mut Vec<Finding>) {
    const INGRESS: &str = "openshift_master_ingress_ip_network_cidr";
    let cluster = ansible.install.cluster;
    for set in
        ["osm_cluster_network_cidr", "openshift_portal_net", INGRESS].iter().filter_map(|name| ansible.setting(name))
    {
        let Some(text) = set.value.text().value.filter(|text| !text.is_empty() && !placeholder::is_unknown(text))
        else {
            continue;
        };
        let Some(network) = text.parse::<IpNetwork>().ok().filter(|_| text.contains('/')) else {
            let finding = Finding::error(
                format!("{} is not a network", set.name.value),
                set.value.span,
                "write an address, `/` and a prefix length",
            );
            findings.push(finding.help("The master would not start, and log `invalid CIDR address`."));
            continue;
        };
        let mut subnets = cluster.into_iter().flat_map(|cluster| cluster.subnets());
        if let Some(other) =
            subnets.find(|other| set.name.value == INGRESS && network.prefix() < 32 && other.overlaps(network))
        {
            findings.push(
                Finding::warning(
                    format!("the ingress addresses {network} overlap {other}"),
                    set.value.span,
                    "set here",
                )
                .label(other.span, other.caption())
                .help("A service's outside address could be one that is already in use. Choose a free range."),
            );
        }
    }
    let pods = cluster.and_then(|cluster| cluster.pod_networks.first());
    if let Some((network, prefix)) = pods.and_then(|pods| Some((pods.network, pods.host_prefix?)))
        && (prefix.value < network.value.prefix() || prefix.value > 30)
    {
        let message = format!("osm_host_subnet_length gives each node a /{} out of {}", prefix.value, network.value);
        findings.push(
            Finding::error(message, prefix.span, "this counts host bits; it is not a prefix length")
                .label((!network.is_default).then_some(network.span), "the pod network")
                .help("The SDN would not start. The default, 9, gives each node a /23."),
        );
    }
}

fn session_secrets(ansible: &AnsibleInstall<'_, '_>) -> Option<Finding> {
    let severity = ansible.severity_for(POLICY.releases.session_secrets, Severity::Error)?;
    let signing = ansible.setting("openshift_master_session_auth_secrets");
    let encrypting = ansible.setting("openshift_master_session_encryption_secrets");
    let fault = |message: String, span, symptom: &str| {
        Some(Finding::new(severity, message, span, "here").help(format!("The playbook would stop with `{symptom}`.")))
    };
    let unpaired = || "the session's auth and encryption secrets are not two lists of one length".to_owned();
    let (Some(signing), Some(encrypting)) = (signing, encrypting) else {
        return fault(
            unpaired(),
            signing.or(encrypting).filter(|_| ansible.unseen().is_none())?.name.span,
            "are equal length lists",
        );
    };
    let lists = [signing.value, encrypting.value];
    if lists.iter().all(|list| matches!(list.value, Value::List(_))) && lists[0].items().len() != lists[1].items().len()
    {
        return fault(unpaired(), encrypting.name.span, "are equal length lists");
    }
    let has = |list: &Data, is_unfit: fn(usize) -> bool| {
        list.items().iter().filter_map(|secret| secret.text().value).any(|secret| is_unfit(secret.chars().count()))
    };
    let (name, wanted) = if has(signing.value, |length| length < 32) {
        (signing.name, "at least 32")
    } else if has(encrypting.value, |length| !matches!(length, 16 | 24 | 32)) {
        (encrypting.name, "16, 24 or 32")
    } else {
        return None;
    };
    fault(format!("a secret in {} does not have {wanted} characters", name.value), name.span, "Invalid secret in")
}

#[cfg(test)]
mod tests {
    use super::RULE;
    use crate::rules::inventory::openshift_ansible::labs::{lab, with};

    #[test]
    fn a_choice_must_be_one_of_its_values() {
        lab().replace("inventory", "type=origin", "type=okd").errs(RULE.id, &["origin or openshift-enterprise"]);
        with("os_sdn_network_plugin_name=redhat/openshift-ovs-multitennant").warns(RULE.id, &["multitenant`"]);
        with("openshift_master_oauth_grant_method=prompt").is_clean();
    }

    #[test]
    fn networks_are_networks_and_the_length_counts_host_bits() {
        with("openshift_portal_net=172.30.0.0").errs(RULE.id, &["not a network"]);
        with("osm_host_subnet_length=23").errs(RULE.id, &["/9"]);
        with("osm_host_subnet_length=8").is_clean();
        with("openshift_master_ingress_ip_network_cidr=172.30.8.0/24").warns(RULE.id, &["service network"]);
    }

    #[test]
    fn session_secrets_come_in_pairs_of_the_right_length() {
        let signing = format!("openshift_master_session_auth_secrets=['{}']", "a".repeat(32));
        let both = |length| {
            with(&format!("{signing}\nopenshift_master_session_encryption_secrets=['{}']", "b".repeat(length)))
        };
        with(&signing).errs(RULE.id, &["two lists"]);
        both(20).errs(RULE.id, &["16, 24 or 32"]);
        both(24).is_quiet(RULE.id);
        both(24).replace("inventory", "aa']", "a']").errs(RULE.id, &["at least 32"]);
        both(24).replace("inventory", "b']", "b', 'c']").errs(RULE.id, &["equal length lists"]);
    }

    #[test]
    fn gluster_images_need_tags_on_3_10() {
        let lab = with("openshift_storage_glusterfs_image=gluster/gluster-centos");
        lab.is_clean();
        lab.release("3.10").errs(RULE.id, &["no tag"]);
    }
}
