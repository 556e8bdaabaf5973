use super::lacking;
use super::prerequisites::require_addressing;
use crate::finding::{Finding, Severity};
use crate::infer::{Install, Node};
use crate::rules::{Check, Checked, Rule};
use crate::site::cluster::Method;
use crate::source::{Span, spelling};

pub const RULE: Rule = Rule {
    id: "address/no-gateway",
    severity: Severity::Error,
    summary: "A node gets no default route.",
    explanation: "OVN-Kubernetes picks its interface by the default route, even on a network with no way out. The \
        agent installer stops with `Host has not yet been configured with a default route`, so for agent installs it \
        is an error. For other methods it is a warning, since a second interface or a router advertisement may supply \
        a route. A route without a next hop, or in another table than the main one, does not count.",
    follows_from: &[],
    check: Check::Site(check),
};

fn check(install: &Install<'_>, findings: &mut Vec<Finding>) -> Checked {
    let lacking = lacking::nodes(
        install,
        |machine| machine.networking.iter().any(|own| !own.gateways.is_empty()),
        |options| &options.routers,
    );
    if let Some(&(first, span)) = lacking.first() {
        let (span, label) = void_route(first).unwrap_or((span, "no gateway is given here"));
        let is_ipv4 = lacking.iter().any(|(node, _)| node.assigned.iter().any(|address| address.value.is_ipv4()));
        let is_proven = is_ipv4
            && (install.method.is_agent()
                || (install.method == Method::SingleNode && !install.site.agent_configs.is_empty()));
        let message =
            format!("{} would get no default route", spelling::and_list(lacking.iter().map(|(node, _)| node)));
        findings.push(
            Finding::new(Severity::error_if(is_proven), message, span, label)
                .labels(lacking.iter().map(|&(node, span)| void_route(node).unwrap_or((span, "nor here"))))
                .help(
                    "The cluster network would not start, even where nothing outside is needed. Name the subnet's \
                     router as the gateway.",
                ),
        );
    }
    require_addressing(install)
}

fn void_route(node: &Node<'_>) -> Option<(Span, &'static str)> {
    let route = node.machines.iter().find_map(|machine| machine.networking.as_ref()?.void_route)?;
    Some((route.span, route.value))
}

#[cfg(test)]
mod tests {
    use super::RULE;
    use crate::rules::address::booted_with;
    use crate::testing::Lab;

    #[test]
    fn dhcpd_has_no_default_router_and_dnsmasq_has() {
        Lab::bind().drop_lines("dhcp/dhcpd.conf", "routers").warns(RULE.id, &["no default route"]);
        Lab::dnsmasq().drop_lines("dnsmasq.conf", "option:router").is_clean();
    }

    #[test]
    fn a_static_address_needs_one_too() {
        booted_with("10.30.0.31:::255.255.255.0", "nameserver=10.30.0.53").warns(RULE.id, &["cp1 would"]);
    }

    #[test]
    fn a_route_needs_a_next_hop_and_the_main_table() {
        const HOSTS: &str = "agent-config.yaml";
        let hopless = Lab::example("agent-vip").drop_lines(HOSTS, "next-hop-address");
        hopless.errs(RULE.id, &["cp1, cp2 and cp3", "no `next-hop-address`"]);
        hopless.finds_only(&[RULE.id]);
        let in_table = |id: u32| {
            Lab::example("agent-vip").replace(HOSTS, "next-hop-a", &format!("table-id: {id}\n        next-hop-a"))
        };
        in_table(100).errs(RULE.id, &["out of the main table"]);
        in_table(254).is_clean();
        let rules = "    route-rules: {config: [{ip-from: 10.44.0.0/24, route-table: 100}]}\n    dns-resolver:";
        in_table(100).replace_all(HOSTS, "    dns-resolver:", rules).is_quiet(RULE.id);
    }
}
