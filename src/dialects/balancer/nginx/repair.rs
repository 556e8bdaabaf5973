//! nginx.

use crate::dialects::repair::{Edit, Plan, endpoint};
use crate::finding::Repair;
use crate::source::File;

pub(super) fn plan(repair: &Repair, file: &File) -> Option<Plan> {
    let Repair::AddMember { pool, like: Some(like), host, port, .. } = repair else { return None };
    // A `proxy_pass` to one address has no list to add to.
    let statement = file.slice(*like).strip_prefix("server")?;
    let mut line = format!("server {}", endpoint(host, (*port)?));
    let options = statement.trim_end_matches(';').split_ascii_whitespace().skip(1);
    let is_own = |option: &&str| matches!(*option, "backup" | "down" | "drain") || option.starts_with("route=");
    options.filter(|option| !is_own(option)).for_each(|option| line.extend([" ", option]));
    line.push(';');

    let instruction = format!("Add to `{}`:", file.slice(*pool));
    let rest_of_line = file.slice(file.span(like.end()..file.line_at(like.end()).span.end())).trim_start();
    if rest_of_line.is_empty() || rest_of_line.starts_with('#') {
        return Some(Plan::add_line(instruction, file, *like, *like, line));
    }
    let edit = Edit { span: file.span(like.end()..like.end()), text: format!(" {line}") };
    Some(Plan { instruction, lines: vec![line], edits: vec![edit] })
}
