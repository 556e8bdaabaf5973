//! A connection's way, for people: one hop on each line, indented under the one before.

use std::io::{self, Write};

use super::text::inert;
use crate::query::trace::{Hop, Kind, Status, Trace};

pub fn write(trace: &Trace, out: &mut dyn Write) -> io::Result<()> {
    let outcome = match trace.status {
        Status::Passes => "gets through",
        Status::Standby => "gets through to a backup",
        Status::Unknown => "cannot be followed to its end",
        Status::Stops => "does not get through",
    };
    writeln!(out, "{}", inert(&format!("{}:{} {outcome} (site {})", trace.host, trace.port, trace.site)))?;
    write_hops(&trace.proxies, 1, out)?;
    write_hops(&trace.hops, 1, out)?;
    if !trace.live.is_empty() {
        writeln!(out, "on the network:")?;
    }
    write_hops(&trace.live, 1, out)
}

fn write_hops(hops: &[Hop], depth: usize, out: &mut dyn Write) -> io::Result<()> {
    hops.iter().try_for_each(|hop| {
        let mark = match hop.status {
            Status::Passes | Status::Standby => '→',
            Status::Unknown => '?',
            Status::Stops => '×',
        };
        let kind = match hop.kind {
            Kind::Proxy => "proxy",
            Kind::Record => "record",
            Kind::Address => "address",
            Kind::Listener => "listener",
            Kind::Pool => "pool",
            Kind::Member => "member",
        };
        let remarks: String = hop.remarks.iter().flat_map(|remark| [", ", remark]).collect();
        let place = hop.place.as_ref().map(|place| format!("  [{}:{}]", place.path, place.line)).unwrap_or_default();
        let line = format!("{mark} {kind} {}{remarks}{place}", hop.subject);
        writeln!(out, "{}{}", "  ".repeat(depth), inert(&line))?;
        write_hops(&hop.next, depth + 1, out)
    })
}
