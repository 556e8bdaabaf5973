//! Repairs in neutral terms. `repair/` words each in the dialect of the file that it points into.

use std::net::IpAddr;

use crate::source::Span;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Repair {
    /// Add a member to a pool. `like` is a member whose settings it should copy.
    AddMember { pool: Span, like: Option<Span>, label: String, host: String, port: u16 },
    /// Add a record to the file that holds `beside`, a record or the head of the zone or server.
    AddRecord { beside: Span, record: NewRecord },
    /// Add entries to a comma-separated list, such as `noProxy`.
    ExtendList { list: Span, entries: Vec<String> },
    /// Put other text in a span's place; the same in every dialect.
    Replace { span: Span, text: String },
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
            | Self::Replace { span, .. } => *span,
        }
    }
}
