//! Tables: rows of cells, each a slice of the file's text.

mod grid;
mod rows;
pub mod workbook;

pub use grid::Grid;
pub use rows::{Row, rows, sheets};
