//! What a balancer asks about a connection before it admits it or picks a pool.

use std::ops::RangeInclusive;
use std::sync::Arc;

use ipnetwork::IpNetwork;

use crate::site::{Flaw, FlawKind};
use crate::source::{Span, Spanned};

#[derive(Clone, Debug)]
pub enum Condition {
    /// Holds if it is empty.
    All(Arc<[Condition]>),
    Any(Arc<[Condition]>),
    Not(Arc<Condition>),
    /// The name in the client's TLS hello.
    ServerName(NamePattern),
    /// The name in the client's HTTP request.
    HostHeader(NamePattern),
    SpeaksTls,
    Port(RangeInclusive<u16>),
    Address(IpNetwork),
    /// The address that the client comes from.
    Client(IpNetwork),
    /// A condition that is written apart from where it is used.
    Defined(Arc<Spanned<Condition>>),
    /// Never holds, though it was meant to hold where the inner one does.
    Flawed(Arc<(Condition, Spanned<Flaw>)>),
    Unknown,
}

/// Clients send names in lower case, so a pattern that ignores case is kept in lower case.
#[derive(Clone, Debug)]
pub enum NamePattern {
    Exact(String),
    Prefix(String),
    Suffix(String),
    Part(String),
    /// Whole labels, anywhere in the name.
    Labels(String),
    Regex(regex::Regex),
}

impl Condition {
    pub fn flawed(meant: Self, span: Span, reason: impl Into<String>, remedy: impl Into<String>) -> Self {
        let flaw = Flaw::new(FlawKind::NeverMatches, reason, remedy);
        Self::Flawed(Arc::new((meant, span.holding(flaw))))
    }
}

impl NamePattern {
    /// None if the expression is beyond our engine.
    pub fn regex(expression: &str, ignore_case: bool) -> Option<Self> {
        let mut builder = regex::RegexBuilder::new(expression);
        builder.case_insensitive(ignore_case).size_limit(1 << 18).build().ok().map(Self::Regex)
    }

    pub fn matches(&self, name: &str) -> bool {
        match self {
            Self::Exact(text) => name == text,
            Self::Prefix(text) => name.starts_with(text),
            Self::Suffix(text) => name.ends_with(text),
            Self::Part(text) => name.contains(text),
            Self::Labels(text) => format!(".{name}.").contains(&format!(".{}.", text.trim_matches('.'))),
            Self::Regex(regex) => regex.is_match(name),
        }
    }
}
