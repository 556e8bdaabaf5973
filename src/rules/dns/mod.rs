//! Names: the cluster's, the nodes', and the servers that answer for them.

mod addition;
mod attempt;
mod dead_server;
mod displaced;
mod drift;
mod duplicate_hostname;
mod etcd_records;
pub mod grounds;
mod invalid_hostname;
mod local_domain;
mod missing_name;
mod missing_pointer;
mod no_forwarding;
mod no_hostname;
mod not_served;
mod other_domain;
mod overridden_route;
mod pointer_mismatch;
mod pointer_only_hostname;
mod pointer_repairs;
mod prerequisites;
mod served_wildcard;
mod server_refuses_nodes;
mod servers_disagree;
mod stated_address;
mod undeclared_zone;
mod unresolved_host;
mod unresolved_node;
mod wildcard_search_domain;
mod wrong_address;
mod wrong_server;

use crate::rules::Rule;

pub const RULES: &[Rule] = &[
    other_domain::RULE,
    missing_name::RULE,
    wrong_address::RULE,
    overridden_route::RULE,
    etcd_records::RULE,
    unresolved_node::RULE,
    unresolved_host::RULE,
    missing_pointer::RULE,
    pointer_mismatch::RULE,
    no_hostname::RULE,
    invalid_hostname::RULE,
    duplicate_hostname::RULE,
    pointer_only_hostname::RULE,
    server_refuses_nodes::RULE,
    wrong_server::RULE,
    undeclared_zone::RULE,
    no_forwarding::RULE,
    wildcard_search_domain::RULE,
    local_domain::RULE,
    dead_server::RULE,
    not_served::RULE,
    drift::RULE,
    servers_disagree::RULE,
    served_wildcard::RULE,
];
