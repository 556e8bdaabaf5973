use crate::finding::{Finding, Severity};
use crate::infer::{Hostname, HostnameSource, Install, Node};
use crate::policy::hostnames::QUIRKS;
use crate::rules::grouped::agreeing;
use crate::rules::{Check, Checked, Rule};
use crate::source::spelling;

pub const RULE: Rule = Rule {
    id: "dns/pointer-only-hostname",
    severity: Severity::Warning,
    summary: "On OKD, only a PTR record names a node.",
    explanation: "Fedora CoreOS has not reliably taken its host name from a PTR record. A node that comes up as \
        `fedora` or `localhost` must be reinstalled. Send the name from DHCP, or put it in `ip=`.",
    follows_from: &["dns/invalid-hostname"],
    check: Check::Site(check),
};

fn check(install: &Install<'_>, findings: &mut Vec<Finding>) -> Checked {
    let is_by_pointer = |node: &&Node<'_>| {
        matches!(node.hostname, Hostname::Known { source: HostnameSource::Pointer, .. })
            && !node.lease_options().is_some_and(|options| options.hostname_from_dns)
    };
    let nodes: Vec<&Node<'_>> =
        install.present_nodes().filter(|node| install.releases.is_okd() && is_by_pointer(node)).collect();
    let Some(first) = nodes.first() else { return Ok(()) };
    let Some(severity) = install.is_release(QUIRKS.unreliable_pointer).severity_for(Severity::Warning) else {
        return Ok(());
    };
    let message = format!(
        "{} {} a host name only from a PTR record",
        spelling::and_list(&nodes),
        agreeing(&nodes, "gets", "get")
    );
    findings.push(
        Finding::new(
            severity,
            message,
            first.reservation.map_or(first.span, |(_, reservation)| reservation.span),
            "no name is given here",
        )
        .label(first.pointers.records()[0].data_span, "so the node relies on this")
        .help(
            "On Fedora CoreOS such nodes have come up as `fedora`. Send the host name from DHCP, or put it in `ip=`.",
        ),
    );
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::RULE;
    use crate::testing::Lab;

    #[test]
    fn only_okd_distrusts_a_pointer() {
        Lab::bind().release("okd-4.12").warns(RULE.id, &["host name only from a PTR"]);
        Lab::bind().release("4.12").is_quiet(RULE.id);
        Lab::dnsmasq().release("okd-4.12").is_quiet(RULE.id);
    }
}
