//! The values of options and parameters.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};

use super::syntax::{FACILITIES, overrun, refused, unknown};
use crate::finding::{Defect, Repair};
use crate::formats::blocks::Word;
use crate::source::{File, placeholder, spelling};

/// dhcpd reads `10.0.0.011` as 10.0.0.11.
pub fn address(text: &str) -> Option<IpAddr> {
    let mut parts = text.split('.').map(|part| part.parse::<u8>().ok());
    let mut octet = || parts.next().flatten();
    match (octet(), octet(), octet(), octet()) {
        (Some(a), Some(b), Some(c), Some(d)) => parts.next().is_none().then(|| Ipv4Addr::new(a, b, c, d).into()),
        _ => text.parse().ok(),
    }
}

/// The mistake in the values after `name`, which takes `shape` as policies/programs/dhcpd.toml words it.
pub(super) fn check(file: &File, name: &Word<'_>, shape: &str, values: &[Word<'_>]) -> Option<Defect> {
    let (items, defect) = match (shape, values) {
        ("", _) => return None,
        (_, [first, ..]) if first.text == "=" => return None,
        (_, []) => {
            return Some(refused(
                "dhcpd/missing-value",
                format!("`{}` needs a value", name.text),
                name.span,
                "Give it one.",
            ));
        }
        ("hosts" | "addresses6" | "domains", _) => list(file, values),
        // Bytes may have white space around their colons.
        ("bytes", [first, ..]) if !first.quoted => (vec![first], None),
        (_, [first, rest @ ..]) => (vec![first], rest.first().map(|next| overrun(file, first, next))),
    };
    let known = items.into_iter().filter(|word| !placeholder::is_unknown(word.text));
    defect.or_else(|| known.filter_map(|word| misfit(file, name.text, shape, word)).next())
}

fn misfit(file: &File, name: &str, shape: &str, word: &Word<'_>) -> Option<Defect> {
    let (text, lower) = (word.text, word.text.to_ascii_lowercase());
    let replace = |text: String| Box::new(Repair::Replace { span: word.outer_span(), text });
    let invalid = |needed: &str| {
        let message = format!("`{name}` takes {needed}, not {}", file.slice(word.outer_span()));
        Some(refused("dhcpd/invalid-value", message, word.outer_span(), "Correct it."))
    };
    match shape {
        "host" | "hosts" if !word.quoted && is_host(text) => None,
        "address6" | "addresses6" if !word.quoted && text.parse::<Ipv6Addr>().is_ok() => None,
        "address6" | "addresses6" => invalid("an IPv6 address"),
        "host" | "hosts" => {
            let message = format!("{} is neither an IPv4 address nor a host name", file.slice(word.outer_span()));
            let advice = "Write a plain address, without quotes or a prefix length.";
            let repair = address(text).filter(IpAddr::is_ipv4).map(|_| replace(text.to_owned()));
            Some(Defect { repair, ..refused("dhcpd/invalid-address", message, word.span, advice) })
        }
        "text" | "domains" | "bytes" if word.quoted => None,
        "text" if is_identifier(text) && !text.bytes().all(|byte| byte.is_ascii_digit()) => None,
        "bytes" if text.bytes().all(|byte| byte.is_ascii_hexdigit() || byte == b':') => None,
        "text" | "domains" | "bytes" => {
            let defect =
                refused("dhcpd/unquoted-text", format!("{text} is not in double quotes"), word.span, "Quote it.");
            Some(Defect { repair: Some(replace(format!("\"{}\"", text.trim_matches('\'')))), ..defect })
        }
        "flag" if !word.quoted && matches!(&*lower, "on" | "off" | "true" | "false" | "ignore") => None,
        "flag" => {
            let meant = [("yes", "on"), ("no", "off")].into_iter().find(|(written, _)| *written == lower);
            let message = format!("`{name}` takes `on` or `off`, not `{}`", file.slice(word.outer_span()));
            let defect = refused("dhcpd/invalid-flag", message, word.span, "Correct it.");
            Some(Defect { repair: meant.map(|(_, meant)| replace(meant.to_owned())), ..defect })
        }
        "number" | "time" if !word.quoted && (is_number(&lower) || (shape == "time" && lower == "infinite")) => None,
        "number" => invalid("a plain number"),
        "time" => {
            let message = format!("`{name}` takes a plain number of seconds");
            let defect = refused("dhcpd/invalid-lease-time", message, word.span, "Leave out units and quotes.");
            Some(Defect { repair: seconds(&lower).map(|seconds| replace(seconds.to_string())), ..defect })
        }
        "facility" if !word.quoted && FACILITIES.has(text) => None,
        "facility" => {
            let message = format!("{} is no log facility", file.slice(word.outer_span()));
            Some(unknown(&FACILITIES, word.outer_span().holding(text), message, "Write `daemon` or `local7`."))
        }
        choices if !word.quoted && choices.split('|').any(|choice| choice == text) => None,
        choices => invalid(&spelling::or_list(choices.split('|'))),
    }
}

fn is_identifier(text: &str) -> bool {
    text.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_".contains(&byte))
}

/// What begins with two numbers must be an address, and anything else is a name.
fn is_host(text: &str) -> bool {
    let numbers = text.split('.').take_while(|part| part.bytes().all(|byte| byte.is_ascii_digit()) && !part.is_empty());
    if numbers.count() > 1 { address(text).is_some() } else { text.split('.').all(is_identifier) }
}

fn is_number(text: &str) -> bool {
    let digits = text.strip_prefix('-').unwrap_or(text);
    digits.strip_prefix("0x").map_or_else(|| digits.parse::<u64>().is_ok(), |hex| u64::from_str_radix(hex, 16).is_ok())
}

fn seconds(text: &str) -> Option<u32> {
    let (number, unit) = text.split_at(text.bytes().take_while(u8::is_ascii_digit).count());
    let scales = [("", 1), ("s", 1), ("m", 60), ("h", 3600), ("d", 86_400)];
    let (_, scale) = scales.into_iter().find(|(known, _)| *known == unit)?;
    number.parse::<u32>().ok()?.checked_mul(scale)
}

/// The items of a list between commas, and its mistake if it has one.
pub fn list<'s, 'a>(file: &File, words: &'s [Word<'a>]) -> (Vec<&'s Word<'a>>, Option<Defect>) {
    let is_comma = |word: &Word| word.text == "," && !word.quoted;
    let is_open = |word: &Word| placeholder::is_unknown(word.text);
    let mut items = Vec::new();
    for (index, word) in words.iter().enumerate().filter(|(_, word)| !is_comma(word)) {
        items.push(word);
        match words.get(index + 1) {
            Some(next) if is_comma(next) && index + 2 == words.len() => {
                return (
                    items,
                    Some(refused("dhcpd/trailing-comma", "the list ends with a comma", next.span, "Remove it.")),
                );
            }
            Some(next) if is_comma(next) || is_open(word) || is_open(next) => {}
            Some(next) if file.slice(word.span.to(next.span)).contains('\n') => {
                return (items, Some(overrun(file, word, next)));
            }
            Some(next) if !next.quoted && !next.text.contains(['.', ':']) => {
                return (items, Some(overrun(file, word, next)));
            }
            Some(_) => {
                let (span, message) = (word.outer_span(), format!("a comma is missing after `{}`", word.text));
                let repair = Repair::Replace { span, text: format!("{},", file.slice(span)) };
                let defect = refused("dhcpd/missing-comma", message, span, "Put commas between the values.");
                return (items, Some(defect.repair(repair)));
            }
            None => {}
        }
    }
    (items, None)
}
