//! What an install needs, read from `policies/`, and which of it applies to a release and method.

pub mod agent;
pub mod balancer;
pub mod boot;
pub mod certificates;
pub mod flows;
pub mod hostnames;
pub mod installer;
pub mod live;
pub mod needs;
pub mod openshift_ansible;
pub mod proxy;
pub mod releases;
pub mod signatures;
pub mod system;
pub mod team;

use serde::Deserialize;
use serde::de::DeserializeOwned;

use crate::site::cluster::Method;
use crate::site::release::ReleaseRange;
use releases::{Holds, Releases};

/// Reads a built-in policy. Each is embedded in the binary, and a test loads it.
fn built_in<T: DeserializeOwned>(text: &str) -> T {
    toml::from_str(text).expect("a built-in policy is valid")
}

/// The installs for which an entry of a policy holds.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct When {
    pub releases: ReleaseRange,
    /// Empty for every method.
    pub methods: Vec<Method>,
}

impl When {
    pub fn holds(&self, releases: &Releases, method: Method) -> Holds {
        if self.methods.is_empty() || self.methods.contains(&method) {
            releases.within(self.releases)
        } else {
            Holds::Never
        }
    }
}
