use serde::Deserialize;

use super::Severity;

/// What the program does about a defect. Each has a `syntax` rule of its name.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Effect {
    /// It refuses the file: it does not start, or does not load the zone.
    Refused,
    /// Some versions in use refuse it and others do not.
    VersionDependent,
    /// It runs, and provably does something harmful that was not meant.
    Misread,
    /// It runs, and probably does something that was not meant.
    Suspect,
    /// It passes over the entry, which matters only if a rule finds that something needs it.
    Ignored,
    /// The file is past one of our own limits.
    OverLimit,
    /// We could not read the file.
    Unreadable,
    /// We could not make sense of the file, which need not be its fault.
    Unread,
}

impl Effect {
    /// The id of the rule that reports it.
    pub fn rule(self) -> &'static str {
        match self {
            Self::Refused => "syntax/refused",
            Self::VersionDependent => "syntax/version-dependent",
            Self::Misread => "syntax/misread",
            Self::Suspect => "syntax/suspect",
            Self::Ignored => "syntax/ignored",
            Self::OverLimit => "syntax/over-limit",
            Self::Unreadable => "syntax/unreadable",
            Self::Unread => "syntax/unread",
        }
    }

    pub fn severity(self) -> Severity {
        match self {
            Self::Refused | Self::Misread | Self::OverLimit | Self::Unreadable => Severity::Error,
            Self::VersionDependent | Self::Suspect | Self::Unread => Severity::Warning,
            Self::Ignored => Severity::Note,
        }
    }
}
