//! `preshift host`.

use std::path::{Path, PathBuf};

use super::report_arguments::{ReportArguments, verdict};
use super::site_arguments::SiteArguments;
use super::{Outcome, Verdict, print, tell};
use crate::check::Session;
use crate::probe::machine;
use crate::report::{self, Format};
use crate::site::cluster::Method;
use crate::site::system::snapshot::Purpose;
use crate::source::files::Overlay;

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

pub(super) fn run(session: &Session<'_>, arguments: &Arguments) -> Outcome {
    let purpose = match arguments.role {
        Role::Hypervisor => Purpose::Hypervisor,
        Role::LoadBalancer => Purpose::LoadBalancer,
        Role::Bastion => Purpose::Bastion,
        Role::Node => Purpose::Node,
    };
    let mut json = Vec::new();
    report::write_json(&machine::snapshot(&arguments.root, purpose)?, &mut json).map_err(|error| error.to_string())?;
    match arguments.snapshot.as_deref() {
        None => return arguments.check(session, json, purpose),
        Some(path) if path == Path::new("-") => print(|out| out.write_all(&json))?,
        Some(path) => {
            session.require_no_input_but(path, "snapshot")?;
            session.write(path, &json)?;
            tell(&format!("wrote {}; `preshift check` reads it with the site's other files", path.display()));
        }
    }
    Ok(Verdict::Passed)
}

impl Arguments {
    fn check(&self, session: &Session<'_>, snapshot: Vec<u8>, purpose: Purpose) -> Outcome {
        let files = Overlay::on(session.files).with(SNAPSHOT, snapshot);
        let mut request = self.site.request(&self.paths);
        if self.paths.is_empty() {
            request.select = FAMILIES.map(str::to_owned).into();
            request.stated.method = (purpose == Purpose::Node).then_some(Method::OpenshiftAnsible);
        }
        request.paths.push(SNAPSHOT.into());
        request.wants_overviews = self.report.format == Format::Html;
        let session = Session::new(&files);
        let workspace = session.load_any(&request)?;
        let report = self.report.check(&workspace);
        self.report.print(&report)?;
        Ok(verdict(&report))
    }
}
