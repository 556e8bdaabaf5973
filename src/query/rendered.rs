//! What a template was expanded to, for `preshift render`.

use crate::check::Workspace;
use crate::source::{Error, File};

/// Never empty. `path` is as reports give it.
pub fn outputs<'a>(workspace: &Workspace<'a>, path: &str) -> Result<Vec<&'a File>, Error> {
    let sources = workspace.sources;
    let is_output = |file: &&File| file.origin.as_ref().is_some_and(|origin| origin.deployed_as.is_some());
    let outputs: Vec<_> = sources.iter().filter(|file| file.path == path).filter(is_output).collect();
    let mut defects = workspace.loaded.documents.iter().flat_map(|document| &document.facts.defects);
    match defects.find(|defect| sources.file(defect.span().file).path == path) {
        _ if !outputs.is_empty() => Ok(outputs),
        Some(defect) => Err(sources.error(defect.span(), &defect.message)),
        None => Err(format!(
            "{path} is not rendered: it is no template, its task is skipped, or it gives nothing that is checked"
        )
        .into()),
    }
}
