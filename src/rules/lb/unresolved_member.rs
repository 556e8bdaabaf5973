use super::routes::{self, ServiceRoute};
use crate::finding::{Finding, Severity};
use crate::infer::{Install, PoolMembership};
use crate::network::resolve::Outcome;
use crate::rules::grouped::{agreeing, grouped};
use crate::rules::{Check, Checked, Rule};
use crate::site::balancer::MemberState;
use crate::site::{Host, Name};
use crate::source::spelling;

pub const RULE: Rule = Rule {
    id: "lb/unresolved-member",
    severity: Severity::Error,
    summary: "A member's name does not resolve.",
    explanation: "The load balancer resolves its members when it starts, and refuses to start if it cannot. It is a \
        warning where the configuration lets it start anyway, and where the name server would forward the name \
        although it has records for the other members. A name in a hosts file is taken to be known to the load \
        balancer.",
    follows_from: &["dns/other-domain"],
    check: Check::Site(check),
};

struct Unresolved<'i, 'a> {
    route: ServiceRoute<'i, 'a>,
    membership: &'i PoolMembership<'a>,
    written: &'a Name,
    is_proven: bool,
}

fn check(install: &Install<'_>, findings: &mut Vec<Finding>) -> Checked {
    let mut unresolved = Vec::new();
    let mut doubt = None;
    for route in routes::all(install)? {
        for membership in route.memberships.iter().filter(|membership| {
            membership.addresses.is_empty() && membership.member.state != MemberState::CommentedOut
        }) {
            let Some(Host::Name(written)) = &membership.member.host.value else { continue };
            let Some(name) = qualified(install, written) else { continue };
            let answer = install.dns.addresses(&name);
            let has_neighbours = || {
                install.nodes.iter().flat_map(|node| &node.records).any(|record| record.name.parent() == name.parent())
            };
            let is_proven = match answer.outcome {
                Outcome::Absent(_) => !membership.member.may_be_unresolved && name == *written,
                Outcome::Forwarded(_) if has_neighbours() || route.memberships.iter().any(is_resolved_name) => false,
                _ => {
                    doubt = doubt.or(answer.doubt());
                    continue;
                }
            };
            unresolved.push((route.balancer.span, Unresolved { route, membership, written, is_proven }));
        }
    }
    for unresolved in grouped(unresolved).values() {
        let names: Vec<&Name> = grouped(unresolved.iter().map(|it| (it.written, ()))).into_keys().collect();
        let (balancer, first) = (unresolved[0].route.balancer, unresolved[0].membership);
        let message = format!(
            "the {} {} {} not resolve",
            agreeing(&names, "member", "members"),
            spelling::and_list(&names),
            agreeing(&names, "does", "do")
        );
        let labels =
            unresolved.iter().take(6).map(|it| (it.membership.member.host.span, "no record has this name".to_owned()));
        let records = || install.nodes.iter().flat_map(|node| &node.records);
        let nearest = || {
            let name = spelling::nearest(names[0], records().map(|record| &*record.name))?;
            records().find(|record| &*record.name == name)
        };
        let meant = routes::node_of(install, first).and_then(|node| node.records.first()).or_else(nearest);
        let near_miss = meant.map(|record| (record.span, format!("there is {}", record.name)));
        let effect = if first.member.may_be_unresolved { "leave the member out" } else { "not start" };
        let help = format!(
            "{} would log `{}`, and {effect}. Correct the name, or add its record.",
            balancer.program, balancer.advice.unresolved
        );
        let severity = Severity::error_if(unresolved.iter().any(|it| it.is_proven));
        let ports = unresolved.iter().map(|it| it.route.subject());
        findings.extend(
            routes::labelled(severity, message, labels.chain(near_miss)).map(|finding| finding.help(help).about(ports)),
        );
    }
    doubt.map_or(Ok(()), |reason| Err(reason.into()))
}

fn is_resolved_name(membership: &PoolMembership<'_>) -> bool {
    !membership.addresses.is_empty() && matches!(membership.member.host.value, Some(Host::Name(_)))
}

/// The name to ask DNS for; None if the balancer's own machine may know it.
fn qualified(install: &Install<'_>, name: &Name) -> Option<Name> {
    let mut private = install.site.private_hosts.iter().flat_map(|hosts| &hosts.records);
    if &**name == "localhost" || private.any(|record| record.name == *name) {
        return None;
    }
    if name.parent().is_some() {
        return Some(name.clone());
    }
    // A short name depends on a search domain that we cannot see.
    let is_known = install.site.records().any(|record| record.name.first_label() == &**name);
    install.domain.as_ref().filter(|_| !is_known).map(|domain| domain.value.child(name))
}

#[cfg(test)]
mod tests {
    use super::RULE;
    use crate::rules::lb::changed_by_name;

    #[test]
    fn a_mistyped_name_is_one_finding() {
        let lab = changed_by_name("cp3.prod.acme.test:22623", "cp-3.prod.acme.test:22623");
        lab.errs(RULE.id, &["cp-3.prod.acme.test", "there is cp3.prod.acme.test", "not start"]);
        lab.finds_only(&[RULE.id]);
    }

    #[test]
    fn the_balancer_may_have_other_ways() {
        changed_by_name("cp3.prod.acme.test:22623", "cp9.prod.acme.test:22623 init-addr libc,none")
            .warns(RULE.id, &["leave"]);
        changed_by_name("cp3.prod.acme.test:22623", "cp3:22623").is_clean();
    }
}
