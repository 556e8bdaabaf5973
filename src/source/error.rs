//! What keeps a command from running.

use std::fmt;

use super::{File, Span};

#[derive(Debug)]
pub struct Error {
    /// A sentence for the user.
    pub message: String,
    /// None if it lies in the arguments or the system.
    pub place: Option<Place>,
}

/// It holds no borrow, so that it outlives the run.
#[derive(Debug)]
pub struct Place {
    pub path: String,
    pub position: super::file::Position,
}

impl Error {
    /// `span` lies in `file`.
    pub fn at(file: &File, span: Span, message: impl Into<String>) -> Self {
        let place = Place { path: file.path.clone(), position: file.position(span.start()) };
        Self { message: message.into(), place: Some(place) }
    }

    /// `action` is a verb: "read".
    pub fn cannot(action: &str, path: impl AsRef<std::path::Path>, why: impl fmt::Display) -> Self {
        format!("cannot {action} {}: {why}", path.as_ref().display()).into()
    }
}

impl<T: Into<String>> From<T> for Error {
    fn from(message: T) -> Self {
        Self { message: message.into(), place: None }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(Place { path, position }) = &self.place {
            write!(f, "{path}:{}:{}: ", position.line, position.column)?;
        }
        f.write_str(&self.message)
    }
}

impl std::error::Error for Error {}
