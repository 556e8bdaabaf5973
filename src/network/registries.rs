//! The registries that a cluster pulls from in place of the public ones.

use rustc_hash::FxHashSet;

use crate::formats::url::Url;
use crate::site::Host;
use crate::site::cluster::Cluster;
use crate::source::Span;

pub struct Registry<'a> {
    /// `host[:port]`, as written.
    pub authority: &'a str,
    pub host: Host,
    pub port: Option<u16>,
    pub span: Span,
}

/// Each mirror registry once. One that is written as a URL or with a login is refused, and so never reached.
pub fn registries(cluster: &Cluster) -> Vec<Registry<'_>> {
    let mut seen = FxHashSet::default();
    let mirrors = cluster.mirrors.iter().flat_map(|mirror| &mirror.mirrors).filter_map(|mirror| mirror.known());
    let registries = mirrors.filter_map(|mirror| {
        let url = Url::standard(mirror.value);
        let (authority, host) = (url.authority, Host::new(url.host()));
        (url.scheme.is_none() && !mirror.value.contains('@') && seen.insert(authority)).then(|| Registry {
            authority,
            host,
            port: url.port(),
            span: mirror.span,
        })
    });
    registries.collect()
}
