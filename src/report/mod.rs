//! One small renderer for each output format. They decide nothing.

mod concise;
pub mod lookups;
pub mod text;
pub mod trace;

use std::io::{self, Write};

use serde::Serialize;

use crate::check::Report;

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Format {
    /// Findings drawn on the lines that they are about
    Human,
    /// One `path:line:column:` line for each finding
    Concise,
    /// As schemas/report.schema.json describes
    Json,
}

pub fn write(report: &Report, format: Format, out: &mut dyn Write) -> io::Result<()> {
    match format {
        Format::Human | Format::Concise => concise::write(report, out),
        Format::Json => write_json(report, out),
    }
}

pub fn write_json(value: &impl Serialize, out: &mut dyn Write) -> io::Result<()> {
    serde_json::to_writer_pretty(&mut *out, value)?;
    writeln!(out)
}
