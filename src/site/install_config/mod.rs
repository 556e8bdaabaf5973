//! install-config.yaml, as the installer reads it.

mod decoded;
mod field;
pub mod syntax;

pub use decoded::{Dated, Decoded, Meant, Remark, Violation};
pub use field::Field;

use super::cluster::Setting;
use crate::source::{Span, Spanned};

#[derive(Clone, Debug)]
pub struct InstallConfig {
    /// The head of the file.
    pub span: Span,
    pub decoded: Decoded,
}

impl InstallConfig {
    pub fn root(&self) -> Field<'_> {
        Field::root(&self.decoded, self.span)
    }

    /// The field at a dotted path of keys.
    pub fn at<'a>(&'a self, path: &'a str) -> Field<'a> {
        self.root().at(path)
    }

    /// The platform's block, named after it. Beside another, `external` goes unseen.
    pub fn platform(&self) -> Option<Field<'_>> {
        self.at("platform").fields().min_by_key(|platform| platform.name == "external")
    }

    /// The control plane, the arbiter and each compute pool, where they are written down.
    pub fn pools(&self) -> impl Iterator<Item = Field<'_>> {
        let single = [self.at("controlPlane"), self.at("arbiter")];
        single.into_iter().chain(self.at("compute").items()).filter(|pool| pool.is_written())
    }

    /// The platform's name, and the keys of the top level, of `networking` and of each pool.
    pub fn topics(&self) -> impl Iterator<Item = &str> {
        let blocks = [self.root(), self.at("networking")].into_iter().chain(self.pools());
        blocks.flat_map(Field::fields).chain(self.platform()).map(|field| field.name)
    }

    /// The entries of the pod network, under its present key or its former one.
    pub fn pod_networks(&self) -> Field<'_> {
        self.at("networking.clusterNetwork").or(self.at("networking.clusterNetworks"))
    }

    /// The entries of both lists of mirrors.
    pub fn mirrors(&self) -> impl Iterator<Item = Field<'_>> {
        self.at("imageDigestSources").items().chain(self.at("imageContentSources").items())
    }

    /// For the API and for ingress: the list of VIPs, and the single VIP that it superseded.
    pub fn vip_fields(&self) -> Option<[(Field<'_>, Field<'_>); 2]> {
        let platform = self.platform()?;
        let keys = match platform.name {
            "ovirt" => [("api_vips", "api_vip"), ("ingress_vips", "ingress_vip")],
            _ => [("apiVIPs", "apiVIP"), ("ingressVIPs", "ingressVIP")],
        };
        Some(keys.map(|(list, single)| (platform.at(list), platform.at(single))))
    }
}

impl<T> From<Spanned<T>> for Setting<T> {
    fn from(written: Spanned<T>) -> Self {
        Self { value: written.value, span: written.span, is_default: false }
    }
}
