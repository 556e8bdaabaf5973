//! The contract of `preshift check`: exit status, paths, and the terminal.

use std::process::Stdio;

use crate::support::{Run, Scratch, preshift};

fn broken() -> Scratch {
    Scratch::example("broken-missing-bootstrap")
}

#[test]
fn the_status_tells_a_pass_from_findings_from_trouble() {
    assert_eq!(Scratch::example("upi-dnsmasq").run(&["check"]).status, 0);
    assert_eq!(broken().run(&["check"]).status, 1);
    for (arguments, says) in [
        (&["check", "nowhere"][..], "cannot read nowhere"),
        (&["check", "--openshift-version", "new"], "is not a release"),
        (&["check", "--now", "today"], "--now"),
        (&["check", "--select", "lb/missing-membr"], "did you mean `lb/missing-member`"),
    ] {
        let run = broken().run(arguments);
        assert!(run.status == 2 && run.stdout.is_empty() && run.stderr.contains(says), "{run:#?}");
    }
}

#[test]
fn finding_nothing_is_no_pass() {
    let scratch = Scratch::new();
    scratch.write("deployment.yaml", "apiVersion: apps/v1\nkind: Deployment\n");
    let run = scratch.run(&["check"]);
    assert!(run.status == 2 && run.stderr.contains("install-config") && run.stderr.contains("haproxy"), "{run:#?}");
}

#[test]
fn warnings_fail_only_when_asked() {
    let scratch = Scratch::example("upi-dnsmasq");
    assert_eq!(scratch.run(&["check", "--phase", "running"]).status, 0);
    assert_eq!(scratch.run(&["check", "--phase", "running", "--fail-on", "warning"]).status, 1);
}

#[test]
fn a_file_that_does_not_parse_is_one_error_and_the_rest_is_still_checked() {
    let scratch = broken();
    scratch.replace("install-config.yaml", "  name: lab", "\tname: lab");
    let report = scratch.run(&["check", "--format", "json"]).json();
    let errors = report["findings"].as_array().unwrap().iter().filter(|finding| finding["severity"] == "error");
    assert_eq!(
        errors.map(|finding| finding["rule"].as_str().unwrap()).collect::<Vec<_>>(),
        ["lb/missing-member", "syntax/refused"]
    );
}

#[test]
fn paths_start_at_the_working_directory() {
    let (site, elsewhere) = (broken(), Scratch::new());
    elsewhere.write("my sité/haproxy.cfg", site.read("haproxy.cfg"));
    elsewhere.write("other/empty", "");
    let absolute = elsewhere.path().join("my sité");
    for (folder, given, shown) in [
        ("", "./my sité/", "my sité"),
        ("", absolute.to_str().unwrap(), "my sité"),
        ("other", "../my sité", "../my sité"),
    ] {
        let report =
            Run::of(preshift(&elsewhere.path().join(folder)).args(["check", given, "--format", "json"])).json();
        assert_eq!(report["files"][0]["path"], format!("{shown}/haproxy.cfg"));
    }
}

#[test]
fn colour_and_width_follow_the_terminal() {
    let scratch = broken();
    let with = |variables: &[(&str, &str)]| {
        Run::of(preshift(scratch.path()).arg("check").envs(variables.iter().copied())).stdout
    };
    assert!(!with(&[]).contains('\x1b'));
    assert!(with(&[("CLICOLOR_FORCE", "1")]).contains('\x1b'));
    assert!(!with(&[("CLICOLOR_FORCE", "1"), ("NO_COLOR", "1")]).contains('\x1b'));
    assert!(with(&[("COLUMNS", "50")]).lines().count() > with(&[]).lines().count());
}

#[test]
fn notes_are_hidden_until_asked_for() {
    let scratch = Scratch::example("upi-dnsmasq");
    let arguments = ["check", "--openshift-version", "9.1", "--format", "concise"];
    assert!(!scratch.run(&arguments).stdout.contains("note["));
    assert!(
        scratch
            .run(&[&arguments[..], &["--notes"]].concat())
            .stdout
            .starts_with("install-config.yaml:4:9: note[policy/unknown-release]")
    );
}

#[test]
fn a_closed_pipe_keeps_the_verdict() {
    let scratch = broken();
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let output = preshift(scratch.path()).arg("check").stdout(writer).stderr(Stdio::piped()).output().unwrap();
    assert_eq!((output.status.code(), output.stderr.as_slice()), (Some(1), &b""[..]));
}
