//! An install that gives the installed system no config.

use super::arguments::{arguments_span, installing, is_live, lacks};
use crate::finding::{Finding, Severity};
use crate::infer::Install;
use crate::rules::{Check, Checked, Rule};
use crate::site::boot::{BootEntry, IGNITION_URL, LIVE_IGNITION_URL, Launch, ROOTFS_URL, role_named_by};
use crate::source::{placeholder, spelling};

pub const RULE: Rule = Rule {
    id: "boot/no-ignition-url",
    severity: Severity::Error,
    summary: "A boot entry installs CoreOS without an Ignition file that it can fetch.",
    explanation: "The install succeeds, nothing is reported, and the machine never joins the cluster. \
        `ignition.config.url` does not help: it configures only the live system. It is a warning where the entry may \
        be for something other than a node, or where the live system's own Ignition config may run the install. A file \
        name that is one letter off a role's, such as `mastr.ign`, is a warning too. From 4.6 the URL must be HTTP or \
        HTTPS.",
    follows_from: &[],
    check: Check::Site(check),
};

fn check(install: &Install<'_>, findings: &mut Vec<Finding>) -> Checked {
    findings.extend(installing(install).filter_map(missing).map(Finding::merging));
    let entries = install.site.boot_entries.iter();
    findings.extend(entries.filter_map(|entry| unfetchable(install, entry)).map(Finding::merging));
    findings
        .extend(install.site.boot_entries.iter().filter_map(|entry| misspelt(install, entry)).map(Finding::merging));
    Ok(())
}

fn missing(entry: &BootEntry) -> Option<Finding> {
    if !lacks(entry, IGNITION_URL) {
        return None;
    }
    let live = entry.argument(LIVE_IGNITION_URL);
    let is_for_a_role = |url: &str| url.rsplit('/').next().and_then(role_named_by).is_some();
    let severity = Severity::error_if(live.map_or(entry.is_for_a_node(), |live| is_for_a_role(&live.value)));
    let (span, label) = match live {
        Some(live) => (live.span, "this configures only the live system"),
        None => (arguments_span(entry), "these arguments name no Ignition file"),
    };
    Some(Finding::new(severity, format!("`{IGNITION_URL}` is missing"), span, label).help(format!(
        "The machine is installed without a config and never joins. Give the URL of its role's file as `{IGNITION_URL}=`."
    )))
}

fn unfetchable(install: &Install<'_>, entry: &BootEntry) -> Option<Finding> {
    let url = entry.argument(IGNITION_URL)?;
    let start = url.value.split('/').next().unwrap_or_default();
    let is_web = ["http:", "https:"].iter().any(|scheme| scheme.eq_ignore_ascii_case(start));
    let is_command = matches!(entry.launch, Launch::Command { .. });
    // What a script passes may be computed in more ways than a stand-in shows.
    let is_known =
        !placeholder::is_unknown(start) && !start.contains(['$', '`']) && (entry.complete || start.ends_with(':'));
    if is_web || url.value.is_empty() || !is_known {
        return None;
    }
    let is_refused = is_command || entry.argument(ROOTFS_URL).is_some() || is_live(install, entry).always();
    let severity = Severity::error_if(is_refused && start.ends_with(':') && entry.is_for_a_node());
    let message = format!("`{IGNITION_URL}` is not an HTTP or HTTPS URL");
    Some(Finding::new(severity, message, url.span, "only those two schemes are supported").help(
        "From 4.6 the install stops with `unknown protocol`. Serve the file from a web server, and give its URL.",
    ))
}

fn misspelt(install: &Install<'_>, entry: &BootEntry) -> Option<Finding> {
    let file = entry.ignition_file.as_ref().filter(|_| entry.role().is_none())?;
    // Two letters off is already another word, such as `docker.ign`.
    let is_near = |stock: &&str| spelling::is_one_edit_apart(stock, &file.value);
    let meant = ["bootstrap.ign", "master.ign", "worker.ign"].into_iter().find(is_near)?;
    install.sources.iter().all(|source| source.name() != file.value).then(|| {
        Finding::warning(format!("the installer writes no {}", file.value), file.span, format!("did you mean {meant}?"))
            .help("Unless the web server has a file of this name, the download fails with 404. Correct the name.")
    })
}

#[cfg(test)]
mod tests {
    use super::RULE;
    use crate::rules::boot::fixtures::*;

    #[test]
    fn the_live_config_is_no_substitute() {
        pxe().replace(MENU, "coreos.inst.ignition_url", "ignition.config.url").errs(RULE.id, &["only the live system"]);
        pxe().replace(MENU, "coreos.inst.ignition_url", "unused").errs(RULE.id, &["name no Ignition file"]);
    }

    #[test]
    fn a_live_system_needs_none() {
        pxe()
            .write("live.ipxe", "#!ipxe\nkernel k ignition.firstboot coreos.live.rootfs_url=http://10.40.0.2/r\n")
            .is_quiet(RULE.id);
    }

    #[test]
    fn only_the_web_is_supported() {
        let lab = pxe().replace(MENU, "ignition_url=http:", "ignition_url=tftp:");
        lab.errs(RULE.id, &["unknown protocol"]);
        lab.replace(MENU, "coreos.live.rootfs_url", "unused").release("4.5").warns(RULE.id, &["HTTP"]);
        pxe()
            .write("a.sh", "coreos-installer install /dev/sda -I ftp://10.40.0.2/master.ign\n")
            .errs(RULE.id, &["HTTP"]);
    }

    #[test]
    fn a_near_miss_of_a_role_is_a_typo_unless_the_file_is_there() {
        let naming = |name| pxe().replace(MENU, "master.ign", name);
        naming("mastr.ign").warns(RULE.id, &["did you mean master.ign"]);
        naming("mastr.ign").finds_only(&[RULE.id]);
        naming("mastr.ign").write("www/mastr.ign", pointer("master", &root_ca())).is_quiet(RULE.id);
        for name in ["master2.ign", "cp2.ign", "docker.ign"] {
            naming(name).is_quiet(RULE.id);
        }
    }
}
