//! Certificates and keys.

mod broken_chain;
mod hosts;
mod internal_name;
mod key_usage;
mod name_mismatch;
mod name_only_in_cn;
mod purpose;
mod unfit_bundle_entry;
mod untrusted;
mod unusable_key;
mod validity;
mod weak_cryptography;
mod wrongly_served;

pub(super) use hosts::{Registry, full_name, mirrors, node_of};

use crate::network::verify;
use crate::rules::Rule;
use crate::site::Host;
use crate::site::certificate::Certificate;

pub const RULES: &[Rule] = &[
    name_mismatch::RULE,
    name_only_in_cn::RULE,
    internal_name::RULE,
    validity::RULE,
    key_usage::RULE,
    unusable_key::RULE,
    broken_chain::RULE,
    untrusted::RULE,
    weak_cryptography::RULE,
    unfit_bundle_entry::RULE,
    wrongly_served::RULE,
];

fn is_only_in_common_name(leaf: &Certificate, host: &Host) -> bool {
    !leaf.has_alternative_names()
        && leaf.common_name.as_ref().zip(host.name()).is_some_and(|(own, name)| verify::matches(own, name))
}

#[cfg(test)]
pub(super) mod samples {
    use crate::testing::Lab;
    use crate::testing::certificates::Draft;
    pub use crate::testing::certificates::{ca, leaf};

    pub const API: &str = "api.lab.example.test";

    pub fn with(path: &str, draft: Draft) -> Lab {
        Lab::dnsmasq().write(path, draft.self_signed().pem())
    }

    /// A site with a mirror, and this trust bundle.
    pub fn trusting(pem: &str) -> Lab {
        let mirror = "imageContentSources:\n- source: quay.io/a/b\n  mirrors: ['mirror.test:5000/a/b']\n";
        let bundle = format!("additionalTrustBundle: |\n  {}\n", pem.trim_end().replace('\n', "\n  "));
        Lab::dnsmasq().append("install-config.yaml", mirror).append("install-config.yaml", &bundle)
    }
}
