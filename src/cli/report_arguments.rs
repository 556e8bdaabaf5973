//! How a report is shown and judged, for the commands that make one.

use super::terminal::{self, Colour};
use super::{Verdict, print};
use crate::check::{self, Report, Workspace};
use crate::finding::Severity;
use crate::report::{self, Format, Style};
use crate::source::Error;

#[derive(Debug, clap::Args)]
pub(super) struct ReportArguments {
    /// How to print the findings
    #[arg(long, default_value = "human")]
    pub format: Format,
    /// The least severity that fails the run [default: error]
    #[arg(long, value_name = "SEVERITY")]
    fail_on: Option<FailOn>,
    /// Show advice too
    #[arg(long)]
    notes: bool,
    /// Draw every finding, and list the files that were read and the rules that could not run
    #[arg(short, long)]
    verbose: bool,
    /// Print nothing if there is no error and no warning
    #[arg(short, long)]
    quiet: bool,
    /// When to use colour
    #[arg(long = "color", value_name = "WHEN", default_value = "auto")]
    colour: Colour,
}

#[derive(Clone, Copy, Debug, clap::ValueEnum)]
enum FailOn {
    Error,
    Warning,
}

impl ReportArguments {
    pub fn style_for_files(&self) -> Style {
        Style { colour: false, width: terminal::USUAL_WIDTH, notes: self.notes, verbose: self.verbose }
    }

    pub fn print(&self, report: &Report) -> Result<(), Error> {
        if self.quiet && !report.fails(Severity::Warning) {
            return Ok(());
        }
        let style = Style { colour: self.colour.is_on(), width: terminal::width(), ..self.style_for_files() };
        print(|out| report::write(report, self.format, style, out))
    }

    /// Checks the workspace. `--fail-on` wins over the settings.
    pub fn check(&self, workspace: &Workspace<'_>) -> Report {
        let mut report = check::check(workspace);
        report.fail_on = match self.fail_on {
            Some(FailOn::Error) => Severity::Error,
            Some(FailOn::Warning) => Severity::Warning,
            None => report.fail_on,
        };
        report
    }
}

pub(super) fn verdict(report: &Report) -> Verdict {
    if report.fails(report.fail_on) { Verdict::Failed } else { Verdict::Passed }
}
