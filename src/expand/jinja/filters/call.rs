//! One use of a filter.

use crate::expand::jinja::failure::{OrUnknown, Outcome};
use crate::expand::jinja::machine::Arguments;
use crate::expand::jinja::value::Value;
use crate::expand::traced::Traced;
use crate::source::Span;

/// The sizes of its values have been asked.
#[derive(Clone, Copy)]
pub struct Call<'c> {
    pub name: &'c str,
    pub value: &'c Value,
    pub arguments: &'c Arguments,
    pub at: Span,
}

impl<'c> Call<'c> {
    pub fn required(self, index: usize, name: &str) -> Outcome<&'c Value> {
        self.arguments.get(index, name).or_unknown()
    }

    pub fn flag(self, index: usize, name: &str) -> Outcome<bool> {
        self.arguments.get(index, name).map_or(Ok(false), Value::truth)
    }

    pub fn integer(self, index: usize, name: &str, default: i64) -> Outcome<i64> {
        self.arguments.get(index, name).map_or(Ok(default), Value::integer)
    }

    /// The value as a text, with its holes.
    pub fn string(self) -> Traced {
        self.value.string(self.at)
    }

    /// A scalar that leads back to the value and the arguments.
    pub fn gives(self, result: Value) -> Value {
        result.made_of(self.at, [self.value].into_iter().chain(self.arguments.all()))
    }

    pub fn gives_text(self, text: impl ToString) -> Value {
        self.gives(Value::plain(&text.to_string()))
    }
}
