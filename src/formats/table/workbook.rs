//! An Excel workbook as comma-separated text: its visible sheets in order, with a line for each row.

use std::collections::BTreeMap;
use std::io::{Cursor, Read};

use calamine::{Data, Reader, SheetType, SheetVisible, Xlsx};
use flate2::bufread::DeflateDecoder;
use rawzip::{CompressionMethod, ZipArchive};

use super::grid::cell_name;
use crate::source::{Sheet, Unconverted, limits, words};

/// By row and column, both from 0.
type Cells = BTreeMap<(usize, usize), String>;

#[derive(Debug, Default)]
pub struct Converted {
    pub text: String,
    pub sheets: Vec<Sheet>,
    /// Why the text ends early.
    pub failure: Option<Unconverted>,
}

/// Whether a file is named like a workbook. Excel keeps a lock file, `~$NAME`, beside one that is open.
pub fn is_named(path: &str) -> bool {
    let name = words::cut_last(path, b'/').map_or(path, |(_, name)| name);
    let is_ending = |ending: &str| ["xlsx", "xlsm", "xls", "ods"].iter().any(|own| ending.eq_ignore_ascii_case(own));
    words::cut_last(name, b'.').is_some_and(|(_, ending)| is_ending(ending)) && !name.starts_with("~$")
}

pub fn convert(bytes: &[u8]) -> Converted {
    let mut converted = Converted::default();
    converted.failure = check_parts(bytes).and_then(|()| converted.add_sheets(bytes)).err();
    converted
}

fn damaged(error: impl ToString) -> Unconverted {
    Unconverted::Damaged(words::clipped(error.to_string(), 100))
}

fn too_large(what: &str) -> Unconverted {
    Unconverted::PastLimit(what.to_owned(), (limits::FILE_BYTES >> 20) as usize)
}

/// The reader of workbooks has no bounds of its own, so each part is unpacked once beforehand.
fn check_parts(bytes: &[u8]) -> Result<(), Unconverted> {
    const MARK_OF_ODS: &[u8] = b"mimetypeapplication/vnd.oasis";
    if !bytes.starts_with(b"PK") || bytes.get(30..).is_some_and(|rest| rest.starts_with(MARK_OF_ODS)) {
        return Err(Unconverted::OtherFormat);
    }
    let zip = ZipArchive::from_slice(bytes).map_err(|_| damaged("its end is missing"))?;
    let (mut entries, mut left, mut part) = (zip.entries(), limits::FILE_BYTES, Vec::new());
    while let Some(entry) = entries.next_entry().map_err(damaged)? {
        let packed = zip.get_entry(entry.wayfinder()).map_err(damaged)?.data();
        let decoder: Box<dyn Read> = match entry.compression_method() {
            CompressionMethod::STORE => Box::new(packed),
            CompressionMethod::DEFLATE => Box::new(DeflateDecoder::new(packed)),
            _ => return Err(Unconverted::OtherFormat),
        };
        part.clear();
        let length = decoder.take(left + 1).read_to_end(&mut part).map_err(damaged)?;
        left = left.checked_sub(length as u64).ok_or_else(|| too_large("MiB in an unpacked workbook"))?;
        // A picture may be XML too, and is never parsed.
        let is_picture = entry.file_path().as_ref().starts_with(b"xl/media/");
        if !is_picture && memchr::memmem::find(&part, b"<!ENTITY").is_some() {
            return Err(damaged("it declares XML entities, which no spreadsheet program writes"));
        }
    }
    Ok(())
}

impl Converted {
    fn add_sheets(&mut self, bytes: &[u8]) -> Result<(), Unconverted> {
        let mut book = Xlsx::new(Cursor::new(bytes)).map_err(damaged)?;
        let shown = book.sheets_metadata().iter();
        let shown = shown.filter(|sheet| sheet.visible == SheetVisible::Visible && sheet.typ == SheetType::WorkSheet);
        let names: Vec<String> = shown.map(|sheet| sheet.name.clone()).collect();
        if names.len() > limits::SHEETS {
            return Err(Unconverted::PastLimit("sheets in a workbook".to_owned(), limits::SHEETS));
        }
        let mut room = limits::FILE_BYTES as usize;
        for name in names {
            let (start, mut cells) = (self.text.len(), Cells::new());
            let outcome = read_cells(&mut book, &name, &mut cells, &mut room);
            self.write(&cells);
            self.sheets.push(Sheet { name: words::clipped(name, 40), range: start..self.text.len() });
            outcome?;
        }
        Ok(())
    }

    fn write(&mut self, cells: &Cells) {
        let mut at = (0, 0);
        for (&(row, column), value) in cells {
            let commas = if row == at.0 { column - at.1 } else { column };
            self.text.extend(std::iter::repeat_n('\n', row - at.0).chain(std::iter::repeat_n(',', commas)));
            let value = value.replace(char::is_control, " ");
            match value.contains([',', '"']) {
                true => self.text.extend(["\"", &value.replace('"', "\"\""), "\""]),
                false => self.text.push_str(&value),
            }
            at = (row, column);
        }
        self.text.push('\n');
    }
}

/// Only the filled cells are kept, so that a far one takes no memory. `room` is what may yet be written.
fn read_cells(
    book: &mut Xlsx<Cursor<&[u8]>>,
    sheet: &str,
    cells: &mut Cells,
    room: &mut usize,
) -> Result<(), Unconverted> {
    let mut add = |cells: &mut Cells, (row, column): (usize, usize), value: String| {
        for (what, index, limit) in [("rows", row, limits::TABLE_ROWS), ("columns", column, limits::TABLE_COLUMNS)] {
            if index >= limit {
                let what =
                    format!("{what} in sheet `{sheet}`, which has a value in cell {}", cell_name(row + 1, column));
                return Err(Unconverted::PastLimit(what, limit));
            }
        }
        let is_new_row = cells.last_key_value().is_none_or(|(last, _)| last.0 != row || last.1 > column);
        let padding = if is_new_row { column } else { 0 };
        *room = room.checked_sub(value.len() + padding + 8).ok_or_else(|| too_large("MiB of text in a workbook"))?;
        cells.insert((row, column), value);
        Ok(())
    };
    let mut reader = book.worksheet_cells_reader(sheet).map_err(damaged)?;
    while let Some(cell) = reader.next_cell().map_err(damaged)? {
        let ((row, column), value) = (cell.get_position(), Data::from(cell.get_value().clone()).to_string());
        if !value.trim().is_empty() {
            add(cells, (row as usize, column as usize), value)?;
        }
    }
    drop(reader);
    // A cell that is merged downwards speaks of each of its rows.
    let last_row = cells.last_key_value().map_or(0, |(last, _)| last.0);
    for merged in book.merge_cells_by_sheet_name(sheet).map_err(damaged)? {
        let (top, column) = (merged.start.0 as usize, merged.start.1 as usize);
        let Some(value) = cells.get(&(top, column)).cloned() else { continue };
        for row in top + 1..=last_row.min(merged.end.0 as usize) {
            add(cells, (row, column), value.clone())?;
        }
    }
    Ok(())
}
