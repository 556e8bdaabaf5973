//! What each rule and each program's defect codes rest on, from `policies/sources.toml`.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use serde::Deserialize;

use crate::source::{built_in, embedded};

pub static SOURCES: LazyLock<Sources> = LazyLock::new(|| built_in(embedded!("policies/sources.toml")));

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Sources {
    /// Names of sources, by rule id.
    pub rules: BTreeMap<String, Vec<String>>,
    /// Names of sources, by the part of a defect code before the slash.
    pub programs: BTreeMap<String, Vec<String>>,
    /// Markdown, by name.
    #[serde(rename = "sources")]
    texts: BTreeMap<String, String>,
}

impl Sources {
    pub fn of_rule(&self, id: &str) -> Vec<&str> {
        self.spelt_out(self.rules.get(id))
    }

    pub fn of_program(&self, program: &str) -> Vec<&str> {
        self.spelt_out(self.programs.get(program))
    }

    fn spelt_out(&self, names: Option<&Vec<String>>) -> Vec<&str> {
        names.into_iter().flatten().map(|name| self.texts[name].as_str()).collect()
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;

    #[test]
    fn every_cited_source_is_defined_and_every_defined_one_is_cited() {
        let cited: BTreeSet<_> = SOURCES.rules.values().chain(SOURCES.programs.values()).flatten().collect();
        let defined = SOURCES.texts.keys().collect();
        assert_eq!(cited.symmetric_difference(&defined).collect::<Vec<_>>(), [] as [&&String; 0]);
    }
}
