//! Words paired into settings. Nothing ends a setting, and `one-line` output has no line ends either.

use indexmap::IndexMap;

use crate::source::{Span, Spanned};

/// Settings without a value.
const FLAGS: [&str; 11] = [
    "automap",
    "dhcp-relay",
    "disabled",
    "enabled",
    "internal",
    "ip-forward",
    "l2-forward",
    "reject",
    "stateless",
    "vlans-disabled",
    "vlans-enabled",
];

/// A word, and the block that follows it.
#[derive(Debug)]
pub struct Item<'a> {
    pub word: &'a str,
    pub span: Span,
    pub(super) begins_line: bool,
    pub block: Option<Vec<Item<'a>>>,
}

/// A key, and then its values.
#[derive(Clone, Copy, Debug)]
pub struct Setting<'a>(&'a [Item<'a>]);

/// In the order in which they take effect.
#[derive(Debug, Default)]
pub struct Settings<'a>(Vec<Setting<'a>>);

impl<'a> Setting<'a> {
    pub fn key(self) -> &'a str {
        self.0[0].word
    }

    pub fn values(self) -> &'a [Item<'a>] {
        &self.0[1..]
    }

    /// Without its block.
    pub fn span(self) -> Span {
        self.0[0].span.to(self.0[self.0.len() - 1].span)
    }

    pub fn block(self) -> &'a [Item<'a>] {
        self.0[self.0.len() - 1].block.as_deref().unwrap_or_default()
    }
}

impl<'a> Settings<'a> {
    pub fn add(&mut self, mut items: &'a [Item<'a>]) {
        while let [key, rest @ ..] = items {
            let word = |at: usize| rest.get(at).filter(|item| !item.begins_line).map(|item| item.word);
            let values = match (key.word, word(0)) {
                _ if key.block.is_some() || FLAGS.contains(&key.word) => 0,
                (_, None) => 0,
                ("monitor", Some("min")) => rest.len().min(3),
                ("monitor", _) => {
                    1 + 2 * (1..).step_by(2).take_while(|&at| word(at) == Some("and") && word(at + 1).is_some()).count()
                }
                _ => 1,
            };
            let (own, after) = items.split_at(1 + values);
            self.0.push(Setting(own));
            items = after;
        }
    }

    /// The last that has one of these keys.
    pub fn any(&self, keys: &[&str]) -> Option<Setting<'a>> {
        self.0.iter().rev().copied().find(|setting| keys.contains(&setting.key()))
    }

    /// A value with its own place, even if it is `none`.
    pub fn written(&self, key: &str) -> Option<Spanned<&'a str>> {
        self.any(&[key])?.values().first().map(|value| value.span.holding(value.word))
    }

    pub fn get(&self, key: &str) -> Option<Spanned<&'a str>> {
        self.written(key).filter(|value| value.value != "none")
    }

    /// The place of a setting, if it has this value.
    pub fn says(&self, key: &str, value: &str) -> Option<Span> {
        self.any(&[key]).filter(|own| own.values().first().is_some_and(|own| own.word == value)).map(Setting::span)
    }

    /// Those in the block of a setting.
    pub fn within(&self, key: &str) -> Self {
        let mut inner = Self::default();
        self.0.iter().filter(|setting| setting.key() == key).for_each(|setting| inner.add(setting.block()));
        inner
    }

    /// The entries of a list such as `members`, after every `add`, `delete` and `modify`, each with its own settings.
    pub fn list(&self, key: &str) -> Vec<(Spanned<&'a str>, Self)> {
        let mut entries = IndexMap::<&str, Option<(Spanned<&str>, Self)>>::new();
        for setting in self.0.iter().filter(|setting| setting.key() == key) {
            let operation = setting.values().first().map(|operation| operation.word);
            if !matches!(operation, Some("add" | "delete" | "modify")) {
                entries.clear();
            }
            for item in setting.block() {
                let entry = entries.entry(item.word.strip_prefix("/Common/").unwrap_or(item.word)).or_default();
                match operation {
                    Some("delete") => *entry = None,
                    Some("modify") => {}
                    _ => *entry = Some((item.span.holding(item.word), Self::default())),
                }
                entry.iter_mut().for_each(|(_, own)| own.add(item.block.as_deref().unwrap_or_default()));
            }
        }
        entries.into_values().flatten().collect()
    }
}
