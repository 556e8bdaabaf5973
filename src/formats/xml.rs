//! XML with spans. A document type is refused, so no entity is ever expanded.

use roxmltree::Error;
pub use roxmltree::{Document, Node};

use crate::finding::Defect;
use crate::source::{File, Maybe, Span, limits, placeholder};

pub fn parse(file: &File) -> Result<Document<'_>, Defect> {
    if let Some(offset) = too_deep(&file.text) {
        return Err(Defect::over_limit("nested XML elements", limits::NESTING, file.line_at(offset).span));
    }
    Document::parse(&file.text).map_err(|error| {
        let row = match error {
            Error::UnclosedRootNode | Error::UnexpectedEndOfStream => file.lines().last(),
            Error::DtdDetected => file.lines().find(|line| line.text.contains("<!DOCTYPE")),
            _ => file.lines().nth((error.pos().row as usize).saturating_sub(1)),
        };
        let place = row.map_or(file.first_line(), |line| line.span);
        let defect = match error {
            Error::DtdDetected => {
                let message = "this XML declares a document type";
                Defect::of("xml/document-type", message, place, "entities are never expanded")
                    .help("Remove the DOCTYPE and write its entities out.")
            }
            Error::InvalidAttributeValue(_) | Error::InvalidChar(_, b'<', _) => {
                let message = "this XML has a `<` in an attribute";
                Defect::of("xml/unfilled-attribute", message, place, "a value left for later?")
                    .help("The file cannot be loaded, or checked, until the value is filled in.")
            }
            _ => {
                let message = format!("this is not well-formed XML: {error}");
                Defect::of("xml/malformed", message, place, "reading stops here")
            }
        };
        defect.naming_lookalikes(file)
    })
}

/// The parser recurses, so the depth is measured first.
fn too_deep(text: &str) -> Option<usize> {
    let mut depth = 0_usize;
    text.match_indices('<').map(|(at, _)| at).find(|&at| {
        let tag = text[at + 1..].split(['<', '>']).next().unwrap_or_default();
        if tag.starts_with('/') {
            depth = depth.saturating_sub(1);
        } else if !tag.starts_with(['!', '?']) && !tag.ends_with('/') {
            depth += 1;
        }
        depth > limits::NESTING
    })
}

/// The name of the first element, found without parsing, so that a damaged file has one too.
pub fn root_name(text: &str) -> Option<&str> {
    let mut rest = text.trim_start();
    loop {
        rest = rest.strip_prefix('<')?;
        let end = match rest.as_bytes() {
            [b'!', b'-', b'-', ..] => "-->",
            [b'!', ..] if rest.split('>').next()?.contains('[') => "]>",
            [b'!' | b'?', ..] => ">",
            _ => return rest.split(|c: char| !c.is_ascii_graphic() || matches!(c, '>' | '/')).next(),
        };
        rest = rest.split_once(end)?.1.trim_start();
    }
}

/// The child elements with this name, in any namespace.
pub fn children<'a, 'i>(node: Node<'a, 'i>, name: &'static str) -> impl Iterator<Item = Node<'a, 'i>> {
    node.children().filter(move |child| child.tag_name().name() == name)
}

/// An element's opening tag.
pub fn tag_span(file: &File, node: Node<'_, '_>) -> Span {
    let whole = file.span(node.range());
    whole.part(0..file.slice(whole).find('>').map_or(usize::MAX >> 1, |at| at + 1))
}

pub fn attribute<'a>(file: &File, node: Node<'a, '_>, name: &str) -> Option<Maybe<&'a str>> {
    let attribute = node.attributes().find(|attribute| attribute.name() == name)?;
    Some(file.span(attribute.range_value()).holding(known(attribute.value())))
}

/// The text inside an element, trimmed.
pub fn text<'a>(file: &File, node: Node<'a, '_>) -> Option<Maybe<&'a str>> {
    let inside = node.first_child().filter(Node::is_text)?;
    let span = file.span_of(file.slice(file.span(inside.range())).trim());
    Some(span.holding(known(inside.text()?.trim())))
}

fn known(value: &str) -> Option<&str> {
    (!placeholder::is_unknown(value)).then_some(value)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::source::Sources;

    fn defect(text: &str) -> Defect {
        parse(Sources::default().add("a.xml".into(), text.into())).unwrap_err()
    }

    #[test]
    fn an_outside_entity_is_refused_and_the_file_still_recognised() {
        let text = "<?xml version='1.0'?>\n<!DOCTYPE n [<!ENTITY e SYSTEM 'other.txt'>]>\n<network>&e;</network>";
        assert_eq!(defect(text).code, "xml/document-type");
        assert_eq!(root_name(text), Some("network"));
    }

    #[test]
    fn deep_nesting_is_stopped() {
        assert_eq!(defect(&"<a>".repeat(50_000)).code, "file/over-limit");
    }
}
