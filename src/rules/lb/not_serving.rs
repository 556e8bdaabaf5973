use std::net::SocketAddr;

use crate::finding::{Finding, Severity, Subject};
use crate::infer::Install;
use crate::policy::needs::Members;
use crate::rules::grouped::{agreeing, grouped};
use crate::rules::live::{Endpoint, ProbedMember, endpoints, is_up, members};
use crate::rules::{Check, Checked, Rule};
use crate::site::cluster::Role;
use crate::site::observed::Failure;
use crate::source::spelling;

pub const RULE: Rule = Rule {
    id: "lb/not-serving",
    severity: Severity::Error,
    summary: "With `--live`, a service's port accepts connections, and the service does not answer there.",
    explanation: "Before an install that is normal, and is not reported. It is an error when the port answers in \
        plain HTTP where clients speak TLS, or when nothing answers with `--phase running`. It is a warning when a \
        member answers and the load balancer does not pass it on, since its health checks may only be lagging, and \
        when a member of a running cluster is down.",
    follows_from: &["lb/http-mode", "lb/missing-member"],
    check: Check::Site(check),
};

fn check(install: &Install<'_>, findings: &mut Vec<Finding>) -> Checked {
    let endpoints = endpoints(install);
    let open = || endpoints.iter().filter(|endpoint| endpoint.contact.session.is_ok());
    findings.extend(
        open()
            .filter(|endpoint| !is_up(endpoint.service, endpoint.contact))
            .filter_map(|endpoint| judge(install, endpoint)),
    );
    if install.is_running() {
        findings.extend(members_down(install));
    }
    Ok(())
}

fn judge(install: &Install<'_>, endpoint: &Endpoint<'_, '_>) -> Option<Finding> {
    let Endpoint { service, contact, .. } = endpoint;
    let mut up = members(install, endpoint.index);
    up.retain(|member| is_up(service, member.contact));
    let (severity, remedy) = match contact.cut_short() {
        Some(Failure::NotTls) => (Severity::Error, "Pass TCP through untouched; an HTTP mode or profile breaks TLS."),
        _ if install.is_running() => (
            Severity::error_if(!service.routes.is_empty() && contact.cut_short().is_none_or(is_silence)),
            "Check the deployed pool, its health check, and the members.",
        ),
        _ if up.is_empty() || contact.is_answered() => return None,
        _ => (Severity::Warning, "Check that the deployed pool has that member, and that its health check passes."),
    };
    let at = SocketAddr::new(contact.address, service.port);
    let mut message = format!("{at} does not serve {}: {contact}", endpoint.visit.host.value);
    if !up.is_empty() {
        let names = spelling::and_list(up.iter().map(|member| &member.name));
        message += &format!(", though {names} {} up", agreeing(&up, "is", "are"));
    }
    let finding = match service.routes.first() {
        Some(route) => {
            Finding::new(severity, message, route.listener.span, "by the files, this listener passes the connection on")
        }
        None => Finding::new(severity, message, endpoint.visit.host.span, "clients follow the name from this line"),
    };
    Some(
        finding
            .labels(up.iter().map(|it| (it.visit.host.span, format!("{} answers when asked directly", it.name))))
            .about([Subject::Port(service.port), Subject::name(&endpoint.visit.host.value)])
            .help(format!("{} {remedy}", service.need.symptom).trim_start()),
    )
}

fn is_silence(failure: &Failure) -> bool {
    matches!(failure, Failure::Closed | Failure::TimedOut)
}

/// Only members that are fixed by role, and only beside one that is up, which shows that we can reach them.
fn members_down(install: &Install<'_>) -> Vec<Finding> {
    let mut down = Vec::new();
    for (index, service) in install.services.iter().enumerate() {
        let (up, others): (Vec<_>, Vec<_>) =
            members(install, index).into_iter().partition(|member| is_up(service, member.contact));
        let has_routers = service.need.members.contains(&Members::Router);
        for member in others.into_iter().filter(|_| !up.is_empty() && !has_routers) {
            if !install.node_at(member.contact.address).is_some_and(|node| node.is(Role::Bootstrap)) {
                down.push((member.name.clone(), member));
            }
        }
    }
    let finding = |(name, down): (String, Vec<ProbedMember<'_>>)| {
        let ports = spelling::and_list(down.iter().map(|member| member.visit.port));
        Finding::warning(format!("{name} is down on {ports}"), down[0].visit.host.span, down[0].contact.to_string())
            .labels(down.iter().map(|member| (member.visit.host.span, member.contact.to_string())))
            .help("The other members carry its load. Check the machine, and its address in the pool.")
    };
    grouped(down).into_iter().map(finding).collect()
}

#[cfg(test)]
mod tests {
    use super::RULE;
    use crate::settings::Phase;
    use crate::testing::Lab;

    #[test]
    fn a_port_that_passes_nothing_on_is_judged_by_its_members() {
        let live = |lines| Lab::dnsmasq().live(lines);
        live("10.10.0.2:443 -> connected, then answered with something other than TLS")
            .errs(RULE.id, &["Pass TCP through"]);
        let closed = "10.10.0.2:443 -> connected, then closed without an answer";
        live(closed).warns(RULE.id, &["though worker0 and worker1 are up", "has that member"]);
        let idle = format!("{closed}\n10.10.0.20 -> timed out\n10.10.0.21 -> timed out");
        live(&idle).is_quiet(RULE.id);
        live(&idle).phase(Phase::Running).errs(RULE.id, &["Check the deployed pool"]);
    }

    #[test]
    fn a_member_may_be_down_until_the_cluster_runs() {
        let lab = Lab::dnsmasq().live("10.10.0.11 -> timed out");
        lab.is_quiet(RULE.id);
        lab.phase(Phase::Running).warns(RULE.id, &["master1 is down on 6443 and 22623"]);
    }
}
