//! What two clusters of one fleet both claim.

use std::fmt::Display;
use std::hash::Hash;

use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashMap};

use crate::finding::{Finding, Severity};
use crate::infer::Install;
use crate::rules::inventory::fleet::fleet;
use crate::site::Name;
use crate::site::fleet::FleetCluster;
use crate::source::{FileId, Sources, Span, Spanned, spelling};

/// Words in a path that mark its files as made up.
pub const SAMPLE_WORDS: [&str; 9] =
    ["example", "examples", "sample", "samples", "template", "templates", "testdata", "fixtures", "docs"];

pub struct Member<'a> {
    pub site: usize,
    sources: &'a Sources,
    pub fleet: &'a FleetCluster,
    pub name: &'a Spanned<String>,
    pub base_domain: Option<&'a Name>,
    pub lies_among_samples: bool,
    pub is_named_as_sample: bool,
}

/// The clusters among which a value must be unique.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum UniqueWithin {
    /// The kustomization that reaches them, or else the file that holds them.
    Hub(FileId),
    /// Nothing shows where they go. One that no kustomization lists beside others that are listed is retired.
    Anywhere { is_listed: bool },
}

pub struct Clash<'m, T> {
    pub first: &'m Member<'m>,
    pub later: &'m Member<'m>,
    pub values: Vec<SharedValue<T>>,
    /// They go to one hub.
    pub is_proven: bool,
}

pub struct SharedValue<T> {
    /// As the later cluster writes it.
    pub claim: Spanned<T>,
    /// Its place in the first.
    pub first: Span,
}

pub fn members<'a>(installs: &[Install<'a>]) -> Vec<Member<'a>> {
    let has_sample_word = |path: &str| path.split(['/', '-', '_', '.']).any(|word| SAMPLE_WORDS.contains(&word));
    let member = |(site, install): (usize, &Install<'a>)| {
        let (fleet, cluster) = (fleet(install)?, install.cluster?);
        let file = install.sources.file(fleet.span.file);
        Some(Member {
            site,
            sources: install.sources,
            fleet,
            name: cluster.name.as_ref()?,
            base_domain: cluster.base_domain.as_ref().map(|domain| &domain.value),
            lies_among_samples: has_sample_word(&file.path),
            is_named_as_sample: has_sample_word(file.name()),
        })
    };
    installs.iter().enumerate().filter_map(member).collect()
}

/// Holds each claim against the first of its value in each scope, so the work grows only with the claims.
pub fn clashes<'m, T: Clone + Eq + Hash>(
    claims: impl Iterator<Item = (&'m Member<'m>, Spanned<T>)>,
) -> Vec<Clash<'m, T>> {
    let mut firsts = FxHashMap::<(UniqueWithin, T), (&Member<'_>, Span)>::default();
    let mut found = IndexMap::<(usize, usize), Clash<'m, T>, FxBuildHasher>::default();
    for (later, claim) in claims {
        let anywhere =
            (!later.lies_among_samples).then_some(UniqueWithin::Anywhere { is_listed: !later.fleet.hubs.is_empty() });
        let mut rival = None;
        let stream = (later.fleet.hubs.is_empty() && !later.lies_among_samples).then_some(later.fleet.span.file);
        for scope in later.fleet.hubs.iter().copied().chain(stream).map(UniqueWithin::Hub).chain(anywhere) {
            let (first, span) = *firsts.entry((scope, claim.value.clone())).or_insert((later, claim.span));
            let is_one_hub = matches!(scope, UniqueWithin::Hub(_));
            // Overlays that take the value from one line of their base are alternatives.
            let is_inherited = || later.place(span) == later.place(claim.span);
            let are_rivals = || is_one_hub || !(first.is_variant_of(later) || is_inherited());
            if first.site != later.site && span != claim.span && are_rivals() {
                rival =
                    rival.or(Some((first, span, is_one_hub && !first.is_named_as_sample && !later.is_named_as_sample)));
            }
        }
        if let Some((first, span, is_proven)) = rival {
            let new = || Clash { first, later, values: Vec::new(), is_proven };
            found.entry((first.site, later.site)).or_insert_with(new).values.push(SharedValue { claim, first: span });
        }
    }
    found.into_values().collect()
}

impl Member<'_> {
    fn place(&self, span: Span) -> (Span, Vec<Span>) {
        (self.sources.written_at(span), self.sources.variables_behind(span))
    }

    pub fn is_variant_of(&self, other: &Self) -> bool {
        self.name.value == other.name.value
            && self.base_domain.zip(other.base_domain).is_none_or(|(own, other)| own == other)
    }
}

impl<T: Display> Clash<'_, T> {
    /// Under one name the second is a copy of the first, and all else that they share follows from that.
    pub fn has_two_names(&self) -> bool {
        self.first.name.value != self.later.name.value
    }

    pub fn finding(&self, severity: Severity, what: &str) -> Finding {
        let (first, later) = (&self.first.name.value, &self.later.name.value);
        let values = spelling::and_list(self.values.iter().map(|shared| &shared.claim.value));
        let labels = self.values.iter().take(3).flat_map(|shared| {
            [(shared.claim.span, format!("used in {later}")), (shared.first, format!("also used in {first}"))]
        });
        let message = format!("the clusters {first} and {later} both have {what} {values}");
        Finding::new(severity, message, self.values[0].claim.span, format!("used in {later}")).labels(labels)
    }
}
