//! The arguments that every command which reads a site shares.

use std::net::IpAddr;
use std::path::PathBuf;

use time::OffsetDateTime;
use time::format_description::well_known::Rfc3339;

use crate::check::Request;
use crate::settings::{Phase, Stated};
use crate::site::release::Release;

#[derive(Debug, clap::Args)]
#[command(next_help_heading = "About the site")]
pub struct SiteArguments {
    /// The release to install: 4.16, 4.16.3, 3.11 or okd-4.12 [default: every release that the files fit]
    #[arg(long, value_name = "V")]
    openshift_version: Option<Release>,
    /// Whether the install is still to come
    #[arg(long)]
    phase: Option<Phase>,
    /// The address that was requested for the API; one for each IP family
    #[arg(long, value_name = "ADDRESS", value_delimiter = ',')]
    api_address: Vec<IpAddr>,
    /// The address that was requested for routes; one for each IP family
    #[arg(long, value_name = "ADDRESS", value_delimiter = ',')]
    ingress_address: Vec<IpAddr>,
    /// The clock for certificates, in RFC 3339: 2026-01-31T12:00:00Z
    #[arg(long, value_name = "TIME", value_parser = |text: &str| OffsetDateTime::parse(text, &Rfc3339))]
    now: Option<OffsetDateTime>,
    /// Variables for templates: a pair, or a YAML, JSON, tfvars or environment file
    #[arg(short = 'e', long = "extra-vars", value_name = "KEY=VALUE|@FILE")]
    variables: Vec<String>,
    /// The settings to use [default: the nearest preshift.toml]
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,
    /// A policy of the team's own, or a folder of them, beside those of the settings
    #[arg(long = "policy", value_name = "PATH")]
    policies: Vec<PathBuf>,
}

impl SiteArguments {
    pub fn request(&self, paths: &[PathBuf]) -> Request {
        Request {
            paths: paths.to_vec(),
            settings: self.config.clone(),
            stated: Stated { release: self.openshift_version, phase: self.phase, ..Stated::default() },
            api_addresses: self.api_address.clone(),
            ingress_addresses: self.ingress_address.clone(),
            now: self.now,
            variables: self.variables.clone(),
            policies: self.policies.clone(),
            ..Request::default()
        }
    }
}
