//! A site as SVG: names lead to addresses, those to pools, and those to nodes.

use std::io::{self, Write};
use std::net::IpAddr;

use textwrap::core::Word;
use textwrap::{Options, WordSeparator, WordSplitter};

use crate::check::ReportedFinding;
use crate::finding::{Severity, Subject};
use crate::infer::overview::{PoolOverview, ServiceOverview, SiteOverview};
use crate::report::text::{inert, markup};
use crate::source::SortOn;
use crate::source::spelling::and_list;
use crate::source::words::clipped;

/// The heading, left edge and width of each column.
const COLUMNS: [(&str, usize, usize); 4] =
    [("Names", 2, 250), ("VIPs and other machines", 294, 152), ("Pools", 488, 180), ("Nodes", 758, 220)];
const NAMES: usize = 0;
const ADDRESSES: usize = 1;
const POOLS: usize = 2;
const NODES: usize = 3;
const WIDTH: usize = 980;
const HEADING: usize = 24;
const LINE: usize = 15;
const PADDING: usize = 7;
const GAP: usize = 10;
/// The width of a character, in tenths. The font is monospaced, so that text can be fitted to its box.
const GLYPH: usize = 73;
/// In characters; no name in DNS is longer.
const LONGEST_TEXT: usize = 253;
/// A short column is centred beside a long one, but no lower than this.
const LOWEST_START: usize = 200;

/// A column and a row.
type Cell = (usize, usize);

struct Block {
    title: String,
    /// The class and text of each line.
    lines: Vec<(&'static str, String)>,
    /// From the top of its column.
    top: usize,
    severity: Option<Severity>,
}

impl Block {
    fn height(&self) -> usize {
        self.lines.len() * LINE + 2 * PADDING
    }
}

struct Link {
    from: Cell,
    to: Cell,
    severity: Option<Severity>,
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
    picture.add_machines(&addresses);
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

/// Breaks a name, an address or a path into lines, after its punctuation where it can.
fn wrapped(text: String, width: usize) -> Vec<String> {
    fn parts(text: &str) -> Box<dyn Iterator<Item = Word<'_>> + '_> {
        Box::new(text.split_inclusive(['.', '-', '_', '/', ':', ' ']).map(Word::from))
    }
    let options = Options::new((width - 2 * PADDING) * 10 / GLYPH)
        .word_separator(WordSeparator::Custom(parts))
        .word_splitter(WordSplitter::NoHyphenation);
    let text = clipped(text, LONGEST_TEXT);
    textwrap::wrap(&inert(&text), options).iter().filter(|line| !line.is_empty()).map(|line| markup(line)).collect()
}

fn height(column: &[Block]) -> usize {
    column.last().map_or(0, |last| last.top + last.height() + GAP)
}

impl Picture<'_> {
    /// The worst finding of these families that points at a place.
    fn worst_at(&self, families: &[&str], place: &str) -> Option<Severity> {
        let of_family =
            self.findings.iter().filter(|finding| families.iter().any(|family| finding.rule.starts_with(family)));
        of_family.filter(|finding| labels(finding, place)).map(|finding| finding.severity).max()
    }

    fn about(&self, subject: Subject) -> impl Iterator<Item = &ReportedFinding> {
        self.findings.iter().copied().filter(move |finding| finding.subjects.contains(&subject))
    }

    fn add(&mut self, column: usize, title: String, detail: String, severity: Option<Severity>) -> Cell {
        let lines = [("name", title.clone()), ("detail", detail)]
            .into_iter()
            .flat_map(|(class, text)| wrapped(text, COLUMNS[column].2).into_iter().map(move |line| (class, line)));
        let top = height(&self.columns[column]);
        self.columns[column].push(Block { title, lines: lines.collect(), top, severity });
        (column, self.columns[column].len() - 1)
    }

    /// Returns the addresses in the order of their rows.
    fn add_names(&mut self) -> Vec<IpAddr> {
        let mut addresses = Vec::new();
        for name in &self.site.names {
            let severity = self.about(Subject::name(&name.name)).map(|finding| finding.severity).max();
            let detail = match name.status {
                "none" => "does not resolve",
                "unknown" => "not in these files",
                _ => name.at.as_deref().unwrap_or_default(),
            };
            let from = self.add(NAMES, name.name.clone(), detail.to_owned(), severity);
            for address in &name.addresses {
                if !addresses.contains(address) {
                    addresses.push(*address);
                    let holder = self.site.machines.iter().find(|machine| machine.addresses.contains(address));
                    let name = holder.and_then(|machine| machine.name.clone());
                    self.add(ADDRESSES, address.to_string(), name.unwrap_or_default(), None);
                }
                let row = addresses.iter().position(|own| own == address).unwrap_or_default();
                self.links.push(Link { from, to: (ADDRESSES, row), severity, is_missing: false });
            }
        }
        addresses
    }

    /// The other machines, below the addresses that the names lead to.
    fn add_machines(&mut self, shown: &[IpAddr]) {
        for machine in
            self.site.machines.iter().filter(|machine| !machine.addresses.iter().any(|own| shown.contains(own)))
        {
            let severity = machine.at.as_ref().and_then(|at| self.worst_at(&["address/", "dns/"], at));
            let title = machine.addresses.first().map(ToString::to_string).unwrap_or_default();
            self.add(ADDRESSES, title, and_list(&machine.jobs), severity);
        }
    }

    fn add_nodes(&mut self) {
        for node in &self.site.nodes {
            let places = [Some(&node.at), node.address_at.as_ref()];
            let severity = places
                .into_iter()
                .flatten()
                .filter_map(|at| self.worst_at(&["dns/", "address/", "boot/", "host/"], at))
                .max();
            let address = node.address.map(|address| format!("{address}, ")).unwrap_or_default();
            self.add(NODES, node.name.clone(), format!("{address}{}", node.role), severity);
        }
    }

    fn add_service(&mut self, service: &ServiceOverview, addresses: &[IpAddr]) {
        let mut cells: Vec<Cell> = service.pools.iter().map(|pool| self.add_pool(service, pool)).collect();
        if cells.is_empty() {
            let severity = self.about(Subject::Port(service.port)).map(|finding| finding.severity).max();
            let detail = if severity.is_some() { "leads nowhere" } else { "not in these files" };
            cells.push(self.add(POOLS, format!("port {}", service.port), detail.to_owned(), severity));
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
                severity: None,
                is_missing: false,
            }));
        }
    }

    fn add_pool(&mut self, service: &ServiceOverview, pool: &PoolOverview) -> Cell {
        let of_members = pool.members.iter().filter_map(|member| self.worst_at(&["lb/"], &member.at));
        let severity = of_members.chain(self.worst_at(&["lb/"], &pool.at)).max();
        let from = self.add(POOLS, format!("port {}", service.port), pool.name.clone(), severity);
        for (row, node) in self.site.nodes.iter().enumerate() {
            let link = match pool
                .members
                .iter()
                .find(|member| member.takes_traffic() && member.node.as_ref() == Some(&node.name))
            {
                Some(member) => {
                    Link { from, to: (NODES, row), severity: self.worst_at(&["lb/"], &member.at), is_missing: false }
                }
                None => {
                    let left_out = self.about(Subject::Node(node.name.clone())).filter(|it| labels(it, &pool.at));
                    let severity = left_out.map(|finding| finding.severity).max();
                    Link { from, to: (NODES, row), severity, is_missing: true }
                }
            };
            self.links.extend(Some(link).filter(|link| !link.is_missing || link.severity.is_some()));
        }
        from
    }

    fn draw(mut self, out: &mut dyn Write) -> io::Result<()> {
        let tallest = self.columns.iter().map(|column| height(column)).max().unwrap_or_default();
        if tallest == 0 {
            return Ok(());
        }
        // Broken links are drawn last, on top.
        self.links.sort_on(|link| link.severity);
        let top = |(column, row): Cell| {
            HEADING + ((tallest - height(&self.columns[column])) / 2).min(LOWEST_START) + self.columns[column][row].top
        };
        let centre = |(column, row): Cell| top((column, row)) + self.columns[column][row].height() / 2;
        let class = |severity: Option<Severity>| severity.map_or("", Severity::name);
        writeln!(
            out,
            r#"<div class="wide"><svg viewBox="0 0 {WIDTH} {}" role="img" aria-label="How names lead to nodes">"#,
            HEADING + tallest
        )?;
        for link in &self.links {
            let (x1, x2) = (COLUMNS[link.from.0].1 + COLUMNS[link.from.0].2, COLUMNS[link.to.0].1);
            let (y1, y2, middle) = (centre(link.from), centre(link.to), (x1 + x2) / 2);
            let missing = if link.is_missing { " missing" } else { "" };
            writeln!(
                out,
                r#"<path class="{}{missing}" d="M{x1} {y1}C{middle} {y1} {middle} {y2} {x2} {y2}"/>"#,
                class(link.severity)
            )?;
            if link.severity.is_some() {
                writeln!(
                    out,
                    r#"<text class="cross {}" x="{middle}" y="{}">×</text>"#,
                    class(link.severity),
                    (y1 + y2) / 2 + 8
                )?;
            }
        }
        for (column, (blocks, (heading, left, width))) in
            self.columns.iter().zip(COLUMNS).enumerate().filter(|(_, (blocks, _))| !blocks.is_empty())
        {
            writeln!(out, r#"<text class="heading" x="{left}" y="14">{heading}</text>"#)?;
            for (row, block) in blocks.iter().enumerate() {
                let (x, y) = (left + PADDING, top((column, row)));
                write!(
                    out,
                    r#"<g class="{}"><title>{}</title><rect x="{left}" y="{y}" width="{width}" height="{}" rx="5"/>"#,
                    class(block.severity),
                    markup(&block.title),
                    block.height()
                )?;
                for (index, (class, line)) in block.lines.iter().enumerate() {
                    let baseline = y + PADDING + index * LINE + LINE * 3 / 4;
                    write!(out, r#"<text class="{class}" x="{x}" y="{baseline}">{line}</text>"#)?;
                }
                writeln!(out, "</g>")?;
            }
        }
        writeln!(out, "</svg></div>")
    }
}

#[cfg(test)]
mod tests {
    use crate::infer::overview::SiteOverview;
    use crate::testing::Lab;

    fn drawn(lab: &Lab) -> String {
        let (report, mut svg) = (lab.check(), Vec::new());
        super::write(&lab.install(SiteOverview::of), &Vec::from_iter(&report.findings), &mut svg).unwrap();
        String::from_utf8(svg).unwrap()
    }

    /// The boxes that are drawn as errors.
    fn broken(svg: &str) -> Vec<&str> {
        svg.lines()
            .filter_map(|line| Some(line.strip_prefix(r#"<g class="error"><title>"#)?.split_once('<')?.0))
            .collect()
    }

    #[test]
    fn each_port_that_is_not_bound_leads_nowhere() {
        let without = |ports: &[&str]| {
            drawn(&ports.iter().fold(Lab::bind(), |lab, port| {
                lab.replace("haproxy/haproxy.cfg", &format!(".4:{port}\n"), &format!(".4:8{port}\n"))
            }))
        };
        let svg = without(&["443", "80"]);
        assert_eq!(broken(&svg), ["port 443", "port 80"]);
        assert!(svg.matches("leads nowhere").count() == 2 && !svg.contains("not in these files"), "{svg}");
        assert_eq!(broken(&without(&["80"])), ["port 80"]);
        assert!(drawn(&Lab::bind().remove("haproxy")).contains("not in these files"));
    }

    #[test]
    fn only_the_name_at_fault_is_marked() {
        let lab = Lab::dnsmasq().drop_lines("dnsmasq.conf", "address=/apps");
        assert_eq!(broken(&drawn(&lab)), ["*.apps.lab.example.test"]);
    }

    #[test]
    fn a_node_that_a_pool_lacks_has_a_broken_link() {
        let missing = |lab| drawn(&lab).matches(" missing\"").count();
        assert_eq!(missing(Lab::dnsmasq().drop_lines("haproxy.cfg", "10.10.0.11:22623")), 1);
        assert_eq!(missing(Lab::dnsmasq()), 0);
    }
}
