//! Runs the probes of every plan side by side, each once.

use std::net::SocketAddr;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::mpsc;
use std::thread;
use std::time::Duration;

use indexmap::IndexSet;
use rustc_hash::FxHashMap;

use super::descriptors;
use super::error::ProbeError;
use super::exchange::{Probe, Replies, Reply};
use super::plan::{Plan, Target};
use crate::site::Name;
use crate::site::dns::RecordData;

/// Each holds a thread and a socket.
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
    // A probe that got no socket would look like a fault of the network.
    let at_once = Some(descriptors::free(MOST_AT_ONCE)).filter(|&free| free > 0).ok_or(ProbeError::TooFewFiles)?;
    let (sender, finished) = mpsc::channel();
    thread::scope(|scope| {
        let (mut replies, mut started) = (Replies::default(), 0);
        loop {
            while let Some(probe) = probes.get_index(started).cloned()
                && started - replies.0.len() < at_once
            {
                let sender = sender.clone();
                let send =
                    move || _ = sender.send(catch_unwind(AssertUnwindSafe(|| (probe.send(timeout), probe))).ok());
                thread::Builder::new().spawn_scoped(scope, send).map_err(ProbeError::NotStarted)?;
                started += 1;
            }
            progress(replies.0.len(), probes.len());
            if replies.0.len() == started {
                return Ok(replies);
            }
            let (reply, probe) = finished.recv().ok().flatten().ok_or(ProbeError::BrokeDown)?;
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
