//! The words of the assisted service, which installs both from an agent-config and from a hub.

use crate::site::cluster::Role;

pub(super) fn role_named(name: &str) -> Option<Role> {
    match name {
        "master" => Some(Role::ControlPlane),
        "arbiter" => Some(Role::Arbiter),
        "worker" => Some(Role::Worker),
        _ => None,
    }
}
