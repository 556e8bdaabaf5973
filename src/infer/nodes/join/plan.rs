//! Gives each row of the address plan to its machine, or makes a machine of it.

use std::cmp::Reverse;

use super::Joiner;
use crate::site::plan::PlanRow;
use crate::source::SortOn;

impl<'a> Joiner<'_, 'a> {
    pub(super) fn add_plan(&mut self) {
        let mut rows: Vec<&PlanRow> = self.install.plan.iter().copied().filter(|row| row.may_be_a_node()).collect();
        // A row with a slip in it must not take the machine that another row describes rightly.
        rows.sort_on(|row| (row.addresses.is_empty(), Reverse(self.likest(row).map(|(likeness, _)| likeness))));
        for row in rows {
            let index = self.likest(row).map_or_else(|| self.found.add(row.span), |(_, index)| index);
            row.name.iter().for_each(|name| self.found.note_name(index, name.value.clone()));
            row.macs.iter().for_each(|mac| self.found.note_mac(index, mac.value));
            let node = &mut self.found.all[index].node;
            node.plan.push(row);
            // Where nothing else fixes its address, it will be set up from the plan.
            if node.assigned.is_empty() {
                node.assigned.clone_from(&row.addresses);
                row.addresses.iter().for_each(|address| self.found.note_address(index, address.value));
            }
        }
    }

    /// The machine that has the most in common with a row. Any two signs outweigh the third.
    fn likest(&self, row: &PlanRow) -> Option<(usize, usize)> {
        let found = &self.found;
        let signs: [(usize, Vec<usize>); 3] = [
            (4, row.macs.iter().flat_map(|mac| found.with_mac(mac.value)).collect()),
            (3, row.name.iter().flat_map(|name| found.named(&name.value)).collect()),
            (2, row.addresses.iter().flat_map(|address| found.at_address(address.value)).collect()),
        ];
        let likeness =
            |index| signs.iter().filter(|(_, fitting)| fitting.contains(index)).map(|(weight, _)| weight).sum();
        let is_free = |index: &&usize| found.all[**index].node.plan.first().is_none_or(|first| is_repeat(first, row));
        let fitting = signs.iter().flat_map(|(_, fitting)| fitting).filter(is_free);
        fitting.rev().map(|index| (likeness(index), *index)).max_by_key(|&(likeness, _)| likeness)
    }
}

/// One machine may stand on several sheets, or have a row for each card.
fn is_repeat(first: &PlanRow, row: &PlanRow) -> bool {
    let addresses = first.addresses.first().zip(row.addresses.first()).map(|(a, b)| (a.value, b.value));
    row.label().is_some()
        && first.label() == row.label()
        && addresses.is_none_or(|(a, b)| a == b || a.is_ipv4() != b.is_ipv4())
}
