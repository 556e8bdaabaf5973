//! An interface file that lies in no machine's folder. It shows only that some machine holds its addresses.

use super::connections;
use super::folder::{Folder, Part};
use crate::dialects::Document;
use crate::formats::head::{FileHead, Recognition};
use crate::site::machine::{Machine, Witness};
use crate::site::system::System;
use crate::source::File;

pub(super) const KIND: &str = "interface-file";

fn part(file: &File) -> Option<Part> {
    let name = file.name();
    let part = (name.starts_with("ifcfg-") || name.ends_with(".nmconnection")).then(|| Part::of(name))?;
    part.filter(|part| matches!(part, Part::Ifcfg | Part::Keyfile))
}

pub(super) fn recognise(head: &FileHead<'_>) -> Recognition {
    if part(head.file).is_some() { Recognition::Likely } else { Recognition::No }
}

/// The machine's other files are not known, so nothing can be proved wrong with this one.
pub(super) fn read(file: &File) -> Option<Document> {
    let (span, folder) = (file.first_line(), Folder { path: file.folder(), files: vec![(part(file)?, file)] });
    let mut machine = Machine::new(Witness::OwnFiles, span);
    connections::read(&folder, &mut machine, &mut System::new(span, ""), &mut Vec::new());
    let mut document = Document::new(file, KIND);
    document.facts.held_addresses.extend(machine.addresses().map(|own| own.map(|network| network.ip())));
    (!document.facts.held_addresses.is_empty()).then_some(document)
}

#[cfg(test)]
mod tests {
    use crate::testing::Lab;

    #[test]
    fn it_shows_a_second_address_of_the_balancer() {
        let lab = Lab::dnsmasq().replace("dnsmasq.conf", "test/10.10.0.2", "test/10.10.0.3");
        let interface = "DEVICE=eth0\nONBOOT=yes\nBOOTPROTO=none\nIPADDR=10.10.0.2\nPREFIX=24\n";
        lab.clone().write("ifcfg-eth0", interface).finds_only(&["address/held-by-nobody"]);
        lab.write("ifcfg-eth0", format!("{interface}IPADDR1=10.10.0.3\nPREFIX1=24\n")).is_clean();
    }
}
