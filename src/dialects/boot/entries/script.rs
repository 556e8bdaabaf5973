//! `coreos-installer` and `virt-install` commands in a shell script. Variables stay unknown.

use super::entry::Draft;
use crate::finding::Defect;
use crate::formats::head::{FileHead, Recognition};
use crate::formats::kernel_arguments::{Argument, unquoted};
use crate::formats::shell::{self, file_name};
use crate::site::boot::{IGNITION_URL, IMAGE_URL, Launch};
use crate::source::{File, Span, placeholder, words};

const PROGRAMS: [&str; 4] = ["coreos-installer", "virt-install", "nmcli", "nmtui"];

/// Options whose value is kernel arguments, and may be joined to them with `=`.
const CARRIERS: [&str; 7] = [
    "--append-karg=",
    "--append=",
    "--dest-karg-append=",
    "--live-karg-append=",
    "--firstboot-args=",
    "--extra-args=",
    "kernel_args=",
];

/// The options of `coreos-installer install` that take no value.
const SWITCHES: [&str; 6] =
    ["--copy-network", "-n", "--insecure", "--insecure-ignition", "--offline", "--preserve-on-error"];

pub(super) fn is_script(head: &FileHead<'_>) -> bool {
    let text = &head.file.text;
    head.name.ends_with(".sh")
        || head.name.ends_with(".bash")
        || (text.starts_with("#!/") && text.lines().next().is_some_and(|line| line.contains("sh")))
}

pub(super) fn recognise(head: &FileHead<'_>) -> Recognition {
    let installs = is_script(head) && (head.contains("coreos-installer") || head.contains("coreos.inst"));
    if installs { Recognition::InPart } else { Recognition::No }
}

pub(super) fn drafts(file: &File) -> Result<Vec<Draft<'_>>, Defect> {
    let mut drafts = Vec::new();
    let mut network_change = None;
    for command in shell::commands_run(file, &PROGRAMS)? {
        let mut written = command.words.into_iter().take_while(|word| !matches!(*word, "echo" | "printf"));
        let Some(program) = written.find(|word| PROGRAMS.contains(&file_name(word))) else { continue };
        // One quoted word may hold several kernel arguments.
        let words = written.flat_map(words::split).map(|word| word.trim_matches(['"', '\'', '\\']));
        let words: Vec<&str> = words.filter(|word| !word.is_empty()).collect();
        let changes = |word: &&str| matches!(*word, "add" | "mod" | "modify");
        match file_name(program) {
            "coreos-installer" => drafts.extend(coreos_installer(file, program, &words, network_change)),
            "virt-install" => drafts.extend(virt_install(&words)),
            "nmcli" if !words.iter().any(changes) => {}
            _ => network_change = Some(file.span_of(program)),
        }
    }
    Ok(drafts)
}

/// Every word that could be a kernel argument, or a variable that holds some.
fn kernel_arguments<'a>(words: &[&'a str]) -> Vec<Argument<'a>> {
    let carried = |word: &'a str| CARRIERS.iter().find_map(|carrier| Some(word.split_once(carrier)?.1)).unwrap_or(word);
    words.iter().map(|word| carried(word)).filter(|word| !word.starts_with('-')).map(Argument::new).collect()
}

/// The value of an option, given as `--name value` or `--name=value`.
fn option<'a>(words: &[&'a str], names: &[&str]) -> Option<&'a str> {
    words.iter().enumerate().find_map(|(index, word)| match word.split_once('=') {
        Some((name, value)) => names.contains(&name).then(|| unquoted(value)),
        None => words.get(index + 1).copied().filter(|_| names.contains(word)),
    })
}

fn coreos_installer<'a>(
    file: &File,
    program: &'a str,
    words: &[&'a str],
    network_change: Option<Span>,
) -> Option<Draft<'a>> {
    let has = |names: &[&str]| words.iter().any(|word| names.contains(&word.split('=').next().unwrap_or(word)));
    let mut arguments = kernel_arguments(words);
    let url = option(words, &["--ignition-url", "-I"]);
    let image = option(words, &["--image-url", "-u"]);
    let copies_network = has(&["--copy-network", "-n", "--network-keyfile", "--network-nmstate"]);
    // A variable that is the value of an option hides no further option.
    let takes_value = |word: &str| word.starts_with('-') && !word.contains('=') && !SWITCHES.contains(&word);
    let is_loose = |pair: &[&str]| {
        (pair[1].starts_with(['$', '`', '{']) || placeholder::opens_with_hole(pair[1])) && !takes_value(pair[0])
    };
    let has_more = has(&["--config-file", "-c"]) || words.windows(2).any(is_loose);
    let launch = match words {
        ["install", ..] => Launch::Command {
            unverified_ignition: url
                .filter(|url| {
                    url.starts_with("http://") && !has_more && !has(&["--ignition-hash", "--insecure-ignition"])
                })
                .map(|url| file.span_of(url)),
            uncopied_network: network_change
                .filter(|_| !copies_network && !has_more && arguments.iter().all(|argument| argument.key != "ip")),
        },
        ["iso" | "pxe", "customize", ..] | ["iso", "kargs", "modify", ..] => Launch::Addition,
        _ => return None,
    };
    for (key, value) in [(IGNITION_URL, url), (IMAGE_URL, image)] {
        arguments.extend(value.map(|value| Argument { text: value, key, value }));
    }
    Some(Draft {
        kernel: Some(program),
        ignition_path: option(words, &["--ignition-file", "-i", "--dest-ignition"]),
        deleted_arguments: Vec::from_iter(option(words, &["--delete-karg", "--dest-karg-delete"])),
        is_partial: copies_network || has_more || matches!(launch, Launch::Addition),
        ..Draft::new(launch, arguments)
    })
}

fn virt_install<'a>(words: &[&'a str]) -> Option<Draft<'a>> {
    let properties = || words.iter().flat_map(|word| word.split(','));
    let macs = properties().filter_map(|property| property.strip_prefix("mac=")).chain(option(words, &["--mac", "-m"]));
    let arguments = kernel_arguments(words).into_iter().filter(|argument| !matches!(argument.key, "bridge" | "initrd"));
    let draft = Draft {
        title: option(words, &["--name", "-n"]),
        kernel: properties().find_map(|property| property.strip_prefix("kernel=")),
        macs: macs.collect(),
        ..Draft::new(Launch::Kernel, arguments.collect())
    };
    draft.is_coreos().then_some(draft)
}
