//! `preshift check`.

use std::io::Write;
use std::path::{Path, PathBuf};

use clap::ValueEnum;

use super::live::LiveArguments;
use super::report_arguments::ReportArguments;
use super::site_arguments::{self, SiteArguments};
use super::{Outcome, Verdict, print, save, tell};
use crate::check::baseline::Baseline;
use crate::check::{self, Report, Workspace, fix};
use crate::load::discover;
use crate::report::{self, Format};
use crate::settings::Selector;
use crate::source::{Sources, spelling};

/// One repair can uncover another, as a record that makes a member's name resolve does.
const MOST_FIX_PASSES: usize = 5;

#[derive(Debug, clap::Args)]
pub struct Arguments {
    /// Folders or files
    #[arg(value_name = "PATH", default_value = ".")]
    paths: Vec<PathBuf>,
    #[command(flatten)]
    report: ReportArguments,
    /// Also write the report to a file, in any format: sarif=preshift.sarif
    #[arg(short, long, value_name = "FORMAT=FILE", value_parser = parse_output)]
    output: Vec<(Format, PathBuf)>,
    /// Report only these rules or families
    #[arg(long, value_name = "RULE", value_delimiter = ',')]
    select: Vec<String>,
    /// Do not report these rules or families
    #[arg(long, value_name = "RULE", value_delimiter = ',')]
    ignore: Vec<String>,
    /// Accept the findings that this file holds
    #[arg(long, value_name = "FILE")]
    baseline: Option<PathBuf>,
    /// Write today's errors and warnings to a baseline, and pass
    #[arg(long, value_name = "FILE", conflicts_with_all = ["baseline", "fix", "diff"])]
    write_baseline: Option<PathBuf>,
    /// Make the repairs that have only one right form, then check again
    #[arg(long, conflicts_with = "diff")]
    fix: bool,
    /// Print those repairs as a diff instead of the findings, and change nothing
    #[arg(long)]
    diff: bool,
    #[command(flatten)]
    site: SiteArguments,
    #[command(flatten)]
    live: LiveArguments,
}

pub(super) fn run(arguments: &Arguments) -> Outcome {
    for _ in 0..if arguments.fix { MOST_FIX_PASSES } else { 0 } {
        if !arguments.repair()? {
            break;
        }
    }
    let sources = Sources::default();
    let mut workspace = arguments.load(&sources)?;
    if arguments.live.observe(&mut workspace)?.is_break() {
        return Ok(Verdict::Passed);
    }
    let report = check::check(&workspace);
    if let Some(path) = &arguments.write_baseline {
        save::replace(path, Baseline::text_for(&report, path).as_bytes())?;
        tell(&format!("wrote {}; name it with --baseline, or as `baseline` in preshift.toml", path.display()));
        return Ok(Verdict::Passed);
    }
    arguments.publish(&sources, &report)?;
    let verdict = arguments.report.verdict(&report, &workspace.options.settings);
    // The process is about to end, and freeing a large repository piece by piece takes a while.
    std::mem::forget((report, workspace));
    std::mem::forget(sources);
    Ok(verdict)
}

impl Arguments {
    fn load<'a>(&self, sources: &'a Sources) -> Result<Workspace<'a>, String> {
        let mut options = self.site.options(sources, &self.paths)?;
        let selectors =
            |texts: &[String]| texts.iter().map(|text| Selector { text: text.clone(), span: None }).collect::<Vec<_>>();
        if !self.select.is_empty() {
            options.settings.rules.select = selectors(&self.select);
        }
        options.settings.rules.ignore.extend(selectors(&self.ignore));
        let baseline =
            self.baseline.as_ref().or(options.settings.baseline.as_ref()).filter(|_| self.write_baseline.is_none());
        options.baseline = baseline.map(|path| Baseline::read(discover::read_named(sources, path)?)).transpose()?;
        options.wants_overviews = self
            .output
            .iter()
            .map(|&(format, _)| format)
            .chain([self.report.format])
            .any(|format| format == Format::Html);
        site_arguments::load(sources, &self.paths, options)
    }

    /// Makes one pass of repairs; false if there was none to make.
    fn repair(&self) -> Result<bool, String> {
        let sources = Sources::default();
        let report = check::check(&self.load(&sources)?);
        let mut has_written = false;
        for rewrite in fix::rewrites(&sources, &report) {
            let Some(bytes) = rewrite.bytes() else { continue };
            save::replace(Path::new(&rewrite.file.path), &bytes)?;
            tell(&format!("repaired {} in {}", spelling::count(rewrite.repairs, "finding"), rewrite.file.path));
            has_written = true;
        }
        Ok(has_written)
    }

    fn publish(&self, sources: &Sources, report: &Report) -> Result<(), String> {
        for (format, path) in &self.output {
            let mut bytes = Vec::new();
            report::write(report, *format, self.report.style_for_files(), &mut bytes)
                .map_err(|error| error.to_string())?;
            save::replace(path, &bytes)?;
        }
        let rewrites = if self.diff || self.fix { fix::rewrites(sources, report) } else { Vec::new() };
        let write_diffs =
            |out: &mut dyn Write| rewrites.iter().try_for_each(|rewrite| report::diff::write(sources, rewrite, out));
        if self.diff {
            tell(&format!("{} would change", spelling::count(rewrites.len(), "file")));
            return print(write_diffs);
        }
        // What --fix has left is in templates, for which the diff is advice.
        let _ = write_diffs(&mut std::io::stderr());
        self.report.print(report)
    }
}

fn parse_output(text: &str) -> Result<(Format, PathBuf), String> {
    let (format, path) = text.split_once('=').ok_or("write it as FORMAT=FILE, such as sarif=preshift.sarif")?;
    let names =
        || Format::value_variants().iter().filter_map(|format| Some(format.to_possible_value()?.get_name().to_owned()));
    let format =
        Format::from_str(format, true).map_err(|_| format!("`{format}` is not {}", spelling::or_list(names())))?;
    Ok((format, path.into()))
}
