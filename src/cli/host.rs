//! `preshift host`.

use super::{Outcome, Verdict};

#[derive(Debug, clap::Args)]
pub struct Arguments {}

pub(super) fn run(_arguments: &Arguments) -> Outcome {
    Ok(Verdict::Passed)
}
