//! agent-config.yaml.

#[cfg(test)]
mod tests;

use std::sync::LazyLock;

use super::assisted_service::role_named;
use super::installer::{self, Keywords};
use crate::dialects::host::nmstate;
use crate::dialects::{Dialect, Document, Stage};
use crate::finding::Defect;
use crate::formats::head::{FileHead, Recognition};
use crate::formats::schema::Schema;
use crate::formats::yaml::{self, Node};
use crate::policy::agent::AGENT;
use crate::site::Facts;
use crate::site::agent::{AgentConfig, Card, Wiring, parse_mac};
use crate::site::install_config::Field;
use crate::site::machine::{Machine, Witness};
use crate::site::release::ReleaseHint;
use crate::source::{File, Spanned, embedded, placeholder, spelling};

const KIND: &str = "agent-config";

pub const DIALECTS: &[Dialect] = &[Dialect {
    kind: KIND,
    stage: Stage::Clusters,
    recognise,
    load: |files, _| Document::of_each(files, |file| Some(load(file))),
    template_signs: &["rendezvousIP"],
    name_words: &["agent"],
    ..Dialect::DEFAULT
}];

static SCHEMA: LazyLock<Schema<Keywords>> =
    LazyLock::new(|| Schema::built_in(embedded!("schemas/agent-config.schema.json")));

fn recognise(head: &FileHead<'_>) -> Recognition {
    let is_named = matches!(head.name.as_str(), "agent-config.yaml" | "agent-config.yml");
    let is_telling = || ["rendezvous", "networkConfig", "AgentConfig"].iter().any(|word| head.contains(word));
    let is_significant = |line: &&&str| {
        let is_tag = line.starts_with('%') || ["{{", "{%", "{#"].iter().any(|tag| line.starts_with(tag));
        !is_tag && !placeholder::opens_with_hole(line) && !matches!(**line, "---" | "{")
    };
    // Notes and scripts hold pasted copies, and Ansible variables borrow the keys.
    let opening = head.lines.iter().find(is_significant).and_then(|line| line.split_once(':'));
    let opens_as_map = opening.is_some_and(|(key, _)| !key.trim_start_matches(['-', '{', ' ']).trim().contains(' '));
    if !is_named && (head.name.ends_with(".md") || !opens_as_map || !is_telling()) {
        return Recognition::No;
    }
    let documents = yaml::outline(head.file);
    let value_of = |key: &str| {
        let entry = documents.iter().flat_map(Node::entries).find(|entry| entry.key.value.eq_ignore_ascii_case(key))?;
        Some(entry.value.raw().unwrap_or_default())
    };
    let is_versioned = value_of("apiVersion").is_some_and(|version| !version.contains('/'));
    let has_own_keys = value_of("rendezvousIP").or_else(|| value_of("hosts")).is_some();
    match value_of("kind") {
        _ if ["spec", "data", "baseDomain"].iter().any(|key| value_of(key).is_some()) && !has_own_keys => {
            Recognition::No
        }
        Some("AgentConfig") if opens_as_map && (is_versioned || has_own_keys) => Recognition::Certain,
        kind if opens_as_map
            && is_versioned
            && has_own_keys
            && kind.is_none_or(|kind| spelling::nearest(kind, ["AgentConfig"]).is_some()) =>
        {
            Recognition::Likely
        }
        // Monitoring agents, too, have files of this name.
        _ if is_named && (has_own_keys && head.contains("macAddress") || is_telling() || head.lines.is_empty()) => {
            Recognition::ByName
        }
        _ => Recognition::No,
    }
}

fn load(file: &File) -> Document {
    let mut document = Document::new(file, KIND);
    let facts = &mut document.facts;
    let help = "openshift-install stops at its missing `apiVersion`. Fill the file in, or remove it.";
    let config = match installer::first_document(file, KIND, help) {
        Ok(root) => convert(file, root, facts),
        Err(defect) => unread(file, defect, facts),
    };
    let evidence = "the agent-based installer".to_owned();
    facts.release_hints.push(ReleaseHint { span: config.span, range: AGENT.releases, named: None, evidence });
    facts.release_hints.extend(config.decoded.release_hints());
    facts.agent_configs.push(config);
    document
}

/// A file that does not parse still shows how the cluster is installed.
fn unread(file: &File, defect: Defect, facts: &mut Facts) -> AgentConfig {
    let (span, line) = (file.first_line(), installer::stand_in_line(file, &defect));
    if line.is_none() && !placeholder::is_unrendered(&file.text) {
        facts.defects.push(defect);
    }
    AgentConfig { span, decoded: installer::unread(span, line), wirings: Vec::new(), adds_nodes: false }
}

pub(super) fn convert(file: &File, root: Node, facts: &mut Facts) -> AgentConfig {
    let Spanned { span, value: decoded } = installer::decode(file, root, &SCHEMA);
    let mut config = AgentConfig { span, decoded, wirings: Vec::new(), adds_nodes: false };
    let mut wirings = Vec::new();
    for (index, host) in config.hosts().enumerate().filter(|(_, host)| !host.is_unknown()) {
        let cards = cards(host.at("interfaces"));
        let mut machine = machine(host, &cards);
        if let Some(network) = host.at("networkConfig").node {
            let outcome = nmstate::read(file, network, &mut machine, &mut facts.defects);
            let name = host.at("hostname").text().map_or_else(|| format!("host {}", index + 1), str::to_owned);
            wirings.push(Wiring { host: name, cards, ports: outcome.ports, is_whole: outcome.is_whole });
        }
        facts.machines.push(machine);
    }
    if config.decoded.is_partial {
        facts.defects.clear();
        wirings.iter_mut().for_each(|wiring| wiring.is_whole = false);
        let networkings = facts.machines.iter_mut().filter_map(|machine| machine.networking.as_mut());
        networkings.for_each(|networking| networking.complete = false);
    }
    config.wirings = wirings;
    config
}

fn cards(interfaces: Field<'_>) -> Vec<Card> {
    let card = |interface: Field<'_>| {
        let mac = interface.at("macAddress");
        let known = mac.text().and_then(parse_mac).filter(|mac| !mac.is_blank());
        Card { name: interface.at("name").owned(), mac: mac.span().holding(known) }
    };
    interfaces.items().map(card).collect()
}

fn machine(host: Field<'_>, cards: &[Card]) -> Machine {
    let (hostname, role) = (host.at("hostname"), host.at("role"));
    Machine {
        hostname: hostname.is_set().then(|| hostname.owned()),
        roles: role.text().and_then(role_named).map(|known| role.span().holding(known)).into_iter().collect(),
        macs: cards.iter().filter_map(|card| card.mac.into_known()).collect(),
        ..Machine::new(Witness::Installer, hostname.span())
    }
}
