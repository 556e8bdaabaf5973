//! The tree, and the ways to look things up in it.

use super::Scalar;
use crate::source::{Maybe, Span, Spanned, placeholder, words};

#[derive(Clone, Debug)]
pub struct Node {
    pub value: Value,
    /// For an omitted value, the span of its key.
    pub span: Span,
    /// Such as `!vault`, as written.
    pub tag: Option<Box<str>>,
}

#[derive(Clone, Debug)]
pub enum Value {
    Scalar(Scalar),
    List(Vec<Node>),
    /// In file order, with repeated keys kept and `<<` merges expanded.
    Map(Vec<Entry>),
    /// An unrendered `{{ x }}`.
    Unknown,
}

#[derive(Clone, Debug)]
pub struct Entry {
    pub key: Spanned<String>,
    pub value: Node,
    /// It came from a `<<` merge; such entries come before the map's own.
    pub merged: bool,
}

impl Node {
    pub fn unknown(span: Span) -> Self {
        Self { value: Value::Unknown, span, tag: None }
    }

    pub fn entries(&self) -> &[Entry] {
        if let Value::Map(entries) = &self.value { entries } else { &[] }
    }

    pub fn items(&self) -> &[Node] {
        if let Value::List(items) = &self.value { items } else { &[] }
    }

    pub fn scalar(&self) -> Option<&Scalar> {
        if let Value::Scalar(scalar) = &self.value { Some(scalar) } else { None }
    }

    /// The last entry with this key.
    pub fn entry(&self, key: &str) -> Option<&Entry> {
        self.entries().iter().rev().find(|entry| entry.key.value == key)
    }

    /// The value of a key, unless it is absent or null.
    pub fn get(&self, key: &str) -> Option<&Node> {
        self.entry(key).map(|entry| &entry.value).filter(|value| !value.is_null())
    }

    /// The value at a dotted path of keys, such as `metadata.name`.
    pub fn at(&self, path: &str) -> Option<&Node> {
        words::parts(path, b'.').try_fold(self, Node::get)
    }

    /// The items of the list at a dotted path; none if there is no such list.
    pub fn list_at(&self, path: &str) -> &[Node] {
        self.at(path).map_or(&[], Node::items)
    }

    /// The known text at a dotted path.
    pub fn text_at(&self, path: &str) -> Option<Spanned<&str>> {
        self.at(path)?.text().into_known()
    }

    pub fn is_null(&self) -> bool {
        self.scalar().is_some_and(Scalar::is_null)
    }

    /// Whether the value was left for later, is vaulted, or could not be rendered.
    pub fn is_unknown(&self) -> bool {
        match &self.value {
            Value::Unknown => true,
            Value::Scalar(scalar) => self.tag.as_deref() == Some("!vault") || placeholder::is_marked(&scalar.text),
            Value::List(_) | Value::Map(_) => false,
        }
    }

    /// A scalar's text as written, placeholders included.
    pub fn raw(&self) -> Option<&str> {
        self.scalar().map(|scalar| scalar.text.as_str())
    }

    /// A scalar's text; unknown for a placeholder, a null or a collection.
    pub fn text(&self) -> Maybe<&str> {
        self.span.holding(self.raw().filter(|_| !self.is_unknown() && !self.is_null()))
    }

    /// The text of a name, an address or the like, where capitals with underscores are a placeholder too.
    pub fn word(&self) -> Option<Spanned<&str>> {
        self.text().into_known().filter(|text| !placeholder::is_unknown(text.value))
    }

    /// The word at a dotted path, unless it is empty.
    pub fn word_at(&self, path: &str) -> Option<Spanned<&str>> {
        self.at(path)?.word().filter(|word| !word.value.is_empty())
    }

    /// A boolean, quoted or not.
    pub fn flag(&self) -> Option<bool> {
        let text = self.raw()?;
        let is_among = |words: [&str; 5]| words.iter().any(|word| word.eq_ignore_ascii_case(text));
        let is_true = is_among(["true", "yes", "on", "y", "1"]);
        (is_true || is_among(["false", "no", "off", "n", "0"])).then_some(is_true)
    }

    /// An integer, quoted or not.
    pub fn number(&self) -> Option<i64> {
        let scalar = self.scalar()?;
        scalar.as_whole_number().or_else(|| scalar.text.parse().ok())
    }

    /// Where to point at a collection: its first own key, since the whole may be pages long.
    pub fn head(&self) -> Span {
        self.entries().iter().find(|entry| !entry.merged).map_or(self.span, |entry| entry.key.span)
    }

    /// A scalar's text, parsed; unknown if it cannot be.
    pub fn parsed<T: std::str::FromStr>(&self) -> Maybe<T> {
        self.text().map(|text| text?.parse().ok())
    }

    /// The span of `part` where the file spells it out within this value; else the whole value.
    pub fn span_within(&self, source: &str, part: &str) -> Span {
        let found = source.get(self.span.range()).and_then(|written| written.find(part));
        found.map_or(self.span, |at| self.span.part(at..at + part.len()))
    }
}
