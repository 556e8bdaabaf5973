//! What declares a cluster, and what is handed to its installer.

pub mod agent_config;
pub mod certificates;
pub mod fleet;
pub mod install_config;
pub mod inventory;
pub mod manifests;
pub mod mirror;
pub mod openshift_ansible;
