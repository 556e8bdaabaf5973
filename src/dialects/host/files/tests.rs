use rcgen::ExtendedKeyUsagePurpose;

use crate::site::machine::{InterfaceKind, Machine};
use crate::site::system::System;
use crate::testing::Lab;
use crate::testing::certificates::{ca, leaf};

const SCRIPTS: &str = "etc/sysconfig/network-scripts";
const KEYFILE: &str = "etc/NetworkManager/system-connections/a.nmconnection";
const ETCD: &str = "nodes/master1.okd.example.test/etc/etcd";
const NAMES: [&str; 2] = ["master1.okd.example.test", "10.30.0.10"];

fn lab(files: &[(&str, &str)]) -> Lab {
    let path =
        |name: &str| if name.contains('/') { format!("nodes/m/{name}") } else { format!("nodes/m/{SCRIPTS}/{name}") };
    files.iter().fold(Lab::empty(), |lab, (name, text)| lab.write(&path(name), *text))
}

fn read(files: &[(&str, &str)]) -> (Machine, System) {
    lab(files).install(|install| (install.site.machines[0].clone(), install.site.systems[0].clone()))
}

fn addresses(machine: &Machine) -> Vec<String> {
    machine.addresses().map(|address| address.value.to_string()).collect()
}

#[test]
fn ifcfg_files_add_up_to_one_machine() {
    let (machine, system) = read(&[
        (
            "ifcfg-bond0",
            "TYPE=Bond\r\nIPADDR=\"10.0.0.5\"\r\nNETMASK=255.255.254.0\r\nIPADDR1=172.16.0.5\r\nDNS1=10.0.0.2",
        ),
        ("ifcfg-eth0", "MASTER=bond0\nHWADDR=52:54:00:00:00:01\n"),
        ("ifcfg-eth0.bak", "IPADDR=10.9.9.9\n"),
        ("ifcfg-eth1", "ONBOOT=no\nBOOTPROTO=dhcp\n"),
        ("etc/sysconfig/network", "GATEWAY=10.0.0.1\n"),
        ("etc/hostname", "# set by hand\nm.lab.test\n"),
    ]);
    assert_eq!(addresses(&machine), ["10.0.0.5/23", "172.16.0.5/16"]);
    assert!(
        matches!(&machine.interfaces()[0].kind, InterfaceKind::Aggregate { ports, .. } if ports[0].value == "eth0")
    );
    assert_eq!((machine.dhcp(), machine.macs.len()), (None, 1));
    assert_eq!(machine.hostname.unwrap().value.as_deref(), Some("m.lab.test"));
    assert_eq!(system.default_connections()[0].name, "bond0");
}

#[test]
fn a_pasted_character_in_a_setting_is_named() {
    for (file, setting) in [
        ("ifcfg-eth0", "BOOTPROTO=dhcp"),
        ("etc/etcd/etcd.conf", "ETCD_NAME=m"),
        ("etc/sysctl.conf", "net.ipv4.ip_forward=1"),
    ] {
        lab(&[(file, &format!("\n\u{200B}{setting}\n"))]).warns("file/pasted-character", &["invisible"]);
        lab(&[(file, &format!("# a\u{A0}= b\n{setting}\n"))]).is_quiet("file/pasted-character");
    }
}

#[test]
fn a_route_file_may_hold_the_default_route() {
    for route in ["default via 10.0.0.1 dev eth0\n", "ADDRESS0=0.0.0.0\nNETMASK0=0.0.0.0\nGATEWAY0=10.0.0.1\n"] {
        let (_, system) = read(&[("ifcfg-eth0", "IPADDR=10.0.0.5\nPREFIX=24\n"), ("route-eth0", route)]);
        assert_eq!(system.default_connections().len(), 1, "{route}");
    }
}

#[test]
fn a_keyfile_is_read_alike() {
    let head = "[connection]\ntype=ethernet\ninterface-name=ens3\n[ipv4]\n";
    let (machine, system) =
        read(&[(KEYFILE, &format!("{head}method=manual\naddress1=10.0.0.5/24,10.0.0.1\ndns=10.0.0.2;\n"))]);
    assert_eq!(addresses(&machine), ["10.0.0.5/24"]);
    assert_eq!((system.default_connections().len(), machine.resolver.unwrap().servers.len()), (1, 1));
    assert!(read(&[(KEYFILE, head)]).0.dhcp().is_some());
    lab(&[(KEYFILE, &format!("{head}method manual\n"))]).errs("syntax/refused", &["key=value"]);
}

#[test]
fn a_bad_value_is_located_and_a_placeholder_is_not_one() {
    lab(&[("ifcfg-eth0", "IPADDR=10.0.0.256\n")]).errs("syntax/refused", &["10.0.0.256"]);
    lab(&[("ifcfg-eth0", "IPADDR=10.0.0.5\nNETMASK=255.0.255.0\n")]).errs("syntax/refused", &["netmask"]);
    lab(&[("ifcfg-eth0", "IPADDR = 10.0.0.5\n")]).warns("syntax/suspect", &["space"]);
    lab(&[("ifcfg-eth0", "IPADDR=<address>\nGATEWAY={{ gateway }}\n")]).is_clean();
    lab(&[("etc/sysctl.conf", "net.ipv4.ip_forward = \"1\"\n")]).warns("syntax/suspect", &["ip_forward"]);
}

#[test]
fn a_cache_on_the_machine_does_not_hide_its_real_servers() {
    let ifcfg = ("ifcfg-eth0", "IPADDR=10.0.0.5\nDNS1=10.0.0.2\n");
    let first =
        |text| read(&[ifcfg, ("etc/resolv.conf", text)]).0.resolver.unwrap().servers[0].value.unwrap().to_string();
    assert_eq!(first("nameserver 10.0.0.5\n"), "10.0.0.2");
    assert_eq!(first("nameserver 10.0.0.3\n"), "10.0.0.3");
}

#[test]
fn etcds_certificates_must_fit_their_use() {
    let signer = ca("etcd-signer").self_signed();
    let okd = Lab::example("okd-3.11").write(&format!("{ETCD}/ca.crt"), signer.pem());
    let with = |name: &str, pem: String| okd.clone().write(&format!("{ETCD}/{name}"), pem);
    let by_address = || leaf(&NAMES[1..]).signed_by(&signer).pem();
    with("peer.crt", leaf(&NAMES).signed_by(&signer).pem()).is_clean();
    with("server.crt", by_address()).errs("cert/name-mismatch", &["etcd server", NAMES[0]]);
    with("server.crt", leaf(&NAMES[..1]).signed_by(&signer).pem()).errs("cert/name-mismatch", &[NAMES[1]]);
    with(&format!("generated_certs/etcd-{}/peer.crt", NAMES[0]), by_address()).errs("cert/name-mismatch", &["cached"]);
    with(&format!("generated_certs/etcd-{}/peer.crt", NAMES[1]), by_address()).is_clean();
    with("peer.crt", leaf(&NAMES).only_for(ExtendedKeyUsagePurpose::ServerAuth).signed_by(&signer).pem())
        .errs("cert/key-usage", &["clientAuth"]);
    with("peer.crt", leaf(&NAMES).signed_by(&ca("other").self_signed()).pem()).errs("cert/untrusted", &[NAMES[0]]);
}

#[test]
fn a_host_needs_an_interface_that_is_up_and_has_an_address() {
    let path = "nodes/app1.okd.example.test/etc/sysconfig/network-scripts/ifcfg-eth0";
    let okd = || crate::testing::Lab::example("okd-3.11");
    okd().append(path, "ONBOOT=no\n").warns("syntax/suspect", &["comes up at boot"]);
    okd().write(&path.replace("eth0", "eth1"), "ONBOOT=no\n").is_clean();
    okd().drop_lines(path, "IPADDR").warns("syntax/suspect", &["no address"]);
}

#[test]
fn how_a_file_was_saved_is_named_where_it_costs_a_setting() {
    lab(&[("etc/sysctl.conf", "\u{FEFF}net.ipv4.ip_forward=1\n")]).warns("syntax/suspect", &["byte order mark"]);
    lab(&[("etc/sysctl.conf", "\u{FEFF}# a=1\nnet.ipv4.ip_forward=1\n")]).is_clean();
    lab(&[(KEYFILE, "\u{FEFF}[connection]\ntype=ethernet\n")]).errs("syntax/refused", &["byte order mark"]);
    lab(&[(KEYFILE, "[connection]\u{a0}\ntype=ethernet\n")]).errs("syntax/refused", &["non-breaking space"]);
    lab(&[(KEYFILE, "[connection] \ntype=ethernet\n")]).is_quiet("syntax/refused");
    let wide: Vec<u8> = "\u{FEFF}m.lab.test\n".encode_utf16().flat_map(u16::to_le_bytes).collect();
    Lab::empty().write("nodes/m/etc/hostname", wide).errs("syntax/refused", &["UTF-16"]);
}
