//! Values files that nothing names, known by the keys that they share with a chart.

use std::collections::BTreeMap;

use rustc_hash::{FxHashMap, FxHashSet};

use super::chart::Charts;
use super::layers::Files;
use super::release::{Release, holds_secrets};
use crate::expand::value::Value;
use crate::formats::yaml::{self, Node};
use crate::source::folders::ancestors;
use crate::source::{File, SortOn, liveness};

/// Charts borrow these from install-config, so they do not show a file to be a chart's.
const BORROWED_KEYS: &str = "additionalTrustBundle additionalTrustBundlePolicy apiVersion arbiter baseDomain \
    bootstrapInPlace capabilities compute controlPlane cpuPartitioningMode credentialsMode featureGates featureSet fips \
    imageContentSources imageDigestSources metadata networking operatorPublishingStrategy platform proxy publish \
    pullSecret sshKey";
/// What lies in these belongs to another tool, or is no values file.
const OTHER_FOLDERS: [&str; 7] = [".github", "crds", "group_vars", "host_vars", "roles", "tasks", "templates"];
/// A file with one of these words in its name holds what several sites share.
const SHARED_WORDS: [&str; 8] = ["base", "common", "default", "defaults", "global", "globals", "shared", "all"];

/// The keys that a chart reads.
pub struct Vocabulary<'a> {
    pub chart: usize,
    folder: &'a str,
    top: FxHashSet<String>,
    /// Every word of its templates and values.
    words: FxHashSet<&'a str>,
}

fn is_in_word(c: char) -> bool {
    c.is_alphanumeric() || c == '_'
}

impl<'a> Vocabulary<'a> {
    /// `members` are the chart and those that it depends on.
    pub fn of(charts: &Charts<'_, 'a>, chart: usize, members: impl Iterator<Item = usize>) -> Self {
        let own = &charts.all[chart];
        let mut top: FxHashSet<String> = own.dependencies.iter().map(|dependency| dependency.name.clone()).collect();
        top.extend(own.values.into_iter().flat_map(top_keys));
        let mut words = FxHashSet::default();
        for member in members.map(|member| &charts.all[member]) {
            for file in member.templates.iter().copied().chain(member.values) {
                words.extend(file.text.split(|c| !is_in_word(c)));
                let reads =
                    file.text.split(".Values").skip(1).filter_map(|it| it.trim_start_matches(')').strip_prefix('.'));
                top.extend(reads.filter_map(|rest| rest.split(|c| !is_in_word(c)).next()).map(str::to_owned));
            }
        }
        Self { chart, folder: own.folder(), top, words }
    }

    /// Whether a path of `-e` is meant for the chart.
    pub fn reads(&self, path: &str) -> bool {
        path.split(['.', '[']).next().is_some_and(|key| key == "Release" || self.top.contains(key))
    }

    pub fn reads_any(&self, file: &File) -> bool {
        top_keys(file).iter().any(|key| self.reads(key))
    }

    /// How well a file fits, if it does. `is_taken` says whether a dialect would read it as it stands.
    fn fit(&self, file: &File, keys: &[String], is_taken: impl Fn() -> bool) -> Option<(bool, usize)> {
        let shared: Vec<&String> = keys.iter().filter(|key| self.top.contains(*key) && *key != "global").collect();
        let is_inside = ancestors(file.folder()).any(|folder| folder == self.folder);
        let is_named = is_inside && file.path[self.folder.len()..].contains("values");
        let has_own_key = shared.iter().any(|key| !BORROWED_KEYS.split(' ').any(|borrowed| borrowed == *key));
        let fits = match shared.len() {
            0 => is_named && keys.iter().any(|key| self.top.contains(key)),
            _ if is_named => true,
            count if is_taken() => has_own_key && count >= 2,
            count => count >= 3 || 2 * count >= keys.len(),
        };
        let all_keys = fits.then(|| yaml::loose_entries(file))?;
        let known: FxHashSet<&str> = all_keys.filter_map(|it| self.words.get(it.key.value.as_str()).copied()).collect();
        (is_named || known.len() >= 3 || is_taken()).then_some((is_named, known.len()))
    }
}

fn top_keys(file: &File) -> Vec<String> {
    yaml::outline(file).iter().flat_map(Node::entries).map(|entry| entry.key.value.clone()).collect()
}

/// The files that fit each chart better than any other.
pub fn by_chart<'a>(
    charts: &Charts<'_, 'a>,
    vocabularies: &[Vocabulary<'a>],
    is_free: impl Fn(&File) -> bool,
    is_taken: fn(&File) -> bool,
) -> FxHashMap<usize, Vec<&'a File>> {
    let mut found = FxHashMap::<usize, Vec<&File>>::default();
    let is_candidate = |file: &&&File| {
        !vocabularies.is_empty()
            && [".yaml", ".yml"].iter().any(|ending| file.path.trim_end_matches(".example").ends_with(ending))
            && !["Chart.yaml", "kustomization.yaml", "requirements.yaml"].contains(&file.name())
            && is_free(file)
            && !file.text.starts_with("kind:")
            && !file.holds("\nkind:")
    };
    for &file in charts.tree.files.iter().filter(is_candidate) {
        let owner = charts.at(file.folder()).filter(|_| file.name().starts_with("values"));
        let is_others = |own: &Vocabulary<'_>| {
            let path = file.path.strip_prefix(own.folder).unwrap_or(&file.path);
            owner.is_some_and(|owner| owner != own.chart || file.name() == "values.yaml")
                || path.split('/').any(|folder| OTHER_FOLDERS.contains(&folder))
        };
        let (keys, is_taken) = (top_keys(file), std::cell::LazyCell::new(|| is_taken(file)));
        let rank = |own: &Vocabulary<'_>| Some((own.fit(file, &keys, || *is_taken)?, own.chart));
        let fitting: Vec<_> = vocabularies.iter().filter(|own| !is_others(own)).filter_map(rank).collect();
        let best = fitting.iter().map(|&(fit, _)| fit).max();
        for &(_, chart) in fitting.iter().filter(|&&(fit, _)| Some(fit) == best) {
            found.entry(chart).or_default().push(file);
        }
    }
    found
}

pub fn is_shared(file: &File) -> bool {
    holds_secrets(&file.path) || file.name().split(['-', '_', '.']).any(|word| SHARED_WORDS.contains(&word))
}

/// Each file is a release, over the shared files in and above its folder. A file that sets only
/// what no other in its folder sets is a part of theirs.
pub fn releases<'a>(chart: usize, found: &[&'a File], files: &mut Files) -> Vec<Release<'a>> {
    let mut folders = BTreeMap::<&str, (Vec<&File>, Vec<&File>)>::new();
    let above: FxHashSet<&str> = found.iter().flat_map(|file| ancestors(file.folder()).skip(1)).collect();
    for &file in found.iter().filter(|file| files.values(file).is_some()) {
        let (shared, own) = folders.entry(file.folder()).or_default();
        let is_base = is_shared(file) || (file.name() == "values.yaml" && above.contains(file.folder()));
        if is_base { shared } else { own }.push(file);
    }
    let mut releases = Vec::new();
    for (folder, (_, own)) in &folders {
        let mut below: Vec<&File> =
            ancestors(folder).filter_map(|it| folders.get(it)).flat_map(|it| it.0.clone()).collect();
        below.sort_on(|file| file.folder().len());
        let paths: Vec<Vec<String>> =
            own.iter().filter_map(|file| files.values(file)).map(|it| paths_in(&it, "")).collect();
        let mut counts = FxHashMap::<&str, usize>::default();
        paths.iter().flatten().for_each(|path| *counts.entry(path).or_default() += 1);
        let is_part = |&(file, paths): &(&&File, &Vec<String>)| {
            !liveness::is_sample(file.name()) && paths.iter().all(|path| counts[path.as_str()] == 1)
        };
        let (parts, rivals): (Vec<_>, Vec<_>) = own.iter().zip(&paths).partition(is_part);
        below.extend(parts.iter().map(|(file, _)| **file));
        releases.extend(rivals.iter().map(|(file, _)| Release::of(chart, below.iter().chain([*file]).copied())));
        releases.extend((rivals.is_empty() && !parts.is_empty()).then(|| Release::of(chart, below)));
    }
    if releases.is_empty() {
        releases.extend(folders.into_values().map(|(shared, _)| Release::of(chart, shared)));
    }
    releases
}

fn paths_in(value: &Value, path: &str) -> Vec<String> {
    match value {
        Value::Map(map) => map.iter().flat_map(|(key, it)| paths_in(&it.value, &format!("{path}.{key}"))).collect(),
        _ => vec![path.to_owned()],
    }
}
