//! A member whose domain is spelt unlike that of the others.

use super::routes;
use crate::finding::{Finding, Severity};
use crate::infer::Install;
use crate::rules::peers::{Compared, Peer, Suspect};
use crate::rules::{Check, Checked, Rule};

pub const RULE: Rule = Rule {
    id: "lb/odd-member",
    severity: Severity::Warning,
    summary: "One member's domain is one character away from that of the other members.",
    explanation: "This finds a mistyped name where no DNS files show that it does not resolve. A load balancer does not \
        start with a member that it cannot resolve, or else leaves that member down.",
    follows_from: &["lb/unresolved-member"],
    check: Check::Site(check),
};

const DOMAIN: Compared<()> =
    Compared { what: "domain", suspect: Suspect::Slip, symptom: "The member's name would not resolve.", of: () };

fn check(install: &Install<'_>, findings: &mut Vec<Finding>) -> Checked {
    let routes = routes::all(install)?;
    let named = routes.iter().flat_map(|route| route.serving()).filter_map(|membership| {
        let name = membership.member.host.value.as_ref()?.name()?;
        let statements = vec![vec![membership.member.host.span.holding(name.parent()?.to_owned())]];
        Some((membership.addresses.is_empty(), Peer { name: name.first_label(), statements }))
    });
    let (is_unresolved, peers): (Vec<bool>, Vec<Peer<'_>>) = named.unzip();
    let odd = DOMAIN.odd_ones(&peers, "other members").into_iter().filter(|&(index, _)| is_unresolved[index]);
    findings.extend(odd.map(|(_, finding)| finding.explaining(&["lb/missing-member", "address/replica-count"])));
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::RULE;
    use crate::testing::Lab;

    #[test]
    fn a_misspelt_domain_needs_no_dns_files() {
        let with = |name| {
            Lab::bind().remove("named").remove("dhcp").replace("haproxy/haproxy.cfg", "cp2.prod.acme.test:22623", name)
        };
        with("cp2.prod.amce.test:22623").finds_only(&[RULE.id]);
        with("cp2.storage.acme.test:22623").is_quiet(RULE.id);
    }
}
