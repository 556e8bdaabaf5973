//! What is known to fail at a first boot: a release together with something else, or a program past its limits.

use std::sync::LazyLock;

use serde::Deserialize;

use crate::site::boot::{Loader, System};
use crate::site::release::ReleaseRange;
use crate::source::{built_in, embedded};

pub static KNOWN_BAD: LazyLock<KnownBad> = LazyLock::new(|| {
    let mut known: KnownBad = built_in(embedded!("policies/known-limits.toml"));
    known.pairs.extend(built_in::<Pairs>(embedded!("policies/known-bad.toml")).pair);
    known
});

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Pairs {
    pair: Vec<Pair>,
}

#[derive(Debug, Deserialize)]
#[serde(rename_all = "kebab-case", deny_unknown_fields)]
pub struct KnownBad {
    pub needless_arguments: Vec<String>,
    pub initrd_by_name: ReleaseRange,
    pub logins_decoded: ReleaseRange,
    pub vrrp: Multicast,
    pub loaders: Vec<LoaderBuild>,
    #[serde(rename = "pair")]
    pub pairs: Vec<Pair>,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Multicast {
    pub baremetal: ReleaseRange,
    pub others: ReleaseRange,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct LoaderBuild {
    pub name: String,
    pub menu: Loader,
    pub files: Vec<String>,
    pub schemes: Vec<String>,
    pub remedy: String,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Pair {
    pub releases: ReleaseRange,
    pub with: Partner,
    pub symptom: String,
    pub remedy: String,
    pub link: String,
}

#[derive(Debug, Deserialize)]
#[serde(rename_all = "kebab-case", deny_unknown_fields)]
pub enum Partner {
    Agent,
    SecureBoot,
    StaticBootstrapDualStack,
    Image { system: System, from: Option<u16>, to: Option<u16> },
    MachineConfigSpec(u16),
    DeletedOnBootstrap(String),
}
