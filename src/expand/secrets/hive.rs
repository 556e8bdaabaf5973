//! What Hive writes into an install-config before it runs the installer.

use std::sync::Arc;

use rustc_hash::FxHashSet;

use crate::expand::draft::SUPPLIED;
use crate::expand::emit::{self, Keys};
use crate::expand::traced::Traced;
use crate::expand::value::{Entry, Value};
use crate::formats::yaml;
use crate::source::{File, Span, limits, placeholder};

const PRISM_CENTRAL: &str = "platform.nutanix.prismCentral";

/// None for a text that does not parse whole, which is then read as it stands.
pub fn completed(file: &File, is_pool_template: bool) -> Option<Traced> {
    let parsed = yaml::parse(file);
    let root = parsed.documents.first().filter(|root| !root.entries().is_empty())?;
    let mut config = Value::of_yaml(file, root);
    let mut paths = vec!["pullSecret".to_owned()];
    if config.at(PRISM_CENTRAL).is_some() {
        paths.extend(["username", "password"].map(|key| format!("{PRISM_CENTRAL}.{key}")));
    }
    if is_pool_template {
        paths.extend(["baseDomain", "metadata.name"].map(str::to_owned));
    }
    paths.iter().for_each(|path| supply(&mut config, path, root.head()));
    let text = emit::yaml(&config, Keys::AsWritten, limits::FILE_BYTES as usize).ok()?;
    // Lines that a template could not work out may be no part of the tree, and may hold any key.
    let kept: FxHashSet<&str> = placeholder::holes(text.as_str()).collect();
    let mut lines =
        file.lines().filter_map(|line| placeholder::holes(line.text).find(|&hole| hole == line.text.trim()));
    lines.all(|hole| kept.contains(hole)).then_some(text)
}

fn supply(value: &mut Value, path: &str, place: Span) {
    if matches!(value, Value::Null) {
        *value = Value::Map(Arc::default());
    }
    let Value::Map(map) = value else { return };
    let (key, rest) = path.split_once('.').unwrap_or((path, ""));
    let new = || Entry { key: Arc::new(Traced::written(key, place)), value: Value::Null };
    let entry = Arc::make_mut(map).entry(key.to_owned()).or_insert_with(new);
    if rest.is_empty() {
        entry.value = Value::Unknown(Arc::new(Traced::hole(SUPPLIED, entry.key.place().unwrap_or(place))));
    } else {
        supply(&mut entry.value, rest, place);
    }
}
