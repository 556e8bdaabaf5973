//! Settings, `init` and baselines.

use crate::support::{Scratch, repository};

fn broken() -> Scratch {
    Scratch::example("broken-missing-bootstrap")
}

#[test]
fn init_writes_settings_that_load_and_overwrites_nothing() {
    let scratch = Scratch::example("upi-dnsmasq");
    assert_eq!(scratch.run(&["init"]).status, 0);
    let written = scratch.read("preshift.toml");
    assert!(written.contains("# \"master0\" = \"control-plane\""), "{written}");
    assert_eq!(scratch.run(&["check", "--fail-on", "warning"]).status, 0);

    let again = scratch.run(&["init"]);
    assert!(again.status == 2 && again.stderr.contains("exists already"));
    assert_eq!(scratch.read("preshift.toml"), written);

    let roles =
        written.replace("# [site.roles]", "[site.roles]").replace("# \"", "\"").replace("\"install\" before", "# ");
    scratch.write("preshift.toml", roles);
    assert_eq!(
        scratch.run(&["show", "--format", "json"]).json()["sites"][0]["nodes"][0]["role_evidence"],
        "preshift.toml"
    );
}

#[test]
fn bad_settings_stop_the_run_with_their_place() {
    let scratch = broken();
    for (text, says) in [
        ("version = 1\nexclud = []", "preshift.toml:2:1: unknown key `exclud`; did you mean `exclude`?"),
        ("version = 1\n[rules]\nignore = ['lbb']", "preshift.toml:3:11: there is no rule `lbb`"),
    ] {
        scratch.write("preshift.toml", text);
        let run = scratch.run(&["check"]);
        assert!(run.status == 2 && run.stderr.contains(says), "{run:#?}");
    }
}

#[test]
fn settings_choose_files_and_flags_override_them() {
    let scratch = broken();
    scratch.write("preshift.toml", "version = 1\nexclude = ['*.cfg']");
    assert_eq!(scratch.run(&["check"]).status, 0);

    scratch.write("preshift.toml", "version = 1\nphase = 'running'");
    assert_eq!(scratch.run(&["check"]).status, 0);
    assert_eq!(scratch.run(&["check", "--phase", "install"]).status, 1);

    scratch.write(
        "preshift.toml",
        "version = 1\n[[site]]\nname = 'mine'\nfiles = ['*.yaml', 'dnsmasq.conf']\nopenshift-version = '4.14'",
    );
    let sites = &scratch.run(&["check", "--format", "json"]).json()["sites"];
    assert_eq!((&sites[0]["name"], &sites[0]["release"]), (&"mine".into(), &"4.14".into()));
    assert_eq!(sites[1]["files"], serde_json::json!(["haproxy.cfg"]));
}

#[test]
fn a_baseline_survives_moved_lines_and_fails_on_what_is_new() {
    let scratch = broken();
    assert_eq!(scratch.run(&["check", "--write-baseline", "accepted.json"]).status, 0);
    scratch.write("haproxy.cfg", format!("# moved\n\n{}", scratch.read("haproxy.cfg")));
    let run = scratch.run(&["check", "--baseline", "accepted.json"]);
    assert!(run.status == 0 && run.stdout.contains("1 finding excused"), "{run:#?}");

    scratch.replace("cluster.hosts", "api-int", "api-itn");
    let run = scratch.run(&["check", "--baseline", "accepted.json", "--format", "concise"]);
    assert!(
        run.status == 1 && run.stdout.contains("dns/missing-name") && !run.stdout.contains("lb/missing-member"),
        "{run:#?}"
    );
}

#[test]
fn files_of_format_version_1_still_open() {
    let scratch = broken();
    for name in ["preshift.toml", "baseline.json"] {
        scratch.write(name, std::fs::read(repository().join("tests/fixtures/version-1").join(name)).unwrap());
    }
    let run = scratch.run(&["check"]);
    assert!(run.status == 0 && run.stdout.contains("1 finding excused"), "{run:#?}");

    scratch.replace("baseline.json", "\"version\": 1", "\"version\": 3");
    assert!(scratch.run(&["check"]).stderr.contains("format version 3 is newer"));
}

#[test]
fn a_baseline_of_format_version_2_still_opens_and_holds_no_text() {
    let scratch = broken();
    let stored = std::fs::read_to_string(repository().join("tests/fixtures/version-2/baseline.json")).unwrap();
    scratch.write("stored.json", &stored);
    let run = scratch.run(&["check", "--baseline", "stored.json"]);
    assert!(run.status == 0 && run.stdout.contains("1 finding excused"), "{run:#?}");

    scratch.run(&["check", "--write-baseline", "new.json"]);
    let written = scratch.read("new.json");
    assert!(written.contains("\"version\": 2") && !written.contains("listen") && !written.contains("bootstrap"));
}

#[test]
fn an_entry_survives_a_new_message_or_a_new_line_but_not_both() {
    for (changed, status) in [(&["message_hash"][..], 0), (&["line_hash"], 0), (&["message_hash", "line_hash"], 1)] {
        let scratch = broken();
        scratch.run(&["check", "--write-baseline", "accepted.json"]);
        let mut stored: serde_json::Value = serde_json::from_str(&scratch.read("accepted.json")).unwrap();
        for field in changed {
            stored["findings"][0][field] = "0".into();
        }
        scratch.write("accepted.json", stored.to_string());
        assert_eq!(scratch.run(&["check", "--baseline", "accepted.json"]).status, status, "{changed:?}");
    }
}

#[test]
fn an_entry_of_version_1_accepts_a_finding_whose_secret_it_held_in_the_clear() {
    let scratch = Scratch::example("disconnected");
    scratch.replace("install-config.yaml", "- registry.acme", "- bob:hunter2@registry.acme");
    let report = scratch.run(&["check", "--format", "json"]).json();
    let entry = |finding: &serde_json::Value| {
        let (place, message) = (&finding["labels"][0], finding["message"].as_str().unwrap());
        let file = scratch.read(place["path"].as_str().unwrap());
        let line = file.lines().nth(usize::try_from(place["line"].as_u64().unwrap()).unwrap() - 1).unwrap();
        serde_json::json!({
            "path": place["path"], "rule": finding["rule"], "severity": finding["severity"],
            "message": message.replace("********", "hunter2"), "text": line.trim(),
        })
    };
    let findings: Vec<_> = report["findings"].as_array().unwrap().iter().map(entry).collect();
    assert!(findings.iter().any(|entry| entry["message"].as_str().unwrap().contains("hunter2")), "{findings:#?}");
    scratch.write("old.json", serde_json::json!({ "version": 1, "findings": findings }).to_string());
    assert_eq!(scratch.run(&["check", "--baseline", "old.json"]).status, 0);
}

#[test]
fn a_baseline_holds_when_another_label_comes_first() {
    let scratch = Scratch::example("upi-bind");
    scratch.replace("haproxy/haproxy.cfg", "10.30.0.4:22623", "10.30.0.5:22623");
    assert_eq!(scratch.run(&["check", "--write-baseline", "accepted.json"]).status, 0);
    let status = || scratch.run(&["check", "--baseline", "accepted.json"]).status;
    scratch.replace("accepted.json", "haproxy/haproxy.cfg", "named/acme.test.zone");
    assert_eq!(status(), 0);
    scratch.replace("accepted.json", "named/acme.test.zone", "dhcp/dhcpd.conf");
    assert_eq!(status(), 1);
}
