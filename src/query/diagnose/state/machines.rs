//! What a bundle holds of the site: the install-config, certificates, and each machine's name and network.

use super::facts::{Reading, SiteFile, text};
use crate::dialects::cluster::certificates;
use crate::formats::pem;
use crate::formats::yaml::{self, Node};
use crate::source::Sources;

const MOST_SITE_FILES: usize = 200;
const SITE_FILE_BYTES: usize = 1 << 20;

/// Keeps a file for the rules.
pub(super) fn keep(reading: &mut Reading<'_>, name: &str, lines_before: usize, bytes: &[u8]) {
    let is_plain = !name.split('/').any(|part| part == "..");
    if is_plain && reading.facts.site_files.len() < MOST_SITE_FILES && bytes.len() <= SITE_FILE_BYTES {
        let file = SiteFile { place: reading.place.clone(), lines_before, bytes: bytes.to_vec() };
        reading.facts.site_files.insert(name.to_owned(), file);
    }
}

pub(super) fn network(reading: &mut Reading<'_>) {
    let (file, place) = (reading.file, reading.place);
    keep(reading, place.short_path(), 0, file.text.as_bytes());
    let Some(master) = place.master() else { return };
    let has_line = |start| file.lines().any(|line| line.text.starts_with(start));
    let fault = match file.name() {
        "hostname.txt" if file.text.trim().split('.').next() == Some("localhost") => "calls itself localhost",
        "resolv.conf" if !has_line("nameserver") => "has no name server",
        // `ip route` shows only IPv4.
        "ip-route.txt" if master.parse::<std::net::Ipv4Addr>().is_ok() && file.text.contains(" dev ") => {
            if has_line("default") {
                return;
            }
            "has no default route"
        }
        _ => return,
    };
    reading.say(file.first_line(), format!("the master at {master} {fault}"));
}

pub(super) fn sockets(reading: &mut Reading<'_>) {
    let is_api = |line: &str| matches!(line.split_whitespace().collect::<Vec<_>>()[..], [_, _, _, own, _, "LISTEN", ..] if own.ends_with(":6443"));
    let text = "the bootstrap machine listens on port 6443, and the API's name gave no answer";
    let line = reading.file.lines().find(|line| is_api(line.text));
    reading.facts.api_listens = line.map(|line| reading.statement(line.span, text.to_owned()));
}

pub(super) fn certificate(reading: &mut Reading<'_>) {
    let first = pem::blocks(&reading.file.text).into_iter().find_map(|block| block.content.ok());
    if let Some(own) = first.and_then(|der| certificates::from_der(reading.file.first_line(), &der))
        && reading.facts.certificate.as_ref().is_none_or(|(.., other)| own.not_after < *other)
    {
        reading.facts.certificate = Some((reading.place.clone(), own.not_before, own.not_after));
    }
}

pub(super) fn cluster_config(reading: &mut Reading<'_>, document: &Node) {
    let maps = document.list_at("items").iter().chain([document]);
    let mut maps = maps.filter(|map| text(map, "metadata.name") == "cluster-config-v1");
    let Some(entry) = maps.find_map(|map| map.get("data")?.entry("install-config")) else { return };
    let config = entry.value.raw().unwrap_or_default();
    keep(reading, "install-config.yaml", reading.file.position(entry.key.span.start()).line, config.as_bytes());
    let sources = Sources::default();
    if let Some(root) = yaml::parse(sources.add(String::new(), config.into())).documents.first() {
        let parts = [text(root, "metadata.name"), text(root, "baseDomain")];
        reading.facts.domain = (!parts.contains(&"")).then(|| parts.join(".").to_ascii_lowercase());
    }
}
