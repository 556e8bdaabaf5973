//! Places in a table, as a spreadsheet program names them.

use std::ops::Range;

use super::rows::{rows, sheets};
use crate::source::{File, Span};

#[derive(Debug)]
pub struct Grid<'a> {
    file: &'a File,
    /// In the order of the text.
    rows: Vec<Placed<'a>>,
}

#[derive(Debug)]
struct Placed<'a> {
    range: Range<usize>,
    sheet: &'a str,
    delimiter: u8,
    number: usize,
}

impl<'a> Grid<'a> {
    /// Whether people open the file in a spreadsheet program.
    pub fn suits(file: &File) -> bool {
        let name = file.name().to_ascii_lowercase();
        file.unread.is_none() && (!file.sheets.is_empty() || name.ends_with(".csv") || name.ends_with(".tsv"))
    }

    pub fn of(file: &'a File) -> Self {
        let mut placed = Vec::new();
        for (sheet, text, delimiter) in sheets(file) {
            // A line break inside a cell begins no row, and Excel does not show a first line that names the delimiter.
            let (mut number, mut at) = (usize::from(!text.starts_with("sep=")), file.span_of(text).start());
            for row in rows(text, delimiter) {
                let range = file.span_of(row.text).range();
                number += file.text[std::mem::replace(&mut at, range.end)..range.start].matches('\n').count();
                placed.push(Placed { range, sheet, delimiter, number });
            }
        }
        Self { file, rows: placed }
    }

    /// Such as "cell C5", or "sheet `Nodes`, row 5" for a span of several cells.
    pub fn name(&self, span: Span) -> Option<String> {
        let placed = self.rows.get(self.rows.partition_point(|row| row.range.end < span.start()))?;
        let row = rows(&self.file.text[placed.range.clone()], placed.delimiter).next()?;
        let holds = |cell: &&str| {
            let cell = self.file.span_of(cell);
            cell.start() <= span.start() && span.end() <= cell.end()
        };
        let place = match row.cells.iter().position(holds) {
            Some(column) => format!("cell {}", cell_name(placed.number, column)),
            None => format!("row {}", placed.number),
        };
        Some(if placed.sheet.is_empty() { place } else { format!("sheet `{}`, {place}", placed.sheet) })
    }
}

/// Rows count from 1 and columns from 0.
pub(super) fn cell_name(row: usize, column: usize) -> String {
    let rests = std::iter::successors(Some(column), |rest| (rest / 26).checked_sub(1));
    rests.fold(row.to_string(), |name, rest| format!("{}{name}", char::from(b'A' + (rest % 26) as u8)))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::source::Sources;

    #[test]
    fn rows_are_counted_as_a_spreadsheet_shows_them() {
        let sources = Sources::default();
        let file = sources.add("a.csv".into(), "a;\"two\r\nlines\"\r\n\r\nb;c;\"here\"\r\n".into());
        let at = file.text.find("here").unwrap();
        assert_eq!(Grid::of(file).name(file.span(at..at + 4)).unwrap(), "cell C3");
        assert_eq!(Grid::of(file).name(file.line_at(at).span).unwrap(), "row 3");
        assert_eq!([25, 26, 16_383].map(|column| cell_name(1, column)), ["Z1", "AA1", "XFD1"]);
    }
}
