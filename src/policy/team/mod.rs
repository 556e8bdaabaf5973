//! The team's own policies: further needs, and assertions. `docs/policies.md` describes the language.

mod assertion;
pub mod expression;
#[cfg(test)]
mod tests;
mod text;

use std::sync::LazyLock;

use serde::Deserialize;

pub use assertion::{Assertion, Each};

use super::needs::{BUILT_IN, Needs};
use crate::formats::toml::{OwnSchema, read, suggest};
use crate::source::{Error, File, embedded};
use text::{Text, fault_in};

const FORMAT_VERSION: i64 = 1;
static SCHEMA: LazyLock<OwnSchema> = LazyLock::new(|| OwnSchema::built_in(embedded!("schemas/policy.schema.json")));

#[derive(Debug, Default)]
pub struct Policies {
    /// One for each file.
    pub needs: Vec<Needs>,
    pub assertions: Vec<Assertion>,
}

/// A file's assertions, and the places of its needs.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "kebab-case")]
struct Written {
    assert: Vec<assertion::Written>,
    name: Vec<toml::Spanned<Patterns>>,
    service: Vec<toml::Spanned<Patterns>>,
    node_record: Vec<toml::Spanned<Patterns>>,
    certificate: Vec<Patterns>,
}

/// The keys of any need that may hold `{placeholders}`.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Patterns {
    name: Option<Text>,
    service: Option<Text>,
    names: Vec<Text>,
    never: Vec<Text>,
}

impl Policies {
    pub fn read(files: &[&File]) -> Result<Self, Error> {
        let mut policies = Self::default();
        for file in files {
            let written: Written = read(file, &SCHEMA, FORMAT_VERSION)?;
            policies.needs.push(written.needs(file)?);
            for assertion in written.assert {
                policies.assertions.push(assertion.compile(file)?);
            }
        }
        Ok(policies)
    }
}

impl Written {
    fn needs(&self, file: &File) -> Result<Needs, Error> {
        let names = self.name.iter().map(toml::Spanned::get_ref).chain(&self.certificate);
        for need in names {
            need.name
                .iter()
                .chain(&need.names)
                .chain(&need.never)
                .try_for_each(|name| require_name(file, name, None))?;
        }
        for need in self.node_record.iter().map(toml::Spanned::get_ref) {
            need.name.iter().try_for_each(|name| require_name(file, name, Some("index")))?;
            need.service.iter().try_for_each(|name| require_name(file, name, None))?;
        }

        // The rules quote a need's symptom, so that is where a finding says who asks for it.
        let cite = |symptom: &mut String, written: &toml::Spanned<Patterns>| {
            let line = file.position(written.span().start).line;
            *symptom = format!("{}:{line} requires it. {symptom}", file.path).trim_end().to_owned();
        };
        let mut needs: Needs = read(file, &SCHEMA, FORMAT_VERSION)?;
        for (need, written) in needs.names.iter_mut().zip(&self.name) {
            cite(&mut need.symptom, written);
            need.is_further = true;
        }
        for (need, written) in needs.services.iter_mut().zip(&self.service) {
            cite(&mut need.symptom, written);
            need.is_further = true;
        }
        needs
            .node_records
            .iter_mut()
            .zip(&self.node_record)
            .for_each(|(need, written)| cite(&mut need.symptom, written));
        Ok(needs)
    }
}

/// A pattern that cannot be filled would be passed over without a word.
fn require_name(file: &File, pattern: &Text, required: Option<&str>) -> Result<(), Error> {
    let built_in = BUILT_IN.iter().flat_map(|needs| &needs.names).flat_map(|need| placeholders(&need.name));
    let known: indexmap::IndexSet<&str> =
        ["domain", "base-domain"].into_iter().chain(required).chain(built_in).collect();
    let text = pattern.get_ref();
    if let Some(word) = placeholders(text).find(|word| !known.contains(word)) {
        let message = format!("there is no placeholder `{word}`; {}", suggest(word, &Vec::from_iter(known)));
        return Err(fault_in(file, pattern, text.find(&format!("{{{word}}}")).unwrap_or_default(), &message));
    }
    if let Some(word) = required.filter(|&word| placeholders(text).all(|used| used != word)) {
        return Err(fault_in(file, pattern, 0, &format!("this name needs `{{{word}}}` in it")));
    }
    let filled = known.iter().fold(text.clone(), |text, word| text.replace(&format!("{{{word}}}"), "x"));
    let is_label = |label: &str| {
        !label.is_empty() && label.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_".contains(&byte))
    };
    match filled.strip_prefix("*.").unwrap_or(&filled).trim_end_matches('.').split('.').all(is_label) {
        true => Ok(()),
        false => Err(fault_in(file, pattern, 0, "this is not a name such as `vault.{domain}` or `*.shop.{domain}`")),
    }
}

fn placeholders(pattern: &str) -> impl Iterator<Item = &str> {
    pattern.split('{').skip(1).filter_map(|rest| Some(rest.split_once('}')?.0))
}
