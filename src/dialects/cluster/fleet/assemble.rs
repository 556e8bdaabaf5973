//! From resources to the draft of one cluster.

use std::cmp::Reverse;

use rustc_hash::{FxHashMap, FxHashSet};

use super::draft::Draft;
use super::hosts::macs;
use super::index::Index;
use super::link::{Family, Member};
use super::nearest::affinity;
use super::resource::{Kind, Resource, is_plain_list};
use super::{selector, validate};
use crate::finding::Defect;
use crate::formats::yaml::Node;
use crate::policy::agent::AGENT;
use crate::site::cluster::{Role, Setting};
use crate::site::fleet::LooseEnd;
use crate::source::{SortOn, Span, Spanned};

const OVERRIDES: &str = "agent-install.openshift.io/install-config-overrides";

/// The clusters of a ClusterInstance or a SiteConfig.
pub(super) fn declared<'a>(resource: &Resource<'a>, index: &Index<'_, 'a>) -> Vec<Draft<'a>> {
    let entries = match (resource.kind, resource.spec().list_at("clusters")) {
        (Kind::ClusterInstance, _) | (Kind::SiteConfig, []) => std::slice::from_ref(resource.spec()),
        (Kind::SiteConfig, clusters) => clusters,
        _ => return Vec::new(),
    };
    let mut defects = Vec::new();
    let keys_fit = validate::keys(resource, &mut defects);
    let draft = |entry| {
        let mut draft = Draft::new(resource);
        (draft.keys_fit, draft.facts.defects) = (keys_fit, std::mem::take(&mut defects));
        read_entry(&mut draft, resource, entry, index);
        draft
    };
    entries.iter().map(draft).collect()
}

fn read_entry<'a>(draft: &mut Draft<'a>, resource: &Resource<'a>, entry: &Node, index: &Index<'_, 'a>) {
    let spec = resource.spec();
    draft.read_name(entry, spec);
    let image_set = entry.get("clusterImageSetNameRef").map_or(spec, |_| entry);
    draft.read_release(resource, image_set.word_at("clusterImageSetNameRef"), index);
    draft.read_networks(entry);
    draft.read_services(entry);
    draft.check_ignition(resource.file, entry);
    let keeps_platform = draft.read_overrides(entry, "installConfigOverrides", index.sources);
    if resource.kind == Kind::ClusterInstance {
        draft.fleet.namespace = resource.word("metadata.namespace").map(|namespace| namespace.map(str::to_owned));
        draft.fleet.cluster_type = entry.word_at("clusterType").map(|kind| kind.map(str::to_owned));
    }

    let nodes = entry.list_at("nodes").iter().filter(|node| !node.entries().is_empty());
    nodes.for_each(|node| draft.add_node(resource.file, node));
    let is_type_known =
        resource.kind == Kind::SiteConfig || entry.get("clusterType").is_none() || draft.fleet.cluster_type.is_some();
    draft.fleet.knows_all_hosts = is_type_known
        && entry.get("nodes").is_some_and(is_plain_list)
        && draft.fleet.hosts.iter().all(|host| host.role.is_some());
    if let Some(nodes) = entry.entry("nodes").filter(|_| draft.fleet.knows_all_hosts) {
        count_nodes(draft, nodes.key.span);
    }

    let is_known = |template: &Node| {
        template.word_at("name").is_some_and(|name| AGENT.fleet.templates.iter().any(|known| known == name.value))
    };
    let is_replaced = |holder: &Node| {
        holder.get("crTemplates").is_some_and(|own| own.is_unknown() || own.get(Kind::Install.name()).is_some())
    };
    let is_suppressed =
        entry.list_at("suppressedManifests").iter().any(|kind| kind.raw() == Some(Kind::Install.name()));
    let has_known_templates =
        entry.get("templateRefs").is_none_or(|list| is_plain_list(list) && list.items().iter().all(is_known));
    draft.read_front(
        entry,
        keeps_platform && has_known_templates && !is_suppressed && !is_replaced(spec) && !is_replaced(entry),
    );
}

fn count_nodes(draft: &mut Draft<'_>, span: Span) {
    let count =
        |role| u32::try_from(draft.fleet.hosts_in(role).count()).ok().map(|count| Setting::from(span.holding(count)));
    let masters = count(Role::ControlPlane);
    let is_single = masters.is_some_and(|masters| masters.value == 1);
    if is_single || draft.fleet.cluster_type.as_ref().is_none_or(|kind| kind.value != "SNO") {
        draft.cluster.control_plane = masters;
        draft.cluster.arbiters = count(Role::Arbiter).filter(|arbiters| arbiters.value > 0);
        // Workers beside a lone master join once it is installed.
        draft.cluster.workers = count(Role::Worker).filter(|workers| !is_single || workers.value == 0);
    }
}

pub(super) fn linked<'a>(family: Family<'_, 'a>, index: &Index<'_, 'a>) -> Option<Draft<'a>> {
    let members = family.hosts.iter().chain(&family.networks).map(|member| member.resource);
    let root = family
        .install
        .into_iter()
        .chain(family.deployment)
        .chain(family.infra_envs.iter().copied())
        .chain(members)
        .next()?;
    let mut draft = Draft::new(root);
    // What no cluster takes and its kustomization leaves out describes no machine.
    if root.kind != Kind::Network || !root.is_left_out() {
        add_family(&mut draft, root, family, index);
    }
    Some(draft)
}

pub(super) fn add_family<'a>(
    draft: &mut Draft<'a>,
    root: &Resource<'a>,
    mut family: Family<'_, 'a>,
    index: &Index<'_, 'a>,
) {
    without_variants(&mut family.infra_envs, root, |infra_env| infra_env);
    without_variants(&mut family.hosts, root, |host| host.resource);
    without_variants(&mut family.networks, root, |network| network.resource);
    let is_listed = |member: &Member<'_, '_>| member.resource.is_listed();
    // A host that the kustomization leaves out is one that is not wanted yet.
    if family.hosts.iter().any(is_listed) {
        family.hosts.retain(is_listed);
    }
    let is_any_listed = family.networks.iter().any(is_listed);
    let mut pairs = pair_up(&family.hosts, &family.networks);
    pairs.retain(|pair| pair.host.is_some() || !is_any_listed || pair.network.as_ref().is_some_and(is_listed));

    let members = pairs.iter().flat_map(|pair| pair.host.into_iter().chain(pair.network)).map(|member| member.resource);
    let all: Vec<_> = family
        .install
        .into_iter()
        .chain(family.deployment)
        .chain(family.infra_envs.iter().copied())
        .chain(members)
        .collect();
    all.iter().for_each(|resource| draft.admit(resource));
    let admitted: FxHashSet<_> = all.iter().map(|resource| resource.identity()).collect();
    draft.fleet.loose_ends =
        family.loose_ends.into_iter().filter(|(from, _)| admitted.contains(from)).map(|(_, end)| end).collect();

    if let Some(deployment) = family.deployment {
        draft.read_name(deployment.spec(), deployment.spec());
    }
    if let Some(install) = family.install {
        read_install(draft, install, index);
    }
    for infra_env in family.infra_envs {
        draft.read_time_sources(infra_env.spec());
        draft.check_proxy_urls(infra_env.spec());
        draft.check_ssh_key(infra_env.spec().text_at("sshAuthorizedKey"));
        draft.check_ignition(infra_env.file, infra_env.spec());
    }
    for Pair { host, network } in pairs {
        if let (None, Some(Member { resource: network, .. })) = (host, network)
            && network.is_left_out()
            && root.is_listed()
        {
            draft.fleet.loose_ends.push(LooseEnd::Unlisted { config: network.title() });
            continue;
        }
        draft.add_host(host.map(|host| host.resource), network.map(|network| network.resource));
        if let Some(Member { resource: network, infra_env }) = network {
            if !network.is_listed() && (is_any_listed || host.as_ref().is_some_and(is_listed)) {
                draft.fleet.loose_ends.push(LooseEnd::Unlisted { config: network.title() });
            }
            host.and_then(|host| host.infra_env)
                .or(infra_env)
                .inspect(|infra_env| check_selection(draft, infra_env, network));
        }
    }
    draft.fleet.knows_all_hosts = !family.hosts.is_empty() && !index.is_open_around(root);
}

fn read_install<'a>(draft: &mut Draft<'a>, install: &Resource<'a>, index: &Index<'_, 'a>) {
    let spec = install.spec();
    draft.read_release(install, spec.word_at("imageSetRef.name"), index);
    spec.get("networking").inspect(|networking| draft.read_networks(networking));
    draft.read_services(spec);
    let annotations = install.node.at("metadata.annotations");
    let keeps_platform = annotations.is_none_or(|all| draft.read_overrides(all, OVERRIDES, index.sources));
    if let Some(wanted) = spec.entry("provisionRequirements").filter(|wanted| !wanted.value.is_unknown()) {
        let count = |key| match wanted.value.get(key) {
            Some(node) => Some(Setting::from(node.span.holding(node.number()?.try_into().ok()?))),
            None => (key == "workerAgents" && draft.keys_fit).then_some(Setting {
                value: 0,
                span: wanted.key.span,
                is_default: true,
            }),
        };
        [draft.cluster.control_plane, draft.cluster.workers, draft.cluster.arbiters] =
            ["controlPlaneAgents", "workerAgents", "arbiterAgents"].map(count);
    }
    draft.read_front(spec, keeps_platform);
}

fn check_selection(draft: &mut Draft<'_>, infra_env: &Resource<'_>, network: &Resource<'_>) {
    let Some(is_selected) = selector::selects(infra_env, network).filter(|_| draft.keys_fit) else { return };
    let own = selector::own_labels(network);
    let (labels, wanted) = (selector::spell(own), selector::describe(infra_env));
    let span = labels.as_ref().map_or(network.span, |labels| labels.span);
    let is_for_installer = network.file.folder().rsplit('/').next() == Some("cluster-manifests");
    if is_for_installer
        && (!is_selected || own.len() != selector::wanted_labels(infra_env).len())
        && (labels.is_some() || wanted.is_some())
    {
        let message = format!(
            "the labels of the NMStateConfig {} are not those that the InfraEnv selects",
            network.title().value
        );
        let defect = Defect::of(
            "openshift-install/labels-differ-from-selector",
            message,
            span,
            "these must equal `matchLabels`",
        )
        .label(wanted.map_or(infra_env.span, |wanted| wanted.span), "the selector");
        draft.facts.defects.push(
            defect.help(
                "openshift-install refuses cluster-manifests unless the two are equal. Give both the same labels.",
            ),
        );
    } else if !is_selected && !is_for_installer {
        let labels = labels.unwrap_or_else(|| span.holding("no labels".to_owned()));
        let selector = wanted.unwrap_or_else(|| infra_env.title().map(|_| "nothing".to_owned()));
        draft.fleet.loose_ends.push(LooseEnd::Unselected { config: network.title(), labels, selector });
    }
}

/// Of resources with one name in different files, keeps the one that is nearest to the cluster.
fn without_variants<'r, 'a: 'r, T: Copy>(
    members: &mut Vec<T>,
    root: &Resource<'_>,
    resource: impl Fn(T) -> &'r Resource<'a>,
) {
    members.sort_on(|&member| Reverse(affinity(root, resource(member))));
    let (mut files, mut seen) = (FxHashMap::default(), FxHashSet::default());
    members.retain(|&member| {
        let own = resource(member);
        let is_first =
            |name: Spanned<_>| *files.entry((name.value, own.namespace())).or_insert(own.file.id) == own.file.id;
        seen.insert(own.span) && own.name().is_none_or(is_first)
    });
}

/// One machine, of which either half may be missing.
struct Pair<'r, 'a> {
    host: Option<Member<'r, 'a>>,
    network: Option<Member<'r, 'a>>,
}

/// Gives each host its NMStateConfig: by MAC, else by name, else because one of each is left.
fn pair_up<'r, 'a>(hosts: &[Member<'r, 'a>], networks: &[Member<'r, 'a>]) -> Vec<Pair<'r, 'a>> {
    let mut pairs: Vec<_> = hosts.iter().map(|&host| Pair { host: Some(host), network: None }).collect();
    let mut left = networks.to_vec();
    for (by_mac, by_name) in [(true, true), (true, false), (false, true), (false, false)] {
        let keys = |resource: &'r Resource<'a>| {
            let name = resource.name().filter(|_| by_name).map(|name| name.value);
            let macs: Vec<_> = if by_mac { macs(resource).map(Some).collect() } else { vec![None] };
            macs.into_iter().map(move |mac| (mac, name))
        };
        let free: Vec<usize> = (0..hosts.len()).filter(|&place| pairs[place].network.is_none()).collect();
        if left.is_empty() || (!by_mac && !by_name && (free.len(), left.len()) != (1, 1)) {
            break;
        }
        let mut free: FxHashMap<_, usize> =
            free.into_iter().flat_map(|place| keys(hosts[place].resource).map(move |key| (key, place))).collect();
        left.retain(|&network| {
            let place = keys(network.resource).find_map(|key| free.remove(&key));
            place.inspect(|&place| pairs[place].network = Some(network)).is_none()
        });
    }
    pairs.extend(left.into_iter().map(|network| Pair { host: None, network: Some(network) }));
    pairs
}
