use crate::site::cluster::Role;
use crate::site::machine::{InterfaceKind, Machine};
use crate::testing::Lab;

const INSTALL: &str = "coreos.inst.install_dev=/dev/sda coreos.inst.ignition_url=http://10.0.0.2:8080/master.ign";
const STATIC: &str = "rd.neednet=1 ip=10.0.0.5::10.0.0.1:255.255.255.0:n1.lab.test:eno1:none nameserver=10.0.0.2";

fn machines(path: &str, text: &str) -> Vec<Machine> {
    Lab::empty()
        .write(path, text)
        .install(|install| install.site.machines.iter().map(|&machine| machine.clone()).collect())
}

fn menu(arguments: &str) -> String {
    format!("label install\nkernel k\nappend {INSTALL} {arguments}\n")
}

#[test]
fn every_kind_of_file_gives_the_same_machine() {
    for (path, text) in [
        ("pxelinux.cfg/default", menu(STATIC)),
        ("grub.cfg", format!("menuentry 'one' {{\r\n  linux k {INSTALL} \\\r\n  '{STATIC}'\r\n}}")),
        ("boot.ipxe", format!("#!ipxe\nkernel k {INSTALL} {STATIC}\nboot\n")),
        ("node.parm", format!("{STATIC} \\\n{INSTALL}\n")),
        ("vm.sh", format!("virt-install --name n1 --network bridge=br0 \\\n --extra-args=\"{STATIC} {INSTALL}\"\n")),
        ("disk.sh", format!("sudo coreos-installer install /dev/sda -i master.ign --append-karg '{STATIC}'\n")),
    ] {
        let [machine] = &machines(path, &text)[..] else { panic!("{path} should give one machine") };
        assert_eq!(machine.roles[0].value, Role::ControlPlane, "{path}");
        assert_eq!(machine.addresses().next().unwrap().value.to_string(), "10.0.0.5/24", "{path}");
        assert_eq!(machine.hostname.clone().unwrap().value.unwrap(), "n1.lab.test", "{path}");
        assert_eq!(machine.resolver.as_ref().unwrap().servers.len(), 1, "{path}");
        assert!(machine.networking.as_ref().unwrap().complete, "{path}");
    }
}

#[test]
fn a_file_named_after_a_machine_is_that_machine() {
    let text = menu("ip=dhcp");
    assert_eq!(machines("01-52-54-00-aa-00-01", &text)[0].macs[0].value.to_string(), "52:54:00:aa:00:01");
    assert_eq!(machines("grub.cfg-0A00000B", &text)[0].reached_as.as_ref().unwrap().value.to_string(), "10.0.0.11");
    assert!(machines("01-master", &text).is_empty());
}

#[test]
fn of_several_roles_in_one_machines_menu_only_the_default_counts() {
    let text = menu("") + &menu("").replace("label install", "label other").replace("master", "worker");
    assert!(machines("0A00000B", &text)[0].roles.is_empty());
    assert_eq!(machines("0A00000B", &format!("default other\n{text}"))[0].roles[0].value, Role::Worker);
}

#[test]
fn other_systems_in_a_menu_are_left_alone() {
    let text = menu("ip=dhcp") + "label rescue\nkernel vmlinuz\nappend inst.rescue ip=10.0.0.9:broken\n";
    Lab::empty().write("default", text).is_clean();
}

#[test]
fn bonds_and_vlans_become_interfaces() {
    let text = menu("ip=10.0.0.5::10.0.0.1:24:n1:bond0.7:none vlan=bond0.7:bond0 bond=bond0:a,b:mode=1:9000");
    let machine = &machines("default", &text)[0];
    let [vlan, bond] = machine.interfaces() else { panic!("{machine:?}") };
    assert!(matches!(&vlan.kind, InterfaceKind::Vlan { parent, .. } if parent.value == "bond0"));
    assert!(matches!(&bond.kind, InterfaceKind::Aggregate { ports, .. } if ports.len() == 2));
    assert_eq!(bond.mtu.unwrap().value, 9000);
}

#[test]
fn a_variable_may_hold_the_name_server() {
    let machine = &machines("default", &menu("ip=10.0.0.5::10.0.0.1:24:n1:eno1:none ${extra}"))[0];
    assert!(machine.resolver.is_none() && !machine.networking.as_ref().unwrap().complete);
}

#[test]
fn each_mistake_in_the_arguments_is_named() {
    let lab = |arguments: &str| Lab::empty().write("default", menu(arguments));
    for (old, new, rule, code, words) in [
        ("::", ":", "misread", "ip-field-count", "1 field too few"),
        ("::", ":::", "misread", "ip-field-count", "1 field too many"),
        ("10.0.0.5", "fd00::5", "misread", "ipv6-without-brackets", "without brackets"),
        ("::10.0.0.1:", ":10.0.0.1::", "suspect", "gateway-in-peer-field", "in the peer field"),
        ("255.255.255.0", "255.0.255.0", "misread", "invalid-ip-field", "in the netmask field"),
        (":none", ":static", "version-dependent", "unknown-ip-method", "ends in `static`"),
        (" name", "\u{a0}name", "misread", "lookalike-character", "non-breaking space"),
        ("rd.neednet=1", "vlan=eno1.7", "misread", "vlan-without-parent", "no parent"),
        ("=10.0.0.2", "=10.0.0.2,10.0.0.3", "suspect", "invalid-nameserver", "not one address"),
    ] {
        let findings = lab(&STATIC.replace(old, new)).check().findings;
        let found = findings.iter().find(|finding| finding.message.contains(words)).expect(words);
        assert_eq!(found.rule, format!("syntax/{rule}"));
        assert_eq!(found.code.unwrap(), format!("kernel-arguments/{code}"));
    }
    lab(&format!("\n  {STATIC}")).errs("syntax/misread", &["line of their own"]);
    lab(STATIC).is_clean();
    lab("ip=[fd00::5]::[fd00::1]:64:n1.lab.test:eno1:none nameserver=[fd00::2]").is_quiet("syntax/misread");
}

#[test]
fn the_image_narrows_the_release() {
    let releases = |kernel: &str| {
        let lab = Lab::empty().write("default", menu("").replace("kernel k", kernel));
        lab.install(|install| install.releases)
    };
    assert_eq!(releases("kernel rhcos-4.14.3-live-kernel").range.first.to_string(), "4.14");
    assert!(releases("kernel fedora-coreos-39.20240210.3.0-live-kernel").is_okd());
}

#[test]
fn a_length_after_the_address_must_agree_with_the_netmask() {
    let lab = |length: &str| Lab::empty().write("default", menu(&STATIC.replace("5::", &format!("5/{length}::"))));
    lab("16").warns("syntax/suspect", &["/16 after the address", "netmask of /24"]);
    lab("24").is_quiet("syntax/suspect");
}

fn addressing(interface: &str, more: &str) -> Lab {
    Lab::empty().write("default", menu(&format!("{} {more}", STATIC.replace("eno1", interface))))
}

#[test]
fn an_address_needs_an_interface_that_can_hold_it() {
    for (interface, more, words) in [
        ("bond0", "", "no `bond=` makes the interface bond0"),
        ("bond1", "bond=bond0:a,b", "the arguments make bond0"),
        ("eno1.8", "vlan=eno1.9:eno1", "no `vlan=` makes the interface eno1.8"),
        ("bond0.8", "vlan=bond0.8:bond0", "no `bond=` makes the interface bond0"),
        ("a", "bond=bond0:a,b", "a port of bond0"),
    ] {
        addressing(interface, more).errs("syntax/misread", &[words]);
    }
    addressing("eno1", "ip=bond0:dhcp").warns("syntax/suspect", &["bond0"]);
}

#[test]
fn interfaces_that_are_made_or_may_be_are_left_alone() {
    for (interface, more) in [
        ("bond0", "bond=bond0:a,b ip=a:none"),
        ("bond0.8", "vlan=bond0.8:bond0 bond=bond0:a,b"),
        ("eno1", "vlan=eno1.8:eno1"),
        ("bond0", "${bonding}"),
        ("bond0", "bond=${bond}"),
        ("bond0", "ifname=bond0:52:54:00:00:00:01"),
        ("enccw0.0.1000", ""),
    ] {
        addressing(interface, more).is_quiet("syntax/misread");
        addressing(interface, more).is_quiet("syntax/suspect");
    }
}

/// A script in which `@@` is a command that lacks `--insecure-ignition`.
fn script(text: &str) -> Lab {
    let command = "coreos-installer install /dev/sda --ignition-url=http://10.0.0.2/worker.ign";
    let correct = format!("{command} --insecure-ignition");
    Lab::empty().write("install.sh", format!("{correct}\n{}\n", text.replace("@@", command)))
}

#[test]
fn text_that_is_not_run_is_no_command() {
    for text in [
        "cat >notes.txt <<EOF\nsudo @@\nEOF",
        "cat <<-'EOF' | sudo tee ${HOME}/notes.md\n\t@@\n\tEOF\nchmod 644 ${HOME}/notes.md",
        "cat <<EOF\r\n@@\r\nEOF\r",
        "ssh core@host 'cat > notes' <<EOF\n@@\nEOF",
        "tee ssh_notes <<EOF\n@@\nEOF",
        "bash report.sh <<EOF\n@@\nEOF",
        "ssh core@host \"echo @@\"",
        "true && echo \"Now run:\n@@\"",
        "log 'sudo @@'",
        "true # @@",
    ] {
        script(text).is_quiet("boot/installer-options");
    }
}

#[test]
fn text_that_is_run_is_checked_where_it_stands() {
    for text in [
        "if true; then\n  @@\nfi",
        "if true; then\n  @@",
        "cat <<EOF\nEOF\n@@",
        "sudo bash -e <<EOF\n@@\nEOF",
        "ssh -i key core@host <<'EOF'\r\n@@\r\nEOF\r",
        "cat <<EOF | ssh host 'sudo bash -s'\n@@\nEOF",
        "cat <<EOF >${DIR}/node.sh\n@@\nEOF",
        "cat >node <<EOF\n#!/bin/sh\n@@\nEOF",
        "tee $out <<EOF\n@@\nEOF\nchmod +x $out",
        "ssh host \"sudo @@\"",
        "$SSH_CMD $OPTIONS core@host <<EOF\n@@\nEOF",
        "sh -c '@@'",
        "bash <<< '@@'",
        "out=$(sudo @@)",
        "@@ \\ \n --insecure-ignition",
        "@@ \\\n # why\n --insecure-ignition",
        "@@;true --insecure-ignition",
    ] {
        let line = 2 + text[..text.find("@@").unwrap()].matches('\n').count();
        script(text).errs("boot/installer-options", &[&format!("install.sh:{line}")]);
    }
}

#[test]
fn an_option_counts_wherever_the_shell_would_pass_it() {
    for text in [
        "@@ \\\r\n  --insecure-ignition\r",
        "@@ >log 2>&1 --insecure-ignition",
        "@@ --console <your console> --insecure-ignition",
        "@@ --append-karg 'a;b #c' --insecure-ignition",
        "cat >node.sh <<EOF\n@@ --console \\$(tty) \\\\\n  --insecure-ignition\nEOF",
        "cat >node.sh <<EOF\n@@ \\$OPTIONS\nEOF",
    ] {
        script(text).is_quiet("boot/installer-options");
    }
}

#[test]
fn a_pasted_character_does_not_hide_an_entry() {
    let with = |old: &str, new: &str| Lab::empty().write("pxelinux.cfg/default", menu(STATIC).replace(old, new));
    with("append", "\u{A0} append").errs("boot-menu/pasted-character", &["non-breaking"]);
    with("append", "\u{200B}append").errs("boot-menu/pasted-character", &["invisible"]);
    with("kernel k", "menu label one\u{A0}–\u{A0}two\nkernel k").is_quiet("syntax/misread");
}

#[test]
fn the_initrd_argument_names_what_a_command_has_loaded() {
    const CODE: &str = "boot-menu/unloaded-initrd";
    let ipxe = |name: &str, command: &str| {
        Lab::empty().write("a.ipxe", format!("#!ipxe\nkernel k initrd={name} {INSTALL}\n{command}\nboot\n"))
    };
    ipxe("http://w/i.img", "initrd http://w/i.img").warns(CODE, &["calls what it fetched i.img"]);
    ipxe("i.img", "initrd --name main http://w/i.img").warns(CODE, &["main"]);
    ipxe("i.img", "").warns(CODE, &["no command"]);
    for (name, command) in [("i.img", "initrd w/i.img?a=1"), ("main", "initrd -n main w/i"), ("i", "initrd ${i}")] {
        ipxe(name, command).is_quiet(CODE);
    }
    let grub =
        |line| Lab::empty().write("grub.cfg", format!("menuentry a {{\nlinux k initrd=d/i {INSTALL}\n{line}\n}}"));
    grub("").warns(CODE, &["no command"]);
    grub("initrd d/i").is_quiet(CODE);
}

#[test]
fn a_mac_is_compared_as_the_loader_spells_it() {
    const CODE: &str = "boot-menu/unmatched-mac";
    let grub = |mac: &str| {
        let menu = format!("if [ \"$net_default_mac\" = \"{mac}\" ]; then\nlinux k {INSTALL}\ninitrd i\nfi\n");
        Lab::empty().write("grub.cfg", menu)
    };
    let ipxe = |test: &str| Lab::empty().write("a.ipxe", format!("#!ipxe\niseq {test} || exit\nkernel k {INSTALL}\n"));
    grub("52:54:00:AB:00:01").warns(CODE, &["lower case"]);
    grub("52-54-00-ab-00-01").warns(CODE, &["colons"]);
    grub("52:54:00:ab:00:01").is_quiet(CODE);
    ipxe("${net0/mac} 52:54:00:AB:00:01").warns(CODE, &[]);
    ipxe("${mac:hexhyp} 52-54-00-ab-00-01").is_quiet(CODE);
}

#[test]
fn a_machines_file_has_the_name_that_its_loader_asks_for() {
    const CODE: &str = "boot-menu/unsought-name";
    for (wrong, right) in [
        ("pxelinux.cfg/01-52-54-00-AB-00-01", "pxelinux.cfg/01-52-54-00-ab-00-01"),
        ("pxelinux.cfg/52:54:00:ab:00:01", "pxelinux.cfg/01-52-54-00-ab-00-01"),
        ("pxelinux.cfg/0a00000b", "pxelinux.cfg/0A00000B"),
        ("grub.cfg-01-52-54-00-AB-00-01", "grub.cfg-01-52-54-00-ab-00-01"),
    ] {
        Lab::empty().write(wrong, menu("")).warns(CODE, &[right.rsplit('/').next().unwrap()]);
        Lab::empty().write(right, menu("")).is_quiet(CODE);
    }
}
