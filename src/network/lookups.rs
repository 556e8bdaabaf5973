//! The lookups that were made on the real network, and what the files say of each.

use super::resolve::{Answer, Resolver};
use crate::site::Site;
use crate::site::dns::RecordType;
use crate::site::observed::{AskedServer, Chooser, Lookup, Topic};

/// Whether a server replied to any question, be it with an error.
pub fn is_alive(site: &Site<'_>, server: AskedServer) -> bool {
    site.lookups().any(|lookup| lookup.server == server && lookup.silence().is_none())
}

/// The lookups of the servers that reply, each with whether clients act on its answer.
pub fn of_live_servers<'a>(site: &Site<'a>) -> Vec<(&'a Lookup, bool)> {
    let replies = site.lookups().filter(|lookup| lookup.silence().is_none());
    let mut alive: Vec<AskedServer> = replies.map(|lookup| lookup.server).collect();
    alive.dedup();
    let is_heeded = |server: AskedServer| !server.is_fallback || alive.first() == Some(&server);
    let lookups = site.lookups().filter(|lookup| alive.contains(&lookup.server));
    let lookups = lookups.map(|lookup| (lookup, is_heeded(lookup.server)));
    lookups.filter(|(lookup, is_heeded)| *is_heeded || lookup.server.chosen_by != Chooser::System).collect()
}

/// The same question, put to the files.
pub fn declared_answer<'a>(files: &Resolver<'a>, lookup: &Lookup) -> Answer<'a> {
    match lookup.topic {
        Topic::Pointer(address) => files.pointers(address),
        Topic::NumberedList => files.lookup(&lookup.name.value, RecordType::Srv),
        _ => files.addresses(&lookup.name.value),
    }
}
