//! keepalived: the addresses that float between load balancers, and whether the peers agree.

mod agreement;
mod peer;

use rustc_hash::FxHashMap;

use crate::dialects::{Dialect, Document, Inputs};
use crate::finding::Defect;
use crate::formats::head::{FileHead, Recognition};
use crate::source::folders::ancestors;
use crate::source::{File, words};
use agreement::{MOST_PEERS, disagreement};
use peer::{KIND, Peer};

pub const DIALECTS: &[Dialect] =
    &[Dialect { kind: KIND, recognise, load, template_signs: &["vrrp_"], ..Dialect::DEFAULT }];

fn recognise(head: &FileHead<'_>) -> Recognition {
    const OPENINGS: [&str; 5] = ["!", "global_defs", "vrrp_", "include", "static_"];
    let opens_well = OPENINGS.iter().any(|opening| head.first_line().starts_with(opening));
    let is_named = head.name.starts_with("keepalived") && head.name.ends_with(".conf");
    match (opens_well || is_named) && head.lines.iter().any(|line| line.starts_with("vrrp_instance")) {
        true => Recognition::Certain,
        false if head.name == "keepalived.conf" => Recognition::ByName,
        false => Recognition::No,
    }
}

fn pasted(file: &File) -> Option<Defect> {
    let mut settings = file.text.lines().filter_map(|line| line.split(['#', '!', '"']).next());
    let span = file.span_of(settings.find(|setting| words::lookalike(setting).is_some())?);
    let defect =
        Defect::of("keepalived/pasted-character", "this line is not read as it looks", span, "the first such line");
    Some(defect.naming_lookalikes(file))
}

fn load<'a>(files: &[&'a File], inputs: &Inputs<'a>) -> Vec<Document> {
    let mut peers: Vec<Peer<'a>> = files.iter().map(|file| Peer::read(file)).collect();
    peers.iter_mut().zip(files).for_each(|(peer, file)| peer.defects.extend(pasted(file)));
    // Peers lie beside one cluster's declaration, or else in neighbouring folders. Copies are no peers.
    let mut sites = FxHashMap::<_, Vec<usize>>::default();
    for (index, file) in files.iter().enumerate().filter(|(_, file)| file.name().ends_with(".conf")) {
        let mut near = inputs.domains_near(file);
        let cluster = near.next().filter(|_| near.next().is_none()).map(std::ptr::from_ref);
        let parent = ancestors(file.folder()).nth(1).unwrap_or_default();
        sites.entry(cluster.ok_or(parent)).or_default().push(index);
    }
    for (site, indexes) in sites.into_iter().filter(|(_, indexes)| indexes.len() <= MOST_PEERS) {
        for (position, &index) in indexes.iter().enumerate() {
            let mut earlier = indexes[..position].iter();
            let defect = earlier.find_map(|&other| disagreement(&peers[index], &peers[other], site.is_ok()));
            peers[index].defects.extend(defect);
        }
    }
    peers.into_iter().map(Peer::into_document).collect()
}

#[cfg(test)]
mod tests {
    use crate::dialects::dns::fixtures::each_mistake;
    use crate::testing::Lab;

    const SECOND: &str = "lb2/keepalived.conf";

    fn peer(priority: u8) -> String {
        format!(
            "! a peer\nvrrp_script alive {{\n  weight -20\n}}\nvrrp_instance edge {{\n  virtual_router_id 7\n  \
             priority {priority}\n  authentication {{\n    auth_pass 12345678abc\n  }}\n  \
             virtual_ipaddress {{ 10.10.0.2/24 dev eth0 }}\n  track_script {{\n    alive\n  }}\n}}\n"
        )
    }

    fn pair() -> Lab {
        Lab::dnsmasq().write("lb1/keepalived.conf", peer(90)).write(SECOND, peer(100))
    }

    #[test]
    fn names_must_lead_to_a_floating_address() {
        let alone = |address| Lab::dnsmasq().write(SECOND, peer(100).replace("10.10.0.2", address));
        alone("10.10.0.3").warns("lb/address-not-held", &["10.10.0.2", "share 10.10.0.3"]);
        alone("<VIP>").is_clean();
        pair().is_clean();
    }

    #[test]
    fn peers_must_agree() {
        pair().replace(SECOND, "id 7", "id 8").errs("syntax/misread", &["virtual_router_id", "both would hold"]);
        pair().replace(SECOND, "10.10.0.2", "10.10.0.3").warns("syntax/suspect", &["10.10.0.3 against 10.10.0.2"]);
        let finding = pair().replace(SECOND, "12345678", "87654321").errs("syntax/misread", &["auth_pass"]);
        assert!(!format!("{finding:?}").contains("87654321"));
        pair().replace(SECOND, "abc", "xyz").is_clean();
    }

    #[test]
    fn a_weight_must_bridge_the_lead() {
        pair().replace(SECOND, "-20", "-2").warns("syntax/suspect", &["leads by 10"]);
        pair().drop_lines(SECOND, "weight").is_clean();
        pair()
            .replace(SECOND, "priority 100", "state MASTER\n priority 80")
            .notes("syntax/ignored", &["priority decides"]);
    }

    #[test]
    fn typos_are_found() {
        pair().replace(SECOND, "id 7", "id 300").errs("syntax/refused", &["out of range"]);
        pair().replace(SECOND, "ipaddress", "ipadress").warns("syntax/suspect", &["`virtual_ipaddress`"]);
    }

    #[test]
    fn endless_nesting_is_refused() {
        pair().append(SECOND, &"a {\n".repeat(200)).errs("syntax/over-limit", &["nested blocks"]);
    }

    #[test]
    fn each_mistake_has_its_code() {
        let rows = [
            ("keepalived/addresses-differ", "virtual_ipaddress { «10.10.0.3|» }"),
            ("keepalived/invalid-address", "virtual_ipaddress { «10.10.0.300|» }"),
            ("keepalived/master-without-priority", "state MASTER\n priority «80|100»"),
            ("keepalived/invalid-priority", "priority «300|100»"),
            ("keepalived/invalid-router-id", "}\nvrrp_instance other {\n«|virtual_router_id 7»"),
            ("keepalived/undefined-script", "track_script { «alvie|alive» }"),
            ("keepalived/unknown-keyword", "«advert-int|advert_int» 1"),
            ("keepalived/unclosed-block", "track_interface { eth0 «|}»"),
            ("keepalived/unknown-keyword", "«priorty|priority» 100"),
            ("keepalived/router-ids-differ", "virtual_router_id «8|7»"),
            ("keepalived/weight-too-small", "priority «120|100»"),
        ];
        each_mistake(
            |text| {
                Lab::empty()
                    .write("lb1/keepalived.conf", peer(90))
                    .write(SECOND, peer(100).replace("priority 100", text))
            },
            &rows,
        );
    }

    #[test]
    fn a_pasted_character_is_named() {
        let with = |line: &str| {
            Lab::empty().write("keepalived.conf", format!("vrrp_instance a {{\nvirtual_router_id 7\n{line}\n}}\n"))
        };
        with("\u{A0}priority 100").warns("keepalived/pasted-character", &["non-breaking"]);
        with("priority 100 ! a\u{A0}b").is_quiet("syntax/suspect");
    }
}
