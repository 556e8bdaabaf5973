//! Finds the charts that may describe an install and the releases of each, and renders those.

use rustc_hash::{FxHashMap, FxHashSet};

use super::application_set::Generator;
use super::chart::Charts;
use super::found::{self, Vocabulary};
use super::layers::Files;
use super::release::Release;
use super::render::{self, Member, Parsed, Rendered};
use super::template::{Stop, readable};
use super::{argo, commands, given, kustomization};
use crate::expand::budget::Budget;
use crate::expand::draft::Draft;
use crate::expand::expander::{Expander, Expansion, Inputs, Output};
use crate::expand::traced::Traced;
use crate::expand::tree::Tree;
use crate::expand::value::Value;
use crate::finding::Defect;
use crate::formats::yaml;
use crate::source::{File, FileId, SortOn, Span, Variant};

/// A template with one of these words belongs to an install.
const INSTALL_WORDS: [&str; 11] = [
    "AgentClusterInstall",
    "BareMetalHost",
    "ClusterDeployment",
    "ClusterInstance",
    "HostedCluster",
    "InfraEnv",
    "NMStateConfig",
    "SiteConfig",
    "install-config",
    "rendezvousIP",
    "22623",
];

pub struct Helm;

impl Expander for Helm {
    fn expand<'a>(&self, inputs: &Inputs<'_, 'a>) -> Expansion<'a> {
        let charts = Charts::among(Tree { files: inputs.files }, inputs.fresh);
        let budget = Budget::of(inputs.files.len());
        let (files, releases, expansion) = Default::default();
        let mut run = Run { inputs, charts: &charts, files, releases, expansion, budget };
        run.render_all();
        run.finish()
    }
}

struct Run<'r, 'a> {
    inputs: &'r Inputs<'r, 'a>,
    charts: &'r Charts<'r, 'a>,
    files: Files,
    /// Those that a file asks for, by their charts.
    releases: FxHashMap<Option<usize>, Vec<Release<'a>>>,
    expansion: Expansion<'a>,
    /// For the ApplicationSets.
    budget: Budget,
}

impl<'a> Run<'_, 'a> {
    fn render_all(&mut self) {
        let (charts, inputs) = (self.charts, self.inputs);
        for chart in &charts.all {
            let others = charts
                .tree
                .under(chart.folder())
                .iter()
                .filter(|file| file.mentions(&["{{ .Values.", "{{- range .Values."]));
            let tagged = chart.templates.iter().filter(|file| file.mentions(&["{{"])).chain(others);
            self.expansion.consumed.extend(tagged.filter(|file| !file.path.ends_with(".j2")).map(|file| file.id));
            let values = charts.tree.directly_in(chart.folder()).filter(|file| file.name().starts_with("values"));
            self.expansion.consumed.extend(values.filter(|file| file.unread.is_none()).map(|file| file.id));
        }
        let is_install = charts.with_template(|file| file.mentions(&INSTALL_WORDS));
        let is_wanted = charts.with_template(|file| {
            file.mentions(&INSTALL_WORDS) || file.mentions(&["baseDomain"]) || (inputs.readers.take)(file)
        });
        let has_any = is_wanted.contains(&true);
        let is_on_disk = |file: &File| file.origin.is_none() && inputs.fresh.contains(&file.id);
        let signs: &[&str] = if has_any { &["helmCharts", "argoproj.io"] } else { &["helmCharts", "valueFiles"] };
        for &file in
            inputs.files.iter().filter(|file| is_on_disk(file) && file.mentions(signs) && file.name().contains(".y"))
        {
            if !self.expansion.consumed.contains(&file.id) {
                self.take_releases(file);
            }
        }
        for &file in inputs.files.iter().filter(|file| has_any && is_on_disk(file) && file.mentions(&["helm "])) {
            commands::releases(file, charts).for_each(|it| self.releases.entry(it.chart).or_default().push(it));
        }
        // A chart of Applications says how others are used, so it goes first.
        let is_relay =
            charts.with_template(|file| has_any && file.mentions(&["argoproj.io"]) && file.mentions(&["helm:"]));
        let mut order: Vec<usize> =
            (0..charts.all.len()).filter(|&chart| is_wanted[chart] || is_relay[chart]).collect();
        order.sort_on(|&chart| !is_relay[chart]);
        let mut families = Vec::new();
        for chart in order {
            match render::members(charts, chart) {
                Ok(members) => families.push(members),
                Err(defect) => self.expansion.defects.extend(is_install[chart].then_some(defect)),
            }
        }
        let vocabulary =
            |members: &Vec<Member<'_, 'a>>| Vocabulary::of(charts, members[0].index, members.iter().map(|it| it.index));
        let vocabularies: Vec<_> = families.iter().map(vocabulary).collect();
        let found = found::by_chart(charts, &vocabularies, is_on_disk, inputs.readers.take);
        let dependencies: FxHashSet<usize> =
            families.iter().flat_map(|members| &members[1..]).map(|it| it.index).collect();
        for (members, vocabulary) in families.iter().zip(&vocabularies) {
            let (chart, reported) = (vocabulary.chart, (self.expansion.defects.len(), self.files.defects.len()));
            let found = found.get(&chart).map_or(&[][..], Vec::as_slice);
            self.set_aside(found.iter().copied());
            let releases = self.releases_of(vocabulary, found, dependencies.contains(&chart));
            self.render(members, releases, is_relay[chart]);
            if !is_install[chart] {
                self.expansion.defects.truncate(reported.0);
                self.files.defects.truncate(reported.1);
            }
        }
    }

    fn finish(mut self) -> Expansion<'a> {
        let named: Vec<&File> = self.releases.values().flatten().flat_map(Release::files).collect();
        self.set_aside(named.into_iter());
        let Self { mut expansion, files, inputs, .. } = self;
        let of_templates = expansion.defects.iter().chain(expansion.outputs.iter().flat_map(|output| &output.defects));
        expansion.kinds.extend(of_templates.map(|defect| (defect.span().file, "helm-template")));
        expansion.kinds.extend(files.defects.iter().map(|defect| (defect.span().file, "helm-values")));
        expansion.defects.extend(files.defects);
        // Of a chart that includes itself, each link would say the same.
        let mut has_stopped = false;
        expansion
            .defects
            .retain(|defect| defect.code != "file/over-limit" || !std::mem::replace(&mut has_stopped, true));
        expansion.consumed.retain(|file| inputs.fresh.contains(file));
        expansion
    }

    /// Values files are not judged as they stand. Those that no dialect would take stay, as another tool may use them.
    fn set_aside(&mut self, files: impl Iterator<Item = &'a File>) {
        let is_mistaken = |file: &&File| file.unread.is_none() && (self.inputs.readers.take)(file);
        self.expansion.consumed.extend(files.filter(is_mistaken).map(|file| file.id));
    }

    fn take_releases(&mut self, file: &'a File) {
        let (sources, charts, was_spent) = (self.inputs.sources, self.charts, self.budget.is_spent());
        let mut found = Vec::new();
        for document in yaml::parse(file).documents.iter().map(|root| Value::of_yaml(file, root)) {
            for resource in document.get("items").map_or(std::slice::from_ref(&document), Value::items) {
                let applications = match resource.get("kind").and_then(Value::as_str) {
                    Some("Application") => vec![resource.clone()],
                    Some("ApplicationSet") if !charts.all.is_empty() => {
                        Generator { sources, tree: charts.tree, file, budget: &mut self.budget }.applications(resource)
                    }
                    _ => Vec::new(),
                };
                found.extend(
                    applications.iter().flat_map(|it| argo::releases(sources, file, it, charts, &mut self.files)),
                );
                found.extend(kustomization::releases(file, resource, charts));
            }
        }
        self.expansion.defects.extend(self.budget.defect("ApplicationSets", file.first_line()).filter(|_| !was_spent));
        found.into_iter().for_each(|release| self.releases.entry(release.chart).or_default().push(release));
    }

    /// The last is the chart with its own values, unless it is there only for others to depend on.
    fn releases_of(
        &mut self,
        vocabulary: &Vocabulary<'a>,
        found: &[&'a File],
        is_dependency: bool,
    ) -> Vec<Release<'a>> {
        let chart = vocabulary.chart;
        let mut releases = self.releases.get(&Some(chart)).cloned().unwrap_or_default();
        // A manual shows one command many times, and often beside the Application that does the same.
        let mut seen = FxHashSet::default();
        releases.retain(|release| {
            let is_new = seen.insert(release.files().map(|file| file.id).collect::<Vec<_>>());
            !release.lacks_a_file && (is_new || !release.is_shown_only)
        });
        let named: FxHashSet<FileId> = releases.iter().flat_map(Release::files).map(|file| file.id).collect();
        let is_left = |file: &&File| !named.contains(&file.id) || found::is_shared(file);
        let left: Vec<&File> = found.iter().copied().filter(is_left).collect();
        if releases.is_empty() || !left.iter().all(|file| found::is_shared(file)) {
            releases.extend(found::releases(chart, &left, &mut self.files));
        }
        releases.extend((!is_dependency).then(|| Release::of(chart, [])));
        given::applied(self.inputs, vocabulary, releases, &mut self.files)
    }

    fn render(&mut self, members: &[Member<'_, 'a>], releases: Vec<Release<'a>>, is_relay: bool) {
        let (chart, mut parsed) = (members[0].chart, Parsed::new(self.charts, members));
        self.expansion.defects.append(&mut parsed.defects);
        let (named, mut budget) =
            (parsed.named(), Budget::of(releases.len() * (chart.templates.len() + members.len() + 4)));
        let (mut sites, mut missing, mut has_others) = (Vec::new(), Vec::new(), false);
        for release in &releases {
            // Its own values are only defaults once a site is laid over them.
            if has_others && release.declared_in.is_none() && release.files().next().is_none() {
                continue;
            }
            let rendered = parsed.render(self.inputs.sources, &named, release, (&mut self.files, &mut budget));
            has_others |= release.replaces_defaults()
                && rendered.as_ref().is_none_or(|it| it.as_ref().is_ok_and(|it| it.filling.is_site));
            match rendered {
                Some(Err(Stop { what, limit, at })) => {
                    return self.expansion.defects.push(Defect::over_limit(what, limit, at));
                }
                _ if budget.is_spent() => {
                    return self.expansion.defects.extend(budget.defect("Helm", chart.file.first_line()));
                }
                Some(Ok(rendered)) if rendered.filling.is_site => sites.push((release, rendered)),
                Some(Ok(unfilled)) => missing = unfilled.filling.missing,
                None => {}
            }
        }
        // Where other values files list machines, one that lists none is a layer of theirs.
        if sites.iter().any(|(_, site)| site.filling.has_machines == Some(true)) {
            sites.retain(|(release, site)| release.declared_in.is_some() || site.filling.has_machines != Some(false));
        }
        let templates = || members.iter().flat_map(|member| &member.chart.templates);
        if sites.is_empty() {
            let source = templates().find(|file| (self.inputs.readers.take)(file));
            return self.expansion.outputs.extend(source.map(|source| Output {
                source,
                file: None,
                defects: Vec::new(),
                missing,
            }));
        }
        self.expansion.consumed.extend(templates().filter(|file| file.unread.is_none()).map(|file| file.id));
        let variants = variants(
            &sites.iter().map(|&(release, _)| release).collect::<Vec<_>>(),
            chart.values.unwrap_or(chart.file),
        );
        for ((_, rendered), variant) in sites.into_iter().zip(variants) {
            self.write(rendered, variant, is_relay);
        }
    }

    fn write(&mut self, Rendered { texts, filling, failures }: Rendered<'a>, variant: Option<Variant>, is_relay: bool) {
        self.expansion.defects.extend(failures.first().map(|(at, message)| failure(*at, message)));
        for (source, text) in texts.into_iter().filter(|(_, text)| !text.as_str().trim().is_empty()) {
            let name = if source.name().contains(".y") { source.path.clone() } else { format!("{}.yaml", source.path) };
            let finish = |text| Draft::of(source, text, name.clone(), variant.clone()).finish(self.inputs.sources);
            let file = readable(&text).map(finish);
            let defects = file.is_none().then(|| unchecked(source)).into_iter().collect();
            self.expansion.outputs.push(Output { source, file, defects, missing: filling.missing.clone() });
            if let Some(file) = file.filter(|file| is_relay && file.mentions(&["argoproj.io"])) {
                self.take_releases(file);
            }
        }
    }
}

/// Each release goes by its topmost file that no other has, or else by the file that declares it.
fn variants(releases: &[&Release<'_>], own: &File) -> Vec<Option<Variant>> {
    let (mut users, mut taken) = (FxHashMap::<FileId, usize>::default(), FxHashMap::<&str, usize>::default());
    releases.iter().flat_map(|release| release.files()).for_each(|file| *users.entry(file.id).or_default() += 1);
    let mut variants = Vec::new();
    for release in releases {
        let only = release.files().rfind(|file| users[&file.id] == 1).filter(|_| !release.is_kustomized);
        let path = only.or(release.declared_in).unwrap_or(own).path.as_str();
        let count = *taken.entry(path).and_modify(|count| *count += 1).or_insert(1);
        let variant = if count == 1 || release.is_kustomized { path.into() } else { format!("{path}#{count}").into() };
        variants.push((releases.len() > 1 || release.is_kustomized).then_some(variant));
    }
    variants
}

fn failure(at: Span, message: &Traced) -> Defect {
    let said =
        message.as_str().trim().lines().next().filter(|_| !message.is_secret()).unwrap_or("its message holds a secret");
    Defect::of("helm/refused-values", format!("the chart refuses its values: {said}"), at, "Helm stops here")
        .help("Change the values, or give the file that completes them with `-e @FILE`.")
}

fn unchecked(template: &File) -> Defect {
    let label = "what is known of it is not YAML";
    Defect::of(
        "helm/not-rendered",
        "too little of this template could be rendered to check it",
        template.first_line(),
        label,
    )
    .help("Give the missing values with `-e`, or pipe the output of `helm template` into `preshift check -`.")
}
