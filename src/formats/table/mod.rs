//! Tables: rows of cells, each a slice of the file's text.

mod aligned;
mod grid;
mod rows;
pub mod workbook;

pub use aligned::Ruler;
pub use grid::Grid;
pub use rows::{Row, rows, sheets};
