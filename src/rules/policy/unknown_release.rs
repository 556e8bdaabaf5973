use crate::finding::{Finding, Severity};
use crate::infer::Install;
use crate::policy::releases::KNOWN;
use crate::rules::{Check, Checked, Rule};

pub const RULE: Rule = Rule {
    id: "policy/unknown-release",
    severity: Severity::Note,
    summary: "The release is newer or older than those that preshift knows.",
    explanation: "The files are judged as for the nearest known release. Whatever the other release added or \
        removed is not checked, and a key that is new in it is reported as unknown.",
    follows_from: &[],
    check: Check::Site(check),
};

fn check(install: &Install<'_>, findings: &mut Vec<Finding>) -> Checked {
    let Some(release) = install.releases.named.filter(|release| KNOWN.nearest(release.version) != release.version)
    else {
        return Ok(());
    };
    let message = format!("release {release} is not known, so it is judged as {}", KNOWN.nearest(release.version));
    findings.push(Finding::note(message, install.span, "this site").help("A later preshift may know more about it."));
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::RULE;
    use crate::testing::Lab;

    #[test]
    fn a_future_release_is_accepted_with_a_note() {
        let lab = Lab::dnsmasq().release("7.2");
        lab.notes(RULE.id, &["7.2 is not known", "as 5.0"]);
        lab.is_clean();
        Lab::dnsmasq().release("4.24").notes(RULE.id, &["as 4.23"]);
        Lab::dnsmasq().release("4.23").is_quiet(RULE.id);
        Lab::dnsmasq().release("5.0").is_quiet(RULE.id);
    }
}
