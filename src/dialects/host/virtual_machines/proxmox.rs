//! A Proxmox `qemu-server/<id>.conf`.

use super::units::unit_bytes;
use crate::dialects::Document;
use crate::formats::head::{FileHead, Recognition};
use crate::formats::proxmox::{self, Setting};
use crate::site::Mac;
use crate::site::hardware::{CpuModel, Hardware};
use crate::site::machine::{Machine, Witness};
use crate::source::{File, Span, Spanned, placeholder};

pub(super) const KIND: &str = "proxmox-vm";

const DEFAULT_MEMORY_MIB: u64 = 512;
const DEFAULT_CPU: &str = "kvm64";

pub(super) fn recognise(head: &FileHead<'_>) -> Recognition {
    let has = |start: &str| head.lines.iter().any(|line| line.starts_with(start));
    // Containers have files of the same form, with a `rootfs`.
    let is_vm = Setting::of_line(head.first_line()).is_some()
        && (has("net0:") || has("scsihw:") || has("smbios1:"))
        && (has("memory:") || has("ostype:") || has("cores:"))
        && !has("rootfs:")
        && !head.name.ends_with(".yml")
        && !head.name.ends_with(".yaml")
        && head.mostly(90, |line| line.starts_with('[') || Setting::of_line(line).is_some());
    if is_vm { Recognition::Certain } else { Recognition::No }
}

pub(super) fn read(file: &File) -> Option<Document> {
    let config = Config { file, settings: proxmox::parse(file) };
    for setting in file.text.lines().filter_map(Setting::of_line).filter(|setting| setting.key == "cipassword") {
        file.mark_secret(file.span_of(setting.value));
    }
    if config.holding("template", "1").is_some() {
        return None;
    }
    let name = config.get("name");
    let head = name.map_or(file.first_line(), |name| file.span_of(name.line));
    let mut machine = Machine::new(Witness::Hypervisor, head);
    let name = name.map(|name| name.value).filter(|name| !placeholder::is_marked(name));
    machine.label = name.map(|name| file.span_of(name).holding(name.to_owned()));
    let cards = config.settings.iter().filter(|setting| setting.is_numbered("net"));
    let macs = cards
        .flat_map(|card| card.value.split([',', '=']))
        .filter_map(|text| Some(file.span_of(text).holding(text.parse::<Mac>().ok()?)));
    machine.macs = macs.filter(|mac| !mac.value.is_blank()).collect();
    machine.hardware = Some(config.hardware(head));

    let mut document = Document::new(file, KIND);
    document.facts.machines.push(machine);
    Some(document)
}

struct Config<'a> {
    file: &'a File,
    settings: Vec<Setting<'a>>,
}

impl<'a> Config<'a> {
    fn get(&self, key: &str) -> Option<&Setting<'a>> {
        self.settings.iter().rev().find(|setting| setting.key == key)
    }

    fn span(&self, setting: &Setting<'_>) -> Span {
        self.file.span_of(setting.line)
    }

    fn holding(&self, key: &str, value: &str) -> Option<Span> {
        self.get(key).filter(|setting| setting.value == value).map(|setting| self.span(setting))
    }

    /// None if it is written and is no number.
    fn number(&self, key: &str, default: Spanned<u64>) -> Option<Spanned<u64>> {
        let Some(setting) = self.get(key) else { return Some(default) };
        Some(self.span(setting).holding(setting.main_property("current")?.parse().ok()?))
    }

    fn hardware(&self, head: Span) -> Hardware {
        let memory = self.number("memory", head.holding(DEFAULT_MEMORY_MIB));
        let cores = self.number("cores", head.holding(1)).zip(self.number("sockets", head.holding(1)));
        let cpus = cores.map(|(cores, sockets)| cores.map(|cores| cores.saturating_mul(sockets.value)));
        let least = self.number("balloon", head.holding(0)).filter(|least| least.value > 0);
        let keys = self.get("efidisk0").filter(|disk| disk.property("pre-enrolled-keys") == Some("1"));
        Hardware {
            cpus: cpus.and_then(|cpus| self.number("vcpus", cpus)),
            memory_bytes: memory.map(|memory| memory.map(|mib| mib.saturating_mul(1 << 20))),
            disk_bytes: self.largest_disk(),
            cpu_model: self.cpu_model(head),
            emulated: self.holding("kvm", "0"),
            ballooning: least.zip(memory).filter(|(least, most)| least.value < most.value).map(|(least, _)| least.span),
            secure_boot: self.holding("bios", "ovmf").and(keys).map(|disk| self.span(disk)),
        }
    }

    fn largest_disk(&self) -> Option<Spanned<u64>> {
        let is_disk = |setting: &&Setting<'_>| {
            ["scsi", "virtio", "sata", "ide"].iter().any(|bus| setting.is_numbered(bus))
                && setting.property("media") != Some("cdrom")
        };
        let size = |disk: &Setting<'_>| {
            let size = disk.property("size")?;
            let (number, unit) = size.split_at(size.find(char::is_alphabetic).unwrap_or(size.len()));
            Some(self.span(disk).holding(number.parse::<u64>().ok()?.saturating_mul(unit_bytes(unit)?)))
        };
        // A controller that is passed through may have disks of its own.
        let has_more = self.settings.iter().any(|setting| setting.is_numbered("hostpci"));
        let sizes: Vec<_> = self.settings.iter().filter(is_disk).map(size).collect::<Option<_>>()?;
        sizes.into_iter().max_by_key(|size| size.value).filter(|_| !has_more)
    }

    fn cpu_model(&self, head: Span) -> Option<CpuModel> {
        if self.get("args").is_some_and(|args| args.value.contains("-cpu")) || self.holding("arch", "aarch64").is_some()
        {
            return None;
        }
        let cpu = self.get("cpu");
        let name = cpu.and_then(|cpu| Some(self.span(cpu).holding(cpu.main_property("cputype")?)));
        let flags = cpu.and_then(|cpu| cpu.property("flags")).unwrap_or_default().split(';');
        Some(CpuModel {
            name: name.unwrap_or(head.holding(DEFAULT_CPU)).map(str::to_owned),
            is_default: name.is_none(),
            added_features: flags.filter_map(|flag| flag.strip_prefix('+')).map(str::to_owned).collect(),
            passthrough: "cpu: host",
        })
    }
}

#[cfg(test)]
mod tests {
    use crate::testing::Lab;

    const VM: &str = "bios: ovmf\ncores: 2\nefidisk0: l:d0,pre-enrolled-keys=1,size=4M\nide2: l:a.iso,media=cdrom,size=900G\n\
                      memory: 8192\nname: n1\nnet0: virtio=BC:24:11:00:00:01,bridge=vmbr0\nscsi0: l:d1,size=120G\n\
                      sockets: 3\n\n[old]\nkvm: 0\nmemory: 512\n";

    #[test]
    fn a_vm_gives_its_present_hardware() {
        Lab::empty().write("100.conf", VM).install(|install| {
            let machine = install.site.machines[0];
            let hardware = machine.hardware.as_ref().unwrap();
            assert_eq!(machine.macs[0].value.to_string(), "bc:24:11:00:00:01");
            assert_eq!(hardware.cpus.unwrap().value, 6);
            assert_eq!(hardware.memory_bytes.unwrap().value, 8 << 30);
            assert_eq!(hardware.disk_bytes.unwrap().value, 120 << 30);
            assert!(hardware.secure_boot.is_some() && hardware.emulated.is_none());
        });
    }

    #[test]
    fn containers_and_templates_are_no_machines() {
        for line in ["rootfs: l:d0", "template: 1"] {
            assert!(Lab::empty().write("100.conf", format!("{line}\n{VM}")).check().files.is_empty(), "{line}");
        }
    }
}
