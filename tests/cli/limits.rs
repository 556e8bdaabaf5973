//! What else lies in a folder, and files past the limits.

use std::fs::File;
use std::os::unix::fs::symlink;
use std::process::Command;

use crate::support::Scratch;

#[test]
fn pipes_loops_links_and_images_are_passed_by() {
    let (scratch, outside) = (Scratch::example("upi-dnsmasq"), Scratch::example("broken-missing-bootstrap"));
    assert!(Command::new("mkfifo").arg(scratch.path().join("named.conf")).status().unwrap().success());
    symlink(".", scratch.path().join("here")).unwrap();
    symlink("loop.conf", scratch.path().join("loop.conf")).unwrap();
    symlink(outside.path().join("haproxy.cfg"), scratch.path().join("outside.cfg")).unwrap();
    for image in ["agent.iso", "disk"] {
        File::create(scratch.path().join(image)).unwrap().set_len(4 << 30).unwrap();
    }
    let report = scratch.run(&["check", "--format", "json"]).json();
    assert_eq!(report["files"].as_array().unwrap().len(), 4, "{report:#}");
    assert!(report["passed_over"].as_array().unwrap().is_empty());
    assert!(scratch.run(&["check", "/dev/zero"]).stderr.contains("neither a file nor a folder"));
}

#[test]
fn a_link_with_a_usual_name_that_is_not_followed_is_mentioned() {
    let (scratch, outside) = (Scratch::example("upi-dnsmasq"), Scratch::example("upi-dnsmasq"));
    let (link, target) = (scratch.path().join("haproxy.cfg"), outside.path().join("haproxy.cfg"));
    std::fs::remove_file(&link).unwrap();
    symlink(&target, link).unwrap();
    let run = scratch.run(&["check", "--format", "concise"]);
    assert!(run.status == 0 && run.stdout.contains("haproxy.cfg is a link"), "{run:#?}");
    assert!(!scratch.run(&["check", "--format", "concise", ".", "haproxy.cfg"]).stdout.contains("is a link"));
}

#[test]
fn past_a_limit_the_refusal_is_located_and_short() {
    let zone = "$ORIGIN a.test.\n@ SOA ns.b.test. a.b.test. 1 1 1 1 1\n  NS ns.b.test.\n";
    for (name, text) in [
        ("haproxy.cfg", "listen a\n    bind :6443\n".to_owned() + &"    # padding padding padding\n".repeat(1_200_000)),
        ("haproxy.cfg", "listen a\n    bind :6443\n    server-template s 1-999999999 10.0.0.1:6443\n".to_owned()),
        ("install-config.yaml", format!("apiVersion: v1\nbaseDomain: {}{}\n", "[".repeat(200), "]".repeat(200))),
        ("named.conf", format!("options {{ directory \"/\"; allow-query {}", "{ ".repeat(100_000))),
        ("db.a.test", format!("{zone}$GENERATE 1-2000000000 h$ A 10.0.0.1\n")),
        ("inventory", "[OSEv3:children]\nnodes\n[nodes]\nn[0:99999999].a.test\n".to_owned()),
    ] {
        let scratch = Scratch::new();
        scratch.write(name, text);
        let run = scratch.run(&["check"]);
        assert!(
            run.status == 1 && run.stdout.contains("syntax/over-limit") && run.stdout.contains(&format!("[{name}:")),
            "{name}: {run:#?}"
        );
        assert!(run.stdout.len() < 5000, "{name}: {}", run.stdout);
    }
}

#[test]
fn a_flood_of_one_rule_is_counted_and_not_drawn() {
    let scratch = Scratch::example("upi-dnsmasq");
    let keys: String = (0..50).map(|index| format!("key{index}: 1\n")).collect();
    scratch.write("install-config.yaml", scratch.read("install-config.yaml") + &keys);
    let text = scratch.run(&["check", "--openshift-version", "4.22"]).stdout;
    assert!(text.contains("30 more of config/unknown-key") && text.contains("50 errors"), "{text}");
}
