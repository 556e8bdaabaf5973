//! One small renderer for each output format. They decide nothing.

mod concise;
pub mod diagnosis;
pub mod diff;
mod excerpts;
mod github;
mod gitlab;
mod html;
mod human;
mod json;
mod junit;
pub mod lookups;
pub mod needs;
pub mod overview;
pub mod reference;
mod sarif;
mod sources;
mod style;
mod summary;
mod table;
pub mod text;
pub mod trace;

use std::io::{self, Write};

pub use json::write_json;
pub use style::Style;

use crate::check::Report;

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Format {
    /// Findings drawn on the lines that they are about
    Human,
    /// One `path:line:column:` line for each finding
    Concise,
    /// As schemas/report.schema.json describes
    Json,
    /// SARIF 2.1.0, for GitHub code scanning
    Sarif,
    /// GitHub workflow commands
    Github,
    /// GitLab Code Quality
    Gitlab,
    /// JUnit XML, in which an error is a failure
    Junit,
    /// One self-contained page, with a picture of each site
    Html,
}

pub fn write(report: &Report, format: Format, style: Style, out: &mut dyn Write) -> io::Result<()> {
    match format {
        Format::Human => human::write(report, style, out),
        Format::Concise => concise::write(report, style, out),
        Format::Json => write_json(report, out),
        Format::Sarif => sarif::write(report, style, out),
        Format::Github => github::write(report, style, out),
        Format::Gitlab => gitlab::write(report, style, out),
        Format::Junit => junit::write(report, style, out),
        Format::Html => html::write(report, style, out),
    }
}
