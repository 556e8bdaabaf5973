//! `preshift needs`.

use std::net::IpAddr;
use std::path::PathBuf;

use super::site_arguments::SiteArguments;
use super::{Outcome, Verdict, print};
use crate::check::Session;
use crate::dialects::balancer::haproxy;
use crate::dialects::dns::{bind, dnsmasq};
use crate::query::needs::{GivenNode, Requirements, Supplied};
use crate::report;
use crate::site::Name;
use crate::source::{Error, spelling};

#[derive(Debug, clap::Args)]
pub struct Arguments {
    /// Folders or files
    #[arg(value_name = "PATH", default_value = ".")]
    paths: Vec<PathBuf>,
    /// How to print it
    #[arg(long, default_value = "markdown")]
    format: Format,
    /// Only this site, where the files hold several
    #[arg(long = "site", value_name = "NAME")]
    site_name: Option<String>,
    /// Where the API is reached; one address for each IP family
    #[arg(long, value_name = "ADDRESS", value_delimiter = ',')]
    api_address: Vec<IpAddr>,
    /// Where routes are reached; one address for each IP family
    #[arg(long, value_name = "ADDRESS", value_delimiter = ',')]
    ingress_address: Vec<IpAddr>,
    /// A node that the files lack, such as worker=app1=10.0.0.21
    #[arg(long, value_name = "ROLE=NAME=ADDRESS[,ADDRESS]")]
    node: Vec<GivenNode>,
    /// For bind: the forward or reverse zone to print [default: the cluster's domain]
    #[arg(long, value_name = "NAME")]
    zone: Option<String>,
    /// For bind: the server in the SOA and NS records
    #[arg(long, value_name = "NAME")]
    name_server: Option<String>,
    #[command(flatten)]
    site: SiteArguments,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
enum Format {
    /// Tables for the network team
    Markdown,
    /// The same, as one table
    Csv,
    /// A zone file
    Bind,
    /// The records, for dnsmasq.conf or dnsmasq.d
    Dnsmasq,
    /// A whole haproxy.cfg
    Haproxy,
}

pub(super) fn run(session: &Session<'_>, arguments: &Arguments) -> Outcome {
    if arguments.format != Format::Bind && (arguments.zone.is_some() || arguments.name_server.is_some()) {
        return Err("--zone and --name-server go with --format bind".into());
    }
    let workspace = session.load(&arguments.site.request(&arguments.paths))?;
    let supplied = Supplied {
        api: arguments.api_address.clone(),
        ingress: arguments.ingress_address.clone(),
        nodes: arguments.node.clone(),
    };
    let grouping = workspace.grouping();
    let sites = Requirements::of_sites(&workspace.installs(&grouping), arguments.site_name.as_deref(), &supplied)?;
    match (arguments.format, sites.as_slice()) {
        (Format::Markdown, _) => print(|out| report::needs::markdown(&sites, out)),
        (Format::Csv, _) => print(|out| report::needs::csv(&sites, out)),
        (Format::Haproxy, [needs]) if needs.pools.is_empty() => {
            Err(format!("{} needs no load balancer of yours ({})", needs.site, needs.install).into())
        }
        (Format::Haproxy, [needs]) => {
            print(|out| report::needs::file(needs, '#', &[], &haproxy::write::lines(&needs.pools), out))
        }
        (_, [needs]) if needs.records.is_empty() => {
            Err(format!("there are no records to write for {}. {}", needs.site, needs.remarks.join(" ")).into())
        }
        (Format::Dnsmasq, [needs]) => {
            print(|out| report::needs::file(needs, '#', &[], &dnsmasq::write::lines(&needs.records), out))
        }
        (Format::Bind, [needs]) => print_zone(needs, arguments),
        _ => {
            let names = spelling::and_list(sites.iter().map(|needs| &needs.site));
            Err(format!("this format holds one site; choose among {names} with --site, or give its folder").into())
        }
    }?;
    Ok(Verdict::Passed)
}

fn print_zone(needs: &Requirements, arguments: &Arguments) -> Result<(), Error> {
    let zones = bind::write::zones(needs.domain.as_ref(), &needs.records);
    let chosen = arguments.zone.as_deref().map(Name::new).or_else(|| zones.first().cloned());
    let chosen = chosen.ok_or("the names have no domain; give one with --zone")?;
    let name_server = arguments.name_server.as_deref().map(Name::new);
    let lines = bind::write::lines(&chosen, name_server.as_ref(), &needs.records)?;
    let others = zones.iter().filter(|zone| !zone.is_within(&chosen));
    let notes: Vec<String> = others.map(|zone| format!("Also needed: --zone {zone}")).collect();
    print(|out| report::needs::file(needs, ';', &notes, &lines, out))
}
