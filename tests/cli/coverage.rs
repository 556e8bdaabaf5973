//! What a run says that it covered, and did not understand.

use crate::support::Scratch;

const OTHER_BALANCER: &str = "virtual api 10.10.0.2 6443\nvirtual config 10.10.0.2 22623\n";

#[test]
fn the_summary_says_what_was_covered_and_then_what_was_not() {
    let scratch = Scratch::example("upi-dnsmasq");
    std::fs::remove_file(scratch.path().join("haproxy.cfg")).unwrap();
    scratch.write("edge/appliance.conf", OTHER_BALANCER);
    let summary = scratch.run(&["check", "--format", "concise"]).stdout;
    let openings = [
        "lab.example.test (",
        "  covered: 6 nodes; DNS from dnsmasq.conf; addresses from dnsmasq.conf; ",
        "  not covered: load balancer; ",
        "not understood, wholly or in part: edge/appliance.conf (",
    ];
    assert_eq!(summary.lines().count(), openings.len(), "{summary}");
    assert!(summary.lines().zip(openings).all(|(line, opening)| line.starts_with(opening)), "{summary}");
    assert_eq!(["dns", "dns,lb"].map(|areas| scratch.run(&["check", "--require", areas]).status), [0, 1]);
}

#[test]
fn a_file_that_is_named_outright_is_never_passed_over_in_silence() {
    let scratch = Scratch::example("upi-dnsmasq");
    scratch.write("appliance.conf", "virtual shop 10.10.0.2 8443\n");
    assert!(!scratch.run(&["check"]).stdout.contains("appliance.conf"));
    let named = scratch.run(&["check", "install-config.yaml", "appliance.conf"]).stdout;
    assert!(named.contains("warning[syntax/unread]") && named.contains("appliance.conf was not checked"), "{named}");
}

#[test]
fn finding_nothing_names_what_was_not_understood() {
    let scratch = Scratch::new();
    scratch.write("appliance.conf", OTHER_BALANCER);
    let run = scratch.run(&["check"]);
    assert!(run.status == 2 && run.stderr.contains("Not understood: appliance.conf"), "{run:#?}");
}

#[test]
fn quiet_prints_nothing_only_on_a_clean_pass() {
    let scratch = Scratch::example("upi-dnsmasq");
    assert_eq!(scratch.run(&["check", "--quiet"]).stdout, "");
    assert!(scratch.run(&["check", "--quiet", "--phase", "running"]).stdout.contains("warning["));
}

#[test]
fn a_sample_that_is_asked_for_is_live() {
    let (broken, scratch) = (Scratch::example("broken-missing-bootstrap"), Scratch::new());
    for name in ["install-config.yaml", "haproxy.cfg", "dnsmasq.conf", "cluster.hosts"] {
        scratch.write(format!("examples/lab/{name}"), broken.read(name));
    }
    assert_eq!([".", "examples"].map(|path| scratch.run(&["check", path]).status), [0, 1]);
}

#[test]
#[cfg(unix)]
fn a_broken_link_and_a_large_binary_file_with_usual_names_are_mentioned() {
    let scratch = Scratch::example("upi-dnsmasq");
    let path = scratch.write("haproxy.cfg", vec![0; 100_000]);
    assert!(scratch.run(&["check"]).stdout.contains("haproxy.cfg holds NUL bytes"));
    std::fs::remove_file(&path).unwrap();
    std::os::unix::fs::symlink("gone/haproxy.cfg", path).unwrap();
    assert!(scratch.run(&["check"]).stdout.contains("haproxy.cfg is a link"));
}

#[test]
fn a_code_can_be_explained() {
    let run = Scratch::new().run(&["explain", "haproxy/no-final-newline"]);
    assert!(run.status == 0 && run.stdout.contains("syntax/version-dependent"), "{run:#?}");
    assert!(Scratch::new().run(&["explain", "haproxy/no-final-newlin"]).stderr.contains("did you mean"));
}

#[test]
fn an_earlier_report_is_not_listed() {
    let scratch = Scratch::example("broken-missing-bootstrap");
    for format in ["human", "concise", "json", "sarif", "github", "gitlab", "junit"] {
        scratch.run(&["check", "--output", &format!("{format}=report.{format}")]);
    }
    assert_eq!(scratch.run(&["check", "--format", "json"]).json()["unread"], serde_json::json!([]));
}

#[test]
#[cfg(unix)]
fn a_link_to_a_folder_outside_is_listed() {
    let (scratch, elsewhere) = (Scratch::example("upi-dnsmasq"), Scratch::new());
    std::os::unix::fs::symlink(elsewhere.path(), scratch.path().join("lb")).unwrap();
    assert_eq!(scratch.run(&["check", "--format", "json"]).json()["unread"][0]["path"], "lb/");
}
