use super::openshift_ansible::AnsibleInstall;
use crate::finding::{Finding, Severity};
use crate::policy::openshift_ansible::POLICY;
use crate::rules::grouped::grouped;
use crate::rules::{Check, Checked, Rule};
use crate::site::openshift_ansible::{COMPUTE_LABEL, INFRA_LABEL, INFRA_REGION, ROUTER_SELECTORS, selects};
use crate::source::spelling;

pub const RULE: Rule = Rule {
    id: "inventory/unmatched-selector",
    severity: Severity::Warning,
    summary: "No schedulable node fits the selector of the router, the registry or applications.",
    explanation: "The playbook does not check this, and the pods stay Pending. The router and the registry select \
        `node-role.kubernetes.io/infra=true`, or `region=infra` before 3.10; applications select the compute \
        label. It is a warning, since nodes can be labelled afterwards.",
    follows_from: &["inventory/unschedulable-master", "inventory/invalid-selector", "inventory/invalid-node-groups"],
    check: Check::Site(|install, findings| AnsibleInstall::check(install, findings, check)),
};

const REGISTRY_SELECTORS: [&str; 3] =
    ["openshift_hosted_registry_selector", "openshift_registry_selector", "openshift_hosted_infra_selector"];

fn check(ansible: &AnsibleInstall<'_, '_>, findings: &mut Vec<Finding>) -> Checked {
    ansible.require_hosts()?;
    ansible.require_variables()?;
    let by_groups = ansible.holds(POLICY.releases.node_groups).ever();
    let labelled = |host| Some((host, if by_groups { ansible.group_labels(host) } else { ansible.own_labels(host) }?));
    let Some(nodes) = ansible.nodes().map(labelled).collect::<Option<Vec<_>>>() else {
        return Err("the labels of some nodes are not known".into());
    };
    let Some(group) = ansible.inventory.group("nodes").filter(|_| !nodes.is_empty()) else { return Ok(()) };
    let is_recent = ansible.holds(POLICY.releases.sanity_checks).always();
    let infra = is_recent.then_some(if by_groups { INFRA_LABEL } else { INFRA_REGION });
    let is_managed = |switch| ansible.flag(switch, true) == Some(true);
    let workloads = [
        (
            "the router",
            &ROUTER_SELECTORS[..],
            infra,
            is_managed("openshift_hosted_manage_router") && ansible.setting("openshift_hosted_routers").is_none(),
        ),
        ("the registry", &REGISTRY_SELECTORS[..], infra, is_managed("openshift_hosted_manage_registry")),
        ("applications", &["osm_default_node_selector"][..], by_groups.then_some(COMPUTE_LABEL), true),
    ];
    let unmatched =
        workloads.into_iter().filter(|&(.., is_wanted)| is_wanted).filter_map(|(what, variables, default, _)| {
            let set = variables.iter().find_map(|name| ansible.setting(name));
            let selector = set.map_or(default.map(str::to_owned), |set| set.value.text().value)?;
            // Without node groups, the playbook hands out the role labels itself.
            if !by_groups && selector.contains("node-role.") {
                return None;
            }
            let mut fitting = nodes.iter().filter(|(_, labels)| selects(&selector, labels));
            let barred = fitting.clone().find_map(|(host, _)| ansible.unschedulable(host));
            let is_unmatched = fitting.all(|(host, _)| ansible.unschedulable(host).is_some());
            is_unmatched.then_some((selector, (what, set.map(|set| set.value.span), barred)))
        });
    for (selector, users) in grouped(unmatched) {
        let what = spelling::and_list(users.iter().map(|(what, ..)| what));
        let (_, written, barred) = users[0];
        let message = format!("no schedulable node has {selector}, for {what}");
        let finding = match written {
            Some(span) => Finding::warning(message, span, "the selector"),
            None => Finding::warning(message, group.name.span, "none of these fits the default selector"),
        };
        findings.push(
            finding
                .label(barred, "a node that fits is not schedulable")
                .label(group.name.span, "none of these fits")
                .help("The pods would stay Pending. Give a node that label, or change the selector."),
        );
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::RULE;
    use crate::rules::inventory::openshift_ansible::labs::{lab, legacy, with};

    #[test]
    fn the_router_needs_a_node() {
        let lab = lab().replace("inventory", "node-config-infra", "node-config-compute");
        lab.warns(RULE.id, &["infra=true", "the router and the registry"]);
        let selector = "[OSEv3:vars]\nopenshift_hosted_infra_selector=node-role.kubernetes.io/compute=true\n";
        lab.append("inventory", selector).is_clean();
        legacy().replace("inventory", "'infra'", "'edge'").warns(RULE.id, &["region=infra"]);
    }

    #[test]
    fn a_selector_of_ones_own_must_match() {
        with("osm_default_node_selector=region=primary").warns(RULE.id, &["region=primary", "applications"]);
    }
}
