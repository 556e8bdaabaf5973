use std::sync::LazyLock;

use super::*;
use crate::finding::{Defect, Effect};
use crate::source::Sources;

static PROGRAM: LazyLock<Program> = LazyLock::new(|| {
    toml::from_str(
        "name = 'HAProxy'\nassumed = '2.4'\nnewest = '3.4'\n[lists]\n\
         'a b' = 'balance=value+ min-ttl max-ttl max-size no-tlsv12 lua.*'\na = 'old<2.1 early>2.0 late>2.10'",
    )
    .unwrap()
});
const CODES: Codes = Codes {
    removed: "haproxy/removed-keyword",
    recent: "haproxy/recent-keyword",
    unlisted: "haproxy/unlisted-keyword",
};

fn effects(word: &str, stated: Option<&str>) -> Vec<Effect> {
    let (sources, list) = (Sources::default(), PROGRAM.list("a", "haproxy/unknown-keyword"));
    let span = sources.add("a".to_owned(), word.into()).first_line();
    let versions = stated.map(|version| ("haproxy".to_owned(), version.parse().unwrap())).into_iter().collect();
    let mut judge = Judge::new(&PROGRAM, &CODES, &versions);
    let unknown = (!list.has(word)).then(|| judge.unknown(&list, span.holding(word), "keyword"));
    list.get(word).into_iter().for_each(|entry| judge.note(entry, span));
    judge.into_defects().chain(unknown).map(|defect: Defect| defect.effect).collect()
}

#[test]
fn a_word_is_judged_by_the_version() {
    use Effect::{Refused, VersionDependent};
    for (word, stated, wanted) in [
        ("old", None, Some(VersionDependent)),
        ("old", Some("2.0.33"), None),
        ("old", Some("2.1"), Some(Refused)),
        ("early", None, None),
        ("early", Some("1.8"), Some(VersionDependent)),
        ("late", None, Some(VersionDependent)),
        ("late", Some("2.9"), Some(VersionDependent)),
        ("late", Some("2.10"), None),
        ("novelty", None, Some(VersionDependent)),
        ("novelty", Some("3.4"), Some(VersionDependent)),
        ("novelty", Some("3.3"), Some(Refused)),
        ("Novelty:", None, Some(Refused)),
        ("balnce", Some("9.0"), Some(Refused)),
        ("lua.mine", None, None),
    ] {
        assert_eq!(effects(word, stated), Vec::from_iter(wanted), "{word} on {stated:?}");
    }
}

#[test]
fn a_new_digit_or_a_new_compound_is_no_misspelling() {
    let list = PROGRAM.list("b", "haproxy/unknown-keyword");
    let meant = |word| list.meant_by(word).map(|(_, meant)| meant);
    assert_eq!(["Balance", "blaance", "balances"].map(meant), [Some("balance"); 3]);
    assert_eq!(["max_ttl", "maxttl", "max-tll"].map(meant), [Some("max-ttl"); 3]);
    assert_eq!(["no-tlsv13", "min-size", "old"].map(meant), [None; 3]);
}

#[test]
fn every_file_is_valid_and_names_its_source() {
    let folder = std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/policies/programs")).unwrap();
    for path in folder.map(|entry| entry.unwrap().path()) {
        let text = std::fs::read_to_string(&path).unwrap();
        assert!(text.contains("# Source: "), "{path:?}");
        let program: &'static Program = Box::leak(Box::new(toml::from_str(&text).unwrap()));
        for entry in program.list_names().flat_map(|name| program.entries(name)) {
            assert!(entry.added.zip(entry.removed).is_none_or(|(added, removed)| added < removed), "{entry:?}");
        }
    }
}
