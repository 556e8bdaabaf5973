use super::*;
use crate::finding::Effect;
use crate::formats::yaml;
use crate::site::machine::{InterfaceKind, Witness};
use crate::source::Sources;

const BONDED: &str = "\
interfaces:
- {name: eno1, type: ethernet, mac-address: '52:54:00:00:00:01'}
- name: bond0
  type: bond
  mtu: '9000'
  link-aggregation:
    mode: active-backup
    options: {miimon: 100}
    port: [eno1, eno2]
- name: bond0.7
  type: vlan
  vlan: {base-iface: bond0, id: 7}
  ipv4:
    enabled: 'yes'
    address:
    - ip: 10.7.0.11
      prefix-length: 24
routes:
  config:
  - destination: 0.0.0.0/0
    next-hop-address: 10.7.0.1
    next-hop-interface: bond0.7
dns-resolver:
  config:
    server: [10.7.0.2]
";

fn read_text(text: &str) -> (Machine, Vec<Port>, Vec<Defect>) {
    let sources = Sources::default();
    let file = sources.add("a.yaml".into(), text.into());
    let (mut machine, mut defects) = (Machine::new(Witness::Installer, file.first_line()), Vec::new());
    let ports = read(file, &yaml::parse(file).documents[0], &mut machine, &mut defects).ports;
    (machine, ports, defects)
}

fn changed(old: &str, new: &str) -> (Machine, Vec<Defect>) {
    assert!(BONDED.contains(old), "{old}");
    let (machine, _, defects) = read_text(&BONDED.replacen(old, new, 1));
    (machine, defects)
}

#[test]
fn a_vlan_on_a_bond_is_modelled() {
    let (machine, ports, defects) = read_text(BONDED);
    assert!(defects.is_empty(), "{defects:#?}");
    assert_eq!(machine.addresses().map(|address| address.value.to_string()).collect::<Vec<_>>(), ["10.7.0.11/24"]);
    assert_eq!(ports.iter().map(|port| port.name.value.as_str()).collect::<Vec<_>>(), ["eno1", "eno2"]);
    let networking = machine.networking.unwrap();
    assert!(networking.complete);
    assert_eq!(networking.gateways[0].address.value, "10.7.0.1".parse().ok());
    assert_eq!(networking.interfaces[1].mtu.unwrap().value, 9000);
    assert!(matches!(&networking.interfaces[1].kind, InterfaceKind::Aggregate { ports, .. } if ports.len() == 2));
    assert!(matches!(&networking.interfaces[2].kind, InterfaceKind::Vlan { parent, .. } if parent.value == "bond0"));
    assert_eq!(machine.resolver.unwrap().servers[0].value, "10.7.0.2".parse().ok());
}

#[test]
fn each_mistake_is_one_defect() {
    use Effect::*;
    for (old, new, effect, words) in [
        ("10.7.0.11\n      prefix-length: 24", "10.7.0.11/24", Refused, "plain IP address"),
        ("      prefix-length: 24\n", "", Refused, "needs `prefix-length`"),
        ("prefix-length: 24", "prefix-length: 33", Refused, "33 is no"),
        ("prefix-length: 24", "prefixLength: 24", Refused, "no key `prefixLength`"),
        ("ip: 10.7.0.11", "ip: 'fd00::11'", Refused, "stands under `ipv4`"),
        ("    address:", "    gateway: 10.7.0.1\n    address:", Refused, "no key `gateway`"),
        ("    address:", "    autoconf: false\n    address:", Refused, "no key `autoconf`"),
        ("enabled:", "enable:", Refused, "no key `enable`"),
        ("routes:\n  config:", "routes:", Refused, "a mapping for `routes`"),
        ("    next-hop-interface: bond0.7\n", "", Refused, "needs `next-hop-interface`"),
        ("interface: bond0.7", "interface: eth0", Refused, "not among"),
        ("interface: bond0.7", "interface: bond0", Refused, "not enabled"),
        ("0.0.0.0/0", "default", Refused, "not a network"),
        ("0.0.0.0/0", "0.0.0.0/24", Refused, "no route to"),
        ("[10.7.0.2]", "[dns.acme.test]", Refused, "not an IP address"),
        ("[10.7.0.2]", "['fd00::2']", Refused, "is IPv6"),
        ("server:", "servers:", Refused, "no key `servers`"),
        ("    mode: active-backup\n", "", Refused, "needs `mode`"),
        ("active-backup", "failover", Refused, "no mode `failover`"),
        ("port:", "slaves:", VersionDependent, "no key `slaves`"),
        ("port:", "members:", Refused, "no key `members`"),
        ("type: ethernet", "ipv4: {enabled: true, dhcp: true}", Refused, "is a port of bond0"),
        (
            "- name: bond0.7",
            "- {name: b1, type: bond, link-aggregation: {mode: 1, port: [eno2]}}\n- name: bond0.7",
            Refused,
            "both bond0 and b1",
        ),
        ("miimon: 100", "miimon: 100, arp_interval: 50", Refused, "both `miimon`"),
        (
            "miimon: 100}\n    port: [eno1, eno2]",
            "fail_over_mac: active}\n  mac-address: 52:54:00:00:00:01",
            Refused,
            "fail_over_mac",
        ),
        ("type: bond", "type: bnod", Refused, "takes no `link-aggregation`"),
        (", id: 7", "", Refused, "needs `id`"),
        ("mtu: '9000'", "mtu: 1200\n  ipv6: {enabled: true}", Refused, "too small"),
        ("ip: 10.7.0.11", "ip: 10.7.0.311", Refused, "plain IP address"),
        ("    - ip: 10.7.0.11\n      prefix-length: 24", "    - 10.7.0.11", Refused, "a mapping for `address`"),
        ("'yes'", "maybe", Refused, "true or false for `enabled`"),
        ("mode: active-backup", "mode: [active-backup]", Refused, "a single value for `mode`"),
        ("  type: bond", "  type: bond\n  ipv6: {dhcp-client-id: ll}", Refused, "no `dhcp-client-id` under"),
        ("    address:", "    dhcp-duid: ll\n    address:", VersionDependent, "`dhcp-duid` does not belong"),
        ("routes:", "- {name: bond1, type: bond}\nroutes:", Refused, "bond1 has no mode"),
        ("routes:", "- {name: sixteen-bytes-br, type: linux-bridge}\nroutes:", Suspect, "longer than 15"),
        ("    enabled: 'yes'\n", "", Misread, "drops its address"),
        ("'yes'", "false", Misread, "drops its address"),
        ("  type: vlan", "  type: vlan\n  state: down", Misread, "`state: down`, and holds the host's address"),
        ("  type: vlan", "  type: vlan\n  state: ignore", Misread, "`state: ignore`"),
        (
            "- name: bond0.7",
            "- {name: eno3, ipv4: {enabled: true, dhcp: true}}\n- name: bond0.7\n  state: down",
            Suspect,
            "holds the host's default route",
        ),
        ("id: 7", "id: 5000", Misread, "not a VLAN id"),
        ("  vlan: {base-iface: bond0, id: 7}\n", "", Misread, "no `vlan` block"),
        ("base-iface: bond0", "base-iface: bond1", Suspect, "not declared"),
        ("type: ethernet", "type: ethrenet", Suspect, "no interface type"),
        ("00:00:01'", "00:01'", Suspect, "not a MAC"),
        ("- name: bond0\n", "- name: eno1\n- name: bond0\n", Suspect, "declared twice"),
        ("  config:\n    server", "  running:\n    server", Suspect, "passes over"),
        ("  type: bond", "  type: bond\n  quantum-link: true", VersionDependent, "quantum-link"),
        ("  type: bond", "  type: bond\n  ipv6: {enabled: false, dhcp: true}", Ignored, "DHCP setting"),
    ] {
        let (_, defects) = changed(old, new);
        assert!(
            matches!(&defects[..], [one] if one.effect == effect && one.message.contains(words)),
            "{new}: {defects:#?}"
        );
    }
}

#[test]
fn an_empty_document_is_refused() {
    assert!(read_text("{}").2[0].message.contains("no interface"));
}

#[test]
fn placeholders_and_leases_leave_the_rest_open() {
    for (old, new) in [
        ("name: bond0.7", "name: <vlan>"),
        ("[10.7.0.2]", "{{ servers }}"),
        ("'yes'", "$ENABLED"),
        ("0.0.0.0/0", "DEFAULT_ROUTE"),
        ("    address:", "    dhcp: true\n    address:"),
    ] {
        let (machine, defects) = changed(old, new);
        assert!(defects.is_empty() && !machine.networking.unwrap().complete, "{new}: {defects:#?}");
    }
}

#[test]
fn only_the_name_of_an_absent_interface_is_read() {
    assert!(changed("routes:", "- {name: old0, state: absent, gateway: x}\nroutes:").1.is_empty());
}

#[test]
fn a_copied_mistake_is_reported_once() {
    let spares = "    - {name: a, mut: 1}\n    - {name: b, mut: 1}\n    routes: &routes";
    let lab = crate::testing::Lab::example("agent-vip").replace("agent-config.yaml", "    routes: &routes", spares);
    lab.finds_only(&["syntax/refused"]);
    assert_eq!(lab.errs("syntax/refused", &["mut"]).labels.len(), 2);
}

#[test]
fn only_a_spare_interface_may_be_down() {
    let with = |old, new| crate::testing::Lab::example("agent-vip").replace("agent-config.yaml", old, new);
    with("      type: vlan\n", "      type: vlan\n      state: down\n").finds_only(&["syntax/misread"]);
    let spare = "    - {name: eno3, state: down, ipv4: {enabled: true, dhcp: true}}\n    routes: &routes";
    with("    routes: &routes", spare).is_clean();
}

#[test]
fn what_is_near_a_mistake_is_none() {
    for (old, new) in [
        ("  type: bond", "  type: bond\n  ipv6: {dhcp-duid: ll}"),
        ("    address:", "    dhcp-client-id: ll\n    address:"),
        ("routes:", "- {name: fifteen-byte-br, type: linux-bridge}\nroutes:"),
        ("mtu: '9000'", "mtu: 1280\n  ipv6: {enabled: true}"),
        ("miimon: 100", "miimon: 100, arp_interval: 0"),
        ("mode: active-backup", "mode: 1"),
        ("id: 7", "id: 4094"),
    ] {
        let (_, defects) = changed(old, new);
        assert!(defects.is_empty(), "{new}: {defects:#?}");
    }
}

#[test]
fn a_route_by_a_disabled_family_shows_where_that_is() {
    let text = BONDED.replace("interface: bond0.7", "interface: bond0");
    let defects = read_text(&text.replace("  type: bond", "  type: bond\n  ipv4: {enabled: false}")).2;
    assert_eq!(
        (defects[0].code, &*defects[0].labels[1].text),
        ("nmstate/route-interface-disabled", "it is disabled here")
    );
}
