//! What a machine's name suggests about its role: the weakest evidence there is.

use super::Name;
use super::cluster::Role;
use crate::source::words;

const NOT_NODES: [&str; 22] = [
    "ansible",
    "balancer",
    "bastion",
    "bmc",
    "dhcp",
    "dns",
    "haproxy",
    "helper",
    "idrac",
    "ilo",
    "ipmi",
    "jenkins",
    "lb",
    "nfs",
    "ns",
    "provision",
    "provisioner",
    "puppet",
    "pxe",
    "registry",
    "salt",
    "vip",
];

const FRONTS: [&str; 4] = ["lb", "vip", "proxy", "balancer"];

type Words = &'static [&'static str];

/// For each role: what a word may contain, what it may be, and what it may be before a number.
const WORDS: [(Role, Words, Words, Words); 5] = [
    (Role::Bootstrap, &["bootstr", "boostr", "bootsta", "bootsra", "btstr", "bstr"], &["boot", "bs", "coreb"], &[]),
    (Role::Arbiter, &["arbiter"], &[], &[]),
    (Role::ControlPlane, &["master", "mstr", "control", "ctlplane"], &["cp", "ctrl", "ctl"], &["m", "corem"]),
    (Role::Infra, &[], &[], &["infra", "infranode", "router", "ingress"]),
    (Role::Worker, &["worker", "compute", "wrk"], &[], &["w", "app", "corew"]),
];

pub fn role_of(name: &Name) -> Option<Role> {
    let label = name.first_label();
    let words: Vec<&str> = words_of(label).collect();
    let numbered = words.last().filter(|_| label.ends_with(|c: char| c.is_ascii_digit()));
    let fits = |(_, parts, wholes, before_number): &&(Role, Words, Words, Words)| {
        parts.iter().any(|part| words::holds(label, part))
            || words.iter().any(|word| wholes.contains(word))
            || numbered.is_some_and(|word| before_number.contains(word))
    };
    WORDS.iter().find(fits).map(|&(role, ..)| role).filter(|_| !words.iter().any(|word| is_other_job(word)))
}

/// Whether it is named after a job that no node does.
pub fn is_no_node(name: &Name) -> bool {
    words_of(name.first_label()).any(is_other_job)
}

fn words_of(label: &str) -> impl Iterator<Item = &str> {
    label.split(|c: char| !c.is_ascii_alphabetic()).filter(|word| !word.is_empty())
}

fn is_other_job(word: &str) -> bool {
    // `masterlb` and `workervip` stand in front of a role.
    NOT_NODES.contains(&word) || (FRONTS.iter().any(|front| word.ends_with(front)) && is_role(word))
}

fn is_role(word: &str) -> bool {
    WORDS.iter().any(|(_, parts, ..)| parts.iter().any(|part| word.contains(part)))
}

/// `etcd-0` names a place in the cluster rather than a machine.
pub fn is_numbered(name: &Name) -> bool {
    name.first_label().strip_prefix("etcd-").is_some_and(|index| index.parse::<u32>().is_ok())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_suggest_roles() {
        for (role, names) in [
            (Some(Role::Bootstrap), "bootstrap ocp-bootstrap-0 boostrap bootstap btstrap bs2 coreb"),
            (
                Some(Role::ControlPlane),
                "master0 ocp4master01 control-plane-1 ocp-cp-1 mstr1 m0 okd-m1 lab_master_2.x.test",
            ),
            (Some(Role::Worker), "worker1 compute-1 ocp-w-1 w0 wrk1"),
            (Some(Role::Infra), "infra01 router-0"),
            (None, "bastion okd-infra router masterlb workervip1 lb-master pxe-boot node1 vm1 ada.master.test"),
        ] {
            names.split(' ').for_each(|name| assert_eq!(role_of(&Name::new(name)), role, "{name}"));
        }
    }
}
