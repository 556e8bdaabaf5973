//! `preshift explain`.

use std::io;
use std::path::{Path, PathBuf};

use super::site_arguments::SiteArguments;
use super::{Outcome, PlainFormat, Verdict, print, terminal};
use crate::check::{Request, Session};
use crate::finding::codes::CODES;
use crate::query::diagnose::{Diagnosis, Scan};
use crate::report::{self, reference};
use crate::rules;
use crate::source::Error;

#[derive(Debug, clap::Args)]
pub struct Arguments {
    /// A rule's id or a defect's code, such as lb/missing-member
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

pub(super) fn run(session: &Session<'_>, arguments: &Arguments) -> Outcome {
    let width = terminal::width().min(100);
    if let Some(log) = &arguments.log {
        let diagnosis = diagnose(session, log, arguments)?;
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

fn diagnose(session: &Session<'_>, log: &Path, arguments: &Arguments) -> Result<Diagnosis, Error> {
    let scan = match log == Path::new("-") {
        true => Scan::of(io::stdin().lock()),
        false => session.files.open(log).and_then(|(_, content)| Scan::of(content)),
    };
    let why = |error: io::Error| error.get_ref().map_or_else(|| error.kind().to_string(), ToString::to_string);
    let scan = scan.map_err(|error| Error::cannot("read", log, why(error)))?;
    let request =
        Request { except: vec![log.to_owned()], ..arguments.site.request(std::slice::from_ref(&arguments.path)) };
    Ok(Diagnosis::new(scan, &session.load_any(&request)?))
}
