use super::pointer_repairs::with_additions;
use super::prerequisites::require_nodes;
use crate::finding::{Finding, Severity};
use crate::infer::{Hostname, Install, Node};
use crate::rules::grouped::agreeing;
use crate::rules::{Check, Checked, Rule};
use crate::site::cluster::{Method, Role};
use crate::source::spelling;

pub const RULE: Rule = Rule {
    id: "dns/no-hostname",
    severity: Severity::Error,
    summary: "Nothing gives a node a host name.",
    explanation: "A node takes its name from its own configuration, else from DHCP, else from its PTR record. With \
        none of them it is `localhost`, and logs `waiting for non-localhost hostname to be assigned`. The \
        bootstrap machine does not register, and the agent installer makes a name up, so for those it is a warning.",
    follows_from: &["address/dns-mismatch"],
    check: Check::Site(check),
};

fn check(install: &Install<'_>, findings: &mut Vec<Finding>) -> Checked {
    require_nodes(install)?;
    let nameless: Vec<&Node<'_>> = install.present_nodes().filter(|node| node.hostname == Hostname::Missing).collect();
    let Some(first) = nameless.first() else {
        let is_undecided = install.method != Method::OpenshiftAnsible
            && install.nodes.iter().any(|node| node.hostname == Hostname::Unknown);
        return if is_undecided { Err("the files do not show what names each node".into()) } else { Ok(()) };
    };
    let is_proven = !install.method.is_agent() && nameless.iter().any(|node| !node.is(Role::Bootstrap));
    let message = format!("{} would get no host name", spelling::and_list(&nameless));
    let place = |node: &Node<'_>| {
        node.reservation
            .map(|(_, reservation)| reservation.span)
            .or(node.address.map(|address| address.span))
            .unwrap_or(node.span)
    };
    let address = first.address.map(|address| address.value.to_string()).unwrap_or_default();
    let finding = Finding::new(
        Severity::error_if(is_proven),
        message,
        place(first),
        format!("no name is given here, and {address} has no PTR record"),
    )
    .label(first.address.map(|address| address.span), "its address");
    let help = format!(
        "{} would be `localhost`. Send a name from DHCP, or add a PTR record.",
        agreeing(&nameless, "It", "Each")
    );
    findings.push(with_additions(finding.help(help), install, &nameless));
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::RULE;
    use crate::testing::Lab;

    #[test]
    fn a_node_needs_a_name_from_dhcp_or_a_pointer() {
        let lab = Lab::bind().drop_lines("named/10.30.0.zone", "PTR cp");
        lab.errs(RULE.id, &["cp1, cp2 and cp3", "localhost"]);
        lab.finds_only(&[RULE.id]);
        lab.repaired().is_clean();
        lab.replace("dhcp/dhcpd.conf", "subnet", "use-host-decl-names on;\nsubnet").is_quiet(RULE.id);
    }

    #[test]
    fn without_the_dhcp_files_it_is_not_checked() {
        Lab::bind().drop_lines("named/10.30.0.zone", "PTR cp").remove("dhcp").skips(RULE.id, "names each node");
    }
}
