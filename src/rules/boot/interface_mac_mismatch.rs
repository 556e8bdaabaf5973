//! One card with two MACs.

use crate::finding::{Finding, Severity};
use crate::infer::Install;
use crate::rules::config::agent::wirings;
use crate::rules::{Check, Checked, Rule};

pub const RULE: Rule = Rule {
    id: "boot/interface-mac-mismatch",
    severity: Severity::Warning,
    summary: "A network card has one MAC in the host's `interfaces` list and another in its static network \
        configuration.",
    explanation: "The MAC in `interfaces` is used to find the card. The MAC in the static configuration is then \
        assigned to that card, or, with `identifier: mac-address`, is used to look for a card that does not exist. \
        That is seldom intended. The usual cause is a copied host block, and then two machines share a MAC.",
    follows_from: &["config/agent-interface"],
    check: Check::Site(check),
};

fn check(install: &Install<'_>, findings: &mut Vec<Finding>) -> Checked {
    let mut found: Option<Finding> = None;
    for wiring in wirings(install) {
        let is_listed = |mac| wiring.cards.iter().any(|card| card.mac.value == Some(mac));
        for (port, set) in
            wiring.ports.iter().filter_map(|port| Some((port, port.mac.filter(|mac| !mac.value.is_blank())?)))
        {
            let card = wiring.cards.iter().find(|card| card.name.value.as_ref() == Some(&port.name.value));
            let Some(listed) = card.and_then(|card| card.mac.into_known()) else { continue };
            if listed.value == set.value || (port.is_member && is_listed(set.value)) {
                continue;
            }
            let label = format!("{} of {} is given {}", port.name.value, wiring.host, set.value);
            let finding = match found.take() {
                Some(finding) => finding.labels([(set.span, label)]),
                None => {
                    let message = format!(
                        "{} of {} has the MAC {} in one place and {} in another",
                        port.name.value, wiring.host, listed.value, set.value
                    );
                    Finding::warning(message, set.span, label)
                        .label(listed.span, "the host is recognised by this one")
                        .help("The card would take on the other MAC, or not be found at all. Write its own MAC in both places.")
                }
            };
            found = Some(finding);
        }
    }
    findings.extend(found);
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::RULE;
    use crate::rules::config::agent::changed;

    #[test]
    fn a_port_may_take_only_a_mac_of_its_own_host() {
        let with = |mac: &str| {
            let port = format!("    - {{name: eno2, mac-address: '{mac}'}}\n    - &bond");
            changed("    - &bond", &port)
        };
        with("52:54:00:44:02:99").warns(RULE.id, &["52:54:00:44:02:99", "52:54:00:44:02:11"]);
        with("52:54:00:44:02:11").is_clean();
        with("52:54:00:44:01:11").is_clean();
    }
}
