//! The values of an inventory as hosts and names.

use crate::site::inventory::Data;
use crate::site::{Host, Name};
use crate::source::{Spanned, placeholder};

/// None for a placeholder, and for text that no name server could be asked about.
pub(super) fn host(text: &str) -> Option<Host> {
    let is_plain = text.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-._".contains(&byte));
    let host = Host::new(text);
    (!text.is_empty() && !placeholder::is_unknown(text) && (is_plain || host.address().is_some())).then_some(host)
}

pub(super) fn name(data: &Data) -> Option<Spanned<Name>> {
    Some(data.span.holding(host(data.as_str()?)?.name()?.clone()))
}
