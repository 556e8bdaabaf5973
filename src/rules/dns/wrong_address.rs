use std::net::IpAddr;

use super::prerequisites::has_dns;
use super::stated_address;
use crate::finding::{Finding, Severity, Subject};
use crate::infer::{Install, NeededName, Node};
use crate::policy::needs::Front;
use crate::rules::grouped::{agreeing, grouped};
use crate::rules::{Check, Checked, Rule};
use crate::site::cluster::{Method, Role};
use crate::source::{Span, Spanned, spelling};

pub const RULE: Rule = Rule {
    id: "dns/wrong-address",
    severity: Severity::Error,
    summary: "One of the cluster's names leads somewhere that cannot serve it.",
    explanation: "With VIPs, each name must lead to its own VIP. On a single-node cluster it must lead to that node, \
        and otherwise to the load balancer. A name that leads to the bootstrap machine stops working when that machine \
        is removed, and the agent installer refuses a name that leads straight to a node. Round-robin records over the \
        right nodes work on user-provisioned sites, and are a note. An address outside the machine network may be \
        translated to the right one, so it is a warning. Where an address plan or the user states the address, the \
        name and the VIP must have that one.",
    follows_from: &[],
    check: Check::Site(check),
};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Misdirection {
    NotTheVip,
    NotTheNode,
    OnBootstrap,
    OnANode,
    WrongRole,
    RoundRobin,
    Unroutable,
    WrongFamily,
    Stray,
}

struct Misled<'i, 'a> {
    name: &'i NeededName<'a>,
    address: Spanned<IpAddr>,
    proven: bool,
    /// The other side: where the name should lead, or what it leads to instead.
    other: Option<(Span, String)>,
}

fn check(install: &Install<'_>, findings: &mut Vec<Finding>) -> Checked {
    let unfaulted = install.names.iter().filter(|name| misdirection(install, name).is_none());
    findings.extend(stated_address::departures(install, unfaulted));
    if !has_dns(install)? {
        return Ok(());
    }
    for (how, misled) in grouped(install.names.iter().filter_map(|name| misdirection(install, name))) {
        let names = spelling::and_list(misled.iter().map(|misled| misled.name));
        let (leads, first) = (agreeing(&misled, "leads", "lead"), &misled[0]);
        let address = first.address.value;
        let (message, help) = match how {
            Misdirection::NotTheVip => (
                format!("{names} {} lead to the cluster's VIP", agreeing(&misled, "does not", "do not")),
                "Make the records and the VIPs agree.",
            ),
            Misdirection::NotTheNode => (
                format!("{names} {leads} to {address}, which is not the cluster's only node"),
                "Point the record at the node.",
            ),
            Misdirection::OnBootstrap => (
                format!("{names} {leads} to the bootstrap machine, {address}"),
                "That machine is removed during the install. Point the record at the load balancer.",
            ),
            Misdirection::OnANode => (
                format!("{names} {leads} to a node, {address}, not to a load balancer"),
                "Point the record at the load balancer.",
            ),
            Misdirection::WrongRole => (
                format!("{names} {leads} to {address}, a node that does not serve it"),
                "Point the record at the load balancer, or at a node that does.",
            ),
            Misdirection::RoundRobin => (
                format!("{names} {leads} straight to the nodes"),
                "Round-robin DNS has no health checks, so clients fail while a node restarts.",
            ),
            Misdirection::Unroutable => (
                format!("{names} {leads} to {address}, which on every node is that node itself"),
                "Point the record at the load balancer.",
            ),
            Misdirection::Stray => (
                format!("{names} {leads} to {address}, outside the machine network"),
                "The public name leads inside it, so the address is probably mistyped.",
            ),
            Misdirection::WrongFamily => (
                format!(
                    "{names} {} no address in the IP family of the machine network",
                    agreeing(&misled, "has", "have")
                ),
                "Add a record of the other family.",
            ),
        };
        let severity = if how == Misdirection::RoundRobin {
            Severity::Note
        } else {
            Severity::error_if(misled.iter().any(|misled| misled.proven))
        };
        let label = |misled: &Misled<'_, '_>| format!("{} leads to {}", misled.name, misled.address.value);
        let symptom = if how == Misdirection::RoundRobin { "" } else { &first.name.need.symptom };
        findings.push(
            Finding::new(severity, message, first.address.span, label(first))
                .labels(
                    misled
                        .iter()
                        .flat_map(|misled| [Some((misled.address.span, label(misled))), misled.other.clone()])
                        .flatten(),
                )
                .about(misled.iter().map(|misled| Subject::name(misled.name)))
                .help(format!("{symptom} {help}").trim_start()),
        );
    }
    Ok(())
}

fn misdirection<'i, 'a>(install: &Install<'a>, name: &'i NeededName<'a>) -> Option<(Misdirection, Misled<'i, 'a>)> {
    let front = name.need.leads_to?;
    let addresses: Vec<Spanned<IpAddr>> = name.answer.addresses().collect();
    let first = *addresses.first()?;
    let misled = |how, address, proven, other| Some((how, Misled { name, address, proven, other }));
    let networks: Vec<_> = install.cluster.into_iter().flat_map(|cluster| cluster.stated_machine_networks()).collect();
    let is_inside = |address: IpAddr| networks.iter().any(|network| network.value.contains(address));
    let is_relayed = install.services.iter().any(|service| service.need.front == front && !service.routes.is_empty());

    if first.value.is_loopback() || first.value.is_unspecified() {
        return misled(Misdirection::Unroutable, first, true, None);
    }
    let has_family =
        |address: &Spanned<IpAddr>| networks.iter().any(|network| network.value.is_ipv4() == address.value.is_ipv4());
    if !networks.is_empty() && !addresses.iter().any(has_family) {
        return misled(
            Misdirection::WrongFamily,
            first,
            false,
            Some((networks[0].span, "the nodes are here".to_owned())),
        );
    }
    let vips = install
        .cluster
        .map_or(&[][..], |cluster| if front == Front::Api { &cluster.api_vips } else { &cluster.ingress_vips });
    if !vips.is_empty() {
        let vips: Vec<Spanned<IpAddr>> = vips.iter().map(|vip| vip.into_known()).collect::<Option<_>>()?;
        let vip_for = |address: IpAddr| vips.iter().find(|vip| vip.value.is_ipv4() == address.is_ipv4());
        let (address, vip) = addresses
            .iter()
            .find_map(|&address| Some((address, vip_for(address.value).filter(|vip| vip.value != address.value)?)))?;
        let is_other_vip = install.cluster?.vips().any(|other| other.value == address.value);
        let other =
            (vip.span, format!("the {} VIP is {}", if front == Front::Api { "API" } else { "ingress" }, vip.value));
        return misled(Misdirection::NotTheVip, address, is_other_vip || is_inside(address.value), Some(other))
            .filter(|_| is_other_vip || !is_relayed);
    }
    if install.method == Method::SingleNode {
        let node = install.nodes_in(Role::ControlPlane).next().filter(|_| !is_relayed)?;
        let own = node.address.filter(|_| !addresses.iter().any(|address| node.has_address(address.value)))?;
        return misled(
            Misdirection::NotTheNode,
            first,
            is_inside(first.value) && !node.assigned.is_empty(),
            Some((own.span, format!("{node} is {}", own.value))),
        );
    }
    if name.need.internal && !networks.is_empty() && !addresses.iter().any(|address| is_inside(address.value)) {
        let mut public = install.names_of(front).flat_map(|other| other.answer.addresses());
        if let Some(inside) = public.find(|address| is_inside(address.value)) {
            return misled(
                Misdirection::Stray,
                first,
                false,
                Some((inside.span, format!("this leads to {}", inside.value))),
            );
        }
    }
    let nodes: Vec<(Spanned<IpAddr>, &Node<'_>)> =
        addresses.iter().filter_map(|&address| Some((address, install.node_at(address.value)?))).collect();
    let serves = |node: &Node<'_>| match front {
        Front::Api => node.is(Role::ControlPlane) || node.is(Role::Bootstrap),
        Front::Ingress if install.nodes_in(Role::Infra).next().is_some() => node.is(Role::Infra),
        Front::Ingress => !node.is(Role::Bootstrap),
    };
    let &(address, node) = nodes.iter().find(|(_, node)| !serves(node)).or(nodes.first())?;
    let other = Some((node.address.map_or(node.span, |own| own.span), format!("this is {node} ({})", node.role())));
    let has_bootstrap = nodes.iter().any(|(_, node)| node.is(Role::Bootstrap));
    match install.method {
        // Its playbooks may put the balancer and the routers on any host.
        Method::OpenshiftAnsible => {
            misled(Misdirection::WrongRole, address, false, other).filter(|_| !serves(node) && !is_relayed)
        }
        Method::AgentNone => misled(Misdirection::OnANode, address, true, other),
        _ if has_bootstrap && addresses.len() == 1 => misled(Misdirection::OnBootstrap, address, true, other),
        _ if !serves(node) => misled(Misdirection::WrongRole, address, true, other),
        _ if addresses.len() > 1 || (front == Front::Ingress && !is_relayed) => {
            misled(Misdirection::RoundRobin, address, false, other)
        }
        _ => misled(
            Misdirection::OnANode,
            address,
            front == Front::Api && name.need.internal && !install.is_running(),
            other,
        ),
    }
}

#[cfg(test)]
mod tests {
    use super::RULE;
    use crate::testing::Lab;

    fn api_int_at(address: &str) -> Lab {
        Lab::dnsmasq().replace("cluster.hosts", "10.10.0.2   api-int", &format!("{address} api-int"))
    }

    fn with_vips(api: &str, ingress: &str) -> Lab {
        let platform = format!("baremetal: {{apiVIPs: [{api}], ingressVIPs: [{ingress}]}}");
        let lab = Lab::dnsmasq().remove("haproxy.cfg").replace("install-config.yaml", "none: {}", &platform);
        lab.replace("dnsmasq.conf", "test/10.10.0.2", "test/10.10.0.6").replace(
            "cluster.hosts",
            "10.10.0.2   api.",
            "10.10.0.5 api.",
        )
    }

    #[test]
    fn a_single_node_is_found_by_any_name_that_leads_to_it() {
        let lab = crate::testing::Lab::example("single-node");
        lab.replace("dnsmasq.conf", "api.solo.acme.test,10.64.0.10", "api.solo.acme.test,10.64.0.14")
            .finds_only(&[RULE.id]);
    }

    #[test]
    fn a_name_may_not_lead_to_one_node() {
        api_int_at("10.10.0.9").errs(RULE.id, &["api-int", "bootstrap machine, 10.10.0.9"]);
        api_int_at("10.10.0.10").errs(RULE.id, &["this is master0"]);
        api_int_at("10.10.0.20").errs(RULE.id, &["this is worker0"]);
        api_int_at("127.0.0.1").errs(RULE.id, &["that node itself"]);
        api_int_at("10.1.0.2").warns(RULE.id, &["outside the machine network"]);
        api_int_at("10.10.0.3").is_quiet(RULE.id);
    }

    #[test]
    fn round_robin_over_the_right_nodes_is_advice() {
        let records: String = (9..=12).map(|host| format!("10.10.0.{host} api-int.lab.example.test\n")).collect();
        Lab::dnsmasq()
            .remove("haproxy.cfg")
            .drop_lines("cluster.hosts", "api-int")
            .append("cluster.hosts", &records)
            .notes(RULE.id, &["straight"]);
    }

    #[test]
    fn swapped_vips_are_one_finding() {
        with_vips("10.10.0.6", "10.10.0.5")
            .errs(RULE.id, &["api.lab.example.test and *.apps", "the API VIP is 10.10.0.6"]);
        with_vips("10.10.0.5", "10.10.0.6").is_quiet(RULE.id);
    }

    #[test]
    fn a_single_node_holds_every_name() {
        let lab = Lab::dnsmasq().remove("haproxy.cfg").replace("install-config.yaml", "replicas: 3", "replicas: 1");
        lab.errs(RULE.id, &["only node", "master0 is 10.10.0.10"]);
        lab.replace_all("cluster.hosts", "10.10.0.2   api", "10.10.0.10 api")
            .replace("dnsmasq.conf", "test/10.10.0.2", "test/10.10.0.10")
            .is_quiet(RULE.id);
    }

    #[test]
    fn an_ipv6_cluster_needs_ipv6_records() {
        Lab::dnsmasq().replace("install-config.yaml", "10.10.0.0/24", "fd00:10::/64").warns(RULE.id, &["IP family"]);
    }
}
