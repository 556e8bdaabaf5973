//! The kernel command line, and the network arguments that dracut and NetworkManager read from it.

use std::net::{IpAddr, Ipv4Addr};

use crate::source::placeholder;

/// What may stand in the last field of `ip=`, alone or between commas.
const METHODS: [&str; 15] = [
    "none",
    "off",
    "dhcp",
    "on",
    "any",
    "dhcp4",
    "dhcp6",
    "auto",
    "auto6",
    "either6",
    "link6",
    "link-local",
    "single-dhcp",
    "ibft",
    "fw",
];

/// Where the method stands in the long form of `ip=`.
const METHOD_FIELD: usize = 6;

/// `key` or `key=value`. Every part is a slice of the file.
#[derive(Clone, Copy, Debug)]
pub struct Argument<'a> {
    pub text: &'a str,
    pub key: &'a str,
    pub value: &'a str,
}

impl<'a> Argument<'a> {
    pub fn new(word: &'a str) -> Self {
        let text = unquoted(word);
        let (key, value) = text.split_at(text.find('=').unwrap_or(text.len()));
        Self { text, key, value: unquoted(value.strip_prefix('=').unwrap_or(value)) }
    }

    /// Whether this is a variable or a stand-in, which may become any arguments.
    pub fn is_unknown(&self) -> bool {
        self.key.starts_with(['$', '`']) || placeholder::is_unknown(self.key)
    }
}

pub fn unquoted(word: &str) -> &str {
    word.trim_matches(['"', '\''])
}

/// The fields of one `ip=`; each is None if it is empty.
#[derive(Debug, Default)]
pub struct Ip<'a> {
    pub address: Option<&'a str>,
    pub gateway: Option<&'a str>,
    pub netmask: Option<&'a str>,
    pub hostname: Option<&'a str>,
    pub interface: Option<&'a str>,
    pub mtu: Option<&'a str>,
    pub name_servers: Vec<&'a str>,
    /// The interface configures itself, by DHCP or otherwise.
    pub automatic: bool,
    /// With a mistake, the other fields hold what was probably meant.
    pub mistake: Option<IpMistake<'a>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum IpMistake<'a> {
    /// The colons before the method are this many too few.
    TooFewFields(usize),
    TooManyFields(usize),
    UnbracketedIpv6,
    GatewayAsPeer(&'a str),
    Invalid {
        field: &'static str,
        text: &'a str,
    },
    UnknownMethod(&'a str),
    /// A stand-in hides where the fields lie.
    Unknown,
}

pub fn ip(value: &str) -> Ip<'_> {
    let fields = fields(value);
    let field = |index: usize| fields.get(index).copied().filter(|field| !field.is_empty());
    let method_at = fields.iter().position(|field| is_method(field));
    let automatic = method_at.is_some_and(|at| !matches!(fields[at], "none" | "off"));
    match method_at {
        Some(0) => return Ip { automatic, ..Ip::default() },
        Some(1) if address(fields[0]).is_none() => {
            return Ip { interface: field(0), mtu: field(2), automatic, ..Ip::default() };
        }
        _ => {}
    }
    let Some(mistake) = misshapen(&fields, method_at) else {
        let mut ip = Ip {
            address: field(0),
            gateway: field(2),
            netmask: field(3),
            hostname: field(4),
            interface: field(5),
            automatic: automatic || (method_at.is_none() && field(0).is_none()),
            mistake: field(METHOD_FIELD)
                .filter(|text| !is_method(text) && !is_unresolved(text))
                .map(IpMistake::UnknownMethod),
            ..Ip::default()
        };
        // The tail is either name servers, or an MTU and a MAC.
        let tail = [field(METHOD_FIELD + 1), field(METHOD_FIELD + 2)];
        match tail[0] {
            Some(mtu) if mtu.bytes().all(|byte| byte.is_ascii_digit()) => ip.mtu = Some(mtu),
            _ => ip.name_servers.extend(tail.into_iter().flatten().filter(|text| text.len() > 2)),
        }
        return ip;
    };
    let mask_at = fields.iter().position(|field| field.starts_with("255.") && prefix_length(field).is_some());
    Ip {
        address: field(0),
        netmask: mask_at.and_then(field),
        hostname: mask_at.and_then(|at| field(at + 1)).filter(|name| name.contains('.') && address(name).is_none()),
        automatic,
        mistake: Some(mistake),
        ..Ip::default()
    }
}

fn misshapen<'a>(fields: &[&'a str], method_at: Option<usize>) -> Option<IpMistake<'a>> {
    let field = |index: usize| fields.get(index).copied().unwrap_or_default();
    let is_mask = |text: &str| text.starts_with("255.") && prefix_length(text).is_some();
    let invalid = |index: usize, name: &'static str, fits: &dyn Fn(&str) -> bool| {
        let text = field(index);
        (!text.is_empty() && !is_unresolved(text) && !fits(text)).then_some(IpMistake::Invalid { field: name, text })
    };
    let is_hex_group = (1..=4).contains(&field(0).len()) && field(0).bytes().all(|byte| byte.is_ascii_hexdigit());
    // Without a method, the netmask shows how far the fields have shifted.
    let shifted_to = method_at.or_else(|| Some(fields.iter().position(|field| is_mask(field))? + 3));
    let has_unknown = fields.iter().any(|field| is_unresolved(field));
    match shifted_to {
        None if has_unknown && fields.len() < METHOD_FIELD => Some(IpMistake::Unknown),
        Some(..METHOD_FIELD) if has_unknown => Some(IpMistake::Unknown),
        _ if is_hex_group && fields.len() > METHOD_FIELD + 1 => Some(IpMistake::UnbracketedIpv6),
        Some(at @ ..METHOD_FIELD) => Some(IpMistake::TooFewFields(METHOD_FIELD - at)),
        Some(at) if at > METHOD_FIELD => Some(IpMistake::TooManyFields(at - METHOD_FIELD)),
        None if fields.len() == 2 && address(field(0)).is_none() => Some(IpMistake::UnknownMethod(field(1))),
        _ if field(2).is_empty() && address(field(1)).is_some() => Some(IpMistake::GatewayAsPeer(field(1))),
        _ => invalid(0, "address", &|text| address(text.split('/').next().unwrap_or(text)).is_some())
            .or_else(|| invalid(2, "gateway", &|text| address(text).is_some() && !is_mask(text)))
            .or_else(|| {
                let longest = if field(0).starts_with('[') { 128 } else { 32 };
                invalid(3, "netmask", &|text| prefix_length(text).is_some_and(|length| length <= longest))
            }),
    }
}

/// Splits at the colons that are outside brackets and stand-ins.
fn fields(value: &str) -> Vec<&str> {
    let (mut fields, mut start, mut at, mut bracketed) = (Vec::with_capacity(9), 0, 0, false);
    while let Some(&byte) = value.as_bytes().get(at) {
        match byte {
            b'[' | b']' => bracketed = byte == b'[',
            b':' if !bracketed => {
                fields.push(&value[start..at]);
                start = at + 1;
            }
            _ => {}
        }
        at = placeholder::enclosed_at(value, at).map_or(at + 1, |range| range.end);
    }
    fields.push(&value[start..]);
    fields
}

fn is_method(field: &str) -> bool {
    field.split(',').all(|method| METHODS.contains(&method))
}

/// Whether a value is, or holds, a variable or a stand-in.
pub fn is_unresolved(text: &str) -> bool {
    text.contains(['$', '`']) || placeholder::is_unknown(text)
}

/// An address, bracketed or not.
pub fn address(text: &str) -> Option<IpAddr> {
    text.trim_start_matches('[').trim_end_matches(']').parse().ok()
}

/// From a dotted netmask or a number.
pub fn prefix_length(netmask: &str) -> Option<u8> {
    match netmask.parse::<Ipv4Addr>() {
        Ok(mask) => ipnetwork::ipv4_mask_to_prefix(mask).ok(),
        Err(_) => netmask.parse().ok(),
    }
}

/// `bond=`, `team=` or `bridge=`: `<name>[:<ports>[:<options>[:<mtu>]]]`.
#[derive(Debug)]
pub struct Aggregate<'a> {
    pub name: &'a str,
    pub ports: Vec<&'a str>,
    pub mode: Option<&'a str>,
    pub mtu: Option<&'a str>,
}

pub fn aggregate(value: &str) -> Aggregate<'_> {
    let fields = fields(value);
    let ports = fields.get(1).into_iter().flat_map(|ports| ports.split(',')).filter(|port| !port.is_empty());
    let mode = fields.get(2).and_then(|options| options.split(',').find_map(|option| option.strip_prefix("mode=")));
    Aggregate { name: fields[0], ports: ports.collect(), mode, mtu: fields.get(3).copied() }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_dracut_form_is_read() {
        for value in ["dhcp", "dhcp,dhcp6", "eno1:dhcp", "eno1:auto6:9000:52:54:00:00:00:01", "::::n1:eno1:dhcp"] {
            let ip = ip(value);
            assert!(ip.automatic && ip.address.is_none() && ip.mistake.is_none(), "{value}: {ip:?}");
        }
        for value in ["eno2:none", "::::n1:eno2:off"] {
            assert!(!ip(value).automatic && ip(value).mistake.is_none(), "{value}");
        }
        for value in ["10.0.0.5::10.0.0.1:24:n1:eno1", "10.0.0.5::10.0.0.1:255.255.255.0:n1::none"] {
            assert_eq!((ip(value).gateway, ip(value).mistake), (Some("10.0.0.1"), None), "{value}");
        }
        let six = ip("[fd00::5]::[fd00::1]:64:n1:eno1:none:[fd00::53]:[fd00::54]");
        assert_eq!((six.hostname, six.name_servers), (Some("n1"), vec!["[fd00::53]", "[fd00::54]"]));
        let jumbo = ip("10.0.0.5::10.0.0.1:24:n1:eno1:none:9000:52:54:00:00:00:01");
        assert_eq!((jumbo.mtu, jumbo.name_servers.len()), (Some("9000"), 0));
    }

    #[test]
    fn each_mistake_is_told_apart() {
        let invalid = |field, text| IpMistake::Invalid { field, text };
        for (value, mistake) in [
            ("10.0.0.5:10.0.0.1:255.255.255.0:n1:eno1:none", IpMistake::TooFewFields(1)),
            ("10.0.0.5:10.0.0.1:255.255.255.0:n1:eno1", IpMistake::TooFewFields(1)),
            ("10.0.0.5::10.0.0.1:255.255.255.0:eno1:none", IpMistake::TooFewFields(1)),
            ("10.0.0.5:::10.0.0.1:255.255.255.0:n1:eno1:none", IpMistake::TooManyFields(1)),
            ("10.0.0.5:10.0.0.1::255.255.255.0:n1:eno1:none", IpMistake::GatewayAsPeer("10.0.0.1")),
            ("10.0.0.5::255.255.255.0:10.0.0.1:n1:eno1:none", invalid("gateway", "255.255.255.0")),
            ("10.0.0.5::10.0.0.1:255.0.255.0:n1:eno1:none", invalid("netmask", "255.0.255.0")),
            ("10.0.0.500::10.0.0.1:24:n1:eno1:none", invalid("address", "10.0.0.500")),
            ("fd00::5::fd00::1:64:n1:eno1:none", IpMistake::UnbracketedIpv6),
            ("10.0.0.5::10.0.0.1:24:n1:eno1:static", IpMistake::UnknownMethod("static")),
            ("eno1:dchp", IpMistake::UnknownMethod("dchp")),
            ("${network}:eno1:none", IpMistake::Unknown),
        ] {
            assert_eq!(ip(value).mistake, Some(mistake), "{value}");
        }
    }

    #[test]
    fn a_colon_inside_a_stand_in_separates_nothing() {
        let ip = ip("${ip}::${gw}:${mask}:n-${mac:hexhyp}:eno1:none");
        assert_eq!((ip.interface, ip.mistake), (Some("eno1"), None));
    }
}
