//! The values of pihole.toml, each with its place.

use toml::de::{DeTable, DeValue};

use crate::finding::Defect;
use crate::formats::dnsmasq::Word;
use crate::source::{File, Origin, Sources, Span};

pub(super) type Value<'a> = toml::Spanned<DeValue<'a>>;

pub(super) struct Settings<'a> {
    pub sources: &'a Sources,
    file: &'a File,
    root: Value<'a>,
}

pub(super) fn parse(file: &File) -> Result<Value<'_>, toml::de::Error> {
    Ok(toml::Spanned::new(0..0, DeValue::Table(DeTable::parse(&file.text)?.into_inner())))
}

/// The value at a path such as `dns.domain.name`.
pub(super) fn at<'v, 'a>(root: &'v Value<'a>, path: &str) -> Option<&'v Value<'a>> {
    path.split('.').try_fold(root, |table, key| table.get_ref().get(key))
}

impl<'a> Settings<'a> {
    pub fn read(file: &'a File, sources: &'a Sources) -> Result<Self, Defect> {
        let is_secret = |line: &&str| ["pwhash", "app_pwhash", "totp_secret"].iter().any(|key| line.starts_with(key));
        for line in file.text.lines().map(str::trim).filter(is_secret) {
            line.split_once('=').into_iter().for_each(|(_, value)| file.mark_secret(file.span_of(value.trim())));
        }
        let root = parse(file).map_err(|error| {
            let at = error.span().map_or(0, |range| range.start).min(file.text.trim_end().len());
            let message = format!("this is not valid TOML: {}", error.message());
            let help =
                "Pi-hole would set the file aside, and start from an older copy or its defaults. Correct the line.";
            Defect::of("pihole/malformed", message, file.line_at(at).span, "reading stops here")
                .help(help)
                .naming_lookalikes(file)
        })?;
        Ok(Self { sources, file, root })
    }

    pub fn place(&self, path: &str) -> Option<Span> {
        at(&self.root, path).map(|value| self.file.span(value.span()))
    }

    pub fn switch(&self, path: &str, default: bool) -> bool {
        at(&self.root, path).and_then(|value| value.get_ref().as_bool()).unwrap_or(default)
    }

    /// None if it is absent or empty.
    pub fn text(&self, path: &str) -> Option<Word<'a>> {
        self.word(at(&self.root, path)?)
    }

    /// The items of a list, or a single value.
    pub fn list(&self, path: &str) -> Vec<Word<'a>> {
        match at(&self.root, path).map(toml::Spanned::get_ref) {
            Some(DeValue::Array(items)) => items.iter().filter_map(|item| self.word(item)).collect(),
            _ => self.text(path).into_iter().collect(),
        }
    }

    /// What Pi-hole writes for dnsmasq from the value at a place.
    pub fn written(&self, text: String, from: Span) -> Word<'a> {
        let file = self.sources.derive(text, Origin::embedded(from));
        file.span_of(&file.text).holding(&file.text)
    }

    fn word(&self, value: &Value<'a>) -> Option<Word<'a>> {
        let span = self.file.span(value.span());
        let inside = self.file.slice(span).trim_matches(['"', '\'']);
        match value.get_ref() {
            DeValue::String(text) if text.is_empty() => None,
            DeValue::String(text) if text != inside => Some(self.written(text.to_string(), span)),
            DeValue::String(_) | DeValue::Integer(_) => Some(self.file.span_of(inside).holding(inside)),
            _ => None,
        }
    }
}
