//! What a repair takes from a node, and whether the files agree on it.

use crate::infer::Node;
use crate::source::Span;

/// The lines that give a node its addresses and its names.
pub fn of_node(node: &Node<'_>) -> Vec<Span> {
    let names = node.records.iter().map(|record| record.span);
    node.addresses().map(|address| address.span).chain(names).collect()
}

/// Whether every file gives the node the same address in each family.
pub fn is_settled(node: &Node<'_>) -> bool {
    [true, false].into_iter().all(|is_ipv4| {
        let mut addresses = node.addresses().map(|own| own.value).filter(|own| own.is_ipv4() == is_ipv4);
        addresses.next().is_none_or(|first| addresses.all(|other| other == first))
    })
}
