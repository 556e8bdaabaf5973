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
    /// The line is passed over: its address stands last.
    Last,
    /// The line is passed over because of something that the eye cannot find, named here.
    HiddenCharacter(&'static str),
}

pub fn entries(file: &File) -> impl Iterator<Item = Entry<'_>> {
    words::lines(&file.text).filter_map(|line| entry(file, line))
}

/// `line` is a slice of the file's text.
pub fn entry<'a>(file: &'a File, line: &'a str) -> Option<Entry<'a>> {
    let mut words = words::split(line).take_while(|word| !word.starts_with('#'));
    let first = words.next()?;
    let mut pasted = first.split(char::is_whitespace).filter(|word| !word.is_empty());
    let address = match (first.parse(), words::lookalike(first)) {
        (Ok(_), _) if is_after_mark(file, file.span_of(line)) => Address::HiddenCharacter("a byte order mark (BOM)"),
        (Ok(address), _) => Address::Known(address),
        _ if placeholder::is_unknown(first) => Address::Placeholder,
        (_, Some(character)) => Address::HiddenCharacter(character),
        (_, None) => Address::Malformed,
    };
    let first = if address == Address::Placeholder { first } else { pasted.next()? };
    let names = pasted.filter(|_| address != Address::Placeholder).chain(words);
    let mut names: Vec<_> = names.map(|name| file.span_of(name).holding(name)).collect();
    let opens_with_name =
        address == Address::Malformed && first.starts_with(char::is_alphabetic) && !first.contains(':');
    if let Some(last) = names.pop_if(|last| opens_with_name && last.value.parse::<IpAddr>().is_ok()) {
        names.insert(0, file.span_of(first).holding(first));
        return Some(Entry { address: last.span.holding(Address::Last), names });
    }
    Some(Entry { address: file.span_of(first).holding(address), names })
}

fn is_after_mark(file: &File, line: Span) -> bool {
    file.encoding == Encoding::Utf8WithMark && line.start() == 0
}
