//! What all parts of a backup have in common: the product, and the firewall's own addresses.

use std::net::IpAddr;

use ipnetwork::IpNetwork;

use super::element::Element;
use crate::site::subnet;
use crate::source::{Sources, Spanned};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Product {
    PfSense,
    OpnSense,
}

impl Product {
    pub fn name(self) -> &'static str {
        if self == Self::PfSense { "pfSense" } else { "OPNsense" }
    }
}

#[derive(Clone, Copy)]
pub(super) struct Backup<'a> {
    pub product: Product,
    pub root: Element<'a>,
    pub sources: &'a Sources,
}

impl<'a> Backup<'a> {
    /// The element with Unbound's general settings, if it is switched on.
    pub fn resolver(self) -> Option<Element<'a>> {
        match self.root.at("OPNsense/unboundplus/general").filter(|general| general.at("enabled").is_some()) {
            Some(general) => general.says("enabled", "1").map(|_| general),
            None => self.root.at("unbound").filter(|section| self.is_on(*section, "enable")),
        }
    }

    /// The element with dnsmasq's settings, if it is switched on.
    pub fn forwarder(self) -> Option<Element<'a>> {
        self.root.at("dnsmasq").filter(|section| self.is_on(*section, "enable"))
    }

    /// The static address of an interface such as `lan` or `opt1`, if it is switched on.
    pub fn address_of(self, interface: &str, is_ipv6: bool) -> Option<Spanned<IpAddr>> {
        self.static_address(self.root.at("interfaces")?.at(interface)?, is_ipv6)
    }

    /// The IPv4 network of such an interface.
    pub fn network_of(self, interface: &str) -> Option<IpNetwork> {
        let length = self.root.at("interfaces")?.at(interface)?.text("subnet").parse().ok()?;
        subnet(self.address_of(interface, false)?.value, length)
    }

    /// pfSense switches a setting on by its presence, and OPNsense by a value.
    pub fn is_on(self, element: Element<'_>, path: &str) -> bool {
        match self.product {
            Product::PfSense => element.at(path).is_some(),
            Product::OpnSense => match element.at(path).map(|_| element.text(path)) {
                // Its older sections, which have no version, are as pfSense's.
                Some("") => path == "enable" && !element.node.has_attribute("version"),
                value => value.is_some_and(|value| value != "0"),
            },
        }
    }

    /// A name server's free text, which only pfSense keeps in base64. None within if it is not that.
    pub fn custom_options(self, section: Option<Element<'_>>) -> Option<Spanned<Option<String>>> {
        match self.product {
            Product::PfSense => section?.decoded("custom_options"),
            Product::OpnSense => Some(section?.get("custom_options")?.map(|text| Some(text.to_owned()))),
        }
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

pub(super) fn address(element: Element<'_>, path: &str) -> Option<Spanned<IpAddr>> {
    let text = element.get(path)?;
    Some(text.span.holding(text.value.parse().ok()?))
}
