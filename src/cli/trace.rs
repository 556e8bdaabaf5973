//! `preshift trace`.

use std::net::IpAddr;
use std::path::PathBuf;

use super::live::LiveArguments;
use super::site_arguments::SiteArguments;
use super::{Outcome, PlainFormat, Verdict, print};
use crate::check::{Session, Workspace};
use crate::query::trace::{Destination, Status, Trace};
use crate::report;
use crate::site::Host;

#[derive(Debug, clap::Args)]
pub struct Arguments {
    /// What a client connects to; an address in place of the name sends no SNI
    #[arg(value_name = "NAME:PORT", value_parser = destination)]
    destination: Destination,
    /// The folder or file to read
    #[arg(short = 'C', value_name = "PATH", default_value = ".")]
    path: PathBuf,
    /// Connect to this address, whatever the name resolves to
    #[arg(long)]
    address: Option<IpAddr>,
    /// How to print the hops
    #[arg(long, default_value = "human")]
    format: PlainFormat,
    #[command(flatten)]
    site: SiteArguments,
    #[command(flatten)]
    live: LiveArguments,
}

fn destination(text: &str) -> Result<Destination, &'static str> {
    match Host::of_url(text) {
        (host, Some(port @ 1..)) if host.name().is_none_or(|name| !name.is_empty()) => {
            Ok(Destination { host, port, address: None })
        }
        _ => Err("write a name and a port, such as api.ocp.example.com:6443"),
    }
}

/// Fails if the files, or with `--live` the network, show that the connection does not get through.
pub(super) fn run(session: &Session<'_>, arguments: &Arguments) -> Outcome {
    let mut workspace = session.load(&arguments.site.request(std::slice::from_ref(&arguments.path)))?;
    let destination = Destination { address: arguments.address, ..arguments.destination.clone() };
    let follow = |workspace: &Workspace<'_>| Trace::of(workspace, &destination).ok_or("the files describe no site");
    let declared = follow(&workspace)?;
    if arguments.live.run(&mut workspace, |index, install| declared.plan(index, install, &destination))?.is_break() {
        return Ok(Verdict::Passed);
    }
    let trace = if workspace.observed.is_empty() { declared } else { follow(&workspace)? };
    print(|out| match arguments.format {
        PlainFormat::Human => report::trace::write(&trace, out),
        PlainFormat::Json => report::write_json(&trace, out),
    })?;
    Ok(if trace.status == Status::Stops { Verdict::Failed } else { Verdict::Passed })
}
