//! The top-level keys of each document, by which a file is recognised, however it is spelt and even if it is damaged.

use super::node::{Entry, Node, Value};
use super::parse::parse;
use super::scalar::Scalar;
use crate::source::{File, words};

/// Each document. What lies below its top level may be unknown.
pub fn outline(file: &File) -> Vec<Node> {
    let mut skim = Skim { file, documents: Vec::new(), current: Current::default(), is_exact: true };
    words::lines(&file.text).for_each(|line| skim.line(line));
    skim.end_document();
    // Plain block style is by far the most usual, and its lines say all that the parser would.
    let parsed = (!skim.is_exact).then(|| parse(file)).filter(|parsed| parsed.defect.is_none());
    parsed.map_or(skim.documents, |parsed| parsed.documents)
}

/// The `key: value` of every line, at any depth.
pub fn loose_entries(file: &File) -> impl Iterator<Item = Entry> {
    file.text.lines().filter_map(|line| entry(file, line.trim_start().trim_start_matches(['-', ' '])))
}

struct Skim<'a> {
    file: &'a File,
    documents: Vec<Node>,
    current: Current,
    /// No line has needed the parser.
    is_exact: bool,
}

#[derive(Default)]
struct Current {
    entries: Vec<Entry>,
    margin: Option<usize>,
    /// The latest key has nothing after it, and no line below it yet.
    awaits_value: bool,
}

impl Skim<'_> {
    fn line(&mut self, line: &str) {
        let text = line.trim_start();
        if text.is_empty() || text.starts_with('#') {
            return;
        }
        if let Some(rest) = line.strip_prefix("---").filter(|rest| !rest.starts_with('-')) {
            self.is_exact &= rest.trim().is_empty();
            return self.end_document();
        }
        let indent = line[..line.len() - text.len()].chars().count();
        let Current { entries, margin, awaits_value } = &mut self.current;
        // A first line often loses its margin when it is copied.
        let has_lost_margin = matches!(&entries[..], [first] if first.value.scalar().is_some());
        let is_value = std::mem::take(awaits_value);
        if margin.is_some_and(|margin| indent > margin) && !has_lost_margin {
            self.is_exact &= !is_value || text.starts_with('-') || words::holds(text, ":");
        } else if text.starts_with("- ") || text == "-" {
            self.is_exact &= !entries.is_empty();
            margin.get_or_insert(indent);
        } else if let Some(entry) = entry(self.file, text) {
            let after = self.file.text[entry.key.span.end()..self.file.span_of(text).end()].trim_end();
            let is_plain = after == ":" || after.starts_with(": ") && !after.contains(['&', '*', '!', '>', '\\']);
            self.is_exact &= is_plain && margin.is_none_or(|margin| margin == indent);
            *awaits_value = after == ":";
            if entries.len() < 2 {
                *margin = Some(indent);
            }
            entries.push(entry);
        } else {
            self.is_exact = false;
            let members = text.strip_prefix('{').filter(|rest| !rest.starts_with(['{', '%', '#'])).map(flow_members);
            entries.extend(members.into_iter().flatten().filter_map(|member| entry(self.file, member.trim_start())));
        }
    }

    fn end_document(&mut self) {
        let entries = std::mem::take(&mut self.current).entries;
        if let Some(first) = entries.first() {
            self.documents.push(Node { span: first.key.span, value: Value::Map(entries), tag: None });
        }
    }
}

/// The members of a flow mapping, from the text after its brace.
fn flow_members(text: &str) -> impl Iterator<Item = &str> {
    let (mut depth, mut is_quoted, mut is_escaped) = (0_usize, false, false);
    text.split(move |c| {
        match c {
            '"' if !is_escaped => is_quoted = !is_quoted,
            '{' | '[' if !is_quoted => depth += 1,
            '}' | ']' if !is_quoted => depth = depth.saturating_sub(1),
            _ => {}
        }
        is_escaped = c == '\\' && !is_escaped;
        c == ',' && depth == 0 && !is_quoted
    })
}

fn entry(file: &File, text: &str) -> Option<Entry> {
    let is_quote = |c: char| matches!(c, '"' | '\'' | '“' | '”');
    let (key, rest) = words::cut(text, b':')?;
    let key = key.trim_end().trim_matches(is_quote);
    if key.is_empty() || !key.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_-./".contains(&byte)) {
        return None;
    }
    let key = file.span_of(key).holding(key.to_owned());
    let written = words::before_comment(rest).trim().trim_end_matches(',');
    let value = if written.is_empty() || written.starts_with(['{', '[', '|', '>', '&', '#']) {
        Node::unknown(key.span)
    } else {
        let text = written.trim_matches(is_quote);
        let scalar = Scalar { text: text.to_owned(), plain: text.len() == written.len() };
        Node { value: Value::Scalar(scalar), span: file.span_of(text), tag: None }
    };
    Some(Entry { key, value, merged: false })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::source::Sources;

    fn kinds(text: &str) -> Vec<String> {
        let sources = Sources::default();
        let documents = outline(sources.add("a".into(), text.into()));
        documents.iter().filter_map(|document| Some(document.text_at("kind")?.value.to_owned())).collect()
    }

    #[test]
    fn a_key_is_found_however_it_is_spelt() {
        for text in [
            "kind: A # why\nspec:\n  kind: B\n",
            "    spec:\n      kind: B\n    kind: A\n",
            "kind:\tA\n",
            "'kind' : \"A\"\n",
            "kind:\n  A\n",
            "kind: &k A\n",
            "kind: >-\n  A\n",
            "<<: {kind: A}\n",
            "--- {spec: {kind: B}, kind: A}\n",
            "{\"spec\":{\"kind\":\"B\"},\"kind\":\"A\"}",
            "{\n\t\"kind\": \"A\",\n\t\"spec\": {\n\t\t\"kind\": \"B\"\n\t}\n}\n",
        ] {
            assert_eq!(kinds(text), ["A"], "{text}");
        }
        assert_eq!(kinds("kind: A\n---\n  kind: B\n---\n{kind: C}\n"), ["A", "B", "C"]);
    }

    #[test]
    fn and_in_a_file_that_does_not_parse() {
        for text in [
            "a: 1\n  kind: A\n  spec:\n    kind: B\n",
            "{{- if .on }}\nkind: A\n{{- end }}\n",
            "{\"spec\":{\"a\":1,\"kind\":\"B\"},\"kind\":\"A\",\"cut",
            "{\n  \"kind\": \"A\"\n  \"spec\": {\n",
            "a: 1\nkind:\u{A0}A\n",
        ] {
            assert_eq!(kinds(text), ["A"], "{text}");
        }
    }

    #[test]
    fn a_nested_key_is_not_at_the_top() {
        for text in ["- a: 1\n  kind: B\n", "data: |\n  kind: B\n", "a:\n- b: 1\n  kind: B\n", "a: {\n  kind: B\n}\n"] {
            assert!(kinds(text).is_empty(), "{text}");
        }
    }
}
