//! What `openshift-install` itself refuses. Every error of this family is such a refusal.

pub mod agent;
mod agent_api_version;
mod agent_host_count;
mod agent_hosts_in_both_files;
mod agent_install;
mod agent_interface;
mod agent_invalid_value;
mod agent_root_device;
mod agent_unknown_key;
mod baremetal_hosts;
mod capabilities;
mod cluster_name;
mod duplicate_key;
#[cfg(test)]
pub mod edits;
mod feature_gate;
mod invalid_subnet;
mod invalid_value;
mod ip_stack;
mod machine_pool;
mod mirror_reference;
mod mirror_without_login;
mod missing_key;
pub mod network_overlap;
mod network_type;
mod placeholder;
mod platform;
mod provider_settings;
mod provisioning;
mod proxy;
mod pull_secret;
mod rendezvous_is_a_worker;
mod rendezvous_missing;
pub mod reserved_subnet;
#[cfg(test)]
mod row_tests;
mod rows;
mod ssh_key;
mod trust_bundle;
mod two_node;
mod unknown_key;
pub mod validator;
mod vips;
mod vsphere_machines;
mod vsphere_topology;
mod wrong_type;

use crate::rules::{Check, Rule};

pub const RULES: &[Rule] = with_rows![
    unknown_key::RULE,
    duplicate_key::RULE,
    missing_key::RULE,
    wrong_type::RULE,
    invalid_value::RULE,
    placeholder::RULE,
    cluster_name::RULE,
    pull_secret::RULE,
    ssh_key::RULE,
    trust_bundle::RULE,
    platform::RULE,
    feature_gate::RULE,
    machine_pool::RULE,
    two_node::RULE,
    network_type::RULE,
    invalid_subnet::RULE,
    network_overlap::RULE,
    reserved_subnet::RULE,
    ip_stack::RULE,
    vips::RULE,
    proxy::RULE,
    mirror_reference::RULE,
    mirror_without_login::RULE,
    capabilities::RULE,
    baremetal_hosts::RULE,
    provisioning::RULE,
    vsphere_topology::RULE,
    vsphere_machines::RULE,
    provider_settings::RULE,
    agent_install::RULE,
    agent_api_version::RULE,
    agent_unknown_key::RULE,
    agent_invalid_value::RULE,
    agent_interface::RULE,
    agent_root_device::RULE,
    agent_host_count::RULE,
    agent_hosts_in_both_files::RULE,
    rendezvous_missing::RULE,
    rendezvous_is_a_worker::RULE,
];
