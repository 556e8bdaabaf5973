//! Finding the machines that are no nodes, by the addresses that the install counts on.

use std::net::IpAddr;

use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashSet};

use super::Install;
use super::server::{Job, Proof, ProofKind, Server, Use};
use crate::network::neighbours::are_neighbours;
use crate::site::balancer::Bound;
use crate::site::dns::Provenance;
use crate::site::machine::Witness;
use crate::site::proxy::{ProxyScope, Purpose};
use crate::site::{Host, Name};
use crate::source::folders::machine_root;
use crate::source::{SortOn, Span, Spanned};

/// Addresses that are taken of one server, which may have one for each of a thousand clusters.
const MOST: usize = 8;

pub(super) fn infer<'a>(install: &Install<'a>) -> Vec<Server<'a>> {
    let has_own_vips = !install.needs_balancer();
    let vips = install.cluster.into_iter().flat_map(|cluster| cluster.vips()).filter(|_| has_own_vips);
    let of_cluster: FxHashSet<IpAddr> =
        install.nodes.iter().flat_map(|node| node.addresses()).chain(vips).map(|address| address.value).collect();
    let mut servers = Servers { of_cluster, all: Vec::new(), by_address: IndexMap::default() };
    servers.add_own_files(install);
    servers.add_listeners(install);
    let mut seen = FxHashSet::default();
    for own in uses(install).into_iter().filter(|own| seen.insert((own.job, own.address))) {
        servers.at(own.address.value).into_iter().for_each(|server| server.uses.push(own));
    }
    servers.add_mentions(install);
    servers.all.retain(|server| !server.uses.is_empty() || !server.programs.is_empty());
    servers.all.iter_mut().for_each(|server| server.proofs.sort_on(|proof| proof.kind));
    servers.all.sort_on(|server| (server.jobs(), server.addresses.clone()));
    servers.all
}

struct Servers<'a> {
    of_cluster: FxHashSet<IpAddr>,
    all: Vec<Server<'a>>,
    by_address: IndexMap<IpAddr, usize, FxBuildHasher>,
}

impl<'a> Servers<'a> {
    /// None for an address that is the cluster's own, or nobody's.
    fn at(&mut self, address: IpAddr) -> Option<&mut Server<'a>> {
        if self.of_cluster.contains(&address) || address.is_loopback() || address.is_unspecified() {
            return None;
        }
        let index = *self.by_address.entry(address).or_insert_with(|| {
            self.all.push(Server { addresses: vec![address], ..Server::default() });
            self.all.len() - 1
        });
        Some(&mut self.all[index])
    }

    fn add_own_files(&mut self, install: &Install<'a>) {
        let site = &install.site;
        let programs = (site.balancers.iter().map(|balancer| balancer.span.holding(Job::LoadBalancer)))
            .chain(site.name_servers.iter().map(|server| server.span.holding(Job::NameServer)))
            .chain(site.dhcp_servers.iter().map(|server| server.span.holding(Job::DhcpServer)));
        let path = |span: Span| install.sources.file(span.file).path.as_str();
        for &machine in site.machines.iter().filter(|machine| machine.witness == Witness::OwnFiles) {
            let addresses: Vec<_> = machine.addresses().map(|own| own.map(|network| network.ip())).collect();
            if addresses.is_empty() || addresses.iter().any(|own| self.of_cluster.contains(&own.value)) {
                continue;
            }
            let hostname = machine.hostname.as_ref().and_then(|name| name.value.as_deref()).map(Name::new);
            let root = machine_root(path(machine.span));
            let is_here = |program: &Spanned<Job>| root.is_some_and(|root| path(program.span).starts_with(root));
            self.by_address.extend(addresses.iter().map(|own| (own.value, self.all.len())));
            let proof = |&address| Proof { kind: ProofKind::Interface, address, name: hostname.clone() };
            self.all.push(Server {
                addresses: addresses.iter().map(|own| own.value).collect(),
                uses: Vec::new(),
                proofs: addresses.iter().map(proof).collect(),
                programs: programs.clone().filter(is_here).collect(),
                own: Some(machine),
            });
        }
    }

    fn add_listeners(&mut self, install: &Install<'a>) {
        let site = &install.site;
        let mut add = |kind, address: Spanned<IpAddr>, programs: &[Spanned<Job>]| {
            if let Some(server) = self.at(address.value) {
                server.proofs.push(Proof { kind, address, name: None });
                let fresh: Vec<_> = programs.iter().filter(|own| !server.programs.contains(own)).collect();
                server.programs.extend(fresh);
            }
        };
        for server in &site.name_servers {
            let leases = site.dhcp_servers.iter().filter(|other| other.span.file == server.span.file);
            let leases = leases.map(|other| other.span.holding(Job::DhcpServer));
            let programs: Vec<_> = leases.chain([server.span.holding(Job::NameServer)]).collect();
            server.addresses.iter().take(MOST).for_each(|&address| add(ProofKind::Listener, address, &programs));
        }
        for route in install.services.iter().flat_map(|service| service.routes.iter().take(MOST)) {
            if let Bound::Only(Host::Address(address)) = route.listener.address {
                let program = route.balancer.span.holding(Job::LoadBalancer);
                add(ProofKind::Listener, route.listener.span.holding(address), &[program]);
            }
        }
        for address in site.floating_addresses.iter().filter_map(|floating| floating.address.into_known()) {
            add(ProofKind::Floating, address, &[]);
        }
    }

    /// Records and reservations, for the addresses that are already known to matter.
    fn add_mentions(&mut self, install: &Install<'a>) {
        let Self { all, by_address, .. } = self;
        let mut add = |kind, address: Spanned<IpAddr>, name: Option<Name>| {
            if let Some(&index) = by_address.get(&address.value) {
                all[index].proofs.push(Proof { kind, address, name });
            }
        };
        install.site.held_addresses.iter().for_each(|&&address| add(ProofKind::Interface, address, None));
        for record in install.site.records() {
            match (record.address(), record.target()) {
                (Some(address), _) if by_address.contains_key(&address) && !install.is_service_name(&record.name) => {
                    add(ProofKind::Record, record.data_span.holding(address), Some(record.name.clone()));
                }
                (_, Some(target)) if record.provenance == Provenance::Written => {
                    let address = record.name.reversed_address().map(|address| record.span.holding(address));
                    address.into_iter().for_each(|address| add(ProofKind::Pointer, address, Some(target.clone())));
                }
                _ => {}
            }
        }
        for reservation in install.site.reservations() {
            let name = || reservation.hostname.as_ref().and_then(|name| name.value.as_deref()).map(Name::new);
            reservation.fixed_address().into_iter().for_each(|address| add(ProofKind::Reservation, address, name()));
        }
    }
}

fn uses(install: &Install<'_>) -> Vec<Use> {
    let (site, mut uses) = (&install.site, Vec::new());
    let mut add = |job, host: Spanned<&Host>| {
        let addresses = install.dns.addresses_of(host.value).into_iter();
        uses.extend(addresses.map(|address| Use { job, address: host.span.holding(address) }));
    };
    for download in site.boot_entries.iter().filter(|entry| entry.is_for_a_node()).flat_map(|entry| &entry.downloads) {
        add(Job::BootServer, download.span.holding(&download.host));
    }
    let mirrors = install.cluster.into_iter().flat_map(|cluster| &cluster.mirrors).flat_map(|mirror| &mirror.mirrors);
    let proxies =
        site.proxies.iter().filter(|proxy| proxy.scope == ProxyScope::Cluster).flat_map(|proxy| &proxy.variables);
    let proxies = proxies.filter(|variable| variable.purpose != Purpose::Exceptions).map(|variable| &variable.value);
    for (job, url) in mirrors.map(|url| (Job::Mirror, url)).chain(proxies.map(|url| (Job::Proxy, url))) {
        url.known().into_iter().for_each(|url| add(job, url.span.holding(&Host::of_url(url.value).0)));
    }
    let is_near = |own: &Spanned<IpAddr>| {
        install.nodes.iter().take(MOST).any(|node| node.address.is_some_and(|at| are_neighbours(at.value, own.value)))
    };
    let loaders = site.dhcp_servers.iter().flat_map(|server| server.boot_servers.iter().take(MOST).copied());
    uses.extend(loaders.filter(is_near).map(|address| Use { job: Job::BootServer, address }));
    let fronts = install.names.iter().filter(|name| name.need.leads_to.is_some() && install.needs_balancer());
    uses.extend(fronts.flat_map(|name| name.answer.addresses()).map(|address| Use { job: Job::LoadBalancer, address }));
    for node in &install.nodes {
        uses.extend(node.name_servers().into_iter().map(|address| Use { job: Job::NameServer, address }));
        uses.extend(node.gateways().into_iter().map(|address| Use { job: Job::Gateway, address }));
    }
    uses
}
