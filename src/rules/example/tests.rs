//! Runs each rule's example. An entry of `<family>/examples.toml` is a table under the rule's id:
//!
//! | Key | Meaning |
//! |---|---|
//! | `site` | The folder of `examples/` to start from. One with an install-config.yaml is checked as 4.18. |
//! | `remove`, `add` | Paths to take out of the site, and to copy in from `tests/fixtures/rule-examples/`. |
//! | `setup.FILE` | Lines to append, which the documentation does not show. |
//! | `tracked` | Files that git tracks. |
//! | `given.FILE`, `broken.FILE`, `mended.FILE` | Whole lines, which it shows. A line of `...` stands for others. |
//! | `replaces.FILE` | The site's lines that those stand for, if they are neither the broken nor the mended ones. |
//! | `abstains` | Words of the reason, for a rule that can never pass the mended input. |
//! | `still-notes` | The rule reports a status, so the mended input gets another note from it. |
//!
//! Lines that the site does not have are appended. A line `@NAME` stands for that fixture. In the place of lines,
//! `{ shown = "A sentence.", text = "lines" }` shows the sentence; without `text` the file is absent, and with
//! `unreadable = true` it cannot be read. In the place of a file, `command` is a command line, and `network` is as
//! [`Lab::live`] takes it.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;
use std::fs;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::{Path, PathBuf};

use clap::ValueEnum;
use rayon::prelude::*;
use serde::Deserialize;

use crate::check::{Report, ReportedFinding};
use crate::finding::Severity;
use crate::rules;
use crate::settings::Phase;
use crate::testing::Lab;

const SKIP: &str = "...\n";

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
struct Entry {
    site: Option<String>,
    remove: Vec<String>,
    add: Vec<String>,
    setup: BTreeMap<String, String>,
    tracked: Vec<String>,
    given: BTreeMap<String, Input>,
    broken: BTreeMap<String, Input>,
    mended: BTreeMap<String, Input>,
    replaces: BTreeMap<String, String>,
    abstains: Option<String>,
    still_notes: bool,
}

#[derive(Deserialize)]
#[serde(untagged)]
enum Input {
    Lines(String),
    Described {
        text: Option<String>,
        #[serde(default)]
        unreadable: bool,
    },
}

impl Input {
    fn text(&self) -> Option<String> {
        match self {
            Self::Lines(text) => Some(with_fixtures(text)),
            Self::Described { text, .. } => text.as_deref().map(with_fixtures),
        }
    }
}

impl Entry {
    fn check(&self, side: &BTreeMap<String, Input>) -> Report {
        let mut lab = self.site();
        for (path, input) in self.given.iter().chain(side) {
            lab = match (path.as_str(), input.text()) {
                ("command", Some(line)) => run_as(lab, &line),
                ("network", Some(lines)) => {
                    let served = lines.lines().filter_map(|line| line.split_once("-> certificate "));
                    let served: Vec<(&str, String)> = served.map(|(_, name)| (name, fixture(name))).collect();
                    lab.live_with_certificates(
                        &lines,
                        &Vec::from_iter(served.iter().map(|(name, pem)| (*name, &**pem))),
                    )
                }
                (_, Some(lines)) => self.edit(lab, path, &lines),
                (_, None) if lab.has(path) => lab.remove(path),
                (_, None) => lab,
            };
        }
        match side.iter().find(|(_, input)| matches!(input, Input::Described { unreadable: true, .. })) {
            Some((path, _)) => lab.check_with_unreadable(path),
            None => lab.check(),
        }
    }

    fn site(&self) -> Lab {
        let mut lab = self.site.as_deref().map_or_else(Lab::empty, Lab::example);
        if lab.has("install-config.yaml") {
            lab = lab.release("4.18");
        }
        lab = self.remove.iter().fold(lab, |lab, path| lab.remove(path));
        lab = self.add.iter().fold(lab, |lab, path| lab.write(path, fixture(path)));
        lab = self.tracked.iter().fold(lab, |lab, path| lab.tracked(path));
        self.setup.iter().fold(lab, |lab, (path, lines)| {
            let text = text_of(&lab, path) + &with_fixtures(lines);
            lab.write(path, text)
        })
    }

    /// Puts each run of lines in the place of the longest of its forms that the file has.
    fn edit(&self, lab: Lab, path: &str, lines: &str) -> Lab {
        let forms = [&self.given, &self.broken, &self.mended].map(|side| side.get(path).and_then(Input::text));
        let (mut text, mut done) = (format!("\n{}", text_of(&lab, path)), 0);
        for (index, run) in lines.split(SKIP).enumerate() {
            let own = forms.iter().flatten().filter_map(|form| form.split(SKIP).nth(index));
            let place = |form: &str| Some((done + text[done..].find(&format!("\n{form}"))? + 1, form.len()));
            let found = own.filter_map(place).max_by_key(|&(_, length)| length);
            let (start, length) = found.or_else(|| place(self.replaces.get(path)?)).unwrap_or((text.len(), 0));
            text.replace_range(start..start + length, run);
            done = start + run.len() - 1;
        }
        lab.write(path, &text[1..])
    }

    /// The rule's finding on the broken input, once the mended one has passed.
    fn run(&self, id: &str) -> Result<String, String> {
        let (broken, mended) = (self.check(&self.broken), self.check(&self.mended));
        let all = |report: &Report| report.findings.iter().map(spell_out).collect::<String>();
        let finding = broken.findings.iter().find(|finding| finding.rule == id);
        let finding = finding.ok_or_else(|| format!("the broken input gives only:\n{}", all(&broken)))?;
        let is_new_status = |other: &ReportedFinding| {
            self.still_notes && other.severity == Severity::Note && other.message != finding.message
        };
        let is_left = |other: &ReportedFinding| other.rule == id && !is_new_status(other);
        if mended.files.is_empty() || mended.findings.iter().any(|it| is_left(it) || it.severity == Severity::Error) {
            return Err(format!("the mended input gives:\n{}", all(&mended)));
        }
        match (mended.not_checked.iter().find(|skipped| skipped.rule == id), &self.abstains) {
            (None, None) => Ok(spell_out(finding)),
            (Some(skipped), Some(words)) if skipped.reason.contains(words) => Ok(spell_out(finding)),
            (skipped, words) => Err(format!("on the mended input it abstains for {skipped:?}, not {words:?}")),
        }
    }
}

fn run_as(mut lab: Lab, command: &str) -> Lab {
    let words: Vec<&str> = command.strip_prefix("preshift check").unwrap().split_whitespace().collect();
    for option in words.chunks(2) {
        lab = match *option {
            ["--openshift-version", release] => lab.release(release),
            ["--phase", phase] => lab.phase(Phase::from_str(phase, false).unwrap()),
            _ => panic!("an example cannot take {option:?}"),
        };
    }
    lab
}

fn in_repository(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

fn fixture(name: &str) -> String {
    let path = in_repository("tests/fixtures/rule-examples").join(name);
    fs::read_to_string(path).unwrap_or_else(|error| panic!("{name}: {error}"))
}

/// A fixture takes the indentation of the line that names it.
fn with_fixtures(text: &str) -> String {
    let expand = |line: &str| match line.split_once('@') {
        Some((indent, name)) if indent.trim().is_empty() => {
            fixture(name.trim_end()).lines().flat_map(|line| [indent, line, "\n"]).collect()
        }
        _ => line.to_owned(),
    };
    text.split_inclusive('\n').map(expand).collect()
}

fn text_of(lab: &Lab, path: &str) -> String {
    if lab.has(path) { lab.read(path) } else { String::new() }
}

fn spell_out(finding: &ReportedFinding) -> String {
    let code = finding.code.map(|code| format!(" [{code}]")).unwrap_or_default();
    let mut text = format!("{} {}{code}: {}\n", finding.severity.name(), finding.rule, finding.message);
    for label in &finding.labels {
        let end_line = if label.end_line == label.line { String::new() } else { format!("{}:", label.end_line) };
        let place = format!("{}:{}:{}-{end_line}{}", label.path, label.line, label.column, label.end_column);
        let marked = &label.excerpt.line[label.excerpt.marked.clone()];
        writeln!(text, "    {place} «{marked}» {}", label.text).unwrap();
    }
    finding.help.iter().fold(text, |text, help| format!("{text}    help: {}\n", help.replace('\n', "\n          ")))
}

fn family_of(id: &str) -> &str {
    id.split('/').next().unwrap()
}

#[test]
fn every_rule_has_an_example_and_every_example_a_rule() {
    let (examples, ids) = (super::all(), rules::all().map(|rule| rule.id).collect::<BTreeSet<_>>());
    let examples: BTreeSet<&str> = examples.keys().map(String::as_str).collect();
    assert_eq!(ids.symmetric_difference(&examples).collect::<Vec<_>>(), [] as [&&str; 0]);
}

#[test]
fn every_example_breaks_its_rule_and_mends_it() {
    let mut entries = BTreeMap::<String, Entry>::new();
    for family in rules::all().map(|rule| family_of(rule.id)).collect::<BTreeSet<_>>() {
        let text = fs::read_to_string(in_repository(&format!("src/rules/{family}/examples.toml"))).unwrap();
        let own: BTreeMap<String, Entry> = toml::from_str(&text).unwrap_or_else(|error| panic!("{family}: {error}"));
        assert!(own.keys().all(|id| family_of(id) == family), "{family} holds another family's example");
        entries.extend(own);
    }
    let run = |id, entry: &Entry| catch_unwind(AssertUnwindSafe(|| entry.run(id))).unwrap_or(Err("it panics".into()));
    let outcomes: Vec<_> = entries.par_iter().map(|(id, entry)| (id, run(id, entry))).collect();

    let (mut failures, mut findings) = (Vec::new(), BTreeMap::<&str, Vec<String>>::new());
    for (id, outcome) in outcomes {
        match outcome {
            Ok(finding) => findings.entry(family_of(id)).or_default().push(finding),
            Err(failure) => failures.push(format!("{id}: {failure}")),
        }
    }
    for (family, findings) in findings {
        let compare = || insta::assert_snapshot!(family, findings.join("\n"), "the finding of each rule's example");
        failures.extend(catch_unwind(compare).err().map(|_| format!("{family}: the snapshot differs")));
    }
    assert!(failures.is_empty(), "\n{}", failures.join("\n"));
}
