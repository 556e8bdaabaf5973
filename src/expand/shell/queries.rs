//! `yq` and `jq`, as far as scripts use them to look up their settings and to set a field.

use std::sync::Arc;

use super::machine::Machine;
use super::options::Options;
use super::text;
use crate::expand::emit::{self, Keys};
use crate::expand::traced::Traced;
use crate::expand::value::{Entry, Value};
use crate::formats::shell::word;

const MOST_BYTES: usize = 1 << 20;
const MOST_PATH_STEPS: usize = 32;

enum Step<'q> {
    Key(&'q str),
    Index(usize),
    Each,
}

/// `.a."b"[0][]`.
fn path(text: &str) -> Option<Vec<Step<'_>>> {
    let (mut steps, mut rest) = (Vec::new(), text.trim().strip_prefix('.')?);
    while !rest.is_empty() && steps.len() < MOST_PATH_STEPS {
        let (inner, after) = match word::subscripted(rest)? {
            (Some(inner), after) => (inner, after),
            _ => rest.split_at(word::find(rest, |byte| matches!(byte, b'.' | b'[')).unwrap_or(rest.len())),
        };
        steps.push(match inner.parse() {
            Ok(at) => Step::Index(at),
            _ if inner.is_empty() && rest.starts_with('[') => Step::Each,
            _ if inner.starts_with('"') => Step::Key(word::unquoted(inner)),
            _ => Some(Step::Key(inner))
                .filter(|_| !inner.is_empty() && inner.chars().all(|c| c.is_alphanumeric() || "-_".contains(c)))?,
        });
        rest = after.strip_prefix('.').unwrap_or(after);
    }
    rest.is_empty().then_some(steps)
}

fn follow(value: &Value, steps: &[Step<'_>]) -> Vec<Value> {
    steps.iter().fold(vec![value.clone()], |values, step| {
        let next = |value: &Value| match step {
            Step::Key(key) => vec![value.get(key).cloned().unwrap_or_default()],
            Step::Index(at) => vec![value.items().get(*at).cloned().unwrap_or_default()],
            Step::Each => value.items().iter().chain(value.entries().map(|entry| &entry.value)).cloned().collect(),
        };
        values.iter().flat_map(next).collect()
    })
}

/// The place that the steps lead to, which is made if it is not there.
fn reach<'v>(mut value: &'v mut Value, steps: &[Step<'_>], query: &Traced) -> Option<&'v mut Value> {
    for step in steps {
        if matches!(value, Value::Null) {
            *value =
                if matches!(step, Step::Key(_)) { Value::Map(Arc::default()) } else { Value::List(Arc::default()) };
        }
        value = match (value, step) {
            (Value::Map(map), Step::Key(key)) => {
                let new = || Entry { key: Arc::new(query.part(key)), value: Value::Null };
                &mut Arc::make_mut(map).entry((*key).to_owned()).or_insert_with(new).value
            }
            (Value::List(items), &Step::Index(at)) => {
                let items = Arc::make_mut(items);
                items.extend((at == items.len()).then(Value::default));
                items.get_mut(at)?
            }
            _ => return None,
        };
    }
    Some(value)
}

/// The parts of a query between the pipes that stand in no parentheses.
fn stages(query: &str) -> Vec<&str> {
    let (mut depth, mut is_quoted) = (0, false);
    let is_pipe = |c: char| {
        is_quoted ^= c == '"';
        depth += i32::from(c == '(' && !is_quoted) - i32::from(c == ')' && !is_quoted);
        c == '|' && depth == 0 && !is_quoted
    };
    query.split(is_pipe).map(str::trim).collect()
}

impl Machine<'_, '_> {
    pub fn query(&mut self, is_json: bool, arguments: &[Traced]) -> Option<Traced> {
        let options = Some(Options::read(arguments, "")).filter(|options| options.has_only("rceiyM"))?;
        let is_verb = options.operands.first().is_some_and(|word| matches!(word.as_str(), "e" | "eval"));
        let (query, files) =
            options.operands[usize::from(is_verb)..].split_first().filter(|(_, files)| files.len() < 2)?;
        if options.has('i') {
            self.rewrite(files.first()?, |this, text| this.answer(query, text, false, true));
            return Some(Traced::default());
        }
        let mut input = self.read_all(files);
        if input.is_unknown() && input.as_str().lines().count() == 1 && files.iter().any(Traced::is_unknown) {
            let key = query.as_str().trim_start_matches('.').split(['.', '[', ' ', '|']).next().unwrap_or_default();
            self.record.lacked_keys.extend(Some(key.to_owned()).filter(|key| !key.is_empty()));
            input =
                self.setup.values.filter(|file| file.holds(key)).map_or(input, |file| text::literal(file, &file.text));
        }
        self.succeed(Some(true).filter(|_| !options.has('e')));
        self.answer(query, &input, is_json, !is_json || options.has('r'))
    }

    fn answer(&mut self, query: &Traced, input: &Traced, is_json: bool, is_raw: bool) -> Option<Traced> {
        // An input that is read as it stands needs no copy.
        let original = input.place().map(|place| self.repository.sources.file(place.file));
        let file = original.filter(|file| file.text == input.as_str()).or_else(|| self.as_file(input.clone()))?;
        let mut values = vec![self.repository.data(file)?];
        for stage in stages(query.as_str()) {
            self.spend(input.len() / 16).then_some(())?;
            values = values.iter().map(|value| self.stage(query, stage, value)).collect::<Option<Vec<_>>>()?.concat();
        }
        let spell = |value: &Value| match value {
            Value::Text(text) if is_raw => Some(Traced::clone(text)),
            Value::List(_) | Value::Map(_) if !is_json => {
                emit::yaml(value, Keys::AsWritten, MOST_BYTES).ok().map(|text| text.part(text.as_str().trim_end()))
            }
            _ => emit::json(value, Keys::AsWritten, MOST_BYTES).ok(),
        };
        Some(text::unlines(&values.iter().map(spell).collect::<Option<Vec<_>>>()?))
    }

    fn stage(&mut self, query: &Traced, stage: &str, value: &Value) -> Option<Vec<Value>> {
        if let Some((left, right)) =
            stage.strip_prefix("select(").and_then(|rest| rest.strip_suffix(')')?.split_once("=="))
        {
            let wanted = self.constant(query, right).filter(|wanted| !wanted.text().is_some_and(Traced::is_unknown))?;
            let fits = follow(value, &path(left)?).iter().any(|found| found.as_str() == wanted.as_str());
            return Some(fits.then(|| value.clone()).into_iter().collect());
        }
        if let Some((left, right)) = stage.split_once('=') {
            let mut changed = value.clone();
            *reach(&mut changed, &path(left)?, query)? = self.constant(query, right)?;
            return Some(vec![changed]);
        }
        if let Some((left, right)) = stage.split_once("//") {
            let mut found = follow(value, &path(left)?);
            found.retain(|found| !matches!(found, Value::Null) && found.as_str() != Some("false"));
            return Some(if found.is_empty() && right.trim() != "empty" {
                vec![self.constant(query, right)?]
            } else {
                found
            });
        }
        if stage == "length" && value.text().is_none() {
            let count = value.items().len() + value.entries().count();
            let last =
                value.items().last().and_then(|item| item.text().or(item.entries().next().map(|entry| &*entry.key)));
            return Some(vec![Value::Number(Traced::computed(count.to_string(), self.at, last).into())]);
        }
        Some(follow(value, &path(stage)?))
    }

    /// `"text"`, a number, a truth or `strenv(NAME)`.
    fn constant(&mut self, query: &Traced, written: &str) -> Option<Value> {
        let written = written.trim();
        let variable = written.trim_start_matches("str").strip_prefix("env(").and_then(|rest| rest.strip_suffix(')'));
        let text = variable.map_or_else(|| query.part(word::unquoted(written)), |name| self.scalar(name));
        Some(match text.as_str() {
            inner if variable.is_none() && inner.contains(['"', '\\']) => return None,
            _ if written.starts_with(['"', 's']) => text.into(),
            "true" | "false" => Value::Bool(text.into()),
            _ if text::number(&text).is_some() => Value::Number(text.into()),
            _ if variable.is_some() || text::is_hole(&text) => text.into(),
            _ => return None,
        })
    }
}
