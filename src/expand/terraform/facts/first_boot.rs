//! What the files that a machine is given at its first boot say of its role and its network.

use super::words;
use crate::expand::traced::Traced;
use crate::source::placeholder;

#[derive(Default)]
pub struct Network {
    /// Each may end in a prefix length.
    pub addresses: Vec<Traced>,
    /// For those that do not; also as a length.
    pub netmask: Vec<Traced>,
    pub gateways: Vec<Traced>,
    pub resolvers: Vec<Traced>,
    pub kernel_arguments: Vec<Traced>,
}

/// The one role whose Ignition file the texts name, as in `master.ign`, or a hole for `worker_ignition`.
pub fn role(texts: &[Traced]) -> Option<&'static str> {
    let is_in_name = |c: char| c.is_ascii_alphanumeric() || "._-".contains(c) || placeholder::MARKS.contains(&c);
    let names = texts.iter().flat_map(|text| text.as_str().split(|c| !is_in_name(c)));
    let files =
        names.filter(|name| name.ends_with(".ign") || (placeholder::is_unrendered(name) && name.contains("ign")));
    let mut roles = files.filter_map(|name| words::role(&words::split(name)));
    roles.next().filter(|&first| roles.all(|role| role == first))
}

impl Network {
    /// Whether it has a static address that is known.
    pub fn is_known(&self) -> bool {
        let begins_with_address = |text: &str| text.starts_with(|c: char| c.is_ascii_digit() || c == '[');
        let arguments = self.kernel_arguments.iter().flat_map(|text| text.as_str().split_whitespace());
        let mut given = arguments.filter_map(|word| word.strip_prefix("ip=")?.split("::").next());
        given.any(|address| begins_with_address(address) && !placeholder::is_unknown(address))
            || self
                .addresses
                .iter()
                .any(|address| !placeholder::is_unknown(address.as_str()) && address.as_str().contains(['.', ':']))
    }

    pub fn add_resolvers(&mut self, list: &Traced) {
        self.resolvers.extend(items(list, list.as_str()));
    }

    /// Proxmox's `ip=10.0.0.5/24,gw=10.0.0.1`.
    pub fn add_properties(&mut self, text: &Traced) {
        for property in text.as_str().split(',').map(str::trim) {
            match property.split_once('=') {
                Some(("ip" | "ip6", address)) => self.addresses.push(text.part(address)),
                Some(("gw" | "gw6", address)) => self.gateways.push(text.part(address)),
                None if placeholder::is_unrendered(property) => self.addresses.push(text.part(property)),
                _ => {}
            }
        }
    }

    /// The settings of NetworkManager keyfiles and ifcfg files, wherever in the text they stand.
    pub fn add_files(&mut self, text: &Traced) {
        for (key, value) in text.as_str().lines().filter_map(|line| line.trim().split_once('=')) {
            let mut values = items(text, value.trim_matches(['"', '\''])).peekable();
            // A script computes its values, and dnsmasq has an `address=` too.
            if values.peek().is_none_or(|first| first.as_str().contains(['$', '`']) || first.as_str().starts_with('/'))
            {
                continue;
            }
            match key.trim_end_matches(|c: char| c.is_ascii_digit()) {
                "address" | "addresses" | "IPADDR" => {
                    self.addresses.extend(values.next());
                    self.gateways.extend(values.next());
                }
                "PREFIX" | "NETMASK" if value.contains(|c: char| c.is_ascii_digit()) && !value.contains('/') => {
                    self.netmask.extend(values)
                }
                "gateway" | "GATEWAY" => self.gateways.extend(values),
                "dns" if value.contains(['.', ':', placeholder::MARKS[0]]) => self.resolvers.extend(values),
                "DNS" if key != "DNS" => self.resolvers.extend(values),
                _ => {}
            }
        }
    }
}

fn items<'t>(text: &'t Traced, list: &'t str) -> impl Iterator<Item = Traced> {
    list.split([',', ';', ' ']).filter(|item| !item.is_empty()).map(|item| text.part(item))
}
