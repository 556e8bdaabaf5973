use std::ptr;

use super::omission;
use super::routes::{self, ServiceRoute};
use crate::finding::{Finding, Repair, Severity, Subject};
use crate::infer::{Install, Node, PoolMembership};
use crate::policy::needs::Members;
use crate::rules::dns::grounds;
use crate::rules::grouped::{agreeing, grouped};
use crate::rules::{Check, Checked, Rule};
use crate::settings::Phase;
use crate::site::Host;
use crate::site::balancer::{MemberPort, MemberState};
use crate::site::cluster::{Method, Role};
use crate::source::spelling;

pub const RULE: Rule = Rule {
    id: "lb/missing-member",
    severity: Severity::Error,
    summary: "A node is missing from the load balancer's pool for a port that it must serve.",
    explanation: "The first API server and machine config server run on the bootstrap machine, so it must be behind \
        both their ports until the cluster runs. With no `--phase`, a bootstrap line that is commented out, or a \
        bootstrap machine that no file knows, is a warning, since that is right after an install. A missing control \
        plane node is a warning, and an error if the pool has no control plane node at all. Ingress pools must hold \
        nodes that run routers: infra nodes, else workers, else the control plane. They need not hold all of them, but \
        both ports should hold the same.",
    follows_from: &["lb/unknown-member", "lb/unresolved-member", "address/duplicate"],
    check: Check::Site(check),
};

fn check(install: &Install<'_>, findings: &mut Vec<Finding>) -> Checked {
    let mut routes = routes::with_roles(install)?;
    // A member of which nothing is known may be any node.
    let is_anonymous =
        |membership: &PoolMembership<'_>| membership.member.host.value.is_none() && membership.member.label.is_none();
    routes.retain(|route| route.pool.gaps.is_empty() && !route.serving().any(is_anonymous));
    for routes in grouped(routes.iter().map(|route| (route.balancer.span, route))).values() {
        findings.extend(bootstrap(install, routes));
        let absences = routes.iter().filter_map(|&route| {
            let absence =
                if route.carries_routers() { routers(install, route, routes) } else { servers(install, route) };
            Some((absence?, route))
        });
        findings.extend(grouped(absences).iter().filter_map(|(absence, routes)| describe(install, absence, routes)));
    }
    routes::require_known(install)
}

#[derive(PartialEq, Eq, Hash)]
struct Absence {
    /// Indexes into the install's nodes.
    absent: Vec<usize>,
    severity: Severity,
}

fn absent(install: &Install<'_>, route: &ServiceRoute<'_, '_>, is_wanted: impl Fn(&Node<'_>) -> bool) -> Vec<usize> {
    let holds = route.holds(install);
    (0..install.nodes.len()).filter(|&index| !holds[index] && is_wanted(&install.nodes[index])).collect()
}

/// Whether a member that no other file knows may be one of the nodes that seem to be absent.
fn has_stranger(install: &Install<'_>, route: &ServiceRoute<'_, '_>) -> bool {
    route
        .serving()
        .any(|membership| routes::node_of(install, membership).is_none_or(|node| !routes::is_corroborated(node)))
}

fn servers(install: &Install<'_>, route: &ServiceRoute<'_, '_>) -> Option<Absence> {
    let is_wanted =
        |node: &Node<'_>| node.roles.iter().any(|&role| route.service.need.members.contains(&Members::Role(role)));
    let mut absent = absent(install, route, is_wanted);
    if route.is_full(install) {
        let has_stranger = has_stranger(install, route);
        absent.retain(|&index| !has_stranger && routes::is_corroborated(&install.nodes[index]));
    }
    let is_deserted =
        route.serving().all(|membership| routes::node_of(install, membership).is_some_and(|node| !is_wanted(node)));
    (!absent.is_empty()).then_some(Absence { absent, severity: Severity::error_if(is_deserted) })
}

fn routers(install: &Install<'_>, route: &ServiceRoute<'_, '_>, all: &[&ServiceRoute<'_, '_>]) -> Option<Absence> {
    let role = routes::router_role(install);
    let is_router =
        |node: &Node<'_>| node.is(role) || (node.is(Role::Worker) && install.method != Method::OpenshiftAnsible);
    let nodes = || route.serving().map(|membership| routes::node_of(install, membership));
    if nodes().all(|node| node.is_some_and(|node| !is_router(node))) {
        let is_barred = install.site.schedulers.iter().any(|scheduler| !scheduler.masters_schedulable.value)
            || install
                .cluster
                .and_then(|cluster| cluster.workers)
                .is_some_and(|workers| !workers.is_default && workers.value > 0)
            || nodes().flatten().all(|node| node.is(Role::Bootstrap));
        let is_allowed = install.site.schedulers.iter().any(|scheduler| scheduler.masters_schedulable.value);
        let absent = absent(install, route, |node| node.is(role));
        return (!absent.is_empty())
            .then_some(Absence { absent, severity: Severity::error_if(is_barred && !is_allowed) });
    }
    let absent = absent(install, route, is_router);
    let mut siblings = all.iter().filter(|other| other.carries_routers() && !ptr::eq(other.service, route.service));
    let larger =
        siblings.find(|other| other.serving().count() > route.serving().count()).map(|other| other.holds(install));
    let uneven: Vec<usize> =
        absent.iter().copied().filter(|&index| larger.as_ref().is_some_and(|holds| holds[index])).collect();
    if !uneven.is_empty() {
        return Some(Absence { absent: uneven, severity: Severity::Warning });
    }
    let absent: Vec<usize> = absent.into_iter().filter(|&index| install.nodes[index].is(role)).collect();
    (!absent.is_empty() && !has_stranger(install, route)).then_some(Absence { absent, severity: Severity::Note })
}

fn describe(install: &Install<'_>, absence: &Absence, routes: &[&ServiceRoute<'_, '_>]) -> Option<Finding> {
    let Absence { absent, severity } = absence;
    let nodes = || absent.iter().map(|&index| &install.nodes[index]);
    let ports = routes::ports(routes.iter().map(|route| route.service.port));
    let message = format!("{} {} not behind {ports}", spelling::and_list(nodes()), agreeing(absent, "is", "are"));
    let shown = nodes().take(3).map(|node| (node.span, format!("this is {node} ({})", node.role())));
    let idle = routes.iter().flat_map(|route| route.memberships).filter(|membership| {
        membership.member.state == MemberState::Disabled && membership.node.is_some_and(|node| absent.contains(&node))
    });
    let idle = idle.take(3).map(|membership| (membership.member.span, "this is disabled".to_owned()));
    let labels = idle.chain(routes.iter().map(|route| route.leads_here(install))).chain(shown);
    let help = match (severity, routes[0].carries_routers()) {
        (Severity::Error, _) => &routes[0].service.need.symptom,
        (_, true) => "A router that runs there would get no traffic, and the console would be unreachable if all did.",
        (_, false) => {
            "The port would stop answering whenever the other members restart, as they do during the install."
        }
    };
    let severity = routes[0].service.holds.severity_for(*severity)?;
    let finding = routes::labelled(severity, message, labels)?
        .about(routes.iter().map(|route| route.subject()))
        .about(nodes().map(|node| Subject::Node(node.name.clone())))
        .help(help);
    let repairs = routes.iter().flat_map(|route| absent.iter().map(|&index| addition(install, route, index)));
    Some(repairs.filter(|_| severity > Severity::Note).fold(finding, Finding::repair))
}

/// Adds a node in the style of the pool's last member, unless it has a line there already.
fn addition(install: &Install<'_>, route: &ServiceRoute<'_, '_>, index: usize) -> Option<Repair> {
    let (node, like) = (&install.nodes[index], route.serving().last()?.member);
    let is_taken = |membership: &PoolMembership<'_>| {
        membership.member.state != MemberState::CommentedOut
            && (membership.node == Some(index) || membership.member.label.as_ref() == Some(&node.name))
    };
    let name = node.records.iter().map(|record| &record.name).find(|name| name.parent().is_some());
    let name = name.filter(|_| matches!(like.host.value, Some(Host::Name(_)))).map(ToString::to_string);
    let host = name.or_else(|| node.address.map(|address| address.value.to_string()))?;
    // A pool that serves several ports passes each on as it came.
    let port = Some(route.service.port).filter(|_| like.port.value != MemberPort::Offset(0));
    let label = node.name.clone();
    let repair = Repair::AddMember { pool: route.pool.span, like: Some(like.span), label, host, port };
    (!route.memberships.iter().any(is_taken))
        .then(|| repair.inferred(grounds::of_node(node), omission::is_plain(install, route, index)))
}

fn bootstrap(install: &Install<'_>, routes: &[&ServiceRoute<'_, '_>]) -> Option<Finding> {
    let index = install.nodes.iter().position(|node| node.is(Role::Bootstrap));
    let is_bootstrap = |membership: &&PoolMembership<'_>| {
        routes::node_of(install, membership).is_some_and(|node| node.is(Role::Bootstrap))
    };
    let lacks_it = |route: &&&ServiceRoute<'_, '_>| {
        let may_be_disguised = !route.memberships.iter().any(|membership| is_bootstrap(&membership))
            && route.is_full(install)
            && (index.is_none() || has_stranger(install, route));
        route.wants_bootstrap(install)
            && !route.serving().any(|membership| is_bootstrap(&membership))
            && !may_be_disguised
    };
    let lacking: Vec<_> =
        routes.iter().filter(lacks_it).map(|route| (route, route.memberships.iter().find(is_bootstrap))).collect();
    let (first, _) = lacking.first()?;
    let symptom = &first.service.need.symptom;
    let ports = routes::ports(lacking.iter().map(|(route, _)| route.service.port));

    let is_commented = |membership: &PoolMembership<'_>| membership.member.state == MemberState::CommentedOut;
    let may_be_over = install.phase != Some(Phase::Install)
        && (index.is_none() || lacking.iter().all(|(_, idle)| idle.is_some_and(is_commented)));
    let labels = lacking.iter().map(|(route, idle)| match idle.map(|membership| membership.member) {
        Some(member) if member.state == MemberState::CommentedOut => (member.span, "this is commented out".to_owned()),
        Some(member) => (member.span, "this is given no traffic".to_owned()),
        None => route.leads_here(install),
    });
    let message = format!("the bootstrap machine is not behind {ports}");
    let finding = routes::labelled(Severity::error_if(!may_be_over), message, labels)?
        .about(lacking.iter().map(|(route, _)| route.subject()))
        .about(index.map(|index| Subject::Node(install.nodes[index].name.clone())))
        .label(index.map(|index| install.nodes[index].span), "the first API server runs here");
    if may_be_over {
        return Some(finding.help(format!(
            "That is right once the cluster runs: say so with `--phase running`. Before an install it is fatal: {symptom}"
        )));
    }
    let repairs = lacking.iter().map(|(route, _)| addition(install, route, index?));
    Some(repairs.fold(finding.help(symptom), Finding::repair))
}

#[cfg(test)]
mod tests {
    use super::RULE;
    use crate::rules::lb::changed;
    use crate::settings::Phase;
    use crate::testing::Lab;

    #[test]
    fn bootstrap_is_one_finding_for_both_ports() {
        let lab = Lab::dnsmasq().drop_lines("haproxy.cfg", "bootstrap");
        lab.errs(RULE.id, &["ports 6443 and 22623", "server bootstrap 10.10.0.9:22623 check"]);
        lab.finds_only(&[RULE.id]);
        lab.repaired().is_clean();
        lab.phase(Phase::Running).is_clean();
    }

    #[test]
    fn a_commented_or_unknown_bootstrap_asks_for_the_phase() {
        let commented = Lab::dnsmasq().replace_all("haproxy.cfg", "server bootstrap", "# server bootstrap");
        let files = ["haproxy.cfg", "dnsmasq.conf", "cluster.hosts"];
        let unknown = files.iter().fold(Lab::dnsmasq(), |lab, file| lab.drop_lines(file, "bootstrap"));
        commented.clone().phase(Phase::Install).repaired().is_clean();
        for lab in [commented, unknown] {
            lab.warns(RULE.id, &["--phase running"]);
            lab.phase(Phase::Install).errs(RULE.id, &["bootstrap"]);
        }
        changed("10.10.0.9:6443", "10.10.0.9:6443 backup").is_clean();
        changed("10.10.0.9:6443", "10.10.0.9:6443 disabled").errs(RULE.id, &["given no traffic"]);
    }

    #[test]
    fn a_missing_master_is_added_in_the_style_of_its_pool() {
        let lab = Lab::bind().drop_lines("haproxy/haproxy.cfg", "cp3.prod.acme.test:22623");
        lab.warns(RULE.id, &["cp3 is not behind port 22623", "server cp3 cp3.prod.acme.test:22623 check"]);
        lab.repaired().is_clean();
        Lab::dnsmasq().drop_lines("haproxy.cfg", "server master").errs(RULE.id, &["master0, master1 and master2"]);
    }

    #[test]
    fn ingress_needs_some_routers_and_the_same_on_both_ports() {
        Lab::dnsmasq().drop_lines("haproxy.cfg", "10.10.0.21:443").warns(RULE.id, &["worker1 is not behind port 443"]);
        Lab::dnsmasq().drop_lines("haproxy.cfg", "worker1").is_clean();
        let masters = Lab::dnsmasq().replace_all("haproxy.cfg", "worker0 10.10.0.20", "master0 10.10.0.10");
        masters
            .drop_lines("haproxy.cfg", "worker1")
            .warns(RULE.id, &["worker0 and worker1 are not behind ports 443 and 80"]);
    }

    #[test]
    fn a_line_that_stands_for_others_hides_the_members() {
        changed("server bootstrap 10.10.0.9:6443", "<more servers>").skips(RULE.id, "placeholder");
    }
}
