//! `preshift server`: the time from an edit to its diagnostics, and its memory over many edits.

mod client;

use std::fs;
use std::process::Command;
use std::time::{Duration, Instant};

use serde_json::json;

use super::{Job, compare_times, judge};
use client::{Client, framed};

const MEMBER: &str = "    server bootstrap ";

/// Each job checks a folder of correct sites.
pub fn measure(one: &Job, thousand: &Job) -> bool {
    let mut passed = true;
    for (what, job) in [("one site", one), ("1,000 sites", thousand)] {
        let mut typist = Typist::at(job);
        passed &=
            compare_times(&format!("an edit in {what} against `check` of one"), || typist.edit(), || one.time(), 1.0);
    }
    let mut typist = Typist::at(one);
    let mut after = |edits: usize| {
        (0..edits).for_each(|_| _ = typist.edit());
        typist.kilobytes()
    };
    let (early, late) = (after(100), after(1000));
    passed & judge(&format!("the server's memory over 1,000 edits, {early} kB to {late} kB"), late / early, 1.1)
}

/// Takes a member out of a pool and puts it back, in turn.
struct Typist {
    client: Client,
    uri: String,
    text: String,
    version: usize,
}

impl Typist {
    fn at(job: &Job) -> Self {
        let path = job.folder.join("site0/haproxy.cfg");
        let (uri, text) = (format!("file://{}", path.display()), fs::read_to_string(&path).unwrap());
        let mut client = Client::start(Command::new(&job.command[0]).args(["server", "--openshift-version", "4.18"]));
        let parameters = json!({ "rootUri": format!("file://{}", job.folder.display()), "capabilities": {} });
        client.write(framed(&json!({ "id": 1, "method": "initialize", "params": parameters }).to_string()).as_bytes());
        client.notify("textDocument/didOpen", json!({ "textDocument": { "uri": uri, "version": 0, "text": text } }));
        while client.receive()["params"]["uri"] != uri {}
        Self { client, uri, text, version: 0 }
    }

    fn edit(&mut self) -> Duration {
        self.version += 1;
        let is_broken = self.version % 2 == 1;
        let kept = self.text.lines().filter(|line| !(is_broken && line.starts_with(MEMBER) && line.ends_with("6443")));
        // No text comes twice, so a cache of texts would show as growth.
        let text = format!("{}\n# edit {}\n", kept.collect::<Vec<_>>().join("\n"), self.version);
        let document = json!({ "uri": self.uri, "version": self.version });
        let start = Instant::now();
        self.client.notify(
            "textDocument/didChange",
            json!({ "textDocument": document, "contentChanges": [{ "text": text }] }),
        );
        let news =
            std::iter::repeat_with(|| self.client.receive()).find(|news| news["params"]["version"] == self.version);
        let time = start.elapsed();
        assert_eq!(news.unwrap()["params"]["diagnostics"].as_array().unwrap().len(), usize::from(is_broken));
        time
    }

    fn kilobytes(&self) -> f64 {
        let output =
            Command::new("ps").args(["-o", "rss=", "-p", &self.client.server.id().to_string()]).output().unwrap();
        String::from_utf8(output.stdout).unwrap().trim().parse().unwrap()
    }
}
