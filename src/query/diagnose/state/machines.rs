//! What a bundle holds of the site: the install-config, certificates, and each machine's name and network.

use std::net::Ipv4Addr;

use super::facts::{Reading, text};
use super::hosts::GATHERED;
use crate::dialects::cluster::certificates;
use crate::formats::pem;
use crate::formats::yaml::{self, Node};
use crate::source::Sources;

pub(super) const INSTALL_CONFIG: &str = "install-config.yaml";

pub(super) fn network(reading: &mut Reading<'_>) {
    let (file, place) = (reading.file, reading.place);
    let is_of_agent = place.short_path() == file.name();
    let name = if is_of_agent { format!("{GATHERED}network/{}", file.name()) } else { place.short_path().to_owned() };
    reading.keep_text(&name, 0, &file.text);
    let machine = match place.master() {
        Some(master) => format!("the master at {master}"),
        None if is_of_agent => "the gathered host".to_owned(),
        None => return,
    };
    let has_line = |start| file.lines().any(|line| line.text.starts_with(start));
    // `ip route` shows only IPv4.
    let has_ipv4 = place.master().is_some_and(|master| master.parse::<Ipv4Addr>().is_ok());
    let fault = match file.name() {
        "hostname.txt" if file.text.trim().split('.').next() == Some("localhost") => "calls itself localhost",
        "resolv.conf" if !has_line("nameserver") => "has no name server",
        "ip-route.txt" if has_ipv4 && file.text.contains(" dev ") && !has_line("default") => "has no default route",
        _ => return,
    };
    reading.say(file.first_line(), format!("{machine} {fault}"));
}

pub(super) fn sockets(reading: &mut Reading<'_>) {
    let is_api = |line: &str| {
        let words: Vec<&str> = line.split_whitespace().collect();
        matches!(words[..], [_, _, _, own, _, "LISTEN", ..] if own.ends_with(":6443"))
    };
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
    reading.keep_text(INSTALL_CONFIG, reading.file.position(entry.key.span.start()).line, config);
    let sources = Sources::default();
    if let Some(root) = yaml::parse(sources.add(String::new(), config.into())).documents.first() {
        reading.name_cluster([text(root, "metadata.name"), text(root, "baseDomain")]);
    }
}
