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

/// The path from `src/`, and the code above the tests, of each file that is not for tests alone.
fn code() -> Vec<(String, String)> {
    let src = repository().join("src");
    let files = Crate::read(&src)
        .uses()
        .into_keys()
        .flat_map(|module| [format!("{module}.rs"), format!("{module}/mod.rs")])
        .collect::<Vec<_>>();
    let read = |path: String| {
        let text = fs::read_to_string(src.join(&path)).ok()?;
        Some((path, text.split("#[cfg(test)]\nmod tests {").next()?.to_owned()))
    };
    files.into_iter().filter_map(read).collect()
}

#[test]
fn each_piece_of_plumbing_has_one_home() {
    let code = code();
    for (text, homes) in [
        ("'‹'", &["source/placeholder.rs"][..]),
        ("\"‹", &["source/placeholder.rs"]),
        ("std::fs", &["source/files/disk.rs", "source/files/saving.rs", "probe/machine/root.rs"]),
        ("current_dir", &["source/files/disk.rs"]),
        ("expand::ansible", &["dialects/cluster/inventory/mod.rs", "query/inventory.rs"]),
        (".leak()", &[]),
    ] {
        let users = code
            .iter()
            .filter(|(path, code)| code.contains(text) && !(path.starts_with("expand/") && text.starts_with("expand")));
        let strangers: Vec<_> = users.map(|(path, _)| path.as_str()).filter(|path| !homes.contains(path)).collect();
        assert!(strangers.is_empty(), "{text} is in {strangers:?}");
    }
}

#[test]
fn every_defect_code_is_described_and_used() {
    let described: BTreeSet<String> = fs::read_dir(repository().join("policies/defects"))
        .unwrap()
        .flat_map(|file| fs::read_to_string(file.unwrap().path()).unwrap().parse::<toml::Table>().unwrap())
        .map(|(code, _)| code)
        .collect();
    let prefixes: BTreeSet<&str> = described.iter().map(|code| code.split('/').next().unwrap()).collect();
    let families = fs::read_dir(repository().join("src/rules")).unwrap().map(|family| family.unwrap().file_name());
    assert!(families.into_iter().all(|family| !prefixes.contains(family.to_str().unwrap())));
    let literal = regex::Regex::new(r#""([a-z-]+)/[a-z0-9-]+""#).unwrap();
    let used = |(_, code): &(String, String)| {
        let own = literal.captures_iter(code).filter(|found| prefixes.contains(&found[1]));
        own.map(|found| found[0].trim_matches('"').to_owned()).collect::<Vec<_>>()
    };
    let used: BTreeSet<String> = code().iter().flat_map(used).collect();
    let odd: Vec<_> = used.symmetric_difference(&described).collect();
    assert!(odd.is_empty(), "{odd:?}");
}
