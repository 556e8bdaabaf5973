//! Choosing the documents around which sites grow.

use indexmap::IndexSet;
use rustc_hash::FxHashSet;

use super::clues::Clues;
use super::contradiction::{serves_another_cluster, serves_hosted_cluster};
use super::placement::{Evidence, Group, Placement, Reason};
use crate::site::Name;
use crate::source::folders::{ancestors, nearest};
use crate::source::{SortOn, Spanned};

/// A site in the making.
#[derive(Clone)]
pub(super) struct Anchor<'c, 'a> {
    pub domain: Option<Spanned<Name>>,
    /// The anchor's own document comes first.
    pub members: Vec<Member<'c, 'a>>,
}

#[derive(Clone)]
pub(super) struct Member<'c, 'a> {
    pub clues: &'c Clues<'a>,
    pub reason: Reason<'a>,
}

/// Picks anchors, in the order of their paths, from the documents that have no site yet.
pub(super) type Choice = for<'c, 'a> fn(&[&'c Clues<'a>]) -> Vec<Anchor<'c, 'a>>;

impl<'c, 'a> Anchor<'c, 'a> {
    fn on(clues: &'c Clues<'a>, domain: Option<Spanned<Name>>, evidence: Evidence<'a>) -> Self {
        Self { domain, members: vec![Member { clues, reason: evidence.into() }] }
    }

    pub fn own(&self) -> &'c Clues<'a> {
        self.members[0].clues
    }

    pub fn documents(&self) -> impl Iterator<Item = &'c Clues<'a>> {
        self.members.iter().map(|member| member.clues)
    }

    pub fn domain_name(&self) -> Option<&Name> {
        self.domain.as_ref().map(|domain| &domain.value)
    }

    pub fn path(&self) -> &str {
        &self.own().file.path
    }

    /// Two variants are two sites, even around one plain file.
    pub fn one_for_each_variant(mut self) -> Vec<Self> {
        let own = self.own();
        self.members.retain(|member| !is_built_for_another(member.clues, own));
        let variants: IndexSet<_> = self.documents().filter_map(Clues::variant).collect();
        if variants.is_empty() {
            return vec![self];
        }
        let site_of = |variant| {
            let members = self.members.iter().filter(|member| member.clues.variant().is_none_or(|own| own == variant));
            Self { domain: self.domain.clone(), members: members.cloned().collect() }
        };
        variants.into_iter().map(site_of).collect()
    }

    pub fn into_group(mut self) -> Group<'a> {
        self.members[1..].sort_on(|member| member.clues.id);
        // A declaration whose domain is unknown takes that of its only name server.
        let mut served = self.members.iter().flat_map(|member| member.clues.served_domains());
        let only = || served.next().filter(|first| served.all(|other| other.value == first.value));
        let domain = self.domain.clone().or_else(only);
        let placement =
            |member: &Member<'c, 'a>| Placement { document: member.clues.document, reason: member.reason.clone() };
        Group::new(self.members.iter().map(placement).collect(), domain, self.own().file.folder())
    }
}

/// What an overlay makes of a shared base lies at the base's path, which says nothing of where it goes.
/// It is a cluster's only if the overlay lies with that cluster, or one build holds both.
fn is_built_for_another(document: &Clues<'_>, anchor: &Clues<'_>) -> bool {
    let (file, declaration) = (document.file, anchor.file);
    let Some(overlay) = file.variant().filter(|_| !file.hubs().is_empty()) else { return false };
    let overlay = overlay.rsplit_once('/').map_or("", |(folder, _)| folder);
    let is_within = |inner, outer| ancestors(inner).any(|folder| folder == outer);
    anchor.cluster().is_some()
        && anchor.variant().is_none()
        && !is_within(overlay, declaration.folder())
        && !is_within(declaration.folder(), overlay)
        && !file.hubs().iter().any(|hub| declaration.hubs().contains(hub))
}

/// Declared clusters, and those that only DNS shows.
pub(super) fn clusters<'c, 'a>(left: &[&'c Clues<'a>]) -> Vec<Anchor<'c, 'a>> {
    let declare = |clues: &&'c Clues<'a>| Some(Anchor::on(clues, clues.cluster()?.domain(), Evidence::Declaration));
    let mut anchors: Vec<Anchor<'c, 'a>> = left.iter().filter_map(declare).collect();
    let servers: Vec<&Clues<'_>> = left.iter().copied().filter(|clues| !clues.served.is_empty()).collect();
    // The name server of a hosted cluster often shows its hub too, which is a site of its own.
    let domains = |is_hosted: bool| -> FxHashSet<&Name> {
        anchors.iter().filter(|anchor| anchor.own().is_hosted() == is_hosted).filter_map(Anchor::domain_name).collect()
    };
    let (declared, hosted) = (domains(false), domains(true));
    let variants: FxHashSet<_> = anchors.iter().filter_map(|anchor| anchor.own().variant()).collect();
    let served: FxHashSet<&Name> = servers.iter().flat_map(|server| server.served.keys()).collect();

    // A folder's only cluster and only DNS are one site, even if one of them has the domain wrong.
    let is_only_dns_of_a_cluster = |server: &Clues<'a>| {
        let [only, twins @ ..] = nearest(&anchors, server.file.folder(), Anchor::path) else { return false };
        twins.iter().all(|twin| twin.domain.is_some() && twin.domain_name() == only.domain_name())
            && (!only.own().is_hosted() || serves_hosted_cluster(server, only.own()))
            && only.domain_name().is_none_or(|domain| !served.contains(domain))
            && (server.lies_under(only.own()) || !serves_another_cluster(server, only.own()))
            && nearest(&servers, only.own().file.folder(), |server| &server.file.path)
                .iter()
                .all(|other| other.served.keys().eq(server.served.keys()))
    };
    let is_claimed = |server: &Clues<'a>| {
        server.variant().is_some_and(|variant| variants.contains(variant))
            || server.served.keys().any(|domain| declared.contains(domain))
            || is_only_dns_of_a_cluster(server)
    };
    let mut seen = FxHashSet::default();
    let mut implied = Vec::new();
    for &server in servers.iter().filter(|server| !is_claimed(server)) {
        for domain in server.served_domains().filter(|domain| !hosted.contains(&domain.value)) {
            if seen.insert((server.file.folder(), server.variant(), domain.value.clone())) {
                implied.push(Anchor::on(server, Some(domain.clone()), Evidence::Records(domain.value)));
            }
        }
    }
    anchors.extend(implied);
    anchors.sort_with(|a, b| a.path().cmp(b.path()));
    anchors
}

/// Of the kind that says most about a site, each folder's one with the shortest name, since copies add to it.
pub(super) fn one_a_folder<'c, 'a>(left: &[&'c Clues<'a>]) -> Vec<Anchor<'c, 'a>> {
    let rank = |clues: &Clues<'_>| (!clues.facts().balancers.is_empty(), clues.may_have_rivals());
    let best = left.iter().map(|clues| rank(clues)).max();
    let mut fitting: Vec<&Clues<'_>> = left.iter().copied().filter(|clues| Some(rank(clues)) == best).collect();
    fitting.sort_on(|clues| (clues.file.folder(), clues.variant(), clues.file.name().len()));
    fitting.dedup_by_key(|clues| (clues.file.folder(), clues.variant()));
    fitting.sort_on(|clues| clues.id);
    fitting.into_iter().map(|clues| Anchor::on(clues, None, Evidence::Unclaimed)).collect()
}
