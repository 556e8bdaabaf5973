use super::routes::{self, ServiceRoute};
use crate::finding::{Finding, Severity};
use crate::infer::{Install, PoolMembership};
use crate::rules::grouped::grouped;
use crate::rules::{Check, Checked, Rule};
use crate::site::balancer::{MemberState, Monitor};
use crate::site::cluster::Role;
use crate::source::spelling;

pub const RULE: Rule = Rule {
    id: "lb/unchecked-member",
    severity: Severity::Error,
    summary: "Pool members have no health check, so those that are down still get their share of the connections.",
    explanation: "During an install most members are down at any time, and only two nodes run routers. Clients that \
        are sent to the others stall or fail; that is a warning, and a note where the balancer then tries \
        another member. A bootstrap machine that is a backup beside an unchecked member is never used, which \
        is an error.",
    follows_from: &["lb/bound-twice"],
    check: Check::Site(check),
};

fn check(install: &Install<'_>, findings: &mut Vec<Finding>) -> Checked {
    let routes = routes::sound(install)?;
    let mut unchecked = Vec::new();
    for route in routes.iter().filter(|route| route.serving().nth(1).is_some()) {
        let memberships = route.serving().filter(|membership| matches!(membership.member.monitor, Monitor::Never));
        unchecked.extend(memberships.map(|membership| (route.balancer.span, (route, membership))));
    }
    for unchecked in grouped(unchecked).values() {
        let (first, _) = unchecked[0];
        let active = unchecked.iter().filter(|(_, membership)| membership.member.state == MemberState::Active);
        let mut active_routes: Vec<_> = active.map(|&(route, _)| route).collect();
        active_routes.dedup_by(|a, b| std::ptr::eq(*a, *b));
        let starved = active_routes.into_iter().find_map(|route| backup_bootstrap(install, route));
        let members = grouped(unchecked.iter().map(|(_, membership)| (routes::called(install, membership), ())));
        let ports = routes::ports(unchecked.iter().map(|(route, _)| route.service.port));
        let message = format!("nothing checks the health of {} on {ports}", spelling::and_list(members.keys()));
        let (severity, effect) = match starved {
            Some(_) => (Severity::Error, "The bootstrap machine would never be used, and the install would not begin."),
            None if unchecked.iter().all(|(route, _)| route.pool.tries_next_member) => {
                (Severity::Note, "Clients would wait for members that are down.")
            }
            None => {
                (Severity::Warning, "A member that is down would keep its share of the clients, who would get `EOF`.")
            }
        };
        let labels = unchecked
            .iter()
            .take(4)
            .map(|(_, membership)| (membership.member.span, "this member is always counted as up".to_owned()));
        let backup = starved
            .map(|membership| (membership.member.span, "a backup is used only when all others are down".to_owned()));
        let help = format!("{effect} {}", first.balancer.advice.check_members);
        findings.extend(
            routes::labelled(severity, message, backup.into_iter().chain(labels)).map(|finding| finding.help(help)),
        );
    }
    Ok(())
}

fn backup_bootstrap<'i, 'a>(install: &Install<'_>, route: &ServiceRoute<'i, 'a>) -> Option<&'i PoolMembership<'a>> {
    let mut backups = route
        .serving()
        .filter(|membership| membership.member.state == MemberState::Backup && route.wants_bootstrap(install));
    backups.find(|membership| routes::node_of(install, membership).is_some_and(|node| node.is(Role::Bootstrap)))
}

#[cfg(test)]
mod tests {
    use super::RULE;
    use crate::testing::Lab;

    #[test]
    fn a_dead_member_keeps_its_share() {
        let lab = Lab::dnsmasq().replace_all("haproxy.cfg", ":22623 check", ":22623");
        lab.warns(RULE.id, &["port 22623", "`check`"]);
        lab.clone()
            .replace("haproxy.cfg", "10.10.0.9:22623", "10.10.0.9:22623 backup")
            .errs(RULE.id, &["never be used"]);
        lab.replace("haproxy.cfg", "mode tcp", "mode tcp\n  option redispatch").is_clean();
        Lab::dnsmasq().is_quiet(RULE.id);
    }
}
