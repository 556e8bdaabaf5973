//! Of several resources that could be meant, the one that is most surely applied together with another.

use std::hash::Hash;

use rustc_hash::FxHashMap;

use super::resource::Resource;
use crate::source::folders::{ancestors, under};
use crate::source::{FileId, SortOn};

pub(super) type Ref<'r, 'a> = &'r Resource<'a>;

/// How surely two resources are applied together.
pub(super) fn affinity(a: &Resource<'_>, b: &Resource<'_>) -> impl Ord + use<> {
    let shared = a.file.folder().split('/').zip(b.file.folder().split('/')).take_while(|(a, b)| a == b).count();
    (
        a.file.id == b.file.id && a.hubs == b.hubs,
        shares_hub(a, b),
        a.file.variant() == b.file.variant(),
        a.is_listed() == b.is_listed(),
        shared,
        a.file.folder() == b.file.folder(),
    )
}

fn shares_hub(a: &Resource<'_>, b: &Resource<'_>) -> bool {
    a.hubs.iter().any(|hub| b.hubs.binary_search(hub).is_ok())
}

/// Resources by key, filed so that the nearest is found without comparing them all.
pub(super) struct Candidates<'r, 'a, K> {
    /// Each list is in the order of the paths.
    lists: FxHashMap<(K, Circle<'a>), Vec<Ref<'r, 'a>>>,
}

/// What resources may have in common, in the order in which `affinity` weighs it.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Circle<'a> {
    /// With the hub, which tells copies apart.
    File(FileId, Option<FileId>),
    /// With the hub. The overlays of one base all lie at its path.
    Variant(&'a str, Option<FileId>),
    Hub(FileId),
    /// Only its own build can take it in place of another's.
    Alternative,
    Listed(bool),
}

impl<'a> Circle<'a> {
    fn of_variant(resource: &Resource<'a>) -> Option<Self> {
        Some(Self::Variant(resource.file.variant()?, resource.hubs.first().copied()))
    }

    fn of_file(resource: &Resource<'_>) -> Self {
        Self::File(resource.file.id, resource.hubs.first().copied())
    }
}

impl<'r, 'a, K: Copy + Hash + Eq> Candidates<'r, 'a, K> {
    pub fn new(keyed: impl Iterator<Item = (K, Ref<'r, 'a>)>) -> Self {
        let mut lists = FxHashMap::<_, Vec<_>>::default();
        for (key, resource) in keyed {
            let hubs = resource.hubs.iter().copied().map(Circle::Hub);
            let widest =
                if resource.is_alternative() { Circle::Alternative } else { Circle::Listed(resource.is_listed()) };
            for circle in hubs.chain([Circle::of_file(resource), widest]).chain(Circle::of_variant(resource)) {
                lists.entry((key, circle)).or_default().push(resource);
            }
        }
        Self { lists }
    }

    /// Those of the greatest `affinity` among all that have one of the keys and fit, in the order of the files.
    pub fn nearest(&self, keys: &[K], from: &Resource<'_>, fits: impl Fn(Ref<'r, 'a>) -> bool) -> Vec<Ref<'r, 'a>> {
        let hubs: Vec<_> = from.hubs.iter().copied().map(Circle::Hub).collect();
        let listed = &[Circle::Listed(true), Circle::Alternative][..if from.is_alternative() { 1 } else { 2 }];
        let unlisted = &[Circle::Listed(false)][..];
        let (alike, unlike) = if from.is_listed() { (listed, unlisted) } else { (unlisted, listed) };
        let all: &FxHashMap<(K, Circle<'_>), _> = &self.lists;
        let variant = Circle::of_variant(from);
        for circles in [&[Circle::of_file(from)], variant.as_slice(), &hubs[..], alike, unlike] {
            let pairs = circles.iter().flat_map(|&circle| keys.iter().map(move |&key| (key, circle)));
            let lists: Vec<_> = pairs.filter_map(|pair| all.get(&pair)).collect();
            for folder in ancestors(from.file.folder()) {
                let inside = lists.iter().flat_map(|list| under(list, folder, |resource| &resource.file.path));
                let mut found: Vec<_> = inside.copied().filter(|resource| fits(resource)).collect();
                let Some(greatest) = found.iter().map(|resource| affinity(from, resource)).max() else { continue };
                found.retain(|resource| affinity(from, resource) == greatest);
                found.sort_on(|resource| (&resource.file.path, resource.span));
                return found;
            }
        }
        Vec::new()
    }
}

#[cfg(test)]
mod tests {
    use super::super::resource::Kind;
    use super::*;
    use crate::formats::yaml::Node;
    use crate::source::Sources;

    #[test]
    fn the_search_finds_what_comparing_them_all_would() {
        for seed in 0..60 {
            let (mut rng, sources) = (fastrand::Rng::with_seed(seed), Sources::default());
            let hubs = ["x", "y"].map(|name| sources.add(name.into(), Vec::new()).id);
            let mut resources = Vec::new();
            for number in 0..=seed {
                let folder: String = (0..rng.u8(..4)).map(|_| ["a/", "a-b/", "c/"][rng.usize(..3)]).collect();
                let file = sources.add(format!("{folder}{number}.yaml"), "ab".into());
                file.set_hubs(hubs.into_iter().filter(|_| rng.u8(..3) == 0).collect());
                let resource =
                    |span| Resource { file, kind: Kind::Host, span, node: Node::unknown(span), hubs: file.hubs() };
                resources.extend([file.span(0..1), file.span(1..2)].map(resource));
            }
            resources.sort_on(|resource| &resource.file.path);
            let candidates = Candidates::new(resources.iter().map(|resource| ((), resource)));
            for from in &resources {
                let fitting: Vec<_> = resources.iter().filter(|_| rng.u8(..5) == 0).collect();
                let fits = |resource: &Resource<'_>| fitting.iter().any(|other| other.span == resource.span);
                let found = candidates.nearest(&[()], from, fits).pop();
                let wanted = fitting.iter().max_by_key(|other| affinity(from, other));
                assert_eq!(found.map(|found| found.span), wanted.map(|wanted| wanted.span), "seed {seed}");
            }
        }
    }
}
