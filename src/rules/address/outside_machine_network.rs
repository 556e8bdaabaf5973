use crate::finding::{Finding, Severity};
use crate::infer::{Install, Node};
use crate::rules::grouped::agreeing;
use crate::rules::{Check, Checked, Rule, reasons};
use crate::site::cluster::{Method, Role};
use crate::source::spelling;

pub const RULE: Rule = Rule {
    id: "address/outside-machine-network",
    severity: Severity::Error,
    summary: "A node has no address in the machine network.",
    explanation: "The agent installer stops with `Host does not belong to machine network CIDRs`, and a cluster with \
        VIPs needs its control plane in the VIPs' network. Both are errors. Without VIPs, the agent installer accepts \
        workers outside the machine network. In a user-provisioned install, etcd may pick the wrong interface, and the \
        proxy's exceptions do not cover the nodes. That is a warning, or a note if `machineNetwork` is left at its \
        default.",
    follows_from: &["address/dns-mismatch"],
    check: Check::Site(check),
};

fn check(install: &Install<'_>, findings: &mut Vec<Finding>) -> Checked {
    if matches!(install.method, Method::Cloud | Method::OpenshiftAnsible) {
        return Ok(());
    }
    let networks = &install.cluster.ok_or(reasons::NO_CLUSTER)?.machine_networks;
    let first = networks.first().ok_or("the machine network is not known")?;
    if install.nodes.iter().all(|node| node.address.is_none()) {
        return Err(reasons::NO_NODES.into());
    }
    let is_outside = |node: &&Node<'_>| {
        let may_have_more = node.is_static()
            && node.machines.iter().flat_map(|machine| machine.interfaces()).any(|interface| {
                interface.dhcp.is_some() || interface.addresses.iter().any(|address| address.value.is_none())
            });
        let is_inside = |address| networks.iter().any(|network| network.value.contains(address));
        let known = if node.assigned.is_empty() { node.addresses().collect() } else { node.assigned.clone() };
        node.address.is_some() && !may_have_more && !known.iter().any(|address| is_inside(address.value))
    };
    let outside: Vec<&Node<'_>> = install.present_nodes().filter(is_outside).collect();
    if outside.is_empty() {
        return Ok(());
    }
    // Behind the user's own balancer, the agent installer holds only the rendezvous host to it.
    let is_exempt = install.method == Method::AgentNone && outside.iter().all(|node| !node.is(Role::ControlPlane));
    let is_enforced = (!install.site.agent_configs.is_empty() && !is_exempt)
        || install.method == Method::AgentVip
        || (install.method == Method::SingleNode && !install.site.fleet_clusters.is_empty())
        || (install.method == Method::Ipi
            && !first.is_default
            && outside.iter().any(|node| node.is(Role::ControlPlane) && node.is_static()));
    let severity = match is_enforced && outside.iter().any(|node| !node.assigned.is_empty()) {
        true => Severity::Error,
        false if first.is_default && !is_enforced => Severity::Note,
        false => Severity::Warning,
    };
    let listed = spelling::and_list(networks.iter().map(|network| network.value));
    let are_all = outside.len() == install.present_nodes().count() && outside.len() > 1;
    let whom = if are_all { "the nodes".to_owned() } else { spelling::and_list(&outside) };
    let message = format!("{whom} {} outside the machine network, {listed}", agreeing(&outside, "lies", "lie"));
    let network = (
        first.span,
        if first.is_default {
            format!("no machine network is given, so it is {listed}")
        } else {
            "the machine network".to_owned()
        },
    );
    let nodes = outside
        .iter()
        .take(3)
        .filter_map(|node| node.address.map(|address| (address.span, format!("{node} is {}", address.value))));
    let mut labels: Vec<_> = nodes.collect();
    labels.insert(if are_all { 0 } else { 1 }, network);
    let symptom = if is_enforced {
        "The install would stop at `Host does not belong to machine network CIDRs`."
    } else {
        "etcd may pick the wrong interface, and a proxy would get the nodes' traffic."
    };
    findings.push(
        Finding::new(severity, message, labels[0].0, labels[0].1.clone())
            .labels(labels)
            .help(format!("{symptom} List the nodes' subnet under `machineNetwork`.")),
    );
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::RULE;
    use crate::testing::Lab;

    const CONFIG: &str = "install-config.yaml";

    #[test]
    fn a_mistyped_network_is_one_finding() {
        let lab = Lab::dnsmasq().replace(CONFIG, "10.10.0.0/24", "10.1.0.0/24");
        lab.warns(RULE.id, &["the nodes lie outside", "10.1.0.0/24"]);
        lab.finds_only(&[RULE.id]);
    }

    #[test]
    fn only_the_nodes_outside_are_named() {
        Lab::dnsmasq().replace(CONFIG, "10.10.0.0/24", "10.10.0.0/28").warns(RULE.id, &["worker0 and worker1 lie"]);
        Lab::dnsmasq().replace(CONFIG, "10.10.0.0/24", "10.10.0.0/27").is_quiet(RULE.id);
    }

    #[test]
    fn the_default_is_advice() {
        Lab::dnsmasq()
            .replace(CONFIG, "  machineNetwork:\n    - cidr: 10.10.0.0/24\n", "")
            .notes(RULE.id, &["10.0.0.0/16"]);
    }

    #[test]
    fn an_agent_install_without_vips_may_have_workers_elsewhere() {
        let worker = "- hostname: far\n  role: worker\n  networkConfig:\n    interfaces:\n    - {name: eno1, type: ethernet, ipv4: {enabled: true, address: [{ip: 10.99.0.5, prefix-length: 24}]}}\n";
        let with_worker =
            |example| Lab::example(example).replace("agent-config.yaml", "hosts:\n", &format!("hosts:\n{worker}"));
        with_worker("agent-none").warns(RULE.id, &["far"]);
        with_worker("agent-vip").errs(RULE.id, &["far"]);
    }
}
