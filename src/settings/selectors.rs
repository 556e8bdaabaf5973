//! Choosing findings by the names that they go by.

use crate::finding::Severity;
use crate::source::Span;

#[derive(Debug, Default)]
pub struct RuleSettings {
    /// Empty for every rule.
    pub select: Vec<Selector>,
    pub ignore: Vec<Selector>,
    pub severity: Vec<(Selector, Severity)>,
}

/// A rule's id, a family or a topic; or a defect's code, or the part of one before the slash.
#[derive(Clone, Debug)]
pub struct Selector {
    pub text: String,
    /// None if it comes from the command line.
    pub span: Option<Span>,
}

impl Selector {
    pub fn given(text: &str) -> Self {
        Self { text: text.to_owned(), span: None }
    }

    /// `names` are all that a finding goes by, the narrowest first.
    pub fn selects(&self, names: &[&str]) -> bool {
        names.contains(&self.text.trim_end_matches('*').trim_end_matches('/'))
    }
}

impl RuleSettings {
    pub fn is_selected(&self, names: &[&str]) -> bool {
        (self.select.is_empty() || self.select.iter().any(|selector| selector.selects(names)))
            && !self.is_ignored(names)
    }

    pub fn selects_all(&self) -> bool {
        self.select.is_empty() && self.ignore.is_empty()
    }

    pub fn is_ignored(&self, names: &[&str]) -> bool {
        self.ignore.iter().any(|selector| selector.selects(names))
    }

    /// The entry for the narrowest name counts.
    pub fn severity_of(&self, names: &[&str]) -> Option<Severity> {
        let entry = |name: &&str| self.severity.iter().find(|(selector, _)| selector.selects(&[name]));
        names.iter().find_map(entry).map(|&(_, severity)| severity)
    }
}
