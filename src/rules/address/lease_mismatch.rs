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
        the name, gateway, name servers, prefix length and role that it gives.",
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
    for departed in grouped(departures.chain(install.name_departures()).map(|one| (one.1.what, one))).into_values() {
        let alike =
            grouped(departed.into_iter().map(|one| ((one.1.planned.value.clone(), one.1.actual.value.clone()), one)));
        match alike.len() {
            ..=2 => findings.extend(alike.values().map(|departed| unlike_plan(departed))),
            _ => findings.push(all_unlike_plan(&alike.into_values().flatten().collect::<Vec<_>>())),
        }
    }
    unused_plan(install, findings)
}

/// A plan that gives no node may be another cluster's, though hardly if it lies beside this cluster's declaration.
fn unused_plan(install: &Install<'_>, findings: &mut Vec<Finding>) -> Checked {
    let planned = install.site.plan_rows.iter().filter(|row| row.likely_role().is_some());
    let mut addresses = planned.filter_map(|row| row.addresses.first());
    let Some(first) = addresses.next().filter(|_| install.plan.is_empty()) else { return Ok(()) };
    let file = install.sources.file(install.sources.written_at(first.span).file);
    let message = format!("no row of the plan {} matches this cluster's machines", file.name());
    if install.cluster.is_some_and(|cluster| install.sources.file(cluster.span.file).folder() == file.folder()) {
        let known = install.nodes.iter().find_map(|node| node.address.map(|own| (node, own)));
        findings.push(
            Finding::warning(&message, first.span, format!("no other file has {}", first.value))
                .labels(known.map(|(node, own)| (own.span, format!("{node} is {}", own.value))))
                .help("Nothing was compared with the plan. Correct the addresses, or exclude the file in preshift.toml if it is for another cluster."),
        );
    }
    Err(message.into())
}

/// Many nodes depart from the plan in one respect, each with a value of its own.
fn all_unlike_plan(departed: &[(&Node<'_>, Departure)]) -> Finding {
    let nodes = spelling::and_list(departed.iter().map(|(node, _)| node));
    let message = format!("{nodes} differ from the plan in their {}", departed[0].1.what);
    let labels = departed.iter().flat_map(|(node, Departure { planned, actual, .. })| {
        [
            (planned.span, format!("the plan says {}", planned.value)),
            (actual.span, format!("{node} has {}", actual.value)),
        ]
    });
    Finding { message, ..unlike_plan(&departed[..1]) }.labels(labels.skip(2))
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
