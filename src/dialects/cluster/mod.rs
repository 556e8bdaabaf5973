//! What declares a cluster, and what is handed to its installer.

pub mod agent_config;
mod assisted_service;
pub mod certificates;
pub mod fleet;
pub mod ignition_config;
pub mod install_config;
mod installer;
pub mod inventory;
mod kubernetes;
pub mod manifests;
pub mod mirror;
pub mod nodes_config;
pub mod openshift_ansible;
pub mod plan;
pub mod pull_secret;
mod strict;
