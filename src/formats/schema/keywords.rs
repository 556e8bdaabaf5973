//! The part of JSON Schema that describes a program's own types.

use std::collections::BTreeMap;
use std::convert::Infallible;

use serde::Deserialize;
use serde_json::Value as Json;

use crate::formats::yaml::Node;
use crate::source::{Deferred, Span, built_in, placeholder, words};

#[derive(Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase", bound(deserialize = "A: Default + Deserialize<'static>"))]
pub struct Schema<A = ()> {
    #[serde(rename = "type")]
    pub(super) types: Option<Types>,
    #[serde(rename = "$ref")]
    reference: Option<&'static str>,
    /// The one of the top's `lines` that holds this schema with its `properties`.
    #[serde(rename = "x-line")]
    line: Option<usize>,
    #[serde(skip)]
    lines: Vec<Deferred<Self>>,
    #[serde(alias = "$defs")]
    pub(super) definitions: BTreeMap<&'static str, Box<Self>>,
    pub(super) properties: BTreeMap<&'static str, Box<Self>>,
    pub(super) additional_properties: Option<Additional<A>>,
    pub(super) required: Vec<&'static str>,
    pub(super) items: Option<Box<Self>>,
    pub(super) min_items: usize,
    pub(super) max_items: Option<usize>,
    pub(super) unique_items: bool,
    #[serde(rename = "enum")]
    pub allowed: Vec<Json>,
    examples: Vec<Json>,
    pub(super) minimum: Option<i64>,
    pub(super) maximum: Option<i64>,
    #[serde(rename = "writeOnly")]
    pub is_secret: bool,
    /// The program does not enforce `enum`.
    #[serde(rename = "x-unchecked")]
    pub(super) is_unchecked: bool,
    /// Where a walk begins: in all that it holds, no number or boolean stands for a string.
    #[serde(rename = "x-exact-types")]
    pub(super) has_exact_types: bool,
    /// Values that are recognised in any letter case.
    #[serde(rename = "x-any-case")]
    pub(super) any_case: Vec<&'static str>,
    /// Keys that people write here by mistake, each with the advice to give.
    #[serde(rename = "x-traps")]
    pub(super) traps: BTreeMap<&'static str, String>,
    #[serde(flatten)]
    pub annotations: A,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Type {
    String,
    Integer,
    Boolean,
    Array,
    Object,
}

#[derive(Debug, Deserialize)]
#[serde(untagged)]
pub(super) enum Types {
    One(Type),
    /// What the value must mean, and another way to write that: `["integer", "string"]` lets a number be quoted.
    Either([Type; 2]),
}

#[derive(Debug, Deserialize)]
#[serde(untagged, bound(deserialize = "'de: 'static, A: Default + Deserialize<'static>"))]
pub(super) enum Additional<A> {
    Allowed(bool),
    Each(Box<Schema<A>>),
}

/// The `x-` keywords that only the owner of a schema understands, and what they add to the walk.
pub trait Annotations: Default + Deserialize<'static> + 'static {
    /// A syntax that a text may have to follow.
    type Format;
    type Note;

    /// Whether the user left the value for later.
    fn is_stand_in(node: &Node, _: &Schema<Self>) -> bool {
        node.raw().is_some_and(placeholder::is_unknown)
    }

    /// Whether a required key that is absent was left for later too.
    fn is_added_later(&self) -> bool {
        false
    }

    /// Whether only some versions of the program know the key.
    fn is_conditional(&self) -> bool {
        false
    }

    /// The syntax that a text breaks. `is_omitted` says that it is empty, and so as good as none.
    fn broken_format(&self, _text: &str, _is_omitted: bool) -> Option<Self::Format> {
        None
    }

    /// Whether a text that breaks its syntax is kept all the same.
    fn is_still_usable(&self, _text: &str) -> bool {
        false
    }

    /// What the owner wants to remember of a key, or of its text. `extent` is `span` with all that it holds.
    fn note(&self, _key: &'static str, _text: Option<&str>, _span: Span, _extent: Span) -> Option<Self::Note> {
        None
    }
}

impl Annotations for () {
    type Format = Infallible;
    type Note = Infallible;
}

impl<A: Annotations> Schema<A> {
    /// From the lines that `build.rs` makes of a file in `schemas/`.
    pub fn built_in(text: &'static str) -> Self {
        let (maps, top) = text.rsplit_once('\n').unwrap_or(("", text));
        Self { lines: words::lines(maps).map(Deferred::new).collect(), ..built_in(top) }
    }

    /// None for a free-form value.
    pub fn wanted_type(&self) -> Option<Type> {
        self.types.as_ref().map(|(Types::One(wanted) | Types::Either([wanted, _]))| *wanted)
    }

    /// The values that are usual for a key of a definition.
    pub fn examples(&self, definition: &str, key: &str) -> impl Iterator<Item = &str> + Clone {
        self.resolve(&self.definitions[definition]).properties[key].examples.iter().filter_map(Json::as_str)
    }

    /// The keys of the map that these keys lead to, through any lists.
    pub fn keys_at<'p>(&self, path: impl Iterator<Item = &'p str>) -> Option<Vec<&'static str>> {
        let mut map = self;
        for key in path {
            let value = self.resolve(map.properties.get(key)?);
            map = self.resolve(value.items.as_deref().unwrap_or(value));
        }
        Some(map.properties.keys().copied().collect())
    }

    /// What `schema` refers to among this root's definitions, or else itself. Only that has its `properties`.
    pub(super) fn resolve<'s>(&'s self, schema: &'s Self) -> &'s Self {
        let name = schema.reference.and_then(|reference| reference.rsplit('/').next());
        let schema = name.map_or(schema, |name| &self.definitions[name]);
        schema.line.map_or(schema, |line| self.lines[line].get())
    }
}
