//! Rows between commas, semicolons or tabs. A workbook's sheets have been turned into the same text.

use csv::{ByteRecord, ReaderBuilder};

use crate::finding::Defect;
use crate::source::{File, limits};

#[derive(Debug)]
pub struct Row<'a> {
    /// Without its line end.
    pub text: &'a str,
    /// Without their quotes and the blanks around them. Never empty.
    pub cells: Vec<&'a str>,
    /// A quote that is not closed where its cell ends, and so takes in what follows.
    pub open_quote: Option<&'a str>,
}

impl<'a> Row<'a> {
    /// A cell past the last is empty.
    pub fn cell(&self, column: usize) -> &'a str {
        self.cells.get(column).copied().unwrap_or(&self.text[self.text.len()..])
    }

    pub fn filled(&self) -> impl Iterator<Item = &'a str> + Clone {
        self.cells.iter().copied().filter(|cell| !cell.is_empty())
    }

    /// Says so if the file breaks off in this row, which should have `width` cells.
    pub fn cut_short(&self, file: &File, width: usize) -> Option<Defect> {
        let (span, label) = match self.open_quote {
            Some(quote) => (file.span_of(quote), "this quote is never closed".to_owned()),
            None if self.cells.len() < width && file.span_of(self.text).end() == file.text.len() => {
                (file.span_of(self.text), format!("the last row ends after {} of {width} cells", self.cells.len()))
            }
            None => return None,
        };
        let defect = Defect::of("file/cut-short", format!("{} is cut short", file.name()), span, label);
        Some(defect.help("What follows is unknown. Export or copy the file again, or complete the row."))
    }
}

/// The name, the text and the delimiter of each sheet. A file that is no workbook has one, without a name.
pub fn sheets(file: &File) -> impl Iterator<Item = (&str, &str, u8)> {
    let whole = file.sheets.is_empty().then(|| ("", file.text.as_str(), delimiter(file.opening())));
    file.sheets.iter().map(|sheet| (sheet.name.as_str(), &file.text[sheet.range.clone()], b',')).chain(whole)
}

/// The one that the most lines hold outside quotes.
fn delimiter(opening: &str) -> u8 {
    const LINES: usize = 50;
    let uses = |delimiter: &u8| {
        let count = |line: &str| {
            let outside = line.split('"').step_by(2);
            outside.map(|part| memchr::memchr_iter(*delimiter, part.as_bytes()).count()).sum::<usize>()
        };
        let counts = opening.lines().take(LINES).map(count);
        counts.fold((0, 0), |(lines, all), count| (lines + usize::from(count > 0), all + count))
    };
    [b'\t', b';', b','].into_iter().max_by_key(uses).unwrap_or(b',')
}

/// Empty lines are left out.
pub fn rows(text: &str, delimiter: u8) -> impl Iterator<Item = Row<'_>> {
    // The reader passes over a byte order mark without counting it.
    let text = text.trim_start_matches('\u{FEFF}');
    let mut builder = ReaderBuilder::new();
    let mut reader = builder.delimiter(delimiter).has_headers(false).flexible(true).from_reader(text.as_bytes());
    let (mut record, mut start) = (ByteRecord::new(), 0);
    std::iter::from_fn(move || {
        reader.read_byte_record(&mut record).ok().filter(|&is_read| is_read)?;
        let end = reader.position().byte() as usize;
        let written = text.get(std::mem::replace(&mut start, end)..end)?;
        Some(located(written.trim_matches(['\r', '\n']), &record))
    })
}

/// The reader gives only the cells' values, from whose lengths their places follow.
fn located<'a>(text: &'a str, record: &ByteRecord) -> Row<'a> {
    let mut row = Row { text, cells: Vec::with_capacity(record.len().min(limits::TABLE_COLUMNS)), open_quote: None };
    let (bytes, mut at) = (text.as_bytes(), 0);
    for value in record.iter().take(limits::TABLE_COLUMNS) {
        let mut range = at..at + value.len();
        at = range.end + 1;
        if range.start < bytes.len() && bytes[range.start] == b'"' {
            let end = range.end + 1 + memchr::memchr_iter(b'"', value).count();
            if bytes.get(end) != Some(&b'"') && (end >= bytes.len() || value.contains(&b'\n')) {
                row.open_quote.get_or_insert(&text[range.start..=range.start]);
            }
            // Blanks after the closing quote count as part of the value.
            let inside = bytes.get(range.start + 1..=end).map(<[u8]>::trim_ascii_end).filter(|it| it.ends_with(b"\""));
            (range, at) = (range.start + 1..inside.map_or(end, |it| range.start + it.len()), end + 2);
        }
        let cell = text.get(range).unwrap_or(&text[text.len()..]);
        let is_bare = matches!(cell.as_bytes(), [] | [b'!'..=b'~'] | [b'!'..=b'~', .., b'!'..=b'~']);
        row.cells.push(if is_bare { cell } else { padded(cell) });
    }
    row
}

/// After a blank, the reader takes a quote for a part of the value.
fn padded(cell: &str) -> &str {
    let cell = cell.trim();
    cell.strip_prefix('"')
        .and_then(|rest| rest.strip_suffix('"'))
        .filter(|it| !it.is_empty() && !it.contains('"'))
        .unwrap_or(cell)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn blanks_may_stand_around_quotes() {
        assert_eq!(rows("\"a\" , \"b\" ,c", b',').next().unwrap().cells, ["a", "b", "c"]);
    }

    #[test]
    fn a_delimiter_inside_cells_does_not_count() {
        assert_eq!(delimiter("Plan, second draft\nHost;IP;Note\na;10.0.0.1;one, two, three, four\nb;10.0.0.2;"), b';');
        assert_eq!(delimiter("\"a;b;c\",d\n"), b',');
        assert_eq!(delimiter("a\tb\n"), b'\t');
    }

    #[test]
    fn a_quote_that_takes_in_the_rest_is_noticed() {
        for (text, is_open) in
            [("a,\"b", true), ("a,\"b\nc,\"d\",e\n", true), ("a,\"b\nc\"\n", false), ("5\" x", false)]
        {
            assert_eq!(rows(text, b',').any(|row| row.open_quote.is_some()), is_open, "{text}");
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: prop::test_runner::RngSeed::Fixed(16), ..ProptestConfig::default() })]
        #[test]
        fn each_cell_is_found_where_it_was_written(
            table in prop::collection::vec(prop::collection::vec("[a é,;\"\n]{0,4}", 2..5), 1..5),
            is_crlf: bool,
        ) {
            let end = if is_crlf { csv::Terminator::CRLF } else { csv::Terminator::Any(b'\n') };
            let mut writer = csv::WriterBuilder::new().flexible(true).terminator(end).from_writer(Vec::new());
            table.iter().for_each(|row| writer.write_record(row).unwrap());
            let text = String::from_utf8(writer.into_inner().unwrap()).unwrap();
            let read: Vec<Vec<String>> =
                rows(&text, b',').map(|row| row.cells.iter().map(|cell| cell.replace("\"\"", "\"")).collect()).collect();
            let trimmed: Vec<Vec<&str>> = table.iter().map(|row| row.iter().map(|cell| cell.trim()).collect()).collect();
            prop_assert_eq!(read, trimmed);
        }
    }
}
