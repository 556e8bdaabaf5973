//! Finding Kubernetes resources of a few kinds among any amount of other YAML.

use crate::finding::Defect;
use crate::formats::yaml::{self, Node};
use crate::load::Glance;
use crate::source::{File, placeholder};

/// Whether a document of the file has a top-level `key` whose value fits. It parses nothing.
pub(in crate::load) fn declares(glance: &Glance<'_>, key: &str, fits: impl Fn(&str) -> bool) -> bool {
    let text = glance.file.opening();
    (glance.name.contains(".y")
        || glance.name.ends_with(".bu")
        || glance.name.ends_with("cc")
        || glance.name.ends_with(".butane"))
        && text.match_indices(key).any(|(at, _)| {
            let value =
                text[at + key.len()..].strip_prefix(':').filter(|_| at == 0 || text.as_bytes()[at - 1] == b'\n');
            value
                .and_then(|rest| rest.split_ascii_whitespace().next())
                .is_some_and(|word| fits(word.trim_matches(['"', '\''])))
        })
}

/// The documents that could be read. Helm and Go templates need not be YAML until they are rendered.
pub(in crate::load) fn parse(file: &File, defects: &mut Vec<Defect>) -> Vec<Node> {
    let parsed = yaml::parse(file);
    defects.extend(parsed.defect.filter(|_| !is_template(file)));
    parsed.documents
}

pub(in crate::load) fn is_template(file: &File) -> bool {
    file.text.contains("{{") || file.text.contains("{%") || placeholder::is_unrendered(&file.text)
}

pub(in crate::load) fn kind(resource: &Node) -> &str {
    resource.get("kind").and_then(Node::raw).unwrap_or_default()
}
