//! One run over a file system. It owns every text that is read, so nothing lasts from run to run.

use std::net::IpAddr;
use std::path::{Path, PathBuf};

use rustc_hash::FxHashMap;
use time::OffsetDateTime;

use super::baseline::Baseline;
use super::workspace::{Options, Workspace};
use crate::expand::Variables;
use crate::load::discover;
use crate::policy::team::Policies;
use crate::settings::{self, Area, Selector, Settings, Stated};
use crate::site::plan::Entrance;
use crate::source::files::{FileSystem, Kind};
use crate::source::{Error, File, FileId, SortOn, Sources};

/// What the user asks for. It adds to the settings, or overrides them.
#[derive(Clone, Debug, Default)]
pub struct Request {
    pub paths: Vec<PathBuf>,
    /// None for the nearest.
    pub settings: Option<PathBuf>,
    pub stated: Stated,
    /// As for `--api-address` and `--ingress-address`.
    pub api_addresses: Vec<IpAddr>,
    pub ingress_addresses: Vec<IpAddr>,
    /// None for the system's clock.
    pub now: Option<OffsetDateTime>,
    /// As for `-e`.
    pub variables: Vec<String>,
    /// Files, or folders of them.
    pub policies: Vec<PathBuf>,
    pub select: Vec<String>,
    pub ignore: Vec<String>,
    pub require: Vec<Area>,
    /// Findings are to be held against a baseline: this one, or else that of the settings.
    pub uses_baseline: bool,
    pub baseline: Option<PathBuf>,
    pub wants_overviews: bool,
    /// Files and folders among the paths that are no input, as a log that quotes configuration is not.
    pub except: Vec<PathBuf>,
}

pub struct Session<'f> {
    pub files: &'f dyn FileSystem,
    pub sources: Sources,
    /// The files that arguments and settings name.
    pub(super) named: boxcar::Vec<FileId>,
}

impl<'f> Session<'f> {
    pub fn new(files: &'f dyn FileSystem) -> Self {
        Self { files, sources: Sources::default(), named: boxcar::Vec::new() }
    }

    /// Reads and loads everything that the request names. Finding nothing to check is an error.
    pub fn load(&self, request: &Request) -> Result<Workspace<'_>, Error> {
        self.load_any(request)?.unless_empty(&request.paths)
    }

    pub fn load_any(&self, request: &Request) -> Result<Workspace<'_>, Error> {
        let options = self.options(request)?;
        let mut files = discover::read_all(self.files, &self.sources, &request.paths, &options.settings.exclude)?;
        let here = self.files.working_folder();
        for path in request.except.iter().map(|path| here.rooted(path)) {
            files.retain(|file| !here.rooted(&file.path).starts_with(&path));
        }
        let mut workspace = Workspace::load(&self.sources, files, options)?;
        workspace.links = self.links(&workspace);
        Ok(workspace)
    }

    /// Each file that a link gives a second time, with the first of its names.
    fn links(&self, workspace: &Workspace<'_>) -> FxHashMap<FileId, FileId> {
        let read = workspace.loaded.documents.iter().flat_map(|document| &document.files);
        let mut read: Vec<&File> = read.map(|&(file, _)| self.sources.file(file)).collect();
        read.retain(|file| file.origin.is_none());
        read.sort_on(|file| (file.text.len(), &file.text, &file.path));
        read.dedup_by_key(|file| file.id);
        // Only files of one text are worth a question to the file system.
        let alike = read.chunk_by(|a, b| a.text == b.text).filter(|alike| alike.len() > 1).flatten();
        let mut first = FxHashMap::default();
        let link = |file: &&File| {
            let original = *first.entry(self.files.real_path(file.path.as_ref()).ok()?).or_insert(file.id);
            (original != file.id).then_some((file.id, original))
        };
        alike.filter_map(link).collect()
    }

    pub fn read(&self, path: impl AsRef<Path>) -> Result<&File, Error> {
        let file = discover::read_named(self.files, &self.sources, path.as_ref())?;
        self.named.push(file.id);
        Ok(file)
    }

    fn options(&self, request: &Request) -> Result<Options, Error> {
        let here = self.files.working_folder();
        let path = request.settings.clone().or_else(|| settings::find(self.files, request.paths.first()?));
        let mut settings =
            path.as_ref().map(|path| Settings::read(self.read(path)?, here)).transpose()?.unwrap_or_default();
        if !request.select.is_empty() {
            settings.rules.select = request.select.iter().map(|text| Selector::given(text)).collect();
        }
        settings.rules.ignore.extend(request.ignore.iter().map(|text| Selector::given(text)));
        settings.require.extend(&request.require);
        let covers = |given: &PathBuf| match &path {
            Some(path) => here.rooted(path).starts_with(here.rooted(given)),
            None => self.files.is(given, Kind::Folder),
        };
        let variables = [settings.variables.as_slice(), &request.variables].concat();
        let baseline = request.baseline.as_ref().or(settings.baseline.as_ref()).filter(|_| request.uses_baseline);
        Ok(Options {
            stated: self.stated(request),
            given: request.paths.iter().map(|path| here.relative(path)).collect(),
            is_whole: request.paths.iter().any(covers),
            variables: Variables::read(&self.sources, &variables, |path| self.read(path))?,
            policies: self.policies(settings.policies.iter().chain(&request.policies))?,
            baseline: baseline.map(|path| Baseline::read(self.read(path)?, here)).transpose()?,
            wants_overviews: request.wants_overviews,
            now: request.now.unwrap_or_else(OffsetDateTime::now_utc),
            settings,
        })
    }

    /// An address of a flag gets a text of its own, so that a finding can quote it.
    fn stated(&self, request: &Request) -> Stated {
        let mut stated = request.stated.clone();
        for (entrance, flag, addresses) in [
            (Entrance::Api, "--api-address", &request.api_addresses),
            (Entrance::Ingress, "--ingress-address", &request.ingress_addresses),
        ] {
            let place = |address: IpAddr| self.sources.add(flag.to_owned(), address.to_string().into()).first_line();
            stated.addresses.extend(addresses.iter().map(|&address| (entrance, place(address).holding(address))));
        }
        stated
    }

    fn policies<'p>(&self, named: impl Iterator<Item = &'p PathBuf>) -> Result<Policies, Error> {
        let mut found = indexmap::IndexSet::new();
        for path in named {
            let files = if self.files.is(path, Kind::Folder) { self.policies_in(path)? } else { vec![path.clone()] };
            found.extend(files.iter().map(|path| self.files.working_folder().relative(path)));
        }
        Policies::read(&found.iter().map(|path| self.read(path)).collect::<Result<Vec<_>, _>>()?)
    }

    fn policies_in(&self, folder: &Path) -> Result<Vec<PathBuf>, Error> {
        let is_visible = |path: &Path| !path.file_name().unwrap_or_default().as_encoded_bytes().starts_with(b".");
        let entries =
            self.files.walk(folder, Box::new(is_visible)).map_err(|error| Error::cannot("read", folder, error))?;
        // A folder that could not be entered is kept, so that reading it says why.
        let is_policy = |path: &PathBuf| path.extension() == Some("toml".as_ref()) || self.files.is(path, Kind::Folder);
        let mut files: Vec<PathBuf> = entries
            .into_iter()
            .filter(|entry| !entry.is_link || self.files.is(&entry.path, Kind::File))
            .map(|entry| entry.path)
            .collect();
        files.retain(|path| is_policy(path) && is_visible(path) && !path.ends_with(settings::FILE_NAME));
        files.sort_with(Ord::cmp);
        if files.is_empty() {
            Err(format!("there is no policy (*.toml) in {}", folder.display()).into())
        } else {
            Ok(files)
        }
    }
}
