use super::prerequisites::require_nodes;
use crate::finding::{Finding, Severity};
use crate::infer::{Hostname, Install, Node};
use crate::rules::grouped::grouped;
use crate::rules::{Check, Checked, Rule};
use crate::site::Name;
use crate::site::cluster::Role;
use crate::site::machine::Witness;
use crate::source::Span;

pub const RULE: Rule = Rule {
    id: "dns/duplicate-hostname",
    severity: Severity::Error,
    summary: "Two nodes would take the same host name.",
    explanation: "They would register as one node, so the cluster stays a node short and etcd may never form. The \
        name may come from a node's configuration, from DHCP or from a PTR record. Where the files do not show \
        which, two PTRs with one name are a warning.",
    follows_from: &[],
    check: Check::Site(check),
};

struct Naming<'i, 'a> {
    node: &'i Node<'a>,
    span: Span,
    is_certain: bool,
}

fn check(install: &Install<'_>, findings: &mut Vec<Finding>) -> Checked {
    require_nodes(install)?;
    let names = install.present_nodes().filter_map(|node| match &node.hostname {
        Hostname::Known { name, .. } => {
            Some((Name::new(&name.value), Naming { node, span: name.span, is_certain: !node.is(Role::Bootstrap) }))
        }
        Hostname::Missing => None,
        Hostname::Unknown => {
            let pointer = node.pointers.records().first()?;
            Some((pointer.target()?.clone(), Naming { node, span: pointer.data_span, is_certain: false }))
        }
    });
    // A machine with an entry in each of two menus may be named otherwise in the second.
    let in_other_menus = install.present_nodes().flat_map(|node| {
        let entries = node.machines.iter().filter(|machine| machine.witness == Witness::BootEntry).skip(1);
        let names = entries.filter_map(|machine| machine.hostname.as_ref()?.known());
        let names = names
            .filter(|name| !matches!(&node.hostname, Hostname::Known { name: own, .. } if own.value == *name.value));
        names.map(move |name| {
            (Name::new(name.value), Naming { node, span: name.span, is_certain: !node.is(Role::Bootstrap) })
        })
    });
    for (name, nodes) in grouped(names.chain(in_other_menus)) {
        if !nodes.iter().any(|other| are_apart(other.node, nodes[0].node)) {
            continue;
        }
        let label = |Naming { node, span, .. }: &Naming<'_, '_>| {
            let whom = node.address.map_or_else(|| node.to_string(), |address| address.value.to_string());
            (*span, format!("this names {whom}"))
        };
        let (labels, (span, label)) = (nodes.iter().rev().map(label), label(&nodes[nodes.len() - 1]));
        let is_proven = nodes.iter().filter(|naming| naming.is_certain).count() > 1;
        findings.push(
            Finding::new(
                Severity::error_if(is_proven),
                format!("{} nodes would have the host name {name}", nodes.len()),
                span,
                label,
            )
            .labels(labels)
            .help("They would register as one node. Give each a name of its own.")
            .explaining(if is_proven { &["address/replica-count"] } else { &[] }),
        );
    }
    Ok(())
}

/// Nodes that share an address share its PTR too, and the address is the fault to report.
fn are_apart(a: &Node<'_>, b: &Node<'_>) -> bool {
    !std::ptr::eq(a, b) && a.address.zip(b.address).is_none_or(|(a, b)| a.value != b.value)
}

#[cfg(test)]
mod tests {
    use super::RULE;
    use crate::testing::Lab;

    #[test]
    fn a_reservation_that_repeats_a_name_is_not_dropped_for_lack_of_a_place() {
        let with = |name: &str| {
            let host = |(at, name)| {
                format!(
                    "host h{at} {{ hardware ethernet 52:54:00:00:00:1{at}; fixed-address 10.10.0.1{at}; option host-name \"{name}.lab.example.test\"; }}\n"
                )
            };
            let hosts: String = ["master0", "master1", "master2", name].into_iter().enumerate().map(host).collect();
            let lab =
                crate::testing::Lab::dnsmasq().remove("dnsmasq.conf").remove("cluster.hosts").remove("haproxy.cfg");
            lab.write(
                "dhcpd.conf",
                format!("subnet 10.10.0.0 netmask 255.255.255.0 {{ option routers 10.10.0.1; }}\n{hosts}"),
            )
        };
        with("master0").errs(RULE.id, &["master0"]);
        with("worker0").is_quiet(RULE.id);
    }

    #[test]
    fn a_wrong_name_in_either_of_two_menus_is_one_finding() {
        let menu = |second: &str| {
            let entry = |(title, name, host, role)| {
                format!(
                    "label {title}\n kernel vmlinuz\n append initrd=a.img,rootfs.img rd.neednet=1 coreos.inst.install_dev=/dev/sda coreos.inst.ignition_url=http://10.9.0.2/{role}.ign ip=10.9.0.{host}::10.9.0.1:24:{name}.a.test:eno1:none nameserver=10.9.0.2\n"
                )
            };
            [("cp1", "cp1", 11, "master"), ("app1", second, 21, "worker")].map(entry).concat()
        };
        let with = |a, b| {
            crate::testing::Lab::empty().write("a/isolinux.cfg", menu(a)).write("a/pxelinux.cfg/default", menu(b))
        };
        with("cp1", "app1").finds_only(&[RULE.id]);
        with("app1", "cp1").finds_only(&[RULE.id]);
        with("app1", "app1").is_clean();
    }

    #[test]
    fn a_copied_pointer_names_two_nodes() {
        let lab = Lab::bind().replace("named/10.30.0.zone", "PTR cp3", "PTR cp2");
        lab.errs(RULE.id, &["cp2.prod.acme.test", "10.30.0.33"]);
        lab.finds_only(&[RULE.id]);
        lab.replace("dhcp/dhcpd.conf", "subnet", "use-host-decl-names on;\nsubnet").is_quiet(RULE.id);
    }

    #[test]
    fn a_copied_reservation_does_too() {
        Lab::dnsmasq().replace("dnsmasq.conf", "master2", "master1").errs(RULE.id, &["host name master1"]);
        Lab::bind().append("dhcp/dhcpd.conf", "option host-name \"node\";\n").errs(RULE.id, &["6 nodes"]);
    }
}
