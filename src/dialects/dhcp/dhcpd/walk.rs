//! Collects the declarations of a dhcpd.conf and its includes.

use std::net::IpAddr;

use ipnetwork::IpNetwork;
use rustc_hash::FxHashMap;

use super::scope::{self, BlockSettings, Scopes};
use crate::dialects::Inputs;
use crate::dialects::includes::Includes;
use crate::finding::{Defect, Repair};
use crate::formats::blocks::{self, Statement, Word};
use crate::formats::dhcpd::{self, Block, Names, refused};
use crate::site::dhcp::Range;
use crate::site::{Flaw, FlawKind, Gap, Host, Mac, Name};
use crate::source::placeholder::is_unknown;
use crate::source::{File, Maybe, Span, Spanned};

pub(super) struct Declarations<'a> {
    pub files: Vec<&'a File>,
    pub scopes: Scopes,
    pub subnets: Vec<SubnetBlock>,
    pub ranges: Vec<RangeStatement>,
    pub hosts: Vec<HostBlock>,
    pub gaps: Vec<Gap>,
    /// An `allow booting` holds for clients that we cannot tell.
    pub may_allow_booting: bool,
    pub boot_servers: Vec<Spanned<IpAddr>>,
    pub boot_files: Vec<Spanned<String>>,
    /// The first mistake; later ones often follow from it.
    pub defect: Option<Defect>,
    /// What dhcpd starts with, though it cannot be meant.
    pub doubts: Vec<Defect>,
    pub names: Names<'a>,
    labels: FxHashMap<&'a str, Span>,
    includes: Includes,
}

pub(super) struct SubnetBlock {
    pub span: Span,
    pub network: Option<IpNetwork>,
    pub scope: usize,
}

pub(super) struct RangeStatement {
    pub range: Range,
    pub scope: usize,
}

pub(super) struct HostBlock {
    pub span: Span,
    pub label: Option<Spanned<String>>,
    pub mac: Option<Maybe<Mac>>,
    /// It is matched by something that the client sends, other than its MAC.
    pub has_identifier: bool,
    pub addresses: Vec<Maybe<Host>>,
    pub scope: usize,
    pub flaw: Option<Flaw>,
}

/// Where a statement stands.
#[derive(Clone, Copy)]
struct Place<'p, 'a> {
    inputs: &'p Inputs<'a>,
    file: &'a File,
    includes: usize,
    scope: usize,
    subnet: Option<usize>,
    host: Option<usize>,
    block: Block,
    /// Under an `if` or in a class, so that it holds only for some clients.
    is_conditional: bool,
}

pub(super) fn declarations<'a>(file: &'a File, inputs: &Inputs<'a>) -> Declarations<'a> {
    let mut found = Declarations {
        files: Vec::new(),
        scopes: Scopes(vec![BlockSettings::default()]),
        subnets: Vec::new(),
        ranges: Vec::new(),
        hosts: Vec::new(),
        gaps: Vec::new(),
        may_allow_booting: false,
        boot_servers: Vec::new(),
        boot_files: Vec::new(),
        defect: None,
        doubts: Vec::new(),
        names: Names::default(),
        labels: FxHashMap::default(),
        includes: Includes::default(),
    };
    let (subnet, host) = (None, None);
    found.read_file(Place {
        inputs,
        file,
        includes: 0,
        scope: 0,
        subnet,
        host,
        block: Block::File,
        is_conditional: false,
    });
    found
}

impl<'a> Declarations<'a> {
    fn report(&mut self, defect: Option<Defect>) {
        defect.into_iter().for_each(|defect| blocks::keep_first(&mut self.defect, defect));
    }

    fn refuse(&mut self, code: &'static str, message: impl Into<String>, span: Span, advice: &str) {
        self.report(Some(refused(code, message, span, advice)));
    }

    /// For a mistake that template lines which we could not render may explain.
    fn refuse_if_whole(&mut self, defect: Defect) {
        self.report(self.gaps.is_empty().then_some(defect));
    }

    fn read_file(&mut self, place: Place<'_, 'a>) {
        self.files.push(place.file);
        let parsed = dhcpd::parse(place.file);
        self.report(parsed.defect);
        self.read_all(&parsed.statements, place);
    }

    fn read_all(&mut self, statements: &[Statement<'a>], place: Place<'_, 'a>) {
        for statement in statements {
            let of_names = self.names.read(place.file, statement);
            self.report(dhcpd::check(place.file, statement, place.block).or(of_names));
            dhcpd::misplaced(statement, place.block).into_iter().for_each(|defect| self.refuse_if_whole(defect));
            self.read(statement, place);
        }
    }

    fn read(&mut self, statement: &Statement<'a>, place: Place<'_, 'a>) {
        let keyword = statement.keyword().to_ascii_lowercase();
        let arguments = statement.arguments();
        let is_on = || arguments.first().map(|word| !["off", "false"].contains(&&*word.text.to_ascii_lowercase()));
        match (keyword.as_str(), place.host) {
            _ if statement.is_stand_in => {
                let reason = format!("{} has a placeholder in place of statements", place.file.path);
                self.gaps.push(Gap { span: statement.span, reason });
            }
            ("include", _) => self.include(statement, place),
            ("subnet" | "subnet6", None) => self.subnet(statement, place),
            ("host", None) => self.host(statement, place),
            ("group" | "shared-network" | "pool" | "pool6", _) => {
                let block = match keyword.as_str() {
                    "group" => Block::Group,
                    "shared-network" => Block::SharedNetwork,
                    _ => Block::Pool,
                };
                let scope = self.scopes.open(place.scope);
                self.read_all(statement.body(), Place { scope, block, ..place });
            }
            ("if" | "elsif" | "else" | "switch" | "class" | "subclass", _) => {
                let block = if keyword.ends_with("class") { Block::Class } else { Block::Condition };
                self.read_all(statement.body(), Place { is_conditional: true, block, ..place });
            }
            ("range" | "range6", _) => self.range(statement, place),
            ("hardware", Some(host)) => self.hardware(statement, host),
            ("fixed-address" | "fixed-address6", Some(host)) => {
                let addresses = hosts_in(arguments, place.file);
                if !std::mem::replace(&mut self.hosts[host].addresses, addresses).is_empty() && keyword.ends_with('s') {
                    let advice = "Keep one, or list both with a comma.";
                    let message = "the host has two `fixed-address` lines";
                    self.refuse_if_whole(refused("dhcpd/repeated-statement", message, statement.span, advice));
                }
            }
            ("host-identifier" | "uid", Some(host)) => self.hosts[host].has_identifier = true,
            ("option", Some(host))
                if statement.word(1).is_some_and(|name| name.to_ascii_lowercase().contains("client-id")) =>
            {
                self.hosts[host].has_identifier = true;
            }
            ("allow" | "deny" | "ignore", _)
                if statement.word(1).is_some_and(|what| what.eq_ignore_ascii_case("booting")) =>
            {
                match place.is_conditional {
                    true => self.may_allow_booting |= keyword == "allow",
                    false => self.scopes.0[place.scope].answers = Some(keyword == "allow"),
                }
            }
            ("option", _) => self.option(statement, place),
            ("filename", _) => self.boot_files.extend(arguments.first().map(|it| it.span.holding(it.text.to_owned()))),
            ("next-server", _) => {
                let address = arguments.first().and_then(|word| Some(word.span.holding(dhcpd::address(word.text)?)));
                self.boot_servers.extend(address);
            }
            ("use-host-decl-names", _) => self.scopes.0[place.scope].uses_labels = is_on(),
            ("get-lease-hostnames", _) => self.scopes.0[place.scope].looks_up_names = is_on(),
            ("allow" | "deny" | "ignore", _) if !place.is_conditional => {
                let who = statement.word(1).unwrap_or_default().to_ascii_lowercase();
                let serves = &mut self.scopes.0[place.scope].serves_strangers;
                match (keyword == "allow", who.as_str()) {
                    (allows, "unknown-clients" | "unknown") => *serves = Some(allows),
                    (false, "all") if place.block == Block::Pool => *serves = Some(false),
                    (true, "known-clients" | "known") if place.block == Block::Pool => *serves = serves.or(Some(false)),
                    _ => {}
                }
            }
            _ => {}
        }
    }

    fn include(&mut self, statement: &Statement<'a>, place: Place<'_, 'a>) {
        let (path, span) = (statement.word(1).unwrap_or_default(), statement.span);
        match place.inputs.find(path, place.file) {
            None if path.ends_with(".key") => {}
            None => self.gaps.push(Gap { span, reason: format!("{path} is not among the files") }),
            Some(file) => match self.includes.follow(file, place.includes, span) {
                Ok(()) => self.read_file(Place { file, includes: place.includes + 1, ..place }),
                Err(defect) => self.report(Some(defect)),
            },
        }
    }

    fn subnet(&mut self, statement: &Statement<'a>, place: Place<'_, 'a>) {
        let span = statement.head();
        let words: Vec<&str> = statement.arguments().iter().map(|word| word.text).collect();
        let network = match words[..] {
            [address, word, mask] if word.eq_ignore_ascii_case("netmask") => dhcpd::address(address)
                .zip(dhcpd::address(mask))
                .and_then(|(address, mask)| IpNetwork::with_netmask(address, mask).ok()),
            [prefix] if dhcpd::is(statement, "subnet6") => prefix.parse().ok(),
            _ => None,
        };
        let has_split_mask = match words[..] {
            [address, _, mask] if network.is_none() => {
                let bits = |text| {
                    dhcpd::address(text).and_then(|it| if let IpAddr::V4(it) = it { Some(it.to_bits()) } else { None })
                };
                words[1].eq_ignore_ascii_case("netmask")
                    && bits(address).zip(bits(mask)).is_some_and(|(address, mask)| address & !mask == 0)
            }
            _ => false,
        };
        match network {
            _ if place.subnet.is_some() => {
                self.refuse("dhcpd/wrong-block", "a subnet stands inside another", span, "Look for a lost `}`.")
            }
            None if has_split_mask => {
                let message = format!("the binary ones of the netmask {} are not all at the front", words[2]);
                let help = "dhcpd starts, but such a subnet is no range of addresses. Correct the netmask.";
                self.doubts.push(Defect::of("dhcpd/split-netmask", message, span, "this subnet").help(help));
            }
            None if !words.iter().any(|word| is_unknown(word)) => {
                let message = "the subnet is malformed";
                self.refuse("dhcpd/invalid-subnet", message, span, "Write `subnet 10.0.0.0 netmask 255.255.255.0`.");
            }
            Some(network) if network.ip() != network.network() && network.is_ipv4() => {
                let message = format!("subnet {} has bits set outside its netmask", network.ip());
                let advice = format!("The network's own address is {}.", network.network());
                self.refuse("dhcpd/host-bits-set", message, span, &advice);
            }
            _ => {}
        }
        let scope = self.scopes.open(place.scope);
        let network = network.and_then(|network| IpNetwork::new(network.network(), network.prefix()).ok());
        self.subnets.push(SubnetBlock { span, network, scope });
        self.read_all(
            statement.body(),
            Place { scope, subnet: Some(self.subnets.len() - 1), block: Block::Subnet, ..place },
        );
    }

    fn range(&mut self, statement: &Statement<'a>, place: Place<'_, 'a>) {
        let span = statement.span;
        let words: Vec<&Word> = statement.arguments().iter().filter(|word| word.text != "dynamic-bootp").collect();
        let is_prefix = |word: &Word| word.text == "temporary" || (word.text.contains('/') && word.text.contains(':'));
        if words.iter().any(|word| is_unknown(word.text) || is_prefix(word)) {
            return;
        }
        let ends: Option<Vec<IpAddr>> = words.iter().take(2).map(|word| dhcpd::address(word.text)).collect();
        let Some((&first, &last)) = ends.as_ref().and_then(|ends| ends.iter().min().zip(ends.iter().max())) else {
            let advice = "Write `range FIRST LAST;`, with a space between.";
            return self.refuse("dhcpd/invalid-range", "the range is malformed", span, advice);
        };
        if words.len() > 2 {
            self.report(Some(dhcpd::overrun(place.file, words[1], words[2])));
        }
        if let Some(&SubnetBlock { network: Some(network), span: subnet, .. }) =
            place.subnet.map(|at| &self.subnets[at])
            && !(network.contains(first) && network.contains(last))
        {
            let message = format!("the range {first} to {last} is not within its subnet {network}");
            let defect = refused("dhcpd/range-outside-subnet", message, span, "Correct the range or the subnet.");
            self.report(Some(defect.label(subnet, "the subnet")));
        }
        self.ranges.push(RangeStatement { range: Range { span, first, last }, scope: place.scope });
    }

    fn host(&mut self, statement: &Statement<'a>, place: Place<'_, 'a>) {
        let (span, name) = (statement.head(), statement.words.get(1));
        if let Some(name) = name.filter(|name| !is_unknown(name.text))
            && let Some(first) = self.labels.insert(name.text, span)
        {
            let message = format!("host {} is declared twice", name.text);
            let defect = refused("dhcpd/duplicate-host", message, span, "Give each host its own label.");
            self.refuse_if_whole(defect.label(first, "first declared here"));
        }
        let (label, scope) = (name.map(|name| name.span.holding(name.text.to_owned())), self.scopes.open(place.scope));
        self.hosts.push(HostBlock {
            span,
            label,
            mac: None,
            has_identifier: false,
            addresses: Vec::new(),
            scope,
            flaw: None,
        });
        self.read_all(statement.body(), Place { scope, host: Some(self.hosts.len() - 1), block: Block::Host, ..place });
    }

    fn hardware(&mut self, statement: &Statement<'a>, host: usize) {
        let Some(word) = statement.words.last().filter(|_| statement.words.len() <= 3) else { return };
        let digits: String = word.text.chars().filter(char::is_ascii_hexdigit).collect();
        let bare = || u64::from_str_radix(&digits, 16).ok().filter(|_| digits.len() == 12);
        let of_digits = |bits: u64| Some(Mac(bits.to_be_bytes()[2..].try_into().ok()?));
        let meant = word.text.parse::<Mac>().ok().or_else(|| of_digits(bare()?)).filter(|_| !is_unknown(word.text));
        let repair = meant.map(|mac| Repair::Replace { span: word.span, text: mac.to_string() });
        let remedy = "Write six bytes with colons between them.";
        if is_unknown(word.text) {
        } else if statement.words.len() < 3 {
            let message = "`hardware` lacks its type or its address";
            self.refuse("dhcpd/incomplete-hardware", message, statement.span, "Write `hardware ethernet MAC;`.");
        } else if word.quoted || !word.text.bytes().all(|byte| byte.is_ascii_hexdigit() || byte == b':') {
            let defect =
                refused("dhcpd/invalid-mac", format!("dhcpd cannot read the MAC {}", word.text), word.span, remedy);
            self.report(Some(Defect { repair: repair.filter(|_| !word.quoted).map(Box::new), ..defect }));
        } else if word.text.parse::<Mac>().is_err() {
            let reason = format!("{} is not six bytes between colons, so no client matches it", word.text);
            self.hosts[host].flaw = Some(Flaw::new(FlawKind::MisspeltMac, reason, remedy).repair(repair));
        }
        if self.hosts[host].mac.replace(word.span.holding(meant.filter(|mac| !mac.is_blank()))).is_some() {
            let advice = "Declare one host for each interface.";
            let message = "the host has two `hardware` lines";
            self.refuse_if_whole(refused("dhcpd/repeated-statement", message, statement.span, advice));
        }
    }

    fn option(&mut self, statement: &Statement<'a>, place: Place<'_, 'a>) {
        let [name, values @ ..] = statement.arguments() else { return };
        if statement.word(2) == Some("code") {
            return;
        }
        let is_computed = place.is_conditional || statement.word(2) == Some("=");
        let name = name.text.to_ascii_lowercase();
        match name.as_str() {
            "routers" | "domain-name-servers" | "dhcp6.name-servers" | "ntp-servers" => {
                let hosts = if is_computed { vec![statement.span.holding(None)] } else { hosts_in(values, place.file) };
                let scope = &mut self.scopes.0[place.scope];
                *match name.as_str() {
                    "routers" => &mut scope.routers,
                    "ntp-servers" => &mut scope.time_servers,
                    _ => &mut scope.name_servers,
                } = Some(hosts);
            }
            "host-name" if is_computed => self.scopes.0[place.scope].hostname = Some(statement.span.holding(None)),
            "host-name" => {
                let name =
                    dhcpd::list(place.file, values).0.first().map(|word| scope::text(word.span.holding(word.text)));
                self.scopes.0[place.scope].hostname = name;
            }
            "domain-name" | "domain-search" | "dhcp6.domain-search" if !is_computed => {
                let words = dhcpd::list(place.file, values).0.into_iter().filter(|word| !is_unknown(word.text));
                let domains = words.flat_map(|word| word.text.split([' ', ','])).filter(|domain| !domain.is_empty());
                let domains = domains.map(|domain| place.file.span_of(domain).holding(Name::new(domain))).collect();
                let scope = &mut self.scopes.0[place.scope];
                *(if name == "domain-name" { &mut scope.domain } else { &mut scope.search }) = Some(domains);
            }
            _ => {}
        }
    }
}

fn hosts_in(words: &[Word<'_>], file: &File) -> Vec<Maybe<Host>> {
    let read = |word: &Word<'_>| {
        let is_numeric = word.text.bytes().all(|byte| byte.is_ascii_digit() || b"./".contains(&byte));
        let name = || (!is_numeric && !is_unknown(word.text)).then(|| Host::Name(Name::new(word.text)));
        word.span.holding(dhcpd::address(word.text).map(Host::Address).or_else(name))
    };
    dhcpd::list(file, words).0.into_iter().map(read).collect()
}
