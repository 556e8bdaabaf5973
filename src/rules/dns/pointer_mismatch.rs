use super::prerequisites::{has_dns, require_nodes};
use crate::finding::{Finding, Severity};
use crate::infer::{Hostname, HostnameSource, Install, Node};
use crate::rules::grouped::agreeing;
use crate::rules::{Check, Checked, Rule};
use crate::site::dns::{Part, Record};
use crate::source::spelling;

pub const RULE: Rule = Rule {
    id: "dns/pointer-mismatch",
    severity: Severity::Error,
    summary: "A node's PTR record names something other than the node.",
    explanation: "A node that gets no host name from DHCP takes the name in its PTR record. If there are several \
        records, it may take any of them. It is an error when the files show that the node would use its PTR, and the \
        name in it lacks its final dot or belongs to another machine. Otherwise it is a warning. Make the forward and \
        reverse records agree.",
    follows_from: &["dns/duplicate-hostname", "dns/unresolved-node", "address/dns-mismatch"],
    check: Check::Site(check),
};

fn check(install: &Install<'_>, findings: &mut Vec<Finding>) -> Checked {
    if !has_dns(install)? {
        return Ok(());
    }
    require_nodes(install)?;
    let wrong: Vec<(&Node<'_>, &Record)> =
        install.present_nodes().filter_map(|node| Some((node, wrong_pointer(install, node)?))).collect();
    let Some(&(first, pointer)) = wrong.first() else { return Ok(()) };
    let is_proven = |(node, pointer): &(&Node<'_>, &Record)| {
        let is_anothers = || {
            pointer.target().is_some_and(|name| {
                install.dns.addresses(name).addresses().any(|address| !node.has_address(address.value))
            })
        };
        is_named_by_pointer(node)
            && node.pointers.records().len() == 1
            && (pointer.target().is_some_and(|name| name.is_within("arpa")) || is_anothers())
    };
    let label = |pointer: &Record| {
        pointer
            .typo_in(Part::Target)
            .map_or_else(|| format!("this says {}", pointer.data), |typo| typo.flaw.reason.clone())
    };
    let names = spelling::and_list(wrong.iter().map(|(node, _)| node));
    let message = match wrong.len() {
        1 => format!("the PTR record of {names} says {}", pointer.data),
        _ => format!("the PTR records of {names} do not match their names"),
    };
    let consequence = if is_named_by_pointer(first) { "As nothing else names" } else { "If DHCP ever fails to name" };
    let remedy =
        pointer.typo_in(Part::Target).map_or("Make the forward and reverse records agree.", |typo| &typo.flaw.remedy);
    let finding =
        Finding::new(Severity::error_if(wrong.iter().any(is_proven)), message, pointer.data_span, label(pointer))
            .label(first.records.first().map(|record| record.span), format!("{first} is named here"))
            .labels(wrong.iter().map(|(_, pointer)| (pointer.data_span, label(pointer))))
            .help(format!(
                "{consequence} {}, the PTR becomes the host name. {remedy}",
                agreeing(&wrong, "this node", "these nodes")
            ));
    findings.push(wrong.iter().fold(finding, |finding, (_, pointer)| {
        finding.repair(pointer.typo.as_ref().and_then(|typo| typo.flaw.repair.clone()))
    }));
    Ok(())
}

fn is_named_by_pointer(node: &Node<'_>) -> bool {
    matches!(node.hostname, Hostname::Known { source: HostnameSource::Pointer, .. })
}

fn wrong_pointer<'a>(install: &Install<'a>, node: &Node<'a>) -> Option<&'a Record> {
    let is_right = |pointer: &&&Record| {
        let Some(name) = pointer.target() else { return true };
        let is_service = install.names.iter().any(|needed| needed.name == *name);
        let leads_back = || install.dns.addresses(name).addresses().any(|address| node.has_address(address.value));
        let is_own = node.records.iter().any(|record| record.name == *name || record.name.first_label() == &**name);
        is_own
            || (pointer.typo.is_none() && node.records.is_empty())
            || (!(is_service && is_named_by_pointer(node)) && leads_back())
    };
    let pointers = node.pointers.records();
    // A node that has a name of its own needs only one PTR to be right.
    let may_lack_name = is_named_by_pointer(node) || (node.reservation.is_some() && node.hostname == Hostname::Unknown);
    let has_right_one = !may_lack_name && pointers.iter().any(|pointer| is_right(&pointer));
    pointers.iter().find(|pointer| !is_right(pointer)).copied().filter(|_| !has_right_one)
}

#[cfg(test)]
mod tests {
    use super::RULE;
    use crate::testing::Lab;

    const REVERSE: &str = "named/10.30.0.zone";

    #[test]
    fn a_missing_final_dot_becomes_the_host_name() {
        let lab = Lab::bind().replace(REVERSE, "cp2.prod.acme.test.", "cp2.prod.acme.test");
        lab.errs(RULE.id, &["cp2", "in-addr.arpa"]);
        lab.repaired().is_clean();
    }

    #[test]
    fn a_misspelt_pointer_is_a_warning() {
        Lab::bind().replace(REVERSE, "bootstrap.", "boostrap.").warns(RULE.id, &["says boostrap.prod.acme.test"]);
    }

    #[test]
    fn a_second_pointer_matters_only_if_it_could_name_the_node() {
        let lab = Lab::bind().append(REVERSE, "31 PTR api.prod.acme.test.\n");
        lab.warns(RULE.id, &["cp1"]);
        lab.replace("dhcp/dhcpd.conf", "subnet", "use-host-decl-names on;\nsubnet").is_clean();
    }
}
