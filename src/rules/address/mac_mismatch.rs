use crate::finding::{Finding, Severity};
use crate::infer::{Install, Node};
use crate::rules::{Check, Checked, Rule};
use crate::site::machine::Witness;

pub const RULE: Rule = Rule {
    id: "address/mac-mismatch",
    severity: Severity::Warning,
    summary: "A host is listed with one MAC, and its DHCP reservation has another.",
    explanation: "The agent installer finds a host's name and role by its MAC, and DHCP its address. If either is \
        mistyped, the host lacks one of the two, and a rendezvous host is never reached. It is a warning because \
        the two may be different cards of one machine.",
    follows_from: &["address/duplicate-mac", "address/unusable-reservation"],
    check: Check::Site(check),
};

fn check(install: &Install<'_>, findings: &mut Vec<Finding>) -> Checked {
    if !install.site.agent_configs.is_empty() {
        findings.extend(install.nodes.iter().filter(|node| !node.is_static()).filter_map(mismatch));
    }
    Ok(())
}

fn mismatch(node: &Node<'_>) -> Option<Finding> {
    let listed = &node.machine(Witness::Installer)?.macs;
    let reserved: Vec<_> = node.reservation?.1.macs.iter().map(|mac| mac.into_known()).collect::<Option<_>>()?;
    let (own, other) = (listed.first()?, reserved.first().filter(|mac| !mac.value.is_blank())?);
    listed.iter().all(|own| reserved.iter().all(|other| other.value != own.value)).then(|| {
        let message = format!("{node} has the MAC {}, and its reservation is for {}", own.value, other.value);
        Finding::warning(message, own.span, "the installer knows it by this")
            .label(other.span, "DHCP knows it by this")
            .help("It would miss its address, or its name and role. Make the two agree, or list both cards.")
    })
}

#[cfg(test)]
mod tests {
    use super::RULE;
    use crate::testing::Lab;

    #[test]
    fn the_two_macs_of_a_host_on_dhcp_agree() {
        let hosts = "hosts:\n- hostname: master0\n  interfaces: [{name: eno1, macAddress: '52:54:00:0a:00:10'}]\n";
        let config = format!("apiVersion: v1beta1\nkind: AgentConfig\nrendezvousIP: 10.10.0.10\n{hosts}");
        let lab = Lab::dnsmasq().write("agent-config.yaml", config);
        lab.is_quiet(RULE.id);
        lab.replace("agent-config.yaml", "00:10'", "00:1f'").warns(RULE.id, &["0a:00:1f", "0a:00:10"]);
    }
}
