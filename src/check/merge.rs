//! Makes one finding of those that say the same of several places.

use rustc_hash::FxHashMap;

use super::Raised;
use crate::finding::{Effect, Label, Merge};

const FEWEST_COPIES: usize = 3;
/// So that no copy falls past the labels that a report shows.
const MOST_COPIES: usize = 8;

/// The first of each kind stays, and gains the places, subjects and repairs of the others.
pub fn like_findings(mut raised: Vec<Raised<'_>>) -> impl Iterator<Item = Raised<'_>> {
    let mut alike = FxHashMap::<_, Vec<usize>>::default();
    for (index, Raised { rule, site, finding }) in raised.iter().enumerate() {
        let file = Some(finding.labels[0].span.file);
        let is_refusal = rule.id == Effect::Refused.rule();
        let (wording, file) = match finding.merge {
            Merge::Never => continue,
            Merge::Copies if is_refusal => continue,
            Merge::Cause(_) => (None, file),
            // Each file that a program refuses keeps its own finding.
            Merge::Repeats | Merge::Copies => (Some((finding.code, &finding.message)), file.filter(|_| is_refusal)),
        };
        let rule = wording.map(|_| rule.id);
        alike.entry((finding.merge, *site, rule, finding.severity, wording, file)).or_default().push(index);
    }
    let mut groups = Vec::new();
    for ((merge, ..), indexes) in alike {
        match merge {
            Merge::Copies if indexes.len() < FEWEST_COPIES => {}
            Merge::Copies => groups.extend(indexes.chunks(MOST_COPIES).map(<[usize]>::to_vec)),
            _ => groups.push(indexes),
        }
    }
    let mut is_merged = vec![false; raised.len()];
    for group in groups {
        for &index in &group[1..] {
            let (before, from) = raised.split_at_mut(index);
            let (first, other) = (&mut before[group[0]].finding, &mut from[0].finding);
            first.labels.push(Label { span: other.labels[0].span, text: "and here".to_owned() });
            first.subjects.append(&mut other.subjects);
            first.repairs.append(&mut other.repairs);
            is_merged[index] = true;
        }
    }
    raised.into_iter().zip(is_merged).filter_map(|(raised, is_merged)| (!is_merged).then_some(raised))
}
