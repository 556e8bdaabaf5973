//! The keepalived.conf of one machine.

use std::net::IpAddr;
use std::sync::LazyLock;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::dialects::Document;
use crate::finding::{Defect, Effect};
use crate::formats::programs::{Program, Words};
use crate::site::balancer::FloatingAddress;
use crate::source::{File, Maybe, Span, Spanned, built_in, embedded, limits, placeholder, words};

pub(super) const KIND: &str = "keepalived";
const DEFAULT_PRIORITY: i32 = 100;
const UNKNOWN: &str = "keepalived/unknown-keyword";

static PROGRAM: LazyLock<Program> = LazyLock::new(|| built_in(embedded!("policies/programs/keepalived.toml")));
static TOP: Words = Words::new(|| PROGRAM.list("top", UNKNOWN));
static INSTANCE: Words = Words::new(|| PROGRAM.list("vrrp_instance", UNKNOWN));
static SCRIPT: Words = Words::new(|| PROGRAM.list("vrrp_script", UNKNOWN));
static AUTHENTICATION: Words = Words::new(|| PROGRAM.list("authentication", UNKNOWN));

pub(super) struct Instance<'a> {
    pub span: Span,
    pub router_id: Option<Maybe<i32>>,
    pub priority: Maybe<i32>,
    pub master: Option<Span>,
    pub password: Option<Maybe<&'a str>>,
    pub addresses: Vec<Maybe<IpAddr>>,
    /// Each tracked script, with the weight that overrides its own.
    pub tracked: Vec<(&'a str, Option<Spanned<i32>>)>,
}

pub(super) struct Peer<'a> {
    pub file: &'a File,
    pub instances: Vec<Instance<'a>>,
    pub script_weights: FxHashMap<&'a str, Spanned<i32>>,
    scripts: FxHashSet<&'a str>,
    /// A place that may hold further addresses.
    pub hidden: Option<Span>,
    pub defects: Vec<Defect>,
}

impl<'a> Peer<'a> {
    pub fn read(file: &'a File) -> Self {
        let defects = Vec::from_iter(Defect::of_encoding(file, KIND, Effect::Suspect));
        let mut peer = Self {
            file,
            instances: Vec::new(),
            script_weights: FxHashMap::default(),
            scripts: FxHashSet::default(),
            hidden: None,
            defects,
        };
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
        if peer.hidden.is_none() && peer.defects.is_empty() {
            peer.check_instances();
        }
        peer
    }

    fn check_instances(&mut self) {
        let knows_scripts = !self.scripts.iter().any(|name| placeholder::is_marked(name));
        for instance in self.instances.iter().take(limits::DEFECTS_PER_FILE) {
            if instance.router_id.is_none() {
                let message = "the instance has no `virtual_router_id`";
                let defect = Defect::of("keepalived/invalid-router-id", message, instance.span, "this instance");
                self.defects.push(defect.help("keepalived would exit. Give it the same number as on its peers."));
            }
            let mut tracked = instance.tracked.iter().map(|&(name, _)| name).filter(|_| knows_scripts);
            if let Some(name) =
                tracked.find(|name| !self.scripts.contains(name.trim_matches('"')) && !placeholder::is_marked(name))
            {
                let message = format!("there is no `vrrp_script {name}`");
                let help = "keepalived would run without the check, and not fail over by it. Correct the name.";
                self.defects.push(
                    Defect::of("keepalived/undefined-script", message, self.file.span_of(name), "not found").help(help),
                );
            }
        }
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
            (_, "vrrp_script", _) => _ = self.scripts.insert(value.trim_matches('"')),
            _ if keyword.starts_with("include") => self.hidden = Some(span),
            ("vrrp_script", "weight", _) => self.script_weights.extend(block.get(1).copied().zip(number.into_known())),
            ("virtual_ipaddress" | "virtual_ipaddress_excluded", text, Some(instance)) => {
                let address = text.split('/').next().and_then(|address| address.parse().ok());
                if address.is_none() && text.starts_with(|c: char| c.is_ascii_digit()) && !placeholder::is_unknown(text)
                {
                    let help = "keepalived would run without it. Correct it.";
                    let message = format!("`{text}` is not an address");
                    complain("keepalived/invalid-address", message, "invalid".to_owned(), help);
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
                    let message = format!("`virtual_router_id {value}` is out of range");
                    complain("keepalived/invalid-router-id", message, label, help);
                }
                instance.router_id = Some(number);
            }
            ("vrrp_instance", "priority", Some(_)) if number.value.is_some_and(|it| !(1..=255).contains(&it)) => {
                let (message, help) =
                    (format!("`priority {value}` is out of range"), "keepalived would use 100 instead.");
                complain("keepalived/invalid-priority", message, "it must be from 1 to 255".to_owned(), help);
            }
            ("vrrp_instance", "priority", Some(instance)) => instance.priority = number,
            ("vrrp_instance", "state", Some(instance)) => instance.master = (value == "MASTER").then_some(span),
            ("vrrp_instance" | "", ..) if placeholder::is_marked(keyword) || keyword.starts_with(['@', '~']) => {
                self.hidden = Some(span);
            }
            (block, ..) => {
                let list = match block {
                    "" if open.is_empty() => &TOP,
                    "vrrp_instance" => &INSTANCE,
                    "vrrp_script" => &SCRIPT,
                    "authentication" => &AUTHENTICATION,
                    _ => return,
                };
                // The daemon passes over any other word, so it does no harm.
                if let Some((_, meant)) = (!list.has(keyword)).then(|| list.meant_by(keyword)).flatten() {
                    let (message, help) =
                        (format!("keepalived has no keyword `{keyword}`"), "It would run without the setting.");
                    complain(list.code, message, format!("did you mean `{meant}`?"), help);
                }
            }
        }
    }

    pub fn into_document(self) -> Document {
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
