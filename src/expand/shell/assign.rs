//! Assignments, and the commands that declare variables.

use std::mem::take;

use super::machine::Machine;
use super::state::{Value, Variable};
use super::text;
use crate::expand::traced::Traced;
use crate::formats::shell::is_name;
use crate::formats::shell::word::{self, Assigning};
use crate::source::secrets::names::is_secret_value;

impl<'a> Machine<'_, 'a> {
    /// Whether the command is one of the script's settings, rather than a step of its work.
    fn is_setting(&self) -> bool {
        self.loops.is_empty() && !self.calls.iter().any(|call| call.is_function)
    }

    pub fn assign(&mut self, assigning: &Assigning<'a>) {
        let &Assigning { name, subscript, appends, value } = assigning;
        if self.pinned.contains(name) && self.is_setting() {
            return;
        }
        if let Some(items) = value.strip_prefix('(').and_then(|rest| rest.strip_suffix(')')) {
            return self.assign_array(name, items, appends);
        }
        let outer = self.assigning.replace(name);
        let (key, mut new) = (subscript.map(|subscript| self.text(subscript)), self.text(value));
        self.assigning = outer;
        let span = self.file.span_of(value);
        // In `RENDEZVOUS=$MASTER`, the mistake may be on either line.
        let is_alias = value.contains('$')
            && self.is_setting()
            && !new.is_unknown()
            && !new.as_str().contains(['\n', ' ', '|', ',']);
        if is_alias
            && word::parts(value, word::Context::Bare).len() == 1
            && new.place().is_some_and(|own| !own.overlaps(span))
        {
            new = Traced::computed(new.as_str(), span, [&new, &Traced::written(name, span)]);
        }
        if appends && self.variable(name).is_some() {
            new = Traced::join([&self.element(name, key.as_ref()), &new], &Traced::default());
            self.spend(new.cost());
        }
        match key {
            Some(key) => self.set_element(name, &key, new),
            None => self.set_text(name, new),
        }
        if word::unquoted(value).is_empty() && subscript.is_none() && !appends && self.is_setting() {
            self.change(name).is_blank = true;
        }
    }

    pub fn set_text(&mut self, name: &str, text: Traced) {
        let is_secret = !text.is_unknown() && is_secret_value(name, text.as_str());
        self.set(name, Value::Text(text.secret_if(is_secret)));
    }

    fn assign_array(&mut self, name: &'a str, items: &'a str, appends: bool) {
        let (mut entries, outer) = (Vec::new(), self.assigning.replace(name));
        for item in word::split(items) {
            match word::subscripted(item).and_then(|(key, rest)| key.zip(rest.strip_prefix('='))) {
                Some((key, value)) => entries.push((Some(self.text(key)), self.text(value))),
                None => entries.extend(self.fields(item, false).into_iter().map(|field| (None, field))),
            }
        }
        self.assigning = outer;
        if !appends {
            let is_map = self.variable(name).is_some_and(|variable| matches!(variable.value, Value::Map(_)));
            self.set(name, if is_map { Value::Map(Default::default()) } else { Value::list([]) });
        }
        for (key, value) in entries {
            let next = match &self.change(name).value {
                Value::List(items) => items.keys().next_back().map_or(0, |last| last.saturating_add(1)),
                other => i64::from(other.first().is_some()),
            };
            self.set_element(name, &key.unwrap_or_else(|| Traced::plain(next.to_string())), value);
        }
    }

    pub fn set_element(&mut self, name: &str, key: &Traced, value: Traced) {
        let is_map = self.variable(name).is_some_and(|variable| matches!(variable.value, Value::Map(_)));
        let at = if is_map { None } else { self.calculate(key).and_then(|(at, _)| at) };
        let (unknown, is_secret) = (self.hole(name), is_secret_value(name, value.as_str()));
        let (variable, value) = (self.change(name), value.secret_if(is_secret));
        variable.is_blank = false;
        variable.value = match (take(&mut variable.value), at) {
            (Value::Map(mut map), _) if !key.is_unknown() => {
                map.insert(key.as_str().to_owned(), (key.clone(), value));
                Value::Map(map)
            }
            (Value::List(mut items), Some(at)) => {
                items.insert(at, value);
                Value::List(items)
            }
            (Value::Text(first), Some(at)) if !text::is_hole(&first) => Value::List([(0, first), (at, value)].into()),
            (Value::Unset, Some(at)) => Value::List([(at, value)].into()),
            _ => Value::Text(unknown),
        };
    }

    /// `export`, `local`, `declare`, `typeset` and `readonly`.
    pub fn declare(&mut self, program: &str, words: &[&'a str]) {
        let has = |letter: char| words.iter().any(|word| word.starts_with('-') && word.contains(letter));
        if has('p') || has('f') || has('F') {
            self.stranger(program);
            let name = words.last().map(|word| self.text(word)).unwrap_or_default();
            self.guard.unset.push(name.as_str().to_owned());
            let is_set = self.variable(name.as_str()).is_some() || self.functions.contains_key(name.as_str());
            return self.succeed(is_set.then_some(true));
        }
        let is_local = matches!(program, "local" | "declare" | "typeset") && !has('g');
        let exports = program == "export" || has('x');
        for &word in words.iter().filter(|word| !word.starts_with(['-', '+'])) {
            let Some(assigning) = word::assigning(word) else {
                for field in self.fields(word, false) {
                    self.declare_expanded(&field, is_local, exports, has('A'));
                }
                continue;
            };
            if is_local {
                self.hide(assigning.name);
            }
            if has('A') && !assigning.appends && !self.pinned.contains(assigning.name) {
                self.set(assigning.name, Value::Map(Default::default()));
            }
            self.assign(&assigning);
            if has('i') || (has('n') && !exports) {
                self.convert(assigning.name, has('i'));
            }
            self.change(assigning.name).is_exported |= exports;
        }
        self.succeed(Some(true));
    }

    /// A number takes the value of its expression, and a reference that of the variable which it names.
    fn convert(&mut self, name: &str, is_number: bool) {
        let text = self.scalar(name);
        let value = match is_number {
            true => self
                .calculate(&text)
                .and_then(|(number, _)| number)
                .map(|number| Value::Text(Traced::computed(number.to_string(), self.at, [&text]))),
            false => self.variable(text.as_str()).map(|target| target.value.clone()),
        };
        self.spend(value.as_ref().map_or(0, Value::cost));
        self.set(name, value.unwrap_or(Value::Text(self.hole(name))));
    }

    /// A name, or an assignment that only its expansion showed to be one.
    fn declare_expanded(&mut self, field: &Traced, is_local: bool, exports: bool, is_map: bool) {
        let (name, value) =
            field.as_str().split_once('=').map_or((field.as_str(), None), |(name, value)| (name, Some(value)));
        if !is_name(name) {
            // It may name any variable.
            if exports && field.is_unknown() {
                let names: Vec<String> = self.state.variables.keys().cloned().collect();
                names.iter().for_each(|name| self.change(name).is_exported = true);
                self.spend(names.len());
            }
            return;
        }
        if is_local && self.hide(name) {
            self.restore(name, Some(Variable::default().into()));
        }
        match value {
            Some(_) if self.pinned.contains(name) => {}
            Some(value) => self.set_text(name, field.part(value)),
            None if is_map && self.variable(name).is_none_or(|old| old.value.entries().is_empty()) => {
                self.set(name, Value::Map(Default::default()));
            }
            None if exports && self.variable(name).is_none() => self.record.exported.extend([name.to_owned()]),
            None => {}
        }
        if exports && self.variable(name).is_some() {
            self.change(name).is_exported = true;
        }
    }

    /// Makes a variable local, and says whether it was not yet.
    fn hide(&mut self, name: &str) -> bool {
        let outer = self.variable(name);
        let Some(call) = self.calls.iter_mut().rev().find(|call| call.is_function) else { return false };
        self.steps += call.hidden.len() / 16;
        let is_new = call.hidden.iter().all(|(hidden, _)| hidden != name);
        call.hidden.extend(is_new.then(|| (name.to_owned(), outer)));
        is_new
    }
}
