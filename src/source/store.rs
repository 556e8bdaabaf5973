//! Every text of a run: files from disk, and texts derived from them.

use std::sync::{Mutex, OnceLock};

use super::decode::{Decoded, decode, mend_returns};
use super::{Encoding, Error, File, FileId, Origin, Sheet, Span, Unread};

/// Grows through a shared reference, so that readers can add texts while they run side by side.
#[derive(Debug, Default)]
pub struct Sources {
    files: boxcar::Vec<File>,
    searches: boxcar::Vec<Search>,
}

/// A file that has no id yet. Many can be made side by side, and then kept in order.
pub struct Loose(File);

impl Loose {
    pub fn saved(path: String, bytes: Vec<u8>, unread: Option<Unread>, is_tracked: bool) -> Self {
        let Decoded { mut text, encoding, bytes } = decode(bytes);
        let has_bare_returns = mend_returns(&mut text);
        let file = File { bytes, encoding, has_bare_returns, unread, is_tracked, ..plain(path, text) };
        // Engines search every file, on one thread.
        file.trigrams();
        Self(file)
    }

    pub fn workbook(path: String, text: String, sheets: Vec<Sheet>, unread: Option<Unread>) -> Self {
        Self(File { sheets, unread, ..plain(path, text) })
    }
}

/// Says of a path whether a walk would have found a file there.
struct Search(Box<dyn Fn(&str) -> bool + Send + Sync>);

impl std::fmt::Debug for Search {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("Search")
    }
}

impl Sources {
    pub fn note_search(&self, covers: impl Fn(&str) -> bool + Send + Sync + 'static) {
        self.searches.push(Search(Box::new(covers)));
    }

    /// Whether a file at this path would be among the inputs, so that its absence means something.
    pub fn was_searched_for(&self, path: &str) -> bool {
        self.searches.iter().any(|(_, search)| search.0(path))
    }

    pub fn add(&self, path: String, bytes: Vec<u8>) -> &File {
        self.add_from_disk(path, bytes, None, false)
    }

    pub fn add_from_disk(&self, path: String, bytes: Vec<u8>, unread: Option<Unread>, is_tracked: bool) -> &File {
        self.keep(Loose::saved(path, bytes, unread, is_tracked))
    }

    pub fn keep(&self, Loose(file): Loose) -> &File {
        let name_start = file.deployed_path().rfind('/').map_or(0, |slash| slash + 1);
        let id = |index| FileId(u32::try_from(index).unwrap_or(u32::MAX));
        &self.files[self.files.push_with(|index| File { id: id(index), name_start, ..file })]
    }

    /// Adds a text made from another. It goes by the path of the file that it came from.
    pub fn derive(&self, text: String, origin: Origin) -> &File {
        self.derive_as(text, origin, Encoding::Utf8)
    }

    /// As [`Self::derive`], for a text that reaches its program in another encoding.
    pub fn derive_as(&self, text: String, origin: Origin, encoding: Encoding) -> &File {
        let path = self.file(origin.whole.file).path.clone();
        self.keep(Loose(File { origin: Some(origin), encoding, ..plain(path, text) }))
    }

    pub fn file(&self, id: FileId) -> &File {
        &self.files[id.0 as usize]
    }

    pub fn text(&self, span: Span) -> &str {
        self.file(span.file).slice(span)
    }

    pub fn iter(&self) -> impl Iterator<Item = &File> {
        self.files.iter().map(|(_, file)| file)
    }

    /// The place on disk that a span came from.
    pub fn written_at(&self, mut span: Span) -> Span {
        while let Some(origin) = &self.file(span.file).origin {
            span = origin.map(span);
        }
        span
    }

    /// `path:line` of the place on disk that a span came from.
    pub fn place(&self, span: Span) -> String {
        let span = self.written_at(span);
        let file = self.file(span.file);
        format!("{}:{}", file.path, file.position(span.start()).line)
    }

    /// An error at the place on disk that a span came from.
    pub fn error(&self, span: Span, message: impl Into<String>) -> Error {
        let span = self.written_at(span);
        Error::at(self.file(span.file), span, message)
    }

    /// The definitions on disk of the variables that supplied the text under a span.
    pub fn variables_behind(&self, mut span: Span) -> Vec<Span> {
        let mut variables = Vec::new();
        while let Some(origin) = &self.file(span.file).origin {
            let found = origin.segments_under(span).flat_map(|segment| &segment.variables);
            variables.extend(found.map(|&variable| self.written_at(variable)));
            span = origin.map(span);
        }
        variables
    }
}

fn plain(path: String, text: String) -> File {
    File {
        id: FileId(u32::MAX),
        path,
        text,
        bytes: Vec::new(),
        encoding: Encoding::Utf8,
        has_bare_returns: false,
        unread: None,
        sheets: Vec::new(),
        is_tracked: false,
        origin: None,
        name_start: 0,
        hubs: OnceLock::new(),
        secrets: Mutex::default(),
        line_starts: OnceLock::new(),
        trigrams: OnceLock::new(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::source::Segment;
    use crate::source::file::Position;

    #[test]
    fn a_rendered_span_leads_to_its_template_and_its_variable() {
        let sources = Sources::default();
        let vars = sources.add("all.yml".into(), b"ip: 10.0.0.1".to_vec());
        let template = sources.add("a.j2".into(), b"bind {{ ip }}".to_vec());
        let segments = vec![
            Segment { range: 0..5, from: template.span(0..5), verbatim: true, variables: vec![] },
            Segment { range: 5..13, from: template.span(5..13), verbatim: false, variables: vec![vars.span(4..12)] },
        ];
        let origin = Origin { segments, deployed_as: None, ..Origin::embedded(template.first_line()) };
        let rendered = sources.derive("bind 10.0.0.1".into(), origin);

        assert_eq!(sources.text(sources.written_at(rendered.span(1..4))), "ind");
        assert_eq!(sources.text(sources.written_at(rendered.span(6..8))), "{{ ip }}");
        assert_eq!(sources.variables_behind(rendered.span(6..8)), [vars.span(4..12)]);
        assert_eq!(sources.variables_behind(rendered.span(0..4)), []);
    }

    #[test]
    fn columns_count_characters() {
        let sources = Sources::default();
        let file = sources.add("a".into(), "x\r\néé: y\n".into());
        assert_eq!(file.position(file.text.find('y').unwrap()), Position { line: 2, column: 5 });
        assert_eq!(file.line_at(0).text, "x");
    }
}
