//! The elements of a backup, in which every setting is a child's text.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;

use crate::formats::xml::{self, Node};
use crate::source::{File, Span, Spanned};

#[derive(Clone, Copy)]
pub(super) struct Element<'a> {
    pub file: &'a File,
    pub node: Node<'a, 'a>,
}

impl<'a> Element<'a> {
    pub fn name(self) -> &'a str {
        self.node.tag_name().name()
    }

    pub fn children(self) -> impl Iterator<Item = Self> {
        self.node.children().filter(Node::is_element).map(move |node| Self { node, ..self })
    }

    /// The first element at a path such as `general/enabled`.
    pub fn at(self, path: &str) -> Option<Self> {
        path.split('/').try_fold(self, |parent, name| parent.children().find(|child| child.name() == name))
    }

    /// Every element at a path such as `ha_pools/item`, of which only the last name may repeat.
    pub fn all(self, path: &'static str) -> impl Iterator<Item = Self> {
        let (parent, name) = path.rsplit_once('/').map_or((Some(self), path), |(above, name)| (self.at(above), name));
        parent.into_iter().flat_map(Self::children).filter(move |child| child.name() == name)
    }

    /// The whole of a setting, and the opening tag of anything larger.
    pub fn span(self) -> Span {
        match self.node.first_element_child() {
            Some(_) => xml::tag_span(self.file, self.node),
            None => self.file.span(self.node.range()),
        }
    }

    /// The trimmed text at a path, with the span of its element. None if it is absent or empty.
    pub fn get(self, path: &str) -> Option<Spanned<&'a str>> {
        let element = self.at(path)?;
        let text = element.node.text().map(str::trim).filter(|text| !text.is_empty())?;
        Some(element.span().holding(text))
    }

    /// Empty if it is absent.
    pub fn text(self, path: &str) -> &'a str {
        self.get(path).map_or("", |text| text.value)
    }

    /// The place of a setting, if it has this value.
    pub fn says(self, path: &str, value: &str) -> Option<Span> {
        self.get(path).filter(|text| text.value == value).map(|text| text.span)
    }

    /// The place of a setting, or of this element if it lacks the setting.
    pub fn place_of(self, path: &str) -> Span {
        self.at(path).unwrap_or(self).span()
    }

    /// By which OPNsense's items refer to each other.
    pub fn uuid(self) -> &'a str {
        self.node.attribute("uuid").unwrap_or_default()
    }

    /// Free text that pfSense keeps in base64, or None within if it is not that. It may hold anything, so it is masked.
    pub fn decoded(self, path: &str) -> Option<Spanned<Option<String>>> {
        let encoded = self.get(path)?;
        let inside = self.at(path)?.node.first_child()?;
        self.file.mark_secret(self.file.span(inside.range()));
        let bytes = STANDARD.decode(encoded.value.split_ascii_whitespace().collect::<String>()).ok();
        Some(encoded.span.holding(bytes.map(|bytes| String::from_utf8_lossy(&bytes).into_owned())))
    }
}
