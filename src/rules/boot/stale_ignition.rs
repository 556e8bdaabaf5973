//! Ignition files that are too old to install from.

use super::install_folder::START_AFRESH;
use crate::finding::{Finding, Severity};
use crate::infer::Install;
use crate::policy::boot::BOOT;
use crate::rules::grouped::likewise;
use crate::rules::{Check, Checked, Rule};
use crate::site::boot::role_named_by;
use crate::site::cluster::Role;
use crate::source::spelling::count;

pub const RULE: Rule = Rule {
    id: "boot/stale-ignition",
    severity: Severity::Error,
    summary: "The certificates in the install folder have expired, or soon will.",
    explanation: "The certificates in bootstrap.ign last 24 hours, and the files should be used within 12. Later the \
                  install stalls with `x509: certificate has expired or is not yet valid`. Running the installer \
                  again in the same folder does not help, since its hidden state file keeps the certificates. \
                  Nothing is reported with `--phase running`.",
    follows_from: &[],
    check: Check::Site(check),
};

fn check(install: &Install<'_>, findings: &mut Vec<Finding>) -> Checked {
    if install.is_running() {
        return Ok(());
    }
    let configs = install.site.ignition_configs.iter().filter_map(|config| config.first_to_expire.as_ref());
    let states = install.site.installer_states.iter().filter_map(|state| state.first_to_expire.as_ref());
    let certificates: Vec<_> = configs.chain(states).collect();
    let Some(first) = certificates.iter().min_by_key(|certificate| certificate.value.not_after.unix_timestamp() / 3600)
    else {
        findings.extend(old_pointer(install));
        return Ok(());
    };
    let file = install.sources.file(first.span.file).name();
    let (left, age) = (first.value.not_after - install.now, install.now - first.value.not_before);
    let margin = time::Duration::hours(BOOT.certificate_hours - BOOT.use_within_hours);
    let (severity, message) = if left.is_negative() {
        (Severity::Error, format!("the certificates in {file} expired {} ago", length(-left)))
    } else if left < margin {
        (
            Severity::Warning,
            format!("the certificates in {file} are {} old, and expire in {}", length(age), length(left)),
        )
    } else if age.is_negative() {
        let message = format!("the certificates in {file} are not valid for another {}", length(-age));
        let help = "A node would log `x509: certificate has expired or is not yet valid`. Check the clock of the machine that made the files.";
        findings.push(Finding::warning(message, first.span, "made in the future").help(help));
        return Ok(());
    } else {
        return Ok(());
    };
    let name = first.value.common_name.as_deref().unwrap_or("this certificate");
    let others = certificates.iter().filter(|other| other.value.not_after - install.now < margin);
    let finding = Finding::new(
        severity,
        message,
        first.span,
        format!("{name} lasts {}", length(first.value.not_after - first.value.not_before)),
    );
    findings.push(finding.labels(likewise(others.map(|other| other.span))).help(help()));
    Ok(())
}

fn help() -> String {
    format!(
        "Use Ignition files within {} hours, or the install stalls with `x509: certificate has expired or is not yet valid`. \
         {START_AFRESH} If the cluster is already installed, pass `--phase running`.",
        BOOT.use_within_hours
    )
}

/// Without bootstrap.ign, the root CA still shows when the files were made. worker.ign is kept to add nodes.
fn old_pointer(install: &Install<'_>) -> Option<Finding> {
    let is_master = |pool: &str| role_named_by(pool) == Some(Role::ControlPlane);
    let mut configs = install.site.ignition_configs.iter();
    let config = configs.find(|config| config.pointer.as_ref().is_some_and(|pointer| is_master(&pointer.pool)))?;
    let root = config.root_cas.iter().max_by_key(|root| root.value.not_before)?;
    let age = install.now - root.value.not_before;
    (age.whole_hours() >= BOOT.certificate_hours).then(|| {
        let file = install.sources.file(root.span.file).name();
        let message =
            format!("{file} was made {} ago, so the certificates of its bootstrap.ign have expired", length(age));
        Finding::warning(message, root.span, "the root CA is that old").help(help())
    })
}

fn length(duration: time::Duration) -> String {
    let (number, unit) = match duration.whole_hours() {
        0 => (duration.whole_minutes(), "minute"),
        hours @ ..72 => (hours, "hour"),
        _ => (duration.whole_days(), "day"),
    };
    count(usize::try_from(number).unwrap_or_default(), unit)
}

#[cfg(test)]
mod tests {
    use super::RULE;
    use crate::rules::boot::fixtures::*;

    use crate::settings::Phase;

    #[test]
    fn the_files_age_from_fresh_to_expired() {
        generated().hours_later(10).is_quiet(RULE.id);
        generated().hours_later(13).warns(RULE.id, &["14 hours old", "expire in 10 hours"]);
        generated().hours_later(25).errs(RULE.id, &["expired 2 hours ago", "kubelet-signer"]);
        generated().hours_later(-5).warns(RULE.id, &["clock"]);
        generated().hours_later(25).phase(Phase::Running).is_quiet(RULE.id);
    }

    #[test]
    fn the_state_shares_the_finding() {
        let lab = generated().write("install/.openshift_install_state.json", state("rack-a1b2c")).hours_later(30);
        lab.errs(RULE.id, &["bootstrap.ign", ".openshift_install_state.json"]);
        lab.finds_only(&[RULE.id]);
    }

    #[test]
    fn master_ign_alone_shows_the_age_and_worker_ign_may_be_old() {
        let lab = generated().remove("install/bootstrap.ign").hours_later(100);
        lab.warns(RULE.id, &["master.ign was made 4 days ago"]);
        lab.remove("install/master.ign").is_quiet(RULE.id);
    }
}
