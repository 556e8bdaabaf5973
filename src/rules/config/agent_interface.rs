//! The cards by which a host is recognised.

use rustc_hash::FxHashMap;

use super::agent::{host_lists, refusal};
use crate::finding::{Finding, Repair, Severity};
use crate::infer::Install;
use crate::policy::agent::AGENT;
use crate::rules::{Check, Checked, Rule};
use crate::site::agent::{AgentConfig, parse_mac};
use crate::source::Spanned;

pub const RULE: Rule = Rule {
    id: "config/agent-interface",
    severity: Severity::Error,
    summary: "A host's MAC is malformed or repeated, or two of its interfaces share a name.",
    explanation: "A MAC has six bytes and is unicast, so its second digit is even. A host with `networkConfig` must name \
        each interface once, and from 4.18 write its MACs with colons.",
    follows_from: &[],
    check: Check::Site(check),
};

fn check(install: &Install<'_>, findings: &mut Vec<Finding>) -> Checked {
    host_lists(install).for_each(|config| check_list(install, config, findings));
    Ok(())
}

fn check_list(install: &Install<'_>, config: &AgentConfig, findings: &mut Vec<Finding>) {
    let refusal = refusal(config);
    let mut macs = FxHashMap::default();
    for host in config.hosts() {
        let is_static = host.at("networkConfig").is_set();
        for interface in host.at("interfaces").items() {
            let Some(mac) = interface.at("macAddress").spanned() else { continue };
            if parse_mac(mac.value).is_some_and(|mac| mac.is_blank()) {
                continue;
            }
            findings.extend(match macs.insert(mac.value, mac.span) {
                Some(first) => Some(
                    Finding::error(format!("the MAC {} is listed twice", mac.value), mac.span, "duplicate MAC address")
                        .label(first, "first listed here")
                        .help(format!("{refusal} Write each card's own MAC.")),
                ),
                None => check_form(install, mac, is_static).map(|finding| finding.help(refusal)),
            });
        }
    }
    if !config.adds_nodes && !config.at("hosts").is_set() && install.is_release(AGENT.checks.baremetal_hosts).always() {
        let stand_ins =
            install.site.install_configs.iter().flat_map(|config| config.at("platform.baremetal.hosts").items());
        for host in stand_ins.filter(|host| config.at("hosts").is_missing() && host.at("bootMACAddress").is_missing()) {
            let finding = Finding::error(
                "a baremetal host has no `bootMACAddress`",
                host.key,
                "the agent recognises a host by it",
            );
            findings.push(finding.label(config.span, "this lists no hosts of its own").help(refusal).merging());
        }
    }
}

fn check_form(install: &Install<'_>, text: Spanned<&str>, is_static: bool) -> Option<Finding> {
    let finding = match parse_mac(text.value) {
        None => Finding::error(
            format!("`{}` is not a MAC address", text.value),
            text.span,
            "six pairs of hexadecimal digits are expected",
        ),
        Some(mac) if mac.0[0] & 1 == 1 => {
            Finding::error(format!("{mac} is a multicast MAC"), text.span, "a card's MAC has an even second digit")
        }
        Some(mac) if is_static && !text.value.contains(':') => {
            let severity = install.is_release(AGENT.checks.colon_macs).severity_for(Severity::Error)?;
            Finding::new(
                severity,
                format!("the MAC {} is not written with colons", text.value),
                text.span,
                "a host with `networkConfig` needs that form",
            )
            .repair(Repair::Replace { span: text.span, text: mac.to_string() })
        }
        Some(_) => return None,
    };
    Some(finding)
}

#[cfg(test)]
mod tests {
    use super::RULE;
    use crate::finding::Severity;
    use crate::rules::config::agent::changed;
    use crate::rules::config::edits::assert_pairs;

    const MAC: &str = "52:54:00:44:01:11";

    #[test]
    fn bad_and_repeated_macs_are_refused() {
        changed(MAC, "52:54:00:44:01").errs(RULE.id, &["not a MAC"]);
        changed(MAC, "53:54:00:44:01:11").errs(RULE.id, &["multicast"]);
        changed(MAC, "52:54:00:44:01:12").errs(RULE.id, &["twice"]);
        changed("name: eno2", "name: eno1").errs(RULE.id, &["two interfaces called eno1"]);
    }

    #[test]
    fn hyphens_pass_until_4_18() {
        let lab = changed(MAC, "52-54-00-44-01-11");
        lab.errs(RULE.id, &["colons"]);
        lab.repaired().is_clean();
        lab.release("4.17").is_clean();
    }

    #[test]
    fn blanks_are_not_repeats() {
        for blank in ["00:00:00:00:00:00", "XX:XX:XX:XX:XX:XX"] {
            changed(MAC, blank).replace("agent-config.yaml", "52:54:00:44:01:12", blank).is_quiet(RULE.id);
        }
    }

    #[test]
    fn a_baremetal_host_that_stands_in_needs_its_mac() {
        assert_pairs(
            RULE.id,
            "baremetal 4.18 agent",
            Severity::Error,
            &[["~.hosts.0.bootMACAddress=null", "", "has no `bootMACAddress`"]],
        );
    }
}
