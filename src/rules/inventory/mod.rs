//! Lists of hosts and their settings: Ansible inventories, and the resources of a fleet.

pub mod fleet;
pub mod openshift_ansible;
