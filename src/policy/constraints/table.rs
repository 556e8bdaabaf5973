//! The built-in rows. Each is parsed when a site first needs it, since most sites need few.

use std::sync::LazyLock;

use rustc_hash::FxHashMap;

use super::row::Constraint;
use crate::source::{Deferred, embedded, words};

/// A line for each row: its rule, what it is `for`, and its JSON.
pub const FILES: [&str; 9] = [
    embedded!("policies/constraints/install-config.toml"),
    embedded!("policies/constraints/baremetal.toml"),
    embedded!("policies/constraints/vsphere.toml"),
    embedded!("policies/constraints/providers.toml"),
    embedded!("policies/constraints/previews.toml"),
    embedded!("policies/constraints/agent.toml"),
    embedded!("policies/constraints/machines.toml"),
    embedded!("policies/constraints/reported.toml"),
    embedded!("policies/constraints/openshift-ansible.toml"),
];

/// Rows that follow each other, and are `for` one thing.
struct Run {
    topic: Option<&'static str>,
    rows: Vec<Deferred<Constraint>>,
}

static BY_RULE: LazyLock<FxHashMap<&str, Vec<Run>>> = LazyLock::new(|| {
    let mut by_rule = FxHashMap::<_, Vec<Run>>::default();
    for (rule, topic, text) in lines() {
        let (topic, row) = (Some(topic).filter(|topic| !topic.is_empty()), Deferred::new(text));
        let runs = by_rule.entry(rule).or_default();
        match runs.last_mut().filter(|run| run.topic == topic) {
            Some(run) => run.rows.push(row),
            None => runs.push(Run { topic, rows: vec![row] }),
        }
    }
    by_rule
});

fn lines() -> impl Iterator<Item = (&'static str, &'static str, &'static str)> {
    FILES.iter().flat_map(|file| words::lines(file)).filter_map(|line| {
        let (rule, rest) = line.split_once(' ')?;
        rest.split_once(' ').map(|(topic, json)| (rule, topic, json))
    })
}

/// The JSON of every row.
#[cfg(test)]
pub fn texts() -> impl Iterator<Item = &'static str> {
    lines().map(|(.., json)| json)
}

/// The rows of a rule whose `for` is wanted, in the order of the files.
pub fn rows(rule: &str, is_wanted: impl Fn(Option<&str>) -> bool) -> Vec<&'static Constraint> {
    let wanted = BY_RULE.get(rule).into_iter().flatten().filter(|run| is_wanted(run.topic)).flat_map(|run| &run.rows);
    wanted.map(Deferred::get).collect()
}
