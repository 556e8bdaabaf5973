//! The variables that a file sets.

use rustc_hash::FxHashSet;

use crate::finding::Defect;
use crate::source::{Maybe, Span, Spanned, placeholder, words};

#[derive(Debug, Default)]
pub struct Variables<'a> {
    /// In the order of the file.
    pub assignments: Vec<Assignment>,
    /// The first word of every other command.
    pub commands: Vec<&'a str>,
    /// A quote that is never closed; nothing after it was read.
    pub unclosed: Option<Span>,
    /// It has a function, a `for`, a `case`, or a line that is not shell.
    pub has_other_syntax: bool,
    /// With this, nothing was read.
    pub over_limit: Option<Defect>,
}

#[derive(Debug)]
pub struct Assignment {
    pub name: String,
    /// Unquoted and expanded, with `‹name›` for what only running the file would tell. The span is
    /// that of the value as written, quotes included.
    pub text: Spanned<String>,
    /// Programs that are started after the whole file has run inherit it.
    pub is_exported: bool,
    /// It stands in a branch, a loop or a function.
    pub is_conditional: bool,
    /// A later line unsets it.
    pub is_unset: bool,
}

impl Assignment {
    pub fn value(&self) -> Maybe<String> {
        self.text.clone().map(|text| (!placeholder::is_marked(&text)).then_some(text))
    }

    /// Whether typographic quotes stand around the value, or around the whole assignment.
    pub fn has_smart_quotes(&self) -> bool {
        self.text.value.starts_with(words::is_smart_quote) || self.text.value.ends_with(words::is_smart_quote)
    }

    pub(super) fn plain(name: &str, text: Spanned<String>) -> Self {
        Self { name: name.to_owned(), text, is_exported: true, is_conditional: false, is_unset: false }
    }
}

impl Variables<'_> {
    /// Whether the file was read to its end, and does nothing but set variables.
    pub fn is_only_assignments(&self) -> bool {
        self.commands.is_empty() && !self.has_other_syntax && self.unclosed.is_none() && self.over_limit.is_none()
    }

    /// The last assignment to each variable that is still set at the end, in the order of the file.
    pub fn in_force(&self) -> Vec<&Assignment> {
        let mut seen = FxHashSet::default();
        let last = self.assignments.iter().rev().filter(|assignment| seen.insert(assignment.name.as_str()));
        let mut last: Vec<&Assignment> = last.filter(|assignment| !assignment.is_unset).collect();
        last.reverse();
        last
    }
}

pub fn is_name(word: &str) -> bool {
    word.starts_with(|c: char| !c.is_ascii_digit()) && word.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
}
