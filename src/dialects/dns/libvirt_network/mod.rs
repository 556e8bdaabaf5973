//! libvirt's network XML, read as the dnsmasq configuration that libvirt writes from it.

mod attributes;
mod repair;

use std::net::IpAddr;

use ipnetwork::IpNetwork;

use super::dnsmasq_server::{HostLine, RangeLine, Reader};
use super::records::{address_data, placeholder_gap, single_name};
use crate::dialects::{Dialect, Document, Inputs, Stage};
use crate::finding::{Defect, Repair};
use crate::formats::dnsmasq::{Setting, Word};
use crate::formats::haproxy;
use crate::formats::head::{FileHead, Recognition};
use crate::formats::xml::{self, Node, children};
use crate::site::dns::reach::Listener;
use crate::site::dns::table::{CoveredNames, Rule, Table};
use crate::site::dns::{Data, NameServer, RecordData, RecordType, Typo};
use crate::site::{Flaw, FlawKind, Gap, Name};
use crate::source::{File, Maybe, Span, placeholder};

const KIND: &str = "libvirt-network";
pub const DIALECTS: &[Dialect] = &[Dialect {
    kind: KIND,
    stage: Stage::Servers,
    recognise,
    load,
    repair: repair::plan,
    template_signs: &["<network"],
    ..Dialect::DEFAULT
}];

fn recognise(head: &FileHead<'_>) -> Recognition {
    // What is named as XML may have been saved with the command that printed it.
    let text = head.file.opening();
    let start = head.name.ends_with(".xml").then(|| text.find('<')).flatten().unwrap_or(0);
    let is_network = xml::root_name(&text[start..]) == Some("network");
    if is_network && (head.contains("<name>") || head.contains("<!DOCTYPE") || head.contains("<ip ")) {
        Recognition::Certain
    } else {
        Recognition::No
    }
}

fn load<'a>(files: &[&'a File], inputs: &Inputs<'a>) -> Vec<Document> {
    Document::of_each(files, |file| {
        Some(match xml::parse(file) {
            Ok(tree) => Network { file, reader: Reader::new(file, KIND, inputs) }.read(tree.root_element()),
            Err(defect) => unparsed(file, defect),
        })
    })
}

fn unparsed(file: &File, defect: Defect) -> Document {
    let mut document = Document::new(file, KIND);
    let gaps = vec![Gap { span: defect.span(), reason: format!("{} does not parse", file.path) }];
    let server = NameServer { gaps, ..NameServer::new("libvirt", file.first_line(), Data::Table(Table::default())) };
    document.facts.name_servers.extend(file.holds("<dns").then_some(server));
    document.facts.defects.push(defect);
    document
}

struct Network<'a, 'i> {
    file: &'a File,
    reader: Reader<'a, 'i>,
}

impl<'a> Network<'a, '_> {
    fn read(mut self, root: Node<'_, '_>) -> Document {
        self.reader.config.span = xml::tag_span(self.file, root);
        self.reader.config.is_whole = true;
        attributes::check(self.file, root).into_iter().for_each(|defect| self.reader.config.reject(defect));
        let domain = children(root, "domain").find_map(|domain| Some((domain, self.word(domain, "name")?)));
        if let Some((element, name)) = domain {
            self.set("domain", name);
            self.reader.config.dns.expands_hosts = true;
            if element.attribute("localOnly") == Some("yes") {
                self.rule(name, Rule::Local(xml::tag_span(self.file, element)));
            }
        }
        children(root, "dns").for_each(|dns| self.dns(dns));
        let addresses: Vec<_> = children(root, "ip").filter_map(|ip| self.ip(ip)?.into_known()).collect();
        // An isolated network hands out no route.
        if children(root, "forward").next().is_none() {
            self.set("dhcp-option", self.reader.config.span.holding("3"));
        }
        for option in children(root, "options").flat_map(|options| children(options, "option")) {
            self.word(option, "value").into_iter().for_each(|line| self.reader.line(line, self.file, 0));
        }
        for text in root.descendants().filter(Node::is_text).filter(|text| !text.parent().is_some_and(is_leaf)) {
            let gap =
                text.text().is_some_and(placeholder::is_marked).then(|| placeholder_gap(self.file.span(text.range())));
            self.reader.config.dns.gaps.extend(gap.clone());
            self.reader.config.dhcp.gaps.extend(gap);
        }

        let config = &mut self.reader.config;
        config.dns.is_configured |= domain.is_some() && config.dhcp.hosts.iter().any(|host| host.name.is_some());
        // libvirt also listens on the bridge, whatever the options add.
        config.interfaces.push(config.span.holding("bridge"));
        let serves_names = config.dns.is_configured && !config.dns.is_off;
        let is_the_sites = serves_names || !config.dhcp.hosts.is_empty();
        let mut document = self.reader.finish(serves_names);
        document.facts.dhcp_servers.retain(|_| is_the_sites);
        document.facts.dhcp_servers.iter_mut().for_each(|server| server.program = "libvirt");
        for server in &mut document.facts.name_servers {
            server.program = "libvirt";
            server.addresses.extend(&addresses);
            if let Some(first) = addresses.first() {
                let addresses = server.addresses.iter().map(|address| address.value);
                let remedy = "Give the network an `<ip>` that the nodes can reach.";
                server.reach.listeners = vec![Listener::on("ip", first.span, addresses, remedy)];
            }
        }
        document
    }

    fn dns(&mut self, dns: Node<'_, '_>) {
        self.reader.config.dns.is_off = dns.attribute("enable") == Some("no");
        let has_data = ["forwarder", "host", "srv", "txt"].iter().any(|name| children(dns, name).next().is_some());
        if self.reader.config.dns.is_off && has_data {
            let (message, span) = ("DNS is turned off, and still has entries", xml::tag_span(self.file, dns));
            let help = "`virsh net-define` would refuse the network with `Extra data in disabled network`. \
                        Remove `enable='no'`, or the entries.";
            self.reader
                .config
                .reject(Defect::of("libvirt/entries-without-dns", message, span, "turned off here").help(help));
        }
        if dns.attribute("forwardPlainNames") == Some("no") {
            self.reader.config.dns.table.add_rule(CoveredNames::PlainNames, Rule::Local(xml::tag_span(self.file, dns)));
        }
        for forwarder in children(dns, "forwarder") {
            let span = xml::tag_span(self.file, forwarder);
            match (self.word(forwarder, "domain"), self.address(forwarder, "addr")) {
                (Some(domain), Some(_)) => self.rule(domain, Rule::Forward(span)),
                (Some(domain), None) => self.rule(domain, Rule::ForwardAsUsual(span)),
                (None, address) => self.reader.config.dns.forwarders.extend(address.and_then(Maybe::into_known)),
            }
        }
        for host in children(dns, "host") {
            let Some(address) = self.address(host, "ip") else { continue };
            for name in children(host, "hostname").filter_map(|name| xml::text(self.file, name)) {
                let (dns, name) =
                    (&mut self.reader.config.dns, name.span.holding(name.value.unwrap_or(self.file.slice(name.span))));
                dns.is_configured = true;
                if dns.name(name).is_some() {
                    dns.hosts.push(single_name(name, address.map(address_data), "`<hostname>`"));
                }
            }
        }
        children(dns, "srv").for_each(|service| _ = self.service(service));
    }

    /// libvirt writes `_service._protocol.domain`, adding the underscores itself.
    fn service(&mut self, element: Node<'_, '_>) -> Option<()> {
        let (service, protocol) = (self.word(element, "service")?, self.word(element, "protocol")?);
        let domain = self.word(element, "domain").map(|domain| format!(".{}", domain.value)).unwrap_or_default();
        let name = format!("_{}._{}{domain}", service.value, protocol.value);
        let span = xml::tag_span(self.file, element);
        let number = |key, default: u16| element.attribute(key).map_or(Some(default), |text| text.parse().ok());
        let data = match (
            element.attribute("target").unwrap_or_default(),
            number("port", 1),
            number("priority", 0),
            number("weight", 0),
        ) {
            (target, Some(port), Some(priority), Some(weight)) if !placeholder::is_unknown(target) => {
                RecordData::Service { priority, weight, port, target: Name::new(target) }
            }
            _ => RecordData::Unknown(RecordType::Srv),
        };
        let data_span = self.word(element, "target").map_or(span, |target| target.span);
        let dns = &mut self.reader.config.dns;
        dns.is_configured = true;
        dns.name(span.holding(&name))?;
        let mut record = single_name(service.span.holding(&name), data_span.holding(data), "`<srv>`");
        if let Some(bare) = service.value.strip_prefix('_') {
            let reason = "libvirt adds the underscore itself, so this name begins with two";
            let flaw = Flaw::new(FlawKind::DoubledUnderscore, reason, format!("Write `service='{bare}'`."))
                .repair(Repair::Replace { span: service.span, text: bare.to_owned() });
            record.typo = Some(Box::new(Typo::of_owner(Name::new(&name[1..]), flaw)));
        }
        dns.services.push(record);
        Some(())
    }

    /// Gives the host's own address on this network.
    fn ip(&mut self, ip: Node<'_, '_>) -> Option<Maybe<IpAddr>> {
        let own = self.address(ip, "address")?;
        let of_mask = self.netmask(ip);
        let prefix = ip.attribute("prefix").and_then(|prefix| prefix.parse().ok()).or(of_mask);
        let network = own.value.zip(prefix).and_then(|(address, prefix)| IpNetwork::new(address, prefix).ok());
        if let Some(network) = network.filter(|_| ip.attribute("localPtr") == Some("yes")) {
            self.reader.config.dns.add_reverse_rule(network, Rule::Local(xml::tag_span(self.file, ip)));
        }
        for dhcp in children(ip, "dhcp") {
            for range in children(dhcp, "range") {
                let span = xml::tag_span(self.file, range);
                let [first, last] = ["start", "end"].map(|key| self.address(range, key).and_then(|it| it.value));
                if let Some(network) = network.filter(|it| first.into_iter().chain(last).any(|end| !it.contains(end))) {
                    let message = format!("the range is not entirely within {network}");
                    self.refuse("libvirt/range-outside-network", message, span, "this range");
                } else if network.is_some_and(|it| {
                    it.is_ipv4() && it.prefix() < 31 && (first == Some(it.network()) || last == Some(it.broadcast()))
                }) {
                    let message = "the range holds the network's own address or its broadcast address".to_owned();
                    self.refuse("libvirt/range-outside-network", message, span, "this range");
                } else if first.zip(last).is_some_and(|(first, last)| first > last) {
                    let message = "the range ends before it starts".to_owned();
                    self.refuse("libvirt/reversed-range", message, span, "this range");
                } else {
                    self.reader.config.dhcp.ranges.push(RangeLine { span, first, last, prefix, tag: None });
                }
            }
            if children(dhcp, "range").next().is_none() {
                let span = xml::tag_span(self.file, ip);
                self.reader.config.dhcp.ranges.push(RangeLine {
                    span,
                    first: own.value,
                    last: None,
                    prefix,
                    tag: None,
                });
            }
            let loader = children(dhcp, "bootp").find_map(|bootp| self.word(bootp, "file"));
            self.reader.config.dhcp.boot_files.extend(loader.map(|file| file.map(str::to_owned)));
            children(dhcp, "host").for_each(|host| self.reservation(host));
        }
        Some(own)
    }

    /// As a prefix length.
    fn netmask(&mut self, ip: Node<'_, '_>) -> Option<u8> {
        let mask = self.address(ip, "netmask")?.into_known()?;
        let prefix = ipnetwork::ip_mask_to_prefix(mask.value).ok();
        if prefix.is_none() {
            let message = format!("{} is not a netmask", mask.value);
            let help =
                "`virsh net-start` would fail with `invalid netmask or IP address`. Correct it, or write `prefix`.";
            let defect =
                Defect::of("libvirt/invalid-netmask", message, mask.span, "its binary ones are not all at the front");
            self.reader.config.reject(defect.help(help));
        }
        prefix
    }

    fn reservation(&mut self, host: Node<'_, '_>) {
        let mut line = HostLine::new(xml::tag_span(self.file, host));
        if let Some(mac) = self.word(host, "mac").or_else(|| Some(self.word(host, "id")?.span.holding("..."))) {
            let parsed = mac.value.parse().ok().filter(|_| mac.value.contains(':'));
            if parsed.is_none() && !placeholder::is_unknown(mac.value) {
                let message = format!("`{}` is not a MAC", mac.value);
                self.refuse("libvirt/invalid-mac", message, mac.span, "six bytes between colons are needed");
            }
            line.macs.push(mac.span.holding(parsed));
        }
        line.name =
            self.word(host, "name").map(|name| name.map(|text| (!placeholder::is_unknown(text)).then_some(text)));
        match self.address(host, "ip") {
            Some(address) if address.value.is_some_and(|it| it.is_ipv6()) => line.ipv6 = Some(address),
            address => line.ipv4 = address,
        }
        // libvirt puts these in a `dhcp-hostsfile`.
        self.reader.config.dhcp.forgives_repeats = true;
        self.reader.config.dhcp.reserve(line);
    }

    /// An attribute as it is written.
    fn word(&self, element: Node<'_, '_>, key: &str) -> Option<Word<'a>> {
        let span = xml::attribute(self.file, element, key)?.span;
        let written = self.file.slice(span);
        // An escaped placeholder is still one.
        Some(span.holding(if written.contains("&lt;") { "..." } else { written }))
    }

    fn address(&mut self, element: Node<'_, '_>, key: &str) -> Option<Maybe<IpAddr>> {
        let word = self.word(element, key)?;
        let address = word.value.parse().ok();
        // libvirt leaves addresses to the C library, as HAProxy does.
        if let Some(read) =
            haproxy::values::address(word.value).filter(|_| address.is_none() && !word.value.contains('['))
        {
            let message = format!("libvirt reads `{}` as {read}", word.value);
            let defect = Defect::of("libvirt/misread-address", message, word.span, "not four plain numbers");
            self.reader
                .config
                .reject(defect.help("Write four numbers without leading zeros. A length goes in `prefix`."));
        } else if address.is_none() && !placeholder::is_unknown(word.value) {
            let message = format!("`{}` is not an address", word.value);
            self.refuse("libvirt/invalid-address", message, word.span, "an address is needed");
        }
        Some(word.span.holding(address))
    }

    fn refuse(&mut self, code: &'static str, message: String, span: Span, label: &str) {
        let help = "`virsh net-define` would refuse the network. Correct the value.";
        self.reader.config.reject(Defect::of(code, message, span, label).help(help));
    }

    fn set(&mut self, option: &'static str, value: Word<'a>) {
        self.reader.config.apply(Setting {
            name: value.span.holding(option),
            value,
            span: value.span,
            may_repeat: true,
        });
    }

    fn rule(&mut self, domain: Word<'_>, rule: Rule) {
        let dns = &mut self.reader.config.dns;
        if let Some(domain) = dns.name(domain) {
            dns.table.add_rule(CoveredNames::Domain(domain), rule);
        }
    }
}

/// An element that holds a value, rather than other elements.
fn is_leaf(element: Node<'_, '_>) -> bool {
    !matches!(element.tag_name().name(), "network" | "dns" | "host" | "ip" | "dhcp" | "options")
}

#[cfg(test)]
mod tests {
    use crate::dialects::dns::fixtures::each_mistake;
    use crate::testing::Lab;

    #[test]
    fn each_mistake_in_a_lease_has_its_code() {
        let rows = [
            ("libvirt/invalid-address", "<host mac='52:54:00:00:00:01' ip='10.0.0.«300|30»'/>"),
            ("libvirt/invalid-element", "<host mac='«53|52»:54:00:00:00:01' ip='10.0.0.5'/>"),
            ("libvirt/invalid-mac", "<host mac='52:54:00:00:00«|:01»' ip='10.0.0.5'/>"),
            ("libvirt/range-outside-network", "<range start='10.0.0.5' end='10.0.«1|0».9'/>"),
            ("libvirt/range-outside-network", "<range start='10.0.0.5' end='10.0.0.«255|254»'/>"),
            ("libvirt/reversed-range", "<range start='10.0.0.5' end='10.0.0.«4|9»'/>"),
        ];
        each_mistake(|text| network(&format!("<ip address='10.0.0.1' prefix='24'><dhcp>{text}</dhcp></ip>")), &rows);
    }

    #[test]
    fn so_has_each_mistake_elsewhere() {
        let rows = [
            ("libvirt/entries-without-dns", "<dns enable='«no|yes»'><forwarder addr='10.0.0.1'/></dns>"),
            ("libvirt/invalid-netmask", "<ip address='10.0.0.1' netmask='255.«0|255».255.0'/>"),
            ("libvirt/misread-address", "<ip address='10.0.0.1' netmask='255.255.255«|.0»'/>"),
            ("libvirt/invalid-element", "<dns><host«| ip='10.0.0.1'»><hostname>a</hostname></host></dns>"),
            ("libvirt/invalid-element", "<ip address='10.0.0.1' prefix='24'« netmask='255.255.255.0'|»/>"),
            ("libvirt/invalid-value", "<domain name='x.test' localOnly='«true|yes»'/>"),
            ("xml/malformed", "<dns«|/»>"),
            ("xml/unfilled-attribute", "<domain name='«<domain>|x.test»'/>"),
        ];
        each_mistake(network, &rows);
    }

    #[test]
    fn text_before_the_root_does_not_hide_a_network() {
        let text = "virsh # net-dumpxml a\n<network><name>a</name></network>";
        Lab::empty().write("net.xml", text).errs("xml/malformed", &[]);
        assert!(Lab::empty().write("net.txt", text).check().files.is_empty());
    }

    fn network(inside: &str) -> Lab {
        Lab::empty().write("net.xml", format!("<network><name>a</name>{inside}</network>"))
    }
}
