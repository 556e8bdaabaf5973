//! Finding Kubernetes resources of a few kinds among any amount of other YAML and JSON.

use crate::finding::{Defect, Effect};
use crate::formats::head::FileHead;
use crate::formats::yaml::{self, Node, Value};
use crate::source::{File, Span, placeholder, spelling, words};

/// The name of a kind, and its API group.
pub type Known = (&'static str, &'static str);

/// Whether a file is named as tools expect of a resource, and holds one of the words. It spares most files a parse.
pub fn may_hold<'w>(head: &FileHead<'_>, words: impl IntoIterator<Item = &'w str>) -> bool {
    let is_named = head.name_holds(".y") || [".json", ".bu", "cc", ".butane"].iter().any(|it| head.name.ends_with(it));
    is_named && mentions(head.file, words)
}

pub fn mentions<'w>(file: &File, words: impl IntoIterator<Item = &'w str>) -> bool {
    words.into_iter().any(|word| file.holds(word))
}

/// The top level of each resource, even in a file that does not parse.
pub fn outlines(file: &File) -> Vec<Node> {
    let documents = yaml::outline(file);
    if !documents.iter().any(|document| is_list(file, document)) {
        return documents;
    }
    let parsed = read(file);
    if parsed.defect.is_none() {
        return parsed.documents;
    }
    let headers = yaml::loose_entries(file).filter(|entry| matches!(&*entry.key.value, "apiVersion" | "kind"));
    let item = |pair: &[yaml::Entry]| Node { span: pair[0].key.span, value: Value::Map(pair.to_vec()), tag: None };
    headers.collect::<Vec<_>>().windows(2).filter(|pair| pair[0].key.value != pair[1].key.value).map(item).collect()
}

/// Whether the file has a resource of one of the kinds, or an attempt at one.
pub fn declares(file: &File, kinds: &[Known]) -> bool {
    let is_one = |resource: &Node| kinds.iter().any(|(name, _)| *name == kind(resource));
    outlines(file).iter().any(|resource| is_one(resource) || misnamed(file, resource, kinds).is_some())
}

/// The documents, with the items of each list in its place.
pub fn read(file: &File) -> yaml::Parsed {
    let unlisted = |document: Node| match is_list(file, &document) {
        true => document.get("items").unwrap_or(&document).items().to_vec(),
        false => vec![document],
    };
    let parsed = yaml::parse(file);
    yaml::Parsed { documents: parsed.documents.into_iter().flat_map(unlisted).collect(), ..parsed }
}

/// Jsonnet writes a bare array.
fn is_list(file: &File, document: &Node) -> bool {
    let is_array = !document.items().is_empty() && file.name().ends_with(".json");
    is_array || (kind(document).ends_with("List") && document.get("items").is_some())
}

/// The resources that could be read. Helm and Go templates need not be YAML until they are rendered.
pub fn parse(file: &File, kinds: &[Known], defects: &mut Vec<Defect>) -> Vec<Node> {
    let parsed = read(file);
    defects.extend(parsed.defect.filter(|_| !is_template(file)));
    defects.extend(parsed.documents.iter().filter_map(|resource| misnamed(file, resource, kinds)));
    parsed.documents
}

/// Why a resource that was meant to be of one of the kinds is never created.
pub fn misnamed(file: &File, resource: &Node, kinds: &[Known]) -> Option<Defect> {
    let defect = run_together(file, resource, kinds).or_else(|| misspelt(resource, kinds))?;
    Some(defect.naming_lookalikes(file))
}

/// The first key, or value of one word, that holds a character which only looks like ASCII, or cannot be seen.
pub fn pasted(file: &File, node: &Node) -> Option<Defect> {
    fn find(node: &Node) -> Option<Span> {
        let is_spoilt = |text: &str| {
            let word = text.trim_matches(words::is_pasted_space);
            words::lookalike(text).is_some() && !word.contains(char::is_whitespace)
        };
        let mut entries = node.entries().iter().filter(|entry| entry.key.value != "annotations");
        (node.raw().is_some_and(is_spoilt).then_some(node.span)).or_else(|| node.items().iter().find_map(find)).or_else(
            || entries.find_map(|it| is_spoilt(&it.key.value).then_some(it.key.span).or_else(|| find(&it.value))),
        )
    }
    let span = (!file.text.is_ascii()).then(|| find(node))??;
    let defect =
        Defect::of("yaml/lookalike-character", "this word is not read as it looks", span, "the first such word");
    Some(defect.with_effect(Effect::Misread).naming_lookalikes(file))
}

fn run_together(file: &File, resource: &Node, kinds: &[Known]) -> Option<Defect> {
    let mut written = resource.entries().iter().filter(|entry| entry.key.value == "kind" && !entry.merged);
    let first = written.find(|entry| kinds.iter().any(|(name, _)| entry.value.raw() == Some(name)))?;
    let second = written.find(|entry| entry.value.raw() != first.value.raw()).filter(|_| !is_template(file))?;
    let message = format!("no `---` follows the {}", first.value.raw()?);
    let defect =
        Defect::of("kubernetes/missing-separator", message, second.key.span, "a second `kind` in one document");
    let help = "The later keys replace the earlier ones, or the file is refused. Put a line of `---` between the two.";
    Some(defect.label(first.value.span, "this is never created").help(help))
}

fn misspelt(resource: &Node, kinds: &[Known]) -> Option<Defect> {
    let (kind, group) = (resource.word_at("kind")?, group(resource)?);
    if kinds.contains(&(kind.value, group)) {
        return None;
    }
    if let Some((_, meant)) = kinds.iter().find(|(name, _)| *name == kind.value) {
        let (message, span) = (format!("there is no {} in `{group}`", kind.value), resource.get("apiVersion")?.span);
        return (is_slip(group, meant) || kinds.iter().any(|(_, other)| *other == group)).then(|| {
            Defect::of("kubernetes/wrong-group", message, span, format!("did you mean `{meant}`?"))
                .help(format!("The resource is never created. Begin its `apiVersion` with `{meant}/`."))
        });
    }
    let (meant, _) = kinds.iter().find(|(name, own)| *own == group && is_slip(kind.value, name))?;
    let (code, cause) = match meant.eq_ignore_ascii_case(kind.value) {
        true => ("kubernetes/kind-in-wrong-case", "Letter case counts in a kind"),
        false => ("kubernetes/misspelt-kind", "Its API group has no such kind"),
    };
    let defect =
        Defect::of(code, format!("there is no kind `{}`", kind.value), kind.span, format!("did you mean `{meant}`?"));
    Some(defect.help(format!("{cause}, so the resource is never created. Write `kind: {meant}`.")))
}

/// Real kinds lie closer than most words do: `MachineOSConfig` is no slip for `MachineConfig`.
fn is_slip(written: &str, meant: &str) -> bool {
    written.chars().count().abs_diff(meant.len()) <= 1 && spelling::is_within(2, written, meant)
}

pub fn is_template(file: &File) -> bool {
    placeholder::has_tags(&file.text) || placeholder::is_unrendered(&file.text)
}

pub fn kind(resource: &Node) -> &str {
    resource.get("kind").and_then(Node::raw).unwrap_or_default()
}

pub fn group(resource: &Node) -> Option<&str> {
    resource.text_at("apiVersion")?.value.split('/').next()
}
