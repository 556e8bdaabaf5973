//! The table of modules in `docs/architecture.md` is the order in which they may import each other.

use std::fs;

use crate::support::repository;

#[test]
fn imports_point_only_upwards() {
    let page = fs::read_to_string(repository().join("docs/architecture.md")).unwrap();
    let layers: Vec<&str> = page
        .lines()
        .filter_map(|line| line.strip_prefix("| `")?.split_once("/` |"))
        .map(|(layer, _)| layer)
        .filter(|&layer| layer != "src")
        .collect();
    assert!(layers.len() > 10);
    let mut faults = Vec::new();
    for (rank, layer) in layers.iter().enumerate() {
        for entry in ignore::Walk::new(repository().join("src").join(layer)).map(Result::unwrap) {
            if entry.path().is_file() && !entry.path().to_string_lossy().contains("tests") {
                let text = fs::read_to_string(entry.path()).unwrap();
                let code = text.split("#[cfg(test)]\nmod tests {").next().unwrap();
                let below = layers[rank + 1..].iter().filter(|lower| code.contains(&format!("crate::{lower}::")));
                faults.extend(below.map(|lower| format!("{} imports {lower}", entry.path().display())));
            }
        }
    }
    assert_eq!(faults, Vec::<String>::new());
}
