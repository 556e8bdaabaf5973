//! Random files of one program: sound statements in their places, and now and then an operator's slip.

use std::collections::BTreeMap;

use fastrand::Rng;
use serde::Deserialize;

use crate::support::repository;

/// A file beside this one. A key with spaces names several slots.
#[derive(Deserialize)]
#[serde(rename_all = "kebab-case", deny_unknown_fields)]
pub struct Grammar {
    pub file: String,
    #[serde(default)]
    pub needs_interface: bool,
    /// A sound file, in which each `@slot@` takes statements.
    skeleton: String,
    /// One on each line, under the slots where it belongs. `↵` is a line break within it.
    statements: BTreeMap<String, String>,
    /// The same for what operators write by mistake.
    #[serde(default)]
    slips: BTreeMap<String, String>,
    /// Statements that are made of each word of a list in `policies/programs/`.
    #[serde(default)]
    listed: Vec<Listed>,
    /// Sound values, by the shape that a list gives. A word of any other shape is left out.
    #[serde(default)]
    values: BTreeMap<String, Vec<String>>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Listed {
    list: String,
    /// How the words begin that are left out.
    #[serde(default)]
    except: Vec<String>,
    slots: String,
    /// With `WORD` and `VALUE`.
    pattern: String,
    #[serde(skip)]
    words: Vec<(String, String)>,
}

fn pick<T>(random: &mut Rng, choices: impl IntoIterator<Item = T>) -> T {
    let mut all: Vec<T> = choices.into_iter().collect();
    all.swap_remove(random.usize(..all.len()))
}

fn line<'g>(random: &mut Rng, table: &'g BTreeMap<String, String>) -> (&'g str, String) {
    let (slots, text) = pick(random, table.iter().flat_map(|(slots, text)| text.lines().map(move |it| (slots, it))));
    (slots, text.replace('↵', "\n"))
}

impl Grammar {
    pub fn of(name: &str) -> Self {
        let read = |folder: &str| std::fs::read_to_string(repository().join(folder).join(format!("{name}.toml")));
        let mut grammar: Self = toml::from_str(&read("tests/differential/servers").unwrap()).unwrap();
        let program: toml::Table = toml::from_str(&read("policies/programs").unwrap()).unwrap();
        for listed in &mut grammar.listed {
            let lists = program["lists"].as_table().unwrap().iter();
            let own = lists.filter(|(names, _)| names.split(' ').any(|name| name == listed.list));
            for entry in own.flat_map(|(_, words)| words.as_str().unwrap().split_whitespace()) {
                let entry = entry.split(['>', '<']).next().unwrap().trim_end_matches('+');
                let (word, shape) = entry.split_once('=').unwrap_or((entry, "nothing"));
                let is_left_out = word.ends_with('*') || listed.except.iter().any(|start| word.starts_with(start));
                if !is_left_out && (shape.contains('|') || grammar.values.contains_key(shape)) {
                    listed.words.push((word.to_owned(), shape.to_owned()));
                }
            }
            assert!(!listed.words.is_empty(), "{name} has no list {}", listed.list);
        }
        grammar
    }

    /// A file, and what was added to the skeleton.
    pub fn generate(&self, random: &mut Rng) -> (String, String) {
        let slots: Vec<&str> = self.skeleton.split('@').skip(1).step_by(2).collect();
        let (mut text, mut added) = (self.skeleton.clone(), String::new());
        let (count, has_slip) = (random.usize(1..=4), random.bool());
        for index in 0..count {
            let slip = (has_slip && index == 0).then(|| random.u8(..6));
            let (own, statement) = match slip {
                Some(0 | 1) => line(random, &self.slips),
                _ => self.statement(random, slip == Some(2)),
            };
            let slot = if slip == Some(3) { pick(random, slots.clone()) } else { pick(random, own.split(' ')) };
            let statement = if slip > Some(3) { mistyped(random, &statement) } else { statement };
            text = text.replace(&format!("@{slot}@"), &format!("{statement}\n@{slot}@"));
            added += &format!("  {slot}: {statement}\n");
        }
        (slots.iter().fold(text, |text, slot| text.replace(&format!("@{slot}@"), "")), added)
    }

    fn statement(&self, random: &mut Rng, has_wrong_value: bool) -> (&str, String) {
        if self.listed.is_empty() || (random.bool() && !has_wrong_value) {
            return line(random, &self.statements);
        }
        let (listed, (word, shape)) =
            pick(random, self.listed.iter().flat_map(|it| it.words.iter().map(move |word| (it, word))));
        let shape =
            if has_wrong_value { pick(random, self.values.keys()).as_str() } else { pick(random, shape.split('|')) };
        let value = self.values.get(shape).map_or(shape, |values| pick(random, values).as_str());
        (&listed.slots, listed.pattern.replace("WORD", word).replace("VALUE", value))
    }
}

/// With a word left out or quoted, or a character left out, doubled or swapped.
fn mistyped(random: &mut Rng, statement: &str) -> String {
    let mut words: Vec<Vec<char>> = statement.split(' ').map(|word| word.chars().collect()).collect();
    let at = random.usize(..words.len());
    let word = &mut words[at];
    match (random.u8(..6), random.usize(..word.len().max(1))) {
        _ if word.len() < 2 => word.clear(),
        (0, _) => word.clear(),
        (1, _) if word.contains(&'"') => word.retain(|&character| character != '"'),
        (1 | 2, _) => _ = word.pop(),
        (3, place) => _ = word.remove(place),
        (4, place) => word.insert(place, word[place]),
        (_, place) => word.swap(place.max(1) - 1, place.max(1)),
    }
    words.iter().map(String::from_iter).collect::<Vec<_>>().join(" ")
}
