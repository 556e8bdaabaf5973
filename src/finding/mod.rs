//! What readers and rules have to say. A leaf that every layer may import.

mod defect;
mod repair;

use serde::{Deserialize, Serialize};

pub use defect::{Defect, Effect};
pub use repair::{NewRecord, Repair};

use crate::source::Span;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    /// Advice, hidden unless asked for.
    Note,
    /// Likely to hurt, or dependent on something that we cannot see.
    Warning,
    /// The files prove that the install fails, or that a program refuses or misreads its file.
    Error,
}

impl Severity {
    /// An error where the files prove it, else a warning.
    pub fn error_if(proven: bool) -> Self {
        if proven { Self::Error } else { Self::Warning }
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Note => "note",
            Self::Warning => "warning",
            Self::Error => "error",
        }
    }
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
}

impl Finding {
    pub fn new(severity: Severity, message: impl Into<String>, span: Span, label: impl Into<String>) -> Self {
        let labels = vec![Label { span, text: label.into() }];
        Self { severity, message: message.into(), labels, help: None, repairs: Vec::new(), explains: &[] }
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

    pub fn labels<T: Into<String>>(self, labels: impl IntoIterator<Item = (Span, T)>) -> Self {
        // A report shows fewer still; this keeps the search for repeats short.
        const MOST: usize = 32;
        labels.into_iter().take(MOST).fold(self, |finding, (span, text)| finding.label(span, text))
    }

    pub fn help(mut self, help: impl Into<String>) -> Self {
        self.help = Some(help.into());
        self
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
