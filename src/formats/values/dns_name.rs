//! DNS names, as Kubernetes and the installer take them.

use crate::formats::url;

const LONGEST_NAME: usize = 253;

/// Kubernetes' "RFC 1123 subdomain", which sets no limit on one label.
pub fn is_dns_name(text: &str) -> bool {
    let is_label = |label: &str| {
        let is_allowed = |byte: u8| byte.is_ascii_lowercase() || byte.is_ascii_digit() || byte == b'-';
        !label.is_empty() && !label.starts_with('-') && !label.ends_with('-') && label.bytes().all(is_allowed)
    };
    text.len() <= LONGEST_NAME && text.split('.').all(is_label)
}

/// Why a text is not a DNS name, as a clause.
pub fn dns_name_fault(text: &str) -> &'static str {
    match text {
        _ if text.len() > LONGEST_NAME => "it is longer than 253 bytes",
        _ if url::has_scheme(text) => "it has a URL scheme",
        _ if text.contains('*') => "it holds a wildcard",
        _ if text.contains(char::is_whitespace) => "it holds a space",
        _ if text.contains('_') => "it holds an underscore",
        _ if text.contains(':') => "it holds a colon or a port",
        _ if text.contains(|c: char| c.is_ascii_uppercase()) => "it holds upper-case letters",
        _ if text.split('.').any(str::is_empty) => "it has a stray dot",
        _ if text.split('.').any(|label| label.starts_with('-') || label.ends_with('-')) => {
            "a label begins or ends with a hyphen"
        }
        _ => "only a-z, 0-9, hyphens and dots are allowed",
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_dns_name_may_have_a_long_label_and_no_capital() {
        assert!(is_dns_name(&"a".repeat(70)) && is_dns_name("4.x-y"));
        assert!(["", "a.", "a..b", "-a", "A", "a_b", "é"].iter().all(|text| !is_dns_name(text)));
    }

    #[test]
    fn what_is_wrong_with_a_name_is_named() {
        for (text, words) in [("*.a", "wildcard"), ("a b", "space"), ("a..b", "stray dot"), ("a-.b", "hyphen")] {
            assert!(dns_name_fault(text).contains(words), "{text}");
        }
    }
}
