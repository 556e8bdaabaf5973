//! Converts a value to a variable's type. What does not fit is left as it is.

use std::sync::Arc;

use super::evaluator::{Evaluator, Scope};
use super::syntax::{Expr, Kind};
use super::values::{self, Evaluated, decimal, object};
use crate::expand::traced::Traced;
use crate::expand::value::Value;

impl Evaluator<'_, '_> {
    pub fn convert(&mut self, value: &Value, of_type: &Expr) -> Evaluated {
        let Kind::Call { name, arguments, .. } = &of_type.kind else {
            return Ok(primitive(value, of_type.word().unwrap_or_default()).unwrap_or_else(|| value.clone()));
        };
        let Some(inner) = arguments.first() else { return Ok(value.clone()) };
        match (name.as_str(), value, &inner.kind) {
            ("optional", Value::Null, _) if arguments.len() > 1 => {
                let default = self.evaluate(&arguments[1], &Scope::of_template(object([])))?;
                self.convert(&default, inner)
            }
            ("optional", ..) => self.convert(value, inner),
            ("list", Value::List(items), _) => items.iter().map(|item| self.convert(item, inner)).collect(),
            ("set", Value::List(items), _) => {
                let items = items.iter().map(|item| self.convert(item, inner)).collect::<Evaluated<Vec<_>>>()?;
                self.set_of(&items)
            }
            ("tuple", Value::List(items), Kind::List(types)) if items.len() == types.len() => {
                items.iter().zip(types).map(|(item, of_type)| self.convert(item, of_type)).collect()
            }
            ("map", Value::Map(map), _) => {
                map.values().map(|entry| Ok((Traced::clone(&entry.key), self.convert(&entry.value, inner)?))).collect()
            }
            ("object", Value::Map(map), Kind::Object(fields)) => {
                self.room_for_items(fields.len(), of_type.span)?;
                let field = |(name, of_type): &(Expr, Expr)| {
                    let word = name.word().unwrap_or_default();
                    let is_optional = matches!(&of_type.kind, Kind::Call { name, .. } if name == "optional");
                    let (key, value) = match map.get(word) {
                        Some(entry) => (Traced::clone(&entry.key), entry.value.clone()),
                        None if is_optional && values::open_key(value).is_none() => {
                            (Traced::written(word, name.span), Value::Null)
                        }
                        None => (Traced::written(word, name.span), values::unknown(word, name.span)),
                    };
                    Ok((key, self.convert(&value, of_type)?))
                };
                fields.iter().map(field).collect()
            }
            _ => Ok(value.clone()),
        }
    }
}

/// `of_type` is `string`, `number` or `bool`.
pub fn primitive(value: &Value, of_type: &str) -> Option<Value> {
    let (Value::Text(text) | Value::Number(text) | Value::Bool(text)) = value else { return None };
    let respelt = |new: String| match text.place() {
        Some(place) if new != text.as_str() => Arc::new(Traced::computed(new, place, [&**text])),
        _ => text.clone(),
    };
    match of_type {
        "string" => Some(Value::Text(text.clone())),
        "number" => Some(Value::Number(respelt(decimal(values::number(value).ok()?)))),
        "bool" => Some(Value::Bool(respelt(values::truth(value).ok()?.to_string()))),
        _ => None,
    }
}
