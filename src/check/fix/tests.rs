//! What is repaired, and what is left as advice.

use crate::testing::Lab;

const HAPROXY: &str = "haproxy/haproxy.cfg";
const ZONE: &str = "named/acme.test.zone";
const MISSING: &str = "lb/missing-member";

fn without_bootstrap() -> Lab {
    Lab::dnsmasq().drop_lines("haproxy.cfg", "10.10.0.9:6443")
}

fn proxied(lab: Lab, exceptions: &str) -> Lab {
    lab.append(
        "install-config.yaml",
        &format!("proxy:\n  httpsProxy: http://10.30.0.7:3128\n  noProxy: {exceptions}\n"),
    )
}

#[test]
fn a_wrong_route_does_not_join_two_pools() {
    let other = "backend other\n    mode tcp\n    server o1 10.30.0.71:22623 check\n";
    let lab =
        Lab::bind().append(HAPROXY, other).replace(HAPROXY, "default_backend ignition-pool", "default_backend other");
    assert_eq!(lab.repaired().read(HAPROXY), lab.read(HAPROXY));
}

#[test]
fn a_mistyped_address_is_not_spread() {
    let lab = Lab::dnsmasq().replace("haproxy.cfg", "server worker1 10.10.0.21:443", "server w 10.10.0.41:443");
    assert!(!lab.repaired().read("haproxy.cfg").contains("10.10.0.41:80"));
    let disputed = without_bootstrap().replace("cluster.hosts", "10.10.0.9 ", "10.10.0.8 ");
    assert_eq!(disputed.repaired().read("haproxy.cfg"), disputed.read("haproxy.cfg"));
}

#[test]
fn nothing_is_added_for_a_cluster_whose_declaration_is_misread() {
    Lab::example("agent-vip").drop_lines("install-config.yaml", "  baremetal:").is_only_advised("dns/missing-name");
}

#[test]
fn a_doubt_counts_even_if_its_rule_is_ignored() {
    let lab = without_bootstrap().replace("dnsmasq.conf", "0a:00:09", "0a:00:10");
    lab.write("preshift.toml", "version = 1\n[rules]\nselect = ['lb']").is_only_advised(MISSING);
}

#[test]
fn a_repair_that_brings_a_finding_is_left_and_the_others_are_made() {
    let flow = "proxy: { httpsProxy: 'http://10.10.0.2:3128', noProxy: 10.10.0.0/24 }\n";
    let lab = without_bootstrap().append("install-config.yaml", flow);
    let repaired = lab.repaired();
    assert_eq!(repaired.read("install-config.yaml"), lab.read("install-config.yaml"));
    repaired.finds_only(&["proxy/cluster-traffic"]);
}

#[test]
fn nothing_is_edited_through_an_alias() {
    let lab = Lab::bind().replace("install-config.yaml", "cidr: 10.30.0.0/24", "cidr: &machines 10.30.0.0/24");
    proxied(lab.clone(), "*machines").is_only_advised("proxy/cluster-traffic");
    proxied(lab, "10.30.0.0/24").repaired().is_clean();
}

#[test]
fn a_mistyped_name_does_not_reach_the_exceptions() {
    let lab =
        proxied(Lab::bind(), ".acme.test").replace("named/10.30.0.zone", "cp2.prod.acme.test.", "cp2.prod.acme.test");
    lab.warns("proxy/cluster-traffic", &["in-addr.arpa"]);
    assert_eq!(lab.repaired().read("install-config.yaml"), lab.read("install-config.yaml"));
    proxied(Lab::dnsmasq(), ".exampel.test").is_only_advised("proxy/cluster-traffic");
}

#[test]
fn a_member_takes_only_the_settings_that_its_neighbours_share() {
    let own = without_bootstrap().replace("haproxy.cfg", "10.10.0.12:6443", "10.10.0.12:6443 verifyhost m2.test");
    own.is_only_advised(MISSING);
    let shared = without_bootstrap().replace_all("haproxy.cfg", "1:6443", "1:6443 verifyhost api.test");
    let shared = shared.replace("haproxy.cfg", "2:6443", "2:6443 verifyhost api.test");
    assert!(shared.repaired().read("haproxy.cfg").contains("10.10.0.9:6443 verifyhost api.test"));
}

#[test]
fn a_pool_for_two_ports_gets_one_member_without_a_port() {
    let text = Lab::dnsmasq().read("haproxy.cfg");
    let (from, to) = (text.find("listen machine-config").unwrap(), text.find("listen https").unwrap());
    let lab = without_bootstrap().replace("haproxy.cfg", &text[from..to], "");
    let lab =
        lab.replace_all("haproxy.cfg", ":6443\n    server", "\n    server").replace("haproxy.cfg", "12:6443", "12");
    let lab = lab.replace("haproxy.cfg", "bind :6443", "bind :6443,:22623").replace(
        "haproxy.cfg",
        "fall 3",
        "fall 3 port 6443",
    );
    assert_eq!(lab.repaired().read("haproxy.cfg").matches("server bootstrap 10.10.0.9\n").count(), 1);
}

#[test]
fn a_record_in_an_included_file_raises_the_zones_serial() {
    let zone = Lab::bind().drop_lines(ZONE, "api-int").read(ZONE);
    let (head, rest) = zone.split_at(zone.find("api.prod").unwrap());
    let repaired =
        Lab::bind().write(ZONE, format!("{head}$INCLUDE prod.inc\n")).write("named/prod.inc", rest).repaired();
    repaired.is_clean();
    assert!(repaired.read(ZONE).contains("2026120101"));
}

#[test]
fn only_a_plain_misspelling_is_rewritten() {
    let with = |word: &str| Lab::dnsmasq().replace("haproxy.cfg", "balance source", word);
    with("balanse source").repaired().is_clean();
    with("balance ruundrobbin").is_only_advised("syntax/refused");
}

#[test]
fn a_semicolon_is_added_only_where_the_layout_agrees() {
    let with = |new: &str| Lab::bind().replace("named/named.conf", "    directory \"/var/named\";", new);
    with("    directory \"/var/named\"").repaired().is_clean();
    let continued = with("    directory \"/var/named\"\n        recursion yes;");
    continued.is_only_advised("syntax/refused");
}

#[test]
fn each_site_of_a_fleet_is_judged_by_itself() {
    let flow = "proxy: { httpsProxy: 'http://10.10.0.2:3128', noProxy: 10.10.0.0/24 }\n";
    let site = |index: usize| {
        let lab = without_bootstrap().append("install-config.yaml", flow);
        let lab = lab.replace("install-config.yaml", "name: lab", &format!("name: lab{index}"));
        let renamed = |lab: Lab, file| lab.replace_all(file, "lab.example", &format!("lab{index}.example"));
        ["dnsmasq.conf", "cluster.hosts"].into_iter().fold(lab, renamed)
    };
    // More sites fail than there are trials.
    let repaired = (0..50).fold(Lab::empty(), |fleet, index| fleet.with(&format!("s{index}"), site(index))).repaired();
    assert!((0..50).all(|index| repaired.read(&format!("s{index}/haproxy.cfg")).contains("10.10.0.9:6443")));
}

#[test]
fn an_address_that_only_one_record_gives_is_not_spread() {
    let lab = Lab::dnsmasq().drop_lines("cluster.hosts", "api-int");
    lab.repaired().is_clean();
    let mistyped = lab.replace("cluster.hosts", "10.10.0.2   api.lab", "10.10.0.3   api.lab");
    assert_eq!(mistyped.repaired().read("cluster.hosts"), mistyped.read("cluster.hosts"));
}

#[test]
fn a_member_that_was_commented_out_is_not_put_back() {
    let drained =
        Lab::dnsmasq().replace("haproxy.cfg", "server master2 10.10.0.12:6443", "# server master2 10.10.0.12:6443");
    assert_eq!(drained.repaired().read("haproxy.cfg"), drained.read("haproxy.cfg"));
}
