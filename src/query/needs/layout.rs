//! The machines and addresses of an install: from the flags, else from the files, else placeholders.

use std::fmt::Display;
use std::net::IpAddr;
use std::str::FromStr;

use crate::infer::{Hostname, Install, NeededName, Node};
use crate::policy::When;
use crate::policy::flows::Condition;
use crate::policy::needs::{Front, Members};
use crate::policy::releases::Holds;
use crate::site::balancer::Bound;
use crate::site::cluster::{Method, Role, Setting};
use crate::site::plan::Entrance;
use crate::site::request::{Address, Family, is_host_name};
use crate::site::{Host, Mac, Name};
use crate::source::{Error, SortOn};

/// More placeholders than this help nobody, and `replicas` may be any number.
const MOST_OF_A_ROLE: usize = 500;

/// What the command line adds to the files.
#[derive(Debug, Default)]
pub struct Supplied {
    /// It states that of the API or of ingress, which the install then has.
    pub has_addresses: bool,
    pub nodes: Vec<GivenNode>,
}

/// `ROLE=NAME=ADDRESS[,ADDRESS][=MAC]`.
#[derive(Clone, Debug)]
pub struct GivenNode {
    role: Role,
    name: Name,
    addresses: Vec<IpAddr>,
    mac: Option<Mac>,
}

pub(super) struct Layout<'l, 'a> {
    pub install: &'l Install<'a>,
    /// The primary one first.
    families: Vec<Family>,
    /// By role.
    pub machines: Vec<Machine>,
}

pub(super) struct Machine {
    /// Its full name, if the domain is known.
    pub name: Name,
    pub roles: Vec<Role>,
    addresses: Vec<IpAddr>,
    pub mac: Option<Mac>,
    /// It sets its own address, and takes no lease.
    pub is_static: bool,
    /// No file or flag names it, so its name is ours.
    pub is_unnamed: bool,
}

impl Machine {
    fn stand_in(name: Name, role: Role) -> Self {
        Self { name, roles: vec![role], addresses: Vec::new(), mac: None, is_static: false, is_unnamed: true }
    }
}

impl Supplied {
    pub(super) fn is_empty(&self) -> bool {
        !self.has_addresses && self.nodes.is_empty()
    }
}

impl FromStr for GivenNode {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let (role, name, addresses, mac) = match text.split('=').collect::<Vec<_>>()[..] {
            [role, name, addresses] => (role, name, addresses, None),
            [role, name, addresses, mac] => (role, name, addresses, Some(mac)),
            _ => return Err("write ROLE=NAME=ADDRESS or ROLE=NAME=ADDRESS=MAC, such as worker=app1=10.0.0.21".into()),
        };
        let mac = mac.map(|mac| mac.parse().map_err(|()| format!("`{}` is not a MAC address", mac.escape_debug())));
        let role = toml::Value::from(role)
            .try_into()
            .map_err(|_| "the role is bootstrap, control-plane (or master), arbiter, worker, infra or etcd")?;
        let name = Name::new(name);
        if !is_host_name(&name) {
            return Err("a host name has only letters, digits, hyphens and dots".into());
        }
        let address = |text: &str| text.parse().map_err(|_| format!("`{}` is not an address", text.escape_debug()));
        let addresses = addresses.split(',').map(address).collect::<Result<_, _>>()?;
        Ok(Self { role, name, addresses, mac: mac.transpose()? })
    }
}

impl<'l, 'a> Layout<'l, 'a> {
    pub fn of(install: &'l Install<'a>, supplied: &Supplied) -> Result<Self, Error> {
        let mut layout = Self { install, families: families(install, supplied), machines: Vec::new() };
        layout.machines = install.present_nodes().map(|node| layout.known_machine(node)).collect();
        for given in &supplied.nodes {
            layout.add(given);
        }
        layout.add_missing();
        layout.machines.sort_on(|machine| machine.roles[0]);
        for given in &supplied.nodes {
            for address in &given.addresses {
                layout.require_one_holder(address, |machine| machine.addresses.contains(address))?;
            }
            if let Some(mac) = &given.mac {
                layout.require_one_holder(mac, |machine| machine.mac == given.mac)?;
            }
        }
        Ok(layout)
    }

    fn require_one_holder(&self, value: &dyn Display, holds: impl Fn(&&Machine) -> bool) -> Result<(), Error> {
        let mut holders = self.machines.iter().filter(holds);
        match (holders.next(), holders.next()) {
            (Some(one), Some(other)) => Err(format!("{} and {} would both have {value}", one.name, other.name).into()),
            _ => Ok(()),
        }
    }

    pub fn domain(&self) -> Option<&'l Name> {
        self.install.domain.as_ref().map(|domain| &domain.value)
    }

    fn qualified(&self, name: &str) -> Name {
        self.domain().filter(|_| !name.contains('.')).map_or_else(|| Name::new(name), |domain| domain.child(name))
    }

    fn known_machine(&self, node: &Node<'_>) -> Machine {
        let own = match &node.hostname {
            Hostname::Known { name, .. } => Some(name.value.as_str()),
            Hostname::Missing | Hostname::Unknown => None,
        };
        let reached_as = node.machines.iter().find_map(|machine| machine.reached_as.as_ref()?.value.name());
        let in_dns = node.records.first().map(|record| &record.name).or(reached_as).map(|name| &**name);
        let own = own.or(node.planned_name().map(|name| &*name.value));
        let name = own.filter(|name| name.contains('.')).or(in_dns).or(own).unwrap_or(&node.name);
        let is_unnamed = Host::new(name).address().is_some();
        let name = if is_unnamed { format!("node-{}", name.replace(['.', ':'], "-")) } else { name.to_owned() };
        let addresses = node.addresses().map(|address| address.value).collect();
        let macs = node.macs.iter().chain(node.plan.iter().flat_map(|row| &row.macs));
        let (mac, is_static) = (macs.map(|mac| mac.value).find(|mac| !mac.is_blank()), node.is_static());
        Machine { name: self.qualified(&name), roles: node.roles.clone(), addresses, mac, is_static, is_unnamed }
    }

    /// A given node takes the place of the one with its name, or of a nameless one at its address.
    fn add(&mut self, given: &GivenNode) {
        let name = self.qualified(&given.name);
        let is_replaced = |known: &mut Machine| {
            let is_at_address = known.addresses.iter().any(|address| given.addresses.contains(address));
            known.name == name || known.name.first_label() == &*given.name || (known.is_unnamed && is_at_address)
        };
        let known_mac = self.machines.extract_if(.., is_replaced).fold(None, |mac, known| mac.or(known.mac));
        let (addresses, mac) = (given.addresses.clone(), given.mac.or(known_mac));
        self.machines.push(Machine { addresses, mac, is_unnamed: false, ..Machine::stand_in(name, given.role) });
    }

    /// Stand-ins for the machines that the replica counts call for.
    fn add_missing(&mut self) {
        let install = self.install;
        let Some(cluster) = install.cluster else { return };
        let count = |replicas: Option<Setting<u32>>| replicas.map_or(0, |replicas| replicas.value as usize);
        let has_bootstrap = install.method == Method::Upi && !install.is_running();
        // The routers must run somewhere, and there are two.
        let for_routers = if self.masters_schedulable() == Some(false) && !self.has(Role::Infra) { 2 } else { 0 };
        for (role, label, wanted) in [
            (Role::Bootstrap, "bootstrap", usize::from(has_bootstrap)),
            (Role::ControlPlane, "master", count(cluster.control_plane)),
            (Role::Arbiter, "arbiter", count(cluster.arbiters)),
            (Role::Worker, "worker", count(cluster.workers).max(for_routers)),
        ] {
            let counts = |machine: &&Machine| {
                machine.roles.contains(&role) || (role == Role::Worker && machine.roles.contains(&Role::Infra))
            };
            let missing = wanted.min(MOST_OF_A_ROLE).saturating_sub(self.machines.iter().filter(counts).count());
            let numbered = (0..).map(|index| format!("{label}-{index}"));
            let names = (role == Role::Bootstrap).then(|| label.to_owned()).into_iter().chain(numbered);
            let is_free = |name: &Name| self.machines.iter().all(|machine| machine.name != *name);
            let names: Vec<Name> = names.map(|name| self.qualified(&name)).filter(is_free).take(missing).collect();
            self.machines.extend(names.into_iter().map(|name| Machine::stand_in(name, role)));
        }
    }

    fn masters_schedulable(&self) -> Option<bool> {
        self.install.site.schedulers.first().map(|scheduler| scheduler.masters_schedulable.value)
    }

    pub fn has(&self, role: Role) -> bool {
        self.machines.iter().any(|machine| machine.roles.contains(&role))
    }

    pub fn roles_of(&self, members: &[Members]) -> Vec<Role> {
        let roles = |members: &Members| match *members {
            Members::Role(role) => vec![role],
            Members::Router if self.has(Role::Infra) => vec![Role::Infra],
            Members::Router if !self.has(Role::Worker) => vec![Role::ControlPlane],
            Members::Router if self.masters_schedulable() == Some(true) => vec![Role::ControlPlane, Role::Worker],
            Members::Router => vec![Role::Worker],
        };
        members.iter().flat_map(roles).collect()
    }

    pub fn machines_in<'m>(&'m self, roles: &'m [Role]) -> impl Iterator<Item = &'m Machine> {
        self.machines.iter().filter(move |machine| machine.roles.iter().any(|role| roles.contains(role)))
    }

    /// One for each family, the primary first.
    pub fn addresses_of(&self, machine: &Machine) -> Vec<Address> {
        if self.install.method == Method::SingleNode && machine.addresses.is_empty() {
            return self.front(Front::Api, None);
        }
        self.by_family(&machine.addresses, machine.name.first_label(), 1)
    }

    /// Where a front, or one of its names, must lead.
    pub fn front(&self, front: Front, name: Option<&NeededName<'_>>) -> Vec<Address> {
        let install = self.install;
        let is_single = install.method == Method::SingleNode;
        let stated = |wanted: Entrance| -> Vec<IpAddr> {
            let own = install.stated_addresses.iter().filter(|(entrance, _)| *entrance == wanted);
            own.map(|(_, address)| address.value).collect()
        };
        let (given, owner) = match front {
            _ if is_single && stated(Entrance::Api).is_empty() => (stated(Entrance::Ingress), "node"),
            _ if is_single => (stated(Entrance::Api), "node"),
            Front::Api => (stated(Entrance::Api), "api"),
            Front::Ingress => (stated(Entrance::Ingress), "ingress"),
        };
        let of_name = name.filter(|_| !is_single).into_iter().flat_map(|name| &name.stated);
        let vips = install.cluster.map(|cluster| match front {
            Front::Api => &cluster.api_vips,
            Front::Ingress => &cluster.ingress_vips,
        });
        let only_node = self.machines.iter().filter(|_| is_single).take(1);
        let answers = |name: &NeededName<'_>| name.answer.addresses().map(|found| found.value).collect::<Vec<_>>();
        let routes = install.services.iter().filter(|service| service.need.front == front).flat_map(|it| &it.routes);
        let bound = routes.filter_map(|route| match &route.listener.address {
            Bound::Only(host) => host.address(),
            Bound::Any { .. } | Bound::Unknown => None,
        });
        let sources: [Vec<IpAddr>; 7] = [
            of_name.map(|address| address.value).collect(),
            given,
            vips.into_iter().flatten().filter_map(|vip| vip.value).collect(),
            only_node.flat_map(|node| node.addresses.iter().copied()).collect(),
            name.map(answers).unwrap_or_default(),
            install.names_of(front).flat_map(answers).collect(),
            bound.collect(),
        ];
        let of_family = |family: Family| {
            let best = sources.iter().find(|source| source.iter().any(|&address| Family::of(address) == family));
            best.into_iter().flatten().copied().filter(move |&address| Family::of(address) == family)
        };
        let known: Vec<IpAddr> = self.families.iter().copied().flat_map(of_family).collect();
        self.by_family(&known, owner, usize::MAX)
    }

    fn by_family(&self, known: &[IpAddr], owner: &str, most: usize) -> Vec<Address> {
        let mut addresses = Vec::new();
        for &family in &self.families {
            let before = addresses.len();
            for &address in known.iter().filter(|&&address| Family::of(address) == family).take(most) {
                if !addresses.contains(&Address::Known(address)) {
                    addresses.push(Address::Known(address));
                }
            }
            if addresses.len() == before {
                addresses.push(Address::Unknown { owner: owner.to_owned(), family });
            }
        }
        addresses
    }

    pub fn has_balancer(&self) -> bool {
        let has_masters = || self.machines_in(&[Role::ControlPlane]).count() > 1;
        self.install.needs_balancer() || (self.install.method == Method::OpenshiftAnsible && has_masters())
    }

    pub fn holds(&self, when: &When, given: &[Condition]) -> Holds {
        given.iter().map(|condition| self.meets(condition)).fold(self.install.holds(when), Holds::min)
    }

    fn meets(&self, condition: &Condition) -> Holds {
        let (install, cluster) = (self.install, self.install.cluster);
        let is_met = match condition {
            Condition::Connected => cluster.is_none_or(|cluster| cluster.mirrors.is_empty()),
            Condition::Ipsec => install.site.network_manifests.iter().any(|manifest| manifest.ipsec),
            Condition::SeveralNodes => install.method != Method::SingleNode,
            Condition::Platform(name) => cluster.and_then(|cluster| cluster.platform_name()) == Some(name.as_str()),
            Condition::NetworkType(name) => match cluster.and_then(|cluster| cluster.network_type.as_ref()) {
                Some(stated) => stated.value == *name,
                None => return Holds::Sometimes,
            },
        };
        if is_met { Holds::Always } else { Holds::Never }
    }
}

/// Those of the machine networks, else of the service networks or the nodes; and those that the flags use.
fn families(install: &Install<'_>, supplied: &Supplied) -> Vec<Family> {
    let machines = install.cluster.into_iter().flat_map(|cluster| cluster.stated_machine_networks());
    let services = install.cluster.into_iter().flat_map(|cluster| &cluster.service_networks);
    let declared = machines.chain(services.filter(|network| !network.is_default)).map(|network| network.value.ip());
    let of_nodes = install.nodes.iter().filter_map(|node| node.address).map(|address| address.value).take(1);
    let given = supplied.nodes.iter().flat_map(|node| &node.addresses);
    let given = given.chain(install.stated_addresses.iter().map(|(_, address)| &address.value));
    let mut families = Vec::new();
    for family in declared.chain(of_nodes).chain(given.copied()).map(Family::of) {
        if !families.contains(&family) {
            families.push(family);
        }
    }
    if families.is_empty() { vec![Family::V4] } else { families }
}
