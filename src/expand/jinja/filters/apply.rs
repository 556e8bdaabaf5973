//! Finds a filter, and holds those that apply other filters, tests or paths to the items of a list.

use super::call::Call;
use super::{addresses, lists, mappings, patterns, queries, text};
use crate::expand::jinja::failure::{OrUnknown, Outcome, Stop};
use crate::expand::jinja::machine::{Arguments, Machine, or_unknown};
use crate::expand::jinja::typos;
use crate::expand::jinja::value::Value;

const TABLES: [fn(Call<'_>) -> Outcome<Value>; 5] =
    [text::apply, lists::apply, mappings::apply, addresses::apply, queries::apply];

impl Machine<'_, '_, '_> {
    pub fn filter(&mut self, name: &str, value: Value, arguments: &Arguments) -> Outcome<Value> {
        match (name, &value) {
            ("default" | "d", _) => {
                let if_false = arguments.get(1, "boolean").map_or(Ok(false), Value::truth)?;
                let is_replaced = value.is_undefined() || (if_false && !value.truth()?);
                let default = || arguments.get(0, "default_value").cloned().unwrap_or_else(|| Value::plain(""));
                return Ok(if is_replaced { default() } else { value });
            }
            ("ternary", _) => {
                let for_none = arguments.get(2, "none_val").filter(|_| matches!(value, Value::None));
                let index = usize::from(!self.tested(value).truth()?);
                return for_none.or(arguments.positional.get(index)).cloned().or_unknown();
            }
            ("length" | "count", Value::List(list)) => return Ok(Value::count(list.0.borrow().len())),
            _ => {}
        }
        let goes_through =
            ["length", "count", "list", "map", "join", "select", "reject"].iter().any(|it| name.starts_with(it));
        let value = if goes_through { self.tested(value) } else { self.needed(value) };
        self.weigh(&value)?;
        let arguments = self.all_needed(arguments)?;
        let call = Call { name, value: &value, arguments: &arguments, at: self.at };
        let is_answer = |outcome: &Outcome<Value>| !matches!(outcome, Err(Stop::NoSuchFilter));
        let found = Some(self.over_items(call)).filter(is_answer);
        let found = found.or_else(|| Some(patterns::apply(call, self.work)).filter(is_answer));
        let Some(result) = found.or_else(|| TABLES.iter().map(|table| table(call)).find(is_answer)) else {
            let is_new = self.work.notes.defects.iter().all(|defect| defect.span() != self.at);
            self.work
                .notes
                .defects
                .extend(typos::of_filter(name, self.at).filter(|_| is_new && !self.style.is_lenient));
            return Err(value.unfit());
        };
        let result = result?;
        self.weigh(&result).map(|()| result)
    }

    fn over_items(&mut self, call: Call<'_>) -> Outcome<Value> {
        let Call { name, value, arguments, .. } = call;
        let rest = |from: usize| Arguments {
            positional: arguments.positional.iter().skip(from).cloned().collect(),
            named: arguments.named.clone(),
        };
        match name {
            "map" => {
                let (mut mapped, rest) = (Vec::new(), rest(1));
                for item in value.items()? {
                    self.work.spend(1)?;
                    mapped.push(match arguments.named("attribute").filter(|_| arguments.positional.is_empty()) {
                        Some(path) => {
                            let found = self.attribute(&item, path)?;
                            arguments.named("default").filter(|_| found.is_undefined()).cloned().unwrap_or(found)
                        }
                        None => or_unknown(self.filter(short(call.required(0, "")?.str()?), item, &rest))?,
                    });
                }
                Ok(Value::list(mapped))
            }
            "select" | "reject" | "selectattr" | "rejectattr" => {
                let first = usize::from(name.ends_with("attr"));
                let (mut kept, test, rest) = (Vec::new(), arguments.positional.get(first), rest(first + 1));
                for item in value.items()? {
                    self.work.spend(1)?;
                    let tried = if first == 1 { self.attribute(&item, call.required(0, "")?)? } else { item.clone() };
                    let holds = match test {
                        Some(test) => self.passes(short(test.str()?), tried, &rest)?,
                        None => self.tested(tried).truth()?,
                    };
                    kept.extend((holds == name.starts_with("select")).then_some(item));
                }
                Ok(Value::list(kept))
            }
            "extract" => {
                let deeper = arguments.get(1, "morekeys").map(|keys| lists::flattened(&Value::list([keys.clone()]), 1));
                let found = self.item(call.required(0, "container")?, value)?;
                deeper.iter().flatten().try_fold(found, |found, key| self.item(&found, key))
            }
            "sort" | "unique" | "min" | "max" | "sum" | "join" | "groupby" => {
                let index = match name {
                    "groupby" => 0,
                    "join" => 1,
                    _ => usize::MAX,
                };
                let (items, path) = (value.items()?, arguments.get(index, "attribute"));
                let key = |item: &Value| path.map_or_else(|| Ok(item.clone()), |path| self.attribute(item, path));
                let keys = items.iter().map(key).collect::<Outcome<Vec<_>>>()?;
                lists::by_keys(call, keys.into_iter().map(|key| self.needed(key)).zip(items).collect())
            }
            _ => Err(Stop::NoSuchFilter),
        }
    }
}

/// Without the name of its collection.
fn short(name: &str) -> &str {
    name.rsplit('.').next().unwrap_or(name)
}
