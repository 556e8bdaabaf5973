//! Turns a neutral repair into the text of the dialect that it points into.

mod dnsmasq;
pub mod fresh;
mod haproxy;
mod hosts;
mod libvirt_network;
mod list;
mod nginx;
mod zone;

use crate::finding::Repair;
use crate::source::{File, Span};

/// Text to put in a span's place; an empty span inserts it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Edit {
    pub span: Span,
    pub text: String,
}

#[derive(Clone, Debug)]
pub struct Plan {
    /// For help, ending in a colon: "Add to `listen api`:".
    pub instruction: String,
    /// For help: the new text, without indentation.
    pub lines: Vec<String>,
    /// Keeps the file's layout and line ends.
    pub edits: Vec<Edit>,
}

/// `file` holds the repair's span and is of `kind`. None if that dialect cannot express it.
pub fn plan(repair: &Repair, file: &File, kind: &str) -> Option<Plan> {
    match (repair, kind) {
        (Repair::Replace { span, text }, _) => Some(Plan {
            instruction: "Write:".to_owned(),
            lines: vec![text.clone()],
            edits: [
                Some(Edit { span: *span, text: text.clone() }),
                (kind == "zone").then(|| zone::serial_edit(file)).flatten(),
            ]
            .into_iter()
            .flatten()
            .collect(),
        }),
        (Repair::ExtendList { list, entries }, _) => list::extend(file, *list, entries),
        (_, "dnsmasq") => dnsmasq::plan(repair, file),
        (_, "haproxy") => haproxy::plan(repair, file),
        (_, "hosts") => hosts::plan(repair, file),
        (_, "libvirt-network") => libvirt_network::plan(repair, file),
        (_, "nginx") => nginx::plan(repair, file),
        (_, "zone") => zone::plan(repair, file),
        _ => None,
    }
}

impl Plan {
    /// Adds one line after the line that holds the end of `after`, indented like `like`'s line.
    fn add_line(instruction: String, file: &File, after: Span, like: Span, line: String) -> Self {
        let model = file.line_at(like.start()).text;
        let indent = &model[..model.len() - model.trim_start().len()];
        let newline = if file.text.contains("\r\n") { "\r\n" } else { "\n" };
        let end = file.line_at(after.end()).span.end();
        let edit = Edit { span: file.span(end..end), text: format!("{newline}{indent}{line}") };
        Self { instruction, lines: vec![line], edits: vec![edit] }
    }
}
