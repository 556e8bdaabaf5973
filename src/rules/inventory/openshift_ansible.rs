//! What openshift-ansible refuses, and what it lets through to fail later.

use crate::site::inventory::{Data, Value};

/// The second is the older name, and counts where the first is unset.
pub const DEPLOYMENT_TYPES: [&str; 2] = ["openshift_deployment_type", "deployment_type"];

pub fn is_blank(data: &Data) -> bool {
    matches!(data.value, Value::Null) || data.as_str() == Some("")
}

/// `true` and `false` stand for every spelling of them.
pub fn has_value(data: &Data, value: &str) -> bool {
    value.parse().map_or(data.as_str() == Some(value), |truth| data.as_bool() == Some(truth))
}

#[cfg(test)]
pub mod labs {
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
