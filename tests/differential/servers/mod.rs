//! Whether each server's own checker accepts a file, and where nginx sends a connection.

mod grammar;
mod nginx_routes;

use std::process::Command;

use fastrand::Rng;

use crate::support::servers::{program, say, skip};
use crate::support::{Run, Scratch};
use grammar::Grammar;

/// How many files each test writes, if not the usual number.
const FILES: &str = "PRESHIFT_SERVER_FILES";
const USUAL_FILES: u64 = 80;

/// `checker` is a command to which the file is added. At least `share` percent of its refusals must be reported.
fn compare(name: &str, checker: &str, share: usize) {
    let mut words = checker.split(' ');
    let (Some(real), Some(unshare), Some(ip)) = (program(words.next().unwrap()), program("unshare"), program("ip"))
    else {
        return;
    };
    if !Command::new(&unshare).args(["-rn", "true"]).output().unwrap().status.success() {
        return skip("no network namespace can be made");
    }
    let grammar = Grammar::of(name);
    let files = std::env::var(FILES).map_or(USUAL_FILES, |files| files.parse().unwrap());
    let (mut refused, mut errors, mut warnings) = (0, 0, 0);
    let (mut false_errors, mut misses) = (Vec::new(), Vec::new());
    for seed in 0..files {
        let (scratch, (text, added)) = (Scratch::new(), grammar.generate(&mut Rng::with_seed(seed)));
        let file = scratch.write(&grammar.file, &text);
        let report = scratch.run(&["check", "--format", "json", &grammar.file]);
        // Checkers resolve names and open ports, so each runs in a network of its own, with no way out.
        let mut command = Command::new(&unshare);
        command.arg("-rn").current_dir(scratch.path()).env("KEA_LOCKFILE_DIR", scratch.path());
        if grammar.needs_interface {
            command.args(["sh", "-c", "\"$0\" link add eth0 type veth peer name eth1 && exec \"$@\""]).arg(&ip);
        }
        let real = Run::of(command.arg(&real).args(words.clone()).arg(file));

        let findings =
            if report.status == 2 { Vec::new() } else { report.json()["findings"].as_array().unwrap().clone() };
        let of_syntax = || findings.iter().filter(|finding| finding["rule"].as_str().unwrap().starts_with("syntax/"));
        let error = of_syntax().find(|finding| finding["rule"] == "syntax/refused");
        let is_reported = of_syntax().any(|finding| finding["severity"] != "note");
        let said = || format!("{}{}", real.stdout, real.stderr);
        match (real.status != 0, error) {
            (false, Some(error)) => false_errors.push(format!("seed {seed}: {}\n{added}", error["message"])),
            (false, None) => {}
            (true, Some(_)) => errors += 1,
            (true, None) if is_reported => warnings += 1,
            (true, None) => misses.push(format!("seed {seed}:\n{added}{}", said())),
        }
        refused += usize::from(real.status != 0);
    }
    say(&format!(
        "{name}: {files} files, {refused} refused; of those {errors} errors, {warnings} warnings, {} silent; {} false errors",
        misses.len(),
        false_errors.len()
    ));
    // The harness shows these if the test fails, or with `--nocapture`.
    println!("{name} refuses these, and preshift is silent:\n{}", misses.join("\n"));
    assert!(false_errors.is_empty(), "{name} accepts these:\n{}", false_errors.join("\n"));
    assert!(refused > 0 && refused < usize::try_from(files).unwrap() * 3 / 4, "the files are too alike");
    assert!(100 * (errors + warnings) >= share * refused, "too many refusals are missed");
}

#[test]
fn dhcpd_agrees() {
    compare("dhcpd", "dhcpd -t -cf", 70);
}

#[test]
fn named_agrees() {
    compare("bind", "named-checkconf", 70);
}

#[test]
fn kea_agrees() {
    compare("kea", "kea-dhcp4 -t", 60);
}

#[test]
fn nginx_agrees() {
    compare("nginx", "nginx -t -e stderr -p . -c", 70);
}

#[test]
fn haproxy_agrees() {
    compare("haproxy", "haproxy -c -f", 60);
}

#[test]
fn keepalived_agrees() {
    compare("keepalived", "keepalived -t -f", 30);
}

#[test]
fn libvirt_agrees() {
    compare("libvirt", "virsh -q -c test:///default net-define", 60);
}

/// The schema is both stricter and looser than libvirt itself, so it vouches only for the values of attributes.
#[test]
fn libvirt_s_schema_takes_the_same_values() {
    let Some(validator) = program("virt-xml-validate") else { return };
    let switches = ["<domain name='a.test' localOnly='?'/>", "<dns enable='?'/>", "<dns forwardPlainNames='?'/>"];
    let switches =
        switches.into_iter().flat_map(|tag| ["yes", "no", "true", "on", "Yes"].map(|it| tag.replace('?', it)));
    let modes = ["nat", "route", "open", "bridge", "private", "vepa", "passthrough", "hostdev", "NAT", "routed"];
    for element in switches.chain(modes.map(|mode| format!("<forward mode='{mode}'/>"))) {
        let scratch = Scratch::new();
        let text = format!("<network><name>a</name>{element}<ip address='10.0.0.1' prefix='24'/></network>");
        let schema = Run::of(Command::new(&validator).arg(scratch.write("net.xml", text)).arg("network"));
        let report = scratch.run(&["check", "--format", "json"]);
        assert_eq!(report.stdout.contains("libvirt/invalid-value"), schema.status != 0, "{element}: {schema:?}");
    }
}
