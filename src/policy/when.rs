//! The installs for which an entry of a policy holds.

use serde::Deserialize;

use super::releases::{Holds, Releases};
use crate::site::cluster::Method;
use crate::site::release::ReleaseRange;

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
