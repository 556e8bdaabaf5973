//! Choosing the documents around which sites grow.

use rustc_hash::FxHashSet;

use super::Group;
use super::clues::Clues;
use crate::site::Name;
use crate::source::Spanned;
use crate::source::folders::nearest;

pub(super) struct Anchor<'c, 'a> {
    pub domain: Option<Spanned<Name>>,
    /// The anchor's own document comes first.
    pub members: Vec<&'c Clues<'a>>,
}

/// Picks anchors, in the order of their paths, from the documents that have no site yet.
type Round = for<'c, 'a> fn(&[&'c Clues<'a>]) -> Vec<Anchor<'c, 'a>>;

pub(super) const ROUNDS: [Round; 5] = [
    clusters,
    |left| one_a_folder(left, |clues| !clues.facts().balancers.is_empty()),
    |left| one_a_folder(left, |clues| clues.is_server() || !clues.facts().agent_configs.is_empty()),
    |left| one_a_folder(left, |_| true),
    |left| left.iter().map(|clues| Anchor::on(clues, None)).collect(),
];

impl<'c, 'a> Anchor<'c, 'a> {
    fn on(clues: &'c Clues<'a>, domain: Option<Spanned<Name>>) -> Self {
        Self { domain, members: vec![clues] }
    }

    pub fn own(&self) -> &'c Clues<'a> {
        self.members[0]
    }

    pub fn domain_name(&self) -> Option<&Name> {
        self.domain.as_ref().map(|domain| &domain.value)
    }

    pub fn path(&self) -> &str {
        &self.own().file.path
    }

    pub fn into_group(self) -> Group<'a> {
        // A declaration whose domain is unknown takes that of its only name server.
        let mut served = self.members.iter().flat_map(|member| &member.served);
        let domain = self
            .domain
            .or_else(|| served.next().filter(|first| served.all(|other| other.value == first.value)).cloned());
        Group {
            folder: self.members[0].file.folder(),
            documents: self.members.iter().map(|member| member.document).collect(),
            domain,
        }
    }
}

/// Declared clusters, and those that only DNS shows.
fn clusters<'c, 'a>(left: &[&'c Clues<'a>]) -> Vec<Anchor<'c, 'a>> {
    let declared = left.iter().filter_map(|clues| Some(Anchor::on(clues, clues.cluster()?.domain())));
    let mut anchors: Vec<Anchor<'c, 'a>> = declared.collect();
    let servers: Vec<&Clues<'_>> = left.iter().copied().filter(|clues| !clues.served.is_empty()).collect();
    let declared: FxHashSet<&Name> = anchors.iter().filter_map(|anchor| Some(&anchor.domain.as_ref()?.value)).collect();
    let served: FxHashSet<&Name> =
        servers.iter().flat_map(|server| &server.served).map(|domain| &domain.value).collect();

    let mut seen = FxHashSet::default();
    let mut implied = Vec::new();
    for &server in servers.iter().filter(|server| server.served.iter().all(|domain| !declared.contains(&domain.value)))
    {
        // A folder's only cluster and only DNS are one site, even if their domains differ.
        if let [only, variants @ ..] = nearest(&anchors, server.file.folder(), Anchor::path)
            && variants.iter().all(|variant| variant.domain.is_some() && variant.domain_name() == only.domain_name())
            && only.domain.as_ref().is_none_or(|domain| !served.contains(&domain.value))
            && nearest(&servers, only.own().file.folder(), |server| &server.file.path)
                .iter()
                .all(|other| same_domains(other, server))
        {
            continue;
        }
        let new = server.served.iter().filter(|domain| seen.insert((server.file.folder(), &domain.value)));
        implied.extend(new.map(|domain| Anchor::on(server, Some(domain.clone()))));
    }
    anchors.extend(implied);
    anchors.sort_by(|a, b| a.path().cmp(b.path()));
    anchors
}

fn same_domains(a: &Clues<'_>, b: &Clues<'_>) -> bool {
    a.served.iter().map(|domain| &domain.value).eq(b.served.iter().map(|domain| &domain.value))
}

/// The one with the plainest name, since variants add to it.
fn one_a_folder<'c, 'a>(left: &[&'c Clues<'a>], fits: fn(&Clues<'_>) -> bool) -> Vec<Anchor<'c, 'a>> {
    let mut fitting: Vec<&Clues<'_>> = left.iter().copied().filter(|clues| fits(clues)).collect();
    fitting.sort_by_key(|clues| (clues.file.folder(), clues.file.name().len()));
    fitting.dedup_by_key(|clues| clues.file.folder());
    fitting.sort_by_key(|clues| &clues.file.path);
    fitting.into_iter().map(|clues| Anchor::on(clues, None)).collect()
}
