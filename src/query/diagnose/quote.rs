//! The part of a log's line that is shown, without its secrets.

use std::ops::Range;
use std::sync::LazyLock;

use regex::bytes::Regex;

use super::matcher::constant;
use crate::policy::signatures::{Pattern, SIGNATURES, Signature};
use crate::source::secrets::{self, MASK, names};
use crate::source::{spelling, words};

/// Bytes shown before a match, and after it, where the reason usually follows.
const SHOWN: (usize, usize) = (60, 140);
/// Bytes that are masked on each side of a match, so that no secret loses the name that marks it.
const MASKED: usize = 2 << 10;
const MOST_DETAILS: usize = 3;
const LONGEST_DETAIL: usize = 100;

/// The installer repeats a value that it refuses.
static REFUSED_VALUE: LazyLock<Regex> = LazyLock::new(|| constant(r"(\w+): (?:Invalid|Unsupported|Duplicate) value: "));

/// The installer's time, and its list of the assets that depend on the one that failed.
static PREAMBLE: LazyLock<Regex> =
    LazyLock::new(|| constant(r#"^time="[^"]*" |failed to fetch (?:dependency of "[\w ()-]+"|[A-Z][\w ()-]+): "#));

/// As much of a line as masking needs.
pub(super) fn kept(line: &str, at: usize) -> String {
    around(line, at..at, (MASKED, MASKED))
}

/// Shows the start of the line if there is no pattern.
pub(super) fn shown(pattern: Option<&Pattern>, line: &str) -> String {
    let masked = String::from_utf8_lossy(&PREAMBLE.replace_all(masked(line).as_bytes(), b"")).into_owned();
    let Some(pattern) = pattern else { return around(&masked, 0..0, (0, 2 * SHOWN.1)) };
    // A mask may cover the end of the match.
    let (lower, opening) = (masked.to_ascii_lowercase(), pattern.text.split([':', '…']).next().unwrap_or_default());
    match pattern.find(&lower).or_else(|| lower.find(opening).map(|at| at..at)) {
        Some(found) => around(&masked, found, SHOWN),
        None => format!("…{}…", pattern.text),
    }
}

/// The field, host or address that a line is about.
pub(super) fn detail(signature: &Signature, line: &str) -> Option<String> {
    let (name, most) = signature.detail.as_deref().map_or(("host", 1), |name| (name, MOST_DETAILS));
    let finder = constant(SIGNATURES.details.get(name).map_or(name, String::as_str));
    let masked = masked(line);
    let groups = finder.captures_iter(line.as_bytes()).filter_map(|groups| groups.iter().skip(1).flatten().next());
    let found = groups.filter_map(|group| line.get(group.range())).filter(|found| masked.contains(found));
    let found: indexmap::IndexSet<&str> = found.take(most).collect();
    (!found.is_empty()).then(|| words::clipped(spelling::and_list(found), LONGEST_DETAIL))
}

fn masked(line: &str) -> String {
    let mut line = line.replace(|c: char| c.is_control(), " ");
    let is_secret = |name: &[u8]| names::is_secret_name(&String::from_utf8_lossy(name));
    let refused = REFUSED_VALUE.captures_iter(line.as_bytes()).find(|groups| is_secret(&groups[1]));
    // Where such a value ends cannot be told.
    let rest = refused.and_then(|groups| Some((groups.get(1)?.end(), groups.get(0)?.end())));
    let rest = rest.map(|(name_end, value)| format!("{}{MASK}", &line.split_off(name_end)[..value - name_end]));
    secrets::masked_log_line(&line) + &rest.unwrap_or_default()
}

fn around(line: &str, found: Range<usize>, (before, after): (usize, usize)) -> String {
    let start = line.floor_char_boundary(found.start.saturating_sub(before));
    // It begins with a whole word, if it can.
    let space = line[start..line.floor_char_boundary(found.start)].find(' ').filter(|_| start > 0);
    let start = space.map_or(start, |space| start + space);
    let end = line.floor_char_boundary(found.end + after);
    let cut = |is_cut| if is_cut { "…" } else { "" };
    format!("{}{}{}", cut(start > 0), line[start..end].trim(), cut(end < line.len()))
}
