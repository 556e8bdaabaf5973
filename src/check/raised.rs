use crate::finding::Finding;
use crate::rules::{self, Rule};

/// A finding, with the rule and the site that it came from.
#[derive(Debug)]
pub struct Raised<'r> {
    pub rule: &'r Rule<'r>,
    pub site: usize,
    pub finding: Finding,
}

impl Raised<'_> {
    /// All that selects it.
    pub fn names(&self) -> Vec<&str> {
        rules::names(self.rule.id, self.finding.code)
    }
}
