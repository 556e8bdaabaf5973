//! Works out expressions. An unknown part leaves the other parts of a text or a collection known.

use std::rc::Rc;

use super::failure::{FUEL, OrUnknown, Outcome, Stop, beyond_us};
use super::machine::{Arguments, Machine, or_unknown};
use super::operators;
use super::syntax::{Argument, Expression};
use super::value::{Callable, Frame, Sought, Value};
use crate::expand::traced::Traced;

impl Machine<'_, '_, '_> {
    pub fn evaluate(&mut self, expression: &Expression) -> Outcome<Value> {
        let value = or_unknown(stacker::maybe_grow(256 << 10, 2 << 20, || self.value_of(expression)))?;
        // Whatever is done with a text looks through it for holes.
        self.work.spend(1 + value.origin().map_or(0, |text| text.len() / 128))?;
        Ok(value)
    }

    pub fn need(&mut self, expression: &Expression) -> Outcome<Value> {
        self.evaluate(expression).map(|value| self.needed(value))
    }

    pub fn test(&mut self, expression: &Expression) -> Outcome<Value> {
        self.evaluate(expression).map(|value| self.tested(value))
    }

    fn value_of(&mut self, expression: &Expression) -> Outcome<Value> {
        let here = || Some(Rc::new(Traced::written(".", self.at)));
        Ok(match expression {
            Expression::Unknown => Value::unknown("expression"),
            Expression::None => Value::None,
            Expression::Bool(truth) => Value::Bool(*truth, here()),
            Expression::Integer(number) => Value::Integer(*number, here()),
            Expression::Float(number) => Value::Float(*number, here()),
            Expression::Text(text) => {
                self.work.spend(text.len() / 8)?;
                Traced::written(text, self.at).into()
            }
            Expression::Name(name) => self.variable(name)?,
            Expression::List(items) => Value::list(items.iter().map(|it| self.need(it)).collect::<Outcome<Vec<_>>>()?),
            Expression::Map(entries) => {
                let entries = entries.iter().map(|(key, value)| Ok((self.need(key)?, self.need(value)?)));
                Value::map(entries.collect::<Outcome<Vec<_>>>()?)?
            }
            Expression::Item(parts) => {
                let (value, key) = (self.evaluate(&parts[0])?, self.need(&parts[1])?);
                self.item(&value, &key)?
            }
            Expression::Slice(parts) => {
                let value = self.need(&parts[0])?;
                let mut bound = |index: usize| match self.need(&parts[index])? {
                    Value::None => Ok(None),
                    bound => bound.integer().map(Some),
                };
                let (start, end, step) = (bound(1)?, bound(2)?, bound(3)?);
                self.weigh(&value)?;
                operators::slice(&value, start, end, step.unwrap_or(1))?
            }
            Expression::Call(callee, arguments) => self.call(callee, arguments)?,
            Expression::Filter(value, name, arguments) => {
                let (value, arguments) = (self.evaluate(value)?, self.arguments(arguments)?);
                self.filter(name, value, &arguments)?
            }
            Expression::Test(value, name, arguments) => {
                let (value, arguments) = (self.evaluate(value)?, self.arguments(arguments)?);
                self.passes(name, value, &arguments)?.into()
            }
            Expression::Not(inner) => (!self.test(inner)?.truth()?).into(),
            Expression::Binary(operator @ ("and" | "or"), parts) => self.either(*operator == "or", parts)?,
            Expression::Binary(operator, parts) => {
                let mut operand = |part| match *operator {
                    "==" | "!=" | "in" => self.test(part),
                    _ => self.need(part),
                };
                let (left, right) = (operand(&parts[0])?, operand(&parts[1])?);
                self.binary(operator, &left, &right)?
            }
            Expression::Choice(parts, otherwise) => match (self.test(&parts[0])?.truth(), otherwise) {
                (Ok(true), _) => self.evaluate(&parts[1])?,
                (Ok(false), Some(otherwise)) => self.evaluate(otherwise)?,
                (Ok(false), None) => Value::undefined("", Sought::Nothing),
                (Err(stop), _) => return Err(self.skipping(expression, stop)),
            },
        })
    }

    /// `and` or `or`. The right side may settle it where the left is unknown.
    fn either(&mut self, settles: bool, [left, right]: &[Expression; 2]) -> Outcome<Value> {
        let first = self.test(left)?;
        match first.truth() {
            Ok(truth) if truth == settles => Ok(first),
            Ok(_) => self.evaluate(right),
            Err(stop) if right.changes().is_some() || settles => Err(self.skipping(right, stop)),
            Err(stop) => {
                // Jinja may never get to the right side, so what that lacks is no fault.
                let (missing, lacks) = (self.work.notes.missing.len(), self.lacks.len());
                let second = self.evaluate(right)?;
                self.work.notes.missing.truncate(missing);
                self.lacks.truncate(lacks);
                if matches!(second, Value::Bool(false, _)) { Ok(second) } else { Err(stop) }
            }
        }
    }

    /// An expression that may or may not run leaves what it changes unknown.
    fn skipping(&mut self, expression: &Expression, stop: Stop) -> Stop {
        if let (Some(name), Stop::Unknown(cause)) = (expression.changes(), &stop) {
            self.forget(name, cause);
        }
        stop
    }

    /// Makes a variable unknown in the frame that holds it.
    pub fn forget(&mut self, name: &str, cause: &Rc<str>) {
        let holder = self.frames.iter().rposition(|frame| frame.contains_key(name)).unwrap_or(0);
        self.frames[holder].insert(name.to_owned(), Value::Unknown(cause.clone()));
    }

    pub fn binary(&mut self, operator: &str, left: &Value, right: &Value) -> Outcome<Value> {
        match (operator, right) {
            ("in", Value::Map(map)) => return Ok(map.0.borrow().contains_key(&left.key()?).into()),
            ("in", Value::Lazy(_)) => {
                let found = self.item(right, left)?;
                return self.passes("defined", found, &Arguments::default()).map(Value::from);
            }
            _ => {}
        }
        self.weigh(left)?;
        self.weigh(right)?;
        let value = operators::binary(operator, left, right, self.at)?;
        if matches!(operator, "*" | "%") {
            self.work.spend(value.size()?)?;
        }
        Ok(value)
    }

    pub fn item(&mut self, value: &Value, key: &Value) -> Outcome<Value> {
        let lacking = |sought| Ok(Value::undefined(&key.key()?, sought));
        let nth = |length: usize| operators::index(key.integer().ok()?, length);
        match (value, key.known()) {
            (Value::Undefined(lack), _) if self.style.is_lenient && !matches!(lack.sought, Sought::Nothing) => {
                Ok(self.needed(value.clone()))
            }
            (Value::Undefined(_) | Value::Unknown(_), _) => Ok(value.clone()),
            // The name of a host may have an unknown part.
            (Value::Lazy(names), _) if matches!(key, Value::Text(_)) => {
                names.clone().get(key.string(self.at).as_str(), self.work)
            }
            (_, Err(stop)) => Err(stop),
            (Value::Map(map), _) => value.get(&key.key()?).map_or_else(|| lacking(Sought::Key(map.clone())), Ok),
            (Value::List(list), _) => {
                let list = list.0.borrow();
                nth(list.len()).map_or_else(|| lacking(Sought::Other), |index| Ok(list[index].clone()))
            }
            (Value::Text(_), Ok(Value::Integer(..))) => {
                self.weigh(value)?;
                let characters = value.items()?;
                nth(characters.len()).map_or_else(|| lacking(Sought::Other), |index| Ok(characters[index].clone()))
            }
            _ => lacking(Sought::Other),
        }
    }

    /// An item by a path such as `network.addresses.0`.
    pub fn attribute(&mut self, value: &Value, path: &Value) -> Outcome<Value> {
        path.key()?.split('.').try_fold(value.clone(), |value, key| {
            self.work.spend(1)?;
            let key = key.parse().map_or_else(|_| Value::plain(key), Value::count);
            or_unknown(self.item(&value, &key))
        })
    }

    fn arguments(&mut self, written: &[Argument]) -> Outcome<Arguments> {
        let mut arguments = Arguments::default();
        for (name, expression) in written {
            let value = self.evaluate(expression)?;
            match name {
                Some(name) => arguments.named.push((name.clone(), value)),
                None => arguments.positional.push(value),
            }
        }
        Ok(arguments)
    }

    /// The arguments of something that needs all of them, each paid for.
    pub fn all_needed(&mut self, arguments: &Arguments) -> Outcome<Arguments> {
        arguments.all().try_for_each(|value| self.weigh(value))?;
        Ok(Arguments {
            positional: arguments.positional.iter().map(|value| self.needed(value.clone())).collect(),
            named: arguments.named.iter().map(|(name, value)| (name.clone(), self.needed(value.clone()))).collect(),
        })
    }

    fn call(&mut self, callee: &Expression, written: &[Argument]) -> Outcome<Value> {
        let arguments = self.arguments(written)?;
        match callee {
            Expression::Item(parts) => {
                let (value, name) = (self.need(&parts[0])?, self.need(&parts[1])?.key()?);
                if let Some(Value::Macro(callable)) = value.get(&name) {
                    return self.invoke(&callable, &arguments);
                }
                let result = self.method(&value, &name, &arguments);
                match (&result, callee.root()) {
                    (Err(Stop::Unknown(cause)), Some(root)) if Expression::is_changing(&name) => {
                        self.forget(root, cause);
                        // These give nothing, whatever they change.
                        if matches!(&*name, "pop" | "setdefault") { result } else { Ok(Value::None) }
                    }
                    _ => result,
                }
            }
            Expression::Name(name) => match &**name {
                "range" | "dict" | "namespace" | "lookup" | "query" | "q" => {
                    let arguments = self.all_needed(&arguments)?;
                    self.function(name, &arguments)
                }
                _ => match self.variable(name)? {
                    Value::Macro(callable) => self.invoke(&callable, &arguments),
                    _ => Ok(Value::unknown(name)),
                },
            },
            _ => Err(beyond_us(())),
        }
    }

    fn function(&mut self, name: &str, arguments: &Arguments) -> Outcome<Value> {
        match name {
            "range" => {
                let numbers = arguments.positional.iter().map(Value::integer).collect::<Outcome<Vec<_>>>()?;
                let (start, end, step) = match numbers[..] {
                    [end] => (0, end, 1),
                    [start, end] => (start, end, 1),
                    [start, end, step] if step != 0 => (start, end, step),
                    _ => return Err(beyond_us(())),
                };
                // Each number leads back to where the count begins.
                let first =
                    Value::count(0).made_of(self.at, arguments.positional.first().filter(|_| numbers.len() > 1));
                let from = first.origin().cloned().map(Rc::new).filter(|_| numbers.len() > 1);
                let all = std::iter::successors(Some(start), |number| number.checked_add(step));
                let all: Vec<i64> =
                    all.take_while(|&it| if step > 0 { it < end } else { it > end }).take(FUEL + 1).collect();
                self.work.spend(all.len())?;
                Ok(Value::list(all.into_iter().map(|number| Value::Integer(number, from.clone()))))
            }
            "dict" | "namespace" => {
                let mut entries = match arguments.positional.first() {
                    Some(map @ Value::Map(_)) => map.entries()?.into_values().collect(),
                    Some(pairs) => pairs.items()?.iter().map(pair).collect::<Outcome<_>>()?,
                    None => Vec::new(),
                };
                entries.extend(arguments.named.iter().map(|(key, value)| (Value::plain(key), value.clone())));
                Value::map(entries)
            }
            _ => self.lookup(name != "lookup", arguments),
        }
    }

    fn invoke(&mut self, callable: &Callable, arguments: &Arguments) -> Outcome<Value> {
        let module = callable.module.clone().or(self.module.clone());
        let outer =
            (std::mem::replace(&mut self.floor, self.frames.len()), std::mem::replace(&mut self.module, module));
        let result = self.framed(Frame::default(), |machine| {
            machine.within(callable.template.clone(), |machine| {
                for (index, (name, default)) in callable.definition.parameters.iter().enumerate() {
                    let value = match (arguments.get(index, name), default) {
                        (Some(value), _) => value.clone(),
                        (None, Some(default)) => machine.evaluate(default)?,
                        (None, None) => Value::undefined(name, Sought::Other),
                    };
                    machine.bind(name, value);
                }
                machine.captured(|machine| machine.run(&callable.definition.body))
            })
        });
        (self.floor, self.module) = outer;
        Ok(result?.0.into())
    }
}

fn pair(value: &Value) -> Outcome<(Value, Value)> {
    let [key, value] = <[Value; 2]>::try_from(value.items()?).ok().or_unknown()?;
    Ok((key, value))
}
