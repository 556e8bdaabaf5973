use super::judge::{Judge, refusal};
use crate::finding::Severity;
use crate::rules::{Check, Rule};
use crate::site::install_config::InstallConfig;

pub const RULE: Rule = Rule {
    id: "config/trust-bundle",
    severity: Severity::Error,
    summary: "The installer cannot parse additionalTrustBundle.",
    explanation: "Every PEM block in it must be a certificate, and nothing may follow the last END line, not even a blank \
        line. Text before and between the blocks is passed over.",
    follows_from: &[],
    check: Check::Site(|install, findings| Judge::config(install, findings, check)),
};

fn check(judge: &mut Judge<'_>, config: &InstallConfig) {
    let Some(bundle) = judge.cluster.trust_bundle.as_ref().and_then(|bundle| bundle.value.as_ref()) else { return };
    if bundle.has_placeholder() {
        return;
    }
    let key = config.at("additionalTrustBundle").key;
    let unparsed = bundle.faults.iter().find(|fault| fault.kind.fails_to_parse());
    let unseen =
        || bundle.faults.iter().find(|fault| bundle.rest.is_some_and(|rest| fault.span.start() >= rest.start()));
    let finding = match (unparsed.or_else(unseen), bundle.rest) {
        (Some(fault), _) => refusal(
            format!("a block of additionalTrustBundle {}", fault.kind),
            fault.span,
            "this block",
            fault.kind.remedy(),
        ),
        (None, Some(_)) if bundle.certificates.is_empty() => {
            let remedy = "Write `additionalTrustBundle: |` and the PEM text below it, indented alike.";
            refusal("additionalTrustBundle holds no PEM certificate", key, "invalid block", remedy)
        }
        (None, Some(rest)) => {
            let message = "text or a blank line follows the last certificate of additionalTrustBundle";
            refusal(
                message,
                rest,
                "invalid block",
                "End the value with the END line; `|` drops blank lines, `|+` keeps them.",
            )
        }
        (None, None) => return,
    };
    judge.report(finding.label(key, "in this bundle"));
}
