use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    /// Advice, hidden unless asked for.
    Note,
    /// Likely to hurt, or dependent on something that we cannot see.
    Warning,
    /// The files prove that the install fails, or that a program refuses or misreads its file.
    Error,
}

impl Severity {
    /// An error where the files prove it, else a warning.
    pub fn error_if(proven: bool) -> Self {
        if proven { Self::Error } else { Self::Warning }
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Note => "note",
            Self::Warning => "warning",
            Self::Error => "error",
        }
    }
}
