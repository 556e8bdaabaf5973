//! Files of `NAME=value` lines.

use std::collections::BTreeMap;

use crate::finding::Defect;
use crate::formats::shell::{self, Syntax};
use crate::source::{File, Maybe, Spanned};

/// The variables that a file leaves set, and not empty.
pub(super) struct Settings {
    pub values: BTreeMap<String, Maybe<String>>,
    /// Every line was an assignment.
    pub is_whole: bool,
    pub over_limit: Option<Defect>,
}

impl Settings {
    pub fn read(file: &File, syntax: Syntax) -> Self {
        let variables = shell::read(file, syntax);
        let is_secret = |name: &str| {
            ["PASSWORD", "PSK", "SECRET", "TOKEN"].iter().any(|word| name.contains(word)) || name.starts_with("KEY")
        };
        variables.assignments.iter().filter(|set| is_secret(&set.name)).for_each(|set| file.mark_secret(set.text.span));
        let set = variables.in_force().into_iter().filter(|set| !set.text.value.is_empty());
        Self {
            values: set.map(|set| (set.name.clone(), set.value())).collect(),
            is_whole: variables.is_only_assignments(),
            over_limit: variables.over_limit,
        }
    }

    pub fn get(&self, name: &str) -> Option<Maybe<&str>> {
        self.values.get(name).map(|value| value.span.holding(value.value.as_deref()))
    }

    pub fn known(&self, name: &str) -> Option<Spanned<String>> {
        self.values.get(name)?.clone().into_known()
    }
}
