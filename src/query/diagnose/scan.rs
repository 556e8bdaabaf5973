//! What the logs and state files show, gathered in bounded memory.

use std::collections::BTreeMap;
use std::sync::{Arc, LazyLock};

use indexmap::IndexMap;
use regex::bytes::Regex;
use rustc_hash::{FxBuildHasher, FxHashMap};
use time::format_description::well_known::Rfc3339;
use time::{Duration, OffsetDateTime};

use super::layout::{Part, Place};
use super::matcher::{self, Matcher, Sign};
use super::quote;
use super::state::Bundle;
use crate::policy::signatures::{Milestone, Pattern, Signature};
use crate::source::files::archive::Problem;

/// A line goes on to the end if it is among this many last lines of its log, or in the last twentieth.
const LAST_LINES: u64 = 20;
/// A container that has stopped or gone quiet leaves a log that ends early. One that crashes is restarted within this.
const LAST_MINUTES: Duration = Duration::minutes(10);
/// The logs for which one signature is remembered. There is as much room again for each better kind of evidence.
const MOST_SIGHTINGS: usize = 100;

/// The installer appends every run to one log, and opens each with this.
const NEW_RUN: &[u8] = b"OpenShift Installer ";

/// How programs mark the error that ends them, and then any error.
static GRAVE: LazyLock<[Regex; 2]> = LazyLock::new(|| {
    [r"level=fatal|FATAL|fatal: |panic: |F\d{4} \d\d:\d\d", r"level=error|ERROR|[Ee]rror: |\[ALERT\]|\[emerg\]"]
        .map(matcher::constant)
});

/// The lines of one file that fit one signature.
#[derive(Debug)]
pub(super) struct Sighting {
    pub signature: &'static Signature,
    pub pattern: &'static Pattern,
    pub first_line: u64,
    pub last_line: u64,
    pub count: u64,
    /// The first of them, which is not masked yet.
    pub text: String,
    pub goes_on: bool,
    /// Of the last of them, in a container's log.
    pub last_time: Option<OffsetDateTime>,
    /// It is what a state file says, and no line of a log.
    pub is_state: bool,
}

/// The first line of a log that is marked as fatal, or else as an error.
#[derive(Debug)]
pub(super) struct GraveLine {
    /// Lower is graver.
    pub rank: usize,
    pub line: u64,
    /// It is not masked yet.
    pub text: String,
}

#[derive(Debug, Default)]
pub struct Scan {
    pub(super) lines: u64,
    pub(super) logs: u64,
    pub(super) states: u64,
    pub(super) problems: Vec<Problem>,
    /// In the order in which they were read.
    pub(super) sightings: Vec<(Arc<Place>, Sighting)>,
    /// By scope.
    pub(super) grave: IndexMap<String, (Arc<Place>, GraveLine)>,
    /// For each scope, the last line that shows each milestone, and its log.
    pub(super) reached: FxHashMap<String, BTreeMap<Milestone, (Arc<Place>, u64)>>,
    /// By their folders.
    pub(super) bundles: BTreeMap<String, Bundle>,
    counts: FxHashMap<&'static str, usize>,
    matcher: Matcher,
    log: Log,
}

/// The log that is being searched.
#[derive(Debug, Default)]
struct Log {
    line_ends: u64,
    has_open_line: bool,
    /// The line on which the installer's last run begins.
    last_run: u64,
    last_time: Option<OffsetDateTime>,
    sightings: IndexMap<&'static str, Sighting, FxBuildHasher>,
    reached: BTreeMap<Milestone, u64>,
    grave: Option<GraveLine>,
}

impl Log {
    fn search(&mut self, matcher: &mut Matcher, block: &[u8]) {
        let (mut counted, mut line) = (0, self.line_ends + 1);
        // The offset from which nothing shows that the install has got further.
        let mut open = 0;
        matcher.search(block, |start, text, (sign, pattern)| {
            (counted, line) = (start, line + line_ends(&block[counted..start]));
            match sign {
                Sign::Symptom(signature) => {
                    self.note(signature, pattern, line, text).last_time = time_of(&block[start..])
                }
                Sign::Reached(milestone) => {
                    self.reached.insert(milestone, line);
                    (self.grave, open) = (None, start);
                }
            }
        });
        let run = memchr::memmem::rfind(block, NEW_RUN);
        self.last_run = run.map_or(self.last_run, |at| self.line_ends + 1 + line_ends(&block[..at]));
        self.note_grave(block, open, self.grave.as_ref().map_or(GRAVE.len(), |grave| grave.rank));
        if self.grave.as_ref().is_some_and(|grave| grave.line < self.last_run) {
            self.note_grave(block, open.max(run.unwrap_or(0)), 1);
        }
        self.line_ends += line_ends(block);
        let last = matcher::line_around(block, block.len().saturating_sub(1));
        self.last_time = time_of(&block[last]).or(self.last_time);
        self.has_open_line = block.last().map_or(self.has_open_line, |&last| last != b'\n');
    }

    /// Takes the first line after `from` that has one of the `ranks` gravest marks.
    fn note_grave(&mut self, block: &[u8], from: usize, ranks: usize) {
        let mut marks = GRAVE[..ranks].iter().enumerate();
        if let Some((rank, at)) = marks.find_map(|(rank, mark)| Some((rank, mark.find_at(block, from)?.start()))) {
            let text = quote::kept(&matcher::unescaped(&block[matcher::line_around(block, at)]), 0);
            self.grave = Some(GraveLine { rank, line: self.line_ends + 1 + line_ends(&block[..at]), text });
        }
    }

    fn note(
        &mut self,
        signature: &'static Signature,
        pattern: &'static Pattern,
        line: u64,
        text: &str,
    ) -> &mut Sighting {
        let seen = self.sightings.entry(&signature.id).or_insert_with(|| {
            let text = quote::kept(text, pattern.find(&text.to_ascii_lowercase()).map_or(0, |found| found.start));
            let (first_line, last_line, last_time, goes_on, is_state) = (line, line, None, false, false);
            Sighting { signature, pattern, first_line, last_line, count: 1, text, goes_on, last_time, is_state }
        });
        seen.count += u64::from(seen.last_line != line);
        seen.last_line = line;
        seen
    }
}

fn line_ends(bytes: &[u8]) -> u64 {
    memchr::memchr_iter(b'\n', bytes).count() as u64
}

/// The time with which the kubelet opens each line of a container's log.
fn time_of(line: &[u8]) -> Option<OffsetDateTime> {
    const LONGEST: usize = 40;
    let word = line[..line.len().min(LONGEST)].split(|&byte| byte == b' ').next()?;
    OffsetDateTime::parse(str::from_utf8(word).ok().filter(|word| word.starts_with("20"))?, &Rfc3339).ok()
}

impl Scan {
    /// Takes the next lines of a log.
    pub(super) fn search(&mut self, block: &[u8]) {
        self.log.search(&mut self.matcher, &matcher::plain(block));
    }

    pub(super) fn end_log(&mut self, place: Place) {
        let (log, place) = (std::mem::take(&mut self.log), Arc::new(place));
        let lines = log.line_ends + u64::from(log.has_open_line);
        (self.logs, self.lines) = (self.logs + 1, self.lines + lines);
        self.note_member(&place, true);
        if let Some(bundle) = self.bundles.get_mut(place.scope()) {
            bundle.note_log(&place, lines);
            bundle.last_logged = bundle.last_logged.max(log.last_time);
        }
        for mut sighting in log.sightings.into_values() {
            // What the installer refused in an earlier run has usually been mended since.
            let is_mended = sighting.signature.until == Milestone::Started && sighting.last_line < log.last_run;
            sighting.goes_on = !is_mended && lines.saturating_sub(sighting.last_line) < LAST_LINES.max(lines / 20);
            self.keep(&place, sighting);
        }
        for (milestone, line) in log.reached {
            self.reached.entry(place.scope().to_owned()).or_default().insert(milestone, (place.clone(), line));
        }
        // Among the logs of a bundle, those of the services that do the installing say most.
        let order = |place: &Place, grave: &GraveLine| {
            (!["bootkube", "release-image"].iter().any(|name| place.short_path().contains(name)), grave.rank)
        };
        if let Some(grave) = log.grave
            && self.grave.get(place.scope()).is_none_or(|(other, known)| order(&place, &grave) < order(other, known))
        {
            self.grave.insert(place.scope().to_owned(), (place, grave));
        }
    }

    pub(super) fn read_state(&mut self, place: Place, part: Part, bytes: Vec<u8>) {
        self.states += 1;
        self.note_member(&place, true);
        let bundle = self.bundles.entry(place.scope().to_owned()).or_default();
        if let Err(reason) = bundle.read(&place, part, bytes) {
            self.problems.push(Problem { path: place.member.path, reason });
        }
    }

    pub(super) fn note_member(&mut self, place: &Place, is_file: bool) {
        if place.is_in_bundle() {
            self.bundles.entry(place.scope().to_owned()).or_default().note_member(place, is_file);
        }
    }

    /// Adds what the state of each bundle shows, now that all of it is known.
    pub(super) fn finished(mut self) -> Self {
        for (place, sighting) in &mut self.sightings {
            let end = self.bundles.get(place.scope()).and_then(|bundle| bundle.last_logged);
            sighting.goes_on &= end.zip(sighting.last_time).is_none_or(|(end, last)| end - last <= LAST_MINUTES);
        }
        let mut statements = Vec::new();
        for (root, bundle) in &mut self.bundles {
            let logged = self.reached.get(root).and_then(|reached| reached.keys().next_back().copied());
            statements.extend(bundle.conclude(logged, self.problems.iter().any(|it| root.starts_with(&it.path))));
        }
        for statement in statements {
            let (mut log, place) = (Log::default(), Arc::new(statement.place));
            log.search(&mut self.matcher, statement.text.replace(['\n', '\r'], " ").replace("\\n", " ").as_bytes());
            for sighting in log.sightings.into_values() {
                let (first_line, last_line) = (statement.line, statement.line);
                self.keep(&place, Sighting { first_line, last_line, goes_on: true, is_state: true, ..sighting });
            }
        }
        self
    }

    fn keep(&mut self, place: &Arc<Place>, sighting: Sighting) {
        let count = self.counts.entry(&sighting.signature.id).or_default();
        if *count < MOST_SIGHTINGS * (1 + usize::from(sighting.goes_on) + usize::from(sighting.is_state)) {
            *count += 1;
            self.sightings.push((place.clone(), sighting));
        }
    }

    pub(super) fn furthest(&self) -> Option<Milestone> {
        let logged = self.reached.values().flat_map(|reached| reached.keys().copied());
        logged.chain(self.bundles.values().filter_map(|bundle| bundle.facts.reached)).max()
    }

    /// The path itself, and each folder that it lies in, from the innermost.
    pub(super) fn scopes(path: &str) -> impl Iterator<Item = &str> {
        std::iter::once(path).chain(path.rmatch_indices('/').map(|(at, _)| &path[..=at]))
    }
}
