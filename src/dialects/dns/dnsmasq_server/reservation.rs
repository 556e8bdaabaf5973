//! `dhcp-host`, whose fields come in any order and are told apart by their shape.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};

use rustc_hash::{FxHashMap, FxHashSet};

use crate::finding::{Defect, Repair};
use crate::formats::dnsmasq::{self as syntax, Word, bad_value};
use crate::site::{Flaw, FlawKind, Mac};
use crate::source::{Maybe, Span, placeholder};

pub struct HostLine<'a> {
    pub span: Span,
    pub macs: Vec<Maybe<Mac>>,
    pub ipv4: Option<Maybe<IpAddr>>,
    pub ipv6: Option<Maybe<IpAddr>>,
    pub name: Option<Maybe<&'a str>>,
    pub tags: Vec<&'a str>,
    /// It applies only to clients with some tag.
    pub is_conditional: bool,
    pub is_ignored: bool,
    pub flaw: Option<Flaw>,
}

impl<'a> HostLine<'a> {
    pub fn new(span: Span) -> Self {
        let (macs, tags) = (Vec::new(), Vec::new());
        Self {
            span,
            macs,
            ipv4: None,
            ipv6: None,
            name: None,
            tags,
            is_conditional: false,
            is_ignored: false,
            flaw: None,
        }
    }

    pub fn read(span: Span, fields: &[Word<'a>]) -> Result<Self, Defect> {
        let mut line = Self::new(span);
        let mut unknown = Vec::new();
        for &field in fields {
            let text = field.value;
            if let Some(tag) = text.strip_prefix("set:").or(text.strip_prefix("net:")) {
                line.tags.push(tag);
            } else if text.starts_with("tag:") {
                line.is_conditional = true;
            } else if text.starts_with("id:") {
                line.macs.extend((text != "id:*").then_some(field.span.holding(None)));
            } else if placeholder::is_unknown(text) {
                unknown.push(field);
            } else if text.starts_with('[') {
                line.bracketed(field)?;
            } else if text.contains(':') {
                line.hardware_address(field)?;
            } else if let Ok(address) = text.parse::<Ipv4Addr>() {
                line.ipv4 = Some(field.span.holding(Some(address.into())));
            } else if text == "ignore" {
                line.is_ignored = true;
            } else if !line.misspelt(field, fields) && !is_lease_time(text) {
                line.host_name(field)?;
            }
        }
        unknown.into_iter().for_each(|field| line.fill_in(field));
        Ok(line)
    }

    pub fn address(&self) -> Option<Maybe<IpAddr>> {
        self.ipv4.or(self.ipv6)
    }

    /// A placeholder stands for what the line otherwise lacks.
    fn fill_in(&mut self, field: Word<'a>) {
        if self.macs.is_empty() {
            self.macs.push(field.span.holding(None));
        } else if self.address().is_none() {
            self.ipv4 = Some(field.span.holding(None));
        } else if self.name.is_none() {
            self.name = Some(field.span.holding(None));
        }
    }

    fn bracketed(&mut self, field: Word<'a>) -> Result<(), Defect> {
        let inside = field.value.trim_matches(['[', ']']).split('/').next().unwrap_or_default();
        let address: Ipv6Addr = inside.parse().map_err(|_| bad_value("dhcp-host", field, "an IPv6 address"))?;
        // `[::5]` takes its prefix from the interface.
        self.ipv6 = Some(field.span.holding((address.segments()[0] != 0).then_some(address.into())));
        Ok(())
    }

    fn hardware_address(&mut self, field: Word<'a>) -> Result<(), Defect> {
        let text = field.value;
        if !text.bytes().all(|byte| byte.is_ascii_hexdigit() || b":-* ".contains(&byte)) {
            return Err(bad_value("dhcp-host", field, "a MAC in hexadecimal"));
        }
        let bytes = text.strip_prefix("01-").or(text.strip_prefix("1-")).unwrap_or(text);
        if let Ok(mac) = bytes.parse::<Mac>() {
            self.macs.push(field.span.holding(Some(mac)));
            return Ok(());
        }
        let count = bytes.split(':').count();
        match text.parse::<Ipv6Addr>() {
            Ok(address) if count < 8 || text.len() > 23 => {
                self.ipv6 = Some(field.span.holding(Some(address.into())));
                let reason = "an IPv6 address without brackets is read as a MAC";
                self.rewrite(FlawKind::MalformedAddress, field, reason, format!("[{text}]"));
            }
            _ => {
                self.macs.push(field.span.holding(None));
                // Other kinds of hardware have longer addresses.
                if count < 8 && !text.contains(['*', '-']) {
                    let reason = format!("`{text}` is not six bytes long, so no machine matches it");
                    self.flaw = Some(Flaw::new(FlawKind::MisspeltMac, reason, "Write the whole MAC."));
                }
            }
        }
        Ok(())
    }

    /// Takes a field that was meant as a MAC or an address, and that dnsmasq reads as something else.
    fn misspelt(&mut self, field: Word<'a>, fields: &[Word<'a>]) -> bool {
        let text = field.value;
        let digits = || text.chars().filter(|c| !matches!(c, '-' | '.'));
        let is_dotted_decimal = text.split('.').count() > 2
            && text.bytes().all(|byte| byte.is_ascii_digit() || b"./".contains(&byte))
            && text.len() > 4
            && text.split('.').any(|part| part.len() != 4);
        let lacks_mac = || !fields.iter().any(|other| other.value.matches(':').count() == 5);
        if is_dotted_decimal {
            self.ipv4 = Some(field.span.holding(None));
            let reason = format!("`{text}` is not an address, so dnsmasq takes it for a host name");
            let remedy = "Write four numbers up to 255, without leading zeros or a prefix length.".to_owned();
            self.flaw = Some(Flaw::new(FlawKind::MalformedAddress, reason, remedy));
            return true;
        }
        if let Some(mac) = from_base_sixty(text).filter(|_| lacks_mac()) {
            self.macs.push(field.span.holding(mac.parse().ok()));
            let reason = format!("`{text}` is what YAML makes of the unquoted MAC {mac}, a number in base 60");
            self.flaw = Some(Flaw::new(FlawKind::MacAsNumber, reason, "Put the MAC in quotes where it is set."));
            return true;
        }
        if digits().count() != 12 || !digits().all(|c| c.is_ascii_hexdigit()) || !lacks_mac() {
            return false;
        }
        let Ok(bits) = u64::from_str_radix(&digits().collect::<String>(), 16) else { return false };
        let [_, _, bytes @ ..] = bits.to_be_bytes();
        self.macs.push(field.span.holding(Some(Mac(bytes))));
        self.rewrite(FlawKind::MisspeltMac, field, "dnsmasq knows a MAC only by its colons", Mac(bytes).to_string());
        true
    }

    fn rewrite(&mut self, kind: FlawKind, field: Word<'_>, cause: &str, text: String) {
        let (reason, remedy) = (format!("{cause}, so `{}` never matches", field.value), format!("Write `{text}`."));
        self.flaw = Some(Flaw::new(kind, reason, remedy).repair(Repair::Replace { span: field.span, text }));
    }

    fn host_name(&mut self, field: Word<'a>) -> Result<(), Defect> {
        let label = field.value.split('.').next().unwrap_or_default();
        // Builds with IDN support encode other letters.
        let is_legal = |c: char| c.is_alphanumeric() || matches!(c, '-' | '_');
        if label.starts_with(['-', '_']) || !label.chars().all(is_legal) {
            return Err(bad_value("dhcp-host", field, "a host name"));
        }
        self.name = Some(field.map(Some));
        Ok(())
    }
}

/// Voids each line that a later one without an address overrides, and drops that later one.
/// `has_address` says whether the hosts files may give a name one.
pub fn settle_overrides(lines: &mut Vec<HostLine<'_>>, is_in_order: bool, has_address: impl Fn(&str) -> bool) {
    let is_used = |line: &HostLine<'_>| line.flaw.is_none() && !line.is_conditional;
    let mut last = FxHashMap::default();
    for (index, line) in lines.iter().enumerate().filter(|(_, line)| is_used(line)) {
        last.extend(line.macs.iter().filter_map(|mac| Some((mac.value?, index))));
    }
    let mut overriding = FxHashSet::default();
    for index in 0..lines.len() {
        let line = &lines[index];
        let [Maybe { value: Some(mac), .. }] = line.macs[..] else { continue };
        let Some(&winner) = last.get(&mac).filter(|&&winner| winner > index && is_used(line)) else { continue };
        let later = &lines[winner];
        let is_named = later.name.is_some_and(|name| name.value.is_none_or(&has_address));
        let is_lost = later.address().is_none() && (later.is_ignored || (line.address().is_some() && !is_named));
        if !is_lost || line.is_ignored || !(is_in_order || later.span.file == line.span.file) {
            continue;
        }
        let effect = if later.is_ignored { "says `ignore`" } else { "has no address" };
        let reason = format!("only the last line for {mac} counts, and this one {effect}");
        let remedy = "Keep one line for the MAC; dnsmasq does not merge them.".to_owned();
        (lines[index].span, lines[index].flaw) = (later.span, Some(Flaw::new(FlawKind::Overridden, reason, remedy)));
        overriding.insert(winner);
    }
    let mut indexes = 0..;
    lines.retain(|_| indexes.next().is_some_and(|index| !overriding.contains(&index)));
}

/// The six pairs of digits that YAML reads as this number. Smaller numbers are lease times.
fn from_base_sixty(text: &str) -> Option<String> {
    let number: u64 = text.parse().ok()?;
    let first = number / 60_u64.pow(5);
    let rest = (0..5).rev().map(|place| format!(":{:02}", number / 60_u64.pow(place) % 60));
    (10..100).contains(&first).then(|| format!("{first}{}", rest.collect::<String>()))
}

pub fn is_lease_time(text: &str) -> bool {
    let number = text.strip_suffix(|c: char| "wdhms".contains(c.to_ascii_lowercase())).filter(|rest| !rest.is_empty());
    syntax::is_number(number.unwrap_or(text)) || text == "infinite"
}
