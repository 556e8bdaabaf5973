use crate::finding::{Finding, Severity};
use crate::infer::Install;
use crate::rules::grouped::grouped;
use crate::rules::{Check, Checked, Rule};
use crate::site::cluster::{Method, Role};
use crate::site::dhcp::Offer;
use crate::site::plan::Entrance;

pub const RULE: Rule = Rule {
    id: "address/vip-in-use",
    severity: Severity::Error,
    summary: "A VIP is also a machine's own address.",
    explanation: "The cluster moves each VIP between its nodes, so no machine may hold it: not a node, a gateway or a \
        name server. The installer does not check this, and the API flaps or never answers. Choose an unused address. \
        A DHCP reservation for a VIP is only a warning, since it may exist just to keep the address free.",
    follows_from: &[],
    check: Check::Site(check),
};

fn check(install: &Install<'_>, findings: &mut Vec<Finding>) -> Checked {
    findings.extend(planned_on_nodes(install));
    let Some(cluster) = install.cluster.filter(|cluster| cluster.user_managed_balancer.is_none()) else {
        return Ok(());
    };
    for vip in cluster.vips() {
        let nodes = install.nodes.iter().flat_map(|node| node.addresses().map(|address| (address, node.name.as_str())));
        let networking = install.site.machines.iter().filter_map(|machine| machine.networking.as_ref());
        let gateways =
            networking.flat_map(|networking| &networking.gateways).filter_map(|gateway| gateway.address.into_known());
        let routers = install
            .site
            .dhcp_servers
            .iter()
            .flat_map(|server| install.site.subnets_on(server))
            .map(|subnet| &subnet.options.routers)
            .flat_map(Offer::addresses);
        let servers = install
            .site
            .name_servers
            .iter()
            .flat_map(|server| &server.addresses)
            .map(|&address| (address, "the name server"));
        let mut holders = nodes.chain(gateways.chain(routers).map(|address| (address, "the gateway"))).chain(servers);
        let held = holders
            .find(|(address, _)| address.value == vip.value)
            .map(|(address, holder)| (address.span, holder.to_owned(), true));
        let reserved = || {
            let is_for_vip = |title: &str| ["api", "vip", "ingress", "apps"].iter().any(|word| title.contains(word));
            install.site.reservations().find_map(|reservation| {
                let address = reservation
                    .fixed_address()
                    .filter(|address| address.value == vip.value && !is_for_vip(&reservation.title()))?;
                Some((address.span, reservation.title(), false))
            })
        };
        if let Some((span, holder, is_proven)) = held.or_else(reserved) {
            findings.push(
                Finding::new(Severity::error_if(is_proven), format!("the VIP {} is also the address of {holder}", vip.value), vip.span, "the cluster would claim this")
                    .label(span, format!("this is {holder}"))
                    .help("Two machines would answer for it, and the API or the routes would come and go. Choose an unused address."),
            );
        }
    }
    Ok(())
}

/// Without VIPs in the cluster, a plan's VIP is the load balancer's. Where a name resolves, the name is judged instead.
fn planned_on_nodes(install: &Install<'_>) -> Vec<Finding> {
    if !install.needs_balancer()
        || install.nodes_in(Role::ControlPlane).nth(1).is_none()
        || install.names.iter().any(|name| name.answer.is_found())
    {
        return Vec::new();
    }
    let rows = install.plan.iter().filter(|row| !row.entrances().is_empty());
    let clashes = rows.filter_map(|row| {
        let vip = row.addresses.first()?;
        let (node, own) =
            install.nodes.iter().find_map(|node| Some((node, node.addresses().find(|own| own.value == vip.value)?)))?;
        // The routes can do with one node, but the API must pass from the bootstrap machine to the others.
        let is_proven = install.method == Method::Upi && row.entrances() != [Entrance::Ingress];
        let message = format!("the VIP {} is also the address of {node}", vip.value);
        let finding = Finding::new(
            Severity::error_if(is_proven),
            message,
            vip.span,
            "the plan gives it to the load balancer",
        )
        .label(own.span, format!("this is {node}"))
        .help(
            "Two machines would answer for it, and the API or the routes would come and go. Choose an unused address.",
        );
        Some((vip.value, finding))
    });
    grouped(clashes).into_values().filter_map(|alike| alike.into_iter().max_by_key(|it| it.severity)).collect()
}

#[cfg(test)]
mod tests {
    use super::RULE;
    use crate::testing::Lab;

    fn with_ingress_vip(vip: &str) -> Lab {
        let platform = format!("baremetal: {{apiVIPs: [10.10.0.5], ingressVIPs: [{vip}]}}");
        Lab::dnsmasq().remove("haproxy.cfg").replace("install-config.yaml", "none: {}", &platform)
    }

    #[test]
    fn a_vip_must_be_free() {
        with_ingress_vip("10.10.0.11").errs(RULE.id, &["address of master1"]);
        with_ingress_vip("10.10.0.1").errs(RULE.id, &["the gateway"]);
        with_ingress_vip("10.10.0.6").is_quiet(RULE.id);
    }
}
