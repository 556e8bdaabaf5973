//! `preshift explain --log`.

mod archives;
mod bundles;
mod hosts;
mod made_up;

use std::fs::File;

use serde_json::Value;

use crate::support::{Run, Scratch, preshift};

const REFUSED: &str = "level=debug msg=\"Still waiting for the Kubernetes API: Get \
    \\\"https://api.lab.example.test:6443/version\\\": dial tcp 10.10.0.2:6443: connect: connection refused\"\n";

fn explain(site: &Scratch, log: &str, format: &str) -> Run {
    site.write("install.log", log);
    let run = site.run(&["explain", "--log", "install.log", "--format", format]);
    assert_eq!(run.status, 0, "{run:#?}");
    run
}

fn cause(site: &Scratch, log: &str, id: &str) -> Value {
    let diagnosis = explain(site, log, "json").json();
    diagnosis["symptoms"][0]["causes"].as_array().unwrap().iter().find(|cause| cause["id"] == id).unwrap().clone()
}

#[test]
fn the_files_confirm_a_cause_with_its_place() {
    let site = Scratch::example("upi-dnsmasq");
    site.replace("haproxy.cfg", "10.10.0.9:6443", "10.10.0.9:6444");
    let text = explain(&site, &REFUSED.repeat(3), "human").stdout;
    for part in
        ["Confirmed cause: the load balancer", "install.log:1 (3 times, to the end", "haproxy.cfg:", "error[lb/"]
    {
        assert!(text.contains(part), "no {part} in\n{text}");
    }
}

#[test]
fn a_cause_is_ruled_out_only_by_files_that_could_show_it() {
    let site = Scratch::example("upi-dnsmasq");
    assert_eq!(cause(&site, REFUSED, "api-pool")["status"], "ruled-out");
    assert_eq!(cause(&site, REFUSED, "stale-ignition")["status"], "unknown");
    std::fs::remove_file(site.path().join("haproxy.cfg")).unwrap();
    assert_eq!(cause(&site, REFUSED, "api-pool")["reason"], "no load balancer files were found");
}

#[test]
fn causes_that_are_ruled_out_are_folded_away() {
    let site = Scratch::example("upi-dnsmasq");
    let verdict = &explain(&site, REFUSED, "json").json()["verdict"];
    assert!(verdict.as_array().unwrap().iter().all(|cause| cause["id"] != "api-pool"), "{verdict}");
    let text = explain(&site, REFUSED, "human").stdout;
    assert!(text.contains("rule out 4 causes") && !text.contains("does not pass port 6443"), "{text}");
    let text = explain(&site, "Host has not yet been configured with a default route", "human").stdout;
    assert!(text.contains("the files rule out the usual causes") && text.contains("--live"), "{text}");
}

#[test]
fn a_finding_about_another_port_confirms_nothing() {
    let site = Scratch::example("upi-dnsmasq");
    site.replace("haproxy.cfg", "10.10.0.9:22623", "10.10.0.9:22624");
    assert_eq!(cause(&site, REFUSED, "api-pool")["status"], "unknown");
}

#[test]
fn a_cloud_has_causes_of_its_own() {
    let (site, log) = (Scratch::example("cloud-aws"), "level=fatal msg=Bootstrap failed to complete");
    assert_eq!(cause(&site, log, "cloud-limits")["status"], "unknown");
    assert_eq!(cause(&site, log, "config-pool")["status"], "ruled-out");
}

#[test]
fn the_files_of_another_cluster_are_pointed_out() {
    let diagnosis = explain(&Scratch::example("upi-bind"), REFUSED, "json").json();
    assert_eq!(diagnosis["other_cluster"], "lab.example.test");
}

#[test]
fn standard_input_works_without_files_and_shows_no_secret_or_escape() {
    let (empty, elsewhere) = (Scratch::new(), Scratch::new());
    let log = elsewhere.write("log", format!("\x1B]0;title\x07 {} password: \"hunter2\"", REFUSED.trim_end()));
    let run = Run::of(preshift(empty.path()).args(["explain", "--log", "-"]).stdin(File::open(log).unwrap()));
    assert!(
        run.status == 0 && run.stdout.contains("Likeliest cause") && run.stdout.matches("-C").count() == 1,
        "{run:#?}"
    );
    assert!(!run.stdout.contains("hunter2") && !run.stdout.contains('\x1B'), "{run:#?}");
}

#[test]
fn it_says_when_it_knows_nothing_and_when_a_line_proves_nothing() {
    let site = Scratch::new();
    assert!(explain(&site, "all is well\n", "human").stdout.contains("no line shows a fault that preshift knows"));
    let unknown = explain(&site, "fine\nlevel=fatal msg=the moon is full\n", "human").stdout;
    assert!(
        unknown.contains("does not know this failure") && unknown.contains("| level=fatal msg=the moon"),
        "{unknown}"
    );
    assert!(explain(&site, "cni config uninitialized\n", "human").stdout.contains("proves nothing alone"));
}

#[test]
fn a_log_or_folder_that_is_not_there_is_trouble() {
    let site = Scratch::new();
    for arguments in [&["--log", "gone.log"][..], &["--log", "."], &["--log", "-", "-C", "gone"], &[]] {
        assert_eq!(site.run(&[&["explain"], arguments].concat()).status, 2, "{arguments:?}");
    }
}

#[test]
#[cfg(target_os = "linux")]
fn progress_is_shown_on_a_terminal_and_then_wiped() {
    use std::io::Read;
    use std::process::{Command, Stdio};

    let Some(script) = crate::support::servers::program("script") else { return };
    let site = Scratch::new();
    // The log goes on until the progress has been seen.
    let feed = "for _ in $(seq 600); do [ -e seen ] && break; yes quiet | head -c 150000; sleep 0.1; done";
    let command = format!("({feed}) | '{}' explain --log -", env!("CARGO_BIN_EXE_preshift"));
    let mut script = Command::new(script);
    script.args(["--quiet", "--return", "--command", &command, "/dev/null"]).env("SHELL", "/bin/sh");
    let mut child = script.current_dir(site.path()).stdin(Stdio::null()).stdout(Stdio::piped()).spawn().unwrap();
    let (mut terminal, mut screen) = (child.stdout.take().unwrap(), String::new());
    terminal.by_ref().take(10).read_to_string(&mut screen).unwrap();
    site.write("seen", "");
    terminal.read_to_string(&mut screen).unwrap();
    assert!(child.wait().unwrap().success() && screen.starts_with("\rSearched "), "{screen:?}");
    assert!(screen.contains(&format!(" MB of logs\r{:40}\rNo cause found", "")), "{screen:?}");
}
