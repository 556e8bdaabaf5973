//! A host's NMState document, as `nmstatectl gc` turns it into connections.

mod addresses;
mod keys;
mod link;
mod links;
mod reader;
mod routes;
#[cfg(test)]
mod tests;

use crate::finding::Defect;
use crate::formats::yaml::Node;
use crate::site::machine::{Machine, Networking, Port};
use crate::source::{File, Span};
use links::Links;
use reader::Reader;

pub struct Outcome {
    /// The cards that the document names.
    pub ports: Vec<Port>,
    /// Nothing in it is unknown or faulty.
    pub is_whole: bool,
    /// The keys that nmstate does not know.
    pub unknown_keys: Vec<Span>,
}

/// Sets the machine's `networking` and `resolver`.
pub fn read(file: &File, config: &Node, machine: &mut Machine, defects: &mut Vec<Defect>) -> Outcome {
    let span = config.head();
    let mut reader = Reader { file, defects, is_whole: true, keys_fit: true };
    let unknown_keys = keys::check(&mut reader, config);
    if reader.is_whole && config.list_at("interfaces").is_empty() {
        let message = "the NMState document declares no interface";
        let advice = "List the host's `interfaces`, or remove the document to use DHCP.";
        reader.refuse("nmstate/no-interfaces", message, span, "this yields no connection", advice);
    }

    let links = Links::read(&mut reader, config, &routes::default_interfaces(config).collect());
    let gateways = routes::gateways(&mut reader, config, &links);
    machine.resolver = Some(routes::resolver(&mut reader, config, &links));
    let ports = links.ports();
    let interfaces = links.into_interfaces();
    let complete = reader.is_whole && interfaces.iter().all(|interface| interface.dhcp.is_none());
    machine.networking =
        Some(Networking { span, interfaces, gateways, void_route: routes::void_route(config), complete });
    Outcome { ports, is_whole: reader.is_whole, unknown_keys }
}
