//! Records as Unbound's local data.

use crate::site::request::{Record, unless};

pub fn lines(records: &[Record]) -> Vec<String> {
    let mut lines = vec!["server:".to_owned()];
    let mut redirected = Vec::new();
    for record in records {
        let mut add = |line: String| lines.push(format!("    {}", unless(record.obstacle(), '#', line)));
        // A star in local-data is no wildcard; a redirect zone gives its top's data for every name below.
        let wildcard = record.name.strip_prefix("*.");
        if let Some(domain) = wildcard.filter(|domain| !redirected.contains(domain)) {
            add(format!("local-zone: \"{domain}.\" redirect"));
            redirected.extend(record.obstacle().is_none().then_some(domain));
        }
        add(format!("local-data: \"{}. IN {} {}\"", wildcard.unwrap_or(&record.name), record.kind(), record.value()));
        record.pointer().into_iter().for_each(|address| add(format!("local-data-ptr: \"{address} {}.\"", record.name)));
    }
    lines
}
