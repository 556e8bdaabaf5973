//! Layers of values: how each is read, and how one is laid over another.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::template::with_floats;
use crate::expand::traced::Traced;
use crate::expand::value::{Entry, Map, Value};
use crate::finding::Defect;
use crate::formats::yaml;
use crate::source::obstacle::Obstacle;
use crate::source::{File, FileId, limits};

/// Reads each values file once.
#[derive(Default)]
pub struct Files {
    read: FxHashMap<FileId, Option<Value>>,
    pub defects: Vec<Defect>,
}

impl Files {
    /// None for one that cannot be read.
    pub fn values(&mut self, file: &File) -> Option<Value> {
        let read = || {
            let parsed = (file.unread.is_none() && Obstacle::of(file).is_none()).then(|| yaml::parse(file))?;
            if let Some(defect) = parsed.defect {
                // With tags in it, it is another tool's template.
                self.defects.extend((!file.holds("{{") && !file.holds("{%")).then_some(defect));
                return None;
            }
            let layers = parsed.documents.iter().map(|root| with_floats(&Value::of_yaml(file, root)));
            Some(layers.fold(empty(), |below, layer| laid_over(&below, &layer)))
        };
        self.read.entry(file.id).or_insert_with(read).clone()
    }
}

pub fn empty() -> Value {
    Value::Map(Arc::default())
}

/// Maps are merged key by key, and anything else is replaced. A layer that is no map adds nothing.
pub fn laid_over(below: &Value, layer: &Value) -> Value {
    let (Value::Map(below), Value::Map(layer)) = (below, layer) else {
        return if let Value::Map(_) = layer { layer } else { below }.clone();
    };
    let mut merged = Map::clone(below);
    for (name, entry) in layer.iter() {
        let value = match (merged.get(name), &entry.value) {
            (Some(old), Value::Map(_)) => laid_over(&old.value, &entry.value),
            _ => entry.value.clone(),
        };
        merged.insert(name.clone(), Entry { key: entry.key.clone(), value });
    }
    Value::Map(Arc::new(merged))
}

/// Null takes a default away.
pub fn without_nulls(values: &Value) -> Value {
    let Value::Map(map) = values else { return values.clone() };
    let given = map.iter().filter(|(_, entry)| !matches!(entry.value, Value::Null));
    let kept = given.map(|(name, it)| (name.clone(), Entry { key: it.key.clone(), value: without_nulls(&it.value) }));
    Value::Map(Arc::new(kept.collect()))
}

/// What `--set` or `--set-string` gives one path, such as `nodes[1].ip`.
#[derive(Clone)]
pub struct Setting {
    path: String,
    value: Value,
}

enum Step {
    Key(String),
    Index(u16),
}

impl Setting {
    pub fn new(path: &str, text: &Traced, is_string: bool) -> Self {
        let typed = |part: &str| {
            let scalar = Arc::new(text.part(part));
            match part {
                _ if is_string => Value::Text(scalar),
                "null" => Value::Null,
                "true" | "false" => Value::Bool(scalar),
                _ if part.parse::<i64>().is_ok_and(|number| number.to_string() == part) => Value::Number(scalar),
                _ => Value::Text(scalar),
            }
            .under_name(path.rsplit('.').next().unwrap_or(path))
        };
        let items =
            text.as_str().strip_prefix('{').and_then(|it| it.strip_suffix('}')).filter(|it| !it.contains("\":"));
        let value =
            items.map_or_else(|| typed(text.as_str()), |items| items.split_terminator(',').map(typed).collect());
        Self { path: path.to_owned(), value }
    }

    pub fn is_unknown(&self) -> bool {
        self.value.text().is_some_and(Traced::is_unknown)
    }

    pub fn apply(&self, values: &mut Value) {
        let Some(steps) = self.steps().filter(|steps| steps.len() <= limits::NESTING) else { return };
        *steps.into_iter().fold(values, |place, step| step.enter(place)) = self.value.clone();
    }

    fn steps(&self) -> Option<Vec<Step>> {
        let mut steps = Vec::new();
        for part in self.path.replace("\\.", "\0").split('.') {
            let mut pieces = part.split('[');
            steps.push(Step::Key(pieces.next()?.replace('\0', ".")));
            for index in pieces {
                steps.push(Step::Index(index.strip_suffix(']')?.parse().ok().filter(|&index| index < 4096)?));
            }
        }
        Some(steps)
    }
}

impl Step {
    /// Makes the place if it is not there.
    fn enter(self, value: &mut Value) -> &mut Value {
        match (&self, &value) {
            (Self::Key(_), Value::Map(_)) | (Self::Index(_), Value::List(_)) => {}
            (Self::Key(_), _) => *value = empty(),
            (Self::Index(_), _) => *value = Value::List(Arc::default()),
        }
        match (self, value) {
            (Self::Key(key), Value::Map(map)) => {
                let new = Entry { key: Arc::new(Traced::plain(&key)), value: Value::Null };
                &mut Arc::make_mut(map).entry(key).or_insert(new).value
            }
            (Self::Index(index), Value::List(items)) => {
                let (items, index) = (Arc::make_mut(items), usize::from(index));
                items.resize(items.len().max(index + 1), Value::Null);
                &mut items[index]
            }
            (_, value) => value,
        }
    }
}
