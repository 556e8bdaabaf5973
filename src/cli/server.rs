//! `preshift server`.

use super::site_arguments::SiteArguments;
use super::{Outcome, Verdict};
use crate::check::Request;
use crate::server;

#[derive(Debug, clap::Args)]
pub struct Arguments {
    /// Changes nothing, since the server always uses standard input and output; some editors pass it
    #[arg(long = "stdio")]
    _stdio: bool,
    #[command(flatten)]
    site: SiteArguments,
}

/// Fails if the editor leaves without asking for a shutdown, as the protocol demands.
pub(super) fn run(arguments: &Arguments) -> Outcome {
    let request = Request { uses_baseline: true, ..arguments.site.request(&[".".into()]) };
    Ok(if server::serve(request)? { Verdict::Passed } else { Verdict::Failed })
}
