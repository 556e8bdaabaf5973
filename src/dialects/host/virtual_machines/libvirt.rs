//! A libvirt domain. It does not give the sizes of its disks.

use super::units::unit_bytes;
use crate::dialects::Document;
use crate::formats::head::{FileHead, Recognition};
use crate::formats::xml::{self, Node, attribute, children, tag_span, text};
use crate::site::Mac;
use crate::site::hardware::{CpuModel, Hardware};
use crate::site::machine::{Machine, Witness};
use crate::source::{File, Spanned, placeholder};

pub(super) const KIND: &str = "libvirt-domain";

const DEFAULT_CPU: &str = "qemu64";

pub(super) fn recognise(head: &FileHead<'_>) -> Recognition {
    // Application servers call their configuration a domain too.
    let is_domain = xml::root_name(head.file.opening()) == Some("domain")
        && (head.contains("<domain type=") || head.contains("<vcpu"));
    if is_domain { Recognition::Certain } else { Recognition::No }
}

pub(super) fn read(file: &File) -> Document {
    let mut document = Document::new(file, KIND);
    match xml::parse(file) {
        Ok(tree) => document.facts.machines.push(machine(file, tree.root_element())),
        Err(defect) => document.facts.defects.push(defect),
    }
    document
}

fn child<'a, 'i>(node: Node<'a, 'i>, name: &'static str) -> Option<Node<'a, 'i>> {
    children(node, name).next()
}

fn machine(file: &File, domain: Node<'_, '_>) -> Machine {
    let devices = |name| children(domain, "devices").flat_map(move |devices| children(devices, name));
    for password in devices("graphics").filter_map(|screen| attribute(file, screen, "passwd")) {
        file.mark_secret(password.span);
    }
    let name = child(domain, "name").and_then(|name| text(file, name)?.into_known());
    let mut machine = Machine::new(Witness::Hypervisor, name.map_or(tag_span(file, domain), |name| name.span));
    machine.label = name.map(|name| name.map(str::to_owned));
    let macs = devices("interface").filter_map(|card| attribute(file, child(card, "mac")?, "address")?.into_known());
    let macs = macs.filter_map(|text| Some(text.span.holding(text.value.parse::<Mac>().ok()?)));
    machine.macs = macs.filter(|mac| !mac.value.is_blank()).collect();

    let (memory, at_boot) = (memory(file, domain, "memory"), memory(file, domain, "currentMemory"));
    machine.hardware = Some(Hardware {
        cpus: child(domain, "vcpu").and_then(|cpus| {
            let count = attribute(file, cpus, "current").or_else(|| text(file, cpus))?;
            Some(count.span.holding(count.value?.parse().ok()?))
        }),
        memory_bytes: memory,
        disk_bytes: None,
        cpu_model: cpu_model(file, domain),
        emulated: attribute(file, domain, "type").filter(|kind| kind.value == Some("qemu")).map(|kind| kind.span),
        ballooning: at_boot.zip(memory).filter(|(least, most)| least.value < most.value).map(|(least, _)| least.span),
        secure_boot: child(domain, "os")
            .and_then(|os| os.descendants().find(enrols_keys))
            .map(|node| tag_span(file, node)),
    });
    machine
}

fn memory(file: &File, domain: Node<'_, '_>, element: &'static str) -> Option<Spanned<u64>> {
    let element = child(domain, element)?;
    let (amount, unit) = (text(file, element)?, unit_bytes(element.attribute("unit").unwrap_or("KiB"))?);
    Some(amount.span.holding(amount.value?.parse::<u64>().ok()?.saturating_mul(unit)))
}

/// Firmware that is able to boot securely does so only once it has keys.
fn enrols_keys(node: &Node<'_, '_>) -> bool {
    let has_keys = |template: &str| template.contains("VARS.secboot") || template.contains(".ms.");
    (node.attribute("name") == Some("enrolled-keys") && node.attribute("enabled") == Some("yes"))
        || node.attribute("template").is_some_and(has_keys)
}

fn cpu_model(file: &File, domain: Node<'_, '_>) -> Option<CpuModel> {
    let architecture = child(domain, "os").and_then(|os| child(os, "type")?.attribute("arch"));
    let cpu = child(domain, "cpu");
    let is_custom = cpu.and_then(|cpu| cpu.attribute("mode")).is_none_or(|mode| mode == "custom");
    let is_qemu = matches!(domain.attribute("type"), Some("kvm" | "qemu")) && child(domain, "commandline").is_none();
    let model = cpu.and_then(|cpu| child(cpu, "model"));
    let name = match model {
        Some(model) => text(file, model)?.into_known()?,
        None if architecture.is_none() || placeholder::is_unrendered(&file.text) => return None,
        None => tag_span(file, cpu.unwrap_or(domain)).holding(DEFAULT_CPU),
    };
    let features = cpu.into_iter().flat_map(|cpu| children(cpu, "feature"));
    let added = features.filter(|feature| !matches!(feature.attribute("policy"), Some("disable" | "forbid")));
    (is_custom && is_qemu && architecture.is_none_or(|name| name == "x86_64")).then(|| CpuModel {
        name: name.map(str::to_owned),
        is_default: model.is_none(),
        added_features: added.filter_map(|feature| feature.attribute("name")).map(str::to_owned).collect(),
        passthrough: "<cpu mode='host-passthrough'/>",
    })
}

#[cfg(test)]
mod tests {
    use crate::site::hardware::Hardware;
    use crate::testing::Lab;

    fn hardware(kind: &str, more: &str) -> Hardware {
        let text = format!(
            "<domain type='{kind}'><name>n1</name><memory unit='GiB'>16</memory><vcpu current='2'>8</vcpu>\
             <os><type arch='x86_64'>hvm</type></os>{more}</domain>"
        );
        Lab::empty().write("n1.xml", text).install(|install| install.site.machines[0].hardware.clone().unwrap())
    }

    #[test]
    fn a_domain_gives_its_hardware() {
        let plain = hardware("kvm", "<cpu mode='host-model'/>");
        assert_eq!((plain.cpus.unwrap().value, plain.memory_bytes.unwrap().value), (2, 16 << 30));
        assert!(plain.cpu_model.is_none() && plain.emulated.is_none() && plain.ballooning.is_none());

        let poor = hardware("qemu", "<currentMemory>4194304</currentMemory>");
        assert_eq!(poor.cpu_model.unwrap().name.value, "qemu64");
        assert!(poor.emulated.is_some() && poor.ballooning.is_some());
    }

    #[test]
    fn damaged_xml_is_an_error() {
        Lab::empty().write("n1.xml", "<domain type='kvm'>\n<name>n1</nam>").errs("syntax/refused", &["n1.xml:2"]);
    }
}
