//! What `Get-DnsServerResourceRecord` gives: the table that PowerShell prints, or CSV.

use indexmap::IndexMap;

use super::listing::{Export, Extent, Kind, Listing, Written};
use crate::finding::Defect;
use crate::formats::table::{self, Row, Ruler};
use crate::site::Name;
use crate::source::File;

const COMMAND: &str = "get-dnsserverresourcerecord";

pub(super) struct Columns {
    name: usize,
    kind: usize,
    zone: Option<usize>,
    distinguished_name: Option<usize>,
    /// A script may give each type of record a column of its own.
    data: Vec<usize>,
}

impl Columns {
    /// None unless these are the headings of Windows' records.
    pub fn of(row: &Row<'_>) -> Option<Self> {
        let plain = |cell: &&str| cell.replace([' ', '_'], "").to_ascii_lowercase();
        let headings: Vec<String> = row.cells.iter().take(40).map(plain).collect();
        let all = |names: &str| -> Vec<usize> {
            names.split(' ').filter_map(|name| headings.iter().position(|own| own == name)).collect()
        };
        let first = |names: &str| all(names).first().copied();
        let columns = Self {
            name: first("hostname recordname ownername name host fqdn")?,
            kind: first("recordtype rrtype type")?,
            zone: first("zonename zone"),
            distinguished_name: first("distinguishedname"),
            data: all(
                "ipv4address ipv6address hostnamealias ptrdomainname recorddata ipaddress ip data value target address",
            ),
        };
        let is_its_own = first("recordtype").is_some() || first("recorddata zonename").is_some();
        let is_with_data = first("data").is_some() && first("timestamp zone").is_some();
        (is_its_own || is_with_data).then_some(columns)
    }

    fn written<'a>(&self, row: &Row<'a>) -> Option<Written<'a>> {
        // Without a script, CSV gets only the name of the data's class.
        let is_data = |cell: &&str| {
            !cell.is_empty() && !cell.starts_with("DnsServerResourceRecord") && !cell.starts_with("Microsoft.")
        };
        let data = self.data.iter().map(|&column| row.cell(column)).find(is_data);
        let name = Some(row.cell(self.name)).filter(|name| !name.is_empty())?;
        Some(Written { name, kind: Kind::of(row.cell(self.kind))?, data: data.unwrap_or(&name[name.len()..]) })
    }

    /// A distinguished name is `DC=name,DC=zone,cn=MicrosoftDNS,...`.
    fn zone<'a>(&self, row: &Row<'a>) -> &'a str {
        let in_directory =
            || row.cell(self.distinguished_name?).split(',').nth(1)?.split_once('=').map(|(_, zone)| zone);
        self.zone.map(|column| row.cell(column)).or_else(in_directory).unwrap_or_default()
    }
}

/// The listings of one table, by the zones that its rows state.
struct Table<'a> {
    file: &'a File,
    columns: Columns,
    command: (Option<Name>, Extent),
    by_zone: IndexMap<&'a str, Vec<Listing<'a>>>,
}

impl<'a> Table<'a> {
    /// False if the row is no record.
    fn add(&mut self, row: &Row<'a>) -> bool {
        let Some(written) = self.columns.written(row) else { return false };
        let stated = self.columns.zone(row);
        let listings = self.by_zone.entry(stated).or_default();
        // Where several zones are listed in a row, each begins with the records of its top.
        let is_next = |own: &Listing<'_>| {
            own.zone.is_none() && written.name == "@" && own.rows.last().is_some_and(|last| last.name != "@")
        };
        if listings.last().is_none_or(is_next) {
            let zone = if stated.is_empty() { self.command.0.clone() } else { Some(Name::new(stated)) };
            listings.push(Listing::new(self.file.span_of(row.text), zone, self.command.1));
        }
        listings.last_mut().into_iter().for_each(|listing| listing.rows.push(written));
        true
    }

    fn end(self, export: &mut Export<'a>, lacks: Option<&'static str>) {
        for listing in self.by_zone.into_values().flatten() {
            export.listings.push(Listing { extent: lacks.map_or(listing.extent, Extent::Part), ..listing });
        }
    }
}

/// The headings are the first row, or follow a `#TYPE` line.
pub(super) fn csv_columns(text: &str, delimiter: u8) -> Option<Columns> {
    table::rows(text, delimiter).take(3).find_map(|row| Columns::of(&row))
}

pub(super) fn read_csv(export: &mut Export<'_>) {
    let file = export.file;
    for (_, text, delimiter) in table::sheets(file) {
        let mut rows = table::rows(text, delimiter);
        let headings = rows.by_ref().take(3).find_map(|row| Some((Columns::of(&row)?, row.cells.len())));
        let Some((columns, width)) = headings else { continue };
        let mut table = Table { file, columns, command: (None, Extent::Unstated), by_zone: IndexMap::new() };
        let cut = rows.find_map(|row| {
            let cut = row.cut_short(file, width);
            if cut.is_none() {
                table.add(&row);
            }
            cut
        });
        table.end(export, cut.as_ref().map(|_| "the export is cut short"));
        export.defects.extend(cut);
    }
}

pub(super) fn printed_columns(headings: &str, dashes: &str) -> Option<(Ruler, Columns)> {
    let ruler = Ruler::of(dashes)?;
    let columns = Columns::of(&ruler.cut(headings))?;
    Some((ruler, columns))
}

pub(super) fn read_printed(export: &mut Export<'_>) {
    let file = export.file;
    let (mut lines, mut above, mut command) = (file.text.lines().peekable(), "", None);
    while let Some(line) = lines.next() {
        command = read_command(line).or(command);
        let Some((ruler, columns)) = printed_columns(std::mem::replace(&mut above, line), line) else { continue };
        let command = command.take().unwrap_or((None, Extent::Unstated));
        let (mut table, mut lacks) = (Table { file, columns, command, by_zone: IndexMap::new() }, None);
        let mut is_after_blank = false;
        while let Some(&line) = lines.peek() {
            let mut row = ruler.cut(line);
            // A pasted table may have empty lines between its rows.
            let is_record =
                || !row.cell(table.columns.kind).contains(char::is_lowercase) && table.columns.written(&row).is_some();
            if line.starts_with("PS ") || (is_after_blank && !line.trim_ascii().is_empty() && !is_record()) {
                break;
            }
            lines.next();
            is_after_blank = line.trim_ascii().is_empty();
            if is_after_blank {
                continue;
            }
            if file.span_of(line).end() == file.text.len() {
                let width = row.cells.len();
                row.cells.truncate(row.cells.iter().rposition(|cell| !cell.is_empty()).unwrap_or_default() + 1);
                if let Some(defect) = row.cut_short(file, width) {
                    lacks = Some("the export is cut short");
                    export.defects.push(defect);
                    break;
                }
            }
            // With `-Wrap`, the rest of a long name stands alone on the next line.
            if !table.add(&row) && !row.cell(table.columns.name).is_empty() {
                lacks = Some("a line of the table is no whole record");
            }
        }
        table.end(export, lacks);
    }
}

/// The zone that a line asks for, and how much of it.
fn read_command(line: &str) -> Option<(Option<Name>, Extent)> {
    const KEEP_ALL: [&str; 8] = ["ft", "format-", "sort", "out-", "tee", "select", "export-", "more"];
    let line = line.to_ascii_lowercase();
    let (_, rest) = line.split_once(COMMAND)?;
    let mut stages = rest.split(['|', '>']);
    let mut words = stages.next()?.split([' ', '\t', ':']).filter(|word| !word.is_empty());
    let (mut zone, mut extent) = (None, Extent::Whole);
    while let Some(word) = words.next() {
        let (option, value) = match word.strip_prefix(['-', '–']) {
            Some(option) => (option, words.next().unwrap_or_default()),
            None => (if zone.is_none() { "zonename" } else { "name" }, word),
        };
        let (value, is_whole) = (value.trim_matches(['"', '\'', '}', ')']), extent == Extent::Whole);
        match (option, Kind::of(value)) {
            _ if "zonename".starts_with(option) => zone = Some(value),
            _ if "computername".starts_with(option) || value.is_empty() => {}
            ("rrtype" | "rr", Some(Kind::Asked(of))) if is_whole => extent = Extent::OfType(of),
            _ => extent = Extent::Part("the command lists only some of the records"),
        }
    }
    let is_filter = |stage: &str| {
        !KEEP_ALL.iter().any(|word| stage.trim_start().starts_with(word))
            || ["-first", "-last", "-skip", "-unique", "select-string"].iter().any(|word| stage.contains(word))
    };
    if rest.split('>').next()?.split('|').skip(1).any(is_filter) {
        extent = Extent::Part("the command's output was filtered");
    }
    Some((zone.filter(|zone| !zone.contains(['$', '<'])).map(Name::new), extent))
}

/// Says so if a list of records has no addresses in it.
pub(super) fn without_data(export: &Export<'_>) -> Option<Defect> {
    let rows =
        || export.listings.iter().flat_map(|listing| &listing.rows).filter(|row| matches!(row.kind, Kind::Asked(_)));
    let first = rows().next().filter(|_| rows().all(|row| row.data.is_empty()))?;
    let message = format!("{} has the names of its records, and not their addresses", export.file.name());
    let defect =
        Defect::of("windows-dns/no-data", message, export.file.span_of(first.name), "where this leads is unknown");
    Some(defect.help("Use the file that `Export-DnsServerZone -Name ZONE -FileName ZONE.dns` writes."))
}
