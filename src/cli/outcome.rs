//! How a command ends, and how it speaks.

use std::io::{self, BufWriter, Write};

use crate::report::text::inert;
use crate::source::{Error, secrets};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Verdict {
    Passed,
    Failed,
}

/// The error says why the command could not run.
pub type Outcome = Result<Verdict, Error>;

/// The formats of every command but `check`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum PlainFormat {
    Human,
    Json,
}

/// Writes to standard output. A reader that has gone away, as `head` does, changes no verdict.
pub fn print(write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<(), Error> {
    let mut out = BufWriter::new(io::stdout().lock());
    match write(&mut out).and_then(|()| out.flush()) {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
            Err(format!("cannot write the output: {error}").into())
        }
        _ => Ok(()),
    }
}

/// Says something on standard error, which leaves standard output to the chosen format.
pub fn tell(sentence: &str) {
    let _ = writeln!(io::stderr(), "preshift: {}", inert(&secrets::scrub(sentence)));
}
