//! Fills in the `{{ }}` of an inventory's variables, once for all the hosts that agree.

use std::cell::RefCell;
use std::rc::Rc;
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::expand::ansible::hosts::{Hosts, World};
use crate::expand::ansible::scope::Scope;
use crate::expand::budget::Budget;
use crate::expand::jinja::{Names, Work};
use crate::finding::{Defect, Effect};
use crate::site::inventory::{Data, Inventory, Membership};
use crate::source::limits;

/// Hosts whose variables are worked out one by one. For any more, the values stay unknown.
const HOSTS: usize = 2_000;

type Values = FxHashMap<String, Data>;
/// By the index of a host.
type Memberships = FxHashMap<usize, Arc<Membership>>;

pub fn resolve(inventory: Inventory, defects: &mut Vec<Defect>) -> Inventory {
    if !inventory.definitions().any(|variable| variable.written.is_templated()) {
        return inventory;
    }
    let knows_hosts = inventory.gaps.is_empty();
    let (survey, extra) = Default::default();
    let world = Rc::new(World { source: None, inventory, knows_hosts, folders: Vec::new(), survey, extra });
    let mut work = Work::without_files(Budget::of(world.inventory.hosts.len().min(HOSTS)));
    let ((shared, own), mut notes) = work.noting(|work| work_out(&world, work));
    if notes.defects.iter().all(|defect| defect.effect != Effect::OverLimit) {
        notes.defects.extend(work.budget.defect("Jinja", world.inventory.span));
    }
    let mut seen = FxHashSet::default();
    defects
        .extend(notes.defects.into_iter().filter(|defect| seen.insert(defect.span())).take(limits::DEFECTS_PER_FILE));
    let mut inventory = Rc::into_inner(world).expect("every scope has been dropped").inventory;
    for (index, host) in inventory.hosts.values_mut().enumerate() {
        if let Some(membership) = shared.get(&index) {
            host.membership = membership.clone();
        }
    }
    own.into_iter().for_each(|(host, values)| inventory.hosts[host].resolved = values);
    inventory
}

fn work_out(world: &Rc<World>, work: &mut Work<'_, '_>) -> (Memberships, Vec<(usize, Values)>) {
    let (inventory, hosts) = (&world.inventory, Rc::new(RefCell::new(Hosts::of(world.clone()))));
    let (mut shared, mut own) = (FxHashMap::default(), Vec::new());
    // For each membership: its values, and the names that they were worked out from.
    let mut known = FxHashMap::<*const Membership, (Arc<Membership>, FxHashSet<String>)>::default();
    for (index, host) in inventory.hosts.values().enumerate() {
        let differs = |read: &FxHashSet<String>| {
            let mut own = host.layers.iter().flat_map(|&layer| &inventory.layers[layer].definitions);
            ["inventory_hostname", "inventory_hostname_short", "ansible_host"].iter().any(|name| read.contains(*name))
                || own.any(|(name, definition)| definition.unresolved.is_some() || read.contains(name))
        };
        let key = Arc::as_ptr(&host.membership);
        if let Some((membership, _)) = known.get(&key).filter(|(_, read)| !differs(read)) {
            shared.insert(index, membership.clone());
        } else if own.len() < HOSTS {
            // The playbook that uses the inventory may define any other name.
            let mut scope = Scope::new(&hosts, &host.name.value);
            scope.is_open = true;
            let variables = scope.variables();
            let templated = inventory.variables(host).filter(|variable| variable.written.is_templated());
            let resolved: Values = templated
                .filter_map(|variable| {
                    let value = variables.clone().get(variable.name.value, work).ok().filter(|it| it.size().is_ok())?;
                    Some((variable.name.value.to_owned(), value.to_data(variable.written.span)))
                })
                .collect();
            let read = variables.names_read().into_iter().collect();
            if differs(&read) {
                own.push((index, resolved));
            } else {
                let Membership { groups, layers, .. } = &*host.membership;
                let membership = Arc::new(Membership { groups: groups.clone(), layers: layers.clone(), resolved });
                shared.insert(index, membership.clone());
                known.insert(key, (membership, read));
            }
        }
    }
    (shared, own)
}
