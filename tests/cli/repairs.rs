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

#[test]
fn a_read_only_file_is_left_with_the_reason() {
    let scratch = Scratch::example("broken-missing-bootstrap");
    let before = scratch.read("haproxy.cfg");
    fs::set_permissions(scratch.path().join("haproxy.cfg"), fs::Permissions::from_mode(0o444)).unwrap();
    let run = scratch.run(&["check", "--fix"]);
    assert!(run.status == 1 && run.stderr.contains("did not repair haproxy.cfg: it is read-only"), "{run:#?}");
    assert_eq!(scratch.read("haproxy.cfg"), before);
}

#[test]
fn a_link_and_its_target_are_one_file() {
    let scratch = Scratch::example("broken-missing-bootstrap");
    let link = scratch.path().join("haproxy.cfg");
    scratch.write("real/lb.cfg", scratch.read("haproxy.cfg"));
    fs::remove_file(&link).and_then(|()| std::os::unix::fs::symlink("real/lb.cfg", &link)).unwrap();
    assert_eq!(scratch.run(&["check", "--format", "concise"]).stdout.matches("lb/missing-member").count(), 1);
    fix(&scratch, "haproxy.cfg");
    assert!(link.is_symlink());
}

#[test]
#[cfg(target_os = "linux")]
fn a_name_that_is_not_utf_8_is_written_as_it_was_read() {
    use std::os::unix::ffi::OsStrExt;

    let scratch = Scratch::example("broken-missing-bootstrap");
    let path = scratch.path().join(std::ffi::OsStr::from_bytes(b"caf\xE9.cfg"));
    fs::rename(scratch.path().join("haproxy.cfg"), &path).unwrap();
    assert_eq!(scratch.run(&["check", "--fix"]).status, 0);
    assert!(fs::read_to_string(path).unwrap().contains("server bootstrap 10.10.0.9:6443"));
}

#[test]
fn no_output_takes_the_place_of_an_input() {
    let scratch = Scratch::example("templated");
    let root = Scratch::new();
    root.write("etc/hostname", "bastion\n");
    root.write("proc/meminfo", "MemTotal: 1024 kB\n");
    let host = ["host", "--role", "bastion", "--root", root.path().to_str().unwrap(), "--snapshot"];
    for input in ["site.yml", "inventory/hosts.ini", "inventory/group_vars/all.yml", "templates/install-config.yaml.j2"]
    {
        let before = scratch.read(input);
        for arguments in [["check", "--write-baseline", input], ["check", "--output", &format!("json={input}")]] {
            let run = scratch.run(&arguments);
            assert!(run.status == 2 && run.stderr.contains("a file that preshift reads"), "{run:#?}");
        }
        assert_eq!(scratch.read(input), before);
    }
    let scratch = Scratch::example("broken-missing-bootstrap");
    assert!(scratch.run(&[&host[..], &["haproxy.cfg"]].concat()).stderr.contains("a file that preshift reads"));
    for _ in 0..2 {
        assert_eq!(scratch.run(&["check", "--write-baseline", "baseline.json"]).status, 0);
        for format in ["human", "concise", "json", "sarif", "github", "gitlab", "junit", "html"] {
            assert_eq!(scratch.run(&["check", "--output", &format!("{format}=report.{format}")]).status, 1, "{format}");
        }
        assert_eq!(scratch.run(&[&host[..], &["bastion.json"]].concat()).status, 0);
    }
}

#[test]
fn a_write_that_fails_leaves_nothing_behind() {
    let scratch = Scratch::example("broken-missing-bootstrap");
    fs::remove_file(scratch.path().join("preshift.toml")).unwrap();
    let state = || (fs::read_dir(scratch.path()).unwrap().count(), scratch.read("haproxy.cfg"));
    let before = state();
    for command in ["init", "check --fix --phase install", "check --write-baseline baseline.json"] {
        let script = format!("trap '' XFSZ; ulimit -f 0; exec \"$0\" {command}");
        let run = Run::of(Command::new("sh").current_dir(scratch.path()).args([
            "-c",
            &script,
            env!("CARGO_BIN_EXE_preshift"),
        ]));
        assert!(run.status == 2 && run.stderr.contains("cannot write"), "{run:#?}");
        assert_eq!(state(), before);
    }
}
