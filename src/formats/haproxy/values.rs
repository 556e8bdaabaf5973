//! Addresses and times as HAProxy reads them.

use crate::source::words;
use std::net::{IpAddr, Ipv4Addr};
use std::time::Duration;

/// The parts of `[family@]host[:port]`, as slices of it.
#[derive(Debug, PartialEq, Eq)]
pub struct Endpoint<'t> {
    pub family: Family,
    pub host: &'t str,
    pub port: Option<&'t str>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Family {
    Unstated,
    Ipv6,
    /// A descriptor that the program inherits, which may be any port.
    Inherited,
    /// A Unix socket or UDP.
    NotTcp,
}

impl<'t> Endpoint<'t> {
    pub fn split(text: &'t str) -> Self {
        let (family, rest) = match words::cut(text, b'@') {
            Some(("ipv6" | "tcp6" | "mptcp6", rest)) => (Family::Ipv6, rest),
            Some(("ipv4" | "ip" | "tcp" | "tcp4" | "mptcp" | "mptcp4", rest)) => (Family::Unstated, rest),
            Some(("fd", rest)) => (Family::Inherited, rest),
            Some((prefix, rest)) if !prefix.is_empty() && !prefix.contains('.') => (Family::NotTcp, rest),
            _ if text.starts_with('/') => (Family::NotTcp, text),
            _ => (Family::Unstated, text),
        };
        // Even in a bare IPv6 address, the port is what follows the last colon.
        let (host, port) = match words::cut_last(rest, b':') {
            Some((host, port)) if !port.ends_with([']', '}', '>']) || port.starts_with(['$', '{', '<']) => {
                (host, Some(port))
            }
            _ => (rest, None),
        };
        Self { family, host, port }
    }
}

/// An address in brackets or not, or in one of the C library's older forms: `10.0.0.010` ends in 8.
pub fn address(text: &str) -> Option<IpAddr> {
    let bare = text.strip_prefix('[').and_then(|rest| rest.strip_suffix(']')).unwrap_or(text);
    if let Ok(address) = bare.parse() {
        return Some(address);
    }
    let number = |part: &str| {
        let radix = if part.starts_with('0') { 8 } else { 10 };
        u32::from_str_radix(part, radix).ok().filter(|_| !part.starts_with('+'))
    };
    let parts: Vec<u32> = bare.split('.').map(number).collect::<Option<_>>()?;
    let (&last, leading) = parts.split_last()?;
    let fits = leading.len() < 4 && leading.iter().all(|&part| part < 256) && last <= u32::MAX >> (8 * leading.len());
    let bits = || leading.iter().zip([24, 16, 8]).fold(last, |bits, (part, shift)| bits | part << shift);
    fits.then(|| Ipv4Addr::from_bits(bits()).into())
}

#[derive(Debug, PartialEq, Eq)]
pub struct Time {
    pub length: Duration,
    pub has_unit: bool,
    /// Letters follow the unit, as in `10min`.
    pub has_excess: bool,
}

/// A time in milliseconds, unless it has a unit. The error is a clause.
pub fn time(text: &str) -> Result<Time, &'static str> {
    const MICROSECONDS: [(&str, u64); 6] =
        [("us", 1), ("ms", 1000), ("s", 1_000_000), ("m", 60_000_000), ("h", 3_600_000_000), ("d", 86_400_000_000)];
    const MALFORMED: &str = "a time is a whole number, then us, ms, s, m, h or d";
    let (digits, rest) = text.split_at(text.bytes().take_while(u8::is_ascii_digit).count());
    let (unit, scale) = match MICROSECONDS.into_iter().find(|(unit, _)| rest.starts_with(unit)) {
        _ if digits.is_empty() => return Err(MALFORMED),
        Some(unit) => unit,
        None if rest.is_empty() => ("", 1000),
        None => return Err(MALFORMED),
    };
    let length = digits.parse::<u64>().ok().and_then(|number| number.checked_mul(scale)).map(Duration::from_micros);
    let length = length.filter(|length| length.as_millis() <= i32::MAX as u128).ok_or("the longest time is 24 days")?;
    Ok(Time { length, has_unit: !unit.is_empty(), has_excess: rest.len() > unit.len() })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_port_follows_the_last_colon() {
        let parts = |text| (Endpoint::split(text).host, Endpoint::split(text).port);
        assert_eq!(parts(":::443"), ("::", Some("443")));
        assert_eq!(parts("ipv6@fd00::1:80"), ("fd00::1", Some("80")));
        assert_eq!(parts("[fd00::1]"), ("[fd00::1]", None));
        assert_eq!(parts("*:${PORT}"), ("*", Some("${PORT}")));
        assert_eq!(Endpoint::split("quic4@:443").family, Family::NotTcp);
    }

    #[test]
    fn addresses_are_read_as_the_c_library_reads_them() {
        assert_eq!(address("10.0.0.010"), "10.0.0.8".parse().ok());
        assert_eq!(address("10.1.2"), "10.1.0.2".parse().ok());
        for text in ["10.0.0.300", "10.0.0.08", "1.2.3.4.5", "10.0.0.1.", "node"] {
            assert_eq!(address(text), None, "{text}");
        }
    }

    #[test]
    fn a_bare_number_is_milliseconds() {
        assert_eq!(time("300").unwrap().length, Duration::from_millis(300));
        assert_eq!(time("10min"), Ok(Time { length: Duration::from_secs(600), has_unit: true, has_excess: true }));
        assert!(["1.5s", "s", "30d", "99999999999999999999"].iter().all(|text| time(text).is_err()));
    }
}
