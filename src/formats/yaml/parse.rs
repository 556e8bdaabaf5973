//! Parser events to a tree. The only module that knows the YAML crate.

use std::vec::Drain;

use granit_parser::{ErrorKind, Event, Parser, ScalarStyle, ScanError};
use rustc_hash::FxHashMap;

use super::{Entry, Node, Scalar, Value, saved};
use crate::finding::{Defect, Effect};
use crate::source::{File, Span, limits, placeholder, words};

#[derive(Debug, Default)]
pub struct Parsed {
    /// The documents that ended before any defect.
    pub documents: Vec<Node>,
    pub defect: Option<Defect>,
}

pub fn parse(file: &File) -> Parsed {
    if let Some(defect) = saved::invalid_byte(file) {
        return Parsed { documents: Vec::new(), defect: Some(defect) };
    }
    let mut builder = Builder {
        file,
        open: Vec::new(),
        children: Vec::with_capacity(32),
        anchors: FxHashMap::default(),
        nodes: 0,
        copied: 0,
        pasted: None,
        documents: Vec::new(),
    };
    let mut defect = builder.run().err();
    if let Some((span, documents_before)) = builder.pasted {
        // Whatever else went wrong in that document follows from it.
        let is_refused = defect.is_some() && builder.documents.len() == documents_before;
        defect = Some(saved::pasted(file, span, if is_refused { Effect::Refused } else { Effect::Misread }));
        builder.documents.truncate(documents_before);
    }
    Parsed { documents: builder.documents, defect }
}

/// A collection whose end has not been seen.
struct Open {
    is_map: bool,
    start: Span,
    anchor: usize,
    tag: Option<Box<str>>,
    /// Where its own begin among [`Builder::children`].
    first_child: usize,
}

struct Builder<'a> {
    file: &'a File,
    open: Vec<Open>,
    /// Those of all the open collections. A map's are keys and values in turn.
    children: Vec<Node>,
    anchors: FxHashMap<usize, Node>,
    nodes: usize,
    /// Nodes copied for anchors and aliases so far.
    copied: usize,
    /// The first scalar that swallowed a pasted character, and how many documents came before it.
    pasted: Option<(Span, usize)>,
    documents: Vec<Node>,
}

impl Builder<'_> {
    fn run(&mut self) -> Result<(), Defect> {
        // These choices match libyaml, on which both the installer and Ansible are modelled.
        let options = granit_parser::options! {
            strict_indentation: false,
            block_scalar_eof_without_line_feed: true,
        };
        for event in Parser::new_from_str_with_options(&self.file.text, options) {
            let (event, span) = event.map_err(|error| self.explain(&error))?;
            let span = self.file.span(span.byte_range().unwrap_or(0..0));
            let tag = event.tag().map(|tag| tag.original().into_boxed_str());
            let anchor = event.anchor_id().unwrap_or(0);
            match event {
                Event::Scalar { value, style, .. } => {
                    let scalar = Scalar { text: value.into_owned(), plain: matches!(style, ScalarStyle::Plain { .. }) };
                    if scalar.plain && self.pasted.is_none() && saved::swallows_lookalike(self.file, span) {
                        self.pasted = Some((span, self.documents.len()));
                    }
                    self.finish(Node { value: Value::Scalar(scalar), span: self.trimmed(span), tag }, anchor)?;
                }
                Event::MappingStart { .. } | Event::SequenceStart { .. } => {
                    if self.open.len() == limits::NESTING {
                        return Err(Defect::over_limit("nested YAML collections", limits::NESTING, span));
                    }
                    let is_map = matches!(event, Event::MappingStart { .. });
                    self.open.push(Open { is_map, start: span, anchor, tag, first_child: self.children.len() });
                }
                Event::MappingEnd { .. } | Event::SequenceEnd { .. } => self.close(span)?,
                Event::Alias { anchor_id, .. } => self.alias(anchor_id, span)?,
                _ => {}
            }
        }
        Ok(())
    }

    fn close(&mut self, end: Span) -> Result<(), Defect> {
        let Some(Open { is_map, start, anchor, tag, first_child }) = self.open.pop() else { return Ok(()) };
        let children = self.children.drain(first_child..);
        // Block collections have empty start and end spans, and an alias may lie elsewhere.
        let inside = children.as_slice().iter().map(|child| child.span).filter(|child| child.start() >= start.start());
        let brackets = [start, end].into_iter().filter(|span| !span.range().is_empty());
        let span = inside.chain(brackets).reduce(Span::to).unwrap_or(start);
        let value = if is_map { map(self.file, children, span) } else { Value::List(children.collect()) };
        self.finish(Node { value, span, tag }, anchor)
    }

    fn alias(&mut self, anchor: usize, span: Span) -> Result<(), Defect> {
        let Some(node) = self.anchors.get(&anchor).cloned() else {
            let message = "a YAML alias refers to the collection that holds it";
            return Err(Defect::of("yaml/recursive-alias", message, span, "this would never end"));
        };
        self.charge(&node, span)?;
        self.finish(node, 0)
    }

    fn charge(&mut self, node: &Node, span: Span) -> Result<(), Defect> {
        let (size, depth) = measure(node);
        self.copied += size;
        if self.copied > limits::ALIAS_NODES {
            return Err(Defect::over_limit("values copied by YAML aliases", limits::ALIAS_NODES, span));
        }
        if self.open.len() + depth > limits::NESTING {
            return Err(Defect::over_limit("nested YAML collections", limits::NESTING, span));
        }
        Ok(())
    }

    fn finish(&mut self, node: Node, anchor: usize) -> Result<(), Defect> {
        self.nodes += 1;
        if self.nodes > limits::YAML_NODES {
            return Err(Defect::over_limit("keys and values in one file", limits::YAML_NODES, node.span));
        }
        if anchor != 0 {
            self.charge(&node, node.span)?;
            self.anchors.insert(anchor, node.clone());
        }
        if self.open.is_empty() { &mut self.documents } else { &mut self.children }.push(node);
        Ok(())
    }

    fn trimmed(&self, span: Span) -> Span {
        span.part(0..self.file.slice(span).trim_end().len())
    }

    fn explain(&self, error: &ScanError) -> Defect {
        let offset = error.marker().byte_offset().unwrap_or(0);
        let line = self.file.line_at(offset);
        if matches!(error.kind(), ErrorKind::RecursionLimitExceeded) {
            return Defect::over_limit("nested YAML collections", limits::NESTING, line.span);
        }
        // A tab that follows a plain value is blamed on that value.
        let next = self.file.line_at(line.span.end() + 2);
        let mut suspects = std::iter::once(line).chain(error.info().contains("tab").then_some(next));
        let has_tab = |text: &str| text[..text.len() - text.trim_start().len()].contains('\t');
        if let Some(line) = suspects.find(|line| has_tab(line.text)) {
            return Defect::of(
                "yaml/tab-indentation",
                "this YAML is indented with a tab",
                line.span,
                "a tab begins this line",
            )
            .help("YAML is indented with spaces only. Replace the tab.");
        }
        let from = offset.saturating_sub(line.span.start());
        let rest = line.text.get(from..).unwrap_or_default();
        if rest.starts_with(['%', '@']) && placeholder::is_marked(rest) {
            let message = "this is a template whose marks have not been filled in";
            return Defect::of("yaml/invalid", message, self.file.span_of(rest), "reading stops here")
                .with_effect(Effect::Unread)
                .help("Check the file that is made from it, or the folder that also holds the script which fills it.");
        }
        // A key whose colon is followed by a lookalike is noticed only on the next line.
        let before = self.file.line_at(line.span.start().saturating_sub(1));
        let is_before = words::lookalike(line.text).is_none() && words::lookalike(before.text).is_some();
        let place = if is_before && !before.text.trim_start().starts_with('#') {
            before.span
        } else if from < line.text.len() {
            line.span.part(from..line.text.len())
        } else {
            line.span
        };
        Defect::of("yaml/invalid", format!("this is not valid YAML: {}", error.info()), place, "reading stops here")
            .help("Check the indentation and the quotes of this line and of the one before it.")
            .naming_lookalikes(self.file)
    }
}

fn map(file: &File, mut children: Drain<'_, Node>, span: Span) -> Value {
    if file.slice(span).starts_with("{{") {
        return Value::Unknown;
    }
    let (mut merged, mut own) = (Vec::new(), Vec::with_capacity(children.len() / 2));
    while let (Some(key), Some(mut value)) = (children.next(), children.next()) {
        if value.span.range().is_empty() {
            value.span = key.span;
        }
        match key.value {
            Value::Scalar(Scalar { text, plain: true }) if text == "<<" => merge(value, &mut merged),
            Value::Scalar(Scalar { text, .. }) => own.push(Entry { key: key.span.holding(text), value, merged: false }),
            _ => own.push(Entry { key: key.span.holding(file.slice(key.span).to_owned()), value, merged: false }),
        }
    }
    if !merged.is_empty() {
        own.splice(..0, merged);
    }
    Value::Map(own)
}

/// Of several merged maps the first wins, so it goes last.
fn merge(source: Node, into: &mut Vec<Entry>) {
    match source.value {
        Value::Map(entries) => into.extend(entries.into_iter().map(|entry| Entry { merged: true, ..entry })),
        Value::List(maps) => maps.into_iter().rev().for_each(|map| merge(map, into)),
        Value::Scalar(_) | Value::Unknown => {}
    }
}

/// The cost of copying a node, in nodes, and its depth. A long text costs as many.
fn measure(node: &Node) -> (usize, usize) {
    const BYTES_PER_NODE: usize = 128;
    let keys: usize = node.entries().iter().map(|entry| entry.key.value.len()).sum();
    let own = 1 + (keys + node.raw().map_or(0, str::len)) / BYTES_PER_NODE;
    let children = node.items().iter().chain(node.entries().iter().map(|entry| &entry.value));
    children.map(measure).fold((own, 0), |(size, depth), child| (size + child.0, depth.max(child.1 + 1)))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::source::Sources;

    fn read<'a>(sources: &'a Sources, text: &str) -> (&'a File, Parsed) {
        let file = sources.add("a.yaml".into(), text.into());
        (file, parse(file))
    }

    #[test]
    fn values_keep_their_spans_and_merges_yield_to_own_keys() {
        let sources = Sources::default();
        let (file, parsed) =
            read(&sources, "a: &a {x: 1, y: 'é'} # c\r\nb:\r\n  <<: *a\r\n  x: 010\r\nc:\r\nd: {{ v }}\r\n");
        let root = &parsed.documents[0];
        assert_eq!(file.slice(root.at("b.y").unwrap().span), "'é'");
        assert_eq!(root.at("b.x").unwrap().scalar().unwrap().as_integer(), Some(8));
        assert!(root.get("c").is_none());
        assert!(root.get("d").unwrap().is_unknown());
    }

    #[test]
    fn a_tab_is_named() {
        let sources = Sources::default();
        assert!(read(&sources, "a:\n\tb: 1\n").1.defect.unwrap().message.contains("tab"));
    }

    #[test]
    fn a_non_breaking_space_is_named_on_its_own_line() {
        let sources = Sources::default();
        let (file, parsed) = read(&sources, "a:\n  b:\u{A0}x\n  c: y\n");
        let defect = parsed.defect.unwrap();
        assert!(defect.message.contains("non-breaking") && file.position(defect.span().start()).line == 2);
    }

    #[test]
    fn an_alias_may_neither_hold_itself_nor_nest_too_deep() {
        let code = |text: &str| read(&Sources::default(), text).1.defect.map(|defect| defect.code);
        assert_eq!((code("a: &a [*a]"), code("a: &a [1]\nb: [*a]")), (Some("yaml/recursive-alias"), None));
        let nested = |inner: &str| "[".repeat(limits::NESTING / 2) + inner + &"]".repeat(limits::NESTING / 2);
        assert_eq!(code(&format!("a: &a {}\nb: *a", nested("1"))), None);
        assert_eq!(code(&format!("a: &a {}\nb: {}", nested("1"), nested("*a"))), Some("file/over-limit"));
    }

    #[test]
    fn an_alias_bomb_is_stopped() {
        let levels = (1..12).map(|n| format!("a{n}: &a{n} [{}]\n", vec![format!("*a{}", n - 1); 9].join(",")));
        let text = format!("a0: &a0 x\n{}", levels.collect::<String>());
        assert_eq!(read(&Sources::default(), &text).1.defect.unwrap().effect, Effect::OverLimit);
    }

    #[test]
    fn depth_and_size_are_bounded() {
        let list = |items| format!("a: [{}]", "1,".repeat(items));
        for text in ["a: ".to_owned() + &"[".repeat(900), "- ".repeat(900), list(limits::YAML_NODES)] {
            assert_eq!(read(&Sources::default(), &text).1.defect.unwrap().effect, Effect::OverLimit);
        }
        assert!(read(&Sources::default(), &list(10_000)).1.defect.is_none());
    }
}
