//! What one file says about one machine. `infer/` joins these into nodes.

use std::net::IpAddr;

use ipnetwork::IpNetwork;

use super::cluster::Role;
use super::hardware::Hardware;
use super::{Host, Mac, Name};
use crate::source::{Maybe, Span, Spanned};

/// The kind of file that describes a machine, from the most to the least authoritative.
/// Two machines of one kind are never the same machine, unless they go by the same name.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Witness {
    /// A host listed for the installer: in agent-config, install-config or a fleet's resources.
    Installer,
    Inventory,
    /// Kernel arguments or an install command for this one machine.
    BootEntry,
    /// Files copied from the machine, or a snapshot of it.
    OwnFiles,
    Hypervisor,
}

#[derive(Clone, Debug)]
pub struct Machine {
    pub witness: Witness,
    pub span: Span,
    /// Free text by which the file calls it: a VM's name, a menu label, a folder.
    pub label: Option<Spanned<String>>,
    /// The name or address by which others connect to it, as in an inventory.
    pub reached_as: Option<Spanned<Host>>,
    /// What it will call itself, as written.
    pub hostname: Option<Maybe<String>>,
    /// The main role first. A boot entry's role is that of its Ignition file.
    pub roles: Vec<Spanned<Role>>,
    pub macs: Vec<Spanned<Mac>>,
    /// None if the file does not say how the machine gets its addresses.
    pub networking: Option<Networking>,
    /// None if the file does not say how the machine resolves names.
    pub resolver: Option<Resolver>,
    pub hardware: Option<Hardware>,
    pub bmc: Option<Spanned<Host>>,
    /// It is added to the cluster after the install.
    pub joins_later: bool,
}

#[derive(Clone, Debug)]
pub struct Networking {
    pub span: Span,
    pub interfaces: Vec<Interface>,
    /// Default routes.
    pub gateways: Vec<Gateway>,
    /// What looks like a default route and gives no gateway, with a clause that says why.
    pub void_route: Option<Spanned<&'static str>>,
    /// A missing gateway or name server is truly missing: nothing is unknown or set elsewhere.
    pub complete: bool,
}

#[derive(Clone, Debug)]
pub struct Interface {
    pub span: Span,
    pub name: Option<String>,
    pub kind: InterfaceKind,
    /// Static addresses, each with the prefix length of its subnet.
    pub addresses: Vec<Maybe<IpNetwork>>,
    /// Those addresses again whose prefix length is written apart, each with the place of that.
    pub prefix_lengths: Vec<Spanned<IpNetwork>>,
    /// The setting that makes it ask for a lease.
    pub dhcp: Option<Span>,
    pub mtu: Option<Spanned<u32>>,
}

#[derive(Clone, Debug)]
pub enum InterfaceKind {
    Ethernet,
    /// A bond or a bridge.
    Aggregate {
        ports: Vec<Spanned<String>>,
        /// A bond's, by its name.
        mode: Option<Spanned<String>>,
    },
    Vlan {
        parent: Spanned<String>,
        id: Option<Spanned<u16>>,
    },
    Other,
}

#[derive(Clone, Debug)]
pub struct Gateway {
    pub address: Maybe<IpAddr>,
    pub interface: Option<Spanned<String>>,
}

#[derive(Clone, Debug, Default)]
pub struct Resolver {
    pub servers: Vec<Maybe<IpAddr>>,
    pub search: Vec<Spanned<Name>>,
}

impl Machine {
    pub fn new(witness: Witness, span: Span) -> Self {
        Self {
            witness,
            span,
            label: None,
            reached_as: None,
            hostname: None,
            roles: Vec::new(),
            macs: Vec::new(),
            networking: None,
            resolver: None,
            hardware: None,
            bmc: None,
            joins_later: false,
        }
    }

    /// Whether the installer is given it, in a list that then has all the hosts of the install.
    pub fn is_listed_for_install(&self) -> bool {
        self.witness == Witness::Installer && !self.joins_later
    }

    /// The interface that a VLAN lies on.
    pub fn parent_of(&self, interface: &Interface) -> Option<&Interface> {
        let InterfaceKind::Vlan { parent, .. } = &interface.kind else { return None };
        self.interfaces().iter().find(|other| other.name.as_ref() == Some(&parent.value))
    }

    pub fn interfaces(&self) -> &[Interface] {
        self.networking.as_ref().map_or(&[], |networking| &networking.interfaces)
    }

    /// The static addresses that are known.
    pub fn addresses(&self) -> impl Iterator<Item = Spanned<IpNetwork>> {
        self.interfaces().iter().flat_map(|interface| &interface.addresses).filter_map(|address| address.into_known())
    }

    /// The gateways that are known.
    pub fn gateways(&self) -> Vec<Spanned<IpAddr>> {
        self.networking
            .iter()
            .flat_map(|own| &own.gateways)
            .filter_map(|gateway| gateway.address.into_known())
            .collect()
    }

    /// The leading name servers that are known.
    pub fn name_servers(&self) -> Vec<Spanned<IpAddr>> {
        self.resolver.iter().flat_map(|own| &own.servers).map_while(|server| server.into_known()).collect()
    }

    pub fn dhcp(&self) -> Option<Span> {
        self.interfaces().iter().find_map(|interface| interface.dhcp)
    }
}

impl Interface {
    /// One that has no address yet.
    pub fn new(span: Span, name: Option<String>, kind: InterfaceKind) -> Self {
        Self { span, name, kind, addresses: Vec::new(), prefix_lengths: Vec::new(), dhcp: None, mtu: None }
    }

    /// None if it lacks the address.
    pub fn prefix_length_of(&self, address: IpAddr) -> Option<Spanned<u8>> {
        let all = self.prefix_lengths.iter().copied().chain(self.addresses.iter().filter_map(|own| own.into_known()));
        all.into_iter().find(|own| own.value.ip() == address).map(|own| own.map(|network| network.prefix()))
    }

    pub fn vlan_id(&self) -> Option<Spanned<u16>> {
        if let InterfaceKind::Vlan { id, .. } = self.kind { id } else { None }
    }
}

impl InterfaceKind {
    /// A bond or a bridge whose ports are not known.
    pub const AGGREGATE: Self = Self::Aggregate { ports: Vec::new(), mode: None };

    /// The kernel also takes a bond's mode by its number.
    pub fn bond_mode(written: &str) -> String {
        const MODES: [&str; 7] =
            ["balance-rr", "active-backup", "balance-xor", "broadcast", "802.3ad", "balance-tlb", "balance-alb"];
        written.parse().ok().and_then(|number: usize| MODES.get(number).copied()).unwrap_or(written).to_owned()
    }

    /// The id with which the name of a VLAN ends, as in `eno1.100` and `vlan100`.
    pub fn id_in(name: &str) -> Option<u16> {
        name.rsplit_once('.').map(|(_, id)| id).or(name.strip_prefix("vlan"))?.parse().ok()
    }
}

/// A network card that a static configuration speaks of.
#[derive(Clone, Debug)]
pub struct Port {
    pub name: Spanned<String>,
    pub mac: Option<Spanned<Mac>>,
    /// The card is found by its MAC or its slot, so the name is only a label.
    pub is_found_by_hardware: bool,
    /// A member of a bond may be given the bond's MAC instead of its own.
    pub is_member: bool,
    /// It is up, and has neither an address nor anything on top of it.
    pub is_idle: bool,
}
