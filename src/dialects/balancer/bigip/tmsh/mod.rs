//! bigip.conf, the output of `tmsh list`, and lists of `tmsh` commands.

mod objects;
mod pools;
mod virtuals;

use rustc_hash::{FxHashMap, FxHashSet};

use super::device::{Device, Wording};
use super::{address, monitor};
use crate::dialects::repair::Plan;
use crate::dialects::{Dialect, Document, Inputs};
use crate::finding::Repair;
use crate::formats::head::{FileHead, Recognition};
use crate::formats::tmsh::{self, Opening, Statement, Verb};
use crate::site::balancer::Advice;
use crate::source::{File, parallel};
use objects::Objects;
use pools::Pools;
use virtuals::Virtuals;

const KIND: &str = "bigip";
const SAVED: &str = "#TMSH-VERSION";

pub(super) const DIALECT: Dialect = Dialect {
    kind: KIND,
    recognise,
    load,
    repair,
    template_signs: &["ltm virtual", "ltm pool"],
    name_words: &["bigip"],
    ..Dialect::DEFAULT
};

static WORDING: Wording = Wording {
    advice: Advice {
        listen: "Give it an enabled virtual server: `tmsh create ltm virtual NAME destination ADDRESS:PORT \
            ip-protocol tcp pool POOL source-address-translation { type automap }`.",
        choose_pool: "Run `tmsh modify ltm virtual NAME pool POOL`.",
        pass_through: "Leave only a TCP profile: `tmsh modify ltm virtual NAME profiles replace-all-with { tcp }`.",
        leave_tls: "Take the SSL profiles off with `tmsh modify ltm virtual NAME profiles replace-all-with { tcp }`",
        check_members: "Give the pool a monitor of its port: `tmsh modify ltm pool NAME monitor tcp`.",
        check_over_tls: "The monitor must be of the type `https`, as `tmsh create ltm monitor https` makes it.",
        check_path: "Give the pool a monitor with `send \"GET {path} HTTP/1.0\\r\\n\\r\\n\" recv \"200 OK\"`.",
        spread_evenly: "Run `tmsh modify ltm virtual NAME persist none`.",
        bound_twice: "The BIG-IP would refuse the second virtual server.",
        unresolved: "no address for the node",
    },
    translate_source: "Run `tmsh modify ltm virtual {name} source-address-translation { type automap }`.",
    translate_address: "Run `tmsh modify ltm virtual {name} translate-address enabled`.",
};

fn recognise(head: &FileHead<'_>) -> Recognition {
    if head.file.text.starts_with(SAVED) {
        return Recognition::Certain;
    } else if !head.contains("ltm ") {
        return Recognition::No;
    }
    let is_ours = |opening: &Opening<'_>| opening.rest.starts_with("ltm ");
    let is_data = [".yaml", ".yml", ".json", ".tcl", ".tmpl"].iter().any(|ending| head.name.ends_with(ending));
    match head.file.opening().lines().filter_map(Opening::of).find(is_ours).filter(|_| !is_data) {
        Some(Opening { verb: Verb::Show, .. }) => Recognition::Certain,
        // A script may do other things too.
        Some(_) => Recognition::InPart,
        None => Recognition::No,
    }
}

/// The files of one device.
#[derive(Default)]
struct Export<'a> {
    files: Vec<&'a File>,
    statements: Vec<Statement<'a>>,
    pools: FxHashSet<&'a str>,
    has_virtuals: bool,
}

/// A device's partitions have a file each, and its pools may have been listed apart from its virtual servers.
fn load<'a>(files: &[&'a File], _: &Inputs<'a>) -> Vec<Document> {
    let parsed: Vec<_> = parallel::map(files, |&file| (file, tmsh::parse(file)));
    let (mut documents, mut exports) = (Vec::new(), Vec::<Export<'a>>::new());
    let mut by_folder = FxHashMap::default();
    for (file, statements) in parsed {
        let statements = match statements {
            Ok(statements) => statements,
            Err(defect) => {
                documents.push(Document::faulty(file, KIND, vec![*defect]));
                continue;
            }
        };
        let sent = statements.iter().filter(|own| own.kind == "monitor").flat_map(|own| &own.items);
        sent.for_each(|item| monitor::hide_login(file, item.span));
        let pools: Vec<&str> = statements.iter().filter(|own| own.kind == "pool").map(|own| own.name).collect();
        let has_virtuals = statements.iter().any(|own| own.kind == "virtual");
        let above = file.folder().rsplit_once("partitions/").map(|(above, _)| above.trim_end_matches('/'));
        let first = *by_folder.entry((above.unwrap_or(file.folder()), file.variant())).or_insert(exports.len());
        let fits = |export: &Export<'_>| {
            (above.is_some() || !has_virtuals || !export.has_virtuals)
                && !pools.iter().any(|own| export.pools.contains(own))
        };
        let index = if exports.get(first).is_some_and(fits) { first } else { exports.len() };
        if index == exports.len() {
            exports.push(Export::default());
        }
        let export = &mut exports[index];
        export.files.push(file);
        export.statements.extend(statements);
        export.pools.extend(pools);
        export.has_virtuals |= has_virtuals;
    }
    exports.retain(|export| !export.statements.is_empty());
    documents.extend(parallel::map(&exports, read));
    documents
}

fn read(export: &Export<'_>) -> Document {
    let mut document = Document::new(export.files[0], KIND);
    export.files.iter().for_each(|file| _ = document.include(file, KIND));
    let mut objects = Objects::default();
    export.statements.iter().for_each(|statement| objects.apply(statement));
    let is_saved = export.files.iter().all(|file| file.text.starts_with(SAVED));
    let (mut pools, virtuals) = (Pools::new(&objects), Virtuals::new(&objects, is_saved));
    let origins = objects.of_kind("snat").flat_map(|snat| snat.settings.list("origins"));
    let device = Device {
        wording: &WORDING,
        span: export.statements[0].span,
        virtuals: objects.of_kind("virtual").filter_map(|server| virtuals.read(server)).collect(),
        pools: objects.of_kind("pool").map(|pool| pools.read(pool)).collect(),
        translated: origins.filter_map(|(origin, _)| address::network(origin.value)).collect(),
    };
    match device.into_balancers() {
        Ok(balancers) => document.facts.balancers = balancers,
        Err(defect) => document.facts.defects.push(*defect),
    }
    document
}

/// An export is only a copy of the device's settings, so every repair is a command.
fn repair(repair: &Repair, file: &File) -> Option<Plan> {
    let (before, after) = file.text.split_at(repair.span().end());
    let pool = || before.rsplit_once("ltm pool ")?.1.split_ascii_whitespace().next();
    let member = |host: &str, port: &str| [host, if host.contains(':') { "." } else { ":" }, port].concat();
    let change = match repair {
        Repair::AddMember { host, port, .. } => {
            let name = member(host, &port.unwrap_or_default().to_string());
            let by_name = address::network(host).is_none().then(|| format!(" {{ fqdn {{ name {host} }} }}"));
            format!("members add {{ {name}{} }}", by_name.unwrap_or_default())
        }
        Repair::Replace { span, text } if text.parse::<u16>().is_ok() && after.starts_with([' ', '\r', '\n', '}']) => {
            let old = before.rsplit([' ', '\t', '\n', '{']).next()?;
            format!("members delete {{ {old} }} members add {{ {}{text} }}", old.strip_suffix(file.slice(*span))?)
        }
        _ => return Some(Plan::in_any_dialect(repair, file)?.sure_if(false)),
    };
    let lines = vec![format!("tmsh modify ltm pool {} {change}", pool().unwrap_or("NAME"))];
    Some(Plan { instruction: "Run:".to_owned(), lines, edits: Vec::new() })
}
