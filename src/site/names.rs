//! What machines are known by: DNS names, addresses and MACs.

use std::borrow::Borrow;
use std::fmt::{self, Display, Write};
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};
use std::ops::Deref;
use std::str::FromStr;
use std::sync::Arc;

use ipnetwork::IpNetwork;
use serde::Serialize;

use crate::formats::url::{self, Url};
use crate::source::words;

/// A DNS name in lower case, without the final dot. It need not be a valid host name.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
pub struct Name(Arc<str>);

impl Name {
    pub fn new(text: &str) -> Self {
        let text = text.strip_suffix('.').unwrap_or(text);
        if text.bytes().any(|byte| byte.is_ascii_uppercase()) {
            Self(text.to_ascii_lowercase().into())
        } else {
            Self(text.into())
        }
    }

    /// The name under which the PTR of an address stands.
    pub fn reverse(address: IpAddr) -> Self {
        match address {
            IpAddr::V4(address) => {
                let reversed = Ipv4Addr::from_bits(address.to_bits().swap_bytes());
                Self((address_text(reversed.into()) + ".in-addr.arpa").into())
            }
            IpAddr::V6(address) => {
                let mut name = String::new();
                for byte in address.octets().iter().rev() {
                    let _ = write!(name, "{:x}.{:x}.", byte & 0xF, byte >> 4);
                }
                Self((name + "ip6.arpa").into())
            }
        }
    }

    /// The address whose reverse name this is.
    pub fn reversed_address(&self) -> Option<IpAddr> {
        if let Some(octets) = self.strip_suffix(".in-addr.arpa") {
            return Some(Ipv4Addr::from_bits(octets.parse::<Ipv4Addr>().ok()?.to_bits().swap_bytes()).into());
        }
        let nibbles: String = self.strip_suffix(".ip6.arpa")?.rsplit('.').collect();
        let bits = u128::from_str_radix(&nibbles, 16).ok().filter(|_| nibbles.len() == 32)?;
        Some(Ipv6Addr::from_bits(bits).into())
    }

    /// `label.self`.
    pub fn child(&self, label: &str) -> Self {
        if self.is_empty() {
            return Self::new(label);
        }
        let mut name = String::with_capacity(label.len() + 1 + self.len());
        name.push_str(label);
        name.make_ascii_lowercase();
        name.push('.');
        name.push_str(self.strip_suffix('.').unwrap_or(self));
        Self(name.into())
    }

    #[inline]
    pub fn parent(&self) -> Option<&str> {
        words::cut(self, b'.').map(|(_, parent)| parent)
    }

    #[inline]
    pub fn first_label(&self) -> &str {
        words::cut(self, b'.').map_or(self, |(label, _)| label)
    }

    /// The name itself, then each domain above it.
    pub fn ancestry(&self) -> impl Iterator<Item = &str> {
        std::iter::successors(Some(&**self), |name| words::cut(name, b'.').map(|(_, parent)| parent))
    }

    /// Whether this is `domain` or lies under it. Everything lies under the empty name.
    pub fn is_within(&self, domain: &str) -> bool {
        domain.is_empty() || self.strip_suffix(domain).is_some_and(|rest| rest.is_empty() || rest.ends_with('.'))
    }
}

impl Deref for Name {
    type Target = str;

    fn deref(&self) -> &str {
        &self.0
    }
}

impl Borrow<str> for Name {
    fn borrow(&self) -> &str {
        &self.0
    }
}

impl Display for Name {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.0)
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Host {
    Address(IpAddr),
    Name(Name),
}

impl Host {
    /// An address, bracketed or not; anything else is a name.
    pub fn new(text: &str) -> Self {
        let bare = text.strip_prefix('[').and_then(|rest| rest.strip_suffix(']')).unwrap_or(text);
        bare.parse().map_or_else(|_| Self::Name(Name::new(text)), Self::Address)
    }

    /// Splits `host`, `host:port`, `[v6]:port` or a bare IPv6 address.
    pub fn with_port(text: &str) -> (Self, Option<u16>) {
        let (host, port) = url::split_port(text);
        (Self::new(host), port)
    }

    /// The host and port of a URL, with or without its scheme.
    pub fn of_url(url: &str) -> (Self, Option<u16>) {
        Self::with_port(Url::new(url).authority)
    }

    pub fn address(&self) -> Option<IpAddr> {
        if let Self::Address(address) = self { Some(*address) } else { None }
    }

    pub fn name(&self) -> Option<&Name> {
        if let Self::Name(name) = self { Some(name) } else { None }
    }
}

impl Display for Host {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Address(address) => address.fmt(f),
            Self::Name(name) => name.fmt(f),
        }
    }
}

/// As `to_string`, which takes ten times as long over an IPv4 address.
pub fn address_text(address: IpAddr) -> String {
    let IpAddr::V4(address) = address else { return address.to_string() };
    let mut text = String::with_capacity(32);
    for octet in address.octets() {
        let digit = |number: u8| char::from(b'0' + number % 10);
        if octet >= 100 {
            text.push(digit(octet / 100));
        }
        if octet >= 10 {
            text.push(digit(octet / 10));
        }
        text.push(digit(octet));
        text.push('.');
    }
    text.pop();
    text
}

/// The network of this prefix length that holds the address.
pub fn subnet(address: IpAddr, length: u8) -> Option<IpNetwork> {
    IpNetwork::new(IpNetwork::new(address, length).ok()?.network(), length).ok()
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Mac(pub [u8; 6]);

impl Mac {
    /// All zeros, which people write for "to be filled in".
    pub fn is_blank(self) -> bool {
        self.0 == [0; 6]
    }
}

/// Six bytes of one or two digits, between colons or between hyphens.
impl FromStr for Mac {
    type Err = ();

    fn from_str(text: &str) -> Result<Self, ()> {
        let mut parts = words::parts(text, if text.contains(':') { b':' } else { b'-' });
        let mut bytes = [0; 6];
        for byte in &mut bytes {
            let part = parts.next().filter(|part| part.len() <= 2 && !part.starts_with('+')).ok_or(())?;
            *byte = u8::from_str_radix(part, 16).map_err(drop)?;
        }
        parts.next().map_or(Ok(Self(bytes)), |_| Err(()))
    }
}

impl Display for Mac {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [a, b, c, d, e, f] = self.0;
        write!(formatter, "{a:02x}:{b:02x}:{c:02x}:{d:02x}:{e:02x}:{f:02x}")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_address_is_written_as_the_standard_library_writes_it() {
        let addresses = (0..=255).map(|octet| IpAddr::from([octet, 0, 255 - octet, 10]));
        for address in addresses.chain([Ipv6Addr::LOCALHOST.into()]) {
            assert_eq!(address_text(address), address.to_string());
        }
    }

    #[test]
    fn a_reverse_name_leads_back_to_its_address() {
        for address in ["10.1.2.3", "fd00::1:2"] {
            let address: IpAddr = address.parse().unwrap();
            assert_eq!(Name::reverse(address).reversed_address(), Some(address));
        }
    }

    #[test]
    fn domains_match_on_label_boundaries() {
        assert!(Name::new("API.Lab.Test.").is_within("lab.test"));
        assert!(!Name::new("mylab.test").is_within("lab.test"));
    }

    #[test]
    fn urls_give_their_host_and_port() {
        assert_eq!(Host::of_url("http://u:p@w@Proxy.test:3128/x"), (Host::new("proxy.test"), Some(3128)));
        assert_eq!(Host::of_url("https://[fd00::1]:22623/config"), (Host::new("fd00::1"), Some(22623)));
        assert_eq!(Host::with_port("fd00::1"), (Host::new("fd00::1"), None));
    }
}
