//! A time source whose name leads nowhere.

use crate::finding::{Finding, Severity};
use crate::infer::Install;
use crate::rules::grouped::{grouped, likewise};
use crate::rules::{Check, Checked, Rule};

pub const RULE: Rule = Rule {
    id: "boot/unresolved-time-source",
    severity: Severity::Warning,
    summary: "The name of a time source does not resolve.",
    explanation: "chronyd keeps trying in silence, and unless another source answers the node's clock drifts. \
                  Correct the name or add its record.",
    follows_from: &["config/agent-invalid-value"],
    check: Check::Site(check),
};

fn check(install: &Install<'_>, findings: &mut Vec<Finding>) -> Checked {
    let sources = install.site.time_sources();
    let names = sources.iter().filter_map(|source| {
        Some((source.host.value.as_ref()?.name().filter(|name| name.contains('.'))?, source.host.span))
    });
    let mut doubt = None;
    for (name, spans) in grouped(names) {
        let answer = install.dns.addresses(name);
        doubt = doubt.or_else(|| answer.doubt());
        findings.extend(answer.absence().map(|absence| {
            Finding::warning(format!("the time source {name} does not resolve"), spans[0], "it is named here")
                .label(absence, "the name server has no such name")
                .labels(likewise(spans.iter().copied()))
                .help("chronyd never reaches it. Correct the name, or add its record.")
        }));
    }
    doubt.map_or(Ok(()), |reason| Err(reason.into()))
}

#[cfg(test)]
mod tests {
    use super::RULE;
    use crate::rules::boot::fixtures::*;

    #[test]
    fn a_name_is_reported_once_wherever_it_stands() {
        let lab = disconnected().drop_lines("dnsmasq.conf", "time.acme.test");
        lab.warns(RULE.id, &["time.acme.test", "agent-config.yaml", MASTER_TIME]);
        lab.finds_only(&[RULE.id]);
        disconnected()
            .replace("agent-config.yaml", "time.acme.test", "time.corp.test")
            .abstains(RULE.id, "the name is left to another name server");
    }
}
