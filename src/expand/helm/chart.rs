//! The charts among the inputs, and which of them depend on which.

use ignore::gitignore::GitignoreBuilder;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::expand::tree::Tree;
use crate::expand::value::Value;
use crate::formats::yaml;
use crate::source::paths::join;
use crate::source::{File, FileId};

pub struct Chart<'a> {
    /// Its `Chart.yaml`.
    pub file: &'a File,
    pub metadata: Value,
    pub values: Option<&'a File>,
    pub templates: Vec<&'a File>,
    pub dependencies: Vec<Dependency>,
}

pub struct Dependency {
    /// Its place among the charts.
    pub chart: usize,
    /// The key of its values.
    pub name: String,
    /// What the parent's `Chart.yaml` says of it.
    pub entry: Value,
}

impl<'a> Chart<'a> {
    fn new(file: &'a File, tree: Tree<'_, 'a>) -> Self {
        let mut ignored = GitignoreBuilder::new("");
        for line in tree.file(&join(file.folder(), ".helmignore")).iter().flat_map(|list| list.text.lines()) {
            ignored.add_line(None, line).ok();
        }
        let mut templates = tree.under(&join(file.folder(), "templates")).to_vec();
        // Jinja fills these first, and Helm sees only the result.
        templates.retain(|template| template.origin.is_none() && !template.path.ends_with(".j2"));
        let ignored = ignored.build().ok();
        let (metadata, values) = (first_document(file), tree.file(&join(file.folder(), "values.yaml")));
        let mut chart = Self { file, metadata, values, templates: Vec::new(), dependencies: Vec::new() };
        let is_ignored = |path: &str| ignored.iter().any(|it| it.matched_path_or_any_parents(path, false).is_ignore());
        chart.templates = templates.into_iter().filter(|template| !is_ignored(chart.inner_path(template))).collect();
        chart
    }

    pub fn folder(&self) -> &'a str {
        self.file.folder()
    }

    pub fn name(&self) -> &str {
        self.metadata.get("name").and_then(Value::as_str).unwrap_or_default()
    }

    /// The path of one of its files, from its folder.
    pub fn inner_path(&self, file: &'a File) -> &'a str {
        file.path[self.folder().len()..].trim_start_matches('/')
    }
}

fn first_document(file: &File) -> Value {
    yaml::parse(file).documents.first().map(|root| Value::of_yaml(file, root)).unwrap_or_default()
}

pub struct Charts<'t, 'a> {
    pub tree: Tree<'t, 'a>,
    pub all: Vec<Chart<'a>>,
    by_folder: FxHashMap<&'a str, usize>,
    /// None where several have the name.
    by_name: FxHashMap<String, Option<usize>>,
}

impl<'t, 'a> Charts<'t, 'a> {
    pub fn among(tree: Tree<'t, 'a>, fresh: &FxHashSet<FileId>) -> Self {
        let is_chart = |file: &&&File| file.name() == "Chart.yaml" && file.origin.is_none() && fresh.contains(&file.id);
        let all: Vec<Chart<'a>> = tree.files.iter().filter(is_chart).map(|file| Chart::new(file, tree)).collect();
        let (mut by_name, mut nested) = (FxHashMap::default(), FxHashMap::<&str, Vec<usize>>::default());
        for (index, chart) in all.iter().enumerate() {
            by_name.entry(chart.name().to_owned()).and_modify(|only| *only = None).or_insert(Some(index));
            nested.entry(chart.folder().rsplit_once('/').map_or(".", |(parent, _)| parent)).or_default().push(index);
        }
        let by_folder = all.iter().enumerate().map(|(index, chart)| (chart.folder(), index)).collect();
        let mut charts = Self { tree, all, by_folder, by_name };
        for index in 0..charts.all.len() {
            let own = nested.get(join(charts.all[index].folder(), "charts").as_str());
            charts.all[index].dependencies = charts.dependencies_of(index, own.map_or(&[], Vec::as_slice));
        }
        charts
    }

    pub fn at(&self, folder: &str) -> Option<usize> {
        self.by_folder.get(folder).copied()
    }

    /// A repository often publishes a chart of its own, and then uses it by name.
    pub fn called(&self, name: &str) -> Option<usize> {
        *self.by_name.get(name)?
    }

    /// `nested` are those in its `charts` folder, which count whether they are listed or not.
    fn dependencies_of(&self, index: usize, nested: &[usize]) -> Vec<Dependency> {
        let parent = &self.all[index];
        let older = self.tree.file(&join(parent.folder(), "requirements.yaml")).map(first_document).unwrap_or_default();
        let listed =
            [&parent.metadata, &older].into_iter().filter_map(|it| it.get("dependencies")).flat_map(Value::items);
        let resolve = |entry: &Value| {
            let text = |key| entry.get(key).and_then(Value::as_str);
            let name = text("name")?;
            let inside = nested.iter().copied().find(|&chart| self.all[chart].name() == name);
            let chart = inside.or_else(|| match text("repository")?.strip_prefix("file://") {
                Some(path) => self.at(&join(parent.folder(), path)),
                None => self.called(name).filter(|&chart| chart != index),
            })?;
            Some(Dependency { chart, name: text("alias").unwrap_or(name).to_owned(), entry: entry.clone() })
        };
        let mut dependencies: Vec<Dependency> = listed.filter_map(resolve).collect();
        let used: FxHashSet<usize> = dependencies.iter().map(|dependency| dependency.chart).collect();
        let unlisted =
            |&chart: &usize| Dependency { chart, name: self.all[chart].name().to_owned(), entry: Value::Null };
        dependencies.extend(nested.iter().filter(|chart| !used.contains(chart)).map(unlisted));
        dependencies
    }

    /// For each chart, whether a template of it, or of one that it depends on, fits.
    pub fn with_template(&self, fits: impl Fn(&File) -> bool) -> Vec<bool> {
        let mut parents = vec![Vec::new(); self.all.len()];
        for (index, chart) in self.all.iter().enumerate() {
            chart.dependencies.iter().for_each(|dependency| parents[dependency.chart].push(index));
        }
        let has_one = |&index: &usize| self.all[index].templates.iter().any(|template| fits(template));
        let (mut marks, mut left) =
            (vec![false; self.all.len()], (0..self.all.len()).filter(has_one).collect::<Vec<_>>());
        while let Some(index) = left.pop() {
            marks[index] = true;
            left.append(&mut parents[index]);
        }
        marks
    }
}
