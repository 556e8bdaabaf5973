//! What the nodes are made of.

use crate::finding::{Finding, Severity};
use crate::infer::{Install, Node};
use crate::rules::grouped::likewise;
use crate::site::cluster::Method;
use crate::site::hardware::Hardware;
use crate::source::Span;
use crate::source::spelling::and_list;

/// The nodes whose hardware some file describes. What is asked of it holds for OpenShift 4.
pub fn equipped<'i, 'a>(install: &'i Install<'a>) -> impl Iterator<Item = (&'i Node<'a>, &'a Hardware)> {
    let nodes = install.nodes.iter().filter(|_| install.method != Method::OpenshiftAnsible);
    nodes.flat_map(|node| node.machines.iter().filter_map(move |machine| Some((node, machine.hardware.as_ref()?))))
}

/// One finding for nodes with the same fault: "a and b have ...". None if there are no such nodes.
pub fn of_nodes(severity: Severity, nodes: &[(&Node<'_>, Span)], fault: &str, label: &str) -> Option<Finding> {
    let (first, verb) = (nodes.first()?.1, if nodes.len() == 1 { "has" } else { "have" });
    let message = format!("{} {verb} {fault}", and_list(nodes.iter().map(|(node, _)| node)));
    Some(Finding::new(severity, message, first, label).labels(likewise(nodes.iter().map(|&(_, span)| span))))
}

#[cfg(test)]
pub mod fixtures {
    use crate::testing::Lab;

    pub const VM: &str = "qemu-server/110.conf";

    /// A correct site in which master0 is a Proxmox VM.
    pub fn proxmox() -> Lab {
        let text = "name: master0\ncores: 4\ncpu: host\nmemory: 16384\nnet0: virtio=52:54:00:0A:00:10,bridge=vmbr0\n\
                    scsi0: local:vm-110-disk-0,size=120G\n";
        Lab::dnsmasq().write(VM, text)
    }

    #[test]
    fn the_site_is_clean() {
        proxmox().is_clean();
    }
}
