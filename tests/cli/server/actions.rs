//! Repairs and ignore comments.

use serde_json::{Value, json};

use super::editor::{BOOTSTRAP, Editor};
use crate::support::Scratch;

/// Those for the first diagnostic of a file.
fn actions(editor: &mut Editor, path: &str) -> Vec<Value> {
    let (document, range) = (json!({ "uri": editor.uri(path) }), editor.first(path)["range"].clone());
    let parameters = json!({ "textDocument": document, "range": range, "context": { "diagnostics": [] } });
    editor.ask("textDocument/codeAction", parameters)["result"].as_array().unwrap().clone()
}

fn titles(actions: &[Value]) -> Vec<&str> {
    actions.iter().map(|action| action["title"].as_str().unwrap()).collect()
}

/// For texts of ASCII.
fn apply(editor: &mut Editor, action: &Value) {
    for (uri, edits) in action["edit"]["changes"].as_object().unwrap() {
        let path = editor.path(uri);
        let mut text = editor.text(&path);
        for edit in edits.as_array().unwrap().iter().rev() {
            let [start, end] = ["start", "end"].map(|side| {
                let number = |name: &str| usize::try_from(edit["range"][side][name].as_u64().unwrap()).unwrap();
                text.split_inclusive('\n').take(number("line")).map(str::len).sum::<usize>() + number("character")
            });
            text.replace_range(start..end, edit["newText"].as_str().unwrap());
        }
        editor.open(&path, &text);
    }
}

#[test]
fn a_repair_is_the_one_that_fix_makes() {
    for (example, path, line_end) in [
        ("broken-missing-bootstrap", "haproxy.cfg", "\n"),
        ("broken-missing-bootstrap", "haproxy.cfg", "\r\n"),
        ("broken-zone-dot", "named/acme.test.zone", "\n"),
    ] {
        let scratch = Scratch::example(example);
        scratch.write(path, scratch.read(path).replace('\n', line_end));
        let mut editor = Editor::on(&scratch);
        let repair = actions(&mut editor, path).remove(0);
        assert_eq!((&repair["kind"], &repair["isPreferred"]), (&json!("quickfix"), &json!(true)));
        assert_eq!(repair["diagnostics"], json!([editor.first(path)]));
        apply(&mut editor, &repair);
        assert_eq!(editor.found(), [""; 0]);
        scratch.run(&["check", "--fix"]);
        assert_eq!(editor.text(path), scratch.read(path));
    }
}

#[test]
fn a_repair_mends_only_its_own_finding() {
    let scratch = Scratch::example("upi-dnsmasq");
    let mut editor = Editor::on(&scratch);
    let text = scratch.read("haproxy.cfg").replace(BOOTSTRAP, "");
    editor.open("haproxy.cfg", &text.replace("master1 10.10.0.11:22623", "master1 10.10.0.11:22624"));
    assert_eq!(editor.found().len(), 2);
    let offered = actions(&mut editor, "haproxy.cfg");
    assert_eq!(titles(&offered), ["Add `server bootstrap 10.10.0.9:6443`", "Ignore lb/missing-member on this line"]);
    apply(&mut editor, &offered[0]);
    assert_eq!(editor.found(), ["haproxy.cfg lb/wrong-port"]);
}

#[test]
fn a_repair_that_rests_on_a_doubtful_line_is_not_offered() {
    let scratch = Scratch::example("broken-missing-bootstrap");
    scratch.replace("dnsmasq.conf", "bootstrap,10.10.0.9", "bootstrap,10.10.0.8");
    assert_eq!(scratch.run(&["check", "--diff"]).stdout, "");
    let mut editor = Editor::on(&scratch);
    assert!(actions(&mut editor, "haproxy.cfg").iter().all(|action| action["isPreferred"] == false));
}

#[test]
fn an_ignore_comment_is_in_the_syntax_of_its_file() {
    const TEMPLATE: &str = "roles/gateway/templates/haproxy.cfg.j2";
    for (example, path, (old, new), comment) in [
        (
            "upi-dnsmasq",
            "haproxy.cfg",
            ("0.11:22623", "0.11:22624"),
            "\n    # preshift: ignore lb/wrong-port\n    server",
        ),
        (
            "upi-dnsmasq",
            "install-config.yaml",
            ("hostPrefix: 23", "hostPrefix: 23\n      odd: 1"),
            "\n      # preshift:",
        ),
        ("broken-zone-dot", "named/acme.test.zone", ("", ""), "\n; preshift: ignore "),
        ("templated", TEMPLATE, ("mode tcp", "mode http"), "\n{# preshift: ignore lb/http-mode #}\n"),
    ] {
        let scratch = Scratch::example(example);
        scratch.replace(path, old, new);
        let mut editor = Editor::on(&scratch);
        let excuse = actions(&mut editor, path).pop().unwrap();
        apply(&mut editor, &excuse);
        assert!(editor.text(path).contains(comment), "{}", editor.text(path));
        assert_eq!(editor.found(), [""; 0]);
    }
}

#[test]
fn a_file_without_comments_gets_none() {
    let scratch = Scratch::example("broken-stale-install-folder");
    assert_eq!(titles(&actions(&mut Editor::on(&scratch), "bootstrap.ign")), [""; 0]);
}

#[test]
fn no_secret_reaches_the_editor() {
    let scratch = Scratch::example("upi-dnsmasq");
    let mut editor = Editor::on(&scratch);
    let proxy = "proxy:\n  httpProxy: htp://me:hunter2.lab.example.test@10.10.0.2:3128\n  noProxy: a b\n";
    editor.open("install-config.yaml", &(scratch.read("install-config.yaml") + proxy));
    assert!(!actions(&mut editor, "install-config.yaml").is_empty());
    assert_eq!(editor.at("hover", "install-config.yaml", "hunter2"), Value::Null);
    assert!(editor.at("hover", "install-config.yaml", "10.10.0.2:").is_object());
    editor.open("preshift.toml", "version = 1\nextra-vars = 'http://me:hunter2@proxy.test'\n");
    assert_eq!(editor.found(), ["preshift.toml -"]);
    assert!(!json!(editor.heard).to_string().contains("hunter2"));
}
