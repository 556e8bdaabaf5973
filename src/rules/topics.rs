//! Subjects whose rules lie in several families, or in part of one. A selector may name a topic.

pub struct Topic {
    pub name: &'static str,
    pub summary: &'static str,
    pub rules: &'static [&'static str],
}

pub const TOPICS: &[Topic] = &[
    Topic {
        name: "fleet",
        summary: "The resources of ACM and ZTP, and conflicts between the clusters of a fleet.",
        rules: &[
            "address/bmc-in-two-clusters",
            "address/cluster-name-taken",
            "address/in-two-clusters",
            "address/mac-in-two-clusters",
            "address/unlike-fleet",
            "inventory/bmc-address",
            "inventory/boot-mac-not-listed",
            "inventory/control-plane-size",
            "inventory/dangling-reference",
            "inventory/host-count",
            "inventory/namespace-mismatch",
            "inventory/site-config-retired",
            "inventory/unused-network-config",
            "inventory/vips",
        ],
    },
    Topic {
        name: "mirror",
        summary: "The mirror registry of a disconnected site.",
        rules: &[
            "boot/catalog-of-other-release",
            "boot/mirror-incomplete",
            "boot/mirror-path",
            "boot/mirror-unsigned",
            "boot/mirror-unused",
            "boot/release-not-mirrored",
            "config/mirror-reference",
            "config/mirror-without-login",
        ],
    },
    Topic {
        name: "time",
        summary: "Clocks and their sources.",
        rules: &["boot/no-time-source", "boot/unresolved-time-source", "host/clock", "host/time-source"],
    },
];

/// The topics that a rule belongs to.
pub fn of(rule: &str) -> impl Iterator<Item = &'static str> {
    TOPICS.iter().filter(move |topic| topic.rules.contains(&rule)).map(|topic| topic.name)
}

#[cfg(test)]
mod tests {
    use super::TOPICS;
    use crate::rules;

    #[test]
    fn topics_name_real_rules_and_no_family() {
        for topic in TOPICS {
            assert!(topic.rules.iter().all(|id| rules::find(id).is_some()), "{}", topic.name);
            assert!(rules::all().all(|rule| !rule.id.starts_with(&format!("{}/", topic.name))));
        }
    }
}
