//! Finds the sites that have a name, an address or a network, in time that does not grow with their number.

use std::collections::BTreeSet;
use std::net::IpAddr;
use std::ops::Range;

use ipnetwork::IpNetwork;
use rustc_hash::FxHashMap;

use crate::site::{Mac, Name, subnet};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Key<'a> {
    Address(IpAddr),
    Mac(Mac),
    /// A stated machine network.
    Network(IpNetwork),
    /// The subnet of the usual size around one of the site's addresses.
    Around(IpNetwork),
    /// The site has some address.
    AnyAddress,
    /// A word of the anchor's file name.
    Word(&'a str),
    /// The anchor's folder.
    Folder(&'a str),
}

/// Most keys are one site's alone, and need no tree.
enum Sites {
    One(usize),
    Several(BTreeSet<usize>),
}

/// A site is known by its place in the order of the anchors' paths, so those under a folder are a range.
#[derive(Default)]
pub(super) struct Index<'a> {
    by_key: FxHashMap<Key<'a>, Sites>,
    by_domain: FxHashMap<Name, BTreeSet<usize>>,
    prefix_lengths: BTreeSet<u8>,
    /// Addresses mostly come a subnet at a time.
    last_around: Option<(Key<'a>, usize)>,
}

impl<'a> Index<'a> {
    pub fn add(&mut self, key: Key<'a>, site: usize) {
        let sites = self.by_key.entry(key).or_insert(Sites::One(site));
        match sites {
            Sites::One(only) if *only == site => {}
            Sites::One(only) => *sites = Sites::Several([*only, site].into()),
            Sites::Several(several) => _ = several.insert(site),
        }
    }

    pub fn add_domain(&mut self, domain: &Name, site: usize) {
        self.by_domain.entry(domain.clone()).or_default().insert(site);
    }

    pub fn add_address(&mut self, address: IpAddr, site: usize) {
        self.add(Key::Address(address), site);
        let around = around(address).map(|key| (key, site));
        if let Some((key, _)) = around.filter(|_| around != self.last_around) {
            self.add(key, site);
            self.add(Key::AnyAddress, site);
            self.last_around = around;
        }
    }

    pub fn add_network(&mut self, network: IpNetwork, site: usize) {
        self.prefix_lengths.insert(network.prefix());
        subnet(network.ip(), network.prefix()).into_iter().for_each(|network| self.add(Key::Network(network), site));
    }

    pub fn sites(&self, key: Key<'a>, among: Range<usize>) -> impl Iterator<Item = usize> {
        let (one, several) = match self.by_key.get(&key) {
            Some(Sites::One(only)) => (among.contains(only).then_some(only), Default::default()),
            Some(Sites::Several(several)) => (None, several.range(among)),
            None => Default::default(),
        };
        one.into_iter().chain(several).copied()
    }

    pub fn count(&self, key: Key<'a>) -> usize {
        self.by_key.get(&key).map_or(0, |sites| if let Sites::Several(several) = sites { several.len() } else { 1 })
    }

    /// The longest cluster domain that a name lies under, and the sites that have it.
    pub fn domain_of(&self, name: &Name) -> Option<(&Name, &BTreeSet<usize>)> {
        name.ancestry().find_map(|domain| self.by_domain.get_key_value(domain))
    }

    /// Each network that some site may have stated, and that holds the address.
    pub fn networks_holding(&self, address: IpAddr) -> impl Iterator<Item = IpNetwork> {
        self.prefix_lengths.iter().filter_map(move |&length| subnet(address, length))
    }

    /// Whether the site has addresses, and this one lies neither beside them nor in its machine networks.
    pub fn is_foreign(&self, address: IpAddr, site: usize) -> bool {
        let has = |key| self.sites(key, site..site + 1).next().is_some();
        has(Key::AnyAddress) && !self.networks_holding(address).map(Key::Network).chain(around(address)).any(has)
    }
}

fn around<'a>(address: IpAddr) -> Option<Key<'a>> {
    subnet(address, if address.is_ipv4() { 24 } else { 64 }).map(Key::Around)
}
