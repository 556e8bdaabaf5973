//! What ifcfg files and keyfiles have in common.

use std::net::IpAddr;
use std::str::FromStr;

use crate::finding::Defect;
use crate::site::machine::{Interface, InterfaceKind, Resolver};
use crate::site::system::Connection;
use crate::site::{Mac, Name};
use crate::source::{File, Maybe, Span, Spanned, limits, placeholder};

/// NetworkManager's for Ethernet.
const USUAL_METRIC: u32 = 100;

/// The settings of one interface.
pub(super) struct Profile {
    pub interface: Interface,
    pub mac: Option<Spanned<Mac>>,
    /// The bond or bridge that it is a port of.
    pub controller: Option<Spanned<String>>,
    pub gateways: Vec<Maybe<IpAddr>>,
    pub never_default: bool,
    pub metric: Option<u32>,
    pub resolver: Resolver,
    pub unmanaged: Option<Span>,
    pub refuses_name_servers: Option<Span>,
    /// Nothing in the file was beyond us.
    pub is_whole: bool,
}

impl Profile {
    pub fn new(span: Span, name: Option<String>, kind: InterfaceKind) -> Self {
        Self {
            interface: Interface::new(span, name, kind),
            mac: None,
            controller: None,
            gateways: Vec::new(),
            never_default: false,
            metric: None,
            resolver: Resolver::default(),
            unmanaged: None,
            refuses_name_servers: None,
            is_whole: true,
        }
    }

    pub fn add_search(&mut self, list: Spanned<&str>) {
        let domains = list.value.split([' ', ';', ',']).filter(|domain| !domain.is_empty() && !domain.starts_with('~'));
        let known = domains.filter(|domain| !placeholder::is_unknown(domain));
        self.resolver.search.extend(known.map(|domain| list.span.holding(Name::new(domain))));
    }

    pub fn connection(&self) -> Connection {
        let Interface { span, name, addresses, dhcp, .. } = &self.interface;
        let gateway = self.gateways.iter().find(|gateway| gateway.value.is_none_or(|address| address.is_ipv4()));
        let route = gateway.map(|gateway| gateway.span).or(*dhcp).filter(|_| !self.never_default);
        Connection {
            span: *span,
            name: name.clone().unwrap_or_else(|| "an unnamed interface".to_owned()),
            addresses: addresses.iter().filter_map(|own| Some(own.into_known()?.map(|network| network.ip()))).collect(),
            may_have_more_addresses: !self.is_whole
                || dhcp.is_some()
                || addresses.iter().any(|own| own.value.is_none()),
            dhcp: *dhcp,
            default_route: route.map(|span| span.holding(self.metric.unwrap_or(USUAL_METRIC))),
            unmanaged: self.unmanaged,
            refuses_name_servers: self.refuses_name_servers,
            lacks_name_servers: self.is_whole && self.resolver.servers.is_empty(),
        }
    }
}

/// Reads the values of one file, and records those that are malformed.
pub(super) struct Values<'f> {
    pub file: &'f File,
    pub defects: &'f mut Vec<Defect>,
    /// The code of the defect for a malformed value.
    pub invalid_code: &'static str,
}

impl Values<'_> {
    /// `what` has its article: "an address".
    pub fn parse<T: FromStr>(&mut self, text: Maybe<&str>, what: &str) -> Maybe<T> {
        let written = text.value.filter(|text| !placeholder::is_unknown(text));
        let value = written.and_then(|text| text.parse().ok());
        if let Some(written) = written.filter(|_| value.is_none()) {
            self.report(self.invalid_code, format!("`{written}` is not {what}"), text.span);
        }
        text.span.holding(value)
    }

    pub fn report(&mut self, code: &'static str, message: String, span: Span) {
        if self.defects.len() < limits::DEFECTS_PER_FILE {
            let defect = Defect::of(code, message, span, "this cannot be read");
            let help = "The interface would come up without the setting, or not at all. Correct the line.";
            self.defects.push(defect.help(help).naming_lookalikes(self.file));
        }
    }
}
