//! Jinja's and Ansible's tests, which follow `is`.

use std::cmp::Ordering;

use super::failure::{OrUnknown, Outcome, beyond_us};
use super::filters::with_flags;
use super::machine::{Arguments, Machine};
use super::operators;
use super::value::Value;

impl Machine<'_, '_, '_> {
    pub fn passes(&mut self, name: &str, value: Value, arguments: &Arguments) -> Outcome<bool> {
        if let Value::Unknown(_) = value {
            return Err(value.unfit());
        }
        let is_of_type = match name {
            "defined" => Some(!value.is_undefined()),
            "undefined" => Some(value.is_undefined()),
            "none" => Some(matches!(value, Value::None)),
            "string" => Some(matches!(value, Value::Text(_))),
            "mapping" => Some(matches!(value, Value::Map(_) | Value::Lazy(_))),
            "sequence" | "iterable" if !value.is_undefined() => {
                Some(value.is_collection() || matches!(value, Value::Text(_) | Value::Lazy(_)))
            }
            "number" => Some(value.float().is_ok()),
            "integer" => Some(matches!(value, Value::Integer(..))),
            "float" => Some(matches!(value, Value::Float(..))),
            "boolean" => Some(matches!(value, Value::Bool(..))),
            "true" | "false" => Some(matches!(value, Value::Bool(truth, _) if truth == (name == "true"))),
            _ => None,
        };
        if let Some(answer) = is_of_type {
            return Ok(answer);
        }
        let (value, arguments) = (self.tested(value), self.all_needed(arguments)?);
        self.weigh(&value)?;
        let other = || arguments.positional.first().or_unknown();
        Ok(match name {
            "eq" | "equalto" | "==" => self.binary("==", &value, other()?)?.truth()?,
            "ne" | "!=" => self.binary("!=", &value, other()?)?.truth()?,
            "sameas" => {
                std::mem::discriminant(&value) == std::mem::discriminant(other()?.known()?) && value.equals(other()?)?
            }
            "in" => operators::contains(other()?, &value)?,
            "contains" => operators::contains(&value, other()?)?,
            "truthy" | "falsy" => value.truth()? == (name == "truthy"),
            "odd" | "even" => (value.integer()? % 2 == 0) == (name == "even"),
            "divisibleby" => value.integer()?.checked_rem(other()?.integer()?).or_unknown()? == 0,
            "match" | "search" | "regex" => {
                let anchor = if name == "match" { r"\A" } else { "" };
                let pattern = with_flags(&format!("{anchor}(?:{})", other()?.str()?), &arguments)?;
                self.work.regex(&pattern)?.is_match(&value.key()?)
            }
            "version" | "version_compare" => {
                let operator = arguments.get(1, "operator").map_or(Ok("eq"), Value::str)?;
                comparison(operator)?(version(&value)?.cmp(&version(other()?)?))
            }
            "ipv4" | "ipv6" | "ip" | "ipv4_address" | "ipv6_address" | "ip_address" => {
                let family =
                    Some(&name[..name.len().min(4)]).filter(|family| family.starts_with("ipv")).unwrap_or("ipaddr");
                self.filter(family, value, &Arguments::default())?.truth()?
            }
            _ => comparison(name)?(operators::order(&value, other()?)?),
        })
    }
}

fn comparison(operator: &str) -> Outcome<fn(Ordering) -> bool> {
    Ok(match operator {
        "<" | "lt" | "lessthan" => Ordering::is_lt,
        "<=" | "le" => Ordering::is_le,
        ">" | "gt" | "greaterthan" => Ordering::is_gt,
        ">=" | "ge" => Ordering::is_ge,
        "==" | "=" | "eq" => Ordering::is_eq,
        "!=" | "<>" | "ne" => Ordering::is_ne,
        _ => return Err(beyond_us(())),
    })
}

fn version(value: &Value) -> Outcome<Vec<u64>> {
    value.key()?.split('.').map(str::parse).collect::<Result<_, _>>().map_err(beyond_us)
}
