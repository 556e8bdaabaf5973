//! A site as SVG: names lead to addresses, those to pools, and those to nodes.

use std::io::{self, Write};
use std::net::IpAddr;

use crate::check::ReportedFinding;
use crate::finding::Severity;
use crate::infer::overview::{PoolOverview, ServiceOverview, SiteOverview};
use crate::report::text::markup;

/// The heading, left edge and width of each column.
const COLUMNS: [(&str, usize, usize); 4] =
    [("Names", 2, 236), ("Load balancer or VIP", 288, 150), ("Pools", 488, 190), ("Nodes", 788, 190)];
const NAMES: usize = 0;
const ADDRESSES: usize = 1;
const POOLS: usize = 2;
const NODES: usize = 3;
const WIDTH: usize = 980;
const HEADING: usize = 24;
const ROW: usize = 52;
const BOX: usize = 42;
/// The average width of a character, for cutting text to its box.
const GLYPH: usize = 7;

/// A column and a row.
type Cell = (usize, usize);

struct Block {
    title: String,
    detail: String,
    fault: Option<Severity>,
}

struct Link {
    from: Cell,
    to: Cell,
    fault: Option<Severity>,
    /// It should be there, and is not.
    is_missing: bool,
}

struct Picture<'p> {
    site: &'p SiteOverview,
    findings: &'p [&'p ReportedFinding],
    columns: [Vec<Block>; 4],
    links: Vec<Link>,
}

pub(super) fn write(site: &SiteOverview, findings: &[&ReportedFinding], out: &mut dyn Write) -> io::Result<()> {
    let mut picture = Picture { site, findings, columns: Default::default(), links: Vec::new() };
    let addresses = picture.add_names();
    picture.add_nodes();
    site.services.iter().for_each(|service| picture.add_service(service, &addresses));
    picture.draw(out)
}

fn labels(finding: &ReportedFinding, place: &str) -> bool {
    finding
        .labels
        .iter()
        .any(|label| place.strip_prefix(&label.path).is_some_and(|line| line == format!(":{}", label.line)))
}

impl Picture<'_> {
    /// The worst finding of a family that points at all of these places.
    fn fault_at(&self, families: &[&str], places: &[&str]) -> Option<Severity> {
        let of_family =
            self.findings.iter().filter(|finding| families.iter().any(|family| finding.rule.starts_with(family)));
        of_family
            .filter(|finding| places.iter().all(|place| labels(finding, place)))
            .map(|finding| finding.severity)
            .max()
    }

    fn add(&mut self, column: usize, title: String, detail: String, fault: Option<Severity>) -> Cell {
        self.columns[column].push(Block { title, detail, fault });
        (column, self.columns[column].len() - 1)
    }

    /// Returns the addresses in the order of their rows.
    fn add_names(&mut self) -> Vec<IpAddr> {
        let mut addresses = Vec::new();
        for name in &self.site.names {
            let named = self.findings.iter().filter(|finding| finding.message.contains(&name.name));
            let fault = named.map(|finding| finding.severity).max();
            let detail = match name.status {
                "none" => "does not resolve",
                "unknown" => "not in these files",
                _ => name.at.as_deref().unwrap_or_default(),
            };
            let from = self.add(NAMES, name.name.clone(), detail.to_owned(), fault);
            for address in &name.addresses {
                if !addresses.contains(address) {
                    addresses.push(*address);
                    self.add(ADDRESSES, address.to_string(), String::new(), None);
                }
                let row = addresses.iter().position(|own| own == address).unwrap_or_default();
                self.links.push(Link { from, to: (ADDRESSES, row), fault, is_missing: false });
            }
        }
        addresses
    }

    fn add_nodes(&mut self) {
        for node in &self.site.nodes {
            let places = [Some(&node.at), node.address_at.as_ref()];
            let fault = places
                .into_iter()
                .flatten()
                .filter_map(|at| self.fault_at(&["dns/", "address/", "boot/", "host/"], &[at]))
                .max();
            let address = node.address.map(|address| format!("{address}, ")).unwrap_or_default();
            self.add(NODES, node.name.clone(), format!("{address}{}", node.role), fault);
        }
    }

    fn add_service(&mut self, service: &ServiceOverview, addresses: &[IpAddr]) {
        let mut cells: Vec<Cell> = service.pools.iter().map(|pool| self.add_pool(service, pool)).collect();
        if cells.is_empty() {
            let about_port = self.findings.iter().filter(|finding| {
                finding.rule.starts_with("lb/") && finding.message.contains(&format!("port {}", service.port))
            });
            let fault = about_port.map(|finding| finding.severity).max();
            let detail = if fault.is_some() { "leads nowhere" } else { "not in these files" };
            cells.push(self.add(POOLS, format!("port {}", service.port), detail.to_owned(), fault));
        }
        let name = self.site.names.iter().find(|name| Some(&name.name) == service.name.as_ref());
        let rows = name
            .into_iter()
            .flat_map(|name| &name.addresses)
            .filter_map(|address| addresses.iter().position(|own| own == address));
        for row in rows {
            self.links.extend(cells.iter().map(|&to| Link {
                from: (ADDRESSES, row),
                to,
                fault: None,
                is_missing: false,
            }));
        }
    }

    fn add_pool(&mut self, service: &ServiceOverview, pool: &PoolOverview) -> Cell {
        let of_members = pool.members.iter().filter_map(|member| self.fault_at(&["lb/"], &[&member.at]));
        let fault = of_members.chain(self.fault_at(&["lb/"], &[&pool.at])).max();
        let from = self.add(POOLS, format!("port {}", service.port), pool.name.clone(), fault);
        for (row, node) in self.site.nodes.iter().enumerate() {
            let link = match pool
                .members
                .iter()
                .find(|member| member.takes_traffic() && member.node.as_ref() == Some(&node.name))
            {
                Some(member) => {
                    Link { from, to: (NODES, row), fault: self.fault_at(&["lb/"], &[&member.at]), is_missing: false }
                }
                None => {
                    let places = [Some(&node.at), node.address_at.as_ref()].into_iter().flatten();
                    let fault = places
                        .filter_map(|at| self.fault_at(&["lb/missing-member", "lb/schedulable"], &[&pool.at, at]))
                        .max();
                    Link { from, to: (NODES, row), fault, is_missing: true }
                }
            };
            self.links.extend(Some(link).filter(|link| !link.is_missing || link.fault.is_some()));
        }
        from
    }

    fn draw(mut self, out: &mut dyn Write) -> io::Result<()> {
        let rows = self.columns.iter().map(Vec::len).max().unwrap_or_default();
        if rows == 0 {
            return Ok(());
        }
        // Broken links are drawn last, on top.
        self.links.sort_by_key(|link| link.fault);
        let top = |(column, row): Cell| HEADING + (rows - self.columns[column].len()).min(8) * ROW / 2 + row * ROW;
        let class = |fault: Option<Severity>| fault.map_or("", Severity::name);
        writeln!(
            out,
            r#"<div class="wide"><svg viewBox="0 0 {WIDTH} {}" role="img" aria-label="How names lead to nodes">"#,
            HEADING + rows * ROW
        )?;
        for link in &self.links {
            let (x1, x2) = (COLUMNS[link.from.0].1 + COLUMNS[link.from.0].2, COLUMNS[link.to.0].1);
            let (y1, y2, middle) = (top(link.from) + BOX / 2, top(link.to) + BOX / 2, (x1 + x2) / 2);
            let missing = if link.is_missing { " missing" } else { "" };
            writeln!(
                out,
                r#"<path class="{}{missing}" d="M{x1} {y1}C{middle} {y1} {middle} {y2} {x2} {y2}"/>"#,
                class(link.fault)
            )?;
            if link.fault.is_some() {
                writeln!(
                    out,
                    r#"<text class="cross {}" x="{middle}" y="{}">×</text>"#,
                    class(link.fault),
                    (y1 + y2) / 2 + 8
                )?;
            }
        }
        for (column, (blocks, (heading, left, width))) in
            self.columns.iter().zip(COLUMNS).enumerate().filter(|(_, (blocks, _))| !blocks.is_empty())
        {
            writeln!(out, r#"<text class="heading" x="{left}" y="14">{heading}</text>"#)?;
            let cut = |text: &str| match text.char_indices().nth(width / GLYPH - 2) {
                Some((at, _)) => markup(&text[..at]) + "…",
                None => markup(text),
            };
            for (row, Block { title, detail, fault }) in blocks.iter().enumerate() {
                let (x, y) = (left + 8, top((column, row)));
                let baseline = y + if detail.is_empty() { 26 } else { 18 };
                write!(
                    out,
                    r#"<g class="{}"><title>{}</title><rect x="{left}" y="{y}" width="{width}" height="{BOX}" rx="5"/>"#,
                    class(*fault),
                    markup(title)
                )?;
                writeln!(
                    out,
                    r#"<text x="{x}" y="{baseline}">{}</text><text class="detail" x="{x}" y="{}">{}</text></g>"#,
                    cut(title),
                    y + 34,
                    cut(detail)
                )?;
            }
        }
        writeln!(out, "</svg></div>")
    }
}
