//! Virtual servers and pools, however they were written, and the balancers that they come to.

use std::collections::{BTreeMap, BTreeSet};
use std::net::IpAddr;
use std::ops::RangeInclusive;
use std::sync::Arc;

use ipnetwork::IpNetwork;
use rustc_hash::{FxHashMap, FxHashSet};

use super::address::{self, EVERY_PORT};
use crate::dialects::balancer::applications::{self, Notes};
use crate::finding::{Defect, Effect};
use crate::site::balancer::{
    Advice, Balancer, Condition, Frontend, Gate, HttpMode, Listener, MemberPort, Period, Pool, Switch, Target,
};
use crate::source::{Maybe, Span, Spanned, limits, spelling};

const PROGRAM: &str = "BIG-IP";
/// No node is a client of it.
const PLAIN_PORT: RangeInclusive<u16> = 80..=80;
/// Each search for a pool's misspelt name looks at every pool.
const MOST_SEARCHES: usize = 50;

/// Commands with which an iRule decides where a connection goes, or what it carries.
const STEERING: [&str; 15] = [
    "pool",
    "node",
    "virtual",
    "snat",
    "snatpool",
    "forward",
    "reject",
    "drop",
    "discard",
    "call",
    "disable",
    "redirect",
    "respond",
    "reselect",
    "translate",
];

/// How one of the two languages says things. `{name}` stands for a virtual server's.
pub(super) struct Wording {
    pub advice: Advice,
    pub translate_source: &'static str,
    pub translate_address: &'static str,
}

pub(super) struct Device<'a> {
    pub wording: &'static Wording,
    pub span: Span,
    pub virtuals: Vec<Virtual<'a>>,
    pub pools: Vec<DefinedPool>,
    /// The clients whose address is translated at every virtual server.
    pub translated: Vec<IpNetwork>,
}

pub(super) struct DefinedPool {
    pub pool: Pool,
    pub route_domain: u16,
    /// The setting that keeps the client's address, whatever a virtual server says.
    pub keeps_source: Option<Span>,
    pub defect: Option<Defect>,
}

#[derive(Clone, Copy)]
pub(super) enum Choice<'a> {
    /// An index into the device's pools.
    Pool(usize),
    Redirect,
    /// The file should have it. Unless that is proven, the file may be only a part of the configuration.
    Missing {
        name: &'a str,
        is_proven: bool,
    },
    Unknown,
}

#[derive(Clone, Default)]
pub(super) struct Virtual<'a> {
    pub name: String,
    pub span: Option<Span>,
    /// As written, with their route domains.
    pub addresses: Vec<Spanned<&'a str>>,
    pub ports: Vec<Maybe<RangeInclusive<u16>>>,
    /// The only clients that it takes.
    pub source: Option<Spanned<IpNetwork>>,
    /// It takes only some clients, so another may have the same address and port.
    pub is_confined: bool,
    pub off: Option<Spanned<&'static str>>,
    pub choice: Option<Spanned<Choice<'a>>>,
    /// An iRule or a policy, which may decide anything.
    pub script: Option<Span>,
    pub ends_tls: Option<Span>,
    pub adds_tls: Option<Span>,
    pub reads_http: Option<Span>,
    pub sticky: Option<Span>,
    pub idle_timeout: Option<Period>,
    pub keeps_source: Option<Span>,
    pub keeps_address: Option<Span>,
    pub keeps_port: Option<Span>,
    pub defects: Vec<Defect>,
}

/// Whether an iRule does more than look on.
pub(super) fn steers(script: &str) -> bool {
    let code = script.lines().filter(|line| !line.trim_start().starts_with('#'));
    let mut words = code.flat_map(|line| line.split(|c: char| !c.is_ascii_alphanumeric() && c != '_'));
    words.any(|word| STEERING.contains(&word))
}

/// One route domain, in which addresses have nothing to do with those of another.
struct Domain {
    balancer: Balancer,
    notes: Vec<Notes>,
    /// The model keeps with a pool what the device keeps with a virtual server, so a pool has a copy for each use.
    copies: FxHashMap<(usize, [bool; 3]), usize>,
}

impl Device<'_> {
    pub fn into_balancers(self) -> Result<Vec<Balancer>, Box<Defect>> {
        let choices = self.virtuals.iter().filter_map(|server| server.choice);
        let used: FxHashSet<usize> =
            choices.filter_map(|own| if let Choice::Pool(index) = own.value { Some(index) } else { None }).collect();
        let unused: Vec<&DefinedPool> =
            self.pools.iter().enumerate().filter(|(index, _)| !used.contains(index)).map(|(_, pool)| pool).collect();
        let mut domains = BTreeMap::<u16, Domain>::new();
        let new = || Domain {
            balancer: Balancer::new(PROGRAM, &self.wording.advice, self.span),
            notes: Vec::new(),
            copies: FxHashMap::default(),
        };
        let (mut sockets, mut searches) = (0, 0..MOST_SEARCHES);
        // One for every port gets only the ports that no other has on its address, so it comes last.
        let (wide, narrow): (Vec<_>, Vec<_>) =
            self.virtuals.iter().partition(|server| server.ports.iter().any(|own| own.value == Some(EVERY_PORT)));
        let mut taken = FxHashMap::<(u16, Option<IpNetwork>), BTreeSet<u16>>::default();
        for server in narrow.into_iter().chain(wide) {
            let span = server.span.unwrap_or(self.span);
            let number = server.addresses.first().map_or(0, |own| address::route_domain(own.value));
            let domain = domains.entry(number).or_insert_with(new);
            let mut defects = self.defects(server);
            if let Some(Spanned { value: Choice::Missing { name, is_proven }, span }) = server.choice {
                let others = if searches.next().is_some() { &unused[..] } else { &[] };
                defects.push(missing_pool(span.holding(name), is_proven, others));
            }
            domain.notes.push(Notes { off: server.off, defects });
            let frontend = self.frontend(server, span, domain);
            domain.balancer.frontends.push(frontend);
            for (own, ports) in
                server.addresses.iter().flat_map(|own| server.ports.iter().map(move |ports| (own, ports)))
            {
                let taken = taken.entry((number, address::network(own.value))).or_default();
                for range in free_ranges(ports.value.clone(), taken) {
                    sockets += 1;
                    if sockets > limits::GENERATED_ENTRIES {
                        return Err(Defect::over_limit("listeners", limits::GENERATED_ENTRIES, span).into());
                    }
                    let listener =
                        Listener::new(ports.span, address::bound(own.value), range, &domain.balancer.frontends);
                    domain.balancer.listeners.push(Listener {
                        address_span: own.span,
                        terminates_tls: server.ends_tls,
                        is_confined: server.is_confined,
                        ..listener
                    });
                }
            }
        }
        for defined in unused {
            domains.entry(defined.route_domain).or_insert_with(new).balancer.pools.push(defined.pool.clone());
        }
        Ok(domains.into_values().flat_map(|domain| applications::split(domain.balancer, domain.notes)).collect())
    }

    fn frontend(&self, server: &Virtual<'_>, span: Span, domain: &mut Domain) -> Frontend {
        let target = |choice| match choice {
            Choice::Pool(index) => Target::Pool(self.copy(index, server, domain)),
            Choice::Redirect => Target::Itself,
            Choice::Missing { .. } | Choice::Unknown => Target::Unknown,
        };
        let gates = server.source.filter(|source| source.value.prefix() > 0).map(|Spanned { value, span }| {
            vec![Gate { span, condition: Condition::Not(Arc::new(Condition::Client(value))), admits: false }]
        });
        let script = server.script.map(|span| Switch { span, condition: Condition::Unknown, target: Target::Unknown });
        Frontend {
            title: format!("virtual {}", server.name),
            span,
            http_mode: server.reads_http.map(|span| HttpMode { span, is_inherited: false }),
            gates: gates.into_iter().collect(),
            switches: script.into_iter().collect(),
            default: server.choice.map(|choice| choice.map(target)),
            idle_timeout: server.idle_timeout,
        }
    }

    fn copy(&self, index: usize, server: &Virtual<'_>, domain: &mut Domain) -> usize {
        let traits = [server.adds_tls, server.sticky, server.keeps_port].map(|setting| setting.is_some());
        *domain.copies.entry((index, traits)).or_insert_with(|| {
            let mut pool = Pool { sticky: server.sticky, ..self.pools[index].pool.clone() };
            for member in &mut pool.members {
                member.wraps_in_tls = server.adds_tls;
                member.port = server.keeps_port.map_or(member.port, |span| span.holding(MemberPort::Offset(0)));
            }
            domain.balancer.pools.push(pool);
            domain.balancer.pools.len() - 1
        })
    }

    fn defects(&self, server: &Virtual<'_>) -> Vec<Defect> {
        let mut defects = server.defects.clone();
        defects.extend(server.addresses.iter().copied().filter_map(address::mistyped));
        let Some(Choice::Pool(index)) = server.choice.map(|choice| choice.value) else { return defects };
        let (defined, name) = (&self.pools[index], &server.name);
        defects.extend(defined.defect.clone());
        if server.script.is_some() {
            return defects;
        }
        let remedy = |text: &str| text.replace("{name}", name);
        let first = defined.pool.members.first().and_then(|member| member.host.value.as_ref()?.address());
        let is_translated = |network: &IpNetwork| first.is_none_or(|node: IpAddr| network.contains(node));
        let has_node_clients = server.ports.iter().any(|ports| ports.value != Some(PLAIN_PORT));
        let kept = server.keeps_source.filter(|_| !self.translated.iter().any(is_translated));
        if let Some(span) = server.keeps_address {
            let message = format!("`{name}` does not translate the destination address");
            let help = "The members would get packets for the virtual address, which they do not hold.";
            defects.push(
                Defect::of("bigip/no-address-translation", message, span, "packets keep the virtual address")
                    .help(format!("{help} {}", remedy(self.wording.translate_address))),
            );
        } else if let Some(span) = kept.or(defined.keeps_source).filter(|_| has_node_clients) {
            let message = format!("`{name}` does not translate the source address (SNAT)");
            let help = "The nodes are its clients too. A member on their subnet would answer them directly, and they \
                would drop the answer.";
            let remedy =
                if kept.is_some() { remedy(self.wording.translate_source) } else { "Remove the setting.".into() };
            defects.push(
                Defect::of("bigip/no-snat", message, span, "members see the client's own address")
                    .help(format!("{help} {remedy}")),
            );
        }
        defects
    }
}

/// Notes a single port as taken, and leaves the taken ones out of every port.
fn free_ranges(ports: Option<RangeInclusive<u16>>, taken: &mut BTreeSet<u16>) -> Vec<Option<RangeInclusive<u16>>> {
    if ports != Some(EVERY_PORT) {
        taken.extend(ports.iter().filter(|ports| ports.start() == ports.end()).map(|ports| *ports.start()));
        return vec![ports];
    }
    let starts = std::iter::once(1).chain(taken.iter().filter_map(|port| port.checked_add(1)));
    let ends = taken.iter().map(|port| port - 1).chain([u16::MAX]);
    starts.zip(ends).filter(|(start, end)| start <= end).map(|(start, end)| Some(start..=end)).collect()
}

fn missing_pool(name: Spanned<&str>, is_proven: bool, unused: &[&DefinedPool]) -> Defect {
    let names = || unused.iter().map(|own| address::leaf(own.pool.title.trim_start_matches("pool ")));
    let meant = spelling::nearest(address::leaf(name.value), names());
    let meant = meant.and_then(|meant| names().zip(unused).find(|(own, _)| *own == meant));
    let defect =
        Defect::of("bigip/undefined-pool", format!("there is no pool `{}`", name.value), name.span, "not found");
    match meant {
        Some((_, own)) => defect
            .label(own.pool.span, "nothing uses this pool")
            .help("The BIG-IP would refuse the virtual server. Correct the name."),
        None if is_proven => {
            defect.help("The BIG-IP would refuse the virtual server. Correct the name, or add the pool.")
        }
        None => defect.with_effect(Effect::Suspect).help("Its members were not checked. Add the pool to the file."),
    }
}
