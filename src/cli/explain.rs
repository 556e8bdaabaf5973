//! `preshift explain`.

use super::{Outcome, Verdict, print, terminal};
use crate::report::reference;
use crate::rules;

#[derive(Debug, clap::Args)]
pub struct Arguments {
    /// A rule's id, such as lb/missing-member
    rule: String,
}

pub(super) fn run(arguments: &Arguments) -> Outcome {
    let rule = rules::find(&arguments.rule)
        .ok_or_else(|| rules::unknown(&arguments.rule, rules::all().map(|rule| rule.id)))?;
    print(|out| reference::explain(rule, terminal::width().min(100), out))?;
    Ok(Verdict::Passed)
}
