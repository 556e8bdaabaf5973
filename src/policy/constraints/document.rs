//! A file as rows see it: what a path leads to, and whether that meets a condition.
//!
//! Every answer is an `Option`, and None is unknown. No row fires on what is unknown.

use super::row::{BmcFeature, Bounds, Condition};
use crate::formats::inventory::spells_true;
use crate::policy::feature_gates;
use crate::policy::installer::INSTALLER;
use crate::policy::releases::Releases;
use crate::site::Mac;
use crate::site::cluster::Method;
use crate::site::install_config::{Field, InstallConfig};
use crate::site::release::ReleaseRange;
use crate::source::{Sources, words};

pub struct Document<'a> {
    pub root: Field<'a>,
    /// For an inventory: every host's variables, while `root` has those of the cluster.
    pub host_variables: Option<Field<'a>>,
    /// That of the site, which gives the platform, the feature set and the capabilities.
    pub install_config: Option<&'a InstallConfig>,
    /// The sentence that opens the help of an error.
    pub outcome: Option<&'a str>,
    pub releases: Releases,
    pub method: Method,
    pub is_agent: bool,
    pub sources: &'a Sources,
}

/// Whether a path leads to the same fields from everywhere.
pub(super) fn is_absolute(path: &str) -> bool {
    path.starts_with(['/', '~'])
}

impl<'a> Document<'a> {
    pub(super) fn platform(&self) -> Option<Field<'a>> {
        self.install_config?.platform()
    }

    /// The fields at a path. One that is named outright is among them even if it is not written.
    pub(super) fn find(&self, from: Field<'a>, path: &'a str) -> Vec<Field<'a>> {
        let (start, steps) = match path.split_at_checked(1) {
            Some(("/", steps)) => (Some(self.root), steps),
            Some(("~", steps)) => (self.platform(), steps),
            _ => (Some(from), path),
        };
        let mut found = Vec::new();
        if let Some(start) = start {
            follow(start, steps, &mut found);
        }
        found
    }

    /// An empty value is none to the installer, and one to Ansible.
    pub(super) fn is_set(&self, field: Field<'_>) -> Option<bool> {
        let is_set = field.is_set() || (field.is_written() && self.host_variables.is_some());
        (is_set || field.is_missing()).then_some(is_set)
    }

    /// The text of a field that is set. Free-form parts of a file keep their placeholders as text.
    pub(super) fn text(&self, field: Field<'a>) -> Option<&'a str> {
        field.node.filter(|node| !node.is_unknown() && self.is_set(field) == Some(true))?.raw()
    }

    pub(super) fn has(&self, from: Field<'a>, path: &'a str) -> Option<bool> {
        any(self.find(from, path).into_iter().map(|field| self.is_set(field)))
    }

    /// `from` is where the paths of the condition start.
    pub(super) fn meets(&self, condition: &'a Condition, from: Field<'a>, field: Field<'a>) -> Option<bool> {
        let text = || if field.is_set() || field.is_unknown() { self.text(field) } else { Some("") };
        let others = |path: &'a str| self.find(from, path).into_iter().map(|other| self.text(other));
        let have = |paths: &'a [String]| paths.iter().map(|path| self.has(from, path));
        let meet = |conditions: &'a [Condition]| conditions.iter().map(|inner| self.meets(inner, from, field));
        match condition {
            Condition::Set => self.is_set(field),
            Condition::Absent => not(self.is_set(field)),
            Condition::Requires(paths) => all(have(paths)),
            Condition::Together(paths) => any([all(have(paths)), not(any(have(paths)))]),
            Condition::Excludes(paths) => not(any(have(paths))),
            // These are not about one field's value; `breaches` decides them.
            Condition::OnlyOn(_) | Condition::FeatureGate(_) | Condition::Unique => None,
            Condition::OneOf(values) => text().map(|text| values.iter().any(|value| value == text)),
            Condition::Truth(wanted) => truth(text()?).map(|truth| truth == *wanted),
            Condition::Contains(part) => Some(text()?.contains(part)),
            Condition::Pattern(pattern) => Some(pattern.matches(text()?)),
            Condition::Format(format) => Some(format.accepts(text()?)),
            Condition::Mac => Some(text()?.parse::<Mac>().is_ok()),
            Condition::BmcDriver(feature) => has_feature(self.text(field)?, *feature),
            Condition::Capability(name) => INSTALLER.capabilities.is_enabled(self.install_config?, name),
            Condition::Length(bounds) => Some(bounds.contains(text()?.len() as i64)),
            Condition::LengthWith { path, max } => {
                all(others(path).map(|other| Some(text()?.len() + other?.len() <= *max)))
            }
            Condition::Range(bounds) => Some(bounds.contains(field.integer_or(0)?)),
            Condition::Count(bounds) => has_count(field, *bounds),
            Condition::SameAs(path) => any(others(path).map(|other| Some(other? == self.text(field)?))),
            Condition::StartsWith(path) => any(others(path).map(|other| Some(text()?.starts_with(other?)))),
            Condition::Among(path) => {
                let text = text().filter(|_| self.root.is_whole())?;
                any(others(path).map(|other| Some(other? == text)))
            }
            Condition::Not(inner) => not(self.meets(inner, from, field)),
            Condition::AnyOf(conditions) => any(meet(conditions)),
            Condition::AllOf(conditions) => all(meet(conditions)),
        }
    }

    /// Of the releases that check a gate, those in which it is off.
    pub(super) fn gate_off(&self, name: &str, checked: ReleaseRange) -> Option<ReleaseRange> {
        feature_gates::off(name, self.install_config?)?.shared_with(checked)
    }
}

fn follow<'a>(from: Field<'a>, steps: &'a str, found: &mut Vec<Field<'a>>) {
    let steps = steps.trim_start_matches('.');
    if steps.is_empty() {
        return found.push(from);
    }
    let (step, rest) = words::cut(steps, b'.').unwrap_or((steps, ""));
    match step.strip_suffix("[]") {
        None => each_child(from, step, &mut |child| follow(child, rest, found)),
        // An unknown list stands for its items.
        Some(key) => each_child(from, key, &mut |list| {
            list.items().chain(list.is_unknown().then_some(list)).for_each(|item| follow(item, rest, found));
        }),
    }
}

/// The key may hold one `*`, which stands for any text.
fn each_child<'a>(parent: Field<'a>, key: &'a str, visit: &mut dyn FnMut(Field<'a>)) {
    let glob = words::cut(key, b'*');
    let fits = |name: &str| {
        glob.map_or(name == key, |(head, tail)| name.strip_prefix(head).is_some_and(|rest| rest.ends_with(tail)))
    };
    let mut is_found = false;
    for child in parent.fields().filter(|child| fits(child.name)) {
        is_found = true;
        visit(child);
    }
    if !is_found && (glob.is_none() || parent.is_unknown()) {
        visit(parent.at(key));
    }
}

/// Ansible's `bool` filter and the playbooks' own checks disagree about `y`.
fn truth(text: &str) -> Option<bool> {
    (!text.eq_ignore_ascii_case("y")).then(|| spells_true(text))
}

fn has_feature(address: &str, feature: BmcFeature) -> Option<bool> {
    let driver = INSTALLER.bmc.scheme(address);
    Some(match feature {
        BmcFeature::Known => driver.is_some(),
        BmcFeature::VirtualMedia => driver?.virtual_media,
        BmcFeature::SecureBoot => driver?.secure_boot,
    })
}

/// What is in sight may already be too many.
fn has_count(list: Field<'_>, bounds: Bounds) -> Option<bool> {
    let count = list.items().len() as i64;
    (list.is_whole() || bounds.max.is_some_and(|max| count > max)).then_some(bounds.contains(count))
}

fn not(answer: Option<bool>) -> Option<bool> {
    answer.map(|answer| !answer)
}

fn any(answers: impl IntoIterator<Item = Option<bool>>) -> Option<bool> {
    let mut is_known = true;
    let is_found =
        answers.into_iter().inspect(|answer| is_known &= answer.is_some()).any(|answer| answer == Some(true));
    (is_found || is_known).then_some(is_found)
}

fn all(answers: impl IntoIterator<Item = Option<bool>>) -> Option<bool> {
    not(any(answers.into_iter().map(not)))
}
