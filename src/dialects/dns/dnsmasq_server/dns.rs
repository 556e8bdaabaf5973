//! The settings that concern DNS.

use std::cell::OnceCell;
use std::net::IpAddr;
use std::ops::RangeInclusive;

use ipnetwork::IpNetwork;

use crate::dialects::dns::records::{address_data, flawed, placeholder_gap, reverse_zones, single_name};
use crate::finding::Defect;
use crate::formats::dnsmasq::{self as syntax, Setting, Word, address, bad_value, number};
use crate::site::dns::table::{CoveredNames, Generated, Rule, Table};
use crate::site::dns::{Record, RecordData, RecordType};
use crate::site::{AddressMap, Flaw, FlawKind, Gap, Name};
use crate::source::{Maybe, Span, Spanned, placeholder, words};

#[derive(Default)]
pub struct Dns {
    pub table: Table,
    /// Some setting shows that it is meant to answer questions.
    pub is_configured: bool,
    /// It does not listen on port 53.
    pub is_off: bool,
    pub skips_system_hosts: bool,
    pub expands_hosts: bool,
    pub host_records: Vec<Record>,
    /// From hosts files, in the order in which they are read.
    pub hosts: Vec<Record>,
    pub aliases: Vec<Record>,
    pub services: Vec<Record>,
    pub domain: Option<Maybe<Name>>,
    /// Domains for some addresses only; the last that fits is used.
    ranged_domains: Vec<(RangeInclusive<IpAddr>, Maybe<Name>)>,
    /// Indexes into those, made at the first question after a change.
    domains_by_address: OnceCell<AddressMap<usize>>,
    pub has_forwarder: bool,
    pub forwarders: Vec<Spanned<IpAddr>>,
    pub gaps: Vec<Gap>,
}

impl Dns {
    pub fn apply(
        &mut self,
        setting: Setting<'_>,
        fields: &[Word<'_>],
        defects: &mut Vec<Defect>,
    ) -> Result<(), Defect> {
        let (option, span) = (setting.name.value, setting.span);
        match option {
            "address" | "server" | "local" => self.domain_rule(setting)?,
            "rev-server" => self.reverse_server(span, fields)?,
            "host-record" => defects.extend(self.host_record(setting, fields)?),
            "cname" => self.alias(setting, fields)?,
            "srv-host" => self.service(fields)?,
            "ptr-record" => {
                let data = fields.get(1).map(|&target| pointing(target, RecordType::Ptr, RecordData::Pointer));
                self.add(fields[0], data.unwrap_or(span.holding(RecordData::Other)));
            }
            "interface-name" | "dynamic-host" => self.add(fields[0], span.holding(RecordData::Unknown(RecordType::A))),
            "txt-record" | "mx-host" | "naptr-record" | "caa-record" | "dns-rr" => {
                self.add(fields[0], span.holding(RecordData::Other));
            }
            "auth-zone" => {
                let zone = self.name(fields[0]);
                self.table.zones.extend(zone.map(|zone| span.holding(zone)));
            }
            "synth-domain" => self.generated(span, fields),
            "expand-hosts" => self.expands_hosts = true,
            _ => return self.shared_setting(setting, fields),
        }
        self.is_configured = true;
        Ok(())
    }

    /// Settings that a server for DHCP alone often has too.
    fn shared_setting(&mut self, setting: Setting<'_>, fields: &[Word<'_>]) -> Result<(), Defect> {
        match setting.name.value {
            "domain" => self.set_domain(setting.span, fields)?,
            "no-hosts" => self.skips_system_hosts = true,
            "no-resolv" => self.table.isolated = Some(setting.span),
            "bogus-priv" => self.table.keeps_private_addresses = Some(setting.span),
            "domain-needed" => self.table.keeps_plain_names = Some(setting.span),
            _ => {}
        }
        Ok(())
    }

    /// The domain that is appended to the plain name of this address.
    pub fn domain_of(&self, address: Option<IpAddr>) -> Option<&Maybe<Name>> {
        let last_first = self.ranged_domains.iter().enumerate().rev().map(|(index, (range, _))| (range.clone(), index));
        let ranged =
            address.and_then(|address| self.domains_by_address.get_or_init(|| last_first.collect()).get(address));
        ranged.map(|index| &self.ranged_domains[index].1).or(self.domain.as_ref())
    }

    /// None, and a gap, for a placeholder.
    pub fn name(&mut self, word: Word<'_>) -> Option<Name> {
        if placeholder::is_unknown(word.value) {
            self.gaps.push(placeholder_gap(word.span));
            return None;
        }
        Some(Name::new(word.value))
    }

    fn add(&mut self, name: Word<'_>, data: Spanned<RecordData>) {
        if self.name(name).is_some() {
            self.table.add(single_name(name, data, "this option"));
        }
    }

    /// `address=`, `server=` and `local=`, which share one form: `/domain/domain/target`.
    fn domain_rule(&mut self, setting: Setting<'_>) -> Result<(), Defect> {
        let (value, span) = (syntax::unquoted(setting.value), setting.span);
        let parts = if value.value.starts_with('/') { syntax::fields(value, b'/') } else { vec![value] };
        let target = parts[parts.len() - 1];
        let everything = [value.span.holding("#")];
        let domains = if parts.len() > 2 { &parts[1..parts.len() - 1] } else { &everything[..] };
        if parts.len() == 1 && placeholder::is_unknown(value.value) && setting.name.value != "server" {
            self.gaps.push(placeholder_gap(span));
            return Ok(());
        }
        let (rule, answers) = match (setting.name.value, target.value) {
            (_, "") => (Some(Rule::Local(span)), Vec::new()),
            ("address", "#") => {
                (None, [IpAddr::from([0; 4]), IpAddr::from([0_u8; 16])].map(RecordData::Address).to_vec())
            }
            ("address", _) => (None, vec![address_data(address("address", target).map_err(with_form)?.value)]),
            (_, "#") => (Some(Rule::ForwardAsUsual(span)), Vec::new()),
            (option, _) => {
                let server = upstream(option, target)?;
                if domains.iter().any(|domain| domain.value == "#") {
                    self.has_forwarder = true;
                    self.forwarders.extend(server.into_known().filter(|server| !server.value.is_loopback()));
                }
                (Some(Rule::Forward(span)), Vec::new())
            }
        };
        for &domain in domains {
            let Some(scope) = self.name(domain).map(|name| scope(&name, domain.value)) else { continue };
            let name = Name::new(domain.value.trim_start_matches(['*', '.', '#']));
            let wildcard =
                |data| Record { wildcard: true, ..Record::written(name.clone(), data, domain.span, target.span) };
            answers.iter().for_each(|data| self.table.add_wildcard(scope.clone(), wildcard(data.clone())));
            match (rule, &scope) {
                (Some(Rule::Forward(_)), CoveredNames::Domain(domain)) if domain.is_empty() => {}
                (Some(rule), _) => self.table.add_rule(scope, rule),
                (None, _) => {}
            }
        }
        if let ("address", [names @ .., last], "") = (setting.name.value, domains, target.value)
            && last.value.parse::<IpAddr>().is_ok()
        {
            names.iter().for_each(|&name| self.closed_by_slash(name, *last));
        }
        Ok(())
    }

    fn closed_by_slash(&mut self, domain: Word<'_>, address: Word<'_>) {
        let bare = domain.value.trim_start_matches(['*', '.']);
        for meant in [bare, &format!("*.{bare}")] {
            let record = single_name(domain.span.holding(meant), address.span.holding(RecordData::Other), "");
            let reason = format!("the final `/` makes {} a domain, so the line gives no address", address.value);
            self.table
                .add(flawed(record, Flaw::new(FlawKind::TrailingSlash, reason, "Remove the `/` after the address.")));
        }
    }

    fn reverse_server(&mut self, span: Span, fields: &[Word<'_>]) -> Result<(), Defect> {
        let rule = match fields.get(1).filter(|server| !server.value.is_empty()) {
            Some(&server) => upstream("rev-server", server).map(|_| Rule::Forward(span))?,
            None => Rule::Local(span),
        };
        match fields[0].value.parse() {
            Ok(network) => self.add_reverse_rule(network, rule),
            Err(_) if self.name(fields[0]).is_none() => {}
            Err(_) => return Err(bad_value("rev-server", fields[0], "a network")),
        }
        Ok(())
    }

    pub fn add_reverse_rule(&mut self, network: IpNetwork, rule: Rule) {
        reverse_zones(network).for_each(|zone| self.table.add_rule(CoveredNames::Domain(zone), rule));
    }

    fn set_domain(&mut self, span: Span, fields: &[Word<'_>]) -> Result<(), Defect> {
        let is_known = fields[0].value != "#" && !placeholder::is_unknown(fields[0].value);
        let domain = fields[0].span.holding(is_known.then(|| Name::new(fields[0].value)));
        if let [_, network, last] = fields
            && network.value.contains('/')
        {
            if last.value != "local" {
                return Err(bad_value("domain", *last, "`local` after a network"));
            }
            self.is_configured = true;
            domain
                .value
                .iter()
                .for_each(|name| self.table.add_rule(CoveredNames::Domain(name.clone()), Rule::Local(span)));
            network.value.parse().into_iter().for_each(|network| self.add_reverse_rule(network, Rule::Local(span)));
        }
        match address_range(&fields[1..]) {
            Some(range) => {
                self.ranged_domains.push((range, domain));
                self.domains_by_address.take();
            }
            // The addresses of an interface are not in the files, and are most likely the nodes'.
            None if fields.len() == 1 || self.domain.is_none() => self.domain = Some(domain),
            None => {}
        }
        Ok(())
    }

    fn generated(&mut self, span: Span, fields: &[Word<'_>]) {
        let (Some(domain), Some(addresses)) = (self.name(fields[0]), address_range(&fields[1..])) else { return };
        let prefix = fields[2..].last().map(|field| field.value).filter(|text| text.parse::<IpAddr>().is_err());
        let prefix = prefix.unwrap_or_default().trim_end_matches('*').to_ascii_lowercase();
        self.table.generated.push(Generated { span, domain, prefix, addresses });
    }

    /// The defect is of a line that dnsmasq accepts.
    fn host_record(&mut self, setting: Setting<'_>, fields: &[Word<'_>]) -> Result<Option<Defect>, Defect> {
        if fields.len() < 2 && self.name(fields[0]).is_some() {
            return Err(bad_value("host-record", setting.value, "a name and an address"));
        }
        let (mut names, mut ipv4, mut ipv6, mut defect) = (Vec::new(), None::<Spanned<_>>, None, None);
        let mut malformed = None;
        for (index, &field) in fields.iter().enumerate().filter(|(_, field)| !syntax::is_number(field.value)) {
            let is_last = fields[index + 1..].iter().all(|later| syntax::is_number(later.value));
            let data = match field.value.parse() {
                Ok(address) => RecordData::Address(address),
                Err(_) if index > 0 && is_last && placeholder::is_unknown(field.value) => address_data(None),
                Err(_) if field.value.starts_with(|c: char| c.is_ascii_digit()) && index > 0 && is_last => {
                    malformed = Some(field);
                    continue;
                }
                Err(_) => {
                    names.extend(self.name(field).map(|_| field));
                    continue;
                }
            };
            let is_known = data != address_data(None);
            let slot = if data.record_type() == Some(RecordType::Aaaa) { &mut ipv6 } else { &mut ipv4 };
            if let Some(lost) = slot.replace(field.span.holding(data)).filter(|_| is_known) {
                let message = format!("`host-record` keeps one address of a family, so {} is dropped", lost.value);
                let lost = Defect::of("dnsmasq/dropped-address", message, lost.span, "never served")
                    .label(field.span, "this replaces it");
                defect = Some(lost.help("Write one `host-record` line for each address."));
            }
        }
        for &name in &names {
            let records =
                [&ipv4, &ipv6].into_iter().flatten().map(|data| single_name(name, data.clone(), "`host-record`"));
            self.host_records.extend(records);
            if ipv4.is_none() && ipv6.is_none() {
                let last = malformed.unwrap_or(fields[fields.len() - 1]);
                let record = single_name(name, last.span.holding(RecordData::Other), "`host-record`");
                let cause = words::lookalike(last.value)
                    .map(|character| format!(" (it holds {character})"))
                    .unwrap_or_default();
                let reason = format!("`{}` is not an address{cause}, so the line gives none", last.value);
                self.host_records.push(flawed(
                    record,
                    Flaw::new(FlawKind::MalformedAddress, reason, "End the line with a valid address."),
                ));
            }
        }
        Ok(defect)
    }

    fn alias(&mut self, setting: Setting<'_>, fields: &[Word<'_>]) -> Result<(), Defect> {
        let has_lifetime = fields.len() > 2 && syntax::is_number(fields[fields.len() - 1].value);
        let [aliases @ .., target] = &fields[..fields.len() - usize::from(has_lifetime)] else { return Ok(()) };
        if aliases.is_empty() && self.name(*target).is_some() {
            return Err(bad_value("cname", setting.value, "an alias and its target"));
        }
        for &alias in aliases {
            if self.name(alias).is_some() {
                let data = pointing(*target, RecordType::Cname, RecordData::Alias);
                self.aliases.push(single_name(alias, data, "`cname`"));
            }
        }
        Ok(())
    }

    fn service(&mut self, fields: &[Word<'_>]) -> Result<(), Defect> {
        if let Some(&extra) = fields.get(5) {
            return Err(bad_value("srv-host", extra, "nothing after port, priority and weight"));
        }
        let read =
            |index: usize, default| fields.get(index).map_or(Ok(Some(default)), |&field| number("srv-host", field));
        let numbers = (read(2, 1)?, read(3, 0)?, read(4, 0)?);
        let target = fields.get(1).copied().unwrap_or(fields[0].span.holding(""));
        let data = match numbers {
            (Some(port), Some(priority), Some(weight)) => {
                pointing(target, RecordType::Srv, |target| RecordData::Service { priority, weight, port, target }).value
            }
            _ => RecordData::Unknown(RecordType::Srv),
        };
        if self.name(fields[0]).is_some() {
            let data_span = target.span.to(fields[fields.len() - 1].span);
            self.services.push(single_name(fields[0], data_span.holding(data), "`srv-host`"));
        }
        Ok(())
    }
}

fn pointing(target: Word<'_>, record_type: RecordType, data: impl FnOnce(Name) -> RecordData) -> Spanned<RecordData> {
    target.map(
        |text| if placeholder::is_unknown(text) { RecordData::Unknown(record_type) } else { data(Name::new(text)) },
    )
}

fn scope(name: &Name, written: &str) -> CoveredNames {
    match (written, name.strip_prefix('*')) {
        ("", _) => CoveredNames::PlainNames,
        ("#" | "*", _) => CoveredNames::Domain(Name::new("")),
        (_, Some(ending)) => CoveredNames::Ending(Name::new(ending)),
        (_, None) => CoveredNames::Domain(Name::new(name.trim_start_matches('.'))),
    }
}

fn with_form(defect: Defect) -> Defect {
    defect.help(
        "dnsmasq would stop with `Bad address in --address`. Write `/DOMAIN/ADDRESS` with one address and no leading \
         zeros, and a space before any `#` comment.",
    )
}

/// `address#port@source`. Newer releases look a name up, so a name is unknown rather than wrong.
fn upstream(option: &str, word: Word<'_>) -> Result<Maybe<IpAddr>, Defect> {
    let server = word.value.split(['@', '%']).next().unwrap_or_default();
    let (host, port) = server.split_once('#').unwrap_or((server, ""));
    let is_name = host.contains(char::is_alphabetic)
        && host.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-._".contains(&byte));
    match host.parse() {
        Ok(address) if syntax::is_number(port) => Ok(word.span.holding(Some(address))),
        _ if placeholder::is_unknown(word.value) || (is_name && option != "local") => Ok(word.span.holding(None)),
        _ if option == "local" => Err(bad_value(option, word, "a domain between slashes")),
        _ => Err(bad_value(option, word, "one server's address")),
    }
}

/// `network/prefix`, `first,last` or one address.
fn address_range(fields: &[Word<'_>]) -> Option<RangeInclusive<IpAddr>> {
    let network: IpNetwork = fields.first()?.value.parse().ok()?;
    let last = fields.get(1).and_then(|field| field.value.parse().ok());
    Some(network.network()..=last.unwrap_or(network.broadcast()))
}
