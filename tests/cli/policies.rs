//! The team's own policies, and the model that they question.

use std::fs;

use crate::support::{Run, Scratch, preshift, repository};

const FIPS: &str = "version = 1\n[[assert]]\nid = 'fips'\nthat = 'site.cluster.fips'\nmessage = 'FIPS is off'\n";

#[test]
fn policies_come_from_the_settings_and_the_command_line() {
    let scratch = Scratch::example("upi-dnsmasq");
    scratch.write("rules/security/fips.toml", FIPS);
    assert_eq!(scratch.run(&["check"]).status, 0);
    assert_eq!(scratch.run(&["check", "--policy", "rules"]).status, 1);
    scratch.write("preshift.toml", "version = 1\npolicies = ['rules']");
    let run = scratch.run(&[
        "check",
        "--policy",
        "./rules/security/fips.toml",
        "--select",
        "policy/fips",
        "--format",
        "sarif",
    ]);
    assert_eq!((run.status, run.json()["runs"][0]["results"][0]["ruleId"].as_str()), (1, Some("policy/fips")));
}

#[test]
fn a_bad_policy_stops_the_run() {
    let scratch = Scratch::example("upi-dnsmasq");
    scratch.write("typo.toml", FIPS.replace(".fips", ".fisp"));
    scratch.write("twice/a.toml", FIPS);
    scratch.write("twice/b.toml", FIPS);
    scratch.write("empty/README", "");
    for (path, says) in [
        ("typo.toml", "typo.toml:4:22: there is no field `fisp`; did you mean `fips`?"),
        ("twice", "twice/b.toml:3:6: there is a rule `policy/fips` already"),
        ("empty", "there is no policy"),
        ("lost.toml", "cannot read lost.toml"),
    ] {
        let run = scratch.run(&["check", "--policy", path]);
        assert!(run.status == 2 && run.stderr.contains(says), "{run:#?}");
    }
}

#[test]
fn a_policy_of_format_version_1_still_loads() {
    let arguments = ["check", "examples/upi-dnsmasq", "--policy", "tests/fixtures/version-1/policy.toml"];
    let run = Run::of(preshift(repository()).args(arguments));
    assert!(run.status == 1 && run.stdout.contains("worker0 has a lease"), "{run:#?}");
}

#[test]
fn show_fits_its_schema_and_holds_no_password() {
    let schema = fs::read_to_string(repository().join("schemas/show.schema.json")).unwrap();
    let validator = jsonschema::validator_for(&serde_json::from_str(&schema).unwrap()).unwrap();
    for example in fs::read_dir(repository().join("examples")).unwrap().map(|entry| entry.unwrap().path()) {
        if example.is_dir() && !example.ends_with("policies") {
            let shown = Run::of(preshift(&example).args(["show", "--format", "json"])).json();
            validator.validate(&shown).unwrap_or_else(|error| panic!("{}: {error}", example.display()));
        }
    }
    let scratch = Scratch::example("upi-dnsmasq");
    scratch.replace(
        "install-config.yaml",
        "platform:",
        "proxy:\n  httpsProxy: http://ops:s3/c@ret@proxy.test:3128\nplatform:",
    );
    assert_eq!(
        scratch.run(&["show", "--format", "json"]).json()["sites"][0]["proxy"]["https"],
        "http://proxy.test:3128"
    );
}
