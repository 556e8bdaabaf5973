//! New lines in a hosts file.

use crate::dialects::repair::Plan;
use crate::finding::{NewRecord, Repair};
use crate::formats::hosts::{self, Address};
use crate::source::File;

pub(super) fn plan(repair: &Repair, file: &File) -> Option<Plan> {
    let Repair::AddRecord { beside, record } = repair else { return None };
    let (NewRecord::Address { name, address } | NewRecord::Pointer { address, name }) = record else { return None };
    // The first line of an address gives its PTR: a new name must not take it, and a new PTR cannot.
    let same = hosts::entries(file).filter(|entry| entry.address.value == Address::Known(*address)).last();
    if same.is_some() && matches!(record, NewRecord::Pointer { .. }) {
        return None;
    }
    let after = same.map_or(*beside, |entry| entry.address.span);
    Some(Plan::add_line(format!("Add to {}:", file.path), file, after, after, format!("{address} {name}")))
}
