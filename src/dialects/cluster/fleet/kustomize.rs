//! Which kustomizations reach a resource, and which of its values they change. Patches are not
//! rendered: what they touch becomes unknown.

use rayon::prelude::*;
use relative_path::RelativePath;
use rustc_hash::{FxHashMap, FxHashSet};

use super::resource::{Kind, Resource};
use crate::dialects::Inputs;
use crate::formats::yaml::{self, Entry, Node, Value};
use crate::source::{File, FileId, Origin, Sources};

const NAMES: [&str; 3] = ["kustomization.yaml", "kustomization.yml", "Kustomization"];

#[derive(Default)]
pub(super) struct Kustomizations {
    all: FxHashMap<FileId, Kustomization>,
    patches: FxHashSet<FileId>,
    folders: FxHashSet<String>,
}

#[derive(Default)]
struct Kustomization {
    /// Files, and other kustomizations.
    listed: Vec<FileId>,
    patches: Vec<FileId>,
    touched: FxHashMap<Target, Vec<Path>>,
}

/// A kind and a name; None stands for any.
type Target = (Option<Kind>, Option<String>);
type Path = Vec<String>;
type ByPath<'a> = FxHashMap<&'a str, &'a File>;

impl Kustomizations {
    pub fn read(inputs: &Inputs<'_>) -> Self {
        let files = inputs.under("");
        let own: Vec<&File> = files.iter().copied().filter(|file| NAMES.contains(&file.name())).collect();
        if own.is_empty() {
            return Self::default();
        }
        let mut by_path: ByPath<'_> = files.iter().map(|&file| (file.path.as_str(), file)).collect();
        by_path.extend(own.iter().map(|&file| (file.folder(), file)));
        let all: FxHashMap<_, _> =
            own.par_iter().map(|file| (file.id, Kustomization::read(file, &by_path, inputs.sources))).collect();
        let folders = own.iter().map(|file| file.folder().to_owned()).collect();
        Self { folders, patches: all.values().flat_map(|one| &one.patches).copied().collect(), all }
    }

    pub fn is_patch(&self, file: &File) -> bool {
        self.patches.contains(&file.id)
    }

    pub fn apply(&self, resources: &mut [Resource<'_>]) {
        let mut listers = FxHashMap::<FileId, Vec<FileId>>::default();
        for (&id, kustomization) in &self.all {
            kustomization.listed.iter().for_each(|&listed| listers.entry(listed).or_default().push(id));
        }
        resources.par_iter_mut().for_each(|resource| {
            let name = resource.name().map(|name| name.value.to_owned());
            let targets =
                [(None, None), (Some(resource.kind), None), (None, name.clone()), (Some(resource.kind), name)];
            let (mut seen, mut pending) = (FxHashSet::default(), vec![resource.file.id]);
            while let Some(id) = pending.pop() {
                for &lister in listers.get(&id).into_iter().flatten().filter(|&&lister| seen.insert(lister)) {
                    let paths = targets.iter().filter_map(|target| self.all[&lister].touched.get(target)).flatten();
                    paths.for_each(|path| forget(&mut resource.node, path));
                    if listers.contains_key(&lister) { pending.push(lister) } else { resource.hubs.push(lister) }
                }
            }
            resource.hubs.sort_unstable();
            resource.is_left_out = !resource.is_listed() && self.folders.contains(resource.file.folder());
        });
    }
}

impl Kustomization {
    fn read(file: &File, by_path: &ByPath<'_>, sources: &Sources) -> Self {
        let mut this = Self::default();
        let Some(root) = yaml::parse(file).documents.into_iter().next() else { return this };
        let find = |node: &Node| {
            // A relative path has no root, so that of an absolute folder is put back.
            let root = if file.path.starts_with('/') { "/" } else { "" };
            let path = RelativePath::new(file.folder()).join_normalized(node.raw()?);
            by_path.get(format!("{root}{path}").as_str()).copied()
        };
        let listed = ["resources", "generators", "bases", "components"].into_iter().flat_map(|key| root.list_at(key));
        this.listed = listed.filter_map(find).map(|file| file.id).filter(|&id| id != file.id).collect();

        for entry in
            ["patches", "patchesJson6902", "patchesStrategicMerge"].into_iter().flat_map(|key| root.list_at(key))
        {
            let source = entry.get("path").or_else(|| entry.get("patch")).unwrap_or(entry);
            let stored = find(source).inspect(|patch| this.patches.push(patch.id));
            let patch = stored.unwrap_or_else(|| {
                sources.derive(source.raw().unwrap_or_default().to_owned(), Origin::embedded(source.span))
            });
            this.add_patch(entry.get("target"), &yaml::parse(patch).documents);
        }
        for entry in root.list_at("replacements") {
            let stored = entry.get("path").and_then(find).map(|file| yaml::parse(file).documents).unwrap_or_default();
            let replacements =
                stored.iter().flat_map(|document| document.items().iter().chain([document])).chain([entry]);
            for target in replacements.flat_map(|replacement| replacement.list_at("targets")) {
                let fields = target.list_at("fieldPaths").iter().filter_map(Node::raw);
                this.touch(
                    selected(target.get("select"), "name"),
                    fields.map(|field| field.split('.').map(str::to_owned).collect()),
                );
            }
        }

        let label_sets =
            root.list_at("labels").iter().filter_map(|entry| entry.get("pairs")).chain(root.get("commonLabels"));
        let labels = label_sets.flat_map(Node::entries).map(|label| vec!["metadata", "labels", &label.key.value]);
        let renames = [("namespace", "namespace"), ("namePrefix", "name"), ("nameSuffix", "name")];
        let renamed =
            renames.into_iter().filter(|(key, _)| root.get(key).is_some()).map(|(_, field)| vec!["metadata", field]);
        this.touch(Some((None, None)), labels.chain(renamed).map(|path| path.into_iter().map(str::to_owned).collect()));
        this
    }

    fn add_patch(&mut self, target: Option<&Node>, documents: &[Node]) {
        // A patch that we cannot read may change anything.
        if documents.iter().all(|document| document.scalar().is_some()) {
            return self.touch(selected(target, "name"), [vec!["spec".to_owned()]]);
        }
        for document in documents {
            let mut paths = Vec::new();
            for operation in document.items() {
                let pointer = operation.get("path").and_then(Node::raw).unwrap_or_default();
                let mut path: Path =
                    pointer.split('/').skip(1).map(|part| part.replace("~1", "/").replace("~0", "~")).collect();
                // Adding or removing an item shifts the others.
                let is_item = path.last().is_some_and(|last| last == "-" || last.parse::<usize>().is_ok());
                path.truncate(path.len() - usize::from(is_item));
                paths.push(path);
            }
            for path in ["spec", "metadata.labels", "metadata.annotations"] {
                document
                    .at(path)
                    .inspect(|node| leaves(node, &mut path.split('.').map(str::to_owned).collect(), &mut paths));
            }
            self.touch(
                target.map_or_else(|| selected(Some(document), "metadata.name"), |_| selected(target, "name")),
                paths,
            );
        }
    }

    fn touch(&mut self, target: Option<Target>, paths: impl IntoIterator<Item = Path>) {
        if let Some(target) = target {
            self.touched.entry(target).or_default().extend(paths.into_iter().filter(|path| !path.is_empty()));
        }
    }
}

/// None if the selector is for some other kind. A name that is a pattern may match any.
fn selected(selector: Option<&Node>, name_path: &str) -> Option<Target> {
    let plain = |path| {
        selector?
            .text_at(path)
            .map(|text| text.value)
            .filter(|text| !text.contains(['*', '|', '[', '(', '^', '+', '?']))
    };
    let kind = match plain("kind") {
        Some(name) => Some(Kind::named(name)?),
        None => None,
    };
    Some((kind, plain(name_path).map(str::to_owned)))
}

/// A merge patch replaces a custom resource's lists whole, so they are leaves too.
fn leaves(node: &Node, path: &mut Path, found: &mut Vec<Path>) {
    if node.entries().is_empty() {
        found.push(path.clone());
    }
    for entry in node.entries() {
        path.push(entry.key.value.clone());
        leaves(&entry.value, path, found);
        path.pop();
    }
}

/// Makes the value at a path unknown, or the nearest one above it that is written down.
fn forget(mut node: &mut Node, path: &[String]) {
    for part in path {
        let span = node.span;
        let position = match &mut node.value {
            Value::Map(_) if part.starts_with('[') => None,
            Value::Map(entries) => entries.iter().rposition(|entry| entry.key.value == *part).or_else(|| {
                let value = Node::unknown(span);
                entries.push(Entry { key: span.holding(part.clone()), value, merged: true });
                Some(entries.len() - 1)
            }),
            Value::List(items) => part.parse().ok().filter(|&index| index < items.len()),
            Value::Scalar(_) | Value::Unknown => None,
        };
        let Some(position) = position else { break };
        node = match &mut node.value {
            Value::Map(entries) => &mut entries[position].value,
            Value::List(items) => &mut items[position],
            Value::Scalar(_) | Value::Unknown => return,
        };
    }
    node.value = Value::Unknown;
}
