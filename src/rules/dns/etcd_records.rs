use super::prerequisites::has_dns;
use crate::finding::{Finding, NewRecord, Repair, Severity};
use crate::infer::{Install, Node};
use crate::network::resolve::{Answer, Outcome};
use crate::policy::needs::NodeRecordNeed;
use crate::rules::grouped::{agreeing, grouped};
use crate::rules::{Check, Checked, Rule, reasons};
use crate::site::Name;
use crate::site::cluster::Role;
use crate::site::dns::{Part, Record, RecordData, RecordType};
use crate::source::{Span, Spanned, spelling};

pub const RULE: Rule = Rule {
    id: "dns/etcd-records",
    severity: Severity::Error,
    summary: "The `etcd-N` names or their SRV records are missing or wrong.",
    explanation: "Up to 4.3, each control plane node finds itself through the SRV records of `_etcd-server-ssl._tcp`. \
        Each node needs one record, with port 2380 and the target `etcd-N`, where N counts from 0. That name must \
        resolve to the node. Later releases ignore these records. If no release is given, missing records are not \
        reported, and records that exist but are wrong are a warning.",
    follows_from: &["dns/other-domain", "address/replica-count"],
    check: Check::Site(check),
};

/// More replicas than this are a mistake that another rule reports.
const MOST_REPLICAS: usize = 16;

fn check(install: &Install<'_>, findings: &mut Vec<Finding>) -> Checked {
    for need in install.needs.iter().flat_map(|needs| &needs.node_records) {
        let holds = install.holds(&need.when);
        if !holds.ever() || (!holds.always() && !install.site.records().any(is_service_record)) || !has_dns(install)? {
            continue;
        }
        let service = install.expand(&need.service).ok_or(reasons::NO_DOMAIN)?;
        let replicas =
            install.cluster.and_then(|cluster| cluster.control_plane).filter(|_| need.role == Role::ControlPlane);
        let count = replicas.map_or_else(|| install.nodes_in(need.role).count(), |replicas| replicas.value as usize);
        let names = (0..count.min(MOST_REPLICAS.max(install.nodes.len())))
            .filter_map(|index| install.expand(&need.name.replace("{index}", &index.to_string())));
        let members = names
            .map(|name| (install.dns.addresses(&name.value), name.value))
            .map(|(answer, name)| Member { name, answer })
            .collect();
        let set = Set { install, need, members, answer: install.dns.lookup(&service.value, RecordType::Srv), service };
        if let Some(reason) =
            set.answers().find(|answer| matches!(answer.outcome, Outcome::Hidden(_))).and_then(Answer::doubt)
        {
            return Err(reason.into());
        }
        let is_proven = holds.always() && set.answers().all(|answer| !matches!(answer.outcome, Outcome::Forwarded(_)));
        let releases = need.when.releases;
        let releases = if releases == Default::default() { "every release".to_owned() } else { releases.to_string() };
        for mut finding in [set.missing_names(), set.misplaced_names(), set.faulty_services()].into_iter().flatten() {
            finding.severity = Severity::error_if(is_proven);
            let remedy = finding.help.take().unwrap_or_default();
            let finding = finding.label(
                replicas.map(|replicas| replicas.span),
                format!("{releases} needs a name and an SRV record for each control plane node"),
            );
            findings.push(finding.help(format!("On {releases}, {} {remedy}", need.symptom).trim_end()));
        }
    }
    Ok(())
}

fn is_service_record(record: &Record) -> bool {
    matches!(record.data, RecordData::Service { .. }) && record.name.contains("etcd")
}

struct Member<'a> {
    name: Name,
    answer: Answer<'a>,
}

struct Set<'i, 'a> {
    install: &'i Install<'a>,
    need: &'a NodeRecordNeed,
    members: Vec<Member<'a>>,
    service: Spanned<Name>,
    answer: Answer<'a>,
}

impl<'a> Set<'_, 'a> {
    fn answers(&self) -> impl Iterator<Item = &Answer<'a>> {
        self.members.iter().map(|member| &member.answer).chain([&self.answer])
    }

    /// Where such records are, or would go.
    fn place(&self) -> Span {
        let ours = self.answers().chain(self.install.names.iter().map(|name| &name.answer)).flat_map(Answer::records);
        ours.map(|record| record.span).next().unwrap_or(self.service.span)
    }

    fn missing_names(&self) -> Option<Finding> {
        let missing: Vec<&Name> =
            self.members.iter().filter(|member| !member.answer.is_found()).map(|member| &member.name).collect();
        let label = missing.first()?.first_label().trim_end_matches(|c: char| c.is_ascii_digit());
        let is_stray = |record: &&Record| {
            record.name.starts_with(label) && self.members.iter().all(|member| member.name != record.name)
        };
        let (span, label) = match self.install.site.records().find(is_stray) {
            Some(stray) => (stray.span, format!("this is {}", stray.name)),
            None => (self.place(), "the cluster's records are here".to_owned()),
        };
        let message = format!("{} {} not resolve", spelling::and_list(&missing), agreeing(&missing, "does", "do"));
        Some(
            Finding::error(message, span, label)
                .help(format!("Give each {} node one of these names, counting from 0.", self.need.role)),
        )
    }

    fn misplaced_names(&self) -> Option<Finding> {
        let addresses = || self.members.iter().filter_map(|member| Some((member, member.answer.addresses().next()?)));
        let knows_nodes = self.install.nodes_in(self.need.role).count() >= self.members.len();
        let stray = addresses().find_map(|(member, address)| match self.install.node_at(address.value) {
            Some(node) if node.is(self.need.role) => None,
            node => (node.is_some() || knows_nodes).then_some((member, address, node)),
        });
        if let Some((member, address, node)) = stray {
            let what = node.map_or_else(|| address.value.to_string(), |node| format!("{node} ({})", node.role()));
            let message = format!("{} leads to {what}, not to a {} node", member.name, self.need.role);
            return Some(
                Finding::error(message, member.answer.records()[0].span, format!("this is {}", address.value))
                    .help("Point it at a node of that role."),
            );
        }
        let (address, sharing) = grouped(addresses().map(|(member, address)| (address.value, member)))
            .into_iter()
            .find(|(_, sharing)| sharing.len() > 1)?;
        let message = format!(
            "{} lead to the same node, {address}",
            spelling::and_list(sharing.iter().map(|member| &member.name))
        );
        let at = |member: &Member<'_>| member.answer.records()[0].span;
        Some(
            Finding::error(message, at(sharing[1]), "this is the second")
                .label(at(sharing[0]), "this is the first")
                .help("Give each node one name."),
        )
    }

    fn faulty_services(&self) -> Option<Finding> {
        let (service, port) = (&self.service.value, self.need.port);
        let records = self.answer.records();
        let mistyped = self.install.site.records().filter(|record| is_service_record(record));
        let mistyped: Vec<_> = mistyped
            .filter_map(|record| Some((record, record.typo.as_deref()?)))
            .filter(|(record, typo)| record.name == *service || typo.meant == *service)
            .collect();
        if let Some((record, typo)) = mistyped.first() {
            let span = if typo.part == Part::Owner { record.span } else { record.data_span };
            let finding = Finding::error(
                format!("the SRV records of {service} do not say what was meant"),
                span,
                typo.flaw.reason.clone(),
            );
            return Some(
                mistyped.iter().fold(finding.help(&typo.flaw.remedy), |finding, (_, typo)| {
                    finding.repair(typo.flaw.repair.clone())
                }),
            );
        }
        let wrong_port = records
            .iter()
            .filter(|record| !matches!(record.data, RecordData::Service { port: own, .. } if own == port));
        let wrong_port: Vec<_> = wrong_port
            .map(|record| {
                (record.data_span, format!("priority, weight, port and target are read as `{}`", record.data))
            })
            .collect();
        if let Some((span, label)) = wrong_port.first().cloned() {
            let finding = Finding::error(format!("the SRV records of {service} do not give port {port}"), span, label);
            return Some(finding.labels(wrong_port).help("Name servers differ in the order of these fields."));
        }
        let node_of = |name: &Name| {
            self.install.dns.addresses(name).addresses().find_map(|address| self.install.node_at(address.value))
        };
        let is_listed = |member: &&Member<'_>| {
            let is_same_node = |target| {
                node_of(target).zip(node_of(&member.name)).is_some_and(|(a, b): (&Node<'_>, _)| std::ptr::eq(a, b))
            };
            records
                .iter()
                .filter_map(|record| record.target())
                .any(|target| *target == member.name || is_same_node(target))
        };
        let unlisted: Vec<&Name> =
            self.members.iter().filter(|member| !is_listed(member)).map(|member| &member.name).collect();
        let message = format!("no SRV record of {service} names {}", spelling::or_list(&unlisted));
        let is_stray = |record: &&Record| {
            record.name != *service || record.target().is_some_and(|target| node_of(target).is_none())
        };
        let stray = self
            .install
            .site
            .records()
            .filter(|record| is_service_record(record) && (records.is_empty() || record.name == *service))
            .find(is_stray);
        if let (Some(stray), false) = (stray, unlisted.is_empty()) {
            return Some(
                Finding::error(message, stray.span, format!("this is {} SRV {}", stray.name, stray.data))
                    .help("Correct these records."),
            );
        }
        let beside = records.last().map_or_else(|| self.place(), |record| record.span);
        let add = |target: &&Name| NewRecord::Service {
            name: service.to_string(),
            priority: 0,
            weight: 10,
            port,
            target: target.to_string(),
        };
        let finding = Finding::error(message, beside, "the cluster's records are here");
        (!unlisted.is_empty()).then(|| {
            unlisted
                .iter()
                .map(add)
                .fold(finding, |finding, record| finding.repair(Repair::AddRecord { beside, record }))
        })
    }
}

#[cfg(test)]
mod tests {
    use super::RULE;
    use crate::testing::Lab;

    const ZONE: &str = "named/acme.test.zone";

    fn early() -> Lab {
        let record = |index| {
            format!(
                "etcd-{index}.prod A 10.30.0.3{}\n_etcd-server-ssl._tcp.prod SRV 0 10 2380 etcd-{index}.prod.acme.test.\n",
                index + 1
            )
        };
        let lab = Lab::bind().append(ZONE, &(0..3).map(record).collect::<String>());
        let lab = lab.replace("install-config.yaml", "machineNetwork:\n    - cidr:", "machineCIDR:");
        lab.replace("install-config.yaml", "OVNKubernetes", "OpenShiftSDN").release("4.3")
    }

    #[test]
    fn the_records_are_needed_up_to_4_3() {
        early().is_quiet(RULE.id);
        Lab::bind().release("4.3").errs(RULE.id, &["etcd-0.prod.acme.test"]);
        Lab::bind().release("4.4").is_quiet(RULE.id);
        Lab::bind().any_release().is_quiet(RULE.id);
    }

    #[test]
    fn each_node_needs_an_srv_record() {
        let lab = early().drop_lines(ZONE, "2380 etcd-1");
        lab.errs(RULE.id, &["names etcd-1.prod.acme.test"]);
        lab.repaired().is_quiet(RULE.id);
        early().replace_all(ZONE, "0 10 2380", "2380 0 10").errs(RULE.id, &["port 2380"]);
    }

    #[test]
    fn each_name_leads_to_a_control_plane_node_of_its_own() {
        early().replace(ZONE, "etcd-0.prod A 10.30.0.31", "etcd-0.prod A 10.30.0.30").errs(RULE.id, &["bootstrap"]);
        early().replace(ZONE, "etcd-0.prod A 10.30.0.31", "etcd-0.prod A 10.30.0.32").errs(RULE.id, &["same node"]);
        early().replace(ZONE, "etcd-0.prod A", "etcd-3.prod A").errs(RULE.id, &["this is etcd-3"]);
    }

    #[test]
    fn a_broken_set_is_a_warning_until_the_release_is_known() {
        let lab = early().replace_all(ZONE, "prod.acme.test.\n", "prod.acme.test\n");
        lab.errs(RULE.id, &["dot"]);
        lab.clone().any_release().warns(RULE.id, &["dot"]);
        lab.release("4.8").is_quiet(RULE.id);
    }

    #[test]
    fn a_target_that_is_no_node_is_pointed_at() {
        early()
            .replace(ZONE, "2380 etcd-1", "2380 etcd-9")
            .errs(RULE.id, &["SRV 0 10 2380 etcd-9", "Correct these records"]);
    }
}
