//! What the templates were expanded to, for `preshift render`.

use rustc_hash::FxHashSet;

use crate::check::Workspace;
use crate::source::{Error, File, SortOn};

/// The outputs of a template or for a variant, or those of a folder that were checked. Never empty.
///
/// `path` is as reports give it.
pub fn outputs<'a>(workspace: &Workspace<'a>, path: &str) -> Result<Vec<&'a File>, Error> {
    let (sources, documents) = (workspace.sources, &workspace.loaded.documents);
    let checked: FxHashSet<_> = documents.iter().flat_map(|document| &document.files).map(|&(file, _)| file).collect();
    let is_inside = |own: &str| path.is_empty() || own.strip_prefix(path).is_some_and(|rest| rest.starts_with('/'));
    let is_wanted = |file: &&File| {
        let mut paths = file.variant().map(|variant| &**variant).into_iter().chain([file.path.as_str()]);
        paths.any(|own| own == path || (is_inside(own) && checked.contains(&file.id)))
    };
    let is_output = |file: &&File| file.origin.as_ref().is_some_and(|origin| origin.deployed_as.is_some());
    // A build also holds the files that it leaves as they are.
    let is_built = |file: &&File| {
        file.hubs().iter().any(|&hub| sources.file(hub).path == path) && (is_output(file) || checked.contains(&file.id))
    };
    let mut outputs: Vec<_> =
        sources.iter().filter(|file| (is_output(file) && is_wanted(file)) || is_built(file)).collect();
    outputs.sort_on(|file| (file.variant(), &file.path));
    let mut defects = documents.iter().flat_map(|document| &document.facts.defects);
    match defects.find(|defect| sources.file(defect.span().file).path == path) {
        _ if !outputs.is_empty() => Ok(outputs),
        Some(defect) => Err(sources.error(defect.span(), &defect.message)),
        None => {
            let path = if path.is_empty() { "." } else { path };
            Err(format!(
                "{path} is not rendered: it is no template, nothing uses it, or it gives nothing that is checked"
            )
            .into())
        }
    }
}
