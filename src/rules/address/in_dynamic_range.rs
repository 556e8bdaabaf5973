use std::net::IpAddr;

use crate::finding::{Finding, Severity};
use crate::infer::Install;
use crate::network::lease;
use crate::rules::grouped::{agreeing, grouped};
use crate::rules::{Check, Checked, Rule, reasons};
use crate::site::cluster::Method;
use crate::source::{Spanned, spelling};

pub const RULE: Rule = Rule {
    id: "address/in-dynamic-range",
    severity: Severity::Warning,
    summary: "A fixed address lies inside a range from which DHCP may lease it to another machine.",
    explanation: "The address may belong to a node, a VIP or the load balancer. The conflict appears on the day that \
        DHCP leases it to another machine. dnsmasq and Kea never lease a reserved address to another client, but dhcpd \
        does so even with its own `fixed-address` entries. Shrink the range, or move the address.",
    follows_from: &["address/no-reservation"],
    check: Check::Site(check),
};

fn check(install: &Install<'_>, findings: &mut Vec<Finding>) -> Checked {
    if install.site.dhcp_servers.is_empty() {
        return match install.nodes.iter().any(|node| node.is_static()) {
            _ if install.method == Method::Cloud => Ok(()),
            true => Err("no DHCP files were found".into()),
            false => Err(reasons::NO_DHCP.into()),
        };
    }
    let nodes = install.present_nodes().filter(|node| !node.assigned.is_empty() || !node.records.is_empty());
    let nodes = nodes.filter_map(|node| Some((node.address?, node.name.as_str())));
    let vips = install.cluster.into_iter().flat_map(|cluster| cluster.vips()).map(|vip| (vip, "a VIP"));
    let floating = install
        .site
        .floating_addresses
        .iter()
        .filter_map(|floating| Some((floating.address.into_known()?, "the load balancer")));
    let fronts =
        install.names.iter().flat_map(|name| name.answer.addresses()).map(|address| (address, "the load balancer"));
    let fixed = grouped(
        nodes.chain(vips).chain(floating).chain(fronts).map(|(address, holder)| (address.value, (address, holder))),
    );

    let exposed = fixed.values().map(|claims| claims[0]).filter_map(|(address, holder): (Spanned<IpAddr>, &str)| {
        let range =
            install.site.dhcp_servers.iter().find_map(|server| lease::range_that_leases(server, address.value))?;
        Some((range.span, (range, address, holder)))
    });
    for (span, exposed) in grouped(exposed) {
        let (range, ..) = exposed[0];
        let addresses = spelling::and_list(exposed.iter().map(|(_, address, _)| address.value));
        findings.push(
            Finding::warning(
                format!("{addresses} {} inside a DHCP range", agreeing(&exposed, "lies", "lie")),
                span,
                format!("any client may be given {} to {}", range.first, range.last),
            )
            .labels(
                exposed
                    .iter()
                    .take(3)
                    .map(|(_, address, holder)| (address.span, format!("this is fixed for {holder}"))),
            )
            .help("Two machines would have one address. Keep fixed addresses outside the range."),
        );
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::RULE;
    use crate::testing::Lab;

    #[test]
    fn dhcpd_does_not_guard_its_reservations() {
        let lab = Lab::bind().replace("dhcp/dhcpd.conf", "range 10.30.0.200", "range 10.30.0.40");
        lab.warns(RULE.id, &["10.30.0.41 and 10.30.0.42"]);
        lab.finds_only(&[RULE.id]);
    }

    #[test]
    fn dnsmasq_guards_its_reservations_and_nothing_else() {
        Lab::dnsmasq().replace("dnsmasq.conf", "range=10.10.0.150", "range=10.10.0.1").is_clean();
        Lab::dnsmasq()
            .replace("dnsmasq.conf", "range=10.10.0.150", "range=10.10.0.3")
            .replace("cluster.hosts", "10.10.0.2   api.", "10.10.0.4 api.")
            .warns(RULE.id, &["load balancer"]);
    }

    #[test]
    fn a_site_with_static_addresses_is_not_said_to_lack_them() {
        let report = crate::testing::Lab::example("agent-vip").remove("dnsmasq.conf").check();
        assert!(report.not_checked.iter().any(|skipped| skipped.rule == RULE.id));
        assert!(report.not_checked.iter().all(|skipped| !skipped.reason.contains("static addresses")));
    }
}
