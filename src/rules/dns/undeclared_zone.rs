use crate::finding::{Effect, Finding, Severity};
use crate::infer::Install;
use crate::rules::{Check, Checked, Rule};
use crate::site::Name;
use crate::site::dns::zones::{Basis, Views, Zone};

pub const RULE: Rule = Rule {
    id: "dns/undeclared-zone",
    severity: Severity::Warning,
    summary: "A zone file holds the cluster's records, and the server's configuration does not load it.",
    explanation: "No `zone` statement names this file: the statement is missing, or it names another file. Unless the \
        zone is declared in a file that preshift was not given, none of its names resolves. The other rules assume \
        that the zone is served.",
    follows_from: &[],
    check: Check::Site(check),
};

fn check(install: &Install<'_>, findings: &mut Vec<Finding>) -> Checked {
    let of_basis = |basis: Basis| {
        install.site.name_servers.iter().flat_map(move |server| {
            server.zones().filter(move |views| views.basis == basis).map(|views| (server.span, views))
        })
    };
    let is_whole = |views: &Views| !views.zones.is_empty() && views.views.iter().all(|view| view.gap.is_none());
    let Some((configuration, declared)) = of_basis(Basis::Configuration).next() else { return Ok(()) };
    let is_refused = install
        .site
        .defects
        .iter()
        .any(|defect| defect.effect == Effect::Refused && defect.span().file == configuration.file);
    if is_refused || !of_basis(Basis::Configuration).all(|(_, views)| is_whole(views)) {
        return Ok(());
    }
    let pointer = install.nodes.iter().find_map(|node| node.address).map(|address| Name::reverse(address.value));
    let needed = || install.names.iter().map(|name| &name.name).chain(&pointer);
    let serves = |zone: &Zone, name: &Name| zone.records.iter().any(|record| record.name == *name);
    let is_served =
        |name: &Name| of_basis(Basis::Configuration).flat_map(|(_, views)| &views.zones).any(|zone| serves(zone, name));
    for zone in of_basis(Basis::ZoneFiles).flat_map(|(_, views)| &views.zones) {
        if needed().any(|name| serves(zone, name) && !is_served(name)) {
            let (span, label) = match declared.zones.iter().find(|own| own.origin == zone.origin) {
                Some(own) => (own.span, "it is declared here, with another file"),
                None => (configuration, "no zone of this server names that file"),
            };
            findings.push(
                Finding::warning(format!("the zone file of {} is not loaded", zone.origin), span, label)
                    .label(zone.span, "the cluster's records are in this file")
                    .help(
                        "Unless a file that is not here declares the zone, none of its names would resolve. Add a \
                         `zone` statement for it.",
                    ),
            );
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::RULE;
    use crate::testing::Lab;

    const CONF: &str = "named/named.conf";
    const REVERSE: &str = "zone \"0.30.10.in-addr.arpa\" {\n    type primary;\n    file \"10.30.0.zone\";\n};\n";

    #[test]
    fn a_zone_file_must_be_declared() {
        Lab::bind().replace(CONF, REVERSE, "").warns(RULE.id, &["0.30.10.in-addr.arpa"]);
        Lab::bind().replace(CONF, "acme.test.zone", "acme.zone").warns(RULE.id, &["another file"]);
    }

    #[test]
    fn it_may_be_declared_in_a_file_that_is_not_here() {
        Lab::bind().replace(CONF, REVERSE, "include \"/etc/named/more.conf\";\n").is_clean();
        Lab::bind().remove(CONF).is_clean();
    }

    #[test]
    fn a_refused_configuration_is_the_one_finding() {
        Lab::bind().replace(CONF, "file \"10.30.0.zone\";", "fiel \"10.30.0.zone\";").is_quiet(RULE.id);
    }
}
