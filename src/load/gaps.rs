//! Turns the holes of an expanded file into gaps, for whichever dialect read it.

use crate::dialects::Document;
use crate::finding::codes::CODES;
use crate::finding::{Defect, Effect};
use crate::site::{Facts, Gap};
use crate::source::{Hole, Sources, Span};

pub(super) fn add(sources: &Sources, document: &mut Document) {
    for file in document.files.iter().map(|&(id, _)| sources.file(id)) {
        let Some(origin) = file.origin.as_ref().filter(|origin| !origin.holes.is_empty()) else { continue };
        if origin.holes.iter().any(|hole| matches!(hole, Hole::Anywhere)) {
            document.facts.defects.iter_mut().for_each(doubt_lack);
        }
        let mut lists = lists(&mut document.facts);
        // A reader that noticed the lines has put its gap where they stand, which leaves the rest known.
        let is_noticed = lists.iter().any(|(_, gaps)| !gaps.is_empty());
        let gap = |hole: &Hole| match hole {
            Hole::Anywhere => Some((file.first_line(), "is edited after it is written")),
            Hole::Lines(range) if !is_noticed => Some((file.span(range.clone()), "has lines that are not known")),
            Hole::Lines(_) | Hole::Value(_) => None,
        };
        let Some((span, reason)) = origin.holes.iter().find_map(gap) else { continue };
        for (_, gaps) in lists.iter_mut().filter(|(owner, _)| owner.file == file.id) {
            gaps.push(Gap { span, reason: format!("{} {reason}", file.name()) });
        }
    }
}

/// What is missing from a file that is edited later may be there in the end.
fn doubt_lack(defect: &mut Defect) {
    if defect.effect == Effect::Refused && CODES.get(defect.code).is_some_and(|code| code.is_lack) {
        defect.effect = Effect::Suspect;
        defect.message.push_str(", unless a later edit of the file adds it");
    }
}

/// The gaps of everything from which a rule may prove an entry absent, each with its owner's place.
fn lists(facts: &mut Facts) -> Vec<(Span, &mut Vec<Gap>)> {
    let mut lists = Vec::new();
    for balancer in &mut facts.balancers {
        lists.push((balancer.span, &mut balancer.gaps));
        lists.extend(balancer.pools.iter_mut().map(|pool| (pool.span, &mut pool.gaps)));
    }
    lists.extend(facts.name_servers.iter_mut().map(|server| (server.span, &mut server.gaps)));
    lists.extend(facts.dhcp_servers.iter_mut().map(|server| (server.span, &mut server.gaps)));
    lists.extend(facts.inventories.iter_mut().map(|inventory| (inventory.span, &mut inventory.gaps)));
    lists
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::site::dns::{Data, NameServer};
    use crate::source::Origin;

    #[test]
    fn lines_that_a_reader_passed_over_are_a_gap_and_a_value_is_not() {
        for (hole, gaps) in [(Hole::Lines(0..1), 1), (Hole::Value(0..1), 0)] {
            let sources = Sources::default();
            let template = sources.add("names.j2".into(), b"x".into());
            let file =
                sources.derive("x".into(), Origin { holes: vec![hole], ..Origin::embedded(template.first_line()) });
            let mut document = Document::new(file, "names");
            document.facts.name_servers.push(NameServer::new(
                "names",
                file.first_line(),
                Data::Table(Default::default()),
            ));
            add(&sources, &mut document);
            assert_eq!(document.facts.name_servers[0].gaps.len(), gaps);
        }
    }

    #[test]
    fn a_later_edit_may_add_what_is_missing_and_mends_no_typo() {
        let sources = Sources::default();
        let template = sources.add("haproxy.cfg.j2".into(), b"x".into());
        for (holes, lack) in [(vec![Hole::Anywhere], Effect::Suspect), (Vec::new(), Effect::Refused)] {
            let file = sources.derive("x".into(), Origin { holes, ..Origin::embedded(template.first_line()) });
            let mut document = Document::new(file, "haproxy");
            let codes = ["haproxy/no-stick-table", "haproxy/unknown-keyword"];
            document.facts.defects.extend(codes.map(|code| Defect::of(code, "", file.first_line(), "")));
            add(&sources, &mut document);
            let effects: Vec<Effect> = document.facts.defects.iter().map(|defect| defect.effect).collect();
            assert_eq!(effects, [lack, Effect::Refused]);
        }
    }
}
