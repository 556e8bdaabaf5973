//! From a word as it is written to its text, or to the arguments that it gives.

use std::mem::take;

use super::braces::{Chunk, Kind};
use super::machine::Machine;
use super::text::literal;
use super::{patterns, printf};
use crate::expand::traced::Traced;
use crate::formats::shell::word::{self, Context, Piece};

impl<'a> Machine<'_, 'a> {
    /// A value that is only passed on keeps its own places. One that `is_shown`, or is put among other text, leads
    /// to its expansion first, and to its definition next.
    pub fn chunks(&mut self, word: &'a str, context: Context, is_shown: bool) -> Vec<Chunk> {
        let parts = word::parts(word, context);
        let (is_shown, mut chunks) = (is_shown || parts.len() > 1, Vec::with_capacity(parts.len()));
        self.spend(word.len() / 32);
        for part in parts {
            let (span, first) = (self.file.span_of(part.written), chunks.len());
            let kind = if part.is_quoted { Kind::Quoted } else { Kind::Loose };
            let is_expansion = !matches!(part.piece, Piece::Text | Piece::Escapes);
            let mut add = |text, kind| chunks.push(Chunk { text, kind });
            match part.piece {
                Piece::Text if part.is_quoted => add(literal(self.file, part.written), kind),
                Piece::Text if word.starts_with("~/") && first == 0 => {
                    add(self.scalar("HOME"), Kind::Quoted);
                    add(literal(self.file, &part.written[1..]), Kind::Bare);
                }
                Piece::Text => add(literal(self.file, part.written), Kind::Bare),
                Piece::Escapes => add(printf::unescaped(&literal(self.file, part.written), true), kind),
                Piece::Parameter(parameter)
                    if is_shown
                        && parameter.operator.is_empty()
                        && self.is_unfilled(parameter.name, word, part.written) =>
                {
                    add(Traced::hole(parameter.name, span), kind);
                }
                Piece::Parameter(parameter) => {
                    chunks.extend(self.deeper(|this| this.parameter(parameter, span, kind)).unwrap_or_default());
                }
                Piece::Command(script) => add(self.substitution(script), kind),
                Piece::Arithmetic(expression) => add(self.arithmetic(expression), kind),
                Piece::Malformed => add(Traced::hole("expansion", span), kind),
            }
            if !self.spend(chunks[first..].iter().map(|chunk| chunk.text.cost()).sum()) {
                return Vec::new();
            }
            for chunk in chunks[first..].iter_mut().filter(|_| is_shown && is_expansion) {
                chunk.text = take(&mut chunk.text).shown_by(span);
            }
        }
        chunks
    }

    /// Whether a setting was left blank, and `reference`, a slice of `text`, puts it where a value must stand.
    pub fn is_unfilled(&mut self, name: &str, text: &str, reference: &str) -> bool {
        if self.assigning == Some(name) || !self.variable(name).is_some_and(|variable| variable.is_blank) {
            return false;
        }
        let (before, after) = text.split_at(reference.as_ptr() as usize - text.as_ptr() as usize);
        let is_joined = before.ends_with(|c: char| c.is_alphanumeric() || c == '}')
            || after[reference.len()..].starts_with(|c: char| c.is_alphanumeric() || c == '$');
        let opening = before.trim_end_matches([' ', '\t', '"']);
        let is_unfilled = !is_joined && !opening.is_empty() && !opening.ends_with('\n');
        self.record.lacked.extend(is_unfilled.then(|| name.to_owned()));
        is_unfilled
    }

    fn substitution(&mut self, script: &'a str) -> Traced {
        let (at, assigning) = (self.at, self.assigning.take());
        let text = match script.trim_start().strip_prefix('<').filter(|path| !path.starts_with(['<', '('])) {
            Some(path) => {
                let path = self.text(path.trim());
                self.read_file(&path)
            }
            None if script.trim().is_empty() => Traced::default(),
            None => self.captured(|this| this.run_text(script)),
        };
        (self.at, self.assigning) = (at, assigning);
        text.part(text.as_str().trim_end_matches('\n'))
    }

    /// As an assignment takes it: one text, whatever blanks it holds.
    pub fn text(&mut self, word: &'a str) -> Traced {
        self.text_in(word, Context::Bare)
    }

    pub fn text_in(&mut self, word: &'a str, context: Context) -> Traced {
        let chunks = self.chunks(word, context, context == Context::HereDocument);
        Traced::join(chunks.iter().map(|chunk| &chunk.text), &Traced::default())
    }

    /// With a backslash before each sign that was quoted.
    pub fn pattern(&mut self, word: &'a str) -> String {
        self.chunks(word, Context::Bare, false).iter().map(escaped).collect()
    }

    /// The arguments that a word gives.
    pub fn fields(&mut self, word: &'a str, is_shown: bool) -> Vec<Traced> {
        if let Some(script) = word.strip_prefix("<(").and_then(|rest| rest.strip_suffix(')')) {
            let text = self.captured(|this| this.run_text(script));
            return vec![self.pipe_holding(text)];
        }
        let (chunks, mut fields) = (self.chunks(word, Context::Bare, is_shown), Vec::new());
        for chunks in self.braces(chunks) {
            for field in self.split(chunks) {
                let is_pattern = |chunk: &Chunk| chunk.kind != Kind::Quoted && chunk.text.as_str().contains(['*', '?']);
                let pattern = field.iter().any(is_pattern).then(|| field.iter().map(escaped).collect::<String>());
                let text = Traced::join(field.iter().map(|chunk| &chunk.text), &Traced::default());
                match pattern.map(|pattern| self.matching_paths(&pattern)).filter(|paths| !paths.is_empty()) {
                    Some(paths) => fields.extend(paths.into_iter().map(|path| Traced::written(path, self.at))),
                    None => fields.push(text),
                }
            }
        }
        fields
    }

    pub fn separators(&self) -> String {
        let set = self.variable("IFS");
        let known = set.as_ref().and_then(|set| set.value.first()).filter(|text| !text.is_unknown());
        known.map_or(" \t\n", Traced::as_str).to_owned()
    }

    fn split(&mut self, chunks: Vec<Chunk>) -> Vec<Vec<Chunk>> {
        let (mut fields, mut field) = (Vec::new(), Vec::new());
        for chunk in chunks {
            if chunk.kind == Kind::Boundary {
                fields.extend(Some(take(&mut field)).filter(|field| !field.is_empty()));
            } else if chunk.kind != Kind::Loose {
                field.push(chunk);
            } else {
                let (separators, mut rest) = (self.separators(), chunk.text.as_str());
                while !rest.is_empty() && self.spend(2) {
                    let (word, separator, after) = next_field(rest, &separators);
                    let is_hard = !separator.trim_ascii().is_empty();
                    if !word.is_empty() || is_hard {
                        field.push(Chunk { text: chunk.text.part(word), kind: Kind::Loose });
                    }
                    if !separator.is_empty() && !field.is_empty() {
                        fields.push(take(&mut field));
                    }
                    rest = after;
                }
            }
        }
        fields.extend(Some(field).filter(|field| !field.is_empty()));
        fields
    }
}

/// The text up to the first separator, that separator with the blanks around it, and the rest.
pub fn next_field<'t>(text: &'t str, separators: &str) -> (&'t str, &'t str, &'t str) {
    let is_blank = |c: char| c.is_ascii_whitespace() && separators.contains(c);
    let (word, from) = text.split_at(text.find(|c| separators.contains(c)).unwrap_or(text.len()));
    let rest = from.trim_start_matches(is_blank);
    let rest = rest.strip_prefix(|c| separators.contains(c)).map_or(rest, |rest| rest.trim_start_matches(is_blank));
    (word, &from[..from.len() - rest.len()], rest)
}

fn escaped(chunk: &Chunk) -> String {
    let is_sign = |c: char| {
        chunk.kind == Kind::Quoted && (patterns::has_wildcard(c.encode_utf8(&mut [0; 4])) || "\\.+(){}|^$".contains(c))
    };
    chunk.text.as_str().chars().flat_map(|c| is_sign(c).then_some('\\').into_iter().chain([c])).collect()
}
