//! Which resources a `target` or a `select` means.

use regex::{Regex, RegexBuilder};

use super::resource::{Id, Resource};
use super::values::word;
use crate::expand::value::Value;

/// A regular expression. Nearly all are plain names, which are not worth compiling.
pub(super) enum Pattern<'v> {
    /// A dot stands for any character.
    Plain(&'v str),
    /// None if it is not valid.
    Compiled(Option<Regex>),
}

impl<'v> Pattern<'v> {
    fn new(text: &'v str, anchors: [&str; 2]) -> Self {
        const MOST_BYTES: usize = 1 << 18;
        if !text.contains(['*', '+', '?', '|', '(', '[', '{', '^', '$', '\\']) {
            return Self::Plain(text);
        }
        let [start, end] = anchors;
        Self::Compiled(RegexBuilder::new(&format!("{start}(?:{text}){end}")).size_limit(MOST_BYTES).build().ok())
    }

    fn whole(text: &'v str) -> Self {
        Self::new(text, ["^", "$"])
    }

    /// For [`Self::occurs_in`].
    pub fn partial(text: &'v str) -> Self {
        Self::new(text, ["", ""])
    }

    /// An empty pattern matches anything.
    fn matches(&self, text: &str) -> bool {
        match self {
            Self::Plain(own) => own.is_empty() || (own.len() == text.len() && self.occurs_in(text)),
            Self::Compiled(_) => self.occurs_in(text),
        }
    }

    pub fn occurs_in(&self, text: &str) -> bool {
        match self {
            Self::Plain("") => true,
            Self::Plain(own) => {
                let fits = |part: &[u8]| own.bytes().zip(part).all(|(wanted, &byte)| wanted == byte || wanted == b'.');
                text.as_bytes().windows(own.len()).any(fits)
            }
            Self::Compiled(regex) => regex.as_ref().is_some_and(|regex| regex.is_match(text)),
        }
    }
}

pub(super) struct Selector<'v> {
    group: Pattern<'v>,
    version: Pattern<'v>,
    kind: Pattern<'v>,
    name: Pattern<'v>,
    namespace: Pattern<'v>,
    labels: &'v str,
    annotations: &'v str,
}

impl<'v> Selector<'v> {
    pub fn new(written: &'v Value) -> Self {
        let [group, version, kind, name, namespace] =
            ["group", "version", "kind", "name", "namespace"].map(|key| Pattern::whole(word(written, key)));
        let (labels, annotations) = (word(written, "labelSelector"), word(written, "annotationSelector"));
        Self { group, version, kind, name, namespace, labels, annotations }
    }

    pub fn takes_kind(&self, id: Id<'_>) -> bool {
        self.kind.matches(id.kind) && self.group.matches(id.group) && self.version.matches(id.version)
    }

    /// As for a patch: by its first or its present name.
    pub fn targets(&self, resource: &Resource<'_>) -> bool {
        let id = resource.id();
        let ends = || [id].into_iter().chain(resource.ids().next());
        self.takes_kind(id)
            && ends().any(|id| self.name.matches(id.name))
            && ends().any(|id| self.namespace.matches(id.namespace))
            && self.takes_labels(resource)
    }

    /// As for a replacement: by any name that it has had.
    pub fn selects(&self, resource: &Resource<'_>) -> bool {
        self.takes_id(resource) && self.takes_labels(resource)
    }

    /// Either half of a rejection is enough, if it is written.
    pub fn rejects(&self, resource: &Resource<'_>) -> bool {
        let parts = [&self.group, &self.version, &self.kind, &self.name, &self.namespace];
        (parts.iter().any(|part| !matches!(part, Pattern::Plain(""))) && self.takes_id(resource))
            || (self.labels.len() + self.annotations.len() > 0 && self.takes_labels(resource))
    }

    fn takes_id(&self, resource: &Resource<'_>) -> bool {
        resource
            .ids()
            .any(|id| self.takes_kind(id) && self.name.matches(id.name) && self.namespace.matches(id.namespace))
    }

    fn takes_labels(&self, resource: &Resource<'_>) -> bool {
        [(self.labels, "metadata.labels"), (self.annotations, "metadata.annotations")].iter().all(|(selector, path)| {
            requirements(selector).all(|requirement| holds(requirement, resource.value.at(path)))
        })
    }
}

fn requirements(selector: &str) -> impl Iterator<Item = &str> {
    let mut is_inside = false;
    let parts = selector.split(move |c| {
        is_inside = c == '(' || (is_inside && c != ')');
        c == ',' && !is_inside
    });
    parts.map(str::trim).filter(|part| !part.is_empty())
}

/// `a=b`, `a!=b`, `a in (b,c)`, `a notin (b,c)`, `a` or `!a`.
fn holds(requirement: &str, labels: Option<&Value>) -> bool {
    let own = |key: &str| Some(labels?.get(key.trim())?.as_str().unwrap_or_default());
    if let Some((head, set)) = requirement.split_once('(') {
        let (key, operator) = head.trim().split_once(' ').unwrap_or_default();
        let is_in = set.trim_end_matches(')').split(',').any(|value| own(key) == Some(value.trim()));
        is_in == (operator.trim() == "in")
    } else if let Some((key, value)) = requirement.split_once("!=") {
        own(key) != Some(value.trim())
    } else if let Some((key, value)) = requirement.split_once('=') {
        own(key) == Some(value.trim_start_matches('=').trim())
    } else {
        requirement.strip_prefix('!').map_or_else(|| own(requirement).is_some(), |key| own(key).is_none())
    }
}
