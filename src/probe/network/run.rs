//! Runs the probes of every plan side by side, each once.

use std::net::SocketAddr;
use std::time::Duration;

use indexmap::IndexSet;
use rustc_hash::FxHashMap;
use tokio::task::JoinSet;

use super::error::ProbeError;
use super::exchange::{Probe, Replies, Reply};
use super::plan::{Plan, Target};
use super::{descriptors, dns};
use crate::site::Name;
use crate::site::dns::RecordData;

/// Each may hold a thread.
const MOST_AT_ONCE: usize = 512;

/// `progress` is told how many probes are done, and how many there are so far.
pub fn run(plans: &[Plan], timeout: Duration, mut progress: impl FnMut(usize, usize)) -> Result<Replies, ProbeError> {
    let mut probes: IndexSet<Probe> = plans.iter().flat_map(Plan::first_probes).collect();
    let mut waiting = FxHashMap::<(SocketAddr, &Name), Vec<&Target>>::default();
    for plan in plans {
        for (target, name) in plan.targets.iter().filter_map(|target| Some((target, target.resolved_name()?))) {
            plan.servers.iter().for_each(|server| waiting.entry((server.address, name)).or_default().push(target));
        }
    }
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().max_blocking_threads(MOST_AT_ONCE).build();
    runtime.map_err(ProbeError::NotStarted)?.block_on(async {
        let (mut running, mut replies, mut started) = (JoinSet::new(), Replies::default(), 0);
        let mut sockets = socket_budget()?;
        loop {
            while let Some(probe) = probes.get_index(started).cloned()
                && running.len() < MOST_AT_ONCE
                && probe.sockets() <= sockets
            {
                sockets -= probe.sockets();
                running.spawn(async move { (probe.clone().send(timeout).await, probe) });
                started += 1;
            }
            progress(replies.0.len(), probes.len());
            let Some(done) = running.join_next().await else { return Ok(replies) };
            let (reply, probe) = done.and_then(|(reply, probe)| Ok((reply?, probe))).map_err(ProbeError::BrokeDown)?;
            sockets += probe.sockets();
            // An address is tried as soon as one server gives it, so that a dead one delays nothing.
            if let (Probe::Question { server, name, .. }, Reply::Question(Ok(data))) = (&probe, &reply) {
                for target in waiting.get(&(*server, name)).into_iter().flatten() {
                    probes.extend(data.iter().filter_map(|data| match data {
                        RecordData::Address(address) => target.probe(*address),
                        _ => None,
                    }));
                }
            }
            replies.0.insert(probe, reply);
        }
    })
}

/// A probe that got no socket would look like a fault of the network.
fn socket_budget() -> Result<usize, ProbeError> {
    let free = descriptors::free(2 * MOST_AT_ONCE * dns::SOCKETS);
    // The resolver closes a TCP connection a little after its answer, so some are kept back.
    Some(free - free / 8).filter(|&sockets| sockets >= dns::SOCKETS).ok_or(ProbeError::TooFewFiles)
}
