//! `preshift inventory`.

use std::path::{Path, PathBuf};

use super::{Outcome, Verdict, print};
use crate::expand::ansible;
use crate::load::discover;
use crate::report;
use crate::source::Sources;

#[derive(Debug, clap::Args)]
pub struct Arguments {
    /// The inventory, in INI or YAML
    #[arg(value_name = "FILE")]
    file: PathBuf,
}

pub(super) fn run(arguments: &Arguments) -> Outcome {
    let sources = Sources::default();
    let file = discover::read_named(&sources, &arguments.file)?;
    let beside = ["group_vars", "host_vars"].map(|name| Path::new(file.folder()).join(name));
    let folders: Vec<PathBuf> = beside.into_iter().filter(|folder| folder.is_dir()).collect();
    let variable_files = discover::read_all(&sources, &folders, &Default::default())?;
    let inventory = ansible::read_inventory(file, &variable_files)
        .map_err(|defect| format!("{}: {}", sources.place(defect.span()), defect.message))?;
    print(|out| report::write_json(&inventory.listing(), out))?;
    Ok(Verdict::Passed)
}
