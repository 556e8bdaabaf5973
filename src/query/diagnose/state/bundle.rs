//! One bundle: reading each of its state files, and what follows from them together.

use std::collections::BTreeMap;

use time::format_description::well_known::Rfc3339;
use time::{Duration, OffsetDateTime};

use super::facts::{Facts, Reading, SiteFile, Statement};
use super::{assisted, hosts, machines, resources, services};
use crate::formats::yaml::{self, Node};
use crate::policy::signatures::Milestone;
use crate::query::diagnose::layout::{Part, Place};
use crate::source::Sources;

/// The installer gives the operators at least this long after the bootstrap.
const OPERATORS_TIME: Duration = Duration::minutes(30);

#[derive(Debug, Default)]
pub struct Bundle {
    pub facts: Facts,
    /// bootkube's log, and how many lines it has.
    bootkube: Option<(Place, u64)>,
    /// The folder of each master, if nothing is in it.
    masters: BTreeMap<String, Option<Place>>,
    /// The last time in any container's log.
    pub last_logged: Option<OffsetDateTime>,
    /// The bootstrap did not end.
    pub has_failed: bool,
    /// It was gathered so soon after a good bootstrap that nothing in it shows a fault.
    pub is_early: bool,
}

impl Bundle {
    pub fn note_member(&mut self, place: &Place, is_file: bool) {
        let modified = place.member.modified.filter(|&seconds| seconds > 0);
        let modified = modified.and_then(|seconds| OffsetDateTime::from_unix_timestamp(seconds.try_into().ok()?).ok());
        self.facts.latest = self.facts.latest.max(modified);
        if let Some(master) = place.master() {
            let empty = self.masters.entry(master.to_owned()).or_insert_with(|| Some(place.clone()));
            empty.take_if(|_| is_file);
        }
        // must-gather needs a working API.
        if place.short_path().starts_with("cluster-scoped-resources/") {
            self.facts.reached = self.facts.reached.max(Some(Milestone::Api));
        }
    }

    /// Whether it is surely a bundle, and not a folder of the user's in which a name happens to be the same.
    pub fn is_gathered(&self) -> bool {
        let facts = &self.facts;
        self.is_of_bootstrap() || facts.api_answered || facts.knows_validations || facts.own_address.is_some()
    }

    fn is_of_bootstrap(&self) -> bool {
        self.bootkube.is_some() || self.facts.began.is_some()
    }

    pub fn has_install_config(&self) -> bool {
        self.facts.site_files.contains_key(machines::INSTALL_CONFIG)
    }

    /// By the names under which the dialects will know them. A host without an address cannot be told from another.
    pub fn site_files(&self) -> impl Iterator<Item = (String, &SiteFile)> {
        let group = if self.facts.is_rendezvous { "control-plane" } else { "agent-host" };
        self.facts.site_files.iter().filter_map(move |(name, file)| match name.strip_prefix(hosts::GATHERED) {
            Some(rest) => Some((format!("{group}/{}/{rest}", self.facts.own_address?), file)),
            None => Some((name.clone(), file)),
        })
    }

    pub fn note_log(&mut self, place: &Place, lines: u64) {
        if place.short_path() == "bootstrap/journals/bootkube.log" {
            self.bootkube = Some((place.clone(), lines));
        }
    }

    /// The error says why the file is of no use.
    pub fn read(&mut self, place: &Place, part: Part, bytes: Vec<u8>) -> Result<(), String> {
        let sources = Sources::default();
        let file = sources.add(place.path().to_owned(), bytes);
        let reading = &mut Reading { place, file, facts: &mut self.facts };
        let mut each_document = |read: fn(&mut Reading<'_>, &Node)| {
            let parsed = yaml::parse(file);
            parsed.documents.iter().for_each(|document| read(reading, document));
            match parsed.defect {
                Some(_) => Err("it is not valid YAML or JSON, or is too large".to_owned()),
                None => Ok(()),
            }
        };
        match part {
            Part::ServiceRecord => return each_document(|reading, list| services::record(reading, list.items())),
            Part::ClusterConfig => return each_document(machines::cluster_config),
            // A request that timed out leaves nothing, or an error.
            Part::Resources if !file.text.contains("apiVersion") => {}
            Part::Resources => return each_document(resources::read),
            Part::Metadata => return each_document(assisted::metadata),
            Part::Addresses => return each_document(hosts::addresses),
            Part::Routes => return each_document(hosts::routes),
            Part::FailedUnits => services::failed_units(reading),
            Part::Sockets => machines::sockets(reading),
            Part::Network => machines::network(reading),
            Part::Certificate => machines::certificate(reading),
            Part::Manifest => reading.keep_text(file.name(), 0, &file.text),
            Part::StatusTable => assisted::table(reading),
            Part::Log => {}
        }
        Ok(())
    }

    /// `logged` is how far its logs say that it got. What is absent from a bundle that `is_damaged` says nothing.
    pub fn conclude(&mut self, logged: Option<Milestone>, is_damaged: bool) -> Vec<Statement> {
        let mut statements = std::mem::take(&mut self.facts.statements);
        self.facts.reached = self.facts.reached.max(logged);
        let facts = &self.facts;
        statements.extend(facts.no_route.clone().filter(|_| !facts.has_ipv6));
        // A single node has rebooted since, and keeps the bootstrap's own bundle within this one.
        let is_of_bootstrap = self.is_of_bootstrap() && !self.masters.contains_key("master");
        self.has_failed = is_of_bootstrap && facts.reached < Some(Milestone::Bootstrapped);
        let waited = facts.latest.zip(facts.bootstrapped).is_some_and(|(now, then)| now - then >= OPERATORS_TIME);
        self.is_early = is_of_bootstrap && !self.has_failed && !(waited && facts.api_answered);
        if !self.has_failed {
            return statements;
        }
        let about = |place: &Place, line, text: &str| Statement { place: place.clone(), line, text: text.to_owned() };
        statements.extend(self.bootkube.as_ref().map(|(place, lines)| match lines {
            // journalctl prints a heading, and "-- No entries --".
            0..=2 => about(place, *lines, "bootkube has logged next to nothing"),
            _ => about(place, *lines, "bootkube has not logged that it is complete"),
        }));
        statements.extend(self.certificate());
        statements.extend(facts.waits_for_masters.clone());
        statements.extend(facts.no_nodes.clone().filter(|_| facts.api_answered));
        if let Some(waiting) = facts.waits_for_masters.as_ref().filter(|_| !facts.api_answered && !is_damaged) {
            let silent = || about(&waiting.place, waiting.line, "the API gave no answer when the bundle was gathered");
            statements.push(facts.api_listens.clone().unwrap_or_else(silent));
        }
        for (master, place) in self.masters.iter().filter(|_| !is_damaged) {
            let text = format!("nothing could be gathered from the master at {master}");
            statements.extend(place.as_ref().map(|place| about(place, 0, &text)));
        }
        statements
    }

    /// A bundle may be gathered days later, so only the time at which the bootstrap began proves anything.
    fn certificate(&self) -> Option<Statement> {
        let (place, from, until) = self.facts.certificate.clone()?;
        let written = |time: OffsetDateTime| time.format(&Rfc3339).unwrap_or_default();
        let text = match (self.facts.began, self.facts.latest?) {
            (Some(began), _) if began > until => {
                format!(
                    "the certificates expired at {}, before the bootstrap began at {}",
                    written(until),
                    written(began)
                )
            }
            (Some(began), _) if began < from => {
                format!(
                    "the bootstrap began at {}, before its certificates were made at {}",
                    written(began),
                    written(from)
                )
            }
            (_, latest) if latest > until => {
                format!("the certificates expired at {}, before the bundle was gathered", written(until))
            }
            _ => format!("the installer's certificates were still valid, until {}", written(until)),
        };
        Some(Statement { place, line: 1, text })
    }
}
