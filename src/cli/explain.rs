//! `preshift explain`.

use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};

use super::site_arguments::SiteArguments;
use super::{Outcome, PlainFormat, Verdict, print, terminal};
use crate::check::Workspace;
use crate::load::discover;
use crate::query::diagnose::{Diagnosis, Scan};
use crate::report::{self, reference};
use crate::rules;
use crate::source::{self, Sources};

#[derive(Debug, clap::Args)]
pub struct Arguments {
    /// A rule's id, such as lb/missing-member
    #[arg(required_unless_present = "log", conflicts_with_all = ["log", "path", "format"])]
    rule: Option<String>,
    /// Explain the log of a failed install instead; - is standard input
    #[arg(long, value_name = "FILE")]
    log: Option<PathBuf>,
    /// The folder or file to test the log's causes against
    #[arg(short = 'C', value_name = "PATH", default_value = ".")]
    path: PathBuf,
    /// How to print what the log shows
    #[arg(long, default_value = "human")]
    format: PlainFormat,
    #[command(flatten)]
    site: SiteArguments,
}

pub(super) fn run(arguments: &Arguments) -> Outcome {
    let width = terminal::width().min(100);
    if let Some(log) = &arguments.log {
        let diagnosis = diagnose(log, arguments)?;
        print(|out| match arguments.format {
            PlainFormat::Human => report::diagnosis::write(&diagnosis, width, out),
            PlainFormat::Json => report::write_json(&diagnosis, out),
        })?;
    } else if let Some(id) = &arguments.rule {
        let rule = rules::find(id).ok_or_else(|| rules::unknown(id, rules::all().map(|rule| rule.id)))?;
        print(|out| reference::explain(rule, width, out))?;
    }
    Ok(Verdict::Passed)
}

fn diagnose(log: &Path, arguments: &Arguments) -> Result<Diagnosis, String> {
    let scan = if log == Path::new("-") { Scan::of(io::stdin().lock()) } else { File::open(log).and_then(Scan::of) };
    let scan = scan.map_err(|error| format!("cannot read {}: {}", log.display(), error.kind()))?;
    let (sources, paths) = (Sources::default(), std::slice::from_ref(&arguments.path));
    let options = arguments.site.options(&sources, paths)?;
    let mut files = discover::read_all(&sources, paths, &options.settings.exclude)?;
    // A log quotes configuration without being any.
    let own_path = source::paths::relative(log);
    files.retain(|file| file.path != own_path);
    Ok(Diagnosis::new(scan, &Workspace::load(&sources, files, options)?))
}
