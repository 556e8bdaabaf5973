//! Hosts files: an address and its names on each line.

use std::net::IpAddr;

use crate::source::{Encoding, File, Span, Spanned, placeholder, words};

#[derive(Debug)]
pub struct Entry<'a> {
    pub address: Spanned<Address>,
    pub names: Vec<Spanned<&'a str>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Address {
    Known(IpAddr),
    Placeholder,
    /// The line is passed over: its first word is no address.
    Malformed,
    /// The line is passed over because of something that the eye cannot find, named here.
    Spoilt(&'static str),
}

pub fn entries(file: &File) -> impl Iterator<Item = Entry<'_>> {
    file.lines().filter_map(|line| {
        let mut words = words::split(line.text).take_while(|word| !word.starts_with('#'));
        let first = words.next()?;
        let mut pasted = first.split(char::is_whitespace).filter(|word| !word.is_empty());
        let address = match (first.parse(), words::lookalike(first)) {
            (Ok(_), _) if is_after_mark(file, line.span) => Address::Spoilt("a byte order mark (BOM)"),
            (Ok(address), _) => Address::Known(address),
            _ if placeholder::is_unknown(first) => Address::Placeholder,
            (_, Some(character)) => Address::Spoilt(character),
            (_, None) => Address::Malformed,
        };
        let first = if address == Address::Placeholder { first } else { pasted.next()? };
        let names = pasted.filter(|_| address != Address::Placeholder).chain(words);
        let names = names.map(|name| file.span_of(name).holding(name)).collect();
        Some(Entry { address: file.span_of(first).holding(address), names })
    })
}

fn is_after_mark(file: &File, line: Span) -> bool {
    file.encoding == Encoding::Utf8WithMark && line.start() == 0
}
