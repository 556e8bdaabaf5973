//! What each column of a plan holds, by its heading and by its cells.

use super::cells::{self, BMC, Words};
use crate::formats::table::Row;
use crate::source::SortOn;
use crate::source::secrets::names::is_secret_name;

const ADDRESS: &str = "ip ips ipv address addresses addr adresse";
const HOST: &str = "host node server machine vm device system rechner serveur hôte";
const NAME: &str = "name nom nombre";
const OWN_NETWORK: &str = "node host machine cluster primary ocp openshift okd baremetal metal static assigned planned";
/// Networks that are not the nodes' own, and addresses that are not theirs at all.
pub(super) const OTHER_NETWORKS: &str = "storage ceph odf nfs iscsi san backup provisioning prov migration vmotion \
    replication secondary old previous former nat pod esx esxi hypervisor vcenter ntp proxy switch broadcast";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Kind {
    /// Of these and the next two, the column with the highest rank is asked first.
    Name(u8),
    Role(u8),
    /// Rank 0 has a heading that says nothing, so only its cells can make it one.
    Address(u8),
    Vip,
    Mac,
    Gateway,
    NameServers,
    Prefix,
    Cluster,
    Domain,
    /// Which of a machine's networks the row is about.
    Network,
    Remark,
    Secret,
    Ignored,
}

pub(super) struct Columns<'a> {
    pub headings: Row<'a>,
    pub kinds: Vec<Kind>,
}

fn kind_of(heading: &str) -> Kind {
    let words = Words::of_heading(heading);
    let is_address = words.has(ADDRESS);
    match () {
        () if is_secret_name(&heading.replace(' ', "_")) || words.has("login logins passwort kennwort") => Kind::Secret,
        () if words.has(BMC) || heading.len() > 60 => Kind::Ignored,
        () if words.has("mac macs hwaddr") || (is_address && words.has("hardware hw physical ethernet")) => {
            if words.has("old previous former switch") { Kind::Ignored } else { Kind::Mac }
        }
        () if words.has(OTHER_NETWORKS) => Kind::Ignored,
        () if words.has("gateway gw router passerelle") => Kind::Gateway,
        () if words.has("nameserver nameservers resolver resolvers") => Kind::NameServers,
        () if words.are_all(&["dns name server servers", ADDRESS])
            && words.has("server servers")
            && words.has("dns") =>
        {
            Kind::NameServers
        }
        () if words.are_all(&["dns primary"]) && words.has("dns") => Kind::NameServers,
        () if words.say_vip() => Kind::Vip,
        () if is_address && words.has("mgmt management admin public external") => Kind::Address(1),
        () if is_address && (words.has(OWN_NETWORK) || words.are_all(&[ADDRESS, "v cidr prefix mask"])) => {
            Kind::Address(3)
        }
        () if is_address && !words.has("subnet range gateway type assignment mode") => Kind::Address(2),
        () if words.has("mask netmask prefix subnet cidr") => Kind::Prefix,
        () if words.has("fqdn") || (words.has("dns qualified") && words.has("name record entry")) => Kind::Name(3),
        () if words.has("hostname") || (words.has("host") && words.has(NAME)) => Kind::Name(2),
        () if words.has("role roles rolle rôle rol") => Kind::Role(2),
        () if words.has("type function purpose usage use component service funktion typ") => Kind::Role(1),
        () if words.has("description desc beschreibung") => Kind::Role(0),
        () if words.are_all(&["cluster environment env ocp openshift", NAME])
            && words.has("cluster environment env") =>
        {
            Kind::Cluster
        }
        () if words.are_all(&["domain base dns zone suffix", NAME]) && words.has("domain suffix") => Kind::Domain,
        () if words.are_all(&[HOST, NAME, "nodes hosts servers short ocp openshift cluster virtual item"]) => {
            Kind::Name(u8::from(words.has(HOST)))
        }
        () if words.are_all(&["network interface nic vlan", NAME]) => Kind::Network,
        () if words.has("status state note notes comment comments remark remarks") => Kind::Remark,
        () if words.has("network net") && words.has(OWN_NETWORK) => Kind::Address(3),
        () => Kind::Address(0),
    }
}

/// Whether a row is one of headings. If it has only some, `above` may have the others.
pub(super) fn kinds_of(row: &Row<'_>, above: Option<&Row<'_>>) -> Option<Vec<Kind>> {
    let is_wordy = |row: &&Row<'_>| row.filled().count() > 1 && row.filled().all(|it| cells::addresses(it).is_empty());
    let row = Some(row).filter(is_wordy)?;
    let are_enough = |kinds: &Vec<Kind>| {
        let has = |wanted: fn(&Kind) -> bool| kinds.iter().any(wanted);
        let (name, role) = (has(|it| matches!(it, Kind::Name(_))), has(|it| matches!(it, Kind::Role(_))));
        (has(|it| matches!(it, Kind::Address(1..) | Kind::Mac | Kind::Vip)) && (name || role))
            || (name && kinds.contains(&Kind::Role(2)))
    };
    // `node1` and `api-vip` stand in rows whose addresses are still to come.
    let is_value = |cell: &str| cell.eq_ignore_ascii_case("tbd") || !Words::of(cell).entrances().is_empty();
    if row.filled().take(3).any(is_value) {
        return None;
    }
    let own: Vec<Kind> = row.cells.iter().map(|heading| kind_of(heading)).collect();
    // A heading that is merged over several columns stands in the first of them.
    let grouped = above.filter(is_wordy).map(|above| {
        let mut group = "";
        let kind = |column: usize| {
            group = Some(above.cell(column)).filter(|it| !it.is_empty()).unwrap_or(group);
            match (row.cell(column), own.get(column)) {
                ("", _) => kind_of(above.cell(column)),
                (heading, Some(Kind::Address(1..) | Kind::Mac | Kind::Gateway | Kind::Prefix)) => {
                    kind_of(&format!("{group} {heading}"))
                }
                (_, kind) => kind.copied().unwrap_or(Kind::Ignored),
            }
        };
        (0..own.len().max(above.cells.len())).map(kind).collect::<Vec<_>>()
    });
    let has_repeats = row.filled().enumerate().any(|(at, it)| row.filled().take(at).any(|other| other == it));
    let is_alone = are_enough(&own) && !has_repeats;
    let has_own = own.iter().any(|kind| matches!(kind, Kind::Address(1..) | Kind::Mac));
    grouped.filter(|kinds| !is_alone && has_own && are_enough(kinds)).or(Some(own).filter(are_enough))
}

impl<'a> Columns<'a> {
    /// The filled cells of a row in the columns of one kind.
    pub fn cells<'c>(&'c self, row: &'c Row<'a>, kind: Kind) -> impl Iterator<Item = &'a str> + 'c {
        let own = self.kinds.iter().zip(&row.cells).filter(move |(own, cell)| **own == kind && !cell.is_empty());
        own.map(|(_, cell)| *cell)
    }

    /// Leaves for each address family the one column of the nodes' own addresses, with rank 0.
    /// Gives the headings of two that fit equally well, and then leaves neither.
    pub fn choose_addresses(&mut self, rows: &[&Row<'a>]) -> Option<[&'a str; 2]> {
        let mut candidates = Vec::new();
        for (column, kind) in self.kinds.iter_mut().enumerate() {
            let Kind::Address(rank) = *kind else { continue };
            *kind = Kind::Ignored;
            let first = |row: &&Row<'a>| cells::addresses(row.cell(column)).first().map(|&(_, address)| address);
            let addresses: Vec<_> = rows.iter().filter_map(first).collect();
            // A column with one value throughout names a network or a server.
            let is_constant = addresses.len() > 2 && addresses.iter().all(|other| *other == addresses[0]);
            if !addresses.is_empty() && !is_constant && (rank > 0 || addresses.len() * 2 > rows.len()) {
                candidates.push((rank, column, addresses));
            }
        }
        candidates.sort_on(|&(rank, ..)| std::cmp::Reverse(rank));
        let mut ambiguous = None;
        for is_ipv4 in [true, false] {
            let mut of_family = candidates.iter().filter(|(.., addresses)| addresses[0].is_ipv4() == is_ipv4);
            let Some((rank, column, addresses)) = of_family.next() else { continue };
            match of_family.find(|(other_rank, _, others)| other_rank == rank && others != addresses) {
                Some(&(_, other, _)) => ambiguous = Some([*column, other].map(|column| self.headings.cell(column))),
                None => self.kinds[*column] = Kind::Address(0),
            }
        }
        ambiguous
    }
}
