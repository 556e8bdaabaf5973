//! What stands between `{{` and `}}`.

use super::tree::{Operand, Pipeline, Term};
use crate::formats::yaml::Scalar;
use crate::source::{File, Span, limits};

#[derive(Debug)]
pub enum Mistake {
    /// With a clause that says why.
    Malformed(Span, String),
    TooDeep(Span),
}

pub(super) const BLANKS: [char; 4] = [' ', '\t', '\r', '\n'];

pub(super) struct Scanner<'a> {
    pub file: &'a File,
    pub rest: &'a str,
    pub depth: usize,
}

impl<'a> Scanner<'a> {
    pub fn offset(&self) -> usize {
        self.file.text.len() - self.rest.len()
    }

    pub fn since(&self, start: usize) -> Span {
        self.file.span(start..self.offset())
    }

    pub fn eat(&mut self, mark: &str) -> bool {
        self.rest.strip_prefix(mark).map(|rest| self.rest = rest).is_some()
    }

    pub fn skip_blanks(&mut self) {
        self.rest = self.rest.trim_start_matches(BLANKS);
    }

    fn take_while(&mut self, fits: impl Fn(char) -> bool) -> &'a str {
        let (taken, rest) = self.rest.split_at(self.rest.find(|c| !fits(c)).unwrap_or(self.rest.len()));
        self.rest = rest;
        taken
    }

    pub fn word(&mut self) -> &'a str {
        self.take_while(|c| c.is_alphanumeric() || c == '_')
    }

    pub fn descend(&mut self, at: Span) -> Result<(), Mistake> {
        self.depth += 1;
        if self.depth > limits::NESTING { Err(Mistake::TooDeep(at)) } else { Ok(()) }
    }

    pub fn unexpected(&self, wanted: &str) -> Mistake {
        let found = &self.rest[..self.rest.ceil_char_boundary(1)];
        let why = match found {
            "" => format!("the file ends where {wanted} should be"),
            _ => format!("`{}` stands where {wanted} should be", found.escape_debug()),
        };
        Mistake::Malformed(self.file.span_of(found), why)
    }

    /// Takes `}}`, and the blanks after it if it asks for that.
    pub fn close(&mut self, start: usize) -> Result<Span, Mistake> {
        self.skip_blanks();
        let trims = self.eat("-}}");
        if !trims && !self.eat("}}") {
            return Err(self.unexpected("`}}`"));
        }
        let span = self.since(start);
        if trims {
            self.skip_blanks();
        }
        Ok(span)
    }

    fn is_at_end(&mut self) -> bool {
        self.skip_blanks();
        ["}}", "-}}", ")"].iter().any(|end| self.rest.starts_with(end))
    }

    /// It may have no commands.
    pub fn pipeline(&mut self) -> Result<Pipeline<'a>, Mistake> {
        let start = self.offset();
        let (variables, assigns) = self.declaration();
        let mut commands = Vec::new();
        while !self.is_at_end() {
            let mut command = vec![self.operand()?];
            while !self.is_at_end() && !self.eat("|") {
                command.push(self.operand()?);
            }
            commands.push(command);
        }
        Ok(Pipeline { span: self.since(start), variables, assigns, commands })
    }

    pub fn filled_pipeline(&mut self) -> Result<Pipeline<'a>, Mistake> {
        let pipeline = self.pipeline()?;
        if pipeline.commands.is_empty() { Err(self.unexpected("a value")) } else { Ok(pipeline) }
    }

    fn declaration(&mut self) -> (Vec<&'a str>, bool) {
        let (before, mut variables) = (self.rest, Vec::new());
        self.skip_blanks();
        while self.rest.starts_with('$') {
            variables.push(self.variable());
            self.skip_blanks();
            let assigns = self.eat("=");
            if assigns || self.eat(":=") {
                return (variables, assigns);
            }
            if !self.eat(",") {
                break;
            }
            self.skip_blanks();
        }
        self.rest = before;
        (Vec::new(), false)
    }

    fn variable(&mut self) -> &'a str {
        let text = self.rest;
        self.eat("$");
        &text[..1 + self.word().len()]
    }

    fn operand(&mut self) -> Result<Operand<'a>, Mistake> {
        let start = self.offset();
        let term = self.term()?;
        let mut fields = Vec::new();
        while self.is_at_field() && self.eat(".") {
            fields.push(self.word());
        }
        if !self.rest.starts_with(BLANKS) && !self.rest.starts_with(['|', ')', '}']) {
            return Err(self.unexpected("a blank or `}}`"));
        }
        Ok(Operand { span: self.since(start), term, fields })
    }

    fn is_at_field(&self) -> bool {
        self.rest.strip_prefix('.').is_some_and(|name| name.starts_with(|c: char| c.is_alphabetic() || c == '_'))
    }

    fn term(&mut self) -> Result<Term<'a>, Mistake> {
        let start = self.offset();
        Ok(match self.rest.as_bytes() {
            [b'0'..=b'9', ..] | [b'.' | b'-' | b'+', b'0'..=b'9', ..] | [b'-' | b'+', b'.', ..] => self.number()?,
            _ if self.is_at_field() || self.eat(".") => Term::Dot,
            [b'$', ..] => Term::Variable(self.variable()),
            [b'"' | b'`', ..] => Term::Text(self.string()?),
            [b'\'', ..] => match self.string()?.chars().collect::<Vec<_>>()[..] {
                [only] => Term::Integer(u32::from(only).into()),
                _ => return Err(Mistake::Malformed(self.since(start), "a string needs double quotes".into())),
            },
            _ if self.eat("(") => {
                self.descend(self.since(start))?;
                let pipeline = self.filled_pipeline()?;
                self.depth -= 1;
                if !self.eat(")") {
                    return Err(self.unexpected("`)`"));
                }
                Term::Group(Pipeline { span: self.since(start), ..pipeline })
            }
            _ => match self.word() {
                "" => return Err(self.unexpected("a value or `}}`")),
                "nil" => Term::Nil,
                word => word.parse().map_or(Term::Function(word), Term::Bool),
            },
        })
    }

    fn number(&mut self) -> Result<Term<'a>, Mistake> {
        let text = self.take_while(|c| c.is_ascii_alphanumeric() || "+-._".contains(c));
        // Go and YAML 1.1 spell numbers alike.
        let scalar = Scalar { text: text.to_ascii_lowercase(), plain: true };
        let number = scalar.as_integer().map(Term::Integer).or_else(|| scalar.as_float().map(Term::Float));
        number.ok_or_else(|| Mistake::Malformed(self.file.span_of(text), "this is not a number".into()))
    }

    pub fn string(&mut self) -> Result<String, Mistake> {
        let start = self.offset();
        let Some(quote) = self.rest.get(..1).filter(|first| "\"`'".contains(first)) else {
            return Err(self.unexpected("a name in quotes"));
        };
        self.eat(quote);
        let is_raw = quote == "`";
        let mut bytes = Vec::new();
        loop {
            let plain = self.take_while(|c| !quote.contains(c) && (is_raw || !matches!(c, '\\' | '\n')));
            bytes.extend(plain.bytes().filter(|&byte| byte != b'\r'));
            if self.eat(quote) {
                return Ok(String::from_utf8_lossy(&bytes).into_owned());
            }
            if !self.eat("\\") {
                return Err(Mistake::Malformed(self.file.span(start..start + 1), "this quote is not closed".into()));
            }
            self.escape(&mut bytes).ok_or_else(|| self.unexpected("one of Go's escapes"))?;
        }
    }

    fn escape(&mut self, bytes: &mut Vec<u8>) -> Option<()> {
        let letter = self.rest.chars().next()?;
        let (digits, radix) = match letter {
            'x' => (1..3, 16),
            'u' => (1..5, 16),
            'U' => (1..9, 16),
            '0'..='7' => (0..3, 8),
            _ => {
                bytes.push(b"\x07\x08\x0c\n\r\t\x0b\\\"'"["abfnrtv\\\"'".find(letter)?]);
                self.rest = &self.rest[1..];
                return Some(());
            }
        };
        let code = u32::from_str_radix(self.rest.get(digits.clone())?, radix).ok()?;
        match letter {
            'u' | 'U' => bytes.extend(char::from_u32(code)?.to_string().bytes()),
            _ => bytes.push(u8::try_from(code).ok()?),
        }
        self.rest = &self.rest[digits.end..];
        Some(())
    }
}
