//! A YAML document as the installer's Go types receive it, and what did not fit them.

use super::syntax::Format;
use crate::formats::schema::{self, Mismatch};
use crate::formats::yaml::Node;
use crate::site::release::{ReleaseHint, ReleaseRange};
use crate::source::{Span, Spanned};

pub use schema::Meant;

/// Something that the schema does not allow. Rules decide what it means for a release.
pub type Remark = Mismatch<Format>;
pub type Violation = schema::Violation<Format>;

#[derive(Clone, Debug)]
pub struct Decoded {
    /// Keys are spelt as in the schema and occur once. Nulls and unknown keys are gone. A placeholder,
    /// and a value of the wrong type or syntax, is `Value::Unknown`. Free-form parts are untouched.
    pub root: Node,
    pub remarks: Vec<Remark>,
    /// Keys and values that only some releases know.
    pub dated: Vec<Dated>,
    /// Values that the user left for later, each with its key.
    pub placeholders: Vec<Spanned<&'static str>>,
    /// A template left out whole lines, so no key is provably absent.
    pub is_partial: bool,
}

#[derive(Clone, Debug)]
pub struct Dated {
    pub key: &'static str,
    /// None if it is the key itself that only some releases know.
    pub value: Option<&'static str>,
    pub span: Span,
    /// The key with all that it holds.
    pub extent: Span,
    pub releases: ReleaseRange,
}

impl Decoded {
    /// Values come first, since a release refuses a strange value and may pass over a strange key.
    pub fn release_hints(&self) -> Vec<ReleaseHint> {
        let (values, keys) = (self.dated.iter(), self.dated.iter());
        let dated = values.filter(|dated| dated.value.is_some()).chain(keys.filter(|dated| dated.value.is_none()));
        let hint = |dated: &Dated| ReleaseHint {
            span: dated.span,
            range: dated.releases,
            named: None,
            evidence: dated.value.map_or_else(|| dated.key.to_owned(), |value| [dated.key, value].join(" ")),
        };
        dated.map(hint).collect()
    }
}
