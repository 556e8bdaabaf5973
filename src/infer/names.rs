//! The DNS names that the install needs, and what each resolves to.

use std::fmt::{self, Display};

use super::Install;
use crate::network::resolve::Answer;
use crate::policy::needs::NameNeed;
use crate::policy::releases::Holds;
use crate::site::Name;
use crate::site::cluster::Method;
use crate::source::{Span, Spanned};

#[derive(Debug)]
pub struct NeededName<'a> {
    pub need: &'a NameNeed,
    pub holds: Holds,
    /// For a wildcard, the domain under which it must answer.
    pub name: Name,
    pub wildcard: bool,
    /// A name that clients really ask for: `name`, or one under the wildcard.
    pub sample: Name,
    /// The setting that the name follows from.
    pub span: Span,
    /// For a wildcard, the answer for a name that no record could spell out.
    pub answer: Answer<'a>,
}

impl Display for NeededName<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}{}", if self.wildcard { "*." } else { "" }, self.name)
    }
}

pub(super) fn needed<'a>(install: &Install<'a>) -> Vec<NeededName<'a>> {
    let mut names: Vec<NeededName<'a>> = Vec::new();
    for need in install.needs.iter().flat_map(|needs| &needs.names) {
        let holds = install.holds(&need.when);
        let under_wildcard = need.name.strip_prefix("*.");
        let Some(Spanned { value: name, span }) = expand(install, under_wildcard.unwrap_or(&need.name)) else {
            continue;
        };
        let wildcard = under_wildcard.is_some();
        // A hub gives its single nodes a name server of their own for the internal name.
        let answers_itself =
            need.internal && install.method == Method::SingleNode && !install.site.fleet_clusters.is_empty();
        if !holds.ever() || answers_itself || names.iter().any(|other| other.name == name && other.wildcard == wildcard)
        {
            continue;
        }
        let any_name = if wildcard { name.child("any-route") } else { name.clone() };
        let sample = need.sample.as_ref().filter(|_| wildcard).map_or(any_name.clone(), |label| name.child(label));
        names.push(NeededName { need, holds, name, wildcard, sample, span, answer: install.dns.addresses(&any_name) });
    }
    names
}

pub(super) fn expand(install: &Install<'_>, pattern: &str) -> Option<Spanned<Name>> {
    let mut span = install.domain.as_ref().map(|domain| domain.span).or(install.cluster.map(|cluster| cluster.span))?;
    let mut name = String::new();
    let mut rest = pattern;
    while let Some((before, after)) = rest.split_once('{') {
        let (placeholder, after) = after.split_once('}')?;
        let value = match placeholder {
            "domain" => install.domain.as_ref()?,
            "base-domain" => install.cluster?.base_domain.as_ref()?,
            _ => &install.cluster?.names.iter().find(|(key, _)| *key == placeholder)?.1,
        };
        name.extend([before, &value.value]);
        (span, rest) = (value.span, after);
    }
    Some(span.holding(Name::new(&(name + rest))))
}
