//! `[[assert]]`: a condition that every site, or each of its nodes, must meet.

use serde::Deserialize;

use super::expression::{Compiler, Evaluator, Expression, Mistake};
use super::text::{Text, fault_in};
use crate::finding::Severity;
use crate::policy::When;
use crate::source::{Error, File, Span, Spanned};

#[derive(Debug)]
pub struct Assertion {
    /// That of its rule: `policy/<id>`.
    pub id: Spanned<String>,
    pub summary: String,
    pub explanation: String,
    pub for_each: Option<Each>,
    pub when: When,
    /// What does not meet this is passed over.
    pub only_if: Option<Spanned<Expression>>,
    pub that: Spanned<Expression>,
    pub severity: Severity,
    pub message: Sentence,
    pub help: Option<Sentence>,
}

#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Each {
    Node,
    Name,
    Service,
    Certificate,
}

/// Text with `{expressions}` in it.
#[derive(Debug)]
pub struct Sentence(Vec<(String, Option<Expression>)>);

#[derive(Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(super) struct Written {
    id: Text,
    description: Option<String>,
    for_each: Option<Each>,
    #[serde(default)]
    when: When,
    #[serde(rename = "if")]
    only_if: Option<Text>,
    that: Text,
    severity: Option<Severity>,
    message: Text,
    help: Option<Text>,
}

impl Each {
    pub fn variable(self) -> &'static str {
        match self {
            Self::Node => "node",
            Self::Name => "name",
            Self::Service => "service",
            Self::Certificate => "certificate",
        }
    }
}

impl Written {
    pub(super) fn compile(self, file: &File) -> Result<Assertion, Error> {
        let item = self.for_each.map(Each::variable);
        let located = |text: &Text, mistake: Mistake| fault_in(file, text, mistake.offset, &mistake.message);
        let condition = |text: &Text| match Compiler::new(text.get_ref(), item).condition() {
            Ok(expression) => Ok(first_line(file, text).holding(expression)),
            Err(mistake) => Err(located(text, mistake)),
        };
        let sentence = |text: &Text| Sentence::compile(text.get_ref(), item).map_err(|mistake| located(text, mistake));
        let line = file.position(self.id.span().start).line;
        Ok(Assertion {
            only_if: self.only_if.as_ref().map(condition).transpose()?,
            that: condition(&self.that)?,
            message: sentence(&self.message)?,
            help: self.help.as_ref().map(sentence).transpose()?,
            id: file.span(self.id.span()).holding(format!("policy/{}", self.id)),
            summary: self.description.unwrap_or_else(|| format!("The assertion `{}` does not hold.", self.id)),
            explanation: format!("An assertion of the team's own policy, at {}:{line}.", file.path),
            for_each: self.for_each,
            when: self.when,
            severity: self.severity.unwrap_or(Severity::Error),
        })
    }
}

/// A report shows one line of a label, which should not be just the opening quotes.
fn first_line(file: &File, text: &Text) -> Span {
    let whole = file.span(text.span());
    let line = file.slice(whole).lines().map(str::trim).find(|line| !line.trim_matches(['"', '\'', '\\']).is_empty());
    line.map_or(whole, |line| file.span_of(line))
}

impl Sentence {
    fn compile(text: &str, item: Option<&str>) -> Result<Self, Mistake> {
        let literal = |words: &str| words.replace("}}", "}");
        let (mut parts, mut rest) = (Vec::new(), text.trim_end());
        while let Some((before, after)) = rest.split_once('{') {
            if let Some(after) = after.strip_prefix('{') {
                parts.push((literal(before) + "{", None));
                rest = after;
                continue;
            }
            let start = text.trim_end().len() - after.len();
            let unclosed =
                || Mistake { offset: start - 1, message: "this `{` is not closed; write `{{` for a brace".into() };
            let (source, after) = after.split_once('}').ok_or_else(unclosed)?;
            let shifted = |mistake: Mistake| Mistake { offset: start + mistake.offset, ..mistake };
            parts.push((literal(before), Some(Compiler::new(source, item).printable().map_err(shifted)?)));
            rest = after;
        }
        parts.push((literal(rest), None));
        Ok(Self(parts))
    }

    pub fn fill<'e>(&'e self, evaluator: &mut Evaluator<'e>) -> String {
        let mut filled = String::new();
        for (words, expression) in &self.0 {
            let shown = expression.as_ref().map(|expression| evaluator.shown(expression));
            filled.extend([words.as_str(), shown.as_deref().unwrap_or_default()]);
        }
        filled
    }
}
