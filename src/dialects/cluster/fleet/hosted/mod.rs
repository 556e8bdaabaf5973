//! HyperShift: a HostedCluster, its NodePools, and the hosts of its agent namespace.

mod cluster;
mod names;
mod pools;
mod services;
#[cfg(test)]
mod tests;

use indexmap::IndexMap;
use rustc_hash::FxHashMap;

use super::assemble;
use super::draft::Draft;
use super::index::{Index, Namespace};
use super::link::Family;
use super::nearest::{Candidates, Ref};
use super::resource::{Identity, Kind, Resource};
use crate::site::cluster::Role;
use crate::site::fleet::LooseEnd;
use crate::source::Span;

/// Takes from `families` the pools of hosts that only one hosted cluster can mean.
pub(super) fn clusters<'r, 'a>(index: &Index<'r, 'a>, families: &mut Vec<Family<'r, 'a>>) -> Vec<Draft<'a>> {
    let mut hosts = claim_hosts(index, families);
    let (mut pools, mut loose_ends) =
        (FxHashMap::<Identity, Vec<_>>::default(), FxHashMap::<Identity, Vec<_>>::default());
    let mut drafts = Vec::new();
    for pool in index.all(Kind::NodePool) {
        let name = pool.word("spec.clusterName");
        let named = name.and_then(|name| index.find(Kind::Hosted, name.value, pool.namespace(), pool));
        let cluster = named.or_else(|| index.only_neighbour(Kind::Hosted, pool));
        let loose_end = name.filter(|_| named.is_none() && !index.is_open_around(pool)).map(|name| {
            let (name, likely) = (name.map(str::to_owned), cluster.map(Resource::title));
            LooseEnd::Reference { kind: Kind::Hosted.name(), name, likely, is_proven: false }
        });
        if let Some(cluster) = cluster {
            pools.entry(cluster.identity()).or_default().push(pool);
            loose_ends.entry(cluster.identity()).or_default().extend(loose_end);
        } else {
            let mut draft = Draft::new(pool);
            pools::read(&mut draft, &[pool]);
            draft.fleet.loose_ends.extend(loose_end);
            drafts.push(draft);
        }
    }
    let namespaces = index.all(Kind::InfraEnv).filter_map(|infra_env| infra_env.word("metadata.namespace"));
    let namespaces: IndexMap<&str, Span> = namespaces.map(|name| (name.value, name.span)).collect();
    for resource in index.all(Kind::Hosted) {
        let mut draft = Draft::new(resource);
        if let Some(family) = hosts.remove(&resource.identity()) {
            assemble::add_family(&mut draft, resource, family, index);
        }
        draft.fleet.loose_ends.extend(mistyped_namespace(resource, &namespaces));
        for machine in &mut draft.facts.machines {
            machine.roles = vec![machine.span.holding(Role::Worker)];
        }
        cluster::read(&mut draft, resource);
        pools::read(&mut draft, &pools.remove(&resource.identity()).unwrap_or_default());
        draft.fleet.loose_ends.extend(loose_ends.remove(&resource.identity()).unwrap_or_default());
        drafts.push(draft);
    }
    drafts
}

/// The hosts may well be declared elsewhere, so only a near miss of an InfraEnv's namespace counts.
fn mistyped_namespace(cluster: &Resource<'_>, namespaces: &IndexMap<&str, Span>) -> Option<LooseEnd> {
    let name =
        cluster.word("spec.platform.agent.agentNamespace").filter(|name| !namespaces.contains_key(name.value))?;
    let (likely, span) = namespaces.iter().find(|(other, _)| names::is_slip(name.value, other))?;
    let (name, likely) = (name.map(str::to_owned), Some(span.holding((*likely).to_owned())));
    Some(LooseEnd::Reference { kind: "agent namespace", name, likely, is_proven: false })
}

/// By the cluster. Hosts that several clusters draw from stay a site of their own.
fn claim_hosts<'r, 'a>(
    index: &Index<'r, 'a>,
    families: &mut Vec<Family<'r, 'a>>,
) -> FxHashMap<Identity, Family<'r, 'a>> {
    let keys = |cluster: Ref<'r, 'a>| {
        let namespace = cluster.word("spec.platform.agent.agentNamespace").map(|namespace| namespace.value);
        let is_agent = cluster.spec().at("platform.agent").is_some();
        [Namespace::Any, Namespace::Written(namespace)]
            .into_iter()
            .filter(move |_| is_agent)
            .map(move |key| (key, cluster))
    };
    let by_namespace = Candidates::new(index.all(Kind::Hosted).flat_map(keys));
    let owner = |family: &Family<'r, 'a>| {
        let members = family.hosts.iter().chain(&family.networks).map(|member| member.resource);
        let head = family.infra_envs.iter().copied().chain(members).next()?;
        // Without a namespace to go by, only a cluster in the same folder is meant.
        let fits = |cluster: Ref<'r, 'a>| {
            (head.namespace().is_some() && cluster.word("spec.platform.agent.agentNamespace").is_some())
                || cluster.file.folder() == head.file.folder()
        };
        let [only] = by_namespace.nearest(&Namespace::matching(head.namespace()), head, fits)[..] else { return None };
        let is_for_another =
            head.word("spec.clusterRef.name").is_some_and(|it| only.name().is_some_and(|own| own.value != it.value));
        (family.install.is_none() && family.deployment.is_none() && !is_for_another).then_some(only.identity())
    };
    let mut claimed = FxHashMap::<Identity, Family<'r, 'a>>::default();
    for family in std::mem::take(families) {
        let Some(cluster) = owner(&family) else {
            families.push(family);
            continue;
        };
        let all = claimed.entry(cluster).or_default();
        all.infra_envs.extend(family.infra_envs);
        all.hosts.extend(family.hosts);
        all.networks.extend(family.networks);
        all.loose_ends.extend(family.loose_ends);
    }
    claimed
}
