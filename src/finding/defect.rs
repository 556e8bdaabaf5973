//! What a program would refuse, ignore or misread, in the words of its own dialect.

use super::{Effect, Finding, Label, Merge, Repair, codes};
use crate::source::{Encoding, File, Span, words};

#[derive(Clone, Debug)]
pub struct Defect {
    /// Such as `haproxy/no-final-newline`; `policies/defects/` describes each.
    pub code: &'static str,
    pub effect: Effect,
    pub message: String,
    /// Never empty; the first is the place to edit.
    pub labels: Vec<Label>,
    pub help: Option<String>,
    pub repair: Option<Box<Repair>>,
    pub merge: Merge,
    /// The pasted character that it names as its cause.
    pub lookalike: Option<&'static str>,
}

impl Defect {
    /// It has the effect that its code states.
    pub fn of(code: &'static str, message: impl Into<String>, span: Span, label: impl Into<String>) -> Self {
        let (effect, labels) = (codes::effect_of(code), vec![Label { span, text: label.into() }]);
        Self {
            code,
            effect,
            message: message.into(),
            labels,
            help: None,
            repair: None,
            merge: Merge::Copies,
            lookalike: None,
        }
    }

    /// Where the program, its version or the place makes it matter less or more than its code states.
    pub fn with_effect(self, effect: Effect) -> Self {
        Self { effect, ..self }
    }

    /// Lets it join others that have the same message, however few they are.
    pub fn merging(self) -> Self {
        Self { merge: Merge::Repeats, ..self }
    }

    pub fn to_finding(&self) -> Finding {
        let Self { code, effect, message, labels, help, repair, merge, .. } = self.clone();
        let (code, repairs) = (Some(code), repair.into_iter().map(|repair| *repair).collect());
        Finding { labels, help, repairs, code, merge, ..Finding::new(effect.severity(), message, self.span(), "") }
    }

    /// `what` is plural: "nested blocks".
    pub fn over_limit(what: &str, limit: usize, span: Span) -> Self {
        Self::of("file/over-limit", format!("more than {limit} {what}"), span, "the limit is passed here").help(
            "preshift stops here to stay quick, and treats the rest as unknown. Split the file, or look for a loop.",
        )
    }

    /// For a program that reads neither a byte order mark nor UTF-16.
    pub fn of_encoding(file: &File, program: &str, effect: Effect) -> Option<Self> {
        let (code, saved, effect) = match file.encoding {
            Encoding::Utf8WithMark => ("file/byte-order-mark", "begins with a byte order mark (BOM)", effect),
            Encoding::Utf16 => ("file/utf-16", "is saved as UTF-16", Effect::Refused),
            Encoding::Utf8 | Encoding::NotUtf8 | Encoding::Binary => return None,
        };
        let message = format!("the file {saved}, which {program} cannot read");
        let defect = Self::of(code, message, file.line_at(0).span, "the invisible bytes are here").with_effect(effect);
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
        let found = words::lookalike(file.slice(file.vicinity(self.span().start())));
        if let Some(character) = found.filter(|_| self.lookalike.is_none()) {
            self.lookalike = Some(character);
            self.message = format!("{}: the line holds {character}", self.message);
            self.help = Some("Retype the line; such characters come from web pages and word processors.".to_owned());
        }
        self
    }
}
