//! `show`, `resolve`, `rules`, `explain`, and the generated completions and manual.

use serde_json::json;

use crate::support::Scratch;

#[test]
fn show_tells_what_was_understood() {
    let scratch = Scratch::example("upi-bind");
    insta::assert_snapshot!(scratch.run(&["show", "--openshift-version", "4.18"]).stdout);
    let node = &scratch.run(&["show", "--format", "json"]).json()["sites"][0]["nodes"][1];
    assert_eq!(
        (&node["role"], &node["address"], &node["pools"]),
        (&json!("control-plane"), &json!("10.30.0.31"), &json!([6443, 22623]))
    );
}

#[test]
fn resolve_works_on_dns_files_alone() {
    let scratch = Scratch::example("upi-bind");
    let resolve =
        |arguments: &[&str]| scratch.run(&[&["resolve", "-C", "named", "--format", "json"], arguments].concat()).json();
    assert_eq!(
        resolve(&["X.Apps.prod.acme.test.", "gone.acme.test", "quay.io"]),
        json!([
            { "name": "x.apps.prod.acme.test", "type": "A", "status": "answer", "answers": ["10.30.0.4"] },
            { "name": "gone.acme.test", "type": "A", "status": "none", "answers": [] },
            { "name": "quay.io", "type": "A", "status": "unknown", "answers": [] },
        ])
    );
    assert_eq!(
        resolve(&["--type", "PTR", "10.30.0.31"]),
        json!([{ "name": "10.30.0.31", "type": "PTR", "status": "answer", "answers": ["cp1.prod.acme.test"] }])
    );
    assert_eq!(scratch.run(&["resolve", "--type", "PTR", "cp1"]).status, 2);
}

#[test]
fn rules_are_listed_and_explained() {
    let scratch = Scratch::new();
    assert!(scratch.run(&["rules"]).stdout.lines().any(|line| line.starts_with("lb/missing-member ")));
    assert!(scratch.run(&["explain", "dns/missing-name"]).stdout.contains("forwarder"));
    let unknown = scratch.run(&["explain", "dns/mising-name"]);
    assert!(unknown.status == 2 && unknown.stderr.contains("did you mean `dns/missing-name`"));
}

#[test]
fn completions_and_the_manual_know_the_options() {
    let scratch = Scratch::new();
    assert!(scratch.run(&["completions", "bash"]).stdout.contains("--openshift-version"));
    let manual = scratch.run(&["man"]).stdout;
    assert!(manual.contains(".SH \"PRESHIFT CHECK\"") && manual.contains(r"\-\-fail\-on"), "{manual}");
}
