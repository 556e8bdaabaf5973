//! The virtual machines of a plan.

use super::first_boot;
use super::words;
use crate::expand::terraform::evaluator::{Plan, Resource};
use crate::expand::terraform::mapping::{self, MAPPING};
use crate::expand::terraform::values::object;
use crate::expand::traced::Traced;
use crate::expand::value::Value;

#[derive(Default)]
pub struct Machine {
    pub name: Traced,
    pub role: Option<Traced>,
    pub macs: Vec<Traced>,
    pub network: first_boot::Network,
    /// Addresses that the hypervisor's DHCP server reserves for it.
    pub leases: Vec<Traced>,
    pub cpus: Vec<Traced>,
    pub memory: Vec<Traced>,
    pub cpu_model: Vec<Traced>,
}

/// With a hole for each block whose number of machines is not known.
pub fn all(plan: &Plan<'_>, unseen: &mut Vec<Traced>) -> Vec<Machine> {
    let mut machines = Vec::new();
    for resource in &plan.resources {
        let Some(row) = MAPPING.machine.iter().find(|row| row.types.contains(&resource.kind)) else { continue };
        if let Some(doubt) = &resource.doubt {
            unseen.push(doubt.clone());
        } else if mapping::texts(&resource.values, &row.is_template).iter().all(|flag| flag.as_str() != "true") {
            machines.push(Machine::of(resource, row, plan));
        }
    }
    machines
}

impl Machine {
    fn of(resource: &Resource, row: &mapping::Machine, plan: &Plan<'_>) -> Self {
        let texts = |paths: &mapping::Paths| mapping::texts(&resource.values, paths);
        let mut network = first_boot::Network {
            addresses: texts(&row.addresses),
            netmask: texts(&row.netmask),
            gateways: texts(&row.gateways),
            ..first_boot::Network::default()
        };
        texts(&row.resolvers).iter().for_each(|list| network.add_resolvers(list));
        texts(&row.properties).iter().for_each(|properties| network.add_properties(properties));

        let mut given = Vec::new();
        for found in row.boot.iter().flat_map(|path| mapping::at(&resource.values, path)) {
            given.extend(found.shown());
            for entry in found.value.entries() {
                let text = mapping::Found { value: &entry.value, key: entry.key.place() }.shown();
                let is_arguments = entry.key.as_str().ends_with("network-kargs");
                if is_arguments { &mut network.kernel_arguments } else { &mut given }.extend(text);
            }
        }
        let given: Vec<Traced> = given.iter().flat_map(|text| plan.unwrapped(text)).collect();
        if !network.is_known() {
            given.iter().for_each(|text| network.add_files(text));
        }

        let name = mapping::first_text(&resource.values, "name").unwrap_or_else(|| Traced::hole("name", resource.head));
        let first_label = name.as_str().split('.').next().unwrap_or_default();
        let is_other = words::has_any(&words::split(first_label), &MAPPING.words.not_nodes);
        let named = || [first_label, &resource.address].into_iter().find_map(|name| words::role(&words::split(name)));
        let booted = || first_boot::role(&given);
        // A pointer to the Ignition file is more telling than a name, but a helper may only serve that file.
        let role = if is_other { booted().filter(|&role| role == "worker") } else { booted().or_else(named) };
        Self {
            role: role.map(|role| Traced::written(role, resource.head)),
            macs: texts(&row.macs),
            leases: texts(&row.leases),
            cpus: texts(&row.cpus),
            memory: texts(&row.memory),
            cpu_model: texts(&row.cpu_model),
            name,
            network,
        }
    }

    pub fn has_address(&self) -> bool {
        self.network.is_known() || self.leases.iter().any(|lease| !lease.is_unknown())
    }

    pub fn into_value(self) -> Value {
        // Without an address it may not be joined with its other mentions, and a role would then count it twice.
        let role = self.role.clone().filter(|_| self.has_address());
        let known = |mut texts: Vec<Traced>| {
            texts.retain(|text| !text.is_unknown());
            texts
        };
        let is_counted = self.cpus.iter().all(|factor| !factor.is_unknown());
        let lists = [
            ("macs", self.macs),
            ("leases", self.leases),
            ("addresses", self.network.addresses),
            ("netmask", self.network.netmask),
            ("gateways", self.network.gateways),
            ("resolvers", self.network.resolvers),
            ("kernel-arguments", self.network.kernel_arguments),
            ("cpu-factors", if is_counted { self.cpus } else { Vec::new() }),
            ("memory-mib", known(self.memory)),
            ("cpu-model", known(self.cpu_model)),
        ];
        let lists = lists.into_iter().filter(|(_, texts)| !texts.is_empty());
        let lists = lists.map(|(key, texts)| (key, texts.into_iter().map(Value::from).collect()));
        object([("name", self.name.into())].into_iter().chain(role.map(|role| ("role", role.into()))).chain(lists))
    }
}
