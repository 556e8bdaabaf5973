//! Finding the condition that leads to the cluster's nodes for another domain's names.

use super::routes;
use crate::finding::{Finding, Subject};
use crate::infer::{Install, NeededName, Node, Service};
use crate::network::route::Route;
use crate::site::balancer::{Condition, Member, NamePattern, Pool, Target};
use crate::source::{Span, Spanned};

/// `route` is the one that `name` takes.
pub(super) fn finding(
    install: &Install<'_>,
    service: &Service<'_>,
    route: &Route<'_>,
    name: &NeededName<'_>,
) -> Option<Finding> {
    let goes_astray = route.missed.is_none()
        && route.target == route.frontend.default
        && route.target.is_none_or(|_| route.pool.is_some_and(|pool| is_foreign(install, pool)));
    let (pattern, pool) = route.frontend.switches.iter().filter(|_| goes_astray).find_map(|switch| {
        let Target::Pool(index) = switch.target else { return None };
        let pool = &route.balancer.pools[index];
        let pattern = namesake(&switch.condition, switch.span, name)?;
        is_ours(install, pool, service.port).then_some((pattern, pool))
    })?;
    let message = format!("port {} leads to the nodes for {}, and not for {name}", service.port, pattern.value);
    Some(
        Finding::error(message, pattern.span, format!("this does not match {}", name.sample))
            .label(pool.span, "this pool holds the cluster's nodes")
            .label(route.target.map(|target| target.span), "the connection goes here instead")
            .label(name.span, "the name follows from this")
            .help(format!("{} Match {} here.", service.need.symptom, name.name))
            .about([Subject::Port(service.port), Subject::name(name)])
            // These take the pool that the connection falls to for the cluster's.
            .explaining(if route.pool.is_some() {
                &["lb/missing-member", "lb/unknown-member", "address/no-reservation"]
            } else {
                &[]
            }),
    )
}

/// A pattern that opens as the needed name does, and goes on differently.
fn namesake<'c>(condition: &'c Condition, span: Span, name: &NeededName<'_>) -> Option<Spanned<&'c str>> {
    match condition {
        Condition::All(parts) | Condition::Any(parts) => parts.iter().find_map(|part| namesake(part, span, name)),
        Condition::Defined(inner) => namesake(&inner.value, inner.span, name),
        Condition::ServerName(pattern) | Condition::HostHeader(pattern) => {
            let (NamePattern::Exact(text) | NamePattern::Suffix(text) | NamePattern::Labels(text)) = pattern else {
                return None;
            };
            let written = text.trim_start_matches('.');
            let is_namesake = written.split_once('.')?.0 == name.name.first_label() && written != &*name.name;
            (is_namesake && !pattern.matches(&name.sample)).then(|| span.holding(text.as_str()))
        }
        _ => None,
    }
}

fn is_ours(install: &Install<'_>, pool: &Pool, port: u16) -> bool {
    let is_in_domain = |node: &Node<'_>| {
        install.domain.as_ref().is_some_and(|domain| node.records.iter().any(|own| own.name.is_within(&domain.value)))
    };
    let fits =
        |member: &Member| member.port_for(port) == Some(port) && node_behind(install, member).is_some_and(is_in_domain);
    pool.serving().next().is_some() && pool.serving().all(fits)
}

/// Whether its members are all known, and no other file takes one for a node.
fn is_foreign(install: &Install<'_>, pool: &Pool) -> bool {
    let is_known =
        |member: &Member| member.host.value.as_ref().is_some_and(|host| !install.dns.addresses_of(host).is_empty());
    pool.gaps.is_empty()
        && pool
            .serving()
            .all(|member| is_known(member) && !node_behind(install, member).is_some_and(routes::is_corroborated))
}

fn node_behind<'i, 'a>(install: &'i Install<'a>, member: &Member) -> Option<&'i Node<'a>> {
    install.dns.addresses_of(member.host.value.as_ref()?).into_iter().find_map(|address| install.node_at(address))
}
