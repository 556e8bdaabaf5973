//! Names and record data, with the checks that named makes of them.

use std::net::{Ipv4Addr, Ipv6Addr};

use crate::formats::zone::{Fields, is_duration, is_number, is_stand_in};
use crate::site::Name;
use crate::site::dns::{RecordData, RecordType};

/// Why named does not load a line.
pub(super) struct BadData<'t> {
    pub code: &'static str,
    pub word: &'t str,
    pub message: String,
    pub advice: &'static str,
}

pub(super) struct Parsed<'t> {
    pub data: RecordData,
    /// The name in the data, as written and as read.
    pub target: Option<(&'t str, Name)>,
}

impl<'t> BadData<'t> {
    pub fn new(code: &'static str, word: &'t str, message: String, advice: &'static str) -> Self {
        Self { code, word, message, advice }
    }

    pub fn shape(code: &'static str, word: &'t str, message: String) -> Self {
        Self::new(code, word, message, "A record is `name [TTL] [IN] type data`, and a comment begins with `;`.")
    }

    pub fn host_name(word: &'t str, name: &str) -> Self {
        let message = format!("`{name}` is not a valid host name (check-names)");
        let advice = "`named-checkzone` lets it pass, but named does not. Use only letters, digits and inner hyphens.";
        Self::new("zone/invalid-host-name", word, message, advice)
    }
}

/// The full name that a word stands for; None if it, or the origin that it needs, is a placeholder.
pub(super) fn name<'t>(word: &'t str, origin: Option<&Name>) -> Result<Option<Name>, BadData<'t>> {
    const LONGEST_LABEL: usize = 63;
    const LONGEST_NAME: usize = 253;
    let text = word.trim_matches('"');
    let name = match text {
        "@" => return Ok(origin.cloned()),
        "." => return Ok(Some(Name::new(""))),
        _ if is_stand_in(text) => return Ok(None),
        _ if text.ends_with('.') => Some(Name::new(text)),
        _ => origin.map(|origin| origin.child(text)),
    };
    let mut labels = text.strip_suffix('.').unwrap_or(text).split('.');
    let is_malformed = labels.any(|label| label.is_empty() || label.len() > LONGEST_LABEL)
        || name.as_ref().is_some_and(|name| name.len() > LONGEST_NAME);
    if is_malformed && !text.contains('\\') {
        let advice = "Each label has 1 to 63 characters, and the name at most 253.";
        return Err(BadData::new("zone/invalid-name", word, format!("`{text}` is not a valid name"), advice));
    }
    Ok(name)
}

pub(super) fn is_host_name(name: &str) -> bool {
    let is_label = |label: &str| {
        label.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'-')
            && !label.starts_with('-')
            && !label.ends_with('-')
    };
    name.split('.').all(is_label)
}

pub(super) fn is_reverse(name: &Name) -> bool {
    name.is_within("in-addr.arpa") || name.is_within("ip6.arpa")
}

pub(super) fn parse<'t>(fields: &Fields<'_, 't>, origin: Option<&Name>) -> Result<Parsed<'t>, BadData<'t>> {
    let Fields { record_type, type_word, data, .. } = *fields;
    let (wanted, target_at, asked_as) = match record_type {
        "A" => (1, None, Some(RecordType::A)),
        "AAAA" => (1, None, Some(RecordType::Aaaa)),
        "CNAME" => (1, Some(0), Some(RecordType::Cname)),
        "PTR" => (1, Some(0), Some(RecordType::Ptr)),
        "SRV" => (4, Some(3), Some(RecordType::Srv)),
        "NS" | "DNAME" => (1, Some(0), None),
        "MX" => (2, Some(1), None),
        "SOA" => (7, Some(0), None),
        _ => (data.len().max(1), None, None),
    };
    let unknown = || Parsed { data: asked_as.map_or(RecordData::Other, RecordData::Unknown), target: None };
    if data.iter().take(wanted).any(|word| is_stand_in(word) || *word == "\\#") {
        return Ok(unknown());
    }
    if let Some(extra) = data.get(wanted) {
        let message = format!("`{extra}` is one word too many for this {record_type} record");
        return Err(BadData::shape("zone/extra-data", extra, message));
    } else if data.len() < wanted {
        let message = format!("this {record_type} record lacks part of its data");
        return Err(BadData::shape("zone/missing-data", type_word, message));
    }
    let target = match target_at.map(|at| (data[at], name(data[at], origin))) {
        Some((word, name)) => match name? {
            Some(name) => Some((word, name)),
            None => return Ok(unknown()),
        },
        None => None,
    };
    let bad =
        |code, word: &'t str, what: &str, advice| BadData::new(code, word, format!("`{word}` is not {what}"), advice);
    let number = |word: &'t str| {
        word.parse().map_err(|_| bad("zone/invalid-number", word, "a number from 0 to 65535", "Correct the number."))
    };
    let data = match (record_type, &target) {
        ("A", _) => {
            let advice = "Write four numbers up to 255, with no leading zeros and no final dot; for a name, use CNAME.";
            let invalid = |_| bad("zone/invalid-address", data[0], "an IPv4 address", advice);
            RecordData::Address(data[0].parse::<Ipv4Addr>().map_err(invalid)?.into())
        }
        ("AAAA", _) => {
            let advice = "Correct it; an IPv4 address takes an A record.";
            let invalid = |_| bad("zone/invalid-address", data[0], "an IPv6 address", advice);
            RecordData::Address(data[0].parse::<Ipv6Addr>().map_err(invalid)?.into())
        }
        ("CNAME", Some((_, target))) => RecordData::Alias(target.clone()),
        ("PTR", Some((_, target))) => RecordData::Pointer(target.clone()),
        ("SRV", Some((_, target))) => RecordData::Service {
            priority: number(data[0])?,
            weight: number(data[1])?,
            port: number(data[2])?,
            target: target.clone(),
        },
        ("MX", _) => number(data[0]).map(|_: u16| RecordData::Other)?,
        ("SOA", _) if !is_number::<u32>(data[2]) => {
            let advice = "A serial is a number up to 4294967295, such as YYYYMMDDnn.";
            return Err(bad("zone/invalid-serial", data[2], "a valid serial", advice));
        }
        ("SOA", _) => match data[3..].iter().find(|word| !is_duration(word)) {
            Some(word) => {
                return Err(bad("zone/invalid-time", word, "a time", "Write seconds, or a time such as `1h`."));
            }
            None => RecordData::Other,
        },
        _ => RecordData::Other,
    };
    Ok(Parsed { data, target })
}

/// The name that `check-names fail`, the default for a primary zone, does not let pass.
pub(super) fn check_names<'t>(fields: &Fields<'_, 't>, owner: &Name, parsed: &Parsed<'t>) -> Option<BadData<'t>> {
    let plain_owner = owner.strip_prefix("*.").or_else(|| owner.strip_prefix("gc._msdcs.")).unwrap_or(owner);
    if matches!(fields.record_type, "A" | "AAAA" | "MX") && !is_host_name(plain_owner) && !owner.contains("._spf") {
        return Some(BadData::host_name(fields.owner.unwrap_or(fields.type_word), owner));
    }
    let names_a_host = match fields.record_type {
        "NS" | "MX" | "SRV" | "SOA" => true,
        "PTR" => is_reverse(owner) && !owner.contains("._dns-sd._udp."),
        _ => false,
    };
    let (word, target) = parsed.target.as_ref().filter(|_| names_a_host)?;
    if !is_host_name(target) {
        return Some(BadData::host_name(word, target));
    }
    // The first label of the SOA's mailbox is free.
    let mailbox = fields.data.get(1).filter(|word| fields.record_type == "SOA" && !word.contains('\\'))?;
    let (_, domain) = mailbox.split_once('.')?;
    (!is_host_name(domain)).then(|| BadData::host_name(mailbox, domain))
}
