use crate::finding::{Finding, Severity};
use crate::infer::Install;
use crate::rules::{Check, Checked, Rule};

pub const RULE: Rule = Rule {
    id: "address/lease-mismatch",
    severity: Severity::Warning,
    summary: "A node's static address differs from its DHCP reservation.",
    explanation: "The machine has one address while it boots from the network and another afterwards, so one of \
        the two is probably stale. Make them agree, or drop the reservation.",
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
    Ok(())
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
