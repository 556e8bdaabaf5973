//! The objects that a device's statements leave it with, by their full names.

use rustc_hash::FxHashMap;

use crate::formats::tmsh::{Settings, Statement, Verb};
use crate::source::Spanned;

const COMMON: &str = "/Common";
/// Parents of parents, which a loop would make endless.
const MOST_PARENTS: usize = 16;

pub(super) struct Object<'a> {
    pub statement: &'a Statement<'a>,
    pub settings: Settings<'a>,
    /// Its place among the objects.
    pub id: usize,
    /// The one to which its names are relative, without a final `/`.
    folder: String,
}

#[derive(Default)]
pub(super) struct Objects<'a> {
    all: Vec<Option<Object<'a>>>,
    by_name: FxHashMap<(&'a str, String), usize>,
}

impl<'a> Objects<'a> {
    pub fn apply(&mut self, statement: &'a Statement<'a>) {
        let mut settings = Settings::default();
        settings.add(&statement.items);
        let partition = settings.get("partition").map(|partition| format!("/{}", partition.value));
        let folder = statement.folder.map(|folder| folder.trim_end_matches('/').to_owned()).or(partition);
        let folder = folder.unwrap_or_else(|| COMMON.to_owned());
        let key = (statement.kind, within(&folder, statement.name));
        let id = *self.by_name.entry(key).or_insert(self.all.len());
        if id == self.all.len() {
            self.all.push(None);
        }
        // A list of the whole device writes `Common/a`, and need not show its prompt.
        if statement.name.contains('/') {
            self.by_name.entry((statement.kind, within("", statement.name))).or_insert(id);
        }
        match (statement.verb, &mut self.all[id]) {
            (Verb::Delete, place) => *place = None,
            (Verb::Modify, Some(object)) => object.settings.add(&statement.items),
            (_, place) => *place = Some(Object { statement, settings, id, folder }),
        }
    }

    pub fn of_kind(&self, kind: &'static str) -> impl Iterator<Item = &Object<'a>> {
        self.all.iter().flatten().filter(move |object| object.statement.kind == kind)
    }

    /// What a name means to the object that uses it.
    pub fn find(&self, kind: &'static str, name: &str, user: &Object<'_>) -> Option<&Object<'a>> {
        let own = user.statement.name.rsplit_once('/').map_or(user.folder.as_str(), |(folder, _)| folder);
        let ids = [&user.folder, own, COMMON, ""]
            .into_iter()
            .filter_map(|folder| self.by_name.get(&(kind, within(folder, name))));
        ids.copied().find_map(|id| self.all[id].as_ref())
    }

    /// A monitor's or a profile's own value, or that of the nearest parent which has one.
    pub fn inherited(&self, kind: &'static str, object: &Object<'a>, key: &str) -> Option<Spanned<&'a str>> {
        self.lineage(kind, object)
            .find_map(|own| own.settings.written(key))
            .filter(|own| !matches!(own.value, "none" | ""))
    }

    /// The object, and those of its parents that are in the files.
    pub fn lineage<'s>(&'s self, kind: &'static str, object: &'s Object<'a>) -> impl Iterator<Item = &'s Object<'a>> {
        let parent = move |own: &&'s Object<'a>| self.find(kind, own.settings.get("defaults-from")?.value, own);
        std::iter::successors(Some(object), parent).take(MOST_PARENTS)
    }
}

fn within(folder: &str, name: &str) -> String {
    if name.starts_with('/') { name.to_owned() } else { format!("{folder}/{name}") }
}

/// The name of a built-in object, if the name may be that of one.
pub(super) fn built_in(name: &str) -> &str {
    name.trim_start_matches('/').strip_prefix("Common/").unwrap_or(name)
}
