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
    pub kind: FlawKind,
    /// A clause for a label, such as "a hosts file has no wildcards".
    pub reason: String,
    /// A sentence on what to write instead.
    pub remedy: String,
    pub repair: Option<Repair>,
}

/// Flaws of one kind have one remedy, and so can share a finding.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum FlawKind {
    // Of records.
    AddressForName,
    Delegated,
    DoubledEnding,
    DoubledUnderscore,
    DroppedDomain,
    ExtraFinalDot,
    LiteralWildcard,
    MisnamedPointer,
    MissingDomain,
    MissingFinalDot,
    NoFallthrough,
    NotIndented,
    SkippedLine,
    TrailingSlash,
    UnfollowedAlias,
    UnreversedAddress,
    WrongZone,
    // Of records and reservations.
    MalformedAddress,
    // Of reservations.
    Denied,
    MacAsNumber,
    MisspeltMac,
    NoMac,
    NoRange,
    OutsideSubnet,
    Overridden,
    RepeatedAddress,
    UnresolvedName,
    // Of a balancer's conditions.
    NeverMatches,
}

impl Flaw {
    pub fn new(kind: FlawKind, reason: impl Into<String>, remedy: impl Into<String>) -> Self {
        Self { kind, reason: reason.into(), remedy: remedy.into(), repair: None }
    }

    pub fn repair(self, repair: impl Into<Option<Repair>>) -> Self {
        Self { repair: repair.into(), ..self }
    }

    pub fn kind(&self) -> FlawKind {
        self.kind
    }
}
