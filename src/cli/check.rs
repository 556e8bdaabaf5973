//! `preshift check`.

use std::path::PathBuf;

use super::site_arguments::SiteArguments;
use super::{Outcome, Verdict, print};
use crate::finding::Severity;
use crate::report::{self, Format};
use crate::source::Sources;

#[derive(Debug, clap::Args)]
pub struct Arguments {
    /// Folders or files
    #[arg(value_name = "PATH", default_value = ".")]
    paths: Vec<PathBuf>,
    #[arg(long, default_value = "human")]
    format: Format,
    #[command(flatten)]
    site: SiteArguments,
}

pub(super) fn run(arguments: &Arguments) -> Outcome {
    let sources = Sources::default();
    let report = crate::check::check(&arguments.site.load(&sources, &arguments.paths)?);
    print(|out| report::write(&report, arguments.format, out))?;
    Ok(if report.fails(Severity::Error) { Verdict::Failed } else { Verdict::Passed })
}
