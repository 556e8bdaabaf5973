//! A name server that holds whole zones, perhaps different ones for different clients.

use super::Record;

#[derive(Debug, Default)]
pub struct Views {
    pub records: Vec<Record>,
}

impl Views {
    pub fn records(&self) -> impl Iterator<Item = &Record> {
        self.records.iter()
    }
}
