//! agent-config.yaml, as the installer reads it.

use super::Mac;
use super::install_config::{Decoded, Field};
use super::machine::Port;
use crate::source::{Maybe, Span};

#[derive(Clone, Debug)]
pub struct AgentConfig {
    /// The head of the file.
    pub span: Span,
    pub decoded: Decoded,
    /// Of each host that has a `networkConfig`.
    pub wirings: Vec<Wiring>,
    /// It is a nodes-config.yaml, which lists hosts in the same way for a cluster that runs.
    pub adds_nodes: bool,
}

/// How a host's static configuration finds its cards. Fleets declare it in the same way.
#[derive(Clone, Debug)]
pub struct Wiring {
    /// What messages call the host.
    pub host: String,
    /// The names that the boot image gives to the cards with these MACs.
    pub cards: Vec<Card>,
    pub ports: Vec<Port>,
    /// Nothing in the configuration is unknown or faulty.
    pub is_whole: bool,
}

#[derive(Clone, Debug)]
pub struct Card {
    pub name: Maybe<String>,
    pub mac: Maybe<Mac>,
}

impl AgentConfig {
    pub fn root(&self) -> Field<'_> {
        Field::root(&self.decoded, self.span)
    }

    /// The field at a dotted path of keys.
    pub fn at<'a>(&'a self, path: &'a str) -> Field<'a> {
        self.root().at(path)
    }

    pub fn hosts(&self) -> impl ExactSizeIterator<Item = Field<'_>> + Clone {
        self.at("hosts").items()
    }
}

/// A MAC as Go reads it: pairs between colons or hyphens, or three groups of four between dots.
pub fn parse_mac(text: &str) -> Option<Mac> {
    let (separator, width) = [(':', 2), ('-', 2), ('.', 4)].into_iter().find(|(mark, _)| text.contains(*mark))?;
    let groups = || text.split(separator);
    if groups().count() * width != 12 || groups().any(|group| group.len() != width) {
        return None;
    }
    let mut digits = groups().flat_map(str::chars).map(|digit| digit.to_digit(16));
    let [_, _, bytes @ ..] = digits.try_fold(0, |bits, digit| Some(bits << 4 | u64::from(digit?)))?.to_be_bytes();
    Some(Mac(bytes))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_mac_has_three_forms() {
        for text in ["52:54:00:ab:cd:ef", "52-54-00-AB-CD-EF", "5254.00ab.cdef"] {
            assert_eq!(parse_mac(text), Some(Mac([0x52, 0x54, 0, 0xab, 0xcd, 0xef])), "{text}");
        }
        for text in ["52:54:0:ab:cd:ef", "52:54:00:ab:cd", "52:54:00:ab:cd:eg", "52:54:00:ab:cd:é", "525400abcdef"] {
            assert_eq!(parse_mac(text), None, "{text}");
        }
    }
}
