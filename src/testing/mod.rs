//! Sites for tests: start from a correct example, make one mistake, and see what is said.

pub mod certificates;
mod exports;
mod files;
mod network;
mod repairs;
pub mod workbook;

use std::collections::BTreeMap;
use std::fmt::Write;
use std::path::Path;
use std::rc::Rc;

use time::OffsetDateTime;
use time::macros::datetime;

use crate::check::{self, Report, ReportedFinding, Request, Session, Workspace};
use crate::finding::Severity;
use crate::infer::Install;
use crate::settings::{Phase, Stated};
use crate::site::Facts;
use crate::source::files::Overlay;

/// The clock of every test.
pub const NOW: OffsetDateTime = datetime!(2027-01-15 12:00 UTC);

const POLICY: &str = "policy.toml";

/// Files in memory, and how to check them.
#[derive(Clone, Debug, Default)]
pub struct Lab {
    files: BTreeMap<String, Vec<u8>>,
    stated: Stated,
    hours_later: i64,
    variables: Vec<String>,
    tracked: Vec<String>,
    pub observed: Option<Observer>,
}

/// Says what `--live` would have seen of an install.
#[derive(Clone)]
pub struct Observer(pub Rc<dyn Fn(&Install<'_>) -> Facts>);

impl std::fmt::Debug for Observer {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("Observer")
    }
}

impl Lab {
    pub fn empty() -> Self {
        Self::default()
    }

    /// The files of `examples/<name>`.
    pub fn example(name: &str) -> Self {
        let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("examples").join(name);
        let walk = ignore::WalkBuilder::new(&root).standard_filters(false).build().map(Result::unwrap);
        let files = walk.filter(|entry| entry.path().is_file()).map(|entry| {
            (
                entry.path().strip_prefix(&root).unwrap().to_str().unwrap().to_owned(),
                std::fs::read(entry.path()).unwrap(),
            )
        });
        Self { files: files.collect(), ..Self::default() }
    }

    /// `examples/upi-dnsmasq` on 4.18.
    pub fn dnsmasq() -> Self {
        Self::example("upi-dnsmasq").release("4.18")
    }

    /// `examples/upi-bind` on 4.18.
    pub fn bind() -> Self {
        Self::example("upi-bind").release("4.18")
    }

    pub fn release(mut self, release: &str) -> Self {
        self.stated.release = Some(release.parse().unwrap());
        self
    }

    pub fn any_release(mut self) -> Self {
        self.stated.release = None;
        self
    }

    pub fn phase(mut self, phase: Phase) -> Self {
        self.stated.phase = Some(phase);
        self
    }

    pub fn hours_later(self, hours_later: i64) -> Self {
        Self { hours_later, ..self }
    }

    /// As `-e`.
    pub fn variable(mut self, argument: &str) -> Self {
        self.variables.push(argument.to_owned());
        self
    }

    /// Git tracks this file.
    pub fn tracked(mut self, path: &str) -> Self {
        self.tracked.push(path.to_owned());
        self
    }

    /// As `--policy`, with the text of the file, which is called `policy.toml`.
    pub fn policy(self, text: &str) -> Self {
        self.write(POLICY, text)
    }

    pub fn write(mut self, path: &str, content: impl Into<Vec<u8>>) -> Self {
        self.files.insert(path.to_owned(), content.into());
        self
    }

    #[track_caller]
    pub fn append(self, path: &str, text: &str) -> Self {
        let text = self.read(path) + text;
        self.write(path, text)
    }

    /// Replaces the first occurrence, which must exist.
    #[track_caller]
    pub fn replace(self, path: &str, old: &str, new: &str) -> Self {
        let text = self.holding(path, old).replacen(old, new, 1);
        self.write(path, text)
    }

    #[track_caller]
    pub fn replace_all(self, path: &str, old: &str, new: &str) -> Self {
        let text = self.holding(path, old).replace(old, new);
        self.write(path, text)
    }

    /// Drops every line that holds `text`.
    #[track_caller]
    pub fn drop_lines(self, path: &str, text: &str) -> Self {
        let kept: String = self.holding(path, text).split_inclusive('\n').filter(|line| !line.contains(text)).collect();
        self.write(path, kept)
    }

    /// Removes a file, or a folder with all that it holds.
    #[track_caller]
    pub fn remove(mut self, path: &str) -> Self {
        let before = self.files.len();
        self.files.retain(|file, _| !Path::new(file).starts_with(path));
        assert!(self.files.len() < before, "there is no {path}");
        self
    }

    /// Adds another lab's files under a folder.
    pub fn with(mut self, folder: &str, other: Self) -> Self {
        self.files.extend(other.files.into_iter().map(|(path, bytes)| (format!("{folder}/{path}"), bytes)));
        self
    }

    #[track_caller]
    pub fn bytes(&self, path: &str) -> &[u8] {
        self.files.get(path).unwrap_or_else(|| panic!("there is no {path}"))
    }

    #[track_caller]
    pub fn read(&self, path: &str) -> String {
        String::from_utf8(self.bytes(path).to_vec()).unwrap()
    }

    fn inputs(&self) -> (Overlay<'static>, Request) {
        let mut files = Overlay::default().with(".git/index", git_index(&self.tracked));
        for (path, bytes) in &self.files {
            files = files.with(path, bytes.clone());
        }
        let request = Request {
            paths: vec![".".into()],
            policies: self.files.contains_key(POLICY).then(|| POLICY.into()).into_iter().collect(),
            stated: self.stated.clone(),
            variables: self.variables.clone(),
            now: Some(NOW + time::Duration::hours(self.hours_later)),
            ..Request::default()
        };
        (files, request)
    }

    pub fn workspace<R>(&self, look: impl FnOnce(&Workspace<'_>) -> R) -> R {
        let (files, request) = self.inputs();
        let session = Session::new(&files);
        let mut workspace = session.load_any(&request).unwrap();
        if let Some(Observer(observe)) = &self.observed {
            workspace.observed =
                workspace.installs(&workspace.grouping()).iter().map(|install| observe(install)).collect();
        }
        look(&workspace)
    }

    /// Looks at what was understood of the lab's only site.
    #[track_caller]
    pub fn install<R>(&self, look: impl FnOnce(&Install<'_>) -> R) -> R {
        self.workspace(|workspace| {
            let installs = workspace.installs(&workspace.grouping());
            assert_eq!(installs.len(), 1, "the files should form one site");
            look(&installs[0])
        })
    }

    pub fn check(&self) -> Report {
        self.workspace(check::check)
    }

    /// Asserts that the rule reports an error that says each of `words`, and returns it.
    #[track_caller]
    pub fn errs(&self, rule: &str, words: &[&str]) -> ReportedFinding {
        self.reports(Severity::Error, rule, words)
    }

    #[track_caller]
    pub fn warns(&self, rule: &str, words: &[&str]) -> ReportedFinding {
        self.reports(Severity::Warning, rule, words)
    }

    #[track_caller]
    pub fn notes(&self, rule: &str, words: &[&str]) -> ReportedFinding {
        self.reports(Severity::Note, rule, words)
    }

    /// Asserts that this rule runs on the files, and reports nothing.
    #[track_caller]
    pub fn is_quiet(&self, rule: &str) {
        assert!(
            crate::rules::find(rule).is_some()
                || self.workspace(|workspace| workspace.selectable().any(|names| names[0] == rule)),
            "there is no rule {rule}"
        );
        let report = self.check();
        assert!(!report.files.is_empty(), "no file was recognised");
        let skipped = report.not_checked.iter().find(|skipped| skipped.rule == rule);
        assert!(skipped.is_none(), "{rule} did not run: {skipped:?}");
        assert!(
            report.findings.iter().all(|finding| finding.rule != rule && finding.code != Some(rule)),
            "{rule} should be quiet:\n{}",
            describe(&report)
        );
    }

    /// Asserts that there is no error and no warning.
    #[track_caller]
    pub fn is_clean(&self) {
        self.finds_only(&[]);
    }

    /// Asserts that the errors and warnings are of exactly these rules, one each, in any order.
    #[track_caller]
    pub fn finds_only(&self, rules: &[&str]) {
        let report = self.check();
        assert!(!report.files.is_empty(), "no file was recognised");
        let loud = report.findings.iter().filter(|finding| finding.severity > Severity::Note);
        let (mut found, mut wanted) = (loud.map(|finding| finding.rule.as_str()).collect::<Vec<_>>(), rules.to_vec());
        found.sort_unstable();
        wanted.sort_unstable();
        assert_eq!(found, wanted, "\n{}", describe(&report));
    }

    /// Asserts that the rule is listed as not checked, for a reason that holds `words`.
    #[track_caller]
    pub fn skips(&self, rule: &str, words: &str) {
        let report = self.check();
        let is_listed = report.not_checked.iter().any(|skipped| skipped.rule == rule && skipped.reason.contains(words));
        assert!(is_listed, "{rule} should be skipped for {words:?}: {:#?}", report.not_checked);
    }

    /// Asserts that the rule reports nothing, and says that it could not decide for a reason that holds `words`.
    #[track_caller]
    pub fn abstains(&self, rule: &str, words: &str) {
        self.skips(rule, words);
        let report = self.check();
        assert!(report.findings.iter().all(|finding| finding.rule != rule), "\n{}", describe(&report));
    }

    #[track_caller]
    fn reports(&self, severity: Severity, rule: &str, words: &[&str]) -> ReportedFinding {
        let mut report = self.check();
        let found = report.findings.iter().position(|finding| {
            (finding.rule == rule || finding.code == Some(rule))
                && finding.severity == severity
                && words.iter().all(|word| spell_out(finding).contains(word))
        });
        let Some(index) = found else {
            panic!("no {} of {rule} says {words:?}:\n{}", severity.name(), describe(&report))
        };
        report.findings.swap_remove(index)
    }

    #[track_caller]
    fn holding(&self, path: &str, text: &str) -> String {
        let content = self.read(path);
        assert!(content.contains(text), "{path} has no {text:?}");
        content
    }
}

/// Version 2, with nothing but the paths filled in.
fn git_index(paths: &[String]) -> Vec<u8> {
    let mut index = [b"DIRC\0\0\0\x02".as_slice(), &(paths.len() as u32).to_be_bytes()].concat();
    for path in paths {
        let entry = [[0; 60].as_slice(), &(path.len() as u16).to_be_bytes(), path.as_bytes()].concat();
        index.extend(entry.iter().chain(&[0; 8][entry.len() % 8..]));
    }
    index
}

/// The message, the help, and each label as `path:line: text`.
fn spell_out(finding: &ReportedFinding) -> String {
    let mut text = format!("{} {}: {}\n", finding.severity.name(), finding.rule, finding.message);
    for label in &finding.labels {
        writeln!(text, "    {}:{}: {}", label.path, label.line, label.text).unwrap();
    }
    finding.help.iter().fold(text, |text, help| format!("{text}    help: {help}\n"))
}

fn describe(report: &Report) -> String {
    report.findings.iter().map(spell_out).collect()
}
