//! Renders a chart, with those that it depends on, for one release.

use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::chart::{Chart, Charts, Dependency};
use super::filling::Filling;
use super::layers::{Files, empty, laid_over, without_nulls};
use super::release::Release;
use super::template::{Machine, Stop, record};
use crate::expand::budget::Budget;
use crate::expand::traced::Traced;
use crate::expand::value::Value;
use crate::finding::Defect;
use crate::formats::go_template::{self, Mistake, Node, Template};
use crate::source::{File, FileId, SortOn, Sources, Span, limits, placeholder};

/// Charts in one release, counting each use of a dependency.
const MOST_CHARTS: usize = 256;
/// One use of a chart within a release. Each comes after its parent.
pub struct Member<'c, 'a> {
    pub index: usize,
    pub chart: &'c Chart<'a>,
    parent: Option<(usize, &'c Dependency)>,
    /// How the names of its templates begin.
    prefix: String,
}

/// The chart comes first.
pub fn members<'c, 'a>(charts: &'c Charts<'_, 'a>, index: usize) -> Result<Vec<Member<'c, 'a>>, Defect> {
    let root = &charts.all[index];
    let mut members = vec![Member { index, chart: root, parent: None, prefix: root.name().to_owned() }];
    let mut next = 0;
    while let Some(Member { chart, prefix, .. }) = members.get(next) {
        let (chart, prefix) = (*chart, prefix.clone());
        for dependency in &chart.dependencies {
            if members.len() == MOST_CHARTS {
                let at = dependency.entry.get("name").and_then(|name| name.text()?.place());
                return Err(Defect::over_limit(
                    "charts in one release",
                    MOST_CHARTS,
                    at.unwrap_or(chart.file.first_line()),
                ));
            }
            let (index, prefix) = (dependency.chart, format!("{prefix}/charts/{}", dependency.name));
            members.push(Member { index, chart: &charts.all[index], parent: Some((next, dependency)), prefix });
        }
        next += 1;
    }
    Ok(members)
}

/// A chart that is ready to be rendered.
pub struct Parsed<'c, 'a> {
    members: &'c [Member<'c, 'a>],
    trees: FxHashMap<FileId, Template<'a>>,
    /// Each template's name, member and file, in the order in which Helm runs them.
    order: Vec<(String, usize, &'a File)>,
    /// Each member's `.Files`.
    files: Vec<Value>,
    pub defects: Vec<Defect>,
}

pub struct Rendered<'a> {
    pub texts: Vec<(&'a File, Traced)>,
    pub filling: Filling,
    /// Each `fail` that was reached, with its message.
    pub failures: Vec<(Span, Traced)>,
}

impl<'c, 'a> Parsed<'c, 'a> {
    pub fn new(charts: &Charts<'_, 'a>, members: &'c [Member<'c, 'a>]) -> Self {
        let (mut trees, mut order, mut defects, mut seen) =
            (FxHashMap::default(), Vec::new(), Vec::new(), FxHashSet::default());
        for (index, Member { chart, prefix, .. }) in members.iter().enumerate() {
            for &file in chart.templates.iter().filter(|file| file.unread.is_none()) {
                order.push((format!("{prefix}/{}", chart.inner_path(file)), index, file));
                match seen.insert(file.id).then(|| go_template::parse(file)) {
                    Some(Ok(tree)) => drop(trees.insert(file.id, tree)),
                    // With Jinja's tags in it, something else fills it first.
                    Some(Err(mistake)) if !file.holds("{%") => defects.push(refusal(mistake)),
                    _ => {}
                }
            }
        }
        order.sort_on(|(name, ..)| std::cmp::Reverse((name.matches('/').count(), name.clone())));
        let reads_files = order.iter().any(|(.., file)| file.holds(".Files"));
        let mut by_chart = FxHashMap::default();
        let mut files_of = |member: &Member<'c, 'a>| {
            let all = if reads_files { charts.tree.under(member.chart.folder()) } else { &[] };
            let whole = |&file: &&'a File| {
                (member.chart.inner_path(file), Traced::copied(file, file.span(0..file.text.len())).into())
            };
            let own = all.iter().filter(|file| {
                !["templates/", "charts/"].iter().any(|it| member.chart.inner_path(file).starts_with(it))
            });
            by_chart.entry(member.index).or_insert_with(|| record(own.map(whole))).clone()
        };
        Self { members, trees, order, files: members.iter().map(&mut files_of).collect(), defects }
    }

    /// The templates that `include` can name. A chart's own replace those of its dependencies.
    pub fn named(&self) -> FxHashMap<&str, &[Node<'a>]> {
        let mut named = FxHashMap::default();
        for (name, tree) in self.order.iter().filter_map(|(name, _, file)| Some((name, self.trees.get(&file.id)?))) {
            named.insert(name.as_str(), tree.body.as_slice());
            named.extend(tree.defined.iter().map(|(name, body)| (name.as_str(), body.as_slice())));
        }
        named
    }

    /// The values of each member, or None for one that is switched off.
    fn values(&self, given: &Value, files: &mut Files, budget: &mut Budget) -> Option<Vec<Option<Value>>> {
        let mut all: Vec<Value> = Vec::new();
        for member in self.members {
            budget.spend(member.chart.values.map_or(0, |file| file.text.len() / 16));
            let given = member.parent.map_or(given.clone(), |(parent, dependency)| {
                let global = record([("global", all[parent].get("global").cloned().unwrap_or_else(empty))]);
                laid_over(all[parent].get(&dependency.name).unwrap_or(&Value::Null), &global)
            });
            all.push(laid_over(&member.chart.values.map_or(Some(empty()), |file| files.values(file))?, &given));
        }
        for (index, member) in self.members.iter().enumerate().rev() {
            if let Some((parent, dependency)) = member.parent {
                all[parent] = laid_over(&all[parent], &record([(dependency.name.as_str(), all[index].clone())]));
            }
        }
        let (root, mut chosen) = (without_nulls(&all[0]), Vec::<Option<Value>>::new());
        for member in self.members {
            chosen.push(member.parent.map_or(Some(root.clone()), |(parent, dependency)| {
                let values = chosen[parent].as_ref().filter(|values| is_enabled(&dependency.entry, values, &root))?;
                values.get(&dependency.name).cloned()
            }));
        }
        Some(chosen)
    }

    /// None if the values cannot be read.
    pub fn render(
        &self,
        sources: &'a Sources,
        named: &FxHashMap<&str, &[Node<'a>]>,
        release: &Release<'a>,
        (files, budget): (&mut Files, &mut Budget),
    ) -> Option<Result<Rendered<'a>, Stop>> {
        let given = release.values(files)?;
        let values = self.values(&given, files, budget)?;
        let root = values[0].as_ref()?;
        let about = release_object(release, &given, self.members[0].chart.file.first_line());
        let mut machine = Machine::new(sources, named, root);
        let is_written =
            |(_, _, file): &&(String, usize, &File)| !file.name().starts_with('_') && file.name() != "NOTES.txt";
        let mut run = |(name, member, file): &(String, usize, &'a File)| {
            let (values, tree) = (values[*member].clone()?, self.trees.get(&file.id)?);
            let dot = self.dot(*member, name, values, about.clone());
            Some(machine.run(&tree.body, &dot, file.first_line()).map(|text| (*file, text)))
        };
        let texts: Result<Vec<_>, Stop> = self.order.iter().filter(is_written).filter_map(&mut run).collect();
        budget.spend(machine.steps());

        let is_own = release.settings.is_empty() && given.entries().next().is_none();
        Some(texts.map(|texts| {
            let shows =
                |path: &&str| texts.iter().any(|(_, text)| text.as_str().contains(&placeholder::unrendered(path)));
            let unnamed: Vec<&str> = ["Release.Name", "Release.Namespace"].into_iter().filter(shows).collect();
            let filling = Filling::of(&machine, root, &unnamed, is_own);
            Rendered { texts, filling, failures: machine.failures }
        }))
    }

    fn dot(&self, index: usize, name: &str, values: Value, release: Value) -> Value {
        let (member, text) = (&self.members[index], |text: &str| Value::from(Traced::plain(text)));
        let described = ["name", "version", "appVersion", "description", "annotations", "type"].map(|key| {
            let value =
                member.chart.metadata.get(key).map(|it| it.text().map_or(it.clone(), |text| text.clone().into()));
            (Traced::plain(key[..1].to_uppercase() + &key[1..]), value.unwrap_or_else(|| text("")))
        });
        let alias = member.parent.map(|(_, dependency)| (Traced::plain("Name"), text(&dependency.name)));
        record([
            ("Values", values),
            ("Release", release),
            ("Chart", described.into_iter().chain(alias).collect()),
            ("Files", self.files[index].clone()),
            ("Capabilities", Value::Unknown(Arc::new(Traced::hole("Capabilities", member.chart.file.first_line())))),
            ("Template", record([("Name", text(name)), ("BasePath", text(&format!("{}/templates", member.prefix)))])),
        ])
    }
}

fn refusal(mistake: Mistake) -> Defect {
    match mistake {
        Mistake::TooDeep(span) => Defect::over_limit("nested blocks", limits::NESTING, span),
        Mistake::Malformed(span, why) => Defect::of(
            "helm/invalid-template",
            "Helm cannot parse this template",
            span,
            why,
        )
        .help(
            "Helm renders no part of the chart. Close each tag and block, and reach a key that holds `-` with `index`.",
        ),
    }
}

fn is_enabled(entry: &Value, values: &Value, root: &Value) -> bool {
    let truth =
        |value: Option<&Value>| if let Value::Bool(text) = value? { Some(text.as_str() == "true") } else { None };
    let conditions = entry.get("condition").and_then(Value::as_str).unwrap_or_default().split(',');
    let tags = entry.get("tags").into_iter().flat_map(Value::items);
    let tagged = tags.filter_map(|tag| truth(root.get("tags")?.get(tag.as_str()?))).max();
    conditions.filter_map(|path| truth(values.at(path.trim()))).next().or(tagged).unwrap_or(true)
}

/// `-e Release.Name=…` names a release that no file names.
fn release_object(release: &Release<'_>, given: &Value, at: Span) -> Value {
    let of = |path: &str, declared: &Option<Value>| {
        given.at(path).or(declared.as_ref()).cloned().unwrap_or_else(|| Traced::hole(path, at).into())
    };
    let truth = |is_so: bool| Value::Bool(Arc::new(Traced::plain(is_so.to_string())));
    record([
        ("Name", of("Release.Name", &release.name)),
        ("Namespace", of("Release.Namespace", &release.namespace)),
        ("Service", Traced::plain("Helm").into()),
        ("IsInstall", truth(true)),
        ("IsUpgrade", truth(false)),
        ("Revision", Value::Number(Arc::new(Traced::plain("1")))),
    ])
}
