//! A bundle as a site: its install-config and its machines, set beside the user's own files.

use std::collections::BTreeMap;
use std::path::PathBuf;

use super::state::{Bundle, SiteFile};
use crate::check::ReportedFinding;
use crate::source::files::{FileSystem, Kind, Overlay};
use crate::source::paths;

/// The folder in which the rules see the bundle's files. It exists only in memory.
const FOLDER: &str = "(bundle)";

/// Files of a bundle, by the paths under which the rules see them.
pub(super) struct BundleFiles<'b> {
    pub folder: PathBuf,
    files: BTreeMap<String, &'b SiteFile>,
}

impl<'b> BundleFiles<'b> {
    /// The user's own declaration of the cluster is preferred, since the bundle's has lost its secrets and comments.
    pub fn of(bundles: &[&'b Bundle], files: &dyn FileSystem, site: &std::path::Path, is_declared: bool) -> Self {
        let beside = if files.is(site, Kind::Folder) { site } else { site.parent().unwrap_or(site) };
        let folder = files.working_folder().relative(beside.join(FOLDER));
        let wanted = bundles
            .iter()
            .flat_map(|it| it.site_files())
            .filter(|(name, _)| !is_declared || name.contains("/network/"));
        Self { files: wanted.map(|(name, file)| (paths::join(&folder, &name), file)).collect(), folder: folder.into() }
    }

    pub fn is_empty(&self) -> bool {
        self.files.is_empty()
    }

    pub fn over<'f>(&self, files: &'f dyn FileSystem) -> Overlay<'f> {
        self.files.iter().fold(Overlay::on(files), |overlay, (path, file)| overlay.with(path, file.text.clone().into()))
    }

    pub fn original(&self, path: &str) -> Option<&'b SiteFile> {
        self.files.get(path).copied()
    }

    /// The installer has accepted what a bundle holds, so a fault in its form comes only of the secrets that were removed.
    pub fn is_moot(&self, finding: &ReportedFinding) -> bool {
        ["config/", "syntax/", "inventory/"].iter().any(|family| finding.rule.starts_with(family))
            && self.files.contains_key(&finding.primary().path)
    }
}
