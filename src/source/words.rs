//! Splitting text into words without cutting a placeholder apart.

use super::bytes::ByteSet;
use super::placeholder;

/// The words of `text`, as slices of it, so that [`super::File::span_of`] finds their places.
/// Only ASCII white space separates words, as in every program that we read.
pub fn split(text: &str) -> impl Iterator<Item = &str> {
    static STOPS: ByteSet = ByteSet::of(b" \t\n\x0C\r{<$");
    let bytes = text.as_bytes();
    let mut at = 0;
    std::iter::from_fn(move || {
        at += bytes[at..].iter().position(|byte| !byte.is_ascii_whitespace())?;
        let start = at;
        loop {
            at = STOPS.find(text, at).unwrap_or(text.len());
            if bytes.get(at).is_none_or(u8::is_ascii_whitespace) {
                return Some(&text[start..at]);
            }
            at = placeholder::enclosed_at(text, at).map_or(at + 1, |range| range.end);
        }
    })
}

/// As `str::split_once` at an ASCII character. On a name or a key it is several times quicker, having nothing to set up.
#[inline]
pub fn cut(text: &str, separator: u8) -> Option<(&str, &str)> {
    let at = text.bytes().position(|byte| byte == separator)?;
    Some((&text[..at], &text[at + 1..]))
}

/// As `str::rsplit_once`, in the same way.
#[inline]
pub fn cut_last(text: &str, separator: u8) -> Option<(&str, &str)> {
    let at = text.bytes().rposition(|byte| byte == separator)?;
    Some((&text[..at], &text[at + 1..]))
}

/// As `str::contains`, in the same way.
pub fn holds(text: &str, part: &str) -> bool {
    let (text, part) = (text.as_bytes(), part.as_bytes());
    let Some(&first) = part.first() else { return true };
    text.windows(part.len()).any(|window| window[0] == first && window == part)
}

/// As `str::trim`, which decodes a character at each end.
pub fn trim(text: &str) -> &str {
    let text = text.trim_ascii();
    let is_visible = |byte: Option<&u8>| byte.is_some_and(u8::is_ascii_graphic);
    if is_visible(text.as_bytes().first()) && is_visible(text.as_bytes().last()) { text } else { text.trim() }
}

/// What stands before the first `#` that follows a space.
pub fn before_comment(line: &str) -> &str {
    if memchr::memchr(b'#', line.as_bytes()).is_some() { line.split(" #").next().unwrap_or(line) } else { line }
}

/// As `str::split`, by [`cut`].
pub fn parts(text: &str, separator: u8) -> impl Iterator<Item = &str> {
    let mut left = Some(text);
    std::iter::from_fn(move || {
        let text = left?;
        let cut = cut(text, separator);
        left = cut.map(|(_, rest)| rest);
        Some(cut.map_or(text, |(part, _)| part))
    })
}

/// As `str::lines`, with the processor's vector search.
pub fn lines(mut text: &str) -> impl Iterator<Item = &str> + Clone {
    std::iter::from_fn(move || {
        let Some(end) = memchr::memchr(b'\n', text.as_bytes()) else {
            return Some(std::mem::take(&mut text)).filter(|last| !last.is_empty());
        };
        let line = &text[..end - usize::from(text.as_bytes()[..end].last() == Some(&b'\r'))];
        text = &text[end + 1..];
        Some(line)
    })
}

pub fn is_pasted_space(c: char) -> bool {
    c.is_whitespace() && !c.is_ascii()
}

pub fn is_smart_quote(c: char) -> bool {
    matches!(c, '‘' | '’' | '“' | '”' | '„')
}

/// At most `longest` characters, and an ellipsis for the rest.
pub fn clipped(mut text: String, longest: usize) -> String {
    if text.len() > longest
        && let Some((at, _)) = text.char_indices().nth(longest)
    {
        text.replace_range(at.., "…");
    }
    text
}

/// What to call the first character of `text` that looks like plain ASCII and is not.
pub fn lookalike(text: &str) -> Option<&'static str> {
    if text.is_ascii() {
        return None;
    }
    text.chars().find_map(|c| match c {
        '\u{A0}' | '\u{2007}' | '\u{202F}' => Some("a non-breaking space"),
        '\u{2000}'..='\u{200A}' | '\u{3000}' => Some("a typographic space"),
        '\u{200B}'..='\u{200D}' | '\u{2060}' | '\u{FEFF}' | '\u{AD}' => Some("an invisible character"),
        char::REPLACEMENT_CHARACTER => Some("a byte that is not UTF-8"),
        _ if is_smart_quote(c) => Some("a typographic (smart) quote"),
        '\u{2010}'..='\u{2015}' | '−' => Some("a typographic dash"),
        _ => None,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn parts_and_lines_are_the_standard_ones() {
        for text in ["", "\n", "a", "a\r", "é\r\n\r\r\n\nb\n"] {
            assert!(lines(text).eq(text.lines()), "{text:?}");
        }
        for text in ["", ".", "a", "a.é", ".a..b."] {
            assert!(parts(text, b'.').eq(text.split('.')) && cut(text, b'.') == text.split_once('.'), "{text}");
        }
    }

    #[test]
    fn searches_and_trimming_are_the_standard_ones() {
        let mut random = fastrand::Rng::with_seed(1);
        let mut text = |longest| -> String {
            let length = random.usize(..=longest);
            (0..length).filter_map(|_| random.choice(['a', 'b', '.', ' ', '#', '\t', '\u{B}', '\u{A0}', 'é'])).collect()
        };
        for _ in 0..5000 {
            let (text, part) = (text(12), text(3));
            assert_eq!(cut_last(&text, b'.'), text.rsplit_once('.'));
            assert_eq!(holds(&text, &part), text.contains(&part), "{part:?} in {text:?}");
            assert_eq!(trim(&text), text.trim());
            assert_eq!(Some(before_comment(&text)), text.split(" #").next());
        }
    }

    #[test]
    fn a_placeholder_with_spaces_is_one_word() {
        let words: Vec<_> = split(" server\tm1 <FQDN master 1>:6443 {{ a | b }} é").collect();
        assert_eq!(words, ["server", "m1", "<FQDN master 1>:6443", "{{ a | b }}", "é"]);
    }
}
