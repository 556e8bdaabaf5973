//! The part of a fleet that can be checked by itself, for a quick first answer after an edit.
//!
//! A part cannot show what its sites newly have in common with the others, so a check of the whole must follow.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::check::{self, Report, ReportedSite, Request, Session};
use crate::settings::{self, Area};
use crate::source::{Error, sorted};

/// A part is worth a check of its own if the whole has at least this many times as many sites.
const LEAST_GAIN: usize = 8;

pub struct Part {
    pub request: Request,
    /// Indexes into the sites of the whole, in order.
    pub sites: Vec<usize>,
}

pub struct Parts<'p, 'f> {
    session: &'p Session<'f>,
    request: &'p Request,
    whole: &'p Report,
    tried: FxHashMap<Vec<usize>, Option<Arc<Part>>>,
}

/// None if there is nothing to check.
pub fn report(session: &Session<'_>, request: &Request) -> Result<Option<Report>, Error> {
    let workspace = session.load_any(request)?;
    Ok((!workspace.loaded.documents.is_empty()).then(|| check::check(&workspace)))
}

/// The settings that govern a request, as reports name them.
pub fn settings_of(session: &Session<'_>, request: &Request) -> Option<String> {
    let path = request.settings.clone().or_else(|| settings::find(session.files, request.paths.first()?))?;
    Some(session.files.working_folder().relative(path))
}

impl<'p, 'f> Parts<'p, 'f> {
    /// `whole` is what the request has just given.
    pub fn of(session: &'p Session<'f>, request: &'p Request, whole: &'p Report) -> Self {
        Self { session, request, whole, tried: FxHashMap::default() }
    }

    /// The sites that hold a file, or else lie nearest to it, if they give by themselves what they give in the whole.
    pub fn around(&mut self, path: &str) -> Option<Arc<Part>> {
        let holders = |place: &Path| {
            let holds = |site: &ReportedSite| site.files.iter().any(|file| Path::new(file).starts_with(place));
            let sites = self.whole.sites.iter().enumerate().filter(|(_, site)| holds(site));
            Some(sites.map(|(index, _)| index).collect::<Vec<_>>()).filter(|sites| !sites.is_empty())
        };
        let sites = Path::new(path).ancestors().find_map(holders)?;
        if !self.tried.contains_key(&sites) {
            let part = self.part_of(sites.clone()).filter(|part| self.stands_alone(part));
            self.tried.insert(sites.clone(), part.map(Arc::new));
        }
        self.tried[&sites].clone().filter(|part| part.request.paths.iter().any(|own| Path::new(path).starts_with(own)))
    }

    /// It reads the folders that only these sites use, and their other files one by one.
    fn part_of(&self, sites: Vec<usize>) -> Option<Part> {
        if sites.len() * LEAST_GAIN > self.whole.sites.len() {
            return None;
        }
        let others = self.whole.sites.iter().enumerate().filter(|(index, _)| !sites.contains(index));
        let foreign: FxHashSet<&Path> =
            others.flat_map(|(_, site)| &site.files).flat_map(|file| Path::new(file).ancestors()).collect();
        let own = || sites.iter().map(|&index| &self.whole.sites[index]);
        // What belongs to a site on a shared server depends on the other sites.
        let areas = own().flat_map(|site| &site.coverage);
        let servers = areas.filter(|(area, _)| matches!(area, Area::Dns | Area::Lb | Area::Address));
        if servers.flat_map(|(_, covered)| &covered.files).any(|file| foreign.contains(Path::new(file))) {
            return None;
        }
        let top = |file: &String| {
            let file = Path::new(file);
            file.ancestors().take_while(|above| !foreign.contains(above)).last().unwrap_or(file).to_owned()
        };
        let paths: Vec<PathBuf> = sorted(own().flat_map(|site| &site.files).map(top));
        Some(Part { request: Request { paths, ..self.request.clone() }, sites })
    }

    fn stands_alone(&self, part: &Part) -> bool {
        let Ok(Some(alone)) = report(&Session::new(self.session.files), &part.request) else { return false };
        let sites = part.sites.iter().map(|&index| &self.whole.sites[index]);
        let findings = self.whole.findings.iter().filter(|finding| part.sites.contains(&finding.site_index));
        settings_of(self.session, &part.request) == settings_of(self.session, self.request)
            && serde_json::json!([sites.collect::<Vec<_>>(), findings.collect::<Vec<_>>()])
                == serde_json::json!([alone.sites, alone.findings])
    }
}
