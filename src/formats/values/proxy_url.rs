//! The URL of a proxy, as Go's `url.ParseRequestURI` takes it.

use crate::formats::url::Url;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ProxyUrlError {
    NoScheme,
    OtherScheme,
    Unescaped,
    Port,
    Host,
}

pub fn error(text: &str, schemes: &[&str]) -> Option<ProxyUrlError> {
    // One slash is enough for a scheme; such a URL has no host, and passes.
    let Some((scheme, _)) = text.split_once(":/").filter(|(scheme, _)| !scheme.contains(['@', ':'])) else {
        return Some(ProxyUrlError::NoScheme);
    };
    if !schemes.iter().any(|allowed| allowed.eq_ignore_ascii_case(scheme)) {
        return Some(ProxyUrlError::OtherScheme);
    }
    // A request has no fragment, so `#` is as stray as a space.
    let text = text.replace('#', " ");
    let Url { login, authority, path, .. } = Some(Url::standard(&text)).filter(|url| url.scheme_is(scheme))?;
    let is_in = |text: &str, marks: &str| text.chars().all(|c| c.is_ascii_alphanumeric() || marks.contains(c));
    let is_escape =
        |after: &str| after.as_bytes().get(..2).is_some_and(|digits| digits.iter().all(u8::is_ascii_hexdigit));
    let port = authority.rsplit(']').next().and_then(|after| after.rsplit_once(':')).map_or("", |(_, port)| port);
    let is_port = port.bytes().all(|byte| byte.is_ascii_digit());
    if !is_in(login.unwrap_or_default(), "-._:~!$&'()*+,;=%@")
        || !text.split('%').skip(1).all(is_escape)
        || (!is_port && login.is_none() && path.contains('@'))
    {
        return Some(ProxyUrlError::Unescaped);
    }
    let is_host = is_in(&authority.replace(|c: char| !c.is_ascii(), ""), "-._:~!$&'()*+,;=[]<>\"")
        && authority.starts_with('[') == authority.contains(']');
    if is_port { (!is_host).then_some(ProxyUrlError::Host) } else { Some(ProxyUrlError::Port) }
}
