//! Finds the Secrets and ConfigMaps, and gives each file in them that belongs to an install.

use super::content::{self, Content};
use super::hive;
use super::references::References;
use super::select::{self, Holder, Purpose};
use crate::expand::draft::Draft;
use crate::expand::expander::{Expander, Expansion, Inputs, Output};
use crate::expand::traced::Traced;
use crate::expand::tree::Tree;
use crate::finding::Defect;
use crate::formats::yaml::{self, Entry, Node};
use crate::source::{File, Origin, Sources, parallel};

pub struct Secrets;

impl Expander for Secrets {
    fn expand<'a>(&self, inputs: &Inputs<'_, 'a>) -> Expansion<'a> {
        let references = References::among(inputs.files);
        let holders = parallel::filter(inputs.files, |file| inputs.fresh.contains(&file.id) && select::may_hold(file));
        let found = parallel::map(&holders, |&source| unwrap(inputs.sources, source, &references));

        let mut expansion = Expansion::default();
        for Unwrapped { source, original, result } in found.into_iter().flatten() {
            match result {
                Ok(file) if (inputs.readers.take)(file) => {
                    // A generator made the entry of a whole file, which is then read in this way alone.
                    let tree = Tree { files: inputs.files };
                    expansion.consumed.extend(original.and_then(|it| tree.file(&it.path)).map(|it| it.id));
                    expansion.outputs.push(Output {
                        source,
                        file: Some(file),
                        defects: Vec::new(),
                        missing: Vec::new(),
                    });
                }
                Ok(_) => {}
                Err(defect) => {
                    expansion.kinds.insert(source.id, "secret");
                    expansion.defects.push(defect);
                }
            }
        }
        expansion
    }
}

struct Unwrapped<'a> {
    source: &'a File,
    /// The file on disk whose whole text the entry holds.
    original: Option<&'a File>,
    result: Result<&'a File, Defect>,
}

fn unwrap<'a>(sources: &'a Sources, source: &'a File, references: &References<'_, '_>) -> Vec<Unwrapped<'a>> {
    let documents = yaml::parse(source).documents;
    let mut found = Vec::new();
    for (resource, holder) in documents.iter().flat_map(unlisted).filter_map(|it| Some((it, Holder::of(it)?))) {
        for (entry, is_encoded) in entries(resource, &holder) {
            let Some((purpose, name)) = select::purpose(&holder, &entry.key.value, references) else { continue };
            let text = match content::read(source, entry, is_encoded) {
                Content::Text(text) if purpose.fits(text.as_str()) => text,
                Content::Text(_) | Content::Unknown => continue,
                Content::NotEncoded => {
                    found.push(Unwrapped { source, original: None, result: Err(not_encoded(entry)) });
                    continue;
                }
            };
            let original = original(sources, &text);
            let finish = |text| Draft::of(source, text, name.clone(), source.variant().cloned()).finish(sources);
            let file = match purpose {
                Purpose::PullSecret => finish(Traced::written(text.as_str(), entry.key.span).secret_if(true)),
                Purpose::InstallConfig => {
                    let written = unnamed(sources, source, text.clone());
                    finish(hive::completed(written, references.is_pool_template(holder.name)).unwrap_or(text))
                }
                Purpose::Hosts | Purpose::Manifest | Purpose::Names | Purpose::Pem => finish(text),
            };
            found.push(Unwrapped { source, original, result: Ok(file) });
        }
    }
    found
}

/// A text to parse, which is no output.
fn unnamed<'a>(sources: &'a Sources, source: &File, text: Traced) -> &'a File {
    let (text, segments) = text.into_segments();
    let segments = segments.map(|(segment, _)| segment).collect();
    sources.derive(text, Origin { segments, ..Origin::embedded(source.first_line()) })
}

fn unlisted(document: &Node) -> &[Node] {
    match document.text_at("kind") {
        Some(kind) if kind.value.ends_with("List") => document.list_at("items"),
        _ => std::slice::from_ref(document),
    }
}

/// Each with whether it is in base64. Of a Secret's two, the API server keeps that of `stringData`.
fn entries<'n>(resource: &'n Node, holder: &Holder<'_>) -> Vec<(&'n Entry, bool)> {
    let keys = if holder.is_secret { ["data", "stringData"] } else { ["binaryData", "data"] };
    let mut entries = indexmap::IndexMap::new();
    for (key, is_encoded) in keys.into_iter().zip([true, false]) {
        let own = resource.get(key).map_or(&[][..], Node::entries);
        entries.extend(own.iter().map(|entry| (&entry.key.value, (entry, is_encoded))));
    }
    entries.into_values().collect()
}

fn original<'a>(sources: &'a Sources, text: &Traced) -> Option<&'a File> {
    let place = text.place()?;
    let places = sources.variables_behind(place).into_iter().chain([sources.written_at(place)]);
    places.map(|span| sources.file(span.file)).find(|file| file.text.trim_end() == text.as_str().trim_end())
}

fn not_encoded(entry: &Entry) -> Defect {
    let message = format!("`{}` is plain text where base64 is expected", entry.key.value);
    Defect::of("kubernetes/not-base64", message, entry.key.span, "this value is not encoded")
        .help("The API server refuses the resource. Encode the value, or move it under a Secret's `stringData`.")
}
