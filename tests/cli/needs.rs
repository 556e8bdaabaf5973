//! `preshift needs`.

use std::process::Command;

use crate::support::servers::program;
use crate::support::{Run, Scratch};

const UPI: &str = "--api-address 10.30.0.4 --ingress-address 10.30.0.5 --node bootstrap=boot=10.30.0.30 \
    --node master=cp1=10.30.0.31 --node master=cp2=10.30.0.32 --node master=cp3=10.30.0.33";

/// Only the install-config of an example.
fn bare(example: &str) -> Scratch {
    let site = Scratch::new();
    site.write("install-config.yaml", Scratch::example(example).read("install-config.yaml"));
    site
}

fn run(site: &Scratch, words: &str) -> Run {
    site.run(&words.split_whitespace().collect::<Vec<_>>())
}

#[track_caller]
fn needs(site: &Scratch, words: &str) -> String {
    let run = run(site, &format!("needs {words}"));
    assert_eq!(run.status, 0, "{run:#?}");
    run.stdout
}

#[track_caller]
fn has(text: &str, parts: &[&str]) {
    parts.iter().for_each(|part| assert!(text.contains(part), "no {part} in\n{text}"));
}

#[track_caller]
fn accepts(name: &str, folder: &Scratch, arguments: &[&str]) {
    let Some(path) = program(name) else { return };
    let run = Run::of(Command::new(path).current_dir(folder.path()).args(arguments));
    assert_eq!(run.status, 0, "{name}: {run:#?}");
}

/// Writes every format beside the install-config, and has the real programs check each. Gives one site for each
/// name server.
fn generated(site: &Scratch, flags: &str) -> [Scratch; 4] {
    let [bind, dnsmasq, unbound, infoblox] = std::array::from_fn(|_| Scratch::new());
    let forward = needs(site, &format!("--format bind {flags}"));
    let zones = forward
        .lines()
        .filter_map(|line| line.strip_prefix("$ORIGIN ").or(line.strip_prefix("; Also needed: --zone ")));
    let mut named = String::new();
    for zone in zones.map(|zone| zone.trim_end_matches('.')) {
        let file = format!("{zone}.zone");
        bind.write(&file, needs(site, &format!("--format bind --zone {zone} {flags}")));
        accepts("named-checkzone", &bind, &["-i", "local", "-k", "fail", zone, &file]);
        named += &format!("zone \"{zone}\" {{ type primary; file \"{file}\"; }};\n");
    }
    bind.write("named.conf", named);
    dnsmasq.write("dnsmasq.conf", needs(site, &format!("--format dnsmasq {flags}")));
    accepts("dnsmasq", &dnsmasq, &["--test", "--conf-file=dnsmasq.conf"]);
    unbound.write("cluster.conf", needs(site, &format!("--format unbound {flags}")));
    accepts("unbound-checkconf", &unbound, &["cluster.conf"]);
    infoblox.write("import.csv", run(site, &format!("needs --format infoblox {flags}")).stdout);
    let haproxy = run(site, &format!("needs --format haproxy {flags}"));
    for folder in [&bind, &dnsmasq, &unbound, &infoblox] {
        folder.write("install-config.yaml", site.read("install-config.yaml"));
        if !haproxy.stderr.contains("needs no load balancer") {
            assert_eq!(haproxy.status, 0, "{haproxy:#?}");
            folder.write("haproxy.cfg", &haproxy.stdout);
            accepts("haproxy", folder, &["-c", "-f", "haproxy.cfg"]);
        }
    }
    [bind, dnsmasq, unbound, infoblox]
}

#[track_caller]
fn passes_every_check(site: &Scratch, flags: &str, release: &str) -> [Scratch; 4] {
    let release = format!("--openshift-version {release}");
    let sites = generated(site, &format!("{flags} {release}"));
    for site in &sites {
        let run = run(site, &format!("check --fail-on warning --format concise {release}"));
        assert_eq!(run.status, 0, "{run:#?}");
        let report = self::run(site, &format!("check --format json {release}")).json();
        let skipped = report["not_checked"].as_array().unwrap();
        assert!(skipped.iter().all(|skipped| skipped["rule"] != "dns/missing-name"), "{skipped:#?}");
    }
    sites
}

#[test]
fn user_provisioned_text_passes() {
    let flags = format!("{UPI} --node worker=app1=10.30.0.41 --node worker=app2=10.30.0.42");
    let [bind, ..] = passes_every_check(&bare("upi-bind"), &flags, "4.16");
    has(&bind.read("0.30.10.in-addr.arpa.zone"), &["31 IN PTR  cp1.prod.acme.test."]);
    has(&bind.read("haproxy.cfg"), &["bind 10.30.0.5:443", "10.30.0.30:22623", "10.30.0.42:80", "GET /readyz"]);
    assert!(!bind.read("haproxy.cfg").contains("10.30.0.31:443") && !bind.read("prod.acme.test.zone").contains("SRV"));
}

#[test]
fn a_declaration_for_a_big_ip_passes_in_place_of_haproxy() {
    let site = bare("upi-bind");
    let flags = format!("{UPI} --node worker=app1=10.30.0.41 --node worker=app2=10.30.0.42");
    let folder = bare("upi-bind");
    folder.write("dnsmasq.conf", needs(&site, &format!("--format dnsmasq {flags}")));
    let declaration = needs(&site, &format!("--format as3 {flags}"));
    folder.write("f5.json", &declaration);
    let passed = run(&folder, "check --fail-on warning --require lb --format concise");
    assert!(passed.status == 0 && !passed.stdout.contains("lb/"), "{passed:#?}");
    folder.write("f5.json", declaration.replace("\"virtualPort\": 22623", "\"virtualPort\": 22632"));
    has(&run(&folder, "check --format concise").stdout, &["lb/port-not-bound"]);

    site.write("f5.json", needs(&site, "--format as3"));
    has(&site.read("f5.json"), &["<api-ipv4>", "PLACEHOLDER: master_2"]);
    assert_eq!(run(&site, "check --fail-on warning").status, 0);
}

#[test]
fn release_4_3_gets_its_etcd_records() {
    let site = bare("upi-bind");
    site.replace("install-config.yaml", "OVNKubernetes", "OpenShiftSDN");
    site.replace("install-config.yaml", "machineNetwork:\n    - cidr:", "machineCIDR:");
    let [bind, dnsmasq, ..] = passes_every_check(&site, UPI, "4.3");
    has(&bind.read("prod.acme.test.zone"), &["SRV  0 10 2380 etcd-2.prod.acme.test."]);
    has(&dnsmasq.read("haproxy.cfg"), &["10.30.0.31:443"]);
}

#[test]
fn vips_need_two_names_and_no_balancer() {
    for example in ["ipi-vsphere", "dual-stack", "ipv6-only"] {
        let [_, dnsmasq, ..] = passes_every_check(&bare(example), "", "4.16");
        assert!(!dnsmasq.read("dnsmasq.conf").contains("api-int.") && !dnsmasq.path().join("haproxy.cfg").exists());
    }
}

#[test]
fn a_single_node_has_every_name() {
    let [_, dnsmasq, ..] = passes_every_check(&bare("single-node"), "--node master=node=10.64.0.10", "4.16");
    has(&dnsmasq.read("dnsmasq.conf"), &["/api-int.solo.acme.test/10.64.0.10", "/apps.solo.acme.test/10.64.0.10"]);
}

#[test]
fn a_user_provisioned_dual_stack_gets_both_families() {
    let site = bare("dual-stack");
    let config = site.read("install-config.yaml");
    let (head, tail) = (config.split_once("  vsphere:").unwrap().0, config.split_once("pullSecret").unwrap().1);
    site.write("install-config.yaml", format!("{head}  none: {{}}\npullSecret{tail}"));
    let nodes = ["bootstrap=boot", "master=cp1", "master=cp2", "master=cp3", "worker=app1", "worker=app2"];
    let nodes: String = (30..).zip(nodes).map(|(n, node)| format!(" --node {node}=10.65.0.{n},fd00:65::{n}")).collect();
    let flags = format!("--api-address 10.65.0.4,fd00:65::4 --ingress-address 10.65.0.4,fd00:65::4{nodes}");
    let [bind, ..] = passes_every_check(&site, &flags, "4.16");
    has(&bind.read("haproxy.cfg"), &["bind 10.65.0.4:6443", "bind [fd00:65::4]:6443"]);
    has(&bind.read("both.acme.test.zone"), &["AAAA fd00:65::31"]);
}

#[test]
fn reservations_pass_beside_a_subnet_of_the_users() {
    let site = bare("upi-bind");
    let flags: String = UPI
        .split_whitespace()
        .map(|word| match word.rsplit_once("=10.30.0.") {
            Some((_, host)) => format!("{word}=52-54-00-AA-00-{host} "),
            None => format!("{word} "),
        })
        .collect();
    has(&needs(&site, &flags), &["| 52:54:00:aa:00:31 | 10.30.0.31 | cp1.prod.acme.test |"]);
    let [bind, dnsmasq, ..] = generated(&site, &flags);
    let subnet =
        "subnet 10.30.0.0 netmask 255.255.255.0 { option routers 10.30.0.1; option domain-name-servers 10.30.0.2; }\n";
    bind.write("dhcpd.conf", subnet.to_owned() + &needs(&site, &format!("--format dhcpd {flags}")));
    accepts("dhcpd", &bind, &["-t", "-cf", "dhcpd.conf"]);
    let range = "domain=prod.acme.test\ndhcp-range=10.30.0.0,static\n";
    let hosts = needs(&site, &format!("--format dnsmasq-dhcp {flags}"));
    dnsmasq.write("dnsmasq.conf", dnsmasq.read("dnsmasq.conf") + range + &hosts);
    accepts("dnsmasq", &dnsmasq, &["--test", "--conf-file=dnsmasq.conf"]);
    for folder in [bind, dnsmasq] {
        let checked = run(&folder, "check --fail-on warning --require address --format concise");
        assert_eq!(checked.status, 0, "{checked:#?}");
    }
}

#[test]
fn a_node_without_a_mac_is_a_comment_and_a_static_one_needs_no_reservation() {
    has(
        &needs(&bare("upi-bind"), &format!("--format dhcpd {UPI}")),
        &["# PLACEHOLDER: host cp1.prod.acme.test {", "<cp1-mac>"],
    );
    assert!(run(&Scratch::example("upi-static"), "needs --format dhcpd").stderr.contains("no node of"));
}

#[test]
fn a_plan_gives_the_nodes_and_the_addresses() {
    let site = bare("upi-bind");
    let nodes = [("boot", "Bootstrap"), ("cp1", "Master"), ("cp2", "Master"), ("cp3", "Master"), ("app1", "Worker")];
    let rows = (30..).zip(nodes).map(|(n, (name, role))| format!("{name};{role};10.30.0.{n};52-54-00-AA-00-{n}\n"));
    let vips = "api;API VIP;10.30.0.4;\n*.apps;Ingress VIP;10.30.0.5;\n";
    site.write("plan.csv", format!("Host;Role;IP address;MAC\n{}{vips}", rows.collect::<String>()));
    has(
        &needs(&site, "--format dhcpd"),
        &["\nhost cp2.prod.acme.test { hardware ethernet 52:54:00:aa:00:32; fixed-address 10.30.0.32;"],
    );
    let [bind, ..] = passes_every_check(&site, "", "4.16");
    has(&bind.read("haproxy.cfg"), &["bind 10.30.0.4:6443", "bind 10.30.0.5:443", "10.30.0.34:443"]);
}

#[test]
fn check_holds_the_files_to_the_addresses_that_were_requested() {
    let site = Scratch::example("upi-bind");
    assert_eq!(run(&site, "check --fail-on warning --api-address 10.30.0.4 --ingress-address 10.30.0.4").status, 0);
    let wrong = run(&site, "check --format concise --ingress-address 10.30.0.5");
    assert_eq!(wrong.status, 1, "{wrong:#?}");
    has(&wrong.stdout, &["acme.test.zone:", "leads to 10.30.0.4, and should lead to 10.30.0.5"]);

    site.write("preshift.toml", "version = 1\n[[site]]\nname = 'prod.acme.test'\napi-address = '10.30.0.6, fd00::6'\n");
    has(&run(&site, "check").stdout, &["should lead to 10.30.0.6", "preshift.toml:4"]);
    has(&needs(&site, "--format dnsmasq"), &["api.prod.acme.test,10.30.0.6"]);
    assert_eq!(run(&site, "check --api-address 10.30.0.4").status, 0);
    site.write("preshift.toml", "version = 1\napi-address = '10.30.0'\n");
    has(&run(&site, "check").stderr, &["preshift.toml:2", "`10.30.0` is not an address"]);
}

#[test]
fn flows_name_every_address_that_is_known() {
    has(&needs(&Scratch::example("upi-bind"), ""), &["the name servers (10.30.0.53)"]);
    has(&needs(&Scratch::example("ipi-baremetal"), ""), &["the BMCs (10.62.9.11, ", "6385, 6388"]);
    has(&needs(&bare("upi-bind"), "--node master=cp1=10.30.0.31"), &[r"\<bootstrap-ipv4\>, 10.30.0.31, "]);
}

#[test]
fn what_is_unknown_is_a_comment_that_the_programs_accept() {
    let [bind, dnsmasq, ..] = generated(&bare("upi-bind"), "");
    has(&dnsmasq.read("dnsmasq.conf"), &["# PLACEHOLDER: host-record=api.prod.acme.test,<api-ipv4>"]);
    has(&bind.read("haproxy.cfg"), &["# PLACEHOLDER: server master-2.prod.acme.test <master-2-ipv4>:6443"]);
}

#[test]
fn the_tables_take_what_the_files_give() {
    let table = needs(&Scratch::example("upi-bind"), "");
    has(&table, &["| api-int.prod.acme.test | A | 10.30.0.4 |", "app1 10.30.0.41, app2", "/readyz", "6081", "quay.io"]);
    assert!(!table.contains("placeholder") && !table.contains("4789"), "{table}");
    let mirrored = needs(&Scratch::example("disconnected"), "--format csv");
    assert!(mirrored.contains("mirror registry") && !mirrored.contains("quay.io"), "{mirrored}");
    assert!(!needs(&Scratch::example("cloud-aws"), "").contains("## DNS records"));
}

#[test]
fn a_users_text_stays_text_and_secrets_stay_out() {
    let site = bare("upi-bind");
    site.replace("install-config.yaml", "name: prod", r#"name: "=a|[b],\"c\nport=0""#);
    site.replace(
        "install-config.yaml",
        "platform:",
        "proxy:\n  httpProxy: http://me:hunter2@proxy.test:3128\nplatform:",
    );
    let (table, csv) = (needs(&site, UPI), needs(&site, &format!("--format csv {UPI}")));
    has(&table, &[r"api.=a\|\[b\]", "| TCP 3128 | proxy.test | proxy |"]);
    has(&csv, &["\n\"'=a|[b],\"\"c port=0.acme.test\",record,"]);
    assert!(!(table + &csv).contains("hunter2"));
    let dnsmasq = needs(&site, &format!("--format dnsmasq {UPI}"));
    assert!(dnsmasq.lines().all(|line| line.is_empty() || line.starts_with('#')), "{dnsmasq}");
}

#[test]
fn without_a_domain_no_record_is_made_up() {
    let site = bare("upi-bind");
    site.replace("install-config.yaml", "acme.test", "<domain>");
    let run = run(&site, &format!("needs --format dnsmasq {UPI}"));
    assert!(run.status == 2 && run.stderr.contains("domain"), "{run:#?}");
}

#[test]
fn an_openshift_3_inventory_has_needs_too() {
    let table = needs(&Scratch::example("okd-3.11"), "");
    has(&table, &["## DNS records", "8443", "8053"]);
    assert!(!table.contains("22623"), "{table}");
}

#[test]
fn two_pools_on_one_port_do_not_both_take_every_address() {
    let site = Scratch::new();
    site.write(
        "hosts",
        "[OSEv3:children]\nmasters\nnodes\n[OSEv3:vars]\nopenshift_deployment_type=origin\n\
         openshift_master_api_port=443\n[masters]\nm[1:3].lab.test\n[nodes]\nm[1:3].lab.test\n",
    );
    let text = needs(&site, "--format haproxy");
    has(&text, &["both use port 443", "# PLACEHOLDER: bind <api-ipv4>:443", "bind *:80"]);
    if let Some(haproxy) = program("haproxy") {
        let run = Run::of(Command::new(haproxy).args(["-c", "-f"]).arg(site.write("haproxy.cfg", text)));
        assert_eq!(run.status, 0, "{run:#?}");
    }
}

#[test]
fn what_cannot_be_printed_is_refused_with_the_reason() {
    let site = Scratch::example("upi-bind");
    for (words, reason) in [
        ("--node worker=a_b=10.0.0.1", "host name"),
        ("--node boss=a=10.0.0.1", "the role is"),
        ("--node worker=app3=10.30.0.43=52:54", "not a MAC"),
        ("--node worker=a=10.30.0.43=2:0:0:0:0:1 --node worker=b=10.30.0.44=2:0:0:0:0:1", "both have 02:00"),
        ("--node worker=app3=10.30.0.41", "both have 10.30.0.41"),
        ("--format infoblox --api-address 10.30.0.4,fd00::4", "Infoblox takes no placeholder"),
        ("--format bind --zone other.test", "none of the records"),
        ("--site other", "there is prod.acme.test"),
    ] {
        let run = run(&site, &format!("needs {words}"));
        assert!(run.status == 2 && run.stderr.contains(reason), "{run:#?}");
    }
    assert!(run(&Scratch::example("fleet"), "needs --format dnsmasq").stderr.contains("--site"));
}
