//! A static configuration for a card that the boot image cannot find.

use crate::finding::{Finding, Severity};
use crate::infer::Install;
use crate::policy::agent::AGENT;
use crate::rules::config::agent::wirings;
use crate::rules::{Check, Checked, Rule};
use crate::source::spelling;

pub const RULE: Rule = Rule {
    id: "boot/unmapped-interface",
    severity: Severity::Error,
    summary: "A static configuration names a card that no MAC is mapped to.",
    explanation: "The image renames the cards of a static configuration through the host's `interfaces` list. The assisted \
        service accepts a name outside that list only if it is one of systemd's predictable ones, such as `eno1` \
        or `enp1s0`, or has `identifier: mac-address`. The image builds, and the install then stalls.",
    follows_from: &["config/agent-interface"],
    check: Check::Site(check),
};

fn check(install: &Install<'_>, findings: &mut Vec<Finding>) -> Checked {
    for wiring in wirings(install).filter(|wiring| wiring.is_whole) {
        let listed: Option<Vec<&str>> = wiring.cards.iter().map(|card| card.name.value.as_deref()).collect();
        let Some(listed) = listed.filter(|listed| !listed.is_empty()) else { continue };
        for port in wiring.ports.iter().filter(|port| !port.is_found_by_hardware) {
            let name = port.name.value.as_str();
            if !AGENT.is_predictable(name) && !listed.contains(&name) {
                let finding = Finding::error(
                    format!("{name} is configured, and no MAC is mapped to that name"),
                    port.name.span,
                    format!("{} has no such card", wiring.host),
                );
                let help = format!(
                    "The assisted service rejects it: `mac-interface mapping for interface {name} is missing`. Use the same name in both places, or list {name} with its MAC."
                );
                findings.push(
                    finding
                        .label(wiring.cards[0].name.span, format!("the host lists {}", spelling::and_list(&listed)))
                        .help(help)
                        .merging(),
                );
            }
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::RULE;
    use crate::rules::config::agent::changed;

    #[test]
    fn only_a_predictable_name_needs_no_mapping() {
        let lab = changed("[eno1, eno2]", "[eno1, eth1]");
        lab.finds_only(&[RULE.id]);
        lab.errs(RULE.id, &["eth1", "eno1 and eno2"]);
        lab.replace_all("agent-config.yaml", "name: eno2", "name: eth1").is_clean();
        changed("[eno1, eno2]", "[eno1, ens7]").is_clean();
    }

    #[test]
    fn a_card_may_be_found_by_its_mac() {
        let card = "- {name: uplink, identifier: mac-address, mac-address: '52:54:00:44:03:11'}\n    - &bond";
        changed("- &bond", card).is_clean();
    }
}
