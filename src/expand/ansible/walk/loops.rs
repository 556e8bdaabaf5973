//! The rounds of a task's loop.

use std::rc::Rc;

use super::state::{Place, TASKS, Walk};
use crate::expand::ansible::hosts::ready;
use crate::expand::ansible::tasks::looping;
use crate::expand::jinja::{self, OrUnknown, Outcome, Value};
use crate::expand::traced::Traced;
use crate::formats::inventory::Data;
use crate::source::{Span, placeholder};

/// Begins the doubt of a round that stands for any number.
pub const UNKNOWN: &str = "the items of ";

impl Walk<'_, '_, '_> {
    /// A place for each item. An unknown loop has one, with an unknown item.
    pub(super) fn rounds(&mut self, task: &Data, place: Place) -> Vec<Place> {
        let Some((kind, written)) = looping(task) else { return vec![place] };
        let control = |key: &str| task.get("loop_control")?.get(key)?.as_str();
        let name = control("loop_var").unwrap_or("item");
        let round = |item: Value, index: Value, of: Value| {
            let mut place = place.clone();
            let extended = control("extended").is_some()
                || task.get("loop_control").is_some_and(|it| it.get("extended").is_some());
            let position = index.integer().ok().filter(|_| extended).map(|at| {
                let (next, is_last) = (Value::Integer(at + 1, None), of.integer().is_ok_and(|of| of == at + 1));
                let fields =
                    [("index0", index.clone()), ("index", next), ("first", (at == 0).into()), ("last", is_last.into())];
                ("ansible_loop", Value::record(fields.into_iter().chain([("length", of)])))
            });
            let values =
                [(name, item)].into_iter().chain(control("index_var").map(|name| (name, index))).chain(position);
            place.scope.parameters.push(Rc::new(ready(values)));
            place
        };
        let unknown = || round(Value::unknown(name), Value::unknown(name), Value::None);
        // The items of a loop that is skipped still name templates, if they are written out.
        let is_tried = !place.is_skipped || !written.is_templated();
        match is_tried.then(|| self.items(kind, written, &place)) {
            Some(Ok(items)) if !items.is_empty() => {
                let of = Value::count(items.len());
                let items = items.into_iter().take(TASKS + 1).enumerate();
                items.map(|(index, item)| round(item, Value::count(index), of.clone())).collect()
            }
            Some(Err(_)) => {
                let mut place = unknown();
                place.doubts.push(format!("{UNKNOWN}{:?}", written.span).into());
                vec![place]
            }
            _ => vec![Place { is_skipped: true, ..unknown() }],
        }
    }

    fn items(&mut self, kind: &str, written: &Data, place: &Place) -> Outcome<Vec<Value>> {
        let value = self.value(written, "item", place);
        let terms = if let Value::List(_) = value { value.items()? } else { vec![value.clone()] };
        match kind {
            "loop" => matches!(value, Value::List(_)).then_some(terms).or_unknown(),
            "list" if !matches!(value, Value::List(_)) => Err(value.unfit()),
            "first_found" => {
                let is_there =
                    |path: &str| ["vars", "tasks", "templates"].iter().any(|it| self.work.find(path, it).is_some());
                jinja::first_found(&terms, |path| path.str().map(is_there), written.span)
            }
            "fileglob" => terms
                .iter()
                .map(|term| self.glob(term, written.span))
                .collect::<Outcome<Vec<_>>>()
                .map(|all| all.concat()),
            "inventory_hostnames" => {
                let hosts = self.hosts.borrow();
                let matching = hosts.knows("all", true).then(|| value.str().map(|pattern| hosts.matching(pattern)));
                Ok(matching.or_unknown()??.iter().filter_map(|host| hosts.name_of(host)).collect())
            }
            _ => jinja::listed(kind, &terms, written.span),
        }
    }

    /// The files of the repository that fit a pattern with one `*` in its last part.
    fn glob(&self, pattern: &Value, at: Span) -> Outcome<Vec<Value>> {
        let pattern = pattern.string(at);
        let (folder, name) = pattern.as_str().rsplit_once('/').unwrap_or((".", pattern.as_str()));
        let (start, end) = name.split_once('*').filter(|(_, end)| !end.contains(['*', '?', '['])).or_unknown()?;
        let fitting = |folder: String| {
            let fits = self
                .work
                .tree
                .directly_in(&folder)
                .filter(|it| it.name().starts_with(start) && it.name().ends_with(end));
            let path =
                |path| Traced::written(format!("{}/{path}", placeholder::unrendered(jinja::REPOSITORY)), at).into();
            Some(fits.map(|file| path(&file.path)).collect::<Vec<Value>>()).filter(|found| !found.is_empty())
        };
        self.work.places(folder, "files").into_iter().find_map(fitting).or_unknown()
    }
}
