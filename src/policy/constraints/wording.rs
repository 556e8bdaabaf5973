//! Makes a finding of a row's texts, with what stands between braces filled in.

use super::document::Document;
use super::row::{Condition, Constraint, Merge};
use crate::finding::{Finding, Severity};
use crate::formats::url::{self, Url};
use crate::formats::values::dns_name::dns_name_fault;
use crate::policy::feature_gates;
use crate::site::install_config::Field;
use crate::source::Span;
use crate::source::spelling::{and_list, nearest, or_list};

/// A field that does not meet a row's condition.
#[derive(Clone, Copy)]
pub(super) struct Failure<'a> {
    /// What `each` found.
    pub place: Field<'a>,
    /// The path that led from there to the field.
    pub path: &'a str,
    pub field: Field<'a>,
    /// The earlier field with the same value, where they must be unique.
    pub twin: Option<Span>,
}

pub(super) struct Wording<'w, 'a> {
    document: &'w Document<'a>,
    row: &'a Constraint,
    /// Never empty.
    failures: &'w [Failure<'a>],
    pub missing: Vec<&'a str>,
    present: Option<&'a str>,
}

impl<'w, 'a> Wording<'w, 'a> {
    pub fn new(document: &'w Document<'a>, row: &'a Constraint, failures: &'w [Failure<'a>]) -> Self {
        let needed =
            if let Condition::Requires(paths) | Condition::Together(paths) = &row.check { &paths[..] } else { &[] };
        let those = |has| {
            let paths = needed.iter().filter(move |path| document.has(failures[0].place, path) == Some(has));
            paths.map(|path| path.trim_start_matches(['/', '~', '.']))
        };
        Self { document, row, failures, missing: those(false).collect(), present: those(true).next() }
    }

    pub fn finding(&self, severity: Severity) -> Finding {
        let (row, first) = (self.row, self.failures[0]);
        let span = |failure: &Failure<'_>| if row.on_key { failure.field.key } else { failure.field.span() };
        let label = row.label.as_deref().unwrap_or(match row.check {
            Condition::Requires(_) | Condition::Together(_) => "absent or empty here",
            Condition::Unique => "again here",
            _ if first.field.is_set() => "set here",
            _ => "`{field}` belongs here",
        });
        let others = row.labels.iter().flat_map(|(path, text)| {
            self.document.find(first.place, path).into_iter().map(move |field| (field.span(), text))
        });
        let outcome = row.outcome.as_deref().or(self.document.outcome.filter(|_| row.severity.is_none()));
        let help: Vec<_> = outcome.into_iter().chain([row.help.as_str()]).map(|text| self.fill(text)).collect();
        let finding = Finding::new(severity, self.fill(&row.message), span(&first), self.fill(label))
            .label(first.twin, "first here")
            .labels(self.failures.iter().map(|failure| (span(failure), "and here")))
            .labels(others)
            .help(help.join(" "));
        if row.merge == Some(Merge::Alike) { finding.merging() } else { finding }
    }

    /// Braces around anything but a known word stay as they are.
    fn fill(&self, text: &'a str) -> String {
        let mut parts = text.split('{');
        let head = parts.next().unwrap_or_default().to_owned();
        parts.fold(head, |filled, part| {
            match part.split_once('}').and_then(|(word, rest)| Some((self.word(word)?, rest))) {
                Some((word, rest)) => filled + &word + rest,
                None => filled + "{" + part,
            }
        })
    }

    fn word(&self, word: &'a str) -> Option<String> {
        let Failure { place, path, field, .. } = self.failures[0];
        let text = field.text().unwrap_or_default();
        let is_several = self.missing.len() > 1 || self.failures.len() > 1;
        Some(match (word, &self.row.check) {
            ("value", _) => self.shown(field),
            ("length", _) => text.len().to_string(),
            ("why-no-name", _) => dns_name_fault(text).to_owned(),
            ("field", _) => and_list(self.failures.iter().map(|failure| failure.field.name)),
            ("path", _) => path.replace("[]", ""),
            ("platform", _) => self.document.platform()?.name.to_owned(),
            ("releases", _) => self.row.when.releases.to_string(),
            ("missing", _) if self.document.host_variables.is_some() => and_list(&self.missing),
            ("missing", _) => and_list(self.missing.iter().map(|path| format!("`{path}`"))),
            ("present", _) => self.present?.to_owned(),
            ("is", _) => if is_several { "are" } else { "is" }.to_owned(),
            ("it", _) => if is_several { "them" } else { "it" }.to_owned(),
            ("allowed", Condition::OnlyOn(platforms)) => platforms.to_string(),
            ("allowed", Condition::OneOf(values)) => or_list(values),
            ("gate", Condition::FeatureGate(name)) => name.clone(),
            ("advice", Condition::FeatureGate(name)) => {
                let off = self.document.gate_off(name, self.row.when.releases)?;
                feature_gates::advice(name, self.document.install_config?, off)
            }
            ("advice", Condition::OneOf(values)) => match nearest(text, values.iter().map(String::as_str)) {
                Some(meant) => format!("did you mean `{meant}`?"),
                None => format!("use {}", or_list(values)),
            },
            _ => self.shown(*self.document.find(place, word.strip_prefix("value:")?).first()?),
        })
    }

    /// A value in a form that may be printed.
    fn shown(&self, field: Field<'_>) -> String {
        let (text, span) = (field.text().unwrap_or_default(), field.span());
        let overlaps = |secret: &std::ops::Range<usize>| secret.start < span.range().end && span.start() < secret.end;
        match self.document.sources.file(span.file).secrets().iter().any(overlaps) {
            true => "(not shown)".to_owned(),
            false if url::has_scheme(text) => Url::new(text).without_login(),
            false => text.to_owned(),
        }
    }
}
