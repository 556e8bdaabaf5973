//! What each certificate must cover, and what each release refuses.

use std::sync::LazyLock;

use serde::Deserialize;

use super::When;
use crate::site::release::ReleaseRange;
use crate::source::{built_in, embedded};

pub static POLICY: LazyLock<Policy> = LazyLock::new(|| built_in(embedded!("policies/certificates.toml")));

#[derive(Debug, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub struct Policy {
    pub expiring_days: i64,
    pub own_issuers: Vec<String>,
    pub common_name_refused: ReleaseRange,
    pub common_name_doubtful: ReleaseRange,
    pub weak_refused: ReleaseRange,
    pub least_rsa_bits: usize,
    pub bundle_keeps_only_cas: ReleaseRange,
    #[serde(rename = "certificate")]
    pub certificates: Vec<CertificateNeed>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct CertificateNeed {
    pub id: String,
    /// Words that mark a file's name as this certificate's.
    pub files: Vec<String>,
    /// With `{placeholders}`; a leading `*.` asks for a wildcard.
    pub names: Vec<String>,
    /// Names that it must not be made for.
    pub never: Vec<String>,
    /// A server that the cluster reaches through its trust bundle.
    pub serves: Option<Server>,
    pub when: When,
}

#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Server {
    Mirror,
    Proxy,
}
