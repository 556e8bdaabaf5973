//! A web server that the booting machine cannot find.

use super::arguments::downloads;
use crate::finding::{Finding, Severity};
use crate::infer::Install;
use crate::rules::grouped::{grouped, likewise};
use crate::rules::{Check, Checked, Rule};
use crate::site::boot::{BootEntry, LIVE_IGNITION_URL, Launch};
use crate::site::{Host, Name};

pub const RULE: Rule = Rule {
    id: "boot/unresolved-host",
    severity: Severity::Error,
    summary: "The host in an Ignition or image URL does not resolve, or is the booting machine itself.",
    explanation: "The machine repeats `Could not resolve host` and never gets its Ignition file or image. Add the \
                  record, or put the server's address in the URL. A name without dots depends on the search domain, \
                  and is not judged. In kernel arguments, `localhost` is the machine that boots and not the web \
                  server.",
    follows_from: &[],
    check: Check::Site(check),
};

fn check(install: &Install<'_>, findings: &mut Vec<Finding>) -> Checked {
    findings.extend(install.site.boot_entries.iter().filter_map(|entry| from_itself(entry)).map(Finding::merging));
    let named = downloads(install)
        .filter(|download| !is_local(&download.host))
        .filter_map(|download| Some((download.host.name().filter(|name| name.contains('.'))?, download)));
    let mut doubt = None;
    for (name, downloads) in grouped(named) {
        let answer = install.dns.addresses(name);
        doubt = doubt.or_else(|| answer.doubt());
        let Some(absence) = answer.absence() else { continue };
        let is_namesake = |other: &Name| other != name && other.first_label() == name.first_label();
        let namesake = install.site.records().find(|record| record.address().is_some() && is_namesake(&record.name));
        let message = format!("{name} does not resolve, so {} cannot be fetched", downloads[0].file);
        let mut finding = Finding::error(message, downloads[0].span, "the machine asks for this host")
        .label(absence, "the name server has no such name")
        .help(format!("The first boot repeats `Could not resolve host: {name}`. Correct the name, add a record for it, or use the server's address."));
        if let Some(record) = namesake {
            finding = finding.label(record.span, format!("it does have {}", record.name));
        }
        findings.push(finding.labels(likewise(downloads.iter().map(|download| download.span))));
    }
    doubt.map_or(Ok(()), |reason| Err(reason.into()))
}

fn is_local(host: &Host) -> bool {
    match host {
        Host::Address(address) => address.is_loopback() || address.is_unspecified(),
        Host::Name(name) => matches!(&**name, "localhost" | "localhost.localdomain"),
    }
}

fn from_itself(entry: &BootEntry) -> Option<Finding> {
    // Only arguments count: a hypervisor may well fetch the kernel from itself.
    let mut local = entry.downloads.iter().filter(|download| is_local(&download.host));
    let download =
        local.find(|download| entry.arguments.iter().any(|argument| argument.span.overlaps(download.span)))?;
    // A live system that is set up by hand, or by a config of its own, may run a server.
    let may_serve = !matches!(entry.launch, Launch::Kernel)
        || entry.argument(LIVE_IGNITION_URL).is_some_and(|live| !live.span.overlaps(download.span));
    (entry.is_for_a_node() && !may_serve).then(|| {
        let message = format!("a boot entry fetches from {}, which is the booting machine itself", download.host);
        Finding::error(message, download.span, "no web server runs there").help(
            "The first boot repeats `connection refused`. Write the address at which the nodes reach the web server.",
        )
    })
}

#[cfg(test)]
mod tests {
    use super::RULE;
    use crate::rules::boot::fixtures::*;

    #[test]
    fn a_host_is_reported_once_with_its_namesake() {
        let lab = pxe().replace_all(MENU, "bastion.rack.example.test", "bastion.pxe.rack.example.test");
        lab.errs(RULE.id, &["bastion.pxe.rack.example.test", "it does have bastion.rack.example.test"]);
        lab.finds_only(&[RULE.id]);
    }

    #[test]
    fn a_name_of_another_server_is_unknown() {
        let lab = pxe().replace_all(MENU, "bastion.rack.example.test", "files.corp.test");
        lab.abstains(RULE.id, "the name is left to another name server");
    }

    #[test]
    fn localhost_is_the_machine_that_boots() {
        for host in ["localhost", "localhost.localdomain", "127.0.0.1", "[::1]", "0.0.0.0"] {
            let lab = pxe().replace_all(MENU, "bastion.rack.example.test", host);
            lab.errs(RULE.id, &["booting machine itself"]);
            lab.finds_only(&[RULE.id]);
        }
        let command = "coreos-installer install /dev/vda --insecure-ignition -I http://localhost:8080/worker.ign\n";
        pxe().write("install.sh", command).is_quiet(RULE.id);
    }
}
