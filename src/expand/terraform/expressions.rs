//! Operators, paths, loops and calls.

use std::sync::Arc;

use hcl_edit::expr::BinaryOperator as Operator;
use indexmap::IndexMap;

use super::evaluator::{Evaluator, MOST_DEPTH, Scope, VALUE_STEPS};
use super::syntax::{Expr, For, Kind, Loop, Step};
use super::values::{self, Evaluated, Failure, boolean, computed_number, integer, unknown};
use crate::expand::traced::Traced;
use crate::expand::value::Value;
use crate::finding::Defect;
use crate::source::{Span, liveness, spelling};

impl Evaluator<'_, '_> {
    /// Outside `try` and `can`, it fails only at a limit: whatever else goes wrong is an unknown value.
    pub fn evaluate(&mut self, expression: &Expr, scope: &Scope) -> Evaluated {
        let at = expression.span;
        self.spend(VALUE_STEPS / 2, at)?;
        self.at_most(self.depth, MOST_DEPTH, "expressions that wait for each other", at)?;
        self.depth += 1;
        let result = self.value_of(expression, scope);
        self.depth -= 1;
        self.recover(result, at)
    }

    pub fn recover(&mut self, result: Evaluated, at: Span) -> Evaluated {
        match result {
            Err(Failure::Unknown(hole)) => Ok(Value::Unknown(Arc::new(hole))),
            Err(Failure::Invalid) if !self.is_trying => Ok(unknown("expression", at)),
            Err(Failure::Refused(message, culprit)) if !self.is_trying => {
                self.report(message, at, culprit);
                Ok(unknown("expression", at))
            }
            result => result,
        }
    }

    /// A default may be meant to be overridden, so only a variable file or the expression itself is blamed.
    fn report(&mut self, message: String, at: Span, culprit: Option<Span>) {
        let is_set = |place: &Span| {
            let path = &self.sources.file(place.file).path;
            *place == at || (path.contains(".tfvars") && !liveness::is_sample(path))
        };
        let Some(culprit) = culprit.filter(is_set) else { return };
        if self.plan.defects.iter().all(|known| known.span() != culprit) {
            let defect = Defect::of("terraform/evaluation-fails", message, culprit, "written here");
            let defect = if culprit == at { defect } else { defect.label(at, "Terraform would stop here") };
            self.plan
                .defects
                .push(defect.help("`terraform plan` would fail. Correct the value, or what depends on it."));
        }
    }

    fn value_of(&mut self, expression: &Expr, scope: &Scope) -> Evaluated {
        let at = expression.span;
        match &expression.kind {
            Kind::Literal(value) => Ok(value.clone()),
            Kind::List(items) => items.iter().map(|item| self.evaluate(item, scope)).collect(),
            Kind::Object(entries) => {
                let entry = |(key, value): &(Expr, Expr)| {
                    let key = values::text(&self.evaluate(key, scope)?)?.clone();
                    self.spend(key.footprint() / 4, at)?;
                    let value = self.evaluate(value, scope)?.under_name(key.as_str());
                    Ok((key, value))
                };
                entries.iter().map(entry).collect()
            }
            Kind::Template(parts) => self.fill(parts, scope, at).map(Value::from),
            Kind::Name(name) => self.reference(name, &[], scope, at),
            Kind::Path(start, steps) => match &start.kind {
                Kind::Name(name) => self.reference(name, steps, scope, at),
                _ => self.evaluate(start, scope).and_then(|start| self.follow(start, steps, scope, at)),
            },
            Kind::Call { name, arguments, .. } if name == "try" || name == "can" => {
                self.attempt(name, arguments, scope)
            }
            Kind::Call { name, arguments, spreads_last } => {
                let mut given =
                    arguments.iter().map(|argument| self.evaluate(argument, scope)).collect::<Evaluated<Vec<_>>>()?;
                if let Some(last) = given.pop_if(|_| *spreads_last) {
                    given.extend_from_slice(values::list(&last)?);
                }
                self.call(name, &given, at)
            }
            Kind::Not(inner) => Ok(boolean(!values::truth(&self.evaluate(inner, scope)?)?)),
            Kind::Negative(inner) => {
                let inner = self.evaluate(inner, scope)?;
                computed_number(-values::number(&inner)?, at, &[inner])
            }
            Kind::Binary(operator, sides) => self.binary(*operator, sides, scope, at),
            Kind::Conditional(parts) => {
                let holds = values::truth(&self.evaluate(&parts[0], scope)?)?;
                self.evaluate(&parts[if holds { 1 } else { 2 }], scope)
            }
            Kind::For(each) => self.comprehension(each, scope),
        }
    }

    fn attempt(&mut self, name: &str, arguments: &[Expr], scope: &Scope) -> Evaluated {
        let was_trying = std::mem::replace(&mut self.is_trying, true);
        let mut results = arguments.iter().map(|argument| self.evaluate(argument, scope));
        let first = results.find(|result| matches!(result, Ok(_) | Err(Failure::Stopped)));
        self.is_trying = was_trying;
        match first.transpose()? {
            Some(value @ Value::Unknown(_)) => Ok(value),
            value if name == "can" => Ok(boolean(value.is_some())),
            value => value.ok_or(Failure::Invalid),
        }
    }

    fn binary(&mut self, operator: Operator, sides: &[Expr; 2], scope: &Scope, at: Span) -> Evaluated {
        let left = self.evaluate(&sides[0], scope)?;
        if matches!(operator, Operator::And | Operator::Or) {
            let (deciding, left) = (operator == Operator::Or, values::truth(&left));
            if left.as_ref().is_ok_and(|&left| left == deciding) {
                return Ok(boolean(deciding));
            }
            let right = values::truth(&self.evaluate(&sides[1], scope)?)?;
            return Ok(boolean(if right == deciding { deciding } else { left? }));
        }
        let both = [left, self.evaluate(&sides[1], scope)?];
        if matches!(operator, Operator::Eq | Operator::NotEq) {
            both.iter().try_for_each(|side| self.weigh(side, 0, at))?;
            return Ok(boolean(values::are_equal(&both[0], &both[1])? == (operator == Operator::Eq)));
        }
        let (a, b) = (values::number(&both[0])?, values::number(&both[1])?);
        let number = match operator {
            Operator::Less => return Ok(boolean(a < b)),
            Operator::LessEq => return Ok(boolean(a <= b)),
            Operator::Greater => return Ok(boolean(a > b)),
            Operator::GreaterEq => return Ok(boolean(a >= b)),
            Operator::Plus => a + b,
            Operator::Minus => a - b,
            Operator::Mul => a * b,
            Operator::Div => a / b,
            _ => a % b,
        };
        self.spend(VALUE_STEPS, at)?;
        computed_number(number, at, &both)
    }

    /// The keys and values of a collection, in Terraform's order.
    pub fn pairs(&mut self, collection: &Value, at: Span) -> Evaluated<Vec<(Value, Value)>> {
        let pairs: Vec<_> = match collection {
            Value::List(items) if self.is_set(collection) => {
                items.iter().map(|item| (item.clone(), item.clone())).collect()
            }
            Value::List(items) => (0..).map(integer).zip(items.iter().cloned()).collect(),
            _ => values::entries(collection)?
                .iter()
                .map(|entry| (Value::Text(entry.key.clone()), entry.value.clone()))
                .collect(),
        };
        self.spend(pairs.len() * VALUE_STEPS, at)?;
        Ok(pairs)
    }

    /// The scope of each turn of a loop.
    pub fn turns(&mut self, over: &Loop, scope: &Scope) -> Evaluated<Vec<Scope>> {
        let collection = self.evaluate(&over.collection, scope)?;
        let turn = |(key, value)| {
            let scope = scope.with(&over.value_name, value);
            over.key_name.as_ref().map_or_else(|| scope.clone(), |name| scope.with(name, key))
        };
        Ok(self.pairs(&collection, over.collection.span)?.into_iter().map(turn).collect())
    }

    fn comprehension(&mut self, each: &For, scope: &Scope) -> Evaluated {
        let (mut items, mut groups) = (Vec::new(), IndexMap::<String, (Traced, Vec<Value>)>::new());
        for scope in self.turns(&each.over, scope)? {
            if let Some(condition) = &each.condition
                && !values::truth(&self.evaluate(condition, &scope)?)?
            {
                continue;
            }
            let value = self.evaluate(&each.value, &scope)?;
            let Some(key) = &each.key else {
                items.push(value);
                continue;
            };
            let (at, key) = (key.span, values::text(&self.evaluate(key, &scope)?)?.clone());
            self.spend(key.footprint() / 4, at)?;
            let (key, group) = groups
                .entry(key.as_str().to_owned())
                .and_modify(|(old, _)| *old = key.clone())
                .or_insert((key, Vec::new()));
            if !group.is_empty() && !each.groups && !key.is_unknown() {
                return Err(Failure::Refused(format!("two items give the key `{}`", key.as_str()), key.place()));
            }
            group.push(value);
        }
        let entry = |(key, mut group): (Traced, Vec<Value>)| {
            (key, if each.groups { group.into_iter().collect() } else { group.swap_remove(0) })
        };
        Ok(if each.key.is_some() { groups.into_values().map(entry).collect() } else { items.into_iter().collect() })
    }

    pub fn follow(&mut self, mut value: Value, mut steps: &[Step], scope: &Scope, at: Span) -> Evaluated {
        while let Some((step, rest)) = steps.split_first() {
            steps = rest;
            value = match step {
                _ if matches!(value, Value::Unknown(_)) => break,
                Step::Attribute(name) => member(&value, name, at)?,
                Step::DottedIndex(position) => index(&value, &integer(*position as usize), at)?,
                Step::Index(key) => index(&value, &self.evaluate(key, scope)?, at)?,
                Step::Splat { is_full } => {
                    let is_dotted = |step: &&Step| matches!(step, Step::Attribute(_) | Step::DottedIndex(_));
                    let (inner, after) =
                        rest.split_at(if *is_full { rest.len() } else { rest.iter().take_while(is_dotted).count() });
                    steps = after;
                    let items = match &value {
                        Value::Null | Value::List(_) => value.items(),
                        _ => std::slice::from_ref(&value),
                    };
                    self.spend((items.len() + 1) * VALUE_STEPS, at)?;
                    self.at_most(self.depth, MOST_DEPTH, "expressions that wait for each other", at)?;
                    self.depth += 1;
                    let each = |item: &Value| {
                        let followed = self.follow(item.clone(), inner, scope, at);
                        self.recover(followed, at)
                    };
                    let all: Evaluated = items.iter().map(each).collect();
                    self.depth -= 1;
                    all?
                }
            };
        }
        Ok(value)
    }
}

pub fn member(value: &Value, name: &str, at: Span) -> Evaluated {
    match value.get(name) {
        Some(found) => Ok(found.clone()),
        None if values::open_key(value).is_some() => Ok(unknown(name, at)),
        None => Err(values::mismatch(value)),
    }
}

fn index(value: &Value, key: &Value, at: Span) -> Evaluated {
    let Value::List(items) = value else { return member(value, values::known(key)?, at) };
    let position = usize::try_from(values::whole_number(key)?).map_err(|_| Failure::Invalid)?;
    items.get(position).cloned().ok_or_else(|| {
        let message = format!(
            "the list has {}, and item number {} is needed",
            spelling::count(items.len(), "item"),
            position + 1
        );
        Failure::Refused(message, values::place(value))
    })
}
