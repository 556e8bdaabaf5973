//! Kea's DHCP servers, whose configuration is JSON with comments.

mod json;
mod keys;
mod server;

use crate::dialects::{Dialect, Document, Inputs};
use crate::finding::{Defect, Effect};
use crate::formats::head::{FileHead, Recognition};
use crate::formats::programs::{Judge, Version};
use crate::formats::yaml::{self, Node};
use crate::site::Gap;
use crate::site::dhcp::DhcpServer;
use crate::source::{File, Origin, Segment};
use json::{bare_key, mark_secrets, without_comments};
use keys::{Keys, refused};
use server::{read_server, without_id};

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

fn read<'a>(file: &'a File, inputs: &Inputs<'a>) -> Document {
    let (json, gaps) = without_comments(file);
    let from = file.span(0..json.len());
    let segments = vec![Segment { range: 0..json.len(), from, verbatim: true, variables: Vec::new() }];
    let json = inputs.sources.derive(json, Origin { segments, ..Origin::embedded(file.first_line()) });
    let parsed = yaml::parse(json);
    let mut server = DhcpServer {
        program: "Kea",
        span: file.first_line(),
        subnets: Vec::new(),
        reservations: Vec::new(),
        boot_servers: Vec::new(),
        boot_files: Vec::new(),
        guards_reservations: true,
        last_reservation_wins: false,
        silenced_names: None,
        gaps,
        index: Default::default(),
    };
    let not_json = |defect: Defect| match defect.effect {
        Effect::OverLimit => defect,
        _ => {
            let message = "the file is not valid JSON".into();
            refused("kea/invalid-json", message, defect.span(), "Check commas and brackets.")
        }
    };
    let mut defect = parsed.defect.filter(|_| server.gaps.is_empty()).map(not_json);
    let mut doubts = Vec::new();
    let root = parsed.documents.first().inspect(|root| mark_secrets(file, root));
    if let Some(global) = root.and_then(|root| root.get("Dhcp4").or(root.get("Dhcp6"))) {
        if let Some(key) = bare_key(json, global).filter(|_| defect.is_none() && server.gaps.is_empty()) {
            defect = Some(refused("kea/invalid-json", "a key is not in double quotes".into(), key, "Quote it."));
        }
        if defect.is_none() {
            let family = if root.is_some_and(|root| root.get("Dhcp4").is_some()) { 4 } else { 6 };
            doubts = check_keys(global, family, server.gaps.is_empty(), inputs);
            defect = doubts.iter().position(|it| it.effect == Effect::Refused).map(|at| doubts.remove(at));
            let unknown = doubts.iter().find(|it| it.code == keys::CODES.unlisted);
            server
                .gaps
                .extend(unknown.map(|it| Gap { span: it.span(), reason: "Kea's file has an unknown word".into() }));
        }
        defect = defect.or(read_server(global, &mut server));
        if let Some(database) = global.get("hosts-database").or(global.get("hosts-databases")) {
            server.gaps.push(Gap { span: database.span, reason: "Kea keeps reservations in a database".into() });
        }
    } else {
        server.gaps.push(Gap { span: server.span, reason: format!("{} could not be read", file.path) });
    }
    server.gaps.extend(defect.iter().map(|defect| Gap { span: defect.span(), reason: "Kea refuses its file".into() }));
    let mut document = Document::new(file, KIND);
    document.facts.defects.extend(defect.into_iter().chain(doubts));
    document.facts.dhcp_servers.push(server);
    document
}

fn check_keys(global: &Node, family: u8, is_whole: bool, inputs: &Inputs<'_>) -> Vec<Defect> {
    let judge = Judge::new(&keys::PROGRAM, &keys::CODES, inputs.versions);
    let Keys { judge, mut defects, .. } = Keys::of(global, family, is_whole, judge);
    defects.extend(without_id(global).and_then(|span| {
        let message = "a subnet has no `id`, which Kea refuses from 2.6 on";
        let help = "A newer Kea would not start. Give each subnet a number of its own, as in `\"id\": 1`.";
        judge.refused_from(Version(2, 6), Defect::of("kea/no-subnet-id", message, span, "this subnet").help(help))
    }));
    defects.extend(judge.into_defects());
    defects
}

#[cfg(test)]
mod tests {
    use crate::dialects::dns::fixtures::each_mistake;
    use crate::testing::Lab;

    const CONFIG: &str = r#"// The lab
{ "Dhcp4": { # all of it
  "ddns-qualifying-suffix": "lab.test", /* "x": 1, */
  "option-data": [{ "name": "routers", "data": "10.0.0.9" }],
  "reservations": [{ "hw-address": "52:54:00:00:00:09", "ip-address": "10.0.0.19" }],
  "subnet4": [{ "id": 1, "subnet": "10.0.0.0/24", "pools": [{ "pool": "10.0.0.2 - 10.0.0.99" }],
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

    #[test]
    fn each_mistake_has_its_code() {
        let rows = [
            (
                "kea/duplicate-reservation",
                "\"reservations\": [{ \"ip-address\": \"10.1.0.5\" }, { \"ip-address\": \"10.1.0.«5|6»\" }]",
            ),
            ("kea/duplicate-subnet", "\"pools\": [] }, { \"id\": «2|3», \"subnet\": \"10.2.0.0/24\""),
            ("kea/invalid-value", "\"valid-lifetime\": «\"60\"|60»"),
            ("kea/invalid-value", "\"pools\": [{ \"pool\": \"10.1.0.5 «|- »10.1.0.9\" }]"),
            ("kea/invalid-value", "\"reservations\": [{ \"hw-address\": \"52«-|:»54:00:00:00:07\" }]"),
            ("kea/invalid-value", "\"option-data\": [{ \"name\": \"routers\", \"data\": \"«gw|10.1.0.1»\" }]"),
            ("kea/no-subnet-id", "\"pools\": [] }, { «|\"id\": 3, »\"subnet\": \"10.2.0.0/24\""),
            ("kea/overlapping-pools", "\"pools\": [{ \"pool\": \"10.1.0.0/28\" }, { \"pool\": \"10.1.0.«8|16»/29\" }]"),
            ("kea/recent-key", "\"«ddns-ttl|renew-timer»\": 60"),
            ("kea/removed-key", "\"«reservation-mode|interface»\": \"all\""),
            ("kea/repeated-key", "\"renew-timer\": 1, \"«renew|rebind»-timer\": 2"),
            ("kea/unknown-option", "\"option-data\": [{ \"name\": \"«router|routers»\", \"data\": \"10.1.0.1\" }]"),
            ("kea/unlisted-key", "\"«novelty|renew-timer»\": 1"),
            ("kea/invalid-json", "«pools|\"pools\"»: []"),
            ("kea/invalid-json", "\"pools\": [«|]»"),
            ("kea/pool-outside-subnet", "\"pools\": [{ \"pool\": \"10.1.0.5 - 10.1.«1|0».9\" }]"),
            ("kea/reservation-outside-subnet", "\"reservations\": [{ \"ip-address\": \"10.1.«1|0».5\" }]"),
            ("kea/unknown-key", "\"«pool|pools»\": []"),
        ];
        each_mistake(
            |text| {
                lab().replace(
                    "dhcp.json",
                    "\"subnet4\": [",
                    &format!("\"subnet4\": [{{ \"id\": 2, \"subnet\": \"10.1.0.0/24\", {text} }},"),
                )
            },
            &rows,
        );
    }

    #[test]
    fn what_lies_elsewhere_is_a_gap() {
        let gaps =
            |text| lab().replace("dhcp.json", "# all of it", text).install(|it| it.site.dhcp_servers[0].gaps.len());
        assert_eq!(["", "<?include \"more.json\"?>", "\"hosts-database\": {},"].map(gaps), [0, 1, 1]);
    }
}
