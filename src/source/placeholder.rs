//! Values left for later. What they stand for is unknown, so they are neither right nor wrong.

use std::ops::Range;

/// Stands in a rendered template for a value that could not be worked out. The marks mean
/// nothing in any format that we read, so the text around them still parses.
pub fn unrendered(what: &str) -> String {
    let plain = |c: char| if c.is_ascii_alphanumeric() { c } else { '_' };
    format!("‹{}›", what.chars().map(plain).collect::<String>())
}

/// Whether the text holds a value that a template could not work out. Nobody left that for later.
pub fn is_unrendered(text: &str) -> bool {
    text.contains('‹')
}

/// Whether the text begins with what a template could not work out. At the start of a line, that may be any lines.
pub fn opens_with_hole(text: &str) -> bool {
    text.starts_with('‹')
}

/// What the text stands for, if it is one hole and nothing else.
pub fn hole(text: &str) -> Option<&str> {
    text.strip_prefix('‹')?.strip_suffix('›').filter(|name| !is_unrendered(name))
}

/// Each hole in the text, as a slice of it.
pub fn holes(text: &str) -> impl Iterator<Item = &str> {
    text.split_inclusive('›').filter_map(|part| Some(&part[part.rfind('‹')?..]).filter(|hole| hole.ends_with('›')))
}

/// Whether a word that should be a name, an address, a MAC or a number is, or holds, a stand-in.
///
/// `BASTION_IP` counts, so ask this only of words in which capitals and underscores are unusual.
pub fn is_unknown(word: &str) -> bool {
    // Nearly every word is an address or a lower-case name, and this spares it the searches below.
    let is_plain = |byte: u8| matches!(byte, b'a'..=b'w' | b'y' | b'z' | b'0'..=b'9' | b'-' | b':' | b'/' | b'.');
    if word.bytes().all(is_plain) {
        return has_ellipsis(word);
    }
    is_marked(word) || is_shouted(word) || is_crossed_out(word)
}

/// Whether any text holds a stand-in that is marked as one: `<x>`, `{{ x }}`, `$X`, `...`.
pub fn is_marked(text: &str) -> bool {
    let starts_variable = |(at, _): (usize, &str)| {
        text[at + 1..].starts_with(|c: char| c.is_ascii_alphabetic() || matches!(c, '_' | '{' | '('))
    };
    if text.bytes().any(|byte| matches!(byte, b'<' | b'{' | b'$' | b'#' | b'*' | b'%' | 0x80..)) {
        let enclosed = (0..text.len()).any(|at| enclosed_at(text, at).is_some());
        let marked = ["‹", "…", "###", "***"].iter().any(|mark| text.contains(mark));
        if enclosed || marked || text.match_indices('$').any(starts_variable) {
            return true;
        }
    }
    has_ellipsis(text)
}

fn has_ellipsis(text: &str) -> bool {
    text.as_bytes().windows(3).any(|bytes| bytes == b"...")
}

/// The stand-in that begins at a byte offset and may hold spaces, as `<FQDN master 1>` does.
pub fn enclosed_at(text: &str, at: usize) -> Option<Range<usize>> {
    const LONGEST: usize = 200;
    let rest = &text.as_bytes()[at..text.len().min(at + LONGEST)];
    let close: &[u8] = match rest {
        [b'{', b'{', ..] => b"}}",
        [b'{', b'%', ..] => b"%}",
        [b'<', b'%', ..] => b"%>",
        [b'<', b'<', first, ..] if !first.is_ascii_whitespace() => b">>",
        [b'<', first, ..] if first.is_ascii_alphanumeric() || matches!(first, b'_' | b' ' | 0x80..) => b">",
        [b'$', b'{', ..] => b"}",
        _ => return None,
    };
    let end = memchr::memmem::find(rest, close)? + close.len();
    (!rest[..end].contains(&b'\n')).then_some(at..at + end)
}

/// `BASTION_IP`, `MASTER0_MAC`, `__DOMAIN__` or `CHANGEME`, alone or as one part of a name.
fn is_shouted(word: &str) -> bool {
    const WORDS: [&str; 6] = ["CHANGEME", "CHANGE-ME", "REPLACEME", "REDACTED", "TODO", "FIXME"];
    word.bytes().any(|byte| byte.is_ascii_uppercase())
        && word.split(['.', ':', '/', ',', '=']).any(|part| {
            let capitals = part.bytes().any(|byte| byte.is_ascii_uppercase())
                && !part.bytes().any(|byte| byte.is_ascii_lowercase());
            capitals && (part.contains('_') || WORDS.contains(&part))
        })
}

/// `10.0.x.x` or `00:50:56:a5:XX:XX`.
fn is_crossed_out(word: &str) -> bool {
    let crossed = |part: &str| part.contains(['x', 'X']);
    if word.len() > "xxx.xxx.xxx.xxx:65535".len() {
        return false;
    }
    let only = |part: &str, digit: fn(&u8) -> bool| {
        (1..=3).contains(&part.len())
            && part.bytes().all(|byte| digit(&byte) || matches!(byte, b'x' | b'X' | b'y' | b'Y'))
    };
    let shaped = |text: &str, separator: char, parts: usize, digit: fn(&u8) -> bool| {
        text.split(separator).count() == parts && text.split(separator).all(|part| only(part, digit))
    };
    let address = word.split([':', '/']).next().unwrap_or(word);
    crossed(word)
        && ((crossed(address) && shaped(address, '.', 4, u8::is_ascii_digit))
            || shaped(word, ':', 6, u8::is_ascii_hexdigit))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn stand_ins_are_unknown() {
        let words =
            ["<ip_address_master1>:6443", "{{ BASE }}", "$VAR", "${V}:80", "BASTION_IP", "###DOMAIN", "AAAA..."];
        for word in words.into_iter().chain(["XX:XX:XX:XX:XX:XX", "00:50:56:a5:xx:xx", "10.0.x.x:80", "api.‹domain›"])
        {
            assert!(is_unknown(word), "{word}");
        }
    }

    #[test]
    fn real_values_are_not() {
        for word in ["10.0.0.1:6443", "API-INT.Prod", "lab_master_0", "*.apps.x.test", "cp-$", "52:54:00:AA:00:01", "x"]
        {
            assert!(!is_unknown(word), "{word}");
        }
    }
}
