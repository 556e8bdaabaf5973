//! What a schema does not allow.

use std::convert::Infallible;

use crate::source::Span;

/// `F` names the syntaxes that the schema's annotations know.
#[derive(Clone, Debug)]
pub struct Mismatch<F = Infallible> {
    /// The dotted keys that lead to the value, or to the map where one of its keys is wrong.
    pub path: String,
    pub span: Span,
    pub fault: Violation<F>,
}

impl<F> Mismatch<F> {
    /// The last key of the path.
    pub fn key(&self) -> &str {
        self.path.rsplit('.').next().unwrap_or_default()
    }
}

#[derive(Clone, Debug)]
pub enum Violation<F> {
    UnknownKey {
        key: String,
        meant: Option<Meant>,
    },
    /// An unknown key that the schema lists under `x-traps`.
    MisplacedKey {
        key: String,
        advice: &'static str,
    },
    DuplicateKey {
        key: String,
        first: Span,
        /// The two differ in letter case, which the program lets pass.
        differs_in_case: bool,
    },
    /// A required key is absent or empty.
    Missing {
        key: &'static str,
        /// The unknown key that was meant for it, at which the mismatch then points.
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
        /// Whether the program compares the value with the list.
        is_checked: bool,
    },
    Malformed {
        value: String,
        format: F,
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
