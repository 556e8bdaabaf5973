//! Lists of hosts and their settings: Ansible inventories, and the resources of a fleet.

mod ansible_version;
mod bmc_address;
mod boot_mac_not_listed;
mod certificate_setting;
mod control_plane_size;
mod dangling_reference;
mod even_etcd_count;
pub mod fleet;
mod host_count;
mod invalid_identity_provider;
mod invalid_name;
mod invalid_node_groups;
mod invalid_selector;
mod invalid_value;
mod invalid_version;
mod master_not_a_node;
mod misplaced_variable;
mod missing_group;
mod missing_variable;
mod misspelt_variable;
mod name_server_on_node;
mod namespace_mismatch;
mod no_cluster_hostname;
mod no_node_group;
mod openshift_ansible;
mod outside_parent_group;
mod port_conflict;
mod proxy_exceptions;
mod registry_access;
mod removed_variable;
mod repeated_address;
mod rhel_workers;
pub mod rows;
mod several_network_plugins;
mod site_config_retired;
mod ssh_address;
mod unfit_group;
mod unmatched_selector;
mod unparsed_literal;
mod unschedulable_master;
mod unsupported_setting;
mod unused_network_config;
mod vips;

use crate::rules::{Check, Rule};

pub const RULES: &[Rule] = with_rows![
    dangling_reference::RULE,
    unused_network_config::RULE,
    control_plane_size::RULE,
    host_count::RULE,
    vips::RULE,
    bmc_address::RULE,
    boot_mac_not_listed::RULE,
    namespace_mismatch::RULE,
    site_config_retired::RULE,
    missing_group::RULE,
    outside_parent_group::RULE,
    master_not_a_node::RULE,
    even_etcd_count::RULE,
    unfit_group::RULE,
    no_node_group::RULE,
    invalid_node_groups::RULE,
    unschedulable_master::RULE,
    unmatched_selector::RULE,
    invalid_selector::RULE,
    removed_variable::RULE,
    misplaced_variable::RULE,
    misspelt_variable::RULE,
    missing_variable::RULE,
    no_cluster_hostname::RULE,
    invalid_value::RULE,
    invalid_version::RULE,
    several_network_plugins::RULE,
    unparsed_literal::RULE,
    invalid_identity_provider::RULE,
    invalid_name::RULE,
    port_conflict::RULE,
    name_server_on_node::RULE,
    ssh_address::RULE,
    repeated_address::RULE,
    unsupported_setting::RULE,
    registry_access::RULE,
    certificate_setting::RULE,
    proxy_exceptions::RULE,
    ansible_version::RULE,
    rhel_workers::RULE,
];
