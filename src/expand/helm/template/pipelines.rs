//! Works out pipelines: their operands, fields and calls.

use std::sync::Arc;

use super::call::{Call, known, string};
use super::heap::{Heap, VALUE_STEPS};
use super::holes::Blank;
use super::machine::{Machine, Scope, Stop, with_stack};
use super::{lists, logic, maps, numbers, strings};
use crate::expand::draft::Draft;
use crate::expand::traced::Traced;
use crate::expand::value::Value;
use crate::formats::go_template::{self, Operand, Pipeline, Term};
use crate::source::Span;

const METHODS: [&str; 6] = ["AsConfig", "AsMap", "Get", "GetBytes", "Glob", "Lines"];
/// These deal with a value that is not given, so that it is not missed.
const FALLBACKS: [&str; 4] = ["coalesce", "default", "or", "ternary"];

impl<'a> Machine<'_, 'a> {
    pub(super) fn pipeline(
        &mut self,
        pipeline: &Pipeline<'a>,
        dot: &Value,
        scope: &mut Scope<'a>,
    ) -> Result<Value, Stop> {
        let value = self.commands(pipeline, dot, scope)?;
        self.bind(pipeline, [value.clone()], scope);
        Ok(value)
    }

    pub(super) fn commands(
        &mut self,
        pipeline: &Pipeline<'a>,
        dot: &Value,
        scope: &mut Scope<'a>,
    ) -> Result<Value, Stop> {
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
    pub(super) fn include(&mut self, name: &str, dot: &Value, at: Span) -> Result<Traced, Stop> {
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
        let file = Draft::scratch(self.sources, self.sources.file(at.file), text.clone());
        Ok(match go_template::parse(file) {
            Ok(template) => self.run(&template.body, dot, at)?.secret_if(text.is_secret()).into(),
            Err(_) => self.unknown(at),
        })
    }
}
