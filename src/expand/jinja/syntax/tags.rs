//! Cuts a template into its tags and the text between them, without the blanks that the tags remove.

use std::ops::Range;

use super::words::find_outside;
use crate::expand::jinja::failure::Flaw;
use crate::expand::traced::Traced;
use crate::source::File;

const TAGS: usize = 10_000;

#[derive(Clone, Copy, Debug)]
pub struct Style {
    pub trim_blocks: bool,
    pub lstrip_blocks: bool,
    pub is_yaml: bool,
    /// Other marks than `{{ }}` and `{% %}` open its tags, so those may be mere text.
    pub has_own_marks: bool,
    /// In the `{{ }}` of Ansible's variables and tasks, a backslash stands for itself.
    pub has_raw_strings: bool,
    /// An undefined value is false and empty, where Ansible would stop.
    pub is_lenient: bool,
    /// Otherwise an included template loses its last line feed.
    pub keeps_last_line_feed: bool,
}

/// That of Ansible's `template` module.
impl Default for Style {
    fn default() -> Self {
        Self {
            trim_blocks: true,
            lstrip_blocks: false,
            is_yaml: false,
            has_own_marks: false,
            has_raw_strings: false,
            is_lenient: false,
            keeps_last_line_feed: false,
        }
    }
}

pub enum Piece<'s> {
    Text(Range<usize>),
    Tag(Tag<'s>),
}

pub struct Tag<'s> {
    pub range: Range<usize>,
    /// Such as `if`; empty for `{{ }}`.
    pub keyword: &'s str,
    pub rest: &'s str,
}

pub fn pieces(source: &str, style: Style) -> Result<Vec<Piece<'_>>, Flaw> {
    // Where the text that is not yet listed begins, and where to look for the next tag.
    let (mut pieces, mut done, mut at) = (Vec::new(), 0, 0);
    let (mut tags, mut is_raw) = (0, false);
    while let Some(start) = source[at..].find('{').map(|found| at + found) {
        at = start + 1;
        let ends_raw = || source[at + 1..].trim_start_matches(['-', '+', ' ']).starts_with("endraw");
        let close = match source.as_bytes().get(at) {
            Some(b'%') if !is_raw || ends_raw() => "%}",
            Some(b'{') if !is_raw => "}}",
            Some(b'#') if !is_raw => "#}",
            _ => continue,
        };
        let after = &source[start + 2..];
        let length =
            if close == "#}" { after.find(close) } else { find_outside(after, |rest| rest.starts_with(close)) };
        let why = || format!("`{}` is never closed by `{close}`", &source[start..start + 2]);
        let inside = &after[..length.ok_or_else(|| Flaw::Malformed(start..start + 2, why()))?];
        let (range, is_block) = (start..start + inside.len() + 4, close != "}}");

        let before = &source[done..start];
        let unindented = before.trim_end_matches([' ', '\t']);
        let opens_line = || done + unindented.len() == 0 || source[..done + unindented.len()].ends_with('\n');
        let kept = match inside.as_bytes().first() {
            Some(b'-') => before.trim_end(),
            Some(b'+') => before,
            _ if is_block && style.lstrip_blocks && opens_line() => unindented,
            _ => before,
        };
        push_text(&mut pieces, source, done..done + kept.len());
        let after = &source[range.end..];
        let left = match inside.as_bytes().last() {
            Some(b'-') => after.trim_start(),
            Some(b'+') => after,
            _ if is_block && style.trim_blocks => {
                after.strip_prefix('\n').or(after.strip_prefix("\r\n")).unwrap_or(after)
            }
            _ => after,
        };
        (done, at) = (source.len() - left.len(), source.len() - left.len());

        let inside = inside.strip_prefix(['-', '+']).unwrap_or(inside);
        let inside = inside.strip_suffix(['-', '+']).unwrap_or(inside).trim();
        let length = inside.find(|c: char| !c.is_ascii_alphabetic()).unwrap_or(inside.len());
        let (keyword, rest) = inside.split_at(if close == "%}" { length } else { 0 });
        is_raw = keyword == "raw";
        if close != "#}" && !matches!(keyword, "raw" | "endraw") {
            tags += 1;
            if tags > TAGS {
                return Err(Flaw::OverLimit(range, "tags in one template", TAGS));
            }
            pieces.push(Piece::Tag(Tag { range, keyword, rest: rest.trim() }));
        }
    }
    push_text(&mut pieces, source, done..source.len());
    Ok(pieces)
}

/// Jinja ends every line with a line feed alone.
fn push_text(pieces: &mut Vec<Piece<'_>>, source: &str, range: Range<usize>) {
    let mut start = range.start;
    for end in source[range.clone()].match_indices("\r\n").map(|(at, _)| range.start + at).chain([range.end]) {
        pieces.extend((start < end).then_some(Piece::Text(start..end)));
        start = end + 1;
    }
}

/// A file without a first line such as `#jinja2:lstrip_blocks: True`, and the style that this sets.
pub fn with_header(file: &File, mut style: Style) -> (Traced, Style) {
    let header = file.text.split_inclusive('\n').next().filter(|line| line.starts_with("#jinja2:")).unwrap_or_default();
    let options = header.strip_prefix("#jinja2:").unwrap_or_default().split(',');
    for (option, value) in options.filter_map(|pair| pair.split_once(':')) {
        match option.trim() {
            "trim_blocks" => style.trim_blocks = value.trim() != "False",
            "lstrip_blocks" => style.lstrip_blocks = value.trim() != "False",
            option => style.has_own_marks |= option.ends_with("_string"),
        }
    }
    (Traced::copied(file, file.span(header.len()..file.text.len())), style)
}
