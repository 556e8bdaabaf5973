//! The install folder: Ignition files and the installer's state.

pub mod leftover_state;
pub mod mixed_runs;
pub mod other_cluster;
pub mod pointer_url;
pub mod stale_ignition;
pub mod wrong_spec;

const START_AFRESH: &str = "Make the files again in a new, empty folder, and copy all of them to the web server.";
