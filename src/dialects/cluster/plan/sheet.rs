//! The rows of one sheet, which may hold several tables under titles.

use std::net::IpAddr;

use super::cells::{self, BMC, IDLE, Words};
use super::columns::{self, Columns, Kind, OTHER_NETWORKS};
use crate::finding::{Defect, Effect};
use crate::formats::table::Row;
use crate::site::cluster::Role;
use crate::site::plan::{PlanRow, Purpose};
use crate::site::{Name, role_words};
use crate::source::{File, Spanned};

const RECORD_TYPES: &str = "a aaaa cname ptr srv ns soa txt mx";

pub(super) struct Reader<'a> {
    pub file: &'a File,
    pub rows: Vec<PlanRow>,
    pub defects: Vec<Defect>,
    /// Those whose role is a type of DNS record.
    pub record_rows: usize,
}

/// What the lines above a row say of it.
struct Setting {
    titles: [Spanned<Name>; 2],
    role: Option<Spanned<Role>>,
    /// A cluster's name is often written only in its first row.
    cluster: Option<Name>,
}

impl<'a> Reader<'a> {
    pub fn read_sheet(&mut self, name: &str, rows: Vec<Row<'a>>) {
        let Some(first) = rows.first() else { return };
        let span = self.file.span_of(first.text);
        let titles = [span.holding(Name::new(name)), span.holding(Name::new(""))];
        let mut setting = Setting { titles, role: None, cluster: None };
        let mut columns =
            Columns { headings: Row { text: "", cells: Vec::new(), open_quote: None }, kinds: Vec::new() };
        let mut body: Vec<Row<'a>> = Vec::new();
        for row in rows {
            let Some(kinds) = columns::kinds_of(&row, body.last().or(Some(&columns.headings))) else {
                body.push(row);
                continue;
            };
            self.read_table(std::mem::replace(&mut columns, Columns { headings: row, kinds }), &body, &mut setting);
            setting.titles[1].span = self.file.span_of(columns.headings.text);
            body.clear();
        }
        self.read_table(columns, &body, &mut setting);
    }

    fn read_table(&mut self, mut columns: Columns<'a>, mut body: &[Row<'a>], setting: &mut Setting) {
        let file = self.file;
        for cell in body.iter().flat_map(|row| columns.cells(row, Kind::Secret)) {
            file.mark_secret(file.span_of(cell));
        }
        if let Some((last, others)) = body.split_last() {
            // A row that is typed by hand may leave out its empty cells, so this is no proof.
            let width = others.iter().chain([&columns.headings]).map(|row| row.cells.len()).min().unwrap_or_default();
            let lacks_more_than_notes = columns.kinds.iter().skip(last.cells.len()).any(|kind| *kind != Kind::Remark);
            if let Some(defect) =
                last.cut_short(file, width).filter(|_| last.open_quote.is_none() && lacks_more_than_notes)
            {
                self.defects.push(defect.with_effect(Effect::Unread));
                body = others;
            }
        }
        let is_entry = |row: &&Row<'a>| row.filled().nth(1).is_some();
        if let Some([one, other]) = columns.choose_addresses(&body.iter().filter(is_entry).collect::<Vec<_>>()) {
            let message = format!("the columns `{one}` and `{other}` could each hold the nodes' addresses");
            let defect = Defect::of("plan/ambiguous-column", message, file.span_of(one), "this one")
                .label(file.span_of(other), "or this one")
                .help("Neither was checked. Head the right one `Node IP`, or name the other's network, as in `Storage IP`.");
            self.defects.push(defect);
        }
        let (mut has_entries, mut end) = (false, 0);
        for row in body {
            let range = file.span_of(row.text).range();
            let before = file.text.get(std::mem::replace(&mut end, range.end)..range.start).unwrap_or_default();
            // The rows under a title end at an empty line.
            if has_entries && before.matches('\n').count() > 1 {
                setting.role = None;
            }
            let mut filled = row.filled();
            match (filled.next(), filled.next()) {
                (None, _) if has_entries => setting.role = None,
                (None, _) => {}
                (Some(title), None) if cells::addresses(title).is_empty() => {
                    setting.take_title(file.span_of(title).holding(title));
                    has_entries = false;
                }
                (Some(first), _) if first.starts_with('#') && first.contains(char::is_alphabetic) => {}
                _ => {
                    let read = self.read_row(&columns, row, setting);
                    self.rows.extend(read);
                    has_entries = true;
                }
            }
        }
        setting.role = setting.role.filter(|_| !has_entries);
    }

    fn read_row(&mut self, columns: &Columns<'a>, row: &Row<'a>, setting: &mut Setting) -> Option<PlanRow> {
        let file = self.file;
        let of = |kind| columns.cells(row, kind);
        let addresses_in = |cell: &'a str| -> Vec<Spanned<IpAddr>> {
            cells::addresses(cell).into_iter().map(|(text, address)| file.span_of(text).holding(address)).collect()
        };
        let is_elsewhere = |words: Words| words.has(BMC) || words.has(OTHER_NETWORKS);
        let is_of_bmcs = |title: &Spanned<Name>| Words::of(&title.value).has(BMC) && title.value.len() < 20;
        if of(Kind::Network).map(Words::of).any(is_elsewhere) || setting.titles.iter().any(is_of_bmcs) {
            return None;
        }
        setting.cluster = of(Kind::Cluster).next().map(Name::new).or(setting.cluster.take());

        let mut names: Vec<&str> = (0..=3).rev().flat_map(|rank| of(Kind::Name(rank))).collect();
        let roles: Vec<&str> = (0..=2).rev().flat_map(|rank| of(Kind::Role(rank))).collect();
        let mut addresses: Vec<_> = of(Kind::Address(0)).flat_map(addresses_in).collect();
        let mut is_vip = false;
        if addresses.is_empty() {
            addresses = of(Kind::Vip).flat_map(addresses_in).collect();
            is_vip = !addresses.is_empty();
        }
        // Above or below the tables, a VIP may stand beside its caption.
        if let (true, &[caption, value, ..]) = (addresses.is_empty(), &row.filled().take(2).collect::<Vec<_>>()[..]) {
            let words = Words::of(caption);
            if (words.say_vip() || words.are_an_entrance()) && !cells::addresses(value).is_empty() {
                (names, addresses) = (vec![caption], addresses_in(value));
            }
        }
        self.record_rows += usize::from(roles.iter().any(|role| Words::of(role).are_all(&[RECORD_TYPES])));

        let name = names.iter().find_map(|cell| cells::host_name(cell)).map(|text| {
            let domain = of(Kind::Domain).find_map(cells::host_name).filter(|_| !text.contains('.'));
            file.span_of(text).holding(domain.map_or_else(|| Name::new(text), |domain| Name::new(domain).child(text)))
        });
        let purpose = match self.purpose(&names, &roles, of(Kind::Remark).collect(), is_vip) {
            Purpose::Unstated => {
                let is_open = name.as_ref().is_none_or(|name| role_words::role_of(&name.value).is_none());
                setting.role.filter(|_| is_open).map_or(Purpose::Unstated, Purpose::Node)
            }
            purpose => purpose,
        };
        let macs = of(Kind::Mac).flat_map(cells::macs).filter(|(_, mac)| !mac.is_blank());
        let lengths = of(Kind::Address(0)).take(1).filter(|cell| cell.contains('/')).chain(of(Kind::Prefix));
        let read = PlanRow {
            span: name.as_ref().map_or(file.span_of(row.text), |name| name.span),
            name,
            purpose,
            addresses,
            prefix_length: lengths
                .filter_map(cells::prefix_length)
                .next()
                .map(|(text, it)| file.span_of(text).holding(it)),
            macs: macs.map(|(text, mac)| file.span_of(text).holding(mac)).collect(),
            gateway: of(Kind::Gateway).flat_map(addresses_in).next(),
            name_servers: of(Kind::NameServers).flat_map(addresses_in).collect(),
            cluster: setting.cluster.clone(),
            titles: setting.titles.clone(),
        };
        if read.likely_role().is_some() || !read.entrances().is_empty() {
            let addresses =
                of(Kind::Address(0)).filter(|cell| cells::is_bad_address(cell)).map(|it| (it, "an address"));
            for (cell, what) in
                addresses.chain(of(Kind::Mac).filter(|it| cells::is_bad_mac(it)).map(|it| (it, "a MAC")))
            {
                let defect =
                    Defect::of("plan/invalid-value", format!("`{cell}` is not {what}"), file.span_of(cell), "here");
                self.defects.push(defect.help("No other file could be compared with it. Correct the cell."));
            }
        }
        let is_alias = read.name.as_ref().is_some_and(|name| role_words::is_numbered(&name.value));
        let says_something = read.name.is_some() || !read.addresses.is_empty() || !read.macs.is_empty();
        (says_something && !is_alias).then_some(read)
    }

    fn purpose(&self, names: &[&'a str], roles: &[&'a str], remarks: Vec<&str>, is_vip: bool) -> Purpose {
        // Of a full name, only the part before the domain says what it is.
        let label = |word: &'a str| word.trim_start_matches("*.").split('.').next().unwrap_or(word);
        let labels: Vec<String> =
            names.iter().map(|cell| Vec::from_iter(cell.split(' ').map(label)).join(" ")).collect();
        let (named, stated) = (Words::of(&labels.join(" ")), Vec::from_iter(roles.iter().map(|cell| Words::of(cell))));
        let remarked = Words::of(&remarks.join(" "));
        let role_in = |(cell, words): (&&str, &Words)| match words.role() {
            _ if words.is_no_node() => Some(Purpose::Other),
            role => Some(Purpose::Node(self.file.span_of(cell).holding(role?))),
        };
        let by_role = roles.iter().zip(&stated).find_map(role_in);
        let is_vip = is_vip || named.say_vip() || stated.iter().any(Words::say_vip);
        // `api-lb1` and `ingress0` are machines.
        let is_numbered = labels.iter().any(|label| label.ends_with(char::is_numeric));
        let is_entrance = !is_numbered
            && !matches!(by_role, Some(Purpose::Node(role)) if role.value != Role::ControlPlane)
            && (named.are_an_entrance() || stated.first().is_some_and(Words::are_an_entrance));
        if remarked.has(IDLE) || stated.iter().any(|words| words.has(IDLE)) {
            Purpose::Other
        } else if is_vip || is_entrance {
            let by_name = labels.iter().map(|label| Words::of(label).entrances());
            let mut mentioned = by_name.chain(stated.iter().chain([&remarked]).map(Words::entrances));
            mentioned.find(|own| !own.is_empty()).map_or(Purpose::Other, Purpose::Entrances)
        } else if named.has(BMC) || named.has("esx esxi") || role_words::is_no_node(&Name::new(&labels.join("-"))) {
            Purpose::Other
        } else {
            let mut prose = names.iter().filter(|cell| cell.contains(' ') && cells::host_name(cell).is_none());
            by_role.or_else(|| prose.find_map(|cell| role_in((cell, &Words::of(cell))))).unwrap_or(Purpose::Unstated)
        }
    }
}

impl Setting {
    /// A title such as `Worker nodes` gives a role, and any other begins a section.
    fn take_title(&mut self, title: Spanned<&str>) {
        const ROLE_TITLES: &str = "bootstrap control plane master masters worker workers compute infra \
            node nodes host hosts machine machines servers openshift ocp okd";
        let words = Words::of(title.value);
        let is_role = words.are_all(&[ROLE_TITLES]) && !title.value.contains(char::is_numeric);
        self.role = words.role().filter(|_| is_role).map(|role| title.span.holding(role));
        if self.role.is_none() {
            (self.titles[1], self.cluster) = (title.map(Name::new), None);
        }
    }
}
