//! `preshift render`.

use std::path::PathBuf;

use super::site_arguments::SiteArguments;
use super::{Outcome, Verdict, print};
use crate::check::Session;
use crate::query::rendered;
use crate::report::text::inert_lines;
use crate::source::File;
use crate::source::secrets::Hidden;

#[derive(Debug, clap::Args)]
pub struct Arguments {
    /// A template, a script, a variant such as a values file or a kustomization, or a folder of them
    #[arg(value_name = "FILE", default_value = ".")]
    file: PathBuf,
    /// The folder that holds the whole site
    #[arg(short = 'C', value_name = "PATH", default_value = ".")]
    path: PathBuf,
    #[command(flatten)]
    site: SiteArguments,
}

pub(super) fn run(session: &Session<'_>, arguments: &Arguments) -> Outcome {
    let within = arguments.path.join(&arguments.file);
    let exists = |path| session.files.kind(path).is_ok();
    let file = if !exists(&arguments.file) && exists(&within) { &within } else { &arguments.file };
    let file = if arguments.file.as_os_str() == "." { &arguments.path } else { file };
    let workspace = session.load_any(&arguments.site.request(&[arguments.path.clone(), file.clone()]))?;
    let path = session.files.working_folder().relative(file);
    let outputs = rendered::outputs(&workspace, &path).map_err(|mut error| {
        let is_meant = |file: &&File| error.place.as_ref().is_some_and(|place| place.path == file.path);
        let files: Vec<&File> = workspace.sources.iter().filter(is_meant).collect();
        error.message = files.into_iter().fold(error.message, |message, file| Hidden::of(file).scrub(&message));
        error
    })?;
    print(|out| {
        outputs.iter().try_for_each(|output| {
            if outputs.len() > 1 {
                let source = (output.path != path).then(|| format!(", from {}", output.path));
                let variant = output.variant().filter(|own| ***own != path).map(|own| format!(", for {own}"));
                let title = [output.deployed_path(), &source.unwrap_or_default(), &variant.unwrap_or_default()];
                writeln!(out, "==> {} <==", inert_lines(&title.concat()))?;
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
