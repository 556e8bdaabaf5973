//! Python's methods of strings, lists and mappings.

use super::failure::{OrUnknown, Outcome, beyond_us};
use super::filters::flattened;
use super::machine::{Arguments, Machine};
use super::value::{List, Map, Value};
use super::{formats, operators};

impl Machine<'_, '_, '_> {
    pub fn method(&mut self, value: &Value, name: &str, given: &Arguments) -> Outcome<Value> {
        let arguments = self.all_needed(given)?;
        match (value, name) {
            (Value::Map(_) | Value::Lazy(_), "get") => {
                let found = self.item(value, arguments.positional.first().or_unknown()?)?;
                Ok(if found.is_undefined() {
                    arguments.positional.get(1).cloned().unwrap_or(Value::None)
                } else {
                    found
                })
            }
            (Value::Map(_) | Value::Lazy(_), "keys" | "values" | "items" | "iteritems") => {
                let keys = value.items()?;
                self.work.spend(keys.len())?;
                let item = |key: Value| match name {
                    "keys" => Ok(key),
                    "values" => self.item(value, &key),
                    _ => self.item(value, &key).map(|value| Value::list([key, value])),
                };
                keys.into_iter().map(item).collect::<Outcome<Vec<_>>>().map(Value::list)
            }
            (Value::Map(_) | Value::List(_), "copy") => value.copy(self.work),
            (Value::Map(map), _) => self.of_map(map, name, &arguments),
            (Value::List(list), _) => self.of_list(list, name, &arguments.positional),
            (Value::Text(_), _) => self.of_text(value, name, arguments),
            _ => Err(value.unfit()),
        }
    }

    fn of_map(&mut self, map: &Map, name: &str, arguments: &Arguments) -> Outcome<Value> {
        let copies = arguments.positional.iter().map(|value| value.copy(self.work)).collect::<Outcome<Vec<_>>>()?;
        let named = Value::record(arguments.named.iter().map(|(key, value)| (key.as_str(), value.clone())));
        let named = named.copy(self.work)?.entries()?;
        let mut entries = map.0.borrow_mut();
        match (name, &copies[..]) {
            ("update", [] | [_]) => {
                entries.extend(copies.first().map(Value::entries).transpose()?.into_iter().flatten().chain(named));
            }
            ("__setitem__", [key, value]) => drop(entries.insert(key.key()?, (key.clone(), value.clone()))),
            ("setdefault", [key, value]) => {
                return Ok(entries.entry(key.key()?).or_insert((key.clone(), value.clone())).1.clone());
            }
            ("pop", [key, default @ ..]) => {
                return entries
                    .shift_remove(&key.key()?)
                    .map(|(_, value)| value)
                    .or(default.first().cloned())
                    .or_unknown();
            }
            _ => return Err(beyond_us(())),
        }
        Ok(Value::None)
    }

    fn of_list(&mut self, list: &List, name: &str, arguments: &[Value]) -> Outcome<Value> {
        let copies = arguments.iter().map(|value| value.copy(self.work)).collect::<Outcome<Vec<_>>>()?;
        let length = list.0.borrow().len();
        self.work.spend(if name == "append" { 1 } else { length / 8 })?;
        let place_of = |sought: &Value| {
            let same = list.0.borrow().iter().map(|item| item.equals(sought)).collect::<Outcome<Vec<_>>>()?;
            same.into_iter().position(|is_same| is_same).or_unknown()
        };
        match (name, &copies[..]) {
            ("append", [item]) => list.0.borrow_mut().push(item.clone()),
            ("extend", [items]) => {
                let items = items.items()?;
                self.work.spend(items.len())?;
                list.0.borrow_mut().extend(items);
            }
            ("insert", [at, item]) => {
                let at = usize::try_from(at.integer()?).map_err(beyond_us)?;
                list.0.borrow_mut().insert(at.min(length), item.clone());
            }
            ("index", [sought]) => return place_of(sought).map(Value::count),
            ("remove", [sought]) => {
                let at = place_of(sought)?;
                list.0.borrow_mut().remove(at);
            }
            ("pop", [] | [_]) => {
                let at = operators::index(copies.first().map_or(Ok(-1), Value::integer)?, length).or_unknown()?;
                return Ok(list.0.borrow_mut().remove(at));
            }
            _ => return Err(beyond_us(())),
        }
        Ok(Value::None)
    }

    fn of_text(&mut self, value: &Value, name: &str, arguments: Arguments) -> Outcome<Value> {
        self.weigh(value)?;
        let first = || arguments.positional.first().or_unknown();
        let result = match name {
            "lower" | "upper" | "title" | "capitalize" | "replace" | "split" | "rsplit" | "splitlines" | "lstrip"
            | "rstrip" | "zfill" | "ljust" | "rjust" => self.filter(name, value.clone(), &arguments)?,
            "strip" => self.filter("trim", value.clone(), &arguments)?,
            "join" => self.filter(
                "join",
                first()?.clone(),
                &Arguments { positional: vec![value.clone()], named: Vec::new() },
            )?,
            "format" => formats::braces(value.text()?, |at, name| arguments.get(at, name).cloned(), self.at)?.into(),
            "startswith" | "endswith" => {
                let (text, choices) = (value.str()?, flattened(&Value::list([first()?.clone()]), 1));
                let choices = choices.iter().map(Value::str).collect::<Outcome<Vec<_>>>()?;
                choices
                    .iter()
                    .any(|it| if name == "endswith" { text.ends_with(it) } else { text.starts_with(it) })
                    .into()
            }
            "find" => {
                let text = value.str()?;
                Value::Integer(text.find(first()?.str()?).map_or(-1, |at| text[..at].chars().count() as i64), None)
            }
            "count" => Value::count(value.str()?.matches(first()?.str()?).count()),
            "isdigit" | "isnumeric" => (value.truth()? && value.str()?.chars().all(char::is_numeric)).into(),
            _ => return Err(value.unfit()),
        };
        self.weigh(&result).map(|()| result)
    }
}
