//! The record that would provide a name that is missing, and where it belongs.

use std::net::IpAddr;

use crate::finding::{NewRecord, Repair};
use crate::infer::{Install, NeededName};
use crate::policy::needs::Front;
use crate::site::Host;
use crate::site::balancer::Bound;
use crate::site::dns::Record;
use crate::source::Spanned;

/// The record of another of the cluster's names, beside which this one belongs.
pub(super) fn sibling<'a>(install: &Install<'a>, name: &NeededName<'a>) -> Option<&'a Record> {
    let found = install.names.iter().filter(|other| other.answer.is_found());
    let nearest =
        found.min_by_key(|other| (other.need.leads_to != name.need.leads_to, other.wildcard != name.wildcard))?;
    nearest.answer.aliases.first().or(nearest.answer.records().first()).copied()
}

/// The record to add, if the files leave only one address for it.
pub(super) fn addition(install: &Install<'_>, name: &NeededName<'_>) -> Option<Repair> {
    let front = name.need.leads_to?;
    let vips = install
        .cluster
        .map_or(&[][..], |cluster| if front == Front::Api { &cluster.api_vips } else { &cluster.ingress_vips });
    let of_names = |front: Front| install.names_of(front).flat_map(|name| name.answer.addresses()).collect::<Vec<_>>();
    let is_one_balancer =
        || install.site.balancers.len() == 1 && install.services.iter().all(|service| !service.routes.is_empty());
    let mut addresses: Vec<Spanned<IpAddr>> = vips.iter().filter_map(|vip| vip.into_known()).collect();
    let other_front = if front == Front::Api { Front::Ingress } else { Front::Api };
    let mut is_sure = true;
    if addresses.is_empty() {
        addresses = of_names(front);
    }
    if addresses.is_empty() && is_one_balancer() {
        addresses = of_names(other_front);
        // A balancer with several addresses may keep one for each front.
        is_sure = install.site.floating_addresses.len() < 2;
    }
    let address = addresses.first()?.value;
    if addresses.iter().any(|other| other.value != address) {
        return None;
    }
    // One record alone may be the mistyped one, if the other front lies elsewhere.
    is_sure &= !vips.is_empty()
        || of_names(front).is_empty()
        || of_names(other_front).is_empty()
        || has_witness(install, address);
    let sibling = sibling(install, name)?;
    let server =
        install.site.name_servers.iter().find(|server| server.records().any(|record| std::ptr::eq(record, sibling)))?;
    let repair = match name.wildcard {
        // The sibling may stand in a file that cannot hold a wildcard.
        true => Repair::AddRecord {
            beside: server.place_for_wildcard(sibling),
            record: NewRecord::Wildcard { domain: name.name.to_string(), address },
        },
        false => Repair::AddRecord {
            beside: sibling.span,
            record: NewRecord::Address { name: name.name.to_string(), address },
        },
    };
    Some(repair.inferred(addresses.iter().map(|address| address.span), is_sure))
}

/// Whether more than one record, or a balancer's own settings, give the address.
fn has_witness(install: &Install<'_>, address: IpAddr) -> bool {
    let mut listeners = install.site.balancers.iter().flat_map(|balancer| &balancer.listeners);
    install.site.records().filter(|record| record.address() == Some(address)).nth(1).is_some()
        || install.site.floating_addresses.iter().any(|floating| floating.address.value == Some(address))
        || listeners.any(|listener| listener.address == Bound::Only(Host::Address(address)))
}
