//! The built-in functions. One that is not here gives an unknown value.

mod call;
mod collections;
mod dispatch;
mod encodings;
mod format;
mod numbers;
mod strings;
