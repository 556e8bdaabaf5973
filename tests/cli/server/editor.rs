//! An editor that keeps what the server tells it.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use super::client::{Client, framed};
use crate::support::{Scratch, preshift};

pub const BOOTSTRAP: &str = "    server bootstrap 10.10.0.9:6443\n";

pub struct Editor {
    pub client: Client,
    folder: PathBuf,
    /// By URI, unless there are none.
    pub diagnostics: BTreeMap<String, Vec<Value>>,
    /// Every message so far.
    pub heard: Vec<Value>,
    buffers: BTreeMap<String, String>,
    count: u32,
}

pub fn uri(path: &Path) -> String {
    format!("file://{}", path.display())
}

/// The position of the first `part` in a text of ASCII.
#[track_caller]
pub fn position(text: &str, part: &str) -> Value {
    let before = &text[..text.find(part).unwrap_or_else(|| panic!("there is no {part:?}"))];
    json!({ "line": before.matches('\n').count(), "character": before.rsplit('\n').next().unwrap().len() })
}

impl Editor {
    /// Before `initialize`. The server runs in another folder than the files.
    pub fn unintroduced(scratch: &Scratch) -> Self {
        let client = Client::start(preshift(Path::new("/")).args(["server", "--stdio"]));
        let (diagnostics, heard, buffers, count) = Default::default();
        Self { client, folder: scratch.path().to_owned(), diagnostics, heard, buffers, count }
    }

    pub fn with(scratch: &Scratch, parameters: Value) -> Self {
        let mut editor = Self::unintroduced(scratch);
        assert!(editor.ask("initialize", parameters)["result"].is_object());
        editor.tell("initialized", json!({}));
        editor
    }

    pub fn on(scratch: &Scratch) -> Self {
        Self::with(scratch, json!({ "rootUri": uri(scratch.path()), "capabilities": {} }))
    }

    pub fn uri(&self, path: &str) -> String {
        uri(&self.folder.join(path))
    }

    pub fn receive(&mut self) -> Value {
        let message = self.client.receive();
        if message["method"] == "textDocument/publishDiagnostics" {
            let (uri, all) = (message["params"]["uri"].as_str().unwrap(), &message["params"]["diagnostics"]);
            self.diagnostics.insert(uri.to_owned(), all.as_array().unwrap().clone());
            self.diagnostics.retain(|_, all| !all.is_empty());
        }
        self.heard.push(message.clone());
        message
    }

    /// The whole response. The diagnostics of all earlier edits come before it.
    pub fn ask(&mut self, method: &str, parameters: Value) -> Value {
        self.count += 1;
        let id = self.count;
        let request = json!({ "jsonrpc": "2.0", "id": id, "method": method, "params": parameters });
        self.client.write(framed(&request.to_string()).as_bytes());
        std::iter::repeat_with(|| self.receive()).find(|message| message["id"] == id).unwrap()
    }

    /// Sends a notification, and waits for what comes of it.
    pub fn tell(&mut self, method: &str, parameters: Value) {
        self.client.notify(method, parameters);
        assert_eq!(self.ask("nothing", json!({}))["error"]["code"], -32601);
    }

    pub fn open(&mut self, path: &str, text: &str) {
        self.buffers.insert(path.to_owned(), text.to_owned());
        let document = json!({ "uri": self.uri(path), "languageId": "text", "version": 0, "text": text });
        self.tell("textDocument/didOpen", json!({ "textDocument": document }));
    }

    pub fn change(&mut self, path: &str, text: &str) {
        self.buffers.insert(path.to_owned(), text.to_owned());
        let document = json!({ "uri": self.uri(path), "version": self.count });
        self.tell("textDocument/didChange", json!({ "textDocument": document, "contentChanges": [{ "text": text }] }));
    }

    pub fn close(&mut self, path: &str) {
        self.buffers.remove(path);
        self.tell("textDocument/didClose", json!({ "textDocument": { "uri": self.uri(path) } }));
    }

    pub fn text(&self, path: &str) -> String {
        self.buffers.get(path).cloned().unwrap_or_else(|| std::fs::read_to_string(self.folder.join(path)).unwrap())
    }

    pub fn path(&self, uri: &str) -> String {
        uri.strip_prefix(&self.uri("")).unwrap().to_owned()
    }

    /// `path rule` for each diagnostic.
    pub fn found(&self) -> Vec<String> {
        let all = self.diagnostics.iter().flat_map(|(uri, all)| all.iter().map(move |one| (uri, one)));
        all.map(|(uri, one)| format!("{} {}", self.path(uri), one["code"].as_str().unwrap_or("-"))).collect()
    }

    pub fn first(&self, path: &str) -> Value {
        self.diagnostics[&self.uri(path)][0].clone()
    }

    /// The result of a request about the place where `part` begins.
    #[track_caller]
    pub fn at(&mut self, method: &str, path: &str, part: &str) -> Value {
        let place = json!({ "textDocument": { "uri": self.uri(path) }, "position": position(&self.text(path), part) });
        let response = self.ask(&format!("textDocument/{method}"), place);
        response.get("result").unwrap_or_else(|| panic!("{response}")).clone()
    }
}
