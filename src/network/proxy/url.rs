//! Proxy URLs that clients refuse or misread.

use crate::formats::url::Url;

/// Never quotes the URL, which may hold a password.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct UrlFault {
    /// What is said of the variable: "has no host".
    pub clause: &'static str,
    /// Sentences on what happens and what to write.
    pub help: &'static str,
    /// Go's clients read it as it was meant, and only others fail.
    pub go_reads_it: bool,
}

const SCHEMES: [&str; 7] = ["http", "https", "socks", "socks4", "socks4a", "socks5", "socks5h"];

/// A URL without a scheme is fine: every client then assumes `http://`.
pub fn url_fault(url: &str) -> Option<UrlFault> {
    const FORM: &str = "Clients would fail to connect, or pass the proxy by. Write it as http://host:port.";
    let fault = |clause, help| Some(UrlFault { clause, help, go_reads_it: false });
    let Url { scheme, login, authority, .. } = Url::new(url);
    let (scheme, login) = (scheme.unwrap_or("http"), login.unwrap_or_default());
    // Clients take all after the last colon for the port, whatever it is.
    let (host, port) = authority.rsplit_once(':').filter(|_| !authority.ends_with(']')).unwrap_or((authority, ""));
    let is_escape =
        |after: &str| after.as_bytes().get(..2).is_some_and(|digits| digits.iter().all(u8::is_ascii_hexdigit));
    if url.contains(|c: char| !c.is_ascii_graphic()) {
        fault("holds a space or a character that no URL has", FORM)
    } else if !SCHEMES.iter().any(|known| known.eq_ignore_ascii_case(scheme)) || matches!(host, "http" | "https") {
        fault("has a scheme that no client knows", FORM)
    } else if !login.split('%').skip(1).all(is_escape) {
        fault(
            "has a `%` in its password that is no escape",
            "Go's clients would silently go direct. Write `%` as `%25`.",
        )
    } else if login.contains(['#', '/', '?']) {
        let help =
            "Clients would take the user's name for the proxy. Write `#` as `%23`, `/` as `%2F` and `?` as `%3F`.";
        fault("has a raw `#`, `/` or `?` in its password", help)
    } else if host.is_empty() {
        fault("has no host", FORM)
    } else if !port.is_empty() && port.parse::<u16>().is_err() {
        fault("has a port that is no number up to 65535", FORM)
    } else if login.contains('@') {
        let help = "Go's clients read it, and curl fails. Write `@` as `%40`.";
        Some(UrlFault { clause: "has a raw `@` in its login", help, go_reads_it: true })
    } else {
        None
    }
}
