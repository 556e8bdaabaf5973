//! Writing to the paths that arguments give, none of which may be an input.

use std::path::Path;

use super::{Request, Session, Workspace, fix};
use crate::load::unread::Weight;
use crate::source::{Error, File, Sources};

/// Engines read these without their becoming documents, and nothing that preshift writes is one.
const ENGINE_ENDINGS: [&str; 7] = [".yml", ".yaml", ".j2", ".toml", ".tf", ".tfvars", ".sh"];

impl Session<'_> {
    pub fn write(&self, path: impl AsRef<Path>, bytes: &[u8]) -> Result<(), Error> {
        self.files.replace(path.as_ref(), bytes).map_err(|error| Error::cannot("write", path, fix::reason(&error)))
    }

    /// Fails if the file is one that the workspace was made from, or that another run would check.
    pub fn require_no_input(&self, path: &Path, workspace: &Workspace<'_>) -> Result<(), Error> {
        let other = Session::new(self.files);
        let Some(target) = other.read(path).ok().filter(|target| !target.text.is_empty()) else { return Ok(()) };
        let documents = workspace.loaded.documents.iter().flat_map(|document| &document.files).map(|&(file, _)| file);
        let unread = workspace.unread().filter(|own| own.weight == Weight::Plain).map(|own| own.span.file);
        let used = documents.chain(unread).chain(self.named.iter().map(|(_, &file)| file));
        let mut inputs = used.map(|file| self.sources.file(file)).chain(read_by_engines(&self.sources));
        // A link, of either kind, gives the same text under another name.
        if inputs.any(|input| input.origin.is_none() && input.text == target.text) {
            return Err(refusal(path));
        }
        self.require_no_input_but(path, "")
    }

    /// Fails if a run would check the file, unless it is of the kind that is to take its place.
    pub fn require_no_input_but(&self, path: &Path, kind: &str) -> Result<(), Error> {
        let other = Session::new(self.files);
        let request = Request { paths: vec![path.to_owned()], ..Request::default() };
        let Ok(alone) = other.read(path).and_then(|_| other.load_any(&request)) else { return Ok(()) };
        let mut kinds = alone.loaded.documents.iter().flat_map(|document| &document.files).map(|&(_, kind)| kind);
        if kinds.any(|own| own != kind) || path.ends_with(crate::settings::FILE_NAME) {
            return Err(refusal(path));
        }
        Ok(())
    }
}

/// Templates, the files that gave them variables, and whatever else an engine may have read.
fn read_by_engines(sources: &Sources) -> impl Iterator<Item = &File> {
    let origins = sources.iter().filter_map(|file| file.origin.as_ref());
    let places = origins.flat_map(|origin| {
        origin.segments.iter().flat_map(|segment| segment.variables.iter().copied()).chain([origin.whole])
    });
    let is_engines = |file: &&File| {
        ENGINE_ENDINGS.iter().any(|ending| file.path.ends_with(ending))
            || file.folder().split('/').any(|folder| matches!(folder, "group_vars" | "host_vars"))
    };
    places.map(|span| sources.file(span.file)).chain(sources.iter().filter(is_engines))
}

fn refusal(path: &Path) -> Error {
    Error::cannot("write", path, "it is a file that preshift reads; name another")
}
