//! Joins each document to its sites, on the first evidence that there is: variant, name, address, nearness.

use std::collections::BTreeMap;
use std::net::IpAddr;
use std::ops::Range;

use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use super::anchors::{Anchor, Member};
use super::clues::Clues;
use super::contradiction::{are_written_together, is_for_another_method, is_needless, serves_another_cluster};
use super::index::{Index, Key};
use super::placement::{Evidence, Guess, Reason};
use crate::site::Name;
use crate::source::folders::{ancestors, under};
use crate::source::{SortOn, parallel};

pub(super) fn attach<'c, 'a>(anchors: &mut [Anchor<'c, 'a>], documents: &[&'c Clues<'a>]) {
    let anchored: FxHashSet<usize> = anchors.iter().map(|anchor| anchor.own().id).collect();
    // A name server that shows one cluster may also hold records of another, which is declared.
    let may_join =
        |clues: &&Clues<'a>| !anchored.contains(&clues.id) || (clues.cluster().is_none() && !clues.served.is_empty());
    let (plain, made): (Vec<_>, Vec<_>) =
        documents.iter().copied().filter(may_join).partition(|clues| clues.variant().is_none());

    // A variant's files join that variant's anchors; only if it has none, those that have no variant.
    let mut pools = IndexMap::<_, (Vec<&mut Anchor<'c, 'a>>, Vec<&Clues<'a>>)>::new();
    anchors.iter_mut().for_each(|anchor| pools.entry(anchor.own().variant()).or_default().0.push(anchor));
    for clues in made {
        let variant = Some(clues.variant()).filter(|variant| pools.contains_key(variant)).flatten();
        pools.entry(variant).or_default().1.push(clues);
    }
    let (_, without_anchor) = pools.swap_remove(&None).unwrap_or_default();
    pools.into_values().for_each(|(sites, documents)| place(sites, documents));
    place(anchors.iter_mut().collect(), plain);
    place(anchors.iter_mut().filter(|anchor| anchor.own().variant().is_none()).collect(), without_anchor);
    share_name_servers(anchors);
}

fn place<'c, 'a>(sites: Vec<&mut Anchor<'c, 'a>>, documents: Vec<&'c Clues<'a>>) {
    if sites.is_empty() || documents.is_empty() {
        return;
    }
    let mut placer = Placer::new(sites);
    let all: Vec<Waiting<'c, 'a>> = parallel::map(&documents, |clues| placer.locate(clues));
    let mut left: Vec<_> = all.iter().filter(|&waiting| !placer.by_variant(waiting)).collect();
    let named: FxHashSet<usize> = left.iter().filter(|waiting| placer.by_name(waiting)).map(|it| it.clues.id).collect();
    left.retain(|waiting| {
        let is_named = named.contains(&waiting.clues.id);
        let has_gone = placer.by_distant_name(waiting, is_named);
        !(is_named || has_gone || placer.anchored.contains(&waiting.clues.id))
    });
    // What has only one site near it goes first, and each document that joins brings more addresses to share.
    let (lone, contested): (Vec<_>, Vec<_>) = left.into_iter().partition(|waiting| waiting.near.len() == 1);
    for mut left in [lone, contested] {
        for step in [Placer::by_address, Placer::by_folder, Placer::by_address, Placer::by_nearness, Placer::by_address]
        {
            left.retain(|waiting| !step(&mut placer, waiting));
        }
    }
}

/// A document that has no site yet.
struct Waiting<'c, 'a> {
    clues: &'c Clues<'a>,
    /// The first folder, from its own upwards, that has sites in it or below it.
    folder: &'a str,
    /// Those sites.
    near: Range<usize>,
    /// The sites' domains under which it has names.
    domains: IndexMap<Name, Evidence<'a>, FxBuildHasher>,
    recorded: Recorded,
}

/// The addresses of a document's records, by the longest of the sites' domains that each lies under.
type Recorded = IndexMap<Name, Vec<IpAddr>, FxBuildHasher>;

/// By the site's index.
type Chosen<'a> = BTreeMap<usize, Reason<'a>>;

/// Each `by_` method joins a document to the sites that one kind of evidence gives, and says whether there were any.
struct Placer<'s, 'c, 'a> {
    sites: Vec<&'s mut Anchor<'c, 'a>>,
    /// The documents that are these sites' anchors.
    anchored: FxHashSet<usize>,
    index: Index<'a>,
    /// The answers of [`Self::likeliest`], by folder and word.
    guesses: FxHashMap<(&'a str, Option<&'a str>), Vec<usize>>,
}

impl<'s, 'c, 'a> Placer<'s, 'c, 'a> {
    fn new(sites: Vec<&'s mut Anchor<'c, 'a>>) -> Self {
        let mut index = Index::default();
        let mut members = FxHashMap::<usize, (&Clues<'a>, Vec<usize>)>::default();
        for (at, site) in sites.iter().enumerate() {
            let networks = site.own().cluster().into_iter().flat_map(|cluster| cluster.stated_machine_networks());
            networks.for_each(|network| index.add_network(network.value, at));
            site.domain_name().into_iter().for_each(|domain| index.add_domain(domain, at));
            index.add(Key::Folder(site.own().file.folder()), at);
            site.own().words().iter().for_each(|word| index.add(Key::Word(word), at));
            site.documents().for_each(|clues| members.entry(clues.id).or_insert((clues, Vec::new())).1.push(at));
        }
        let anchored = sites.iter().map(|site| site.own().id).collect();
        let mut placer = Self { sites, anchored, index, guesses: FxHashMap::default() };
        members.values().for_each(|(clues, sites)| placer.learn(clues, &placer.recorded(clues), sites));
        placer
    }

    fn locate(&self, clues: &'c Clues<'a>) -> Waiting<'c, 'a> {
        let mut found =
            ancestors(clues.file.folder()).map(|folder| (folder, under(&self.sites, folder, |it| it.path())));
        let (folder, near) = found.find(|(_, near)| !near.is_empty()).unwrap_or_default();
        let first = self.sites.partition_point(|site| near.first().is_some_and(|first| site.path() < first.path()));
        let recorded = self.recorded(clues);
        Waiting {
            clues,
            folder,
            near: first..first + near.len(),
            domains: self.named_domains(clues, &recorded),
            recorded,
        }
    }

    fn by_variant(&mut self, waiting: &Waiting<'c, 'a>) -> bool {
        let [only] = &self.sites[..] else { return false };
        let Some(variant) = waiting.clues.variant().and(only.own().variant()) else { return false };
        self.join(waiting, [(0, Evidence::Variant(variant).into())].into())
    }

    fn by_name(&mut self, waiting: &Waiting<'c, 'a>) -> bool {
        let mut chosen = Chosen::new();
        for (domain, evidence) in &waiting.domains {
            let sites =
                self.index.domain_of(domain).into_iter().flat_map(|(_, sites)| sites.range(waiting.near.clone()));
            chosen.extend(sites.map(|&site| (site, evidence.clone().into())));
        }
        self.join(waiting, chosen)
    }

    /// A server that lies with one cluster may also serve another, which has none of its own.
    fn by_distant_name(&mut self, waiting: &Waiting<'c, 'a>, has_site: bool) -> bool {
        let (clues, mut chosen) = (waiting.clues, Chosen::new());
        if !clues.is_server() || waiting.near.len() == self.sites.len() {
            return false;
        }
        for (domain, evidence) in &waiting.domains {
            let Some((_, sites)) = self.index.domain_of(domain) else { continue };
            if sites.range(waiting.near.clone()).next().is_none() && !(has_site && clues.has_stray_member_of(domain)) {
                let has_own =
                    |site: usize| self.sites[site].documents().any(|it| it.document.kind() == clues.document.kind());
                chosen
                    .extend(sites.iter().filter(|&&site| !has_own(site)).map(|&site| (site, evidence.clone().into())));
            }
        }
        // Beside its only cluster it still belongs there too, and may have that one's domain wrong.
        let is_beside =
            waiting.near.len() == 1 && self.sites[waiting.near.start].own().file.folder() == clues.file.folder();
        self.join(waiting, chosen) && !is_beside
    }

    /// Separate labs reuse addresses, so only the near sites count.
    fn by_address(&mut self, waiting: &Waiting<'c, 'a>) -> bool {
        let addresses = || waiting.clues.addresses().iter().copied();
        let own = addresses().map(|address| (Key::Address(address), Evidence::Address(address)));
        // Copies of a lab keep their MACs, so those count only where there is no address.
        let macs = waiting
            .clues
            .macs()
            .filter(|_| addresses().next().is_none())
            .map(|mac| (Key::Mac(mac), Evidence::Mac(mac)));
        let mut chosen = self.sharing(waiting, own.chain(macs));
        if chosen.is_empty() {
            let networks = addresses().flat_map(|address| self.index.networks_holding(address));
            chosen = self.sharing(waiting, networks.map(|network| (Key::Network(network), Evidence::Network(network))));
        }
        self.join(waiting, chosen)
    }

    /// In the anchor's folder nothing more is asked, and below it only of a server.
    fn by_folder(&mut self, waiting: &Waiting<'c, 'a>) -> bool {
        let (clues, mut chosen) = (waiting.clues, self.nearest(waiting));
        chosen.retain(|&site, _| {
            let anchor = self.sites[site].own();
            let is_below = clues.lies_under(anchor) && !clues.is_server() && !self.is_other_variants(clues, site);
            clues.file.folder() == anchor.file.folder() || is_below
        });
        self.join(waiting, chosen)
    }

    fn by_nearness(&mut self, waiting: &Waiting<'c, 'a>) -> bool {
        let (clues, mut chosen) = (waiting.clues, self.nearest(waiting));
        let ranges = clues.facts().dhcp_servers.iter().flat_map(|server| &server.subnets).flat_map(|it| &it.ranges);
        let addresses: Vec<IpAddr> =
            ranges.flat_map(|range| [range.first, range.last]).chain(clues.addresses().iter().copied()).collect();
        chosen.retain(|&at, _| {
            let site = &self.sites[at];
            // A lone address may be mistyped.
            let is_foreign = addresses.len() > 1 && addresses.iter().all(|&address| self.index.is_foreign(address, at));
            match clues.lies_under(site.own()) || are_written_together(clues, site.own()) {
                true if self.is_other_variants(clues, at) => false,
                true => !(is_foreign && is_needless(clues, site.documents())),
                false => !(is_foreign || serves_another_cluster(clues, site.own())),
            }
        });
        self.join(waiting, chosen)
    }

    fn recorded(&self, clues: &Clues<'a>) -> Recorded {
        let mut recorded = Recorded::default();
        for record in clues.records() {
            if let Some((domain, _)) = self.index.domain_of(&record.name) {
                recorded.entry(domain.clone()).or_default().extend(record.address());
            }
        }
        recorded
    }

    fn named_domains(&self, clues: &Clues<'a>, recorded: &Recorded) -> IndexMap<Name, Evidence<'a>, FxBuildHasher> {
        let mut named = IndexMap::default();
        for domain in recorded.keys() {
            named.insert(domain.clone(), Evidence::Records(domain.clone()));
        }
        for (domain, _) in clues.host_names().filter_map(|name| self.index.domain_of(&name)) {
            named.entry(domain.clone()).or_insert_with(|| Evidence::Names(domain.clone()));
        }
        named
    }

    fn sharing(&self, waiting: &Waiting<'c, 'a>, clues: impl Iterator<Item = (Key<'a>, Evidence<'a>)>) -> Chosen<'a> {
        let (mut chosen, mut seen) = (Chosen::new(), FxHashSet::default());
        // What is one cluster's alone and lies beside an anchor is not drawn away to a folder further down.
        let (document, folder) = (waiting.clues, waiting.clues.file.folder());
        let stays = !document.is_server() && self.index.count(Key::Folder(folder)) > 0;
        for (key, evidence) in clues.filter(|&(key, _)| seen.insert(key)) {
            let sites = self.index.sites(key, waiting.near.clone());
            for site in sites.filter(|&site| !stays || self.sites[site].own().file.folder() == folder) {
                chosen.entry(site).or_insert_with(|| evidence.clone().into());
            }
        }
        chosen
    }

    /// The only near site, or else a guess: by the rarest word that the files' names share, or by none.
    fn nearest(&mut self, waiting: &Waiting<'c, 'a>) -> Chosen<'a> {
        let mut words = waiting.clues.words().to_vec();
        words.sort_on(|word| self.index.count(Key::Word(word)));
        let mut guesses = words.into_iter().map(Some).chain([None]).map(|word| self.likeliest(waiting, word));
        let sites = guesses.find(|sites| !sites.is_empty()).unwrap_or_default();
        let guess = (sites.len() < waiting.near.len()).then_some(Guess::Site);
        let evidence = |site: usize| {
            if waiting.clues.lies_under(self.sites[site].own()) { Evidence::OwnFolder } else { Evidence::Nearest }
        };
        sites.into_iter().map(|site| (site, Reason { evidence: evidence(site), guess })).collect()
    }

    /// Of the near anchors with this word in their names, the plainest named, if they are one cluster.
    /// Those in a folder that holds the document leave the others no chance.
    fn likeliest(&mut self, waiting: &Waiting<'c, 'a>, word: Option<&'a str>) -> Vec<usize> {
        if let Some(known) = self.guesses.get(&(waiting.folder, word)) {
            return known.clone();
        }
        let near = || waiting.near.clone();
        let own = |site: usize| self.sites[site].own();
        let has_above = self.index.sites(Key::Folder(waiting.folder), near()).next().is_some();
        let key = word.map(Key::Word).or(has_above.then_some(Key::Folder(waiting.folder)));
        let mut sites: Vec<usize> = key.map_or_else(|| near().collect(), |key| self.index.sites(key, near()).collect());
        sites.retain(|&site| !has_above || waiting.clues.lies_under(own(site)));
        let is_one_cluster = |sites: &[usize]| {
            sites.windows(2).all(|pair| {
                let (a, b) = (&self.sites[pair[0]], &self.sites[pair[1]]);
                let are_variants = a.path() == b.path() && a.own().variant() != b.own().variant();
                are_variants || (a.domain_name() == b.domain_name() && (has_above || a.domain.is_some()))
            })
        };
        if key.is_some() || is_one_cluster(&sites) {
            let fewest = sites.iter().map(|&site| own(site).words().len()).min();
            sites.retain(|&site| Some(own(site).words().len()) == fewest);
        }
        let sites = if is_one_cluster(&sites) { sites } else { Vec::new() };
        self.guesses.insert((waiting.folder, word), sites.clone());
        sites
    }

    /// A server joins all the chosen clusters; anything else, only those whose paths are most like its own.
    fn join(&mut self, waiting: &Waiting<'c, 'a>, mut chosen: Chosen<'a>) -> bool {
        let clues = waiting.clues;
        chosen.retain(|&site, _| {
            let anchor = self.sites[site].own();
            (anchor.cluster().is_some() || !self.anchored.contains(&clues.id)) && !is_for_another_method(clues, anchor)
        });
        if !clues.is_server() && chosen.len() > 1 {
            let nearness = |&site: &usize| clues.nearness(self.sites[site].own());
            let (tied, best) = (chosen.len(), chosen.keys().map(nearness).max());
            chosen.retain(|site, _| Some(nearness(site)) == best);
            if chosen.len() < tied {
                chosen.values_mut().for_each(|reason| reason.guess = Some(Guess::Site));
            }
        }
        if clues.is_server() && chosen.len() > 1 {
            self.keep_named_forms(clues, &mut chosen);
        }
        let sites: Vec<usize> = chosen.keys().copied().collect();
        self.learn(clues, &waiting.recorded, &sites);
        chosen.into_iter().for_each(|(site, reason)| self.sites[site].members.push(Member { clues, reason }));
        !sites.is_empty()
    }

    /// One folder may hold several forms of a cluster. A file that is named after some of them is for those alone.
    fn keep_named_forms(&self, clues: &Clues<'a>, chosen: &mut Chosen<'a>) {
        let cluster = |site: usize| (self.sites[site].domain_name(), self.sites[site].own().file.folder());
        let shared = |site: usize| clues.shared_words(self.sites[site].own());
        let mut most = FxHashMap::<_, usize>::default();
        for &site in chosen.keys() {
            let known = most.entry(cluster(site)).or_default();
            *known = shared(site).max(*known);
        }
        chosen.retain(|&site, _| shared(site) == most[&cluster(site)]);
    }

    /// Whether it is one variant's, in other networks, while another variant has shown itself to be the site's.
    fn is_other_variants(&self, clues: &Clues<'a>, site: usize) -> bool {
        let is_proven_rival = |member: &Member<'c, 'a>| {
            member.clues.variant().is_some_and(|own| Some(own) != clues.variant())
                && !matches!(member.reason.evidence, Evidence::OwnFolder | Evidence::Nearest)
        };
        clues.variant().is_some()
            && clues.addresses().len() > 1
            && clues.addresses().iter().all(|&address| self.index.is_foreign(address, site))
            && self.sites[site].members.iter().any(is_proven_rival)
    }

    /// Notes a member's addresses as its sites'. Of what may serve other clusters too, only the
    /// records under a site's domain are that site's.
    fn learn(&mut self, clues: &Clues<'a>, recorded: &Recorded, sites: &[usize]) {
        let mut by_domain = FxHashMap::<Option<&str>, Vec<usize>>::default();
        sites
            .iter()
            .for_each(|&at| by_domain.entry(self.sites[at].domain_name().map(|it| &**it)).or_default().push(at));
        if by_domain.len() == 1 && (by_domain.contains_key(&None) || clues.facts().name_servers.is_empty()) {
            for &site in sites {
                clues.addresses().iter().for_each(|&address| self.index.add_address(address, site));
                clues.macs().for_each(|mac| self.index.add(Key::Mac(mac), site));
            }
        } else if !sites.is_empty() {
            for (domain, addresses) in recorded {
                for &site in domain.ancestry().find_map(|domain| by_domain.get(&Some(domain))).into_iter().flatten() {
                    addresses.iter().for_each(|&address| self.index.add_address(address, site));
                }
            }
        }
    }
}

/// A cluster that no name server mentions still has the one that its declared hosts ask, if another
/// cluster whose records are here asks the same address.
fn share_name_servers<'c, 'a>(anchors: &mut [Anchor<'c, 'a>]) {
    let asked = |anchor: &Anchor<'c, 'a>| {
        let machines = anchor.own().facts().machines.iter().filter(|_| anchor.domain.is_some());
        machines.filter_map(|machine| machine.resolver.as_ref()?.servers.first()?.value).next()
    };
    let server_of = |anchor: &Anchor<'c, 'a>| anchor.documents().find(|it| !it.facts().name_servers.is_empty());
    // Separate labs may reuse an address, and then it tells nothing.
    let mut servers = FxHashMap::<IpAddr, Option<&'c Clues<'a>>>::default();
    for (address, server) in anchors.iter().filter_map(|anchor| Some((asked(anchor)?, server_of(anchor)?))) {
        let known = servers.entry(address).or_insert(Some(server));
        *known = known.filter(|known| known.id == server.id && known.variant().is_none());
    }
    for anchor in anchors.iter_mut().filter(|anchor| server_of(anchor).is_none()) {
        let member =
            |address| Some(Member { clues: (*servers.get(&address)?)?, reason: Evidence::AskedAt(address).into() });
        anchor.members.extend(asked(anchor).and_then(member));
    }
}
