//! The words of one tag.

/// The longer ones come first.
const SIGNS: [&str; 25] = [
    "**", "//", "==", "!=", "<=", ">=", "+", "-", "*", "/", "%", "~", "<", ">", "=", "(", ")", "[", "]", "{", "}", ",",
    ":", ".", "|",
];

#[derive(Clone, Debug, PartialEq)]
pub enum Token<'s> {
    /// A name, a keyword or a sign.
    Word(&'s str),
    Text(String),
    Integer(i64),
    Float(f64),
}

pub fn is_name(word: &str) -> bool {
    word.starts_with(|c: char| c.is_alphabetic() || c == '_')
}

/// None if the tag holds something that is no word. In `raw` strings, a backslash stands for itself.
pub fn tokens(mut text: &str, is_raw: bool) -> Option<Vec<Token<'_>>> {
    let mut tokens = Vec::new();
    loop {
        text = text.trim_start();
        let Some(first) = text.chars().next() else { return Some(tokens) };
        let (token, length) = match first {
            '\'' | '"' => string(text, first, is_raw)?,
            '0'..='9' => number(text, tokens.last() == Some(&Token::Word(".")))?,
            _ if is_name(text) => {
                let name = text.split(|c: char| !c.is_alphanumeric() && c != '_').next()?;
                (Token::Word(name), name.len())
            }
            _ => SIGNS.iter().find(|sign| text.starts_with(**sign)).map(|sign| (Token::Word(sign), sign.len()))?,
        };
        tokens.push(token);
        text = &text[length..];
    }
}

/// After a dot it is an index, as in `item.0.name`.
fn number(text: &str, is_index: bool) -> Option<(Token<'static>, usize)> {
    let digits = |text: &str| text.find(|c: char| !c.is_ascii_alphanumeric() && c != '_').unwrap_or(text.len());
    let whole = digits(text);
    let fraction = text[whole..].strip_prefix('.').filter(|rest| rest.starts_with(|c: char| c.is_ascii_digit()));
    if let Some(fraction) = fraction.filter(|_| !is_index) {
        let length = whole + 1 + digits(fraction);
        return Some((Token::Float(text[..length].parse().ok()?), length));
    }
    let written = text[..whole].replace('_', "");
    let value = written.strip_prefix("0x").map_or_else(|| written.parse(), |digits| i64::from_str_radix(digits, 16));
    Some((Token::Integer(value.ok()?), whole))
}

fn string(text: &str, quote: char, is_raw: bool) -> Option<(Token<'static>, usize)> {
    let (mut value, mut characters) = (String::new(), text.char_indices().skip(1));
    while let Some((at, c)) = characters.next() {
        match c {
            _ if c == quote => return Some((Token::Text(value), at + 1)),
            '\\' => match characters.next()?.1 {
                next if is_raw => value.extend(['\\', next]),
                'n' => value.push('\n'),
                't' => value.push('\t'),
                'r' => value.push('\r'),
                next @ ('\\' | '\'' | '"') => value.push(next),
                '0'..='7' | 'a' | 'b' | 'f' | 'v' | 'x' | 'u' | 'U' | 'N' | '\n' => return None,
                next => value.extend(['\\', next]),
            },
            _ => value.push(c),
        }
    }
    None
}
