//! Rewrites the built-in data as bare JSON, which a run reads several times sooner than TOML, and with far less code.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::{env, fs};

use serde_json::Value;

fn main() {
    let out = PathBuf::from(env::var_os("OUT_DIR").expect("cargo names the folder"));
    let examples = files(Path::new("src/rules")).into_iter().filter(|path| path.ends_with("examples.toml"));
    let data = ["policies", "schemas"].into_iter().flat_map(|folder| {
        println!("cargo::rerun-if-changed={folder}");
        files(Path::new(folder))
    });
    for path in data.chain(examples) {
        println!("cargo::rerun-if-changed={}", path.display());
        let written = rewritten(&path).unwrap_or_else(|error| panic!("{}: {error}", path.display()));
        if let Some(text) = written {
            let target = out.join(&path);
            fs::create_dir_all(target.parent().unwrap_or(&out)).and_then(|()| fs::write(&target, text)).unwrap();
        }
    }
}

fn files(path: &Path) -> Vec<PathBuf> {
    let inside = |entries: fs::ReadDir| entries.flatten().flat_map(|entry| files(&entry.path())).collect();
    fs::read_dir(path).map_or_else(|_| vec![path.to_owned()], inside)
}

fn rewritten(path: &Path) -> Result<Option<String>, Box<dyn std::error::Error>> {
    let text = || fs::read_to_string(path);
    Ok(match path.extension().and_then(|ending| ending.to_str()) {
        Some("json") => Some(without_descriptions(serde_json::from_str(&text()?)?).to_string()),
        Some("toml") if path.starts_with("policies/constraints") => Some(rows(toml::from_str(&text()?)?)?),
        Some("toml") => Some(toml::from_str::<Value>(&text()?)?.to_string()),
        _ => None,
    })
}

/// Only editors show them.
fn without_descriptions(schema: Value) -> Value {
    let Value::Object(members) = schema else { return schema };
    let kept = members.into_iter().filter(|(key, value)| key != "description" || !value.is_string());
    Value::Object(kept.map(|(key, value)| (key, without_descriptions(value))).collect())
}

/// A line for each row, after its rule and what it is `for`, so that a run parses only the rows that it needs.
fn rows(mut file: BTreeMap<String, Vec<Value>>) -> Result<String, &'static str> {
    let rows = file.remove("constraint").filter(|_| file.is_empty()).ok_or("each table must be a [[constraint]]")?;
    let word = |value: &Value| value.as_str().unwrap_or_default().to_owned();
    let line = |row: &Value| format!("{} {} {row}\n", word(&row["rule"]), word(&row["for"]));
    Ok(rows.iter().map(line).collect())
}
