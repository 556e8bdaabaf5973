//! The answers of `preshift resolve`, for people.

use std::io::{self, Write};

use super::text::inert;
use crate::query::lookup::{Lookup, Status};

pub fn write(lookups: &[Lookup], out: &mut dyn Write) -> io::Result<()> {
    lookups.iter().try_for_each(|lookup| {
        let answer = match lookup.status {
            Status::Answer => lookup.answers.join(", "),
            Status::None => "none".to_owned(),
            Status::Unknown => "unknown".to_owned(),
        };
        writeln!(out, "{}", inert(&format!("{} {}: {answer} ({})", lookup.name, lookup.record_type, lookup.evidence)))
    })
}
