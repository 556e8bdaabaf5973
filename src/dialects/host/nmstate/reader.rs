//! What has been found wrong with a document so far.

use crate::finding::{Defect, Effect};
use crate::source::{File, Span};

pub(super) const REFUSAL: &str = "`nmstatectl gc` fails, so no boot image is made for the host.";

pub(super) struct Reader<'a> {
    pub file: &'a File,
    pub defects: &'a mut Vec<Defect>,
    /// All that bears on the result was understood, so what seems absent is absent.
    pub is_whole: bool,
    /// No key is misspelt, misplaced or hidden by a placeholder.
    pub keys_fit: bool,
}

impl Reader<'_> {
    pub fn refuse(&mut self, code: &'static str, message: impl Into<String>, span: Span, label: &str, advice: &str) {
        self.record(Defect::of(code, message, span, label).help(format!("{REFUSAL} {advice}")));
    }

    pub fn record(&mut self, defect: Defect) {
        self.is_whole &= !matches!(defect.effect, Effect::Refused | Effect::Misread);
        self.defects.push(defect.naming_lookalikes(self.file).merging());
    }
}
