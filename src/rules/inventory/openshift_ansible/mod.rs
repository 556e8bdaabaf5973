//! What openshift-ansible refuses, and what it lets through to fail later.

mod ansible_version;
mod certificate_setting;
mod even_etcd_count;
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
mod no_cluster_hostname;
mod no_node_group;
mod outside_parent_group;
mod port_conflict;
mod proxy_exceptions;
mod registry_access;
mod removed_variable;
mod repeated_address;
mod rhel_workers;
mod several_network_plugins;
mod ssh_address;
mod subject;
mod unfit_group;
mod unmatched_selector;
mod unparsed_literal;
mod unschedulable_master;
mod unsupported_setting;

use crate::rules::Rule;
use crate::site::inventory::{Data, Value};
use subject::Subject;

pub const RULES: &[Rule] = &[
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

/// The second is the older name, and counts where the first is unset.
const DEPLOYMENT_TYPES: [&str; 2] = ["openshift_deployment_type", "deployment_type"];

fn is_blank(data: &Data) -> bool {
    matches!(data.value, Value::Null) || data.as_str() == Some("")
}

/// `true` and `false` stand for every spelling of them.
fn has_value(data: &Data, value: &str) -> bool {
    value.parse().map_or(data.as_str() == Some(value), |truth| data.as_bool() == Some(truth))
}

#[cfg(test)]
mod labs {
    use crate::testing::Lab;

    pub fn lab() -> Lab {
        Lab::example("okd-3.11")
    }

    /// The example with more variables for the whole cluster.
    pub fn with(lines: &str) -> Lab {
        lab().replace("inventory", "\n[masters]", &format!("{lines}\n\n[masters]"))
    }

    /// The example as it is written for 3.9.
    pub fn legacy() -> Lab {
        let lab = lab().replace("inventory", "\"3.11\"", "\"3.9\"");
        lab.replace("inventory", "'login'", "'filename': '/etc/origin/master/htpasswd', 'login'")
            .replace("inventory", " openshift_node_group_name=node-config-master", "")
            .replace("inventory", " openshift_node_group_name=node-config-compute", "")
            .replace("inventory", "group_name=node-config-infra", "labels=\"{'region': 'infra'}\"")
    }
}
