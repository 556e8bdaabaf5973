//! What other resources say that a Secret or a ConfigMap is for. Nothing is looked at until it is asked.

use std::sync::OnceLock;

use regex::Regex;
use rustc_hash::FxHashSet;

use crate::source::File;

pub struct References<'r, 'a> {
    files: &'r [&'a File],
    /// Each key that refers to a resource, with that one's name.
    named: OnceLock<FxHashSet<(&'a str, &'a str)>>,
    has_further_routers: OnceLock<bool>,
}

const REFERENCE: &str = r#"(?-u)\b(pullSecret|pullSecretRef|installConfigSecretTemplateRef|additionalTrustBundle)"?:[\s{"]*name"?:[ "']*([\w.-]+)"#;

impl<'r, 'a> References<'r, 'a> {
    pub fn among(files: &'r [&'a File]) -> Self {
        Self { files, named: OnceLock::new(), has_further_routers: OnceLock::new() }
    }

    pub fn is_pull_secret(&self, name: &str) -> bool {
        self.has("pullSecretRef", name) || self.has("pullSecret", name)
    }

    /// Whether a ClusterPool makes its clusters' install-configs from it.
    pub fn is_pool_template(&self, name: &str) -> bool {
        self.has("installConfigSecretTemplateRef", name)
    }

    pub fn is_trust_bundle(&self, name: &str) -> bool {
        self.has("additionalTrustBundle", name)
    }

    /// Whether a router or a gateway with a domain of its own is declared.
    pub fn has_further_routers(&self) -> bool {
        let declares =
            |file: &&File| file.holds("certificateRefs") || (file.holds("IngressController") && file.holds(" domain:"));
        *self.has_further_routers.get_or_init(|| self.files.iter().any(declares))
    }

    fn has(&self, key: &str, name: &str) -> bool {
        let named = self.named.get_or_init(|| {
            let pattern = Regex::new(REFERENCE).expect("the pattern is a constant under test");
            let found = self.files.iter().flat_map(|&file| pattern.captures_iter(&file.text));
            found.map(|found| found.extract().1).map(|[key, name]| (key, name)).collect()
        });
        named.contains(&(key, name))
    }
}
