//! Values as Ansible types them, each part with its span.

use crate::formats::yaml::{self, Node, Scalar};
pub use crate::source::secrets::names::is_secret_name;
use crate::source::secrets::names::is_secret_value;
use crate::source::{File, Maybe, Span, Spanned, placeholder};

#[derive(Clone, Debug)]
pub struct Data {
    pub value: Value,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub enum Value {
    Null,
    Bool(bool),
    Integer(i64),
    Float(f64),
    Text(String, TextKind),
    List(Vec<Data>),
    /// In the order written, without repeated keys.
    Map(Vec<(Spanned<String>, Data)>),
    /// Vaulted, or known only while the play runs.
    Unknown,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TextKind {
    Plain,
    /// Marked `!unsafe`, so `{{ }}` in it means nothing.
    Unsafe,
    /// It opens like a Python list or mapping and is not one, so Ansible keeps the text.
    BrokenLiteral,
}

impl Data {
    pub fn text_at(text: impl Into<String>, span: Span) -> Self {
        Self { value: Value::Text(text.into(), TextKind::Plain), span }
    }

    /// Types a YAML value as PyYAML does.
    pub fn of_yaml(node: &Node) -> Self {
        let value = match (&node.value, node.tag.as_deref()) {
            (yaml::Value::Unknown, _) | (_, Some("!vault" | "!vault-encrypted")) => Value::Unknown,
            (yaml::Value::Scalar(scalar), Some("!unsafe")) => Value::Text(scalar.text.clone(), TextKind::Unsafe),
            (yaml::Value::Scalar(scalar), Some("!!str")) => Value::Text(scalar.text.clone(), TextKind::Plain),
            (yaml::Value::Scalar(scalar), _) => {
                typed(scalar).unwrap_or_else(|| Value::Text(scalar.text.clone(), TextKind::Plain))
            }
            (yaml::Value::List(items), _) => Value::List(items.iter().map(Self::of_yaml).collect()),
            (yaml::Value::Map(entries), _) => {
                Value::map(entries.iter().map(|entry| (entry.key.clone(), Self::of_yaml(&entry.value))))
            }
        };
        Self { value, span: node.span }
    }

    pub fn items(&self) -> &[Data] {
        if let Value::List(items) = &self.value { items } else { &[] }
    }

    pub fn entries(&self) -> &[(Spanned<String>, Data)] {
        if let Value::Map(entries) = &self.value { entries } else { &[] }
    }

    pub fn get(&self, key: &str) -> Option<&Data> {
        self.entries().iter().find(|(name, _)| name.value == key).map(|(_, value)| value)
    }

    /// A string as it stands, placeholders included.
    pub fn as_str(&self) -> Option<&str> {
        if let Value::Text(text, _) = &self.value { Some(text) } else { None }
    }

    /// Whether the value is vaulted, left for later, or could not be worked out.
    pub fn is_unknown(&self) -> bool {
        matches!(self.value, Value::Unknown) || self.as_str().is_some_and(placeholder::is_marked)
    }

    /// A known string, number or boolean as `{{ x }}` prints it: `3.10` gives `3.1`.
    pub fn text(&self) -> Maybe<String> {
        self.span.holding(match &self.value {
            Value::Text(text, _) if !self.is_unknown() => Some(text.clone()),
            Value::Integer(number) => Some(number.to_string()),
            Value::Float(number) => Some(format!("{number:?}")),
            Value::Bool(truth) => Some(if *truth { "True" } else { "False" }.to_owned()),
            _ => None,
        })
    }

    /// What Ansible's `bool` filter makes of it, if it is known.
    pub fn as_bool(&self) -> Option<bool> {
        (!self.is_unknown()).then(|| match &self.value {
            Value::Bool(truth) => *truth,
            Value::Integer(number) => *number == 1,
            Value::Float(number) => *number == 1.0,
            Value::Text(text, _) => spells_true(text),
            _ => false,
        })
    }

    /// Whether any string in it holds Jinja.
    pub fn is_templated(&self) -> bool {
        match &self.value {
            Value::Text(text, kind) => *kind != TextKind::Unsafe && has_jinja(text),
            _ => self.children().any(Self::is_templated),
        }
    }

    /// A copy in which every string that holds Jinja is unknown.
    pub fn without_templates(&self) -> Self {
        let value = match &self.value {
            Value::Text(..) if self.is_templated() => Value::Unknown,
            Value::List(items) => Value::List(items.iter().map(Self::without_templates).collect()),
            Value::Map(entries) => {
                Value::Map(entries.iter().map(|(key, value)| (key.clone(), value.without_templates())).collect())
            }
            other => other.clone(),
        };
        Self { value, span: self.span }
    }

    /// Whether this name makes all of it a secret.
    pub fn is_secret_under(&self, name: &str) -> bool {
        match &self.value {
            Value::Null | Value::Bool(_) => false,
            Value::Text(text, _) => is_secret_value(name, text),
            _ => is_secret_name(name),
        }
    }

    /// Marks the parts that a name or a key shows to be secret. `file` is where it is written.
    pub fn mark_secrets(&self, name: &str, file: &File) {
        let only_refers = self.as_str().is_some_and(|text| text.starts_with("{{") && !text.contains(['\'', '"']));
        if self.is_secret_under(name) && !only_refers {
            return file.mark_secret(self.span);
        }
        if let Value::Text(text, TextKind::BrokenLiteral) = &self.value
            && text.split(['\'', '"']).any(is_secret_name)
        {
            file.mark_secret(self.span);
        }
        self.items().iter().for_each(|item| item.mark_secrets("", file));
        self.entries().iter().for_each(|(key, value)| value.mark_secrets(&key.value, file));
    }

    fn children(&self) -> impl Iterator<Item = &Data> {
        self.items().iter().chain(self.entries().iter().map(|(_, value)| value))
    }
}

impl Value {
    /// As in Python, a repeated key keeps its first place and its last value.
    pub fn map(entries: impl IntoIterator<Item = (Spanned<String>, Data)>) -> Self {
        let by_key: indexmap::IndexMap<_, _, rustc_hash::FxBuildHasher> =
            entries.into_iter().map(|(key, value)| (key.value, (key.span, value))).collect();
        Self::Map(by_key.into_iter().map(|(key, (span, value))| (span.holding(key), value)).collect())
    }
}

pub fn has_jinja(text: &str) -> bool {
    memchr::memchr_iter(b'{', text.as_bytes()).any(|at| matches!(text.as_bytes().get(at + 1), Some(b'{' | b'%' | b'#')))
}

/// The strings that Ansible's `bool` filter takes for true.
pub fn spells_true(text: &str) -> bool {
    ["yes", "on", "1", "true"].iter().any(|word| text.eq_ignore_ascii_case(word))
}

/// None for a string.
fn typed(scalar: &Scalar) -> Option<Value> {
    let text = scalar.text.as_str();
    let unsigned = text.strip_prefix(['-', '+']).unwrap_or(text);
    if scalar.is_null() {
        Some(Value::Null)
    } else if let Some(truth) = scalar.as_bool() {
        (text.len() > 1).then_some(Value::Bool(truth))
    } else if !scalar.plain || unsigned.starts_with("0o") {
        None
    } else if unsigned.contains(':') {
        base_sixty(unsigned).map(|number| Value::Integer(if text.starts_with('-') { -number } else { number }))
    } else if unsigned.contains('.') {
        let exponent_is_signed = unsigned.split_once(['e', 'E']).is_none_or(|(_, power)| power.starts_with(['+', '-']));
        let opens_well = unsigned.starts_with(|c: char| c.is_ascii_digit()) || text.starts_with('.');
        scalar.as_float().filter(|_| exponent_is_signed && opens_well).map(Value::Float)
    } else {
        scalar.as_integer().map(Value::Integer)
    }
}

/// `1:30` is 90, and so an unquoted MAC of small decimal pairs is a number.
fn base_sixty(text: &str) -> Option<i64> {
    let (first, rest) = text.split_once(':')?;
    let first = first.starts_with(|c| matches!(c, '1'..='9')).then(|| first.replace('_', "").parse::<i64>().ok())??;
    rest.split(':').try_fold(first, |sum, part| {
        let is_digits = part.len() <= 2 && part.bytes().all(|byte| byte.is_ascii_digit());
        sum.checked_mul(60)?.checked_add(part.parse().ok().filter(|&digit| is_digits && digit < 60)?)
    })
}
