//! The shape of the source: the order of the table in `docs/architecture.md`, and no circles.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;

use crate::imports::{Crate, Module};
use crate::support::repository;

fn upward_faults(source: &Crate, layers: &[&str]) -> Vec<String> {
    let rank = |module: &str| {
        let layer = module.split('/').next().unwrap();
        layers.iter().position(|&known| known == layer).unwrap_or_else(|| panic!("the table lacks {layer}"))
    };
    let mut faults = Vec::new();
    for (module, used) in source.uses().into_iter().filter(|(module, _)| !module.is_empty()) {
        let below = used.iter().filter(|other| rank(other) > rank(module));
        faults.extend(below.map(|other| format!("{module} imports {other}")));
    }
    faults
}

/// Each set of files that lead to each other, as the imports within it.
fn circles(source: &Crate) -> Vec<String> {
    let uses = source.uses();
    let reach = |from: &Module| {
        let (mut reached, mut waiting) = (BTreeSet::new(), vec![from]);
        while let Some(module) = waiting.pop() {
            waiting.extend(uses[module].iter().filter(|other| reached.insert((*other).clone())));
        }
        reached
    };
    let reached: BTreeMap<&Module, BTreeSet<Module>> = uses.keys().map(|&module| (module, reach(module))).collect();
    let within = |(&module, used): (&&Module, &BTreeSet<Module>)| {
        let back: Vec<&str> = used.iter().filter(|other| reached[other].contains(module)).map(String::as_str).collect();
        (!back.is_empty()).then(|| format!("{module} imports {}", back.join(", ")))
    };
    uses.iter().filter_map(within).collect()
}

#[test]
fn imports_point_only_upwards() {
    let page = fs::read_to_string(repository().join("docs/architecture.md")).unwrap();
    let rows = page.lines().filter_map(|line| line.strip_prefix("| `")?.split_once("/` |"));
    let layers: Vec<&str> = rows.map(|(layer, _)| layer).filter(|&layer| layer != "src").collect();
    let faults = upward_faults(&Crate::read(&repository().join("src")), &layers);
    assert!(faults.is_empty(), "\n{}", faults.join("\n"));
}

#[test]
fn no_files_import_each_other_in_a_circle() {
    let circles = circles(&Crate::read(&repository().join("src")));
    assert!(circles.is_empty(), "\n{}", circles.join("\n"));
}

#[test]
fn no_spelling_of_an_import_escapes() {
    let with = |upper: &str| {
        Crate::of(|module| match module {
            "" => "mod upper; mod lower;".to_owned(),
            "lower" => "mod inner; pub use inner::Item;".to_owned(),
            "lower/inner" => "use crate::upper::Base; pub struct Item;".to_owned(),
            _ => upper.to_owned(),
        })
    };
    for text in [
        "use crate::{lower::Item};",
        "use crate::{lower::{self}}; fn f() { lower::Item; }",
        "use super::lower as other; fn f(_: other::Item) {}",
        "fn f() { vec![crate::lower::Item]; }",
    ] {
        assert_eq!(upward_faults(&with(text), &["upper", "lower"]), ["upper imports lower/inner"], "{text}");
        assert_eq!(circles(&with(text)).len(), 2, "{text}");
    }
    let in_a_test = with("#[cfg(test)] mod tests { use crate::lower::Item; }");
    assert!(upward_faults(&in_a_test, &["upper", "lower"]).is_empty() && circles(&in_a_test).is_empty());
}
