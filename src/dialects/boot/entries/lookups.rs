//! Names in a menu that its boot loader, or the kernel, would look for in vain.

use crate::finding::Defect;
use crate::formats::boot_menu::{Entry, Loader, line_words};
use crate::formats::kernel_arguments::{is_unresolved, unquoted};
use crate::site::Mac;
use crate::source::{File, placeholder, spelling};

/// GRUB and iPXE fetch nothing for `initrd=`. `loads_initrds` is whether any line of the file does.
pub(super) fn unloaded_initrd(file: &File, loader: Loader, entry: &Entry<'_>, loads_initrds: bool) -> Option<Defect> {
    const CODE: &str = "boot-menu/unloaded-initrd";
    let mut wanted = entry.arguments.iter().filter_map(|word| unquoted(word).strip_prefix("initrd="));
    if loader == Loader::Pxelinux || entry.is_partial {
        return None;
    }
    if entry.initrds.is_empty() {
        let is_alone = entry.is_self_contained || (!loads_initrds && !placeholder::is_unrendered(&file.text));
        let span = file.span_of(wanted.next().filter(|_| is_alone)?);
        let defect = Defect::of(CODE, "no command loads the initrd that `initrd=` names", span, "never fetched");
        return Some(
            defect.help("The kernel panics with `Unable to mount root fs`. Add an `initrd` line for the image."),
        );
    }
    let names = &entry.initrd_names;
    let is_offered = |name: &str| {
        let is_known = !is_unresolved(name) && !names.iter().any(|name| is_unresolved(name));
        !name.contains('/') && (!is_known || names.iter().any(|own| own.eq_ignore_ascii_case(name)))
    };
    // iPXE also offers all images joined into one.
    let is_lost = |name: &&str| *name != "initrd.magic" && !is_offered(name.trim_start_matches('/'));
    let lost = wanted.find(is_lost).filter(|_| loader == Loader::Ipxe)?;
    let label = format!("iPXE calls what it fetched {}", spelling::and_list(names));
    let defect = Defect::of(CODE, "`initrd=` names no image that iPXE has fetched", file.span_of(lost), label);
    Some(defect.help(
        "On UEFI the kernel may stop with `Failed to open file`. Give the image's bare file name, or its `--name`.",
    ))
}

/// Both loaders spell a MAC in lower case, and compare it as text.
pub(super) fn unmatched_macs(file: &File) -> impl Iterator<Item = Defect> {
    let compares = |line: &&str| {
        let is_of_grub = line.contains("net_") && line.contains("_mac") && line.contains('[');
        is_of_grub || (line.contains("iseq") && line.contains("mac"))
    };
    file.text.lines().filter(compares).flat_map(move |line| {
        let words = line_words(line).map(|word| word.trim_matches(['"', '\'', ';', ']']));
        let is_unlike = move |word: &&str| {
            word.contains(|c: char| c.is_ascii_uppercase()) || (word.contains('-') && !line.contains("hexhyp"))
        };
        words.filter(|word| word.len() == MAC_LENGTH && word.parse::<Mac>().is_ok()).filter(is_unlike).map(
            move |word| {
                let message =
                    "the boot loader spells its MAC in lower case with colons, so this comparison never holds";
                Defect::of("boot-menu/unmatched-mac", message, file.span_of(word), "compared as text").help(
                    "The machine would not get its entry. Write the address that way; in a template, add `| lower`.",
                )
            },
        )
    })
}

pub(super) const MAC_LENGTH: usize = 17;

/// A file for one machine, under a name that no loader asks for.
pub(super) fn unsought_name(file: &File) -> Option<Defect> {
    let name = file.name().trim_end_matches(".ipxe");
    let is_for_pxelinux = file.deployed_path().rsplit('/').nth(1) == Some("pxelinux.cfg");
    let mac =
        name.split_at_checked(name.len().saturating_sub(MAC_LENGTH)).filter(|(_, mac)| mac.parse::<Mac>().is_ok());
    let is_address = name.len() == 8 && name.bytes().all(|byte| byte.is_ascii_hexdigit());
    let sought = match mac {
        Some((_, mac)) if is_for_pxelinux => format!("01-{}", mac.to_ascii_lowercase().replace(':', "-")),
        Some((start, mac)) if mac.len() == MAC_LENGTH => format!("{start}{}", mac.to_ascii_lowercase()),
        _ if is_for_pxelinux && is_address => name.to_ascii_uppercase(),
        _ => return None,
    };
    (sought != name).then(|| {
        let message = "the boot loader never asks for a file with a name of this form";
        Defect::of("boot-menu/unsought-name", message, file.first_line(), format!("it asks for {sought}, not {name}"))
            .help("The machine would get the default menu, or none. Rename the file.")
    })
}
