//! Hosts files that no name server serves.

mod repair;

use std::borrow::Cow;
use std::net::IpAddr;

use super::hosts_file::{KIND, read};
use crate::dialects::{Dialect, Document, Inputs};
use crate::formats::head::{FileHead, Recognition};
use crate::site::dns::PrivateHosts;
use crate::source::folders::machine_folder;
use crate::source::{File, placeholder, words};

pub const DIALECTS: &[Dialect] = &[Dialect {
    kind: KIND,
    recognise,
    load,
    repair: repair::plan,
    needs_line_feeds: &[KIND],
    template_signs: &["hosts"],
    ..Dialect::DEFAULT
}];

fn recognise(head: &FileHead<'_>) -> Recognition {
    let is_named = head.name_holds("hosts") && !head.name_holds("known_hosts");
    if !is_named && !head.first_line().starts_with(|c: char| c.is_ascii_digit() || matches!(c, ':' | 'f')) {
        return Recognition::No;
    }
    let is_name = |word: &str| {
        let is_plain = word.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-._*".contains(&byte));
        (is_plain && word.contains(char::is_alphabetic)) || (!word.contains('=') && placeholder::is_marked(word))
    };
    let fits = |line: &str| {
        let line = if line.is_ascii() { Cow::Borrowed(line) } else { line.replace('\u{A0}', " ").into() };
        let mut words = words::split(&line).take_while(|word| !word.starts_with('#')).peekable();
        let is_address = |word: &str| word.parse::<IpAddr>().is_ok() || (is_named && placeholder::is_unknown(word));
        words.next().is_some_and(is_address) && words.peek().is_some() && words.all(is_name)
    };
    if head.mostly(if is_named { 50 } else { 80 }, fits) {
        Recognition::Likely
    } else if head.file.unread.is_some() && head.lines.is_empty() && head.name == "hosts" {
        Recognition::ByName
    } else {
        Recognition::No
    }
}

fn load<'a>(files: &[&'a File], _: &Inputs<'a>) -> Vec<Document> {
    Document::of_each(files, |file| {
        let mut document = Document::new(file, KIND);
        let records = read(file, &mut document.facts.defects, &mut Vec::new());
        let machine = machine_folder(&file.path).map(str::to_owned);
        document.facts.private_hosts.push(PrivateHosts { machine, records });
        Some(document)
    })
}

#[cfg(test)]
mod tests {
    use crate::dialects::dns::fixtures::each_mistake;
    use crate::testing::Lab;

    #[test]
    fn each_mistake_has_its_code() {
        let rows = [
            ("hosts/address-last", "«c 10.0.0.3|10.0.0.3 c»"),
            ("hosts/invalid-address", "10.0.0.«300|30» c"),
            ("hosts/lookalike-in-address", "10.0.0.3«\u{A0}| »c"),
            ("hosts/lookalike-in-name", "10.0.0.3 c«\u{2013}|-»d"),
        ];
        each_mistake(|text| Lab::empty().write("hosts", format!("10.0.0.1 a\n10.0.0.2 b\n{text}\n")), &rows);
    }

    #[test]
    fn utf_16_is_refused() {
        let wide: Vec<u8> = "\u{FEFF}10.0.0.1 a\n".encode_utf16().flat_map(u16::to_le_bytes).collect();
        Lab::empty().write("hosts", wide).errs("syntax/refused", &["UTF-16"]);
    }
}
