use super::prerequisites::{has_dns, require_nodes};
use crate::finding::{Finding, Severity};
use crate::infer::{Install, Node};
use crate::network::resolve::{self, Question, Refusal};
use crate::rules::grouped::grouped;
use crate::rules::{Check, Checked, Rule, reasons};
use crate::site::Name;
use crate::site::dns::{NameServer, RecordType};
use crate::source::{Spanned, spelling};

pub const RULE: Rule = Rule {
    id: "dns/server-refuses-nodes",
    severity: Severity::Error,
    summary: "The name server holds the cluster's records and does not answer the nodes.",
    explanation: "It listens only on loopback, or an ACL or view leaves the nodes out. Lookups work on the server \
        itself, while the nodes time out or get REFUSED. It is only a warning in four cases: the nodes ask another \
        server, which may forward to this one; the nodes' view forwards the question; only a part of the configuration \
        is among the files; or this program's DNS is turned off, and another program may answer instead.",
    follows_from: &[],
    check: Check::Site(check),
};

fn check(install: &Install<'_>, findings: &mut Vec<Finding>) -> Checked {
    findings.extend(switched_off(install));
    if !has_dns(install)? {
        return Ok(());
    }
    require_nodes(install)?;
    let name = &install.names.first().ok_or(reasons::NO_DOMAIN)?.sample;
    let holds_cluster = |server: &&&NameServer| {
        let holds = |record_type| resolve::ask(server, Question { name, record_type, client: None }).is_found();
        holds(RecordType::A) || holds(RecordType::Aaaa) || server.records().any(|record| record.name == *name)
    };
    let servers: Vec<&NameServer> = install.site.name_servers.iter().filter(holds_cluster).copied().collect();
    let refused = install.nodes.iter().filter_map(|node| {
        let client = node.address?.value;
        let told = node.name_servers();
        // A server with several addresses may not listen on the one that the node asks.
        let asked = |server: &NameServer| match told[..] {
            [only] => server.addresses.iter().map(|own| own.value).find(|&own| own == only.value),
            _ => None,
        };
        let refusals: Vec<Refusal> = servers
            .iter()
            .map(|server| resolve::refusal(server, asked(server), client, name))
            .collect::<Option<_>>()?;
        refusals.into_iter().next().map(|refusal| (refusal.span, (node, refusal)))
    });
    for (span, refused) in grouped(refused) {
        let (first, refusal): &(&Node<'_>, Refusal) = &refused[0];
        let told = first.name_servers().first().copied();
        let is_told_another = told.is_some_and(|told| {
            !servers[0].addresses.is_empty() && servers[0].addresses.iter().all(|own| own.value != told.value)
        });
        let whom = if refused.len() == install.nodes.len() {
            "the nodes".to_owned()
        } else {
            spelling::and_list(refused.iter().map(|(node, _)| node))
        };
        let may_be_relayed = refused.len() == install.nodes.len()
            && is_told_another
            && first.address.is_some_and(|own| {
                resolve::refusal(servers[0], None, told.map_or(own.value, |told| told.value), name).is_none()
            });
        let (symptom, explained): (_, &[&str]) = match refusal.is_forwarded {
            true => (
                "The nodes' questions would be passed to another server.",
                &["dns/missing-pointer", "lb/unresolved-member"],
            ),
            false => ("Lookups would work on the server itself, and fail on the nodes.", &[]),
        };
        findings.push(
            Finding::new(
                Severity::error_if(refusal.is_sure && !may_be_relayed && !refusal.is_forwarded),
                format!("{} does not answer {whom}", servers[0].program),
                span,
                refusal.reason.clone(),
            )
            .label(told.map(|told| told.span), "the nodes are told to ask here")
            .label(first.address.map(|address| address.span), format!("{first} asks from this address"))
            .help(format!("{symptom} {}", refusal.remedy))
            .explaining(explained),
        );
    }
    Ok(())
}

/// Another program on the same machine may answer instead, so this is no proof.
fn switched_off(install: &Install<'_>) -> Option<Finding> {
    let is_needed = |own: &&Spanned<Name>| install.names.iter().any(|name| name.name == own.value);
    install.site.dhcp_servers.iter().filter(|_| !install.dns.has_servers()).find_map(|server| {
        let silenced = server.silenced_names.as_ref()?;
        let name = silenced.names.iter().find(is_needed)?;
        let message = format!("{} holds the cluster's names, and its DNS is turned off", server.program);
        Some(
            Finding::warning(message, silenced.setting, "DNS is not enabled here")
                .label(name.span, format!("{} is never served", name.value))
                .help("Unless another name server has these names, no node could resolve them. Turn DNS on."),
        )
    })
}

#[cfg(test)]
mod tests {
    use super::RULE;
    use crate::testing::Lab;

    const CONF: &str = "named/named.conf";

    #[test]
    fn a_server_on_loopback_answers_no_node() {
        Lab::bind().replace(CONF, " 10.30.0.53;", "").errs(RULE.id, &["does not answer the nodes", "listen-on"]);
        Lab::dnsmasq()
            .replace("dnsmasq.conf", "listen-address=10.10.0.2", "listen-address=127.0.0.1")
            .errs(RULE.id, &["dnsmasq"]);
        Lab::bind().drop_lines(CONF, "listen-on").is_clean();
    }

    #[test]
    fn an_acl_must_admit_every_node() {
        Lab::bind().replace(CONF, "10.30.0.0/24", "10.3.0.0/24").errs(RULE.id, &["allow-query"]);
        Lab::bind()
            .replace(CONF, "{ 10.30.0.0/24", "{ !10.30.0.41; 10.30.0.0/24")
            .errs(RULE.id, &["does not answer app1"]);
        Lab::bind().replace(CONF, "10.30.0.0/24;", "10.30.0.0/24; !10.30.0.41;").is_clean();
    }

    #[test]
    fn a_blackhole_gets_no_reply() {
        let with = |list: &str| Lab::bind().replace(CONF, "forwarders", &format!("blackhole {{ {list} }}; forwarders"));
        with("10.0.0.0/8;").errs(RULE.id, &["blackhole"]);
        with("!cluster; 10.0.0.0/8;").is_clean();
    }

    #[test]
    fn a_view_for_everybody_hides_those_below_it() {
        let after = |first: &str| {
            let views = format!("view a {{ {first} }};\nview b {{ match-clients {{ cluster; }};\nzone");
            Lab::bind().replace(CONF, "zone", &views).append(CONF, "};\n")
        };
        after("match-clients { any; };").warns(RULE.id, &["another view"]);
        after("match-clients { any; };").finds_only(&[RULE.id]);
        after("match-clients { !cluster; any; };").is_clean();
    }

    #[test]
    fn a_server_that_hands_itself_out_must_have_dns_on() {
        let off = Lab::dnsmasq().append("dnsmasq.conf", "port=0\n");
        off.warns(RULE.id, &["turned off"]);
        off.replace("dnsmasq.conf", "dns-server,10.10.0.2", "dns-server,10.10.0.3")
            .abstains(RULE.id, "no DNS files were found");
    }
}
