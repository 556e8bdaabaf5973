use super::prerequisites::require_nodes;
use crate::finding::{Finding, Severity};
use crate::infer::{Hostname, Install, Node};
use crate::rules::grouped::{agreeing, grouped};
use crate::rules::{Check, Checked, Rule};
use crate::site::cluster::{Method, Role};
use crate::source::{Spanned, spelling};

pub const RULE: Rule = Rule {
    id: "dns/invalid-hostname",
    severity: Severity::Error,
    summary: "A node's host name is not one that Kubernetes accepts.",
    explanation: "A node's name has at most 63 characters, of lower-case letters, digits, `-` and `.`, begins and ends \
        with a letter or digit, and is not `localhost`. The node would never register, or the agent installer says \
        `Hostname ... is forbidden`. The kubelet converts capital letters to lower case, so only the agent installer \
        refuses them. Where the files do not show what names the node, an invalid name in DNS is a warning.",
    follows_from: &["dns/pointer-mismatch"],
    check: Check::Site(check),
};

const LONGEST: usize = 63;

fn check(install: &Install<'_>, findings: &mut Vec<Finding>) -> Checked {
    require_nodes(install)?;
    let faulty = install.present_nodes().filter_map(|node| {
        let (name, is_certain) = likely_name(node)?;
        let fault = fault(name.value)?;
        let is_tolerated = node.is(Role::Bootstrap)
            || (fault == CAPITALS && !install.method.is_agent() && install.method != Method::SingleNode);
        Some((fault, (name, is_certain && !is_tolerated)))
    });
    for (fault, names) in grouped(faulty) {
        let (first, _) = names[0];
        let listed = spelling::and_list(names.iter().map(|(name, _)| format!("`{}`", name.value)));
        let message = format!("{listed} {} valid as a node's host name", agreeing(&names, "is not", "are not"));
        findings.push(
            Finding::new(Severity::error_if(names.iter().any(|&(_, proven)| proven)), message, first.span, fault)
                .labels(names.iter().map(|(name, _)| (name.span, fault)))
                .help("The node would fall back to `localhost`, or fail to register. Use up to 63 lower-case letters, digits, `-` and `.`."),
        );
    }
    Ok(())
}

/// The node's name, and whether it is certain to take it.
fn likely_name<'n>(node: &'n Node<'_>) -> Option<(Spanned<&'n str>, bool)> {
    match &node.hostname {
        Hostname::Known { name, .. } => Some((name.as_ref().map(String::as_str), true)),
        Hostname::Missing => None,
        Hostname::Unknown => node.records.first().map(|record| (record.span.holding(&*record.name), false)),
    }
}

const CAPITALS: &str = "it has capital letters";

fn fault(name: &str) -> Option<&'static str> {
    let name = name.strip_suffix('.').unwrap_or(name);
    let is_label = |label: &str| {
        !label.is_empty()
            && !label.starts_with('-')
            && !label.ends_with('-')
            && label.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'-')
    };
    let (first, rest) = name.split_once('.').unwrap_or((name, "localdomain"));
    if name.contains('_') {
        Some("an underscore is not allowed")
    } else if !name.split('.').all(is_label) {
        Some("only letters, digits, and `-` between them are allowed")
    } else if name.len() > LONGEST {
        Some("it is longer than 63 characters")
    } else if matches!(first, "localhost" | "localhost4" | "localhost6") && rest.starts_with("localdomain") {
        Some("every machine is localhost to itself")
    } else {
        name.bytes().any(|byte| byte.is_ascii_uppercase()).then_some(CAPITALS)
    }
}

#[cfg(test)]
mod tests {
    use super::{RULE, fault};
    use crate::testing::Lab;

    fn masters_called(name: &str) -> Lab {
        Lab::dnsmasq().replace_all("dnsmasq.conf", "master", name).replace_all("cluster.hosts", "master", name)
    }

    #[test]
    fn underscores_on_all_masters_are_one_finding() {
        masters_called("lab_master_")
            .errs(RULE.id, &["`lab_master_0`, `lab_master_1` and `lab_master_2`", "underscore"]);
        masters_called("lab_master_").finds_only(&[RULE.id]);
        masters_called("lab-master-").is_clean();
    }

    #[test]
    fn the_limits_are_those_of_kubernetes() {
        assert_eq!(fault(&"a".repeat(63)), None);
        assert_eq!(fault("0node.example.test"), None);
        for name in [&"a".repeat(64), "-a", "a..b", "localhost.localdomain", "Master0", "nœud"] {
            assert!(fault(name).is_some(), "{name}");
        }
    }
}
