//! Findings as they come and go with buffers, files and folders.

use std::fs;

use serde_json::{Value, json};

use super::editor::{BOOTSTRAP, Editor, position, uri};
use crate::support::Scratch;

const MISSING: [&str; 1] = ["haproxy.cfg lb/missing-member"];
const NONE: [&str; 0] = [];
const FILES: [&str; 4] = ["install-config.yaml", "haproxy.cfg", "dnsmasq.conf", "cluster.hosts"];

/// A site that lacks its bootstrap member in each of these folders, with names and addresses of its own.
fn sites(folders: &[&str]) -> Scratch {
    let (scratch, example) = (Scratch::new(), Scratch::example("broken-missing-bootstrap"));
    for (index, folder) in folders.iter().enumerate() {
        for file in FILES {
            let text = example.read(file).replace("example.test", &format!("example{index}.test"));
            let text =
                text.replace("10.10.0.", &format!("10.10.{index}.")).replace(":0a:00:", &format!(":0a:0{index}:"));
            scratch.write(format!("{folder}/{file}"), text);
        }
    }
    scratch
}

#[test]
fn an_unsaved_fault_shows_both_sides_until_it_is_mended_or_dropped() {
    let scratch = Scratch::example("upi-dnsmasq");
    let (mut editor, text) = (Editor::on(&scratch), scratch.read("haproxy.cfg"));
    editor.open("haproxy.cfg", &text.replace(BOOTSTRAP, ""));
    let found = editor.first("haproxy.cfg");
    assert_eq!((&found["code"], &found["severity"]), (&json!("lb/missing-member"), &json!(1)));
    assert_eq!(found["range"]["start"], position(&text, "listen api"));
    assert!(found["message"].as_str().unwrap().contains("\nhelp: openshift-install would wait"));
    let other_side = &found["relatedInformation"][0]["location"];
    assert_eq!(other_side["uri"], editor.uri("cluster.hosts"));
    assert_eq!(other_side["range"]["start"], position(&scratch.read("cluster.hosts"), "10.10.0.9"));
    editor.change("haproxy.cfg", &text);
    assert_eq!(editor.found(), NONE);
    editor.change("haproxy.cfg", &text.replace(BOOTSTRAP, ""));
    assert_eq!(editor.found(), MISSING);
    editor.close("haproxy.cfg");
    assert_eq!((editor.found().len(), scratch.read("haproxy.cfg")), (0, text));
}

#[test]
fn a_file_that_is_not_open_gets_its_findings() {
    let scratch = Scratch::example("upi-dnsmasq");
    let (mut editor, text) = (Editor::on(&scratch), scratch.read("install-config.yaml"));
    editor.open("install-config.yaml", &text);
    editor.open("preshift.toml", "version = 1\nphase = 'running'\n");
    assert_eq!(editor.found(), ["haproxy.cfg lb/bootstrap-left-in"]);
    editor.change("preshift.toml", "version = 1\n");
    assert_eq!(editor.found(), NONE);
}

#[test]
fn files_are_followed_as_they_are_made_renamed_and_saved() {
    let scratch = Scratch::example("broken-missing-bootstrap");
    let watches = json!({ "workspace": { "didChangeWatchedFiles": { "dynamicRegistration": true } } });
    let mut editor = Editor::with(&scratch, json!({ "rootUri": uri(scratch.path()), "capabilities": watches }));
    assert!(editor.heard.iter().any(|message| message["method"] == "client/registerCapability"));
    let text = scratch.read("haproxy.cfg");
    fs::rename(scratch.path().join("haproxy.cfg"), scratch.path().join("lb.cfg")).unwrap();
    let changes = json!([{ "uri": editor.uri("haproxy.cfg"), "type": 3 }, { "uri": editor.uri("lb.cfg"), "type": 1 }]);
    editor.tell("workspace/didChangeWatchedFiles", json!({ "changes": changes }));
    assert_eq!(editor.found(), ["lb.cfg lb/missing-member"]);
    fs::remove_file(scratch.path().join("lb.cfg")).unwrap();
    editor.tell("textDocument/didSave", json!({ "textDocument": { "uri": editor.uri("dnsmasq.conf") } }));
    assert_eq!(editor.found(), NONE);
    editor.open("new/haproxy.cfg", &text);
    assert_eq!(editor.found(), ["new/haproxy.cfg lb/missing-member"]);
    editor.close("new/haproxy.cfg");
    assert_eq!(editor.found(), NONE);
}

#[test]
fn waivers_exclusions_and_the_baseline_count() {
    let scratch = Scratch::example("broken-missing-bootstrap");
    scratch.run(&["check", "--write-baseline", "accepted.json"]);
    let mut editor = Editor::on(&scratch);
    editor.open("preshift.toml", "version = 1\n");
    assert_eq!(editor.found(), MISSING);
    for more in
        ["baseline = 'accepted.json'", "exclude = ['/haproxy.cfg']", "[[waiver]]\nrule = 'lb'\nreason = 'known'"]
    {
        editor.change("preshift.toml", &format!("version = 1\n{more}\n"));
        assert_eq!(editor.found(), NONE, "{more}");
    }
}

#[test]
fn an_error_in_the_settings_is_shown_on_its_line() {
    let scratch = Scratch::example("broken-missing-bootstrap");
    scratch.write("odd.json", "{\n\n  nonsense\n");
    let mut editor = Editor::on(&scratch);
    editor.open("preshift.toml", "");
    for (line, path, words) in [
        ("phse = 'install'", "preshift.toml", "phase"),
        ("rules.ignore = ['lb/mising-member']", "preshift.toml", "lb/missing-member"),
        ("baseline = 'absent.json'", "preshift.toml", "cannot read absent.json"),
        ("baseline = 'odd.json'", "odd.json", "not a baseline"),
    ] {
        editor.change("preshift.toml", &format!("version = 1\nfail-on = 'error'\n{line}\n"));
        let error = editor.first(path);
        assert!(error["range"]["start"]["line"] == 2 && error["message"].as_str().unwrap().contains(words), "{error}");
        assert_eq!(editor.found().len(), 1);
    }
    editor.change("preshift.toml", "version = 1\n");
    assert_eq!(editor.found(), MISSING);
}

#[test]
fn nothing_to_check_is_no_news() {
    let scratch = Scratch::new();
    scratch.write("preshift.toml", "version = 1\n[[waiver]]\nrule = 'lb'\nreason = 'known'\n");
    let mut editor = Editor::on(&scratch);
    editor.open("notes.txt", "nothing\n");
    assert_eq!(editor.found(), NONE);
    assert!(editor.heard.iter().all(|message| !message["method"].as_str().unwrap_or_default().starts_with("window/")));
}

#[test]
fn notes_come_only_on_request() {
    let scratch = Scratch::example("upi-dnsmasq");
    scratch.replace("haproxy.cfg", BOOTSTRAP, "");
    scratch.write("preshift.toml", "version = 1\nrules.severity = { lb = 'note' }\n");
    assert_eq!(Editor::on(&scratch).found(), NONE);
    let start = json!({ "rootUri": uri(scratch.path()), "initializationOptions": { "notes": true } });
    assert_eq!(Editor::with(&scratch, start).first("haproxy.cfg")["severity"], 3);
}

#[test]
fn workspace_folders_come_and_go() {
    let scratch = sites(&["a", "b", "c"]);
    let folder = |name: &str| json!({ "uri": uri(&scratch.path().join(name)), "name": name });
    let mut editor = Editor::with(&scratch, json!({ "workspaceFolders": [folder("a"), folder("b/")] }));
    assert_eq!(editor.found(), ["a/haproxy.cfg lb/missing-member", "b/haproxy.cfg lb/missing-member"]);
    editor.tell("workspace/didChangeWorkspaceFolders", json!({ "event": { "added": [], "removed": [folder("a")] } }));
    assert_eq!(editor.found(), ["b/haproxy.cfg lb/missing-member"]);
    editor.tell("workspace/didChangeWorkspaceFolders", json!({ "event": { "added": [folder("")], "removed": [] } }));
    assert_eq!(editor.found().len(), 3);
}

#[test]
fn without_a_root_the_folder_of_the_open_file_is_checked() {
    let scratch = sites(&["a", "b"]);
    let mut editor = Editor::with(&scratch, json!({ "rootUri": null }));
    assert_eq!(editor.found(), NONE);
    editor.open("a/dnsmasq.conf", &scratch.read("a/dnsmasq.conf"));
    assert_eq!(editor.found(), ["a/haproxy.cfg lb/missing-member"]);
    editor.close("a/dnsmasq.conf");
    assert_eq!(editor.found(), NONE);
}

#[test]
fn a_file_is_known_however_its_uri_is_escaped() {
    let scratch = sites(&["my lab é[1]#"]);
    let mut editor = Editor::with(&scratch, json!({ "rootUri": uri(scratch.path()) + "/my%20lab%20%c3%a9[1]%23" }));
    assert_eq!(editor.found(), ["my%20lab%20%C3%A9%5B1%5D%23/haproxy.cfg lb/missing-member"]);
    editor.open("my lab é[1]%23/haproxy%2Ecfg", &scratch.read("my lab é[1]#/haproxy.cfg"));
    assert_eq!(editor.found(), ["my lab é[1]%23/haproxy%2Ecfg lb/missing-member"]);
}

#[test]
fn columns_count_the_units_that_were_agreed() {
    let scratch = Scratch::example("upi-dnsmasq");
    let rest = scratch.read("install-config.yaml").replace("platform:\n  none: {}\n", "").replace('\n', "\r\n");
    let before = "\u{FEFF}platform: { none: { } } # é\r\nmetadata: { annotations: { a: '😀é' }, ";
    let text = format!("{before}nmae: x, name: lab }}\r\n{}", rest.replace("metadata:\r\n  name: lab\r\n", ""));
    let line = before.lines().last().unwrap();
    for (offered, column) in
        [(json!(["utf-16"]), line.encode_utf16().count()), (json!(["utf-32", "utf-8"]), line.len())]
    {
        let capabilities = json!({ "general": { "positionEncodings": offered } });
        let mut editor =
            Editor::with(&scratch, json!({ "rootUri": uri(scratch.path()), "capabilities": capabilities }));
        editor.open("install-config.yaml", &text);
        let range = editor.first("install-config.yaml")["range"].clone();
        assert_eq!(range["start"], json!({ "line": 1, "character": column }));
        let changes = json!([{ "range": range, "text": "namespace" }]);
        let document = json!({ "uri": editor.uri("install-config.yaml"), "version": 1 });
        editor.tell("textDocument/didChange", json!({ "textDocument": document, "contentChanges": changes }));
        assert_eq!(editor.found(), NONE);
    }
}

#[test]
fn a_byte_order_mark_counts_whether_the_editor_shows_it_or_not() {
    let scratch = Scratch::example("upi-dnsmasq");
    let text = scratch.read("haproxy.cfg");
    scratch.write("haproxy.cfg", format!("\u{FEFF}{text}"));
    let mut editor = Editor::on(&scratch);
    let saved = editor.first("haproxy.cfg");
    editor.open("haproxy.cfg", &text);
    assert_eq!(editor.first("haproxy.cfg"), saved);
    editor.change("haproxy.cfg", &format!("\u{FEFF}{text}"));
    let start = |diagnostic: &Value| diagnostic["range"]["start"]["character"].as_u64().unwrap();
    assert_eq!(start(&editor.first("haproxy.cfg")), start(&saved) + 1);
}

#[test]
fn in_a_fleet_the_edited_site_is_answered_first_and_the_whole_after_it() {
    let (scratch, example) = (Scratch::new(), Scratch::example("fleet"));
    let site = |index: usize| {
        let text = example.read("clusters/tower.yaml").replace("tower", &format!("tower{index}"));
        let text = text.replace("10.59.1.", &format!("10.59.{index}.")).replace("10.51.0.", &format!("10.51.{index}."));
        text.replace(":51:00:", &format!(":51:0{index}:"))
    };
    let misspelt = |index| site(index).replace("baseDomain", "baseDomian");
    for index in 0..8 {
        scratch.write(format!("{index}.yaml"), if index == 0 { misspelt(index) } else { site(index) });
    }
    scratch.write("release.yaml", example.read("release.yaml"));
    let mut editor = Editor::on(&scratch);
    editor.open("7.yaml", &site(7));
    editor.change("7.yaml", &misspelt(7));
    assert_eq!(editor.found(), ["0.yaml syntax/suspect", "7.yaml syntax/suspect"]);

    // Only a check of the whole can see that another site has this MAC.
    editor.change("7.yaml", &site(7).replace(":51:07:", ":51:01:"));
    let mut news = editor.heard.iter().map(|message| &message["params"]);
    let newest = news.clone().rev().find_map(|news| news.get("version")).unwrap();
    assert_eq!(news.find(|news| news["version"] == *newest).unwrap()["diagnostics"], json!([]));
    while editor.found().len() < 2 {
        editor.receive();
    }
    assert_eq!(editor.found(), ["0.yaml syntax/suspect", "7.yaml address/mac-in-two-clusters"]);
    editor.change("7.yaml", &site(7));
    assert_eq!(editor.found(), ["0.yaml syntax/suspect"]);
}
