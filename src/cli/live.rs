//! The arguments that turn probing on.

use std::io::{IsTerminal, Write};
use std::net::{IpAddr, SocketAddr};
use std::ops::ControlFlow;
use std::time::Duration;

use super::{print, tell};
use crate::check::Workspace;
use crate::infer::Install;
use crate::probe::network::{self, Plan};
use crate::report::text::inert;
use crate::site::observed::DNS_PORT;
use crate::source::Error;

#[derive(Debug, clap::Args)]
#[command(next_help_heading = "Asking the real network")]
pub struct LiveArguments {
    /// Also ask the name servers, ports and hosts that the files name
    #[arg(long)]
    live: bool,
    /// The name server to ask; may be repeated [default: the nodes' own, else this machine's]
    #[arg(long, value_name = "ADDR[:PORT]", requires = "live", value_parser = name_server)]
    dns_server: Vec<SocketAddr>,
    /// How long each probe may take: 5, 2.5s, 500ms
    #[arg(long, value_name = "SECONDS", default_value = "5", requires = "live", value_parser = timeout)]
    timeout: Duration,
    /// List the probes, and send none
    #[arg(long, requires = "live")]
    dry_run: bool,
}

impl LiveArguments {
    /// Fills `workspace.observed`. A dry run prints the probes instead, and ends the command.
    pub fn observe(&self, workspace: &mut Workspace<'_>) -> Result<ControlFlow<()>, Error> {
        self.run(workspace, |_, install| Plan::of(install))
    }

    /// As `observe`, with this plan for each site and its index.
    pub fn run(
        &self,
        workspace: &mut Workspace<'_>,
        plan: impl Fn(usize, &Install<'_>) -> Plan,
    ) -> Result<ControlFlow<()>, Error> {
        if !self.live {
            return Ok(ControlFlow::Continue(()));
        }
        let (mut plans, mut lines) = (Vec::new(), Vec::new());
        for (index, install) in workspace.installs(&workspace.grouping()).iter().enumerate() {
            let plan = plan(index, install).through(&self.dns_server, install)?;
            lines.extend(plan.describe().iter().map(|probe| format!("{}: {probe}", install.name)));
            plans.push(plan);
        }
        if lines.is_empty() {
            tell("the files name nothing that --live could ask");
        }
        if self.dry_run {
            print(|out| lines.iter().try_for_each(|line| writeln!(out, "{}", inert(line))))?;
            return Ok(ControlFlow::Break(()));
        }
        let replies = network::run(&plans, self.timeout, show_progress)?;
        workspace.observed = plans.iter().map(|plan| plan.facts(&replies)).collect();
        Ok(ControlFlow::Continue(()))
    }
}

/// Keeps to one line of a terminal, and leaves it blank at the end.
fn show_progress(done: usize, all: usize) {
    let mut screen = std::io::stderr();
    if screen.is_terminal() {
        let line = if done < all { format!("probing: {done} of {all} done") } else { String::new() };
        let _ = write!(screen, "\r{line:40}\r");
    }
}

fn name_server(text: &str) -> Result<SocketAddr, &'static str> {
    let bare = text.strip_prefix('[').and_then(|rest| rest.strip_suffix(']')).unwrap_or(text);
    let server = text.parse().or_else(|_| bare.parse::<IpAddr>().map(|address| SocketAddr::new(address, DNS_PORT)));
    let usable = server.ok().filter(|server| server.port() != 0 && !server.ip().is_unspecified());
    usable.ok_or("write an address, such as 10.0.0.2, 10.0.0.2:5353 or [fd00::2]:53")
}

fn timeout(text: &str) -> Result<Duration, &'static str> {
    let (number, unit) =
        text.strip_suffix("ms").map_or((text.strip_suffix('s').unwrap_or(text), 1.0), |number| (number, 0.001));
    let seconds = number.parse::<f64>().ok().map(|number| number * unit);
    let usable = seconds.filter(|seconds| (0.001..=3600.0).contains(seconds));
    usable.map(Duration::from_secs_f64).ok_or("write a time between 1ms and an hour, such as 5, 2.5s or 500ms")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_server_is_an_address_with_or_without_a_port() {
        for (text, read) in [("10.0.0.2", "10.0.0.2:53"), ("fd00::2", "[fd00::2]:53"), ("[fd00::2]:54", "[fd00::2]:54")]
        {
            assert_eq!(name_server(text).unwrap().to_string(), read);
        }
        assert!(["dns.test", "10.0.0.2:0", "0.0.0.0", ""].map(name_server).iter().all(Result::is_err));
    }

    #[test]
    fn a_timeout_is_a_bounded_time() {
        assert_eq!(["2", "2s", "2000ms"].map(timeout), [Ok(Duration::from_secs(2)); 3]);
        assert!(["0", "-1", "NaN", "inf", "1e30", "soon"].map(timeout).iter().all(Result::is_err));
    }
}
