//! `preshift inventory`.

use std::path::PathBuf;

use super::{Outcome, Verdict, print};
use crate::check::Session;
use crate::query::inventory;
use crate::report;

#[derive(Debug, clap::Args)]
pub struct Arguments {
    /// The inventory, in INI or YAML
    #[arg(value_name = "FILE")]
    file: PathBuf,
}

pub(super) fn run(session: &Session<'_>, arguments: &Arguments) -> Outcome {
    let inventory = inventory::read(session, &arguments.file)?;
    print(|out| report::write_json(&inventory.listing(), out))?;
    Ok(Verdict::Passed)
}
