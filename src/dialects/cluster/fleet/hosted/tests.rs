use crate::site::cluster::{Method, Role};
use crate::testing::Lab;

const CLUSTER: &str = "cluster.yaml";
const HOSTS: &str = "hosts.yaml";
const DNS: &str = "dnsmasq.conf";
const API: &str = "type: LoadBalancer\n      loadBalancer:\n        hostname: api.kiln.acme.test";
const OVERLAP: &str = "network/overlap";
const NOT_PUBLISHED: &str = "hypershift/not-published";

fn lab() -> Lab {
    Lab::example("hosted")
}

fn changed(old: &str, new: &str) -> Lab {
    lab().replace(CLUSTER, old, new)
}

fn by_node_port(settings: &str) -> Lab {
    changed(API, &format!("type: NodePort\n      nodePort: {{{settings}}}"))
}

fn with_networking(settings: &str) -> Lab {
    let text = lab().read(CLUSTER);
    changed(
        &text[text.find("  networking:").unwrap()..text.find("  services:").unwrap()],
        &format!("  networking: {{{settings}}}\n"),
    )
}

#[test]
fn the_example_is_one_clean_site_of_workers() {
    lab().is_clean();
    assert!(lab().check().unread.is_empty());
    lab().install(|install| {
        assert_eq!((install.method, &*install.name), (Method::Hosted, "kiln.acme.test"));
        assert_eq!((install.nodes.len(), install.nodes_in(Role::Worker).count()), (2, 2));
        let names: Vec<_> = install.names.iter().map(ToString::to_string).collect();
        assert_eq!(names, ["api.kiln.acme.test", "login.kiln.acme.test", "*.apps.kiln.acme.test"]);
        assert_eq!(install.services.iter().map(|service| service.port).collect::<Vec<_>>(), [443, 80]);
    });
}

#[test]
fn networks_are_read_in_both_versions_and_with_their_defaults() {
    changed("172.29.0.0/16", "10.137.0.0/16").errs(OVERLAP, &["10.137.0.0/16"]);
    changed("10.136.0.0/14", "10.136.0.0/41").errs("hub/invalid-network", &[]);
    with_networking("podCIDR: 10.136.0.0/14, serviceCIDR: 10.137.0.0/16, machineCIDR: ''").errs(OVERLAP, &[]);
    with_networking("podCIDR: 10.136.0.0/14, serviceCIDR: 10.133.0.0/16").is_clean();
    with_networking("serviceNetwork: [{cidr: 10.133.0.0/16}]").errs(OVERLAP, &["default"]);
    with_networking("clusterNetwork: [{cidr: 10.136.0.0/24}]").errs("hypershift/host-prefix", &["23"]);
    with_networking("clusterNetwork: [{cidr: 10.136.0.0/24, hostPrefix: 26}]").is_clean();
}

#[test]
fn no_network_covers_an_address_of_the_api() {
    const CODE: &str = "hypershift/address-in-network";
    changed("172.29.", "172.20.").errs(CODE, &["172.20.0.1"]);
    with_networking("serviceNetwork: [{cidr: 172.20.0.0/16}], apiServer: {advertiseAddress: 172.21.0.1}").is_clean();
    by_node_port("address: 172.29.0.11").errs(CODE, &["172.29.0.11"]);
    by_node_port("address: 10.56.0.11, port: 30443").is_clean();
    by_node_port("address: 10.56.0.11, port: 6443").warns("hypershift/node-port", &["6443"]);
}

#[test]
fn each_service_is_published_in_a_way_that_works() {
    changed("service: Ignition", "service: OIDC").errs(NOT_PUBLISHED, &["Ignition"]);
    changed(API, "type: Route").errs(NOT_PUBLISHED, &["route.hostname"]);
    changed(API, "type: NodePort").errs(NOT_PUBLISHED, &["nodePort.address"]);
    changed(API, "type: None").errs(NOT_PUBLISHED, &["APIServer"]);
    changed(API, "type: LoadBalancer").is_clean();
    changed("service: Ignition", "service: ignition").finds_only(&["syntax/refused"]);
    changed("login.kiln", "api.kiln").errs("hypershift/hostname-twice", &["api.kiln.acme.test"]);
    by_node_port("address: 10.56.0.311").errs("hypershift/invalid-name", &["10.56.0.311"]);
    changed("    agent:\n      agentNamespace: rack-7\n", "").errs("hub/missing-key", &["agentNamespace"]);
}

#[test]
fn the_published_names_and_the_routes_must_resolve() {
    changed("login.kiln", "oauth.kiln").errs("dns/missing-name", &["oauth.kiln.acme.test"]);
    let without_routes = lab().drop_lines(DNS, "/apps.");
    without_routes.errs("dns/missing-name", &["*.apps.kiln.acme.test"]);
    without_routes.replace(CLUSTER, "  dns:", "  capabilities: {disabled: [Ingress, Console]}\n  dns:").is_clean();
    lab().replace(DNS, "10.56.0.40", "10.57.0.21").errs("dns/wrong-address", &["10.57.0.21"]);
    lab().replace(DNS, "10.57.0.9", "10.57.0.21").is_clean();
    changed("baseDomain: acme.test", "baseDomain: kiln.acme.test\n    baseDomainPrefix: ''").is_clean();
    changed("baseDomain: acme.test", "baseDomain: amce.test").warns("dns/missing-name", &["amce"]);
}

#[test]
fn a_slip_in_a_name_is_suspected_without_any_dns() {
    let alone = |old, new| changed(old, new).remove(DNS);
    alone("login.kiln", "login.klin").warns("hypershift/near-domain", &["login.klin.acme.test"]);
    alone("login.kiln", "login.apps.hub").is_clean();
    alone("agentNamespace: rack-7", "agentNamespace: rakc-7").warns("inventory/dangling-reference", &["rakc-7"]);
    alone("agentNamespace: rack-7", "agentNamespace: rack-8").is_clean();
}

#[test]
fn a_pool_names_its_cluster_and_fits_it() {
    changed("clusterName: kiln", "clusterName: klin").warns("inventory/dangling-reference", &["klin", "kiln"]);
    changed("4.18.19", "4.19.1").errs("hypershift/pool-release", &["4.19.1"]);
    changed("4.18.19", "4.17.9").is_clean();
    let scaling = |bounds| changed("replicas: 2", &format!("autoScaling: {{{bounds}}}"));
    scaling("min: 1, max: 2").is_clean();
    scaling("min: 3, max: 2").errs("hypershift/pool-size", &["from 3"]);
    changed("replicas: 2", "replicas: 2\n  autoScaling: {min: 1, max: 2}").errs("hypershift/pool-size", &["both"]);
}

#[test]
fn its_hosts_are_checked_and_shared_ones_are_no_one_clusters() {
    lab().replace(HOSTS, "10.57.0.22", "10.57.0.21").errs("address/duplicate", &["10.57.0.21"]);
    let elsewhere = changed("10.57.0.0/24", "10.58.0.0/24");
    elsewhere.warns("address/outside-machine-network", &["10.58.0.0/24"]);
    let shared = elsewhere.write("oven.yaml", lab().read(CLUSTER).replace("kiln", "oven"));
    assert_eq!(shared.check().sites.iter().map(|site| site.nodes).collect::<Vec<_>>(), [0, 2, 0]);
}

#[test]
fn the_hubs_own_servers_are_not_judged_as_the_clusters() {
    let hub = Lab::dnsmasq().remove("install-config.yaml");
    let lab = hub.write(CLUSTER, lab().read(CLUSTER));
    lab.is_clean();
    let methods: Vec<_> = lab.check().sites.iter().map(|site| (site.method, site.nodes > 0)).collect();
    assert_eq!(methods.len(), 2);
    assert!(methods.contains(&(Some(Method::Upi), true)) && methods.contains(&(Some(Method::Hosted), false)));
}

#[test]
fn no_damage_to_the_example_panics() {
    for seed in 0..150 {
        let mut random = fastrand::Rng::with_seed(seed);
        let path = [CLUSTER, CLUSTER, HOSTS][random.usize(..3)];
        let mut lines: Vec<String> = lab().read(path).lines().map(str::to_owned).collect();
        for _ in 0..3 {
            let at = random.usize(..lines.len());
            let key = lines[at].split(':').next().unwrap_or_default();
            let value = ["", "[]", "{}", "-1", "''", "é", "99999999999999999999", "<x>", "::/0"][random.usize(..9)];
            lines[at] = if random.u8(..4) == 0 { String::new() } else { format!("{key}: {value}") };
        }
        assert!(!lab().write(path, lines.join("\n")).check().files.is_empty());
    }
}
