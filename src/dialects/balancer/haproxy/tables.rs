//! The rules that need a stick table.

use rustc_hash::FxHashSet;

use super::complaints::Complaints;
use super::proxy::Proxy;
use crate::formats::haproxy::Word;

/// Each `stick` rule needs a table: that of its own section, or of the one that it names.
pub(super) fn check_rules(proxies: &[Proxy<'_>], is_whole: bool, complaints: &mut Complaints<'_>) {
    let may_have_table = |proxy: &&Proxy<'_>| proxy.has_table || proxy.settings.gap.is_some();
    let tables: FxHashSet<&str> = proxies.iter().filter(may_have_table).map(|proxy| proxy.name).collect();
    for proxy in proxies.iter().filter(|proxy| proxy.settings.disabled.is_none() && proxy.kind.has_servers()) {
        for rule in &proxy.stick_rules {
            let named: Option<&Word<'_>> = rule.words.get(4).filter(|_| rule.text(3) == "table");
            let section = match named {
                _ if rule.words.iter().any(Word::is_marked) => continue,
                // `peers/name` is a table of a `peers` section.
                Some(name) if !is_whole || name.text.contains('/') => continue,
                Some(name) => &*name.text,
                None => proxy.name,
            };
            if !tables.contains(section) {
                let message = format!("a `stick` rule needs a `stick-table` in `{section}`, which has none");
                let remedy = "Add `stick-table type ip size 10k`, or remove the rule.";
                complaints.refuse("haproxy/no-stick-table", message, rule.span(), "no table", remedy);
            }
        }
    }
}
