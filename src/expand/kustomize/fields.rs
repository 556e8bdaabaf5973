//! The transformers that set fields of every resource: namespace, names, labels, annotations, images and `vars`.

use rustc_hash::FxHashMap;

use super::build::Build;
use super::catalog::Catalog;
use super::replacements::lookup;
use super::resource::{Id, Resource, Role};
use super::values::{get_mut, hole, list, list_mut, map_mut, slot, text, word};
use crate::expand::traced::Traced;
use crate::expand::value::{Entry, Value};
use crate::source::{Span, limits, sorted};

/// The fields that one transformer sets: a field spec, as `configurations` writes them.
pub(super) struct Field {
    /// Its `group`, `version` and `kind`.
    written: Value,
    path: Vec<String>,
    creates: bool,
}

impl Field {
    /// Of every kind, and created where it is absent.
    pub fn metadata(key: &str) -> Self {
        Self { written: Value::Null, path: vec!["metadata".to_owned(), key.to_owned()], creates: true }
    }

    pub fn read(written: &Value) -> Self {
        let path = word(written, "path").replace("\\/", "\0");
        let parts = path.split('/').filter(|part| !part.is_empty()).take(limits::NESTING);
        let path = parts.map(|part| part.trim_end_matches("[]").replace('\0', "/")).collect();
        Self { written: written.clone(), path, creates: word(written, "create") == "true" }
    }

    /// The usual one, if any, and those that the build's `configurations` add under `key`.
    pub fn all(usual: Option<&str>, key: &str, build: &Build<'_>, catalog: &Catalog<'_, '_>) -> Vec<Self> {
        let mut fields: Vec<Self> = usual.map(Self::metadata).into_iter().collect();
        for field in configured(key, build, catalog).iter().map(Self::read) {
            let kind = |field: &Self| word(&field.written, "kind").to_owned();
            if !fields.iter().any(|other| other.path == field.path && ["", &kind(&field)].contains(&&*kind(other))) {
                fields.push(field);
            }
        }
        fields
    }

    fn change(&self, resource: &mut Resource<'_>, at: Span, change: &mut dyn FnMut(&mut Value)) {
        if is_of_kind(&self.written, resource.id()) {
            resource.change(|value| self.visit(value, &self.path, at, change));
        }
    }

    /// A list on the way stands for each of its items.
    fn visit(&self, value: &mut Value, path: &[String], at: Span, change: &mut dyn FnMut(&mut Value)) {
        let Some((key, rest)) = path.split_first() else { return change(value) };
        if let Some(items) = list_mut(value) {
            items.iter_mut().for_each(|item| self.visit(item, path, at, change));
        } else if let Some(inner) = if self.creates { slot(value, key, at) } else { get_mut(value, key) } {
            self.visit(inner, rest, at, change);
        }
    }
}

fn is_of_kind(written: &Value, id: Id<'_>) -> bool {
    let parts = [("kind", id.kind), ("group", id.group), ("version", id.version)];
    parts.iter().all(|&(key, own)| ["", own].contains(&word(written, key)))
}

fn configured(key: &str, build: &Build<'_>, catalog: &Catalog<'_, '_>) -> Vec<Value> {
    let documents = build.configurations.iter().filter_map(|file| catalog.documents(file).ok()?.first().cloned());
    documents.flat_map(|document| list(&document, key).to_vec()).collect()
}

pub(super) fn set_namespace(build: &mut Build<'_>, namespace: &Traced, more: &[Field], is_only_default: bool) {
    let Some(at) = namespace.place() else { return };
    let (new, own, name) = (Value::from(namespace.clone()), Field::metadata("namespace"), Field::metadata("name"));
    for piece in build.pieces.iter_mut().filter(|piece| piece.role != Role::Sealed) {
        let keeps = is_only_default || piece.role == Role::Inflated;
        let mut set = |value: &mut Value| {
            if !keeps || value.as_str().is_none_or(str::is_empty) {
                *value = new.clone();
            }
        };
        for resource in piece.resources.iter_mut().flatten() {
            let id = resource.id();
            let usual = if id.namespace.is_empty() { (id.kind == "Namespace").then_some(&name) } else { Some(&own) };
            let more = more.iter().filter(|field| field.path != own.path);
            usual.into_iter().chain(more).for_each(|field| field.change(resource, at, &mut set));
        }
    }
}

pub(super) fn affix(build: &mut Build<'_>, prefix: Option<&Traced>, suffix: Option<&Traced>, fields: &[Field]) {
    let Some(at) = prefix.or(suffix).and_then(Traced::place) else { return };
    let mut set = |value: &mut Value| {
        *value = Traced::join([prefix, value.text(), suffix].into_iter().flatten(), &Traced::default()).into();
    };
    for resource in build.resources_mut() {
        if !matches!(resource.id().kind, "Namespace" | "CustomResourceDefinition" | "APIService") {
            fields.iter().for_each(|field| field.change(resource, at, &mut set));
        }
    }
    build.has_renamed = true;
}

/// Labels or annotations.
pub(super) fn add_pairs(build: &mut Build<'_>, pairs: &Value, fields: &[Field]) {
    let Some(at) = pairs.entries().next().and_then(|entry| entry.key.place()) else { return };
    let mut set = |own: &mut Value| {
        for Entry { key, value } in pairs.entries() {
            slot(own, key.as_str(), at);
            let entry = Entry { key: key.clone(), value: value.text().cloned().unwrap_or_default().into() };
            map_mut(own).map(|map| map.insert(key.as_str().to_owned(), entry));
        }
    };
    build.resources_mut().for_each(|resource| fields.iter().for_each(|field| field.change(resource, at, &mut set)));
}

/// Only where `configurations` points, since nothing else that has an image is checked.
pub(super) fn set_image(build: &mut Build<'_>, image: &Value, fields: &[Field]) {
    let Some(at) = text(image, "name").and_then(Traced::place).filter(|_| !fields.is_empty()) else { return };
    let mut set = |value: &mut Value| {
        let Some(old) = value.text() else { return };
        let Some(rest) = old.as_str().strip_prefix(word(image, "name")) else { return };
        if !rest.is_empty() && !rest.starts_with([':', '@']) {
            return;
        }
        let mut new = text(image, "newName").cloned().unwrap_or_else(|| old.slice(0..old.len() - rest.len()));
        let ends = [(":", text(image, "newTag")), ("@", text(image, "digest"))];
        if ends.iter().all(|(_, end)| end.is_none()) {
            new.push(&old.part(rest));
        }
        for (mark, end) in ends.into_iter().filter_map(|(mark, end)| Some((mark, end?))) {
            new.push_str(mark);
            new.push(end);
        }
        *value = new.into();
    };
    build.resources_mut().for_each(|resource| fields.iter().for_each(|field| field.change(resource, at, &mut set)));
}

/// Makes the references that `nameReference` describes follow the resources that were renamed.
pub(super) fn follow_names(build: &mut Build<'_>, catalog: &Catalog<'_, '_>, at: Span) {
    for reference in configured("nameReference", build, catalog) {
        // By an earlier name and the present namespace. None where that could mean several.
        let mut renamed = FxHashMap::<(String, String), Option<Value>>::default();
        for resource in build.resources_mut().filter(|resource| is_of_kind(&reference, resource.id())) {
            let (id, name) = (resource.id(), resource.value.at("metadata.name"));
            let names: Vec<_> = sorted(resource.ids().map(|id| id.name));
            for old in names {
                let entry = renamed.entry((old.to_owned(), id.namespace.to_owned()));
                entry.and_modify(|known| *known = None).or_insert_with(|| name.cloned());
            }
        }
        let fields: Vec<_> = list(&reference, "fieldSpecs").iter().map(Field::read).collect();
        for resource in build.resources_mut() {
            let namespace = resource.id().namespace.to_owned();
            let mut follow = |value: &mut Value| {
                let value = if value.get("name").is_some() { get_mut(value, "name") } else { Some(value) };
                let Some((old, value)) = value.and_then(|it| Some((it.as_str()?.to_owned(), it))) else { return };
                match renamed.get(&(old.clone(), namespace.clone())) {
                    Some(Some(new)) if new.as_str() != Some(&old) => *value = new.clone(),
                    Some(None) => *value = hole("name", at),
                    _ => {}
                }
            };
            fields.iter().for_each(|field| field.change(resource, at, &mut follow));
        }
    }
}

/// Fills in `$(NAME)` where `varReference` points. One that stays is a placeholder to the readers.
pub(super) fn fill_vars(build: &mut Build<'_>, catalog: &Catalog<'_, '_>, at: Span) {
    const LONGEST: usize = 64 << 10;
    let fields = Field::all(None, "varReference", build, catalog);
    for var in std::mem::take(&mut build.vars) {
        let is_named = |id: Id<'_>| id.kind == word(&var, "objref.kind") && id.name == word(&var, "objref.name");
        let path = ["fieldref.fieldPath", "fieldref.fieldpath"].iter().find_map(|key| text(&var, key));
        let path = path.map_or("metadata.name", Traced::as_str).replace('[', ".").replace(']', "");
        let found: Vec<_> = build.resources_mut().filter(|resource| resource.ids().any(is_named)).take(2).collect();
        let [source] = &found[..] else { continue };
        let Some(new) = lookup(&source.value, &path).cloned() else { continue };
        let mark = format!("$({})", word(&var, "name"));
        let mut fill = |value: &mut Value| match (value.text(), new.text()) {
            (Some(old), _) if old.as_str() == mark => *value = new.clone(),
            (Some(old), Some(new)) if (1..LONGEST).contains(&(old.as_str().matches(&mark).count() * new.len())) => {
                let parts: Vec<_> = old.as_str().split(&mark).map(|part| old.part(part)).collect();
                *value = Traced::join(&parts, new).into();
            }
            _ => {}
        };
        let mut fill_all = |value: &mut Value| match value {
            Value::List(_) => list_mut(value).into_iter().flatten().for_each(&mut fill),
            Value::Map(_) => map_mut(value).into_iter().flatten().for_each(|(_, entry)| fill(&mut entry.value)),
            _ => fill(value),
        };
        build.resources_mut().for_each(|it| fields.iter().for_each(|field| field.change(it, at, &mut fill_all)));
    }
}
