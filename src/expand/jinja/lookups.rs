//! Those of Ansible's lookups that need nothing but the repository. Any other is unknown.

use super::failure::{FUEL, OrUnknown, Outcome, Stop, beyond_us};
use super::filters::{flattened, product, subelements};
use super::formats;
use super::machine::{Arguments, Machine};
use super::value::{Frame, Value};
use crate::expand::traced::Traced;
use crate::source::Span;

impl Machine<'_, '_, '_> {
    pub fn lookup(&mut self, wants_list: bool, arguments: &Arguments) -> Outcome<Value> {
        let (kind, terms) = arguments.positional.split_first().or_unknown()?;
        let found = match kind.str()?.rsplit('.').next().unwrap_or_default() {
            "template" => terms.iter().map(|path| self.looked_up_template(path, arguments)).collect(),
            "vars" => terms.iter().map(|name| self.looked_up_variable(name, arguments)).collect(),
            "file" => terms.iter().map(|path| self.looked_up_data(path)).collect(),
            "first_found" => {
                let terms = flattened(&Value::list(terms.to_vec()), 1);
                let is_there = |path: &Value| {
                    Ok(["vars", "files"].iter().any(|it| self.work.find(path.str().unwrap_or_default(), it).is_some()))
                };
                first_found(&terms, is_there, self.at)
            }
            kind => listed(kind, terms, self.at),
        };
        let mut found =
            found.map_err(|stop| if let Stop::Unknown(_) = stop { Stop::Unknown("lookup".into()) } else { stop })?;
        self.work.spend(found.len())?;
        Ok(match found.len() {
            _ if wants_list || arguments.named("wantlist").is_some() => Value::list(found),
            1 => found.remove(0),
            2.. if found.iter().all(|item| matches!(item, Value::Text(_))) => {
                Traced::join(found.iter().filter_map(Value::origin), &Traced::plain(",")).into()
            }
            _ => Value::list(found),
        })
    }

    fn looked_up_variable(&mut self, name: &Value, arguments: &Arguments) -> Outcome<Value> {
        let value = self.names.clone().get(name.str()?, self.work)?;
        Ok(arguments.named("default").filter(|_| value.is_undefined()).cloned().unwrap_or(value))
    }

    fn looked_up_template(&mut self, path: &Value, arguments: &Arguments) -> Outcome<Value> {
        let file = self.work.find(path.string(self.at).as_str(), "templates").or_unknown()?;
        let template = self.compile(file, true)?;
        let given = arguments.named("template_vars").map(Value::entries).transpose()?.unwrap_or_default();
        // It sees the variables, and nothing that this template has set.
        let frames = vec![given.into_iter().map(|(name, (_, value))| (name, value)).collect::<Frame>()];
        let outer = (std::mem::replace(&mut self.frames, frames), std::mem::take(&mut self.floor), self.module.take());
        let is_yaml =
            std::mem::replace(&mut self.style.is_yaml, file.path.contains(".yaml") || file.path.contains(".yml"));
        let text = self.within(template, Self::whole);
        ((self.frames, self.floor, self.module), self.style.is_yaml) = (outer, is_yaml);
        let text = text?;
        self.work.notes.looked_up.push((file, text.clone()));
        Ok(text.into())
    }

    /// Only a YAML file is read. Any other is likely to be a key or a pull secret, whose path is that of a sample.
    fn looked_up_data(&mut self, path: &Value) -> Outcome<Value> {
        let file = self.work.find(path.string(self.at).as_str(), "files").or_unknown()?;
        let is_data = [".yml", ".yaml"].iter().any(|ending| file.path.ends_with(ending));
        if !is_data || ["secret", "vault"].iter().any(|word| file.name().contains(word)) || file.text.starts_with('$') {
            return Err(beyond_us(()));
        }
        self.work.spend(file.text.len() / 8)?;
        Ok(Traced::copied(file, file.span_of(file.text.trim_end())).into())
    }
}

/// The first of some paths, or of those that a mapping of `files` and `paths` gives, that is there.
pub fn first_found(terms: &[Value], is_there: impl Fn(&Value) -> Outcome<bool>, at: Span) -> Outcome<Vec<Value>> {
    for term in terms {
        let each = |key| term.get(key).map(|value| flattened(&Value::list([value]), 1));
        let folders = each("paths").unwrap_or_else(|| vec![Value::plain(".")]);
        for name in each("files").unwrap_or_else(|| vec![term.clone()]).iter().take(64) {
            for folder in folders.iter().take(16) {
                let path = Traced::join([&folder.string(at), &name.string(at)], &Traced::plain("/"));
                let path = Value::from(if term.get("paths").is_some() { path } else { name.string(at) });
                if is_there(path.known()?)? {
                    return Ok(vec![path]);
                }
            }
        }
    }
    Err(beyond_us(()))
}

/// The items of `with_KIND`. The size of the terms must have been asked.
pub fn listed(kind: &str, terms: &[Value], at: Span) -> Outcome<Vec<Value>> {
    let lists =
        || terms.iter().map(|term| if let Value::Text(_) = term { Ok(vec![term.clone()]) } else { term.items() });
    let flat = |levels| {
        terms.iter().try_for_each(|term| if let Value::Unknown(_) = term { Err(term.unfit()) } else { Ok(()) })?;
        Ok(flattened(&Value::list(terms.to_vec()), levels))
    };
    Ok(match (kind, terms) {
        ("list", _) => terms.to_vec(),
        ("items", _) => flat(1)?,
        ("flattened", _) => flat(usize::MAX)?,
        ("indexed_items", _) => (0..).zip(flat(1)?).map(|(at, item)| Value::list([Value::count(at), item])).collect(),
        ("dict", _) => {
            let entries = terms.iter().map(Value::entries).collect::<Outcome<Vec<_>>>()?.into_iter().flatten();
            entries.map(|(_, (key, value))| Value::record([("key", key), ("value", value)])).collect()
        }
        ("together", _) => {
            let lists = lists().collect::<Outcome<Vec<_>>>()?;
            let row =
                |at| Value::list(lists.iter().map(|list: &Vec<Value>| list.get(at).cloned().unwrap_or(Value::None)));
            let longest = lists.iter().map(Vec::len).max().unwrap_or(0);
            (0..Some(longest).filter(|it| it * lists.len() <= FUEL).ok_or(Stop::TooMuch)?).map(row).collect()
        }
        ("nested" | "cartesian", _) => product(lists().collect::<Outcome<_>>()?)?,
        ("subelements", [list, key, ..]) => subelements(list, key.str()?)?,
        ("sequence", [words]) => sequence(words, at)?,
        _ => return Err(beyond_us(())),
    })
}

/// `start=1 end=3 format=node%02d`.
fn sequence(words: &Value, at: Span) -> Outcome<Vec<Value>> {
    let text = words.text()?;
    let pairs: Vec<_> =
        text.as_str().split_whitespace().map(|word| word.split_once('=')).collect::<Option<_>>().or_unknown()?;
    let get = |name| pairs.iter().find(|(key, _)| *key == name).map(|(_, value)| value.trim_matches(['"', '\'']));
    let number = |name| get(name).map(|value| value.parse::<i32>().map(i64::from).map_err(beyond_us)).transpose();
    let (start, stride) = (number("start")?.unwrap_or(1), number("stride")?.unwrap_or(1));
    let end = number("count")?.map(|count| start + count * stride - 1).or(number("end")?).or_unknown()?;
    if end - start > FUEL as i64 / 8 {
        return Err(Stop::TooMuch);
    }
    let stride = usize::try_from(stride).ok().filter(|&stride| stride > 0).or_unknown()?;
    let format = get("format").map_or_else(|| Traced::plain("%d"), |format| text.part(format));
    let first = Value::from(text.part(get("start").unwrap_or_default()));
    let item = |number| {
        let text = formats::percent(&format, &Value::Integer(number, None).made_of(at, [&first]), at)?;
        if text.len() > 256 { Err(beyond_us(())) } else { Ok(text.into()) }
    };
    (start..=end).step_by(stride).map(item).collect()
}
