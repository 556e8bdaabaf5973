//! Whether the interfaces that `ip=` names are the ones that `bond=` and `vlan=` make.

use crate::finding::{Defect, Effect};
use crate::formats::kernel_arguments::{Argument, is_unresolved};
use crate::site::machine::{Interface, InterfaceKind};
use crate::source::{Span, spelling};

/// No command line has room for more, and searches must stay short.
pub(super) const MOST_INTERFACES: usize = 64;

pub(super) fn defect(arguments: &[Argument<'_>], interfaces: &[Interface]) -> Option<Defect> {
    // `ifname=` gives a card any name, and a bare `bond` makes bond0.
    let hides_a_name = |argument: &Argument<'_>| match argument.key {
        "ifname" => true,
        "bond" | "team" | "bridge" | "vlan" => argument.value.is_empty() || is_unresolved(argument.value),
        _ => false,
    };
    if arguments.iter().any(hides_a_name) {
        return None;
    }
    let addressed =
        || interfaces.iter().filter(|interface| interface.dhcp.is_some() || !interface.addresses.is_empty());

    let defect = (addressed().take(MOST_INTERFACES))
        .find_map(|interface| undefined(interface, interfaces).or_else(|| on_a_port(interface, interfaces)))?;
    // Another interface may be enough to reach the network.
    Some(if addressed().count() == 1 { defect } else { defect.with_effect(Effect::Suspect) })
}

/// The argument that makes an interface of this name; None for what may be a card.
fn maker(name: &str) -> Option<&'static str> {
    let is_number = |text: &str| text.parse::<u16>().is_ok();
    match name.split_once('.') {
        Some((_, id)) => is_number(id).then_some("vlan"),
        None => ["bond", "team", "vlan"].into_iter().find(|key| name.strip_prefix(key).is_some_and(is_number)),
    }
}

/// The interface itself, or the parent of a VLAN, is never created.
fn undefined(interface: &Interface, all: &[Interface]) -> Option<Defect> {
    let (name, span): (&str, Span) = match &interface.kind {
        InterfaceKind::Vlan { parent, .. } => (&parent.value, parent.span),
        _ => (interface.name.as_ref()?, interface.span),
    };
    let made = || {
        let made = all.iter().filter(|other| !matches!(other.kind, InterfaceKind::Ethernet));
        made.filter_map(|other| other.name.as_deref())
    };
    let key = maker(name).filter(|_| !is_unresolved(name) && made().all(|other| other != name))?;
    let form = if key == "vlan" { "<parent>" } else { "<card>,<card>" };
    let others = spelling::and_list(made().filter(|other| maker(other) == Some(key)));
    let hint = if others.is_empty() { String::new() } else { format!("; the arguments make {others}") };
    let message = format!("no `{key}=` makes the interface {name}");
    let label = format!("{name} is taken for a card, which never appears");
    let help = format!("The machine does not get this address. Add `{key}={name}:{form}`, or correct the name{hint}.");
    Some(Defect::of("kernel-arguments/undefined-interface", message, span, label).help(help))
}

/// A lease is not lost in this way, since the bond asks for one unless it is told otherwise.
fn on_a_port(interface: &Interface, all: &[Interface]) -> Option<Defect> {
    let (name, address) = (interface.name.as_ref()?, interface.addresses.first()?);
    let (owner, port) = all.iter().find_map(|other| match &other.kind {
        InterfaceKind::Aggregate { ports, .. } => {
            other.name.as_ref().zip(ports.iter().find(|port| port.value == *name))
        }
        _ => None,
    })?;
    let message = format!("`ip=` gives an address to {name}, which is a port of {owner}");
    let defect = Defect::of("kernel-arguments/address-on-port", message, address.span, "a port cannot have addresses")
        .label(port.span, "it is made a port here");
    Some(defect.help(format!("The machine does not get this address. Name {owner} in `ip=`.")))
}
