//! The arguments that every command which reads a site shares.

use std::path::{Path, PathBuf};

use time::OffsetDateTime;
use time::format_description::well_known::Rfc3339;

use crate::check::{Options, Workspace};
use crate::expand::ansible::ExtraVariables;
use crate::load::discover;
use crate::policy::team::Policies;
use crate::settings::{self, Phase, Settings, Stated};
use crate::site::release::Release;
use crate::source::{Sources, paths};

#[derive(Debug, clap::Args)]
#[command(next_help_heading = "About the site")]
pub struct SiteArguments {
    /// The release to install: 4.16, 4.16.3, 3.11 or okd-4.12 [default: every release that the files fit]
    #[arg(long, value_name = "V")]
    openshift_version: Option<Release>,
    /// Whether the install is still to come
    #[arg(long)]
    phase: Option<Phase>,
    /// The clock for certificates, in RFC 3339: 2026-01-31T12:00:00Z
    #[arg(long, value_name = "TIME", value_parser = |text: &str| OffsetDateTime::parse(text, &Rfc3339))]
    now: Option<OffsetDateTime>,
    /// Variables for templates, as in Ansible
    #[arg(short = 'e', long = "extra-vars", value_name = "KEY=VALUE|@FILE")]
    variables: Vec<String>,
    /// The settings to use [default: the nearest preshift.toml]
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,
    /// A policy of the team's own, or a folder of them, beside those of the settings
    #[arg(long = "policy", value_name = "PATH")]
    policies: Vec<PathBuf>,
}

impl SiteArguments {
    /// Reads everything under `paths`. Finding nothing to check is an error.
    pub fn load<'a>(&self, sources: &'a Sources, paths: &[PathBuf]) -> Result<Workspace<'a>, String> {
        load(sources, paths, self.options(sources, paths)?)
    }

    pub fn options(&self, sources: &Sources, paths: &[PathBuf]) -> Result<Options, String> {
        let config = self.config.clone().or_else(|| settings::find(paths.first()?));
        let settings = config
            .as_ref()
            .map(|path| Settings::read(discover::read_named(sources, path)?))
            .transpose()?
            .unwrap_or_default();
        let covers = |given: &PathBuf| match &config {
            Some(config) => paths::absolute(config).starts_with(paths::absolute(given)),
            None => given.is_dir(),
        };
        Ok(Options {
            stated: Stated { release: self.openshift_version, phase: self.phase, ..Stated::default() },
            is_whole: paths.iter().any(covers),
            variables: ExtraVariables::read(sources, &[settings.variables.as_slice(), &self.variables].concat())?,
            policies: read_policies(sources, settings.policies.iter().chain(&self.policies))?,
            settings,
            ..Options::at(self.now.unwrap_or_else(OffsetDateTime::now_utc))
        })
    }
}

fn read_policies<'p>(sources: &Sources, named: impl Iterator<Item = &'p PathBuf>) -> Result<Policies, String> {
    let mut found = indexmap::IndexSet::new();
    for path in named {
        let files = if path.is_dir() { policies_in(path)? } else { vec![path.clone()] };
        found.extend(files.iter().map(paths::relative));
    }
    let files: Result<Vec<_>, _> = found.iter().map(|path| discover::read_named(sources, Path::new(path))).collect();
    Policies::read(&files?)
}

fn policies_in(folder: &Path) -> Result<Vec<PathBuf>, String> {
    let mut files = Vec::new();
    let walk =
        ignore::WalkBuilder::new(folder).standard_filters(false).hidden(true).sort_by_file_name(Ord::cmp).build();
    for entry in walk {
        let path = entry.map_err(|error| format!("cannot read {}: {error}", folder.display()))?.into_path();
        if path.extension().is_some_and(|extension| extension == "toml") && !path.ends_with(settings::FILE_NAME) {
            files.push(path);
        }
    }
    if files.is_empty() { Err(format!("there is no policy (*.toml) in {}", folder.display())) } else { Ok(files) }
}

pub fn load<'a>(sources: &'a Sources, paths: &[PathBuf], options: Options) -> Result<Workspace<'a>, String> {
    let files = discover::read_all(sources, paths, &options.settings.exclude)?;
    let workspace = Workspace::load(sources, files, options)?;
    if workspace.loaded.documents.is_empty() {
        let places: Vec<_> = paths.iter().map(|path| path.display().to_string()).collect();
        let kinds: Vec<_> = crate::dialects::all().map(|dialect| dialect.kind).collect();
        return Err(format!(
            "nothing to check in {}\nLooked, by content, for: {}.",
            places.join(", "),
            kinds.join(", ")
        ));
    }
    Ok(workspace)
}
