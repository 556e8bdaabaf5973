//! `preshift rules`.

use super::{Outcome, Verdict, print};
use crate::report::reference::{self, Format};

#[derive(Debug, clap::Args)]
pub struct Arguments {
    /// How to print them
    #[arg(long, default_value = "human")]
    format: Format,
}

pub(super) fn run(arguments: &Arguments) -> Outcome {
    print(|out| reference::list(arguments.format, out))?;
    Ok(Verdict::Passed)
}
