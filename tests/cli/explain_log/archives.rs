//! The other kinds of archive, folders, and several logs at once.

use serde_json::json;

use super::made_up::*;
use crate::support::Scratch;

const UNRESOLVED: &str = "Couldn't resolve domain name api-int.lab.example.test on the host";
const FEW_CORES: &str = "Require at least 4 CPU cores for master role, found only 2";

fn validations(results: &[(&str, &str)]) -> String {
    let results =
        results.iter().map(|(status, message)| json!({"id": "a-check", "status": status, "message": message}));
    json!({"network": Vec::from_iter(results)}).to_string()
}

#[test]
fn of_an_agent_gather_only_the_last_state_of_a_validation_counts() {
    let binary = [b"MESSAGE\n", &(FEW_CORES.len() as u64).to_le_bytes()[..], FEW_CORES.as_bytes(), b"\n\n"].concat();
    let export = [format!("__CURSOR=s=1\n_CMDLINE={SECRET} could not find self\n").into_bytes(), binary].concat();
    let row = validations(&[("success", "Sufficient CPU cores"), ("failure", UNRESOLVED)]);
    let table = format!(
        " id | status_info | status | validations_info\n--+--+--+--\n 1a | No | insufficient | {row}\n(1 row)\n"
    );
    let (site, gather) = (Scratch::new(), Archive::default().with("journal.export", export));
    let explain = |gather: &Archive| {
        site.write("agent-gather.tar", gather.tar("agent-gather/"));
        explained(&site, &["agent-gather.tar"]).0
    };
    let report = explain(&gather);
    assert!(causes(&report) == ["too-small"] && report["verdict"][0]["evidence"][0]["line"] == 3);
    let report = explain(&gather.with("postgresql/hosts-status", table));
    assert!(causes(&report)[0] == "api-int-name" && !causes(&report).contains(&"too-small"));
}

#[test]
fn the_assisted_installers_archive_is_read_four_archives_deep() {
    let bundle = waiting().with("bootstrap/journals/bootkube.log", journal("Error: unknown flag: --new-option"));
    let host = Archive::default().with("log-bundle-1.tar.gz", bundle.tar_gz("log-bundle-1/")).tar_gz("logs_host_1/");
    let archive = Archive::default().with("lab_bootstrap_b.tar", Archive::default().with("b.tar.gz", host).tar(""));
    let site = Scratch::new();
    let explain = |status: &str, info: &str| {
        let host = json!({"requested_hostname": "cp1", "status": status, "status_info": info});
        let metadata = json!({"name": "lab", "status": status, "http_proxy": SECRET, "hosts": [host]});
        site.write("logs.tar", archive.clone().with("cluster_metadata.json", metadata.to_string()).tar(""));
        explained(&site, &["logs.tar"]).0
    };
    assert_eq!(
        explain("installing", "")["verdict"][0]["evidence"][0]["path"],
        "logs.tar/lab_bootstrap_b.tar/b.tar.gz/logs_host_1/log-bundle-1.tar.gz/log-bundle-1/bootstrap/journals/bootkube.log"
    );
    let booted = "Expected the host to boot from disk, but it booted the installation image";
    assert_eq!(causes(&explain("installing-pending-user-action", booted))[0], "boot-order");
    assert!(causes(&explain("installed", "")).is_empty());
}

#[test]
fn a_must_gather_is_judged_by_its_final_state() {
    const RESOURCES: &str = "cluster-scoped-resources";
    let gather = |state: &str| {
        let version = json!({"apiVersion": "v1", "kind": "ClusterVersion", "status": {"history": [{"state": state}]}});
        Archive::default()
            .with(&format!("{RESOURCES}/config.openshift.io/clusterversions.yaml"), list(&[version]))
            .with("namespaces/a/pods/b/c/c/logs/current.log", journal("error sending canary HTTP request"))
    };
    let site = Scratch::new();
    let (report, text) = gather("Completed").explain(&site);
    assert!(causes(&report).is_empty() && text.contains("the install completed"));
    let (report, _) = gather("Partial").explain(&site);
    assert!(causes(&report)[0] == "apps-name" && !causes(&report).contains(&"api-pool"));

    let request = "apiVersion: v1\nkind: CertificateSigningRequest\nmetadata: {name: csr-1}\nstatus: ";
    let with = |status| {
        gather("Partial").with(&format!("{RESOURCES}/certificates.k8s.io/r/1.yaml"), format!("{request}{status}"))
    };
    assert_eq!(causes(&with("{}").explain(&site).0)[0], "pending-csrs");
    assert_eq!(causes(&with("{conditions: [{type: Approved}]}").explain(&site).0)[0], "apps-name");
}

#[test]
fn the_last_line_of_a_container_that_stopped_long_ago_does_not_go_on() {
    let gather = |minute: u8| {
        Archive::default()
            .with("cluster-scoped-resources/core/nodes/none.yaml", list(&[]))
            .with("namespaces/a/previous.log", format!("2026-01-15T10:{minute}:00.5Z Got 0 worker nodes\n"))
            .with("namespaces/a/current.log", "2026-01-15T10:59:00.5Z Synced\n")
    };
    assert!(causes(&gather(20).explain(&Scratch::new()).0).is_empty());
    assert_eq!(causes(&gather(55).explain(&Scratch::new()).0)[0], "no-workers");
}

#[test]
fn a_folder_gives_what_its_archive_does() {
    let bundle = waiting().with("control-plane/10.10.0.10/network/resolv.conf", "search lab.example.test\n");
    let site = Scratch::example("upi-dnsmasq");
    bundle.unpack(&site, "unpacked/");
    let packed = bundle.explain(&Scratch::example("upi-dnsmasq")).0;
    assert_eq!(causes(&packed)[0], "node-resolver");
    for folder in ["unpacked", "."] {
        let report = explained(&site, &[folder]).0;
        assert_eq!((causes(&report), &report["sites"]), (causes(&packed), &packed["sites"]));
    }
}

#[test]
fn several_logs_give_one_verdict() {
    let site = Scratch::new();
    site.write("install.log", "level=fatal msg=dial tcp: lookup api.lab.example.test: no such host\n");
    site.write("bundle.tgz", bootstrapped().tar_gz("log-bundle-1/"));
    let (report, _) = explained(&site, &["bundle.tgz", "install.log"]);
    assert!(causes(&report)[0] == "api-name" && report["verdict"][0]["evidence"][0]["path"] == "install.log");
}

#[test]
fn a_bundle_that_is_cut_short_gives_a_verdict_and_says_so() {
    let bundle = waiting().with("bootstrap/journals/bootkube.log", journal("Error: unknown flag: --new-option"));
    let (site, whole) = (Scratch::new(), bundle.tar_gz("log-bundle-1/"));
    site.write("cut.tgz", &whole[..whole.len() * 3 / 4]);
    let (report, text) = explained(&site, &["cut.tgz"]);
    assert!(causes(&report)[0] == "version-skew" && text.contains("Could not read all of cut.tgz: it is cut short"));
    assert!(!report.to_string().contains("api-not-forwarded"), "what was cut off is not absent");

    site.write("cut.tgz", &whole[..30]);
    let run = site.run(&["explain", "--log", "cut.tgz"]);
    assert!(run.status == 2 && run.stderr.contains("cut short"), "{run:#?}");
}

#[test]
#[cfg(unix)]
fn a_link_in_a_folder_is_not_followed() {
    let (site, elsewhere) = (Scratch::new(), Scratch::new());
    site.write("logs/own.log", "quiet\n");
    std::os::unix::fs::symlink(elsewhere.write("a.log", FEW_CORES), site.path().join("logs/linked.log")).unwrap();
    let (report, _) = explained(&site, &["logs"]);
    assert!(causes(&report).is_empty() && report["files_read"] == 1);
}
