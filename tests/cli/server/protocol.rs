//! The server's life, and messages that are wrong.

use serde_json::{Value, json};

use super::client::framed;
use super::editor::{BOOTSTRAP, Editor, uri};
use crate::support::Scratch;

fn status_after_exit(mut editor: Editor) -> Option<i32> {
    editor.client.notify("exit", Value::Null);
    editor.client.server.wait().unwrap().code()
}

#[test]
fn requests_are_taken_only_between_initialize_and_shutdown() {
    let scratch = Scratch::example("broken-missing-bootstrap");
    let mut editor = Editor::unintroduced(&scratch);
    let document = json!({ "uri": editor.uri("haproxy.cfg"), "version": 0, "text": "nonsense" });
    editor.client.notify("textDocument/didOpen", json!({ "textDocument": document }));
    assert_eq!(editor.ask("textDocument/hover", json!({}))["error"]["code"], -32002);
    assert_eq!(editor.ask("initialize", json!(7))["error"]["code"], -32602);
    let start = json!({ "rootUri": uri(scratch.path()), "capabilities": { "textDocument": "odd" } });
    assert_eq!(editor.ask("initialize", start.clone())["result"]["capabilities"]["positionEncoding"], "utf-16");
    assert_eq!(editor.ask("initialize", start)["error"]["code"], -32600);
    editor.tell("initialized", json!({}));
    assert_eq!(editor.found(), ["haproxy.cfg lb/missing-member"]);
    assert_eq!(editor.ask("shutdown", Value::Null).get("result"), Some(&Value::Null));
    assert_eq!(editor.ask("textDocument/hover", json!({}))["error"]["code"], -32600);
    assert_eq!(status_after_exit(editor), Some(0));
}

#[test]
fn leaving_without_a_shutdown_fails() {
    let scratch = Scratch::new();
    assert_eq!(status_after_exit(Editor::on(&scratch)), Some(1));
    let mut editor = Editor::on(&scratch);
    editor.client.write(b"Content-Length: 50\r\n\r\n{\"half");
    assert_eq!(editor.client.server.wait().unwrap().code(), Some(1));
}

#[test]
fn a_malformed_message_is_refused_and_the_next_is_answered() {
    let scratch = Scratch::new();
    let mut editor = Editor::on(&scratch);
    let with_length = |length: &str| format!("Content-Length: {length}\r\n\r\n{{\"method\":\"a\"}}").into_bytes();
    let cases = ["abc", "-1", "", "99999999999", "99999999999999999999999", "0", "5", "15", "22", "36", "38", "5000"];
    let mut cases: Vec<_> = cases.iter().map(|length| (with_length(length), Some(-32700))).collect();
    cases.extend([
        (framed("{\"id\": ").into_bytes(), Some(-32700)),
        (framed(&"[".repeat(100_000)).into_bytes(), Some(-32700)),
        (b"Content-Length: 2\r\n\r\n\xFF\xFE".to_vec(), Some(-32700)),
        (framed("[1, \"shutdown\", null]").into_bytes(), Some(-32600)),
        (framed("{}").into_bytes(), Some(-32600)),
        (framed("{\"id\": 1.5, \"method\": \"shutdown\"}").into_bytes(), Some(-32600)),
        (b"Content-Type: text/plain\r\n\r\n{}".to_vec(), None),
        (vec![b'x'; 300_000], None),
        (framed("{\"method\": \"textDocument/didOpen\", \"params\": 3}").into_bytes(), None),
        (framed("{\"method\": \"$/unknown\"}").into_bytes(), None),
        (framed("{\"id\": \"unasked\", \"result\": null}").into_bytes(), None),
        (b"content-length:14\nContent-Type: a\n\n{\"method\":\"a\"}".to_vec(), None),
    ]);
    for (bytes, code) in cases {
        let shown = String::from_utf8_lossy(&bytes[..bytes.len().min(60)]).into_owned();
        editor.heard.clear();
        editor.client.write(&bytes);
        editor.ask("nothing", json!({}));
        let codes: Vec<_> = editor.heard.iter().map(|message| message["error"]["code"].as_i64().unwrap()).collect();
        assert_eq!(codes, Vec::from_iter(code.into_iter().chain([-32601])), "{shown}");
    }
}

#[test]
fn wrong_parameters_are_refused_and_odd_places_have_no_answer() {
    let scratch = Scratch::example("upi-dnsmasq");
    let mut editor = Editor::on(&scratch);
    let far = json!({ "line": u32::MAX, "character": u32::MAX });
    for (method, nothing) in [("hover", Value::Null), ("definition", Value::Null), ("codeAction", json!([]))] {
        let method = format!("textDocument/{method}");
        assert_eq!(editor.ask(&method, json!({ "position": { "line": -1 } }))["error"]["code"], -32602);
        for uri in [editor.uri("haproxy.cfg"), editor.uri("absent"), "untitled:1".to_owned()] {
            let place =
                json!({ "textDocument": { "uri": uri }, "position": far, "range": { "start": far, "end": far } });
            assert_eq!(editor.ask(&method, place).get("result"), Some(&nothing));
        }
    }
}

#[test]
fn a_half_typed_file_is_checked_like_any_other() {
    for (example, path) in
        [("upi-dnsmasq", "install-config.yaml"), ("templated", "roles/gateway/templates/haproxy.cfg.j2")]
    {
        let scratch = Scratch::example(example);
        let (mut editor, text) = (Editor::on(&scratch), scratch.read(path));
        editor.open(path, "");
        for end in (1..text.len()).step_by(47) {
            editor.change(path, &text[..end]);
            assert!(!editor.at("hover", path, &text[end.saturating_sub(5)..end]).is_array());
        }
        editor.change(path, &text);
        assert_eq!(editor.found(), [""; 0]);
        assert!(editor.heard.iter().all(|message| message["method"] != "window/showMessage"));
    }
}

#[test]
fn a_burst_of_edits_is_not_checked_one_by_one() {
    let scratch = Scratch::example("upi-dnsmasq");
    let (mut editor, text) = (Editor::on(&scratch), scratch.read("haproxy.cfg"));
    editor.open("haproxy.cfg", &text);
    let edit = |version: usize| {
        let text = if version < 50 { text.clone() } else { text.replace(BOOTSTRAP, "") };
        let document = json!({ "uri": editor.uri("haproxy.cfg"), "version": version });
        let parameters = json!({ "textDocument": document, "contentChanges": [{ "text": text }] });
        framed(&json!({ "method": "textDocument/didChange", "params": parameters }).to_string())
    };
    let burst: String = (1..=50).map(edit).collect();
    editor.heard.clear();
    editor.client.write(burst.as_bytes());
    editor.ask("nothing", json!({}));
    assert!(editor.heard.len() < 20, "{}", editor.heard.len());
    assert_eq!(editor.heard[editor.heard.len() - 2]["params"]["version"], 50);
    assert_eq!(editor.found(), ["haproxy.cfg lb/missing-member"]);
}
