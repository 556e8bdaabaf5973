use rustc_hash::FxHashSet;

use super::lease_mismatch::unlike_plan;
use crate::finding::{Finding, Severity};
use crate::infer::{Install, Node};
use crate::rules::{Check, Checked, Rule};
use crate::site::Mac;
use crate::site::machine::Witness;

pub const RULE: Rule = Rule {
    id: "address/mac-mismatch",
    severity: Severity::Warning,
    summary: "A host has different MACs in two of its installer entry, boot file, DHCP reservation and address plan.",
    explanation: "The agent installer finds a host's name and role by its MAC, and DHCP finds its address in the same \
        way. If either is mistyped, the host lacks one of the two, and a rendezvous host is never reached. It is a \
        warning because the two may be different cards of one machine.",
    follows_from: &["address/duplicate-mac", "address/unusable-reservation", "host/unknown-mac"],
    check: Check::Site(check),
};

fn check(install: &Install<'_>, findings: &mut Vec<Finding>) -> Checked {
    if !install.site.agent_configs.is_empty() {
        findings.extend(install.nodes.iter().filter(|node| !node.is_static()).filter_map(mismatch));
    }
    findings.extend(boot_file_mismatch(install));
    // The rows of the plan add nothing to a finding that already shows the odd MAC.
    let shown: FxHashSet<_> = findings.iter().flat_map(|finding| &finding.labels).map(|label| label.span).collect();
    let departed = install.present_nodes().filter_map(|node| Some((node, node.mac_departure()?)));
    findings.extend(departed.filter(|(_, own)| !shown.contains(&own.actual.span)).map(|one| unlike_plan(&[one])));
    Ok(())
}

/// Boot files and reservations pair up by MAC, but for one of each.
fn boot_file_mismatch(install: &Install<'_>) -> Option<Finding> {
    let files = install.site.machines.iter().filter(|machine| machine.witness == Witness::BootEntry);
    let booted: Vec<_> = files.filter_map(|machine| machine.macs.first()).collect();
    let reserved: FxHashSet<Mac> =
        install.site.reservations().flat_map(|own| &own.macs).filter_map(|mac| mac.value).collect();
    let named: FxHashSet<Mac> = booted.iter().map(|mac| mac.value).collect();
    let mut strays = booted.iter().filter(|mac| !reserved.contains(&mac.value));
    let mut unbooted = install.nodes.iter().filter_map(|node| {
        let macs = &node.reservation?.1.macs;
        macs.iter()
            .all(|mac| mac.value.is_some_and(|mac| !named.contains(&mac)))
            .then_some((node, macs.first()?.into_known()?))
    });
    let ((stray, None), ((node, own), None)) = ((strays.next()?, strays.next()), (unbooted.next()?, unbooted.next()))
    else {
        return None;
    };
    let message = format!("{node} has a reservation for {}, and the boot file is for {}", own.value, stray.value);
    let finding = Finding::warning(message, own.span, "no boot file is named after this MAC")
        .label(stray.span, "no reservation has the MAC in this file's name")
        .help("The machine would miss its address or its boot file. Make the two agree.");
    (named.len() > 1).then(|| finding.explaining(&["address/replica-count", "address/no-reservation"]))
}

fn mismatch(node: &Node<'_>) -> Option<Finding> {
    let listed = &node.machine(Witness::Installer)?.macs;
    let reserved: Vec<_> = node.reservation?.1.macs.iter().map(|mac| mac.into_known()).collect::<Option<_>>()?;
    let (own, other) = (listed.first()?, reserved.first().filter(|mac| !mac.value.is_blank())?);
    listed.iter().all(|own| reserved.iter().all(|other| other.value != own.value)).then(|| {
        let message = format!("{node} has the MAC {}, and its reservation is for {}", own.value, other.value);
        Finding::warning(message, own.span, "the installer knows it by this MAC")
            .label(other.span, "DHCP knows it by this MAC")
            .help("The host would miss its address, or its name and role. Make the two agree, or list both cards.")
    })
}

#[cfg(test)]
mod tests {
    use super::RULE;
    use crate::testing::Lab;

    #[test]
    fn a_boot_file_and_a_reservation_that_disagree_are_one_finding() {
        let with = |last: &str| {
            let hosts = ["10", "11", "12", "13", "21", "22"]
                .map(|own| format!("dhcp-host=52:54:00:28:00:{own},10.40.0.{own}\n"));
            crate::testing::Lab::example("upi-static").append("dnsmasq.conf", &hosts.concat().replace(":00:22", last))
        };
        with(":00:22").is_clean();
        with(":00:23").finds_only(&[RULE.id]);
        assert!(with(":00:23").warns(RULE.id, &[]).labels[1].path.ends_with("-22"));
    }

    #[test]
    fn the_two_macs_of_a_host_on_dhcp_agree() {
        let hosts = "hosts:\n- hostname: master0\n  interfaces: [{name: eno1, macAddress: '52:54:00:0a:00:10'}]\n";
        let config = format!("apiVersion: v1beta1\nkind: AgentConfig\nrendezvousIP: 10.10.0.10\n{hosts}");
        let lab = Lab::dnsmasq().write("agent-config.yaml", config);
        lab.is_quiet(RULE.id);
        lab.replace("agent-config.yaml", "00:10'", "00:1f'").warns(RULE.id, &["0a:00:1f", "0a:00:10"]);
    }
}
