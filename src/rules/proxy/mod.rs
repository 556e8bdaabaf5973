//! Proxy settings, and what they catch.

mod case_conflict;
mod cluster_traffic;
mod destinations;
mod invalid_url;
mod unread_exception;
mod unusable;

use crate::infer::Install;
use crate::network::proxy::Environment;
use crate::rules::Rule;
use crate::site::proxy::Scope;

pub const RULES: &[Rule] =
    &[invalid_url::RULE, cluster_traffic::RULE, unread_exception::RULE, case_conflict::RULE, unusable::RULE];

/// The environments that no installer validates.
fn outside_the_cluster<'a>(install: &Install<'a>) -> impl Iterator<Item = Environment<'a>> {
    Environment::all(&install.site.proxies).into_iter().filter(|environment| *environment.scope != Scope::Cluster)
}
