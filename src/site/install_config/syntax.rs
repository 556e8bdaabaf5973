//! The syntax of single values, as the installer's validators define it.

use std::net::IpAddr;

use ipnetwork::IpNetwork;
use serde::Deserialize;

pub use crate::formats::values::dns_name::{dns_name_fault, is_dns_name};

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
}
