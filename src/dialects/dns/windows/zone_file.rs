//! Exported zones and the listings of `dnscmd`, which are written like zone files.

use super::listing::{Export, Extent, Kind, Listing, Written};
use crate::finding::Defect;
use crate::formats::zone::{self, Entry};
use crate::site::Name;
use crate::site::dns::RecordType;

/// The zone that a comment at the top names.
pub(super) fn stated_zone(opening: &str) -> Option<&str> {
    let comments = opening.lines().take(8).filter_map(|line| line.strip_prefix(';'));
    comments.map(str::trim).find_map(|comment| match comment.split_ascii_whitespace().collect::<Vec<_>>()[..] {
        ["Database", "file", .., "in", "zone", zone] | ["Database", "file", .., "for", zone, "zone."] => Some(zone),
        ["Zone:", zone] if opening.contains(";  Server:") => Some(zone),
        _ => None,
    })
}

/// The zone and the node of a `dnscmd /EnumRecords` or `/ZonePrint` command, and whether it is the second.
pub(super) fn command(line: &str) -> Option<(Option<Name>, Option<Name>, bool)> {
    line.contains('/').then_some(())?;
    let line = line.to_ascii_lowercase();
    let mut words = line.split_once("dnscmd")?.1.split_ascii_whitespace().skip_while(|word| !word.starts_with('/'));
    let is_whole = words.next().filter(|word| ["/enumrecords", "/zoneprint"].contains(word))? == "/zoneprint";
    let zone = words.next().map(|zone| Name::new(zone.trim_matches('"')));
    let node = words.next().filter(|node| !is_whole && !["@", "."].contains(node)).zip(zone.as_ref());
    let node = node.map(|(node, zone)| if node.ends_with('.') { Name::new(node) } else { zone.child(node) });
    Some((zone, node, is_whole))
}

pub(super) fn read(export: &mut Export<'_>) {
    let file = export.file;
    let new = |span, zone, node, extent| Listing { node, is_zone_file: true, ..Listing::new(span, zone, extent) };
    let mut listing = new(file.first_line(), stated_zone(file.opening()).map(Name::new), None, Extent::Unstated);
    let (mut owner, mut is_transcript) = ("@", false);
    let last_bracket = file.text.rfind(')');
    for mut entry in zone::entries(&file.text) {
        let (first, span) = (entry.words[0], file.span_of(entry.words[0]));
        entry.words.retain(|word| !word.starts_with('[') || !word.ends_with(']'));
        if entry.words.is_empty() {
            continue;
        }
        let written = written(&entry, &mut owner, &file.text);
        let is_whole = |own: &Written<'_>| {
            own.kind != Kind::Asked(RecordType::A) || own.data.parse::<std::net::Ipv4Addr>().is_ok()
        };
        let is_last = entry.end >= file.text.len() || (entry.unbalanced == Some("(") && last_bracket < Some(entry.end));
        if is_last && !is_transcript && !written.as_ref().is_some_and(is_whole) {
            let defect =
                Defect::of("file/cut-short", format!("{} is cut short", file.name()), span, "this record is not whole");
            export.defects.push(defect.help("What follows is unknown. Export or copy the file again."));
            listing.extent = Extent::Part("the export is cut short");
            break;
        } else if let Some(written) = written {
            listing.rows.push(written);
        } else if let Some((zone, node, is_whole)) = command(file.slice(file.vicinity(span.start()))) {
            let extent =
                if is_whole { Extent::Unstated } else { Extent::Part("`dnscmd /EnumRecords` lists only one level") };
            export.listings.push(std::mem::replace(&mut listing, new(span, zone, node, extent)));
            is_transcript = true;
        } else if ["Returned", "Command"].contains(&first) {
            is_transcript = true;
        } else if entry.is_directive("$ORIGIN") {
            let origin = entry.words.get(1).filter(|word| word.ends_with('.')).map(|word| Name::new(word));
            let extent = if origin.is_some() { listing.extent } else { Extent::Part("its `$ORIGIN` is not followed") };
            let next = new(listing.span, listing.zone.clone().or(origin.clone()), origin, extent);
            export.listings.push(std::mem::replace(&mut listing, next));
        } else if !is_transcript && !entry.is_directive("$TTL") && !matches!(listing.extent, Extent::Part(_)) {
            let defect = Defect::of("windows-dns/unread-line", "this line is not understood as a record", span, "here");
            export.defects.push(defect.help("Nothing is reported as missing from this zone. Export the zone again."));
            listing.extent = Extent::Part("a line of the zone is not understood");
        }
    }
    export.listings.push(listing);
    export.listings.retain(|listing| !listing.rows.is_empty());
}

/// `name [TTL] [IN] type data`. An indented record has the name of the one before it.
fn written<'a>(entry: &Entry<'a>, owner: &mut &'a str, text: &'a str) -> Option<Written<'a>> {
    let (name, rest) =
        if entry.is_indented { (*owner, &entry.words[..]) } else { (*entry.words.first()?, &entry.words[1..]) };
    let at = rest.iter().take(3).position(|word| *word != "IN" && !word.starts_with(|c: char| c.is_ascii_digit()))?;
    let kind = Kind::of(rest[at]).filter(|_| entry.unbalanced.is_none() && !name.starts_with('$'))?;
    let is_type = kind != Kind::Other || !rest[at].contains(char::is_lowercase);
    let (first, last) = (rest.get(at + 1).filter(|_| is_type)?, rest.last()?);
    let offset = |word: &str| word.as_ptr().addr() - text.as_ptr().addr();
    *owner = name;
    Some(Written { name, kind, data: &text[offset(first)..offset(last) + last.len()] })
}
