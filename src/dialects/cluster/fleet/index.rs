//! The resources of a repository, by name and by neighbourhood.

use rustc_hash::FxHashMap;

use super::nearest::{Candidates, Ref};
use super::resource::{Kind, Resource};
use crate::source::folders::under;
use crate::source::{File, FileId, SortOn, Sources};

pub(super) struct Index<'r, 'a> {
    pub sources: &'a Sources,
    resources: &'r [Resource<'a>],
    by_name: Candidates<'r, 'a, (Kind, &'r str, Namespace<'r>)>,
    by_folder: FxHashMap<(Kind, Scope<'r>, &'r str), Vec<Ref<'r, 'a>>>,
    by_listing: FxHashMap<(Kind, Scope<'r>, bool), Vec<Ref<'r, 'a>>>,
    by_hub: FxHashMap<(Kind, Scope<'r>, FileId), Vec<Ref<'r, 'a>>>,
    /// Files that may hold a resource of any name.
    opaque: Vec<&'a File>,
}

/// Part of a key, for searches in which a namespace that is not known may be any.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Namespace<'r> {
    Any,
    Written(Option<&'r str>),
}

impl<'r> Namespace<'r> {
    /// Those under which a resource is filed.
    pub fn of(resource: &'r Resource<'_>) -> [Self; 2] {
        [Self::Any, Self::Written(resource.namespace())]
    }

    /// Those under which is filed whatever may be in the namespace.
    pub fn matching(wanted: Option<&'r str>) -> Vec<Self> {
        if wanted.is_some() { vec![Self::Written(wanted), Self::Written(None)] } else { vec![Self::Any] }
    }
}

/// Where a resource's neighbours are: in its namespace, or where none is written, in its folder.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Scope<'r> {
    Namespace(&'r str),
    Folder(&'r str),
}

impl<'r> Scope<'r> {
    pub fn of(resource: &'r Resource<'_>) -> Self {
        resource.namespace().map_or(Self::Folder(resource.file.folder()), Self::Namespace)
    }
}

/// Across folders, a resource that a kustomization lists is no neighbour of one that none does.
pub(super) fn are_neighbours(a: &Resource<'_>, b: &Resource<'_>) -> bool {
    Scope::of(a) == Scope::of(b) && (a.file.folder() == b.file.folder() || a.is_listed() == b.is_listed())
}

impl<'r, 'a> Index<'r, 'a> {
    pub fn new(sources: &'a Sources, resources: &'r [Resource<'a>], unread: impl Iterator<Item = &'a File>) -> Self {
        let nameless = resources.iter().filter(|resource| resource.name().is_none());
        let mut opaque: Vec<&File> = unread.chain(nameless.map(|resource| resource.file)).collect();
        opaque.sort_on(|file| &file.path);
        // Nothing refers to hosts and their networks, which are the most numerous.
        let targets = || resources.iter().filter(|resource| !matches!(resource.kind, Kind::Host | Kind::Network));
        let named = targets().filter_map(|resource| Some((resource.name()?.value, resource)));
        let by_name = Candidates::new(named.flat_map(|(name, resource)| {
            Namespace::of(resource).map(|namespace| ((resource.kind, name, namespace), resource))
        }));
        let mut index = Self {
            sources,
            resources,
            by_name,
            by_folder: FxHashMap::default(),
            by_listing: FxHashMap::default(),
            by_hub: FxHashMap::default(),
            opaque,
        };
        for resource in targets() {
            let (kind, scope) = (resource.kind, Scope::of(resource));
            index.by_folder.entry((kind, scope, resource.file.folder())).or_default().push(resource);
            index.by_listing.entry((kind, scope, resource.is_listed())).or_default().push(resource);
            resource.hubs.iter().for_each(|&hub| index.by_hub.entry((kind, scope, hub)).or_default().push(resource));
        }
        index
    }

    pub fn find(&self, kind: Kind, name: &str, namespace: Option<&str>, from: &Resource<'_>) -> Option<Ref<'r, 'a>> {
        let keys: Vec<_> =
            Namespace::matching(namespace).into_iter().map(|namespace| (kind, name, namespace)).collect();
        let by_name: &Candidates<'r, 'a, (Kind, &str, Namespace<'_>)> = &self.by_name;
        by_name.nearest(&keys, from, |_| true).first().copied()
    }

    /// Whether something that we could not read lies beside a resource.
    pub fn is_open_around(&self, resource: &Resource<'_>) -> bool {
        !under(&self.opaque, resource.file.folder(), |file| &file.path).is_empty()
    }

    pub fn all(&self, kind: Kind) -> impl Iterator<Item = Ref<'r, 'a>> + use<'r, 'a> {
        self.resources.iter().filter(move |resource| resource.kind == kind)
    }

    pub fn only_neighbour(&self, kind: Kind, from: Ref<'r, 'a>) -> Option<Ref<'r, 'a>> {
        if let (true, &[hub]) = (from.is_alternative(), from.hubs) {
            return self.by_hub.get(&(kind, Scope::of(from), hub)).filter(|all| all.len() == 1).map(|all| all[0]);
        }
        let alike = self.by_listing.get(&(kind, Scope::of(from), from.is_listed())).into_iter().flatten();
        let beside = self.by_folder.get(&(kind, Scope::of(from), from.file.folder())).into_iter().flatten();
        let mut neighbours = alike.chain(beside.filter(|other| other.is_listed() != from.is_listed())).copied();
        neighbours.next().filter(|_| neighbours.next().is_none())
    }

    /// A ClusterInstance, SiteConfig or HostedCluster makes resources under its cluster's name.
    pub fn is_generated(&self, name: &str, from: &Resource<'_>) -> bool {
        [Kind::ClusterInstance, Kind::SiteConfig, Kind::Hosted]
            .into_iter()
            .any(|kind| self.find(kind, name, None, from).is_some())
    }
}
