use crate::site::cluster::Role;
use crate::testing::Lab;

const FILE: &str = "added/nodes-config.yaml";
const TEXT: &str = "\
cpuArchitecture: amd64
hosts:
- hostname: extra-1
  rootDeviceHints: {deviceName: /dev/vda}
  interfaces:
  - {name: eno1, macAddress: '52:54:00:44:01:31'}
  networkConfig:
    interfaces:
    - name: eno1
      type: ethernet
      ipv4: {enabled: true, address: [{ip: 10.44.0.31, prefix-length: 24}]}
    dns-resolver: {config: {server: [10.44.0.2]}}
    routes:
      config:
      - {destination: 0.0.0.0/0, next-hop-address: 10.44.0.1, next-hop-interface: eno1}
";

fn changed(old: &str, new: &str) -> Lab {
    Lab::example("agent-vip").release("4.18").write(FILE, TEXT).replace(FILE, old, new)
}

#[test]
fn its_hosts_are_workers_that_the_replica_counts_leave_out() {
    let lab = changed("", "");
    lab.is_clean();
    assert!(lab.install(|install| install.nodes_in(Role::Worker).any(|node| node.name == "extra-1")));
}

#[test]
fn they_are_held_to_the_checks_of_the_first_hosts() {
    changed("10.44.0.31", "10.44.0.11").errs("address/duplicate", &["10.44.0.11"]);
    changed("01:31", "01:11").errs("address/duplicate-mac", &["52:54:00:44:01:11"]);
    changed(":01:31", ":01").errs("config/agent-interface", &["not a MAC", "node-image"]);
    changed("/dev/vda", "/dev/disk/by-id/x").errs("config/agent-root-device", &["node-image"]);
    changed("macAddress", "macAdress").errs("config/agent-invalid-value", &["macAddress"]);
}

#[test]
fn an_unknown_key_is_passed_over() {
    changed("rootDeviceHints", "rootDeviceHint").warns("nodes-config/unknown-key", &["rootDeviceHints"]);
}

#[test]
fn it_does_not_change_the_method_or_hide_nodes_that_only_dns_shows() {
    let nodes = |lab: Lab| lab.install(|install| (install.method, install.nodes.len()));
    let plain = Lab::bind().remove("haproxy");
    let (method, count) = nodes(plain.clone());
    let added = "hosts:\n- interfaces: [{macAddress: '52:54:00:44:01:31'}]\n";
    assert_eq!(nodes(plain.write("nodes-config.yaml", added)), (method, count + 1));
}
