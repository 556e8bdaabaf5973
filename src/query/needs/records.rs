//! The DNS records that the user must provide.

use rustc_hash::FxHashSet;

use super::layout::Layout;
use crate::policy::flows::FLOWS;
use crate::policy::needs::{Front, NodeRecordNeed};
use crate::policy::releases::Holds;
use crate::site::request::{Address, Data, Family, Record};

pub(super) fn needed(layout: &Layout<'_, '_>, remarks: &mut Vec<String>) -> Vec<Record> {
    let install = layout.install;
    let mut records = Vec::new();
    for name in &install.names {
        let (addresses, purpose) = match name.need.leads_to {
            Some(Front::Api) if name.need.internal => (layout.front(Front::Api, Some(name)), "the API, for the nodes"),
            Some(Front::Api) => (layout.front(Front::Api, Some(name)), "the API, for clients and nodes"),
            Some(Front::Ingress) => (layout.front(Front::Ingress, Some(name)), "routes, for clients and nodes"),
            None => {
                let found = name.answer.addresses().next().map(|address| Address::Known(address.value));
                let unknown = || Address::Unknown { owner: name.name.first_label().to_owned(), family: Family::V4 };
                let purpose = if name.need.is_further { "required by policy" } else { "the control plane, on the hub" };
                (vec![found.unwrap_or_else(unknown)], purpose)
            }
        };
        let is_reversed = name.need.leads_to == Some(Front::Api) && install.holds(&FLOWS.api_pointers).ever();
        records.extend(addresses.into_iter().map(|address| {
            // A node takes its name from its PTR record.
            let is_a_node = layout.machines.iter().any(|machine| layout.addresses_of(machine).contains(&address));
            let data = Data::Address { address, has_pointer: is_reversed && !is_a_node };
            Record { name: name.to_string(), data, purpose: purpose.to_owned() }
        }));
    }
    let has_records = install.holds(&FLOWS.node_records).ever();
    for machine in layout.machines.iter().filter(|machine| has_records && machine.name.parent().is_some()) {
        let purpose = format!("{}{}", machine.roles[0], if machine.is_unnamed { "; choose its name" } else { "" });
        for address in layout.addresses_of(machine) {
            let data = Data::Address { address, has_pointer: true };
            records.push(Record { name: machine.name.to_string(), data, purpose: purpose.clone() });
        }
    }
    for need in install.needs.iter().flat_map(|needs| &needs.node_records) {
        match install.holds(&need.when) {
            Holds::Always => records.extend(numbered(layout, need)),
            Holds::Sometimes => remarks.push(format!(
                "Releases {} also need {} and an SRV record; --openshift-version lists them.",
                need.when.releases,
                need.name.split('.').next().unwrap_or_default().replace("{index}", "N")
            )),
            Holds::Never => {}
        }
    }
    // One name may be both a master's and the API's; the node's record, which comes later, is kept.
    let mut seen = FxHashSet::default();
    records.reverse();
    records.retain(|record| seen.insert((record.name.clone(), record.value())));
    records.reverse();
    records
}

fn numbered(layout: &Layout<'_, '_>, need: &NodeRecordNeed) -> Vec<Record> {
    let expand = |pattern: &str| layout.install.expand(pattern).map(|name| name.value.to_string());
    let (mut addresses, mut services) = (Vec::new(), Vec::new());
    for (index, machine) in layout.machines_in(&[need.role]).enumerate() {
        let name = expand(&need.name.replace("{index}", &index.to_string()));
        let Some((name, service)) = name.zip(expand(&need.service)) else { continue };
        let purpose = format!("another name of {}", machine.name.first_label());
        let data = Data::Address { address: layout.addresses_of(machine).swap_remove(0), has_pointer: false };
        addresses.push(Record { name: name.clone(), data, purpose });
        let data = Data::Service { port: need.port, target: name };
        services.push(Record { name: service, data, purpose: "how the members find each other".to_owned() });
    }
    addresses.append(&mut services);
    addresses
}
