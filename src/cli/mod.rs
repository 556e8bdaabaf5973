//! Arguments and exit status, with a file for each subcommand.

mod check;
mod completions;
mod explain;
mod host;
mod init;
mod inventory;
mod live;
mod needs;
mod render;
mod report_arguments;
mod resolve;
mod rules;
mod save;
mod show;
mod site_arguments;
mod terminal;
mod trace;

use std::ffi::OsString;
use std::io::{self, BufWriter, Write};
use std::process::ExitCode;

use clap::{Parser, Subcommand};

use crate::report::text::inert_lines;
use crate::source::secrets;

/// Finds where the files of an OpenShift or OKD install disagree, before anything boots
#[derive(Debug, Parser)]
#[command(name = "preshift", version, max_term_width = 100)]
struct Arguments {
    #[command(subcommand)]
    command: Command,
}

#[derive(Debug, Subcommand)]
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
    /// Print a template as it is checked, with secrets masked
    Render(render::Arguments),
    /// Print an Ansible inventory as it is read, with secrets masked
    Inventory(inventory::Arguments),
    /// Write a preshift.toml from what is discovered
    Init(init::Arguments),
    /// List the rules
    Rules(rules::Arguments),
    /// Explain a rule, or the log of a failed install
    Explain(explain::Arguments),
    /// Print completions for a shell
    Completions(completions::Arguments),
    /// Print the manual page
    Man,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Verdict {
    Passed,
    Failed,
}

/// The error says why the command could not run.
type Outcome = Result<Verdict, String>;

/// The formats of every command but `check`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
enum PlainFormat {
    Human,
    Json,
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
    match arguments.command.run() {
        Ok(Verdict::Passed) => ExitCode::SUCCESS,
        Ok(Verdict::Failed) => ExitCode::FAILURE,
        Err(trouble) => {
            tell(&trouble);
            ExitCode::from(2)
        }
    }
}

impl Command {
    fn run(self) -> Outcome {
        match self {
            Self::Check(arguments) => check::run(&arguments),
            Self::Show(arguments) => show::run(&arguments),
            Self::Init(arguments) => init::run(&arguments),
            Self::Rules(arguments) => rules::run(&arguments),
            Self::Explain(arguments) => explain::run(&arguments),
            Self::Needs(arguments) => needs::run(&arguments),
            Self::Host(arguments) => host::run(&arguments),
            Self::Completions(arguments) => completions::run(&arguments),
            Self::Man => completions::man(),
            Self::Resolve(arguments) => resolve::run(&arguments),
            Self::Trace(arguments) => trace::run(&arguments),
            Self::Inventory(arguments) => inventory::run(&arguments),
            Self::Render(arguments) => render::run(&arguments),
        }
    }
}

/// Writes to standard output. A reader that has gone away, as `head` does, changes no verdict.
fn print(write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<(), String> {
    let mut out = BufWriter::new(io::stdout().lock());
    match write(&mut out).and_then(|()| out.flush()) {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => Err(format!("cannot write the output: {error}")),
        _ => Ok(()),
    }
}

/// Says something on standard error, which leaves standard output to the chosen format.
fn tell(sentence: &str) {
    let _ = writeln!(io::stderr(), "preshift: {}", inert_lines(&secrets::scrub(sentence)));
}
