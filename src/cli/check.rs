//! `preshift check`.

use std::io::Write;
use std::path::PathBuf;

use clap::ValueEnum;

use super::live::LiveArguments;
use super::report_arguments::{ReportArguments, verdict};
use super::site_arguments::SiteArguments;
use super::{Outcome, Verdict, print, tell};
use crate::check::baseline::Baseline;
use crate::check::fix::{self, Event};
use crate::check::{Report, Request, Session};
use crate::report::{self, Format};
use crate::settings::Area;
use crate::source::files::{Kind, streams};
use crate::source::{Error, parallel, spelling};

#[derive(Debug, clap::Args)]
pub struct Arguments {
    /// Folders, files, pipes, or - for standard input
    #[arg(value_name = "PATH", default_value = ".")]
    paths: Vec<PathBuf>,
    /// Read standard input as the file at this path, in place of any that is saved there
    #[arg(long, value_name = "PATH")]
    stdin_filename: Option<PathBuf>,
    #[command(flatten)]
    report: ReportArguments,
    /// Also write the report to a file, in any format: sarif=preshift.sarif
    #[arg(short, long, value_name = "FORMAT=FILE", value_parser = parse_output)]
    output: Vec<(Format, PathBuf)>,
    /// Report only these rules, families, topics or defect codes
    #[arg(long, value_name = "RULE", value_delimiter = ',')]
    select: Vec<String>,
    /// Do not report these rules, families, topics or defect codes
    #[arg(long, value_name = "RULE", value_delimiter = ',')]
    ignore: Vec<String>,
    /// Fail unless these areas are covered in full in every site
    #[arg(long, value_name = "AREA", value_delimiter = ',')]
    require: Vec<Area>,
    /// Accept the findings that this file holds
    #[arg(long, value_name = "FILE")]
    baseline: Option<PathBuf>,
    /// Write today's errors and warnings to a baseline, and pass
    #[arg(long, value_name = "FILE", conflicts_with_all = ["baseline", "fix", "diff"])]
    write_baseline: Option<PathBuf>,
    /// Make the repairs that can be proved right, then check again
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

pub(super) fn run(session: &Session<'_>, arguments: &Arguments) -> Outcome {
    let mut request = arguments.request();
    let name = arguments.stdin_filename.clone().unwrap_or("<stdin>".into());
    request.paths.extend(arguments.stdin_filename.is_some().then(|| streams::STANDARD_INPUT.into()));
    let is_stream = |path: &PathBuf| path.as_os_str() == streams::STANDARD_INPUT || session.files.is(path, Kind::Pipe);
    if !request.paths.iter().any(is_stream) {
        return run_on(session, arguments, &request);
    } else if arguments.fix {
        return Err("--fix cannot write to standard input or a pipe; use --diff".into());
    }
    let files = streams::capture(session.files, &mut request.paths, &name)?;
    run_on(&Session::new(&files), arguments, &request)
}

fn run_on(session: &Session<'_>, arguments: &Arguments, request: &Request) -> Outcome {
    if arguments.fix {
        fix::apply(session.files, request, |event| match event {
            Event::Written(rewrite) => {
                tell(&format!("repaired {} in {}", spelling::count(rewrite.repairs, "finding"), rewrite.file.path));
            }
            Event::Declined { path, reason } => tell(&format!("did not repair {path}: {reason}")),
        })?;
    }
    let mut workspace = session.load(request)?;
    for path in arguments.output.iter().map(|(_, path)| path).chain(&arguments.write_baseline) {
        session.require_no_input(path, &workspace)?;
    }
    if arguments.live.observe(&mut workspace)?.is_break() {
        return Ok(Verdict::Passed);
    }
    let report = arguments.report.check(&workspace);
    if let Some(path) = &arguments.write_baseline {
        session.write(path, Baseline::text_for(&report, path, session.files.working_folder()).as_bytes())?;
        tell(&format!("wrote {}; name it with --baseline, or as `baseline` in preshift.toml", path.display()));
        return Ok(Verdict::Passed);
    }
    arguments.publish(session, request, &report)?;
    let (verdict, loaded) = (verdict(&report), workspace.loaded);
    // Nobody need wait for a fleet's facts to be freed. As one job, it leaves a core to the thread that exits.
    parallel::in_background(move || drop((loaded, report)));
    Ok(verdict)
}

impl Arguments {
    fn request(&self) -> Request {
        let mut formats = self.output.iter().map(|&(format, _)| format).chain([self.report.format]);
        Request {
            select: self.select.clone(),
            ignore: self.ignore.clone(),
            require: self.require.clone(),
            uses_baseline: self.write_baseline.is_none(),
            baseline: self.baseline.clone(),
            wants_overviews: formats.any(|format| format == Format::Html),
            ..self.site.request(&self.paths)
        }
    }

    fn publish(&self, session: &Session<'_>, request: &Request, report: &Report) -> Result<(), Error> {
        for (format, path) in &self.output {
            let mut bytes = Vec::new();
            report::write(report, *format, self.report.style_for_files(), &mut bytes)
                .map_err(|error| error.to_string())?;
            session.write(path, &bytes)?;
        }
        let trial = Session::new(session.files);
        let is_wanted = (self.diff || self.fix) && report.findings.iter().any(|finding| finding.proposal.is_some());
        let mut rewrites = if is_wanted { fix::rewrites(&trial, request)? } else { Vec::new() };
        rewrites.retain(|rewrite| self.diff || rewrite.file.origin.is_some());
        let sources = &trial.sources;
        let write_diffs =
            |out: &mut dyn Write| rewrites.iter().try_for_each(|rewrite| report::diff::write(sources, rewrite, out));
        if self.diff {
            tell(&format!("{} would change", spelling::count(rewrites.len(), "file")));
            return print(write_diffs);
        }
        // For a template, the diff is advice.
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
