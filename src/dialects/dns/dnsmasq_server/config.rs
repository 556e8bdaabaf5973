//! The settings of one server as they accumulate, and the facts that they come to.

use std::net::IpAddr;

use rustc_hash::{FxHashMap, FxHashSet};

use super::dhcp::Dhcp;
use super::dns::Dns;
use super::{table, typos};
use crate::dialects::dns::hosts_file;
use crate::dialects::dns::records::placeholder_gap;
use crate::finding::{Defect, Effect};
use crate::formats::dnsmasq::{self as syntax, Setting, Statement, Word, address, number, options};
use crate::formats::programs::{Judge, Version, Versions};
use crate::site::dhcp::{DhcpServer, Offer, SilencedNames};
use crate::site::dns::reach::{Listener, Reach};
use crate::site::dns::{Data, NameServer, Provenance};
use crate::site::{Facts, Gap, Name};
use crate::source::{File, FileId, Maybe, Sources, Span, Spanned, limits};

pub struct Config<'a> {
    pub span: Span,
    pub dns: Dns,
    pub dhcp: Dhcp<'a>,
    pub defects: Vec<Defect>,
    /// It includes the main file, so what it lacks is not set anywhere.
    pub is_whole: bool,
    /// Files that we only presume it to read. A clash with one of them proves nothing.
    pub guessed: FxHashSet<FileId>,
    pub listen_addresses: Vec<Maybe<IpAddr>>,
    pub interfaces: Vec<Word<'a>>,
    /// `port=0`.
    dns_switch: Option<Span>,
    sources: &'a Sources,
    judge: Judge,
    given_once: FxHashMap<&'a str, Span>,
}

impl<'a> Config<'a> {
    pub fn new(span: Span, sources: &'a Sources, versions: &Versions) -> Self {
        Self {
            span,
            dns: Dns::default(),
            dhcp: Dhcp::default(),
            defects: Vec::new(),
            is_whole: false,
            guessed: FxHashSet::default(),
            listen_addresses: Vec::new(),
            interfaces: Vec::new(),
            dns_switch: None,
            sources,
            judge: Judge::new(&options::PROGRAM, &options::CODES, versions),
            given_once: FxHashMap::default(),
        }
    }

    /// The setting on a line, if it has one that dnsmasq accepts.
    pub fn statement(&mut self, line: Word<'a>) -> Option<Setting<'a>> {
        match syntax::statement(line, &mut self.judge) {
            Ok(Statement::Blank) => {}
            Ok(Statement::Unknown(span)) => self.hide(placeholder_gap(span)),
            Ok(Statement::Setting(setting)) if setting.may_repeat => return Some(setting),
            Ok(Statement::Setting(setting)) => match self.given_once.insert(setting.name.value, setting.span) {
                Some(first) => {
                    let message = format!("`{}` is given twice", setting.name.value);
                    let help = "dnsmasq would stop with `illegal repeated keyword`. Keep one of the two.";
                    let defect = Defect::of("dnsmasq/repeated-option", message, setting.span, "again here");
                    let mut defect = Some(defect.label(first, "first here").help(help));
                    // It was a switch until 2.90, and a switch may be repeated.
                    if setting.name.value == "local-service" {
                        let doubt = defect.map(|defect| defect.with_effect(Effect::VersionDependent));
                        defect = doubt.and_then(|doubt| self.judge.refused_from(Version(2, 90), doubt));
                    }
                    defect.into_iter().for_each(|defect| self.clash(defect));
                }
                None => return Some(setting),
            },
            Err(defect) => self.reject(defect),
        }
        None
    }

    pub fn apply(&mut self, setting: Setting<'a>) {
        if let Err(defect) = self.try_apply(setting) {
            self.reject(defect);
        }
    }

    /// For a program that writes dnsmasq's settings from its own.
    pub fn set(&mut self, option: &'static str, value: Word<'a>) {
        self.apply(Setting { name: value.span.holding(option), value, span: value.span, may_repeat: true });
    }

    fn try_apply(&mut self, setting: Setting<'a>) -> Result<(), Defect> {
        let fields = syntax::fields(setting.value, b',');
        match setting.name.value {
            "listen-address" => {
                for field in fields {
                    self.listen_addresses.push(address("listen-address", field)?);
                }
            }
            "interface" => self.interfaces.extend(fields),
            "port" => {
                let port = number("port", fields[0])?.filter(|&port| port != 53);
                self.dns.is_off = port.is_some();
                self.dns_switch = (port == Some(0)).then_some(setting.span);
                // 0 is the usual way to serve DHCP alone.
                if let Some(port) = port.filter(|&port| port != 0) {
                    let message = format!("dnsmasq answers on port {port}, and nodes ask only on 53");
                    let defect =
                        Defect::of("dnsmasq/unusual-port", message, fields[0].span, "its names are not checked");
                    self.defects
                        .push(defect.help("Remove the line, unless another server on port 53 forwards to this one."));
                }
            }
            name if name.starts_with("dhcp-") || matches!(name, "tag-if" | "read-ethers" | "shared-network") => {
                self.dhcp.apply(setting, &fields)?;
            }
            _ => self.dns.apply(setting, &fields, &mut self.defects)?,
        }
        Ok(())
    }

    /// Reads a file of `server=` lines.
    pub fn read_servers(&mut self, file: &'a File) {
        for line in file.lines() {
            match syntax::statement(line.span.holding(line.text), &mut self.judge) {
                Ok(Statement::Setting(setting)) if matches!(setting.name.value, "server" | "rev-server") => {
                    self.try_apply(setting).unwrap_or_else(|defect| self.pass_over(defect));
                }
                Ok(Statement::Setting(Setting { name, .. })) => {
                    let message = format!("`{}` does not count in a `servers-file`", name.value);
                    let label = "only `server` and `rev-server` do";
                    self.pass_over(Defect::of("dnsmasq/not-a-server-line", message, name.span, label));
                }
                Ok(Statement::Unknown(span)) => self.dns.gaps.push(placeholder_gap(span)),
                Ok(Statement::Blank) => {}
                Err(defect) => self.pass_over(defect),
            }
        }
    }

    /// Reads a file in which each line is a value of `option`.
    pub fn read_values(&mut self, file: &'a File, option: &'static str) {
        self.defects.extend(Defect::of_encoding(file, "dnsmasq", Effect::Suspect));
        self.dhcp.forgives_repeats = true;
        for line in file.lines() {
            let read = syntax::without_comment(line.span.holding(line.text)).and_then(|value| {
                let setting = Setting { name: value.span.holding(option), value, span: value.span, may_repeat: true };
                if value.value.is_empty() { Ok(()) } else { self.try_apply(setting) }
            });
            read.unwrap_or_else(|defect| self.pass_over(defect));
        }
    }

    pub fn read_hosts(&mut self, file: &File) {
        let records = hosts_file::read(file, &mut self.defects, &mut self.dns.gaps);
        self.dns.is_configured |= records.iter().any(|record| record.address().is_some_and(|it| !it.is_loopback()));
        self.dns.hosts.extend(records);
    }

    /// False for a server that is there for DHCP or TFTP alone.
    pub fn may_serve_names(&self) -> bool {
        !self.dns.is_off && (self.dns.is_configured || !self.dhcp.names_other_resolvers())
    }

    /// Records a defect after which nothing can be proven absent.
    pub fn reject(&mut self, defect: Defect) {
        let file = self.sources.file(defect.span().file);
        if self.defects.len() < limits::DEFECTS_PER_FILE || self.dns.gaps.is_empty() {
            self.hide(Gap { span: defect.span(), reason: format!("{} is refused as it stands", file.path) });
            self.defects.push(defect.naming_lookalikes(file));
        }
    }

    /// Records that a file is named and not among the inputs, and which service it could affect.
    pub fn lacks(&mut self, path: Word<'_>, dns: bool, dhcp: bool) {
        let gap = Gap { span: path.span, reason: format!("{} is not among the files", path.value) };
        self.dns.gaps.extend(dns.then(|| gap.clone()));
        self.dhcp.gaps.extend(dhcp.then_some(gap));
    }

    fn hide(&mut self, gap: Gap) {
        self.dns.gaps.push(gap.clone());
        self.dhcp.gaps.push(gap);
    }

    /// Records a refusal that two lines cause together.
    fn clash(&mut self, defect: Defect) {
        let (one, other) = (defect.span().file, defect.labels[defect.labels.len() - 1].span.file);
        if one == other || !(self.guessed.contains(&one) || self.guessed.contains(&other)) {
            self.reject(defect);
        }
    }

    /// In files that it can reload, dnsmasq skips what it would otherwise refuse.
    fn pass_over(&mut self, defect: Defect) {
        if self.defects.len() < limits::DEFECTS_PER_FILE {
            let help = "dnsmasq would log the line and go on without it. Correct it, or remove it.";
            self.defects.push(defect.with_effect(Effect::Suspect).help(help));
        }
    }

    /// `clusters` are the domains of the clusters nearby, by which typos in names are told.
    pub fn into_facts(mut self, clusters: &[&Name]) -> Facts {
        let clashes = [table::alias_clashes(&self.dns), self.dhcp.repeated_addresses()];
        clashes.into_iter().flatten().for_each(|defect| self.clash(defect));

        let mut facts = Facts::default();
        table::add_hosts(&mut self.dns);
        let interfaces: Vec<&str> =
            self.interfaces.iter().map(|name| name.value).filter(|name| *name != "lo").collect();
        facts.dhcp_servers.extend(self.dhcp.into_server(self.span, &mut self.dns, self.is_whole, &interfaces));
        if let (Some(setting), Some(server)) = (self.dns_switch, facts.dhcp_servers.first_mut())
            && may_hand_out_itself(server, &self.listen_addresses)
        {
            let written = self.dns.table.records().filter(|record| record.provenance == Provenance::Written);
            let names = written.map(|record| record.span.holding(record.name.clone())).collect();
            server.silenced_names = Some(SilencedNames { setting, names });
        }
        if self.dns.is_configured && !self.dns.is_off {
            typos::mark(&mut self.dns, clusters);
            let Dns { mut table, forwarders, gaps, has_forwarder, .. } = self.dns;
            let known = self.listen_addresses.iter().filter_map(|address| address.into_known());
            let addresses: Vec<Spanned<IpAddr>> =
                known.filter(|address| !address.value.is_loopback() && !address.value.is_unspecified()).collect();
            let is_vague = |address: &Maybe<IpAddr>| address.value.is_none_or(|address| address.is_unspecified());
            let mut reach = Reach::default();
            if gaps.is_empty() && interfaces.is_empty() && !self.listen_addresses.iter().any(is_vague) {
                let by_address = self.listen_addresses.first().map(|address| address.span.holding("listen-address"));
                let setting = by_address.or(self.interfaces.first().map(|name| name.span.holding("interface")));
                let addresses = addresses.iter().map(|address| address.value);
                let remedy = "Add a `listen-address` on the nodes' network.";
                reach.listeners.extend(setting.map(|it| Listener::on(it.value, it.span, addresses, remedy)));
            }
            table.isolated = table.isolated.filter(|_| !has_forwarder);
            let server = NameServer::new("dnsmasq", self.span, Data::Table(table));
            facts.name_servers.push(NameServer { reach, addresses, forwarders, gaps, ..server });
        }
        facts.defects = self.defects;
        facts.defects.extend(self.judge.into_defects());
        facts
    }
}

fn may_hand_out_itself(server: &DhcpServer, own: &[Maybe<IpAddr>]) -> bool {
    server.subnets.iter().any(|subnet| match &subnet.options.name_servers {
        Offer::Itself => true,
        offer => offer.addresses().any(|told| own.is_empty() || own.iter().any(|own| own.value == Some(told.value))),
    })
}
