//! New records in Pi-hole's files.

use toml::de::DeValue;

use super::settings;
use crate::dialects::dns::dnsmasq_server::setting_for;
use crate::dialects::repair::{Edit, Plan, newline_at};
use crate::finding::{NewRecord, Repair};
use crate::source::File;

pub(super) fn plan(repair: &Repair, file: &File) -> Option<Plan> {
    let Repair::AddRecord { record, .. } = repair else { return None };
    let (path, item) = match record {
        NewRecord::Address { name, address } => ("dns.hosts", format!("{address} {name}")),
        _ => ("misc.dnsmasq_lines", setting_for(record)),
    };
    let Ok(root) = settings::parse(file) else {
        // Version 5 has a hosts file for addresses, and a folder for the rest.
        let last = file.span_of(file.text.trim_end().lines().last()?);
        let is_host = matches!(record, NewRecord::Address { .. });
        let place = if is_host { &file.path } else { "a file in /etc/dnsmasq.d" };
        return Some(Plan::add_line(format!("Add to {place}:"), file, last, last, item).sure_if(is_host));
    };
    let item = format!("\"{item}\"");
    let edit = settings::at(&root, path).and_then(|list| {
        let DeValue::Array(items) = list.get_ref() else { return None };
        // The first name of an address gives its PTR, so a new one goes last.
        let (at, text) = match items.last().map(toml::Spanned::span) {
            None => (list.span().start + 1, item.clone()),
            Some(last) => {
                let before = &file.text[file.line_at(last.start).span.start()..last.start];
                let joint = if before.trim().is_empty() { [newline_at(file, last.start), before] } else { [" ", ""] };
                (last.end, format!(",{}{item}", joint.concat()))
            }
        };
        Some(Edit { span: file.span(at..at), text })
    });
    Some(Plan { instruction: format!("Add to `{path}`:"), lines: vec![item], edits: edit.into_iter().collect() })
}
