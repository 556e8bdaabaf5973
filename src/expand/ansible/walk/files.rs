//! Tasks that write or edit a file, or hand one to a cluster or a shell.

use std::rc::Rc;

use super::state::{Place, Walk};
use crate::expand::ansible::edits::Edit;
use crate::expand::ansible::run::{Way, deployed_path, name_in};
use crate::expand::ansible::scope::Scope;
use crate::expand::ansible::tasks::{Task, one_or_more};
use crate::expand::jinja::{self, Filled, Names, Style, Value, names_yaml};
use crate::expand::traced::Traced;
use crate::formats::inventory::{self as syntax, Assignment, Data};
use crate::source::{File, placeholder};

/// Stands for what a file holds before a task adds to it.
const EXISTING: &str = "lines_already_on_the_server";

fn opened(scope: &Scope, is_open: bool) -> Rc<dyn Names> {
    let mut scope = scope.clone();
    scope.is_open |= is_open;
    scope.variables()
}

impl<'a> Walk<'_, '_, 'a> {
    pub(super) fn template(&mut self, task: &Task<'_>, place: &Place) {
        let Some(template) = task.argument(&["src"]).and_then(|path| self.find(&path, "templates", place)) else {
            return;
        };
        let option = |name, default| task.argument(&[name]).and_then(|value| value.as_bool()).unwrap_or(default);
        let style = Style {
            trim_blocks: option("trim_blocks", true),
            lstrip_blocks: option("lstrip_blocks", false),
            has_own_marks: task.arguments().iter().any(|(key, _)| key.value.ends_with("_string")),
            ..Style::default()
        };
        self.fill(template, Some(task), style, place);
    }

    pub(super) fn fill(&mut self, template: &'a File, task: Option<&Task<'_>>, style: Style, place: &Place) {
        self.seen.named.insert(template.id);
        if place.is_skipped || !self.seen.wanted.contains(&template.id) {
            return;
        }
        let destination = task.and_then(|task| task.argument(&["dest"])).map(|path| self.text(&path, place));
        let path = deployed_path(template, destination.as_deref());
        let host = task.map_or(place.scope.host.clone(), |task| self.target(task, place));
        if self.run.wants(&host, &path, place.doubts.is_empty()) {
            let (scope, is_yaml) = (self.scope(place), names_yaml(&path) || names_yaml(&template.path));
            let filled = Filled::of(template, |is_open| opened(&scope, is_open), Style { is_yaml, ..style }, self.work);
            let filled = if task.is_some() { filled } else { filled.in_doubt() };
            self.run.add(place.writing(filled, Way::Template, host, path));
        }
    }

    /// A text that stands in a task.
    fn inline(&mut self, content: &Data, is_yaml: bool, place: &Place) -> Filled<'a> {
        let (scope, source) = (self.scope(place), self.repository.sources.file(content.span.file));
        let filled = Filled::by(source, self.work, |is_open, work| {
            jinja::text_of(content, is_yaml, &opened(&scope, is_open), work)
        });
        self.by_its_template(filled)
    }

    /// A text that begins with what a lookup filled goes by that template.
    fn by_its_template(&self, filled: Filled<'a>) -> Filled<'a> {
        let first = filled.text.as_ref().and_then(|text| text.written_at(0..text.len())).map(|span| span.file);
        let template = first.filter(|file| self.work.notes.parts.contains(file));
        Filled { source: template.map_or(filled.source, |file| self.repository.sources.file(file)), ..filled }
    }

    pub(super) fn copy(&mut self, task: &Task<'_>, place: &Place) {
        let Some(destination) = task.argument(&["dest"]).map(|path| self.text(&path, place)) else { return };
        let host = self.target(task, place);
        let (filled, way) =
            match (task.argument(&["content"]), task.argument(&["src"]).map(|path| self.text(&path, place))) {
                (Some(content), _) => (self.inline(&content, names_yaml(&destination), place), Way::Inline),
                (None, Some(path)) => {
                    match self.work.find(&path, "files").filter(|_| self.run.at(&host, &path).is_none()) {
                        Some(file) if self.seen.wanted.contains(&file.id) || (self.repository.readers.take)(file) => {
                            (Filled::copy_of(file), Way::Copied)
                        }
                        _ => return,
                    }
                }
                _ => return,
            };
        let is_named = way == Way::Copied || placeholder::hole(name_in(&destination)).is_none();
        let path = if is_named {
            deployed_path(filled.source, Some(&destination))
        } else {
            format!("{destination}-{}", task.given.span.start())
        };
        if self.run.wants(&host, &path, place.doubts.is_empty()) {
            self.run.add(place.writing(filled, way, host, path));
        }
    }

    /// The `k8s` module. A patch is only a part of a resource, and is left alone.
    pub(super) fn apply(&mut self, task: &Task<'_>, place: &Place) {
        let state = task.argument(&["state"]).map(|state| self.text(&state, place));
        let is_whole = state.is_none_or(|state| state == "present") && task.argument(&["merge_type", "kind"]).is_none();
        for entry in one_or_more(task.argument(&["template"]).as_ref()) {
            if let Some(template) = self.find(entry.get("path").unwrap_or(entry), "templates", place) {
                self.seen.named.insert(template.id);
                if is_whole && self.seen.wanted.contains(&template.id) {
                    let (scope, style) = (self.scope(place), Style { is_yaml: true, ..Style::default() });
                    let filled = Filled::of(template, |is_open| opened(&scope, is_open), style, self.work);
                    self.add_resource(filled, Way::Template, place);
                }
            }
        }
        let Some(definition) = task.argument(&["definition", "resource_definition", "inline"]).filter(|_| is_whole)
        else {
            return;
        };
        let (scope, at) = (self.scope(place), definition.span);
        let is_parsed =
            definition.as_str().is_none_or(|text| text.contains("from_yaml") || !text.contains(['\n', '(']));
        let filled = match is_parsed {
            false => self.inline(&definition, true, place),
            true => Filled::by(self.repository.sources.file(at.file), self.work, |is_open, work| {
                let value = jinja::work_out(&definition, "definition", &opened(&scope, is_open), work).ok()?;
                value.size().ok()?;
                let document = |value: &Value| {
                    if value.is_collection() { value.as_document(at).ok() } else { Some(value.string(at)) }
                };
                let documents: Option<Vec<_>> = jinja::flattened(&value, 1).iter().map(document).collect();
                Some(Traced::join(&documents?, &Traced::plain("---\n")))
            }),
        };
        self.add_resource(self.by_its_template(filled), Way::Inline, place);
    }

    /// Each has a path of its own, since a loop may make many of one template.
    fn add_resource(&mut self, filled: Filled<'a>, way: Way, place: &Place) {
        let text = filled.text.as_ref().map_or("", Traced::as_str);
        let value_of =
            |key| text.lines().find_map(|line| line.trim_start().strip_prefix(key)).unwrap_or_default().trim();
        let own = deployed_path(filled.source, None);
        let name = if self.seen.followed.contains(&filled.source.id) { "resource.yaml" } else { name_in(&own) };
        let path = format!("{}/{}/{}/{name}", value_of("kind:"), value_of("namespace:"), value_of("name:"));
        if self.run.wants(&place.scope.host, &path, place.doubts.is_empty()) {
            self.run.add(place.writing(filled, way, place.scope.host.clone(), path));
        }
    }

    /// A command with a here-document is a script for the shell engine. Any other module may be given a template.
    pub(super) fn other(&mut self, task: &Task<'_>, place: &Place) {
        let Some(script) = task.here_document() else {
            return task.lookups().for_each(|text| drop(self.value(text, "lookup", place)));
        };
        let (mut filled, host) = (self.inline(script, false, place), self.target(task, place));
        filled.text =
            filled.text.map(|text| Traced::join([&Traced::plain("#!/bin/bash"), &text], &Traced::plain("\n")));
        let path = format!("{}/task-{}.sh", filled.source.path, self.run.files.len());
        self.run.add(place.writing(filled, Way::Inline, host, path));
    }

    /// What lookups filled outside any file that is written.
    pub(super) fn keep_lookups(&mut self, place: &Place) {
        for (template, text) in std::mem::take(&mut self.work.notes.looked_up) {
            if self.seen.wanted.contains(&template.id) {
                self.add_resource(Filled::with_text(template, text), Way::LookedUp, place);
            }
        }
    }

    pub(super) fn edit(&mut self, task: &Task<'_>, place: &Place) {
        let Some(path) = task.argument(&["path", "dest", "destfile", "name"]).map(|path| self.text(&path, place))
        else {
            return;
        };
        let (host, scope) = (self.target(task, place), self.scope(place));
        if self.run.has_begun {
            return;
        }
        let (given, source) = (task.arguments(), self.repository.sources.file(task.given.span.file));
        let (arguments, notes) = self.work.noting(|work| {
            let (names, is_yaml) = (opened(&scope, false), names_yaml(&path));
            let text = |(key, data): &Assignment| {
                let text = jinja::text_of(data, is_yaml, &names, work)
                    .map_or_else(|| Value::unknown(&key.value), Value::of_text);
                (key.value.clone(), if matches!(data.value, syntax::Value::Null) { Value::None } else { text })
            };
            given.iter().map(text).collect::<Vec<_>>()
        });
        self.work.notes.parts.extend(notes.parts);
        let arguments = Value::record(arguments.iter().map(|(key, value)| (key.as_str(), value.clone())));
        let edit = Edit { module: task.module, arguments, at: task.given.span };
        if edit.removes_bootstrap() {
            return;
        }
        let known = self.run.at(&host, &path);
        let start = |filled, way| place.writing(filled, way, host.clone(), path.clone());
        let in_place = self.work.find(&path, "").filter(|file| known.is_none() && (self.repository.readers.take)(file));
        let index = known.or_else(|| match in_place {
            Some(file) => Some(self.run.add(start(Filled::copy_of(file), Way::Copied))),
            None if edit.stands_alone() && (!names_yaml(&path) || edit.is_set("create")) => {
                let existing = if names_yaml(&path) { String::new() } else { placeholder::unrendered(EXISTING) + "\n" };
                Some(self.run.add(start(Filled::with_text(source, Traced::written(existing, edit.at)), Way::Fragment)))
            }
            None => None,
        });
        if index.is_none_or(|index| self.run.files[index].way == Way::Fragment) {
            let stray = edit.reach().max(self.run.strays.get(name_in(&path)).copied());
            self.run.strays.extend(stray.map(|stray| (name_in(&path).to_owned(), stray)));
        }
        let likeliest = index.or_else(|| self.run.namesake(&path));
        let Some(file) = likeliest.map(|index| &mut self.run.files[index]).filter(|file| !file.is_final) else {
            return;
        };
        let is_sure = index.is_some() && place.doubts.iter().all(|doubt| file.doubts.contains(doubt));
        let text = file.filled.text.as_ref().filter(|_| is_sure);
        match text.and_then(|text| edit.apply(text, file.way != Way::Fragment, self.work).ok()) {
            Some(text) => file.filled.text = Some(text),
            None => {
                file.unseen = file.unseen.max(edit.reach());
                file.filled.text = file.filled.text.take().map(|text| edit.blurred(&text, self.work).unwrap_or(text));
            }
        }
        file.way = if file.way == Way::Copied { Way::Edited } else { file.way };
        file.filled.defects.extend(notes.defects);
        file.filled.missing.extend(notes.missing);
    }
}
