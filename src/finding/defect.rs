//! What a program would refuse, ignore or misread, in the words of its own dialect.

use super::{Finding, Label, Repair, Severity};
use crate::source::{Encoding, File, Span, words};

/// What the program does about a defect. A `syntax` rule turns each into a severity.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Effect {
    /// It refuses the file: it does not start, or does not load the zone.
    Refused,
    /// Some versions in use refuse it and others do not.
    VersionDependent,
    /// It runs, and provably does something harmful that was not meant.
    Misread,
    /// It runs, and probably does something that was not meant.
    Suspect,
    /// It passes over the entry, which matters only if a rule finds that something needs it.
    Ignored,
    /// The file is past one of our own limits.
    OverLimit,
    /// We could not read the file.
    Unreadable,
}

#[derive(Clone, Debug)]
pub struct Defect {
    pub effect: Effect,
    pub message: String,
    /// Never empty; the first is the place to edit.
    pub labels: Vec<Label>,
    pub help: Option<String>,
    pub repair: Option<Box<Repair>>,
}

impl Defect {
    pub fn new(effect: Effect, message: impl Into<String>, span: Span, label: impl Into<String>) -> Self {
        let labels = vec![Label { span, text: label.into() }];
        Self { effect, message: message.into(), labels, help: None, repair: None }
    }

    pub fn refused(message: impl Into<String>, span: Span, label: impl Into<String>) -> Self {
        Self::new(Effect::Refused, message, span, label)
    }

    /// `what` is plural: "nested blocks".
    pub fn over_limit(what: &str, limit: usize, span: Span) -> Self {
        Self::new(Effect::OverLimit, format!("more than {limit} {what}"), span, "the limit is passed here").help(
            "preshift stops here to stay quick, and treats the rest as unknown. Split the file, or look for a loop.",
        )
    }

    /// For a program that reads neither a byte order mark nor UTF-16.
    pub fn of_encoding(file: &File, program: &str, effect: Effect) -> Option<Self> {
        let (saved, effect) = match file.encoding {
            Encoding::Utf8WithMark => ("begins with a byte order mark (BOM)", effect),
            Encoding::Utf16 => ("is saved as UTF-16", Effect::Refused),
            Encoding::Utf8 | Encoding::Latin1 | Encoding::Binary => return None,
        };
        let message = format!("the file {saved}, which {program} cannot read");
        let defect = Self::new(effect, message, file.line_at(0).span, "the invisible bytes are here");
        Some(defect.help("Save the file as UTF-8 without a byte order mark."))
    }

    pub fn span(&self) -> Span {
        self.labels[0].span
    }

    pub fn label(mut self, span: Span, text: impl Into<String>) -> Self {
        self.labels.push(Label { span, text: text.into() });
        self
    }

    pub fn help(mut self, help: impl Into<String>) -> Self {
        self.help = Some(help.into());
        self
    }

    pub fn repair(mut self, repair: Repair) -> Self {
        self.repair = Some(Box::new(repair));
        self
    }

    /// Names a pasted lookalike character on the defect's line, since the eye cannot find it.
    pub fn naming_lookalikes(mut self, file: &File) -> Self {
        if let Some(character) = words::lookalike(file.slice(file.vicinity(self.span().start()))) {
            self.message = format!("{}: the line holds {character}", self.message);
            self.help = Some("Retype the line; such characters come from web pages and word processors.".to_owned());
        }
        self
    }

    pub fn to_finding(&self, severity: Severity) -> Finding {
        let Self { message, labels, help, repair, .. } = self.clone();
        Finding {
            severity,
            message,
            labels,
            help,
            repairs: repair.into_iter().map(|repair| *repair).collect(),
            explains: &[],
        }
    }
}
