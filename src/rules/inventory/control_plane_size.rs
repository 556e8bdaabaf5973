//! The roles of the nodes against the type of the cluster.

use super::fleet::fleet;
use crate::finding::{Finding, Severity};
use crate::infer::Install;
use crate::rules::{Check, Checked, Rule};
use crate::site::cluster::Role;
use crate::site::fleet::{FleetHost, Form};
use crate::source::{SortOn, spelling};

pub const RULE: Rule = Rule {
    id: "inventory/control-plane-size",
    severity: Severity::Error,
    summary: "The nodes' roles do not fit the cluster's type.",
    explanation: "A node without `role` is a master. The `clusterType` `SNO` needs exactly one master, and \
        `HostedControlPlane` must have none. `HighlyAvailableArbiter` needs two masters and an arbiter. Any other \
        cluster needs at least one master, and must have no arbiter.",
    follows_from: &[],
    check: Check::Site(check),
};

fn check(install: &Install<'_>, findings: &mut Vec<Finding>) -> Checked {
    let Some(fleet) = fleet(install) else { return Ok(()) };
    if matches!(fleet.form, Form::Resources | Form::Hosted) {
        return Ok(());
    }
    if !fleet.knows_all_hosts {
        return Err("some nodes or their roles are not known".into());
    }
    let (masters, arbiters) = (fleet.hosts_in(Role::ControlPlane), fleet.hosts_in(Role::Arbiter));
    let cluster_type = fleet.cluster_type.as_ref();
    let (needs, mut shown): (_, Vec<&FleetHost>) =
        match (cluster_type.map(|kind| kind.value.as_str()), masters.clone().count(), arbiters.clone().count()) {
            (Some("HostedControlPlane"), 0, 0) | (Some("HighlyAvailableArbiter"), 2.., 1..) => return Ok(()),
            (Some("HostedControlPlane"), 1.., _) => {
                ("a hosted control plane takes no master", masters.clone().collect())
            }
            (Some("HighlyAvailableArbiter"), ..) => {
                ("HighlyAvailableArbiter needs two masters and an arbiter", Vec::new())
            }
            (Some("SNO"), 0 | 2.., _) => ("SNO needs exactly one master", masters.clone().collect()),
            (_, _, 1..) if fleet.form == Form::ClusterInstance => {
                ("an arbiter needs `clusterType: HighlyAvailableArbiter`", arbiters.collect())
            }
            (_, 0, _) => ("a cluster needs at least one master", Vec::new()),
            _ => return Ok(()),
        };
    shown.sort_on(|host| !host.role_is_default);
    let label = |host: &&FleetHost| {
        let why = if host.role_is_default { " because it has no `role`" } else { "" };
        host.role.map(|role| (role.span, format!("{} is a {} node{why}", host.name, role.value)))
    };
    let declared = (cluster_type.map_or(fleet.span, |kind| kind.span), "the cluster is declared here".to_owned());
    let labels: Vec<_> = shown.iter().take(4).filter_map(label).chain([declared]).collect();
    let message = format!("{needs}, and {} has {}", install.name, spelling::count(masters.count(), "master"));
    let finding = Finding::error(message, labels[0].0, labels[0].1.clone()).labels(labels);
    findings.push(finding.help("The hub refuses the resource. Correct the nodes' `role`, or `clusterType`."));
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::RULE;
    use crate::testing::Lab;

    const TOWER: &str = "clusters/tower.yaml";
    const DOCK: &str = "clusters/dock.yaml";

    const ADDED: &str = "  - {hostName: spare, bmcAddress: 'redfish-virtualmedia://10.59.1.2/redfish/v1/Systems/1', \
        bmcCredentialsName: {name: n2}, bootMACAddress: '52:54:00:51:00:12', templateRefs: *node-templates}\n";

    #[test]
    fn a_node_without_a_role_is_a_second_master() {
        let lab = Lab::example("fleet").append(TOWER, ADDED);
        lab.finds_only(&[RULE.id]);
        lab.errs(RULE.id, &["exactly one master", "because it has no `role`"]);
        lab.replace(TOWER, "{hostName: spare,", "{hostName: spare, role: worker,").is_clean();
    }

    #[test]
    fn each_type_has_its_roles() {
        let worker = Lab::example("fleet").replace(TOWER, "role: master", "role: worker");
        worker.clone().drop_lines(TOWER, "clusterType").errs(RULE.id, &["at least one master"]);
        worker.replace(TOWER, "SNO", "HostedControlPlane").is_quiet(RULE.id);
        let arbiter = Lab::example("fleet").replace(DOCK, "role: master", "role: arbiter");
        arbiter.errs(RULE.id, &["an arbiter needs"]);
        let typed = |kind| Lab::example("fleet").replace(TOWER, "SNO", kind);
        typed("HostedControlPlane").errs(RULE.id, &["takes no master"]);
        typed("HighlyAvailableArbiter").errs(RULE.id, &["two masters and an arbiter"]);
        arbiter.replace(DOCK, "HighlyAvailable", "HighlyAvailableArbiter").is_quiet(RULE.id);
    }
}
