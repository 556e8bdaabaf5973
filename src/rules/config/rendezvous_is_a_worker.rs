//! The host that runs the install must join the control plane.

use super::agent::{REFUSAL, config, hosts};
use crate::finding::{Finding, Severity};
use crate::infer::Install;
use crate::policy::agent::AGENT;
use crate::rules::{Check, Checked, Rule};
use crate::site::cluster::Role;

pub const RULE: Rule = Rule {
    id: "config/rendezvous-is-a-worker",
    severity: Severity::Error,
    summary: "`rendezvousIP` is the static address of a worker.",
    explanation: "The rendezvous host bootstraps the cluster and then joins its control plane. The installer refuses a \
        worker there from 4.15; before that it is a warning.",
    follows_from: &[],
    check: Check::Site(check),
};

fn check(install: &Install<'_>, findings: &mut Vec<Finding>) -> Checked {
    let Some(config) = config(install) else { return Ok(()) };
    let Some(rendezvous) = config.at("rendezvousIP").address().into_known() else { return Ok(()) };
    for host in hosts(install, config) {
        if let Some(role) = host.roles.first().filter(|role| role.value == Role::Worker)
            && let Some(address) = host.addresses().find(|address| address.value.ip() == rendezvous.value)
        {
            let severity = Severity::error_if(install.is_release(AGENT.checks.worker_rendezvous).always());
            let finding = Finding::new(
                severity,
                format!("the rendezvousIP {} is a worker's address", rendezvous.value),
                rendezvous.span,
                "this must be a control plane host",
            );
            let finding = finding.label(address.span, "this host has it").label(role.span, "and is a worker");
            findings.push(finding.help(format!("{REFUSAL} Write the address of a control plane host.")));
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::RULE;
    use crate::rules::config::agent::changed;

    #[test]
    fn a_worker_cannot_run_the_install() {
        let lab = changed("role: master", "role: worker");
        lab.errs(RULE.id, &["10.44.0.11", "worker"]);
        lab.clone().release("4.14").warns(RULE.id, &["10.44.0.11"]);
        lab.replace("agent-config.yaml", "IP: 10.44.0.11", "IP: 10.44.0.12").is_quiet(RULE.id);
    }
}
