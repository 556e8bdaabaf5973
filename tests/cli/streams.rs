//! `preshift check -`, and pipes that are named outright.

use std::fs::File;
use std::process::Command;

use crate::support::{Run, Scratch, preshift};

fn piped(site: &Scratch, text: &str, arguments: &[&str]) -> Run {
    let elsewhere = Scratch::new();
    Run::of(preshift(site.path()).args(arguments).stdin(File::open(elsewhere.write("input", text)).unwrap()))
}

fn overlapping(site: &Scratch) -> String {
    site.read("install-config.yaml").replace("172.30.0.0/16", "10.128.0.0/16")
}

#[test]
fn standard_input_is_checked_by_itself() {
    let site = Scratch::example("upi-dnsmasq");
    assert_eq!(piped(&site, &site.read("install-config.yaml"), &["check", "-"]).status, 0);
    let run = piped(&site, &overlapping(&site), &["check", "-", "--format", "json", "-o", "junit=out.xml"]);
    assert_eq!((run.status, run.json()["findings"][0]["labels"][0]["path"].as_str()), (1, Some("<stdin>")));
    assert!(site.read("out.xml").contains("<failure"));
}

#[test]
fn a_rendered_stream_is_read_whole() {
    let site = Scratch::example("fleet");
    let stream =
        format!("---\n# Source: a\n{}\n---\n{}", site.read("clusters/tower.yaml"), site.read("clusters/dock.yaml"));
    let run = piped(&Scratch::new(), &stream, &["check", "-", "--format", "json"]);
    assert_eq!(run.json()["sites"].as_array().unwrap().len(), 2, "{run:#?}");
}

#[test]
fn standard_input_takes_the_place_of_the_file_that_it_is_named_after() {
    let site = Scratch::example("upi-dnsmasq");
    let without_bootstrap: String =
        site.read("haproxy.cfg").split_inclusive('\n').filter(|line| !line.contains("bootstrap")).collect();
    let run = piped(&site, &without_bootstrap, &["check", ".", "--stdin-filename", "haproxy.cfg"]);
    assert!(run.status == 1 && run.stdout.contains("haproxy.cfg") && run.stdout.contains("bootstrap"), "{run:#?}");
    assert_eq!(site.run(&["check"]).status, 0);
}

#[test]
fn standard_input_is_not_repaired_and_an_empty_one_is_no_pass() {
    let site = Scratch::example("upi-dnsmasq");
    let run = piped(&site, "", &["check", "-", "--fix"]);
    assert!(run.status == 2 && run.stderr.contains("--diff"), "{run:#?}");
    assert_eq!(piped(&site, "", &["check", "-"]).status, 2);
    // A renderer that fails prints nothing, and the files beside it must not hide that.
    let run = piped(&site, "", &["check", ".", "-"]);
    assert!(run.status == 2 && run.stderr.contains("empty"), "{run:#?}");
}

#[test]
#[cfg(unix)]
fn a_pipe_is_read_if_it_is_named() {
    let site = Scratch::example("upi-dnsmasq");
    site.write("other.txt", overlapping(&site));
    let mut shell = Command::new("sh");
    shell.current_dir(site.path()).args([
        "-c",
        "cat other.txt | \"$0\" check /dev/stdin",
        env!("CARGO_BIN_EXE_preshift"),
    ]);
    let run = Run::of(&mut shell);
    assert!(run.status == 1 && run.stdout.contains("overlap"), "{run:#?}");
}
