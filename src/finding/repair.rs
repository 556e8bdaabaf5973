//! Repairs in neutral terms. The dialect of the file that each points into words it.

use std::net::IpAddr;

use crate::source::Span;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Repair {
    /// Add a member to a pool. `like` is a member whose settings it should copy. With no port, it takes the client's.
    AddMember { pool: Span, like: Option<Span>, label: String, host: String, port: Option<u16> },
    /// Add a record to the file that holds `beside`, a record or the head of the zone or server.
    AddRecord { beside: Span, record: NewRecord },
    /// Add entries to a comma-separated list, such as `noProxy`.
    ExtendList { list: Span, entries: Vec<String> },
    /// Put other text in a span's place; the same in every dialect.
    Replace { span: Span, text: String },
    /// Raise the serial of the zone whose head is here.
    RaiseSerial { zone: Span },
    /// A change that is right only if the lines at `grounds` are. Unless it is sure, another is as plausible.
    Inferred { change: Box<Repair>, grounds: Vec<Span>, is_sure: bool },
}

/// Names are fully qualified, without the final dot.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum NewRecord {
    Address {
        name: String,
        address: IpAddr,
    },
    /// Every name under `domain`.
    Wildcard {
        domain: String,
        address: IpAddr,
    },
    Pointer {
        address: IpAddr,
        name: String,
    },
    Service {
        name: String,
        priority: u16,
        weight: u16,
        port: u16,
        target: String,
    },
}

impl Repair {
    /// A place in the file to be edited.
    pub fn span(&self) -> Span {
        match self {
            Self::AddMember { pool: span, .. }
            | Self::AddRecord { beside: span, .. }
            | Self::ExtendList { list: span, .. }
            | Self::RaiseSerial { zone: span }
            | Self::Replace { span, .. } => *span,
            Self::Inferred { change, .. } => change.span(),
        }
    }

    /// Says where its names and addresses come from, and whether it is the only plausible repair.
    pub fn inferred(self, grounds: impl IntoIterator<Item = Span>, is_sure: bool) -> Self {
        Self::Inferred { change: Box::new(self), grounds: grounds.into_iter().collect(), is_sure }
    }

    /// What is to be done, without the reasons.
    pub fn change(&self) -> &Self {
        if let Self::Inferred { change, .. } = self { change } else { self }
    }

    pub fn grounds(&self) -> &[Span] {
        if let Self::Inferred { grounds, .. } = self { grounds } else { &[] }
    }

    pub fn is_sure(&self) -> bool {
        !matches!(self, Self::Inferred { is_sure: false, .. })
    }

    pub fn only_adds(&self) -> bool {
        matches!(self.change(), Self::AddMember { .. } | Self::AddRecord { .. } | Self::ExtendList { .. })
    }
}
