use super::judge::{Judge, refusal};
use crate::finding::Severity;
use crate::policy::installer::INSTALLER;
use crate::rules::{Check, Rule};
use crate::site::install_config::InstallConfig;
use crate::site::install_config::syntax::is_dns_name;

pub const RULE: Rule = Rule {
    id: "config/mirror-reference",
    severity: Severity::Error,
    summary: "A mirror or its source is not a repository name, or both lists of mirrors are used.",
    explanation: "Each is `host[:port]/path` with a lower-case path, or a bare host. A scheme, a tag, a digest, a final \
        slash or a wildcard is refused. From 4.14 `imageDigestSources` replaces `imageContentSources`, and only \
        one may be used.",
    follows_from: &[],
    check: Check::Site(|install, findings| Judge::config(install, findings, check)),
};

fn check(judge: &mut Judge<'_>, config: &InstallConfig) {
    let (former, present) = (config.at("imageContentSources"), config.at("imageDigestSources"));
    if former.is_set() && present.is_set() {
        let message = "both `imageContentSources` and `imageDigestSources` are set";
        let finding = refusal(message, former.key, "the former key", "Move its entries to `imageDigestSources`.");
        judge.report_in(INSTALLER.releases.digest_sources, finding.label(present.key, "the present one"));
    }
    for entry in config.mirrors() {
        for field in entry.at("mirrors").items().chain([entry.at("source")]) {
            let Some(text) = field.text_or("") else { continue };
            if let Some(fault) = fault_of(text) {
                judge.refuse(field, format!("the repository `{text}` {fault}"), "Write it as host[:port]/path.");
            }
        }
        if entry.at("sourcePolicy").is_set() && entry.at("mirrors").is_missing() {
            judge.refuse(entry.at("sourcePolicy"), "`sourcePolicy` is set without a mirror", "Add one, or remove it.");
        }
    }
}

fn fault_of(text: &str) -> Option<&'static str> {
    let Some((registry, path)) = text.split_once('/') else { return bare_fault(text) };
    let (host, port) = registry.split_once(':').map_or((registry, None), |(host, port)| (host, Some(port)));
    let is_port = |port: &str| !port.is_empty() && port.bytes().all(|byte| byte.is_ascii_digit());
    Some(match path {
        _ if text.contains("://") => "has a URL scheme",
        _ if !registry.contains(['.', ':']) && registry != "localhost" => "names no registry",
        _ if !is_dns_name(&host.to_ascii_lowercase()) || !port.is_none_or(is_port) => "has a malformed registry",
        _ if path.contains([':', '@']) => "has a tag or a digest",
        _ if path.is_empty() || path.ends_with('/') => "ends in a slash",
        _ if path.contains(|c: char| c.is_ascii_uppercase()) => "has upper-case letters in its path",
        _ if !path.split('/').all(is_component) => "has a malformed path",
        _ if registry == "docker.io" && !path.contains('/') => "lacks `library/`",
        _ => return None,
    })
}

/// A bare `host:port` is parsed as an image with a tag, so any word may stand for the port.
fn bare_fault(text: &str) -> Option<&'static str> {
    let (host, tag) = text.split_once(':').unwrap_or((text, "0"));
    let is_word = |c: char| c.is_ascii_alphanumeric() || c == '_';
    let is_tag = tag.starts_with(is_word) && tag.chars().all(|c| is_word(c) || matches!(c, '.' | '-'));
    (!is_dns_name(host) || !is_component(host) || !is_tag).then_some("is neither a host nor a path in a registry")
}

/// Lower-case words, joined by a dot, one or two underscores, or hyphens.
fn is_component(text: &str) -> bool {
    let is_plain = |c: char| c.is_ascii_lowercase() || c.is_ascii_digit();
    let joins = |mark: &str| matches!(mark, "." | "_" | "__") || mark.bytes().all(|byte| byte == b'-');
    text.starts_with(is_plain) && text.ends_with(is_plain) && text.split(is_plain).all(joins)
}

#[cfg(test)]
mod tests {
    use super::RULE;
    use crate::rules::config::edits::edited;

    #[test]
    fn each_fault_is_reported() {
        edited("upi-bind", "4.18", "", "imageDigestSources: [{source: quay.io/a/b, mirrors: [\"m.test/a:4\"]}]\n")
            .errs(RULE.id, &["tag"]);
        edited("upi-bind", "4.18", "", "imageDigestSources: [{source: quay.io/a/b, mirrors: [\"ocp/release\"]}]\n")
            .errs(RULE.id, &["no registry"]);
    }

    #[test]
    fn the_nearest_correct_input_passes() {
        edited(
            "upi-bind",
            "4.18",
            "",
            "imageDigestSources: [{source: quay.io/a/b, mirrors: [\"M.test:5000/a__b\"]}]\n",
        )
        .is_quiet(RULE.id);
        edited("upi-bind", "4.18", "", "imageDigestSources: [{source: quay.io/a/b, mirrors: [\"m.test:5000\"]}]\n")
            .is_quiet(RULE.id);
    }
}
