//! Arguments and exit status, with a file for each subcommand.

mod check;
mod completions;
mod explain;
mod host;
mod init;
mod inventory;
mod live;
mod needs;
mod outcome;
mod render;
mod report_arguments;
mod resolve;
mod rules;
mod server;
mod show;
mod site_arguments;
mod terminal;
mod trace;

use std::ffi::OsString;
use std::process::ExitCode;

use clap::{CommandFactory, Parser, Subcommand};

use crate::check::Session;
use crate::source::files::Disk;
use crate::source::limits;
use outcome::{Outcome, PlainFormat, Verdict, print, tell};

/// Finds where the files of an OpenShift or OKD install disagree, before anything boots
#[derive(Debug, Parser)]
#[command(name = "preshift", version, max_term_width = 100)]
struct Arguments {
    #[command(subcommand)]
    command: Command,
}

#[derive(Debug, Subcommand)]
#[command(defer = true)]
enum Command {
    /// Check the files of one or more sites
    Check(check::Arguments),
    /// Show what was understood: nodes, roles, names and pools
    Show(show::Arguments),
    /// Say what the site's name server would answer
    Resolve(resolve::Arguments),
    /// Follow a connection hop by hop, each with its file and line
    Trace(trace::Arguments),
    /// Print the records, pools and firewall flows that the install needs
    Needs(needs::Arguments),
    /// Check this machine for a role, or write a snapshot of it
    Host(host::Arguments),
    /// Print generated files as they are checked, with secrets masked
    Render(render::Arguments),
    /// Print an Ansible inventory as it is read, with secrets masked
    Inventory(inventory::Arguments),
    /// Write a preshift.toml from what is discovered
    Init(init::Arguments),
    /// List the rules
    Rules(rules::Arguments),
    /// Explain a rule, or the log of a failed install
    Explain(explain::Arguments),
    /// Run as a language server, to show findings in an editor as you type
    Server(server::Arguments),
    /// Print completions for a shell
    Completions(completions::Arguments),
    /// Print the manual page
    Man,
}

/// Runs the `preshift` command. `arguments` begins with the program's name.
///
/// The status is 0 for a pass, 1 for findings, and 2 if it could not run.
pub fn run(arguments: impl IntoIterator<Item = OsString>) -> ExitCode {
    let arguments = match Arguments::try_parse_from(arguments) {
        Ok(arguments) => arguments,
        Err(error) => {
            let _ = error.print();
            return if error.use_stderr() { ExitCode::from(2) } else { ExitCode::SUCCESS };
        }
    };
    let disk = Disk::here();
    // The readers' limits on nesting count on this much stack, whatever the caller has.
    match stacker::grow(limits::STACK_BYTES, || arguments.command.run(&Session::new(&disk))) {
        Ok(Verdict::Passed) => ExitCode::SUCCESS,
        Ok(Verdict::Failed) => ExitCode::FAILURE,
        Err(trouble) => {
            tell(&trouble.to_string());
            ExitCode::from(2)
        }
    }
}

impl Command {
    fn run(self, session: &Session<'_>) -> Outcome {
        match self {
            Self::Check(arguments) => check::run(session, &arguments),
            Self::Show(arguments) => show::run(session, &arguments),
            Self::Init(arguments) => init::run(session, &arguments),
            Self::Rules(arguments) => rules::run(&arguments),
            Self::Explain(arguments) => explain::run(session, &arguments),
            Self::Needs(arguments) => needs::run(session, &arguments),
            Self::Host(arguments) => host::run(session, &arguments),
            Self::Completions(arguments) => completions::run(Arguments::command(), &arguments),
            Self::Server(arguments) => server::run(&arguments),
            Self::Man => completions::man(Arguments::command()),
            Self::Resolve(arguments) => resolve::run(session, &arguments),
            Self::Trace(arguments) => trace::run(session, &arguments),
            Self::Inventory(arguments) => inventory::run(session, &arguments),
            Self::Render(arguments) => render::run(session, &arguments),
        }
    }
}
