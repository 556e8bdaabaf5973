//! A finding: a message, its labelled places, and what it is about.

use super::{Repair, Severity};
use crate::source::Span;

/// What a finding is about, for whoever must pick it out. Nothing searches its wording.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Subject {
    Port(u16),
    /// In full and in lower case, as the install needs it: `api-int.lab.example.test`, `*.apps.lab.example.test`.
    Name(String),
    /// As the node is displayed.
    Node(String),
    /// A certificate, by its purpose: `api`, `etcd peer`.
    Certificate(String),
}

impl Subject {
    pub fn name(name: impl ToString) -> Self {
        Self::Name(name.to_string())
    }
}

/// When `check/` makes one finding of several that one rule raises in a site at one severity.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Merge {
    Never,
    /// They have the same message.
    Repeats,
    /// They have the same message, and are so many that the line was plainly copied.
    Copies,
    /// They are in one file, and have this cause.
    Cause(&'static str),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Label {
    pub span: Span,
    pub text: String,
}

#[derive(Clone, Debug)]
pub struct Finding {
    pub severity: Severity,
    /// One lower-case clause that says what is wrong, in the user's names and addresses.
    pub message: String,
    /// Never empty; the first is the place to edit.
    pub labels: Vec<Label>,
    /// What would happen, then what to do.
    pub help: Option<String>,
    pub repairs: Vec<Repair>,
    /// Rules, or beginnings of their ids, whose findings anywhere in the site only follow from this.
    pub explains: &'static [&'static str],
    /// That of the reader's defect that it reports.
    pub code: Option<&'static str>,
    pub subjects: Vec<Subject>,
    pub merge: Merge,
}

impl Finding {
    pub fn new(severity: Severity, message: impl Into<String>, span: Span, label: impl Into<String>) -> Self {
        let labels = vec![Label { span, text: label.into() }];
        Self {
            severity,
            message: message.into(),
            labels,
            help: None,
            repairs: Vec::new(),
            explains: &[],
            code: None,
            subjects: Vec::new(),
            merge: Merge::Never,
        }
    }

    pub fn error(message: impl Into<String>, span: Span, label: impl Into<String>) -> Self {
        Self::new(Severity::Error, message, span, label)
    }

    pub fn warning(message: impl Into<String>, span: Span, label: impl Into<String>) -> Self {
        Self::new(Severity::Warning, message, span, label)
    }

    pub fn note(message: impl Into<String>, span: Span, label: impl Into<String>) -> Self {
        Self::new(Severity::Note, message, span, label)
    }

    /// Points at a further place, if there is one and it has no label yet.
    pub fn label(mut self, span: impl Into<Option<Span>>, text: impl Into<String>) -> Self {
        if let Some(span) = span.into().filter(|&span| self.labels.iter().all(|label| label.span != span)) {
            self.labels.push(Label { span, text: text.into() });
        }
        self
    }

    pub fn labels<T: Into<String>>(mut self, labels: impl IntoIterator<Item = (Span, T)>) -> Self {
        // A report shows fewer still; this keeps the search for repeats short.
        const MOST: usize = 32;
        for (span, text) in labels.into_iter().take(MOST) {
            self = self.label(span, text.into());
        }
        self
    }

    pub fn help(mut self, help: impl Into<String>) -> Self {
        self.help = Some(help.into());
        self
    }

    pub fn about(mut self, subjects: impl IntoIterator<Item = Subject>) -> Self {
        // `extend` is compiled at length for each caller.
        for subject in subjects {
            self.subjects.push(subject);
        }
        self
    }

    /// Lets it join others of its rule that have the same message.
    pub fn merging(self) -> Self {
        Self { merge: Merge::Repeats, ..self }
    }

    pub fn explaining(self, explains: &'static [&'static str]) -> Self {
        Self { explains, ..self }
    }

    /// Proposes the one right repair; its text, in the file's dialect, is added to the help.
    pub fn repair(mut self, repair: impl Into<Option<Repair>>) -> Self {
        self.repairs.extend(repair.into());
        self
    }
}
