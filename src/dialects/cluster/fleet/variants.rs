//! Keeps apart what one template gave for different sites, since they may use the very same names.

use indexmap::IndexMap;
use rustc_hash::FxBuildHasher;

use super::resource::{Kind, Resource};
use crate::source::Variant;

/// The resources that any may refer to, and those of each variant that has a cluster or a pool of its own.
pub(super) fn apart(resources: Vec<Resource<'_>>) -> (Vec<Resource<'_>>, Vec<Vec<Resource<'_>>>) {
    let is_head = |resource: &&Resource<'_>| match resource.kind {
        Kind::Install | Kind::Hosted => true,
        Kind::InfraEnv => resource.spec().get("clusterRef").is_none(),
        _ => false,
    };
    let variants = resources.iter().filter(is_head).filter_map(variant);
    let mut own: IndexMap<_, Vec<_>, FxBuildHasher> = variants.map(|variant| (variant, Vec::new())).collect();
    let mut shared = Vec::new();
    for resource in resources {
        let is_linked = !matches!(resource.kind, Kind::ClusterInstance | Kind::SiteConfig | Kind::ImageSet);
        let part = variant(&resource).filter(|_| is_linked).and_then(|variant| own.get_mut(variant));
        part.unwrap_or(&mut shared).push(resource);
    }
    (shared, own.into_values().collect())
}

/// Where a kustomization lists a resource, that says what it is applied with.
fn variant<'a>(resource: &Resource<'a>) -> Option<&'a Variant> {
    resource.file.variant().filter(|_| !resource.is_listed())
}
