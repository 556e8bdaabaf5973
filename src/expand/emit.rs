//! Writes a value as YAML or JSON that still leads back to where each part was written.

use super::traced::Traced;
use super::value::{Entry, Value};
use crate::formats::yaml::Scalar;
use crate::source::SortOn;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Keys {
    AsWritten,
    /// As Go and Terraform write them.
    Sorted,
}

/// Text past `most` bytes was asked for. Values share their parts, so a small one can be huge when written out.
#[derive(Debug)]
pub struct TooLong;

/// In Go's block style, with a final line feed.
pub fn yaml(value: &Value, keys: Keys, most: usize) -> Result<Traced, TooLong> {
    let mut writer = Writer { out: Traced::default(), keys, most };
    writer.block(value, 0)?;
    Ok(writer.out)
}

/// On one line.
pub fn json(value: &Value, keys: Keys, most: usize) -> Result<Traced, TooLong> {
    let mut writer = Writer { out: Traced::default(), keys, most };
    writer.flow(value, 0)?;
    Ok(writer.out)
}

struct Writer {
    out: Traced,
    keys: Keys,
    most: usize,
}

/// Deeper than any reader goes.
const DEEPEST: usize = 4 * crate::source::limits::NESTING;

impl Writer {
    fn has_room(&self, depth: usize) -> Result<(), TooLong> {
        if self.out.len() > self.most || depth > DEEPEST { Err(TooLong) } else { Ok(()) }
    }

    fn entries<'v>(&self, value: &'v Value) -> Vec<&'v Entry> {
        let mut entries: Vec<_> = value.entries().collect();
        if self.keys == Keys::Sorted {
            entries.sort_on(|entry| entry.key.as_str());
        }
        entries
    }

    /// The cursor stands where the value begins, and ends up after its last line.
    fn block(&mut self, value: &Value, margin: usize) -> Result<(), TooLong> {
        self.has_room(margin)?;
        let indent = |writer: &mut Self, margin: usize| writer.out.push_str(&" ".repeat(margin));
        match value {
            Value::List(items) if !items.is_empty() => {
                for (index, item) in items.iter().enumerate() {
                    indent(self, if index == 0 { 0 } else { margin });
                    self.out.push_str("- ");
                    self.block(item, margin + 2)?;
                }
            }
            Value::Map(map) if !map.is_empty() => {
                for (index, Entry { key, value }) in self.entries(value).into_iter().enumerate() {
                    indent(self, if index == 0 { 0 } else { margin });
                    self.one_line(key);
                    let is_block = !value.items().is_empty() || value.entries().next().is_some();
                    let inner = if value.items().is_empty() { margin + 2 } else { margin };
                    self.out.push_str(if is_block { ":\n" } else { ": " });
                    indent(self, if is_block { inner } else { 0 });
                    // A value that has no text of its own leads back to its key.
                    match (value, key.place()) {
                        (Value::Null, Some(place)) => self.out.push(&Traced::written("null\n", place)),
                        (Value::Text(text), Some(place)) if text.is_empty() => {
                            self.out.push(&Traced::written("\"\"\n", place));
                        }
                        _ => self.block(value, inner)?,
                    }
                }
            }
            Value::Text(text) if fits_a_block(text.as_str()) => {
                let body = text.as_str().strip_suffix('\n');
                self.out.push_str(if body.is_some() { "|\n" } else { "|-\n" });
                for line in body.unwrap_or(text.as_str()).split('\n') {
                    self.has_room(margin)?;
                    indent(self, if line.is_empty() { 0 } else { margin.max(2) });
                    self.out.push(&text.part(line));
                    self.out.push_str("\n");
                }
            }
            Value::Text(text) | Value::Unknown(text) => {
                self.one_line(text);
                self.out.push_str("\n");
            }
            _ => {
                self.flow(value, margin)?;
                self.out.push_str("\n");
            }
        }
        Ok(())
    }

    fn one_line(&mut self, text: &Traced) {
        if may_be_bare(text.as_str()) { self.out.push(text) } else { self.out.push(&text.quoted()) }
    }

    fn flow(&mut self, value: &Value, depth: usize) -> Result<(), TooLong> {
        self.has_room(depth)?;
        match value {
            Value::Null => self.out.push_str("null"),
            Value::Bool(text) | Value::Number(text) => self.out.push(text),
            Value::Text(text) | Value::Unknown(text) => self.out.push(&text.quoted()),
            Value::List(items) => {
                self.out.push_str("[");
                for (index, item) in items.iter().enumerate() {
                    self.out.push_str(if index == 0 { "" } else { "," });
                    self.flow(item, depth + 1)?;
                }
                self.out.push_str("]");
            }
            Value::Map(_) => {
                self.out.push_str("{");
                for (index, Entry { key, value }) in self.entries(value).into_iter().enumerate() {
                    self.out.push_str(if index == 0 { "" } else { "," });
                    self.out.push(&key.quoted());
                    self.out.push_str(":");
                    self.flow(value, depth + 1)?;
                }
                self.out.push_str("}");
            }
        }
        Ok(())
    }
}

fn fits_a_block(text: &str) -> bool {
    text.contains('\n')
        && !text.starts_with(char::is_whitespace)
        && !text.ends_with("\n\n")
        && !text.contains(|c: char| c.is_control() && !matches!(c, '\n' | '\t'))
}

/// Whether YAML reads it back as the same string without quotes.
fn may_be_bare(text: &str) -> bool {
    let scalar = Scalar { text: text.to_owned(), plain: true };
    let is_typed = scalar.is_null()
        || scalar.as_bool().is_some()
        || scalar.as_integer().is_some()
        || scalar.as_float().is_some()
        // YAML 1.1 reads digits between colons in base 60.
        || text.bytes().all(|byte| byte.is_ascii_digit() || byte == b':');
    !is_typed
        && !text.starts_with(|c: char| c.is_whitespace() || "-?:,[]{}#&*!|>'\"%@`".contains(c))
        && !text.ends_with([' ', ':'])
        && !text.contains(char::is_control)
        && !text.contains(": ")
        && !text.contains(" #")
        && text != "<<"
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::expand::draft::Draft;
    use crate::formats::yaml::parse;
    use crate::source::Sources;

    const TEXT: &str =
        "b:\n- x: 1\n  z:\n  - - \"yes\"\n    - null\n- []\na:\n  c: |\n    one\n\n     two\n  d: \"a: b\"\n";

    #[test]
    fn a_value_is_written_as_it_was_read_and_leads_back() {
        let sources = Sources::default();
        let source = sources.add("in.yaml".into(), TEXT.into());
        let value = Value::of_yaml(source, &parse(source).documents[0]);
        assert_eq!(yaml(&value, Keys::AsWritten, 100).unwrap().as_str(), TEXT);

        let file = Draft::of(source, json(&value, Keys::Sorted, 100).unwrap(), "out".into(), None).finish(&sources);
        assert_eq!(file.text, r#"{"a":{"c":"one\n\n two\n","d":"a: b"},"b":[{"x":1,"z":[["yes",null]]},[]]}"#);
        let at = file.text.find("two").unwrap();
        assert_eq!(sources.place(file.span(at..at + 3)), "in.yaml:11");
    }

    #[test]
    fn a_value_that_doubles_is_refused_early() {
        let doubled = (0..60).fold(Value::Null, |value, _| [value.clone(), value].into_iter().collect());
        assert!(yaml(&doubled, Keys::Sorted, 1 << 16).is_err() && json(&doubled, Keys::Sorted, 1 << 16).is_err());
    }
}
