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

pub(super) use hosts::{full_name, mirrors, node_of};

use crate::rules::Rule;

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
