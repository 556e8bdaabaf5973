//! A machine that is given the Ignition file of another role.

use crate::finding::{Finding, Severity};
use crate::infer::{Install, RoleSource};
use crate::rules::grouped::{grouped, likewise};
use crate::rules::{Check, Checked, Rule};
use crate::site::boot::{BootEntry, role_named_by};
use crate::site::cluster::Role;
use crate::source::spelling::and_list;

pub const RULE: Rule = Rule {
    id: "boot/wrong-role",
    severity: Severity::Error,
    summary: "A machine boots the Ignition file of another role.",
    explanation: "The Ignition file alone decides what a machine becomes. A control plane machine that boots \
                  worker.ign waits for a cluster that cannot form without it. It is an error where the other files \
                  settle the role, or where master.ign itself asks for the worker config, and a warning where only a \
                  name or a menu title disagrees.",
    follows_from: &[],
    check: Check::Site(check),
};

fn check(install: &Install<'_>, findings: &mut Vec<Finding>) -> Checked {
    of_nodes(install, findings);
    findings.extend(
        install.site.boot_entries.iter().filter(|entry| entry.machine.is_none()).filter_map(|entry| mistitled(entry)),
    );
    for pointer in install.site.ignition_configs.iter().filter_map(|config| config.pointer.as_ref()) {
        let file = install.sources.file(pointer.span.file).name();
        if role_named_by(file).zip(role_named_by(&pointer.pool)).is_some_and(|(named, asked)| named != asked) {
            let message = format!("{file} asks the cluster for the {} config", pointer.pool);
            findings.push(
                Finding::error(message, pointer.span, "this decides the role")
                    .help("It is a copy of another role's file. Copy it again from the install folder."),
            );
        }
    }
    Ok(())
}

fn of_nodes(install: &Install<'_>, findings: &mut Vec<Finding>) {
    if install.site.boot_entries.is_empty() {
        return;
    }
    let by_machine = grouped(install.site.boot_entries.iter().filter_map(|&entry| Some((entry.machine?, entry))));
    let miscast = install.nodes.iter().filter_map(|node| {
        let fits = |role: Role| role == node.role() || (role == Role::Worker && node.role() == Role::Infra);
        let machines = node.machines.iter().filter(|machine| !machine.roles.is_empty());
        let entries = || machines.clone().filter_map(|machine| by_machine.get(&machine.span)).flatten();
        let file = entries().find(|entry| entry.role().is_some())?.ignition_file.as_ref()?;
        // The bootstrap machine is often installed again as a worker.
        let is_right = entries().filter_map(|entry| entry.role()).any(|role| fits(role.value));
        (!is_right).then_some(((node.role(), &file.value), (node, file.span)))
    });
    for ((role, file), nodes) in grouped(miscast) {
        let (first, span) = nodes[0];
        let source = first.role_source;
        let names = and_list(nodes.iter().map(|(node, _)| node));
        let message =
            format!("{names} should be {role} and {} {file}", if nodes.len() == 1 { "boots" } else { "boot" });
        let right = match role {
            Role::Bootstrap => "bootstrap.ign",
            Role::ControlPlane | Role::Etcd => "master.ign",
            Role::Arbiter => "arbiter.ign",
            Role::Worker | Role::Infra => "worker.ign",
        };
        let finding = Finding::new(
            Severity::error_if(
                source.value != RoleSource::Name || (role == Role::Bootstrap && !install.site.balancers.is_empty()),
            ),
            message,
            span,
            "this file decides what role the machine gets",
        )
        .label(source.span, format!("{first} is {role}: {}", source.value))
        .help(format!("The cluster waits for a {role} machine that never comes. Name {right} here."));
        findings.push(finding.labels(likewise(nodes.iter().map(|&(_, span)| span))));
    }
}

fn mistitled(entry: &BootEntry) -> Option<Finding> {
    let (title, file) = (entry.title.as_ref()?, entry.ignition_file.as_ref()?);
    let titled = role_named_by(title).filter(|&titled| entry.role().is_some_and(|role| role.value != titled))?;
    let finding =
        Finding::warning(format!("the entry `{title}` boots {}", file.value), file.span, "this decides the role");
    Some(finding.label(entry.span, format!("the title says {titled}")).help("Correct the file's name, or the title."))
}

#[cfg(test)]
mod tests {
    use super::RULE;
    use crate::rules::boot::fixtures::*;

    #[test]
    fn a_control_plane_machine_boots_the_worker_file() {
        pxe().replace(MENU, "master.ign", "worker.ign").errs(RULE.id, &["worker.ign", "Name master.ign"]);
        pxe().replace(MENU, "master.ign", "master-2.ign").is_quiet(RULE.id);
    }

    #[test]
    fn a_title_disagrees_with_its_file() {
        let menu = "label worker\nkernel k\nappend coreos.inst.install_dev=/dev/sda coreos.inst.ignition_url=http://10.40.0.2:8080/master.ign";
        pxe().write("pxelinux.cfg/default", menu).warns(RULE.id, &["`worker` boots master.ign"]);
    }

    #[test]
    fn a_pointer_asks_for_the_other_pool() {
        generated().replace("install/master.ign", "config/master", "config/worker").errs(RULE.id, &["master.ign asks"]);
    }
}
