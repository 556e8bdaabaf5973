use std::net::IpAddr;

use ipnetwork::IpNetwork;

use super::prerequisites::require_addressing;
use crate::finding::{Finding, Severity};
use crate::infer::{Install, Node};
use crate::rules::grouped::grouped;
use crate::rules::{Check, Checked, Rule};
use crate::source::{Spanned, spelling};

pub const RULE: Rule = Rule {
    id: "address/unusable-gateway",
    severity: Severity::Error,
    summary: "A node's gateway is not the address of another machine on its subnet.",
    explanation: "The kernel refuses such a default route, and without one OVN-Kubernetes does not start and no \
        image is pulled. The gateway is outside the subnet, is its network or broadcast address, or is the node \
        itself. Correct the gateway, or the prefix length.",
    follows_from: &[],
    check: Check::Site(check),
};

struct Link {
    gateway: Spanned<IpAddr>,
    subnet: Spanned<IpNetwork>,
    is_certain: bool,
}

fn check(install: &Install<'_>, findings: &mut Vec<Finding>) -> Checked {
    let faults = install.present_nodes().flat_map(|node| {
        links(install, node)
            .into_iter()
            .filter_map(move |link| Some(((link.gateway.value, fault(node, &link)?), (node, link))))
    });
    for ((gateway, fault), nodes) in grouped(faults) {
        let (first, link) = &nodes[0];
        let subnet = format!("{}/{}", link.subnet.value.network(), link.subnet.value.prefix());
        let message =
            format!("the gateway {gateway} of {} {fault}", spelling::and_list(nodes.iter().map(|(node, _)| node)));
        findings.push(
            Finding::new(
                Severity::error_if(link.is_certain),
                message,
                link.gateway.span,
                "this cannot be the next hop",
            )
            .label(link.subnet.span, format!("{first} is on {subnet}"))
            .labels(nodes.iter().map(|(_, link)| (link.gateway.span, "nor can this")))
            .help(format!(
                "There would be no default route, so no image could be pulled. Name the router of {subnet}."
            )),
        );
    }
    require_addressing(install)
}

fn fault(node: &Node<'_>, link: &Link) -> Option<&'static str> {
    let (gateway, subnet) = (link.gateway.value, link.subnet.value);
    let has_broadcast = subnet.is_ipv4() && subnet.prefix() < 31;
    match gateway {
        IpAddr::V6(gateway) if gateway.is_unicast_link_local() => None,
        _ if !subnet.contains(gateway) => Some("lies outside the subnet"),
        _ if has_broadcast && (gateway == subnet.network() || gateway == subnet.broadcast()) => {
            Some("is not a host's address")
        }
        _ => (node.is_static() && node.assigned.iter().any(|own| own.value == gateway)).then_some("is the node itself"),
    }
}

/// Hosting providers do put a gateway outside such a subnet.
fn is_host_route(subnet: IpNetwork) -> bool {
    subnet.is_ipv4() && subnet.prefix() == 32
}

/// Each gateway of a node, with the subnet that comes nearest to holding it.
fn links(install: &Install<'_>, node: &Node<'_>) -> Vec<Link> {
    let mut links = Vec::new();
    for networking in node.machines.iter().filter_map(|machine| machine.networking.as_ref()) {
        for gateway in &networking.gateways {
            let Some(address) = gateway.address.into_known() else { continue };
            let named = gateway.interface.as_ref().map(|name| &name.value);
            let on_link =
                networking.interfaces.iter().filter(|interface| named.is_none() || interface.name.as_ref() == named);
            if on_link
                .clone()
                .any(|interface| interface.dhcp.is_some() || interface.addresses.iter().any(|own| own.value.is_none()))
            {
                continue;
            }
            let subnets = on_link.flat_map(|interface| &interface.addresses).filter_map(|own| own.into_known());
            let subnet = subnets
                .filter(|own| own.value.is_ipv4() == address.value.is_ipv4())
                .min_by_key(|own| !own.value.contains(address.value));
            links.extend(subnet.map(|subnet| Link {
                gateway: address,
                subnet,
                is_certain: !is_host_route(subnet.value),
            }));
        }
    }
    let leased = || {
        let subnet = node.reservation?.0.subnet_of(node.assigned.first()?.value)?;
        let gateway = node.lease_options()?.routers.addresses().next()?;
        let stated = install.cluster.into_iter().flat_map(|cluster| cluster.stated_machine_networks());
        // Where the server's files leave the prefix length open, the machine network gives it.
        if let Some(network) =
            stated.filter(|_| subnet.prefix_assumed).find(|network| network.value.contains(node.assigned[0].value))
        {
            return Some(Link { gateway, subnet: network.span.holding(network.value), is_certain: true });
        }
        Some(Link { gateway, subnet: subnet.span.holding(subnet.network?), is_certain: !subnet.prefix_assumed })
    };
    links.extend(leased());
    links
}

#[cfg(test)]
mod tests {
    use super::RULE;
    use crate::rules::address::booted_with;
    use crate::testing::Lab;

    fn routed_by(router: &str) -> Lab {
        Lab::bind().replace("dhcp/dhcpd.conf", "routers 10.30.0.1", &format!("routers {router}"))
    }

    #[test]
    fn an_entry_for_the_live_image_sets_up_a_node_too() {
        let with = |gateway: &str| {
            let arguments = format!(
                "coreos.live.rootfs_url=http://10.9.0.2/rootfs.img ignition.config.url=http://10.9.0.2/master.ign rd.neednet=1 ip=10.9.0.5::{gateway}:24:one.a.test:eno1:none nameserver=10.9.0.2"
            );
            crate::testing::Lab::empty()
                .write("grub.cfg", format!("menuentry one {{\n linux /vmlinuz {arguments}\n initrd /initrd.img\n}}\n"))
        };
        with("10.9.1.1").errs(RULE.id, &["10.9.1.1"]);
        with("10.9.0.1").is_clean();
    }

    #[test]
    fn a_router_from_dhcp_must_be_on_the_subnet() {
        routed_by("10.3.0.1").errs(RULE.id, &["10.3.0.1", "outside", "10.30.0.0/24"]);
        routed_by("10.3.0.1").finds_only(&[RULE.id]);
        routed_by("10.30.0.255").errs(RULE.id, &["not a host's"]);
        routed_by("10.30.0.254").is_clean();
        let without_netmask = Lab::dnsmasq().replace("dnsmasq.conf", ",255.255.255.0", "");
        without_netmask
            .replace("dnsmasq.conf", "router,10.10.0.1", "router,10.10.1.1")
            .errs(RULE.id, &["10.10.0.0/24"]);
    }

    #[test]
    fn so_must_a_static_one() {
        booted_with("10.30.0.31::10.30.1.1:255.255.255.0", "nameserver=10.30.0.53")
            .errs(RULE.id, &["10.30.1.1 of cp1"]);
        booted_with("10.30.0.31::10.30.1.1:255.255.254.0", "nameserver=10.30.0.53").is_quiet(RULE.id);
    }
}
