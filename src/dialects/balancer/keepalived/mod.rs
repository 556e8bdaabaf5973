//! keepalived: the addresses that float between load balancers, and whether the peers agree.

use std::net::IpAddr;

use rustc_hash::FxHashMap;

use crate::dialects::{Dialect, Document, Inputs};
use crate::finding::{Defect, Effect};
use crate::formats::head::{FileHead, Recognition};
use crate::site::balancer::FloatingAddress;
use crate::source::{File, Maybe, Span, Spanned, limits, placeholder, spelling, words};

const KIND: &str = "keepalived";
const DEFAULT_PRIORITY: i32 = 100;
/// VRRP has room for no more of a password.
const PASSWORD_BYTES: usize = 8;
/// No site has more; comparing every pair of a larger crowd would be slow.
const MOST_PEERS: usize = 32;
const VITAL_KEYWORDS: [&str; 5] = ["virtual_ipaddress", "virtual_router_id", "priority", "track_script", "interface"];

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

struct Instance<'a> {
    span: Span,
    router_id: Option<Maybe<i32>>,
    priority: Maybe<i32>,
    master: Option<Span>,
    password: Option<Maybe<&'a str>>,
    addresses: Vec<Maybe<IpAddr>>,
    /// Each tracked script, with the weight that overrides its own.
    tracked: Vec<(&'a str, Option<Spanned<i32>>)>,
}

struct Peer<'a> {
    file: &'a File,
    instances: Vec<Instance<'a>>,
    script_weights: FxHashMap<&'a str, Spanned<i32>>,
    /// A place that may hold further addresses.
    hidden: Option<Span>,
    defects: Vec<Defect>,
}

fn load<'a>(files: &[&'a File], inputs: &Inputs<'a>) -> Vec<Document> {
    let mut peers: Vec<Peer<'a>> = files.iter().map(|file| Peer::read(file)).collect();
    // Peers lie beside one cluster's declaration, or else in neighbouring folders. Copies are no peers.
    let mut sites = FxHashMap::<_, Vec<usize>>::default();
    for (index, file) in files.iter().enumerate().filter(|(_, file)| file.name().ends_with(".conf")) {
        let mut near = inputs.domains_near(file);
        let cluster = near.next().filter(|_| near.next().is_none()).map(std::ptr::from_ref);
        let parent = file.folder().rsplit_once('/').map_or("", |(parent, _)| parent);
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

impl<'a> Peer<'a> {
    fn read(file: &'a File) -> Self {
        let defects = Vec::from_iter(Defect::of_encoding(file, KIND, Effect::Suspect));
        let mut peer =
            Self { file, instances: Vec::new(), script_weights: FxHashMap::default(), hidden: None, defects };
        let mut open: Vec<Vec<&str>> = Vec::new();
        let mut latest = Vec::new();
        for line in file.text.lines() {
            let (code, comment) = line.split_at(line.find(['#', '!']).unwrap_or(line.len()));
            if let Some((_, secret)) = line.split_once("auth_pass").filter(|_| !comment.is_empty()) {
                file.mark_secret(file.span_of(secret.trim()));
            }
            let mut statement = Vec::new();
            for word in words::split(code).flat_map(split_braces).chain(["\n"]) {
                if !matches!(word, "{" | "}" | "\n") {
                    statement.push(word);
                    continue;
                }
                if !statement.is_empty() {
                    peer.statement(&statement, &open);
                    latest = std::mem::take(&mut statement);
                }
                match word {
                    "{" if open.len() < limits::NESTING => open.push(std::mem::take(&mut latest)),
                    "{" => {
                        peer.defects.push(Defect::over_limit("nested blocks", limits::NESTING, file.span_of(word)));
                        peer.hidden = Some(file.span_of(word));
                        return peer;
                    }
                    "}" => drop(open.pop()),
                    _ => {}
                }
            }
        }
        if let Some(head) = open.first().and_then(|head| head.first()).map(|head| file.span_of(head)) {
            let defect = Defect::of("keepalived/unclosed-block", "a block is never closed", head, "it opens here");
            peer.defects.push(defect.help("keepalived would misread or skip what follows. Add the missing `}`."));
            peer.hidden = Some(head);
        }
        peer
    }

    fn statement(&mut self, words: &[&'a str], open: &[Vec<&'a str>]) {
        let file = self.file;
        let (keyword, value) = (words[0], words.get(1).copied().unwrap_or(words[0]));
        let span = file.span_of(keyword).to(file.span_of(value));
        let number = span.holding(value.parse::<i32>().ok());
        let block = open.last().map_or(&[][..], Vec::as_slice);
        let mut complain = |code, message: String, label: String, help: &str| {
            self.defects.push(Defect::of(code, message, span, label).help(help));
        };
        if keyword == "auth_pass" {
            file.mark_secret(file.span_of(value).to(file.span_of(words[words.len() - 1])));
        }
        match (block.first().copied().unwrap_or_default(), keyword, self.instances.last_mut()) {
            (_, "vrrp_instance", _) => self.instances.push(Instance {
                span,
                router_id: None,
                priority: span.holding(Some(DEFAULT_PRIORITY)),
                master: None,
                password: None,
                addresses: Vec::new(),
                tracked: Vec::new(),
            }),
            (_, "include", _) => self.hidden = Some(span),
            ("vrrp_script", "weight", _) => self.script_weights.extend(block.get(1).copied().zip(number.into_known())),
            ("virtual_ipaddress" | "virtual_ipaddress_excluded", text, Some(instance)) => {
                let address = text.split('/').next().and_then(|address| address.parse().ok());
                if address.is_none() && text.starts_with(|c: char| c.is_ascii_digit()) && !placeholder::is_unknown(text)
                {
                    let help = "keepalived would run without it. Correct it.";
                    complain(
                        "keepalived/invalid-address",
                        format!("`{text}` is not an address"),
                        "invalid".to_owned(),
                        help,
                    );
                }
                instance.addresses.push(file.span_of(text).holding(address));
            }
            ("track_script", name, Some(instance)) => {
                let weight = words.get(2).filter(|_| value == "weight").and_then(|text| text.parse().ok());
                instance.tracked.push((name, weight.map(|weight| span.holding(weight))));
            }
            ("authentication", "auth_pass", Some(instance)) => {
                instance.password = Some(span.holding((!placeholder::is_marked(value)).then_some(value)));
            }
            ("vrrp_instance", "virtual_router_id", Some(instance)) => {
                if number.value.is_some_and(|id| !(1..=255).contains(&id)) {
                    let (label, help) =
                        ("it must be from 1 to 255".to_owned(), "keepalived would exit. Choose another.");
                    complain(
                        "keepalived/invalid-router-id",
                        format!("`virtual_router_id {value}` is out of range"),
                        label,
                        help,
                    );
                }
                instance.router_id = Some(number);
            }
            ("vrrp_instance", "priority", Some(instance)) => instance.priority = number,
            ("vrrp_instance", "state", Some(instance)) => instance.master = (value == "MASTER").then_some(span),
            ("vrrp_instance" | "", ..) if placeholder::is_marked(keyword) || keyword.starts_with('@') => {
                self.hidden = Some(span);
            }
            ("vrrp_instance", ..) if !VITAL_KEYWORDS.contains(&keyword) => {
                if let Some(meant) = VITAL_KEYWORDS.iter().find(|vital| strsim::osa_distance(keyword, vital) <= 2) {
                    let (message, help) =
                        (format!("keepalived has no keyword `{keyword}`"), "It would run without the setting.");
                    complain("keepalived/unknown-keyword", message, format!("did you mean `{meant}`?"), help);
                }
            }
            _ => {}
        }
    }

    fn into_document(self) -> Document {
        let mut document = Document::new(self.file, KIND);
        let addresses = self.instances.into_iter().flat_map(|instance| instance.addresses);
        let addresses = addresses.chain(self.hidden.map(|span| span.holding(None)));
        document.facts.floating_addresses = addresses.map(|address| FloatingAddress { address }).collect();
        document.facts.defects = self.defects.into_iter().map(|defect| defect.naming_lookalikes(self.file)).collect();
        document
    }
}

/// A word without the braces that are glued to its ends, and those braces.
fn split_braces(word: &str) -> impl Iterator<Item = &str> {
    let is_glued = word.len() > 1 && word.ends_with(['{', '}']) && !placeholder::is_marked(word);
    let (bare, brace) = word.split_at(word.len() - usize::from(is_glued));
    [bare, brace].into_iter().filter(|part| !part.is_empty())
}

impl Instance<'_> {
    fn known_addresses(&self) -> Option<Vec<IpAddr>> {
        let mut addresses: Vec<IpAddr> = self.addresses.iter().map(|address| address.value).collect::<Option<_>>()?;
        addresses.sort_unstable();
        Some(addresses).filter(|addresses| !addresses.is_empty())
    }
}

/// The first thing on which two machines disagree. Unless they surely serve one cluster, only
/// instances that share an address are taken as peers.
fn disagreement(own: &Peer<'_>, other: &Peer<'_>, is_one_site: bool) -> Option<Defect> {
    let instances = own.instances.iter().take(MOST_PEERS);
    let mut pairs = instances.flat_map(|a| other.instances.iter().take(MOST_PEERS).map(move |b| (a, b)));
    pairs.find_map(|(a, b)| {
        let (ours, theirs) = (a.known_addresses()?, b.known_addresses()?);
        let ids = a.router_id?.into_known().zip(b.router_id?.into_known());
        let shared = ours.iter().find(|address| theirs.binary_search(address).is_ok());
        let differ = |code, what: &str, here: Span, there: Span, help: String| {
            let defect = Defect::of(code, format!("the keepalived peers differ in {what}"), here, "here");
            Some(defect.label(there, "and here").help(help))
        };
        let both_hold =
            |address| format!("Neither would hear the other, and both would hold {address}. Make them the same.");
        match (shared, ids) {
            (Some(address), Some((x, y))) if x.value != y.value => {
                differ("keepalived/router-ids-differ", "`virtual_router_id`", x.span, y.span, both_hold(address))
            }
            (Some(address), _) if passwords_differ(a, b) => {
                let [here, there] = [a, b].map(|instance| instance.password.map_or(instance.span, |it| it.span));
                differ("keepalived/passwords-differ", "`auth_pass`", here, there, both_hold(address))
            }
            (_, Some((x, y))) if x.value == y.value && ours != theirs && (shared.is_some() || is_one_site) => {
                let what =
                    format!("their addresses: {} against {}", spelling::and_list(&ours), spelling::and_list(&theirs));
                let help = "Both would become master, each with its own list. Give them the same list.".to_owned();
                differ("keepalived/addresses-differ", &what, a.addresses[0].span, b.addresses[0].span, help)
            }
            (Some(_), _) => election(own, a, b).or_else(|| election(other, b, a)),
            (None, _) => None,
        }
    })
}

fn passwords_differ<'a>(a: &Instance<'a>, b: &Instance<'a>) -> bool {
    let sent = |instance: &Instance<'a>| {
        let text = instance.password.map_or(Some(""), |password| password.value)?.trim_matches('"').as_bytes();
        Some(&text[..text.len().min(PASSWORD_BYTES)])
    };
    sent(a).zip(sent(b)).is_some_and(|(a, b)| a != b)
}

/// What keeps `instance` from winning or giving up the address as it was meant to.
fn election(peer: &Peer<'_>, instance: &Instance<'_>, rival: &Instance<'_>) -> Option<Defect> {
    let lead = instance.priority.value?.checked_sub(rival.priority.value?)?;
    if let Some(state) = instance.master.filter(|_| lead <= 0 && rival.master.is_none()) {
        let defect = Defect::of(
            "keepalived/master-without-priority",
            "`state MASTER` does not make this peer the master",
            state,
            "priority decides",
        );
        return Some(
            defect.label(rival.priority.span, "this is no lower").help("Give this peer the higher `priority`."),
        );
    }
    let weights = instance.tracked.iter().map(|(name, weight)| weight.or(peer.script_weights.get(name).copied()));
    // A script without a weight takes the instance out altogether.
    let weights: Vec<Spanned<i32>> = weights.map(|weight| weight.filter(|it| it.value != 0)).collect::<Option<_>>()?;
    let swing: i64 = weights.iter().map(|weight| i64::from(weight.value).abs()).sum();
    let first = weights.first().filter(|_| swing < i64::from(lead))?;
    let message = format!("a failing `track_script` costs {swing} in priority, and this peer leads by {lead}");
    let defect = Defect::of("keepalived/weight-too-small", message, first.span, "too small to matter")
        .label(instance.priority.span, "this peer")
        .label(rival.priority.span, "the other");
    Some(
        defect.help(
            "The address would stay on a dead load balancer. Make the weight larger than the lead, or remove it.",
        ),
    )
}

#[cfg(test)]
mod tests {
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
}
