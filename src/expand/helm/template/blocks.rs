//! Runs text, actions, branches and loops.

use std::sync::Arc;

use super::call::{Call, number};
use super::heap::VALUE_STEPS;
use super::machine::{Machine, Scope, Stop, Variable, with_stack};
use super::print::show;
use super::{holes, numbers};
use crate::expand::traced::Traced;
use crate::expand::value::Value;
use crate::formats::go_template::{Arm, Node};
use crate::source::{Span, limits};

enum Flow {
    Next,
    Break,
    Continue,
}

impl<'a> Machine<'_, 'a> {
    /// Runs a template that is called at `at`.
    pub fn run(&mut self, body: &[Node<'a>], dot: &Value, at: Span) -> Result<Traced, Stop> {
        if self.callers.len() > limits::NESTING {
            return Err(Stop { what: "templates within templates", limit: limits::NESTING, at });
        }
        // An undecided branch may be the very one that ends a recursion.
        if self.doubts > 0 && self.callers.contains(&body.as_ptr()) {
            return Ok(self.hole(at));
        }
        self.spend(VALUE_STEPS, at)?;
        self.callers.push(body.as_ptr());
        let (mut out, unset) = (Traced::default(), self.unset.take());
        let root = Variable { name: "$", value: dot.clone(), unset: None, doubts: self.doubts };
        self.block(body, dot, &mut vec![root], &mut out)?;
        self.callers.pop();
        self.unset = unset;
        Ok(out)
    }

    fn block(
        &mut self,
        nodes: &[Node<'a>],
        dot: &Value,
        scope: &mut Scope<'a>,
        out: &mut Traced,
    ) -> Result<Flow, Stop> {
        let outer = scope.len();
        for node in nodes {
            let flow = with_stack(|| self.node(node, dot, scope, out))?;
            if !matches!(flow, Flow::Next) {
                scope.truncate(outer);
                return Ok(flow);
            }
        }
        scope.truncate(outer);
        Ok(Flow::Next)
    }

    fn node(&mut self, node: &Node<'a>, dot: &Value, scope: &mut Scope<'a>, out: &mut Traced) -> Result<Flow, Stop> {
        self.unset = None;
        let (outer, cause) = (scope.len(), self.cause.clone());
        let flow = match node {
            Node::Text(span) => return self.write(&Traced::copied(self.sources.file(span.file), *span), *span, out),
            Node::Action(pipeline) => {
                let value = self.pipeline(pipeline, dot, scope)?;
                return if pipeline.variables.is_empty() {
                    self.print(&value, pipeline.span, out)
                } else {
                    Ok(Flow::Next)
                };
            }
            Node::Call(name, pipeline) => {
                let value = self.pipeline(pipeline, dot, scope)?;
                let text = self.include(name, &value, pipeline.span)?;
                self.write(&text, pipeline.span, out)?
            }
            Node::Choice(arms, otherwise) => self.choose(arms, otherwise, dot, scope, out)?,
            Node::Range(arm, otherwise) => self.range(arm, otherwise, dot, scope, out)?,
            Node::Break => Flow::Break,
            Node::Continue => Flow::Continue,
        };
        scope.truncate(outer);
        self.cause = cause;
        Ok(flow)
    }

    fn write(&mut self, text: &Traced, at: Span, out: &mut Traced) -> Result<Flow, Stop> {
        self.heap.spend_bytes(text.footprint());
        self.spend(1, at)?;
        out.push(text);
        Ok(Flow::Next)
    }

    fn print(&mut self, value: &Value, at: Span, out: &mut Traced) -> Result<Flow, Stop> {
        let mut text = if let Value::Null = value { None } else { show(&mut self.heap, value) }.unwrap_or_default();
        if let Some(blank) = self.unset.take() {
            self.heap.spend_bytes(out.len() - out.as_str().trim_end().len());
            if let Some(hole) = holes::for_blank(out.as_str(), text.as_str(), &blank.name, at) {
                text = hole;
                self.blanks.push(blank);
            }
        }
        self.write(&text.shown_by(at), at, out)
    }

    fn choose(
        &mut self,
        arms: &[Arm<'a>],
        otherwise: &[Node<'a>],
        dot: &Value,
        scope: &mut Scope<'a>,
        out: &mut Traced,
    ) -> Result<Flow, Stop> {
        let (mut texts, mut undecided, mut taken) = (Vec::new(), None, (otherwise, dot.clone()));
        for arm in arms {
            let value = self.pipeline(&arm.pipeline, dot, scope)?;
            self.cause = self.unset.clone().or(self.cause.take());
            let inner = if arm.moves_dot { &value } else { dot };
            match self.heap.is_true(&value) {
                Some(false) => {}
                Some(true) => {
                    taken = (&arm.body, inner.clone());
                    break;
                }
                None => {
                    undecided.get_or_insert_with(|| (self.hole_of(&value, arm.pipeline.span), arm.pipeline.span));
                    texts.push(self.doubt(&arm.body, inner, scope)?);
                }
            }
        }
        let Some((hole, at)) = undecided else { return self.block(taken.0, &taken.1, scope, out) };
        texts.push(self.doubt(taken.0, &taken.1, scope)?);
        self.write(&holes::for_branches(out.as_str(), &texts, &hole), at, out)
    }

    /// Runs a branch that may or may not be taken. What it assigns becomes unknown.
    fn doubt(&mut self, nodes: &[Node<'a>], dot: &Value, scope: &mut Scope<'a>) -> Result<Traced, Stop> {
        let mut text = Traced::default();
        self.doubts += 1;
        self.block(nodes, dot, scope, &mut text)?;
        self.doubts -= 1;
        Ok(text)
    }

    fn range(
        &mut self,
        Arm { pipeline, body, .. }: &Arm<'a>,
        otherwise: &[Node<'a>],
        dot: &Value,
        scope: &mut Scope<'a>,
        out: &mut Traced,
    ) -> Result<Flow, Stop> {
        let (mut value, at) = (self.commands(pipeline, dot, scope)?, pipeline.span);
        if let Some(count) = number(&value) {
            let mut call = Call { heap: &mut self.heap, sources: self.sources, at, arguments: &[] };
            value = numbers::counted(&mut call, 0, count, 1).unwrap_or_default();
        }
        let index = |index: usize| Value::Number(Arc::new(Traced::plain(index.to_string())));
        let entries = self.heap.entries(&value).unwrap_or_default();
        let length = entries.len() + value.items().len();
        self.spend(1, at)?;
        if let Some(&name) = pipeline.commands[0].iter().rev().find_map(|operand| operand.fields.last()) {
            self.ranges.entry(name).and_modify(|most| *most = length.max(*most)).or_insert(length);
        }
        if value.as_str().is_some_and(|text| !text.is_empty()) {
            let hole = self.hole_of(&value, at);
            let item = Value::Unknown(Arc::new(hole.clone()));
            self.bind(pipeline, [item.clone(), item.clone()], scope);
            let text = self.doubt(body, &item, scope)?;
            let repeated = if text.as_str().contains("kind:") { &hole } else { &Traced::default() };
            return self.write(&holes::for_branches(out.as_str(), &[text, repeated.clone()], &hole), at, out);
        }
        let items = value.items().iter().enumerate().map(|(at, item)| [index(at), item.clone()]);
        let outer = scope.len();
        for [key, item] in items.chain(entries.into_iter().map(|entry| [Value::Text(entry.key), entry.value])) {
            self.spend(VALUE_STEPS, at)?;
            self.unset = None;
            scope.truncate(outer);
            self.bind(pipeline, [key, item.clone()], scope);
            if let Flow::Break = self.block(body, &item, scope, out)? {
                break;
            }
        }
        if length == 0 { self.block(otherwise, dot, scope, out) } else { Ok(Flow::Next) }
    }
}
