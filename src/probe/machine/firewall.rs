//! The TCP ports that a firewall's saved rules let in, from any source and in any zone.

use super::root::Root;
use crate::site::system::snapshot::Firewall;
use crate::source::SortOn;

const EVERY_PORT: (u16, u16) = (1, u16::MAX);

pub(super) fn read(root: &Root<'_>, daemons: &[String]) -> Option<Firewall> {
    let (program, mut open_tcp_ports) = if daemons.iter().any(|daemon| daemon == "firewalld") {
        ("firewalld", firewalld(root)?)
    } else if root.enables("iptables.service") {
        ("iptables", iptables(&root.text("etc/sysconfig/iptables")?))
    } else {
        return None;
    };
    open_tcp_ports.sort_with(Ord::cmp);
    open_tcp_ports.dedup();
    Some(Firewall { program: program.to_owned(), open_tcp_ports })
}

fn range(text: &str) -> Option<(u16, u16)> {
    let (first, last) = text.split_once(['-', ':']).unwrap_or((text, text));
    Some((first.parse().ok()?, last.parse().ok()?))
}

fn firewalld(root: &Root<'_>) -> Option<Vec<(u16, u16)>> {
    let settings = root.text("etc/firewalld/firewalld.conf")?;
    let default = settings.lines().find_map(|line| line.strip_prefix("DefaultZone=")).unwrap_or("public").trim();
    let changed = root.list("etc/firewalld/zones").unwrap_or_default();
    let mut ports = Vec::new();
    for zone in changed.iter().filter_map(|name| name.strip_suffix(".xml")).chain([default]) {
        for service in add_ports(root, &format!("zones/{zone}"), &mut ports)? {
            for included in add_ports(root, &format!("services/{service}"), &mut ports)? {
                add_ports(root, &format!("services/{included}"), &mut ports)?;
            }
        }
    }
    Some(ports)
}

/// Adds the ports of a zone or a service, and gives the services that it names.
fn add_ports(root: &Root<'_>, name: &str, ports: &mut Vec<(u16, u16)>) -> Option<Vec<String>> {
    let path = ["etc", "usr/lib"]
        .map(|folder| format!("{folder}/firewalld/{name}.xml"))
        .into_iter()
        .find(|path| root.has(path))?;
    let text = root.text(&path)?;
    let mut services = Vec::new();
    for element in roxmltree::Document::parse(&text).ok()?.descendants() {
        match element.tag_name().name() {
            "zone" if element.attribute("target") == Some("ACCEPT") => ports.push(EVERY_PORT),
            "port" | "forward-port" if element.attribute("protocol") == Some("tcp") => {
                ports.extend(element.attribute("port").and_then(range));
            }
            "service" => services.extend(element.attribute("name").map(str::to_owned)),
            "include" => services.extend(element.attribute("service").map(str::to_owned)),
            _ => {}
        }
    }
    Some(services)
}

fn iptables(rules: &str) -> Vec<(u16, u16)> {
    let shuts = |line: &str| {
        ["-A INPUT -j REJECT", "-A INPUT -j DROP", ":INPUT DROP"].iter().any(|rule| line.starts_with(rule))
    };
    if !rules.lines().any(shuts) {
        return vec![EVERY_PORT];
    }
    let accepting =
        rules.lines().filter(|line| line.starts_with("-A") && line.contains("-p tcp") && line.contains("-j ACCEPT"));
    let lists = accepting
        .filter_map(|line| line.split_ascii_whitespace().skip_while(|word| !word.starts_with("--dport")).nth(1));
    lists.flat_map(|list| list.split(',')).filter_map(range).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn iptables_shuts_ports_only_with_a_final_refusal() {
        let accepts =
            "-A INPUT -p tcp -m multiport --dports 80,6000:7000 -j ACCEPT\n-A INPUT -p udp --dport 53 -j ACCEPT\n";
        assert_eq!(iptables(accepts), [EVERY_PORT]);
        assert_eq!(iptables(&format!("{accepts}-A INPUT -j REJECT\n")), [(80, 80), (6000, 7000)]);
    }
}
