//! `--diff` and `--fix`.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::process::Command;

use crate::support::{Run, Scratch, servers};

/// Repairs the site, and asserts that it then passes and that a second run changes nothing.
#[track_caller]
fn fix(scratch: &Scratch, file: &str) -> String {
    let run = scratch.run(&["check", "--fix", "--fail-on", "warning"]);
    assert!(run.status == 0 && run.stderr.contains(&format!("in {file}")), "{run:#?}");
    let repaired = scratch.read(file);
    assert_eq!(scratch.run(&["check", "--fix"]).stderr, "");
    assert_eq!(scratch.read(file), repaired);
    repaired
}

#[track_caller]
fn is_accepted(scratch: &Scratch, program: &str, arguments: &[&str]) {
    if let Some(program) = servers::program(program) {
        let run = Run::of(Command::new(program).current_dir(scratch.path()).args(arguments));
        assert_eq!(run.status, 0, "{run:#?}");
    }
}

#[test]
fn a_tab_ends_a_name_that_holds_a_space() {
    let scratch = Scratch::example("broken-missing-bootstrap");
    fs::rename(scratch.path().join("haproxy.cfg"), scratch.path().join("load balancer.cfg")).unwrap();
    let run = scratch.run(&["check", "--diff"]);
    assert!(run.stdout.starts_with("--- a/load balancer.cfg\t\n+++ b/load balancer.cfg\t\n"), "{run:#?}");
}

#[test]
fn a_diff_changes_nothing() {
    let scratch = Scratch::example("broken-missing-bootstrap");
    let before = scratch.read("haproxy.cfg");
    let run = scratch.run(&["check", "--diff"]);
    assert!(
        run.status == 1
            && run.stdout.starts_with("--- a/haproxy.cfg\n")
            && run.stdout.contains("\n+    server bootstrap 10.10.0.9:6443"),
        "{run:#?}"
    );
    assert_eq!(scratch.read("haproxy.cfg"), before);
}

#[test]
fn a_member_is_added_keeping_line_ends_and_permissions() {
    let scratch = Scratch::example("broken-missing-bootstrap");
    let path = scratch.write("haproxy.cfg", scratch.read("haproxy.cfg").replace('\n', "\r\n"));
    fs::set_permissions(&path, fs::Permissions::from_mode(0o640)).unwrap();
    let repaired = fix(&scratch, "haproxy.cfg");
    assert_eq!(repaired.matches('\n').count(), repaired.matches("\r\n").count());
    assert_eq!(fs::metadata(path).unwrap().permissions().mode() & 0o777, 0o640);
    is_accepted(&scratch, "haproxy", &["-c", "-f", "haproxy.cfg"]);
}

#[test]
fn a_final_dot_is_added_and_the_serial_raised() {
    let scratch = Scratch::example("broken-zone-dot");
    let repaired = fix(&scratch, "named/acme.test.zone");
    assert!(repaired.contains("api-int.prod.acme.test. A") && repaired.contains(" 2026120101 "), "{repaired}");
    is_accepted(&scratch, "named-checkzone", &["acme.test", "named/acme.test.zone"]);
}

#[test]
fn a_wildcard_is_added_in_the_files_own_encoding() {
    let scratch = Scratch::example("upi-dnsmasq");
    scratch.replace("dnsmasq.conf", "address=/apps.lab.example.test/10.10.0.2\n", "");
    let path = scratch.write("dnsmasq.conf", [b"# caf\xE9\n", scratch.read("dnsmasq.conf").as_bytes()].concat());
    assert_eq!(scratch.run(&["check", "--fix"]).status, 0);
    assert!(fs::read(path).unwrap().starts_with(b"# caf\xE9\n"));
    is_accepted(&scratch, "dnsmasq", &["--test", "-C", "dnsmasq.conf"]);
}

#[test]
fn no_proxy_is_extended_and_the_diff_shows_no_secret() {
    let scratch = Scratch::example("upi-dnsmasq");
    let proxy = "proxy:\n  httpsProxy: http://ops:Tr0ub4dor@10.10.0.3:3128\n  noProxy: 10.10.0.0/24\nplatform:";
    scratch.replace("install-config.yaml", "platform:", proxy);
    let diff = scratch.run(&["check", "--diff"]).stdout;
    assert!(
        diff.contains("+  noProxy: 10.10.0.0/24,") && !diff.contains("Tr0ub4dor") && !diff.contains("ZXhhbXBsZ"),
        "{diff}"
    );
    assert!(fix(&scratch, "install-config.yaml").contains("Tr0ub4dor"));
}

#[test]
fn a_template_gets_the_diff_as_advice_only() {
    let scratch = Scratch::example("broken-missing-bootstrap");
    let template = scratch.read("haproxy.cfg").replace("10m", "{{ patience }}");
    fs::remove_file(scratch.path().join("haproxy.cfg")).unwrap();
    scratch.write("haproxy.cfg.j2", &template);
    let run = scratch.run(&["check", "--fix", "-e", "patience=10m"]);
    assert!(
        run.status == 1 && run.stderr.contains("+    server bootstrap") && run.stderr.contains("by hand"),
        "{run:#?}"
    );
    assert_eq!(scratch.read("haproxy.cfg.j2"), template);
}
