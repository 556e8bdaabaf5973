//! What each block of dhcpd.conf sets, and which blocks apply to a client.

use crate::site::dhcp::{Offer, Options};
use crate::site::{Host, Name};
use crate::source::{Maybe, Spanned, placeholder};

#[derive(Default)]
pub(super) struct BlockSettings {
    pub parent: Option<usize>,
    pub routers: Option<Vec<Maybe<Host>>>,
    pub name_servers: Option<Vec<Maybe<Host>>>,
    pub time_servers: Option<Vec<Maybe<Host>>>,
    pub domain: Option<Vec<Spanned<Name>>>,
    pub search: Option<Vec<Spanned<Name>>>,
    pub hostname: Option<Maybe<String>>,
    /// `use-host-decl-names`.
    pub uses_labels: Option<bool>,
    /// `get-lease-hostnames`.
    pub looks_up_names: Option<bool>,
    /// `allow booting`, without which a client gets no answer.
    pub answers: Option<bool>,
    /// Clients without a host block get a lease.
    pub serves_strangers: Option<bool>,
}

/// The first is the file's own.
pub(super) struct Scopes(pub Vec<BlockSettings>);

impl Scopes {
    pub fn open(&mut self, parent: usize) -> usize {
        self.0.push(BlockSettings { parent: Some(parent), ..BlockSettings::default() });
        self.0.len() - 1
    }

    fn indexes(&self, innermost: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(Some(innermost), |&index| self.0[index].parent)
    }

    pub fn chain(&self, innermost: usize) -> impl Iterator<Item = &BlockSettings> {
        self.indexes(innermost).map(|index| &self.0[index])
    }

    /// Strongest first: the blocks around a client's own, then those around the subnet of its address.
    pub fn effective(&self, own: usize, subnet: Option<usize>) -> Vec<&BlockSettings> {
        let of_subnet: Vec<usize> = self.indexes(subnet.unwrap_or(0)).collect();
        let only_own = self.indexes(own).take_while(|index| !of_subnet.contains(index));
        only_own.chain(of_subnet.iter().copied()).map(|index| &self.0[index]).collect()
    }
}

pub(super) fn options(scopes: &[&BlockSettings]) -> Options {
    let offer = |field: fn(&BlockSettings) -> &Option<Vec<Maybe<Host>>>| {
        scopes.iter().find_map(|scope| field(scope).clone()).map_or(Offer::Nothing, Offer::Listed)
    };
    let domain = scopes.iter().find_map(|scope| scope.domain.as_ref());
    let search = scopes.iter().find_map(|scope| scope.search.as_ref());
    Options {
        routers: offer(|scope| &scope.routers),
        name_servers: offer(|scope| &scope.name_servers),
        time_servers: offer(|scope| &scope.time_servers),
        search: domain.into_iter().chain(search).flatten().cloned().collect(),
        hostname_from_dns: scopes.iter().find_map(|scope| scope.looks_up_names) == Some(true),
    }
}

pub(super) fn text(word: Spanned<&str>) -> Maybe<String> {
    word.map(|text| (!placeholder::is_unknown(text)).then(|| text.to_owned()))
}
