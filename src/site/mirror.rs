//! What is mirrored, and where to.

use super::cluster::Mirror;
use super::release::{Release, Version};
use crate::source::{Span, Spanned};

/// What oc-mirror is asked to copy.
#[derive(Clone, Debug)]
pub struct ImageSet {
    /// The setting that only oc-mirror v1 takes.
    pub legacy: Option<Span>,
    /// Empty if it asks for no release.
    pub releases: Vec<MirroredReleases>,
    /// None if they are unknown.
    pub architectures: Option<Spanned<Vec<String>>>,
    /// Those whose tag is a release, such as `v4.18`.
    pub catalogs: Vec<Catalog>,
}

#[derive(Clone, Debug)]
pub struct Catalog {
    pub repository: String,
    pub release: Spanned<Version>,
}

/// A channel, or one release image. An end that is None is open, or unknown.
#[derive(Clone, Debug)]
pub struct MirroredReleases {
    pub span: Span,
    pub first: Option<Release>,
    pub last: Option<Release>,
}

/// Where a cluster is told to pull images by digest from.
#[derive(Clone, Debug)]
pub struct MirrorSet {
    pub mirrors: Vec<Mirror>,
    /// The version of the oc-mirror that wrote it.
    pub written_by: Option<Spanned<Version>>,
}

impl MirroredReleases {
    /// Whether it may hold this release; without a patch number, any patch of it.
    pub fn may_hold(&self, release: Release) -> bool {
        let is_ordered = |a: Release, b: Release| {
            a.version < b.version || (a.version == b.version && a.patch.zip(b.patch).is_none_or(|(a, b)| a <= b))
        };
        self.first.is_none_or(|first| is_ordered(first, release))
            && self.last.is_none_or(|last| is_ordered(release, last))
    }
}

/// Where a repository is pulled from: the mirrors of the longest source that it lies under.
/// None if a source or a mirror that could matter is unknown.
pub fn locations(mirrors: &[Mirror], repository: &str) -> Option<Vec<Spanned<String>>> {
    let mut matching = Vec::new();
    for mirror in mirrors {
        let rest = repository.strip_prefix(mirror.source.value.as_deref()?);
        matching.extend(rest.filter(|rest| rest.is_empty() || rest.starts_with('/')).map(|rest| (mirror, rest)));
    }
    let shortest = matching.iter().map(|(_, rest)| rest.len()).min();
    let best = matching.into_iter().filter(|(_, rest)| Some(rest.len()) == shortest);
    best.flat_map(|(mirror, rest)| {
        mirror.mirrors.iter().map(move |to| Some(to.known()?.map(|to| format!("{to}{rest}"))))
    })
    .collect()
}
