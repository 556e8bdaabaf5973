//! URLs and BMC addresses, cut into parts that are slices of the text.
//!
//! Cutting never fails. People's URLs hold placeholders and raw passwords, which a parser of RFC 3986
//! refuses or takes for a host, so `fluent-uri` is asked only about single parts.

use fluent_uri::component::Scheme;

const IPMI_PORT: u16 = 623;
const HTTP_PORT: u16 = 80;
const HTTPS_PORT: u16 = 443;

/// `[scheme://][login@]authority[path]`. It is not `Debug`, since it may hold a password.
#[derive(Clone, Copy)]
pub struct Url<'a> {
    /// As written; compare it with `scheme_is`.
    pub scheme: Option<&'a str>,
    /// `user` or `user:password`.
    pub login: Option<&'a str>,
    /// `host` or `host:port`, without the login.
    pub authority: &'a str,
    /// All that follows the authority, with the query and the fragment.
    pub path: &'a str,
}

impl<'a> Url<'a> {
    /// As its writer meant it: the login runs to the last `@`, even over a raw `/`, `?` or `#`.
    pub fn new(text: &'a str) -> Self {
        Self::cut(text, |rest| rest.rfind('@'))
    }

    /// As clients read it: an `@` after the first `/`, `?` or `#` belongs to the path.
    pub fn standard(text: &'a str) -> Self {
        Self::cut(text, |rest| rest[..path_start(rest)].rfind('@'))
    }

    fn cut(text: &'a str, login_end: fn(&str) -> Option<usize>) -> Self {
        let (scheme, rest) = match text.split_once("://") {
            Some((scheme, rest)) if !scheme.contains('@') => (Some(scheme), rest),
            _ => (None, text),
        };
        let (login, rest) = login_end(rest).map_or((None, rest), |at| (Some(&rest[..at]), &rest[at + 1..]));
        let (authority, path) = rest.split_at(path_start(rest));
        Self { scheme, login, authority, path }
    }

    /// In any letter case.
    pub fn scheme_is(&self, name: &str) -> bool {
        self.scheme.is_some_and(|scheme| scheme.eq_ignore_ascii_case(name))
    }

    pub fn password(&self) -> Option<&'a str> {
        Some(self.login?.split_once(':')?.1)
    }

    /// An IPv6 address keeps its brackets, and what is no port stays a part of the host.
    pub fn host(&self) -> &'a str {
        split_port(self.authority).0
    }

    /// The port that is written.
    pub fn port(&self) -> Option<u16> {
        split_port(self.authority).1
    }

    /// The port that is written, or else the one that IANA lists for the scheme.
    pub fn port_or_default(&self) -> Option<u16> {
        self.port().or_else(|| Scheme::new(self.scheme?)?.default_port())
    }

    /// The URL in a form that may be printed. A malformed scheme goes too: it may be the start of the login.
    pub fn without_login(&self) -> String {
        match self.scheme.filter(|scheme| self.login.is_none() || Scheme::new(scheme).is_some()) {
            Some(scheme) => format!("{scheme}://{}{}", self.authority, self.path),
            None => [self.authority, self.path].concat(),
        }
    }
}

/// Whether the text is written as a URL, where a host, an image or a path may be expected.
pub fn has_scheme(text: &str) -> bool {
    text.contains("://")
}

/// Splits `host`, `host:port`, `[v6]:port` or a bare IPv6 address.
pub fn split_port(authority: &str) -> (&str, Option<u16>) {
    let split = authority.rsplit_once(':').filter(|(host, _)| !host.contains(':') || host.ends_with(']'));
    split.and_then(|(host, port)| Some((host, Some(port.parse().ok()?)))).unwrap_or((authority, None))
}

fn path_start(text: &str) -> usize {
    text.find(['/', '?', '#']).unwrap_or(text.len())
}

/// `driver[+http|+https]://host[:port][/path]`, as Metal3 reads it. No scheme means IPMI.
#[derive(Clone)]
pub struct BmcAddress<'a> {
    pub url: Url<'a>,
    /// The scheme in lower case, without `+http` or `+https`. There may be no such driver.
    pub driver: String,
    pub transport: Transport,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Transport {
    /// Over UDP.
    Ipmi,
    Http,
    Https,
}

impl<'a> BmcAddress<'a> {
    pub fn new(text: &'a str) -> Self {
        let url = Url::new(text);
        let scheme = url.scheme.unwrap_or("ipmi").to_ascii_lowercase();
        let (driver, transport) = match scheme.rsplit_once('+') {
            Some((driver, "http")) => (driver, Transport::Http),
            Some((driver, "https")) => (driver, Transport::Https),
            _ if matches!(&*scheme, "ipmi" | "libvirt") => (&*scheme, Transport::Ipmi),
            _ => (&*scheme, Transport::Https),
        };
        Self { url, driver: driver.to_owned(), transport }
    }

    /// As written, for messages.
    pub fn scheme(&self) -> &'a str {
        self.url.scheme.unwrap_or("ipmi")
    }

    pub fn default_port(&self) -> u16 {
        match self.transport {
            Transport::Ipmi => IPMI_PORT,
            Transport::Http => HTTP_PORT,
            Transport::Https => HTTPS_PORT,
        }
    }

    /// None for IPMI, which takes no connection.
    pub fn tcp_port(&self) -> Option<u16> {
        (self.transport != Transport::Ipmi).then(|| self.url.port().unwrap_or(self.default_port()))
    }

    pub fn uses_tls(&self) -> bool {
        self.transport == Transport::Https
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_url_is_cut_as_its_writer_meant_it() {
        for (text, parts) in [
            ("HTTP://Proxy.test:3128/a?b", (Some("HTTP"), None, "Proxy.test", Some(3128), "/a?b")),
            ("http://u:1#p/@w@proxy", (Some("http"), Some("1#p/@w"), "proxy", None, "")),
            ("u:p@proxy:80/?to=http://x", (None, Some("p"), "proxy", Some(80), "/?to=http://x")),
            ("https://[fd00::1]:22623/config", (Some("https"), None, "[fd00::1]", Some(22623), "/config")),
            ("fd00::1", (None, None, "fd00::1", None, "")),
            ("http://<proxy host>:<port>", (Some("http"), None, "<proxy host>:<port>", None, "")),
            ("", (None, None, "", None, "")),
        ] {
            let url = Url::new(text);
            assert_eq!((url.scheme, url.password(), url.host(), url.port(), url.path), parts, "{text}");
        }
    }

    #[test]
    fn clients_end_the_login_where_the_path_begins() {
        let url = Url::standard("HTTPS://u@mirror/release@sha256:0a");
        assert_eq!((url.login, url.host(), url.path), (Some("u"), "mirror", "/release@sha256:0a"));
        assert!(url.scheme_is("https") && !url.scheme_is("http"));
        assert_eq!(url.port_or_default(), Some(443));
    }

    #[test]
    fn no_part_of_a_login_is_printed() {
        for (text, shown) in
            [("http://u:p@w@proxy:1/", "http://proxy:1/"), ("u:p://w@proxy", "proxy"), ("a b://c", "a b://c")]
        {
            assert_eq!(Url::new(text).without_login(), shown);
        }
    }

    #[test]
    fn the_scheme_of_a_bmc_decides_its_port_in_any_letter_case() {
        for (text, driver, port, tls) in [
            ("10.0.0.1:6230", "ipmi", None, false),
            ("IPMI://10.0.0.1", "ipmi", None, false),
            ("libvirt://10.0.0.1", "libvirt", None, false),
            ("Redfish+HTTP://bmc/redfish/v1", "redfish", Some(80), false),
            ("redfish+https://bmc", "redfish", Some(443), true),
            ("idrac-virtualmedia://[fd00::1]:8443/x", "idrac-virtualmedia", Some(8443), true),
            ("redfish+ftp://bmc", "redfish+ftp", Some(443), true),
        ] {
            let address = BmcAddress::new(text);
            assert_eq!((&*address.driver, address.tcp_port(), address.uses_tls()), (driver, port, tls), "{text}");
        }
    }
}
