//! From finished builds to the files that are checked. What no transformer changed stays the file that it is.

use std::sync::Arc;

use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use super::catalog::{Catalog, NAMES};
use super::generators::data_key;
use super::resource::{Piece, Resource, Role};
use super::values::{are_same, get_mut, map_mut};
use crate::expand::draft::Draft;
use crate::expand::emit::{self, Keys, TooLong};
use crate::expand::expander::{Expansion, Output};
use crate::expand::traced::Traced;
use crate::expand::value::Value;
use crate::finding::Defect;
use crate::source::{File, FileId, SortOn, Variant, parallel};

/// How much longer than its source an output may be.
const GROWTH: usize = 4 << 20;

/// One form in which a file is deployed.
struct Form<'a> {
    source: &'a File,
    /// None if it is unchanged.
    resources: Option<Vec<Value>>,
    overlay: &'a File,
    hubs: Vec<FileId>,
}

pub(super) struct Outputs<'c, 't, 'a> {
    catalog: &'c Catalog<'t, 'a>,
    /// The files that some reader may want. The others are left as they are.
    wanted: &'c FxHashSet<FileId>,
    /// By the source, and by the addresses of the resources, which builds share unless they change them.
    forms: IndexMap<(FileId, Option<Vec<usize>>), Form<'a>, FxBuildHasher>,
}

impl<'c, 't, 'a> Outputs<'c, 't, 'a> {
    pub fn new(catalog: &'c Catalog<'t, 'a>, wanted: &'c FxHashSet<FileId>) -> Self {
        Self { catalog, wanted, forms: IndexMap::default() }
    }

    /// Takes a piece of what the kustomization `root` builds.
    pub fn add(&mut self, root: &'a File, Piece { source, resources, role, overlay }: Piece<'a>) {
        let (overlay, hub) = (overlay.unwrap_or(root), root.id);
        let Some(mut resources) = resources else { return self.note(source, None, overlay, hub) };
        let is_local = |resource: &Resource<'_>| {
            let mark =
                resource.value.at("metadata.annotations").and_then(|it| it.get("config.kubernetes.io/local-config"));
            mark.is_some_and(|mark| mark.as_str() != Some("false"))
        };
        resources.retain(|resource| !is_local(resource));
        for file in resources.iter_mut().flat_map(take_files) {
            self.note(file, None, overlay, hub);
        }
        let mut values: Vec<Value> = resources.into_iter().map(|resource| resource.value).collect();
        if role == Role::Generated {
            values.retain(holds_a_file);
            return self.note(source, Some(values), overlay, hub);
        }
        let is_as =
            |own: Arc<[Value]>| own.len() == values.len() && own.iter().zip(&values).all(|(a, b)| are_same(a, b));
        let is_changed = self.wanted.contains(&source.id) && !self.catalog.documents(source).is_ok_and(is_as);
        self.note(source, is_changed.then_some(values), overlay, hub);
    }

    fn note(&mut self, source: &'a File, resources: Option<Vec<Value>>, overlay: &'a File, hub: FileId) {
        let address = |value: &Value| if let Value::Map(map) = value { Arc::as_ptr(map).addr() } else { 0 };
        let form = self.forms.entry((source.id, resources.as_ref().map(|all| all.iter().map(address).collect())));
        form.or_insert_with(|| Form { source, resources, overlay, hubs: Vec::new() }).hubs.push(hub);
    }

    /// Writes the outputs, and spares from being consumed each file that is deployed as it stands.
    pub fn finish(self, expansion: &mut Expansion<'a>) {
        let mut counts = FxHashMap::<FileId, usize>::default();
        self.forms.keys().for_each(|(source, _)| *counts.entry(*source).or_default() += 1);
        let draft = |mut form: Form<'a>| {
            form.hubs.sort_with(Ord::cmp);
            form.hubs.dedup();
            let (source, own) = (form.source, form.source.variant().cloned());
            let variant = if counts[&source.id] > 1 { Some(Variant::from(form.overlay.path.as_str())) } else { own };
            let name = if NAMES.contains(&source.name()) { "generated.yaml" } else { source.deployed_path() };
            let draft =
                form.resources.map(|all| Ok(Draft::of(source, stream(source, &all)?, name.to_owned(), variant)));
            (source, form.hubs, draft)
        };
        let forms: Vec<Form<'a>> = self.forms.into_values().collect();
        let drafts: Vec<_> = parallel::map_owned(forms, draft);
        // In turn, so that the outputs are numbered alike in every run.
        for (source, hubs, draft) in drafts {
            match draft {
                None => {
                    expansion.consumed.remove(&source.id);
                    source.set_hubs(hubs);
                }
                Some(Ok(draft)) if draft.text.is_empty() => {}
                Some(Ok(draft)) => {
                    let file = draft.finish(self.catalog.sources);
                    file.set_hubs(hubs);
                    expansion.outputs.push(Output {
                        source,
                        file: Some(file),
                        defects: Vec::new(),
                        missing: Vec::new(),
                    });
                }
                Some(Err(TooLong)) => {
                    let what = "MiB added to one file by patches";
                    expansion.defects.push(Defect::over_limit(what, GROWTH >> 20, source.first_line()));
                }
            }
        }
    }
}

/// Takes out the files that a generator put in and nothing changed, so that they are read as the files that they are.
///
/// An install-config stays inside as well, since it may lack there what Hive adds. It is then read only from there.
fn take_files<'a>(resource: &mut Resource<'a>) -> Vec<&'a File> {
    let part = data_key(resource);
    let files = std::mem::take(&mut resource.files);
    let is_unchanged = |(key, file): &(String, &File)| {
        let data = get_mut(&mut resource.value, part).and_then(map_mut);
        let Some(data) = data.filter(|data| data.get(key).and_then(|it| it.value.as_str()) == Some(&file.text)) else {
            return false;
        };
        file.holds("baseDomain") || data.swap_remove(key).is_some()
    };
    files.into_iter().filter(is_unchanged).map(|(_, file)| file).collect()
}

fn holds_a_file(generated: &Value) -> bool {
    let entries = ["data", "stringData"].into_iter().filter_map(|part| generated.get(part)).flat_map(Value::entries);
    entries.filter_map(|entry| entry.value.as_str()).any(|text| text.trim().contains('\n'))
}

fn stream(source: &File, values: &[Value]) -> Result<Traced, TooLong> {
    let mut text = Traced::default();
    for value in values {
        let document = emit::yaml(value, Keys::AsWritten, (2 * source.text.len() + GROWTH).saturating_sub(text.len()))?;
        if values.len() == 1 {
            return Ok(document);
        }
        text.push_str(if text.is_empty() { "" } else { "---\n" });
        text.push(&document);
    }
    Ok(text)
}
