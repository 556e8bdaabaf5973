//! The Applications of an ApplicationSet, as far as its generators can be known from the files.

use ignore::gitignore::GitignoreBuilder;
use rustc_hash::{FxHashMap, FxHashSet};

use super::layers::{Files, empty, laid_over};
use super::template::{Machine, record};
use crate::expand::budget::Budget;
use crate::expand::traced::Traced;
use crate::expand::tree::Tree;
use crate::expand::value::Value;
use crate::source::folders::ancestors;
use crate::source::paths::join;
use crate::source::{File, Sources};

/// What one more Application costs.
const APPLICATION_STEPS: usize = 1_000;

pub struct Generator<'g, 'a> {
    pub sources: &'a Sources,
    pub tree: Tree<'g, 'a>,
    /// Where the ApplicationSet is written.
    pub file: &'a File,
    pub budget: &'g mut Budget,
}

impl Generator<'_, '_> {
    pub fn applications(&mut self, set: &Value) -> Vec<Value> {
        let is_go = set.at("spec.goTemplate").and_then(Value::as_str) == Some("true");
        let Some(template) = set.at("spec.template") else { return Vec::new() };
        let all: Vec<Value> = items(set, "spec.generators").iter().flat_map(|it| self.parameters(it, is_go)).collect();
        all.iter().map_while(|parameters| self.filled(template, parameters, is_go)).collect()
    }

    /// Those that ask a cluster or a server give none.
    fn parameters(&mut self, generator: &Value, is_go: bool) -> Vec<Value> {
        if let [outer, inner] = items(generator, "matrix.generators") {
            let mut all = Vec::new();
            for first in self.parameters(outer, is_go) {
                let Some(inner) = self.filled(inner, &first, is_go) else { break };
                all.extend(self.parameters(&inner, is_go).iter().map(|second| laid_over(second, &first)));
            }
            return all;
        }
        let mut all = items(generator, "list.elements").to_vec();
        for folder in self.matches(items(generator, "git.directories"), true) {
            all.push(path_parameters(&folder.1, None));
        }
        for (root, path) in self.matches(items(generator, "git.files"), false) {
            // It need not be a values file, so its defects are not Helm's.
            let content = self.tree.file(&join(&root, &path)).and_then(|file| Files::default().values(file));
            let (folder, name) = path.rsplit_once('/').unwrap_or((".", &path));
            all.push(laid_over(&content.unwrap_or_else(empty), &path_parameters(folder, Some(name))));
        }
        self.budget.spend(APPLICATION_STEPS * all.len());
        all
    }

    /// Each folder or file that the patterns take, as the nearest root that has any and the path from there.
    fn matches(&mut self, patterns: &[Value], are_folders: bool) -> Vec<(String, String)> {
        let mut builder = GitignoreBuilder::new("");
        let is_excluding = |pattern: &&Value| pattern.get("exclude").and_then(Value::as_str) == Some("true");
        for pattern in patterns.iter().filter(|it| !is_excluding(it)).chain(patterns.iter().filter(is_excluding)) {
            let path = pattern.get("path").and_then(Value::as_str).unwrap_or_default().trim_start_matches("./");
            builder.add_line(None, &format!("{}/{path}", if is_excluding(&pattern) { "!" } else { "" })).ok();
        }
        let Some(glob) = (!patterns.is_empty()).then(|| builder.build().ok()).flatten() else { return Vec::new() };
        for root in ancestors(self.file.folder()) {
            self.budget.spend(APPLICATION_STEPS + self.tree.under(root).len());
            let paths = self.tree.under(root).iter().map(|file| file.path[root.len()..].trim_start_matches('/'));
            let paths = paths.flat_map(|path| {
                ancestors(path).skip(are_folders.into()).take(if are_folders { usize::MAX } else { 1 })
            });
            let mut seen = FxHashSet::default();
            let taken = paths
                .filter(|path| !path.is_empty() && seen.insert(*path) && glob.matched(path, are_folders).is_ignore());
            let found: Vec<_> = taken.map(|path| (root.to_owned(), path.to_owned())).collect();
            if !found.is_empty() {
                return found;
            }
        }
        Vec::new()
    }

    /// None once the budget is spent.
    fn filled(&mut self, template: &Value, parameters: &Value, is_go: bool) -> Option<Value> {
        self.budget.spend(APPLICATION_STEPS / 100 + template.text().map_or(0, Traced::len) / 16);
        Some(match template {
            _ if self.budget.is_spent() => return None,
            Value::Text(text) if text.as_str().contains("{{") => {
                let (named, at) = (FxHashMap::default(), text.place().unwrap_or(self.file.first_line()));
                let mut machine = Machine::new(self.sources, &named, parameters);
                let result = if is_go { machine.tpl(text, parameters, at).ok() } else { None };
                let result = result.unwrap_or_else(|| substituted(text, parameters).into());
                self.budget.spend(machine.steps() + result.text().map_or(0, Traced::len));
                result
            }
            Value::List(items) => {
                items.iter().map(|item| self.filled(item, parameters, is_go)).collect::<Option<_>>()?
            }
            Value::Map(map) => {
                let entries =
                    map.values().map(|it| Some((it.key.as_ref().clone(), self.filled(&it.value, parameters, is_go)?)));
                entries.collect::<Option<_>>()?
            }
            _ => template.clone(),
        })
    }
}

fn items<'v>(value: &'v Value, path: &str) -> &'v [Value] {
    value.at(path).map_or(&[], Value::items)
}

fn path_parameters(folder: &str, file: Option<&str>) -> Value {
    let (text, base) = (|text: &str| Value::from(Traced::plain(text)), folder.rsplit('/').next().unwrap_or(folder));
    let normal = |name: &str| text(&name.to_lowercase().replace(|c: char| !c.is_ascii_alphanumeric() && c != '.', "-"));
    let mut entries = vec![("path", text(folder)), ("basename", text(base)), ("basenameNormalized", normal(base))];
    entries.push(("segments", folder.split('/').map(text).collect()));
    entries.extend(file.into_iter().flat_map(|name| [("filename", text(name)), ("filenameNormalized", normal(name))]));
    record([("path", record(entries))])
}

/// Fills each `{{name}}` of the older template syntax.
fn substituted(text: &Traced, parameters: &Value) -> Traced {
    const MOST_BYTES: usize = 1 << 20;
    let (mut out, mut rest) = (Traced::default(), text.as_str());
    while let Some((before, (name, after))) = rest.split_once("{{").and_then(|(a, b)| Some((a, b.split_once("}}")?))) {
        let name = name.trim();
        let segment = || {
            items(parameters, "path.segments")
                .get(name.strip_prefix("path[")?.strip_suffix(']')?.parse::<usize>().ok()?)
        };
        let found = parameters.get(name).or(parameters.at(name)).or_else(segment);
        let found = found.and_then(|it| it.get("path").unwrap_or(it).text()).filter(|_| out.len() < MOST_BYTES);
        out.push(&text.part(before));
        match (found, text.place()) {
            (Some(found), _) => out.push(
                &found.part(found.as_str().strip_suffix(".0").filter(|it| !it.contains('.')).unwrap_or(found.as_str())),
            ),
            (None, place) => place.into_iter().for_each(|place| out.push(&Traced::hole(name, place))),
        }
        rest = after;
    }
    out.push(&text.part(rest));
    out
}
