//! Finding the one among like things that differs from a clear majority.

use std::net::IpAddr;

use super::grouped::grouped;
use crate::finding::Finding;
use crate::source::{Spanned, sorted, spelling};

/// One thing that peers share: a row in a rule's table.
pub struct Compared<F> {
    /// As in "cp1 has the gateway 10.0.0.1".
    pub what: &'static str,
    pub suspect: Suspect,
    /// What comes of a wrong one.
    pub symptom: &'static str,
    /// Gives a peer's values. Each is one statement of a list, such as the name servers in one boot entry.
    pub of: F,
}

/// Which differences are worth a warning.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Suspect {
    Any,
    /// Peers may well differ, so only a value that looks like a slip of the hand.
    Slip,
}

pub type Statement = Vec<Spanned<String>>;

pub struct Peer<'p> {
    pub name: &'p str,
    pub statements: Vec<Statement>,
}

impl<F> Compared<F> {
    /// A warning for each value that one peer alone has, with that peer's index, where two thirds of them agree on another.
    ///
    /// A list is odd only if it has something in the place of a usual entry: more or fewer name servers are no slip.
    pub fn odd_ones(&self, peers: &[Peer<'_>], among: &str) -> Vec<(usize, Finding)> {
        let statements =
            peers.iter().enumerate().flat_map(|(index, peer)| peer.statements.iter().map(move |own| (index, own)));
        let statements: Vec<_> = statements.filter(|(_, own)| !own.is_empty()).collect();
        let are_alike = |a: &Statement, b: &Statement| a.iter().map(|it| &it.value).eq(b.iter().map(|it| &it.value));
        if statements.iter().all(|(_, own)| are_alike(own, statements[0].1)) {
            return Vec::new();
        }
        let mut by_value = grouped(statements.into_iter().map(|(index, own)| {
            let values: Vec<&str> = sorted(own.iter().map(|part| part.value.as_str()));
            (values, (index, own))
        }));
        by_value.values_mut().for_each(|holders| holders.dedup_by_key(|(index, _)| *index));
        let compared = peers.iter().filter(|peer| peer.statements.iter().any(|own| !own.is_empty())).count();
        let Some((usual, majority)) = by_value.iter().max_by_key(|(_, holders)| holders.len()) else {
            return Vec::new();
        };
        if majority.len() < 2 || majority.len() * 3 < compared * 2 {
            return Vec::new();
        }
        let odd = |(values, holders): (&Vec<&str>, &Vec<(usize, &Statement)>)| {
            let &[(index, own)] = &holders[..] else { return None };
            let strange = own.iter().filter(|part| !usual.contains(&part.value.as_str()));
            let lacking = || usual.iter().filter(|value| !values.contains(value));
            let mut pairs = strange.flat_map(|part| lacking().map(move |&meant| (part, meant)));
            let slip = pairs.clone().find(|(part, meant)| is_slip(&part.value, meant));
            let (part, meant) = slip.or_else(|| pairs.next().filter(|_| self.suspect == Suspect::Any))?;
            let others = majority.iter().filter(|(other, _)| *other != index);
            let (name, what, value) = (peers[index].name, self.what, &part.value);
            let message = format!("{name} has the {what} {value}, and {} {among} have {meant}", others.clone().count());
            let witnesses = others.clone().take(2).filter_map(|(other, own)| {
                let part = own.iter().find(|part| part.value == meant)?;
                Some((part.span, format!("{} has {meant}", peers[*other].name)))
            });
            let finding = Finding::warning(message, part.span, format!("only {name} has this")).labels(witnesses);
            let help = format!("{} If it is a typing slip, write {meant}.", self.symptom);
            (others.count() >= 2).then(|| (index, finding.help(help)))
        };
        by_value.iter().filter_map(odd).collect()
    }
}

/// Whether one character is wrong, missing, added or swapped. Names that differ in a number, as `dc1` and `dc2` do, are
/// meant to.
pub fn is_slip(written: &str, meant: &str) -> bool {
    let letters = |text: &str| text.replace(|c: char| c.is_ascii_digit(), "");
    let host = |text: &'_ str| text.rsplit_once(':').map_or(text, |(host, _)| host).to_owned();
    let is_numeric = !meant.contains(char::is_alphabetic) || meant.parse::<IpAddr>().is_ok();
    spelling::is_one_edit_apart(written, meant)
        && (is_numeric || letters(written) != letters(meant) || host(written) == host(meant))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::source::Sources;

    fn odd(suspect: Suspect, lists: &[&str]) -> Vec<usize> {
        let sources = Sources::default();
        let file = sources.add("a".into(), vec![b' '; 100]);
        let statement = |at: usize, list: &str| {
            list.split(' ').map(|value| file.span(at..at + 1).holding(value.to_owned())).collect()
        };
        let peers: Vec<_> = lists
            .iter()
            .enumerate()
            .map(|(at, list)| Peer { name: "a", statements: vec![statement(at, list)] })
            .collect();
        let compared = Compared { what: "value", suspect, symptom: "", of: () };
        compared.odd_ones(&peers, "others").into_iter().map(|(index, _)| index).collect()
    }

    #[test]
    fn one_against_a_clear_majority_is_odd_and_a_minority_is_not() {
        assert_eq!(odd(Suspect::Any, &["a", "b", "a"]), [1]);
        for even in [&["a", "b"][..], &["a", "a", "a", "a", "b", "b"], &["a", "a", "b", "c"]] {
            assert!(odd(Suspect::Any, even).is_empty(), "{even:?}");
        }
    }

    #[test]
    fn a_list_is_odd_only_where_an_entry_is_replaced() {
        assert_eq!(odd(Suspect::Any, &["a b", "b a", "a c"]), [2]);
        assert!(odd(Suspect::Any, &["a b", "a b", "a"]).is_empty() && odd(Suspect::Any, &["a", "a", "a b"]).is_empty());
    }

    #[test]
    fn a_slip_is_one_character_and_no_serial_number() {
        assert!(
            is_slip("corp.tset", "corp.test") && is_slip("10.0.0.12", "10.0.0.2") && is_slip("web:8088", "web:8080")
        );
        assert!(!is_slip("dc2.corp.test", "dc1.corp.test") && !is_slip("east.test", "west.test"));
    }
}
