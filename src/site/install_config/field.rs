//! A place in a decoded document, whether or not anything is written there.

use std::net::IpAddr;

use ipnetwork::IpNetwork;

use super::{Decoded, syntax};
use crate::formats::yaml::{Node, Value};
use crate::source::{Maybe, Span, Spanned, words};

/// As in Go, an empty string or list is the same as none.
#[derive(Clone, Copy, Debug)]
pub struct Field<'a> {
    /// Its key; for an item, the key of its list.
    pub name: &'a str,
    /// Where it is named; if it is absent, where the nearest enclosing field is.
    pub key: Span,
    pub node: Option<&'a Node>,
    /// It may be written in a part that we cannot see.
    is_hidden: bool,
}

impl<'a> Field<'a> {
    /// Tags a block of a partial document to which nothing more is added.
    pub const WHOLE: &'static str = "!preshift/whole";

    pub fn root(decoded: &'a Decoded, head: Span) -> Self {
        Self::of(&decoded.root, head, decoded.is_partial)
    }

    /// The root of any tree. In one that `is_partial`, no key is provably absent.
    pub fn of(node: &'a Node, head: Span, is_partial: bool) -> Self {
        Self { name: "", key: head, node: Some(node), is_hidden: is_partial }
    }

    /// The field at a dotted path of keys.
    pub fn at(self, path: &'a str) -> Self {
        let (name, rest) = words::cut(path, b'.').map_or((path, None), |(name, rest)| (name, Some(rest)));
        let is_hidden = self.is_hidden || self.is_unknown();
        let Some(entry) = self.node.and_then(|node| node.entry(name)) else {
            let name = rest.map_or(name, |rest| words::cut_last(rest, b'.').map_or(rest, |(_, last)| last));
            return Self { name, key: self.key, node: None, is_hidden };
        };
        let is_hidden = is_hidden && entry.value.tag.as_deref() != Some(Self::WHOLE);
        let field = Self { name, key: entry.key.span, node: Some(&entry.value), is_hidden };
        rest.map_or(field, |rest| field.at(rest))
    }

    pub fn fields(self) -> impl Iterator<Item = Self> + Clone {
        let entries = self.node.map_or(&[][..], Node::entries).iter();
        entries.map(move |entry| Self { name: &entry.key.value, key: entry.key.span, node: Some(&entry.value), ..self })
    }

    pub fn items(self) -> impl ExactSizeIterator<Item = Self> + Clone {
        self.node.map_or(&[][..], Node::items).iter().map(move |item| {
            let key = item.entries().first().map_or(item.span, |entry| entry.key.span);
            Self { key, node: Some(item), ..self }
        })
    }

    /// This field if it is set, else the other if that is.
    pub fn or(self, other: Self) -> Self {
        if !self.is_set() && other.is_set() { other } else { self }
    }

    /// The value if it is a scalar, else the key.
    pub fn span(self) -> Span {
        let scalar = self.node.filter(|node| matches!(node.value, Value::Scalar(_) | Value::Unknown));
        scalar.map_or(self.key, |node| node.span)
    }

    /// Its key is there, if only with an empty value.
    pub fn is_written(self) -> bool {
        self.node.is_some()
    }

    /// It has a value, known or not.
    pub fn is_set(self) -> bool {
        self.node.is_some_and(|node| match &node.value {
            Value::Scalar(scalar) => !scalar.text.is_empty(),
            Value::List(items) => !items.is_empty(),
            Value::Map(_) | Value::Unknown => true,
        })
    }

    /// It provably has no value.
    pub fn is_missing(self) -> bool {
        !self.is_set() && !self.is_hidden
    }

    pub fn is_unknown(self) -> bool {
        self.node.map_or(self.is_hidden, |node| matches!(node.value, Value::Unknown))
    }

    /// Whether it is a list, or none, of which every item can be seen.
    pub fn is_whole(self) -> bool {
        !self.is_hidden && !self.is_unknown() && !self.items().any(Self::is_unknown)
    }

    /// The text, if it is known and not empty.
    pub fn text(self) -> Option<&'a str> {
        self.node?.raw().filter(|text| !text.is_empty())
    }

    /// The text, or `default` if there is provably none.
    pub fn text_or(self, default: &'a str) -> Option<&'a str> {
        if self.is_missing() { Some(default) } else { self.text() }
    }

    pub fn is(self, text: &str) -> bool {
        self.text() == Some(text)
    }

    pub fn spanned(self) -> Option<Spanned<&'a str>> {
        self.text().map(|text| self.span().holding(text))
    }

    pub fn owned(self) -> Maybe<String> {
        self.span().holding(self.text().map(str::to_owned))
    }

    pub fn integer(self) -> Option<i64> {
        self.node?.scalar()?.as_integer()
    }

    /// The number, or `default` if there is provably none.
    pub fn integer_or(self, default: i64) -> Option<i64> {
        if self.is_missing() { Some(default) } else { self.integer() }
    }

    pub fn is_true(self) -> bool {
        self.node.and_then(|node| node.scalar()?.as_bool()) == Some(true)
    }

    pub fn address(self) -> Maybe<IpAddr> {
        self.span().holding(self.text().and_then(|text| text.parse().ok()))
    }

    pub fn network(self) -> Maybe<IpNetwork> {
        self.span().holding(self.text().and_then(syntax::cidr))
    }
}
