//! The name of an image repository: `host[:port]/path`, or a bare host.

use super::dns_name::is_dns_name;
use crate::formats::url;

/// What keeps the text from being one, as a predicate.
pub fn fault(text: &str) -> Option<&'static str> {
    let Some((registry, path)) = text.split_once('/') else { return bare_fault(text) };
    let (host, port) = registry.split_once(':').map_or((registry, None), |(host, port)| (host, Some(port)));
    let is_port = |port: &str| !port.is_empty() && port.bytes().all(|byte| byte.is_ascii_digit());
    Some(match path {
        _ if url::has_scheme(text) => "has a URL scheme",
        _ if !registry.contains(['.', ':']) && registry != "localhost" => "names no registry",
        _ if !is_dns_name(&host.to_ascii_lowercase()) || !port.is_none_or(is_port) => "has a malformed registry",
        _ if path.contains([':', '@']) => "has a tag or a digest",
        _ if path.is_empty() || path.ends_with('/') => "ends in a slash",
        _ if path.contains(|c: char| c.is_ascii_uppercase()) => "has upper-case letters in its path",
        _ if !path.split('/').all(is_component) => "has a malformed path",
        _ if registry == "docker.io" && !path.contains('/') => "lacks `library/`",
        _ => return None,
    })
}

/// A bare `host:port` is parsed as an image with a tag, so any word may stand for the port.
fn bare_fault(text: &str) -> Option<&'static str> {
    let (host, tag) = text.split_once(':').unwrap_or((text, "0"));
    let is_word = |c: char| c.is_ascii_alphanumeric() || c == '_';
    let is_tag = tag.starts_with(is_word) && tag.chars().all(|c| is_word(c) || matches!(c, '.' | '-'));
    (!is_dns_name(host) || !is_component(host) || !is_tag).then_some("is neither a host nor a path in a registry")
}

/// Lower-case words, joined by a dot, one or two underscores, or hyphens.
fn is_component(text: &str) -> bool {
    let is_plain = |c: char| c.is_ascii_lowercase() || c.is_ascii_digit();
    let joins = |mark: &str| matches!(mark, "." | "_" | "__") || mark.bytes().all(|byte| byte == b'-');
    text.starts_with(is_plain) && text.ends_with(is_plain) && text.split(is_plain).all(joins)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_fault_is_told_from_the_nearest_name() {
        for (broken, words, mended) in [
            ("https://m.test/a", "URL scheme", "m.test/a"),
            ("ocp/release", "no registry", "localhost/release"),
            ("m.test:x/a", "malformed registry", "M.test:5000/a"),
            ("m.test/a:4", "tag", "m.test/a4"),
            ("m.test/a/", "slash", "m.test/a/b"),
            ("m.test/A", "upper-case", "m.test/a"),
            ("m.test/a___b", "malformed path", "m.test/a__b"),
            ("docker.io/nginx", "library/", "docker.io/library/nginx"),
            ("*.m.test", "neither a host", "m.test:5000"),
        ] {
            assert!(fault(broken).is_some_and(|fault| fault.contains(words)), "{broken}");
            assert_eq!(fault(mended), None, "{mended}");
        }
    }
}
