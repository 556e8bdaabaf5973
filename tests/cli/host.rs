//! `preshift host`, on made-up root folders.

use std::process::{Command, Stdio};

use serde_json::{Value, json};

use crate::support::servers::program;
use crate::support::{Run, Scratch, repository};

/// Adds `root/`: a sound machine on 10.30.0.32, whose firewall opens only SSH and HTTPS.
fn with_root(scratch: Scratch) -> Scratch {
    let hex = |octets: [u8; 4]| format!("{:08X}", u32::from_ne_bytes(octets));
    let (gateway, subnet, mask) = (hex([10, 30, 0, 1]), hex([10, 30, 0, 0]), hex([255, 255, 255, 0]));
    let routes = format!(
        "Iface Destination Gateway Flags RefCnt Use Metric Mask\neth0 00000000 {gateway} 0003 0 0 100 00000000\n\
         eth0 {subnet} 00000000 0001 0 0 100 {mask}\n"
    );
    for (path, text) in [
        ("proc/sys/kernel/hostname", "app2.okd.example.test\n"),
        ("proc/cpuinfo", "processor\t: 0\nflags\t\t: fpu hypervisor\n\nprocessor\t: 1\n"),
        ("proc/meminfo", "MemTotal:       16384000 kB\n"),
        ("proc/net/route", &routes),
        ("proc/net/fib_trie", "  |-- 10.30.0.32\n     /32 host LOCAL\n  |-- 127.0.0.1\n     /32 host LOCAL\n"),
        ("proc/net/tcp", "sl local rem st\n0: 00000000:0050 00000000:0000 0A\n1: 00000000:01BB 00000000:9999 01\n"),
        ("proc/1/comm", "systemd\n"),
        ("proc/20/comm", "chronyd\n"),
        ("proc/21/comm", "NetworkManager\n"),
        ("proc/22/comm", "firewalld\n"),
        ("sys/fs/selinux/enforce", "1"),
        ("sys/fs/selinux/booleans/haproxy_connect_any", "0 0"),
        ("etc/sysconfig/network-scripts/ifcfg-eth0", "IPADDR=10.30.0.32\nPREFIX=24\nDNS1=10.30.0.2\n"),
        ("etc/firewalld/firewalld.conf", "DefaultZone=public\n"),
        ("etc/firewalld/zones/public.xml", r#"<zone><service name="https"/><port protocol="tcp" port="22"/></zone>"#),
        ("usr/lib/firewalld/services/https.xml", r#"<service><port protocol="tcp" port="443"/></service>"#),
    ] {
        scratch.write(format!("root/{path}"), text);
    }
    scratch
}

fn host(scratch: &Scratch, role: &str, more: &[&str]) -> Run {
    scratch.run(&[&["host", "--root", "root", "--role", role], more].concat())
}

fn loud_rules(run: &Run) -> Vec<String> {
    let report = run.json();
    let loud = report["findings"].as_array().unwrap().iter().filter(|finding| finding["severity"] != "note");
    let mut rules: Vec<String> = loud.map(|finding| finding["rule"].as_str().unwrap().to_owned()).collect();
    rules.sort();
    rules
}

#[test]
fn one_machine_is_judged_by_its_role() {
    let scratch = with_root(Scratch::new());
    let judged = |role| host(&scratch, role, &["--format", "json", "--openshift-version", "4.18"]);
    assert_eq!(loud_rules(&judged("node")), [""; 0]);
    assert_eq!(loud_rules(&judged("bastion")), [""; 0]);
    assert_eq!(loud_rules(&judged("load-balancer")), ["host/firewall", "host/port-in-use", "host/selinux"]);
    assert_eq!(
        loud_rules(&judged("hypervisor")),
        ["host/cpu-level", "host/no-virtualisation", "host/short-of-resources"]
    );
    assert_eq!((judged("load-balancer").status, judged("hypervisor").status), (0, 1));
}

#[test]
fn what_cannot_be_read_is_not_checked() {
    let scratch = Scratch::new();
    assert_eq!(host(&scratch, "node", &[]).status, 2);
    scratch.write("root/etc/motd", "");
    let run = host(&scratch, "hypervisor", &["--format", "json"]);
    assert_eq!(loud_rules(&run), [""; 0]);
    assert!(run.json()["not_checked"].to_string().contains("host/no-virtualisation"));
}

#[test]
fn a_snapshot_fits_its_schema_and_holds_no_login() {
    let scratch = with_root(Scratch::new());
    scratch.write("root/etc/profile.d/proxy.sh", "export http_proxy=http://ann:hunter2@proxy.test:3128\n");
    scratch.write("root/proc/self/environ", "TOKEN=hunter2\0HTTPS_PROXY=ann:hun@ter2@proxy.test:3128\0");
    let snapshot = host(&scratch, "node", &["--snapshot"]).json();
    assert_eq!(
        snapshot["proxy_variables"],
        json!({ "HTTPS_PROXY": "proxy.test:3128", "http_proxy": "http://proxy.test:3128" })
    );
    assert_eq!(snapshot["interfaces"][0]["addresses"], json!(["10.30.0.32/24"]));
    assert_eq!(snapshot["firewall"]["open_tcp_ports"], json!([[22, 22], [443, 443]]));
    let read = |path| serde_json::from_slice::<Value>(&std::fs::read(repository().join(path)).unwrap()).unwrap();
    let schema = read("schemas/snapshot.schema.json");
    jsonschema::validate(&schema, &snapshot).unwrap();
    jsonschema::validate(&schema, &read("tests/fixtures/version-1/snapshot.json")).unwrap();
}

#[cfg(unix)]
#[test]
fn links_are_followed_inside_the_root() {
    let scratch = with_root(Scratch::new());
    scratch.write("root/run/made-up.conf", "nameserver 10.30.0.3\n");
    std::os::unix::fs::symlink("/run/made-up.conf", scratch.path().join("root/etc/resolv.conf")).unwrap();
    std::os::unix::fs::symlink("hostname", scratch.path().join("root/etc/hostname")).unwrap();
    assert_eq!(host(&scratch, "node", &["--snapshot"]).json()["name_servers"], json!(["10.30.0.3"]));
}

#[test]
fn the_playbook_gathers_what_check_then_reads() {
    let Some(ansible) = program("ansible-playbook") else { return };
    let (machine, site) = (with_root(Scratch::new()), Scratch::example("okd-3.11"));
    machine.write("root/etc/sysctl.d/99-zz.conf", "net.ipv4.ip_forward=0\n");
    let variables = json!({
        "ansible_connection": "local",
        "ansible_become": false,
        "ansible_python_interpreter": "auto_silent",
        "ansible_remote_tmp": machine.path().join("tmp"),
        "preshift_hosts": "app2.okd.example.test",
        "preshift_binary": env!("CARGO_BIN_EXE_preshift"),
        "preshift_root": machine.path().join("root"),
    });
    let mut command = Command::new(ansible);
    command.current_dir(site.path()).stdin(Stdio::null()).env("ANSIBLE_HOME", machine.path()).env("LC_ALL", "C.UTF-8");
    command.args(["-i", "inventory", "-e", &variables.to_string()]);
    let played = Run::of(command.arg(repository().join("playbooks/gather-snapshots.yml")));
    assert_eq!(played.status, 0, "{played:#?}");
    let run = site.run(&["check", "--format", "json"]);
    assert_eq!(loud_rules(&run), ["host/ip-forward"]);
    assert_eq!(run.json()["findings"][0]["labels"][0]["path"], "nodes/app2.okd.example.test/snapshot.json");
}
