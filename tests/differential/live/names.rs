//! What name servers answer.

use std::net::UdpSocket;
use std::process::Command;

use super::network::{self, isolated};
use super::{check, deploy, files, install_config_alone};
use crate::support::Scratch;

const NO_API_INT: (&str, &str, &str) = ("cluster.hosts", "10.10.0.2   api-int.lab.example.test", "");

#[test]
fn a_record_that_was_not_deployed() {
    isolated(|| {
        let _servers = deploy(&[NO_API_INT]);
        let said = "error dns/not-served: name server 10.10.0.2 gives NXDOMAIN for api-int.lab.example.test";
        check(&files(), &[]).are(&[said]);
        check(&install_config_alone(), &["--dns-server=10.10.0.2:53"]).are(&[said]);
    });
}

#[test]
fn this_machines_resolver_may_lack_the_internal_name() {
    isolated(|| {
        let (servers, folder) = (deploy(&[NO_API_INT]), install_config_alone());
        let own = servers.2.write("resolv.conf", "nameserver 10.10.0.2\n");
        let mounted = Command::new("mount").arg("--bind").arg(own).arg("/etc/resolv.conf").status();
        assert!(mounted.unwrap().success());
        check(&folder, &[]).are(&["warning dns/not-served: this machine's name server 10.10.0.2 gives NXDOMAIN"]);
    });
}

#[test]
fn a_stale_address() {
    isolated(|| {
        let _servers = deploy(&[("dnsmasq.conf", "test/10.10.0.2", "test/10.10.0.3")]);
        check(&files(), &[]).are(&[
            "error dns/drift: name server 10.10.0.2 gives 10.10.0.3 for *.apps.lab.example.test, but the files say 10.10.0.2",
        ]);
    });
}

#[test]
fn real_answers_drive_the_rules_for_files() {
    isolated(|| {
        let (_servers, folder) = (deploy(&[]), install_config_alone());
        let vips = "baremetal: {apiVIPs: [10.10.0.5], ingressVIPs: [10.10.0.2]}";
        folder.replace("install-config.yaml", "none: {}", vips);
        check(&folder, &["--dns-server=10.10.0.2"]).say("error dns/wrong-address: api.lab.example.test does not lead");
    });
}

#[test]
fn each_way_to_fail_is_one_finding_in_its_own_words() {
    isolated(|| {
        let _silent = UdpSocket::bind("10.10.0.3:53").unwrap();
        for (address, code) in [("10.10.0.4:53", 2), ("10.10.0.5:53", 5)] {
            network::udp(address, move |packet| (packet[2], packet[3]) = (0x81, 0x80 | code));
        }
        for (server, said) in [
            ("10.10.0.2", "error dns/dead-server: name server 10.10.0.2 does not answer: connection refused"),
            ("10.10.0.3", "error dns/dead-server: name server 10.10.0.3 does not answer: timed out"),
            ("10.10.0.4", "error dns/not-served: name server 10.10.0.4 gives SERVFAIL"),
            ("10.10.0.5", "error dns/not-served: name server 10.10.0.5 gives REFUSED"),
        ] {
            check(&install_config_alone(), &["--timeout=1", "--dns-server", server]).are(&[said]);
        }
    });
}

#[test]
fn a_dead_server_beside_a_sound_one_is_a_warning() {
    isolated(|| {
        let (_servers, folder) = (deploy(&[]), files());
        folder.replace("dnsmasq.conf", "dns-server,10.10.0.2", "dns-server,10.10.0.2,10.10.0.3");
        check(&folder, &["--timeout=2"]).are(&["warning dns/dead-server: name server 10.10.0.3"]);
    });
}

#[test]
fn a_dead_server_of_a_whole_fleet_is_one_finding() {
    isolated(|| {
        let rules = "--select=dns/dead-server";
        check(&Scratch::example("fleet"), &[rules, "--timeout=1", "--dns-server=10.10.0.2"]).are(&["10.10.0.2"]);
    });
}

#[test]
fn a_truncated_answer_is_asked_for_over_tcp() {
    isolated(|| {
        let many: String = (30..130).map(|host| format!("10.10.0.{host} api.lab.example.test\n")).collect();
        let _servers = deploy(&[("cluster.hosts", "10.10.0.2   api.lab.example.test\n", &many)]);
        let trace =
            install_config_alone().run(&["trace", "--live", "--dns-server=10.10.0.2", "api.lab.example.test:6443"]);
        assert_eq!(trace.stdout.matches(":6443, connection refused").count(), 100, "{trace:#?}");
    });
}

#[test]
fn a_wildcard_that_was_deployed_one_level_too_high() {
    isolated(|| {
        let _servers = deploy(&[("dnsmasq.conf", "address=/apps.lab", "address=/lab")]);
        let said = "warning dns/served-wildcard: name server 10.10.0.2 has a wildcard over lab.example.test";
        check(&files(), &[]).are(&[said]);
        check(&install_config_alone(), &["--dns-server=10.10.0.2"]).are(&[said]);
    });
}

#[test]
fn a_second_server_that_differs_or_lacks_a_name() {
    isolated(|| {
        let (servers, stale) = (deploy(&[]), files());
        stale.replace("dnsmasq.conf", "listen-address=", "#");
        stale.write("dnsmasq.conf", stale.read("dnsmasq.conf") + "listen-address=10.10.0.3\n");
        stale.replace("cluster.hosts", "10.10.0.2   api.", "10.10.0.7   api.");
        stale.replace(NO_API_INT.0, NO_API_INT.1, NO_API_INT.2);
        let _second = network::dnsmasq(&stale);
        let differs = "10.10.0.3 gives 10.10.0.7 for api.lab.example.test, but";
        check(&install_config_alone(), &["--select=dns", "--dns-server=10.10.0.2", "--dns-server=10.10.0.3"]).are(&[
            &format!("warning dns/servers-disagree: name server {differs}"),
            "warning dns/not-served: name server 10.10.0.3 gives NXDOMAIN for api-int.",
        ]);
        let own = servers.2.write("resolv.conf", "nameserver 10.10.0.2\nnameserver 10.10.0.3\n");
        assert!(Command::new("mount").arg("--bind").arg(own).arg("/etc/resolv.conf").status().unwrap().success());
        check(&install_config_alone(), &["--select=dns"]).are(&[differs, "10.10.0.3 gives NXDOMAIN for api-int."]);
    });
}
