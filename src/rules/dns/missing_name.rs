use super::addition::{addition, sibling};
use super::attempt::{Attempt, attempt};
use super::displaced::displaced_record;
use super::prerequisites::has_dns;
use crate::finding::{Finding, Severity, Subject};
use crate::infer::{Install, NeededName};
use crate::network::resolve::Outcome;
use crate::rules::grouped::{agreeing, grouped};
use crate::rules::{Check, Checked, Rule, reasons};
use crate::site::cluster::{Method, Role};
use crate::site::dns::Part;
use crate::source::{Span, spelling};

pub const RULE: Rule = Rule {
    id: "dns/missing-name",
    severity: Severity::Error,
    summary: "A name that the install needs does not resolve.",
    explanation: "`api`, `*.apps` and, without VIPs, `api-int` must resolve before anything boots. It is an error when \
        the site's own name server says that there is no such name. If the server has the cluster's other names and \
        would pass this one to a forwarder, it is a warning. The finding points at the line that seems to have been \
        meant, if there is one.",
    follows_from: &["dns/not-served"],
    check: Check::Site(check),
};

fn check(install: &Install<'_>, findings: &mut Vec<Finding>) -> Checked {
    if !has_dns(install)? || displaced_record(install).is_some() {
        return Ok(());
    }
    if install.names.is_empty() {
        return Err(reasons::NO_DOMAIN.into());
    }
    let is_served_here = install.names.iter().any(|name| name.answer.is_found());
    let is_in_domain =
        |name: &NeededName<'_>| install.domain.as_ref().is_some_and(|domain| name.name.is_within(&domain.value));
    let mut unknown = None;
    let mut missing = Vec::new();
    for name in &install.names {
        match name.answer.outcome {
            Outcome::Found(_) => findings.extend(hidden_sample(install, name)),
            Outcome::Absent(place) => missing.push((name, place, true)),
            Outcome::Forwarded(_) if name.need.is_further && !is_in_domain(name) => unknown = name.answer.doubt(),
            Outcome::Forwarded(place) if is_served_here || attempt(install, name).is_some() => {
                missing.push((name, place, false))
            }
            _ => match denial(install, name) {
                Some(place) => missing.push((name, place, true)),
                None => unknown = name.answer.doubt(),
            },
        }
    }
    // The site meant to serve every name itself, so no forwarder is expected to know them.
    let is_dropped = |name| matches!(attempt(install, name), Some(Attempt::Typo(_, typo)) if typo.part == Part::Owner);
    let are_all_dropped = missing.len() == install.names.len() && install.names.iter().all(is_dropped);
    let described = missing.into_iter().filter_map(|(name, place, proven)| {
        let proven = proven || are_all_dropped;
        let attempt = attempt(install, name);
        Some(((proven, attempt.as_ref().map(Attempt::cause)), (name, describe(install, name, attempt, place, proven)?)))
    });
    findings.extend(
        grouped(described).into_iter().filter_map(|((proven, _), alike)| joint_finding(install, alike, proven)),
    );
    unknown.map_or(Ok(()), |reason| Err(reason.into()))
}

/// What disproves a wildcard that the files do not show.
fn denial(install: &Install<'_>, name: &NeededName<'_>) -> Option<Span> {
    let is_unseen = name.wildcard && matches!(name.answer.outcome, Outcome::Hidden(_));
    is_unseen.then(|| install.dns.denial_below(&name.name)).flatten()
}

/// Several names that are missing for one reason are one finding, and explain what else is missing.
fn joint_finding(install: &Install<'_>, alike: Vec<(&NeededName<'_>, Finding)>, proven: bool) -> Option<Finding> {
    let names: Vec<&NeededName<'_>> = alike.iter().map(|&(name, _)| name).collect();
    let mut joint = alike.into_iter().map(|(_, finding)| finding).reduce(|mut joint, other| {
        joint.severity = joint.severity.max(other.severity);
        let new: Vec<_> = other.repairs.into_iter().filter(|repair| !joint.repairs.contains(repair)).collect();
        joint.repairs.extend(new);
        joint.labels(other.labels.into_iter().map(|label| (label.span, label.text)))
    })?;
    let verdict = match proven {
        true => agreeing(&names, "does not resolve", "do not resolve"),
        false => agreeing(
            &names,
            "has no record here, and is left to another name server",
            "have no record here, and are left to another name server",
        ),
    };
    joint.message = format!("{} {verdict}", spelling::and_list(&names));
    Some(joint.about(names.iter().map(Subject::name)).explaining(match names.len() {
        1 => &[],
        count if count < install.names.len() => &["dns/etcd-records"],
        _ => &["dns/etcd-records", "dns/unresolved-node", "lb/unresolved-member"],
    }))
}

/// Everything but the message.
fn describe(
    install: &Install<'_>,
    name: &NeededName<'_>,
    attempt: Option<Attempt<'_>>,
    place: Span,
    proven: bool,
) -> Option<Finding> {
    // Records for the routes that the install itself uses let it finish.
    let is_survivable = name.need.advisory || (name.wildcard && install.dns.addresses(&name.sample).is_found());
    // With nothing to show the method, the install may have VIPs and keep this name to itself.
    let is_any_method = install.cluster.is_none()
        && install.site.balancers.is_empty()
        && install.nodes_in(Role::Bootstrap).next().is_none();
    let may_be_needless =
        is_any_method && attempt.is_none() && !name.need.when.holds(&install.releases, Method::Ipi).ever();
    let severity = name.holds.severity_for(Severity::error_if(proven && !is_survivable && !may_be_needless))?;
    let at = |span, label: String| Finding::new(severity, "", span, label);
    let symptom = match proven {
        true => name.need.symptom.clone(),
        false => {
            format!("The question is forwarded, and the next server may know the name. If not: {}", name.need.symptom)
        }
    };
    let finding = match attempt {
        Some(Attempt::Typo(record, typo)) => {
            let span = if typo.part == Part::Owner { record.span } else { record.data_span };
            at(record.shared_typo().unwrap_or(span), typo.flaw.reason.clone())
                .label(span, "this record is affected")
                .help(format!("{symptom} {}", typo.flaw.remedy))
                .repair(typo.flaw.repair.clone())
        }
        Some(Attempt::DanglingAlias(alias)) => {
            at(alias.data_span, format!("it is an alias of {}, which gives no address", alias.data)).help(format!(
                "{symptom} Point the alias at a name that has an address record, or give it an address of its own."
            ))
        }
        Some(Attempt::NotWildcard(record)) => {
            at(record.span, format!("this is only {}, not the names under it", record.name))
                .help(format!("{symptom} Every route has a name of its own, so a wildcard is needed."))
                .repair(addition(install, name))
        }
        Some(Attempt::Private(record)) => {
            at(record.span, "no name server serves this file, so the nodes never see it".to_owned())
                .help(symptom)
                .repair(addition(install, name))
        }
        Some(Attempt::NearMiss(record)) => {
            let written = format!("{}{}", if record.wildcard { "*." } else { "" }, record.name);
            at(record.span, format!("this is {written}"))
                .help(format!("{symptom} If this line was meant, correct its name."))
        }
        None if denial(install, name).is_some() => {
            at(place, "this name is declared not to exist, so no wildcard covers it".to_owned()).help(symptom)
        }
        None => {
            let sibling = sibling(install, name).map(|record| record.span);
            let label =
                if sibling.is_some() { "the cluster's other names are here" } else { "this server has no such record" };
            at(sibling.unwrap_or(place), label.to_owned()).help(symptom).repair(addition(install, name))
        }
    };
    Some(finding.label(name.span, "the name follows from this setting"))
}

/// A record at or under one route's name keeps the wildcard from answering for it.
fn hidden_sample(install: &Install<'_>, name: &NeededName<'_>) -> Option<Finding> {
    let place = name.need.sample.as_ref().and_then(|_| install.dns.addresses(&name.sample).absence())?;
    let hiding = install.site.records().find(|record| record.name.is_within(&name.sample));
    let finding = Finding::error(
        format!("{} does not resolve", name.sample),
        hiding.map_or(place, |record| record.span),
        "this keeps the wildcard from answering",
    );
    Some(
        finding
            .label(name.answer.records()[0].span, "the wildcard")
            .about([Subject::name(name)])
            .help(format!("{} Remove the record, or give the name an address.", name.need.symptom)),
    )
}

#[cfg(test)]
mod tests {
    use super::RULE;
    use crate::testing::Lab;

    const ZONE: &str = "named/acme.test.zone";

    #[test]
    fn a_missing_name_is_added_beside_the_others() {
        for lab in [
            Lab::dnsmasq().drop_lines("cluster.hosts", "api-int"),
            Lab::dnsmasq().drop_lines("dnsmasq.conf", "address=/apps"),
            Lab::bind().drop_lines(ZONE, "api-int"),
            Lab::bind().drop_lines(ZONE, "*.apps"),
        ] {
            lab.errs(RULE.id, &["does not resolve"]);
            lab.finds_only(&[RULE.id]);
            lab.repaired().is_clean();
        }
    }

    #[test]
    fn the_line_that_was_meant_is_shown() {
        Lab::bind()
            .replace(ZONE, "api.prod ", "api.prdo ")
            .errs(RULE.id, &["api.prod.acme.test", "this is api.prdo.acme.test"]);
        Lab::bind().replace(ZONE, "api.prod ", "prod-api ").errs(RULE.id, &["this is prod-api.acme.test"]);
        Lab::bind().replace(ZONE, "*.apps.prod", "apps.prod").errs(RULE.id, &["not the names under it"]);
        Lab::bind()
            .replace(ZONE, "api.prod        A   10.30.0.4", "api.prod CNAME gone")
            .errs(RULE.id, &["alias of gone.acme.test"]);
    }

    #[test]
    fn a_missing_final_dot_is_named_and_repaired() {
        let lab = Lab::bind().replace(ZONE, "api-int.prod ", "api-int.prod.acme.test ");
        lab.errs(RULE.id, &["dot"]);
        lab.repaired().is_clean();
    }

    #[test]
    fn a_record_under_a_route_hides_it_from_the_wildcard() {
        Lab::bind()
            .append(ZONE, "x.console-openshift-console.apps.prod TXT a\n")
            .errs(RULE.id, &["keeps the wildcard"]);
        Lab::bind().append(ZONE, "x.other.apps.prod TXT a\n").is_clean();
    }

    #[test]
    fn a_forwarder_may_know_the_name() {
        Lab::dnsmasq()
            .drop_lines("dnsmasq.conf", "local=")
            .drop_lines("cluster.hosts", "api-int")
            .warns(RULE.id, &["api-int"]);
    }

    #[test]
    fn what_is_not_here_is_not_checked() {
        let lab =
            Lab::dnsmasq().drop_lines("cluster.hosts", "api-int").append("dnsmasq.conf", "conf-file=/etc/more.conf\n");
        lab.is_clean();
        lab.skips(RULE.id, "more.conf");
        Lab::bind().remove("named").skips(RULE.id, "no DNS files");
    }

    #[test]
    fn names_that_share_a_cause_share_a_finding() {
        let lab = Lab::dnsmasq().drop_lines("dnsmasq.conf", "addn-hosts").append("dnsmasq.conf", "no-hosts\n");
        lab.errs(RULE.id, &["api.lab.example.test and api-int.lab.example.test do not", "never see it"]);
        lab.finds_only(&[RULE.id]);
    }

    #[test]
    fn a_zone_without_the_cluster_is_one_finding() {
        Lab::bind().drop_lines(ZONE, "api").drop_lines(ZONE, "*.apps").finds_only(&[RULE.id]);
    }

    #[test]
    fn a_zone_under_the_wrong_name_drops_them_all() {
        let zone = ["api.prod", "api-int.prod", "*.apps.prod"].iter().fold(Lab::bind(), |lab, owner| {
            lab.replace("named/acme.test.zone", &format!("\n{owner} "), &format!("\n{owner}.acme.test. "))
        });
        zone.is_clean();
        zone.replace("named/named.conf", "zone \"acme.test\"", "zone \"prod.test\"")
            .errs(RULE.id, &["do not resolve", "outside zone prod.test"]);
    }

    #[test]
    fn an_origin_without_its_dot_is_one_finding_on_its_line() {
        for origin in ["acme.test", "prod.acme.test"] {
            let lab = Lab::bind().replace(ZONE, "api.prod ", &format!("$ORIGIN {origin}\napi.prod "));
            let line = lab.errs(RULE.id, &["no final dot"]).labels[0].line;
            assert!(lab.read(ZONE).lines().nth(line - 1).unwrap().starts_with("$ORIGIN"));
            lab.finds_only(&[RULE.id]);
        }
        Lab::bind().replace(ZONE, "api.prod ", "$ORIGIN acme.test\napi.prod ").repaired().is_clean();
    }

    #[test]
    fn api_int_is_proven_needed_only_if_something_shows_the_method() {
        let names = "local=/one.test/\nhost-record=api.one.test,10.1.0.5\naddress=/apps.one.test/10.1.0.6\n";
        let lab = Lab::empty().write("dnsmasq.conf", names);
        lab.warns(RULE.id, &["api-int.one.test"]);
        lab.append("dnsmasq.conf", "host-record=bootstrap.one.test,10.1.0.9\n").errs(RULE.id, &["api-int.one.test"]);
    }

    #[test]
    fn one_denied_route_disproves_the_wildcard() {
        let denied = |name: &str| {
            let header = ";; ->>HEADER<<- opcode: QUERY, status: NXDOMAIN, id: 1";
            Lab::bind()
                .remove("named")
                .write("dig.txt", format!("{header}\n;; QUESTION SECTION:\n;{name}.prod.acme.test. IN A\n"))
        };
        denied("test.apps").errs(RULE.id, &["*.apps.prod.acme.test", "dig.txt:3"]);
        denied("apps").abstains(RULE.id, "the saved dig output does not cover");
        denied("a.b.apps").abstains(RULE.id, "the saved dig output does not cover");
    }
}
