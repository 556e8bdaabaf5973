//! Defects that come from how YAML was saved or pasted, and that the parser itself lets through.

use crate::finding::{Defect, Effect};
use crate::source::words::{is_pasted_space, is_smart_quote};
use crate::source::{Encoding, File, Span};

/// libyaml and its ports check every byte, in comments too. Readers of JSON do not.
pub(super) fn invalid_byte(file: &File) -> Option<Defect> {
    if file.encoding != Encoding::NotUtf8 || is_json(file) {
        return None;
    }
    let at = std::str::from_utf8(&file.bytes).err()?.valid_up_to();
    let c = char::REPLACEMENT_CHARACTER;
    let message = "this YAML is not saved as UTF-8, but as Latin-1 or the like";
    let defect =
        Defect::of("yaml/not-utf-8", message, file.span(at..at + c.len_utf8()), "this byte is not valid UTF-8");
    Some(defect.help("YAML readers refuse such a byte even in a comment. Save the file as UTF-8."))
}

/// Whether a plain scalar has swallowed a pasted character that was meant as YAML's own: indentation,
/// the space after a dash or a colon, or a quote of JSON.
pub(super) fn swallows_lookalike(file: &File, span: Span) -> bool {
    let text = file.slice(span);
    if text.is_ascii() {
        return false;
    }
    let is_in_key = |c: char| c.is_ascii_alphanumeric() || "-_./".contains(c);
    let after_key = text.trim_start_matches(is_in_key).strip_prefix(':');
    // A capital suggests prose.
    let after_mark =
        after_key.filter(|_| text.starts_with(|c: char| c.is_ascii_lowercase())).or(text.strip_prefix('-'));
    let before = || file.text[..span.start()].trim_end_matches([' ', '-']);
    let opens_line = || before().is_empty() || before().ends_with('\n');
    (after_mark.unwrap_or(text).starts_with(is_pasted_space) && opens_line())
        || (text.starts_with(|c| is_smart_quote(c) || is_pasted_space(c)) && is_json(file))
}

pub(super) fn pasted(file: &File, span: Span, effect: Effect) -> Defect {
    let line = file.line_at(span.start()).span;
    Defect::of("yaml/lookalike-character", "this line is not read as it looks", line, "the first such line")
        .with_effect(effect)
        .naming_lookalikes(file)
        .help("Retype such spaces and quotes throughout the file; they come from web pages and word processors.")
}

fn is_json(file: &File) -> bool {
    let text = file.opening().trim_ascii_start();
    text.starts_with('{') && !text.starts_with("{{") && !text.starts_with("{%") && !text.starts_with("{#")
}

#[cfg(test)]
mod tests {
    use crate::testing::Lab;

    const CONFIG: &str = "install-config.yaml";

    #[test]
    fn a_latin_1_comment_is_refused_in_yaml_only() {
        let commented =
            |path, comment: &[u8]| Lab::dnsmasq().write(path, [comment, Lab::dnsmasq().read(path).as_bytes()].concat());
        commented(CONFIG, b"# caf\xC3\xA9\n# caf\xE9\n").errs("syntax/refused", &["UTF-8", "install-config.yaml:2"]);
        commented(CONFIG, b"# caf\xE9\n").finds_only(&["syntax/refused"]);
        commented(CONFIG, "# café\n".as_bytes()).is_clean();
        commented("haproxy.cfg", b"# caf\xE9\n").is_clean();
    }

    #[test]
    fn a_pasted_space_that_changes_the_structure_is_named() {
        let network = "openshift/cluster-network-03-config.yml";
        let lab = Lab::example("disconnected").replace(network, "  defaultNetwork", "\u{a0}\u{a0}defaultNetwork");
        lab.errs("syntax/misread", &["non-breaking space", "03-config.yml:6"]);
        let lab = Lab::example("disconnected").replace("openshift/99-master-time.yaml", "role: ", "role:\u{a0}");
        lab.finds_only(&["syntax/misread"]);
        let lab = Lab::dnsmasq().replace(CONFIG, "  machineNetwork", "\u{a0}\u{a0}machineNetwork");
        lab.errs("syntax/refused", &["non-breaking space"]);
    }

    #[test]
    fn a_pasted_space_in_text_is_harmless() {
        let notes = "metadata:\n  annotations:\n    a: see:\u{a0}b # c:\u{a0}d\n    e: |\n      \u{a0}f:\u{a0}g\n";
        Lab::example("disconnected").replace("openshift/99-master-time.yaml", "metadata:\n", notes).is_clean();
    }

    #[test]
    fn json_with_smart_quotes_is_refused() {
        let kea = |json: &str| Lab::empty().write("kea-dhcp4.conf", json);
        kea("{\n  “Dhcp4”: {“subnet4”: []}\n}\n").errs("syntax/refused", &["smart", "conf:2"]);
        kea("{ // “lab”\n  \"Dhcp4\": {\"comment\": \"“a”\", \"subnet4\": []}\n}\n").is_clean();
    }
}
