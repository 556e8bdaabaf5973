use super::judge::Judge;
use crate::finding::Severity;
use crate::policy::installer::INSTALLER;
use crate::rules::{Check, Rule};
use crate::site::install_config::{Field, InstallConfig};

pub const RULE: Rule = Rule {
    id: "config/feature-gate",
    severity: Severity::Error,
    summary: "A feature gate is malformed, or a field needs one that is off.",
    explanation: "`featureGates` needs `featureSet: CustomNoUpgrade`, and each entry is `Name=true` or `Name=false`. Some \
        fields are previews in some releases, and are refused without a preview feature set. Such a cluster can \
        never be upgraded.",
    follows_from: &[],
    check: Check::Site(|install, findings| Judge::config(install, findings, check)),
};

const BOOLEANS: [&str; 12] = ["1", "t", "T", "TRUE", "true", "True", "0", "f", "F", "FALSE", "false", "False"];

fn check(judge: &mut Judge<'_>, config: &InstallConfig) {
    let (set, gates) = (config.at("featureSet"), config.at("featureGates"));
    if gates.is_set() && set.text_or("").is_some_and(|set| set != "CustomNoUpgrade") {
        judge.refuse(gates, "`featureGates` needs `featureSet: CustomNoUpgrade`", "Set that, or remove the gates.");
    }
    for gate in gates.items().filter(|gate| !gate.is_unknown()) {
        let text = gate.text().unwrap_or_default();
        if !text.split_once('=').is_some_and(|(_, value)| BOOLEANS.contains(&value)) {
            judge.refuse(gate, format!("the feature gate `{text}` is malformed"), "Write Name=true or Name=false.");
        }
    }
    if !set.is_missing() {
        return;
    }
    for gated in &INSTALLER.gated {
        let holds = judge.during(gated.releases);
        for path in gated.paths.iter().filter(|_| holds.ever()) {
            visit(config.root(), path, &mut |field| {
                let has_value = gated.value.as_ref().is_none_or(|value| field.is(value));
                if has_value && gated.more_than.is_none_or(|most| field.items().len() > most) {
                    let message = format!("this use of `{path}` is a preview in {}", gated.releases);
                    judge.refuse_if(holds, field, message, "Remove it, or set `featureSet: TechPreviewNoUpgrade`.");
                }
            });
        }
    }
}

/// Finds what is set at a dotted path, in every item of the lists on the way.
fn visit<'a>(from: Field<'a>, path: &'a str, found: &mut dyn FnMut(Field<'a>)) {
    let (key, rest) = path.split_once('.').unwrap_or((path, ""));
    match from.at(key) {
        field if !field.is_set() => {}
        field if rest.is_empty() => found(field),
        field => field.items().chain([field]).for_each(|next| visit(next, rest, found)),
    }
}

#[cfg(test)]
mod tests {
    use super::RULE;
    use crate::rules::config::edits::edited;

    #[test]
    fn each_fault_is_reported() {
        edited("upi-bind", "4.18", "", "featureGates: [A=true]\n").errs(RULE.id, &["CustomNoUpgrade"]);
        edited("upi-bind", "4.22", "", "osImageStream: rhel-10\n").errs(RULE.id, &["preview"]);
    }

    #[test]
    fn the_nearest_correct_input_passes() {
        edited("upi-bind", "4.22", "", "osImageStream: rhel-10\nfeatureSet: TechPreviewNoUpgrade\n").is_quiet(RULE.id);
    }
}
