//! `preshift host`.

use std::path::{Path, PathBuf};

use super::report_arguments::ReportArguments;
use super::site_arguments::SiteArguments;
use super::{Outcome, Verdict, print, save, tell};
use crate::check::{self, Workspace};
use crate::load::discover;
use crate::probe::machine;
use crate::report::{self, Format};
use crate::settings::Selector;
use crate::site::cluster::Method;
use crate::site::system::snapshot::Purpose;
use crate::source::Sources;

/// What findings call the snapshot, which is not on disk.
const SNAPSHOT: &str = "this-machine.json";
/// The families that have something to say of a machine without its site.
const FAMILIES: [&str; 3] = ["host", "proxy", "syntax"];

#[derive(Debug, clap::Args)]
pub struct Arguments {
    /// The site's folders or files, to check this machine together with them
    #[arg(value_name = "PATH", conflicts_with = "snapshot")]
    paths: Vec<PathBuf>,
    /// What this machine is for
    #[arg(long)]
    role: Role,
    /// Where its /proc, /sys, /etc and /run are
    #[arg(long, value_name = "DIR", default_value = "/")]
    root: PathBuf,
    /// Write the facts for `preshift check` instead of checking them [default: standard output]
    #[arg(long, value_name = "FILE", num_args = 0..=1, default_missing_value = "-")]
    snapshot: Option<PathBuf>,
    #[command(flatten)]
    report: ReportArguments,
    #[command(flatten)]
    site: SiteArguments,
}

#[derive(Clone, Copy, Debug, clap::ValueEnum)]
enum Role {
    /// It runs the nodes as KVM guests
    Hypervisor,
    /// It runs HAProxy or nginx in front of the nodes
    LoadBalancer,
    /// It runs the installer
    Bastion,
    /// It is to be a master or a node of OpenShift 3
    Node,
}

pub(super) fn run(arguments: &Arguments) -> Outcome {
    let purpose = match arguments.role {
        Role::Hypervisor => Purpose::Hypervisor,
        Role::LoadBalancer => Purpose::LoadBalancer,
        Role::Bastion => Purpose::Bastion,
        Role::Node => Purpose::Node,
    };
    let mut json = Vec::new();
    report::write_json(&machine::snapshot(&arguments.root, purpose)?, &mut json).map_err(|error| error.to_string())?;
    match arguments.snapshot.as_deref() {
        None => return arguments.check(json, purpose),
        Some(path) if path == Path::new("-") => print(|out| out.write_all(&json))?,
        Some(path) => {
            save::replace(path, &json)?;
            tell(&format!("wrote {}; `preshift check` reads it with the site's other files", path.display()));
        }
    }
    Ok(Verdict::Passed)
}

impl Arguments {
    fn check(&self, snapshot: Vec<u8>, purpose: Purpose) -> Outcome {
        let sources = Sources::default();
        let mut options = self.site.options(&sources, &self.paths)?;
        let mut files = discover::read_all(&sources, &self.paths, &options.settings.exclude)?;
        files.push(sources.add(SNAPSHOT.to_owned(), snapshot));
        files.sort_by(|a, b| a.path.cmp(&b.path));
        if self.paths.is_empty() {
            options.settings.rules.select =
                FAMILIES.map(|family| Selector { text: family.to_owned(), span: None }).into();
            options.stated.method = (purpose == Purpose::Node).then_some(Method::OpenshiftAnsible);
        }
        options.wants_overviews = self.report.format == Format::Html;
        let workspace = Workspace::load(&sources, files, options)?;
        let report = check::check(&workspace);
        self.report.print(&report)?;
        Ok(self.report.verdict(&report, &workspace.options.settings))
    }
}
