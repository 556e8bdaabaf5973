//! The part of JSON Schema that describes Go types, with the annotations that the decoder reads.

use std::collections::BTreeMap;

use serde::Deserialize;

use crate::site::install_config::syntax::Format;
use crate::site::release::ReleaseRange;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum Type {
    String,
    Integer,
    Boolean,
    Array,
    Object,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Schema {
    /// None for a free-form value.
    #[serde(rename = "type")]
    pub(super) kind: Option<Type>,
    #[serde(rename = "$ref")]
    reference: Option<&'static str>,
    definitions: BTreeMap<&'static str, Box<Schema>>,
    pub(super) properties: BTreeMap<&'static str, Box<Schema>>,
    pub(super) additional_properties: Option<Additional>,
    pub(super) required: Vec<&'static str>,
    pub(super) items: Option<Box<Schema>>,
    pub(super) max_items: Option<usize>,
    pub(super) unique_items: bool,
    #[serde(rename = "enum")]
    pub(super) allowed: Vec<serde_json::Value>,
    pub(super) minimum: Option<i64>,
    pub(super) maximum: Option<i64>,
    #[serde(rename = "writeOnly")]
    pub(super) is_secret: bool,
    /// The releases that know the key.
    #[serde(rename = "x-releases")]
    pub(super) releases: Option<ReleaseRange>,
    /// The releases that accept a value.
    #[serde(rename = "x-value-releases")]
    pub(super) value_releases: BTreeMap<&'static str, ReleaseRange>,
    #[serde(rename = "x-format")]
    pub(super) format: Option<Format>,
    /// The installer does not enforce `enum`.
    #[serde(rename = "x-unchecked")]
    pub(super) is_unchecked: bool,
    /// Values that are recognised in any letter case.
    #[serde(rename = "x-any-case")]
    pub(super) any_case: Vec<&'static str>,
}

#[derive(Debug, Deserialize)]
#[serde(untagged, bound(deserialize = "'de: 'static"))]
pub(super) enum Additional {
    Allowed(bool),
    Each(Box<Schema>),
}

impl Schema {
    /// Reads a schema that is embedded in the binary, and that a test loads.
    pub fn built_in(json: &'static str) -> Self {
        serde_json::from_str(json).expect("a built-in schema is valid")
    }

    /// What `schema` refers to among this root's definitions, or else itself.
    pub(super) fn resolve<'s>(&'s self, schema: &'s Self) -> &'s Self {
        let name = schema.reference.and_then(|reference| reference.strip_prefix("#/definitions/"));
        name.and_then(|name| self.definitions.get(name)).map_or(schema, Box::as_ref)
    }

    /// Go matches keys in any letter case.
    pub(super) fn property(&self, key: &str) -> Option<(&'static str, &Self)> {
        let in_any_case = || self.properties.iter().find(|(name, _)| name.eq_ignore_ascii_case(key));
        self.properties.get_key_value(key).or_else(in_any_case).map(|(name, schema)| (*name, schema.as_ref()))
    }
}
