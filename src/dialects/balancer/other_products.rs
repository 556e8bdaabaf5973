//! Every Kubernetes has its API on 6443, so that port alone does not make a balancer OpenShift's.

use std::sync::OnceLock;

use crate::dialects::{Document, Inputs};
use crate::finding::Defect;
use crate::site::Gap;
use crate::source::File;

const API_PORT: u16 = 6443;
const OPENSHIFT: [&str; 10] =
    ["22623", "openshift", "ocp", "okd", "bootstrap", "api-int", "machine-config", "coreos", "basedomain", "osev3"];
/// The last is the port on which the nodes of RKE2 register.
const PRODUCTS: [&str; 9] = ["kubeadm", "kubespray", "k3s", "k0s", "microk8s", "talos", "rancher", "rke2", ":9345"];
const KUBERNETES: [&str; 2] = ["kube", "k8s"];

/// Takes another product's balancer out of its document, and casts doubt on one that may be.
pub(super) fn set_apart(documents: &mut [Document], inputs: &Inputs<'_>) {
    let says = |document: &Document, words: &[&str]| {
        document.files.iter().any(|&(id, _)| mentions(inputs.sources.file(id), words))
    };
    let are_ours: Vec<bool> = documents.iter().map(|document| says(document, &OPENSHIFT)).collect();
    let has_rival = are_ours.contains(&true);
    let elsewhere = OnceLock::new();
    let is_shown = || inputs.under("").iter().any(|file| inputs.kind_of(file).is_some() && mentions(file, &OPENSHIFT));
    for (document, _) in documents.iter_mut().zip(are_ours).filter(|(_, is_ours)| !is_ours) {
        let mut listeners = document.facts.balancers.iter().flat_map(|balancer| &balancer.listeners);
        let Some(span) = listeners.find(|listener| listener.port == Some(API_PORT)).map(|listener| listener.span)
        else {
            continue;
        };
        let is_alone = !*elsewhere.get_or_init(is_shown);
        let name = inputs.sources.file(document.root()).name();
        if says(document, &PRODUCTS) || ((is_alone || has_rival) && says(document, &KUBERNETES)) {
            let message = format!("{name} is taken for the balancer of another kind of Kubernetes");
            let defect = Defect::of("balancer/other-product", message, span, "nothing here speaks of OpenShift");
            document.facts.balancers.clear();
            document
                .facts
                .defects
                .push(defect.help("Only its syntax is checked. If it is OpenShift's, add port 22623."));
        } else if is_alone {
            let gap = Gap { span, reason: format!("nothing shows that {name} is for OpenShift") };
            document.facts.balancers.iter_mut().for_each(|balancer| balancer.gaps.push(gap.clone()));
        }
    }
}

fn mentions(file: &File, words: &[&str]) -> bool {
    let in_any_case = |text: &str| {
        let text = text.to_ascii_lowercase();
        words.iter().any(|word| text.contains(word))
    };
    file.mentions(words) || in_any_case(&file.path) || in_any_case(&file.text)
}

#[cfg(test)]
mod tests {
    use crate::testing::Lab;

    fn balancer(name: &str) -> String {
        let members: String = (1..=3).map(|n| format!("  server m{n} 10.9.0.{n}:6443 check\n")).collect();
        format!("listen {name}\n  bind *:6443\n{members}")
    }

    #[test]
    fn the_api_port_alone_does_not_call_for_the_machine_config_port() {
        let lone = |name| Lab::empty().write("haproxy.cfg", balancer(name));
        lone("kube-api").notes("balancer/other-product", &[]);
        lone("kube-api").is_clean();
        lone("api").abstains("lb/port-not-bound", "nothing shows");
        lone("okd-api").errs("lb/port-not-bound", &["22623"]);
    }

    #[test]
    fn a_web_sites_balancer_owes_no_port_unless_its_members_are_nodes() {
        let lone = |member: &str| {
            let members: String = (1..=2).map(|n| format!("  server {member}{n} 10.9.0.{n}:80 check\n")).collect();
            Lab::empty().write("haproxy.cfg", format!("listen web\n  bind *:80\n{members}"))
        };
        lone("shop").is_clean();
        lone("worker").errs("lb/port-not-bound", &["443"]);
    }

    #[test]
    fn beside_a_cluster_it_takes_more_to_be_another_products() {
        Lab::dnsmasq().write("haproxy.cfg", balancer("kube-api")).errs("lb/port-not-bound", &["22623"]);
        Lab::dnsmasq().write("haproxy.cfg", balancer("k3s")).notes("balancer/other-product", &[]);
        Lab::dnsmasq().write("other/haproxy.cfg", balancer("kube-api")).is_clean();
    }
}
