use super::system::each_snapshot;
use crate::finding::{Finding, Severity};
use crate::infer::Install;
use crate::rules::{Check, Checked, Rule};
use crate::site::system::snapshot::Purpose::{Bastion, LoadBalancer, Node};

pub const RULE: Rule = Rule {
    id: "host/leased-address",
    severity: Severity::Warning,
    summary: "A machine whose address must not change takes it from DHCP.",
    explanation: "DNS records, pools and certificates depend on the address of a load balancer or a node, and a lease \
        may change. Nothing is reported if the files hold a DHCP reservation for its MAC. For a bastion it is a note.",
    follows_from: &["address/no-reservation"],
    check: Check::Site(check),
};

fn check(install: &Install<'_>, findings: &mut Vec<Finding>) -> Checked {
    each_snapshot(install, &[Bastion, LoadBalancer, Node], "its interfaces", |host, state| {
        state.has_default_route?;
        let machine = install.site.machines.iter().find(|machine| machine.span == host.system.span)?;
        let mut reserved = install.site.reservations().flat_map(|reservation| &reservation.macs);
        let leased = host.system.default_connections().into_iter().find_map(|own| Some((&own.name, own.dhcp?)));
        let is_reserved = reserved.any(|mac| machine.macs.iter().any(|own| Some(own.value) == mac.value));
        findings.extend(leased.filter(|_| !is_reserved).map(|(interface, span)| {
            let severity = if state.purpose.value == Bastion { Severity::Note } else { Severity::Warning };
            Finding::new(
                severity,
                format!("{host} takes the address of {interface} from DHCP"),
                span,
                "this address is leased",
            )
            .help("Whatever names the address would break when the lease changes. Reserve it, or make it static.")
        }));
        Some(())
    })
}

#[cfg(test)]
mod tests {
    use super::RULE;
    use crate::rules::host::fixtures::*;

    #[test]
    fn a_reservation_settles_it() {
        let lab = snapshot("load-balancer", json!({})).replace("snapshot.json", "\"dhcp\": false", "\"dhcp\": true");
        lab.warns(RULE.id, &["eth0", "DHCP"]);
        lab.append("dnsmasq.conf", "dhcp-host=52:54:00:1e:00:32,10.10.0.5\n").is_quiet(RULE.id);
    }
}
