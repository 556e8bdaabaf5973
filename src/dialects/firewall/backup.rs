//! What all parts of a backup have in common: the product, and the firewall's own addresses.

use std::net::IpAddr;

use super::element::Element;
use crate::source::{Sources, Spanned};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Product {
    PfSense,
    OpnSense,
}

#[derive(Clone, Copy)]
pub(super) struct Backup<'a> {
    pub product: Product,
    pub root: Element<'a>,
    pub sources: &'a Sources,
}

impl Backup<'_> {
    /// The static address of an interface such as `lan` or `opt1`, if it is switched on.
    pub fn address_of(self, interface: &str, is_ipv6: bool) -> Option<Spanned<IpAddr>> {
        self.static_address(self.root.at("interfaces")?.at(interface)?, is_ipv6)
    }

    /// Those of its interfaces, and then its virtual ones.
    pub fn addresses(self) -> Vec<Spanned<IpAddr>> {
        let interfaces = self.root.at("interfaces").into_iter().flat_map(Element::children);
        let own = interfaces.flat_map(|interface| [false, true].map(|is_ipv6| self.static_address(interface, is_ipv6)));
        // The other kinds only serve address translation, and no program can listen on them.
        let held = self.root.all("virtualip/vip").filter(|vip| matches!(vip.text("mode"), "ipalias" | "carp"));
        own.chain(held.map(|vip| address(vip, "subnet"))).flatten().collect()
    }

    fn static_address(self, interface: Element<'_>, is_ipv6: bool) -> Option<Spanned<IpAddr>> {
        let is_on = interface.at("enable").is_some() && interface.text("enable") != "0";
        address(interface, if is_ipv6 { "ipaddrv6" } else { "ipaddr" }).filter(|_| is_on)
    }
}

fn address(element: Element<'_>, path: &str) -> Option<Spanned<IpAddr>> {
    let text = element.get(path)?;
    Some(text.span.holding(text.value.parse().ok()?))
}
