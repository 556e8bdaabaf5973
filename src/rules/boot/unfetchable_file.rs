//! A kernel or an image that is given in a way which its reader cannot follow.

use crate::finding::{Finding, Severity};
use crate::formats::url::Url;
use crate::infer::Install;
use crate::policy::boot::known_bad::KNOWN_BAD;
use crate::rules::{Check, Checked, Rule};
use crate::site::boot::{BootEntry, Loader, ROOTFS_URL};
use crate::source::{Spanned, placeholder};

pub const RULE: Rule = Rule {
    id: "boot/unfetchable-file",
    severity: Severity::Warning,
    summary: "A boot entry names a file by a URL that its boot loader, or the live system, cannot fetch.",
    explanation: "`pxelinux.0` speaks only TFTP, and `lpxelinux.0` also HTTP and FTP; DHCP says which of them a machine \
                  gets. GRUB takes no URLs, but paths such as `(http,HOST)/kernel`. On UEFI, iPXE may also need \
                  `initrd=` among the kernel's arguments. These are warnings, since a loader may have been renamed \
                  or built with other options. On KVM the card's own boot ROM fetches HTTP for PXELINUX, so where \
                  the files define such machines that is a note.",
    follows_from: &[],
    check: Check::Site(check),
};

fn check(install: &Install<'_>, findings: &mut Vec<Finding>) -> Checked {
    let files = install.site.dhcp_servers.iter().flat_map(|server| &server.boot_files);
    let served: Vec<_> =
        files.map(|file| file.span.holding(file.value.rsplit('/').next().unwrap_or_default())).collect();
    let is_efi_ipxe = |file: &&Spanned<&str>| ["ipxe.efi", "snponly.efi"].contains(&file.value);
    let efi_ipxe = served.iter().find(is_efi_ipxe);
    let builds: Vec<_> = (KNOWN_BAD.loaders.iter())
        .filter_map(|build| Some((build, served.iter().find(|file| build.files.iter().any(|own| own == file.value))?)))
        .collect();
    // PXELINUX hands other URLs to the card's boot ROM if that is iPXE, as QEMU's is.
    let on_qemu =
        install.site.machines.iter().any(|it| it.hardware.as_ref().is_some_and(|own| own.cpu_model.is_some()));
    for entry in install.site.boot_entries.iter().filter(|entry| entry.is_for_a_node()) {
        let of_menu = || KNOWN_BAD.loaders.iter().filter(|build| Some(build.menu) == entry.loader);
        let in_use = || builds.iter().filter(|(build, _)| Some(build.menu) == entry.loader);
        // Where DHCP names no loader of this menu, it may be the ablest.
        let unfetched = entry.schemes.iter().find_map(|scheme| match in_use().next() {
            Some(&(build, file)) => {
                in_use().all(|(build, _)| !build.schemes.contains(&scheme.value)).then_some((scheme, build, Some(file)))
            }
            None => of_menu().next_back().filter(|it| !it.schemes.contains(&scheme.value)).map(|it| (scheme, it, None)),
        });
        let unfetched = unfetched.map(|(scheme, build, file)| {
            let message = format!("{} cannot fetch `{}://` URLs", build.name, scheme.value);
            let is_spared = on_qemu && build.menu == Loader::Pxelinux && scheme.value == "http";
            let severity = if is_spared { Severity::Note } else { Severity::Warning };
            Finding::new(severity, message, scheme.span, "the boot loader is to fetch this")
                .label(file.map(|file| file.span), "the boot loader")
                .help(format!("The machine would not get its kernel or its initrd. {}", build.remedy))
        });
        let unnamed = efi_ipxe.filter(|_| lacks_initrd_argument(install, entry)).map(|file| {
            Finding::warning("an iPXE entry has no `initrd=`", entry.initrds[0].span, "the kernel is not told of this")
                .label(file.span, "iPXE runs on UEFI")
                .help("The kernel would panic with `Unable to mount root fs`. Add `initrd=` with the image's name.")
        });
        findings.extend([unfetched, unnamed, rootfs(entry)].into_iter().flatten().map(Finding::merging));
    }
    Ok(())
}

fn lacks_initrd_argument(install: &Install<'_>, entry: &BootEntry) -> bool {
    entry.loader == Some(Loader::Ipxe)
        && entry.complete
        && !entry.names_initrd
        && !entry.initrds.is_empty()
        && install.is_release(KNOWN_BAD.initrd_by_name).always()
}

fn rootfs(entry: &BootEntry) -> Option<Finding> {
    let url = entry.argument(ROOTFS_URL).filter(|url| !url.value.is_empty())?;
    let start = url.value.split('/').next().unwrap_or_default();
    // Only older images refuse TFTP.
    let is_fine = matches!(Url::standard(&url.value).scheme, Some("http" | "https" | "tftp"))
        || start.contains(['$', '`'])
        || placeholder::is_unknown(start);
    (!is_fine).then(|| {
        Finding::warning(
            format!("`{ROOTFS_URL}` is not an HTTP or HTTPS URL"),
            url.span,
            "the live system fetches this",
        )
        .help("The machine would drop to an emergency shell. Serve the image from a web server.")
    })
}

#[cfg(test)]
mod tests {
    use super::RULE;
    use crate::rules::boot::fixtures::*;
    use crate::testing::Lab;

    const ARGUMENTS: &str = "coreos.inst.ignition_url=http://10.40.0.2:8080/master.ign";

    fn served(loader: &str, scheme: &str) -> Lab {
        let lab = pxe().replace("dnsmasq.conf", "pxelinux.0", loader);
        lab.replace(MENU, "INITRD ", &format!("INITRD {scheme}://10.40.0.2:8080/"))
    }

    #[test]
    fn each_build_of_pxelinux_has_its_schemes() {
        served("bios/pxelinux.0", "http").warns(RULE.id, &["pxelinux.0 cannot fetch `http://`", "lpxelinux.0"]);
        served("lpxelinux.0", "https").warns(RULE.id, &["`https://`"]);
        served("custom.0", "nfs").warns(RULE.id, &["`nfs://`"]);
        for (loader, scheme) in [("pxelinux.0", "tftp"), ("lpxelinux.0", "http"), ("custom.0", "http")] {
            served(loader, scheme).is_quiet(RULE.id);
        }
    }

    #[test]
    fn the_boot_rom_of_qemu_makes_up_for_it() {
        let machine = "name: cp1\ncpu: host\nmemory: 16384\nnet0: virtio=52:54:00:28:00:11\n";
        served("pxelinux.0", "http").write("100.conf", machine).notes(RULE.id, &["KVM"]);
    }

    #[test]
    fn every_dhcp_server_names_its_loader() {
        let subnet = r#"{"Dhcp4":{"subnet4":[{"id":1,"subnet":"10.40.0.0/24","boot-file-name":"pxelinux.0"}]}}"#;
        let network = "<network><name>a</name><ip address='10.40.0.1' prefix='24'><dhcp><bootp file='pxelinux.0'/>\
                       <range start='10.40.0.200' end='10.40.0.210'/><host name='cp2' ip='10.40.0.12'/></dhcp></ip></network>";
        for (path, text) in [
            ("dhcpd.conf", "subnet 10.40.0.0 netmask 255.255.255.0 {\n  filename \"pxelinux.0\";\n}\n"),
            ("kea-dhcp4.conf", subnet),
            ("net.xml", network),
        ] {
            served("custom.0", "http").write(path, text).warns(RULE.id, &["pxelinux.0 cannot"]);
        }
    }

    #[test]
    fn grub_takes_a_device_and_no_url() {
        let lab = |kernel: &str| pxe().write("grub.cfg", format!("menuentry a {{\nlinux {kernel} {ARGUMENTS}\n}}\n"));
        lab("http://10.40.0.2/k").warns(RULE.id, &["GRUB", "(http,"]);
        lab("(http,10.40.0.2)/k").is_quiet(RULE.id);
    }

    #[test]
    fn an_older_kernel_on_uefi_must_be_told_its_initrd() {
        let lab = |loader: &str, name: &str| {
            let script = format!("#!ipxe\nkernel k {name} {ARGUMENTS}\ninitrd i\nboot\n");
            pxe().replace("dnsmasq.conf", "pxelinux.0", loader).write("a.ipxe", script).release("4.12")
        };
        lab("ipxe.efi", "").warns(RULE.id, &["no `initrd=`"]);
        lab("ipxe.efi", "initrd=i").is_quiet(RULE.id);
        lab("undionly.kpxe", "").is_quiet(RULE.id);
    }

    #[test]
    fn the_rootfs_comes_from_the_web() {
        pxe().replace(MENU, "rootfs_url=http:", "rootfs_url=nfs:").warns(RULE.id, &["rootfs_url"]);
    }
}
