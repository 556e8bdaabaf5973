//! Mistakes inside a tag that every release of Jinja refuses. Any other tag that does not parse is only unknown.

use super::words::outside_strings;
use crate::source::words::lookalike;

const KEYWORDS: [&str; 8] = ["and", "or", "not", "in", "is", "if", "else", "recursive"];

/// `keyword` is empty for `{{ }}`.
pub fn mistake(keyword: &str, rest: &str) -> Option<String> {
    match keyword {
        "elseif" | "elsif" => Some(format!("`{keyword}` is spelt `elif`")),
        "else" if rest.starts_with("if ") => Some("`else if` is spelt `elif`".to_owned()),
        "" | "if" | "elif" => stray_character(rest).or(assignment(rest)).or(lost_part(rest)),
        "for" | "set" => stray_character(rest).or(lost_part(rest)),
        _ => None,
    }
}

fn stray_character(text: &str) -> Option<String> {
    outside_strings(text).find_map(|(at, c, _)| match c {
        '&' | '$' | '?' | '@' | '`' | '^' => Some(format!("`{c}` means nothing in a tag")),
        '!' if !text[at..].starts_with("!=") => Some("`!` is spelt `not`".to_owned()),
        '|' if text[at..].starts_with("||") => Some("`||` is spelt `or`".to_owned()),
        '‘'..='„' | '\u{2010}'..='\u{2015}' => {
            lookalike(c.encode_utf8(&mut [0; 4])).map(|character| format!("the tag holds {character}"))
        }
        _ => None,
    })
}

fn assignment(text: &str) -> Option<String> {
    let is_alone = |at: usize| !text[..at].ends_with(['=', '!', '<', '>']) && !text[at + 1..].starts_with('=');
    let found = outside_strings(text).any(|(at, c, depth)| c == '=' && depth == 0 && is_alone(at));
    found.then(|| "a comparison is spelt `==`".to_owned())
}

/// An operator with nothing after it, or two names with none between them.
fn lost_part(text: &str) -> Option<String> {
    if let Some(last) = text.chars().next_back().filter(|last| "|.~+*/".contains(*last)) {
        return Some(format!("nothing follows `{last}`"));
    }
    let is_in_word = |c: char| c.is_alphanumeric() || c == '_';
    let is_name = |word: &str| word.starts_with(|c: char| c.is_alphabetic() || c == '_') && !KEYWORDS.contains(&word);
    let starts = outside_strings(text).filter(|&(at, c, _)| is_in_word(c) && !text[..at].ends_with(is_in_word));
    let words = starts.filter_map(|(at, ..)| Some((at, text[at..].split(|c| !is_in_word(c)).next()?)));
    // A test takes its argument without brackets: `is divisibleby n`.
    words.take_while(|&(_, word)| word != "is").find_map(|(at, word)| {
        let before = text[..at].trim_end().rsplit(|c| !is_in_word(c)).next()?;
        (is_name(word) && is_name(before)).then(|| "two names stand with no operator between them".to_owned())
    })
}
