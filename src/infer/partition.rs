//! Deals the records of a fleet's name server out to its clusters, so that none reads them all.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use crate::group::Group;
use crate::site::dns::{NameServer, Record};
use crate::site::{Name, Site};
use crate::source::Span;

/// Up to this many clusters on one server, each sees the others' records, as a source of near misses.
const FEW: usize = 16;

#[derive(Debug, Default)]
pub struct RecordPartition<'a> {
    /// By the place of the server's configuration.
    by_server: FxHashMap<Span, Dealt<'a>>,
}

#[derive(Debug)]
struct Dealt<'a> {
    by_domain: FxHashMap<Name, Vec<&'a Record>>,
    /// Those that lie under no cluster's domain, and point into none.
    common: Arc<[&'a Record]>,
}

impl<'a> RecordPartition<'a> {
    pub fn of(groups: &[Group<'a>]) -> Self {
        let mut clusters = FxHashMap::<_, (&'a NameServer, Vec<&Name>)>::default();
        for (group, domain) in groups.iter().filter_map(|group| Some((group, group.domain.as_ref()?))) {
            for server in group.documents.iter().flat_map(|document| &document.facts.name_servers) {
                clusters.entry(server.span).or_insert((server, Vec::new())).1.push(&domain.value);
            }
        }
        let busy = clusters.into_iter().filter(|(_, (_, domains))| domains.len() > FEW);
        Self { by_server: busy.map(|(key, (server, domains))| (key, deal(server, &domains))).collect() }
    }

    /// Keeps the records of the site's neighbours out of [`Site::records`]. Lookups still find them.
    pub(super) fn narrow(&self, site: &mut Site<'a>, domain: &Name) {
        if site.name_servers.iter().all(|server| !self.by_server.contains_key(&server.span)) {
            return;
        }
        let share = |server: &&'a NameServer| match self.by_server.get(&server.span) {
            Some(dealt) => {
                vec![dealt.by_domain.get(domain).into_iter().flatten().copied().collect(), dealt.common.clone()]
            }
            None => vec![server.records().collect()],
        };
        site.own_records = Some(site.name_servers.iter().flat_map(share).collect());
    }
}

fn deal<'a>(server: &'a NameServer, domains: &[&Name]) -> Dealt<'a> {
    let mut by_domain: FxHashMap<Name, Vec<&Record>> =
        domains.iter().map(|&domain| (domain.clone(), Vec::new())).collect();
    let mut common = Vec::new();
    for record in server.records() {
        let mut above = record.name.ancestry().chain(record.target().into_iter().flat_map(Name::ancestry));
        let owner = above.find(|domain| by_domain.contains_key(*domain));
        owner.and_then(|domain| by_domain.get_mut(domain)).unwrap_or(&mut common).push(record);
    }
    Dealt { by_domain, common: common.into() }
}

#[cfg(test)]
mod tests {
    use crate::testing::Lab;

    #[test]
    fn each_cluster_of_a_fleet_still_finds_its_own_nodes_and_faults() {
        let one = Lab::dnsmasq();
        let own = |file: &str, index: usize| {
            let text =
                one.read(file).replace("name: lab", &format!("name: c{index}")).replace("lab.", &format!("c{index}."));
            text.replace("10.10.0.", &format!("10.10.{index}."))
        };
        let fleet = (1..=20).fold(
            Lab::empty().release("4.18").write("dns/hosts", "").write("dns/dnsmasq.conf", "local=/example.test/\n"),
            |lab, index| {
                lab.write(&format!("c{index}/install-config.yaml"), own("install-config.yaml", index))
                    .append("dns/hosts", &own("cluster.hosts", index))
                    .append("dns/dnsmasq.conf", &format!("address=/apps.c{index}.example.test/10.10.{index}.2\n"))
            },
        );
        fleet.is_clean();
        fleet.workspace(|workspace| {
            assert!(workspace.installs(&workspace.grouping()).iter().all(|install| install.nodes.len() == 6))
        });
        fleet
            .replace("dns/hosts", "api-int.c7.", "api-itn.c7.")
            .errs("dns/missing-name", &["this is api-itn.c7.example.test"]);
    }
}
