//! The language of BIG-IP's shell: bigip.conf, the output of `tmsh list`, and lists of commands.

mod lines;
mod parse;
mod settings;

pub use lines::{Opening, Verb};
pub use parse::{Statement, parse};
pub use settings::{Setting, Settings};
