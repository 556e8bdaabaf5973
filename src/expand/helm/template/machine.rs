//! Walks a template's tree.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::call::{Call, known, number, string};
use super::heap::{Heap, STEPS, VALUE_STEPS};
use super::holes::{self, Blank};
use super::print::show;
use super::{lists, logic, maps, numbers, strings};
use crate::expand::draft::Draft;
use crate::expand::helm::go_template::{self, Arm, Node, Operand, Pipeline, Term};
use crate::expand::traced::Traced;
use crate::expand::value::{Map, Value};
use crate::source::{Sources, Span, limits, placeholder};

const METHODS: [&str; 6] = ["AsConfig", "AsMap", "Get", "GetBytes", "Glob", "Lines"];
/// These deal with a value that is not given, so that it is not missed.
const FALLBACKS: [&str; 4] = ["coalesce", "default", "or", "ternary"];

/// A limit that was passed.
pub struct Stop {
    pub what: &'static str,
    pub limit: usize,
    pub at: Span,
}

enum Flow {
    Next,
    Break,
    Continue,
}

/// The variables of one template, the latest last.
type Scope<'a> = Vec<Variable<'a>>;

struct Variable<'a> {
    name: &'a str,
    value: Value,
    unset: Option<Blank>,
    /// How many undecided branches it was declared in.
    doubts: usize,
}

pub struct Machine<'m, 'a> {
    sources: &'a Sources,
    named: &'m FxHashMap<&'m str, &'m [Node<'a>]>,
    heap: Heap,
    /// Where each map lies among the values, by its address.
    paths: FxHashMap<*const Map, String>,
    /// The latest value that the current action asked for in vain.
    unset: Option<Blank>,
    /// The same of the condition that led to the current branch.
    cause: Option<Blank>,
    doubts: usize,
    /// The templates that are running, by their addresses.
    callers: Vec<*const Node<'a>>,
    pub blanks: Vec<Blank>,
    /// The lists that were ranged over, with their lengths.
    pub ranges: FxHashMap<&'a str, usize>,
    /// Each `fail` that was reached, with its message.
    pub failures: Vec<(Span, Traced)>,
}

impl<'m, 'a> Machine<'m, 'a> {
    pub fn new(sources: &'a Sources, named: &'m FxHashMap<&'m str, &'m [Node<'a>]>, values: &Value) -> Self {
        let (mut paths, mut left) = (FxHashMap::default(), vec![(String::new(), values)]);
        while let Some((path, value)) = left.pop() {
            let Value::Map(map) = value else { continue };
            let inner = map.iter().filter(|(_, entry)| matches!(entry.value, Value::Map(_)));
            left.extend(inner.map(|(key, entry)| (format!("{path}{key}."), &entry.value)));
            paths.insert(Arc::as_ptr(map), path);
        }
        let (blanks, ranges, failures, callers, heap) = Default::default();
        Self { sources, named, heap, paths, unset: None, cause: None, doubts: 0, callers, blanks, ranges, failures }
    }

    pub fn steps(&self) -> usize {
        self.heap.steps.min(STEPS)
    }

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

    fn spend(&mut self, steps: usize, at: Span) -> Result<(), Stop> {
        self.heap.spend(steps).ok_or(Stop { what: "steps for one release of a chart", limit: STEPS, at })
    }

    fn hole(&self, at: Span) -> Traced {
        const LONGEST: usize = 40;
        if let Some(blank) = &self.unset {
            return Traced::hole(&blank.name, at);
        }
        // Strings are left out, since they may be secrets.
        let code = self.sources.text(at).split(['"', '`', '|']).next().unwrap_or_default();
        let code = code.trim_matches(|c: char| !c.is_alphanumeric());
        Traced::hole(&code[..code.floor_char_boundary(LONGEST)], at)
    }

    /// Where Helm would stop for want of a value, that value is missed.
    fn unknown(&mut self, at: Span) -> Value {
        self.blanks.extend(self.unset.clone());
        Value::Unknown(Arc::new(self.hole(at)))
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

    fn hole_of(&self, value: &Value, at: Span) -> Traced {
        let first = placeholder::holes(value.as_str().unwrap_or_default()).next();
        first.map_or_else(|| self.hole(at), |hole| Traced::written(hole, at))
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

    /// The last variable gets the last value.
    fn bind<const N: usize>(&mut self, pipeline: &Pipeline<'a>, values: [Value; N], scope: &mut Scope<'a>) {
        for (&name, value) in pipeline.variables.iter().rev().zip(values.into_iter().rev()) {
            let unset = self.unset.clone().filter(|_| self.heap.is_true(&value) != Some(true));
            let assigned = pipeline.assigns.then(|| self.find(name, scope)).flatten();
            match assigned.map(|at| &mut scope[at]) {
                Some(old) if old.doubts < self.doubts => {
                    old.value = Value::Unknown(Arc::new(Traced::hole(&name[1..], pipeline.span)))
                }
                Some(old) => (old.value, old.unset) = (value, unset),
                None => scope.push(Variable { name, value, unset, doubts: self.doubts }),
            }
        }
    }

    fn find(&mut self, name: &str, scope: &Scope<'a>) -> Option<usize> {
        let found = scope.iter().rposition(|variable| variable.name == name);
        self.heap.spend_bytes(scope.len() - found.unwrap_or(0));
        found
    }

    fn pipeline(&mut self, pipeline: &Pipeline<'a>, dot: &Value, scope: &mut Scope<'a>) -> Result<Value, Stop> {
        let value = self.commands(pipeline, dot, scope)?;
        self.bind(pipeline, [value.clone()], scope);
        Ok(value)
    }

    fn commands(&mut self, pipeline: &Pipeline<'a>, dot: &Value, scope: &mut Scope<'a>) -> Result<Value, Stop> {
        let mut piped = None;
        for command in &pipeline.commands {
            piped = Some(self.command(command, piped, dot, scope)?);
        }
        Ok(piped.unwrap_or_default())
    }

    fn command(
        &mut self,
        command: &[Operand<'a>],
        piped: Option<Value>,
        dot: &Value,
        scope: &mut Scope<'a>,
    ) -> Result<Value, Stop> {
        let (Operand { span, term, fields }, operands) = (&command[0], &command[1..]);
        let at = span.to(command[command.len() - 1].span);
        self.spend(2 + fields.len(), at)?;
        let mut value = match term {
            Term::Function(name) => {
                let value = self.apply(name, Vec::new(), (operands, piped.clone()), at, dot, scope)?;
                self.unset.take_if(|_| FALLBACKS.contains(name));
                value
            }
            Term::Group(pipeline) => with_stack(|| self.pipeline(pipeline, dot, scope))?,
            Term::Dot => dot.clone(),
            Term::Variable(name) => match self.find(name, scope).map(|found| &scope[found]) {
                Some(variable) => {
                    self.unset = variable.unset.clone().or(self.unset.take());
                    variable.value.clone()
                }
                None => self.unknown(at),
            },
            Term::Text(text) => Traced::written(text, *span).into(),
            Term::Integer(integer) => Value::Number(Arc::new(Traced::written(integer.to_string(), *span))),
            Term::Float(float) => {
                numbers::with_floats(&Value::Number(Arc::new(Traced::written(float.to_string(), *span))))
            }
            Term::Bool(truth) => Value::Bool(Arc::new(Traced::written(truth.to_string(), *span))),
            Term::Nil => Value::Null,
        };
        if let Term::Text(_) | Term::Integer(_) | Term::Float(_) | Term::Bool(_) = term {
            self.heap.account_for(&value);
        }
        for (index, &field) in fields.iter().enumerate() {
            let found = self.heap.map(&value).map(|map| map.get(field).map(|entry| entry.value.clone()));
            value = match (found, &value) {
                (_, Value::Unknown(_)) => break,
                (Some(None), _) if METHODS.contains(&field) && index + 1 == fields.len() => {
                    self.apply(field, vec![value], (operands, piped.clone()), at, dot, scope)?
                }
                (Some(found), Value::Map(map)) => {
                    let found = found.unwrap_or_default();
                    if matches!(found, Value::Null) || found.as_str() == Some("") {
                        let path = self.paths.get(&Arc::as_ptr(map));
                        let name = path.map_or("", String::as_str).to_owned() + &fields[index..].join(".");
                        self.heap.spend_bytes(name.len());
                        self.unset = Some(Blank { name, is_settable: path.is_some() });
                    }
                    found
                }
                // Go lets only the nil that a pipeline gave have fields.
                (_, Value::Null) if index == 0 || matches!(term, Term::Group(_)) => break,
                _ => self.unknown(at),
            };
        }
        Ok(value)
    }

    /// Calls a function with `arguments`, then the operands, then what was piped into it.
    fn apply(
        &mut self,
        name: &str,
        mut arguments: Vec<Value>,
        (operands, piped): (&[Operand<'a>], Option<Value>),
        at: Span,
        dot: &Value,
        scope: &mut Scope<'a>,
    ) -> Result<Value, Stop> {
        let decisive = matches!(name, "and" | "or").then_some(name == "or");
        let decides = |heap: &Heap, value: &Value| decisive.is_some() && heap.is_true(value) == decisive;
        for operand in operands {
            let value = self.command(std::slice::from_ref(operand), None, dot, scope)?;
            if decides(&self.heap, &value) {
                return Ok(value);
            }
            arguments.push(value);
        }
        arguments.extend(piped);
        if decisive.is_some() {
            let undecided = arguments.iter().find(|value| self.heap.is_true(value).is_none());
            return Ok(undecided.or(arguments.last()).cloned().unwrap_or_default());
        }
        for argument in &arguments {
            self.heap.account_for(argument);
        }
        self.spend(VALUE_STEPS, at)?;
        let value = self.function(name, arguments, at)?;
        self.heap.account_for(&value);
        self.spend(0, at).map(|()| value)
    }

    fn function(&mut self, name: &str, mut arguments: Vec<Value>, at: Span) -> Result<Value, Stop> {
        let is_in_doubt = self.doubts > 0;
        match (name, &mut arguments[..]) {
            ("include", [name, dot]) => return Ok(self.include(name.as_str().unwrap_or_default(), dot, at)?.into()),
            ("tpl", [Value::Text(text), dot]) => return self.tpl(text, dot, at),
            ("required", [_, value]) if !matches!(value, Value::Null) && value.as_str() != Some("") => {
                return Ok(value.clone());
            }
            ("fail", [message]) => {
                match self.cause.clone() {
                    _ if is_in_doubt => {}
                    Some(blank) => self.blanks.push(blank),
                    None => self.failures.extend(string(message).map(|message| (at, message.clone()))),
                }
                return Ok(Traced::default().into());
            }
            ("set", [_, _, value]) if is_in_doubt => *value = Value::Unknown(Arc::new(self.hole(at))),
            _ => {}
        }
        // Sprig's `mustFirst` is `first`, but for how it fails.
        let lenient = name.strip_prefix("must").and_then(|rest| Some(rest.get(..1)?.to_lowercase() + &rest[1..]));
        let mut call = Call { heap: &mut self.heap, sources: self.sources, at, arguments: &arguments };
        let families = [logic::call, strings::call, maps::call, lists::call, numbers::call];
        let Some(value) = families.iter().find_map(|family| family(&mut call, lenient.as_deref().unwrap_or(name)))
        else {
            let cause = arguments.iter().find(|value| string(value).is_some() && known(value).is_none());
            return Ok(match cause {
                Some(cause) if name != "lookup" => Value::Unknown(Arc::new(self.hole_of(cause, at))),
                _ => self.unknown(at),
            });
        };
        if let ("index" | "get", [Value::Map(map), keys @ ..]) = (name, &arguments[..])
            && (matches!(value, Value::Null) || value.as_str() == Some(""))
        {
            let (path, keys) = (self.paths.get(&Arc::as_ptr(map)), keys.iter().filter_map(Value::as_str));
            let name = path.map_or("", String::as_str).to_owned() + &keys.collect::<Vec<_>>().join(".");
            self.unset = Some(Blank { name, is_settable: path.is_some() });
        }
        Ok(value)
    }

    /// One that is not there may be in a chart that is not among the files.
    fn include(&mut self, name: &str, dot: &Value, at: Span) -> Result<Traced, Stop> {
        match self.named.get(name) {
            Some(body) => self.run(body, dot, at),
            None => Ok(Traced::hole(name, at)),
        }
    }

    pub fn tpl(&mut self, text: &Traced, dot: &Value, at: Span) -> Result<Value, Stop> {
        if !text.as_str().contains("{{") {
            return Ok(text.clone().into());
        }
        self.spend(maps::FILE_STEPS + 2 * text.len(), at)?;
        let file = Draft::of(self.sources.file(at.file), text.clone(), String::new(), None).finish(self.sources);
        Ok(match go_template::parse(file) {
            Ok(template) => self.run(&template.body, dot, at)?.secret_if(text.is_secret()).into(),
            Err(_) => self.unknown(at),
        })
    }
}

/// Blocks, brackets and templates each nest up to a limit, and together they may outgrow a thread's stack.
fn with_stack<T>(work: impl FnOnce() -> T) -> T {
    stacker::maybe_grow(512 << 10, 4 << 20, work)
}
