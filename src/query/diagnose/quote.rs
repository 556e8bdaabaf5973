//! The part of a log's line that is shown, without its secrets.

use std::sync::LazyLock;

use regex::Regex;

use crate::policy::signatures::Pattern;
use crate::source::Sources;
use crate::source::secrets::{Hidden, MASK};

/// Bytes shown on each side of a match.
const CONTEXT: usize = 100;

/// Secrets that logs hold and configuration files do not. The first group, if any, is kept.
static IN_LOGS: LazyLock<Regex> = LazyLock::new(|| {
    let shapes = [
        r"((?i-u:authorization: *(?:[a-z]+ +)?|(?:bearer|token|-password)[ =]+)|[?&][A-Za-z0-9_-]+=)[^ \t\x22'&]+",
        r"sha256~[A-Za-z0-9_-]+",
        r"eyJ[A-Za-z0-9_.=-]{10,}",
        // kubeadmin's password.
        r"(?:[A-Za-z0-9]{5}-){3}[A-Za-z0-9]{5}(?-u:\b)",
        r"[A-Za-z0-9+]{28,}[A-Za-z0-9+/=_-]*",
    ];
    Regex::new(&shapes.join("|")).expect("the patterns are constants under test")
});

/// The whole line is masked before it is cut, so that no secret loses the name that marks it.
pub(super) fn around(pattern: &Pattern, line: &str) -> String {
    let sources = Sources::default();
    let printable = line.replace(|c: char| c.is_control(), " ");
    let masked = Hidden::of(sources.add(String::new(), printable.into_bytes())).text();
    let masked = IN_LOGS.replace_all(&masked, format!("${{1}}{MASK}"));
    let Some(found) = pattern.find(&masked.to_ascii_lowercase()) else {
        return format!("…{}…", pattern.fragments.join("…"));
    };
    let start = masked.floor_char_boundary(found.start.saturating_sub(CONTEXT));
    let end = masked.floor_char_boundary(found.end + CONTEXT);
    let cut = |is_cut| if is_cut { "…" } else { "" };
    format!("{}{}{}", cut(start > 0), masked[start..end].trim(), cut(end < masked.len()))
}
