//! The verdict on a log bundle of the installer.

use serde_json::json;

use super::made_up::*;
use crate::support::Scratch;

fn without_masters(bundle: Archive) -> Archive {
    let bundle = bundle.without("control-plane/").without("resources/");
    MASTERS.iter().fold(bundle, |bundle, address| bundle.with(&format!("control-plane/{address}/"), ""))
}

#[test]
fn a_healthy_bundle_gives_no_cause() {
    for site in [Scratch::new(), Scratch::example("upi-dnsmasq")] {
        let (report, text) = bootstrapped().explain(&site);
        assert!(causes(&report).is_empty() && text.contains("the bootstrap completed"));
        assert_eq!(report["sites"], json!(["lab.example.test"]));
    }
}

#[test]
fn nothing_is_confirmed_of_a_site_that_is_right() {
    for site in [Scratch::new(), Scratch::example("upi-dnsmasq")] {
        let (report, _) = waiting().explain(&site);
        let verdict = report["verdict"].as_array().unwrap();
        assert!(verdict.iter().all(|cause| cause["proven"] == false && cause["findings"] == json!([])), "{verdict:#?}");
    }
}

#[test]
fn the_bootstrap_machine_is_missing_from_the_balancer() {
    let refused = "kubelet.sh[900]: Get \"https://api-int.lab.example.test:6443/api\": EOF";
    let bundle = without_masters(waiting()).with("bootstrap/journals/kubelet.log", journal(refused));
    let (report, text) = bundle.explain(&Scratch::new());
    assert_eq!(causes(&report)[..2], ["api-pool", "config-pool"]);
    assert!(text.contains("Likeliest cause") && text.contains("curl -k https://api.lab.example.test:6443/readyz"));

    let site = Scratch::example("upi-dnsmasq");
    let balancer = site.read("haproxy.cfg");
    site.write(
        "haproxy.cfg",
        balancer.split_inclusive('\n').filter(|it| !it.contains("10.10.0.9:")).collect::<String>(),
    );
    let (report, text) = bundle.explain(&site);
    assert_eq!(causes(&report)[..2], ["api-pool", "config-pool"]);
    assert!(text.contains("Confirmed cause") && text.contains("error[lb/missing-member]"));
}

#[test]
fn an_empty_folder_is_evidence_in_an_unpacked_bundle_too() {
    let site = Scratch::new();
    without_masters(waiting()).unpack(&site, "unpacked/");
    let (report, _) = explained(&site, &["unpacked"]);
    assert!(report.to_string().contains("nothing could be gathered from the master at 10.10.0.10"));
}

#[test]
fn every_master_is_called_localhost() {
    let path = |address| format!("control-plane/{address}/network/hostname.txt");
    let bundle =
        MASTERS.iter().fold(waiting(), |bundle, address| bundle.with(&path(address), "localhost.localdomain\n"));
    let (report, text) = bundle.explain(&Scratch::new());
    let first = &report["verdict"][0];
    assert!(first["id"] == "no-hostname" && first["proven"] == true, "{first:#}");
    assert_eq!(first["evidence"][2]["path"], format!("log-bundle.tar.gz/log-bundle-1/{}", path(&MASTERS[2])));
    assert!(text.contains("control-plane/10.10.0.10/network/hostname.txt:1"));

    let (report, _) = waiting().with("bootstrap/network/hostname.txt", "localhost\n").explain(&Scratch::new());
    assert!(report["verdict"][0]["proven"] == false);
}

#[test]
fn the_certificates_are_judged_at_the_time_of_the_bootstrap() {
    let expired = "bootkube.sh[800]: x509: certificate has expired or is not yet valid";
    let bundle = waiting().with("bootstrap/journals/bootkube.log", journal(expired));
    let made = |hours| bundle.clone().with("rendered-assets/openshift/tls/kubelet-signer.crt", certificate(hours));
    let (report, text) = made(30).explain(&Scratch::new());
    assert!(causes(&report)[0] == "stale-ignition" && text.contains("Confirmed cause"));
    assert!(text.contains("expired at 2026-01-15T04:00:00Z"));

    assert!(!causes(&made(2).explain(&Scratch::new()).0).contains(&"stale-ignition"));
    assert_eq!(causes(&made(-3).explain(&Scratch::new()).0)[0], "clock");
    assert!(!made(2).gathered_after(3000).explain(&Scratch::new()).1.contains("Confirmed"));
}

#[test]
fn the_release_image_cannot_be_pulled() {
    let denied =
        "Error: initializing source docker://quay.io/example/release:4.18: unauthorized: authentication required";
    let entries = [["service start", "", "", ""], ["stage end", "pull-release-image", "failure", denied]];
    let bundle = without_masters(waiting().without("bootstrap/services/"))
        .with("bootstrap/services/release-image.json", record(&entries))
        .with("bootstrap/journals/bootkube.log", "-- No entries --\n");
    let (report, text) = bundle.explain(&Scratch::new());
    assert_eq!(causes(&report)[..2], ["registry-login", "release-pull"]);
    assert_eq!(report["verdict"][0]["detail"], "quay.io/example/release");
    assert!(text.contains("bootstrap/services/release-image.json:11"));
    assert!(!text.contains("Confirmed"), "the bundle's install-config has no pull secret, and that is no fault");
}

#[test]
fn a_machine_is_too_slow_to_start_its_pods() {
    let slow = "kubelet[900]: failed to \"StartContainer\" with CreateContainerError: \"context deadline exceeded\"";
    let bundle = waiting()
        .with("control-plane/10.10.0.11/journals/kubelet.log", journal(slow))
        .with("bootstrap/containers/etcd-1.log", journal("apply request took too long"));
    let (report, text) = bundle.explain(&Scratch::new());
    assert_eq!(causes(&report)[..2], ["slow-machines", "slow-disk"]);
    assert!(text.contains("control-plane/10.10.0.11/journals/kubelet.log:106 (3 times, to the end of the log)"));
}

#[test]
fn only_the_last_result_of_a_stage_counts() {
    let stage = |result| ["stage end", "mco-bootstrap", result, "the moon is full"];
    let ended = ["service end", "", "failure", "the moon is full"];
    let with =
        |entries: &[_]| waiting().with("bootstrap/services/bootkube.json", record(entries)).explain(&Scratch::new()).0;
    let first = &with(&[stage("failure"), ended])["verdict"][0];
    assert!(first["id"] == "failed-stage" && first["detail"] == "mco-bootstrap", "{first:#}");
    assert!(!causes(&with(&[stage("failure"), ended, stage("success")])).contains(&"failed-stage"));
}

#[test]
fn a_failed_unit_of_a_master_is_named() {
    let units = "  UNIT LOAD ACTIVE SUB\n* ovs-configuration.service loaded failed failed Configures OVS\n";
    let (report, _) = waiting().with("control-plane/10.10.0.12/failed-units.txt", units).explain(&Scratch::new());
    assert!(causes(&report)[0] == "bridge" && report["verdict"][0]["detail"] == "10.10.0.12");
}

#[test]
fn the_operators_are_given_time_after_the_bootstrap() {
    let message = "dial tcp: lookup canary.apps.lab.example.test on 172.30.0.10:53: no such host";
    let operators = list(&[resource("ClusterOperator", "ingress", ["Degraded", "True", message])]);
    let bundle = bootstrapped().with("resources/clusteroperators.json", operators);
    assert!(causes(&bundle.explain(&Scratch::new()).0).is_empty());
    assert_eq!(causes(&bundle.gathered_after(60).explain(&Scratch::new()).0)[0], "apps-name");
}

#[test]
fn the_rules_run_on_the_bundles_own_files() {
    let path = "control-plane/10.10.0.11/network/hostname.txt";
    for site in [Scratch::new(), Scratch::example("upi-dnsmasq")] {
        let (report, _) = waiting().with(path, "master_1\n").explain(&site);
        let finding = &report["verdict"][0]["findings"][0];
        assert_eq!(finding["rule"], "dns/invalid-hostname");
        assert_eq!(finding["path"], format!("log-bundle.tar.gz/log-bundle-1/{path}"));
    }
}
