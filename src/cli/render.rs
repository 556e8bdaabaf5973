//! `preshift render`.

use std::path::PathBuf;

use super::site_arguments::SiteArguments;
use super::{Outcome, Verdict, print};
use crate::report::text::inert_lines;
use crate::source::secrets::Hidden;
use crate::source::{Sources, paths};

#[derive(Debug, clap::Args)]
pub struct Arguments {
    /// The template
    #[arg(value_name = "FILE")]
    file: PathBuf,
    /// The folder that holds its playbooks and variables
    #[arg(short = 'C', value_name = "PATH", default_value = ".")]
    path: PathBuf,
    #[command(flatten)]
    site: SiteArguments,
}

pub(super) fn run(arguments: &Arguments) -> Outcome {
    let within = arguments.path.join(&arguments.file);
    let file = if !arguments.file.exists() && within.exists() { within } else { arguments.file.clone() };
    let path = paths::relative(&file);
    let sources = Sources::default();
    let workspace = arguments.site.load(&sources, &[arguments.path.clone(), file])?;
    let documents = &workspace.loaded.documents;
    let is_template = |id| sources.file(id).origin.as_ref().is_some_and(|origin| origin.deployed_as.is_some());
    let outputs: Vec<_> = sources.iter().filter(|file| file.path == path && is_template(file.id)).collect();
    if outputs.is_empty() {
        let mut defects = documents.iter().flat_map(|document| &document.facts.defects);
        return Err(match defects.find(|defect| sources.file(defect.span().file).path == path) {
            Some(defect) => format!("{}: {}", sources.place(defect.span()), defect.message),
            None => format!(
                "{path} is not rendered: it is no template, its task is skipped, or it gives nothing that is checked"
            ),
        });
    }
    print(|out| {
        outputs.iter().try_for_each(|output| {
            if outputs.len() > 1 {
                writeln!(out, "==> {} <==", inert_lines(output.deployed_path()))?;
            }
            let text = Hidden::of(output).text();
            text.lines().try_for_each(|line| {
                let cells: Vec<_> = line.split('\t').map(|cell| inert_lines(cell).to_string()).collect();
                writeln!(out, "{}", cells.join("\t"))
            })
        })
    })?;
    Ok(Verdict::Passed)
}
