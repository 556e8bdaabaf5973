//! Sorting raw resources into clusters, by their references, their MACs and their labels.
//!
//! A repository may hold several variants of a cluster, so each resource picks the nearest of the
//! resources that it could mean.

use std::hash::Hash;

use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use super::hosts::macs;
use super::resource::{Kind, Resource};
use super::selector::{own_labels, selects, wanted_labels};
use crate::formats::yaml::Node;
use crate::site::fleet::LooseEnd;
use crate::source::folders::{nearest, under};
use crate::source::{File, Span, Spanned};

const INFRA_ENV_LABEL: &str = "infraenvs.agent-install.openshift.io";
/// Among more candidates than this, only those of the nearest folder are compared.
const FEW: usize = 16;

type Ref<'r, 'a> = &'r Resource<'a>;
/// Each list is in the order of the paths.
type Lists<'r, 'a, K> = FxHashMap<K, Vec<Ref<'r, 'a>>>;

pub(super) struct Index<'r, 'a> {
    resources: &'r [Resource<'a>],
    by_name: Lists<'r, 'a, (Kind, &'r str)>,
    by_namespace: Lists<'r, 'a, (Kind, Option<&'r str>)>,
    /// Files that may hold a resource of any name.
    opaque: Vec<&'a File>,
}

/// The resources of one cluster, or of a pool of hosts that has none yet.
#[derive(Default)]
pub(super) struct Family<'r, 'a> {
    pub install: Option<Ref<'r, 'a>>,
    pub deployment: Option<Ref<'r, 'a>>,
    pub infra_envs: Vec<Ref<'r, 'a>>,
    /// Each with its InfraEnv.
    pub hosts: Vec<Member<'r, 'a>>,
    pub networks: Vec<Member<'r, 'a>>,
    /// Each with the resource that it hangs from.
    pub loose_ends: Vec<(Span, LooseEnd)>,
}

pub(super) type Member<'r, 'a> = (Ref<'r, 'a>, Option<Ref<'r, 'a>>);

fn lists<'r, 'a, K: Hash + Eq>(pairs: impl Iterator<Item = (K, Ref<'r, 'a>)>) -> Lists<'r, 'a, K> {
    let mut lists = Lists::default();
    pairs.for_each(|(key, resource)| lists.entry(key).or_default().push(resource));
    lists
}

/// How surely two resources are applied together.
pub(super) fn affinity(a: &Resource<'_>, b: &Resource<'_>) -> impl Ord + use<> {
    let shared = a.file.folder().split('/').zip(b.file.folder().split('/')).take_while(|(a, b)| a == b).count();
    (
        a.file.id == b.file.id,
        shares_hub(a, b),
        a.hubs.is_empty() == b.hubs.is_empty(),
        shared,
        a.file.folder() == b.file.folder(),
    )
}

fn shares_hub(a: &Resource<'_>, b: &Resource<'_>) -> bool {
    a.hubs.iter().any(|hub| b.hubs.binary_search(hub).is_ok())
}

fn may_be_in(resource: &Resource<'_>, namespace: Option<&str>) -> bool {
    resource.namespace().zip(namespace).is_none_or(|(own, wanted)| own == wanted)
}

fn close_to<'l, 'r, 'a>(list: Option<&'l Vec<Ref<'r, 'a>>>, from: &Resource<'_>) -> &'l [Ref<'r, 'a>] {
    match list.map_or(&[][..], Vec::as_slice) {
        many if many.len() > FEW => nearest(many, from.file.folder(), |resource| &resource.file.path),
        few => few,
    }
}

impl<'r, 'a> Index<'r, 'a> {
    pub fn new(resources: &'r [Resource<'a>], unread: impl Iterator<Item = &'a File>) -> Self {
        let nameless = resources.iter().filter(|resource| resource.name().is_none());
        let mut opaque: Vec<&File> = unread.chain(nameless.map(|resource| resource.file)).collect();
        opaque.sort_by_key(|file| &file.path);
        Self {
            resources,
            by_name: lists(
                resources.iter().filter_map(|resource| Some(((resource.kind, resource.name()?.value), resource))),
            ),
            by_namespace: lists(resources.iter().map(|resource| ((resource.kind, resource.namespace()), resource))),
            opaque,
        }
    }

    pub fn find(&self, kind: Kind, name: &str, namespace: Option<&str>, from: &Resource<'_>) -> Option<Ref<'r, 'a>> {
        let by_name: &Lists<'r, 'a, (Kind, &str)> = &self.by_name;
        let fitting =
            close_to(by_name.get(&(kind, name)), from).iter().copied().filter(|found| may_be_in(found, namespace));
        fitting.rev().max_by_key(|found| affinity(from, found))
    }

    /// Whether something that we could not read lies beside a resource.
    pub fn is_open_around(&self, resource: &Resource<'_>) -> bool {
        !under(&self.opaque, resource.file.folder(), |file| &file.path).is_empty()
    }

    fn all(&self, kind: Kind) -> impl Iterator<Item = Ref<'r, 'a>> + use<'r, 'a> {
        self.resources.iter().filter(move |resource| resource.kind == kind)
    }

    /// Those in the same namespace; where none is written, in the same folder.
    fn neighbours(&self, kind: Kind, from: Ref<'r, 'a>) -> impl Iterator<Item = Ref<'r, 'a>> {
        let close = close_to(self.by_namespace.get(&(kind, from.namespace())), from).iter().copied();
        close.filter(move |other| {
            other.file.folder() == from.file.folder()
                || (from.namespace().is_some() && from.hubs.is_empty() == other.hubs.is_empty())
        })
    }

    fn only_neighbour(&self, kind: Kind, from: Ref<'r, 'a>) -> Option<Ref<'r, 'a>> {
        let mut neighbours = self.neighbours(kind, from);
        neighbours.next().filter(|_| neighbours.next().is_none())
    }

    /// A ClusterInstance or SiteConfig makes resources under its cluster's name.
    fn is_generated(&self, name: &str, from: &Resource<'_>) -> bool {
        [Kind::ClusterInstance, Kind::SiteConfig].into_iter().any(|kind| self.find(kind, name, None, from).is_some())
    }
}

struct Linker<'i, 'r, 'a> {
    index: &'i Index<'r, 'a>,
    families: Vec<Family<'r, 'a>>,
    /// The families of each resource, by the place of its `kind`. Variants may share a ClusterDeployment.
    placed: FxHashMap<Span, Vec<usize>>,
    /// For hosts that have no InfraEnv, by file.
    strays: IndexMap<&'a str, Family<'r, 'a>, FxBuildHasher>,
}

pub(super) fn families<'r, 'a>(index: &Index<'r, 'a>) -> Vec<Family<'r, 'a>> {
    let mut linker = Linker { index, families: Vec::new(), placed: FxHashMap::default(), strays: IndexMap::default() };
    linker.pair_clusters();
    index.all(Kind::InfraEnv).for_each(|infra_env| linker.place_infra_env(infra_env));
    let infra_envs: FxHashMap<Span, Option<Ref<'r, 'a>>> =
        index.all(Kind::Host).filter_map(|host| Some((host.span, linker.place_host(host)?))).collect();
    linker.place_networks(&infra_envs);
    linker.families.extend(linker.strays.into_values());
    linker.families
}

impl<'r, 'a> Linker<'_, 'r, 'a> {
    fn found(&mut self, head: Ref<'r, 'a>, family: Family<'r, 'a>) {
        self.placed.entry(head.span).or_default().push(self.families.len());
        self.families.push(family);
    }

    /// Changes the families of `parent`, or else that of the strays in `member`'s file.
    fn join(&mut self, member: Ref<'r, 'a>, parent: Option<Ref<'r, 'a>>, change: impl Fn(&mut Family<'r, 'a>)) {
        match parent.and_then(|parent| self.placed.get(&parent.span)).cloned() {
            Some(places) => {
                places.iter().for_each(|&place| change(&mut self.families[place]));
                self.placed.insert(member.span, places);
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
    ) -> Option<(Span, LooseEnd)> {
        let is_open =
            self.index.is_open_around(from) || (likely.is_none() && self.index.is_generated(name.value, from));
        let (name, likely) = (name.map(str::to_owned), likely.map(Resource::title));
        (!is_open).then_some((from.span, LooseEnd::Reference { kind: kind.name(), name, likely, is_proven }))
    }

    fn pair_clusters(&mut self) {
        const TO_INSTALL: &str = "spec.clusterInstallRef.name";
        let index = self.index;
        let install_of = |deployment: Ref<'r, 'a>| {
            index.find(Kind::Install, deployment.word(TO_INSTALL)?.value, deployment.namespace(), deployment)
        };
        for install in index.all(Kind::Install) {
            let name = install.word("spec.clusterDeploymentRef.name");
            let named = name.and_then(|name| index.find(Kind::Deployment, name.value, install.namespace(), install));
            let naming = || {
                index
                    .neighbours(Kind::Deployment, install)
                    .find(|other| install_of(other).is_some_and(|own| own.span == install.span))
            };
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
            self.found(deployment.unwrap_or(install), family);
        }
        let paired: FxHashSet<Span> = self.placed.keys().copied().collect();
        let is_agent_based = |deployment: &Ref<'r, 'a>| {
            deployment.word("spec.clusterInstallRef.kind").is_some_and(|kind| kind.value == Kind::Install.name())
        };
        for deployment in
            index.all(Kind::Deployment).filter(|deployment| !paired.contains(&deployment.span)).filter(is_agent_based)
        {
            let missing = deployment.word(TO_INSTALL).filter(|_| install_of(deployment).is_none());
            let loose_ends = missing
                .and_then(|name| self.dangling(deployment, Kind::Install, name, None, false))
                .into_iter()
                .collect();
            self.found(deployment, Family { deployment: Some(deployment), loose_ends, ..Family::default() });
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
        let parent = deployment.filter(|deployment| self.placed.contains_key(&deployment.span)).unwrap_or_else(|| {
            self.found(infra_env, Family::default());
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
                Some((host.span, LooseEnd::UnlabelledHost { host: host.title(), infra_env: infra_env?.title() }))
            }
        };
        self.join(host, infra_env, |family| {
            family.hosts.push((host, infra_env));
            family.loose_ends.extend(loose_end.clone());
        });
        Some(infra_env)
    }

    fn place_networks(&mut self, infra_envs: &FxHashMap<Span, Option<Ref<'r, 'a>>>) {
        let index = self.index;
        let hosts = index.all(Kind::Host).filter(|host| infra_envs.contains_key(&host.span));
        let by_mac = lists(hosts.flat_map(|host| macs(host).map(move |mac| (mac, host))));
        let first_label = |infra_env: Ref<'r, 'a>| {
            wanted_labels(infra_env).first().map(|label| ((label.key.value.as_str(), label.value.raw()), infra_env))
        };
        let by_label = lists(index.all(Kind::InfraEnv).filter_map(first_label));
        for network in index.all(Kind::Network) {
            let takes = |infra_env: Ref<'r, 'a>| selects(infra_env, network) == Some(true);
            let is_local = |host: Ref<'r, 'a>| may_be_in(host, network.namespace());
            let hosts = macs(network).flat_map(|mac| close_to(by_mac.get(&mac), network)).copied();
            let host = hosts
                .filter(|host| is_local(host) || infra_envs[&host.span].is_some_and(takes))
                .max_by_key(|host| (is_local(host), affinity(network, host)));
            let neighbour = index
                .neighbours(Kind::InfraEnv, network)
                .max_by_key(|infra_env| (takes(infra_env), affinity(network, infra_env)));
            let selecting = || {
                let labels = own_labels(network).iter().map(|label| (label.key.value.as_str(), label.value.raw()));
                let candidates = labels.flat_map(|label| close_to(by_label.get(&label), network)).copied();
                candidates.filter(|infra_env| takes(infra_env)).max_by_key(|infra_env| affinity(network, infra_env))
            };
            let infra_env = match host {
                Some(host) => infra_envs[&host.span],
                None => neighbour.filter(|infra_env| takes(infra_env)).or_else(selecting).or(neighbour),
            };
            self.join(host.filter(|_| infra_env.is_none()).unwrap_or(network), infra_env, |family| {
                family.networks.push((network, infra_env))
            });
        }
    }
}
