//! Values left for later. What they stand for is unknown, so they are neither right nor wrong.

use std::ops::Range;

use super::bytes::ByteSet;

/// What people write for a value that they do not give.
const STOCK_WORDS: [&str; 9] = [
    "changeme",
    "change-me",
    "change_me",
    "replaceme",
    "replace-me",
    "replace_me",
    "redacted",
    "placeholder",
    "a.b.c.d",
];

/// What begins and ends the stand-in for a hole. Only engines need them, to keep a stand-in whole.
pub const MARKS: [char; 2] = ['‹', '›'];

/// Stands in a rendered template for a value that could not be worked out. The marks mean
/// nothing in any format that we read, so the text around them still parses.
pub fn unrendered(what: &str) -> String {
    let plain = |c: char| if c.is_ascii_alphanumeric() { c } else { '_' };
    format!("‹{}›", what.chars().map(plain).collect::<String>())
}

/// Whether the text holds a value that a template could not work out. Nobody left that for later.
pub fn is_unrendered(text: &str) -> bool {
    !text.is_ascii() && text.contains('‹')
}

/// Whether the text begins with what a template could not work out. At the start of a line, that may be any lines.
pub fn opens_with_hole(text: &str) -> bool {
    text.starts_with('‹')
}

/// Whether the text ends within a stand-in.
pub fn ends_in_hole(text: &str) -> bool {
    text.rfind('‹') > text.rfind('›')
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
    static UNUSUAL: ByteSet = ByteSet::all_but(b"abcdefghijklmnopqrstuvwxyz0123456789-:/.");
    if !UNUSUAL.is_in(word) {
        let has_run = word.as_bytes().array_windows().any(|[a, b, c]| a == b && b == c);
        return STOCK_WORDS.contains(&word)
            || is_crossed_out(word)
            || (has_run && (has_ellipsis(word) || is_blanked(word)));
    }
    is_marked(word) || is_shouted(word) || is_crossed_out(word) || is_blanked(word)
}

/// Whether any text holds a stand-in that is marked as one: `<x>`, `{{ x }}`, `$X`, `...`.
pub fn is_marked(text: &str) -> bool {
    let starts_variable = |(at, _): (usize, &str)| {
        text[at + 1..].starts_with(|c: char| c.is_ascii_alphabetic() || matches!(c, '_' | '{' | '('))
    };
    static SIGNS: ByteSet = ByteSet::of("<{$#*%@‹…".as_bytes());
    if SIGNS.is_in(text) {
        let may_open = |&(_, byte): &(usize, u8)| matches!(byte, b'<' | b'{' | b'$' | b'%');
        let enclosed = text.bytes().enumerate().filter(may_open).any(|(at, _)| enclosed_at(text, at).is_some());
        let marked = ["‹", "…", "###", "***"].iter().any(|mark| text.contains(mark));
        if enclosed || marked || has_token(text) || text.match_indices('$').any(starts_variable) {
            return true;
        }
    }
    has_ellipsis(text)
}

/// `%%name%%` or `@NAME@`, as `sed` fills them in.
fn has_token(text: &str) -> bool {
    let between = |mark: &str, is_letter: fn(&u8) -> bool| {
        let is_name = |name: &str| {
            let is_part = |byte: u8| is_letter(&byte) || byte.is_ascii_digit() || byte == b'_';
            name.len() > 1 && is_letter(&name.as_bytes()[0]) && name.bytes().all(is_part)
        };
        let inner = text.split_once(mark).and_then(|(_, rest)| rest.rsplit_once(mark));
        inner.is_some_and(|(inner, _)| inner.split(mark).any(is_name))
    };
    (text.contains('%') && between("%%", u8::is_ascii_alphabetic))
        || (text.contains('@') && (between("@@", u8::is_ascii_alphabetic) || between("@", u8::is_ascii_uppercase)))
}

/// Whether a text holds the tags of Jinja, Go or Terraform, which may add or remove any lines.
pub fn has_tags(text: &str) -> bool {
    text.contains("{{")
        || text.contains("{%")
        || text.match_indices("%{").any(|(at, _)| enclosed_at(text, at).is_some())
}

/// Whether a value, or a part of a name, was typed over: `ZZZZZZ`, `vc.xxx.com`, `redacted`.
pub fn is_blanked(text: &str) -> bool {
    const LONGEST: usize = 40;
    let is_run = |part: &[u8]| {
        let shortest = match part.first() {
            Some(b'x'..=b'z' | b'X'..=b'Z' | b'?' | b'_') => 3,
            // `AAAA` is a type of record, and `FFFF` a part of an address.
            Some(b'A'..=b'W') => 5,
            _ => return false,
        };
        (shortest..=LONGEST).contains(&part.len()) && part.iter().all(|&byte| byte == part[0])
    };
    let is_separator = |byte: &u8| matches!(byte, b'.' | b':' | b'/' | b'@' | b'-');
    let bare = text.trim_matches(['[', ']', '(', ')']);
    STOCK_WORDS.iter().any(|word| word.eq_ignore_ascii_case(bare))
        || (!text.contains(' ') && text.as_bytes().split(is_separator).any(is_run))
}

fn has_ellipsis(text: &str) -> bool {
    memchr::memchr_iter(b'.', text.as_bytes()).any(|at| text[at..].starts_with("..."))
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
        [b'%', b'{', inside @ ..] if is_directive(inside) => b"}",
        [b'{', inside @ ..] if text.as_bytes()[..at].ends_with(b"%") && is_directive(inside) => b"}",
        _ => return None,
    };
    let end = memchr::memmem::find(rest, close)? + close.len();
    (!rest[..end].contains(&b'\n')).then_some(at..at + end)
}

/// What follows Terraform's `%{`, and never that of HAProxy's log formats.
fn is_directive(inside: &[u8]) -> bool {
    let word = inside.strip_prefix(b"~").unwrap_or(inside).trim_ascii_start();
    ["for ", "if ", "else", "endfor", "endif"].iter().any(|known| word.starts_with(known.as_bytes()))
}

/// `BASTION_IP`, `MASTER0_MAC`, `__DOMAIN__` or `CHANGEME`, alone or as one part of a name.
fn is_shouted(word: &str) -> bool {
    const WORDS: &str = "CHANGEME CHANGE-ME REPLACEME REPLACE-ME REDACTED TODO FIXME TBD PLACEHOLDER REMOVED HIDDEN \
        MASKED CENSORED OMITTED SANITIZED FQDN IPADDR IPADDRESS MACADDRESS";
    let is_request = |part: &str| {
        part.starts_with("YOUR") || ["-IP", "-FQDN", "-MAC", "-ADDRESS", "-HERE"].iter().any(|end| part.ends_with(end))
    };
    word.bytes().any(|byte| byte.is_ascii_uppercase())
        && word.split(['.', ':', '/', ',', '=']).any(|part| {
            let capitals = part.bytes().any(|byte| byte.is_ascii_uppercase())
                && !part.bytes().any(|byte| byte.is_ascii_lowercase());
            capitals && (part.contains('_') || is_request(part) || WORDS.split(' ').any(|word| word == part))
        })
}

/// `10.0.x.x`, `10.0.?.?` or `00:50:56:a5:XX:XX`.
fn is_crossed_out(word: &str) -> bool {
    let is_cross = |byte: u8| matches!(byte, b'x'..=b'z' | b'X'..=b'Z' | b'N' | b'?' | b'*');
    let opens_so = word.bytes().take(4).any(|byte| matches!(byte, b'.' | b':'));
    if !opens_so || word.len() > "xxx.xxx.xxx.xxx:65535".len() || !word.bytes().any(is_cross) {
        return false;
    }
    let is_crossed = |part: &str| {
        let is_letter = |c: char| matches!(c, 'y' | 'Y' | 'z' | 'Z' | 'N' | '?' | '*');
        part.contains(['x', 'X']) || part.chars().all(is_letter)
    };
    let shaped = |text: &str, separator: char, parts: usize, digit: fn(&u8) -> bool| {
        let fits =
            |part: &str| (1..=3).contains(&part.len()) && part.bytes().all(|byte| digit(&byte) || is_cross(byte));
        text.split(separator).all(fits)
            && text.split(separator).count() == parts
            && text.split(separator).any(is_crossed)
    };
    let address = word.split([':', '/']).next().unwrap_or(word);
    shaped(address, '.', 4, u8::is_ascii_digit) || shaped(word, ':', 6, u8::is_ascii_hexdigit)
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

    #[test]
    fn so_are_blanked_values_and_the_tags_of_other_engines() {
        let blanked =
            ["QQQQQQ", "vc.xxx.com", "fd00::xxxx", "10.0.y.z", "10.0.0.?", "changeme", "[REDACTED]", "LB-IP:80"];
        for word in blanked.into_iter().chain(["%{ for a in b ~}", "%{~ endif }", "api.%%domain%%", "@ADDRESS@:80"]) {
            assert!(is_unknown(word), "{word}");
        }
        for word in ["AAAA", "www.a.test", "fd00::FFFF", "10.0.0.1z", "%{+Q}r", "me@corp@proxy", "xx.test", "%20%0A"] {
            assert!(!is_unknown(word), "{word}");
        }
    }
}
