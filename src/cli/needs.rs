//! `preshift needs`.

use std::path::PathBuf;

use super::site_arguments::SiteArguments;
use super::{Outcome, Verdict, print};
use crate::check::Session;
use crate::dialects::balancer::bigip::as3;
use crate::dialects::balancer::haproxy;
use crate::dialects::dhcp::dhcpd;
use crate::dialects::dns::{bind, dnsmasq, infoblox, unbound};
use crate::query::needs::{GivenNode, Requirements, Supplied};
use crate::report;
use crate::site::Name;
use crate::source::Error;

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
    /// A node that the files lack, such as worker=app1=10.0.0.21=52:54:00:00:00:21
    #[arg(long, value_name = "ROLE=NAME=ADDRESS[,ADDRESS][=MAC]")]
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
    /// The records, for Unbound to include
    Unbound,
    /// The records and reservations, as CSV for Infoblox to import
    Infoblox,
    /// DHCP reservations, for dnsmasq.conf or dnsmasq.d
    DnsmasqDhcp,
    /// DHCP reservations, for dhcpd.conf
    Dhcpd,
    /// A whole haproxy.cfg
    Haproxy,
    /// An AS3 declaration, for an F5 BIG-IP
    As3,
}

pub(super) fn run(session: &Session<'_>, arguments: &Arguments) -> Outcome {
    if arguments.format != Format::Bind && (arguments.zone.is_some() || arguments.name_server.is_some()) {
        return Err("--zone and --name-server go with --format bind".into());
    }
    let request = arguments.site.request(&arguments.paths);
    let workspace = session.load(&request)?;
    let has_addresses = !(request.api_addresses.is_empty() && request.ingress_addresses.is_empty());
    let supplied = Supplied { has_addresses, nodes: arguments.node.clone() };
    let grouping = workspace.grouping();
    let sites = Requirements::of_sites(&workspace.installs(&grouping), arguments.site_name.as_deref(), &supplied)?;
    let site = || Requirements::only(&sites);
    let file =
        |lines: Vec<String>| site().and_then(|site| print(|out| report::needs::file(site, '#', &[], &lines, out)));
    match arguments.format {
        Format::Markdown => print(|out| report::needs::markdown(&sites, out)),
        Format::Csv => print(|out| report::needs::csv(&sites, out)),
        Format::Bind => print_zone(site()?, arguments),
        Format::Dnsmasq => file(dnsmasq::write::lines(site()?.records_to_write()?)),
        Format::Unbound => file(unbound::write::lines(site()?.records_to_write()?)),
        Format::Infoblox => {
            let rows = infoblox::write::lines(site()?.records_to_write()?, &site()?.reservations)?;
            print(|out| report::needs::bare_file(&rows, out))
        }
        Format::DnsmasqDhcp => file(dnsmasq::write::reservations(site()?.reservations_to_write()?)),
        Format::Dhcpd => file(dhcpd::write::lines(site()?.reservations_to_write()?)),
        Format::Haproxy => file(haproxy::write::lines(site()?.pools_to_write()?)),
        Format::As3 => {
            let declaration = as3::write::declaration(&site()?.site, site()?.pools_to_write()?);
            print(|out| report::write_json(&declaration, out))
        }
    }?;
    Ok(Verdict::Passed)
}

fn print_zone(needs: &Requirements, arguments: &Arguments) -> Result<(), Error> {
    let zones = bind::write::zones(needs.domain.as_ref(), needs.records_to_write()?);
    let chosen = arguments.zone.as_deref().map(Name::new).or_else(|| zones.first().cloned());
    let chosen = chosen.ok_or("the names have no domain; give one with --zone")?;
    let name_server = arguments.name_server.as_deref().map(Name::new);
    let lines = bind::write::lines(&chosen, name_server.as_ref(), &needs.records)?;
    let others = zones.iter().filter(|zone| !zone.is_within(&chosen));
    let notes: Vec<String> = others.map(|zone| format!("Also needed: --zone {zone}")).collect();
    print(|out| report::needs::file(needs, ';', &notes, &lines, out))
}
