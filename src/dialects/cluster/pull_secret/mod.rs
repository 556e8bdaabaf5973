//! A pull secret that a hub pastes into the install-config, or hands to the nodes.

use super::installer;
use crate::dialects::{Dialect, Document};
use crate::finding::Defect;
use crate::formats::head::Recognition;
use crate::formats::values::pull_secret;
use crate::source::File;

const KIND: &str = "pull-secret";

pub const DIALECTS: &[Dialect] = &[Dialect {
    kind: KIND,
    // Outside a Secret, nothing shows that a file of this name is an install's.
    recognise: |head| match head.file.origin.is_some() && head.name.ends_with("-.dockerconfigjson") {
        true => Recognition::Certain,
        false => Recognition::No,
    },
    load: |files, _| Document::of_each(files, load),
    ..Dialect::DEFAULT
}];

/// A sound one says nothing of any site.
fn load(file: &File) -> Option<Document> {
    let secret = Some(file.text.trim()).filter(|secret| !installer::is_for_pull_secret(secret))?;
    let message = format!("the pull secret {}", pull_secret::fault(secret)?);
    let defect = Defect::of("pull-secret/malformed", message, file.first_line(), "its value is not shown")
        .help("No image can be pulled with it, so the install does not start. Put the whole secret in again.");
    Some(Document::faulty(file, KIND, vec![defect]))
}
