//! The walk, which leaves the tree as the program receives it.

use rustc_hash::FxHashMap;
use serde_json::Value as Json;

use super::keywords::{Additional, Annotations, Schema, Type, Types};
use super::mismatch::{Meant, Mismatch, Violation};
use super::mode::{Mode, as_go_prints, describe_value};
use crate::formats::yaml::{Entry, Node, Scalar, Value};
use crate::source::{File, Span, Spanned, placeholder, spelling};

/// More unknown keys in one map tell the user nothing new, and each costs a search.
const MOST_UNKNOWN_KEYS: usize = 200;

/// A walk, and what it found. It also marks as secret every value that the schema calls `writeOnly`.
pub struct Walk<'a, A: Annotations> {
    pub mismatches: Vec<Mismatch<A::Format>>,
    pub notes: Vec<A::Note>,
    /// Values that the user left for later, each with its key.
    pub placeholders: Vec<Spanned<&'static str>>,
    /// A placeholder stands for a key, a list or a map, and so for anything.
    pub has_holes: bool,
    file: &'a File,
    root: &'static Schema<A>,
    mode: Mode,
    is_partial: bool,
    has_exact_types: bool,
    path: Vec<&'static str>,
    /// The schema of the map that holds each key of `path`.
    maps: Vec<&'static Schema<A>>,
}

impl<A: Annotations> Schema<A> {
    /// Decodes a document as a Go program does. `is_partial` says that whole lines of it may be unknown.
    pub fn decode_as_go<'a>(
        &'static self,
        file: &'a File,
        root: &mut Node,
        head: Span,
        is_partial: bool,
    ) -> Walk<'a, A> {
        let mut walk = Walk { is_partial, ..Walk::new(file, self, Mode::Go) };
        walk.value(root, self, head);
        walk
    }

    /// Holds a node against one of the definitions, or else against the top. Each path begins with `name`.
    pub fn check_strictly<'a>(
        &'static self,
        definition: Option<&str>,
        file: &'a File,
        name: Spanned<&'static str>,
        node: &Node,
    ) -> Walk<'a, A> {
        let start = definition.map_or(self, |name| &self.definitions[name]);
        let has_exact_types = start.has_exact_types;
        let mut walk = Walk { path: vec![name.value], has_exact_types, ..Walk::new(file, self, Mode::Strict) };
        walk.value(&mut node.clone(), start, name.span);
        walk
    }
}

impl<'a, A: Annotations> Walk<'a, A> {
    fn new(file: &'a File, root: &'static Schema<A>, mode: Mode) -> Self {
        let (mismatches, notes, placeholders, path, maps) = Default::default();
        let (has_holes, is_partial, has_exact_types) = (false, false, root.has_exact_types);
        Self { mismatches, notes, placeholders, has_holes, file, root, mode, is_partial, has_exact_types, path, maps }
    }

    fn report(&mut self, span: Span, fault: Violation<A::Format>) {
        self.mismatches.push(Mismatch { path: self.path.join("."), span, fault });
    }

    fn key(&self) -> &'static str {
        self.path.last().copied().unwrap_or("the whole file")
    }

    /// `place` is where the value is named: its key, or the head of a list's item.
    fn value(&mut self, node: &mut Node, schema: &'static Schema<A>, place: Span) {
        let schema = self.root.resolve(schema);
        let Some(wanted) = schema.wanted_type().filter(|_| self.mode == Mode::Go || !node.is_null()) else { return };
        if schema.is_secret && node.span != place {
            self.file.mark_secret(node.span);
        }
        if self.is_unknown(node, schema) {
            self.has_holes |= matches!(wanted, Type::Object | Type::Array);
            node.value = Value::Unknown;
            return;
        }
        if node.is_null() {
            node.value = match wanted {
                Type::Object => Value::Map(Vec::new()),
                Type::Array => Value::List(Vec::new()),
                _ => Value::Scalar(Scalar { text: String::new(), plain: false }),
            };
        }
        let is_quotable = matches!(schema.types, Some(Types::Either(_)));
        let literal = Some(&*node).filter(|node| node.scalar().is_some_and(|scalar| scalar.plain || is_quotable));
        let integer = literal.filter(|_| wanted == Type::Integer).and_then(|node| self.mode.integer(node));
        let is_boolean = wanted == Type::Boolean && literal.is_some_and(|node| self.mode.is_boolean(node));
        let is_usable = match (&mut node.value, wanted, integer) {
            (Value::Map(entries), Type::Object, _) => {
                self.map(entries, schema, place);
                true
            }
            (Value::List(items), Type::Array, _) => {
                self.list(items, schema, place);
                true
            }
            (Value::Scalar(scalar), Type::String, _) if self.has_exact_types && as_go_prints(scalar).is_some() => {
                let found = if scalar.as_bool().is_some() { "a boolean" } else { "a number" };
                self.report(node.span, Violation::WrongType { expected: "a string", found });
                false
            }
            (Value::Scalar(scalar), Type::String, _) => self.text(scalar, schema, node.span, node.span == place),
            (Value::Scalar(scalar), _, Some(integer)) => self.integer(scalar, integer, schema, node.span),
            _ if is_boolean => true,
            (value, ..) => {
                let span = if matches!(value, Value::Scalar(_)) { node.span } else { place };
                let (expected, found) = (self.mode.describe(wanted), describe_value(value));
                self.report(span, Violation::WrongType { expected, found });
                false
            }
        };
        if !is_usable {
            node.value = Value::Unknown;
        }
    }

    /// Records a value that the user left for later; one that a template or a vault hides is not.
    fn is_unknown(&mut self, node: &Node, schema: &Schema<A>) -> bool {
        if node.raw().is_some_and(placeholder::is_unrendered) || node.tag.as_deref() == Some("!vault") {
            return true;
        }
        let is_left = matches!(node.value, Value::Unknown) || A::is_stand_in(node, schema);
        if is_left {
            self.placeholders.push(node.span.holding(self.key()));
        }
        is_left
    }

    fn map(&mut self, entries: &mut Vec<Entry>, schema: &'static Schema<A>, place: Span) {
        let mode = self.mode;
        if mode == Mode::Go {
            self.drop_duplicates(entries);
            self.hide_misnamed_secrets(entries, schema);
        }
        let mut unknown = Vec::new();
        entries.retain_mut(|entry| match (mode.property(schema, &entry.key.value), &schema.additional_properties) {
            (Some((name, property)), _) => self.property(entry, name, property, schema),
            (None, Some(Additional::Allowed(false))) => {
                unknown.push(entry.key.clone());
                false
            }
            (None, Some(Additional::Each(each))) => {
                self.value(&mut entry.value, each, entry.key.span);
                true
            }
            (None, _) => true,
        });

        let written =
            |key: &str| entries.iter().rfind(|entry| entry.key.value == key).filter(|entry| !entry.value.is_null());
        let mut missing = schema.required.clone();
        missing.retain(|key| !self.is_partial && !written(key).is_some_and(|entry| mode.is_set(entry)));
        unknown.into_iter().take(MOST_UNKNOWN_KEYS).for_each(|key| self.unknown_key(key, schema, &mut missing));
        for key in missing {
            let span = written(key).map_or(place, |entry| entry.key.span);
            if schema.properties.get(key).is_some_and(|property| property.annotations.is_added_later()) {
                self.placeholders.push(span.holding(key));
            } else {
                self.report(span, Violation::Missing { key, misspelt: None });
            }
        }
    }

    /// Takes from `missing` what the key may stand for.
    fn unknown_key(&mut self, key: Spanned<String>, schema: &'static Schema<A>, missing: &mut Vec<&'static str>) {
        let Spanned { value: key, span } = key;
        if placeholder::is_marked(&key) {
            self.has_holes = true;
            return missing.clear();
        }
        if let Some(advice) = schema.traps.get(key.as_str()) {
            missing.clear();
            return self.report(span, Violation::MisplacedKey { key, advice });
        }
        let meant = self.meant(&key, schema);
        if self.mode == Mode::Strict && meant.is_some() {
            missing.clear();
        }
        let fault = match missing.iter().position(|name| matches!(meant, Some(Meant::Key(meant)) if meant == *name)) {
            Some(index) => Violation::Missing { key: missing.remove(index), misspelt: Some(key) },
            None => Violation::UnknownKey { key, meant },
        };
        self.report(span, fault);
    }

    /// Where a secret is absent, an unknown key may be holding it.
    fn hide_misnamed_secrets(&self, entries: &[Entry], schema: &'static Schema<A>) {
        let property = |entry: &Entry| self.mode.property(schema, &entry.key.value).map(|(_, property)| property);
        let has_secret = || entries.iter().rev().filter_map(property).any(|property| property.is_secret);
        if schema.properties.values().any(|property| property.is_secret) && !has_secret() {
            let unknown = entries.iter().filter(|entry| property(entry).is_none() && entry.value.scalar().is_some());
            unknown.for_each(|entry| self.file.mark_secret(entry.value.span));
        }
    }

    /// Whether the entry stays.
    fn property(
        &mut self,
        entry: &mut Entry,
        name: &'static str,
        schema: &'static Schema<A>,
        map: &'static Schema<A>,
    ) -> bool {
        if self.mode == Mode::Go && entry.value.is_null() && !schema.annotations.is_added_later() {
            return false;
        }
        name.clone_into(&mut entry.key.value);
        let span = entry.key.span;
        if self.mode == Mode::Go || (Mode::Go.is_set(entry) && !entry.value.is_null()) {
            self.notes.extend(schema.annotations.note(name, None, span, span.to(entry.value.span)));
        }
        self.path.push(name);
        self.maps.push(map);
        self.value(&mut entry.value, schema, span);
        self.maps.pop();
        self.path.pop();
        true
    }

    /// Of one key in two spellings, the one that sorts last wins; of one spelling, the last.
    fn drop_duplicates(&mut self, entries: &mut Vec<Entry>) {
        const FEW: usize = 16;
        let is_repeat =
            |at: usize| entries[..at].iter().any(|other| other.key.value.eq_ignore_ascii_case(&entries[at].key.value));
        if entries.len() <= FEW && !(1..entries.len()).any(is_repeat) {
            return;
        }
        let mut positions = FxHashMap::<String, usize>::default();
        for entry in std::mem::take(entries) {
            let position = *positions.entry(entry.key.value.to_ascii_lowercase()).or_insert(entries.len());
            let Some(earlier) = entries.get_mut(position) else {
                entries.push(entry);
                continue;
            };
            // A template's branches that could not be told apart may each set the key.
            if !self.is_partial {
                let (key, differs_in_case) = (entry.key.value.clone(), earlier.key.value != entry.key.value);
                self.report(entry.key.span, Violation::DuplicateKey { key, first: earlier.key.span, differs_in_case });
            }
            if entry.key.value >= earlier.key.value {
                *earlier = entry;
            }
        }
    }

    fn meant(&self, key: &str, schema: &'static Schema<A>) -> Option<Meant> {
        let names = || schema.properties.keys().copied();
        let nearest = || spelling::nearest(key, names());
        if self.mode == Mode::Strict {
            let letters = |key: &str| key.replace(['-', '_'], "").to_ascii_lowercase();
            return names().find(|name| letters(name) == letters(key)).or_else(nearest).map(Meant::Key);
        }
        let has_key = |map: &Schema<A>| self.mode.property(map, key).is_some();
        let above = || {
            let depth = self.maps.iter().rposition(|map| has_key(map))?;
            Some(Meant::Under(self.path[..depth].join(".")))
        };
        let below = || {
            let holders = schema.properties.iter().filter(|(_, child)| {
                let child = self.root.resolve(child);
                has_key(self.root.resolve(child.items.as_deref().unwrap_or(child)))
            });
            let (name, _) = holders.min_by_key(|(_, child)| child.annotations.is_conditional())?;
            Some(Meant::Under([&self.path[..], &[name]].concat().join(".")))
        };
        // `user` for `username`, and the reverse.
        let by_stem = || {
            let key = key.to_ascii_lowercase();
            let shares_stem = |name: &&str| key.starts_with(&name.to_ascii_lowercase()) || name.starts_with(&key);
            names().find(shares_stem).filter(|_| key.len() > 3).map(Meant::Key)
        };
        nearest().map(Meant::Key).or_else(below).or_else(by_stem).or_else(above)
    }

    fn list(&mut self, items: &mut [Node], schema: &'static Schema<A>, place: Span) {
        if let Some(most) = schema.max_items.filter(|&most| items.len() > most) {
            self.report(place, Violation::TooMany { count: items.len(), most });
        }
        if items.len() < schema.min_items {
            self.report(place, Violation::WrongType { expected: "a longer list", found: "too short" });
        }
        if let Some(each) = &schema.items {
            for item in items.iter_mut() {
                let place = item.head();
                self.value(item, each, place);
            }
        }
        if schema.unique_items {
            let mut seen = FxHashMap::default();
            for (text, span) in items.iter().filter_map(|item| Some((item.raw()?, item.span))) {
                if let Some(first) = seen.insert(text, span) {
                    self.report(span, Violation::Repeated { value: text.to_owned(), first });
                }
            }
        }
    }

    /// Whether the value can be used. To Go an empty text is as good as none, except as a list's item.
    fn text(&mut self, scalar: &mut Scalar, schema: &Schema<A>, span: Span, is_item: bool) -> bool {
        if let Some(converted) = as_go_prints(scalar).filter(|_| self.mode == Mode::Go) {
            scalar.text = converted;
        }
        scalar.plain = false;
        if let Some(usual) = schema.any_case.iter().find(|usual| usual.eq_ignore_ascii_case(&scalar.text)) {
            (*usual).clone_into(&mut scalar.text);
        }
        let text = scalar.text.as_str();
        let is_omitted = self.mode == Mode::Go && text.is_empty() && !is_item;
        self.notes.extend(schema.annotations.note(self.key(), Some(text), span, span));
        if let Some(format) = schema.annotations.broken_format(text, is_omitted) {
            self.report(span, Violation::Malformed { value: text.to_owned(), format });
            return schema.annotations.is_still_usable(text);
        }
        is_omitted || self.choice(text, schema, span)
    }

    fn integer(&mut self, scalar: &mut Scalar, value: i64, schema: &Schema<A>, span: Span) -> bool {
        scalar.text = value.to_string();
        let (minimum, maximum) = (schema.minimum, schema.maximum);
        if minimum.is_some_and(|least| value < least) || maximum.is_some_and(|most| value > most) {
            self.report(span, Violation::OutOfRange { value, minimum, maximum });
            return false;
        }
        self.choice(&scalar.text, schema, span)
    }

    /// Holds a value against `enum`, and returns whether the program goes on with it.
    fn choice(&mut self, value: &str, schema: &Schema<A>, span: Span) -> bool {
        let is_it = |choice: &Json| *choice == value || value.parse::<i64>().is_ok_and(|number| *choice == number);
        if schema.allowed.is_empty() || schema.allowed.iter().any(is_it) {
            return true;
        }
        // Where a word is wanted, numbers are only other names for the words.
        let spell = |choice: &Json| match choice.as_str() {
            Some(word) => (!word.is_empty()).then(|| word.to_owned()),
            None => (schema.wanted_type() == Some(Type::Integer)).then(|| choice.to_string()),
        };
        let allowed = schema.allowed.iter().filter_map(spell).collect();
        self.report(span, Violation::NotListed { value: value.to_owned(), allowed, is_checked: !schema.is_unchecked });
        schema.is_unchecked
    }
}
