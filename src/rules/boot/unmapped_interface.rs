//! A static configuration for a card that the boot image cannot find.

use crate::finding::{Finding, Severity};
use crate::infer::Install;
use crate::policy::agent::AGENT;
use crate::rules::config::agent::wirings;
use crate::rules::{Check, Checked, Rule};
use crate::site::agent::{Card, Wiring};
use crate::site::machine::Port;
use crate::source::spelling;

pub const RULE: Rule = Rule {
    id: "boot/unmapped-interface",
    severity: Severity::Error,
    summary: "A host's static network configuration names a network card that is not in the host's `interfaces` list.",
    explanation: "The `interfaces` list maps each name in the static configuration to the MAC of a real card. The \
        assisted service accepts a name outside that list only if it is one of systemd's predictable ones, such as \
        `eno1` or `enp1s0`, or has `identifier: mac-address`. The image builds, and the install then stalls. It is a \
        warning if a bond uses predictable names that are not in the list, while the same number of listed cards is \
        left unused.",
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
        findings.extend(bonds_strangers(wiring, &listed));
    }
    Ok(())
}

/// A bond names cards that the host does not list, while as many of those that it lists are left unused.
fn bonds_strangers(wiring: &Wiring, listed: &[&str]) -> Option<Finding> {
    let is_stranger = |port: &&Port| {
        let name = port.name.value.as_str();
        port.is_member
            && port.mac.is_none()
            && !port.is_found_by_hardware
            && AGENT.is_predictable(name)
            && !listed.contains(&name)
    };
    let is_idle = |card: &&Card| {
        wiring
            .ports
            .iter()
            .find(|port| Some(&port.name.value) == card.name.value.as_ref())
            .is_none_or(|port| port.is_idle)
    };
    let strangers: Vec<_> = wiring.ports.iter().filter(is_stranger).map(|port| &port.name).collect();
    let idle: Vec<_> = wiring.cards.iter().filter(is_idle).filter_map(|card| card.name.known()).collect();
    let first = strangers.first().filter(|_| idle.len() == strangers.len())?;
    let (bonded, unused) = (strangers.iter().map(|name| &name.value), idle.iter().map(|name| name.value));
    let message =
        format!("a bond is made of {}, and leaves {} unused", spelling::and_list(bonded), spelling::and_list(unused));
    let finding = Finding::warning(message, first.span, format!("{} lists no such card", wiring.host));
    let finding = finding.labels(idle.iter().map(|name| (name.span, "nothing uses this card")));
    Some(
        finding
            .help("If the host has no card of that name, the bond lacks the link. Use the same names in both places.")
            .merging(),
    )
}

#[cfg(test)]
mod tests {
    use super::RULE;
    use crate::rules::config::agent::changed;

    #[test]
    fn a_bond_is_made_of_the_hosts_cards_once_each_and_is_up() {
        let with = |old, new| crate::testing::Lab::example("disconnected").replace("agent-config.yaml", old, new);
        with("port: [eno1, eno2]", "port: [eno1, eno3]").warns(RULE.id, &["made of eno3", "eno2 unused"]);
        with("port: [eno1, eno2]", "port: [eno1, eno2, eno3]").is_clean();
        with("port: [eno1, eno2]", "port: [eno1, eno1]").warns("nmstate/port-listed-twice", &["eno1"]);
        with("type: bond", "type: bond\n      state: down")
            .warns("nmstate/needed-interface-down", &["bond0.70 rests on it"]);
        with("    - name: bond0.70", "    - {name: eno2, type: ethernet, state: down}\n    - name: bond0.70")
            .warns("nmstate/needed-interface-down", &["eno2"]);
        with(
            "    - name: bond0.70",
            "    - {name: eno1, state: down}\n    - {name: eno2, state: down}\n    - name: bond0.70",
        )
        .is_clean();
        with("    - name: bond0.70", "    - {name: eno3, type: ethernet, state: down}\n    - name: bond0.70")
            .is_clean();
    }

    #[test]
    fn only_a_predictable_name_needs_no_mapping() {
        let lab = changed("[eno1, eno2]", "[eno1, eth1]");
        lab.finds_only(&[RULE.id]);
        lab.errs(RULE.id, &["eth1", "eno1 and eno2"]);
        lab.replace_all("agent-config.yaml", "name: eno2", "name: eth1").is_clean();
        changed("[eno1, eno2]", "[eno1, eno2, ens7]").is_clean();
    }

    #[test]
    fn a_card_may_be_found_by_its_mac() {
        let card = "- {name: uplink, identifier: mac-address, mac-address: '52:54:00:44:03:11'}\n    - &bond";
        changed("- &bond", card).is_clean();
    }
}
