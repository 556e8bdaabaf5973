//! Which files form a site, as `show` tells it.

use serde_json::json;

use crate::support::Scratch;

#[test]
fn show_gives_the_reason_for_each_file() {
    let scratch = Scratch::example("upi-dnsmasq");
    assert_eq!(
        scratch.run(&["show", "--format", "json"]).json()["sites"][0]["files"],
        json!([
            { "path": "cluster.hosts", "reason": "it is read as part of dnsmasq.conf" },
            { "path": "dnsmasq.conf", "reason": "it holds records of lab.example.test" },
            { "path": "haproxy.cfg", "reason": "it shares the address 10.10.0.9 with the site" },
            { "path": "install-config.yaml", "reason": "it declares the cluster" },
        ])
    );
}

#[test]
fn a_file_that_no_cluster_claims_is_checked_by_itself() {
    let scratch = Scratch::example("agent-vip");
    let balancer = Scratch::example("upi-dnsmasq").read("haproxy.cfg").replace("10.10.0.", "172.22.7.");
    scratch.write("old-lab/haproxy.cfg", balancer.replace("balance source", "balence source"));
    let shown = scratch.run(&["show", "--format", "json"]).json();
    assert_eq!(shown["sites"][1]["files"][0]["path"], "old-lab/haproxy.cfg");
    let run = scratch.run(&["check", "--format", "concise"]);
    assert!(run.status == 1 && run.stdout.contains("balence") && !run.stdout.contains("machine-network"), "{run:?}");
}
