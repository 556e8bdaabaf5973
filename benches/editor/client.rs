//! The editor's end of the Language Server Protocol, for the benchmark and the tests.

use std::io::{BufReader, Write};
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{self, Receiver};
use std::time::Duration;

use serde_json::{Value, json};

pub struct Client {
    pub server: Child,
    messages: Receiver<Value>,
}

impl Client {
    pub fn start(command: &mut Command) -> Self {
        let mut server = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let (mut output, (sender, messages)) = (BufReader::new(server.stdout.take().unwrap()), mpsc::channel());
        std::thread::spawn(move || {
            std::iter::from_fn(|| read(&mut output)).all(|message| sender.send(message).is_ok())
        });
        Self { server, messages }
    }

    pub fn write(&mut self, bytes: &[u8]) {
        self.server.stdin.as_mut().unwrap().write_all(bytes).unwrap();
    }

    pub fn notify(&mut self, method: &str, parameters: Value) {
        self.write(framed(&json!({ "jsonrpc": "2.0", "method": method, "params": parameters }).to_string()).as_bytes());
    }

    pub fn receive(&self) -> Value {
        self.messages.recv_timeout(Duration::from_secs(120)).expect("the server has ended or hangs")
    }
}

impl Drop for Client {
    fn drop(&mut self) {
        let _ = self.server.kill();
        let _ = self.server.wait();
    }
}

pub fn framed(body: &str) -> String {
    format!("Content-Length: {}\r\n\r\n{body}", body.len())
}

fn read(output: &mut impl std::io::BufRead) -> Option<Value> {
    let mut header = String::new();
    while !header.ends_with("\r\n\r\n") {
        output.read_line(&mut header).ok().filter(|&count| count > 0)?;
    }
    let mut body = vec![0; header.strip_prefix("Content-Length: ")?.trim().parse().ok()?];
    output.read_exact(&mut body).ok()?;
    serde_json::from_slice(&body).ok()
}
