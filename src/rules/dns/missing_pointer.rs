use super::pointer_repairs::{typo_of, with_additions};
use super::prerequisites::{has_dns, require_nodes};
use crate::finding::{Finding, Severity};
use crate::infer::{Hostname, Install, Node};
use crate::network::resolve::Outcome;
use crate::rules::grouped::agreeing;
use crate::rules::{Check, Checked, Rule};
use crate::site::cluster::Method;
use crate::source::spelling;

pub const RULE: Rule = Rule {
    id: "dns/missing-pointer",
    severity: Severity::Warning,
    summary: "A node's address has no PTR record.",
    explanation: "The documentation of user-provisioned installs asks for a PTR record for each node. A node takes its \
        host name from that record if neither DHCP nor the kernel arguments give it one. Where the files show that \
        this would happen, `dns/no-hostname` reports an error instead.",
    follows_from: &["address/dns-mismatch", "dns/unresolved-node"],
    check: Check::Site(check),
};

fn check(install: &Install<'_>, findings: &mut Vec<Finding>) -> Checked {
    if install.method != Method::Upi || !has_dns(install)? {
        return Ok(());
    }
    require_nodes(install)?;
    let is_served_here = install.nodes.iter().any(|node| node.pointers.is_found());
    let lacks_one = |node: &&Node<'_>| match node.pointers.outcome {
        _ if node.hostname == Hostname::Missing || node.records.is_empty() => false,
        Outcome::Absent(_) => true,
        Outcome::Forwarded(_) => is_served_here || is_unnamed(node) || typo_of(install, node).is_some(),
        _ => false,
    };
    let lacking: Vec<&Node<'_>> = install.present_nodes().filter(lacks_one).collect();
    let Some(first) = lacking.first() else {
        return install
            .nodes
            .iter()
            .filter(|node| node.address.is_some())
            .find_map(|node| node.pointers.doubt())
            .map_or(Ok(()), |reason| Err(reason.into()));
    };
    let message = format!("{} {} no PTR record", spelling::and_list(&lacking), agreeing(&lacking, "has", "have"));
    let cause =
        typo_of(install, first).and_then(|(record, typo)| Some((record.shared_typo()?, typo.flaw.reason.clone())));
    let (span, label) =
        cause.unwrap_or_else(|| (first.span, format!("nothing leads back from this address to {first}")));
    let finding = Finding::warning(message, span, label);
    findings.push(with_additions(
        finding.help("A node that gets no name from DHCP would call itself `localhost`."),
        install,
        &lacking,
    ));
    Ok(())
}

/// The files show that neither DHCP nor its own configuration names it.
fn is_unnamed(node: &Node<'_>) -> bool {
    let is_shown = node.is_static()
        || node.reservation.is_some_and(|(server, own)| server.gaps.is_empty() && own.hostname.is_none());
    is_shown && node.machines.iter().all(|machine| machine.hostname.is_none()) && node.hostname == Hostname::Unknown
}

#[cfg(test)]
mod tests {
    use super::RULE;
    use crate::testing::Lab;

    #[test]
    fn a_reverse_zone_for_another_network_is_blamed_on_its_declaration() {
        let lab = crate::testing::Lab::bind().replace("named/named.conf", "0.30.10.in-addr", "7.16.172.in-addr");
        let findings = lab.check().findings;
        assert!(
            findings[0]
                .labels
                .iter()
                .any(|label| label.path == "named/named.conf" && label.text.contains("another network"))
        );
        assert_eq!(lab.repaired().read("named/named.conf"), lab.read("named/named.conf"));
    }

    #[test]
    fn a_node_that_dhcp_names_should_still_have_one() {
        let lab = Lab::bind().replace("dhcp/dhcpd.conf", "subnet", "use-host-decl-names on;\nsubnet");
        lab.is_clean();
        let lab = lab.drop_lines("named/10.30.0.zone", "cp2");
        lab.warns(RULE.id, &["cp2 has no PTR"]);
        lab.repaired().is_clean();
    }

    #[test]
    fn a_reverse_zone_elsewhere_matters_only_if_nothing_else_names_the_nodes() {
        let lab =
            Lab::bind().replace("named/named.conf", "0.30.10.in-addr", "9.9.10.in-addr").remove("named/10.30.0.zone");
        lab.warns(RULE.id, &["localhost"]);
        lab.replace("dhcp/dhcpd.conf", "subnet", "use-host-decl-names on;\nsubnet")
            .skips(RULE.id, "another name server");
    }

    #[test]
    fn an_unreversed_zone_is_blamed_once() {
        let lab = Lab::bind().replace("named/named.conf", "0.30.10.in-addr", "10.30.0.in-addr");
        let finding = lab.warns(RULE.id, &["named.conf:15", "not reversed"]);
        assert_eq!(finding.labels.len(), 1);
        assert_eq!(finding.help.unwrap().matches("0.30.10.in-addr.arpa").count(), 1);
        lab.repaired().is_clean();
    }
}
