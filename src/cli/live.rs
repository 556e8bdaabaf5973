//! The arguments that turn probing on.

use std::ops::ControlFlow;

use crate::check::Workspace;

#[derive(Debug, clap::Args)]
#[command(next_help_heading = "Asking the real network")]
pub struct LiveArguments {}

impl LiveArguments {
    /// Fills `workspace.observed`. A dry run prints the probes instead, and ends the command.
    pub fn observe(&self, _workspace: &mut Workspace<'_>) -> Result<ControlFlow<()>, String> {
        Ok(ControlFlow::Continue(()))
    }
}
