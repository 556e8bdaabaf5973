//! Runs statements. No branch is guessed: a block that depends on something unknown leaves a hole.

use std::rc::Rc;

use super::failure::{BYTES_PER_STEP, OrUnknown, Outcome, Stop, beyond_us};
use super::machine::Machine;
use super::markers;
use super::syntax::{self, Action, Expression, Loop, Statement, Template};
use super::value::{Callable, Frame, Sought, Value};
use crate::expand::traced::Traced;
use crate::source::File;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Flow {
    Next,
    Break,
    Continue,
}

impl<'a> Machine<'_, '_, 'a> {
    /// It is unknown only if it may or may not leave its loop.
    pub fn run(&mut self, body: &[Statement]) -> Outcome<Flow> {
        for statement in body {
            match stacker::maybe_grow(256 << 10, 2 << 20, || self.statement(statement)) {
                Ok(Flow::Next) => {}
                Err(Stop::Unknown(cause)) => {
                    let marker = markers::marker(statement, &self.template, &self.out, &cause, self.style.is_yaml);
                    self.write(&Traced::written(marker, self.at))?;
                    if self.forget_effects(statement, &cause, false)? {
                        return Err(Stop::Unknown(cause));
                    }
                }
                other => return other,
            }
        }
        Ok(Flow::Next)
    }

    fn write(&mut self, text: &Traced) -> Outcome<()> {
        self.work.spend(1 + text.weight())?;
        self.out.push(text);
        Ok(())
    }

    fn statement(&mut self, Statement { range, action }: &Statement) -> Outcome<Flow> {
        if !matches!(action, Action::Text) {
            self.enter(range);
        }
        match action {
            Action::Text => self.write(&self.template.source.slice(range.clone()))?,
            Action::Show(expression) => {
                let value = self.need(expression)?;
                self.show(&value, expression.changes().is_some())?;
            }
            Action::Do(expression) => drop(self.evaluate(expression)?),
            Action::If(branches) => {
                for branch in branches {
                    self.enter(&branch.tag);
                    if self.test(&branch.condition)?.truth()? {
                        return self.run(&branch.body);
                    }
                }
            }
            Action::For(each) => self.repeat(each)?,
            Action::Set(target, expression) => {
                let value = self.evaluate(expression)?;
                self.assign(target, value)?;
            }
            Action::Capture(target, body) => {
                let text = self.captured(|machine| machine.run(body))?;
                self.assign(target, text.into())?;
            }
            Action::Scoped(body) => return Ok(self.framed(Frame::default(), |machine| machine.run(body))?.0),
            Action::Macro(definition) => {
                let callable =
                    Callable { definition: definition.clone(), template: self.template.clone(), module: None };
                self.bind(&definition.name, Value::Macro(Rc::new(callable)));
            }
            Action::Include(path) => {
                let template = self.named_template(path)?;
                self.run_whole(template, Frame::default())?;
            }
            Action::Import(path, names) => self.import(path, names)?,
            Action::Break => return Ok(Flow::Break),
            Action::Continue => return Ok(Flow::Continue),
            Action::Unsupported(_) => return Err(beyond_us(())),
        }
        Ok(Flow::Next)
    }

    fn show(&mut self, value: &Value, is_effect: bool) -> Outcome<()> {
        self.weigh(value)?;
        if value.known().is_ok() {
            self.filled.insert(self.at);
        }
        self.printed.extend(value.is_collection().then(|| value.clone()).filter(|_| self.printed.len() < 2));
        match value {
            // Jinja itself prints `None`, which is what a parameter that was left for later gives.
            Value::None if self.style.is_lenient && !is_effect => self.write(&Traced::hole("empty_parameter", self.at)),
            Value::None => Ok(()),
            _ => self.write(&value.string(self.at).shown_by(self.at)),
        }
    }

    fn repeat(&mut self, each: &Loop) -> Outcome<()> {
        let (mut items, at) = (self.test(&each.items)?.items()?, self.at);
        self.work.spend(items.len())?;
        if let Some(condition) = &each.condition {
            for item in std::mem::take(&mut items) {
                let holds = self.framed(Frame::default(), |machine| {
                    machine.assign(&each.target, item.clone())?;
                    machine.test(condition)?.truth()
                });
                items.extend(holds?.0.then_some(item));
            }
        }
        if items.is_empty() {
            self.run(&each.otherwise)?;
        }
        for (index, item) in items.iter().enumerate() {
            self.at = at;
            let (flow, _) = self.framed(Frame::default(), |machine| {
                machine.assign(&each.target, item.clone())?;
                if each.reads_loop {
                    machine.work.spend(4)?;
                    machine.bind("loop", position(&items, index));
                }
                machine.run(&each.body)
            })?;
            if flow == Flow::Break {
                break;
            }
        }
        Ok(())
    }

    fn assign(&mut self, target: &Expression, value: Value) -> Outcome<()> {
        match target {
            Expression::Name(name) => self.bind(name, value),
            Expression::List(targets) => {
                self.weigh(&value)?;
                let items = value.items().ok().filter(|items| items.len() == targets.len());
                let unknown =
                    || if let Value::Unknown(_) = value { value.clone() } else { Value::unknown("expression") };
                for (index, target) in targets.iter().enumerate() {
                    self.assign(target, items.as_ref().map_or_else(unknown, |items| items[index].clone()))?;
                }
            }
            Expression::Item(parts) => {
                let (holder, key, value) = (self.need(&parts[0])?, self.need(&parts[1])?, value.copy(self.work)?);
                if let Value::Map(map) = holder {
                    map.0.borrow_mut().insert(key.key()?, (key, value));
                }
            }
            _ => {}
        }
        Ok(())
    }

    /// Makes all that a statement could have set or changed unknown. True if it could leave its loop.
    fn forget_effects(&mut self, statement: &Statement, cause: &Rc<str>, is_inner: bool) -> Outcome<bool> {
        self.work.spend(1 + statement.range.len() / BYTES_PER_STEP)?;
        let expressions = match &statement.action {
            Action::Show(expression) | Action::Do(expression) | Action::Set(_, expression) => vec![expression],
            Action::If(branches) => branches.iter().map(|branch| &branch.condition).collect(),
            _ => Vec::new(),
        };
        expressions.into_iter().filter_map(Expression::changes).for_each(|name| self.forget(name, cause));
        match &statement.action {
            // What a loop sets stays inside it, unless it is part of a namespace.
            Action::Set(target @ Expression::Item(_), _) => {
                if let Value::Map(_) = self.variable(target.root().unwrap_or_default())? {
                    self.assign(target, Value::Unknown(cause.clone()))?;
                }
            }
            _ if is_inner => {}
            Action::Set(target, _) | Action::Capture(target, _) => {
                self.assign(target, Value::Unknown(cause.clone()))?
            }
            Action::Import(_, names) => {
                names.iter().for_each(|(_, name)| self.bind(name, Value::Unknown(cause.clone())))
            }
            Action::Macro(definition) => self.bind(&definition.name, Value::Unknown(cause.clone())),
            Action::Break | Action::Continue => return Ok(true),
            _ => {}
        }
        let (is_inner, mut leaves) = (is_inner || matches!(statement.action, Action::For(_)), false);
        for inner in statement.bodies().into_iter().flatten() {
            leaves |= self.forget_effects(inner, cause, is_inner)?;
        }
        Ok(leaves)
    }

    fn named_template(&mut self, path: &Expression) -> Outcome<Rc<Template>> {
        let path = self.need(path)?.string(self.at);
        self.compile(self.work.find(path.as_str(), "templates").or_unknown()?, self.style.keeps_last_line_feed)
    }

    /// A template that this one uses. Unless it `is_whole`, it is without its last line feed.
    pub fn compile(&mut self, file: &'a File, is_whole: bool) -> Outcome<Rc<Template>> {
        self.work.spend(20 + file.text.len() / BYTES_PER_STEP)?;
        if !self.work.notes.parts.contains(&file.id) {
            self.work.notes.parts.push(file.id);
        }
        let (source, style) = syntax::with_header(file, syntax::Style { has_raw_strings: false, ..self.style });
        let source = source.part(source.as_str().strip_suffix('\n').filter(|_| !is_whole).unwrap_or(source.as_str()));
        syntax::parse(source, style).map(Rc::new).ok().filter(|_| !style.has_own_marks).or_unknown()
    }

    /// Gives what it has set.
    pub fn run_whole(&mut self, template: Rc<Template>, frame: Frame) -> Outcome<Frame> {
        let run = |machine: &mut Self| machine.within(template.clone(), |machine| machine.run(&template.body));
        Ok(self.framed(frame, run)?.1)
    }

    fn import(&mut self, path: &Expression, names: &[(String, String)]) -> Outcome<()> {
        let (template, mut module) = (self.named_template(path)?, Rc::default());
        self.captured(|machine| machine.run_whole(template, Frame::default()).map(|frame| module = Rc::new(frame)))?;
        let exported = |value: &Value| match value {
            Value::Macro(callable) => {
                let Callable { definition, template, .. } = &**callable;
                let module = callable.module.clone().or(Some(module.clone()));
                Value::Macro(Rc::new(Callable { definition: definition.clone(), template: template.clone(), module }))
            }
            _ => value.clone(),
        };
        for (own, name) in names {
            let whole = || Value::record(module.iter().map(|(name, value)| (name.as_str(), exported(value))));
            let part = || module.get(own).map_or_else(|| Value::unknown(own), exported);
            self.bind(name, if own.is_empty() { whole() } else { part() });
        }
        Ok(())
    }
}

/// `loop`.
fn position(items: &[Value], index: usize) -> Value {
    let neighbour = |index| items.get(index).cloned().unwrap_or_else(|| Value::undefined("loop", Sought::Other));
    Value::record([
        ("index", Value::count(index + 1)),
        ("index0", Value::count(index)),
        ("revindex", Value::count(items.len() - index)),
        ("revindex0", Value::count(items.len() - index - 1)),
        ("first", (index == 0).into()),
        ("last", (index + 1 == items.len()).into()),
        ("length", Value::count(items.len())),
        ("previtem", neighbour(index.wrapping_sub(1))),
        ("nextitem", neighbour(index + 1)),
    ])
}
