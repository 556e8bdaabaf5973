//! Nodes that only the variables list, such as `master_ips` or `nodes.worker1.mac`.

use indexmap::IndexMap;

use super::machines::Machine;
use super::words::{self, has_any};
use crate::expand::terraform::mapping::MAPPING;
use crate::expand::terraform::values;
use crate::expand::traced::Traced;
use crate::expand::value::Value;
use crate::source::Span;

/// Keys whose value tells what an item of a list is.
const NAMING_KEYS: [&str; 5] = ["name", "hostname", "fqdn", "role", "type"];

/// The way from a variable to one of its values.
#[derive(Clone, Default)]
struct Trail {
    words: Vec<String>,
    /// What tells one node of a role from the next.
    identity: Vec<String>,
    name: Option<Traced>,
}

struct Lister {
    declaration: Span,
    /// By role and identity, so that `master_ips[0]` and `master_macs[0]` are one machine.
    nodes: IndexMap<(&'static str, Vec<String>), Machine>,
}

/// The `variables` give their number, gateway and netmask.
pub fn machines(lists: &[(Traced, Value)], variables: &[(Traced, Value)]) -> Vec<Machine> {
    let mut nodes = IndexMap::new();
    for (name, value) in lists {
        let Some(declaration) = name.place() else { continue };
        let mut lister = Lister { declaration, nodes };
        lister.walk(value, &Trail::default().into_key(name.as_str(), false));
        nodes = lister.nodes;
    }
    let named = |fits: &dyn Fn(&[String]) -> bool| {
        let mut fitting =
            variables.iter().filter(|(name, value)| fits(&words::split(name.as_str())) && value.text().is_some());
        let (name, value) = fitting.next().filter(|_| fitting.next().is_none())?;
        Some(value.text()?.clone().shown_by(name.place()?)).filter(|text| !text.is_empty() && !text.is_unknown())
    };
    let ends_in = |ends: &[&str]| named(&|words| words.last().is_some_and(|last| ends.contains(&last.as_str())));
    let length = || ends_in(&["cidr"]).and_then(|cidr| Some(cidr.part(cidr.as_str().split_once('/')?.1)));
    let link = ends_in(&["gateway", "gw"]).zip(ends_in(&["netmask"]).or_else(length));
    let link = link.filter(|(gateway, _)| is_address(gateway.as_str()));

    let mut machines = Vec::new();
    for role in MAPPING.words.roles.keys() {
        // A list may be longer than the number of nodes that is asked for.
        let count = named(&|words| {
            words::role(words) == Some(role)
                && has_any(words, &MAPPING.words.count)
                && !has_any(words, &MAPPING.words.not_count)
        });
        let count = count.and_then(|count| values::whole_number(&count.into()).ok());
        let mut own: Vec<Machine> =
            nodes.extract_if(.., |(own, _), _| own == role).map(|(_, machine)| machine).collect();
        if own.iter().any(Machine::has_address) {
            own.retain(Machine::has_address);
        }
        machines.extend(own.into_iter().take(count.map_or(usize::MAX, |count| count as usize)));
    }
    for (machine, (gateway, netmask)) in
        machines.iter_mut().filter(|machine| machine.has_address()).zip(link.iter().cycle())
    {
        machine.network.gateways.push(gateway.clone());
        machine.network.netmask.push(netmask.clone());
    }
    machines
}

/// Also one with a number that is too large.
fn is_address(text: &str) -> bool {
    let parts = || text.split('/').next().unwrap_or(text).split('.');
    parts().count() == 4 && parts().all(|part| part.parse::<u16>().is_ok()) && !text.starts_with("0.")
}

fn is_mac(text: &str) -> bool {
    text.split(':').count() == 6 && text.split(':').all(|part| part.len() == 2 && u8::from_str_radix(part, 16).is_ok())
}

impl Trail {
    /// Steps into a variable or a key. A key that names no field and no role may be a node's own name.
    fn into_key(mut self, key: &str, may_be_name: bool) -> Self {
        let own = words::split(key);
        let is_field = has_any(&own, &MAPPING.words.address) || has_any(&own, &MAPPING.words.mac);
        let role = own.iter().position(|word| words::role_of_word(word).is_some());
        let is_number = |word: &&String| word.starts_with(|c: char| c.is_ascii_digit());
        match role {
            _ if may_be_name && !is_field && role.is_none_or(|role| role + 1 < own.len()) => {
                self.identity.push(key.to_owned());
                self.name = role.map(|_| Traced::plain(key)).or(self.name);
            }
            Some(role) => {
                let after =
                    own[role..].iter().enumerate().filter(|&(index, _)| index == 0 || own[role + index - 1] != "ipv");
                self.identity.extend(after.map(|(_, word)| word).find(is_number).cloned());
            }
            None => {}
        }
        self.words.extend(own);
        self
    }
}

impl Lister {
    fn walk(&mut self, value: &Value, trail: &Trail) {
        let mut trail = trail.clone();
        for key in NAMING_KEYS {
            let Some(text) = value.get(key).and_then(Value::text) else { continue };
            trail.words.extend(words::split(text.as_str().split('.').next().unwrap_or_default()));
            trail.name = Some(text.clone()).filter(|_| key.ends_with("name")).or(trail.name);
        }
        for (index, item) in value.items().iter().enumerate() {
            let mut inner = trail.clone();
            inner.identity.push(index.to_string());
            self.walk(item, &inner);
        }
        value.entries().for_each(|entry| self.walk(&entry.value, &trail.clone().into_key(entry.key.as_str(), true)));
        if let Value::Text(text) = value {
            self.add(text, trail);
        }
    }

    fn add(&mut self, text: &Traced, trail: Trail) {
        let words = &MAPPING.words;
        let is_own = |fields| has_any(&trail.words, fields) && !has_any(&trail.words, &words.not_own_address);
        let (has_address, has_mac) =
            (is_address(text.as_str()) && is_own(&words.address), is_mac(text.as_str()) && is_own(&words.mac));
        let Some(role) = words::role(&trail.words).filter(|_| has_address || has_mac) else { return };
        let at = self.declaration;
        let name = trail.name.unwrap_or_else(|| {
            Traced::plain(
                [role].into_iter().chain(trail.identity.iter().map(String::as_str)).collect::<Vec<_>>().join("-"),
            )
        });
        let new = || Machine { name: name.shown_by(at), role: Some(Traced::written(role, at)), ..Machine::default() };
        let machine = self.nodes.entry((role, trail.identity)).or_insert_with(new);
        let list = if has_mac { &mut machine.macs } else { &mut machine.network.addresses };
        // A second list of the same nodes is on another network, or is a copy.
        if list.is_empty() {
            list.push(text.clone().shown_by(at));
        }
    }
}
