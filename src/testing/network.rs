//! What `--live` would have seen, stated as text. No socket is opened.
//!
//! Name servers answer as the files say, every port accepts and gives 200, and every clock is right. Each line of
//! the text is an exception, `subject -> answer`, and the first that fits counts:
//!
//! | Subject | Answers |
//! |---|---|
//! | `api.lab.test`, `*.apps.lab.test` or `PTR 10.0.0.9`, each also with ` @10.0.0.2` for one server | addresses, a name, `NXDOMAIN`, `an empty answer`, a code such as `SERVFAIL`, a failure |
//! | `10.0.0.2:443`, or `10.0.0.2` for all its ports | a failure, `connected, then FAILURE`, `GET /v2/ gives 404`, `certificate NAME` |
//! | `--dns-server` | the addresses of the servers to ask |
//! | `10.0.0.2:123` | a failure, `600 s ahead`, `600 s behind`, `unsynchronised` |
//!
//! A failure is written as [`Failure`] prints it. A site whose files give no name server asks 192.0.2.53.

use std::cell::Cell;
use std::net::{IpAddr, SocketAddr};
use std::rc::Rc;

use time::Duration;

use super::{Lab, Observer};
use crate::dialects::cluster::certificates::from_der;
use crate::formats::pem;
use crate::infer::Install;
use crate::policy::live::POLICY;
use crate::probe::network::Plan;
use crate::site::dns::{Provenance, Record, RecordData, RecordType};
use crate::site::observed::{
    Chooser, Contact, DNS_PORT, Failure, Lookup, NoAnswer, Observation, Party, Reading, Session, Topic, Visit,
};
use crate::site::{Facts, Name};

const NTP_PORT: u16 = 123;

struct Network {
    exceptions: Vec<Exception>,
    /// Each name, with its chain in PEM.
    certificates: Vec<(String, String)>,
}

struct Exception {
    subject: String,
    answer: String,
    was_asked: Cell<bool>,
}

impl Lab {
    /// As `--live`, on a network that agrees with the files except for these lines.
    #[track_caller]
    pub fn live(self, exceptions: &str) -> Self {
        self.live_with_certificates(exceptions, &[])
    }

    /// The same, with the chain in PEM that each `certificate NAME` stands for.
    #[track_caller]
    pub fn live_with_certificates(self, exceptions: &str, certificates: &[(&str, &str)]) -> Self {
        self.live_by(Plan::of, exceptions, certificates)
    }

    /// The same, for another plan than that of `check`.
    #[track_caller]
    pub fn live_by(
        mut self,
        plan: impl Fn(&Install<'_>) -> Plan + 'static,
        exceptions: &str,
        certificates: &[(&str, &str)],
    ) -> Self {
        let exception = |line: &str| {
            let (subject, answer) = line.split_once("->").unwrap_or_else(|| panic!("{line:?} has no `->`"));
            Exception { subject: subject.trim().into(), answer: answer.trim().into(), was_asked: Cell::new(false) }
        };
        let network = Network {
            exceptions: exceptions.lines().filter(|line| !line.trim().is_empty()).map(exception).collect(),
            certificates: certificates.iter().map(|&(name, pem)| (name.to_owned(), pem.to_owned())).collect(),
        };
        self.observed = Some(Observer(Rc::new(move |install| network.observe(install, &plan))));
        self
    }
}

impl Network {
    fn observe(&self, install: &Install<'_>, plan: &dyn Fn(&Install<'_>) -> Plan) -> Facts {
        let named = self.answer(&["--dns-server".to_owned()]).unwrap_or_default().split_whitespace();
        let named = Vec::from_iter(named.map(|address| SocketAddr::new(address.parse().unwrap(), DNS_PORT)));
        let mut facts = unanswered(install, plan, &named);
        let mut lookups: Vec<Lookup> = Vec::new();
        for observation in &mut facts.observations {
            let served = |name: Option<&Name>| {
                let own = lookups.iter().filter(|lookup| Some(&lookup.name.value) == name);
                own.flat_map(|lookup| lookup.reply.iter().flatten()).filter_map(Record::address).collect::<Vec<_>>()
            };
            match observation {
                Observation::Lookup(lookup) => {
                    lookup.reply = self.reply(install, lookup);
                    lookups.push(lookup.clone());
                }
                Observation::Visit(visit) => {
                    let host = &visit.host.value;
                    let addresses = member_addresses(install, visit)
                        .unwrap_or_else(|| union(install.dns.addresses_of(host), served(host.name())));
                    let contact = |address| Contact { address, session: self.session(install, visit, address) };
                    visit.contacts = addresses.into_iter().map(contact).collect();
                }
                Observation::Clock(clock) => {
                    let addresses = union(install.dns.addresses_of(&clock.host.value), served(clock.host.value.name()));
                    clock.readings = addresses.into_iter().map(|address| (address, self.reading(address))).collect();
                }
            }
        }
        let unasked = self.exceptions.iter().find(|exception| !exception.was_asked.get());
        assert!(unasked.is_none(), "no probe asks {}", unasked.map_or("", |exception| &exception.subject));
        facts
    }

    fn answer(&self, subjects: &[String]) -> Option<&str> {
        let exception = self.exceptions.iter().find(|exception| subjects.contains(&exception.subject))?;
        exception.was_asked.set(true);
        Some(&exception.answer)
    }

    fn reply(&self, install: &Install<'_>, lookup: &Lookup) -> Result<Vec<Record>, NoAnswer> {
        let (name, server) = (&lookup.name, lookup.server.address);
        let (subject, declared) = match lookup.topic {
            Topic::Pointer(address) => (format!("PTR {address}"), install.dns.pointers(address)),
            Topic::NumberedList => (name.value.to_string(), install.dns.lookup(&name.value, RecordType::Srv)),
            _ => (name.value.to_string(), install.dns.addresses(&name.value)),
        };
        let wildcard = format!("*.{}", name.value.parent().unwrap_or_default());
        let subjects =
            [format!("{subject} @{}", server.ip()), subject, wildcard, server.to_string(), server.ip().to_string()];
        let data: Vec<RecordData> = match self.answer(&subjects) {
            None if declared.is_found() => declared.records().iter().map(|record| record.data.clone()).collect(),
            None | Some("NXDOMAIN") => return Err(NoAnswer::NoSuchName),
            Some("an empty answer") => return Err(NoAnswer::NoData),
            Some(code) if code.bytes().all(|byte| byte.is_ascii_uppercase()) => {
                return Err(NoAnswer::Code(code.into()));
            }
            Some(answer) => {
                failure(answer).map_or(Ok(()), |failure| Err(NoAnswer::Silent(failure)))?;
                let data = |word: &str| match lookup.topic {
                    Topic::Pointer(_) => RecordData::Pointer(Name::new(word)),
                    _ => RecordData::Address(word.parse().unwrap_or_else(|_| unknown(answer))),
                };
                answer.split_whitespace().map(data).collect()
            }
        };
        let record = |data| Record {
            name: name.value.clone(),
            wildcard: false,
            data,
            span: name.span,
            data_span: name.span,
            provenance: Provenance::Implied,
            typo: None,
        };
        Ok(data.into_iter().map(record).collect())
    }

    fn session(&self, install: &Install<'_>, visit: &Visit, address: IpAddr) -> Result<Session, Failure> {
        let request = match visit.party {
            Party::Front(index) | Party::Member(index) => {
                POLICY.requests_for(install.services[index].need).into_iter().next()
            }
            Party::Mirror => Some(POLICY.registry_request.clone()),
            _ => None,
        };
        let statuses = vec![(request.unwrap_or_else(|| "GET /".to_owned()), 200)];
        let healthy = Session { chain: Vec::new(), statuses, cut_short: None };
        let Some(answer) = self.answer(&port(address, visit.port)) else { return Ok(healthy) };
        if let Some(ending) = answer.strip_prefix("connected, then ") {
            let cut_short = Some(failure(ending).unwrap_or_else(|| unknown(answer)));
            Ok(Session { statuses: Vec::new(), cut_short, ..healthy })
        } else if let Some((request, status)) = answer.split_once(" gives ") {
            Ok(Session { statuses: vec![(request.to_owned(), status.parse().unwrap())], ..healthy })
        } else if let Some(name) = answer.strip_prefix("certificate ") {
            let (_, text) = self.certificates.iter().find(|(own, _)| own == name).unwrap_or_else(|| unknown(answer));
            let read = |block: pem::Block<'_>| from_der(visit.host.span, &block.content.unwrap()).unwrap();
            Ok(Session { chain: pem::blocks(text).into_iter().map(read).collect(), ..healthy })
        } else {
            Err(failure(answer).unwrap_or_else(|| unknown(answer)))
        }
    }

    fn reading(&self, address: IpAddr) -> Result<Reading, Failure> {
        let answer = self.answer(&port(address, NTP_PORT)).unwrap_or("0 s ahead");
        match answer.split_once(" s ") {
            Some((seconds, "ahead")) => Ok(Reading::Offset(Duration::seconds_f64(seconds.parse().unwrap()))),
            Some((seconds, "behind")) => Ok(Reading::Offset(-Duration::seconds_f64(seconds.parse().unwrap()))),
            _ if answer == "unsynchronised" => Ok(Reading::Unsynchronised),
            _ => Err(failure(answer).unwrap_or_else(|| unknown(answer))),
        }
    }
}

/// The real plan's questions and visits. This machine's name servers would make a test depend on where it runs.
fn unanswered(install: &Install<'_>, plan: &dyn Fn(&Install<'_>) -> Plan, named: &[SocketAddr]) -> Facts {
    let through =
        |named: &[SocketAddr]| plan(install).through(named, install).ok().map(|it| it.facts(&Default::default()));
    let asks_this_machine =
        |seen: &Observation| matches!(seen, Observation::Lookup(it) if it.server.chosen_by == Chooser::System);
    let by_the_files = through(named).filter(|facts| !facts.observations.iter().any(asks_this_machine));
    by_the_files.or_else(|| through(&["192.0.2.53:53".parse().unwrap()])).unwrap()
}

/// A member is visited under its front's name, so only its line tells which it is.
fn member_addresses(install: &Install<'_>, visit: &Visit) -> Option<Vec<IpAddr>> {
    let Party::Member(index) = visit.party else { return None };
    let in_pool = install.services[index].memberships.iter().find(|it| it.member.span == visit.host.span);
    let node = || install.present_nodes().filter_map(|node| node.address).find(|it| it.span == visit.host.span);
    let addresses = in_pool.map(|it| it.addresses.clone()).or_else(|| Some(vec![node()?.value]));
    addresses.filter(|addresses| !addresses.is_empty())
}

fn union(declared: Vec<IpAddr>, served: Vec<IpAddr>) -> Vec<IpAddr> {
    declared.into_iter().chain(served).collect::<indexmap::IndexSet<_>>().into_iter().collect()
}

fn port(address: IpAddr, port: u16) -> [String; 2] {
    [SocketAddr::new(address, port).to_string(), address.to_string()]
}

fn failure(answer: &str) -> Option<Failure> {
    let known = [Failure::Refused, Failure::TimedOut, Failure::Unreachable, Failure::Closed, Failure::NotTls];
    known.into_iter().find(|failure| failure.to_string() == answer)
}

fn unknown(answer: &str) -> ! {
    panic!("the network cannot answer {answer:?} there")
}

#[test]
fn a_network_without_exceptions_agrees_with_the_files() {
    for lab in [Lab::dnsmasq(), Lab::bind(), Lab::example("disconnected").release("4.18")] {
        lab.live("").is_clean();
    }
    Lab::dnsmasq().live("").notes("lb/live-status", &["port 6443", "bootstrap, master0"]);
}

#[test]
fn an_exception_reaches_the_rules() {
    let live = |line| Lab::dnsmasq().live(line);
    live("api.lab.example.test @10.10.0.2 -> SERVFAIL").errs("dns/not-served", &["SERVFAIL"]);
    live("PTR 10.10.0.10 -> old.lab.example.test").warns("dns/drift", &["old.lab.example.test"]);
    live("10.10.0.2:443 -> connection refused").errs("lb/port-closed", &["port 443"]);
    live("10.10.0.9 -> timed out").notes("lb/live-status", &["bootstrap: timed out"]);
}

#[test]
#[should_panic(expected = "no probe asks 10.10.0.2:444")]
fn an_exception_that_no_probe_meets_is_a_mistake_of_the_test() {
    Lab::dnsmasq().live("10.10.0.2:444 -> connection refused").check();
}
