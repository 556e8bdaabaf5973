//! The arguments that every command which reads a site shares.

use std::path::PathBuf;

use ignore::gitignore::Gitignore;
use time::OffsetDateTime;
use time::format_description::well_known::Rfc3339;

use crate::check::{Options, Workspace};
use crate::load::ansible::ExtraVariables;
use crate::load::{self, discover};
use crate::settings::{Phase, Stated};
use crate::site::release::Release;
use crate::source::Sources;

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
}

impl SiteArguments {
    /// Reads everything under `paths`. Finding nothing to check is an error.
    pub fn load<'a>(&self, sources: &'a Sources, paths: &[PathBuf]) -> Result<Workspace<'a>, String> {
        let options = Options {
            stated: Stated { release: self.openshift_version, phase: self.phase, ..Stated::default() },
            now: self.now.unwrap_or_else(OffsetDateTime::now_utc),
            variables: ExtraVariables::read(sources, &self.variables)?,
        };
        let workspace = Workspace::load(sources, discover::read_all(sources, paths, &Gitignore::empty())?, options);
        if workspace.loaded.documents.is_empty() {
            let places: Vec<_> = paths.iter().map(|path| path.display().to_string()).collect();
            let kinds: Vec<_> = load::dialects().map(|dialect| dialect.kind).collect();
            return Err(format!(
                "nothing to check in {}\nLooked, by content, for: {}.",
                places.join(", "),
                kinds.join(", ")
            ));
        }
        Ok(workspace)
    }
}
