//! Names in a HostedCluster that are malformed or mistyped.

use super::super::draft::Draft;
use crate::formats::values::dns_name::{dns_name_fault, is_dns_name};
use crate::source::Spanned;

/// Whether two names differ by a slip. Numbered siblings do not.
pub(super) fn is_slip(a: &str, b: &str) -> bool {
    let letters = |name: &str| name.replace(|c: char| c.is_ascii_digit(), "");
    a.len().abs_diff(b.len()) <= 2 && strsim::osa_distance(a, b) <= (a.len() / 4).min(2) && letters(a) != letters(b)
}

/// Refuses it if it is not. The API takes capitals in a domain.
pub(super) fn is_valid_name(draft: &mut Draft<'_>, what: &str, name: Spanned<&str>) -> bool {
    let lower = name.value.trim_end_matches('.').to_ascii_lowercase();
    let is_numeric = lower.contains('.') && lower.bytes().all(|byte| byte.is_ascii_digit() || byte == b'.');
    let is_valid = is_dns_name(&lower) && !is_numeric;
    if !is_valid {
        let fault = if is_numeric { "it is no valid address either" } else { dns_name_fault(&lower) };
        let message = format!("the {what} `{}` is not a DNS name", name.value);
        draft.refuse("hypershift/invalid-name", message, name.span, fault, "Correct it.");
    }
    is_valid
}
