use super::judge::{Judge, refusal};
use crate::finding::Severity;
use crate::policy::installer::INSTALLER;
use crate::policy::releases::Holds;
use crate::rules::{Check, Rule};
use crate::site::install_config::{Field, InstallConfig};

pub const RULE: Rule = Rule {
    id: "config/machine-pool",
    severity: Severity::Error,
    summary: "A machine pool has a name, size or architecture that the installer refuses.",
    explanation: "The control plane needs a replica. A compute pool is called `worker`, or `edge` on AWS, and has the \
        architecture of the control plane on most platforms. `diskSetup` needs the block that its type names.",
    follows_from: &[],
    check: Check::Site(|install, findings| Judge::config(install, findings, check)),
};

const LONGEST_DISK_ID: usize = 12;

fn check(judge: &mut Judge<'_>, config: &InstallConfig) {
    let replicas = config.at("controlPlane.replicas");
    if replicas.integer() == Some(0) {
        judge.refuse(replicas, "the control plane has 0 replicas", "Write 3, or 1 for a single node.");
    }
    let compute = config.at("compute");
    for pool in compute.items() {
        let name = pool.at("name");
        let is_edge = name.is("edge") && !judge.lacks(&INSTALLER.platforms.edge_pool).ever();
        if name.text_or("").is_some_and(|name| name != "worker") && !is_edge {
            let message = format!("a compute pool is called `{}`", name.text().unwrap_or_default());
            judge.refuse(name, message, "Write `name: worker`; other pools are made after the install.");
        }
        architecture(judge, config.at("controlPlane.architecture"), pool.at("architecture"));
        disks(judge, pool, false);
    }
    judge.require_unique(Holds::Always, "pool name", compute.items().map(|pool| pool.at("name")));
    disks(judge, config.at("controlPlane"), true);
}

fn architecture(judge: &mut Judge<'_>, control_plane: Field<'_>, compute: Field<'_>) {
    let (Some(ours), Some(theirs)) = (control_plane.text_or("amd64"), compute.text_or("amd64")) else { return };
    if ours == theirs {
        return;
    }
    let mut holds = judge.lacks(&INSTALLER.platforms.mixed_architectures);
    if (ours, theirs) == ("amd64", "arm64") {
        holds = holds.min(judge.lacks(&INSTALLER.platforms.arm_workers));
    }
    let message = format!("the workers are {theirs} and the control plane is {ours}");
    let remedy = "Give both the same `architecture`; left out, it is that of the installer, normally amd64.";
    let finding = refusal(message, compute.span(), theirs, remedy).label(control_plane.span(), ours);
    judge.report_if(holds, finding);
}

fn disks(judge: &mut Judge<'_>, pool: Field<'_>, is_control_plane: bool) {
    let disks = pool.at("diskSetup").items();
    for disk in disks.clone() {
        let kind = disk.at("type");
        let Some(name) = kind.text() else { continue };
        judge.require(disk, "a `diskSetup` entry", &[if name == "user-defined" { "userDefined" } else { name }]);
        if name == "etcd" && !is_control_plane {
            judge.refuse(kind, "a compute pool has an etcd disk", "Only the control plane runs etcd.");
        }
        let id = disk.at("userDefined.platformDiskID");
        if id.text().is_some_and(|id| id.len() > LONGEST_DISK_ID) {
            judge.refuse(id, "`platformDiskID` is too long", format!("Use at most {LONGEST_DISK_ID} characters."));
        }
    }
    judge.require_unique(
        Holds::Always,
        "disk type",
        disks.map(|disk| disk.at("type")).filter(|kind| !kind.is("user-defined")),
    );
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
