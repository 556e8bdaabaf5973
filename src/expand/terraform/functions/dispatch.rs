//! Finds the function of a name, and pays for its work.

use super::call::Call;
use super::numbers;
use crate::expand::terraform::evaluator::Evaluator;
use crate::expand::terraform::values::{self, Evaluated, unknown};
use crate::expand::value::Value;
use crate::source::Span;

/// These look at one item of a collection, however large it is.
const SHALLOW: [&str; 4] = ["element", "length", "lookup", "templatefile"];

impl Evaluator<'_, '_> {
    pub fn call(&mut self, name: &str, arguments: &[Value], at: Span) -> Evaluated {
        let call = Call { name: name.trim_start_matches("core::"), arguments, at };
        if !SHALLOW.contains(&call.name) {
            arguments.iter().try_for_each(|argument| self.weigh(argument, 0, at))?;
        }
        let mut answer = self.on_collections(call)?;
        for family in [Self::on_strings, Self::on_encodings, Self::formatted, |_: &mut Self, call: Call<'_>| {
            numbers::answer(call)
        }] {
            if answer.is_none() {
                answer = family(self, call)?;
            }
        }
        // A function that is not imitated, such as a provider's, keeps the name of an unknown argument.
        let value = answer.or_else(|| arguments.iter().find(|argument| matches!(argument, Value::Unknown(_))).cloned());
        let value = value.unwrap_or_else(|| unknown(call.name, at));
        if let Ok(text) = values::text(&value) {
            self.room_for_text(text.len(), at)?;
            self.spend(text.footprint() / 4, at)?;
        }
        Ok(value)
    }
}
