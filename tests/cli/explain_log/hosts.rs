//! The names, addresses, routes and resolvers in each kind of bundle reach the rules.

use serde_json::{Value, json};

use super::made_up::*;
use crate::support::Scratch;

/// The rule, file and line of each finding that proves a cause.
fn proofs(report: &Value) -> Vec<String> {
    let proven = report["verdict"].as_array().unwrap().iter().filter(|cause| cause["proven"] == true);
    let findings = proven.flat_map(|cause| cause["findings"].as_array().unwrap());
    let name = |finding: &Value| finding["path"].as_str().unwrap().rsplit('/').next().unwrap().to_owned();
    findings.map(|it| format!("{} {}:{}", it["rule"].as_str().unwrap(), name(it), it["line"])).collect()
}

#[track_caller]
fn assert_proves(report: &Value, proof: &str) {
    assert!(proofs(report).iter().any(|own| own.starts_with(proof)), "no {proof} in {:?}", proofs(report));
}

fn sites() -> [Scratch; 2] {
    [Scratch::new(), Scratch::example("upi-dnsmasq")]
}

/// That of a rendezvous host.
fn agent_gather(address: &str, gateway: Option<&str>) -> Archive {
    let link = |name, address, scope| json!({"ifname": name, "addr_info": [{"family": "inet", "local": address, "prefixlen": 24, "scope": scope}]});
    let links = json!([link("lo", "127.0.0.1", "host"), link("ens3", address, "global")]);
    let default = gateway.map(|gateway| json!({"dst": "default", "gateway": gateway, "dev": "ens3"}));
    let routes = Vec::from_iter(default.into_iter().chain([json!({"dst": "10.10.0.0/24", "dev": "ens3"})]));
    Archive::default()
        .with("journal.export", "__CURSOR=s=1\nMESSAGE=Started the agent\n\n")
        .with("ipaddr", serde_json::to_string_pretty(&links).unwrap())
        .with("iproute", serde_json::to_string_pretty(&routes).unwrap())
        .with("resolv.conf", "nameserver 10.10.0.2\n")
        .with("postgresql/hosts-status", "")
}

fn explain_gathers(site: &Scratch, gathers: &[Archive]) -> Value {
    for (number, gather) in gathers.iter().enumerate() {
        site.write(format!("gathers/{number}.tar"), gather.tar("agent-gather/"));
    }
    explained(site, &["gathers"]).0
}

#[test]
fn the_host_of_an_agent_gather_is_judged() {
    let right = || agent_gather(MASTERS[0], Some("10.10.0.1"));
    for site in sites() {
        let explain = |gather: Archive| explain_gathers(&site, &[gather]);
        assert!(causes(&explain(right())).is_empty());
        assert_eq!(causes(&explain(agent_gather(MASTERS[0], None))), ["no-gateway"]);
        assert!(!causes(&explain(agent_gather("fd00::10", None))).contains(&"no-gateway"));
        assert_eq!(causes(&explain(right().with("resolv.conf", "search lab.example.test\n")))[0], "node-resolver");
        assert_eq!(causes(&explain(right().with("ipaddr", "[]").with("iproute", "[]")))[0], "no-lease");
        assert_proves(&explain(agent_gather(MASTERS[0], Some("10.20.0.1"))), "address/unusable-gateway iproute:2");
    }
}

#[test]
fn several_agent_gathers_are_hosts_of_one_site() {
    let [first, second] = [0, 1].map(|number| agent_gather(MASTERS[number], Some("10.10.0.1")));
    for site in sites() {
        assert!(causes(&explain_gathers(&site, &[first.clone(), first.clone(), second.clone()])).is_empty());
        let report = explain_gathers(&site, &[first.clone(), agent_gather(MASTERS[2], Some("10.20.0.1"))]);
        assert_proves(&report, "address/unusable-gateway iproute");
    }
}

#[test]
fn the_files_give_any_other_host_its_role() {
    let gather = agent_gather(MASTERS[1], Some("10.20.0.1")).without("postgresql/");
    let report = explain_gathers(&Scratch::example("upi-dnsmasq"), &[gather]);
    assert_proves(&report, "address/unusable-gateway iproute");
}

fn explain_inventories(site: &Scratch, names: [&str; 3]) -> Value {
    let host = |(name, address)| {
        let interfaces = json!([{"name": "ens3", "ipv4_addresses": [format!("{address}/24")]}]);
        let routes = json!([{"destination": "0.0.0.0", "gateway": "10.10.0.1", "interface": "ens3", "family": 2}]);
        let inventory = json!({"hostname": name, "interfaces": interfaces, "routes": routes});
        json!({"role": "master", "status": "installing", "inventory": inventory.to_string()})
    };
    let hosts = Vec::from_iter(names.into_iter().zip(MASTERS).map(host));
    let cluster = json!({"name": "lab", "base_dns_domain": "example.test", "status": "installing", "hosts": hosts});
    site.write("logs.tar", Archive::default().with("cluster_metadata.json", format!("{cluster:#}")).tar(""));
    explained(site, &["logs.tar"]).0
}

#[test]
fn the_inventories_of_the_assisted_installer_are_judged() {
    for site in sites() {
        assert!(causes(&explain_inventories(&site, ["master0", "master1", "master2"])).is_empty());
        let report = explain_inventories(&site, ["master0", "master_1", "master2"]);
        assert_proves(&report, "dns/invalid-hostname cluster_metadata.json");
    }
    let site = Scratch::example("upi-dnsmasq");
    site.replace("haproxy.cfg", "10.10.0.11:22623", "10.10.0.111:22623");
    assert_eq!(causes(&explain_inventories(&site, ["master0", "master1", "master2"]))[0], "config-pool");
}

#[test]
fn the_routes_and_resolver_of_a_master_are_judged() {
    let with = |file, text| waiting().with(&format!("control-plane/{}/network/{file}", MASTERS[1]), text);
    for site in sites() {
        let (report, _) = with("ip-route.txt", "default via 10.20.0.1 dev ens3\n").explain(&site);
        assert_proves(&report, "address/unusable-gateway ip-route.txt:1");
    }
    let (report, _) = with("resolv.conf", "nameserver 8.8.8.8\n").explain(&Scratch::example("upi-dnsmasq"));
    assert_eq!(report["verdict"][0]["findings"][0]["rule"], "dns/wrong-server");
}

#[test]
fn a_master_with_another_address_than_its_record_is_found() {
    let addresses = "2: ens3: <UP> mtu 1500\n    inet 10.10.0.77/24 scope global ens3\n";
    let bundle = waiting().with(&format!("control-plane/{}/network/ip-addr.txt", MASTERS[1]), addresses);
    assert_proves(&bundle.explain(&Scratch::example("upi-dnsmasq")).0, "address/");
}
