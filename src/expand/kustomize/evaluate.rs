//! Builds each kustomization once, in the order of steps that Kustomize has.

use std::sync::OnceLock;

use rustc_hash::{FxHashMap, FxHashSet};

use super::build::{Build, COPIED_BYTES};
use super::catalog::{Catalog, Found};
use super::fields::{self, Field};
use super::graph::Graph;
use super::kustomization::{Kustomization, Link, Purpose, is_inline};
use super::resource::{Piece, Role};
use super::values::{list, place, text, word};
use super::{generators, patches, replacements};
use crate::expand::budget::Budget;
use crate::expand::value::Value;
use crate::source::{File, SortOn, parallel};

pub(super) struct Evaluator<'e, 't, 'a> {
    pub catalog: &'e Catalog<'t, 'a>,
    pub all: &'e [Kustomization<'a>],
    pub graph: &'e Graph,
    /// What Helm made for each kustomization, by its path.
    pub inflated: FxHashMap<&'a str, Vec<&'a File>>,
}

type Builds<'a> = [OnceLock<Build<'a>>];

impl<'a> Evaluator<'_, '_, 'a> {
    /// Those of one height are built side by side. A component is applied anew wherever it is used.
    pub fn run(&self, roots: &[usize]) -> Vec<Option<Build<'a>>> {
        let is_needed = self.graph.below(self.all, roots);
        let mut is_built = vec![false; self.all.len()];
        let links = self.all.iter().flat_map(|own| &own.links).filter(|link| link.purpose != Purpose::Component);
        let listed = links.filter_map(|link| if let Found::Folder(child) = link.found { Some(child) } else { None });
        listed.chain(roots.iter().copied()).for_each(|index| is_built[index] = is_needed[index]);
        let mut order: Vec<usize> = (0..self.all.len()).filter(|&index| is_built[index]).collect();
        order.sort_on(|&index| self.graph.heights[index]);

        let schemas = self.schemas();
        let builds: Vec<OnceLock<Build<'a>>> = self.all.iter().map(|_| OnceLock::new()).collect();
        for level in order.chunk_by(|&a, &b| self.graph.heights[a] == self.graph.heights[b]) {
            parallel::map(level, |&index| {
                let own = &self.all[index];
                let (schema, budget) = (schemas[index].clone(), Budget::of(own.file.text.len() / 16));
                // A component that nothing uses has nothing to patch.
                let is_open = own.is_component();
                let mut build = Build { is_open, schema, budget, room: COPIED_BYTES, ..Build::default() };
                self.apply(own, &mut build, &builds);
                if !build.vars.is_empty() && roots.binary_search(&index).is_ok() {
                    build.open(self.catalog);
                    fields::fill_vars(&mut build, self.catalog, own.file.first_line());
                }
                build.defects.extend(build.budget.defect("Kustomize", own.file.first_line()));
                builds[index].get_or_init(|| build);
            });
        }
        builds.into_iter().map(OnceLock::into_inner).collect()
    }

    /// A schema holds for the whole build, whichever kustomization names it.
    fn schemas(&self) -> Vec<Option<Value>> {
        let read = |own: &Kustomization<'a>| {
            let file = self.catalog.file(own.file, text(&own.settings, "openapi.path")?.as_str());
            Some(file.and_then(|file| self.catalog.documents(file).ok()?.first().cloned()).unwrap_or_default())
        };
        let mut schemas: Vec<_> = self.all.iter().map(read).collect();
        for &index in self.graph.order.iter().rev() {
            for child in self.all[index].children() {
                schemas[child] = schemas[child].take().or_else(|| schemas[index].clone());
            }
        }
        schemas
    }

    fn apply(&self, own: &Kustomization<'a>, build: &mut Build<'a>, builds: &Builds<'a>) {
        own.links_for(Purpose::Resource).for_each(|link| self.gather(own, link, build, builds));
        let configurations = list(&own.settings, "configurations");
        build
            .configurations
            .extend(configurations.iter().filter_map(|path| self.catalog.file(own.file, path.as_str()?)));
        let mut seen = FxHashSet::default();
        build.configurations.retain(|file| seen.insert(file.id));
        build.vars.extend(list(&own.settings, "vars").iter().cloned());
        self.generate(own, build, builds);

        for link in own.links_for(Purpose::Component) {
            let Found::Folder(component) = link.found else {
                build.is_open = true;
                continue;
            };
            let before = build.pieces.len();
            self.apply(&self.all[component], build, builds);
            if self.graph.is_shared(link.found) {
                build.pieces[before..].iter_mut().for_each(|piece| piece.overlay = Some(own.file));
            }
        }
        const GATHERING: [&str; 6] = ["apiVersion", "kind", "resources", "bases", "generators", "components"];
        if own.hides_changes || own.settings.entries().any(|entry| !GATHERING.contains(&entry.key.as_str())) {
            build.open(self.catalog);
            self.transform(own, build, builds);
        }
        if std::mem::take(&mut build.has_renamed) || !configurations.is_empty() {
            fields::follow_names(build, self.catalog, own.file.first_line());
        }
    }

    fn gather(&self, own: &Kustomization<'a>, link: &Link<'a>, build: &mut Build<'a>, builds: &Builds<'a>) {
        let before = build.pieces.len();
        match link.found {
            Found::File(file) => {
                build.pieces.extend(self.catalog.with_path_of(file).iter().map(|file| piece(file, Role::Listed)));
            }
            Found::Folder(child) => {
                let Some(base) = builds[child].get() else { return };
                build.pieces.extend(base.pieces.iter().cloned());
                build.is_open |= base.is_open;
                build.configurations.extend(&base.configurations);
                build.vars.extend(base.vars.iter().cloned());
                build.schema = build.schema.take().or_else(|| base.schema.clone());
            }
            Found::Nothing => build.is_open = true,
        }
        for piece in &mut build.pieces[before..] {
            piece.overlay = self.graph.is_shared(link.found).then_some(own.file).or(piece.overlay);
            piece.role = if link.purpose == Purpose::Generator { Role::Sealed } else { piece.role };
        }
    }

    fn generate(&self, own: &Kustomization<'a>, build: &mut Build<'a>, builds: &Builds<'a>) {
        for (key, kind) in [("configMapGenerator", "ConfigMap"), ("secretGenerator", "Secret")] {
            list(&own.settings, key)
                .iter()
                .for_each(|it| generators::generate(build, kind, it, own.file, self.catalog));
        }
        let inflated = self.inflated.get(own.file.path.as_str()).into_iter().flatten();
        build.pieces.extend(inflated.map(|file| piece(file, Role::Inflated)));
        own.links_for(Purpose::Generator).for_each(|link| self.gather(own, link, build, builds));
        let unknown = ["helmCharts", "helmChartInflationGenerator", "generators"];
        build.is_open |= unknown.iter().any(|key| !list(&own.settings, key).is_empty());
    }

    fn transform(&self, own: &Kustomization<'a>, build: &mut Build<'a>, builds: &Builds<'a>) {
        let (settings, catalog) = (&own.settings, self.catalog);
        let patch = |build: &mut Build<'a>, key| {
            list(settings, key).iter().for_each(|it| patches::apply(build, it, own, catalog))
        };
        let fields = |build: &Build<'a>, usual, key| Field::all(usual, key, build, catalog);
        if own.hides_changes {
            build.is_open = true;
            build.forget("kustomization", own.file.first_line(), |_| true);
        }
        patch(build, "patchesStrategicMerge");
        patch(build, "patches");
        if let Some(namespace) = text(settings, "namespace") {
            fields::set_namespace(build, namespace, &fields(build, None, "namespace"), false);
        }
        if let Some(prefix) = text(settings, "namePrefix") {
            fields::affix(build, Some(prefix), None, &fields(build, Some("name"), "namePrefix"));
        }
        if let Some(suffix) = text(settings, "nameSuffix") {
            fields::affix(build, None, Some(suffix), &fields(build, Some("name"), "nameSuffix"));
        }
        for entry in list(settings, "labels") {
            let key = match ["includeSelectors", "includeTemplates"].map(|key| word(entry, key) == "true") {
                [true, _] => "commonLabels",
                [_, true] => "templateLabels",
                _ => "labels",
            };
            let mut all = fields(build, Some("labels"), key);
            all.extend(list(entry, "fields").iter().map(Field::read));
            fields::add_pairs(build, entry.get("pairs").unwrap_or(&Value::Null), &all);
        }
        for (key, usual) in [("commonLabels", "labels"), ("commonAnnotations", "annotations")] {
            if let Some(pairs) = settings.get(key) {
                fields::add_pairs(build, pairs, &fields(build, Some(usual), key));
            }
        }
        patch(build, "patchesJson6902");
        list(settings, "images")
            .iter()
            .for_each(|image| fields::set_image(build, image, &fields(build, None, "images")));
        self.replace(own, settings, build);
        for entry in list(settings, "transformers") {
            match self.transformers(own, entry, builds) {
                Some(all) => all.iter().for_each(|transformer| self.run_transformer(own, transformer, build)),
                None => self.run_transformer(own, entry, build),
            }
        }
    }

    fn replace(&self, own: &Kustomization<'a>, holder: &Value, build: &mut Build<'a>) {
        for entry in list(holder, "replacements") {
            let Some(path) = text(entry, "path") else {
                replacements::apply(build, entry, self.catalog);
                continue;
            };
            match self.catalog.file(own.file, path.as_str()).map_or(Err(None), |file| self.catalog.documents(file)) {
                Ok(documents) => {
                    let all = documents
                        .iter()
                        .flat_map(|it| if let Value::List(all) = it { all } else { std::slice::from_ref(it) });
                    all.for_each(|replacement| replacements::apply(build, replacement, self.catalog));
                }
                Err(defect) => {
                    build.defects.extend(defect.map(|defect| *defect));
                    path.place().inspect(|&at| build.forget("replacements", at, |_| true));
                }
            }
        }
    }

    /// The configurations that an entry of `transformers` gives; None if they cannot be read.
    fn transformers(&self, own: &Kustomization<'a>, entry: &Value, builds: &Builds<'a>) -> Option<Vec<Value>> {
        let entry = entry.text()?;
        if is_inline(entry.as_str()) {
            return Some(self.catalog.embedded(entry).ok()?.to_vec());
        }
        match own.links_for(Purpose::Transformer).find(|link| Some(link.span) == entry.place())?.found {
            Found::File(file) => Some(self.catalog.documents(file).ok()?.to_vec()),
            Found::Folder(child) => {
                let mut build = Build { pieces: builds[child].get()?.pieces.clone(), ..Build::default() };
                build.open(self.catalog);
                Some(build.resources().map(|resource| resource.value.clone()).collect())
            }
            Found::Nothing => None,
        }
    }

    fn run_transformer(&self, own: &Kustomization<'a>, transformer: &Value, build: &mut Build<'a>) {
        let fields: Vec<_> = list(transformer, "fieldSpecs").iter().map(Field::read).collect();
        let given = |key| transformer.get(key).unwrap_or(&Value::Null);
        match if word(transformer, "apiVersion") == "builtin" { word(transformer, "kind") } else { "" } {
            "PatchTransformer" | "PatchJson6902Transformer" => patches::apply(build, transformer, own, self.catalog),
            "PatchStrategicMergeTransformer" => {
                let all = given("paths").items().iter().chain(transformer.get("patches"));
                all.for_each(|patch| patches::apply(build, patch, own, self.catalog));
            }
            "NamespaceTransformer" => {
                if let Some(namespace) = text(transformer, "metadata.namespace") {
                    fields::set_namespace(build, namespace, &fields, word(transformer, "unsetOnly") == "true");
                }
            }
            "PrefixSuffixTransformer" | "PrefixTransformer" | "SuffixTransformer" => {
                fields::affix(build, text(transformer, "prefix"), text(transformer, "suffix"), &fields);
            }
            "LabelTransformer" => fields::add_pairs(build, given("labels"), &fields),
            "AnnotationsTransformer" => fields::add_pairs(build, given("annotations"), &fields),
            "ImageTagTransformer" => fields::set_image(build, given("imageTag"), &fields),
            "ReplacementTransformer" => self.replace(own, transformer, build),
            "ReplicaCountTransformer" | "HashTransformer" | "SortOrderTransformer" => {}
            // A plugin may do anything.
            _ => {
                build.is_open = true;
                place(transformer).inspect(|&at| build.forget("transformer", at, |_| true));
            }
        }
    }
}

fn piece(source: &File, role: Role) -> Piece<'_> {
    Piece { source, resources: None, role, overlay: None }
}
