//! A firewall's backup holds every secret of the firewall, and may be all on one line.

use super::names;

/// Elements whose names do not give them away.
const SECRET_ELEMENTS: [&str; 8] =
    ["prv", "bcrypt-hash", "sha512-hash", "md5-hash", "nt-hash", "tls", "rocommunity", "otp_seed"];

pub(super) fn is_backup(text: &str) -> bool {
    let opening = &text[..text.floor_char_boundary(4096)];
    opening.contains("<pfsense") || opening.contains("<opnsense")
}

/// Adds the texts of the elements that hold secrets. What was found so far ends with its element, not with its line.
pub(super) fn find<'t>(text: &'t str, found: &mut Vec<&'t str>) {
    found.iter_mut().for_each(|secret| *secret = secret.split("</").next().unwrap_or_default());
    let mut rest = text;
    while let Some((_, tag)) = rest.split_once('<') {
        let (name, after) = tag.split_at(tag.find(['<', '>']).unwrap_or(tag.len()));
        rest = after;
        let is_secret =
            || SECRET_ELEMENTS.contains(&name) || (!name.starts_with(['/', '!']) && names::is_secret_name(name));
        if let Some(inside) = after.strip_prefix('>').filter(|_| is_secret()) {
            let (secret, after) = inside.split_at(text_length(inside));
            found.push(secret);
            rest = after;
        }
    }
}

/// The part of a line that is the element at an offset: a tag, with its text and its closing tag if it has no children.
pub(super) fn element_at(line: &str, offset: usize) -> &str {
    let offset = line.len() - line[offset..].trim_start().len();
    let is_tag = |&at: &usize| !line[at..].starts_with("<![CDATA[");
    let before = line[..line.ceil_char_boundary(offset + 1)].rmatch_indices('<').map(|(at, _)| at).find(is_tag);
    // Without a tag, the line continues a text that began above.
    let start = before.unwrap_or_default();
    let tag_end = |from: usize| line[from..].find('>').map_or(line.len(), |at| from + at + 1);
    let mut end = before.map_or(0, tag_end);
    if !line[start..end].starts_with("</") && !line[start..end].ends_with("/>") {
        end += text_length(&line[end..]);
        if line[end..].starts_with("</") {
            end = tag_end(end);
        }
    }
    &line[if line[..start].trim_start().is_empty() { 0 } else { start }..end]
}

/// How much comes before the next tag.
fn text_length(text: &str) -> usize {
    let skipped = if text.starts_with("<![CDATA[") { text.find("]]>").unwrap_or(text.len()) } else { 0 };
    text[skipped..].find('<').map_or(text.len(), |at| skipped + at)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_element_is_cut_out_of_its_line() {
        let line = "  <a><b>1</b><c/><d><![CDATA[x<y]]></d><e>open";
        let expected = [
            ("  <a", "  <a>"),
            ("1", "<b>1</b>"),
            ("<c", "<c/>"),
            ("x", "<d><![CDATA[x<y]]></d>"),
            ("open", "<e>open"),
        ];
        for (at, element) in expected {
            assert_eq!(element_at(line, line.find(at).unwrap()), element);
        }
        assert_eq!(element_at("last</a><b>1</b>", 1), "last</a>");
    }
}
