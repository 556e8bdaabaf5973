//! Values as text, and text as values. The size of a value must have been asked before it is spelt.

use std::rc::Rc;
use std::sync::Arc;

use super::failure::{OUTPUT_BYTES, Outcome, Stop, beyond_us};
use super::value::{Sought, Value};
use crate::expand::emit::{self, Keys};
use crate::expand::traced::Traced;
use crate::expand::value::Value as Emitted;
use crate::formats::inventory::{self as syntax, Data, TextKind};
use crate::formats::yaml;
use crate::source::{Sources, Span, placeholder};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Notation {
    Python,
    Json,
}

/// As Python writes it between single quotes.
fn escaped(text: Traced) -> Traced {
    [("\\", "\\\\"), ("'", "\\'"), ("\n", "\\n")].into_iter().fold(text, |text, (old, new)| {
        let parts: Vec<Traced> = text.as_str().split(old).map(|part| text.part(part)).collect();
        Traced::join(&parts, &Traced::plain(new))
    })
}

impl Value {
    /// As Python's `str` gives it, with a hole for whatever is unknown. `at` is the expression that asks.
    pub fn string(&self, at: Span) -> Traced {
        match self {
            Self::Text(text) => Traced::clone(text),
            Self::Undefined(lack) if matches!(lack.sought, Sought::Nothing) => Traced::default(),
            Self::Undefined(lack) => Traced::hole(&lack.name, at),
            Self::Unknown(name) => Traced::hole(name, at),
            Self::List(_) | Self::Map(_) => self.spelt(Notation::Python, at),
            _ => self
                .key()
                .map_or_else(|_| Traced::hole("hostvars", at), |text| Traced::computed(text, at, self.origin())),
        }
    }

    /// On one line.
    pub fn spelt(&self, notation: Notation, at: Span) -> Traced {
        let between = |open: &str, parts: Vec<Traced>, close: &str| {
            let inside = Traced::join(&parts, &Traced::plain(", "));
            Traced::join([&Traced::plain(open), &inside, &Traced::plain(close)], &Traced::default())
        };
        match (self, notation) {
            (Self::List(list), _) => {
                between("[", list.0.borrow().iter().map(|it| it.spelt(notation, at)).collect(), "]")
            }
            (Self::Map(map), _) => {
                let entry = |(key, value): &(Value, Value)| {
                    let key =
                        if notation == Notation::Json { key.string(at).quoted() } else { key.spelt(notation, at) };
                    Traced::join([&key, &value.spelt(notation, at)], &Traced::plain(": "))
                };
                between("{", map.0.borrow().values().map(entry).collect(), "}")
            }
            (Self::None, Notation::Json) => Traced::plain("null"),
            (Self::Bool(truth, _), Notation::Json) => Traced::computed(truth.to_string(), at, self.origin()),
            (Self::None | Self::Bool(..) | Self::Integer(..) | Self::Float(..), _) => self.string(at),
            _ => match self.string(at) {
                text if notation == Notation::Json
                    || (text.as_str().contains('\'') && !text.as_str().contains('"')) =>
                {
                    text.quoted()
                }
                text => between("'", vec![escaped(text)], "'"),
            },
        }
    }

    /// In block style, with each scalar shown by the expression at `at`.
    pub fn as_yaml(&self, keys: Keys, at: Span) -> Outcome<Traced> {
        emit::yaml(&self.emitted(Some(at), at), keys, OUTPUT_BYTES).map_err(|_| Stop::TooMuch)
    }

    /// In block style, with each part left where it was written.
    pub fn as_document(&self, at: Span) -> Outcome<Traced> {
        emit::yaml(&self.emitted(None, at), Keys::AsWritten, OUTPUT_BYTES).map_err(|_| Stop::TooMuch)
    }

    fn emitted(&self, shown_by: Option<Span>, at: Span) -> Emitted {
        let shown = |text: Traced| shown_by.into_iter().fold(text, Traced::shown_by);
        match self {
            Self::None => Emitted::Null,
            Self::Bool(..) => Emitted::Bool(Arc::new(shown(self.spelt(Notation::Json, at)))),
            Self::Integer(..) | Self::Float(..) => Emitted::Number(Arc::new(shown(self.string(at)))),
            Self::List(list) => list.0.borrow().iter().map(|item| item.emitted(shown_by, at)).collect(),
            Self::Map(map) => {
                let entry = |(key, value): &(Value, Value)| {
                    let key =
                        shown_by.map_or_else(|| key.string(at), |at| Traced::written(key.string(at).as_str(), at));
                    (key, value.emitted(shown_by, at))
                };
                map.0.borrow().values().filter(|(_, value)| !value.is_omitted()).map(entry).collect()
            }
            _ => shown(self.string(at)).into(),
        }
    }

    /// Whether it is Ansible's `omit`.
    pub fn is_omitted(&self) -> bool {
        matches!(self, Self::Unknown(name) if &**name == "omit")
    }

    /// Each document of a YAML or JSON text. Its scalars still lead back through the text.
    pub fn parsed(text: &Traced, at: Span) -> Outcome<Vec<Value>> {
        let sources = Sources::default();
        let file = sources.add(String::new(), text.as_str().into());
        let parsed = yaml::parse(file);
        if parsed.defect.is_some() || file.text != text.as_str() {
            return Err(Value::from(text.clone()).unfit());
        }
        let of_document = |node| {
            Self::of_data(&Data::of_yaml(node), &mut |data, content| {
                let written = text.slice(file.clamp(data.span.range()));
                match written.as_str().find(content) {
                    Some(start) => written.slice(start..start + content.len()),
                    None => Traced::computed(content, at, [&written]),
                }
            })
        };
        parsed.documents.iter().map(of_document).collect()
    }

    /// Data in which `{{ }}` means nothing. `traced` gives the text of a scalar or a key its places.
    pub fn of_data(data: &Data, traced: &mut impl FnMut(&Data, &str) -> Traced) -> Outcome<Self> {
        let mut from = |text: String| Some(Rc::new(traced(data, &text)));
        Ok(match &data.value {
            syntax::Value::Null => Self::None,
            syntax::Value::Unknown => Self::unknown("value"),
            syntax::Value::Bool(truth) => Self::Bool(*truth, from(truth.to_string())),
            syntax::Value::Integer(number) => Self::Integer(*number, from(number.to_string())),
            syntax::Value::Float(number) => Self::Float(*number, from(number.to_string())),
            syntax::Value::Text(text, _) => Self::of_text(traced(data, text)),
            syntax::Value::List(items) => {
                Self::list(items.iter().map(|item| Self::of_data(item, traced)).collect::<Outcome<Vec<_>>>()?)
            }
            syntax::Value::Map(entries) => {
                let entry = |(key, value): &syntax::Assignment| {
                    let key = traced(&Data::text_at("", key.span), &key.value);
                    Ok((key.into(), Self::of_data(value, traced)?))
                };
                Self::map(entries.iter().map(entry).collect::<Outcome<Vec<_>>>()?)?
            }
        })
    }

    /// A hole and nothing else may stand for a value of any type.
    pub fn of_text(text: Traced) -> Self {
        placeholder::hole(text.as_str()).map(Self::unknown).unwrap_or_else(|| text.into())
    }

    /// What Ansible makes of a text that is a Python list, mapping or truth.
    pub fn of_literal(text: &Traced, at: Span) -> Outcome<Self> {
        let value = syntax::literal(text.as_str().trim_end(), at).ok_or_else(|| beyond_us(()))?;
        // YAML reads most such texts alike, and it keeps the place of each part.
        let exact = Self::of_data(&Data { value, span: at }, &mut |_, part| Traced::computed(part, at, [text]))?;
        let placed = Self::parsed(text, at).ok().and_then(|mut documents| documents.pop());
        Ok(placed.filter(|placed| placed.string(at).as_str() == exact.string(at).as_str()).unwrap_or(exact))
    }

    /// The value for rules to read. A part that came from one place is shown there, and any other at `span`.
    pub fn to_data(&self, span: Span) -> Data {
        let place = |value: &Value| value.origin().and_then(Traced::place).unwrap_or(span);
        let value = match self {
            Self::None => syntax::Value::Null,
            Self::Bool(truth, _) => syntax::Value::Bool(*truth),
            Self::Integer(number, _) => syntax::Value::Integer(*number),
            Self::Float(number, _) => syntax::Value::Float(*number),
            Self::List(list) => syntax::Value::List(list.0.borrow().iter().map(|it| it.to_data(place(it))).collect()),
            Self::Map(map) => {
                let entry = |(key, (_, value)): (&String, &(Value, Value))| {
                    (place(value).holding(key.clone()), value.to_data(place(value)))
                };
                syntax::Value::Map(map.0.borrow().iter().map(entry).collect())
            }
            _ => self.str().map_or(syntax::Value::Unknown, |text| syntax::Value::Text(text.into(), TextKind::Plain)),
        };
        Data { value, span }
    }
}
