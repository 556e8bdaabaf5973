//! HAProxy.

use crate::dialects::repair::{Plan, endpoint};
use crate::finding::Repair;
use crate::formats::haproxy;
use crate::source::File;

pub(super) fn plan(repair: &Repair, file: &File) -> Option<Plan> {
    let Repair::AddMember { pool, like, label, host, port } = repair else { return None };
    let model = like.filter(|like| like.file == file.id).map(|like| file.line_at(like.start()));
    let words = model.map(|line| haproxy::split(file, line.text).0).unwrap_or_default();
    let before_options = if words.first().is_some_and(|word| word.text == "server-template") { 4 } else { 3 };
    let mut options = words.iter().skip(before_options);
    let mut line = format!("server {label} {}", port.map_or_else(|| host.clone(), |port| endpoint(host, port)));
    // Without a port, the end of an IPv6 address would be read as one.
    let mut is_sure = port.is_some() || !host.contains(':');
    let above = model.and_then(|line| Some(file.line_at(line.span.start().checked_sub(1)?).text)).unwrap_or_default();
    while let Some(option) = options.next() {
        match &*option.text {
            // These belong to one server alone.
            "id" | "cookie" | "guid" | "addr" | "track" => drop(options.next()),
            // These may name one server, unless its neighbour has the same.
            "verifyhost" | "sni" | "check-sni" | "redir" | "source" | "agent-addr" | "agent-send" => {
                let value = options.next().map_or("", |value| file.slice(value.span));
                if above.split_ascii_whitespace().any(|word| word == value) {
                    line.extend([" ", file.slice(option.span), " ", value]);
                } else {
                    is_sure = false;
                }
            }
            "backup" | "disabled" => {}
            _ => line.extend([" ", file.slice(option.span)]),
        }
    }
    let instruction = format!("Add to `{}`:", file.slice(*pool));
    let plan = match model {
        Some(model) => Plan::add_line(instruction, file, model.span, model.span, line),
        None => Plan::add_line(instruction, file, *pool, *pool, format!("    {line} check")),
    };
    Some(plan.sure_if(is_sure))
}
