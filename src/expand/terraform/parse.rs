//! Reads configuration, variable files and templates, and goes on after what does not parse.

use std::ops::Range;

use hcl_edit::parser;

use super::lower::{Lowering, Style};
use super::syntax::{Attribute, Block, Body, Expr, Kind};
use crate::expand::traced::Traced;
use crate::expand::value::Value;
use crate::finding::Defect;
use crate::formats::yaml::{self, Node};
use crate::source::{File, Span, limits, placeholder};

const MOST_BYTES: usize = 1 << 20;
/// The parser compares each key of an object with all before it.
const MOST_ITEMS: usize = 20_000;
/// Bytes that may be parsed again after mistakes.
const MOST_REPARSED: usize = 4 << 20;

#[derive(Default)]
pub struct Parsed {
    pub body: Body,
    /// The first mistake. A value that was left for later is none.
    pub defect: Option<Defect>,
    /// Some block was passed over.
    pub is_partial: bool,
}

/// A top-level attribute that does not parse is unknown, and such a block is left out.
pub fn body(file: &File) -> Parsed {
    if let Some(defect) = too_large(&file.text, file.first_line()) {
        return Parsed { defect: Some(defect), is_partial: true, ..Parsed::default() };
    }
    if file.text.trim_start().starts_with('{') {
        return json(file);
    }
    let whole = Traced::copied(file, file.span(0..file.text.len()));
    let (mut parsed, mut text) = (Parsed::default(), file.text.clone());
    for _ in 0..MOST_REPARSED / (text.len() + 1) {
        let error = match parser::parse_body(&text) {
            Ok(tree) => {
                let unknown = std::mem::take(&mut parsed.body.attributes);
                parsed.body = Lowering { text: &whole, whole: file.first_line() }.body(&tree);
                parsed.body.attributes.extend(unknown);
                return parsed;
            }
            Err(error) => error,
        };
        let at = text.floor_char_boundary(error.location().offset());
        let at = open_quote(&text[..at]).unwrap_or(at);
        let (item, line) = (item_around(&text, at), file.line_at(at));
        if !is_left_for_later(line.text) {
            parsed.defect.get_or_insert_with(|| not_parsed(&error, line.span));
        }
        let name = file.text[item.clone()].split_once('=').map(|(name, _)| name.trim());
        match name.filter(|name| hcl_edit::Ident::try_new(*name).is_ok()) {
            Some(name) => {
                let span = file.span_of(name);
                let kind = Kind::Literal(Value::Unknown(Traced::hole(name, span).into()));
                parsed
                    .body
                    .attributes
                    .push(Attribute { name: Traced::written(name, span), value: Expr { span, kind } });
            }
            None => parsed.is_partial = true,
        }
        if text[item.clone()].trim().is_empty() {
            break;
        }
        text.replace_range(item.start..item.end, &format!("{}\n", " ".repeat(item.len() - 1)));
    }
    Parsed { is_partial: true, ..parsed }
}

/// The parser lets a string run on past its line, and so notices a lost quote only at the next one.
fn open_quote(text: &str) -> Option<usize> {
    let is_open =
        |line: &str| !line.contains(['#', '\\', '{']) && line.contains('=') && line.matches('"').count() % 2 == 1;
    let last = text.lines().rev().skip(usize::from(!text.ends_with('\n'))).find(|line| line.contains('"'))?;
    is_open(last).then(|| last.as_ptr().addr() - text.as_ptr().addr())
}

/// From the last line that begins with a name and has no margin, to the next such line.
fn item_around(text: &str, at: usize) -> Range<usize> {
    let begins_item = |&start: &usize| text[start..].starts_with(|c: char| c.is_ascii_alphabetic() || c == '_');
    let starts = || text.match_indices('\n').map(|(end, _)| end + 1).filter(begins_item);
    starts().take_while(|&start| start <= at).last().unwrap_or(0)
        ..starts().find(|&start| start > at).unwrap_or(text.len())
}

/// `password =` or `address = <your address>`.
fn is_left_for_later(line: &str) -> bool {
    let value = line.split_once('=').map_or(line, |(_, value)| value);
    let value = value.split('#').next().unwrap_or(value).trim();
    (value.is_empty() && line.contains('=')) || (!value.contains("${") && placeholder::is_unknown(value))
}

fn too_large(text: &str, span: Span) -> Option<Defect> {
    if text.len() > MOST_BYTES {
        return Some(Defect::over_limit("MiB in one Terraform file", MOST_BYTES >> 20, span));
    }
    let items = memchr::memchr2_iter(b'\n', b',', text.as_bytes()).count();
    (items > MOST_ITEMS).then(|| Defect::over_limit("lines and commas in one Terraform file", MOST_ITEMS, span))
}

fn not_parsed(error: &parser::Error, span: Span) -> Defect {
    match error.message() {
        text if text.contains("64 nested levels") => Defect::over_limit("nested expressions or blocks", 64, span),
        text if text.contains("128 chained") => Defect::over_limit("operators in one expression", 128, span),
        text => Defect::of("terraform/not-parsed", "this is not Terraform's syntax, so it was not checked", span, text)
            .help("Run `terraform validate`, which explains the mistake. The syntax of Terraform 0.11 is not read."),
    }
}

/// `whole` is the place of a text that has none of its own.
pub fn template(text: &Traced, whole: Span) -> Result<Expr, Defect> {
    too_large(text.as_str(), whole).map_or(Ok(()), Err)?;
    let tree = parser::parse_template(text.as_str()).map_err(|error| {
        let at = text.as_str().floor_char_boundary(error.location().offset());
        let line = text.as_str()[at..].lines().next().unwrap_or_default();
        not_parsed(&error, text.part(line).place().unwrap_or(whole))
    })?;
    Ok(Lowering { text, whole }.template(&tree, Style::Lines, whole))
}

/// A value as `-var` gives a list or a map.
pub fn expression(text: &Traced, whole: Span) -> Option<Expr> {
    let tree =
        too_large(text.as_str(), whole).is_none().then(|| parser::parse_expr(text.as_str().trim_end()).ok())??;
    Some(Lowering { text, whole }.expr(&tree))
}

fn json(file: &File) -> Parsed {
    let yaml::Parsed { documents, defect } = yaml::parse(file);
    let mut body = Body::default();
    for entry in documents.iter().flat_map(Node::entries) {
        let labels = match entry.key.value.as_str() {
            _ if !file.path.ends_with(".tf.json") => {
                let (span, kind) = (entry.value.span, Kind::Literal(Value::of_yaml(file, &entry.value)));
                let name = Traced::written(&entry.key.value, entry.key.span);
                body.attributes.push(Attribute { name, value: Expr { span, kind } });
                continue;
            }
            "resource" | "data" => 2,
            "variable" | "output" | "module" => 1,
            _ => 0,
        };
        let head =
            Block { kind: entry.key.value.clone(), labels: Vec::new(), head: entry.key.span, body: Body::default() };
        json_blocks(file, &entry.value, &head, labels, &mut body.blocks);
    }
    Parsed { body, is_partial: defect.is_some(), defect }
}

/// Each label of a block is one level of objects, and a list at any level gives several blocks.
fn json_blocks(file: &File, node: &Node, head: &Block, labels: usize, blocks: &mut Vec<Block>) {
    let block = |labels, span, body| Block { kind: head.kind.clone(), labels, head: span, body };
    node.items().iter().for_each(|item| json_blocks(file, item, head, labels, blocks));
    let entries = node.entries().iter().filter(|entry| entry.key.value != "//");
    if head.labels.len() < labels {
        for entry in entries {
            let named = head.labels.iter().chain([&entry.key.value]).cloned().collect();
            json_blocks(file, &entry.value, &block(named, entry.key.span, Body::default()), labels, blocks);
        }
    } else if node.items().is_empty() {
        let attribute = |entry: &yaml::Entry| {
            let (name, span) = (Traced::written(&entry.key.value, entry.key.span), entry.value.span);
            let value = match (head.kind.as_str(), name.as_str(), entry.value.raw()) {
                ("variable", "type", Some(_)) => expression(&Traced::of_scalar(file, &entry.value), span),
                ("variable", ..) => Some(Expr { span, kind: Kind::Literal(Value::of_yaml(file, &entry.value)) }),
                _ => Some(json_expression(file, &entry.value, 0)),
            };
            Some(Attribute { name, value: value? })
        };
        let body = Body { attributes: entries.filter_map(attribute).collect(), blocks: Vec::new() };
        blocks.push(block(head.labels.clone(), head.head, body));
    }
}

fn json_expression(file: &File, node: &Node, depth: usize) -> Expr {
    let text = |text: Traced, span| {
        let unknown = || Expr { span, kind: Kind::Literal(Value::Unknown(Traced::hole("template", span).into())) };
        match text.as_str().contains('{') {
            true => template(&text, span).unwrap_or_else(|_| unknown()),
            false => Expr { span, kind: Kind::Literal(text.into()) },
        }
    };
    let inner = |node| json_expression(file, node, depth + 1);
    let kind = match &node.value {
        yaml::Value::List(items) if depth < limits::NESTING => Kind::List(items.iter().map(inner).collect()),
        yaml::Value::Map(entries) if depth < limits::NESTING => {
            let key = |entry: &yaml::Entry| text(Traced::written(&entry.key.value, entry.key.span), entry.key.span);
            Kind::Object(entries.iter().map(|entry| (key(entry), inner(&entry.value))).collect())
        }
        yaml::Value::Scalar(scalar) if !scalar.plain => return text(Traced::of_scalar(file, node), node.span),
        _ => Kind::Literal(Value::of_yaml(file, node)),
    };
    Expr { span: node.span, kind }
}
