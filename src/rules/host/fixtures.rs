//! Correct machines, in which a test makes one mistake.

pub use serde_json::json;

pub use crate::settings::Phase;
pub use crate::testing::Lab;

pub const MASTER: &str = "nodes/master1.okd.example.test/etc";
pub const APP: &str = "nodes/app1.okd.example.test/etc";
pub const MASTER_IFCFG: &str = "nodes/master1.okd.example.test/etc/sysconfig/network-scripts/ifcfg-eth0";
pub const ETCD_CONF: &str = "nodes/master1.okd.example.test/etc/etcd/etcd.conf";

const SNAPSHOT: &str = include_str!("../../../tests/fixtures/version-1/snapshot.json");

pub fn okd() -> Lab {
    Lab::example("okd-3.11")
}

pub fn with(folder: &str, path: &str, text: &str) -> Lab {
    okd().write(&format!("{folder}/{path}"), text)
}

/// The master, with a further interface on 10.0.2.15.
pub fn two_cards(settings: &str) -> Lab {
    with(
        MASTER,
        "sysconfig/network-scripts/ifcfg-eth1",
        &format!("IPADDR=10.0.2.15\nPREFIX=24\nDNS1=10.30.0.2\n{settings}"),
    )
}

/// A site with a snapshot for a role, in which `changes` replace whole facts. A node is app2.
pub fn snapshot(role: &str, changes: serde_json::Value) -> Lab {
    let mut facts: serde_json::Value = serde_json::from_str(SNAPSHOT).unwrap();
    facts["role"] = role.into();
    facts.as_object_mut().unwrap().extend(changes.as_object().unwrap().clone());
    let site = if role == "node" { okd() } else { Lab::dnsmasq() };
    site.write("snapshot.json", format!("{facts:#}"))
}

#[test]
fn the_machines_are_clean() {
    okd().is_clean();
    two_cards("").is_clean();
    snapshot("node", json!({})).is_clean();
    for role in ["hypervisor", "load-balancer", "bastion"] {
        snapshot(role, json!({ "hostname": "master0", "name_servers": [] })).is_clean();
    }
}

#[test]
fn a_snapshot_that_cannot_be_read_says_why() {
    snapshot("node", json!({ "preshift_snapshot": 2, "new": 1 })).errs("syntax/refused", &["version 2", "Upgrade"]);
    snapshot("node", json!({ "memory_bytes": "much" })).errs("syntax/refused", &["damaged", "much"]);
    Lab::empty().write("a.json", &SNAPSHOT[..60]).errs("syntax/refused", &["damaged"]);
}

#[test]
fn a_snapshots_proxy_variables_are_those_of_a_shell() {
    let variables = json!({ "proxy_variables": { "https_proxy": "http://proxy.test:3128" } });
    snapshot("node", variables).errs("proxy/cluster-traffic", &["app2", "master1"]);
}
