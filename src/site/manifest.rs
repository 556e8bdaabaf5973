//! Day-one manifests.

use std::net::IpAddr;

use ipnetwork::IpNetwork;

use super::Host;
use super::release::Version;
use crate::source::{Maybe, Span, Spanned};

/// A MachineConfig, or the Butane config that one is made from.
#[derive(Clone, Debug)]
pub struct MachineConfig {
    /// Its name, or else its head.
    pub span: Span,
    pub name: Option<String>,
    pub form: Form,
    /// The role in its label; None if it provably has none.
    pub role: Option<Maybe<String>>,
    /// A MachineConfigPool among the files may select it.
    pub has_own_pool: bool,
    /// It lies in a folder that the installer reads manifests from.
    pub is_day_one: bool,
    pub files: Vec<EmbeddedFile>,
    pub time: Option<TimeSettings>,
    /// An address in the subnet from which nodes are to choose their own.
    pub node_ip_hint: Option<Maybe<IpAddr>>,
}

/// Each with its version, if that is known.
#[derive(Clone, Copy, Debug)]
pub enum Form {
    Manifest { spec: Option<Spanned<Version>> },
    Butane { version: Option<Spanned<Version>> },
}

#[derive(Clone, Debug)]
pub struct EmbeddedFile {
    pub path: Spanned<String>,
    /// None if they are unknown.
    pub contents: Option<Vec<u8>>,
}

/// What the network operator's manifest sets for OVN-Kubernetes.
#[derive(Clone, Debug)]
pub struct NetworkManifest {
    pub overlay_mtu: Option<Maybe<u32>>,
    pub ipsec: bool,
    pub moved_subnets: Vec<MovedSubnet>,
}

/// One of the ranges that OVN-Kubernetes keeps for itself, put elsewhere than by default.
#[derive(Clone, Debug)]
pub struct MovedSubnet {
    /// `join`, `transit` or `masquerade`.
    pub name: &'static str,
    pub is_ipv4: bool,
    pub to: Maybe<IpNetwork>,
}

/// The configuration of a time client.
#[derive(Clone, Debug)]
pub struct TimeSettings {
    pub span: Span,
    /// A clock or an include that we cannot see stands here as an unknown source.
    pub sources: Vec<Maybe<Host>>,
}

impl MachineConfig {
    pub fn is_butane(&self) -> bool {
        matches!(self.form, Form::Butane { .. })
    }

    pub fn known_role(&self) -> Option<&str> {
        self.role.as_ref()?.value.as_deref()
    }
}
