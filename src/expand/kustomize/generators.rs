//! `configMapGenerator` and `secretGenerator`. Values stay as they are written, and names get no hash.

use super::build::Build;
use super::catalog::Catalog;
use super::resource::{Id, Piece, Resource, Role};
use super::values::{empty_map, get_mut, hole, list, map_mut, slot, text, word};
use crate::expand::traced::Traced;
use crate::expand::value::Value;
use crate::source::{File, Span};

pub(super) fn generate<'a>(
    build: &mut Build<'a>,
    kind: &str,
    entry: &Value,
    from: &'a File,
    catalog: &Catalog<'_, 'a>,
) {
    let Some(at) = text(entry, "name").and_then(Traced::place) else { return };
    let key = |key: &str| Traced::written(key, at);
    let metadata = ["name", "namespace"].into_iter().filter_map(|name| Some((key(name), entry.get(name)?.clone())));
    let header = [("apiVersion", key("v1").into()), ("kind", key(kind).into()), ("metadata", metadata.collect())];
    let mut new = Resource::new(header.into_iter().map(|(name, value)| (key(name), value)).collect());

    let mut pairs: Vec<(String, Value, Option<&File>)> = Vec::new();
    let mut add = |line: &Traced, is_literal: bool| {
        let Some((name, value)) = line.as_str().split_once('=') else { return };
        let unquoted = ['"', '\''].iter().find_map(|&quote| value.strip_prefix(quote)?.strip_suffix(quote));
        let value = line.part(unquoted.filter(|_| is_literal).unwrap_or(value));
        pairs.push((name.to_owned(), Value::from(value).under_name(name), None));
    };
    for path in list(entry, "envs").iter().chain(entry.get("env")).filter_map(Value::as_str) {
        let file = catalog.file(from, path);
        build.is_open |= file.is_none();
        for (file, line) in
            file.into_iter().flat_map(|file| file.text.lines().map(move |line| (file, line.trim_start())))
        {
            if !line.starts_with('#') {
                add(&Traced::copied(file, file.span_of(line)), false);
            }
        }
    }
    list(entry, "literals").iter().filter_map(Value::text).for_each(|literal| add(literal, true));
    for written in list(entry, "files").iter().filter_map(Value::as_str) {
        let (name, path) = written.split_once('=').unwrap_or((written.rsplit('/').next().unwrap_or(written), written));
        let file = catalog.file(from, path);
        let content = file.map(|file| Traced::copied(file, file.span(0..file.text.len())).into());
        pairs.push((name.to_owned(), content.unwrap_or_else(|| hole(name, at)), file));
    }

    let behavior = word(entry, "behavior");
    if matches!(behavior, "merge" | "replace") {
        build.open(catalog);
        let wanted = Id::of(&new.value);
        if let Some(old) = build.resources_mut().find(|old| old.ids().any(|id| id == wanted)) {
            if behavior == "replace" {
                old.files.clear();
                let parts = map_mut(&mut old.value).into_iter().flatten().filter(|(key, _)| key.ends_with("ata"));
                parts.filter(|(key, _)| *key != "metadata").for_each(|(_, part)| part.value = empty_map());
            }
            return fill(old, pairs, at);
        }
    }
    fill(&mut new, pairs, at);
    match build.pieces.last_mut().filter(|last| last.source.id == from.id && last.role == Role::Generated) {
        Some(last) => last.resources.get_or_insert_default().push(new),
        None => {
            build.pieces.push(Piece { source: from, resources: Some(vec![new]), role: Role::Generated, overlay: None })
        }
    }
}

/// A Secret's values go under `stringData`, where they need no encoding.
fn fill<'a>(resource: &mut Resource<'a>, pairs: Vec<(String, Value, Option<&'a File>)>, at: Span) {
    let part = data_key(resource);
    for (name, value, file) in pairs {
        get_mut(&mut resource.value, "data").and_then(map_mut).map(|data| data.swap_remove(&name));
        if let Some(own) = slot(&mut resource.value, part, at).and_then(|data| slot(data, &name, at)) {
            *own = value;
        }
        resource.files.retain(|(key, _)| *key != name);
        resource.files.extend(file.map(|file| (name, file)));
    }
}

pub(super) fn data_key(resource: &Resource<'_>) -> &'static str {
    if resource.id().kind == "Secret" { "stringData" } else { "data" }
}
