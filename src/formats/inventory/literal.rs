//! Python literals, which is what Ansible tries each value of an INI inventory as.

use super::{Data, TextKind, Value};
use crate::source::{Span, Spanned, limits};

/// The literal that `text` spells, else the text itself. Parts get spans of their own if `span`
/// holds `text` byte for byte.
pub fn literal_or_text(text: &str, span: Span) -> Data {
    let value = literal(text, span).unwrap_or_else(|| {
        let looks_like_one = text.starts_with(['[', '{']) && !text.starts_with("{{") && !text.starts_with("{%");
        Value::Text(text.to_owned(), if looks_like_one { TextKind::BrokenLiteral } else { TextKind::Plain })
    });
    Data { value, span }
}

pub fn literal(text: &str, span: Span) -> Option<Value> {
    let mut reader = Reader { text, at: 0, span };
    let value = reader.sequence_or_one(None, 0)?;
    reader.peek().is_none().then_some(value)
}

struct Reader<'a> {
    text: &'a str,
    at: usize,
    span: Span,
}

impl<'a> Reader<'a> {
    fn rest(&self) -> &'a str {
        &self.text[self.at..]
    }

    /// The next character that is neither white space nor part of a comment.
    fn peek(&mut self) -> Option<char> {
        loop {
            self.at = self.text.len() - self.rest().trim_ascii_start().len();
            if !self.rest().starts_with('#') {
                return self.rest().chars().next();
            }
            self.at += self.rest().find('\n').unwrap_or(self.rest().len());
        }
    }

    fn eat(&mut self, wanted: char) -> bool {
        let is_next = self.peek() == Some(wanted);
        self.at += usize::from(is_next);
        is_next
    }

    /// `1` is a number, and `1,` a tuple.
    fn sequence_or_one(&mut self, close: Option<char>, depth: usize) -> Option<Value> {
        let first = self.data(depth)?;
        if !self.eat(',') {
            return Some(first.value);
        }
        Some(Value::List(std::iter::once(first).chain(self.until(close, |reader| reader.data(depth))?).collect()))
    }

    fn until<T>(&mut self, close: Option<char>, mut item: impl FnMut(&mut Self) -> Option<T>) -> Option<Vec<T>> {
        let mut items = Vec::new();
        while self.peek() != close {
            items.push(item(self)?);
            if !self.eat(',') {
                break;
            }
        }
        Some(items)
    }

    fn data(&mut self, depth: usize) -> Option<Data> {
        let first = self.peek().filter(|_| depth < limits::NESTING)?;
        let start = self.at;
        let value = match first {
            '[' | '(' | '{' => self.collection(first, depth + 1)?,
            _ if self.opening_quote().is_some() => self.strings()?,
            _ => self.word()?,
        };
        let is_exact = self.span.range().len() == self.text.len();
        Some(Data { value, span: if is_exact { self.span.part(start..self.at) } else { self.span } })
    }

    fn collection(&mut self, open: char, depth: usize) -> Option<Value> {
        self.at += 1;
        let (value, close) = match open {
            '[' => (Value::List(self.until(Some(']'), |reader| reader.data(depth))?), ']'),
            '(' if self.peek() == Some(')') => (Value::List(Vec::new()), ')'),
            '(' => (self.sequence_or_one(Some(')'), depth)?, ')'),
            _ => (Value::map(self.until(Some('}'), |reader| reader.entry(depth))?), '}'),
        };
        self.eat(close).then_some(value)
    }

    fn entry(&mut self, depth: usize) -> Option<(Spanned<String>, Data)> {
        let key = self.data(depth)?;
        let name = key.as_str().map(str::to_owned).or_else(|| key.text().value)?;
        self.eat(':').then_some(())?;
        Some((key.span.holding(name), self.data(depth)?))
    }

    /// The length of a prefix such as `u`, and the quote after it.
    fn opening_quote(&self) -> Option<(usize, &'static str)> {
        let prefix = usize::from(self.rest().starts_with(['u', 'U', 'r', 'R', 'b', 'B']));
        let quote = ["'''", "\"\"\"", "'", "\""].into_iter().find(|quote| self.rest()[prefix..].starts_with(quote))?;
        Some((prefix, quote))
    }

    /// Strings side by side are one.
    fn strings(&mut self) -> Option<Value> {
        let (mut text, mut end) = (String::new(), self.at);
        while let Some((prefix, quote)) = self.opening_quote() {
            let is_raw = self.rest().starts_with(['r', 'R']);
            self.at += prefix + quote.len();
            while !self.rest().starts_with(quote) {
                match self.next()? {
                    '\\' if is_raw => text.extend(['\\', self.next()?]),
                    '\\' => self.escape(&mut text)?,
                    other => text.push(other),
                }
            }
            self.at += quote.len();
            end = self.at;
            self.peek();
        }
        self.at = end;
        Some(Value::Text(text, TextKind::Plain))
    }

    fn next(&mut self) -> Option<char> {
        self.rest().chars().next().inspect(|c| self.at += c.len_utf8())
    }

    fn escape(&mut self, text: &mut String) -> Option<()> {
        let octal = self.rest().bytes().take(3).take_while(|byte| matches!(byte, b'0'..=b'7')).count();
        let escaped = match if octal > 0 { '0' } else { self.next()? } {
            '0' => self.code(octal, 8)?,
            'x' => self.code(2, 16)?,
            'u' => self.code(4, 16)?,
            'U' => self.code(8, 16)?,
            'n' => '\n',
            't' => '\t',
            'r' => '\r',
            'a' => '\x07',
            'b' => '\x08',
            'f' => '\x0c',
            'v' => '\x0b',
            same @ ('\\' | '\'' | '"') => same,
            other => {
                text.push('\\');
                other
            }
        };
        text.push(escaped);
        Some(())
    }

    fn code(&mut self, digits: usize, radix: u32) -> Option<char> {
        let code = u32::from_str_radix(self.rest().get(..digits)?, radix).ok()?;
        self.at += digits;
        char::from_u32(code)
    }

    fn word(&mut self) -> Option<Value> {
        let rest = self.rest();
        let word =
            &rest[..rest.find(|c: char| !c.is_ascii_alphanumeric() && !"_.+-".contains(c)).unwrap_or(rest.len())];
        self.at += word.len();
        match word {
            "True" => Some(Value::Bool(true)),
            "False" => Some(Value::Bool(false)),
            "None" => Some(Value::Null),
            _ => number(word),
        }
    }
}

fn number(word: &str) -> Option<Value> {
    let unsigned = word.strip_prefix(['-', '+']).unwrap_or(word);
    let has_stray_underscore = unsigned.ends_with('_') || ["__", "_.", "._"].iter().any(|pair| unsigned.contains(pair));
    if !unsigned.starts_with(|c: char| c.is_ascii_digit() || c == '.') || has_stray_underscore {
        return None;
    }
    let plain = unsigned.replace('_', "").to_ascii_lowercase();
    let (digits, radix) = match plain.as_bytes() {
        [b'0', b'x', ..] => (&plain[2..], 16),
        [b'0', b'o', ..] => (&plain[2..], 8),
        [b'0', b'b', ..] => (&plain[2..], 2),
        _ if plain.contains(['.', 'e']) => {
            return word.replace('_', "").parse().ok().filter(|number: &f64| number.is_finite()).map(Value::Float);
        }
        [b'0', rest @ ..] if rest.iter().any(|&digit| digit != b'0') => return None,
        _ => (plain.as_str(), 10),
    };
    let magnitude = i64::from_str_radix(digits, radix).ok().filter(|_| !digits.starts_with(['+', '-']))?;
    Some(Value::Integer(if word.starts_with('-') { -magnitude } else { magnitude }))
}
