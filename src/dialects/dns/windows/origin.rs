//! The zone of a listing whose command was not kept.

use rustc_hash::{FxHashMap, FxHashSet};

use super::listing::{Export, Kind, Listing, Written, words};
use crate::site::Name;
use crate::site::dns::RecordType;
use crate::source::File;

const POINTER: Kind = Kind::Asked(RecordType::Ptr);

/// `near` has the domains of the clusters that are declared nearby. A listing of full names gets the root for its zone.
pub(super) fn settle(exports: &mut [Export<'_>], near: &[&Name]) {
    for export in exports.iter_mut() {
        let mut reverse = Vec::new();
        for listing in export.listings.iter_mut().filter(|listing| listing.zone.is_none()) {
            if !is_reverse(listing) {
                // A script may have put the records of both directions into one list.
                let rows: Vec<_> = listing.rows.extract_if(.., |row| row.kind == POINTER).collect();
                reverse.extend(
                    (!rows.is_empty()).then(|| Listing { rows, ..Listing::new(listing.span, None, listing.extent) }),
                );
                listing.zone = forward_zone(listing, export.file, near);
            }
        }
        export.listings.extend(reverse);
    }
    let is_open = |listing: &Listing<'_>| listing.zone.is_none() && is_reverse(listing);
    if !exports.iter().flat_map(|export| &export.listings).any(is_open) {
        return;
    }
    let mut reversed = FxHashMap::<Name, Name>::default();
    for listing in exports.iter().flat_map(|export| &export.listings) {
        let named =
            |row: &Written<'_>| Some((listing.zone.as_ref()?.child(row.name), Name::reverse(row.data.parse().ok()?)));
        reversed.extend(listing.rows.iter().filter_map(named));
    }
    for export in exports {
        for listing in export.listings.iter_mut().filter(|listing| is_open(listing)) {
            listing.zone =
                in_file_name(export.file, |name| name.ends_with(".arpa") && name.starts_with(char::is_numeric))
                    .or_else(|| reverse_zone(listing, &reversed));
        }
    }
}

fn is_reverse(listing: &Listing<'_>) -> bool {
    listing.rows.iter().any(|row| row.kind == POINTER)
        && listing.rows.iter().all(|row| row.kind == POINTER || !matches!(row.kind, Kind::Asked(_)))
}

fn forward_zone(listing: &Listing<'_>, file: &File, near: &[&Name]) -> Option<Name> {
    let names: FxHashSet<Name> = listing.rows.iter().map(|row| Name::new(row.name)).collect();
    // A domain controller has an address record in the zone that it serves.
    let by_server = listing.rows.iter().filter(|row| row.name == "@" && row.kind == Kind::Ns).find_map(|row| {
        let server = Name::new(words(row.data).next()?);
        server.parent().filter(|_| names.contains(server.first_label()) && row.data.ends_with('.')).map(Name::new)
    });
    let is_above_cluster = |name: &str| name.contains('.') && near.iter().any(|domain| domain.is_within(name));
    let has_names_under =
        |middle: &str| ["api", "api-int", "*.apps"].iter().any(|it| names.contains(&*format!("{it}{middle}")));
    let by_cluster = || {
        let mut zones =
            near.iter().take(64).flat_map(|domain| domain.ancestry().chain([""]).map(move |zone| (domain, zone)));
        let fits = |&(domain, zone): &(&&Name, &str)| match domain[..domain.len() - zone.len()].trim_end_matches('.') {
            "" => has_names_under(""),
            middle => has_names_under(&format!(".{middle}")),
        };
        zones.find(fits).map(|(_, zone)| Name::new(zone))
    };
    let is_only_sign = near.is_empty() || file.name().to_ascii_lowercase().ends_with(".dns");
    let by_name = || in_file_name(file, is_above_cluster);
    by_server.or_else(by_name).or_else(by_cluster).or_else(|| {
        in_file_name(file, |name| {
            is_only_sign && name.contains('.') && !name.starts_with("dns") && !name.contains([' ', '_'])
        })
    })
}

/// The longest ending of the file's stem that begins a word and fits.
fn in_file_name(file: &File, fits: impl Fn(&str) -> bool) -> Option<Name> {
    let name = file.name().to_ascii_lowercase();
    let stem = [".txt", ".csv", ".dns", ".xlsx"].iter().fold(&*name, |stem, ending| stem.trim_end_matches(ending));
    let starts = stem.match_indices(['-', '_', ' ']).map(|(at, _)| at + 1);
    std::iter::once(0).chain(starts).map(|at| &stem[at..]).find(|ending| fits(ending)).map(Name::new)
}

/// The one zone that makes PTR records agree with their targets' addresses. `reversed` has those, by name.
fn reverse_zone(listing: &Listing<'_>, reversed: &FxHashMap<Name, Name>) -> Option<Name> {
    let mut pointers = listing.rows.iter().filter(|row| row.kind == POINTER);
    if pointers.clone().all(|row| row.name.contains(".arpa") || row.name.parse::<std::net::IpAddr>().is_ok()) {
        return Some(Name::new(""));
    }
    let zone_of = |row: &Written<'_>| reversed.get(&Name::new(row.data))?.strip_prefix(row.name)?.strip_prefix('.');
    let mut zones = pointers.by_ref().filter_map(zone_of);
    zones.next().filter(|first| zones.all(|other| other == *first)).map(Name::new)
}
