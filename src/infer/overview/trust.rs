//! The cluster's proxy and the site's certificates, without their secrets.

use std::net::IpAddr;

use serde::Serialize;

use crate::formats::url::Url;
use crate::infer::Install;
use crate::site::certificate::Certificate;
use crate::site::proxy::{ProxyScope, Purpose, Variable};
use crate::source::secrets;

/// A setting that is not made is empty.
#[derive(Debug, Serialize)]
pub struct ProxyOverview {
    /// Without any user and password, as is `https`.
    pub http: Option<String>,
    pub https: Option<String>,
    pub no_proxy: Option<Vec<String>>,
}

#[derive(Debug, Serialize)]
pub struct CertificateOverview {
    pub name: String,
    pub issuer: String,
    pub dns_names: Vec<String>,
    pub addresses: Vec<IpAddr>,
    pub is_ca: bool,
    pub self_signed: bool,
    pub days_left: i64,
    pub lifetime_days: i64,
    /// 0 for another kind of key.
    pub rsa_bits: usize,
    pub at: String,
}

impl ProxyOverview {
    pub(super) fn of(install: &Install<'_>) -> Option<Self> {
        let is_read = install.site.install_configs.first().is_some_and(|config| config.at("proxy").is_whole());
        let text = |purpose| match proxy_setting(install, purpose) {
            Some(variable) => variable.value.value.as_deref(),
            None => is_read.then_some(""),
        };
        let without_login = |url: &str| secrets::scrub(&Url::new(url).without_login());
        let entries =
            |list: &str| list.split(',').map(str::trim).filter(|entry| !entry.is_empty()).map(without_login).collect();
        install.cluster.map(|_| Self {
            http: text(Purpose::Http).map(without_login),
            https: text(Purpose::Https).map(without_login),
            no_proxy: text(Purpose::Exceptions).map(entries),
        })
    }
}

impl CertificateOverview {
    pub(super) fn of(install: &Install<'_>, certificate: &Certificate) -> Self {
        Self {
            name: certificate.name().to_owned(),
            issuer: certificate.issuer_name().to_owned(),
            dns_names: certificate.dns_names.clone(),
            addresses: certificate.addresses.clone(),
            is_ca: certificate.is_ca,
            self_signed: certificate.is_self_issued(),
            days_left: (certificate.not_after - install.now).whole_days(),
            lifetime_days: (certificate.not_after - certificate.not_before).whole_days(),
            rsa_bits: certificate.key.rsa_bits().unwrap_or_default(),
            at: install.sources.place(certificate.span),
        }
    }
}

pub(super) fn proxy_setting<'a>(install: &Install<'a>, purpose: Purpose) -> Option<&'a Variable> {
    let settings = install.site.proxies.iter().copied().filter(|settings| settings.scope == ProxyScope::Cluster);
    settings.flat_map(|settings| &settings.variables).rfind(|variable| variable.purpose == purpose)
}

/// Those of the site's files, then those of the cluster's trust bundle.
pub(super) fn certificates<'a>(install: &Install<'a>) -> impl Iterator<Item = &'a Certificate> {
    let trusted = install.cluster.and_then(|cluster| cluster.trust_bundle.as_ref()?.value.as_ref());
    install.site.bundles.iter().copied().chain(trusted).flat_map(|bundle| &bundle.certificates)
}
