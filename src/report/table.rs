//! Columns of text for a terminal.

use std::io::{self, Write};

use super::text::inert;

/// An empty cell is shown as `-`, and a column with nothing in it is left out.
pub(super) fn write<const N: usize>(headings: [&str; N], rows: &[[String; N]], out: &mut dyn Write) -> io::Result<()> {
    let columns: Vec<usize> = (0..N).filter(|&column| rows.iter().any(|row| !row[column].is_empty())).collect();
    let width =
        |column: usize| rows.iter().map(|row| row[column].chars().count()).fold(headings[column].len(), usize::max);
    let widths: Vec<usize> = columns.iter().map(|&column| width(column)).collect();
    let headings = headings.map(str::to_owned);
    std::iter::once(&headings).chain(rows).filter(|_| !rows.is_empty()).try_for_each(|row| {
        let cell = |(&column, &width): (&usize, &usize)| {
            format!("{:width$}", if row[column].is_empty() { "-".into() } else { inert(&row[column]) })
        };
        writeln!(out, "{}", columns.iter().zip(&widths).map(cell).collect::<Vec<_>>().join("  ").trim_end())
    })
}
