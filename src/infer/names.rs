//! The DNS names that the install needs, and what each resolves to.

use std::net::IpAddr;

use super::{Install, NeededName};
use crate::policy::needs::{Front, NameNeed};
use crate::site::cluster::Method;
use crate::site::plan::Entrance;
use crate::source::Spanned;

pub(super) fn needed<'a>(install: &Install<'a>) -> Vec<NeededName<'a>> {
    let mut names: Vec<NeededName<'a>> = Vec::new();
    for need in install.needs.iter().flat_map(|needs| &needs.names) {
        let holds = install.holds(&need.when);
        let under_wildcard = need.name.strip_prefix("*.");
        let Some(Spanned { value: name, span }) = install.expand(under_wildcard.unwrap_or(&need.name)) else {
            continue;
        };
        let wildcard = under_wildcard.is_some();
        // A hub gives its single nodes a name server of their own for the internal name.
        let answers_itself =
            need.internal && install.method == Method::SingleNode && !install.site.fleet_clusters.is_empty();
        if !holds.ever() || answers_itself || names.iter().any(|other| other.name == name && other.wildcard == wildcard)
        {
            continue;
        }
        let any_name = if wildcard { name.child("any-route") } else { name.clone() };
        let sample = need.sample.as_ref().filter(|_| wildcard).map_or(any_name.clone(), |label| name.child(label));
        let (answer, stated) = (install.dns.addresses(&any_name), stated(install, need));
        names.push(NeededName { need, holds, name, wildcard, sample, span, answer, stated });
    }
    names
}

fn stated(install: &Install<'_>, need: &NameNeed) -> Vec<Spanned<IpAddr>> {
    let entrances: &[Entrance] = match need.leads_to.filter(|_| !need.is_further) {
        Some(Front::Api) if need.internal => &[Entrance::InternalApi, Entrance::Api],
        Some(Front::Api) => &[Entrance::Api],
        Some(Front::Ingress) => &[Entrance::Ingress],
        None => &[],
    };
    let of = |entrance: &Entrance| -> Vec<_> {
        install.stated_addresses.iter().filter(|(own, _)| own == entrance).map(|&(_, address)| address).collect()
    };
    entrances.iter().map(of).find(|addresses| !addresses.is_empty()).unwrap_or_default()
}
