//! Whether a release's values describe a site, or are only defaults that wait for one.

use std::net::IpAddr;

use rustc_hash::FxHashSet;

use super::template::Machine;
use crate::expand::value::Value;
use crate::source::placeholder;
use crate::source::secrets::names::is_secret_name;

/// The words in the names that charts give to their lists of machines.
const MACHINE_LISTS: [&str; 4] = ["host", "node", "master", "controlplane"];
/// Even a site in a cloud, which has no addresses to give, leaves some optional values empty.
const BLANKS_ALLOWED: usize = 4;

pub struct Filling {
    /// The values that `-e` could supply.
    pub missing: Vec<String>,
    pub is_site: bool,
    /// None if the chart has no list of them.
    pub has_machines: Option<bool>,
}

impl Filling {
    /// `unnamed` is what the templates showed of `.Release` without its being known.
    ///
    /// A chart's own values must give as many addresses as they leave blanks, and fill its list of machines.
    pub fn of(machine: &Machine<'_, '_>, values: &Value, unnamed: &[&str], is_own: bool) -> Self {
        let (mut addresses, mut stand_ins, mut left) = (0, unnamed.len(), vec![("", values)]);
        while let Some((key, value)) = left.pop() {
            left.extend(value.entries().map(|entry| (entry.key.as_str(), &entry.value)));
            left.extend(value.items().iter().map(|item| (key, item)));
            let text = value.as_str().unwrap_or_default();
            let is_mac = text.len() == 17 && text.matches(':').count() == 5;
            addresses += usize::from(is_mac || text.parse::<IpAddr>().is_ok());
            stand_ins += usize::from((text.starts_with('<') || placeholder::is_blanked(text)) && !is_secret(key));
        }
        let is_of_machines =
            |name: &str| name.ends_with('s') && MACHINE_LISTS.iter().any(|word| name.to_lowercase().contains(word));
        let lists = || machine.ranges.iter().filter(|(name, _)| is_of_machines(name));
        let has_machines = lists().map(|(_, &length)| length > 0).max();
        let names: FxHashSet<&str> = machine.blanks.iter().map(|blank| blank.name.as_str()).collect();
        let blanks = names.iter().filter(|name| !is_secret(name)).count();
        let is_empty = has_machines == Some(false);
        let is_site = match is_own {
            true => !is_empty && blanks + stand_ins + machine.failures.len().min(1) <= addresses,
            false => blanks <= addresses + BLANKS_ALLOWED && (!is_empty || addresses > 0),
        };
        let settable = machine.blanks.iter().filter(|blank| blank.is_settable).map(|blank| blank.name.as_str());
        let unlisted = lists().filter(|_| is_empty && !is_site).map(|(name, _)| *name);
        let missing: FxHashSet<&str> = settable.chain(unlisted).chain(unnamed.iter().copied()).collect();
        Self { missing: missing.into_iter().map(str::to_owned).collect(), is_site, has_machines }
    }
}

/// Nobody keeps these in a repository, so their lack says nothing.
fn is_secret(path: &str) -> bool {
    let path = path.to_lowercase();
    is_secret_name(&path) || ["secret", "ssh", "user", "cert", "key"].iter().any(|word| path.contains(word))
}
