//! Decodes YAML as the installer does, into Go types that a JSON Schema describes.
//!
//! The installer turns YAML 1.1 into JSON and unmarshals that. So keys match in any letter case, a
//! null is an absent key, a number may stand for a string, and a string never stands for a number.

mod schema;
mod stand_in;

use rustc_hash::FxHashMap;

pub use schema::Schema;
use schema::{Additional, Type};

use crate::formats::yaml::{Entry, Node, Scalar, Value};
use crate::site::install_config::syntax::Format;
use crate::site::install_config::{Dated, Decoded, Meant, Remark, Violation};
use crate::source::{File, Span, Spanned, placeholder, spelling};

/// More remarks than this tell the user nothing new.
const MOST_REMARKS: usize = 200;

/// Also marks as secret every value that the schema calls `writeOnly`.
pub fn decode(file: &File, mut root: Node, schema: &'static Schema) -> Decoded {
    let is_partial = placeholder::is_unrendered(&file.text)
        && file.text.lines().any(|line| placeholder::opens_with_hole(line.trim_start_matches([' ', '-'])));
    let mut decoder = Decoder {
        file,
        root: schema,
        is_partial,
        path: Vec::new(),
        maps: Vec::new(),
        remarks: Vec::new(),
        dated: Vec::new(),
        placeholders: Vec::new(),
    };
    let head = root.entries().first().map_or_else(|| file.first_line(), |entry| entry.key.span);
    decoder.value(&mut root, schema, head);
    let Decoder { remarks, dated, placeholders, .. } = decoder;
    Decoded { root, remarks, dated, placeholders, is_partial }
}

struct Decoder<'a> {
    file: &'a File,
    root: &'static Schema,
    is_partial: bool,
    path: Vec<&'static str>,
    /// The schema of the map that holds each key of `path`.
    maps: Vec<&'static Schema>,
    remarks: Vec<Remark>,
    dated: Vec<Dated>,
    placeholders: Vec<Spanned<&'static str>>,
}

impl Decoder<'_> {
    fn remark(&mut self, span: Span, fault: Violation) {
        if self.remarks.len() < MOST_REMARKS {
            self.remarks.push(Remark { path: self.path.join("."), span, fault });
        }
    }

    fn key(&self) -> &'static str {
        self.path.last().copied().unwrap_or("the whole file")
    }

    /// `place` is where the value is named: its key, or the head of a list's item.
    fn value(&mut self, node: &mut Node, schema: &'static Schema, place: Span) {
        let schema = self.root.resolve(schema);
        let Some(kind) = schema.kind else { return };
        if schema.is_secret && node.span != place {
            self.file.mark_secret(node.span);
        }
        if self.is_unknown(node, schema) {
            node.value = Value::Unknown;
            return;
        }
        if node.is_null() {
            node.value = match kind {
                Type::Object => Value::Map(Vec::new()),
                Type::Array => Value::List(Vec::new()),
                _ => Value::Scalar(Scalar { text: String::new(), plain: false }),
            };
        }
        let is_usable = match (&mut node.value, kind) {
            (Value::Map(entries), Type::Object) => {
                self.map(entries, schema, place);
                true
            }
            (Value::List(items), Type::Array) => {
                self.list(items, schema, place);
                true
            }
            (Value::Scalar(scalar), Type::String) => self.text(scalar, schema, node.span, node.span == place),
            (Value::Scalar(scalar), Type::Boolean) if scalar.as_bool().is_some() => true,
            (Value::Scalar(scalar), Type::Integer) if whole_number(scalar).is_some() => {
                self.integer(scalar, schema, node.span)
            }
            (value, _) => {
                let span = if matches!(value, Value::Scalar(_)) { node.span } else { place };
                self.remark(span, Violation::WrongType { expected: describe_type(kind), found: describe(value) });
                false
            }
        };
        if !is_usable {
            node.value = Value::Unknown;
        }
    }

    /// Records a value that the user left for later; one that a template or a vault hides is not.
    fn is_unknown(&mut self, node: &Node, schema: &Schema) -> bool {
        let text = if node.is_null() { Some("") } else { node.raw() };
        if text.is_some_and(placeholder::is_unrendered) || node.tag.as_deref() == Some("!vault") {
            return true;
        }
        let is_left = match text {
            Some(text) => stand_in::is_stand_in(text, schema),
            None if schema.format == Some(Format::PullSecret)
                && matches!(&node.value, Value::Map(keys) if keys.is_empty()) =>
            {
                true
            }
            None => matches!(node.value, Value::Unknown),
        };
        if is_left {
            self.placeholders.push(node.span.holding(self.key()));
        }
        is_left
    }

    fn map(&mut self, entries: &mut Vec<Entry>, schema: &'static Schema, place: Span) {
        self.drop_duplicates(entries);
        self.hide_misnamed_secrets(entries, schema);
        let mut strangers = Vec::new();
        entries.retain_mut(|entry| match (schema.property(&entry.key.value), &schema.additional_properties) {
            (Some((name, property)), _) => self.property(entry, name, property, schema),
            (None, Some(Additional::Allowed(false))) => {
                strangers.push(entry.key.clone());
                false
            }
            (None, Some(Additional::Each(each))) => {
                self.value(&mut entry.value, each, entry.key.span);
                true
            }
            (None, _) => true,
        });

        let mut missing: Vec<&'static str> = schema.required.clone();
        missing.retain(|key| !self.is_partial && !entries.iter().any(|entry| entry.key.value == *key && is_set(entry)));
        for key in strangers.into_iter().take(MOST_REMARKS) {
            if placeholder::is_marked(&key.value) {
                missing.clear();
                continue;
            }
            let meant = self.meant(&key.value, schema);
            let stands_for = missing.iter().position(|name| matches!(meant, Some(Meant::Key(meant)) if meant == *name));
            let fault = match stands_for {
                Some(index) => Violation::Missing { key: missing.remove(index), misspelt: Some(key.value) },
                None => Violation::UnknownKey { key: key.value, meant },
            };
            self.remark(key.span, fault);
        }
        for key in missing {
            let span = entries.iter().find(|entry| entry.key.value == key).map_or(place, |entry| entry.key.span);
            // Teams keep the secret out of git, and append it before the install.
            if schema.property(key).is_some_and(|(_, property)| property.format == Some(Format::PullSecret)) {
                self.placeholders.push(span.holding(key));
            } else {
                self.remark(span, Violation::Missing { key, misspelt: None });
            }
        }
    }

    /// Where a secret is absent, an unknown key may be holding it.
    fn hide_misnamed_secrets(&self, entries: &[Entry], schema: &'static Schema) {
        let property = |entry: &Entry| schema.property(&entry.key.value).map(|(_, property)| property);
        let has_secret = || entries.iter().filter_map(property).any(|property| property.is_secret);
        let mut strangers =
            entries.iter().filter(|entry| property(entry).is_none() && entry.value.scalar().is_some()).peekable();
        if strangers.peek().is_some() && schema.properties.values().any(|property| property.is_secret) && !has_secret()
        {
            strangers.for_each(|entry| self.file.mark_secret(entry.value.span));
        }
    }

    /// Whether the entry stays.
    fn property(
        &mut self,
        entry: &mut Entry,
        name: &'static str,
        schema: &'static Schema,
        map: &'static Schema,
    ) -> bool {
        if entry.value.is_null() && schema.format != Some(Format::PullSecret) {
            return false;
        }
        if entry.key.value != name {
            name.clone_into(&mut entry.key.value);
        }
        if let Some(releases) = schema.releases {
            let (span, extent) = (entry.key.span, entry.key.span.to(entry.value.span));
            self.dated.push(Dated { key: name, value: None, span, extent, releases });
        }
        self.path.push(name);
        self.maps.push(map);
        self.value(&mut entry.value, schema, entry.key.span);
        self.maps.pop();
        self.path.pop();
        true
    }

    /// Of one key in two spellings, the one that sorts last wins; of one spelling, the last.
    fn drop_duplicates(&mut self, entries: &mut Vec<Entry>) {
        const FEW: usize = 16;
        let repeats = |(index, entry): (usize, &Entry)| {
            entries[..index].iter().any(|earlier| earlier.key.value.eq_ignore_ascii_case(&entry.key.value))
        };
        if entries.len() <= FEW && !entries.iter().enumerate().any(repeats) {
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
                self.remark(entry.key.span, Violation::DuplicateKey { key, first: earlier.key.span, differs_in_case });
            }
            if entry.key.value >= earlier.key.value {
                *earlier = entry;
            }
        }
    }

    fn meant(&self, key: &str, schema: &'static Schema) -> Option<Meant> {
        let names = || schema.properties.keys().copied();
        let above = || {
            let depth = self.maps.iter().rposition(|map| map.property(key).is_some())?;
            Some(Meant::Under(self.path[..depth].join(".")))
        };
        let below = || {
            let holds = |child: &'static Schema| {
                let child = self.root.resolve(child);
                self.root.resolve(child.items.as_deref().unwrap_or(child)).property(key).is_some()
            };
            let mut holders = schema.properties.iter().filter(|(_, child)| holds(child));
            let (name, _) = holders.clone().find(|(_, child)| child.releases.is_none()).or_else(|| holders.next())?;
            Some(Meant::Under([&self.path[..], &[name]].concat().join(".")))
        };
        // `user` for `username`, and the reverse.
        let by_stem = || {
            let key = key.to_ascii_lowercase();
            let shares_stem = |name: &&str| key.starts_with(&name.to_ascii_lowercase()) || name.starts_with(&key);
            names().find(shares_stem).filter(|_| key.len() > 3).map(Meant::Key)
        };
        spelling::nearest(key, names()).map(Meant::Key).or_else(below).or_else(by_stem).or_else(above)
    }

    fn list(&mut self, items: &mut [Node], schema: &'static Schema, place: Span) {
        if let Some(most) = schema.max_items.filter(|&most| items.len() > most) {
            self.remark(place, Violation::TooMany { count: items.len(), most });
        }
        if let Some(each) = &schema.items {
            for item in items.iter_mut() {
                let place = item.entries().first().map_or(item.span, |entry| entry.key.span);
                self.value(item, each, place);
            }
        }
        if schema.unique_items {
            let mut seen = FxHashMap::default();
            for (text, span) in items.iter().filter_map(|item| Some((item.raw()?, item.span))) {
                if let Some(first) = seen.insert(text, span) {
                    self.remark(span, Violation::Repeated { value: text.to_owned(), first });
                }
            }
        }
    }

    /// Whether the value can be used. An empty text is as good as none, except as a list's item.
    fn text(&mut self, scalar: &mut Scalar, schema: &'static Schema, span: Span, is_item: bool) -> bool {
        if let Some(converted) = as_go_prints(scalar) {
            scalar.text = converted;
        }
        scalar.plain = false;
        if let Some(usual) = schema.any_case.iter().find(|usual| usual.eq_ignore_ascii_case(&scalar.text)) {
            (*usual).clone_into(&mut scalar.text);
        }
        let text = scalar.text.as_str();
        if text.is_empty() && !is_item && schema.format != Some(Format::Cidr) {
            return true;
        }
        if let Some((value, &releases)) = schema.value_releases.get_key_value(text) {
            self.dated.push(Dated { key: self.key(), value: Some(value), span, extent: span, releases });
        }
        if let Some(format) = schema.format.filter(|format| !format.accepts(text)) {
            self.remark(span, Violation::Malformed { value: text.to_owned(), format });
            // A faulty name still says which cluster is meant.
            return matches!(format, Format::DnsName | Format::Domain) && !text.contains(['/', ' ']);
        }
        schema.allowed.is_empty()
            || schema.allowed.iter().any(|value| value == text)
            || self.not_listed(text, schema, span)
    }

    fn integer(&mut self, scalar: &mut Scalar, schema: &Schema, span: Span) -> bool {
        let Some(value) = whole_number(scalar) else { return false };
        if scalar.as_integer().is_none() {
            scalar.text = value.to_string();
        }
        let (minimum, maximum) = (schema.minimum, schema.maximum);
        if minimum.is_some_and(|least| value < least) || maximum.is_some_and(|most| value > most) {
            self.remark(span, Violation::OutOfRange { value, minimum, maximum });
            return false;
        }
        schema.allowed.is_empty()
            || schema.allowed.iter().any(|allowed| *allowed == value)
            || self.not_listed(&scalar.text, schema, span)
    }

    /// Whether the installer goes on with the value all the same.
    fn not_listed(&mut self, value: &str, schema: &Schema, span: Span) -> bool {
        let spell = |value: &serde_json::Value| value.as_str().map_or_else(|| value.to_string(), str::to_owned);
        let allowed = schema.allowed.iter().map(spell).filter(|value| !value.is_empty()).collect();
        self.remark(span, Violation::NotListed { value: value.to_owned(), allowed, is_checked: !schema.is_unchecked });
        schema.is_unchecked
    }
}

fn is_set(entry: &Entry) -> bool {
    match &entry.value.value {
        Value::Scalar(scalar) => !scalar.text.is_empty(),
        Value::List(items) => !items.is_empty(),
        Value::Map(_) | Value::Unknown => true,
    }
}

/// JSON does not tell `3.0` from `3`.
fn whole_number(scalar: &Scalar) -> Option<i64> {
    let from_float = || scalar.as_float().filter(|float| float.fract() == 0.0 && float.abs() < 1e15);
    scalar.as_integer().or_else(|| from_float().map(|float| float as i64))
}

/// The string that an unquoted number or boolean becomes: `no` is "false", and `4.10` is "4.1".
fn as_go_prints(scalar: &Scalar) -> Option<String> {
    let boolean = scalar.as_bool().map(|boolean| boolean.to_string());
    let integer = || scalar.as_integer().map(|integer| integer.to_string());
    boolean.or_else(integer).or_else(|| scalar.as_float().map(|float| (float as f32).to_string()))
}

fn describe_type(kind: Type) -> &'static str {
    match kind {
        Type::String => "a string",
        Type::Integer => "a whole number",
        Type::Boolean => "true or false",
        Type::Array => "a list",
        Type::Object => "a map",
    }
}

fn describe(value: &Value) -> &'static str {
    match value {
        Value::List(_) => "a list",
        Value::Map(_) | Value::Unknown => "a map",
        Value::Scalar(scalar) if !scalar.plain => "a quoted string",
        Value::Scalar(scalar) if scalar.as_bool().is_some() => "a boolean",
        Value::Scalar(scalar) if scalar.as_float().is_some() => "a number",
        Value::Scalar(_) => "a string",
    }
}
