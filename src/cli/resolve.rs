//! `preshift resolve`.

use std::net::IpAddr;
use std::path::PathBuf;

use super::site_arguments::SiteArguments;
use super::{Outcome, PlainFormat, Verdict, print};
use crate::check::Session;
use crate::query::lookup::Lookup;
use crate::report;
use crate::site::dns::RecordType;

#[derive(Debug, clap::Args)]
pub struct Arguments {
    /// Names to look up; addresses for PTR
    #[arg(value_name = "NAME", required = true)]
    names: Vec<String>,
    /// The folder or file to read
    #[arg(short = 'C', value_name = "PATH", default_value = ".")]
    path: PathBuf,
    /// The type of record to ask for
    #[arg(long = "type", value_name = "TYPE", default_value = "A", ignore_case = true)]
    record_type: Type,
    /// Who asks, which decides the view [default: a node]
    #[arg(long, value_name = "ADDRESS")]
    client: Option<IpAddr>,
    /// How to print the answers
    #[arg(long, default_value = "human")]
    format: PlainFormat,
    #[command(flatten)]
    site: SiteArguments,
}

#[derive(Clone, Copy, Debug, clap::ValueEnum)]
#[value(rename_all = "UPPER")]
enum Type {
    A,
    Aaaa,
    Ptr,
    Srv,
}

pub(super) fn run(session: &Session<'_>, arguments: &Arguments) -> Outcome {
    let record_type = match arguments.record_type {
        Type::A => RecordType::A,
        Type::Aaaa => RecordType::Aaaa,
        Type::Ptr => RecordType::Ptr,
        Type::Srv => RecordType::Srv,
    };
    let workspace = session.load(&arguments.site.request(std::slice::from_ref(&arguments.path)))?;
    let lookups = Lookup::all(&workspace, &arguments.names, record_type, arguments.client)?;
    print(|out| match arguments.format {
        PlainFormat::Human => report::lookups::write(&lookups, out),
        PlainFormat::Json => report::write_json(&lookups, out),
    })?;
    Ok(Verdict::Passed)
}
