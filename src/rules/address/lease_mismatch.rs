use crate::finding::{Finding, Severity};
use crate::infer::{Departure, Install, Node};
use crate::rules::grouped::{agreeing, grouped};
use crate::rules::{Check, Checked, Rule};
use crate::source::spelling;

pub const RULE: Rule = Rule {
    id: "address/lease-mismatch",
    severity: Severity::Warning,
    summary: "A node's static address, its DHCP reservation and its row in the address plan do not agree.",
    explanation: "The machine has one address while it boots from the network and another afterwards, so one of \
        the two is probably stale. Make them agree, or drop the reservation. A plan is also compared in \
        the gateway, name servers, prefix length and role that it gives.",
    follows_from: &["address/dns-mismatch", "address/duplicate"],
    check: Check::Site(check),
};

fn check(install: &Install<'_>, findings: &mut Vec<Finding>) -> Checked {
    for node in install.present_nodes().filter(|node| node.is_static()) {
        let Some(reserved) = node.reservation.and_then(|(_, reservation)| reservation.fixed_address()) else {
            continue;
        };
        let mut statics = node.machines.iter().flat_map(|machine| machine.addresses());
        let Some(own) = statics.find(|own| own.value.contains(reserved.value)) else { continue };
        if node.assigned.iter().all(|assigned| assigned.value != reserved.value) {
            let message = format!(
                "{node} has the static address {}, but DHCP reserves {} for it",
                own.value.ip(),
                reserved.value
            );
            findings.push(
                Finding::warning(message, reserved.span, "this is used only until the static address is set")
                    .label(own.span, "the static address")
                    .help("Make the two agree, or drop the reservation."),
            );
        }
    }
    let departures = install.present_nodes().flat_map(|node| node.departures().into_iter().map(move |own| (node, own)));
    let alike =
        departures.map(|(node, own)| ((own.what, own.planned.value.clone(), own.actual.value.clone()), (node, own)));
    findings.extend(grouped(alike).values().map(|departed| unlike_plan(departed)));
    Ok(())
}

/// All the nodes depart from the plan in the same way.
pub(super) fn unlike_plan(departed: &[(&Node<'_>, Departure)]) -> Finding {
    let Departure { what, planned, actual } = &departed[0].1;
    let nodes = spelling::and_list(departed.iter().map(|(node, _)| node));
    let has = agreeing(departed, "has", "have");
    let message = format!("{nodes} {has} the {what} {}, but the plan says {}", actual.value, planned.value);
    Finding::warning(message, planned.span, format!("the plan says {}", planned.value))
        .labels(departed.iter().map(|(_, own)| (own.actual.span, format!("this says {}", actual.value))))
        .help("One of the two is mistyped or stale. Make them agree.")
}

#[cfg(test)]
mod tests {
    use super::RULE;
    use crate::rules::address::booted_with;

    #[test]
    fn the_reservation_should_match_the_static_address() {
        let lab = booted_with("10.30.0.31::10.30.0.1:255.255.255.0", "nameserver=10.30.0.53");
        lab.is_quiet(RULE.id);
        lab.replace("dhcp/dhcpd.conf", "10.30.0.31", "10.30.0.61").warns(RULE.id, &["reserves 10.30.0.61"]);
    }
}
