//! What the installer leaves in its folder.

use super::Host;
use super::boot::Download;
use super::certificate::Certificate;
use super::release::Version;
use crate::source::{Span, Spanned};

#[derive(Clone, Debug)]
pub struct IgnitionConfig {
    /// The version of the Ignition specification, without its last number.
    pub spec: Option<Spanned<Version>>,
    pub pointer: Option<Pointer>,
    /// Its list of other configs stands under the key of the other generation of the spec.
    pub foreign_key: Option<Span>,
    /// Other configs that it fetches.
    pub downloads: Vec<Download>,
    /// For a pointer, the authorities that it trusts; else the root CA that it carries.
    pub root_cas: Vec<Spanned<Certificate>>,
    /// Of the cluster's own certificates in it, the one that expires first.
    pub first_to_expire: Option<Spanned<Certificate>>,
}

/// Where the machine config server speaks TLS.
pub const CONFIG_PORT: u16 = 22623;

/// Where a node asks the cluster for the rest of its config.
#[derive(Clone, Debug)]
pub struct Pointer {
    pub span: Span,
    pub host: Host,
    pub port: u16,
    pub tls: bool,
    /// `master` or `worker`.
    pub pool: String,
}

/// The installer's record of a run.
#[derive(Clone, Debug)]
pub struct InstallerState {
    pub span: Span,
    /// The next run in this folder starts from it.
    pub is_reused: bool,
    pub cluster_name: Option<Spanned<String>>,
    /// The start of the cluster's name, a hyphen and five random characters.
    pub infra_id: Option<Spanned<String>>,
    /// The repository of the release image.
    pub release_image: Option<Spanned<String>>,
    pub root_ca: Option<Spanned<Certificate>>,
    pub first_to_expire: Option<Spanned<Certificate>>,
}

impl IgnitionConfig {
    /// Whether the installer wrote it, or what it was made from; others may be for any machine.
    pub fn is_the_installers(&self) -> bool {
        self.pointer.is_some() || self.first_to_expire.is_some()
    }
}
