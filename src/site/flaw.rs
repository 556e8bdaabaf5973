//! What keeps a server or an entry from being taken at its word.

use crate::finding::Repair;
use crate::source::Span;

/// Something that we could not see, such as a missing include or a part that did not parse.
/// While a server has one, nothing can be proven absent from it.
#[derive(Clone, Debug)]
pub struct Gap {
    pub span: Span,
    /// A clause for "not checked: ...", such as "/etc/dnsmasq.d/corp.conf is not among the files".
    pub reason: String,
}

/// Why an entry does not do what it seems to.
#[derive(Clone, Debug)]
pub struct Flaw {
    /// A clause for a label, such as "a hosts file has no wildcards".
    pub reason: String,
    /// A sentence on what to write instead.
    pub remedy: String,
    pub repair: Option<Repair>,
}

impl Flaw {
    /// The same for flaws of one kind: a remedy quotes its own values, but opens with the same words.
    pub fn kind(&self) -> String {
        self.remedy.split('`').next().unwrap_or_default().split_whitespace().take(3).collect()
    }
}
