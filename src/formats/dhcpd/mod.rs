//! The grammar of ISC dhcpd.conf, as far as its mistakes keep dhcpd from starting.

mod names;
mod statements;
mod syntax;
mod values;

pub use names::Names;
pub use statements::{Block, check, misplaced};
pub use syntax::{is, overrun, parse, refused};
pub use values::{address, list};
