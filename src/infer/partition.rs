//! Divides the records and reservations of a shared server among its clusters, so that none takes
//! another's machines for its own, or reads them all.

use std::net::IpAddr;
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::install::Install;
use crate::group::Group;
use crate::site::dhcp::{DhcpServer, Reservation, Share};
use crate::site::dns::{NameServer, Provenance, Record};
use crate::site::{Host, Mac, Name, Site};
use crate::source::{SortOn, parallel};

/// Holds only the servers that have several clusters, each by its place in memory.
#[derive(Debug, Default)]
pub struct RecordPartition<'a> {
    records: FxHashMap<usize, Records<'a>>,
    reservations: FxHashMap<usize, Reservations>,
}

pub(super) struct Reserved<'a> {
    pub server: &'a DhcpServer,
    pub reservation: &'a Reservation,
}

#[derive(Debug)]
struct Records<'a> {
    by_domain: FxHashMap<Name, Vec<&'a Record>>,
    /// The domains that have both an `api` and an `apps` record.
    complete: FxHashSet<&'a str>,
    /// Those that lie under no cluster's domain, and point into none.
    common: Arc<[&'a Record]>,
    /// Those, and the records of clusters that no file declares.
    unclaimed: Arc<[&'a Record]>,
}

/// Indexes into a server's reservations.
#[derive(Debug, Default)]
struct Reservations {
    by_domain: FxHashMap<Name, Vec<usize>>,
    by_mac: FxHashMap<Mac, Vec<usize>>,
    by_address: FxHashMap<IpAddr, Vec<usize>>,
    common: Vec<usize>,
    /// The common ones, and those of clusters that no file declares.
    unclaimed: Vec<usize>,
}

/// The domains of the sites that use one server, and those sites' name servers.
#[derive(Default)]
struct Users<'g, 'a> {
    domains: FxHashSet<&'g str>,
    name_servers: FxHashMap<usize, &'a NameServer>,
}

fn key<T>(server: &T) -> usize {
    std::ptr::from_ref(server).addr()
}

impl<'a> RecordPartition<'a> {
    pub fn of(groups: &[Group<'a>]) -> Self {
        let (mut dns, mut dhcp) = (FxHashMap::default(), FxHashMap::default());
        for (group, domain) in groups.iter().filter_map(|group| Some((group, &*group.domain.as_ref()?.value))) {
            let name_servers = || group.documents.iter().flat_map(|&document| &document.facts.name_servers);
            for server in name_servers() {
                dns.entry(key(server)).or_insert((server, FxHashSet::default())).1.insert(domain);
            }
            for server in group.documents.iter().flat_map(|&document| &document.facts.dhcp_servers) {
                let (_, users) = dhcp.entry(key(server)).or_insert((server, Users::default()));
                users.domains.insert(domain);
                users.name_servers.extend(name_servers().map(|server| (key(server), server)));
            }
        }
        let divided = |(server, domains): &(&'a NameServer, _)| Some((key(*server), Records::of(server, domains)?));
        let records = parallel::map(&Vec::from_iter(dns.into_values()), divided);
        let mut partition =
            Self { records: records.into_iter().flatten().collect(), reservations: FxHashMap::default() };
        for (key, (server, users)) in dhcp {
            let divided = partition.divide(server, &users);
            partition.reservations.extend(divided.map(|divided| (key, divided)));
        }
        partition
    }

    /// The site's records without its neighbours'; None if it has no neighbours. Lookups still find them all.
    pub(super) fn records(&self, site: &Site<'a>, domain: &Name) -> Option<Vec<Arc<[&'a Record]>>> {
        let part = |&server: &&'a NameServer| match self.records.get(&key(server)) {
            Some(records) => {
                // A cluster that lacks its own names may have them under a mistaken domain.
                let rest = if records.complete.contains(&**domain) { &records.common } else { &records.unclaimed };
                vec![records.by_domain.get(domain).into_iter().flatten().copied().collect(), rest.clone()]
            }
            None => vec![server.records().collect()],
        };
        let is_shared = site.name_servers.iter().any(|&server| self.records.contains_key(&key(server)));
        is_shared.then(|| site.name_servers.iter().flat_map(part).collect())
    }

    /// The site's reservations without its neighbours', in file order.
    pub(super) fn reservations(&self, site: &Site<'a>, domain: Option<&Name>) -> Vec<Reserved<'a>> {
        let mut reserved = Vec::new();
        for &server in &site.dhcp_servers {
            let mut own: Vec<usize> = match self.reservations.get(&key(server)).zip(domain) {
                Some((divided, domain)) => divided.of(site, domain),
                None => (0..server.reservations.len()).collect(),
            };
            own.sort_unstable();
            own.dedup();
            reserved.extend(own.into_iter().map(|index| Reserved { server, reservation: &server.reservations[index] }));
        }
        reserved
    }

    /// What the rules see of each shared server. A neighbour's reservation matters only where it clashes.
    pub(super) fn shares(&self, install: &Install<'a>) -> Vec<Share<'a>> {
        let share = |&server: &&'a DhcpServer| {
            let (divided, domain) = self.reservations.get(&key(server)).zip(install.domain.as_ref())?;
            let vips = install.cluster.into_iter().flat_map(|cluster| cluster.vips());
            let addresses = Vec::from_iter(install.nodes.iter().flat_map(|node| node.addresses()).chain(vips));
            let macs = install.nodes.iter().flat_map(|node| &node.macs);
            let mut own = divided.of(&install.site, &domain.value);
            own.extend(addresses.iter().filter_map(|address| divided.by_address.get(&address.value)).flatten());
            own.extend(macs.filter_map(|mac| divided.by_mac.get(&mac.value)).flatten());
            own.sort_unstable();
            own.dedup();
            let mut subnets = Vec::from_iter(addresses.iter().filter_map(|address| server.subnet_of(address.value)));
            subnets.sort_on(|subnet| key(*subnet));
            subnets.dedup_by_key(|subnet| key(*subnet));
            if subnets.is_empty() {
                subnets.extend(&server.subnets);
            }
            Some(Share {
                server,
                reservations: own.into_iter().map(|index| &server.reservations[index]).collect(),
                subnets,
            })
        };
        install.site.dhcp_servers.iter().filter_map(share).collect()
    }

    /// A reservation is of each cluster whose domain holds its name, or has a record with its address.
    fn divide(&self, server: &DhcpServer, users: &Users<'_, 'a>) -> Option<Reservations> {
        let shown = users.name_servers.keys().filter_map(|key| self.records.get(key)).flat_map(|it| &it.complete);
        let domains: FxHashSet<&str> = users.domains.iter().copied().chain(shown.copied()).collect();
        if domains.len() < 2 {
            return None;
        }
        let domain_of = |name: &Name| name.ancestry().find_map(|domain| domains.get(domain).copied());
        let mut by_address = FxHashMap::<_, FxHashSet<&str>>::default();
        for record in users.name_servers.values().flat_map(|server| server.records()) {
            // A name that comes with the lease would only repeat the reservation.
            if let (Some(address), Some(domain)) = (record.address(), domain_of(&record.name))
                && record.provenance != Provenance::Leased
            {
                by_address.entry(address).or_default().insert(domain);
            }
        }
        let mut divided = Reservations::default();
        for (index, reservation) in server.reservations.iter().enumerate() {
            let host = reservation.address.as_ref().and_then(|host| host.value.as_ref());
            let hostname = reservation.hostname.as_ref().and_then(|name| name.value.as_deref()).map(Name::new);
            let named = hostname.iter().chain(host.and_then(Host::name)).filter_map(domain_of);
            let recorded = host.and_then(|host| by_address.get(&host.address()?)).into_iter().flatten().copied();
            let owners: Vec<&str> = named.chain(recorded).collect();
            owners.iter().for_each(|owner| divided.by_domain.entry(Name::new(owner)).or_default().push(index));
            divided.common.extend(owners.is_empty().then_some(index));
            divided.unclaimed.extend(owners.iter().all(|owner| !users.domains.contains(owner)).then_some(index));
            if let Some(address) = reservation.fixed_address() {
                divided.by_address.entry(address.value).or_default().push(index);
            }
            for mac in reservation.macs.iter().filter_map(|mac| mac.value) {
                divided.by_mac.entry(mac).or_default().push(index);
            }
        }
        Some(divided)
    }
}

impl Reservations {
    /// Those of one site, in no order and perhaps repeated.
    fn of(&self, site: &Site<'_>, domain: &Name) -> Vec<usize> {
        let named = self.by_domain.get(domain);
        let macs = site.machines.iter().flat_map(|machine| &machine.macs);
        let lists = macs.filter_map(|mac| self.by_mac.get(&mac.value)).chain(named);
        lists.flatten().chain(named.map_or(&self.unclaimed, |_| &self.common)).copied().collect()
    }
}

impl<'a> Records<'a> {
    fn of(server: &'a NameServer, claimed: &FxHashSet<&str>) -> Option<Self> {
        let with = |label: &'static str| {
            let records = server.records().filter(|record| record.typo.is_none());
            records.filter_map(move |record| record.name.strip_prefix(label))
        };
        let with_api: FxHashSet<&str> = with("api.").collect();
        if claimed.len() < 2 && with_api.len() < 2 {
            return None;
        }
        let complete: FxHashSet<&str> = with("apps.").filter(|domain| with_api.contains(domain)).collect();
        if claimed.len() < 2 && complete.len() < 2 {
            return None;
        }
        let (mut by_domain, mut common, mut unclaimed) = (FxHashMap::<_, Vec<_>>::default(), Vec::new(), Vec::new());
        for record in server.records() {
            let names = record.typo.iter().map(|typo| &typo.meant).chain([&record.name]).chain(record.target());
            match names.flat_map(Name::ancestry).find(|domain| claimed.contains(domain) || complete.contains(domain)) {
                Some(domain) if claimed.contains(domain) => by_domain.entry(domain).or_default().push(record),
                other => {
                    unclaimed.push(record);
                    common.extend(other.is_none().then_some(record));
                }
            }
        }
        let by_domain = by_domain.into_iter().map(|(domain, records)| (Name::new(domain), records)).collect();
        Some(Self { by_domain, complete, common: common.into(), unclaimed: unclaimed.into() })
    }
}

#[cfg(test)]
mod tests {
    use crate::testing::Lab;

    #[derive(Clone, Copy, Debug)]
    enum Layout {
        Separate,
        Shared,
        /// Shared, with clusters that no file declares.
        Undeclared,
    }

    /// The example as `c0`, which comes last in every shared file, among others that are numbered from 1.
    fn among(others: usize, layout: Layout) -> Lab {
        let one = Lab::dnsmasq();
        let mut lab = Lab::empty().release("4.18");
        let (mut hosts, mut dnsmasq) =
            (String::new(), "local=/example.test/\naddn-hosts=/etc/cluster.hosts\n".to_owned());
        for index in (0..=others).rev() {
            let own = |file: &str| {
                let text = one.read(file).replace("name: lab", &format!("name: c{index}"));
                let text = text.replace("lab.", &format!("c{index}.")).replace("0a:00:", &format!("0a:{index:02x}:"));
                text.replace("10.10.0.", &format!("10.10.{index}."))
            };
            let files: &[&str] = match layout {
                Layout::Separate => &["install-config.yaml", "haproxy.cfg", "dnsmasq.conf", "cluster.hosts"],
                Layout::Undeclared if index > 0 => &[],
                _ => &["install-config.yaml", "haproxy.cfg"],
            };
            lab = files.iter().fold(lab, |lab, file| lab.write(&format!("c{index}/{file}"), own(file)));
            let is_the_clusters =
                |line: &&str| ["address=", "dhcp-host=", "dhcp-range="].iter().any(|it| line.starts_with(it));
            dnsmasq.extend(own("dnsmasq.conf").split_inclusive('\n').filter(is_the_clusters));
            hosts += &own("cluster.hosts");
        }
        match layout {
            Layout::Separate => lab,
            _ => lab.write("infra/dnsmasq.conf", dnsmasq).write("infra/cluster.hosts", hosts),
        }
    }

    fn findings(lab: &Lab) -> Vec<String> {
        let loud = lab.check().findings.into_iter().filter(|finding| finding.severity > crate::finding::Severity::Note);
        loud.map(|finding| format!("{}: {}", finding.rule, finding.message)).collect()
    }

    fn is_alike_among_any_number(layout: Layout, folder: &str) {
        let faulty = |lab: Lab| {
            lab.replace(&format!("{folder}/cluster.hosts"), "api-int.c0.", "api-itn.c0.")
                .replace(&format!("{folder}/dnsmasq.conf"), "master1,10.10.0.11", "master1,10.10.0.111")
                .drop_lines("c0/haproxy.cfg", "10.10.0.12:22623")
        };
        let alone = findings(&faulty(among(0, layout)));
        let rules = ["address/dns-mismatch", "dns/missing-name", "lb/missing-member"];
        assert!(alone.len() == 3 && rules.iter().all(|rule| alone.iter().any(|it| it.starts_with(rule))), "{alone:#?}");
        for others in [1, 2, 16, 17, 32, 33, 40] {
            let lab = among(others, layout);
            assert_eq!(findings(&lab), [""; 0], "among {others}");
            lab.workspace(|workspace| {
                assert!(workspace.installs(&workspace.grouping()).iter().all(|install| install.nodes.len() == 6));
            });
            assert_eq!(findings(&faulty(lab)), alone, "among {others}");
        }
    }

    #[test]
    fn findings_do_not_depend_on_the_number_of_separate_sites() {
        is_alike_among_any_number(Layout::Separate, "c0");
    }

    #[test]
    fn nor_on_the_number_of_clusters_on_one_server() {
        is_alike_among_any_number(Layout::Shared, "infra");
    }

    #[test]
    fn nor_on_the_number_that_the_server_alone_knows() {
        is_alike_among_any_number(Layout::Undeclared, "infra");
    }

    #[test]
    fn a_site_sees_a_neighbours_reservation_only_where_it_clashes() {
        let seen = |lab: Lab| {
            lab.workspace(|workspace| {
                let installs = workspace.installs(&workspace.grouping());
                installs.iter().map(|install| install.site.reservations().count()).collect::<Vec<_>>()
            })
        };
        assert_eq!(seen(among(2, Layout::Shared)), [6, 6, 6]);
        let one_mac = among(2, Layout::Shared).replace("infra/dnsmasq.conf", "0a:01:10", "0a:00:10");
        assert_eq!(seen(one_mac), [7, 7, 6]);
    }

    #[test]
    fn a_neighbours_time_source_is_not_the_sites() {
        let lab = among(1, Layout::Shared)
            .replace("infra/dnsmasq.conf", "dhcp-range=10.10.1.", "dhcp-range=set:c1,10.10.1.")
            .append("infra/dnsmasq.conf", "dhcp-option=tag:c1,option:ntp-server,10.10.1.3\n");
        lab.workspace(|workspace| {
            let installs = workspace.installs(&workspace.grouping());
            assert_eq!(Vec::from_iter(installs.iter().map(|it| it.site.time_sources().is_empty())), [true, false]);
        });
    }

    #[test]
    fn a_shared_balancer_finds_its_clusters_by_their_networks_among_any_number() {
        for others in [1, 32, 33] {
            let lab = among(others, Layout::Shared).remove("infra");
            let lab = lab.clone().remove("c0/haproxy.cfg").write("lb/haproxy.cfg", lab.read("c0/haproxy.cfg"));
            assert_eq!(lab.check().sites[0].files, ["c0/install-config.yaml", "lb/haproxy.cfg"]);
        }
    }
}
