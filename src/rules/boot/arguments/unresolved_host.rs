//! A web server that the booting machine cannot find.

use super::downloads;
use crate::finding::{Finding, Severity};
use crate::infer::Install;
use crate::rules::boot::likewise;
use crate::rules::grouped::grouped;
use crate::rules::{Check, Checked, Rule};
use crate::site::Name;

pub const RULE: Rule = Rule {
    id: "boot/unresolved-host",
    severity: Severity::Error,
    summary: "The host in an Ignition or image URL does not resolve.",
    explanation: "The machine repeats `Could not resolve host` and never gets its Ignition file or image. Add the \
                  record, or put the server's address in the URL. A name without dots depends on the search domain, \
                  and is not judged.",
    follows_from: &[],
    check: Check::Site(check),
};

fn check(install: &Install<'_>, findings: &mut Vec<Finding>) -> Checked {
    let named = downloads(install)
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
        lab.is_quiet(RULE.id);
        lab.skips(RULE.id, "another name server");
    }
}
