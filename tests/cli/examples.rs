//! Every folder of `examples/`.

use std::fs;

use crate::support::{Scratch, repository};

/// Inside the validity of every certificate that the examples hold.
const NOW: &str = "2027-01-15T12:00:00Z";

fn sites() -> impl Iterator<Item = String> {
    let entries = fs::read_dir(repository().join("examples")).unwrap().map(Result::unwrap);
    entries
        .filter(|entry| entry.path().is_dir())
        .map(|entry| entry.file_name().into_string().unwrap())
        .filter(|name| name != "policies")
}

#[test]
fn correct_examples_pass_without_a_warning() {
    let correct: Vec<String> = sites().filter(|name| !name.starts_with("broken-")).collect();
    assert!(correct.len() >= 10);
    for name in correct {
        let run = Scratch::example(&name).run(&["check", "--fail-on", "warning", "--now", NOW]);
        assert_eq!(run.status, 0, "{name}:\n{}{}", run.stdout, run.stderr);
    }
}

#[test]
fn what_a_network_team_sent_back_is_checked() {
    let site = Scratch::example("enterprise");
    site.replace("returned/infoblox.csv", "arecord,api-int.prod.acme.test,10.30.0.4,False,Internal\n", "");
    site.replace("returned/bigip.conf", "10.30.0.4:22623", "10.30.0.4:22632");
    site.replace("returned/bigip.conf", "api\n    profiles {", "api\n    profiles {\n        /Common/clientssl { }");
    site.replace("addresses.csv", "1E-00-32", "1E-00-23");
    insta::assert_snapshot!("enterprise-faults", site.run(&["check", "--format", "concise"]).stdout);
}

#[test]
fn one_firewall_backup_covers_a_home_lab() {
    let site = Scratch::example("home-lab");
    assert_eq!(site.run(&["check", "--require", "dns,lb,address"]).status, 0);
    site.replace("config.xml", "<host>api-int</host>", "<host>api_int</host>");
    site.replace(
        "config.xml",
        "api_in</name><status>active</status><type>tcp",
        "api_in</name><status>active</status><type>http",
    );
    insta::assert_snapshot!("home-lab-faults", site.run(&["check", "--format", "concise"]).stdout);
}

#[test]
fn broken_examples_fail_as_their_snapshots_show() {
    for name in sites().filter(|name| name.starts_with("broken-")) {
        let run = Scratch::example(&name).run(&["check", "--now", NOW]);
        assert_eq!(run.status, 1, "{name}: {run:#?}");
        insta::assert_snapshot!(name, run.stdout);
    }
}
