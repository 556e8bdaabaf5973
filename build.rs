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
        Some("json") => Some(schema_lines(without_descriptions(serde_json::from_str(&text()?)?))),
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

/// A line for each map that the schema describes, and last its top, so that a run parses only the maps that it meets.
fn schema_lines(mut top: Value) -> String {
    let mut lines = Vec::new();
    move_maps(&mut top, &mut lines);
    lines.push(top.to_string());
    lines.join("\n")
}

/// In a map's place stay its other keywords, and the index of its line.
fn move_maps(schema: &mut Value, lines: &mut Vec<String>) {
    for (keyword, value) in schema.as_object_mut().into_iter().flatten() {
        let inner: Vec<&mut Value> = match (keyword.as_str(), value) {
            ("properties" | "definitions" | "$defs", Value::Object(named)) => named.values_mut().collect(),
            ("items" | "additionalProperties", one) => vec![one],
            _ => continue,
        };
        for inner in inner {
            move_maps(inner, lines);
            let line = inner.to_string();
            if inner.as_object_mut().and_then(|keywords| keywords.remove("properties")).is_some() {
                inner["x-line"] = lines.len().into();
                lines.push(line);
            }
        }
    }
}

/// A line for each row, after its rule and what it is `for`, so that a run parses only the rows that it needs.
fn rows(mut file: BTreeMap<String, Vec<Value>>) -> Result<String, &'static str> {
    let rows = file.remove("constraint").filter(|_| file.is_empty()).ok_or("each table must be a [[constraint]]")?;
    let word = |value: &Value| value.as_str().unwrap_or_default().to_owned();
    let line = |row: &Value| format!("{} {} {row}\n", word(&row["rule"]), word(&row["for"]));
    Ok(rows.iter().map(line).collect())
}
