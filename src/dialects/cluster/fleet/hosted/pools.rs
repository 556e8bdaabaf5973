//! NodePools: how many workers there are, and what the hub refuses of them.

use super::super::draft::Draft;
use super::super::resource::Resource;
use super::super::settings::release_of;
use super::super::validate::refused;
use crate::formats::yaml::Node;
use crate::site::cluster::Setting;

pub(super) fn read<'a>(draft: &mut Draft<'a>, pools: &[&Resource<'a>]) {
    let mut replicas = Vec::new();
    for pool in pools {
        draft.admit(pool);
        check_size(draft, pool.spec());
        check_release(draft, pool);
        let count = pool.spec().get("replicas").or_else(|| pool.spec().at("autoScaling.min"));
        replicas.extend(count.map(|count| Some(count.span.holding(u32::try_from(count.number()?).ok()?))));
    }
    let known: Option<Vec<_>> = replicas.into_iter().collect();
    let total = known.into_iter().flatten().reduce(|sum, own| sum.map(|sum| sum.saturating_add(own.value)));
    draft.cluster.workers = total.map(Setting::from);
}

fn check_size(draft: &mut Draft<'_>, spec: &Node) {
    const CODE: &str = "hypershift/pool-size";
    let Some(scaling) = spec.entry("autoScaling").filter(|entry| !entry.value.entries().is_empty()) else { return };
    let bound = |key| scaling.value.get(key).and_then(|bound| Some(bound.span.holding(bound.number()?)));
    if let Some(replicas) = spec.get("replicas").filter(|replicas| !replicas.is_unknown()) {
        let message = "a NodePool has both `replicas` and `autoScaling`".to_owned();
        let defect = refused(CODE, message, replicas.span, "a fixed size", "Keep one of the two.");
        draft.facts.defects.push(defect.label(scaling.key.span, "and a changing size"));
    } else if let Some((min, max)) = bound("min").zip(bound("max")).filter(|(min, max)| min.value > max.value) {
        let message = format!("a NodePool scales from {} up to {}", min.value, max.value);
        let defect = refused(CODE, message, max.span, "this is less than `min`", "Correct one of the two.");
        draft.facts.defects.push(defect.label(min.span, "the least number of nodes"));
    }
}

fn check_release(draft: &mut Draft<'_>, pool: &Resource<'_>) {
    let own = pool.word("spec.release.image").and_then(release_of);
    let clusters = draft.facts.release_hints.iter().find_map(|hint| Some(hint.span.holding(hint.named?)));
    if let Some((own, clusters)) =
        own.zip(clusters).filter(|(own, clusters)| own.value.version > clusters.value.version)
    {
        let message = format!("a NodePool's release, {}, is later than its cluster's, {}", own.value, clusters.value);
        let advice = "Update the HostedCluster first.";
        let defect = refused("hypershift/pool-release", message, own.span, "the pool's release", advice);
        draft.facts.defects.push(defect.label(clusters.span, "the cluster's release"));
    }
}
