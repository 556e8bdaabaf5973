//! Files as text: file systems, decoding, spans and their origins, limits, and the masking of secrets.

mod bytes;
pub mod credentials;
mod data;
mod decode;
mod error;
mod file;
pub mod files;
pub mod folders;
pub mod limits;
pub mod liveness;
pub mod obstacle;
mod origin;
pub mod parallel;
pub mod paths;
pub mod placeholder;
pub mod secrets;
mod sort;
mod span;
pub mod spelling;
mod store;
mod trigrams;
mod variables;
pub mod words;

pub use bytes::ByteSet;
pub(crate) use data::embedded;
pub use data::{Deferred, built_in};
pub use decode::Encoding;
pub use error::Error;
pub use file::{File, Sheet, Unconverted, Unread};
pub use origin::{Hole, Origin, Segment, Variant};
pub use sort::{SortOn, sorted};
pub use span::{FileId, Maybe, Span, Spanned};
pub use store::{Loose, Sources};
