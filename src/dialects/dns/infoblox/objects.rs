//! The rows of an export. A `header-TYPE` row names the columns of the later rows of that type.

use std::net::IpAddr;

use rustc_hash::FxHashMap;

use crate::finding::Defect;
use crate::formats::table::{self, Row};
use crate::site::Name;
use crate::source::secrets::names::is_secret_name;
use crate::source::{File, Span, Spanned, limits, placeholder};

pub(super) const PROGRAM: &str = "Infoblox";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Kind {
    A,
    Aaaa,
    Alias,
    Pointer,
    Service,
    Host,
    HostAddress,
    Zone,
    /// A zone that another server holds.
    OtherZone,
    /// It answers for names in ways that are not read.
    Unread,
    /// It stands in each zone that has its group.
    Shared,
    Network,
    Range,
    FixedAddress,
}

const KINDS: [(Kind, &str); 14] = [
    (Kind::A, "arecord"),
    (Kind::Aaaa, "aaaarecord"),
    (Kind::Alias, "cnamerecord"),
    (Kind::Pointer, "ptrrecord"),
    (Kind::Service, "srvrecord"),
    (Kind::Host, "hostrecord"),
    (Kind::HostAddress, "hostaddress ipv6hostaddress"),
    (Kind::Zone, "authzone"),
    (Kind::OtherZone, "delegatedzone forwardzone stubzone"),
    (Kind::Unread, "aliasrecord bulkhost dnamerecord dtclbdn"),
    (Kind::Shared, "sharedarecord sharedaaaarecord sharedcnamerecord"),
    (Kind::Network, "network ipv6network"),
    (Kind::Range, "dhcprange ipv6dhcprange"),
    (Kind::FixedAddress, "fixedaddress ipv6fixedaddress"),
];

#[derive(Clone, Copy, Debug)]
pub(super) enum Field {
    Fqdn,
    Address,
    Addresses,
    Ipv6Addresses,
    Aliases,
    Target,
    Priority,
    Weight,
    Port,
    View,
    NetworkView,
    Disabled,
    Action,
    ForDns,
    ForDhcp,
    CreatePtr,
    Mac,
    Match,
    Label,
    Mask,
    Start,
    End,
    Exclusions,
    Association,
    Routers,
    NameServers,
    TimeServers,
    Domain,
    HostName,
}

/// In the order of [`Field`]. Of several headings, the first whose cell is filled counts.
const HEADINGS: [&str; 29] = [
    "fqdn parent parentfqdn patterns",
    "address ip_address",
    "addresses",
    "ipv6_addresses",
    "aliases",
    "canonical_name dname target",
    "priority",
    "weight",
    "port",
    "view",
    "network_view",
    "disabled",
    "import-action",
    "configure_for_dns",
    "configure_for_dhcp",
    "create_ptr",
    "mac_address",
    "match_option",
    "name",
    "netmask cidr",
    "start_address",
    "end_address",
    "exclusion_ranges",
    "server_association_type",
    "routers option-3",
    "domain_name_servers option-6",
    "option-42",
    "domain_name option-15 option-119",
    "option-12",
];

struct Header {
    kind: Option<Kind>,
    /// For each field. A `_new_` column comes before the one that it replaces.
    columns: [Vec<usize>; HEADINGS.len()],
    secrets: Vec<usize>,
    width: usize,
}

pub(super) struct Object<'o, 'a> {
    pub file: &'a File,
    pub kind: Kind,
    pub row: Row<'a>,
    header: &'o Header,
}

/// The type that a row is the header of, and the delimiter after it.
pub(super) fn header_of(line: &str) -> Option<(&str, Option<u8>)> {
    let (start, rest) = line.trim_start_matches('"').split_at_checked("header-".len())?;
    let end = rest.find(|c: char| !c.is_ascii_alphanumeric()).unwrap_or(rest.len());
    let delimiter = rest[end..].trim_start_matches('"').bytes().next().filter(|byte| b",;\t ".contains(byte));
    (start.eq_ignore_ascii_case("header-") && end > 0).then_some((&rest[..end], delimiter))
}

pub(super) fn kind_of(name: &str) -> Option<Kind> {
    KINDS.iter().find(|(_, names)| names.split(' ').any(|own| own.eq_ignore_ascii_case(name))).map(|&(kind, _)| kind)
}

impl Header {
    fn of(name: &str, row: &Row<'_>) -> Self {
        let headings: Vec<String> = row.cells.iter().map(|it| it.trim_end_matches('*').to_ascii_lowercase()).collect();
        let columns = HEADINGS.map(|names| {
            let wanted = names.split(' ').flat_map(|name| [format!("_new_{name}"), name.to_owned()]);
            wanted.filter_map(|name| headings.iter().position(|heading| *heading == name)).collect()
        });
        // The lists of other name servers and of those who may transfer a zone hold TSIG keys.
        let holds_keys = |heading: &str| ["external_", "allow_", "update_"].iter().any(|it| heading.starts_with(it));
        let secrets = (0..headings.len()).filter(|&at| is_secret_name(&headings[at]) || holds_keys(&headings[at]));
        let width = headings.iter().rposition(|heading| !heading.is_empty()).unwrap_or_default() + 1;
        Self { kind: kind_of(name), columns, secrets: secrets.collect(), width }
    }
}

/// Shows each object of a type that we read, but for those that are to be deleted. Gives what is wrong with the rows.
pub(super) fn each<'a>(file: &'a File, mut take: impl FnMut(Object<'_, 'a>)) -> Vec<Defect> {
    let (mut headers, mut by_type, mut defects) = (Vec::<Header>::new(), FxHashMap::default(), Vec::new());
    // Rows of one type mostly come together.
    let (mut last, mut are_whole) = (("", None), true);
    for (_, text, usual) in table::sheets(file) {
        let delimiter = text.lines().take(5).find_map(header_of).and_then(|(_, delimiter)| delimiter);
        for row in table::rows(text, delimiter.unwrap_or(usual)) {
            let first = row.cell(0);
            if first != last.0 {
                if let Some((name, _)) = header_of(first) {
                    by_type.insert(name.to_ascii_lowercase(), headers.len());
                    headers.push(Header::of(name, &row));
                }
                last = (first, by_type.get(&first.to_ascii_lowercase()).copied());
            }
            let header = last.1.map(|at| &headers[at]);
            let width = header.map_or(2, |header| header.width);
            if row.open_quote.is_some() || (are_whole && row.cells.len() < width) {
                // Where earlier rows leave out their empty cells, the last one may too.
                are_whole = header.is_none();
                if let Some(defect) = row.cut_short(file, width) {
                    defects.push(defect);
                    return defects;
                }
            }
            let Some(header) = header else {
                if kind_of(first).is_some() && defects.len() < limits::DEFECTS_PER_FILE {
                    let message = format!("no `header-{first}` row comes before this row");
                    let defect =
                        Defect::of("infoblox/no-header", message, file.span_of(first), "its columns have no names");
                    defects.push(defect.help("The import would refuse it. Add the header row above it.").merging());
                }
                continue;
            };
            for secret in
                header.secrets.iter().map(|&column| row.cell(column)).filter(|cell| cell.len() > "false".len())
            {
                file.mark_secret(file.span_of(secret));
            }
            let Some(kind) = header.kind else { continue };
            let object = Object { file, kind, row, header };
            if !object.is(Field::Action, "d") {
                take(object);
            }
        }
    }
    defects
}

impl<'a> Object<'_, 'a> {
    /// None if the cell is empty or absent.
    pub fn get(&self, field: Field) -> Option<&'a str> {
        for &column in &self.header.columns[field as usize] {
            if column < self.row.cells.len() && !self.row.cells[column].is_empty() {
                return Some(self.row.cells[column]);
            }
        }
        None
    }

    pub fn is(&self, field: Field, word: &str) -> bool {
        self.get(field).is_some_and(|cell| cell.eq_ignore_ascii_case(word))
    }

    pub fn span(&self) -> Span {
        self.file.span_of(self.row.text)
    }

    pub fn name(&self, field: Field) -> Option<Spanned<Name>> {
        self.get(field).map(|cell| self.file.span_of(cell).holding(Name::new(cell)))
    }

    /// The entries of a list, which may end in a comma.
    pub fn list(&self, field: Field) -> impl Iterator<Item = &'a str> + use<'a> {
        let entries = self.get(field).into_iter().flat_map(|cell| cell.split(','));
        entries.map(|entry| entry.trim_matches([' ', '\'', '"', '[', ']'])).filter(|entry| !entry.is_empty())
    }

    /// That of DNS or of DHCP.
    pub fn view(&self, field: Field) -> &'a str {
        self.get(field).filter(|view| !view.eq_ignore_ascii_case("default")).unwrap_or("default")
    }

    /// None for a placeholder, and for what the import would refuse.
    pub fn address(&self, text: &'a str, defects: &mut Vec<Defect>) -> Option<Spanned<IpAddr>> {
        let address = text.parse().ok().map(|address| self.file.span_of(text).holding(address));
        address.or_else(|| self.refuse(text, "an address", defects))
    }

    pub fn refuse<T>(&self, text: &'a str, what: &str, defects: &mut Vec<Defect>) -> Option<T> {
        if !placeholder::is_unknown(text) && defects.len() < limits::DEFECTS_PER_FILE {
            let defect = Defect::of(
                "infoblox/invalid-value",
                format!("`{text}` is not {what}"),
                self.file.span_of(text),
                "here",
            );
            defects.push(defect.help("The import would refuse this row. Correct the cell."));
        }
        None
    }
}

/// The DNS view of the row that holds a place. Only that row and its header are read.
pub(super) fn view_at(file: &File, place: Span) -> &str {
    let line = file.line_at(place.start());
    let mut headers = file.text[..line.span.start()].lines().rev().filter_map(|text| Some((text, header_of(text)?)));
    let view = headers.find_map(|(text, (name, delimiter))| {
        let row = table::rows(line.text, delimiter?).next().filter(|row| row.cell(0).eq_ignore_ascii_case(name))?;
        let header = Header::of(name, &table::rows(text, delimiter?).next()?);
        Some(Object { file, kind: header.kind?, row, header: &header }.view(Field::View))
    });
    view.unwrap_or("default")
}
