//! Files as text: decoding, spans and their origins, limits, and the masking of secrets.

pub mod credentials;
mod decode;
mod file;
pub mod folders;
pub mod limits;
mod origin;
pub mod paths;
pub mod placeholder;
pub mod secrets;
mod span;
pub mod spelling;
mod store;
pub mod words;

pub use decode::Encoding;
pub use file::{File, Unread};
pub use origin::{Hole, Origin, Segment, Variant};
pub use span::{FileId, Maybe, Span, Spanned};
pub use store::Sources;
