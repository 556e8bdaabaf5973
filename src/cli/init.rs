//! `preshift init`.

use std::fs::File;
use std::io::{ErrorKind, Write};
use std::path::PathBuf;

use super::site_arguments::SiteArguments;
use super::{Outcome, Verdict, tell};
use crate::query::starter;
use crate::settings::FILE_NAME;
use crate::source::{Sources, paths};

#[derive(Debug, clap::Args)]
pub struct Arguments {
    /// The folder to look at, and to write into
    #[arg(value_name = "FOLDER", default_value = ".")]
    folder: PathBuf,
    #[command(flatten)]
    site: SiteArguments,
}

pub(super) fn run(arguments: &Arguments) -> Outcome {
    let sources = Sources::default();
    let text = starter::text(&arguments.site.load(&sources, std::slice::from_ref(&arguments.folder))?);
    let path = paths::relative(arguments.folder.join(FILE_NAME));
    File::create_new(&path).and_then(|mut file| file.write_all(text.as_bytes())).map_err(|error| {
        match error.kind() {
            ErrorKind::AlreadyExists => format!("{path} exists already, and is left as it is"),
            other => format!("cannot write {path}: {other}"),
        }
    })?;
    tell(&format!("wrote {path}"));
    Ok(Verdict::Passed)
}
