//! What `--live` saw, joined to the install's names and services. Without it there are no observations.

use std::net::IpAddr;

use crate::finding::Subject;
use crate::infer::{Install, Service};
use crate::site::cluster::Method;
use crate::site::observed::{Contact, Lookup, Party, Topic, Visit};
use crate::source::spelling;

/// What a lookup was for, as the user knows it.
pub fn asked_for(install: &Install<'_>, lookup: &Lookup) -> String {
    match lookup.topic {
        Topic::Needed(index) => install.names[index].to_string(),
        Topic::Pointer(address) => format!("the PTR of {address}"),
        _ => lookup.name.value.to_string(),
    }
}

pub fn needed_name(install: &Install<'_>, lookup: &Lookup) -> Option<Subject> {
    if let Topic::Needed(index) = lookup.topic { Some(Subject::name(&install.names[index])) } else { None }
}

/// One service at one address that clients reach it at.
pub struct Endpoint<'i, 'a> {
    pub index: usize,
    pub service: &'i Service<'a>,
    pub visit: &'a Visit,
    pub contact: &'a Contact,
}

/// Each service once for each address. One that the files do not give is `dns/drift`'s to report.
pub fn endpoints<'i, 'a>(install: &'i Install<'a>) -> Vec<Endpoint<'i, 'a>> {
    let mut endpoints: Vec<Endpoint<'i, 'a>> = Vec::new();
    for visit in install.site.visits() {
        let Party::Front(index) = visit.party else { continue };
        for contact in meant_contacts(install, visit) {
            if endpoints.iter().all(|endpoint| (endpoint.index, endpoint.contact.address) != (index, contact.address)) {
                endpoints.push(Endpoint { index, service: &install.services[index], visit, contact });
            }
        }
    }
    endpoints
}

pub fn meant_contacts<'a>(install: &Install<'a>, visit: &'a Visit) -> Vec<&'a Contact> {
    let declared = install.dns.declared().addresses_of(&visit.host.value);
    let is_meant =
        |address: IpAddr| declared.contains(&address) || declared.iter().all(|own| own.is_ipv4() != address.is_ipv4());
    visit.contacts.iter().filter(|contact| is_meant(contact.address)).collect()
}

/// A machine behind a service, as it answered when it was asked directly.
pub struct ProbedMember<'a> {
    pub name: String,
    pub visit: &'a Visit,
    pub contact: &'a Contact,
}

pub fn members<'a>(install: &Install<'a>, service: usize) -> Vec<ProbedMember<'a>> {
    let visits = install.site.visits().filter(|visit| visit.party == Party::Member(service));
    let name = |address: IpAddr| install.node_at(address).map_or_else(|| address.to_string(), ToString::to_string);
    let contacts = visits.flat_map(|visit| visit.contacts.iter().map(move |contact| (visit, contact)));
    contacts.map(|(visit, contact)| ProbedMember { name: name(contact.address), visit, contact }).collect()
}

/// Whether a server speaks there and, if it was asked, says that it is ready.
pub fn is_up(service: &Service<'_>, contact: &Contact) -> bool {
    if service.need.tls { contact.is_answered() && !contact.is_failing() } else { contact.session.is_ok() }
}

/// Whether the port should accept by now: a load balancer's does before the install, the cluster's own after it.
pub fn should_listen(install: &Install<'_>, endpoint: &Endpoint<'_, '_>) -> bool {
    let is_balancer = install.needs_balancer() && install.node_at(endpoint.contact.address).is_none();
    install.method != Method::Cloud
        && (install.is_running() || (is_balancer && install.method != Method::OpenshiftAnsible))
}

/// What happened at each address.
pub fn outcomes(contacts: &[&Contact]) -> String {
    spelling::and_list(contacts.iter().map(|contact| format!("{} ({contact})", contact.address)))
}
