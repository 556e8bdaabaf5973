//! What an install needs: as tables to send on, or as a program's own file.

use std::io::{self, Write};

use super::text::inert;
use crate::query::needs::Requirements;
use crate::site::request::{Monitor, Pool};
use crate::source::secrets;

const PLACEHOLDERS: &str =
    "A value in <angle brackets> is a placeholder; --api-address, --ingress-address and --node fill them in.";

/// The columns of the CSV, which has one table for everything.
const COLUMNS: [&str; 7] = ["site", "kind", "from", "type", "port", "to", "detail"];

/// Rows have the CSV's last five columns. Markdown leaves out a column without a heading.
struct Table {
    title: &'static str,
    kind: &'static str,
    headings: [&'static str; 5],
    rows: Vec<[String; 5]>,
}

fn tables(needs: &Requirements) -> [Table; 6] {
    let records = needs.records.iter().map(|record| {
        [record.name.clone(), record.kind().into(), String::new(), record.value(), record.purpose.clone()]
    });
    let pointers = needs.records.iter().filter_map(|record| {
        Some([record.pointer()?.to_string(), "PTR".into(), String::new(), record.name.clone(), record.purpose.clone()])
    });
    let reservations = needs.reservations.iter().filter(|it| it.mac.is_some());
    let reservations = reservations
        .map(|it| [it.mac_text(), String::new(), String::new(), it.address.to_string(), it.name.to_string()]);
    let flows =
        needs.flows.iter().map(|it| [&it.from, &it.protocol, &it.ports, &it.to, &it.purpose].map(String::clone));
    let hosts = needs.outside_hosts.iter();
    let hosts = hosts.map(|it| [String::new(), String::new(), it.port.clone(), it.host.clone(), it.purpose.clone()]);
    let table = |title, kind, headings, rows| Table { title, kind, headings, rows };
    [
        table("DNS records", "record", ["Name", "Type", "", "Value", "For"], records.chain(pointers).collect()),
        table("DHCP reservations", "reservation", ["MAC", "", "", "Address", "Host name"], reservations.collect()),
        table(
            "Load balancer pools",
            "pool",
            ["Address", "Mode", "Port", "Members, on the same port", "Pool"],
            needs.pools.iter().map(pool).collect(),
        ),
        table(
            "Health monitors",
            "monitor",
            ["Pool", "Probe", "Port", "", "Timing"],
            needs.pools.iter().map(monitor).collect(),
        ),
        table("Firewall flows", "flow", ["From", "Protocol", "Ports", "To", "For"], flows.collect()),
        table("Outside hosts", "outside-host", ["", "", "Port", "Host", "For"], hosts.collect()),
    ]
}

fn pool(pool: &Pool) -> [String; 5] {
    let addresses: Vec<String> = pool.addresses.iter().map(ToString::to_string).collect();
    let members = pool.members.iter().map(|member| {
        let until = if member.is_temporary { " (until the bootstrap is complete)" } else { "" };
        format!("{} {}{until}", member.name.first_label(), member.address)
    });
    let balancing = if pool.is_sticky { "sticky by source address" } else { "no stickiness" };
    let reach = if pool.is_internal { ", for the nodes only" } else { "" };
    [
        addresses.join(", "),
        "TCP passthrough".into(),
        pool.port.to_string(),
        members.collect::<Vec<_>>().join(", "),
        format!("{}: {balancing}{reach}", pool.id),
    ]
}

fn monitor(pool: &Pool) -> [String; 5] {
    let Monitor { path, tls, interval_seconds, failures, passes } = &pool.monitor;
    let probe = match path {
        Some(path) if *tls => format!("HTTPS GET {path}, expect 200, do not verify the certificate"),
        Some(path) => format!("HTTP GET {path}, expect 200"),
        None => "TCP connect".to_owned(),
    };
    let timing = format!("every {interval_seconds} s; down after {failures} failures, up after {passes} passes");
    [pool.id.clone(), probe, pool.port.to_string(), String::new(), timing]
}

fn remarks(needs: &Requirements) -> impl Iterator<Item = &str> {
    needs.has_placeholders().then_some(PLACEHOLDERS).into_iter().chain(needs.remarks.iter().map(String::as_str))
}

pub fn markdown(sites: &[Requirements], out: &mut dyn Write) -> io::Result<()> {
    for (index, needs) in sites.iter().enumerate() {
        let gap = if index == 0 { "" } else { "\n" };
        writeln!(out, "{gap}# What {} needs\n\nInstall: {}.", literal(&needs.site), literal(&needs.install))?;
        for table in tables(needs).iter().filter(|table| !table.rows.is_empty()) {
            let line = |cells: [String; 5]| {
                let shown = cells.into_iter().zip(table.headings).filter(|(_, heading)| !heading.is_empty());
                format!("| {} |", shown.map(|(cell, _)| cell).collect::<Vec<_>>().join(" | "))
            };
            let (headings, rule) = (table.headings.map(str::to_owned), table.headings.map(|_| "---".to_owned()));
            writeln!(out, "\n## {}\n\n{}\n{}", table.title, line(headings), line(rule))?;
            table
                .rows
                .iter()
                .try_for_each(|row| writeln!(out, "{}", line(row.each_ref().map(|cell| literal(cell)))))?;
        }
        if remarks(needs).next().is_some() {
            writeln!(out, "\n## Remarks\n")?;
            remarks(needs).try_for_each(|remark| writeln!(out, "- {}", literal(remark)))?;
        }
    }
    Ok(())
}

pub fn csv(sites: &[Requirements], out: &mut dyn Write) -> io::Result<()> {
    write!(out, "{}\r\n", COLUMNS.join(","))?;
    for needs in sites {
        let mut row = |kind: &str, cells: [&str; 5]| {
            let cells = [needs.site.as_str(), kind].into_iter().chain(cells);
            write!(out, "{}\r\n", cells.map(field).collect::<Vec<_>>().join(","))
        };
        for table in tables(needs) {
            table.rows.iter().try_for_each(|cells| row(table.kind, cells.each_ref().map(String::as_str)))?;
        }
        remarks(needs).try_for_each(|remark| row("remark", ["", "", "", "", remark]))?;
    }
    Ok(())
}

/// A program's file, under a comment that says what it is for. Each of `lines` stays one line.
pub fn file(
    needs: &Requirements,
    comment: char,
    notes: &[String],
    lines: &[String],
    out: &mut dyn Write,
) -> io::Result<()> {
    let title = format!("For {}: {}.", needs.site, needs.install);
    let mut heading = [title.as_str()].into_iter().chain(notes.iter().map(String::as_str)).chain(remarks(needs));
    heading.try_for_each(|line| writeln!(out, "{comment} {}", plain(line)))?;
    writeln!(out)?;
    bare_file(lines, out)
}

/// For a format without comments.
pub fn bare_file(lines: &[String], out: &mut dyn Write) -> io::Result<()> {
    lines.iter().try_for_each(|line| writeln!(out, "{}", plain(line)))
}

fn plain(text: &str) -> String {
    inert(&secrets::scrub(text)).into_owned()
}

/// Text that Markdown shows as it is.
fn literal(text: &str) -> String {
    let escape = |c: char| "\\`*_[]<>|&~$#".contains(c).then_some('\\').into_iter().chain([c]);
    plain(text).chars().flat_map(escape).collect()
}

/// A CSV field that no spreadsheet takes for a formula.
fn field(text: &str) -> String {
    let text = plain(text);
    let text = if text.trim_start().starts_with(['=', '+', '-', '@']) { format!("'{text}") } else { text };
    if text.contains([',', ';', '"']) { format!("\"{}\"", text.replace('"', "\"\"")) } else { text }
}
