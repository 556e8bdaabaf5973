//! The Jinja language, with values that may be partly unknown and that remember where they were written.

mod checks;
mod evaluate;
mod failure;
mod filters;
mod formats;
mod lookups;
mod machine;
mod markers;
mod methods;
mod operators;
mod output;
mod render;
mod run;
mod spelling;
mod syntax;
mod typos;
mod value;
mod work;

pub use failure::{OrUnknown, Outcome, Stop, beyond_us, room_for};
pub use filters::{filled_in, flattened, substitute};
pub use lookups::{first_found, listed};
pub use output::{Filled, is_named_as_template, names_yaml, without_template_ending};
pub use render::{as_written, holds, text_of, work_out};
pub use syntax::Style;
pub use value::{Names, Sought, Value};
pub use work::{REPOSITORY, Work};
