//! How a task is written.

use crate::formats::inventory::{Assignment, Data, Value, shell_words};

/// The keys of a task that name no module, besides those that begin with `with_` or `become`.
const KEYWORDS: &str = "always any_errors_fatal args async changed_when check_mode collections connection debugger \
    delay delegate_facts delegate_to diff environment failed_when ignore_errors ignore_unreachable listen loop \
    loop_control module_defaults name no_log notify poll port register remote_user rescue retries run_once sudo tags \
    throttle timeout until vars when";

pub(super) struct Task<'d> {
    pub whole: &'d Data,
    /// Without the name of its collection.
    pub module: &'d str,
    /// What stands under the module's name.
    pub given: &'d Data,
}

impl<'d> Task<'d> {
    pub fn of(whole: &'d Data) -> Option<Self> {
        let is_keyword = |key: &str| {
            key.starts_with("with_") || key.starts_with("become") || KEYWORDS.split(' ').any(|keyword| keyword == key)
        };
        let (key, given) = whole.entries().iter().find(|(key, _)| !is_keyword(&key.value))?;
        let module = match key.value.as_str() {
            "action" | "local_action" => given.get("module").unwrap_or(given).as_str()?.split_whitespace().next()?,
            name => name,
        };
        Some(Self { whole, module: module.rsplit('.').next()?, given })
    }

    pub fn arguments(&self) -> Vec<Assignment> {
        let mut all = arguments(self.given);
        all.extend(self.whole.get("args").map(arguments).unwrap_or_default());
        all
    }

    pub fn argument(&self, names: &[&str]) -> Option<Data> {
        argument(self.given, names).or_else(|| argument(self.whole.get("args")?, names))
    }

    pub fn is_set(&self, keyword: &str) -> bool {
        self.whole.get(keyword).and_then(Data::as_bool) == Some(true)
    }

    pub fn looping(&self) -> Option<(&'d str, &'d Data)> {
        looping(self.whole)
    }

    fn command(&self) -> Option<&'d Data> {
        matches!(self.module, "shell" | "command" | "raw").then(|| self.given.get("cmd").unwrap_or(self.given))
    }

    /// Its command, if that may write a file.
    pub fn here_document(&self) -> Option<&'d Data> {
        self.command()
            .filter(|command| self.module != "command" && command.as_str().is_some_and(|it| it.contains("<<")))
    }

    pub fn waits_for_install(&self) -> bool {
        let waits =
            |command: &str| ["wait-for bootstrap", "wait-for install"].iter().any(|words| command.contains(words));
        self.command().and_then(Data::as_str).is_some_and(waits)
    }

    /// Its arguments that fill a template.
    pub fn lookups(&self) -> impl Iterator<Item = &'d Data> {
        let looks_up =
            |text: &str| text.contains("lookup(") && (text.contains("template'") || text.contains("template\""));
        let arguments = self.given.entries().iter().map(|(_, value)| value).chain([self.given]);
        let is_shown = self.module == "debug";
        arguments.filter(move |argument| !is_shown && argument.as_str().is_some_and(looks_up))
    }
}

/// The kind of a task's loop, such as `loop` or `items`, and what it goes over.
pub(super) fn looping(task: &Data) -> Option<(&str, &Data)> {
    task.entries().iter().find_map(|(key, items)| {
        let kind = key.value.strip_prefix("with_").or((key.value == "loop").then_some("loop"))?;
        Some((kind.rsplit('.').next()?, items))
    })
}

/// The path that an entry of a playbook imports, if it is no play.
pub(super) fn imported_playbook(entry: &Data) -> Option<&Data> {
    let imports = |key: &str| matches!(key.rsplit('.').next(), Some("import_playbook" | "include"));
    entry.entries().iter().find(|(key, _)| imports(&key.value)).map(|(_, path)| path)
}

/// Whether a variable's value is worked out from its own name, as in `x: "{{ x | default(1) }}"`.
pub(super) fn reads_itself(name: &str, value: &Data) -> bool {
    let Some(text) = value.as_str().filter(|_| value.is_templated()) else { return false };
    let reads = |tag: &str| {
        let mut unquoted = tag.split(['"', '\'']).step_by(2);
        let is_in_path = |c: char| c.is_alphanumeric() || matches!(c, '_' | '.');
        unquoted.any(|part| part.split(|c| !is_in_path(c)).any(|path| path.split('.').next() == Some(name)))
    };
    text.split("{{").skip(1).filter_map(|rest| rest.split("}}").next()).any(reads)
}

/// A module's arguments, given as a mapping or as `key=value` words.
pub(super) fn arguments(data: &Data) -> Vec<Assignment> {
    let Some(text) = data.as_str() else {
        // The `vars` of a play may be a list of mappings.
        return data.entries().iter().chain(data.items().iter().flat_map(Data::entries)).cloned().collect();
    };
    let mut is_inside = false;
    let protect = |c: char| {
        is_inside = c == '{' || (is_inside && c != '}');
        match c {
            ' ' if is_inside => "\\ ".to_owned(),
            '\'' | '"' if is_inside => format!("\\{c}"),
            _ => c.to_string(),
        }
    };
    let words = shell_words(&text.chars().map(protect).collect::<String>()).unwrap_or_default();
    let pair = |word: &str| {
        word.split_once('=').map(|(key, value)| {
            (data.span.holding(key.to_owned()), Data::text_at(value.replace("\\ ", " ").replace("\\'", "'"), data.span))
        })
    };
    words.iter().filter_map(|(word, _)| pair(word)).collect()
}

pub(super) fn argument(data: &Data, names: &[&str]) -> Option<Data> {
    let among = |all: &[Assignment]| all.iter().find(|(key, _)| names.contains(&&*key.value)).map(|(_, it)| it.clone());
    if data.as_str().is_some() { among(&arguments(data)) } else { among(data.entries()) }
}

/// A list's items, or a lone value.
pub(super) fn one_or_more(data: Option<&Data>) -> &[Data] {
    match data {
        Some(Data { value: Value::List(items), .. }) => items,
        Some(Data { value: Value::Null, .. }) | None => &[],
        Some(one) => std::slice::from_ref(one),
    }
}
