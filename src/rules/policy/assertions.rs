//! The team's assertions, each of which is a rule of its own: `policy/<id>`.

use indexmap::IndexMap;
use rustc_hash::FxHashSet;
use serde_json::Value as Json;

use crate::finding::Finding;
use crate::infer::Install;
use crate::infer::overview::{SiteOverview, place_of};
use crate::policy::releases::Holds;
use crate::policy::team::expression::{Evaluator, Halt, Read, Value};
use crate::policy::team::{Assertion, Each};
use crate::rules::{self, Check, Checked, Rule};
use crate::source::{Error, Sources, Span};

const MOST_LABELS: usize = 6;

pub fn rule_of(assertion: &Assertion) -> Rule<'_> {
    let Assertion { id, severity, summary, explanation, .. } = assertion;
    Rule { id: &id.value, severity: *severity, summary, explanation, follows_from: &[], check: Check::ByPipeline }
}

pub fn require_new_ids(sources: &Sources, assertions: &[Assertion]) -> Result<(), Error> {
    let mut seen = FxHashSet::default();
    let mut ids = assertions.iter().map(|assertion| &assertion.id);
    match ids.find(|id| rules::find(&id.value).is_some() || !seen.insert(&id.value)) {
        Some(id) => Err(sources.error(id.span, format!("there is a rule `{}` already", id.value))),
        None => Ok(()),
    }
}

/// One site, as assertions see it.
pub struct Model<'i, 'a> {
    install: &'i Install<'a>,
    json: Json,
    unknown: FxHashSet<String>,
    site: Value,
}

pub enum Verdict {
    Judged(Vec<Finding>, Checked),
    /// The fault is in the assertion.
    Broken(Finding),
}

impl<'i, 'a> Model<'i, 'a> {
    pub fn of(install: &'i Install<'a>) -> Self {
        let overview = SiteOverview::of(install);
        let json = serde_json::to_value(&overview).expect("an overview is plain data");
        let unknown: FxHashSet<String> = overview.unknown.into_iter().collect();
        let site = Value::of_model(&json, "", &|pointer| unknown.contains(pointer)).expect("a site is an object");
        Self { install, json, unknown, site }
    }

    pub fn judge(&self, assertion: &Assertion) -> Verdict {
        match self.install.holds(&assertion.when) {
            Holds::Never => return Verdict::Judged(Vec::new(), Ok(())),
            Holds::Sometimes => return Verdict::Judged(Vec::new(), Err(not_given("release").into())),
            Holds::Always => {}
        }
        let mut evaluator = Evaluator::new(self.site.clone(), self.install.releases);
        let (items, mut unknown) = assertion.for_each.map_or((vec![None], None), |each| self.items(each));
        let mut findings = IndexMap::<String, Finding>::new();
        for item in items {
            let pointer = if let Some(Value::Object(object)) = &item { object.pointer.clone() } else { String::new() };
            evaluator.focus(item);
            match is_broken_by(assertion, &mut evaluator) {
                Ok(false) => {}
                Ok(true) => {
                    let labels = self.labels(&pointer, &evaluator.take_reads());
                    let message = assertion.message.fill(&mut evaluator);
                    let finding = findings.entry(message.clone()).or_insert_with(|| Finding {
                        help: assertion.help.as_ref().map(|help| help.fill(&mut evaluator)),
                        ..Finding::new(assertion.severity, message, labels[0].0, labels[0].1.clone())
                    });
                    // Room is kept for the assertion's own label.
                    let room = MOST_LABELS.saturating_sub(finding.labels.len());
                    *finding = finding.clone().labels(labels.into_iter().take(room));
                }
                Err((Halt::Unknown(field), _)) => unknown = Some(field),
                Err((Halt::Failed(why), span)) => return self.broken(assertion, span, &why),
                Err((Halt::OutOfSteps, span)) => return self.broken(assertion, span, "it takes too many steps"),
            }
        }
        let findings =
            findings.into_values().map(|finding| finding.label(assertion.that.span, "the policy asks for this"));
        Verdict::Judged(findings.collect(), unknown.map_or(Ok(()), |field| Err(not_given(&field).into())))
    }

    /// The items that are known, and the list's name if there may be more.
    fn items(&self, each: Each) -> (Vec<Option<Value>>, Option<String>) {
        let list = format!("{}s", each.variable());
        let is_unknown = |pointer: &str| self.unknown.contains(pointer);
        let items = self.json[&list].as_array().into_iter().flatten().enumerate();
        let items =
            items.map(|(index, item)| Value::of_model(item, &format!("/{list}/{index}"), &is_unknown)).collect();
        (items, is_unknown(&format!("/{list}")).then_some(list))
    }

    /// Never empty. The lines of the values that decided, with the item's own first.
    fn labels(&self, item: &str, reads: &[Read<'_>]) -> Vec<(Span, String)> {
        let is_own = |read: &&Read<'_>| {
            read.object.pointer.strip_prefix(item).is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
        };
        let label = |read: &Read<'_>| {
            let span = place_of(self.install, &format!("{}/{}", read.object.pointer, read.field))?;
            let value = Some(read.value.to_string()).filter(|value| !value.is_empty());
            Some((span, format!("`{}` is {}", read.field, value.as_deref().unwrap_or("not set"))))
        };
        let shown = || reads.iter().filter(|read| read.value.is_printable());
        let mut labels: Vec<_> = shown().filter(is_own).filter_map(label).take(MOST_LABELS).collect();
        if labels.is_empty() {
            let what = if item.is_empty() { "this site" } else { "this" };
            labels.push((
                place_of(self.install, item).unwrap_or(self.install.span),
                format!("{what} does not meet the policy"),
            ));
        }
        labels.extend(shown().filter(|read| !is_own(read)).filter_map(label).take(MOST_LABELS));
        labels
    }

    fn broken(&self, assertion: &Assertion, span: Span, why: &str) -> Verdict {
        let message =
            format!("the assertion `{}` cannot be evaluated: {why}", assertion.id.value.trim_start_matches("policy/"));
        let finding = Finding::error(message, span, "it was stopped here").label(self.install.span, "for this site");
        Verdict::Broken(finding.help("Nothing is known to meet it. Simplify the expression, or guard it with `if`."))
    }
}

fn is_broken_by<'e>(assertion: &'e Assertion, evaluator: &mut Evaluator<'e>) -> Result<bool, (Halt, Span)> {
    if let Some(guard) = &assertion.only_if
        && !evaluator.holds(&guard.value).map_err(|halt| (halt, guard.span))?
    {
        return Ok(false);
    }
    evaluator.holds(&assertion.that.value).map(|holds| !holds).map_err(|halt| (halt, assertion.that.span))
}

fn not_given(field: &str) -> String {
    format!("the files do not settle `{field}`")
}
