//! Finding the cluster's records under another domain than its own.

use crate::infer::Install;
use crate::network::resolve::Outcome;
use crate::site::cluster::Method;
use crate::site::dns::{Part, Record};

/// A record of the cluster under the likeliest other domain, and whether a name server serves it.
pub fn displaced_record<'a>(install: &Install<'a>) -> Option<(&'a Record, bool)> {
    let domain = &install.domain.as_ref()?.value;
    let is_settled = |outcome: &Outcome<'_>| matches!(outcome, Outcome::Found(_) | Outcome::Hidden(_));
    if install.names.is_empty() || install.names.iter().any(|name| is_settled(&name.answer.outcome)) {
        return None;
    }
    let private =
        install.site.private_hosts.iter().flat_map(|hosts| &hosts.records).filter(|_| !install.dns.has_servers());
    let records = install.site.records().map(|record| (record, true)).chain(private.map(|record| (record, false)));
    let cluster_records: Vec<_> =
        records.filter(|(record, _)| matches!(record.name.first_label(), "api" | "api-int")).collect();
    let is_meant_for_us = |record: &Record| record.name.is_within(domain) || record.typo_in(Part::Owner).is_some();
    if cluster_records.iter().any(|(record, _)| is_meant_for_us(record)) {
        return None;
    }
    let distance =
        |(record, _): &(&Record, bool)| strsim::levenshtein(record.name.parent().unwrap_or_default(), domain);
    // A fleet's name server holds its other clusters too, so only the address shows whose a record is.
    let is_shared = install.method == Method::Hosted
        || (!install.site.fleet_clusters.is_empty()
            && install.nodes.iter().any(|node| !node.name_servers().is_empty()));
    let is_own = |address| {
        install.node_at(address).is_some()
            || install.cluster.is_some_and(|cluster| cluster.vips().any(|vip| vip.value == address))
    };
    let may_be_ours =
        |record: &Record| record.name.parent().is_some() && (!is_shared || record.address().is_some_and(is_own));
    cluster_records.into_iter().filter(|(record, _)| may_be_ours(record)).min_by_key(distance)
}
