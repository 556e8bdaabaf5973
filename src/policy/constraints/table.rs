//! The built-in rows. Each is parsed when a site first needs it, since most sites need few.

use std::sync::{LazyLock, OnceLock};

use rustc_hash::FxHashMap;

use super::row::Constraint;
use crate::policy::built_in;

pub const FILES: [&str; 9] = [
    include_str!("../../../policies/constraints/install-config.toml"),
    include_str!("../../../policies/constraints/baremetal.toml"),
    include_str!("../../../policies/constraints/vsphere.toml"),
    include_str!("../../../policies/constraints/providers.toml"),
    include_str!("../../../policies/constraints/previews.toml"),
    include_str!("../../../policies/constraints/agent.toml"),
    include_str!("../../../policies/constraints/machines.toml"),
    include_str!("../../../policies/constraints/reported.toml"),
    include_str!("../../../policies/constraints/openshift-ansible.toml"),
];

struct LazyRow {
    topic: Option<&'static str>,
    text: &'static str,
    parsed: OnceLock<Box<Constraint>>,
}

static BY_RULE: LazyLock<FxHashMap<&str, Vec<LazyRow>>> = LazyLock::new(|| {
    let mut by_rule = FxHashMap::<_, Vec<_>>::default();
    for text in FILES.iter().flat_map(|file| file.split("[[constraint]]").skip(1)) {
        let value = |opening| text.lines().find_map(|line| line.strip_prefix(opening)?.strip_suffix('"'));
        let row = LazyRow { topic: value("for = \""), text, parsed: OnceLock::new() };
        by_rule.entry(value("rule = \"").unwrap_or_default()).or_default().push(row);
    }
    by_rule
});

/// The rows of a rule whose `for` is wanted, in the order of the files.
pub fn rows(rule: &str, is_wanted: impl Fn(Option<&str>) -> bool) -> Vec<&'static Constraint> {
    let wanted = BY_RULE.get(rule).into_iter().flatten().filter(|row| is_wanted(row.topic));
    wanted.map(|row| &**row.parsed.get_or_init(|| built_in(row.text))).collect()
}
