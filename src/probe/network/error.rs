//! Why the network could not be questioned at all.

use std::fmt::{self, Display};
use std::io;

#[derive(Debug)]
pub enum ProbeError {
    NoNameServers(io::Error),
    NotStarted(io::Error),
    TooFewFiles,
    BrokeDown,
}

impl Display for ProbeError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::NoNameServers(error) => {
                write!(f, "cannot find this machine's name servers ({error}); name one with --dns-server")
            }
            Self::NotStarted(error) => write!(f, "cannot start the probes: {error}"),
            Self::TooFewFiles => f.write_str("cannot start the probes: too few files may be open; raise `ulimit -n`"),
            Self::BrokeDown => f.write_str("a probe broke down"),
        }
    }
}

impl From<ProbeError> for String {
    fn from(error: ProbeError) -> Self {
        error.to_string()
    }
}
