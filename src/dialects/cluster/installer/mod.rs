//! How openshift-install reads install-config.yaml and agent-config.yaml alike.

mod stand_in;

use std::collections::BTreeMap;

use serde::Deserialize;

pub use stand_in::is_for_pull_secret;

use crate::finding::Defect;
use crate::formats::schema::{Annotations, Schema};
use crate::formats::yaml::{self, Node, Value};
use crate::site::install_config::syntax::Format;
use crate::site::install_config::{Dated, Decoded};
use crate::site::release::ReleaseRange;
use crate::source::{File, Span, Spanned, placeholder};

/// More remarks on one file tell the user nothing new.
const MOST_REMARKS: usize = 200;

/// What the installer's schemas say beyond types.
#[derive(Debug, Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'static"))]
pub struct Keywords {
    /// The releases that know the key.
    #[serde(rename = "x-releases")]
    releases: Option<ReleaseRange>,
    /// The releases that accept a value.
    #[serde(rename = "x-value-releases")]
    value_releases: BTreeMap<&'static str, ReleaseRange>,
    #[serde(rename = "x-format")]
    format: Option<Format>,
}

impl Annotations for Keywords {
    type Format = Format;
    type Note = Dated;

    fn is_stand_in(node: &Node, schema: &Schema<Self>) -> bool {
        match if node.is_null() { Some("") } else { node.raw() } {
            Some(text) => stand_in::is_stand_in(text, schema.annotations.format, schema),
            None if schema.annotations.is_added_later() => matches!(&node.value, Value::Map(keys) if keys.is_empty()),
            None => stand_in::is_emptied(node),
        }
    }

    /// Teams keep the secret out of git, and append it before the install.
    fn is_added_later(&self) -> bool {
        self.format == Some(Format::PullSecret)
    }

    fn is_conditional(&self) -> bool {
        self.releases.is_some()
    }

    fn broken_format(&self, text: &str, is_omitted: bool) -> Option<Format> {
        self.format.filter(|&format| (!is_omitted || format == Format::Cidr) && !format.accepts(text))
    }

    /// A faulty name still says which cluster is meant.
    fn is_still_usable(&self, text: &str) -> bool {
        matches!(self.format, Some(Format::DnsName | Format::Domain)) && !text.contains(['/', ' '])
    }

    fn note(&self, key: &'static str, text: Option<&str>, span: Span, extent: Span) -> Option<Dated> {
        let (value, releases) = match text {
            Some(text) => self.value_releases.get_key_value(text).map(|(&value, &releases)| (Some(value), releases))?,
            None => (None, self.releases?),
        };
        Some(Dated { key, value, span, extent, releases })
    }
}

/// The installer reads the first document and never looks at the rest. `help` is for a file that is empty.
pub fn first_document(file: &File, kind: &str, help: &str) -> Result<Node, Defect> {
    // Further down, an indented command may be part of a block of text.
    let is_command = |text: &str| text.starts_with("cat ") && text.contains("<<");
    let first = Some(file.first_line()).filter(|&line| is_command(file.slice(line).trim_start()));
    if let Some(command) = first.or_else(|| Some(file.lines().find(|line| is_command(line.text))?.span)) {
        let message = format!("the {kind} is wrapped in a shell command");
        let defect = Defect::of("openshift-install/wrapped-in-shell", message, command, "this is not YAML");
        return Err(defect.help(
            "openshift-install would refuse the file, and nothing in it is checked. Keep only what the command writes.",
        ));
    }
    let parsed = yaml::parse(file);
    match (parsed.documents.into_iter().next(), parsed.defect) {
        (Some(root), _) if !root.is_null() => Ok(root),
        (None, Some(defect)) => Err(defect),
        _ => {
            let (message, label) = (format!("the {kind} is empty"), "nothing is declared here");
            Err(Defect::of("openshift-install/empty-file", message, file.first_line(), label).help(help))
        }
    }
}

/// The span is that of the document's head.
pub fn decode(file: &File, root: Node, schema: &'static Schema<Keywords>) -> Spanned<Decoded> {
    let is_partial = placeholder::is_unrendered(&file.text) && may_lack_keys(file, &root);
    decode_as(file, root, schema, is_partial)
}

/// A hole at the start of a line may stand for any keys, unless it lies in a block of text, as under `sshKey: |`.
fn may_lack_keys(file: &File, root: &Node) -> bool {
    let blocks = root.entries().iter().filter(|entry| entry.value.scalar().is_some_and(|scalar| !scalar.plain));
    let blocks: Vec<Span> = blocks.map(|entry| entry.value.span).take(MOST_REMARKS).collect();
    let mut holes = file.lines().filter(|line| placeholder::opens_with_hole(line.text.trim_start_matches([' ', '-'])));
    holes.any(|line| !blocks.iter().any(|block| block.overlaps(line.span)))
}

pub fn decode_as(file: &File, mut root: Node, schema: &'static Schema<Keywords>, is_partial: bool) -> Spanned<Decoded> {
    let head = root.entries().first().map_or_else(|| file.first_line(), |entry| entry.key.span);
    let mut walk = schema.decode_as_go(file, &mut root, head, is_partial);
    walk.mismatches.truncate(MOST_REMARKS);
    head.holding(Decoded {
        root,
        remarks: walk.mismatches,
        dated: walk.notes,
        placeholders: walk.placeholders,
        is_partial,
    })
}

/// The line of a defect, if what stopped the parser there is a stand-in, and so no defect.
pub fn stand_in_line(file: &File, defect: &Defect) -> Option<Span> {
    let line = file.line_at(defect.span().start());
    ["{{", "{%", "%{", "<%", "***"].iter().any(|mark| line.text.contains(mark)).then_some(line.span)
}

/// A document that did not parse.
pub fn unread(span: Span, stand_in_line: Option<Span>) -> Decoded {
    let placeholders = stand_in_line.into_iter().map(|line| line.holding("a line")).collect();
    Decoded { root: Node::unknown(span), remarks: Vec::new(), dated: Vec::new(), placeholders, is_partial: true }
}
