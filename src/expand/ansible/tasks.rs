//! How a task is written.

use crate::formats::inventory::{Assignment, Data, Value, shell_words};

/// The arguments of a task if it runs this module.
pub(super) fn module<'d>(task: &'d Data, name: &str) -> Option<&'d Data> {
    let is_it =
        |key: &str| key.strip_prefix("ansible.builtin.").or(key.strip_prefix("ansible.legacy.")).unwrap_or(key) == name;
    task.entries().iter().find(|(key, _)| is_it(&key.value)).map(|(_, arguments)| arguments)
}

/// A module's arguments, given as a mapping or as `key=value` words.
pub(super) fn arguments(data: &Data) -> Vec<Assignment> {
    let Some(text) = data.as_str() else { return data.entries().to_vec() };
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
    arguments(data).into_iter().find(|(key, _)| names.contains(&&*key.value)).map(|(_, value)| value)
}

/// A list's items, or a lone value.
pub(super) fn one_or_more(data: Option<&Data>) -> &[Data] {
    match data {
        Some(Data { value: Value::List(items), .. }) => items,
        Some(Data { value: Value::Null, .. }) | None => &[],
        Some(one) => std::slice::from_ref(one),
    }
}
