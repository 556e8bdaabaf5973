//! `policies/terraform.toml`: what the resources of each provider mean.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use serde::Deserialize;

use crate::expand::traced::Traced;
use crate::expand::value::Value;
use crate::source::{Span, built_in, embedded};

pub static MAPPING: LazyLock<Mapping> = LazyLock::new(|| built_in(embedded!("policies/terraform.toml")));

/// Dotted paths of attributes and nested blocks.
pub type Paths = Vec<String>;

#[derive(Deserialize)]
#[serde(rename_all = "kebab-case", deny_unknown_fields)]
pub struct Mapping {
    pub words: Words,
    /// By type: the attribute that holds the written ones again.
    pub echoes: BTreeMap<String, String>,
    /// By type: the attributes whose texts its computed attributes stand for.
    pub carriers: BTreeMap<String, Paths>,
    pub file: Vec<WrittenFile>,
    pub machine: Vec<Machine>,
    pub record: Vec<Record>,
}

#[derive(Deserialize)]
#[serde(rename_all = "kebab-case", deny_unknown_fields)]
pub struct Words {
    pub install: Vec<String>,
    pub other_products: Vec<String>,
    pub roles: BTreeMap<String, Vec<String>>,
    pub not_nodes: Vec<String>,
    pub address: Vec<String>,
    pub mac: Vec<String>,
    pub not_own_address: Vec<String>,
    pub count: Vec<String>,
    pub not_count: Vec<String>,
    pub shared_files: Vec<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "kebab-case", deny_unknown_fields)]
pub struct WrittenFile {
    pub types: Vec<String>,
    #[serde(default)]
    pub path: Paths,
    pub content: Paths,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "kebab-case", deny_unknown_fields)]
pub struct Machine {
    pub types: Vec<String>,
    pub is_template: Paths,
    pub macs: Paths,
    pub addresses: Paths,
    pub leases: Paths,
    pub netmask: Paths,
    pub gateways: Paths,
    pub resolvers: Paths,
    pub properties: Paths,
    pub boot: Paths,
    pub cpus: Paths,
    pub memory: Paths,
    pub cpu_model: Paths,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "kebab-case", deny_unknown_fields)]
pub struct Record {
    /// With the type of record that each makes; empty if its `type` says.
    pub types: BTreeMap<String, String>,
    pub name: Paths,
    pub zone: Paths,
    pub always_appends_zone: bool,
    pub values: Paths,
}

/// A value, with the name of the attribute that holds it.
#[derive(Clone, Copy)]
pub struct Found<'v> {
    pub value: &'v Value,
    pub key: Option<Span>,
}

impl Found<'_> {
    /// The text, as its attribute shows it. None if it is empty or no scalar.
    pub fn shown(self) -> Option<Traced> {
        let text = self.value.text().filter(|text| !text.is_empty())?.clone();
        Some(match self.key {
            Some(key) => text.shown_by(key),
            None => text,
        })
    }
}

/// Everything at a dotted path, through any lists. What is unknown on the way stands for what lies under it.
pub fn at<'v>(value: &'v Value, path: &str) -> Vec<Found<'v>> {
    fn flat<'v>(found: Found<'v>, all: &mut Vec<Found<'v>>) {
        match found.value {
            Value::List(items) => items.iter().for_each(|value| flat(Found { value, ..found }, all)),
            Value::Null => {}
            _ => all.push(found),
        }
    }
    path.split('.').fold(vec![Found { value, key: None }], |outer, key| {
        let mut inner = Vec::new();
        for found in outer {
            match found.value {
                Value::Unknown(_) => inner.push(found),
                Value::Map(map) => {
                    map.get(key)
                        .into_iter()
                        .for_each(|entry| flat(Found { value: &entry.value, key: entry.key.place() }, &mut inner));
                }
                _ => {}
            }
        }
        inner
    })
}

/// The scalars at these paths.
pub fn texts(value: &Value, paths: &[impl AsRef<str>]) -> Vec<Traced> {
    paths.iter().flat_map(|path| at(value, path.as_ref())).filter_map(Found::shown).collect()
}

pub fn first_text(value: &Value, path: &str) -> Option<Traced> {
    at(value, path).into_iter().find_map(Found::shown)
}

/// Whether one of these begins a word of the text, in any case.
pub fn mentions(text: &str, words: &[String]) -> bool {
    let text = text.to_ascii_lowercase();
    let begins_word = |at: usize| !text.as_bytes()[..at].last().is_some_and(u8::is_ascii_alphanumeric);
    words.iter().any(|word| memchr::memmem::find_iter(text.as_bytes(), word).any(begins_word))
}
