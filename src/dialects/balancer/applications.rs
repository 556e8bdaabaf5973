//! A device that serves many applications becomes a balancer for each, so that a site can take only its own.

use rustc_hash::FxHashMap;

use crate::finding::Defect;
use crate::site::balancer::{Balancer, Bound, ClosedPort, Frontend, Listener, Target};
use crate::source::Spanned;

/// What a reader knows of one frontend, beside the model.
#[derive(Default)]
pub struct Notes {
    /// The setting that switches it off, with a clause for a label.
    pub off: Option<Spanned<&'static str>>,
    /// They matter only to those who use the frontend.
    pub defects: Vec<Defect>,
}

/// Sets of numbers, each named by its lowest.
struct Sets(Vec<usize>);

impl Sets {
    fn of(&mut self, mut item: usize) -> usize {
        while self.0[item] != item {
            self.0[item] = self.0[self.0[item]];
            item = self.0[item];
        }
        item
    }

    fn join(&mut self, a: usize, b: usize) {
        let (a, b) = (self.of(a), self.of(b));
        self.0[a.max(b)] = a.min(b);
    }
}

fn pools_of(frontend: &mut Frontend) -> impl Iterator<Item = &mut usize> {
    let default = frontend.default.iter_mut().map(|target| &mut target.value);
    let targets = default.chain(frontend.switches.iter_mut().map(|switch| &mut switch.target));
    targets.filter_map(|target| if let Target::Pool(index) = target { Some(index) } else { None })
}

/// An application is what hangs together by an address, a pool or a member. `notes` has one for each frontend.
pub fn split(mut device: Balancer, mut notes: Vec<Notes>) -> Vec<Balancer> {
    // Frontends are numbered first, and pools after them.
    let first_pool = device.frontends.len();
    let mut sets = Sets((0..first_pool + device.pools.len()).collect());
    for (index, frontend) in device.frontends.iter_mut().enumerate() {
        pools_of(frontend).for_each(|pool| sets.join(index, first_pool + *pool));
    }
    let (mut by_address, mut by_member) = (FxHashMap::default(), FxHashMap::default());
    for listener in device.listeners.iter().filter(|listener| listener.address != Bound::Unknown) {
        sets.join(*by_address.entry(listener.address.socket()).or_insert(listener.frontend), listener.frontend);
    }
    for (index, pool) in (first_pool..).zip(&device.pools) {
        for host in pool.members.iter().filter_map(|member| member.host.value.as_ref()) {
            sets.join(*by_member.entry(host).or_insert(index), index);
        }
    }

    let mut parts: Vec<Balancer> = Vec::new();
    // For each frontend and pool: its part, and its index there.
    let mut places: Vec<(usize, usize)> = Vec::new();
    let mut counts: Vec<[usize; 2]> = Vec::new();
    let spans = device.frontends.iter().map(|frontend| frontend.span).chain(device.pools.iter().map(|pool| pool.span));
    for (item, span) in spans.enumerate() {
        let part = places.get(sets.of(item)).map_or(parts.len(), |&(part, _)| part);
        if part == parts.len() {
            let mut balancer = Balancer::new(device.program, device.advice, span);
            balancer.is_shared = true;
            balancer.gaps.extend(device.gaps.first().cloned());
            parts.push(balancer);
            counts.push([0; 2]);
        }
        let count = &mut counts[part][usize::from(item >= first_pool)];
        places.push((part, *count));
        *count += 1;
    }
    for ((mut frontend, &(part, _)), notes) in device.frontends.into_iter().zip(&places).zip(&mut notes) {
        pools_of(&mut frontend).for_each(|pool| *pool = places[first_pool + *pool].1);
        parts[part].frontends.push(frontend);
        parts[part].defects.push(std::mem::take(&mut notes.defects));
    }
    for (pool, &(part, _)) in device.pools.into_iter().zip(&places[first_pool..]) {
        parts[part].pools.push(pool);
    }
    for listener in device.listeners {
        let (part, frontend) = places[listener.frontend];
        if let Some(Spanned { value: reason, span }) = notes[listener.frontend].off {
            let ports = listener.port.map(|first| first..=first + listener.further_ports);
            parts[part].closed_ports.extend(ports.map(|ports| ClosedPort { span, ports, reason }));
        } else {
            let default_pool = listener.default_pool.map(|pool| places[first_pool + pool].1);
            parts[part].listeners.push(Listener { frontend, default_pool, ..listener });
        }
    }
    parts
}
