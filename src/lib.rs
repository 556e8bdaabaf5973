//! preshift finds where the files of an OpenShift or OKD install disagree, before anything boots.
//!
//! The command line and its JSON output are the stable interface; [`run`] is the whole library.
//! `docs/architecture.md` explains the modules; each imports only those listed before it there.

mod check;
mod cli;
mod dialects;
mod expand;
mod finding;
mod formats;
mod group;
mod infer;
mod load;
mod network;
mod policy;
mod probe;
#[cfg(test)]
mod properties;
mod query;
mod report;
mod rules;
mod server;
mod settings;
mod site;
mod source;
#[cfg(test)]
mod sweep;
#[cfg(test)]
mod testing;

pub use cli::run;
#[cfg(fuzzing)]
mod fuzzing;
#[cfg(fuzzing)]
pub use fuzzing::check_one_file;
