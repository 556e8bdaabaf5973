use base64::Engine;
use base64::engine::general_purpose::STANDARD;

use super::validator::{Validator, refusal};
use crate::finding::{Finding, Severity};
use crate::policy::installer::INSTALLER;
use crate::rules::{Check, Rule};
use crate::site::install_config::InstallConfig;

pub const RULE: Rule = Rule {
    id: "config/trust-bundle",
    severity: Severity::Error,
    summary: "The installer cannot parse additionalTrustBundle.",
    explanation: "Every PEM block in it must be a certificate, and nothing may follow the last END line, not even a \
        blank line. Text before and between the blocks is ignored. A certificate with a negative serial number is a \
        warning from 4.19.",
    follows_from: &[],
    check: Check::Site(|install, findings| Validator::config(install, findings, check)),
};

fn check(validator: &mut Validator<'_>, config: &InstallConfig) {
    let Some(bundle) = validator.cluster.trust_bundle.as_ref().and_then(|bundle| bundle.value.as_ref()) else { return };
    let field = config.at("additionalTrustBundle");
    let key = field.key;
    if bundle.has_placeholder() {
        // Data too short for a certificate may stand in for one, but nothing marks it as left for later.
        let data: String = field.text().unwrap_or_default().lines().filter(|line| !line.contains("-----")).collect();
        if !data.is_empty() && STANDARD.decode(data).is_ok() {
            let remedy = "Paste the whole certificate.";
            validator.report(refusal(
                "a block of additionalTrustBundle is not a certificate",
                key,
                "too short",
                remedy,
            ));
        }
        return;
    }
    for certificate in bundle.certificates.iter().filter(|certificate| certificate.has_negative_serial) {
        let message = "a certificate of additionalTrustBundle has a negative serial number";
        let finding = Finding::warning(message, certificate.span, "this certificate").help(
            "Go no longer parses such a certificate, so openshift-install is likely to refuse the file with \
             `x509: negative serial number`. Remove it, or have it issued again.",
        );
        validator.report_in(INSTALLER.releases.negative_serials, finding);
    }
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
    validator.report(finding.label(key, "in this bundle"));
}

#[cfg(test)]
mod tests {
    use super::RULE;
    use crate::rules::config::edits::edited;

    #[test]
    fn each_fault_is_reported() {
        let short =
            "additionalTrustBundle: |\n  -----BEGIN CERTIFICATE-----\n  c2hvcnQ=\n  -----END CERTIFICATE-----\n";
        edited("upi-bind", "4.18", "", short).errs(RULE.id, &["certificate"]);
        edited("upi-bind", "4.18", "", "additionalTrustBundle: ca.pem\n").errs(RULE.id, &["no PEM"]);
    }

    #[test]
    fn the_nearest_correct_input_passes() {
        edited(
            "upi-bind",
            "4.18",
            "",
            "additionalTrustBundle: |\n  -----BEGIN CERTIFICATE-----\n  <the CA>\n  -----END CERTIFICATE-----\n",
        )
        .is_quiet(RULE.id);
    }

    #[test]
    fn a_block_of_one_letter_is_left_for_later() {
        let body = "Z".repeat(64);
        let bundle =
            format!("additionalTrustBundle: |\n  -----BEGIN CERTIFICATE-----\n  {body}\n  -----END CERTIFICATE-----\n");
        let lab = edited("upi-bind", "4.18", "", &bundle);
        lab.is_quiet(RULE.id);
        lab.warns("config/placeholder", &["additionalTrustBundle"]);
    }

    #[test]
    fn a_negative_serial_number_is_too_much_for_later_installers() {
        use base64::Engine;
        const SERIAL: [u8; 4] = [0x51, 0x52, 0x53, 0x54];
        let ca = crate::testing::certificates::ca("Root").with(|it| it.serial_number = Some(SERIAL.to_vec().into()));
        let der = ca.self_signed().der();
        let with = |first: u8, release| {
            let mut changed = der.clone();
            changed[der.windows(4).position(|bytes| bytes == SERIAL).unwrap()] = first;
            let data = super::STANDARD.encode(changed);
            let pem = format!("-----BEGIN CERTIFICATE-----\n  {data}\n  -----END CERTIFICATE-----");
            edited("upi-bind", release, "", &format!("additionalTrustBundle: |\n  {pem}\n"))
        };
        with(0xD1, "4.19").warns(RULE.id, &["negative serial"]);
        with(0xD1, "4.18").is_quiet(RULE.id);
        with(0x51, "4.19").is_quiet(RULE.id);
    }

    #[test]
    fn nothing_follows_the_last_certificate() {
        let pem = crate::testing::certificates::ca("Root").self_signed().pem().trim_end().replace('\n', "\n  ");
        let with = |tail| edited("upi-bind", "4.18", "", &format!("additionalTrustBundle: |\n  {pem}\n{tail}"));
        with("  our root\n").errs(RULE.id, &["follows the last certificate"]);
        with("").is_quiet(RULE.id);
    }
}
