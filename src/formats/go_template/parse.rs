//! Text and blocks. Whatever is refused here, Go refuses too.

use super::scanner::{BLANKS, Mistake, Scanner};
use super::tree::{Arm, Node, Pipeline, Template};
use crate::source::{File, Span};

pub fn parse(file: &File) -> Result<Template<'_>, Mistake> {
    let mut parser = Parser { scanner: Scanner { file, rest: &file.text, depth: 0 }, defined: Vec::new() };
    match parser.nodes()? {
        (body, None) => Ok(Template { body, defined: parser.defined }),
        (_, Some(End { span, .. })) => Err(Mistake::Malformed(span, "no block is open here".into())),
    }
}

struct Parser<'a> {
    scanner: Scanner<'a>,
    defined: Vec<(String, Vec<Node<'a>>)>,
}

/// `{{ end` or `{{ else`. The scanner stands right after it.
struct End {
    span: Span,
    is_else: bool,
}

impl<'a> Parser<'a> {
    fn nodes(&mut self) -> Result<(Vec<Node<'a>>, Option<End>), Mistake> {
        let mut nodes = Vec::new();
        loop {
            let scanner = &mut self.scanner;
            let (text, tag) = scanner.rest.split_at(scanner.rest.find("{{").unwrap_or(scanner.rest.len()));
            let trims = tag.strip_prefix("{{-").is_some_and(|rest| rest.starts_with(BLANKS));
            let text = if trims { text.trim_end_matches(BLANKS) } else { text };
            nodes.extend((!text.is_empty()).then(|| Node::Text(scanner.file.span_of(text))));
            scanner.rest = tag;
            let start = scanner.offset();
            if !scanner.eat(if trims { "{{-" } else { "{{" }) {
                return Ok((nodes, None));
            }
            scanner.skip_blanks();
            if scanner.eat("/*") {
                let unclosed = || Mistake::Malformed(scanner.since(start), "this comment is not closed".into());
                scanner.rest = scanner.rest.split_once("*/").ok_or_else(unclosed)?.1;
                scanner.close(start)?;
                continue;
            }
            let before = scanner.rest;
            let keyword = scanner.word();
            let span = scanner.since(start);
            match keyword {
                "end" | "else" => return Ok((nodes, Some(End { span, is_else: keyword == "else" }))),
                "if" | "with" | "range" => nodes.push(self.branches(keyword, span)?),
                "define" | "block" | "template" => nodes.extend(self.named(keyword, span)?),
                "break" | "continue" => {
                    scanner.close(start)?;
                    nodes.push(if keyword == "break" { Node::Break } else { Node::Continue });
                }
                _ => {
                    scanner.rest = before;
                    nodes.push(Node::Action(self.head(start)?));
                }
            }
        }
    }

    fn head(&mut self, start: usize) -> Result<Pipeline<'a>, Mistake> {
        let pipeline = self.scanner.filled_pipeline()?;
        Ok(Pipeline { span: self.scanner.close(start)?, ..pipeline })
    }

    fn body(&mut self, opening: Span) -> Result<(Vec<Node<'a>>, End), Mistake> {
        self.scanner.descend(opening)?;
        let (nodes, end) = self.nodes()?;
        self.scanner.depth -= 1;
        Ok((nodes, end.ok_or_else(|| Mistake::Malformed(opening, "this block has no `{{ end }}`".into()))?))
    }

    fn last_body(&mut self, opening: Span) -> Result<Vec<Node<'a>>, Mistake> {
        match self.body(opening)? {
            (_, End { span, is_else: true }) => Err(Mistake::Malformed(span, "`else` cannot stand here".into())),
            (nodes, end) => self.scanner.close(end.span.start()).map(|_| nodes),
        }
    }

    fn branches(&mut self, first: &str, opening: Span) -> Result<Node<'a>, Mistake> {
        let (mut arms, mut keyword, mut start) = (Vec::new(), first, opening.start());
        let otherwise = loop {
            let pipeline = self.head(start)?;
            let (body, end) = self.body(opening)?;
            arms.push(Arm { pipeline, moves_dot: keyword != "if", body });
            start = end.span.start();
            self.scanner.skip_blanks();
            keyword = if end.is_else && first != "range" { self.scanner.word() } else { "" };
            match keyword {
                "if" | "with" => continue,
                "" => self.scanner.close(start)?,
                _ => return Err(Mistake::Malformed(end.span, "only `if` or `with` may follow `else`".into())),
            };
            break if end.is_else { self.last_body(opening)? } else { Vec::new() };
        };
        Ok(if first == "range" { Node::Range(arms.remove(0), otherwise) } else { Node::Choice(arms, otherwise) })
    }

    fn named(&mut self, keyword: &str, opening: Span) -> Result<Option<Node<'a>>, Mistake> {
        self.scanner.skip_blanks();
        let (name, pipeline) = (self.scanner.string()?, self.scanner.pipeline()?);
        let pipeline = Pipeline { span: self.scanner.close(opening.start())?, ..pipeline };
        if keyword != "template" {
            let body = self.last_body(opening)?;
            self.defined.push((name.clone(), body));
        }
        Ok((keyword != "define").then_some(Node::Call(name, pipeline)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::source::Sources;

    /// What is refused in the text, if anything.
    fn refused(text: &str) -> Option<String> {
        let sources = Sources::default();
        match parse(sources.add("t".into(), text.into())).err()? {
            Mistake::Malformed(span, _) => Some(sources.text(span).to_owned()),
            Mistake::TooDeep(_) => Some("too deep".to_owned()),
        }
    }

    #[test]
    fn a_mistake_is_located_and_its_neighbour_is_taken() {
        for (wrong, place, right) in [
            ("a {{ if .b }} c", "{{ if", "a {{ if .b }} c {{ end }}"),
            ("a {{- end }}", "{{- end", "a {{- .end }}"),
            ("{{ .a.b-c }}", "-", r#"{{ index .a "b-c" }}"#),
            ("{{ .a }\nb", "}", "{{ .a }}\nb"),
            ("{{ f 'ab' }}", "'ab'", "{{ f 'a' }}"),
            ("{{ f \"a }}\n", "\"", "{{ f `a }}\n` }}"),
            (r#"{{ "a\.b" }}"#, ".", r#"{{ "a\\.b\x41\u00e9\101" }}"#),
            ("{{ (a }}", "}", "{{ (a).b }}"),
            ("{{/* a }}", "{{/*", "{{/* }} */}}"),
            ("{{ if a }}{{ else }}{{ else }}{{ end }}", "{{ else", "{{ if a }}{{ else if b }}{{ else }}{{ end }}"),
        ] {
            assert_eq!((refused(wrong).as_deref(), refused(right)), (Some(place), None), "{wrong}");
        }
    }

    #[test]
    fn nesting_is_bounded_and_a_chain_of_alternatives_is_not() {
        assert_eq!(refused(&"{{ if a }}".repeat(50_000)).unwrap(), "too deep");
        assert_eq!(refused(&format!("{{{{ {}", "(".repeat(50_000))).unwrap(), "too deep");
        assert_eq!(refused(&format!("{{{{ if a }}}}{}{{{{ end }}}}", "{{ else if a }}".repeat(50_000))), None);
    }
}
