//! `preshift show`.

use std::path::PathBuf;

use super::site_arguments::SiteArguments;
use super::{Outcome, PlainFormat, Verdict, print};
use crate::check::Session;
use crate::infer::overview::SiteOverview;
use crate::report;

#[derive(Debug, clap::Args)]
pub struct Arguments {
    /// Folders or files
    #[arg(value_name = "PATH", default_value = ".")]
    paths: Vec<PathBuf>,
    /// How to print it
    #[arg(long, default_value = "human")]
    format: PlainFormat,
    #[command(flatten)]
    site: SiteArguments,
}

pub(super) fn run(session: &Session<'_>, arguments: &Arguments) -> Outcome {
    let workspace = session.load(&arguments.site.request(&arguments.paths))?;
    let sites: Vec<SiteOverview> = workspace.installs(&workspace.grouping()).iter().map(SiteOverview::of).collect();
    print(|out| match arguments.format {
        PlainFormat::Human => report::overview::write(&sites, out),
        PlainFormat::Json => report::write_json(&serde_json::json!({ "schema_version": 1, "sites": sites }), out),
    })?;
    Ok(Verdict::Passed)
}
