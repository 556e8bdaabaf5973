//! Gathering the things that share a cause, so that they make one finding.

use std::hash::Hash;

use indexmap::IndexMap;
use rustc_hash::FxBuildHasher;

use crate::source::Span;

/// The items of each key, with the keys in the order in which they first appear.
pub fn grouped<K: Hash + Eq, T>(items: impl IntoIterator<Item = (K, T)>) -> IndexMap<K, Vec<T>, FxBuildHasher> {
    let mut groups = IndexMap::<K, Vec<T>, FxBuildHasher>::default();
    for (key, item) in items {
        groups.entry(key).or_default().push(item);
    }
    groups
}

/// The verb or pronoun for one thing, or the one for several.
pub fn agreeing<T>(things: &[T], one: &'static str, several: &'static str) -> &'static str {
    if things.len() == 1 { one } else { several }
}

/// Labels for further places with the same fault.
pub fn likewise(spans: impl IntoIterator<Item = Span>) -> impl Iterator<Item = (Span, &'static str)> {
    spans.into_iter().map(|span| (span, "and here"))
}
