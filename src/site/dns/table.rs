//! A name server that knows single names and domain-wide rules, and forwards the rest.

use super::Record;

#[derive(Debug, Default)]
pub struct Table {
    pub records: Vec<Record>,
}

impl Table {
    pub fn records(&self) -> impl Iterator<Item = &Record> {
        self.records.iter()
    }
}
