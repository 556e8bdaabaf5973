//! What the schemas of oc-mirror, Butane and the hub share: their own keywords, and the words for a mismatch.

use std::sync::OnceLock;

use regex::Regex;
use rustc_hash::FxHashMap;
use serde::Deserialize;

use crate::finding::{Defect, Effect, Repair};
use crate::formats::schema::{Annotations, Meant, Mismatch, Violation};
use crate::site::release::ReleaseRange;
use crate::source::{Span, Spanned, spelling};

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub struct Keywords {
    /// A regular expression for the whole value. It is compiled when it first meets one.
    #[serde(rename = "x-pattern")]
    pattern: Option<String>,
    #[serde(skip)]
    compiled: OnceLock<Regex>,
    /// The pattern in words.
    #[serde(rename = "x-expected")]
    expected: &'static str,
    #[serde(rename = "x-releases")]
    releases: Option<ReleaseRange>,
    #[serde(rename = "x-refused")]
    refused: Option<ReleaseRange>,
    #[serde(rename = "x-advice")]
    advice: Option<&'static str>,
    #[serde(rename = "x-only")]
    only: Option<&'static str>,
}

/// A key that is in use, and that not every version of the program takes.
pub struct Limited {
    pub key: Spanned<&'static str>,
    /// The key with all that it holds.
    pub extent: Span,
    /// The versions that know it.
    pub releases: Option<ReleaseRange>,
    /// The versions that know it and forbid it.
    pub refused: Option<ReleaseRange>,
    pub advice: Option<&'static str>,
    /// The one generation of the program that knows it.
    pub only: Option<&'static str>,
}

impl Annotations for Keywords {
    type Format = &'static str;
    type Note = Limited;

    fn broken_format(&self, text: &str, is_omitted: bool) -> Option<&'static str> {
        let pattern = self.pattern.as_ref().filter(|_| !is_omitted)?;
        let compile = || Regex::new(&format!("(?s)^(?:{pattern})$")).expect("a built-in pattern is valid");
        (!self.compiled.get_or_init(compile).is_match(text)).then_some(self.expected)
    }

    fn note(&self, key: &'static str, text: Option<&str>, span: Span, extent: Span) -> Option<Limited> {
        let Self { releases, refused, advice, only, .. } = *self;
        let is_limited = text.is_none() && (releases.is_some() || refused.is_some() || only.is_some());
        is_limited.then(|| Limited { key: span.holding(key), extent, releases, refused, advice, only })
    }
}

/// A program, and the codes of its defects.
pub struct Decoder {
    pub program: &'static str,
    pub unknown_key: &'static str,
    pub missing_key: &'static str,
    pub invalid_value: &'static str,
    pub duplicate: &'static str,
}

impl Decoder {
    pub fn explain(&self, mismatch: &Mismatch<&'static str>) -> Option<Defect> {
        let (program, name, span) = (self.program, mismatch.key(), mismatch.span);
        let invalid = |expected: &str, label: &str, help: &str| {
            Defect::of(self.invalid_value, format!("{program} expects {expected} in `{name}`"), span, label).help(help)
        };
        Some(match &mismatch.fault {
            Violation::UnknownKey { key, meant } => {
                let message = format!("{program} knows no key `{key}` at this place");
                let defect = Defect::of(self.unknown_key, message, span, "not a key of this block");
                match meant {
                    Some(Meant::Key(meant)) => defect
                        .help(format!("Write `{meant}`."))
                        .repair(Repair::Replace { span, text: (*meant).to_owned() }),
                    Some(Meant::Under(path)) if !path.is_empty() => defect.help(format!("It belongs under `{path}`.")),
                    _ => defect.help("Check its indentation, or remove it."),
                }
            }
            Violation::Missing { key, .. } => {
                let message = format!("{program} needs `{key}` in each entry of `{name}`");
                Defect::of(self.missing_key, message, span, format!("this has no `{key}`"))
                    .help(format!("Add `{key}`."))
            }
            Violation::DuplicateKey { key, first, .. } => {
                self.twice("key", span.holding(key), *first).with_effect(Effect::VersionDependent)
            }
            Violation::WrongType { expected, found } => {
                invalid(expected, &format!("this is {found}"), type_advice(expected, found))
            }
            Violation::NotListed { value, allowed, is_checked } => {
                let message = format!("{program} knows no {name} `{value}`");
                let defect = Defect::of(self.invalid_value, message, span, "unsupported value")
                    .help(format!("Write {}.", spelling::or_list(allowed)));
                if *is_checked { defect } else { defect.with_effect(Effect::Suspect) }
            }
            Violation::Malformed { format, .. } => invalid(format, "this is not one", "Correct the value."),
            Violation::OutOfRange { value, minimum, maximum } => {
                let least = minimum.filter(|least| value < least).map(|least| format!("at least {least}"));
                invalid(&least.or(maximum.map(|most| format!("at most {most}")))?, "out of range", "Correct the value.")
            }
            Violation::TooMany { count, most } => {
                invalid(&format!("at most {most} entries"), &format!("this has {count}"), "Remove the others.")
            }
            Violation::MisplacedKey { .. } | Violation::Repeated { .. } => return None,
        })
    }

    /// A defect for each name that an earlier one has.
    pub fn repeats<'a>(&self, what: &str, names: impl Iterator<Item = Spanned<&'a str>>) -> Vec<Defect> {
        let mut seen = FxHashMap::default();
        names.filter_map(|name| Some(self.twice(what, name, seen.insert(name.value, name.span)?))).collect()
    }

    fn twice(&self, what: &str, name: Spanned<&str>, first: Span) -> Defect {
        let message = format!("{} refuses the {what} {} twice", self.program, name.value);
        let defect = Defect::of(self.duplicate, message, name.span, "listed again");
        defect.label(first, "first listed here").help("Join the two entries into one.")
    }
}

pub fn type_advice(expected: &str, found: &str) -> &'static str {
    match (expected, found) {
        ("a string", "a number" | "a boolean") => "Put the value in quotes.",
        ("a number" | "a whole number" | "true or false", "a quoted string") => "Remove the quotes.",
        _ => "Check the value and its indentation.",
    }
}
