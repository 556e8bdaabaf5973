//! Kea's DHCP servers, whose configuration is JSON with comments.

use std::net::IpAddr;

use ipnetwork::IpNetwork;
use rustc_hash::FxHashMap;

use crate::dialects::{Dialect, Document, Inputs};
use crate::finding::{Defect, Effect};
use crate::formats::head::{FileHead, Recognition};
use crate::formats::yaml::{self, Node};
use crate::site::dhcp::{DhcpServer, Offer, Options, Range, Reservation, Subnet};
use crate::site::dns::FlawKind;
use crate::site::{Flaw, Gap, Host, Mac, Name};
use crate::source::{File, Origin, Segment, Span, placeholder};

const KIND: &str = "kea";

pub const DIALECTS: &[Dialect] =
    &[Dialect { kind: KIND, recognise, load, template_signs: &["subnet"], ..Dialect::DEFAULT }];

fn recognise(head: &FileHead<'_>) -> Recognition {
    if head.first_line().starts_with(['{', '/']) && (head.contains("\"Dhcp4\"") || head.contains("\"Dhcp6\"")) {
        let has_subnets = head.contains("\"subnet4\"") || head.contains("\"subnet6\"");
        if has_subnets { Recognition::Certain } else { Recognition::No }
    } else if matches!(head.name.as_str(), "kea-dhcp4.conf" | "kea-dhcp6.conf") {
        Recognition::ByName
    } else {
        Recognition::No
    }
}

fn load<'a>(files: &[&'a File], inputs: &Inputs<'a>) -> Vec<Document> {
    Document::of_each(files, |file| Some(read(file, inputs)))
}

fn refused(code: &'static str, message: String, span: Span, advice: &str) -> Defect {
    Defect::of(code, message, span, "Kea stops here").help(format!("Kea refuses the file and does not start. {advice}"))
}

/// The text with spaces for its comments and its `<?include?>`s, and a gap for each of the latter.
fn without_comments(file: &File) -> (String, Vec<Gap>) {
    let (mut json, mut gaps, mut rest) = (String::with_capacity(file.text.len()), Vec::new(), file.text.as_str());
    while let Some(first) = rest.chars().next() {
        let through = |end: &str| rest[2..].find(end).map_or(rest.len(), |at| at + 2 + end.len());
        let (length, is_kept) = match rest.as_bytes() {
            [b'"', inside @ ..] => {
                let mut is_escaped = false;
                let closes = |&byte: &u8| {
                    let closes = (byte == b'"' && !is_escaped) || byte == b'\n';
                    is_escaped = byte == b'\\' && !is_escaped;
                    closes
                };
                (inside.iter().position(closes).map_or(rest.len(), |at| at + 2), true)
            }
            [b'#', ..] | [b'/', b'/', ..] => (rest.find('\n').unwrap_or(rest.len()), false),
            [b'/', b'*', ..] => (through("*/"), false),
            [b'<', b'?', ..] => (through("?>"), false),
            _ => (first.len_utf8(), first != '\t'),
        };
        let (part, after) = rest.split_at(length);
        if part.starts_with("<?") || placeholder::opens_with_hole(part) {
            gaps.push(Gap { span: file.span_of(part), reason: format!("{} takes a part from elsewhere", file.path) });
        }
        if is_kept {
            json.push_str(part);
        } else {
            json.extend(part.bytes().map(|byte| if byte == b'\n' { '\n' } else { ' ' }));
        }
        rest = after;
    }
    (json, gaps)
}

fn mark_secrets(file: &File, node: &Node) {
    for entry in node.entries() {
        if entry.key.value.ends_with("password") || entry.key.value == "secret" {
            file.mark_secret(file.span(entry.value.span.range()));
        }
        mark_secrets(file, &entry.value);
    }
    node.items().iter().for_each(|item| mark_secrets(file, item));
}

fn read<'a>(file: &'a File, inputs: &Inputs<'a>) -> Document {
    let (json, gaps) = without_comments(file);
    let from = file.span(0..json.len());
    let segments = vec![Segment { range: 0..json.len(), from, verbatim: true, variables: Vec::new() }];
    let parsed = yaml::parse(inputs.sources.derive(json, Origin { segments, ..Origin::embedded(file.first_line()) }));
    let mut server = DhcpServer {
        program: "Kea",
        span: file.first_line(),
        subnets: Vec::new(),
        reservations: Vec::new(),
        guards_reservations: true,
        last_reservation_wins: false,
        silenced_names: None,
        gaps,
    };
    let not_json = |defect: Defect| match defect.effect {
        Effect::OverLimit => defect,
        _ => refused(
            "kea/invalid-json",
            "the file is not valid JSON".into(),
            defect.span(),
            "Check commas and brackets.",
        ),
    };
    let mut defect = parsed.defect.filter(|_| server.gaps.is_empty()).map(not_json);
    let root = parsed.documents.first().inspect(|root| mark_secrets(file, root));
    if let Some(global) = root.and_then(|root| root.get("Dhcp4").or(root.get("Dhcp6"))) {
        defect = defect.or_else(|| misspelt_key(global, "")).or(read_server(global, &mut server));
        if let Some(database) = global.get("hosts-database").or(global.get("hosts-databases")) {
            server.gaps.push(Gap { span: database.span, reason: "Kea keeps reservations in a database".into() });
        }
    } else {
        server.gaps.push(Gap { span: server.span, reason: format!("{} could not be read", file.path) });
    }
    server.gaps.extend(defect.iter().map(|defect| Gap { span: defect.span(), reason: "Kea refuses its file".into() }));
    let mut document = Document::new(file, KIND);
    document.facts.defects.extend(defect);
    document.facts.dhcp_servers.push(server);
    document
}

/// A key of `map`, or of the maps in its lists, that is one typo from a key of its place.
fn misspelt_key(map: &Node, list: &str) -> Option<Defect> {
    let keys = match list {
        "" => {
            "subnet4 subnet6 shared-networks reservations option-data valid-lifetime interfaces-config lease-database"
        }
        "shared-networks" => "subnet4 subnet6 option-data",
        "subnet4" | "subnet6" => "subnet pools reservations option-data valid-lifetime",
        "pools" => "pool option-data",
        "reservations" => "hw-address ip-address ip-addresses hostname option-data",
        "option-data" => "name code data",
        _ => return None,
    };
    map.entries().iter().find_map(|entry| {
        let key: &str = &entry.key.value;
        if keys.split(' ').any(|known| known == key) {
            return entry.value.items().iter().find_map(|item| misspelt_key(item, key));
        }
        let plain = key.to_ascii_lowercase().replace('_', "-");
        let meant = keys.split(' ').find(|known| strsim::damerau_levenshtein(&plain, known) <= 1)?;
        Some(refused(
            "kea/unknown-key",
            format!("Kea knows no `{key}` here"),
            entry.key.span,
            &format!("Did you mean `{meant}`?"),
        ))
    })
}

/// Gives the first fault for which Kea refuses the file.
fn read_server(global: &Node, server: &mut DhcpServer) -> Option<Defect> {
    let mut defects = Vec::new();
    let mut uses_global = Vec::new();
    for parent in global.list_at("shared-networks").iter().chain([global]) {
        for node in parent.list_at("subnet4").iter().chain(parent.list_at("subnet6")) {
            let scopes = [node, parent, global];
            let subnet = subnet(scopes, &mut defects);
            let first = server.reservations.len();
            server.reservations.extend(node.list_at("reservations").iter().map(|host| reservation(host, &scopes)));
            let ips_are_unique = setting(&scopes, "ip-reservations-unique") != Some("false");
            defects.extend(check_reservations(&server.reservations[first..], &subnet, ips_are_unique));
            let mode = setting(&scopes, "reservation-mode");
            if setting(&scopes, "reservations-global") == Some("true") || mode == Some("global") {
                uses_global.push((subnet.network, scopes));
            }
            server.subnets.push(subnet);
        }
    }
    for host in global.list_at("reservations") {
        let address = host.get("ip-address").and_then(|node| node.parsed::<IpAddr>().value);
        let holds = |network: &Option<IpNetwork>| network.zip(address).is_some_and(|(n, address)| n.contains(address));
        let user = uses_global.iter().find(|(network, _)| holds(network)).or(uses_global.first());
        let flaw = user.is_none().then(|| {
            Flaw::new(
                FlawKind::OutsideSubnet,
                "Kea ignores reservations outside a subnet",
                "Move it into its subnet, or set `\"reservations-global\": true`.",
            )
        });
        server.reservations.push(Reservation { flaw, ..reservation(host, &user.map_or([global; 3], |user| user.1)) });
    }
    defects.into_iter().next()
}

fn setting<'n>(scopes: &[&'n Node], key: &str) -> Option<&'n str> {
    scopes.iter().find_map(|scope| scope.get(key)?.raw())
}

fn subnet(scopes: [&Node; 3], defects: &mut Vec<Defect>) -> Subnet {
    let prefix = scopes[0].get("subnet").map_or(scopes[0].span.holding(None), Node::parsed::<IpNetwork>);
    let range = |pool: &Node| {
        let text = pool.text_at("pool")?;
        let (first, last) = match text.value.split_once('-') {
            Some((first, last)) => (first.trim().parse().ok()?, last.trim().parse().ok()?),
            None => text.value.parse::<IpNetwork>().ok().map(|block| (block.network(), block.broadcast()))?,
        };
        Some(Range { span: text.span, first, last })
    };
    let ranges: Vec<Range> = scopes[0].list_at("pools").iter().filter_map(range).collect();
    if let Some(network) = prefix.value {
        let outside = ranges.iter().filter(|range| !network.contains(range.first) || !network.contains(range.last));
        defects.extend(outside.map(|range| {
            let message = format!("the pool {} to {} is not within its subnet {network}", range.first, range.last);
            refused("kea/pool-outside-subnet", message, range.span, "Correct the pool or the subnet.")
                .label(prefix.span, "the subnet")
        }));
    }
    Subnet { span: prefix.span, network: prefix.value, prefix_assumed: false, ranges, options: options(&scopes) }
}

fn reservation(host: &Node, around: &[&Node; 3]) -> Reservation {
    let scopes = [host, around[0], around[1], around[2]];
    let mac = host.get("hw-address").map(|node| node.parsed::<Mac>().map(|mac| mac.filter(|mac| !mac.is_blank())));
    let address = host.get("ip-address").or(host.list_at("ip-addresses").first());
    let suffix = setting(&scopes, "ddns-qualifying-suffix").unwrap_or_default().trim_end_matches('.');
    let qualified = |name: &str| match name.strip_suffix('.') {
        Some(complete) => complete.to_owned(),
        None if Name::new(name).is_within(suffix) => name.to_owned(),
        None => format!("{name}.{suffix}"),
    };
    let own_name =
        host.get("hostname").filter(|name| name.raw() != Some("")).map(|name| name.text().map(|n| n.map(qualified)));
    let hostname = own_name.or_else(|| Some(option(&scopes, "host-name", "12")?.text().map(|n| n.map(str::to_owned))));
    Reservation {
        span: host.entries().first().map_or(host.span, |first| first.key.span.to(first.value.span)),
        label: None,
        macs: mac.into_iter().collect(),
        address: address.map(|node| node.parsed().map(|address| address.map(Host::Address))),
        hostname: hostname.map(|name| name.map(|name| name.filter(|name| !placeholder::is_unknown(name)))),
        options: options(&scopes),
        flaw: None,
    }
}

fn check_reservations(reservations: &[Reservation], subnet: &Subnet, ips_are_unique: bool) -> Option<Defect> {
    let (mut macs, mut addresses) = (FxHashMap::default(), FxHashMap::default());
    let twice = |what: &dyn std::fmt::Display, again: Span, first: Span| {
        refused("kea/duplicate-reservation", format!("{what} is reserved twice"), again, "Give each machine its own.")
            .label(first, "first here")
    };
    reservations.iter().find_map(|reservation| {
        if let Some(mac) = reservation.macs.first().and_then(|mac| mac.into_known())
            && let Some(first) = macs.insert(mac.value, mac.span)
        {
            return Some(twice(&mac.value, mac.span, first));
        }
        let written = reservation.address.as_ref()?;
        let address = written.value.as_ref()?.address()?;
        if let Some(network) = subnet.network.filter(|network| !network.contains(address)) {
            let message = format!("the reserved address {address} is outside its subnet {network}");
            return Some(
                refused("kea/reservation-outside-subnet", message, written.span, "Correct the address.")
                    .label(subnet.span, "the subnet"),
            );
        }
        addresses
            .insert(address, written.span)
            .filter(|_| ips_are_unique)
            .map(|first| twice(&address, written.span, first))
    })
}

/// The data of an option, from the innermost scope that sets it.
fn option<'n>(scopes: &[&'n Node], name: &str, code: &str) -> Option<&'n Node> {
    let is_it =
        |option: &&Node| setting(&[option], "name").map_or(setting(&[option], "code") == Some(code), |n| n == name);
    scopes.iter().find_map(|scope| scope.list_at("option-data").iter().find(is_it))?.get("data")
}

fn options(scopes: &[&Node]) -> Options {
    let offer = |data: Option<&Node>| {
        data.map_or(Offer::Nothing, |data| {
            let host = |text: &str| data.span.holding(text.trim().parse().ok().map(Host::Address));
            Offer::Listed(data.raw().unwrap_or_default().split(',').map(host).collect())
        })
    };
    let domains = [option(scopes, "domain-name", "15"), option(scopes, "domain-search", "119")];
    let domains = domains.into_iter().filter_map(|data| data?.text().into_known());
    Options {
        routers: offer(option(scopes, "routers", "3")),
        name_servers: offer(option(scopes, "domain-name-servers", "6").or(option(scopes, "dns-servers", "23"))),
        time_servers: offer(option(scopes, "ntp-servers", "42")),
        search: domains
            .flat_map(|list| list.value.split(',').map(move |d| list.span.holding(Name::new(d.trim()))))
            .collect(),
        hostname_from_dns: false,
    }
}

#[cfg(test)]
mod tests {
    use crate::testing::Lab;

    const CONFIG: &str = r#"// The lab
{ "Dhcp4": { # all of it
  "ddns-qualifying-suffix": "lab.test", /* "x": 1, */
  "option-data": [{ "name": "routers", "data": "10.0.0.9" }],
  "reservations": [{ "hw-address": "52:54:00:00:00:09", "ip-address": "10.0.0.19" }],
  "subnet4": [{ "subnet": "10.0.0.0/24", "pools": [{ "pool": "10.0.0.2 - 10.0.0.99" }],
    "boot-file-name": "http://web/a#b", "option-data": [{ "code": 3, "data": "10.0.0.1" }],
    "reservations": [
      { "hw-address": "52:54:00:00:00:01", "ip-address": "10.0.0.11", "hostname": "m0" },
      { "hw-address": "52:54:00:00:00:02", "ip-address": "10.0.0.12" } ] }] } }"#;

    fn lab() -> Lab {
        Lab::empty().write("dhcp.json", CONFIG)
    }

    #[test]
    fn reservations_get_their_suffix_and_their_subnet_s_options() {
        lab().is_quiet("syntax/refused");
        lab().install(|install| {
            let first = install.site.reservations().next().unwrap();
            assert_eq!(first.hostname.clone().unwrap().value.unwrap(), "m0.lab.test");
            assert_eq!(first.options.routers.listed()[0].value.clone().unwrap().to_string(), "10.0.0.1");
        });
    }

    #[test]
    fn global_reservations_need_their_switch() {
        let flawed = |lab: Lab| lab.install(|install| install.site.reservations().filter(|r| r.flaw.is_some()).count());
        assert_eq!(flawed(lab()), 1);
        assert_eq!(flawed(lab().replace("dhcp.json", "# all of it", "\"reservations-global\": true,")), 0);
    }

    #[test]
    fn what_kea_refuses_is_named() {
        for (old, new, words) in [
            ("00:02", "00:01", "52:54:00:00:00:01 is reserved twice"),
            ("10.0.0.12", "10.0.0.11", "10.0.0.11 is reserved twice"),
            ("10.0.0.12", "10.0.1.12", "outside its subnet"),
            ("\"pools\"", "\"pool\"", "mean `pools`"),
            ("hw-address", "hw_address", "mean `hw-address`"),
            ("\"hostname\"", "\"host-name\"", "mean `hostname`"),
            ("10.0.0.99", "10.0.1.99", "not within"),
            ("\"m0\" },", "\"m0\" }", "not valid JSON"),
        ] {
            lab().replace("dhcp.json", old, new).errs("syntax/refused", &[words]);
        }
    }
}
