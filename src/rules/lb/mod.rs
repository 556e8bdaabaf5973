//! The load balancer.

mod address_not_held;
mod bootstrap_left_in;
mod bound_twice;
mod failing_check;
mod foreign_switch;
mod http_mode;
mod live_status;
mod missing_member;
mod no_pool;
mod no_readiness_check;
mod not_serving;
mod odd_member;
mod omission;
mod port_closed;
mod port_not_bound;
mod proxy_protocol;
mod refuses_nodes;
mod routes;
mod schedulable_masters;
mod short_timeout;
mod slow_check;
mod sticky_api;
mod tls_not_passed;
mod unchecked_member;
mod unknown_member;
mod unresolved_member;
mod wrong_pool;
mod wrong_port;
mod wrong_role;

use crate::rules::Rule;

pub const RULES: &[Rule] = &[
    port_not_bound::RULE,
    bound_twice::RULE,
    address_not_held::RULE,
    no_pool::RULE,
    wrong_pool::RULE,
    refuses_nodes::RULE,
    http_mode::RULE,
    tls_not_passed::RULE,
    proxy_protocol::RULE,
    wrong_port::RULE,
    missing_member::RULE,
    bootstrap_left_in::RULE,
    schedulable_masters::RULE,
    wrong_role::RULE,
    unknown_member::RULE,
    unresolved_member::RULE,
    odd_member::RULE,
    failing_check::RULE,
    unchecked_member::RULE,
    no_readiness_check::RULE,
    slow_check::RULE,
    short_timeout::RULE,
    sticky_api::RULE,
    port_closed::RULE,
    not_serving::RULE,
    live_status::RULE,
];

/// The dnsmasq example, with one change to its load balancer.
#[cfg(test)]
#[track_caller]
fn changed(old: &str, new: &str) -> crate::testing::Lab {
    crate::testing::Lab::dnsmasq().replace("haproxy.cfg", old, new)
}

/// The BIND example, whose load balancer has frontends and names, with one change to it.
#[cfg(test)]
#[track_caller]
fn changed_by_name(old: &str, new: &str) -> crate::testing::Lab {
    crate::testing::Lab::bind().replace("haproxy/haproxy.cfg", old, new)
}
