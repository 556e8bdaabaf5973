//! `replacements`: copying one field into others.

use std::sync::Arc;

use super::build::{Build, COPIED_BYTES, too_large};
use super::catalog::Catalog;
use super::resource::Resource;
use super::select::{Pattern, Selector};
use super::values::{fits, get_mut, hole, list, list_mut, place, slot, text, word};
use crate::expand::emit::{self, Keys};
use crate::expand::traced::Traced;
use crate::expand::value::Value;
use crate::finding::Defect;
use crate::formats::yaml::Scalar;
use crate::source::{Span, limits};

const DEFAULT_FIELD: &str = "metadata.name";

pub(super) fn apply<'a>(build: &mut Build<'a>, replacement: &Value, catalog: &Catalog<'_, 'a>) {
    let Some(at) = place(replacement).filter(|_| !build.budget.is_spent()) else { return };
    let value = source(build, replacement, at).unwrap_or_else(|defect| {
        // A source that is not among the files is a hole, and nobody's fault.
        build.defects.extend(defect.filter(|_| !build.is_open).map(|defect| *defect));
        hole("replacement", at)
    });
    let (mut room, mut defects) = (build.room, Vec::new());
    for target in list(replacement, "targets") {
        let Some(selector) = target.get("select").map(Selector::new) else { continue };
        let rejected: Vec<_> = list(target, "reject").iter().map(Selector::new).collect();
        let mut fields: Vec<_> =
            list(target, "fieldPaths").iter().filter_map(|it| Some((it.as_str()?, place(it)?))).collect();
        fields.extend(fields.is_empty().then_some((DEFAULT_FIELD, at)));
        build.has_renamed |= fields.iter().any(|&(field, _)| field == DEFAULT_FIELD);
        let is_meant = |it: &&mut Resource<'_>| selector.selects(it) && !rejected.iter().any(|other| other.rejects(it));
        for resource in build.resources_mut().filter(is_meant) {
            for &(field, at) in &fields {
                let (path, options) = (split(field), target.get("options").unwrap_or(&Value::Null));
                let mut writer = Writer { value: &value, options, at, catalog, room: &mut room, is_too_large: false };
                let is_found = path.len() < limits::NESTING && writer.write(&mut resource.value, &path, 0);
                let id = resource.id();
                if writer.is_too_large {
                    defects.push(too_large(at));
                } else if !is_found && id.is_custom() {
                    let message = format!("the {} {} has no `{field}` to replace", id.kind, id.name);
                    defects.push(failure(message, at, "Correct the path, or set `create: true` under `options`."));
                }
            }
        }
    }
    build.room = room;
    defects.into_iter().for_each(|defect| build.fail(defect));
}

fn failure(message: String, at: Span, advice: &str) -> Defect {
    Defect::of("kustomize/replacement-fails", message, at, "the replacement fails here")
        .help(format!("`kustomize build` fails, so nothing is applied. {advice}"))
}

fn source(build: &mut Build<'_>, replacement: &Value, at: Span) -> Result<Value, Option<Box<Defect>>> {
    if let Some(value) = replacement.get("sourceValue") {
        return Ok(value.clone());
    }
    let source = replacement.get("source").ok_or(None)?;
    let refuse = |key: &str, message: String, advice: &str| {
        Some(Box::new(failure(message, text(source, key).and_then(Traced::place).unwrap_or(at), advice)))
    };
    let selector = Selector::new(source);
    let is_exact = |resource: &Resource<'_>| resource.ids().any(|id| ["", id.name].contains(&word(source, "name")));
    let found: Vec<_> = build.resources_mut().filter(|it| selector.selects(it) && is_exact(it)).take(2).collect();
    let [resource] = &found[..] else {
        let count = if found.is_empty() { "no resource" } else { "several resources" };
        return Err(refuse("name", format!("the source of this replacement selects {count}"), "It must select one."));
    };
    let (id, field) = (resource.id(), text(source, "fieldPath").map_or(DEFAULT_FIELD, Traced::as_str));
    let Some(value) = lookup(&resource.value, field) else {
        let message = format!("the {} {} has no `{field}` to copy", id.kind, id.name);
        return Err(
            refuse("fieldPath", message, "Correct the path.").filter(|_| id.is_custom() || id.kind == "ConfigMap")
        );
    };
    let Some(whole) = value.text().filter(|text| !text.is_unknown()) else { return Ok(value.clone()) };
    let part = match (word(source, "options.delimiter"), id.kind == "Secret") {
        // A generator would have encoded it.
        (_, true) if field.starts_with("data") => return Err(None),
        (_, true) if field.starts_with("stringData") => whole.clone().secret_if(true),
        ("", _) => return Ok(value.clone()),
        (delimiter, _) => {
            let index = word(source, "options.index").parse().unwrap_or(0);
            whole.part(whole.as_str().split(delimiter).nth(index).ok_or(None)?)
        }
    };
    Ok(part.into())
}

/// The value at a path such as `spec.nodes.[hostName=a].role`, unless it is null.
pub(super) fn lookup<'v>(resource: &'v Value, field: &str) -> Option<&'v Value> {
    let step = |value: &'v Value, part: &String| match (value, condition(part)) {
        (Value::Unknown(_), _) => Some(value),
        (Value::List(items), Some((key, wanted))) => items.iter().find(|item| compared(item, key) == Some(wanted)),
        (Value::List(items), None) => items.get(part.parse::<usize>().ok()?),
        _ => value.get(part),
    };
    split(field).iter().try_fold(resource, step).filter(|value| !matches!(value, Value::Null))
}

/// A dot that is escaped or in brackets is part of a key.
fn split(field: &str) -> Vec<String> {
    let mut parts: Vec<String> = Vec::new();
    for part in field.strip_prefix('.').unwrap_or(field).split('.') {
        match parts.last_mut() {
            Some(last) if last.ends_with('\\') => last.replace_range(last.len() - 1.., &format!(".{part}")),
            Some(last) if last.starts_with('[') && !last.ends_with(']') => last.extend([".", part]),
            _ => parts.push(part.to_owned()),
        }
    }
    let bare = |part: String| if part.contains('=') { part } else { part.trim_matches(['[', ']']).to_owned() };
    parts.into_iter().map(bare).collect()
}

/// The key and value of `[key=value]`.
fn condition(part: &str) -> Option<(&str, &str)> {
    part.strip_prefix('[')?.strip_suffix(']')?.split_once('=')
}

fn compared<'v>(item: &'v Value, key: &str) -> Option<&'v str> {
    if key.is_empty() { item.as_str() } else { item.get(key)?.as_str() }
}

struct Writer<'w, 't, 'a> {
    value: &'w Value,
    options: &'w Value,
    at: Span,
    catalog: &'w Catalog<'t, 'a>,
    room: &'w mut usize,
    is_too_large: bool,
}

impl Writer<'_, '_, '_> {
    /// Whether the path led anywhere. `depth` is that of `own`.
    fn write(&mut self, own: &mut Value, path: &[String], depth: usize) -> bool {
        let Some((part, rest)) = path.split_first() else {
            self.set(own, depth);
            return true;
        };
        let creates = word(self.options, "create") == "true";
        let is_for_list = part == "*" || condition(part).is_some() || part.parse::<usize>().is_ok();
        match own {
            Value::Unknown(_) => true,
            Value::Text(_) => self.write_inside(own, path, depth),
            Value::Null if creates && is_for_list => {
                *own = Value::List(Arc::default());
                self.write(own, path, depth)
            }
            Value::List(_) => {
                let Some(items) = list_mut(own) else { return false };
                let chosen = self.choose(items, part, creates);
                chosen.into_iter().filter(|&index| self.write(&mut items[index], rest, depth + 1)).count() > 0
            }
            _ => {
                let inner = if creates { slot(own, part, self.at) } else { get_mut(own, part) };
                inner.is_some_and(|inner| self.write(inner, rest, depth + 1))
            }
        }
    }

    /// The items that a part of a path means, of which one may be new.
    fn choose(&self, items: &mut Vec<Value>, part: &str, creates: bool) -> Vec<usize> {
        let (mut chosen, mut new) = (Vec::new(), None);
        if let Some((key, wanted)) = condition(part) {
            // Unlike in a source, the value is a pattern, and a part of the text may match.
            let pattern = Pattern::partial(wanted);
            let is_met = |&index: &usize| compared(&items[index], key).is_some_and(|own| pattern.occurs_in(own));
            chosen.extend((0..items.len()).filter(is_met));
            let wanted = Value::from(Traced::written(wanted, self.at));
            let item =
                if key.is_empty() { wanted } else { [(Traced::written(key, self.at), wanted)].into_iter().collect() };
            new = chosen.is_empty().then_some(item);
        } else if let Ok(index) = part.parse::<usize>() {
            chosen.extend((index < items.len()).then_some(index));
            new = (index == items.len()).then_some(Value::Null);
        } else if part == "*" {
            chosen.extend(0..items.len());
        }
        if let Some(new) = new.filter(|_| creates) {
            chosen.push(items.len());
            items.push(new);
        }
        chosen
    }

    /// A path may go on into the YAML or JSON that a string holds.
    fn write_inside(&mut self, own: &mut Value, path: &[String], depth: usize) -> bool {
        let Some(text) = own.text().filter(|_| self.has_room(own, depth)) else { return true };
        let documents = self.catalog.embedded(text).ok();
        let Some(mut inner) = documents.and_then(|it| it.first().cloned()).filter(|it| it.text().is_none()) else {
            return false;
        };
        let is_found = self.write(&mut inner, path, depth);
        let emit = if text.as_str().trim_start().starts_with(['{', '[']) { emit::json } else { emit::yaml };
        *own = emit(&inner, Keys::AsWritten, COPIED_BYTES).map_or_else(|_| hole("replacement", self.at), Value::from);
        is_found
    }

    fn has_room(&mut self, value: &Value, depth: usize) -> bool {
        self.is_too_large |= !fits(value, self.room, limits::NESTING.saturating_sub(depth));
        !self.is_too_large
    }

    fn set(&mut self, own: &mut Value, depth: usize) {
        if !self.has_room(self.value, depth) {
            *own = hole("replacement", self.at);
            return;
        }
        let (Some(new), Some(old)) = (self.value.text(), own.text()) else {
            // A field that is created has the type that its text suggests.
            *own = self.value.text().filter(|_| matches!(own, Value::Null)).map_or_else(|| self.value.clone(), typed);
            return;
        };
        let new = match word(self.options, "delimiter") {
            "" => new.clone(),
            delimiter => {
                let mut parts: Vec<_> = old.as_str().split(delimiter).map(|part| old.part(part)).collect();
                match usize::try_from(word(self.options, "index").parse::<isize>().unwrap_or(0)) {
                    Ok(index) if index < parts.len() => parts[index] = new.clone(),
                    Ok(_) => parts.push(new.clone()),
                    Err(_) => parts.insert(0, new.clone()),
                }
                Traced::join(&parts, &Traced::plain(delimiter))
            }
        };
        *own = if matches!(own, Value::Text(_)) { new.into() } else { typed(&new) };
    }
}

fn typed(text: &Traced) -> Value {
    let (scalar, text) = (Scalar { text: text.as_str().to_owned(), plain: true }, Arc::new(text.clone()));
    match scalar.text.as_str() {
        "true" | "false" => Value::Bool(text),
        _ if scalar.as_integer().is_some() || scalar.as_float().is_some() => Value::Number(text),
        _ => Value::Text(text),
    }
}
