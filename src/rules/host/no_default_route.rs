use super::system::each_snapshot;
use crate::finding::{Finding, Severity};
use crate::infer::Install;
use crate::rules::{Check, Checked, Rule};
use crate::site::system::snapshot::Purpose::{Bastion, Hypervisor, LoadBalancer, Node};

pub const RULE: Rule = Rule {
    id: "host/no-default-route",
    severity: Severity::Error,
    summary: "A machine has no default route.",
    explanation: "openshift-ansible finds a node's address by its default route, and fails without one even on a \
        network with no way out. For a machine that is not a node it is a warning, since that machine can reach only \
        its own subnets.",
    follows_from: &[],
    check: Check::Site(check),
};

fn check(install: &Install<'_>, findings: &mut Vec<Finding>) -> Checked {
    each_snapshot(install, &[Bastion, Hypervisor, LoadBalancer, Node], "its routes", |host, state| {
        let (route, is_node) = (state.has_default_route?, state.purpose.value == Node);
        let symptom =
            if is_node { "The playbook would find no address for it." } else { "It reaches only its own subnets." };
        findings.extend((!route.value).then(|| {
            Finding::new(
                Severity::error_if(is_node),
                format!("{host} has no default route"),
                route.span,
                "none of these has one",
            )
            .help(format!("{symptom} Give its main interface a gateway."))
        }));
        Some(())
    })
}

#[cfg(test)]
mod tests {
    use super::RULE;
    use crate::rules::host::fixtures::*;

    #[test]
    fn an_unread_table_is_not_an_empty_one() {
        snapshot("node", json!({ "interfaces": [] })).errs(RULE.id, &["app2"]);
        snapshot("node", json!({ "interfaces": null })).skips(RULE.id, "its routes");
    }
}
