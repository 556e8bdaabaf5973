//! The few structures and numbers of the protocol that the server uses.

use serde::{Deserialize, Serialize};

/// The severity of a diagnostic, and the type of a message.
pub const ERROR: u8 = 1;
pub const WARNING: u8 = 2;
pub const INFORMATION: u8 = 3;

/// The kind of synchronisation in which an editor sends a document's whole text.
pub const FULL_TEXT: u8 = 1;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize)]
pub struct Position {
    pub line: u32,
    pub character: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize)]
pub struct Range {
    pub start: Position,
    pub end: Position,
}

#[derive(Deserialize)]
pub struct ContentChange {
    /// None for the whole text.
    pub range: Option<Range>,
    pub text: String,
}
