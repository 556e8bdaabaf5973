//! The syntax of single values, as the installer's validators define it.

use std::net::IpAddr;

use ipnetwork::IpNetwork;
use serde::Deserialize;

const LONGEST_NAME: usize = 253;

/// A schema's `x-format`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Format {
    Ip,
    Cidr,
    DnsName,
    /// A DNS name that may end in a dot.
    Domain,
    /// An address or a DNS name.
    Host,
    Uuid,
    /// The rest are left to rules, and only decide what counts as a placeholder.
    /// In a word, capitals with underscores are one.
    Word,
    Url,
    Pem,
    PullSecret,
    SshKeys,
}

impl Format {
    pub fn accepts(self, text: &str) -> bool {
        match self {
            Self::Ip => text.parse::<IpAddr>().is_ok(),
            Self::Cidr => cidr(text).is_some(),
            Self::DnsName => is_dns_name(text),
            Self::Domain => is_dns_name(text.strip_suffix('.').unwrap_or(text)),
            Self::Host => Self::Ip.accepts(text) || is_dns_name(text),
            Self::Uuid => {
                text.split('-').map(str::len).eq([8, 4, 4, 4, 12])
                    && text.bytes().all(|byte| byte == b'-' || byte.is_ascii_hexdigit())
            }
            Self::Word | Self::Url | Self::Pem | Self::PullSecret | Self::SshKeys => true,
        }
    }
}

/// An address with a prefix length. Host bits are kept.
pub fn cidr(text: &str) -> Option<IpNetwork> {
    let (address, length) = text.split_once('/').filter(|(_, length)| !length.starts_with('+'))?;
    IpNetwork::new(address.parse().ok()?, length.parse().ok()?).ok()
}

/// Kubernetes' "RFC 1123 subdomain", which sets no limit on one label.
pub fn is_dns_name(text: &str) -> bool {
    let is_label = |label: &str| {
        let is_allowed = |byte: u8| byte.is_ascii_lowercase() || byte.is_ascii_digit() || byte == b'-';
        !label.is_empty() && !label.starts_with('-') && !label.ends_with('-') && label.bytes().all(is_allowed)
    };
    text.len() <= LONGEST_NAME && text.split('.').all(is_label)
}

/// Why a text is not a DNS name, as a clause.
pub fn dns_name_fault(text: &str) -> &'static str {
    match text {
        _ if text.len() > LONGEST_NAME => "it is longer than 253 bytes",
        _ if text.contains("://") => "it has a URL scheme",
        _ if text.contains('*') => "it holds a wildcard",
        _ if text.contains(char::is_whitespace) => "it holds a space",
        _ if text.contains('_') => "it holds an underscore",
        _ if text.contains(':') => "it holds a colon or a port",
        _ if text.contains(|c: char| c.is_ascii_uppercase()) => "it holds upper-case letters",
        _ if text.split('.').any(str::is_empty) => "it has a stray dot",
        _ if text.split('.').any(|label| label.starts_with('-') || label.ends_with('-')) => {
            "a label begins or ends with a hyphen"
        }
        _ => "only a-z, 0-9, hyphens and dots are allowed",
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_subnet_needs_its_prefix_and_no_leading_zeros() {
        assert!(cidr("10.1.2.3/24").is_some() && cidr("FD00::/64").is_some());
        for text in ["10.0.0.0", "10.01.0.0/16", "10.0.0.0/33", "10.0.0.0/255.0.0.0", "10.0.0.0/+8", "10.0.0.0/8 "] {
            assert!(cidr(text).is_none(), "{text}");
        }
    }

    #[test]
    fn a_dns_name_may_have_a_long_label_and_no_capital() {
        assert!(is_dns_name(&"a".repeat(70)) && is_dns_name("4.x-y"));
        assert!(["", "a.", "a..b", "-a", "A", "a_b", "é"].iter().all(|text| !is_dns_name(text)));
    }
}
