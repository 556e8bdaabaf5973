//! The Language Server Protocol on standard input and output.

mod answers;
mod diagnostics;
mod dispatch;
mod editor;
mod places;
mod positions;
mod project;
mod protocol;
mod roots;
mod transport;
mod uri;
mod workers;

pub use dispatch::serve;
