//! How a report is shown and judged, for the commands that make one.

use super::terminal::{self, Colour};
use super::{Verdict, print};
use crate::check::Report;
use crate::finding::Severity;
use crate::report::{self, Format, Style};
use crate::settings::Settings;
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

    pub fn verdict(&self, report: &Report, settings: &Settings) -> Verdict {
        let stated = self.fail_on.map(|fail_on| match fail_on {
            FailOn::Error => Severity::Error,
            FailOn::Warning => Severity::Warning,
        });
        let least = stated.or(settings.fail_on).unwrap_or(Severity::Error);
        if report.fails(least) { Verdict::Failed } else { Verdict::Passed }
    }
}
