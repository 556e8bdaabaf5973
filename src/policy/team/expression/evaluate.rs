//! Evaluates an expression to a value or to "unknown", within a budget of steps.

use std::sync::Arc;

use super::Value;
use super::term::{Expression, Loop, Term};
use super::value::Object;
use crate::policy::releases::{Holds, Releases};

/// For one assertion on one site: enough to compare every pair of 400 nodes.
const MOST_STEPS: usize = 3_000_000;

/// Why there is no value.
#[derive(Debug)]
pub enum Halt {
    /// The files do not give this field.
    Unknown(String),
    /// A clause on what went wrong.
    Failed(String),
    OutOfSteps,
}

/// A field of the model that a result depends on.
#[derive(Debug)]
pub struct Read<'e> {
    pub object: Arc<Object>,
    pub field: &'e str,
    pub value: Value,
}

pub struct Evaluator<'e> {
    releases: Releases,
    scope: Vec<Value>,
    reads: Vec<Read<'e>>,
    steps: usize,
}

impl<'e> Evaluator<'e> {
    pub fn new(site: Value, releases: Releases) -> Self {
        Self { releases, scope: vec![site], reads: Vec::new(), steps: 0 }
    }

    /// Puts the item of a `for-each` in scope.
    pub fn focus(&mut self, item: Option<Value>) {
        self.scope.truncate(1);
        self.scope.extend(item);
    }

    fn value(&mut self, expression: &'e Expression) -> Result<Value, Halt> {
        self.reads.clear();
        self.term(&expression.0)
    }

    pub fn holds(&mut self, expression: &'e Expression) -> Result<bool, Halt> {
        Ok(self.value(expression)?.is_true())
    }

    /// The value in words, for a message.
    pub fn shown(&mut self, expression: &'e Expression) -> String {
        let value = self.value(expression).and_then(|value| self.spend(value.weight()).map(|()| value));
        value.map_or_else(|_| "(unknown)".to_owned(), |value| value.to_string())
    }

    /// What decided the last result, in the order in which it was read.
    pub fn take_reads(&mut self) -> Vec<Read<'e>> {
        std::mem::take(&mut self.reads)
    }

    fn spend(&mut self, steps: usize) -> Result<(), Halt> {
        self.steps = self.steps.saturating_add(steps);
        if self.steps > MOST_STEPS { Err(Halt::OutOfSteps) } else { Ok(()) }
    }

    fn term(&mut self, term: &'e Term) -> Result<Value, Halt> {
        self.spend(1)?;
        match term {
            Term::Literal(value) => Ok(value.clone()),
            Term::Variable(depth) => Ok(self.scope[*depth].clone()),
            Term::List(items) => self.terms(items).map(Value::list),
            Term::Field(object, field) => self.field(object, field),
            Term::Has(object, field) => {
                let object = self.term(object)?;
                Ok(Value::Bool(matches!(object, Value::Object(object) if object.get(field).is_some())))
            }
            Term::Logic { decided_by, operands } => self.decide(*decided_by, operands, Self::term),
            Term::Choice(parts) => {
                let branch = if self.term(&parts[0])?.is_true() { &parts[1] } else { &parts[2] };
                self.term(branch)
            }
            Term::Loop(kind, parts) => self.repeat(*kind, &parts[0], &parts[1]),
            Term::Call(function, operands) => {
                let operands = self.terms(operands)?;
                let is_instant = matches!((function.name, &operands[0]), ("size" | "_[_]", Value::List(..)));
                self.spend(if is_instant {
                    0
                } else {
                    operands.iter().map(Value::weight).fold(0, usize::saturating_add)
                })?;
                let result = (function.apply)(&operands).map_err(Halt::Failed)?;
                self.spend(result.weight()).map(|()| result)
            }
            Term::Matches(subject, regex) => {
                let subject = self.term(subject)?;
                self.spend(subject.as_text().len())?;
                Ok(Value::Bool(regex.is_match(subject.as_text())))
            }
            Term::ReleaseIn(range) => match self.releases.within(*range) {
                Holds::Sometimes => Err(Halt::Unknown("release".to_owned())),
                holds => Ok(Value::Bool(holds.always())),
            },
        }
    }

    fn terms(&mut self, terms: &'e [Term]) -> Result<Vec<Value>, Halt> {
        terms.iter().map(|term| self.term(term)).collect()
    }

    fn field(&mut self, object: &'e Term, field: &'e str) -> Result<Value, Halt> {
        let unknown = || Halt::Unknown(field.to_owned());
        let Value::Object(object) = self.term(object)? else { return Err(unknown()) };
        let value = object.get(field).ok_or_else(unknown)?.clone();
        self.reads.push(Read { object, field, value: value.clone() });
        Ok(value)
    }

    /// As in CEL, one deciding operand outweighs any that are unknown or fail.
    fn decide<T>(
        &mut self,
        decided_by: bool,
        operands: impl IntoIterator<Item = T>,
        mut evaluate: impl FnMut(&mut Self, T) -> Result<Value, Halt>,
    ) -> Result<Value, Halt> {
        let (start, mut halt) = (self.reads.len(), None);
        for operand in operands {
            let own = self.reads.len();
            match evaluate(self, operand) {
                Ok(value) if value.is_true() == decided_by => {
                    self.reads.drain(start..own);
                    return Ok(value);
                }
                Ok(_) => {}
                Err(Halt::OutOfSteps) => return Err(Halt::OutOfSteps),
                // An unknown operand might have guarded the one that failed.
                Err(other) if !matches!(halt, Some(Halt::Unknown(_))) => halt = Some(other),
                Err(_) => {}
            }
        }
        halt.map_or(Ok(Value::Bool(!decided_by)), Err)
    }

    fn with(&mut self, item: &Value, body: &'e Term) -> Result<Value, Halt> {
        self.scope.push(item.clone());
        let result = self.term(body);
        self.scope.pop();
        result
    }

    fn repeat(&mut self, kind: Loop, list: &'e Term, body: &'e Term) -> Result<Value, Halt> {
        let list = self.term(list)?;
        if matches!(kind, Loop::All | Loop::Exists) {
            return self.decide(kind == Loop::Exists, list.items(), |this, item| this.with(item, body));
        }
        let mut kept = Vec::new();
        for item in list.items() {
            let before = self.reads.len();
            match self.with(item, body)? {
                mapped if kind == Loop::Map => kept.push(mapped),
                Value::Bool(true) => kept.push(item.clone()),
                _ => self.reads.truncate(before),
            }
        }
        Ok(if kind == Loop::ExistsOne { Value::Bool(kept.len() == 1) } else { Value::list(kept) })
    }
}
