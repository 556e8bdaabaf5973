//! The arguments of one call.

use crate::expand::terraform::values::{self, Evaluated, Failure};
use crate::expand::traced::Traced;
use crate::expand::value::Value;
use crate::source::Span;

#[derive(Clone, Copy)]
pub struct Call<'c> {
    pub name: &'c str,
    pub arguments: &'c [Value],
    pub at: Span,
}

/// None if the function is not of this family.
pub type Answer = Evaluated<Option<Value>>;

impl<'c> Call<'c> {
    pub fn value(self, index: usize) -> Evaluated<&'c Value> {
        self.arguments.get(index).ok_or(Failure::Invalid)
    }

    /// It may hold holes.
    pub fn text(self, index: usize) -> Evaluated<&'c Traced> {
        values::text(self.value(index)?)
    }

    pub fn known(self, index: usize) -> Evaluated<&'c str> {
        values::known(self.value(index)?)
    }

    pub fn whole_number(self, index: usize) -> Evaluated<i64> {
        values::whole_number(self.value(index)?)
    }

    pub fn size(self, index: usize) -> Evaluated<usize> {
        usize::try_from(self.whole_number(index)?).map_err(|_| Failure::Invalid)
    }

    pub fn list(self, index: usize) -> Evaluated<&'c [Value]> {
        values::list(self.value(index)?)
    }

    /// Text that was made of all the arguments.
    pub fn computed(self, text: impl Into<String>) -> Traced {
        Traced::computed(text, self.at, self.arguments.iter().filter_map(Value::text))
    }
}
