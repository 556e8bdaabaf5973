//! Sorting raw resources into clusters, by their references, their MACs and their labels.
//!
//! A repository may hold several variants of a cluster, so each resource picks the nearest of the
//! resources that it could mean.

use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use super::hosts::macs;
use super::index::{Index, Namespace, Scope, are_neighbours};
use super::nearest::{Candidates, Ref};
use super::resource::{Identity, Kind, Resource};
use super::selector::{own_labels, selects, wanted_labels};
use crate::formats::yaml::{Entry, Node};
use crate::site::fleet::LooseEnd;
use crate::source::Spanned;

const INFRA_ENV_LABEL: &str = "infraenvs.agent-install.openshift.io";

/// The resources of one cluster, or of a pool of hosts that has none yet.
#[derive(Default)]
pub(super) struct Family<'r, 'a> {
    pub install: Option<Ref<'r, 'a>>,
    pub deployment: Option<Ref<'r, 'a>>,
    pub infra_envs: Vec<Ref<'r, 'a>>,
    pub hosts: Vec<Member<'r, 'a>>,
    pub networks: Vec<Member<'r, 'a>>,
    /// Each with the resource that it hangs from.
    pub loose_ends: Vec<(Identity, LooseEnd)>,
}

/// A BareMetalHost or an NMStateConfig.
#[derive(Clone, Copy)]
pub(super) struct Member<'r, 'a> {
    pub resource: Ref<'r, 'a>,
    pub infra_env: Option<Ref<'r, 'a>>,
}

struct Linker<'i, 'r, 'a> {
    index: &'i Index<'r, 'a>,
    families: Vec<Family<'r, 'a>>,
    /// The families of each resource. Variants may share a ClusterDeployment.
    placed: FxHashMap<Identity, Vec<usize>>,
    /// For hosts that have no InfraEnv, by file.
    strays: IndexMap<&'a str, Family<'r, 'a>, FxBuildHasher>,
}

pub(super) fn families<'r, 'a>(index: &Index<'r, 'a>) -> Vec<Family<'r, 'a>> {
    let mut linker = Linker { index, families: Vec::new(), placed: FxHashMap::default(), strays: IndexMap::default() };
    linker.pair_clusters();
    index.all(Kind::InfraEnv).for_each(|infra_env| linker.place_infra_env(infra_env));
    let infra_envs: FxHashMap<Identity, Option<Ref<'r, 'a>>> =
        index.all(Kind::Host).filter_map(|host| Some((host.identity(), linker.place_host(host)?))).collect();
    linker.place_networks(&infra_envs);
    linker.families.extend(linker.strays.into_values());
    linker.families
}

impl<'r, 'a> Linker<'_, 'r, 'a> {
    fn start_family(&mut self, head: Ref<'r, 'a>, family: Family<'r, 'a>) {
        self.placed.entry(head.identity()).or_default().push(self.families.len());
        self.families.push(family);
    }

    /// Changes the families of `parent`, or else that of the strays in `member`'s file.
    fn join(&mut self, member: Ref<'r, 'a>, parent: Option<Ref<'r, 'a>>, change: impl Fn(&mut Family<'r, 'a>)) {
        match parent.and_then(|parent| self.placed.get(&parent.identity())).cloned() {
            Some(mut places) => {
                // One folder may hold several forms of a cluster, and only the files' names tell what goes with each.
                let likeness = |&place: &usize| self.families[place].install.map(|it| shared_words(it, member));
                let greatest = places.iter().map(likeness).max();
                places.retain(|place| member.kind == Kind::InfraEnv || Some(likeness(place)) == greatest);
                places.iter().for_each(|&place| change(&mut self.families[place]));
                self.placed.insert(member.identity(), places);
            }
            None => change(self.strays.entry(&member.file.path).or_default()),
        }
    }

    fn dangling(
        &self,
        from: Ref<'r, 'a>,
        kind: Kind,
        name: Spanned<&str>,
        likely: Option<Ref<'r, 'a>>,
        is_proven: bool,
    ) -> Option<(Identity, LooseEnd)> {
        let is_open =
            self.index.is_open_around(from) || (likely.is_none() && self.index.is_generated(name.value, from));
        let (name, likely) = (name.map(str::to_owned), likely.map(Resource::title));
        (!is_open).then_some((from.identity(), LooseEnd::Reference { kind: kind.name(), name, likely, is_proven }))
    }

    fn pair_clusters(&mut self) {
        const TO_INSTALL: &str = "spec.clusterInstallRef.name";
        let index = self.index;
        let install_of = |deployment: Ref<'r, 'a>| {
            index.find(Kind::Install, deployment.word(TO_INSTALL)?.value, deployment.namespace(), deployment)
        };
        let mut claimants = FxHashMap::<Identity, Vec<Ref<'r, 'a>>>::default();
        for deployment in index.all(Kind::Deployment) {
            install_of(deployment).inspect(|install| claimants.entry(install.identity()).or_default().push(deployment));
        }
        for install in index.all(Kind::Install) {
            let name = install.word("spec.clusterDeploymentRef.name");
            let named = name.and_then(|name| index.find(Kind::Deployment, name.value, install.namespace(), install));
            let naming =
                || claimants.get(&install.identity())?.iter().copied().find(|other| are_neighbours(install, other));
            let unclaimed =
                || index.only_neighbour(Kind::Deployment, install).filter(|other| install_of(other).is_none());
            let deployment = named.or_else(naming).or_else(unclaimed);
            let mut family = Family { install: Some(install), deployment, ..Family::default() };
            if let Some(name) = name.filter(|_| named.is_none()) {
                family.loose_ends.extend(self.dangling(
                    install,
                    Kind::Deployment,
                    name,
                    deployment,
                    deployment.is_some(),
                ));
            }
            if let Some((deployment, back)) =
                deployment.and_then(|deployment| Some((deployment, deployment.word(TO_INSTALL)?)))
                && install.name().is_some_and(|own| own.value != back.value)
            {
                family.loose_ends.extend(self.dangling(deployment, Kind::Install, back, Some(install), true));
            }
            self.start_family(deployment.unwrap_or(install), family);
        }
        let paired: FxHashSet<Identity> = self.placed.keys().copied().collect();
        let is_agent_based = |deployment: &Ref<'r, 'a>| {
            deployment.word("spec.clusterInstallRef.kind").is_some_and(|kind| kind.value == Kind::Install.name())
        };
        for deployment in index
            .all(Kind::Deployment)
            .filter(|deployment| !paired.contains(&deployment.identity()))
            .filter(is_agent_based)
        {
            let missing = deployment.word(TO_INSTALL).filter(|_| install_of(deployment).is_none());
            let loose_ends = missing
                .and_then(|name| self.dangling(deployment, Kind::Install, name, None, false))
                .into_iter()
                .collect();
            self.start_family(deployment, Family { deployment: Some(deployment), loose_ends, ..Family::default() });
        }
    }

    fn place_infra_env(&mut self, infra_env: Ref<'r, 'a>) {
        let name = infra_env.word("spec.clusterRef.name");
        let namespace =
            infra_env.word("spec.clusterRef.namespace").map(|namespace| namespace.value).or(infra_env.namespace());
        let named = name.and_then(|name| self.index.find(Kind::Deployment, name.value, namespace, infra_env));
        let is_bound = infra_env.spec().get("clusterRef").is_some();
        let deployment = named.or_else(|| self.index.only_neighbour(Kind::Deployment, infra_env).filter(|_| is_bound));
        let loose_end = name
            .filter(|_| named.is_none())
            .and_then(|name| self.dangling(infra_env, Kind::Deployment, name, deployment, false));
        let parent =
            deployment.filter(|deployment| self.placed.contains_key(&deployment.identity())).unwrap_or_else(|| {
                self.start_family(infra_env, Family::default());
                infra_env
            });
        self.join(infra_env, Some(parent), |family| {
            family.infra_envs.push(infra_env);
            family.loose_ends.extend(loose_end.clone());
        });
    }

    /// Returns its InfraEnv; None for a host that has nothing to do with the assisted service.
    fn place_host(&mut self, host: Ref<'r, 'a>) -> Option<Option<Ref<'r, 'a>>> {
        let label = host.label(INFRA_ENV_LABEL);
        let name = label.and_then(Node::word);
        let named = name.and_then(|name| self.index.find(Kind::InfraEnv, name.value, host.namespace(), host));
        let infra_env = named.or_else(|| self.index.only_neighbour(Kind::InfraEnv, host));
        let loose_end = match (label, name) {
            (_, Some(name)) if named.is_none() => self.dangling(host, Kind::InfraEnv, name, infra_env, false),
            (Some(_), _) => None,
            (None, _) if host.node.at("metadata.labels").is_some_and(|labels| labels.is_unknown()) => None,
            (None, _)
                if ["image", "customDeploy", "externallyProvisioned"]
                    .iter()
                    .any(|key| host.spec().get(key).is_some()) =>
            {
                return None;
            }
            (None, _) => {
                Some((host.identity(), LooseEnd::UnlabelledHost { host: host.title(), infra_env: infra_env?.title() }))
            }
        };
        self.join(host, infra_env, |family| {
            family.hosts.push(Member { resource: host, infra_env });
            family.loose_ends.extend(loose_end.clone());
        });
        Some(infra_env)
    }

    /// `infra_envs` has that of each host.
    fn place_networks(&mut self, infra_envs: &FxHashMap<Identity, Option<Ref<'r, 'a>>>) {
        let index = self.index;
        let hosts = index.all(Kind::Host).filter(|host| infra_envs.contains_key(&host.identity()));
        let by_mac = Candidates::new(hosts.flat_map(|host| {
            macs(host).flat_map(move |mac| Namespace::of(host).map(|namespace| ((mac, namespace), host)))
        }));
        let by_scope = Candidates::new(index.all(Kind::InfraEnv).map(|infra_env| (Scope::of(infra_env), infra_env)));
        let by_label = by_rarest_label(index);
        for network in index.all(Kind::Network) {
            let takes = |infra_env: Ref<'r, 'a>| selects(infra_env, network) == Some(true);
            let is_neighbour = |infra_env: Ref<'r, 'a>| are_neighbours(network, infra_env);
            let in_namespaces = |namespaces: &[Namespace<'r>]| -> Vec<_> {
                macs(network).flat_map(|mac| namespaces.iter().map(move |&namespace| (mac, namespace))).collect()
            };
            let local =
                by_mac.nearest(&in_namespaces(&Namespace::matching(network.namespace())), network, |_| true).pop();
            let is_taken = |host: Ref<'r, 'a>| infra_envs[&host.identity()].is_some_and(takes);
            let host = local.or_else(|| by_mac.nearest(&in_namespaces(&[Namespace::Any]), network, is_taken).pop());

            let (scope, labels) = (Scope::of(network), || own_labels(network).iter().map(label).map(Some));
            let selecting_neighbour = || {
                let keys: Vec<_> = labels().chain([None]).map(|label| (label, Some(scope))).collect();
                by_label.nearest(&keys, network, |infra_env| is_neighbour(infra_env) && takes(infra_env)).pop()
            };
            // A label alone does not bring to a hub what its kustomization never reaches.
            let reaches = |infra_env: Ref<'r, 'a>| {
                let is_apart = network.is_left_out() || Scope::of(infra_env) != scope;
                takes(infra_env) && (network.is_listed() || !infra_env.is_listed() || !is_apart)
            };
            let selecting =
                || by_label.nearest(&Vec::from_iter(labels().map(|label| (label, None))), network, reaches).pop();
            let neighbour = || by_scope.nearest(&[scope], network, is_neighbour).pop();
            let infra_env = match host {
                Some(host) => infra_envs[&host.identity()],
                None => selecting_neighbour().or_else(selecting).or_else(neighbour),
            };
            self.join(host.filter(|_| infra_env.is_none()).unwrap_or(network), infra_env, |family| {
                family.networks.push(Member { resource: network, infra_env })
            });
        }
    }
}

fn shared_words(a: &Resource<'_>, b: &Resource<'_>) -> usize {
    let words = |name| str::split(name, ['-', '_', '.']).filter(|word| word.contains(char::is_alphabetic));
    words(a.file.name()).filter(|word| words(b.file.name()).any(|other| other.eq_ignore_ascii_case(word))).count()
}

/// A key and its value.
type Label<'r> = (&'r str, Option<&'r str>);

fn label(entry: &Entry) -> Label<'_> {
    (&entry.key.value, entry.value.raw())
}

/// Whatever an InfraEnv selects has all its `matchLabels`, so any one finds it; the rarest finds the fewest others.
/// Each is filed with its scope and without.
fn by_rarest_label<'r, 'a>(index: &Index<'r, 'a>) -> Candidates<'r, 'a, (Option<Label<'r>>, Option<Scope<'r>>)> {
    let mut counts = FxHashMap::<Label<'r>, usize>::default();
    index.all(Kind::InfraEnv).flat_map(wanted_labels).for_each(|entry| *counts.entry(label(entry)).or_default() += 1);
    Candidates::new(index.all(Kind::InfraEnv).flat_map(|infra_env| {
        let rarest = wanted_labels(infra_env).iter().map(label).min_by_key(|label| counts[label]);
        [Some(Scope::of(infra_env)), None].map(|scope| ((rarest, scope), infra_env))
    }))
}
