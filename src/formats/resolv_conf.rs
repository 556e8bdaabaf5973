//! resolv.conf, as the stub resolvers of glibc and Go read it.

use std::net::IpAddr;

use crate::finding::{Defect, Effect};
use crate::source::{File, Maybe, Spanned, limits, placeholder, words};

const MOST_SERVERS: usize = 3;

#[derive(Debug, Default)]
pub struct ResolvConf<'a> {
    pub servers: Vec<Maybe<IpAddr>>,
    pub search: Vec<Spanned<&'a str>>,
    pub defects: Vec<Defect>,
}

pub fn read(file: &File) -> ResolvConf<'_> {
    let mut read = ResolvConf::default();
    read.defects.extend(Defect::of_encoding(file, "a resolver", Effect::Suspect));
    let mut has_told_of_returns = false;
    for line in file.lines() {
        let mut words = words::split(line.text).take_while(|word| !word.starts_with(['#', ';']));
        let Some(keyword) = words.next() else { continue };
        let values: Vec<Spanned<&str>> = words.map(|word| file.span_of(word).holding(word)).collect();
        let of_line = |code, message: &str, label, help| Defect::of(code, message, line.span, label).help(help);
        match keyword {
            "nameserver" => read.add_server(file, &values),
            "search" => read.replace_search(&values),
            "domain" => read.replace_search(&values[..values.len().min(1)]),
            _ if keyword.starts_with("nameserver") => {
                let help = "Write `nameserver ADDRESS`.";
                let defect = of_line("resolv-conf/malformed-keyword", "a name server is passed over", "not read", help);
                read.defects.push(defect.naming_lookalikes(file));
                continue;
            }
            _ => continue,
        }
        if line.text.starts_with([' ', '\t']) {
            let help = "Only Go programs would use it. Remove the indentation.";
            let message = "glibc passes over an indented line";
            read.defects.push(of_line("resolv-conf/indented-line", message, "indented", help));
        } else if !has_told_of_returns && file.text[line.span.end()..].starts_with('\r') {
            has_told_of_returns = true;
            let help = "Only Go programs would resolve names. Save the file with LF line ends.";
            let message = "the file has CRLF line ends, which glibc cannot use";
            read.defects.push(of_line("resolv-conf/crlf-line-ends", message, "ends in a return", help));
        }
    }
    read.defects.truncate(limits::DEFECTS_PER_FILE);
    read
}

impl<'a> ResolvConf<'a> {
    fn add_server(&mut self, file: &File, values: &[Spanned<&str>]) {
        const ONE_A_LINE: &str = "Give each address a `nameserver` line of its own.";
        let Some(&Spanned { value: word, span }) = values.first() else { return };
        let address = word.split('%').next().and_then(|address| address.parse().ok());
        if address.is_none() && !placeholder::is_unknown(word) {
            let message = format!("`{word}` is not one address, so the line is passed over");
            let defect = Defect::of("resolv-conf/invalid-nameserver", message, span, "never asked").help(ONE_A_LINE);
            return self.defects.push(defect.naming_lookalikes(file));
        } else if self.servers.len() == MOST_SERVERS {
            let message = format!("{word} is never asked: only the first three name servers count");
            let defect = Defect::of("resolv-conf/too-many-nameservers", message, span, "one too many");
            return self.defects.push(defect.help("Keep three."));
        }
        self.servers.push(span.holding(address));
        if let Some(second) = values.get(1) {
            let message = format!("{} is never asked: a `nameserver` line holds one address", second.value);
            let defect = Defect::of("resolv-conf/two-addresses-on-a-line", message, second.span, "passed over");
            self.defects.push(defect.help(ONE_A_LINE));
        }
    }

    fn replace_search(&mut self, values: &[Spanned<&'a str>]) {
        let is_lost = |earlier: &&Spanned<&str>| values.iter().all(|later| later.value != earlier.value);
        if let Some((lost, later)) = self.search.first().filter(is_lost).zip(values.first()) {
            let message = format!("{} is not searched: only the last `search` or `domain` line counts", lost.value);
            let defect = Defect::of("resolv-conf/replaced-search", message, lost.span, "replaced");
            self.defects.push(defect.label(later.span, "by this"));
        }
        if let Some(joined) = values.iter().find(|domain| domain.value.contains(',')) {
            let message = format!("`{}` is searched as one domain, comma and all", joined.value);
            let defect = Defect::of("resolv-conf/comma-in-search", message, joined.span, "no name lies under this");
            self.defects.push(defect.help("Separate the domains with spaces."));
        }
        self.search = values.to_vec();
        self.search.retain(|domain| !domain.value.contains(',') && !placeholder::is_unknown(domain.value));
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::source::Sources;

    /// The servers and domains in force, then each defect.
    fn outcome(text: &str) -> String {
        let sources = Sources::default();
        let read = read(sources.add("resolv.conf".into(), text.into()));
        let servers = read.servers.iter().map(|server| server.value.map_or("?".to_owned(), |own| own.to_string()));
        let search = read.search.iter().map(|domain| domain.value.to_owned());
        servers.chain(search).chain(read.defects.into_iter().map(|defect| defect.message)).collect::<Vec<_>>().join("|")
    }

    #[test]
    fn a_plain_file_has_no_defect() {
        assert_eq!(outcome("; a\nnameserver\t::1 # b\nnameserver <dns>\nsearch a b\noptions ndots:5"), "::1|?|a|b");
    }

    #[test]
    fn what_a_resolver_passes_over_is_named() {
        for (text, start) in [
            ("nameserver ::1\nnameserver ::2\nnameserver ::3\nnameserver ::4\n", "::1|::2|::3|::4 is never asked"),
            ("nameserver ::1 ::2\n", "::1|::2 is never asked"),
            ("nameserver ::1,::2\n", "`::1,::2` is not one address"),
            ("search a\ndomain b c\n", "b|a is not searched"),
            ("search a,b\n", "`a,b` is searched as one"),
            ("nameserver ::1\r\nsearch a\r\n", "::1|a|the file has CRLF"),
            (" nameserver ::1\n", "::1|glibc passes over"),
            ("nameserver\u{A0}::1\n", "a name server is passed over: the line holds a non-breaking"),
        ] {
            assert!(outcome(text).starts_with(start), "{}", outcome(text));
        }
    }
}
