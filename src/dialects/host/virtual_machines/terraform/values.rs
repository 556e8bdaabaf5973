//! Addresses, which may be unknown or malformed.

use std::net::IpAddr;

use crate::finding::Defect;
use crate::formats::yaml::Node;
use crate::source::Maybe;

/// A prefix length after it is passed over.
pub(super) fn address(node: &Node, defects: &mut Vec<Defect>) -> Maybe<IpAddr> {
    let written = node.word().map(|word| word.value.split('/').next().unwrap_or_default());
    let address = written.and_then(|text| text.parse().ok());
    // Other words may be settings of the provider's, or stand-ins.
    if let Some(text) = written.filter(|text| address.is_none() && text.starts_with(|c: char| c.is_ascii_digit())) {
        let defect = Defect::of(
            "terraform/invalid-address",
            format!("`{text}` is not an address"),
            node.span,
            "an address is needed",
        );
        defects.push(
            defect
                .help("The provider would refuse it, or the machine would have no network. Correct the value.")
                .merging(),
        );
    }
    node.span.holding(address)
}
