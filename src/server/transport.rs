//! Messages on a stream. `lsp_server`'s own reader ends at the first bad one, and allocates whatever length it is told.

use std::io::{self, BufRead, Read, Write};

use lsp_server::{ErrorCode, Message, Notification};
use serde::Serialize;
use serde_json::{Value, json};

use crate::source::limits;

const LENGTH: &str = "content-length:";
/// Room for the largest file that is read, with its escapes.
const MESSAGE_BYTES: u64 = 4 * limits::FILE_BYTES;
/// A header is looked for among so many bytes at the end of a line.
const HEADER_BYTES: usize = 64;

/// What is wrong with a message that cannot be handled at all.
pub struct Malformed {
    id: Value,
    code: ErrorCode,
    reason: String,
}

pub struct Reader<R> {
    input: R,
    /// The end of a bad message, in which the header of the next may have begun.
    rest: Vec<u8>,
}

impl<R: BufRead> Reader<R> {
    pub fn new(input: R) -> Self {
        Self { input, rest: Vec::new() }
    }

    /// Passes over everything up to the end of a header that states a length.
    fn header(&mut self) -> Option<Result<u64, Malformed>> {
        let (mut line, mut length) = (std::mem::take(&mut self.rest), None);
        loop {
            while !line.ends_with(b"\n") {
                line.drain(..line.len().saturating_sub(HEADER_BYTES));
                self.input.by_ref().take(1 << 16).read_until(b'\n', &mut line).ok().filter(|&count| count > 0)?;
            }
            match (stated_length(&line), length) {
                (Some(Some(stated @ ..=MESSAGE_BYTES)), _) => length = Some(stated),
                (Some(_), _) => {
                    let reason = format!("Content-Length must be a number of at most {MESSAGE_BYTES}");
                    return Some(Err(Malformed::unparsed(reason)));
                }
                (None, Some(length)) if line.trim_ascii().is_empty() => return Some(Ok(length)),
                (None, _) => {}
            }
            line.clear();
        }
    }

    fn body(&mut self, length: u64) -> Result<Message, Malformed> {
        let (mut body, mut input) = (Vec::new(), self.input.by_ref().take(length));
        // No line of JSON ends like a header, so one that does shows that the length was too great.
        let has_overrun = |body: &[u8]| body.ends_with(b"\n") && stated_length(body).flatten().is_some();
        while input.read_until(b'\n', &mut body).is_ok_and(|count| count > 0) && !has_overrun(&body) {}
        let value: Value = serde_json::from_slice(&body).map_err(|error| {
            self.rest = tail(&body).to_vec();
            Malformed::unparsed(format!("the message is not JSON: {error}"))
        })?;
        let id = value.get("id").cloned().unwrap_or_default();
        match value.is_object().then(|| serde_json::from_value(value)) {
            // A request whose id is of no permitted type passes for a notification.
            Some(Ok(message)) if id.is_null() || !matches!(message, Message::Notification(_)) => Ok(message),
            _ => {
                let reason = "the message is no request, response or notification".to_owned();
                Err(Malformed { id, code: ErrorCode::InvalidRequest, reason })
            }
        }
    }
}

impl<R: BufRead> Iterator for Reader<R> {
    type Item = Result<Message, Malformed>;

    fn next(&mut self) -> Option<Self::Item> {
        Some(self.header()?.and_then(|length| self.body(length)))
    }
}

fn tail(bytes: &[u8]) -> &[u8] {
    &bytes[bytes.len().saturating_sub(HEADER_BYTES)..]
}

/// What follows `Content-Length:` at the end of a line, if that is there: a number, or none.
fn stated_length(line: &[u8]) -> Option<Option<u64>> {
    let end = String::from_utf8_lossy(tail(line)).to_ascii_lowercase();
    Some(end.rsplit_once(LENGTH)?.1.trim().parse().ok())
}

impl Malformed {
    fn unparsed(reason: String) -> Self {
        Self { id: Value::Null, code: ErrorCode::ParseError, reason }
    }

    /// `lsp_server` has no response without an id.
    pub fn refuse(&self) {
        let error = json!({ "code": self.code as i32, "message": self.reason });
        let text = json!({ "jsonrpc": "2.0", "id": self.id, "error": error }).to_string();
        write(format!("Content-Length: {}\r\n\r\n{text}", text.len()).as_bytes());
    }
}

pub fn send(message: impl Into<Message>) {
    let mut bytes = Vec::new();
    if message.into().write(&mut bytes).is_ok() {
        write(&bytes);
    }
}

pub fn notify(method: &str, parameters: impl Serialize) {
    send(Notification::new(method.to_owned(), parameters));
}

/// An editor that has gone away also closes the input, which ends the server.
fn write(bytes: &[u8]) {
    let mut out = io::stdout().lock();
    let _ = out.write_all(bytes).and_then(|()| out.flush());
}
