//! What people write in the cells of a plan.

use std::net::{IpAddr, Ipv4Addr};

use ipnetwork::ipv4_mask_to_prefix;

use crate::site::cluster::Role;
use crate::site::plan::Entrance;
use crate::site::{Mac, Name, role_words};
use crate::source::placeholder;

pub(super) const BMC: &str = "bmc ilo idrac drac ipmi imm xcc cimc irmc ilom lom oob redfish band";
/// In a role, a status or a note, these mark a machine that takes no part in the install.
pub(super) const IDLE: &str = "spare future decommissioned retired unused removed";
/// In a role, these show that `master` or `compute` is said of something else than a node.
const OTHER_JOBS: &str =
    "controller database db esx esxi gateway hypervisor reserved replica router slave switch vcenter";

/// The runs of letters in a text, in lower case.
pub(super) struct Words(Vec<String>);

impl Words {
    pub fn of(text: &str) -> Self {
        let words = text.split(|c: char| !c.is_alphabetic()).filter(|word| !word.is_empty());
        Self(words.take(20).map(str::to_lowercase).collect())
    }

    /// A heading may also be written `NodeIPAddress` or `ipaddr`.
    pub fn of_heading(text: &str) -> Self {
        const PARTS: &str = "address addr hostname name node host server ipv mac bmc ilo idrac ipmi mgmt dns ip";
        let split = |word: String| {
            let (mut parts, mut rest) = (Vec::new(), word.as_str());
            while let Some(part) = PARTS.split(' ').find(|part| rest.starts_with(part)) {
                parts.push(part.to_owned());
                rest = &rest[part.len()..];
            }
            let front =
                ["ipaddress", "address", "ip", "mac"].iter().find_map(|end| Some((word.strip_suffix(end)?, *end)));
            match front.filter(|(front, _)| front.len() > 2) {
                _ if rest.is_empty() => parts,
                Some((front, end)) => vec![front.to_owned(), end.replace("ipaddress", "ip")],
                None => vec![word],
            }
        };
        Self(Self::of(text).0.into_iter().flat_map(split).collect())
    }

    /// Whether any is in a list of words between spaces.
    pub fn has(&self, list: &str) -> bool {
        self.0.iter().any(|word| list.split(' ').any(|listed| listed == word))
    }

    /// Whether there are some, and each is in one of the lists.
    pub fn are_all(&self, lists: &[&str]) -> bool {
        let listed = || lists.iter().flat_map(|list| list.split(' '));
        !self.0.is_empty() && self.0.iter().all(|word| listed().any(|listed| listed == word))
    }

    fn as_name(&self) -> Name {
        Name::new(&self.0.join("-"))
    }

    pub fn is_no_node(&self) -> bool {
        self.has(BMC) || self.has(IDLE) || self.has(OTHER_JOBS) || role_words::is_no_node(&self.as_name())
    }

    pub fn role(&self) -> Option<Role> {
        match role_words::role_of(&self.as_name()) {
            _ if self.has("sno") || (self.has("single") && self.has("node")) => Some(Role::ControlPlane),
            None | Some(Role::Worker) if self.has("infra infrastructure") => Some(Role::Infra),
            Some(Role::Bootstrap) if self.has("boot") => None,
            role => role,
        }
    }

    /// The ways into a cluster that the words mention.
    pub fn entrances(&self) -> Vec<Entrance> {
        let is_internal = self.has("apiint mcs") || (self.has("api") && self.has("int internal"));
        let apis = self.0.iter().filter(|word| *word == "api").count();
        let is_public = self.has("apivip apiserver external") && (apis > 0 || !self.has("external"));
        let mentioned = [
            (Entrance::Api, is_public || apis > usize::from(self.has("int internal"))),
            (Entrance::InternalApi, is_internal),
            (Entrance::Ingress, self.has("apps ingress ingressvip wildcard routes")),
        ];
        mentioned.into_iter().filter_map(|(entrance, is_there)| is_there.then_some(entrance)).collect()
    }

    pub fn say_vip(&self) -> bool {
        self.has("vip vips apivip ingressvip floating") || (self.has("virtual") && self.has("ip address server"))
    }

    /// Whether they name a way into a cluster, and no machine.
    pub fn are_an_entrance(&self) -> bool {
        const KINDS: &str = "api apiint apiserver apps ingress wildcard routes mcs";
        const FILLERS: &str = "int internal external and ip address endpoint cluster kubernetes kube openshift ocp okd \
            application default dns record load balancer lb";
        self.has(KINDS) && self.are_all(&[KINDS, FILLERS])
    }
}

/// The words of a cell, without the remarks in brackets.
fn values(cell: &str) -> impl Iterator<Item = &str> {
    let text = cell.split('(').next().unwrap_or(cell);
    text.split(|c: char| c.is_whitespace() || ",;".contains(c)).filter(|word| !word.is_empty())
}

/// Some people pad each number with zeros, so that the column sorts.
fn address(text: &str) -> Option<IpAddr> {
    let padded = || {
        let octets: Vec<u8> = text.split('.').map(|octet| octet.parse().ok()).collect::<Option<_>>()?;
        Some(IpAddr::from(<[u8; 4]>::try_from(octets).ok()?))
    };
    text.parse().ok().or_else(padded)
}

/// Each as written, without its prefix length. A range of addresses is none.
pub(super) fn addresses(cell: &str) -> Vec<(&str, IpAddr)> {
    let is_range = cell.contains(['–', '~']) || values(cell).any(|word| ["-", "to"].contains(&word));
    let written = values(cell).take(8).filter(|_| !is_range).flat_map(|word| word.split('/').take(1));
    written.filter_map(|text| Some((text, address(text)?))).filter(|(_, own)| !own.is_unspecified()).collect()
}

/// From `10.0.0.5/24`, `/24`, `24` or `255.255.255.0`.
pub(super) fn prefix_length(cell: &str) -> Option<(&str, u8)> {
    let text = values(cell).next()?.rsplit('/').next()?;
    let of_mask = || ipv4_mask_to_prefix(text.parse::<Ipv4Addr>().ok()?).ok();
    // A list of addresses often gives each as a network of one.
    Some((text, text.parse().ok().or_else(of_mask).filter(|length| !matches!(length, 0 | 32 | 128..))?))
}

pub(super) fn macs(cell: &str) -> Vec<(&str, Mac)> {
    let mac = |text: &str| {
        let digits = text.replace([':', '-', '.', ' '], "");
        let is_whole = digits.len() == 12 && digits.bytes().all(|byte| byte.is_ascii_hexdigit());
        let [_, _, bytes @ ..] = u64::from_str_radix(&digits, 16).unwrap_or_default().to_be_bytes();
        if is_whole { Some(Mac(bytes)) } else { text.parse().ok() }
    };
    let several = || values(cell).flat_map(|word| word.split('/')).take(8).filter_map(|text| Some((text, mac(text)?)));
    mac(cell).map_or_else(|| several().collect(), |only| vec![(cell, only)])
}

/// Whether a cell that gives no address was meant to give one, unlike `TBD`, `DHCP` or `10.0.0.x`.
pub(super) fn is_bad_address(cell: &str) -> bool {
    let text = cell.split('/').next().unwrap_or(cell);
    let is_numbers = text.bytes().all(|byte| byte.is_ascii_digit() || b".,Ool ".contains(&byte));
    is_numbers && text.matches(char::is_numeric).count() > 4 && !text.contains("..") && addresses(cell).is_empty()
}

pub(super) fn is_bad_mac(cell: &str) -> bool {
    let is_shaped = cell.len() <= 20 && cell.matches([':', '-']).count() > 3 && cell.contains(char::is_numeric);
    is_shaped && macs(cell).is_empty() && !placeholder::is_unknown(&cell.replace('-', ":"))
}

/// None for prose, such as `Master 1`, and for `TBD`.
pub(super) fn host_name(cell: &str) -> Option<&str> {
    let text = cell.split('(').next().unwrap_or(cell).trim_end();
    let is_plain = text.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-._*".contains(&byte));
    let is_open = ["tbd", "tba", "tbc", "todo", "none", "na"].iter().any(|word| text.eq_ignore_ascii_case(word));
    let is_name = is_plain && text.len() < 254 && text.contains(char::is_alphabetic);
    (is_name && !is_open && !placeholder::is_unknown(&text.to_ascii_lowercase())).then_some(text)
}
