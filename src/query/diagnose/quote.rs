//! The part of a log's line that is shown, without its secrets.

use crate::policy::signatures::Pattern;
use crate::source::secrets;

/// Bytes shown on each side of a match.
const CONTEXT: usize = 100;

/// The whole line is masked before it is cut, so that no secret loses the name that marks it.
pub(super) fn around(pattern: &Pattern, line: &str) -> String {
    let masked = secrets::masked_log_line(&line.replace(|c: char| c.is_control(), " "));
    let Some(found) = pattern.find(&masked.to_ascii_lowercase()) else {
        return format!("…{}…", pattern.fragments.join("…"));
    };
    let start = masked.floor_char_boundary(found.start.saturating_sub(CONTEXT));
    let end = masked.floor_char_boundary(found.end + CONTEXT);
    let cut = |is_cut| if is_cut { "…" } else { "" };
    format!("{}{}{}", cut(start > 0), masked[start..end].trim(), cut(end < masked.len()))
}
