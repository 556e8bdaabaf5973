//! A boot MAC that the host's static configuration does not know.

use super::fleet::fleet;
use crate::finding::{Finding, Severity};
use crate::infer::Install;
use crate::rules::{Check, Checked, Rule};

pub const RULE: Rule = Rule {
    id: "inventory/boot-mac-not-listed",
    severity: Severity::Warning,
    summary: "A host's `bootMACAddress` is not among the `interfaces` of its static configuration.",
    explanation: "The configuration is applied to the machine that has one of the listed MACs. The boot MAC may be another \
        card of the same machine; more often one of the two is mistyped, and the host boots without its address \
        or is never matched to its BareMetalHost.",
    follows_from: &["address/duplicate-mac"],
    check: Check::Site(check),
};

fn check(install: &Install<'_>, findings: &mut Vec<Finding>) -> Checked {
    let Some(fleet) = fleet(install) else { return Ok(()) };
    for host in &fleet.hosts {
        let (Some(boot), Some(wiring)) = (host.boot_mac, &host.wiring) else { continue };
        let Some(first) = wiring.cards.first().and_then(|card| card.mac.into_known()) else { continue };
        if wiring.cards.iter().all(|card| card.mac.value.is_some_and(|mac| mac != boot.value)) {
            let message = format!("the boot MAC of {}, {}, is not among its interfaces", host.name, boot.value);
            let finding = Finding::warning(message, boot.span, "the hub knows the host by this");
            findings.push(
                finding
                    .label(first.span, format!("its static address goes to the machine with {}", first.value))
                    .help("Unless both are cards of one machine, it boots without its address. Correct one, or list the boot card too."),
            );
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::RULE;
    use crate::testing::Lab;

    const TOWER: &str = "clusters/tower.yaml";
    const NETWORKS: &str = "clusters/yard/networks.yaml";

    #[test]
    fn a_mistyped_mac_is_one_finding() {
        for (file, mac) in [(TOWER, "52:54:00:51:00:11"), (NETWORKS, "52:54:00:50:00:31")] {
            let lab = Lab::example("fleet").replace(file, mac, "52:54:00:ff:00:01");
            lab.finds_only(&[RULE.id]);
            lab.warns(RULE.id, &[mac, "52:54:00:ff:00:01"]);
        }
    }

    #[test]
    fn letter_case_is_no_difference() {
        Lab::example("fleet")
            .replace(TOWER, "52:54:00:51:00:11", "52:54:00:51:00:AB")
            .replace(TOWER, "52:54:00:51:00:11", "52:54:00:51:00:ab")
            .is_clean();
    }
}
