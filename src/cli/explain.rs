//! `preshift explain`.

use std::io::{self, IsTerminal, Write};
use std::path::PathBuf;
use std::time::{Duration, Instant};

use super::site_arguments::SiteArguments;
use super::{Outcome, PlainFormat, Verdict, print, terminal};
use crate::check::Session;
use crate::finding::codes::CODES;
use crate::query::diagnose::{self, Diagnosis};
use crate::report::{self, reference};
use crate::rules;
use crate::source::Error;

#[derive(Debug, clap::Args)]
pub struct Arguments {
    /// A rule's id or a defect's code, such as lb/missing-member
    #[arg(required_unless_present = "log", conflicts_with_all = ["log", "path", "format"])]
    rule: Option<String>,
    /// Explain a failed install instead, from a log, a bundle or a folder of them; - is standard input. May be repeated
    #[arg(long, value_name = "PATH")]
    log: Vec<PathBuf>,
    /// The folder or file to test the log's causes against
    #[arg(short = 'C', value_name = "PATH", default_value = ".")]
    path: PathBuf,
    /// How to print what the log shows
    #[arg(long, default_value = "human")]
    format: PlainFormat,
    #[command(flatten)]
    site: SiteArguments,
}

pub(super) fn run(session: &Session<'_>, arguments: &Arguments) -> Outcome {
    let width = terminal::width().min(100);
    if !arguments.log.is_empty() {
        let diagnosis = diagnose(session, arguments)?;
        print(|out| match arguments.format {
            PlainFormat::Human => report::diagnosis::write(&diagnosis, width, out),
            PlainFormat::Json => report::write_json(&diagnosis, out),
        })?;
    } else if let Some(id) = &arguments.rule {
        match (rules::find(id), CODES.get(id)) {
            (Some(rule), _) => print(|out| reference::explain(rule, width, out))?,
            (_, Some(code)) => print(|out| reference::explain_code(id, code, width, out))?,
            _ => {
                return Err(rules::unknown(
                    id,
                    rules::all().map(|rule| rule.id).chain(CODES.keys().map(String::as_str)),
                )
                .into());
            }
        }
    }
    Ok(Verdict::Passed)
}

fn diagnose(session: &Session<'_>, arguments: &Arguments) -> Result<Diagnosis, Error> {
    let mut progress = Progress { next: io::stderr().is_terminal().then(|| Instant::now() + PAUSE), is_shown: false };
    let scan = diagnose::read(session.files, &arguments.log, &mut |bytes| progress.show(bytes))?;
    drop(progress);
    let request = arguments.site.request(std::slice::from_ref(&arguments.path));
    Diagnosis::new(session.files, request, &arguments.log, scan)
}

/// Between two reports of progress, and before the first.
const PAUSE: Duration = Duration::from_millis(250);

/// A line on the terminal, which is wiped when it is dropped.
struct Progress {
    /// None if there is no terminal.
    next: Option<Instant>,
    is_shown: bool,
}

impl Progress {
    fn show(&mut self, bytes: u64) {
        if let Some(next) = self.next.as_mut().filter(|next| **next <= Instant::now()) {
            (*next, self.is_shown) = (Instant::now() + PAUSE, true);
            let _ = write!(io::stderr(), "\rSearched {} MB of logs", bytes / 1_000_000);
        }
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        if self.is_shown {
            let _ = write!(io::stderr(), "\r{:40}\r", "");
        }
    }
}
