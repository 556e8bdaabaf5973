//! `preshift show` for people: tables of what was understood.

use std::io::{self, Write};

use super::table;
use super::text::inert;
use crate::infer::overview::{MachineOverview, NameOverview, NodeOverview, ServiceOverview, SiteOverview};

pub(super) const NODE_HEADINGS: [&str; 8] = ["NODE", "ROLE", "WHY", "ADDRESS", "MAC", "HOST NAME", "PTR", "POOLS"];

pub(super) const MACHINE_HEADINGS: [&str; 4] = ["OTHER MACHINE", "JOBS", "ADDRESS", "AT"];

pub fn write(sites: &[SiteOverview], out: &mut dyn Write) -> io::Result<()> {
    for (index, site) in sites.iter().enumerate() {
        writeln!(out, "{}{}", if index > 0 { "\n" } else { "" }, inert(&site.name))?;
        let evidence = if site.release_evidence.is_empty() {
            String::new()
        } else {
            format!(" ({})", site.release_evidence.join("; "))
        };
        writeln!(out, "release: {}{}", site.release, inert(&evidence))?;
        writeln!(out, "method: {} ({})", site.method, site.method_evidence)?;
        let nodes: Vec<_> = site.nodes.iter().map(node_row).collect();
        let names: Vec<_> = site.names.iter().map(name_row).collect();
        let services: Vec<_> = site.services.iter().flat_map(service_rows).collect();
        let files: Vec<_> = site.files.iter().map(|file| [file.path.clone(), file.reason.clone()]).collect();
        section(["FILE", "WHY IT IS IN THE SITE"], &files, out)?;
        section(NODE_HEADINGS, &nodes, out)?;
        section(MACHINE_HEADINGS, &site.machines.iter().map(machine_row).collect::<Vec<_>>(), out)?;
        section(["NAME", "LEADS TO", "AT"], &names, out)?;
        section(["SERVICE", "PORT", "POOL", "MEMBERS", "AT"], &services, out)?;
    }
    Ok(())
}

fn section<const N: usize>(headings: [&str; N], rows: &[[String; N]], out: &mut dyn Write) -> io::Result<()> {
    if !rows.is_empty() {
        writeln!(out)?;
    }
    table::write(headings, rows, out)
}

fn joined<T: ToString>(items: &[T]) -> String {
    items.iter().map(ToString::to_string).collect::<Vec<_>>().join(", ")
}

fn with_source(value: Option<String>, source: Option<&str>) -> String {
    match (value, source) {
        (Some(value), Some(source)) => format!("{value} ({source})"),
        (value, _) => value.unwrap_or_default(),
    }
}

pub(super) fn node_row(node: &NodeOverview) -> [String; 8] {
    [
        node.name.clone(),
        joined(&node.roles),
        node.role_evidence.clone(),
        with_source(node.address.map(|address| address.to_string()), node.address_source),
        joined(&node.macs),
        with_source(node.hostname.clone(), node.hostname_source),
        joined(&node.ptr),
        joined(&node.pools),
    ]
}

pub(super) fn machine_row(machine: &MachineOverview) -> [String; 4] {
    let doubt = machine.evidence.is_none().then_some("only its clients name it");
    let addresses = with_source(Some(joined(&machine.addresses)), doubt);
    [
        machine.name.clone().unwrap_or("?".to_owned()),
        joined(&machine.jobs),
        addresses,
        machine.at.clone().unwrap_or_default(),
    ]
}

fn name_row(name: &NameOverview) -> [String; 3] {
    let leads_to = if name.addresses.is_empty() { name.status.to_owned() } else { joined(&name.addresses) };
    let is_news = !name.stated_addresses.is_empty() && name.stated_addresses != name.addresses;
    let stated = format!("should be {}", joined(&name.stated_addresses));
    let leads_to = with_source(Some(leads_to), is_news.then_some(&stated));
    [name.name.clone(), leads_to, name.at.clone().unwrap_or_default()]
}

fn service_rows(service: &ServiceOverview) -> Vec<[String; 5]> {
    let row =
        |pool: String, members: String, at: String| [service.id.clone(), service.port.to_string(), pool, members, at];
    match service.pools.is_empty() {
        true => vec![row("none found".to_owned(), String::new(), String::new())],
        false => service.pools.iter().map(|pool| row(pool.name.clone(), pool.leads_to(), pool.at.clone())).collect(),
    }
}
