//! What `virsh net-define` refuses in one element.

use std::net::IpAddr;
use std::sync::LazyLock;

use crate::finding::Defect;
use crate::formats::programs::Program;
use crate::formats::xml::{self, Node, children};
use crate::source::{File, built_in, embedded, placeholder, spelling};

static PROGRAM: LazyLock<Program> = LazyLock::new(|| built_in(embedded!("policies/programs/libvirt.toml")));

/// The first mistake of a network.
pub(super) fn check(file: &File, root: Node<'_, '_>) -> Option<Defect> {
    let lacks_ip = lacks(root, "ip");
    root.descendants().filter(|node| node.is_element() && node.tag_name().namespace().is_none()).find_map(|element| {
        let path = format!("{}.{}", element.parent_element()?.tag_name().name(), element.tag_name().name());
        let defect = listed(file, element, &path).or_else(|| {
            let problem = combination(element, &path, lacks_ip)?;
            Some(Defect::of("libvirt/invalid-element", problem, xml::tag_span(file, element), "this element"))
        })?;
        Some(defect.help("`virsh net-define` would refuse the network. Correct it."))
    })
}

fn listed(file: &File, element: Node<'_, '_>, path: &str) -> Option<Defect> {
    PROGRAM.entries(path).find_map(|entry| match (entry.takes(), xml::attribute(file, element, entry.word)) {
        ("needed", None) => {
            let message = format!("`<{}>` has no `{}`", element.tag_name().name(), entry.word);
            Some(Defect::of("libvirt/invalid-element", message, xml::tag_span(file, element), "this element"))
        }
        ("needed", Some(_)) | (_, None) => None,
        (choices, Some(value)) => {
            let text = value.value.filter(|text| choices.split('|').all(|choice| choice != *text))?;
            let label = format!("it must be {}", spelling::or_list(choices.split('|')));
            Some(Defect::of(
                "libvirt/invalid-value",
                format!("`{text}` is no valid `{}`", entry.word),
                value.span,
                label,
            ))
        }
    })
}

/// A template may write the element that is missing.
fn lacks(parent: Node<'_, '_>, name: &'static str) -> bool {
    children(parent, name).next().is_none()
        && !parent.children().filter_map(|node| node.text()).any(placeholder::is_marked)
}

fn combination(element: Node<'_, '_>, path: &str, lacks_ip: bool) -> Option<&'static str> {
    let has = |name| element.has_attribute(name);
    let is_ipv6 = |name| element.attribute(name).and_then(|text| text.parse::<IpAddr>().ok()).map(|it| it.is_ipv6());
    let prefix = element.attribute("prefix").and_then(|prefix| prefix.parse::<u32>().ok());
    let is_routed = matches!(element.attribute("mode"), None | Some("nat" | "route" | "open"));
    let first_byte = element.attribute("mac").and_then(|mac| u8::from_str_radix(mac.split_once(':')?.0, 16).ok());
    Some(match path {
        "network.forward" if is_routed && lacks_ip => "a network that is routed or uses NAT needs an `<ip>`",
        "network.ip" if has("prefix") && has("netmask") => "`<ip>` has both a `prefix` and a `netmask`",
        "network.ip" if is_ipv6("address") == Some(true) && !has("family") => "an IPv6 address needs `family='ipv6'`",
        "network.ip" if is_ipv6("address") == Some(false) && prefix > Some(32) => "an IPv4 `prefix` is at most 32",
        "dns.host" if lacks(element, "hostname") => "`<host>` has no `<hostname>`",
        "dns.forwarder" if !has("addr") && !has("domain") => "`<forwarder>` has neither an `addr` nor a `domain`",
        "dns.srv" if has("port") && !has("target") => "`<srv>` has a `port` and no `target`",
        "dhcp.host" if !has("mac") && !has("name") && !has("id") => "`<host>` has neither a `mac` nor a `name`",
        "dhcp.host" if first_byte.is_some_and(|byte| byte % 2 == 1) => {
            "the MAC is a multicast address, as its first byte is odd"
        }
        _ => return None,
    })
}
