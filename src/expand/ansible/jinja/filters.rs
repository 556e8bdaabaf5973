//! Ansible's filters and tests, and those of Jinja that minijinja defines otherwise.

use std::cmp::Ordering;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use minijinja::value::{Kwargs, Rest, ValueKind};
use minijinja::{Environment, Error, ErrorKind, State, Value};
use regex::{Regex, RegexBuilder};

use super::failure::{BYTES_PER_STEP, OUTPUT_BYTES};
use super::trace::{Traced, adopted};
use crate::formats::inventory::spells_true;
use crate::source::limits;

type Outcome<T = Value> = Result<T, Error>;

/// Makes the expression unknown.
pub fn beyond_us<E>(_: E) -> Error {
    ErrorKind::InvalidOperation.into()
}

pub fn install(environment: &mut Environment<'_>) {
    environment.add_filter("bool", |value: Value| spells_true(&value.to_string()));
    environment.add_filter("int", int);
    environment.add_filter("string", |value: Value| plain(&value));
    environment.add_filter("mandatory", |value: Value| value);
    environment.add_filter("ternary", |test: Value, yes: Value, no: Value| if test.is_true() { yes } else { no });
    environment.add_filter("_percent", |state: &mut State<'_, '_>, format: Value, values: Value| {
        let values = if values.is_tuple() { values.try_iter()?.collect() } else { vec![values] };
        // The filter refuses a width that the fuel cannot pay for.
        state.apply_filter("format", &[vec![format], values].concat())
    });
    for name in ["to_json", "tojson", "to_nice_json"] {
        environment.add_filter(name, |value: Value, _: Kwargs| spelt(&value, true));
    }
    for name in ["to_yaml", "to_nice_yaml"] {
        environment.add_filter(name, |value: Value, _: Kwargs| yaml(&value));
    }
    environment.add_filter("from_json", |text: &str| -> Outcome {
        Ok(minijinja::value::Serde(serde_json::from_str::<serde_json::Value>(text).map_err(beyond_us)?).into())
    });
    environment.add_filter("b64encode", |text: String| STANDARD.encode(text));
    environment.add_filter("b64decode", |text: &str| {
        String::from_utf8(STANDARD.decode(text.trim()).map_err(beyond_us)?).map_err(beyond_us)
    });
    environment.add_filter("basename", |path: &str| path.rsplit('/').next().unwrap_or(path).to_owned());
    environment.add_filter("dirname", |path: &str| path.rsplit_once('/').map_or("", |(folder, _)| folder).to_owned());
    environment.add_filter("regex_escape", |text: &str| regex::escape(text));
    environment.add_filter("regex_replace", regex_replace);
    environment.add_filter("regex_search", |text: String, pattern: &str| -> Outcome {
        Ok(regex(pattern)?.find(&text).map_or(Value::from(()), |found| found.as_str().into()))
    });
    environment.add_filter("regex_findall", |text: String, pattern: &str| -> Outcome {
        let regex =
            Some(regex(pattern)?).filter(|regex| regex.captures_len() <= 2).ok_or(ErrorKind::InvalidOperation)?;
        let found = regex.captures_iter(&text).filter_map(|found| found.get(regex.captures_len() - 1));
        Ok(found.map(|found| Value::from(found.as_str())).collect::<Vec<_>>().into())
    });
    environment.add_filter("combine", |first: Value, second: Value, options: Kwargs| -> Outcome {
        let is_recursive = options.get::<Option<bool>>("recursive")?.unwrap_or(false);
        options.assert_all_used()?;
        Ok(combine(&adopted(&first)?, &adopted(&second)?, is_recursive).ok_or(ErrorKind::InvalidOperation)?.value)
    });
    environment.add_filter("dict2items", |map: Value| -> Outcome {
        let item = |key: Value| Ok(Value::from_pairs([("value", map.get_item(&key)?), ("key", key)]));
        Ok(map.try_iter()?.map(item).collect::<Outcome<Vec<_>>>()?.into())
    });
    environment.add_filter("extract", |key: Value, from: Value, deeper: Option<Value>| {
        let path = deeper.map_or(Ok(Vec::new()), |deeper| flattened(&deeper, 0))?;
        path.iter().try_fold(from.get_item(&key)?, |value, key| value.get_item(key))
    });
    environment.add_filter("flatten", |list: Value| flattened(&list, 0).map(Value::from));
    environment.add_filter("union", |a: Vec<Value>, b: Vec<Value>| distinct(a.into_iter().chain(b)));
    environment.add_filter("difference", |a: Vec<Value>, b: Vec<Value>| {
        distinct(a.into_iter().filter(|item| !b.contains(item)))
    });
    environment.add_filter("intersect", |a: Vec<Value>, b: Vec<Value>| {
        distinct(a.into_iter().filter(|item| b.contains(item)))
    });
    environment.add_filter("comment", |text: &str| format!("#\n# {}\n#", text.replace('\n', "\n# ")));
    environment.add_test("match", |text: String, pattern: &str| -> Outcome<bool> {
        Ok(regex(&format!("^(?:{pattern})"))?.is_match(&text))
    });
    for name in ["search", "regex"] {
        environment
            .add_test(name, |text: String, pattern: &str| -> Outcome<bool> { Ok(regex(pattern)?.is_match(&text)) });
    }
    for name in ["version", "version_compare"] {
        environment.add_test(name, version);
    }
    environment.add_test("contains", |state: &mut State<'_, '_>, list: Value, item: Value| {
        state.perform_test("in", &[item, list])
    });
    environment.add_function("dict", |pairs: Rest<minijinja::value::ValueOrKwargs>| -> Outcome {
        let [only] = &pairs.into_values()[..] else { return Err(beyond_us(())) };
        if only.kind() == ValueKind::Map {
            return Ok(Value::from_pairs(
                only.try_iter()?.filter_map(|key| Some((key.clone(), only.get_item(&key).ok()?))),
            ));
        }
        let pair = |pair: Value| Ok((pair.get_item_by_index(0)?, pair.get_item_by_index(1)?));
        Ok(Value::from_pairs(only.try_iter()?.map(pair).collect::<Outcome<Vec<_>>>()?))
    });
}

/// Python's methods. `str.format` is paid for first, since a width may ask for any amount of memory.
pub fn python_method(state: &mut State<'_, '_>, value: &Value, method: &str, arguments: &[Value]) -> Outcome {
    if let Some(format) = value.as_str().filter(|_| method == "format") {
        let longest = arguments.iter().map(|argument| argument.to_string().len()).max().unwrap_or(0);
        let fields = format.split('{').skip(1).filter_map(|rest| rest.split('}').next());
        let numbers = fields.flat_map(|field| field.split(|c: char| !c.is_ascii_digit()));
        let bytes = numbers.map(|number| number.parse().unwrap_or(0)).fold(0, usize::saturating_add);
        let bytes = bytes.saturating_add(longest.saturating_mul(format.matches('{').count()));
        state.consume_fuel((bytes / BYTES_PER_STEP) as u64)?;
    }
    minijinja_contrib::pycompat::unknown_method_callback(state, value, method, arguments)
}

/// A value as `{{ }}` prints it.
pub fn plain(value: &Value) -> Outcome<String> {
    match value.kind() {
        ValueKind::None | ValueKind::Undefined => Ok(String::new()),
        ValueKind::Seq | ValueKind::Iterable | ValueKind::Map => spelt(value, false),
        _ => Ok(value.to_string()),
    }
}

/// As Python spells a value, in JSON or as a literal of its own.
fn spelt(value: &Value, as_json: bool) -> Outcome<String> {
    fn write(value: &Value, as_json: bool, depth: usize, out: &mut String) -> Outcome<()> {
        if depth > limits::NESTING || out.len() > OUTPUT_BYTES {
            return Err(ErrorKind::OutOfFuel.into());
        }
        match (value.kind(), value.as_str()) {
            (_, Some(text)) if as_json || text.contains(['\'', '\\', '\n']) => {
                out.push_str(&serde_json::Value::from(text).to_string())
            }
            (_, Some(text)) => out.extend(["'", text, "'"]),
            (ValueKind::None, _) if as_json => out.push_str("null"),
            (ValueKind::Bool, _) if as_json => out.push_str(if value.is_true() { "true" } else { "false" }),
            (kind @ (ValueKind::Seq | ValueKind::Iterable | ValueKind::Map), _) => {
                let is_map = kind == ValueKind::Map;
                out.push(if is_map { '{' } else { '[' });
                for (index, item) in value.try_iter()?.enumerate() {
                    out.push_str(if index > 0 { ", " } else { "" });
                    write(&item, as_json, depth + 1, out)?;
                    if is_map {
                        out.push_str(": ");
                        write(&value.get_item(&item)?, as_json, depth + 1, out)?;
                    }
                }
                out.push(if is_map { '}' } else { ']' });
            }
            _ => out.push_str(&value.to_string()),
        }
        Ok(())
    }
    let mut out = String::new();
    write(value, as_json, 0, &mut out).map(|()| out)
}

/// A block at the top, with JSON within it: that is YAML too, and means the same.
fn yaml(value: &Value) -> Outcome<String> {
    let line = |item: Value| match value.kind() {
        ValueKind::Map => Ok(format!("{item}: {}\n", spelt(&value.get_item(&item)?, true)?)),
        _ => Ok(format!("- {}\n", spelt(&item, true)?)),
    };
    if value.as_object().is_none() || !value.is_true() {
        return Ok(spelt(value, true)? + "\n");
    }
    value.try_iter()?.map(line).collect()
}

fn int(value: Value, default: Option<i64>, base: Option<u32>, options: Kwargs) -> Outcome<i64> {
    let base = options.get::<Option<u32>>("base")?.or(base).unwrap_or(10).clamp(2, 36);
    let text = value.to_string();
    let digits = text.trim().strip_prefix("0x").filter(|_| base == 16).unwrap_or(text.trim());
    let truncated = || digits.parse::<f64>().ok().filter(|number| number.is_finite()).map(|number| number as i64);
    let truth = (value.kind() == ValueKind::Bool).then(|| value.is_true().into());
    Ok(truth.or(i64::from_str_radix(digits, base).ok()).or_else(truncated).or(default).unwrap_or(0))
}

fn regex(pattern: &str) -> Outcome<Regex> {
    RegexBuilder::new(pattern).size_limit(1 << 20).build().map_err(beyond_us)
}

fn regex_replace(text: String, pattern: &str, replacement: Option<&str>) -> Outcome<String> {
    let mut spelt = replacement.unwrap_or_default().replace('$', "$$");
    for group in 0..10 {
        spelt = spelt
            .replace(&format!("\\g<{group}>"), &format!("${{{group}}}"))
            .replace(&format!("\\{group}"), &format!("${{{group}}}"));
    }
    if spelt.contains('\\') || text.len().saturating_mul(spelt.len()) > OUTPUT_BYTES {
        return Err(beyond_us(()));
    }
    Ok(regex(pattern)?.replace_all(&text, spelt).into_owned())
}

/// Reads no value, so an unknown one leaves the others known. None unless both are mappings.
fn combine(first: &Traced, second: &Traced, is_recursive: bool) -> Option<Traced> {
    let mut entries = first.entries()?;
    for (key, value) in second.entries()? {
        let merged = entries.get(&key).filter(|_| is_recursive).and_then(|earlier| combine(earlier, &value, true));
        entries.insert(key, merged.unwrap_or(value));
    }
    Some(Traced::map(entries))
}

fn flattened(value: &Value, depth: usize) -> Outcome<Vec<Value>> {
    if !matches!(value.kind(), ValueKind::Seq | ValueKind::Iterable) {
        return Ok(vec![value.clone()]);
    }
    let mut flat = Vec::new();
    for item in value.try_iter()? {
        flat.extend(flattened(&item, depth + 1)?);
        if flat.len() > limits::ALIAS_NODES || depth > limits::NESTING {
            return Err(ErrorKind::OutOfFuel.into());
        }
    }
    Ok(flat)
}

fn distinct(items: impl Iterator<Item = Value>) -> Value {
    Value::from(items.collect::<indexmap::IndexSet<_>>().into_iter().collect::<Vec<_>>())
}

fn version(value: String, other: String, operator: &str) -> Outcome<bool> {
    let parts = |text: &str| text.split('.').map(str::parse::<u64>).collect::<Result<Vec<_>, _>>().map_err(beyond_us);
    let test = match operator {
        "<" | "lt" => Ordering::is_lt,
        "<=" | "le" => Ordering::is_le,
        ">" | "gt" => Ordering::is_gt,
        ">=" | "ge" => Ordering::is_ge,
        "==" | "=" | "eq" => Ordering::is_eq,
        "!=" | "<>" | "ne" => Ordering::is_ne,
        _ => return Err(beyond_us(())),
    };
    Ok(test(parts(&value)?.cmp(&parts(&other)?)))
}
