//! `preshift init`.

use std::io::ErrorKind;
use std::path::PathBuf;

use super::site_arguments::SiteArguments;
use super::{Outcome, Verdict, tell};
use crate::check::Session;
use crate::query::starter;
use crate::settings::FILE_NAME;
use crate::source::Error;

#[derive(Debug, clap::Args)]
pub struct Arguments {
    /// The folder to look at, and to write into
    #[arg(value_name = "FOLDER", default_value = ".")]
    folder: PathBuf,
    #[command(flatten)]
    site: SiteArguments,
}

pub(super) fn run(session: &Session<'_>, arguments: &Arguments) -> Outcome {
    let text = starter::text(&session.load(&arguments.site.request(std::slice::from_ref(&arguments.folder)))?);
    let path = session.files.working_folder().relative(arguments.folder.join(FILE_NAME));
    session.files.create(path.as_ref(), text.as_bytes()).map_err(|error| match error.kind() {
        ErrorKind::AlreadyExists => format!("{path} exists already, and is left as it is").into(),
        other => Error::cannot("write", &path, other),
    })?;
    tell(&format!("wrote {path}"));
    Ok(Verdict::Passed)
}
