//! A node IP hint that picks no subnet.

use std::net::IpAddr;

use crate::finding::{Finding, Severity};
use crate::infer::Install;
use crate::rules::{Check, Checked, Rule};
use crate::source::Spanned;

pub const RULE: Rule = Rule {
    id: "host/node-ip-hint",
    severity: Severity::Warning,
    summary: "`NODEIP_HINT` is a node's own address, or lies in no node's subnet.",
    explanation: "A node with several interfaces chooses the address from which it would reach the address in \
        `NODEIP_HINT`. The hint should be another address of that subnet, such as its gateway. Otherwise the kubelet \
        may choose the wrong interface, and the node is not reached where it is expected.",
    follows_from: &[],
    check: Check::Site(check),
};

fn check(install: &Install<'_>, findings: &mut Vec<Finding>) -> Checked {
    let hints = install.site.machine_configs.iter().filter_map(|config| config.node_ip_hint?.into_known());
    findings.extend(hints.filter_map(|hint| misplaced(install, hint)).map(Finding::merging));
    Ok(())
}

fn misplaced(install: &Install<'_>, hint: Spanned<IpAddr>) -> Option<Finding> {
    const HELP: &str = "The kubelet may choose another interface. Use an address of the nodes' subnet that no node has, such as the gateway.";
    let mut addresses = install.nodes.iter().flat_map(|node| node.addresses().map(move |address| (node, address)));
    if let Some((node, own)) = addresses.find(|(_, address)| address.value == hint.value) {
        let finding = Finding::warning(
            format!("NODEIP_HINT is {}, the address of {node} itself", hint.value),
            hint.span,
            "the hint",
        );
        return Some(finding.label(own.span, "the node's address").help(HELP));
    }
    let machines = || install.nodes.iter().flat_map(|node| &node.machines);
    let is_all_known = install.nodes.iter().all(|node| node.is_static())
        && machines().flat_map(|machine| machine.interfaces()).all(|interface| {
            interface.dhcp.is_none() && interface.addresses.iter().all(|address| address.value.is_some())
        });
    let mut subnets: Vec<_> = machines().flat_map(|machine| machine.addresses()).collect();
    if !is_all_known || subnets.is_empty() {
        // Only the machine network can speak for addresses that come by DHCP.
        let mut stated = install.cluster?.stated_machine_networks().peekable();
        stated.peek()?;
        subnets.extend(stated.map(|network| network.span.holding(network.value)));
    }
    let first = subnets.first().filter(|_| !subnets.iter().any(|subnet| subnet.value.contains(hint.value)))?;
    let finding = Finding::warning(
        format!("NODEIP_HINT is {}, which lies in no node's subnet", hint.value),
        hint.span,
        "the hint",
    );
    Some(finding.label(first.span, "the nodes are here").help(HELP))
}

#[cfg(test)]
mod tests {
    use super::RULE;
    use crate::rules::host::links::fixtures::*;

    fn hinting(address: &str) -> crate::testing::Lab {
        let file = format!(
            "      - path: /etc/default/nodeip-configuration\n        contents:\n          source: data:,NODEIP_HINT%3D{address}\n"
        );
        jumbo().append("openshift/99-master-time.yaml", &file)
    }

    #[test]
    fn the_hint_is_another_address_of_the_subnet() {
        hinting("10.70.0.11").warns(RULE.id, &["cp1 itself"]);
        hinting("10.71.0.1").warns(RULE.id, &["no node's subnet"]);
        hinting("10.70.0.1").is_quiet(RULE.id);
    }
}
