//! A YAML document as the installer's Go types receive it, and what did not fit them.

use super::syntax::Format;
use crate::formats::yaml::Node;
use crate::site::release::{ReleaseHint, ReleaseRange};
use crate::source::{Span, Spanned};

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

/// Something that the schema does not allow. Rules decide what it means for a release.
#[derive(Clone, Debug)]
pub struct Remark {
    /// The dotted keys that lead to the value, or to the map for a fault of one of its keys.
    pub path: String,
    pub span: Span,
    pub fault: Violation,
}

#[derive(Clone, Debug)]
pub enum Violation {
    UnknownKey {
        key: String,
        meant: Option<Meant>,
    },
    DuplicateKey {
        key: String,
        first: Span,
        /// The two differ in letter case, which the installer lets pass.
        differs_in_case: bool,
    },
    /// A required key is absent or empty.
    Missing {
        key: &'static str,
        /// The unknown key that was meant for it, at which the remark then points.
        misspelt: Option<String>,
    },
    /// Both are phrases: "a list", "a quoted string".
    WrongType {
        expected: &'static str,
        found: &'static str,
    },
    NotListed {
        value: String,
        allowed: Vec<String>,
        /// Whether the installer compares the value with the list.
        is_checked: bool,
    },
    Malformed {
        value: String,
        format: Format,
    },
    OutOfRange {
        value: i64,
        minimum: Option<i64>,
        maximum: Option<i64>,
    },
    TooMany {
        count: usize,
        most: usize,
    },
    Repeated {
        value: String,
        first: Span,
    },
}

#[derive(Clone, Debug)]
pub enum Meant {
    /// Another key of the same map.
    Key(&'static str),
    /// The key is right, and belongs under this dotted path; empty for the top level.
    Under(String),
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
