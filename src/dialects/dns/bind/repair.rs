//! New records for a zone file, in the style of those around them.

use crate::dialects::repair::{Edit, Plan, newline_at};
use crate::finding::{NewRecord, Repair};
use crate::formats::zone::{self, Entry};
use crate::site::Name;
use crate::site::dns::RecordType;
use crate::source::File;

pub(super) fn plan(repair: &Repair, file: &File) -> Option<Plan> {
    if let Repair::RaiseSerial { .. } = repair {
        let (edit, instruction) = (serial_edit(file)?, format!("Raise the serial in {}:", file.name()));
        return Some(Plan { instruction, lines: vec![edit.text.clone()], edits: vec![edit] });
    }
    if let Repair::Replace { .. } = repair {
        let mut plan = Plan::in_any_dialect(repair, file)?;
        plan.edits.extend(serial_edit(file));
        return Some(plan);
    }
    let Repair::AddRecord { beside, record } = repair else { return None };
    let (owner, record_type, data) = match record {
        NewRecord::Address { name, address } => {
            (Name::new(name), RecordType::of_address(*address), address.to_string())
        }
        NewRecord::Wildcard { domain, address } => {
            (Name::new(domain).child("*"), RecordType::of_address(*address), address.to_string())
        }
        NewRecord::Pointer { address, name } => (Name::reverse(*address), RecordType::Ptr, format!("{name}.")),
        NewRecord::Service { name, priority, weight, port, target } => {
            (Name::new(name), RecordType::Srv, format!("{priority} {weight} {port} {target}."))
        }
    };
    let record_type = record_type.to_string();
    let entries: Vec<Entry> = zone::entries(&file.text).collect();
    let is_of = |entry: &Entry, wanted: &str| entry.fields().is_ok_and(|fields| fields.record_type == wanted);
    let named = entries.iter().position(|entry| entry.end >= beside.start())?;
    let anchor = match entries[named].fields() {
        Ok(fields) if fields.record_type != "SOA" => named,
        _ => entries.iter().rposition(|entry| is_of(entry, &record_type)).unwrap_or(entries.len() - 1),
    };
    // An indented record belongs to the name above it, so nothing may come between them.
    let following = entries.iter().enumerate().skip(anchor + 1).filter(|(_, entry)| entry.directive().is_none());
    let after = following.take_while(|(_, entry)| entry.is_indented).last().map_or(anchor, |(index, _)| index);

    let before = &entries[..=after];
    let model = before.iter().rev().find(|e| !e.is_indented && e.directive().is_none() && !is_of(e, "SOA"));
    let is_absolute = model.is_some_and(|model| model.words[0].ends_with('.'));
    let relative = relative(&owner, before, &entries, file).filter(|_| !is_absolute);
    let line = like(model, file, &relative.unwrap_or_else(|| format!("{owner}.")), &record_type, &data);

    let end = file.line_at(entries[after].end.saturating_sub(1)).span.end();
    let newline = newline_at(file, end);
    let edit = Edit { span: file.span(end..end), text: format!("{newline}{line}") };
    let edits = std::iter::once(edit).chain(serial_edit(file)).collect();
    Some(Plan { instruction: format!("Add to {}, and raise its serial:", file.name()), lines: vec![line], edits })
}

/// Raises the serial by one. It is the same edit whatever else changes, so repeats can be dropped.
fn serial_edit(file: &File) -> Option<Edit> {
    let written = zone::entries(&file.text)
        .find_map(|entry| entry.fields().ok().filter(|fields| fields.record_type == "SOA")?.data.get(2).copied())?;
    let raised = written.parse::<u32>().ok()?.wrapping_add(1);
    Some(Edit { span: file.span_of(written), text: format!("{raised:0width$}", width = written.len()) })
}

/// The name relative to the origin after `before`, if the file leaves no doubt about that origin.
fn relative(name: &Name, before: &[Entry], all: &[Entry], file: &File) -> Option<String> {
    let under = |origin: &str| Some(name.strip_suffix(origin)?.strip_suffix('.')?.to_owned());
    if let Some(directive) = before.iter().rfind(|entry| entry.is_directive("$ORIGIN")) {
        return under(&Name::new(directive.words.get(1).filter(|word| word.ends_with('.'))?));
    }
    let records = || all.iter().take_while(|entry| !entry.is_directive("$ORIGIN")).filter_map(|e| e.fields().ok());
    let has_owner = |owner: &str| records().any(|fields| fields.owner.is_some_and(|o| o.eq_ignore_ascii_case(owner)));
    if name.reversed_address().is_some() {
        let owners = records().filter(|fields| fields.record_type == "PTR").filter_map(|fields| fields.owner);
        let mut depths = owners.filter(|owner| !owner.ends_with('.')).map(|owner| owner.split('.').count());
        let depth = depths.next().filter(|&depth| depth < 4 && depths.all(|other| other == depth))?;
        return under(name.ancestry().nth(depth)?);
    }
    // The origin is set in named.conf; two of three signs must agree on it.
    let is_origin = |origin: &&str| {
        let relative = under(origin).unwrap_or_default();
        let is_file_name =
            file.name().trim_start_matches("db.").trim_end_matches(".zone").trim_end_matches(".db") == *origin;
        let servers = records().filter(|fields| fields.record_type == "NS").filter_map(|fields| fields.data.first());
        let holds_its_server = servers
            .map(|server| Name::new(server))
            .any(|server| server.strip_suffix(origin).and_then(|rest| rest.strip_suffix('.')).is_some_and(has_owner));
        let tail = relative.strip_prefix("*.").unwrap_or(&relative);
        let tail = tail.find('.').map_or("", |at| &tail[at..]);
        let has_sibling = ["api", "api-int", "*.apps"].iter().any(|first| has_owner(&format!("{first}{tail}")));
        [is_file_name, holds_its_server, has_sibling].into_iter().filter(|&sign| sign).count() >= 2
            && !has_owner(&relative)
    };
    under(name.ancestry().skip(1).find(is_origin)?)
}

/// A record whose fields begin in the columns of the model's.
fn like(model: Option<&Entry>, file: &File, owner: &str, record_type: &str, data: &str) -> String {
    let fields = model.and_then(|model| Some((model, model.fields().ok().filter(|fields| !fields.data.is_empty())?)));
    let Some((model, fields)) = fields else { return format!("{owner} IN {record_type} {data}") };
    let middle = &model.words[1..model.words.len() - fields.data.len() - 1];
    let words = middle.iter().copied().chain([record_type, data]);
    let mut line = owner.to_owned();
    for (word, pair) in words.zip(model.words.windows(2)) {
        let (previous, start) = (file.span_of(pair[0]).end(), file.span_of(pair[1]).start());
        let blank = if file.text[previous..start].contains('\t') { '\t' } else { ' ' };
        let column = width(&file.text[file.line_at(start).span.start()..start]);
        line.push(blank);
        while start - previous + usize::from(blank == '\t') > 1 && width(&line) < column {
            line.push(blank);
        }
        line.push_str(word);
    }
    line
}

fn width(text: &str) -> usize {
    const TAB: usize = 8;
    text.chars().fold(0, |column, c| if c == '\t' { (column / TAB + 1) * TAB } else { column + 1 })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::source::Sources;

    const HEAD: &str = "@ IN SOA ns.lab.test. root ( 09 1 1 1 1 )\n  IN NS ns.lab.test.\n";

    fn added(body: &str, beside: &str, record: NewRecord) -> String {
        let sources = Sources::default();
        let file = sources.add("db.lab.test".into(), format!("{HEAD}{body}").into());
        let at = file.text.find(beside).unwrap();
        let mut text = file.text.clone();
        for edit in plan(&Repair::AddRecord { beside: file.span(at..at + 1), record }, file).unwrap().edits {
            text.replace_range(edit.span.range(), &edit.text);
        }
        text.strip_prefix(&HEAD.replace("09", "10")).expect("the serial is raised").to_owned()
    }

    fn api_int() -> NewRecord {
        NewRecord::Address { name: "api-int.ocp.lab.test".into(), address: [10, 0, 0, 5].into() }
    }

    #[test]
    fn a_record_takes_the_columns_and_the_origin_of_its_neighbour() {
        let body = "api.ocp       IN  A  10.0.0.5 ; lb\n  TXT x\nns A 10.0.0.1\n";
        let expected = "api.ocp       IN  A  10.0.0.5 ; lb\n  TXT x\napi-int.ocp   IN  A  10.0.0.5\nns A 10.0.0.1\n";
        assert_eq!(added(body, "api", api_int()), expected);
        assert!(added("$ORIGIN ocp.lab.test.\napi\tA\t10.0.0.5", "@", api_int()).ends_with("\napi-int\tA\t10.0.0.5"));
    }

    #[test]
    fn a_name_is_written_in_full_when_the_origin_is_in_doubt() {
        assert_eq!(added("www A 10.0.0.2\n", "@", api_int()), "www A 10.0.0.2\napi-int.ocp.lab.test. A 10.0.0.5\n");
    }

    #[test]
    fn a_pointer_is_as_deep_as_the_others() {
        let record = NewRecord::Pointer { address: [10, 0, 3, 12].into(), name: "m1.lab.test".into() };
        assert!(added("11.3 PTR m0.lab.test.\n", "@", record).ends_with("\n12.3 PTR m1.lab.test.\n"));
    }
}
