//! The server's life: it takes each message, and decides when to check.

use std::collections::VecDeque;
use std::io;
use std::path::PathBuf;
use std::sync::mpsc;
use std::time::{Duration, Instant};

use lsp_server::{ErrorCode, Message, Response};
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::answers::{self, Question};
use super::editor::Buffer;
use super::positions::Units;
use super::project::Project;
use super::protocol::{self, ContentChange};
use super::roots::{self, Checked};
use super::transport::{Malformed, Reader, send};
use super::uri;
use super::workers::{BACKGROUND, FOREGROUND};
use crate::check::Request;
use crate::source::Error;

/// Edits that come closer together are checked once, as are all that come during a check.
const BURST: Duration = Duration::from_millis(1);
/// How long the editor must be still before a folder is checked whole, after only a part of it was.
const PAUSE: Duration = Duration::from_millis(500);

enum Event {
    Message(Result<Message, Malformed>),
    /// A folder, the change that it was checked for, and the result.
    Checked(PathBuf, u64, Box<Option<Checked>>),
    EndOfInput,
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum Stage {
    #[default]
    Starting,
    Running,
    ShutDown,
}

type Refusal = (ErrorCode, String);

#[derive(Default)]
struct Server {
    stage: Stage,
    can_watch: bool,
    project: Project,
}

/// Serves until the editor leaves, and says whether it asked for a shutdown first.
pub fn serve(request: Request) -> Result<bool, Error> {
    let (sender, events) = mpsc::channel();
    let from_input = sender.clone();
    let read = move || {
        let messages = Reader::new(io::stdin().lock()).map(Event::Message);
        let _ = messages.chain([Event::EndOfInput]).try_for_each(|event| from_input.send(event));
    };
    start(read)?;

    let mut server = Server::default();
    server.project.editor.request = request;
    let (mut waiting, mut last_change) = (VecDeque::new(), Instant::now());
    loop {
        let patience = if server.project.is_changed() {
            last_change = Instant::now();
            BURST
        } else if server.project.owed().is_some() {
            PAUSE.saturating_sub(last_change.elapsed())
        } else {
            Duration::MAX
        };
        match waiting.pop_front().or_else(|| events.recv_timeout(patience).ok()) {
            None if server.project.is_changed() => server.project.settle(),
            None => {
                let Some((folder, revision, editor)) = server.project.take_owed() else { continue };
                let sender = sender.clone();
                start(move || {
                    let checked = roots::check(&BACKGROUND, editor, folder.clone());
                    let _ = sender.send(Event::Checked(folder, revision, Box::new(checked)));
                })?;
            }
            Some(Event::Message(Ok(Message::Request(request)))) => {
                waiting.extend(events.try_iter());
                let outcome = if waiting.iter().any(|event| event.cancels(&request)) {
                    Err((ErrorCode::RequestCanceled, "the request was cancelled".to_owned()))
                } else {
                    server.answer(&request.method, &request.params)
                };
                send(match outcome {
                    Ok(result) => Response::new_ok(request.id, result),
                    Err((code, reason)) => Response::new_err(request.id, code as i32, reason),
                });
            }
            Some(Event::Message(Ok(Message::Notification(exit)))) if exit.method == "exit" => break,
            Some(Event::Message(Ok(Message::Notification(news)))) => _ = server.learn(&news.method, &news.params),
            Some(Event::Message(Ok(Message::Response(_)))) => {}
            Some(Event::Message(Err(malformed))) => malformed.refuse(),
            Some(Event::Checked(folder, revision, checked)) => server.project.accept(&folder, revision, *checked),
            Some(Event::EndOfInput) => break,
        }
    }
    Ok(server.stage == Stage::ShutDown)
}

fn start(work: impl FnOnce() + Send + 'static) -> Result<(), Error> {
    std::thread::Builder::new().spawn(work).map(drop).map_err(|error| format!("cannot start a thread: {error}").into())
}

impl Event {
    fn cancels(&self, request: &lsp_server::Request) -> bool {
        matches!(self, Self::Message(Ok(Message::Notification(news)))
            if news.method == "$/cancelRequest" && news.params["id"] == json!(request.id))
    }
}

impl Server {
    fn answer(&mut self, method: &str, parameters: &Value) -> Result<Value, Refusal> {
        let refuse = |code, reason: &str| Err((code, reason.to_owned()));
        match (self.stage, method) {
            (Stage::Starting, "initialize") if parameters.is_object() => return Ok(self.initialize(parameters)),
            (Stage::Starting, "initialize") => return refuse(ErrorCode::InvalidParams, "the parameters are no object"),
            (Stage::Starting, _) => return refuse(ErrorCode::ServerNotInitialized, "`initialize` must come first"),
            (Stage::ShutDown, _) => return refuse(ErrorCode::InvalidRequest, "the server has been shut down"),
            (Stage::Running, _) => self.project.settle(),
        }
        let (question, nothing) = match method {
            "initialize" => return refuse(ErrorCode::InvalidRequest, "`initialize` may be sent only once"),
            "shutdown" => {
                self.stage = Stage::ShutDown;
                self.project = Project::default();
                return Ok(Value::Null);
            }
            "textDocument/hover" => (Question::Hover(field(parameters, "/position")?), Value::Null),
            "textDocument/definition" => (Question::Definition(field(parameters, "/position")?), Value::Null),
            "textDocument/codeAction" => (Question::Actions(field(parameters, "/range")?), json!([])),
            _ => return refuse(ErrorCode::MethodNotFound, "the server has no such method"),
        };
        let path = uri::path_of(&field::<String>(parameters, "/textDocument/uri")?);
        let kinds: Option<Vec<String>> = field(parameters, "/context/only").ok();
        let is_wanted = kinds.is_none_or(|kinds| kinds.iter().any(|kind| kind.is_empty() || kind == "quickfix"));
        let work = path.filter(|_| is_wanted).and_then(|path| answers::prepare(&self.project, path, question));
        match work.map_or(Some(None), |work| FOREGROUND.run(work)) {
            Some(answer) => Ok(answer.unwrap_or(nothing)),
            None => refuse(ErrorCode::InternalError, "preshift met a bug"),
        }
    }

    /// It reads only the fields that it needs, so that an odd value in another does no harm.
    fn initialize(&mut self, parameters: &Value) -> Value {
        self.project.folders = paths(&parameters["workspaceFolders"]).collect();
        if self.project.folders.is_empty() {
            let by_path = || parameters["rootPath"].as_str().map(|path| uri::of(path.as_ref()));
            let root = parameters["rootUri"].as_str().map(str::to_owned).or_else(by_path);
            self.project.folders.extend(root.and_then(|root| uri::path_of(&root)));
        }
        let capabilities = &parameters["capabilities"];
        let offered = capabilities["general"]["positionEncodings"].as_array();
        let has_utf8 = offered.is_some_and(|offered| offered.iter().any(|units| units == "utf-8"));
        self.project.editor.units = if has_utf8 { Units::Utf8 } else { Units::Utf16 };
        self.project.editor.wants_notes = parameters["initializationOptions"]["notes"] == true;
        self.can_watch = capabilities["workspace"]["didChangeWatchedFiles"]["dynamicRegistration"] == true;
        self.stage = Stage::Running;
        json!({
            "capabilities": {
                "positionEncoding": if has_utf8 { "utf-8" } else { "utf-16" },
                // With whole texts, the next edit makes up for one that was lost.
                "textDocumentSync": { "openClose": true, "change": protocol::FULL_TEXT, "save": true },
                "hoverProvider": true,
                "definitionProvider": true,
                "codeActionProvider": { "codeActionKinds": ["quickfix"] },
                "workspace": { "workspaceFolders": { "supported": true, "changeNotifications": true } },
            },
            "serverInfo": { "name": "preshift", "version": env!("CARGO_PKG_VERSION") },
        })
    }

    /// A notification has no answer, so one that cannot be understood is dropped.
    fn learn(&mut self, method: &str, parameters: &Value) -> Option<()> {
        let document = &parameters["textDocument"];
        let (path, version) = (document["uri"].as_str().and_then(uri::path_of), field(document, "/version").ok());
        let changed = match method {
            _ if self.stage != Stage::Running => return None,
            "initialized" => {
                self.ask_to_watch();
                Vec::new()
            }
            "textDocument/didOpen" => {
                let (uri, text) = (document["uri"].as_str()?.to_owned(), document["text"].as_str()?.into());
                self.project.editor.buffers.insert(path.clone()?, Buffer { uri, version, text });
                self.project.edited.extend(path.clone());
                vec![path?]
            }
            "textDocument/didChange" => {
                let changes: Vec<ContentChange> = field(parameters, "/contentChanges").ok()?;
                let buffer = self.project.editor.buffers.get_mut(path.as_ref()?)?;
                changes.into_iter().for_each(|change| buffer.apply(change, self.project.editor.units));
                buffer.version = version;
                self.project.edited.extend(path.clone());
                vec![path?]
            }
            "textDocument/didClose" => {
                self.project.editor.buffers.remove(path.as_ref()?);
                self.project.edited.extend(path.clone());
                vec![path?]
            }
            "textDocument/didSave" => vec![path?],
            "workspace/didChangeWatchedFiles" => {
                // Of git's own files, only the index is read.
                let is_input = |path: &PathBuf| path.ends_with("index") || path.iter().all(|part| part != ".git");
                paths(&parameters["changes"]).filter(is_input).collect()
            }
            "workspace/didChangeWorkspaceFolders" => {
                paths(&parameters["event"]["removed"]).for_each(|folder| _ = self.project.folders.remove(&folder));
                self.project.folders.extend(paths(&parameters["event"]["added"]));
                Vec::new()
            }
            "workspace/didCreateFiles" | "workspace/didRenameFiles" | "workspace/didDeleteFiles" => {
                vec!["/".into()]
            }
            _ => return None,
        };
        self.project.notice(&changed);
        Some(())
    }

    fn ask_to_watch(&mut self) {
        if std::mem::take(&mut self.can_watch) {
            let options = json!({ "watchers": [{ "globPattern": "**/*" }] });
            let wish =
                json!({ "id": "files", "method": "workspace/didChangeWatchedFiles", "registerOptions": options });
            let method = "client/registerCapability".to_owned();
            send(lsp_server::Request::new("watch".to_owned().into(), method, json!({ "registrations": [wish] })));
        }
    }
}

/// The error quotes nothing of the value, which may be a secret.
fn field<T: DeserializeOwned>(parameters: &Value, pointer: &str) -> Result<T, Refusal> {
    let value = parameters.pointer(pointer).and_then(|value| T::deserialize(value).ok());
    value.ok_or_else(|| (ErrorCode::InvalidParams, format!("the parameter {pointer} is missing or malformed")))
}

/// Of a list of objects that each have a `uri`.
fn paths(list: &Value) -> impl Iterator<Item = PathBuf> {
    list.as_array().into_iter().flatten().filter_map(|item| uri::path_of(item["uri"].as_str()?))
}
