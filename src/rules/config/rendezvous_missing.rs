//! No address at which the hosts could meet.

use super::agent::{REFUSAL, config, hosts};
use crate::finding::{Finding, Severity};
use crate::infer::Install;
use crate::rules::{Check, Checked, Rule};
use crate::site::machine::Machine;

pub const RULE: Rule = Rule {
    id: "config/rendezvous-missing",
    severity: Severity::Error,
    summary: "There is no `rendezvousIP`, and no static address to take its place.",
    explanation: "All hosts register with the rendezvous host, whose address is written into the boot image. Without \
        `rendezvousIP` the installer takes the first static address of a control plane host. With DHCP, reserve an \
        address for one such host and state it.",
    follows_from: &[],
    check: Check::Site(check),
};

fn check(install: &Install<'_>, findings: &mut Vec<Finding>) -> Checked {
    let Some(config) = config(install) else { return Ok(()) };
    let has_static = |host: &&Machine| host.interfaces().iter().any(|interface| !interface.addresses.is_empty());
    if !config.at("rendezvousIP").is_missing() || hosts(install, config).iter().any(has_static) {
        return Ok(());
    }
    if !config.at("hosts").is_whole()
        || !config.decoded.remarks.is_empty()
        || config.wirings.iter().any(|wiring| !wiring.is_whole)
    {
        return Err("some hosts' addresses are not known".into());
    }
    let finding = Finding::error(
        "agent-config has no `rendezvousIP`, and no host has a static address",
        config.span,
        "the hosts have no rendezvous host to register with",
    );
    findings.push(
        finding.help(format!(
            "{REFUSAL} Set `rendezvousIP` to the address that DHCP reserves for one control plane host."
        )),
    );
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::RULE;
    use crate::testing::Lab;

    #[test]
    fn only_static_hosts_can_do_without() {
        let without = |example| Lab::example(example).drop_lines("agent-config.yaml", "rendezvousIP");
        without("agent-none").finds_only(&[RULE.id]);
        without("agent-vip").is_clean();
    }

    #[test]
    fn a_host_that_cannot_be_read_may_have_the_address() {
        let lab = Lab::example("agent-none").drop_lines("agent-config.yaml", "rendezvousIP");
        lab.append("agent-config.yaml", "minimalISO: []\n").abstains(RULE.id, "addresses are not known");
    }
}
