use super::validator::{Validator, refusal};
use crate::finding::Severity;
use crate::policy::installer::INSTALLER;
use crate::rules::{Check, Rule};
use crate::site::install_config::{Field, InstallConfig};

pub const RULE: Rule = Rule {
    id: "config/machine-pool",
    severity: Severity::Error,
    summary: "A machine pool has a name, size or architecture that the installer refuses.",
    explanation: "The control plane needs at least one replica. A compute pool must be called `worker`, or `edge` on \
        AWS, and must have the architecture of the control plane on most platforms. `diskSetup` needs the block that \
        its type names. On AWS, Azure and GCP, the name of an instance type shows its architecture and whether it is \
        too small.",
    follows_from: &[],
    check: Check::Site(|install, findings| Validator::config(install, findings, check)),
};

fn check(validator: &mut Validator<'_>, config: &InstallConfig) {
    for pool in config.at("compute").items() {
        architecture(validator, config.at("controlPlane.architecture"), pool.at("architecture"));
    }
}

fn architecture(validator: &mut Validator<'_>, control_plane: Field<'_>, compute: Field<'_>) {
    let (Some(ours), Some(theirs)) = (control_plane.text_or("amd64"), compute.text_or("amd64")) else { return };
    if ours == theirs {
        return;
    }
    let mut holds = validator.lacks(&INSTALLER.platforms.mixed_architectures);
    if (ours, theirs) == ("amd64", "arm64") {
        holds = holds.min(validator.lacks(&INSTALLER.platforms.arm_workers));
    }
    let message = format!("the workers are {theirs} and the control plane is {ours}");
    let remedy = "Give both the same `architecture`; if that is left out, it is that of the installer, normally amd64.";
    let finding = refusal(message, compute.span(), theirs, remedy).label(control_plane.span(), ours);
    validator.report_if(holds, finding);
}

#[cfg(test)]
mod tests {
    use super::RULE;
    use crate::rules::config::edits::edited;

    #[test]
    fn each_fault_is_reported() {
        edited("upi-bind", "4.18", "name: worker", "name: infra").errs(RULE.id, &["infra"]);
        edited("cloud-aws", "4.16", "name: worker", "name: worker\n    architecture: arm64").errs(RULE.id, &["arm64"]);
    }

    #[test]
    fn the_nearest_correct_input_passes() {
        edited("cloud-aws", "4.17", "name: worker", "name: worker\n    architecture: arm64").is_quiet(RULE.id);
    }
}
